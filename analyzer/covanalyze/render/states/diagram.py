"""A flat machine as a Mermaid state diagram."""

import re

from covanalyze.render.common.escape import mermaid_text
from covanalyze.render.states.tables import assignments, signatures
from covanalyze.states.machines.machine import END, StateMachine

# Mermaid's keywords, which it finds at the start of a name too, and our own identifiers.
_RESERVED = re.compile(
    r"acc|as\b|class|click|default|hide|href|note|root|scale|state|style|s\d", re.I
)


def mermaid(machine: StateMachine) -> str:
    lines = ["stateDiagram-v2"]
    identifiers = {END: END}
    for number, state in enumerate(machine.states, 1):
        plain = re.fullmatch(r"\w+", state) and not _RESERVED.match(state)
        if plain and not state.lower().endswith("direction"):
            identifiers[state] = state
        elif state != END:
            identifiers[state] = f"s{number}"
            lines.append(f'state "{_text(state)}" as s{number}')
    first = assignments(machine.first_values, " = ")
    lines.append(f"[*] --> {identifiers[machine.initial]}" + (first and f" : / {_text(first)}"))
    events, drawn = signatures(machine), {END, machine.initial}
    for each in filter(lambda transition: transition.valid, machine.transitions):
        label = _text(events[each.event])
        label += f" [{_text(each.guard)}]" if each.guard else ""
        label += f" / {_text(', '.join(each.actions))}" if each.actions else ""
        label += _text(each.aside)
        lines.append(f"{identifiers[each.source]} --> {identifiers[each.target]} : {label}")
        drawn |= {each.source, each.target}
    for state in machine.states:
        if state in machine.finals - {END}:
            lines.append(f"{identifiers[state]} --> [*]")
        elif state not in drawn:
            lines.append(identifiers[state])
    return "\n    ".join(lines)


def _text(text: str) -> str:
    # Mermaid takes any line that holds `direction LR` for that statement.
    return re.sub(r"(?<=direction)\s", "#32;", mermaid_text(text), flags=re.I)
