"""What can be forgotten about the variables without changing which guards hold."""

from covanalyze.states.machines.expressions import (
    COMPARISONS,
    Expression,
    Name,
    Operation,
    atoms,
    integers,
    names,
    parts,
)
from covanalyze.states.machines.machine import StateMachine


def relevant_variables(machine: StateMachine) -> list[str]:
    """Those that a guard reads, or that feed one that does."""
    relevant = names(*(transition.condition for transition in machine.transitions))
    updates = [update for each in machine.transitions for update in each.updates.items()]
    while more := names(*(value for name, value in updates if name in relevant)) - relevant:
        relevant |= more
    return sorted(relevant & machine.variables.keys())


def ceilings(machine: StateMachine, relevant: list[str]) -> dict[str, int]:
    """For each plain counter, a value from which on all its values act alike.

    A plain counter is only raised by constants or set to them, feeds no other variable, and is
    only compared with constants. It is what makes many an unbounded machine finite.
    """
    ceiling = {name: 0 for name in relevant if not isinstance(machine.variables[name], bool)}
    spoilt: set[str] = set()
    for transition in machine.transitions:
        for atom in atoms(transition.condition):
            read = [part.text for part in parts(atom) if isinstance(part, Name)]
            if len(read) == 1 and read[0] in ceiling and _compares_sums(atom):
                ceiling[read[0]] = max(ceiling[read[0]], sum(map(abs, integers(atom))) + 1)
            else:
                spoilt.update(read)
        for name, value in transition.updates.items():
            if name in relevant and names(value) and not _raises(name, value):
                spoilt |= {name, *names(value)}
    return {name: value for name, value in ceiling.items() if name not in spoilt}


def _compares_sums(atom: Expression) -> bool:
    operators = [part.operator for part in parts(atom) if isinstance(part, Operation)]
    return bool(operators) and operators[0] in COMPARISONS and set(operators[1:]) <= {"+", "-"}


def _raises(name: str, value: Expression) -> bool:
    match value:
        case Operation("+", (inner, int(step))) | Operation("+", (int(step), inner)):
            return step >= 0 and _raises(name, inner)
    return value == Name(name)
