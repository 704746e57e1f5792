"""Each function that should be found is named `yes…`, and each namesake `no…`."""

import re

import pytest

FEES = "def fee(n):\n    return n + 1\n"
RAISE_FEE = "shop/fees.py", "n + 1", "n + 2"
CART = """
    class Cart:
        def total(self):
            return 1
    class Other:
        def total(self):
            return 5
"""
RAISE_TOTAL = "shop/cart.py", "return 1", "return 2"
CASES = {
    "imports": (
        {
            "shop/__init__.py": "from .fees import fee as charge\n",
            "shop/fees.py": FEES,
            "a.py": """
                import shop.fees
                from shop import charge, fees as table
                from shop.fees import fee as price
                def yes_dotted(): return shop.fees.fee(1)
                def yes_exported(): return charge(1)
                def yes_module(): return table.fee(1)
                def yes_alias(): return price(1)
                def yes_local():
                    from shop.fees import fee
                    return fee(1)
                def no_parameter(price): return price(1)
            """,
            "b.py": "from shop.fees import *\ndef yes_star(): return fee(1)\n",
            "c.py": FEES + "def no_namesake(): return fee(1)\n",
        },
        RAISE_FEE,
    ),
    "values": (
        {
            "shop/fees.py": FEES,
            "a.py": """
                from typing import Annotated
                from fastapi import Depends
                from shop.fees import fee
                Fee = Annotated[int, Depends(fee)]
                TABLE = {}
                TABLE["a"] = fee
                def yes_key(items): return sorted(items, key=fee)
                def yes_default(n=Depends(fee)): return n
                def yes_annotated(n: Fee): return n
                def yes_table(): return TABLE["a"](1)
                @fee
                def yes_decorated(): return 1
                def no_text(): return "fee"
            """,
        },
        RAISE_FEE,
    ),
    "receivers": (
        {
            "shop/cart.py": CART,
            "a.py": """
                from shop.cart import Cart, Other
                def make() -> "Cart": ...
                def yes_annotated(c: Cart | None): return c.total()
                def yes_made():
                    c = Cart()
                    return c.total()
                def yes_returned(): return make().total()
                def yes_items(carts: list[Cart]): return [c.total() for c in carts]
                def yes_in_sight(c): return c.total()
                def no_other(c: Other): return c.total()
                class Gift(Cart):
                    def yes_self(self): return self.total()
                class Own(Cart):
                    def total(self): return 3
                    def yes_super(self): return super().total()
                    def no_hidden(self): return self.total()
                class Till:
                    def __init__(self): self.cart = Cart()
                    def yes_field(self): return self.cart.total()
            """,
        },
        RAISE_TOTAL,
    ),
    "override": (
        {
            "base.py": "class Job:\n    def yes_run(self): return self.step()\n",
            "a.py": """
                from base import Job
                class Mail(Job):
                    def step(self): return 1
                class Print(Job):
                    def step(self): return 5
                    def no_sibling(self): return self.step()
            """,
        },
        ("a.py", "return 1", "return 2"),
    ),
    "property": (
        {
            "a.py": """
                class Box:
                    @property
                    def size(self): return 1
                    @size.setter
                    def size(self, n): self.n = n
                    def yes_read(self): return self.size
                    def no_write(self): self.size = 3
            """
        },
        ("a.py", "return 1", "return 2"),
    ),
    "constructor": (
        {
            "a.py": """
                class Box:
                    def __init__(self, n):
                        self.n = n
                        self.rate = 8
                    @classmethod
                    def yes_empty(cls): return cls(0)
                    def yes_rate(self): return self.rate
                    def no_count(self): return self.n
                class Crate(Box): pass
            """,
            "b.py": """
                from a import Box, Crate as C
                def yes_inherited(): return C(1)
                def no_type(box: Box): return isinstance(box, Box)
            """,
        },
        ("a.py", "= 8", "= 10"),
    ),
    "operator": (
        {
            "a.py": "class Yen:\n    def __add__(self, other): return 1\n",
            "b.py": """
                from a import Yen
                def yes_add(a: Yen, b: Yen): return a + b
                def no_compare(a: Yen, b: Yen): return a == b
            """,
        },
        ("a.py", "return 1", "return 2"),
    ),
    "changed import": (
        {
            "lib.py": "from math import floor as whole\n",
            "a.py": """
                from lib import whole
                def yes_round(x): return whole(x)
                def no_local(whole): return whole
            """,
        },
        ("lib.py", "floor", "ceil"),
    ),
    "changed wildcard": (
        {"a.py": "from math import *\ndef yes_root(x): return sqrt(x)\ndef no_name(x): return x\n"},
        ("a.py", "math", "cmath"),
    ),
    "changed base": (
        {
            "a.py": CART
            + """
    class Gift(Cart):
        def yes_member(self): return self.total()
    def yes_inherited(g: Gift): return g.total()
    def no_base(c: Cart): return c.total()
            """
        },
        ("a.py", "Gift(Cart)", "Gift(Other)"),
    ),
    "class attribute": (
        {
            "a.py": """
                class Tax:
                    RATE = 8
                    def yes_self(self): return self.RATE
                class Duty:
                    RATE = 3
                    def no_own(self): return self.RATE
                def yes_class(): return Tax.RATE
            """
        },
        ("a.py", "= 8", "= 10"),
    ),
    "new override": (
        {"a.py": CART + "    class Gift(Cart):\n        def yes_due(self): return self.total()\n"},
        ("a.py", "Gift(Cart):\n", "Gift(Cart):\n    def total(self): return 0\n"),
    ),
    "removed override": (
        {
            "shop/cart.py": CART + "    class Gift(Cart):\n        def total(self): return 0\n",
            "a.py": """
                from shop.cart import Gift, Other
                def yes_gift(g: Gift): return g.total()
                def no_other(o: Other): return o.total()
            """,
        },
        ("shop/cart.py", "def total(self): return 0", "pass"),
    ),
    "enum": (
        {
            "a.py": """
                from enum import Enum
                class Plan(Enum):
                    FREE = 0
                    PAID = 500
                def yes_member(): return Plan.PAID
                def yes_value(p: Plan): return p.value
                def yes_lookup(n): return Plan(n)
                def no_other(p: Plan): return p is Plan.FREE
            """
        },
        ("a.py", "500", "600"),
    ),
    "order of fields": (
        {
            "a.py": """
                from dataclasses import dataclass
                @dataclass
                class Point:
                    x: int
                    y: int
                def yes_made(): return Point(1, 2)
            """
        },
        ("a.py", "x: int\n    y: int", "y: int\n    x: int"),
    ),
    "condition": (
        {
            "a.py": """
                import os
                if os.name == "nt":
                    END = "a"
                else:
                    END = "b"
                def yes_end(): return END
            """
        },
        ("a.py", "==", "!="),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_users_are_found_and_namesakes_are_not(review, case):
    files, edit = CASES[case]
    found = review({"shop/__init__.py": "", **files}, edit, most=20)
    expected = re.findall(r"def (yes\w+)", "".join(files.values()))
    assert sorted(each.rpartition(".")[2] for each in found.callers) == sorted(expected)
    assert found.skipped == {}


def test_a_mocked_or_unknown_receiver_is_listed_and_not_compared(review):
    files = {
        "store.py": "class OrderRepository:\n    def save(self, n): return 1\n",
        "a.py": """
            from store import OrderRepository
            class Orders:
                def __init__(self, store: OrderRepository): self.store = store
                def place(self): return self.store.save(1)
            def real(): return OrderRepository().save(1)
        """,
        "b.py": "def vague(thing): return thing.save(1)\n",
    }
    found = review(files, ("store.py", "return 1", "return 2"))
    assert found.callers == ["real"]
    assert found.skipped == {"Orders.place": "mocked", "vague": "unresolved"}
