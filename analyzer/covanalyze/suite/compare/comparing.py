"""Two versions of a function: inputs on which they differ, or a proof that there are none."""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from difflib import SequenceMatcher
from textwrap import dedent
from typing import NamedTuple

from covanalyze.criteria.options import Options
from covanalyze.ir.data import Cause
from covanalyze.ir.program import Function, Unsupported
from covanalyze.languages.language import Language
from covanalyze.suite.compare.pairing import Edition, Pairing
from covanalyze.suite.compare.presenting import Presenter
from covanalyze.suite.compare.proofs import Attempt, attempt_proof
from covanalyze.suite.compare.renaming import renamed_fields
from covanalyze.suite.compare.witnesses import WitnessSearch
from covanalyze.suite.explain.causes import why_open
from covanalyze.suite.results import Comparison
from covanalyze.suite.search.strategy import Search
from covanalyze.suite.subject import Subject

# As shares of the budgets for a table: those of a search for the old version's rows, and for the
# new version's where the function's own text is as it was.
_OLD_SHARE, _CALLER_SHARE = 0.1, 0.2


class Written(NamedTuple):
    """One version of a function. `text` is that of its file. A `search` is the one that has
    already been made for its table."""

    language: Language
    function: Function
    text: str
    search: Search | None = None

    @property
    def lines(self) -> dict[int, str]:
        """By their numbers. Only in Python does a line's indentation mean anything."""
        first, last, *_ = self.function.span
        own = "\n".join(self.text.split("\n")[first - 1 : last])
        trim = str.rstrip if self.language.name == "python" else str.strip
        return dict(enumerate(map(trim, dedent(own).split("\n")), first))


def _touched_lines(own: Written, other: Written, names: Set[str]) -> dict[int, str]:
    """Those that the other version lacks, and those that name something that has changed."""
    lines = own.lines
    matcher = SequenceMatcher(None, [*lines.values()], [*other.lines.values()], autojunk=False)
    first = own.function.span.line
    kept = {first + at + n for at, _, size in matcher.get_matching_blocks() for n in range(size)}
    return {
        at: text
        for at, text in lines.items()
        if at not in kept or not names.isdisjoint(re.findall(r"\w+", text))
    }


def _entries(old: Function, new: Written) -> Iterator[tuple[Function, Function]]:
    """What to call. Decorators may keep most rows from the body, so the bare functions follow."""
    bare = old, new.function
    decorated = old.through_decorators or old, new.function.through_decorators or new.function
    is_usual = new.search and new.search.subject.function is new.function.through_decorators
    if decorated != bare and (is_usual or old.convention != new.function.convention):
        yield decorated
    yield bare


def _search(written: Written, entry: Function, options: Options, share: float) -> Search:
    """Under `--run` each row of the table's search would be run for real, so that is not used."""
    search = written.search
    if search is None or search.subject.function is not entry or search.pool.observer:
        subject = Subject(written.language, entry, options)
        subject.scale = subject.usual_scale * share
        return Search(subject, asks_if_skipped=False)
    search.subject.restart_clock()
    return search


def _redecorated(old: Written, new: Written) -> tuple[str, ...]:
    """Where no proof was tried. A convention is slow to work out, so the text is asked first."""
    marks = [re.findall(r"^\s*(@.*)", it.text, re.MULTILINE) for it in (old, new)]
    is_changed = marks[0] != marks[1] and old.function.convention != new.function.convention
    return (new.function.name,) * is_changed


def _why_unknown(pairing: Pairing, line: int) -> Cause:
    new = pairing.new
    is_unfit = new.pool.rows and not any(pairing.carried(new, it.inputs) for it in new.pool.rows)
    is_redeclared = new.subject.function.signature != pairing.old.subject.function.signature
    if is_redeclared and is_unfit and not pairing.has_compared:
        return Cause("parameters")
    for edition in new, pairing.old:
        if unreached := edition.unreached():
            cause = why_open(edition.search, None, unreached[0].span.end_line)
            return cause if edition is new else cause._replace(line=line)
    return Cause("time" if new.subject.late else "search", "", line)


def compare(
    old: Written,
    new: Written,
    options: Options,
    affected: Set[str],
    uses: Iterable[str] = (),
    renamed: Set[str] = frozenset(),
) -> Comparison:
    """`affected` has the simple names of all that has changed, or that leads to a change. `uses`
    are those among them that the function is known to use. `renamed` are the private fields
    that may have been renamed in other files."""
    options = replace(options, criterion="boundary")
    line, names = new.function.span.line, {name.rpartition(".")[2] for name in uses}
    is_edited = [*old.lines.values()] != [*new.lines.values()]
    share = 1 if is_edited else _CALLER_SHARE

    def paired(before: Function, after: Function) -> Pairing:
        return Pairing(
            Edition(_search(old, before, options, _OLD_SHARE), _touched_lines(old, new, names)),
            Edition(_search(new, after, options, share), _touched_lines(new, old, names)),
            renamed | renamed_fields(old.text, new.text),
        )

    attempt: Attempt | None = None
    try:
        for entries in _entries(old.function, new):
            search = WitnessSearch(pairing := paired(*entries), names)
            # These rows cost less than a proof, and most changes of behaviour show on one.
            search.try_at_hand()
            if not (search.found or attempt):
                before, after = (Subject(it.language, it.function, options) for it in (old, new))
                if (attempt := attempt_proof(before, after, affected, is_edited)).is_proved:
                    return Comparison("same")
            _, redecorated, is_refactored = attempt or Attempt(redecorated=_redecorated(old, new))
            if search.found or names or not is_refactored:
                search.run(is_edited and not is_refactored)
            differences, left_out = Presenter(pairing).differences(search.found)
            if differences:
                return Comparison("differs", tuple(differences), None, redecorated, left_out)
    except Unsupported as error:
        return Comparison("unknown", cause=Cause("unsupported", error.what, error.line))
    cause = Cause("same_calls") if is_refactored else _why_unknown(pairing, line)
    return Comparison("unknown", (), cause, redecorated)
