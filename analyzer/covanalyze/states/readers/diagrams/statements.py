"""Cutting a diagram's text into statements.

Both languages are defined by patterns that are tried in order, and so they are here. That is
also fast enough to refuse an oversized diagram at once, which a parser generator is not.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.states.charts.limits import check_transitions

_SPACE = re.compile(r"\s*")


class DiagramStatement(NamedTuple):
    kind: str
    parts: re.Match[str]
    line: int


class DiagramSyntax:
    """Patterns are verbose and ignore case. In them, `~` is a space other than a line break.

    `statements` has a pattern for each kind. That of `arrow` has the groups `left`, `right` and
    `label`. `faults` says what is wrong with a line that no statement fits.
    """

    def __init__(self, statements: Mapping[str, str], faults: Mapping[str, str]) -> None:
        self._statements = [(kind, _compiled(pattern)) for kind, pattern in statements.items()]
        self._faults = faults

    def read(self, text: str) -> list[DiagramStatement]:
        """All but the statements of the kind `decoration`."""
        found = []
        line, counted, transitions = 1, 0, 0
        at = len(text) - len(text.lstrip())
        while at < len(text):
            line += text.count("\n", counted, at)
            counted = at
            for kind, pattern in self._statements:  # noqa: B007
                if parts := pattern.match(text, at):
                    break
            else:
                raise self._fault(text, at, line)
            if kind == "arrow" and _is_transition(parts):
                transitions += 1
                check_transitions(transitions)
            if kind != "decoration":
                found.append(DiagramStatement(kind, parts, line))
            space = _SPACE.match(text, parts.end())
            at = space.end() if space else len(text)
        return found

    def _fault(self, text: str, at: int, line: int) -> InputError:
        written = text[at : at + 500].partition("\n")[0].strip()
        shown = repr(written[:80])
        for pattern, fault in self._faults.items():
            if _compiled(pattern).search(written):
                return InputError(fault.format(shown), line=line)
        return InputError(f"cannot read {shown} as part of a state diagram", line=line)


def unclosed(line: int) -> InputError:
    return InputError("this composite state never ends: is a `}` missing?", line=line)


def unopened(line: int) -> InputError:
    return InputError("this `}` ends no composite state", line=line)


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("~", r"[^\S\n]"), re.I | re.M | re.X)


def _is_transition(arrow: re.Match[str]) -> bool:
    """Arrows that only mark an initial or a final state do not count towards the limit."""
    return arrow["left"] != "[*]" and (arrow["right"] != "[*]" or bool(arrow["label"]))
