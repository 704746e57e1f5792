"""What looks wrong in a model's cells: guards that overlap or leave a gap, and blanks."""

from collections.abc import Callable, Iterator
from itertools import combinations

from covanalyze.states.design.results import Remark
from covanalyze.states.design.subject import Reachability
from covanalyze.states.machines.expressions import (
    Expression,
    conjunction,
    evaluate,
    names,
    negation,
    show,
)
from covanalyze.states.machines.invariants import Invariants
from covanalyze.states.machines.machine import END, START, Transition
from covanalyze.states.machines.naming import in_words
from covanalyze.states.model.space import Space
from covanalyze.states.model.stepping import Chooser, Values, data_of, unknowns

_MOST_TRIED = 200  # distinct values of the variables, before the solver is asked instead


def guard_findings(
    reach: Reachability, space: Space, proved: Callable[[], Invariants]
) -> list[Remark]:
    machine = reach.machine
    found = [*_overlaps(reach, space, proved), *_gaps(reach, space)]
    worded = {name: t.line for t in machine.transitions for name in sorted(names(t.condition))}
    found += [
        Remark("in_words", {"condition": name}, line)
        for name, line in worded.items()
        if in_words(name)
    ]
    for state in machine.states:
        blank = [event for event in machine.events if (state, event) in machine.blanks]
        if blank and state not in (START, END):
            details = {"state": state, "events": ", ".join(blank)}
            found.append(Remark("blank", details, machine.lines.get(state)))
    return found


def _gaps(reach: Reachability, space: Space) -> Iterator[Remark]:
    """Cells whose guards leave some case open, which is then as good as blank."""
    chooser = Chooser()
    for (state, event), cell in reach.machine.cells.items():
        none = conjunction(negation(each.condition) for each in cell)
        if none is False or state not in reach.visited or any(map(in_words, names(none))):
            continue
        if example := reach.machine.written(_seen_to_hold(space, cell[0], none, chooser)[0] or {}):
            details = {"state": state, "event": event, "example": _written(example)}
            yield Remark("gap", details, cell[0].line)


def _overlaps(
    reach: Reachability, space: Space, proved: Callable[[], Invariants]
) -> Iterator[Remark]:
    chooser = Chooser()
    for (state, _), cell in reach.machine.cells.items():
        if len(cell) < 2 or reach.never_in(state):
            continue
        for first, second in combinations(cell, 2):
            # Whether `PIN is right` and `PIN is wrong` exclude each other, only the author knows.
            differing = names(first.condition) ^ names(second.condition)
            if any(map(in_words, differing)) and first.guard and second.guard:
                continue
            example = _both_hold(space, proved, first, second, chooser)
            if example is not None:
                example = reach.machine.written(example)
                details = {
                    "state": state,
                    "first": first.arrow,
                    "second": second.arrow,
                    "example": _written(example),
                }
                line = max(first.line or 0, second.line or 0) or None
                yield Remark("overlap" if example else "duplicate", details, line)


def _written(example: Values) -> str:
    return ", ".join(f"{name} = {show(value)}" for name, value in example.items())


def _seen_to_hold(
    space: Space, transition: Transition, condition: Expression, chooser: Chooser
) -> tuple[Values | None, bool]:
    """Values that the transition's cell really meets and under which the condition holds, and
    whether all that it can meet were tried."""
    read = names(condition)
    data = [datum for datum in data_of(space.machine, transition) if datum.name in read]
    seen = dict.fromkeys(
        tuple(pair for pair in space.values(number).items() if pair[0] in read)
        for number, configuration in enumerate(space.configurations)
        if configuration.state == transition.source
    )
    tried = list(seen)[: _MOST_TRIED if data else None]
    for values in map(dict, tried):
        if (chosen := chooser.choose(condition, data, values)) is not None:
            return {**values, **chosen}, False
    return None, space.complete and len(tried) == len(seen)


def _both_hold(
    space: Space,
    proved: Callable[[], Invariants],
    first: Transition,
    second: Transition,
    chooser: Chooser,
) -> Values | None:
    both = conjunction([first.condition, second.condition])
    example, tried_all = _seen_to_hold(space, first, both, chooser)
    if example is not None or tried_all:
        return example
    read = names(both)
    data = [datum for datum in data_of(space.machine, first) if datum.name in read]
    scope = {**proved().variables, **unknowns(data, "both")}
    facts = [proved().at(first.source), evaluate(both, scope)]
    found = chooser.solve(facts, [scope[name] for name in sorted(read)])
    return None if found is None else dict(zip(sorted(read), found, strict=True))
