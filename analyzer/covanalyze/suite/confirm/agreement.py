"""Whether a real run bears out what the analysis said of a row."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from covanalyze.criteria.logic import step_label
from covanalyze.criteria.route import Route, Step
from covanalyze.ir.data import Datum, Outcome
from covanalyze.ir.nodes import Decision
from covanalyze.ir.program import Function
from covanalyze.suite.confirm.observed import Observation, ObservedCall

_SEQUENCES = ("tuple", "list", "array")
_SHOWN_STEPS = 6


def _all(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return False if False in found else None if None in found else True


def last_name(name: str) -> str:
    return name.replace("$", ".").rpartition(".")[2]


def same(a: Datum, b: Datum) -> bool | None:
    """None if the two cannot be compared. The sign of zero counts, and NaN is itself."""
    kinds = a.type.kind, b.type.kind
    if kinds[0] == "mock":
        return kinds[1] != "none"
    if a.factory and a.factory is b.factory:
        return _all(map(same, a.items, b.items))
    if a.factory or b.factory or "any" in kinds or kinds.count("code") == 1:
        return None
    if kinds[0] != kinds[1]:
        # One side may see inside an object that the other takes as a plain collection.
        return None if "object" in kinds and "none" not in kinds else False
    if kinds[0] in _SEQUENCES:
        return len(a.items) == len(b.items) and _all(map(same, a.items, b.items))
    if kinds[0] in ("set", "dict"):
        return len(a.items) == len(b.items) and _same_members(a, b)
    if kinds[0] == "object":
        theirs = dict(b.fields)
        shared = [(held, theirs[name]) for name, held in a.fields if name in theirs]
        alike = last_name(a.type.name) == last_name(b.type.name)
        return alike and _all(same(*pair) for pair in shared)
    if kinds[0] == "str" and (a.type.high == 0xFF) != (b.type.high == 0xFF):
        return False
    return bool(a.key[2] == b.key[2])


def _same_members(a: Datum, b: Datum) -> bool | None:
    width = 2 if a.type.kind == "dict" else 1
    ours, theirs = (
        [d.items[at : at + width] for at in range(0, len(d.items), width)] for d in (a, b)
    )
    answers = []
    for member in ours:
        found = {_all(map(same, member, other)) for other in theirs}
        answers.append(True if True in found else None if None in found else False)
    return _all(answers)


def same_result(said: Outcome, seen: Observation) -> bool | None:
    """`said` is known."""
    if said.error is not None or seen.error is not None:
        if said.error is None or seen.error is None:
            return False
        alike = last_name(said.error.name) == last_name(seen.error)
        return alike and said.message in (None, seen.message)
    if said.value is None or seen.result is None:
        return True
    return same(seen.reference or said.value, seen.result)


def wrong_effect(function: Function, said: Outcome, seen: Observation) -> str | None:
    """The name of something that the call did not leave as the analysis said."""
    names = [each.name for each in function.parameters]
    for change in said.changes:
        if change.name in names[: len(seen.after)]:
            after: Datum | None = seen.after[names.index(change.name)]
            after = dict(after.fields).get(change.field) if after and change.field else after
            if after is not None and same(change.value, after) is False:
                return change.name + (f".{change.field}" if change.field else "")
    return "standard output" if said.printed not in ("", seen.outcome.printed) else None


def _finished(route: Route) -> dict[Decision, list[Step]]:
    """The steps that came to an outcome, grouped by decision.

    Routes are compared decision by decision, since the analysis runs a lazy generator at once and
    so may interleave the decisions otherwise than a real run.
    """
    found: dict[Decision, list[Step]] = {}
    for step in route.steps:
        if step.outcome is not None:
            found.setdefault(step.decision, []).append(step)
    return found


def _ran(step: Step) -> Step:
    return Step(step.decision, step.outcome, "".join(m if m in "TF" else "-" for m in step.marks))


def _listed(steps: Sequence[Step]) -> str:
    labels = [step_label(step) for step in steps[:_SHOWN_STEPS]]
    return ", ".join(labels + ["…"] * (len(steps) > _SHOWN_STEPS)) or "not reached"


def wrong_route(said: Route, seen: ObservedCall) -> str | None:
    """What the analysis said at the first place where the real route was otherwise."""
    ours, theirs = _finished(said), _finished(seen.route)
    for decision in dict.fromkeys([*ours, *theirs]):
        a, b = ([_ran(step) for step in side.get(decision, ())] for side in (ours, theirs))
        if not seen.route.whole:  # past a limit, a long route keeps each step only once
            agrees = set(a) == set(b) if said.whole else set(a) <= set(b)
        else:
            agrees = a == (b if said.whole else b[: len(a)])
        if not agrees and decision not in seen.blind:
            return f"line {decision.span.line}, {decision.text}: {_listed(a)} (really {_listed(b)})"
    differing = said.statements - seen.route.statements
    differing |= seen.route.statements - said.statements if said.whole else frozenset()
    for statement in sorted(differing - seen.blind, key=lambda each: each.span):
        runs = "runs" if statement in said.statements else "does not run"
        return f"line {statement.span.line}, {statement.text}: {runs}"
    return None


def continued(said: Route, real: Route) -> Route:
    """The real route, for a row whose analysis stopped part of the way.

    A real run does not show the values of skipped conditions, so those are taken from `said`, the
    analysis's route, as far as it goes.
    """
    known = _finished(said)
    steps = [
        step._replace(marks=known[step.decision].pop(0).marks)
        if real.whole and step.outcome is not None and known.get(step.decision)
        else step
        for step in real.steps
    ]
    return replace(real, statements=real.statements | said.statements, steps=tuple(steps))
