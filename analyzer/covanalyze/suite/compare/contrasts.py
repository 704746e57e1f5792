"""How the outcomes of two versions differ. What one of them does not know is no difference."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from covanalyze.ir.data import Datum, Outcome, StubCall
from covanalyze.languages.language import Language
from covanalyze.suite.telling import differing_calls, outcome_shows

_NUMBERS = ("bool", "int", "float")


class Weight(IntEnum):
    """How much a reviewer cares, the most first."""

    PLAIN = 0
    # The same calls in another order, or equal numbers of unlike classes.
    SUBTLE = 1
    # How often or when a stub is asked for a value.
    SLIGHT = 2


class Contrast(NamedTuple):
    """`parts` name what differs, so that two inputs that show one change can be told as such."""

    weight: Weight
    parts: frozenset[tuple[str, ...]]


def _is_retyped(a: Datum | None, b: Datum | None) -> bool:
    """As `1` and `1.0`, which a test takes for equal."""
    if a is None or b is None:
        return False
    if a.type.kind in _NUMBERS and b.type.kind in _NUMBERS:
        return a.type.kind != b.type.kind
    fields = dict(b.fields)
    items = zip(a.items, b.items, strict=False) if a.type.kind not in ("set", "dict") else ()
    pairs = [*items, *((held, fields.get(name)) for name, held in a.fields)]
    return any(_is_retyped(*pair) for pair in pairs)


def _effects(language: Language, a: Outcome, b: Outcome) -> Iterator[tuple[str, ...]]:
    """Those that a test of `a` would find amiss in `b`, calls aside."""
    quiet = replace(a, changes=(), printed="")
    if outcome_shows(language, quiet, b):
        yield "ending", a.kind, b.kind
        b = replace(a, changes=b.changes, unsure=b.unsure, printed=b.printed)
    if a.printed != b.printed and not (a.prints_unknown or b.prints_unknown):
        yield ("printed",)
    for change in a.changes:
        if outcome_shows(language, replace(quiet, changes=(change,)), b):
            yield "change", change.name, change.field or ""


def _is_query(call: StubCall) -> bool:
    return not (call.target.is_command or call.arguments or call.keywords)


def _unlike_calls(language: Language, a: Outcome, b: Outcome) -> set[str]:
    return {it.name for pair in ((a, b), (b, a)) for it in differing_calls(language, *pair)}


def contrast(language: Language, old: Outcome, new: Outcome) -> Contrast | None:
    """Both are of runs that came to their end, and name their stubs alike."""
    parts = {*_effects(language, old, new)}
    parts |= {it for it in _effects(language, new, old) if it[0] != "ending" or not parts}
    if old.error and new.error and old.error.name != new.error.name:
        parts.add(("ending", old.kind, new.kind))
    unlike = _unlike_calls(language, old, new)
    queries = {it.name for it in old.calls if _is_query(it)} & {it.name for it in new.calls}
    commands = {it.name for it in (*old.calls, *new.calls) if not _is_query(it)}
    asked = (
        unlike - commands if not parts and not unlike & commands else unlike & queries - commands
    )
    if parts := parts | {("call", name) for name in unlike - asked}:
        return Contrast(Weight.PLAIN, frozenset(parts))
    orders = [[it.name for it in each.calls if it.name in commands] for each in (old, new)]
    if orders[0] != orders[1] and Counter(orders[0]) == Counter(orders[1]):
        return Contrast(Weight.SUBTLE, frozenset({("order",)}))
    if _is_retyped(old.value, new.value):
        return Contrast(Weight.SUBTLE, frozenset({("class",)}))
    if [it.name for it in old.calls] != [it.name for it in new.calls]:
        return Contrast(Weight.SLIGHT, frozenset({("queries",)}))
    return None
