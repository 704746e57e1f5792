"""How a table writes its states and events: marks such as `(initial)`, and IDs such as `S1`."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize

from covanalyze.base.errors import InputError
from covanalyze.states.charts.chart import Arrow, Chart, ChartNode, Role
from covanalyze.states.charts.labels import TransitionLabel, read_label
from covanalyze.states.charts.limits import check_label
from covanalyze.states.machines.machine import END
from covanalyze.states.machines.naming import Names, folded, tidy
from covanalyze.tables import Cell

POINTER = re.compile(r"^[^\S\n]*(→|⇒|-+>|=>)[^\S\n]*", re.M)
_INITIAL = re.compile(r" *[(（](initial|start|初期|初期状態|開始)[)）]", re.I)
_FINAL = re.compile(r" *[(（](final|end|終了|終了状態|最終)[)）]", re.I)

_ID = r"[A-Za-zＡ-Ｚａ-ｚ]{0,5}[-_]?\d+(?:[-.]\d+)*|[①-⑳]"
_WITH_ID = [
    rf"(?P<id>{_ID}|[A-ZＡ-Ｚ]) ?[:：] ?(?P<name>.+)",
    rf"(?P<id>{_ID}) ?[(（](?P<name>.+)[)）]",
    rf"[(（\[［](?P<id>{_ID})[)）\]］] ?(?P<name>.+)",
    rf"(?P<name>.+?) ?[(（](?P<id>{_ID})[)）]",
    rf"(?P<id>{_ID})[.．)）] ?(?P<name>\D.*)",
]
# `P1 turn` may be a name in itself, so this form counts only where all the states are listed.
_WITH_SPACED_ID = rf"(?P<id>{_ID}) (?P<name>.+)"


@lru_cache(maxsize=4096)
def bare(heading: str) -> str:
    """A state's name without its marks."""
    return _unmarked(tidy(heading))


def _unmarked(text: str) -> str:
    return POINTER.sub("", _FINAL.sub("", _INITIAL.sub("", text)))


def is_id(text: str) -> bool:
    return bool(re.fullmatch(_ID, text))


def short_forms(names: Iterable[str], spaced: bool = True) -> list[tuple[str, str]]:
    """`S1` and `Stopped`, each with the `S1: Stopped` that it may stand for."""
    text = "\n".join(names)  # one pass for each form is quick enough for the largest table
    forms = [*_WITH_ID, _WITH_SPACED_ID][: len(_WITH_ID) + spaced]
    if not re.search(r"[ :：(（\[［.．)）]", text):
        return []
    parts: dict[str, tuple[str, str]] = {}
    for form in forms:
        for found in re.finditer(f"^{form}$", text, re.M):
            parts.setdefault(found[0], (found["id"], found["name"]))
    return [(short, name) for name, shorts in parts.items() for short in shorts]


def aliases(names: Iterable[str], spaced: bool = True) -> dict[str, str]:
    """The short forms that can stand for only one of the names."""
    pairs = short_forms(dict.fromkeys(names), spaced)
    uses = Counter(folded(short) for short, _ in pairs)
    return {short: name for short, name in pairs if uses[folded(short)] == 1}


def spellings(headings: Iterable[str]) -> set[str]:
    """Every `folded` text by which a cell could name one of these states."""
    text = "\n".join(" ".join(heading.split()) for heading in set(headings))
    names = _unmarked(text).split("\n")
    every = "\n".join([*names, *(short for short, _ in short_forms(names))])
    return set(normalize("NFKC", every).casefold().replace(" ", "").split("\n")) - {""}


def names_with_ids(names: Iterable[str], others: dict[str, str] | None = None) -> Names:
    known = list(names)
    return Names(known, aliases(known) | (others or {}))


def whole_text(cell: Cell) -> str:
    """An event or a guard in a cell of its own, where no character has a special meaning."""
    check_label(cell.text, cell.line)
    return tidy(cell.text)


def looks_like_label(event: str) -> bool:
    """Whether an event that is taken whole seems to bring a guard or an action with it."""
    return bool(re.search(r"\s[/／]\s|[\[［](.*[<>=≦≧≤≥≠＜＞＝].*|else|その他)[\]］]", event))


def unbracketed(guard: str) -> str:
    found = re.fullmatch(r"[\[［](.*)[\]］]", guard)
    return found[1].strip() if found and not re.match(r"[^\[]*\]", found[1]) else guard


def read_actions(text: str, line: int) -> tuple[str, ...]:
    """The comma of `refund 1,000 yen` parts no actions."""
    joined = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "\0", text)
    actions = read_label(f"/{joined}", line).actions if text.strip() else ()
    return tuple(action.replace("\0", ",") for action in actions)


class States:
    """Puts a table's states into its chart, and keeps track of the one marked as initial."""

    def __init__(self, chart: Chart, headings: Iterable[str], spaced_ids: bool) -> None:
        self.chart = chart
        self.aliases = aliases(map(bare, headings), spaced_ids)
        self._full = {folded(short): name for short, name in self.aliases.items()}
        self._ids = {name: short for short, name in self.aliases.items() if is_id(short)}
        self._initial: list[ChartNode] = []
        self._final: set[ChartNode] = set()

    def full_name(self, text: str) -> str:
        return self._full.get(folded(text), text) if self._full else text

    def add(self, name: str, cell: Cell, terminal: Role = Role.START) -> ChartNode:
        """The state of that name. `cell` may mark it, and `terminal` is what `[*]` is here."""
        chart = self.chart
        if folded(name) == END:
            return chart.terminal(terminal, cell.line)
        node = chart.node(name, cell.line)
        if name in self._ids and not node.title:  # so that --from and --initial take the ID too
            node.identifier, node.title = self._ids[name], name
        if bare(cell.text) in ("", tidy(cell.text)):
            return node
        pointed = terminal is Role.START and POINTER.match(cell.text)
        if (_INITIAL.search(cell.text) or pointed) and node not in self._initial:
            self._initial.append(node)
        if _FINAL.search(cell.text) and node not in self._final:
            self._final.add(node)
            end = chart.terminal(Role.END, cell.line)
            chart.arrows.append(Arrow(node, end, TransitionLabel(), cell.line))
        return node

    def started(self) -> Chart:
        """The chart with an initial arrow: to the state marked so, or else to the first."""
        chart, initial = self.chart, self._initial
        if len(initial) > 1:
            raise InputError("a second state is marked as initial", line=initial[1].line)
        states = initial or [node for node in chart.nodes.values() if node.role is Role.STATE]
        if states and not any(arrow.source.role is Role.START for arrow in chart.arrows):
            start = chart.terminal(Role.START, states[0].line)
            chart.arrows.append(Arrow(start, states[0], TransitionLabel(), start.line))
        return chart
