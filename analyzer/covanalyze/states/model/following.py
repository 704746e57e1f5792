"""Walking a model along a test that the user wrote."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from covanalyze.base.errors import InputError
from covanalyze.states.design.results import Move, Written
from covanalyze.states.machines.expressions import Value, evaluate
from covanalyze.states.machines.machine import EventParameter, StateMachine, Transition
from covanalyze.states.machines.naming import Names
from covanalyze.states.model.stepping import Chooser, admits, data_of, updated
from covanalyze.states.model.unrolling import data_for, may_take
from covanalyze.states.readers.cases import fitting, unclear

_MOST_READINGS = 64
_DATUM = re.compile(r"\s*(.+?)\s*[=:]\s*(-?[0-9]{1,100}|true|false)\s*(?:[,;\n]|\Z)", re.I)


def follow(machine: StateMachine, steps: Sequence[Written]) -> list[Move]:
    moves: list[Move] = []
    state, values = machine.initial, machine.variables
    for step in steps:  # while each step is clear by itself, no solver is needed
        options, data = _options(machine, step, state)
        complete = all(datum.name in data for datum in data_of(machine, options[0]))
        enabled = [t for t in options if complete and evaluate(t.condition, {**values, **data})]
        if len(enabled) != 1:
            return _solved(machine, steps, moves)
        moves.append(Move(enabled[0], data))
        state, values = enabled[0].target, updated(enabled[0], values, data)
    return moves


def _solved(machine: StateMachine, steps: Sequence[Written], clear: list[Move]) -> list[Move]:
    readings = [([move.transition for move in clear], [move.data for move in clear])]
    for step in steps[len(clear) :]:
        longer, fault = [], None
        for run, given in readings:
            try:
                options, data = _options(machine, step, run[-1].target if run else machine.initial)
            except InputError as error:
                fault = error
                continue
            for option in options:
                if may_take(machine, [*run, option], [*given, data]):
                    longer.append(([*run, option], [*given, data]))
        if not longer:
            raise fault or InputError(f"no guard lets {step.event!r} happen here", line=step.line)
        readings = longer
        if len(readings) > _MOST_READINGS:
            break
    run, given = readings[0]
    if len(readings) > 1:
        step = next(s for s, a, b in zip(steps, run, readings[-1][0], strict=False) if a is not b)
        raise unclear(step)
    moves = data_for(machine, run, Chooser(), given)
    moves = moves or data_for(machine, run, Chooser(), given, exclusive=False)
    if moves is None:
        raise InputError("no data was found for this test: give it", line=steps[0].line)
    return moves


def _options(
    machine: StateMachine, step: Written, state: str
) -> tuple[list[Transition], dict[str, Value]]:
    return fitting(machine, state, step), _data(machine.event_data[step.event], step)


def _data(known: Mapping[str, EventParameter], step: Written) -> dict[str, Value]:
    names, line = Names(known), step.line
    text = unicodedata.normalize("NFKC", step.data).strip()
    if len(known) == 1 and text and not re.search("[=:]", text):
        text = f"{next(iter(known))}={text}"
    data: dict[str, Value] = {}
    while text:
        found = _DATUM.match(text)
        if not found:
            raise InputError(f"cannot read {text!r}: write data as `pin=1, ok=true`", line=line)
        name, word, text = names.find(found[1]), found[2].lower(), text[found.end() :]
        if name is None:
            raise InputError(names.miss(f"data of {step.event!r} named", found[1]), line=line)
        value = word == "true" if word in ("true", "false") else int(word)
        if not admits(known[name], value):
            raise InputError(f"{name} cannot be {word}", line=line)
        data[name] = value
    return dict(sorted(data.items()))
