"""Wording what tells the outcomes of one event apart, from the routes seen to lead to each."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.nodes import Condition
from covanalyze.ir.program import Function
from covanalyze.states.machines.expressions import OPPOSITES

# How each condition came out in one call. One that came out both ways, in a loop, is left out.
Route: TypeAlias = dict[Condition, bool]

_MOST_ALTERNATIVES = 3
_OPERAND = r"[^<>=!&|?]+"
_COMPARISON = re.compile(rf"({_OPERAND}) ([<>=!]=|[<>]|is not|is|not in|in) ({_OPERAND})")
_OPPOSITES = OPPOSITES | {"is": "is not", "is not": "is", "in": "not in", "not in": "in"}


def route_of(explored: Iterable[tuple[object, object]]) -> Route:
    seen = {(part, bool(way)) for part, way in explored if isinstance(part, Condition)}
    ordered = sorted(seen, key=lambda pair: (pair[0].span, pair[0].text))
    return {part: way for part, way in ordered if (part, not way) not in seen}


def guard_text(method: Function, own: Sequence[Route], others: Sequence[Route]) -> str:
    """Empty if no conditions tell the routes apart. The method's own come before its callees'."""
    alternatives: list[Route] = []
    for route in sorted(own, key=len):
        if not any(found.items() <= route.items() for found in alternatives):
            alternatives.append(_telling(method, route, others))
    if not all(alternatives):
        return ""
    # `a or (not a and b)` is `a or b`.
    alone = {pair for found in alternatives if len(found) == 1 for pair in found.items()}
    texts = [
        " and ".join(
            _text(part, way) for part, way in found.items() if (part, not way) not in alone
        )
        for found in alternatives
    ]
    return _either(list(filter(None, dict.fromkeys(texts))))


def inputs_text(
    method: Function,
    own: Sequence[Inputs],
    others: Sequence[Inputs],
    unparse: Callable[[Datum], str],
    listed: bool,
) -> str:
    """For where no condition decides, but a handler, a switch or a table does.

    `listed` says that the code names the arguments that lead here, as it does not those it refuses.
    """
    failing = [
        [
            f"{given.name} {unparse(datum)}"
            for given, datum in each.given
            if datum.type.kind == "raise"
        ]
        for each in own
    ]
    if others and failing and all(failing):
        return _either([*dict.fromkeys(texts[0] for texts in failing)])
    if not (others and listed and len(method.parameters) == 2):
        return ""
    taken = dict.fromkeys(each.arguments[0] for each in own)
    named = all(datum.type.kind in ("enum", "str") for datum in taken)
    if not named or any(each.arguments[0] in taken for each in others):
        return ""
    return _either([f"{method.parameters[1].name} == {unparse(datum)}" for datum in taken])


def _either(texts: list[str]) -> str:
    return " or ".join(texts[:_MOST_ALTERNATIVES] + ["…"] * (len(texts) > _MOST_ALTERNATIVES))


def _telling(method: Function, route: Route, others: Sequence[Route]) -> Route:
    telling: set[Condition] = set()
    for other in others:
        differing = [part for part, way in route.items() if other.get(part, way) != way]
        inside = [
            part for part in differing if method.span.start <= part.span.start < method.span.end
        ]
        if telling.isdisjoint(differing):
            telling.update((inside or differing)[:1])
    return {part: way for part, way in route.items() if part in telling}


def _text(condition: Condition, holds: bool) -> str:
    text = " ".join(condition.text.split())
    if holds:
        return text
    found = _COMPARISON.fullmatch(text)
    if found and not re.search(r"""["']| (not|is|in)\b""", found[1]) and _balanced(found[1]):
        return f"{found[1]} {_OPPOSITES[found[2]]} {found[3]}"
    return f"not ({text})" if " " in text else f"not {text}"


def _balanced(text: str) -> bool:
    return sum(map(text.count, "([{")) == sum(map(text.count, ")]}"))
