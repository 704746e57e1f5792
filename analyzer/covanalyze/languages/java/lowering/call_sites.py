"""What the code around a call says of its result, should a row stub the call."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from covanalyze.languages.java.lowering.frame import Typed
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics.stubs import CallSite, Sentinel
from covanalyze.languages.java.syntax.tree import Syntax, SyntaxTree
from covanalyze.symbolic.values import Str

_LOOPS = ("while_statement", "do_statement", "for_statement")
# What follows a value in a test that keeps a loop going, and in one that leaves it.
_GOES_ON: dict[str, Sentinel] = {"!=null": "null", "!=-1": "-1", ">-1": "-1", ">=0": "-1"}
_STOPS: dict[str, Sentinel] = {"==null": "null", "==-1": "-1", "<0": "-1"}
_COMPARES = re.compile(r"equals|contains|startsWith|matche|is[A-Z]")
_LEAVES = re.compile(r"\{?\s*(break|return)\b")


def _is_statement(call: Syntax) -> bool:
    """An arm of a switch expression looks like one."""
    statement = call.parent
    if statement is None or statement.kind != "expression_statement":
        return False
    return statement.parent is None or statement.parent.kind != "switch_rule"


def _is_examined(call: Syntax) -> bool:
    user = call.parent
    if user and user.kind == "argument_list" and user.parent:
        name = user.parent.get("name")
        return bool(name and _COMPARES.match(name.text))
    if user and user.kind == "binary_expression":
        return user["operator"].text != "+"
    return user is not None and user.kind != "expression_statement"


def _names(calls: Iterator[Syntax]) -> frozenset[str]:
    return frozenset(each["name"].text for each in calls)


@lru_cache(maxsize=256)
def _uses(source: SyntaxTree) -> tuple[frozenset[str], frozenset[str]]:
    """The names of the methods whose results the file uses, and of those that a loop tests."""
    root, kind = source.root, "method_invocation"
    tests = filter(None, (loop.get("condition") for loop in root.descendants(*_LOOPS[:2])))
    used = _names(each for each in root.descendants(kind) if not _is_statement(each))
    return used, _names(each for test in tests for each in test.descendants(kind))


def _conjuncts(test: Syntax, operator: str) -> Iterator[Syntax]:
    test = test.bare
    if test.kind == "binary_expression" and test["operator"].text == operator:
        yield from _conjuncts(test["left"], operator)
        yield from _conjuncts(test["right"], operator)
    else:
        yield test


def _tested(loop: Syntax) -> Iterator[tuple[Syntax, Sentinel]]:
    """Each expression that ends the loop once it has some value, with that value."""
    condition = loop.get("condition")
    tests = [(it, _GOES_ON) for it in _conjuncts(condition, "&&")] if condition else []
    if condition is None or condition.bare.text == "true":
        exits = [it for it in loop["body"].children if it.kind == "if_statement"]
        exits = [it for it in exits if _LEAVES.match(it["consequence"].text)]
        tests = [(it, _STOPS) for each in exits for it in _conjuncts(each["condition"], "||")]
    for test, endings in tests:
        if test.kind == "binary_expression":
            if ending := endings.get(test["operator"].text + test["right"].text):
                yield test["left"].bare, ending
        elif test.kind == "unary_expression" and endings is _GOES_ON:
            yield test["operand"].bare, "true"


def _sources(value: Syntax, loop: Syntax) -> list[Syntax]:
    """What the loop assigns to it, if it is a variable."""
    if value.kind == "assignment_expression":
        return [value["right"].bare]
    if value.kind != "identifier":
        return [value]
    pairs = [(it["left"], it["right"]) for it in loop.descendants("assignment_expression")]
    declared = (it for it in loop.descendants("variable_declarator") if it.get("value"))
    pairs += [(it["name"], it["value"]) for it in declared]
    return [held.bare for name, held in pairs if name.text == value.text]


@lru_cache(maxsize=256)
def _sentinels(source: SyntaxTree) -> Mapping[str, Sentinel]:
    """By a method's name, the result that a loop waits for, as in `while (in.read() != -1)`."""
    return {
        call["name"].text: sentinel
        for loop in source.root.descendants(*_LOOPS)
        for value, sentinel in _tested(loop)
        for call in _sources(value, loop)
        if call.kind == "method_invocation"
    }


def describe(at: Syntax, result: StaticType, arguments: Sequence[Typed]) -> CallSite:
    """All the calls of one name in a file are treated alike, since they share a row's givens."""
    if at.kind != "method_invocation":
        return CallSite(result)
    name, (used, polled) = at["name"].text, _uses(at.source)
    texts = [it.text for each in arguments if isinstance(it := each.constant, Str) and it.text]
    key = tuple(texts) if len(texts) == len(arguments) else ()
    is_ignored, sentinel = name not in used and _is_statement(at), _sentinels(at.source).get(name)
    site = CallSite(result, is_ignored, key, name in polled)
    return site._replace(ends_with=sentinel, is_examined=not arguments and _is_examined(at))
