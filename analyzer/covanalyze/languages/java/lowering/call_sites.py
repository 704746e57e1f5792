"""What the code around a call says of its result, should a row stub the call."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from covanalyze.languages.java.lowering.frame import Typed
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics.stubs import CallSite
from covanalyze.languages.java.syntax.tree import Syntax, SyntaxTree
from covanalyze.symbolic.values import Str

_LOOPS = ("while_statement", "do_statement")


def _is_statement(call: Syntax) -> bool:
    """An arm of a switch expression looks like one."""
    statement = call.parent
    if statement is None or statement.kind != "expression_statement":
        return False
    return statement.parent is None or statement.parent.kind != "switch_rule"


def _names(calls: Iterator[Syntax]) -> frozenset[str]:
    return frozenset(each["name"].text for each in calls)


@lru_cache(maxsize=256)
def _uses(source: SyntaxTree) -> tuple[frozenset[str], frozenset[str]]:
    """The names of the methods whose results the file uses, and of those that a loop tests."""
    root, kind = source.root, "method_invocation"
    tests = filter(None, (loop.get("condition") for loop in root.descendants(*_LOOPS)))
    used = _names(each for each in root.descendants(kind) if not _is_statement(each))
    return used, _names(each for test in tests for each in test.descendants(kind))


def describe(at: Syntax, result: StaticType, arguments: Sequence[Typed]) -> CallSite:
    """All the calls of one name in a file are treated alike, since they share a row's givens."""
    if at.kind != "method_invocation":
        return CallSite(result)
    name, (used, polled) = at["name"].text, _uses(at.source)
    texts = [it.text for each in arguments if isinstance(it := each.constant, Str) and it.text]
    key = tuple(texts) if len(texts) == len(arguments) else ()
    return CallSite(result, name not in used and _is_statement(at), key, name in polled)
