"""Each method that should be found is named `yes…`, and each namesake `no…`."""

import re

import pytest

FEES = """
    package shop;
    public class Fees {
        public static final int LIMIT = 10;
        public static int fee(int n) { return n + 1; }
        public static int fee(long n) { return 5; }
    }
"""
CASES = {
    "overloads and static imports": (
        {
            "shop/Fees.java": FEES,
            "app/A.java": """
                package app;
                import static shop.Fees.fee;
                import java.util.List;
                import shop.Fees;
                public class A {
                    public int yesImported(short n) { return fee(n); }
                    public int noOverload(long n) { return Fees.fee(n); }
                    public void yesReference(List<Integer> l) { l.replaceAll(Fees::fee); }
                    public Runnable yesLambda() { return () -> fee(1); }
                    public Object yesAnonymous() {
                        return new Object() { public int hashCode() { return fee(1); } };
                    }
                    private final int start = fee(2);
                    public int yesField() { return start; }
                }
            """,
            "app/B.java": """
                package app;
                public class B {
                    static int fee(int n) { return 0; }
                    public int noNamesake() { return fee(1); }
                }
            """,
        },
        ("shop/Fees.java", "n + 1", "n + 2"),
    ),
    "constant": (
        {
            "shop/Fees.java": FEES,
            "shop/A.java": """
                package shop;
                public class A {
                    static final int TWICE = Fees.LIMIT * 2;
                    static final int[] STEPS = new int[1];
                    static { STEPS[0] = Fees.LIMIT; }
                    public int yesDerived() { return TWICE; }
                    public int yesBlock() { return STEPS[0]; }
                    public int yesLabel(int n) {
                        switch (n) { case Fees.LIMIT: return 1; default: return 0; }
                    }
                    public void yesAnnotated(@Max(Fees.LIMIT) int n) {}
                    public int noLocal(int LIMIT) { return LIMIT; }
                }
            """,
        },
        ("shop/Fees.java", "= 10", "= 11"),
    ),
    "implementation": (
        {
            "Shape.java": "public interface Shape { int area(); }",
            "Dot.java": "public class Dot implements Shape { public int area() { return 1; } }",
            "Box.java": "public class Box implements Shape { public int area() { return 4; } }",
            "A.java": """
                public class A {
                    public int yesInterface() { Shape s = new Dot(); return s.area(); }
                    public int yesClass(Dot d) { return d.area(); }
                    public int noSibling(Box b) { return b.area(); }
                }
            """,
        },
        ("Dot.java", "return 1", "return 2"),
    ),
    "constructor": (
        {
            "Box.java": "public class Box { int n; Box() { n = 1; } Box(int k) { n = k; } }",
            "Crate.java": "public class Crate extends Box {}",
            "A.java": """
                public class A {
                    public Object yesMade() { return new Box(); }
                    public Object yesInherited() { return new Crate(); }
                    public Object noOverload() { return new Box(3); }
                    public int yesField(Box b) { return b.n; }
                }
            """,
        },
        ("Box.java", "n = 1", "n = 2"),
    ),
    "initializer and Lombok": (
        {
            "Tax.java": """
                import lombok.Getter;
                @Getter public class Tax { private int rate = 8; private int floor; }
            """,
            "A.java": """
                public class A {
                    public Object yesMade() { return new Tax(); }
                    public int yesGetter(Tax t) { return t.getRate(); }
                    public int noOther(Tax t) { return t.getFloor(); }
                }
            """,
        },
        ("Tax.java", "= 8", "= 10"),
    ),
    "enum": (
        {
            "Plan.java": """
                public enum Plan {
                    FREE(0), PAID(500);
                    private final int price;
                    Plan(int price) { this.price = price; }
                    public int yesPrice() { return price; }
                    public static Object yesAll() { return values(); }
                    public static Object noOther() { return FREE; }
                }
            """
        },
        ("Plan.java", "500", "600"),
    ),
    "new override": (
        {
            "Base.java": "public class Base { public int rate() { return 1; } }",
            "A.java": "public class A extends Base { public int yesDue() { return rate(); } }",
        },
        ("A.java", "Base {", "Base { public int rate() { return 2; }"),
    ),
    "removed overload": (
        {
            "shop/Fees.java": FEES,
            "shop/A.java": """
                package shop;
                public class A {
                    public int yesWidened() { return Fees.fee(1); }
                    public int noLong() { return Fees.fee(1L); }
                }
            """,
        },
        ("shop/Fees.java", "public static int fee(int n) { return n + 1; }", ""),
    ),
    "changed import": (
        {
            "A.java": """
                import java.util.Date;
                public class A {
                    public Object yesMade() { return new Date(0); }
                    public int noOther() { return 1; }
                }
            """
        },
        ("A.java", "java.util", "java.sql"),
    ),
    "wildcard for an import": (
        {"A.java": "import java.util.List;\nclass A { List<A> noList() { return null; } }"},
        ("A.java", "util.List", "util.*"),
    ),
    "class annotation": (
        {"A.java": "@Service public class A { public int yesMember() { return 1; } }"},
        ("A.java", "@Service", "@Service @Transactional"),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_users_are_found_and_namesakes_are_not(review, case):
    files, edit = CASES[case]
    found = review(files, edit, most=20)
    expected = re.findall(r" (yes\w+)\(", "".join(files.values()))
    assert sorted(each.rpartition(".")[2] for each in found.callers) == sorted(expected)
    assert found.skipped == {}


def test_an_injected_collaborator_is_listed_and_not_compared(review):
    files = {
        "Prices.java": "@Service public class Prices { public int of(int n) { return 1; } }",
        "Orders.java": """
            @Service public class Orders {
                private final Prices prices;
                Orders(Prices prices) { this.prices = prices; }
                public int total() { return prices.of(1); }
                public int real() { return new Prices().of(1); }
                public int vague(Unseen other) { return other.get().of(1); }
            }
        """,
    }
    found = review(files, ("Prices.java", "return 1", "return 2"))
    assert found.callers == ["Orders.real"]
    assert found.skipped == {"Orders.total": "mocked", "Orders.vague": "unresolved"}
