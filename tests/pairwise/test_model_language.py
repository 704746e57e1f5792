"""PICT's language, feature by feature, and what is said of a faulty model."""

from collections import Counter

import pytest

from covanalyze.base.errors import InputError
from covanalyze.pairwise.design import Designer, Settings
from covanalyze.pairwise.model import Dialect
from covanalyze.pairwise.pict import parse_pict


def design(text, order=None, dialect=None, **settings):
    model = parse_pict(text, "m.pict", dialect)
    return Designer(model, Settings(order, 0.05, **settings)).design()


def rows(text, order=None, dialect=None, **settings):
    return [tuple(case.levels) for case in design(text, order, dialect, **settings).cases]


@pytest.mark.parametrize(
    "values, rule, allowed",
    [
        ("9, 10, 11", "[A] < 10", ["9"]),
        ("9, 10, x", '[A] < "9"', ["10"]),
        ("1.0, 1e1, 0x10", "[A] IN {1, 16}", ["1.0", "0x10"]),
        ("15, 16", "[A] = 0x10", ["16"]),
        ("~-1, 0, 1", "[A] <= -1", ["~-1"]),
        ("On, off", '[a] = "OFF"', ["off"]),
        ("FAT, FAT32, NTFS", '[A] LIKE "fat*"', ["FAT", "FAT32"]),
        ("ab, abc, a", '[A] NOT LIKE "a?"', ["abc", "a"]),
        ("[x], x", '[A] LIKE "[x]"', ["[x]"]),
        ("1, 2, 3", "[A] NOT IN {1, 3}", ["2"]),
        ("1, 2, 3", "[A] = 1 OR [A] = 2 AND [A] = 3", ["1"]),
        ("1, 2, 3", "NOT [A] = 1 AND [A] < 3", ["2"]),
        ("1, 2, 3", "IF [A] > 1 THEN [A] = 3 ELSE [A] = 1", ["1", "3"]),
        ('"a", b\\c, d', r'[A] IN {"\"a\"", "b\\c"}', ['"a"', "b\\c"]),
        ("a # b;, c", '[A] = "a # b;"', ["a # b;"]),
        ("1 | one, 2 | two", "[A] = 2", ["2"]),
        ("0.1, 0.2", "[A] + 0.2 = 0.3", ["0.1"]),
        ("1, 2, 3", "2 + [A] * 2 = 6", ["2"]),
        ("1, 2, 3", "(2 + [A]) * 2 = 6", ["1"]),
        ("0, 2, 4", "3 / [A] >= 1.5", ["2"]),
        ("-1, 1, 2", "[A] % 3 = 2", ["-1", "2"]),
        ("a, ~b", "IsNegative(A)", ["~b"]),
        ("1, 2", "[A]\n  # why\n  = 2", ["2"]),
    ],
)
def test_what_a_rule_allows(values, rule, allowed):
    assert rows(f"A: {values}\n{rule};") == [(each,) for each in allowed]


def test_parameter_against_parameter():
    assert rows("A: a, B\nB: b, c\n[A] < [B];") == [("a", "b"), ("a", "c"), ("B", "c")]


def test_case_sensitive():
    found = rows('A: x, X\na: 1\n[A] = "X";', dialect=Dialect(case_sensitive=True))
    assert found == [("X", "1")]


def test_aliases_take_turns():
    names = Counter(name for name, _ in rows("A: x | y, ~z | w\nB: 1, 2, 3, 4"))
    assert names == {"x": 2, "y": 2, "~z": 2, "~w": 2}


def test_reuse_keeps_marks_and_can_be_extended():
    assert design("A: a (3), ~b\nB: <a>, c").factors[1].levels == ["a", "~b", "c"]


def test_only_a_positive_number_in_brackets_is_a_weight():
    levels = design("A: a (2), b (x), c (0), 10:30").factors[0].levels
    assert levels == ["a", "b (x)", "c (0)", "10:30"]


def test_negative_values_stand_alone_and_mask_nothing():
    found = set(rows("A: ~-1, 0, 1, 2\nB: ~-1, 0, 1, 2"))
    assert len(found) == 15 and ("~-1", "~-1") not in found


HARDWARE = "A: 1, 2\nB: 1, 2\nC: 1, 2\nD: 1, 2, 3\n{ A, B, C } @ 2\n"


def test_a_sub_model_is_combined_as_one_parameter():
    found = rows(HARDWARE)
    assert len({row[:3] for row in found}) == 4
    assert len(set(found)) == 12


def test_mixed_strength_only_raises_the_order_within():
    found = rows(HARDWARE.replace("@ 2", "@ 3"), mixed_strength=True)
    assert len({row[:3] for row in found}) == len(found) == 8


def test_a_result_is_derived_and_not_combined():
    text = 'A: 1, 2\nB: 1, 2\n$Shown: yes, no\nIF [A] = 1 AND [B] = 1 THEN [$Shown] = "yes";'
    assert rows(text) == [("1", "1", "yes"), ("1", "2", "?"), ("2", "1", "?"), ("2", "2", "?")]
    assert design(text).combinations == design(text).possible == 4


def test_a_chain_of_rules_is_named_in_full():
    found = design(
        "A: 0, 1\nB: 0, 1\nC: 0, 1\nD: 0, 1\n"
        "IF [B] = 1 THEN [C] = 1;\nIF [D] = 1 THEN [B] = 0;\nIF [A] = 1 THEN [B] = 1;"
    )
    lines = {each.levels: [reason.line for reason in each.reasons] for each in found.exclusions}
    assert lines[("A", "1"), ("C", "0")] == [5, 7]
    assert lines[("A", "1"), ("D", "1")] == [6, 7]


@pytest.mark.parametrize(
    "text, warning",
    [
        (
            "A: 0, 1\nB: 0, 1\nIF [A] = 1 THEN [B] = 1;\nIF [A] = 1 THEN [B] = 0;",
            "m.pict: A = 1 can never be used: see the rule on line 3, the rule on line 4",
        ),
        ('A: red, blue\n[A] <> "rde";', "m.pict:2:8: 'A' has no value 'rde'; did you mean 'red'?"),
        ('A: a | b, c\n[A] <> "b";', "rules see only its first name, 'a'"),
        ("色: 赤、青", "has a single value: if '、' separates its values"),
        ("A: a, b # two", "a comment needs a line of its own"),
        ("Size: 1\nB: <Sise>", "names no earlier parameter"),
    ],
)
def test_likely_slips_get_a_warning(text, warning):
    [found] = design(text).warnings
    assert warning in found


HEAD = "Size: 1, 2\nKind: a, b\n"


@pytest.mark.parametrize(
    "text, line, column, message",
    [
        (HEAD + "IF [Sise] = 1 THEN [Size] = 2;", 3, 4, "'Sise'; did you mean 'Size'?"),
        (HEAD + "[Size] = 1;\n[Size] = 2;", 3, 1, "line 3: [Size] = 1;\n  line 4: [Size] = 2;"),
        (HEAD + "[Size] = 1", 3, 11, "the rule is unfinished"),
        (HEAD + '[Size] = "1";', 3, 10, "cannot compare the numeric parameter 'Size'"),
        (HEAD + "[Kind] = a;", 3, 10, 'text as "text"'),
        (HEAD + '[Kind] != "a";', 3, 8, "write `<>`"),
        (HEAD + '[Kind] = "a;', 3, 10, "not closed"),
        (HEAD + '[Size] LIKE "1*";', 3, 1, "LIKE needs a parameter that holds text"),
        (HEAD + "[Kind] + 1 = 2;", 3, 1, "expected a number"),
        (HEAD + "IF [Size] THEN [Size] = 1;", 3, 4, "expected a condition"),
        (HEAD + "[Size] = 1;\nMore: 1, 2", 4, 1, "must come before the first rule"),
        (HEAD + "NOT " * 200 + "[Size] = 1;", 3, 1, "nests deeper"),
        (HEAD + "{ Size, Knd } @ 2", 3, 9, "unknown parameter 'Knd'"),
        (HEAD + "{ Size, Kind } @ 3", 3, 18, "from 1 to 2"),
        (HEAD + "size: 3", 3, 1, "defined twice"),
        (HEAD + "More:", 3, 1, "has no values"),
        (HEAD + "$Result: a, ~b", 3, 1, "cannot have a negative value"),
        (HEAD + "色：赤, 青", 3, 2, "full-width colon"),
        (HEAD + "  c", 3, 3, "expected a parameter on one line"),
        ("# nothing\n", None, None, "no parameters"),
    ],
)
def test_errors_say_where_and_what(text, line, column, message):
    with pytest.raises(InputError) as raised:
        design(text)
    assert (raised.value.line, raised.value.column) == (line, column)
    assert message in raised.value.message


@pytest.mark.parametrize(
    "count, order, message", [(2, 3, "more than the number"), (60, 6, "limit"), (12, 12, "limit")]
)
def test_an_order_out_of_reach_is_refused(count, order, message):
    with pytest.raises(InputError, match=message):
        design("".join(f"P{n}: a, b, c\n" for n in range(count)), order)


@pytest.mark.parametrize(
    "spoil, fault",
    [
        (lambda rows: rows.pop(), "a combination is missing"),
        (lambda rows: rows.append([0, 0]), "a row breaks a rule"),
    ],
)
def test_a_faulty_array_is_never_shown(monkeypatch, spoil, fault):
    from covanalyze.pairwise import space

    def spoilt(*args, build=space.build_array, **options):
        array = build(*args, **options)
        spoil(array.rows)
        return array

    monkeypatch.setattr(space, "build_array", spoilt)
    with pytest.raises(InputError, match=fault):
        design("A: 0, 1\nB: 0, 1\n[A] + [B] > 0;")
