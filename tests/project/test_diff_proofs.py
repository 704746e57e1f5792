"""A function is proved the same only if all that it may come to is the same."""

import pytest

from support.command import git, run_json, write

PYTHON = {
    "shop/__init__.py": "",
    "shop/prices.py": """\
import enum

RATES = {"tax": 8}


class Tier(enum.Enum):
    GOLD = "gold"


def post(ledger, amount):
    ledger.add(amount)
    ledger.commit()


def post_twice(ledger, amount):
    ledger.add(amount)
    ledger.add(amount)


class Money:
    def __init__(self, ledger):
        self.ledger = ledger
        ledger.open()

    def __str__(self):
        return self.ledger.label()

    @property
    def owner(self):
        return self.ledger.owner()
""",
    "shop/orders.py": """\
from shop.prices import RATES, Money, post


class Quiet:
    def announce(self, bus):
        bus.send("quiet")


class Loud:
    def announce(self, bus):
        bus.send("loud")


class Base(Quiet):
    pass


class Orders(Base):
    def place(self, ledger, bus, amount):
        post(ledger, amount)
        money = Money(ledger)
        bus.send(f"{money}", money.owner, RATES["tax"], ledger.tier.value)
        self.announce(bus)


def place_all(orders, ledger, bus):
    orders.place(ledger, bus, 1)
""",
}
JAVA = {
    "shop/Ledger.java": "package shop;\ninterface Ledger { void add(Object o); void commit(); }\n",
    "shop/Prices.java": """\
package shop;
public class Prices {
    static final int TAX = 8;
    static final int[] STEPS = {1, 2};
    public void post(Ledger ledger, int amount) {
        ledger.add(amount);
        ledger.commit();
    }
}
""",
    "shop/Tier.java": """\
package shop;
enum Tier {
    GOLD(1), IRON(0);
    final int rank;
    Tier(int rank) { this.rank = rank; }
}
""",
    "shop/Sale.java": "package shop;\npublic class Sale extends Prices {\n}\n",
    "shop/Money.java": """\
package shop;
public class Money implements Runnable {
    private final Ledger ledger;
    Money(Ledger given) { ledger = given; }
    public void run() { ledger.add("ran"); }
    public String toString() { return "yen"; }
}
""",
    "shop/Orders.java": """\
package shop;
public class Orders {
    public void place(Prices prices, Ledger ledger, Tier tier) {
        prices.post(ledger, tier.rank);
        Money money = new Money(ledger);
        new Thread(money).start();
        ledger.add("paid " + money + Prices.TAX + Prices.STEPS[0]);
    }
}
""",
}


def verdicts(folder, monkeypatch, files, edits):
    """After the edits, and with a local of `Orders.place` renamed."""
    write(folder, files)
    git(folder, "init", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "first")
    for old, new in [("money", "paid"), *edits]:
        assert any(old in text for text in files.values())
        files = {name: text.replace(old, new) for name, text in files.items()}
    write(folder, files)
    monkeypatch.chdir(folder)
    options = "--diff", "HEAD", "--jobs", "1", "--timeout", "1", "--function", "Orders.place"
    report = run_json("branch", ".", *options)
    return {each["name"]: each["change"]["behaviour"] for each in report["functions"]}


@pytest.mark.parametrize(
    ("files", "edits"),
    [
        (
            PYTHON,
            [
                ("    ledger.commit()\n", "    _end(ledger)\n\n\ndef _end(it):\n    it.commit()\n"),
                ("return self.ledger.label()", "label = self.ledger.label()\n        return label"),
                ("def place_all", "_KEY = 'tax'\n\n\ndef place_all"),
                ('RATES["tax"]', "RATES[_KEY]"),
                ('bus.send("quiet")', 'word = "quiet"\n        bus.send(word)'),
                ("add(amount)\n    ledger.add(amount)", "add(amount)"),  # which it never calls
            ],
        ),
        (
            JAVA,
            [
                (
                    "ledger.commit();",
                    "end(ledger); }\n    private void end(Ledger it) { it.commit();",
                ),
                ('return "yen";', 'String unit = "yen"; return unit;'),
                ("{ ledger = given; }", "{ this.ledger = given; }"),
            ],
        ),
    ],
)
def test_refactored_callees_leave_their_caller_the_same(tmp_path, monkeypatch, files, edits):
    assert verdicts(tmp_path, monkeypatch, files, edits)["Orders.place"] == "same"


@pytest.mark.parametrize(
    ("files", "old", "new"),
    [
        (PYTHON, "ledger.commit()", "ledger.flush()"),
        (PYTHON, "Money, post", "Money, post_twice as post"),
        (PYTHON, '"tax": 8', '"tax": 10'),
        (PYTHON, "ledger.open()", "ledger.close()"),
        (PYTHON, "ledger.label()", "ledger.name()"),
        (PYTHON, "ledger.owner()", "ledger.payer()"),
        (PYTHON, "def post(", "@print\ndef post("),
        (PYTHON, "class Base(Quiet):", "class Base(Loud):"),
        (
            PYTHON,
            "def place_all",
            "class Mute(Orders):\n    def announce(self, bus): ...\ndef place_all",
        ),
        (PYTHON, '"gold"', '"silver"'),
        (JAVA, "GOLD(1)", "GOLD(2)"),
        (JAVA, "GOLD(1), IRON(0)", "IRON(0), GOLD(1)"),
        (JAVA, "ledger.commit();", ""),
        (JAVA, "TAX = 8", "TAX = 10"),
        (JAVA, "{1, 2}", "{2, 2}"),
        (JAVA, "ledger = given", "ledger = null"),
        (JAVA, '"yen"', '"euro"'),
        (JAVA, '"ran"', '"done"'),
        (JAVA, "public class Prices", "@Transactional public class Prices"),
        (JAVA, "extends Prices {", "extends Prices { public void post(Ledger l, int n) {}"),
    ],
    ids=lambda each: "" if isinstance(each, dict) else each,
)
def test_a_change_that_it_may_come_to_blocks_the_proof(tmp_path, monkeypatch, files, old, new):
    assert verdicts(tmp_path, monkeypatch, files, [(old, new)])["Orders.place"] != "same"


ARITHMETIC = {
    "orders.py": """\
class Orders:
    def __init__(self, rate: int):
        self.rate = rate

    def place(self, n: int):
        money = n // 2 + n // 2
        return money, self.rate
"""
}
JAVA_ARITHMETIC = {
    "Orders.java": """\
public final class Orders {
    private int rate = 8;
    public int place(int n) {
        int money = n / 2 + n / 2;
        return money + rate;
    }
}
"""
}


@pytest.mark.parametrize(
    ("files", "edits", "is_same"),
    [
        (ARITHMETIC, [], True),
        (ARITHMETIC, [("= rate", "= rate + 1")], False),
        (JAVA_ARITHMETIC, [], True),
        (JAVA_ARITHMETIC, [("rate = 8", "rate = 10")], False),
    ],
)
def test_a_changed_initializer_blocks_the_solvers_proof(
    tmp_path, monkeypatch, files, edits, is_same
):
    halves = (
        ("n // 2 + n // 2", "n - n % 2") if files is ARITHMETIC else ("n / 2 + n / 2", "n - n % 2")
    )
    found = verdicts(tmp_path, monkeypatch, files, [halves, *edits])["Orders.place"]
    assert (found == "same") == is_same


JAVA_HANDED_OUT = {
    "Orders.java": """\
import old.Rule;
public final class Orders {
    public Object place(int n) {
        int money = n / 2 + n / 2;
        return new Rule(money);
    }
}
""",
    **{
        f"{package}/Rule.java": f"""\
package {package};
public final class Rule {{
    private final int limit;
    public Rule(int limit) {{ this.limit = limit; }}
    public boolean allows(int n) {{ return n {operator} limit; }}
}}
"""
        for package, operator in [("old", "<"), ("other", ">")]
    },
}


@pytest.mark.parametrize("edits", [[], [("n < limit", "n <= limit")], [("old.Rule", "other.Rule")]])
def test_an_object_that_is_handed_out_brings_its_code(tmp_path, monkeypatch, edits):
    halves = "n / 2 + n / 2", "n - n % 2"
    found = verdicts(tmp_path, monkeypatch, JAVA_HANDED_OUT, [halves, *edits])["Orders.place"]
    assert (found == "same") == (not edits)
