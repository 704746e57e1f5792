"""The names that a proof may not take to be the same in both versions."""

FILES = {
    "lib/rates.py": """
        RATE = 8
        def tax(n): return n * RATE
        def gone(): return 0
        def steady(): return 1
    """,
    "lib/bills.py": """
        from lib.rates import tax as levy
        class Bill:
            def gross(self, n): return n + levy(n)
            def paid(self, RATE): return RATE
    """,
    "lib/mail.py": "def remind(bill): return bill.gross(1)\n",
    "app.py": "def run(x): return x.go() + 1\ndef main(): return run(1)\n",
}
TOUCH = "app.py", "+ 1", "+ 2"


def test_all_that_may_lead_to_a_change_outside_the_paths_given(review):
    edits = ("lib/rates.py", "= 8", "= 9"), ("lib/rates.py", "def gone", "def come")
    affected = review(FILES, TOUCH, *edits, paths=["app.py"]).affected("run")
    assert affected == {"RATE", "tax", "levy", "gross", "remind", "gone", "come"}


def test_a_function_does_not_stand_in_the_way_of_its_own_proof(review):
    found = review(FILES, TOUCH)
    assert found.affected("run") == set()
    assert found.affected("main") == {"run"}


def test_past_the_bound_on_parsing_all_that_the_project_defines_is_affected(review, monkeypatch):
    monkeypatch.setattr("covanalyze.project.changes.affected._MOST_CHARACTERS", 0)
    affected = review(FILES, TOUCH, ("lib/rates.py", "= 8", "= 9")).affected("run")
    assert {"RATE", "tax", "levy", "gross", "remind", "steady"} <= affected
    assert "go" not in affected


def test_a_file_that_is_named_like_a_test_counts_if_the_product_imports_it(review):
    files = {"tests.py": "def odd(n): return n % 2\n", "test_app.py": "def check(): return 1\n"}
    files["app.py"] = "import tests\n" + FILES["app.py"]
    affected = review(files, TOUCH, ("tests.py", "2", "3"), ("test_app.py", "1", "2")).affected(
        "run"
    )
    assert affected == {"odd"}


def test_java_fields_reach_their_generated_methods_and_private_names_stay_in_their_file(review):
    files = {
        "Tax.java": """
            import lombok.Getter;
            @Getter class Tax { private int rate = 8; private static int help() { return 5; } }
        """,
        "Bill.java": """
            class Bill {
                int gross() { return Taxes.current().getRate(); }
                int help() { return 0; }
                int steady() { return help(); }
                int run() { return 1; }
            }
        """,
    }
    edits = ("Tax.java", "8", "9"), ("Tax.java", "5", "6"), ("Bill.java", "1", "2")
    affected = review(files, *edits).affected("Bill.run")
    assert {"rate", "getRate", "Tax", "gross", "help"} <= affected
    assert "steady" not in affected
