"""How the outcomes of two versions differ. What one of them does not know is no difference."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from covanalyze.ir.data import Datum, Outcome, StubCall
from covanalyze.languages.language import Language
from covanalyze.suite.telling import NUMBERS, differing_calls, outcome_shows, shows


class Weight(IntEnum):
    """How much a reviewer cares, the most first."""

    PLAIN = 0
    # The same calls in another order, or equal numbers of unlike classes.
    SUBTLE = 1
    # Whether, when or how often a stub is asked for a value, by a call with no arguments.
    SLIGHT = 2


class Contrast(NamedTuple):
    """`parts` name what differs, so that two inputs that show one change can be told as such."""

    weight: Weight
    parts: frozenset[tuple[str, ...]]


def _is_retyped(a: Datum | None, b: Datum | None) -> bool:
    """As `1` and `1.0`, which a test takes for equal."""
    if a is None or b is None:
        return False
    if a.type.kind in NUMBERS and b.type.kind in NUMBERS:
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


def _is_getter(call: StubCall) -> bool:
    return not (call.target.is_command or call.arguments or call.keywords)


def _is_respelt(language: Language, a: StubCall, b: StubCall) -> bool:
    """Whether one passes by keyword some of the values that the other passes by position. The
    stub's parameters may be out of sight, so any keyword may stand for any position."""
    shared = min(len(a.arguments), len(b.arguments))
    ours, theirs = ([*it.arguments, *(held for _, held in it.keywords)] for it in (a, b))
    if a.name != b.name or len(a.arguments) == len(b.arguments) or len(ours) != len(theirs):
        return False
    return all(
        not all(
            shows(language, datum, it)
            for it in (theirs[at : at + 1] if at < shared else theirs[shared:])
        )
        for at, datum in enumerate(ours)
    )


def exchanged(a: Outcome, b: Outcome) -> tuple[str, ...]:
    """The first two stubs that the outcomes call in opposite orders. Getters come last."""
    for has_getters in False, True:
        ours, theirs = (
            [it.name for it in x.calls if has_getters or not _is_getter(it)] for x in (a, b)
        )
        if ours != theirs and Counter(ours) == Counter(theirs):
            return next(pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1])
    return ()


def contrast(language: Language, old: Outcome, new: Outcome) -> Contrast | None:
    """Both are of runs that came to their end, and name their stubs alike."""
    if len(old.calls) == len(new.calls):
        both = zip(old.calls, new.calls, strict=True)
        old = replace(old, calls=tuple(b if _is_respelt(language, a, b) else a for a, b in both))
    parts = {*_effects(language, old, new)}
    parts |= {it for it in _effects(language, new, old) if it[0] != "ending" or not parts}
    if old.error and new.error and old.error.name != new.error.name:
        parts.add(("ending", old.kind, new.kind))
    pairs = (old, new), (new, old)
    unlike = {it.name for pair in pairs for it in differing_calls(language, *pair)}
    others = {it.name for it in (*old.calls, *new.calls) if not _is_getter(it)}
    if parts := parts | {("call", name) for name in unlike & others}:
        return Contrast(Weight.PLAIN, frozenset(parts))
    if (swapped := exchanged(old, new)) and others.issuperset(swapped):
        return Contrast(Weight.SUBTLE, frozenset({("order",)}))
    if _is_retyped(old.value, new.value):
        return Contrast(Weight.SUBTLE, frozenset({("class",)}))
    return Contrast(Weight.SLIGHT, frozenset({("getters",)})) if unlike or swapped else None
