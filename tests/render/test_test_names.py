"""What generated tests are called."""

import re

import pytest

import covanalyze
from covanalyze.render.content.predicates import predicate
from covanalyze.render.content.situations import in_words, when
from covanalyze.render.test_code import naming
from covanalyze.render.test_code.name_words import of_predicate
from support.reports import analysis

ORDERS = """
class Conflict(Exception):
    pass

class Order:
    def __init__(self, is_open: bool):
        self.is_open = is_open
        self.status = "new"

def cancel(order: Order):
    if not order.is_open:
        raise Conflict()
    order.status = "cancelled"

def fee(age: int, member: bool) -> int:
    if age < 18 or not member:
        return 0
    return 500

def settle_every_outstanding_invoice(maximum_outstanding_balance: int, agreed_credit_limit: int):
    if maximum_outstanding_balance > agreed_credit_limit:
        raise NotImplementedError
    return maximum_outstanding_balance
"""

TILL = """class Till {
    static class ConflictException extends RuntimeException {}
    enum Status { OPEN, CLOSED }
    record Order(Status status) {}
    static int cancel(Order order) {
        if (order.status() == Status.CLOSED) throw new ConflictException();
        return 1;
    }
    static boolean known(String token) { if (token == null) return false; return true; }
    static boolean known(java.util.List<String> tokens, int... more) { return false; }
}"""


def functions_of(folder, name, source, criterion="mcdc"):
    (folder / name).write_text(source)
    return covanalyze.analyze(folder / name, criterion, jobs=1)._report.functions


def names_of(functions):
    names = naming.TestNames(functions)
    return [
        (names.junit if each.language == "java" else names.pytest)(each, case)
        for each in functions
        for case in each.tables[0].cases
    ]


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    return functions_of(tmp_path_factory.mktemp("names"), "orders.py", ORDERS)


def test_a_name_says_the_situation_and_the_outcome(orders):
    assert set(names_of(orders)) >= {
        "test_cancel_order_not_open_raises_conflict",
        "test_cancel_open_order_sets_status",
        "test_fee_age_below_18_returns_0",
        "test_fee_not_member_returns_0",
        "test_fee_member_returns_500",
    }


def test_a_long_name_gives_up_whole_words(orders):
    known = {*re.findall("[a-z]+", ORDERS.lower()), "test", "above", "at", "most", "raises"}
    names = names_of(orders[-1:])
    assert len(set(names)) == 2
    assert all(len(f"def {name}():") <= 88 and set(name.split("_")) <= known for name in names)


def test_names_stay_when_another_function_is_edited(orders, tmp_path):
    edited = ORDERS.replace(
        "    if not order", "    if order is None:\n        return\n    if not order"
    )
    after = functions_of(tmp_path, "orders.py", edited)
    assert names_of(after[-2:]) == names_of(orders[-2:])


def test_java_names_and_overloads(tmp_path):
    assert set(names_of(functions_of(tmp_path, "Till.java", TILL))) >= {
        "cancel_closedOrder_throwsConflict",
        "cancel_orderNotClosed_returns1",
        "knownWithString_noToken_returnsFalse",
        "knownWithString_withToken_returnsTrue",
        "knownWithListIntArray_returnsFalse",
    }


def test_titles_in_both_languages(orders):
    fee = next(each for each in orders if each.name == "fee")
    titles = {
        tuple(naming.title(fee, case, lang) for lang in ("en", "ja"))
        for case in fee.tables[0].cases
    }
    assert titles == {
        ("returns 0 when age is below 18", "age が 18 未満の場合、0 を返す"),
        ("returns 0 when member is false", "member が偽の場合、0 を返す"),
        ("returns 500 when member is true", "member が真の場合、500 を返す"),
    }


@pytest.mark.parametrize("criterion", ["branch", "mcdc", "boundary", "path"])
def test_rows_differ_in_name_and_title_without_a_number(criterion):
    for function in analysis(".", criterion)._report.functions:
        cases = function.tables[0].cases
        alone = [naming.TestNames([function]).pytest(function, it) for it in cases]
        assert len(set(alone)) == len({naming.title(function, it, "ja") for it in cases})
        assert len(set(alone)) == len(cases)
        assert all(name.isidentifier() for name in alone)


@pytest.mark.parametrize(
    ("condition", "where_true", "where_false"),
    [
        ("not (not order.is_open)", "open order", "order not open"),
        ("null != token", "with token", "no token"),
        ("!Objects.isNull(token)", "with token", "no token"),
        ("len(items) > 0", "with items", "empty items"),
        ("StringUtils.isNotBlank(name)", "with name", "blank name"),
        ("18 <= self.age", "age at least 18", "age below 18"),
        ("amount.signum() < 0", "negative amount", "amount not negative"),
        (
            'a.getTotal().compareTo(new BigDecimal("50")) > 0',
            "a total above 50",
            "a total at most 50",
        ),
        ('"gold".equals(user.getTier())', "gold user", "user not gold"),
        ("orders.findById(id).map(x -> x.b).isPresent()", "order found", "order not found"),
        ("user.has_password()", "user has password", "user has no password"),
        ("shape instanceof Circle c", "shape is circle", "shape not circle"),
        ("key not in seen", "key not in seen", "key in seen"),
        ("(line := source.read()) is None", "no line", "with line"),
        ("day % 7 == 6", "day mod 7 is 6", "day mod 7 not 6"),
        ("path.endswith('/')", "path ends with slash", "path not ending with slash"),
    ],
)
def test_a_condition_in_words(condition, where_true, where_false):
    said = predicate(condition)
    assert [" ".join(of_predicate(it)) for it in (said, said.negated())] == [
        where_true,
        where_false,
    ]


def test_japanese_joins_a_verb_to_the_next_condition():
    said = [predicate("a != null"), predicate("b > 0")]
    assert when(in_words(said, "ja"), "ja").plain == "a が null でなく、かつ b が 0 より大きい場合"


def test_a_test_that_comes_out_both_ways_is_told_in_turn():
    said = predicate("a > 0")
    assert in_words([said, said.negated()], "en").plain == "a is above 0 and then a is at most 0"
