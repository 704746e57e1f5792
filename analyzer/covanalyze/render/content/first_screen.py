"""What a reviewer reads first in a report on a change, and how that is kept to one screen."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from covanalyze.ir.data import Cause
from covanalyze.render.common import notices
from covanalyze.render.common.phrases import Phrase, Phrasebook, code, words
from covanalyze.render.content.code_changes import (
    describe_change,
    is_abridged,
    subject_of,
    what_changed,
)
from covanalyze.render.content.differences import DifferenceWording
from covanalyze.render.content.effects import Effect, effects, is_named, verdict_of
from covanalyze.render.content.findings import describe, what_is_dead
from covanalyze.render.content.inventory import encloses, inventory, is_whole
from covanalyze.render.content.name_lists import overflow, some_names
from covanalyze.render.content.sections import Section
from covanalyze.suite.results import CodeChange, Difference, FunctionReport, Report

# Of Markdown, with the title and the blank lines.
MOST_LINES = 30
# A list of names on one line takes up to this many characters.
_ROOM_FOR_NAMES = 120
_ROOM_FOR_CALLERS = 60
# Where there is not room for all, each group's share of the lines.
_SHARES = {"behaviour": 4, "declarations": 3, "unknown": 2}


class Entry(NamedTuple):
    """A line. `function` is the index of its section, if it has one.

    Where room is short, the lines of a higher `rank` are the first to be left out.
    """

    text: Phrase
    file: str = ""
    line: int = 0
    name: str = ""
    function: int | None = None
    rank: int = 0


class Group(NamedTuple):
    """`kind` is its class in HTML. `entries` say everything, and `lines` are for the screen.

    If `is_abridged`, even all the lines say less than the entries do.
    """

    kind: str
    title: Phrase
    entries: Sequence[Entry]
    lines: Sequence[Entry]
    is_abridged: bool = False


class Fitted(NamedTuple):
    """What the screen shows of a group. If it `is_cut`, a fold must have the group's entries."""

    group: Group
    title: Phrase
    lines: Sequence[Entry]
    is_cut: bool


class Snippet(NamedTuple):
    """Tests to paste for a source `file`, which get a fold of their own."""

    file: str
    language: str
    text: str

    @property
    def fence(self) -> str:
        return "`" * max([2, *map(len, re.findall("`+", self.text))]) + "`"


class FirstScreen:
    """A subclass may add to each difference with `remark`, and add `groups` of its own."""

    def __init__(self, report: Report, sections: Sequence[Section], lang: str) -> None:
        self.report = report
        self.sections = sections
        self.functions = [section.function for section in sections]
        self.say = Phrasebook(lang, "review")

    def title(self) -> Phrase:
        revision = code(self.report.revision or "")
        if len(self._files) == 1:
            return self.say("title_of_file", revision=revision, file=code(next(iter(self._files))))
        return self.say("title", revision=revision)

    def nothing(self) -> Phrase:
        """What stands in place of the groups, if there is none."""
        say = Phrasebook(self.say.lang)
        return (
            Phrase()
            if self.groups
            else say("no_changes", revision=code(self.report.revision or ""))
        )

    def remark(self, function: FunctionReport, difference: Difference) -> Phrase:
        """What follows a difference on its line."""
        return Phrase()

    def remark_on_change(self, change: CodeChange) -> Phrase:
        return Phrase()

    def remark_on_unknown(self, at: int) -> Phrase:
        """For the function of this index, which could not be checked."""
        return Phrase()

    @cached_property
    def snippets(self) -> Sequence[Snippet]:
        return ()

    @cached_property
    def groups(self) -> list[Group]:
        return [group for group in self.all_groups() if group.entries]

    def all_groups(self) -> list[Group]:
        return [
            self._disagreements(),
            self._behaviour(),
            self._declarations(),
            self._unknown(),
            self._same(),
            self._dead(),
            self._new_and_removed(),
        ]

    def fitted(self, height: int = MOST_LINES, heading: int = 2) -> list[Fitted]:
        """Each group has as many lines as there is room for, besides those of its `heading`."""
        groups = self.groups
        room = [0] * len(groups)
        for _ in range(height - 1 - heading * len(groups)):
            wanting = [at for at, group in enumerate(groups) if room[at] < len(group.lines)]
            if wanting:
                # Two lines are the least that can show an entry and say that there are more.
                turns = {
                    at: (min(room[at], 2), room[at] / _SHARES.get(groups[at].kind, 1))
                    for at in wanting
                }
                room[min(wanting, key=turns.__getitem__)] += 1
        return list(map(self._fit, groups, room))

    def _fit(self, group: Group, room: int) -> Fitted:
        lines = list(group.lines)
        if len(lines) <= room:
            return Fitted(group, group.title, lines, group.is_abridged)
        if room < 2:
            counted = self.say("aside", text=group.title, aside=len(group.entries))
            return Fitted(group, counted, [], True)
        kept = sorted(sorted(range(len(lines)), key=lambda at: lines[at].rank)[: room - 1])
        more = Entry(self.say("and_more", count=len(lines) - len(kept)))
        return Fitted(group, group.title, [*(lines[at] for at in kept), more], True)

    @cached_property
    def _files(self) -> dict[str, str]:
        """Each file with the shortest end of its path that tells it from the others."""
        report = self.report
        files = {one.file for one in report.functions} | {one.file for one in report.code_changes}
        files |= {one.file for one in report.skipped_callers}
        files |= {file for file, _ in report.removed} | {it.file or "" for it in report.errors}
        ends = {
            file: ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]
            for file in files - {""}
            for parts in [PurePosixPath(file).parts]
        }
        counts = Counter(end for own in ends.values() for end in own)
        return {
            file: next((it for it in own if counts[it] == 1), file) for file, own in ends.items()
        }

    def place(self, entry: Entry) -> Phrase:
        # A Java class has named its file.
        is_plain = self._files.get(entry.file) == f"{entry.text.plain.partition('.')[0]}.java"
        if not entry.file or len(self._files) == 1 or is_plain:
            return self.say("line", line=entry.line) if entry.line else Phrase()
        return words(self._files[entry.file] + f":{entry.line}" * bool(entry.line))

    def placed(self, entry: Entry) -> Phrase:
        place = self.place(entry)
        return self.say("aside", text=entry.text, aside=place) if place else entry.text

    def _group(
        self,
        kind: str,
        entries: Sequence[Entry],
        lines: Sequence[Entry] | None = None,
        is_abridged: bool = False,
    ) -> Group:
        title = self.say(f"group_{kind}")
        return Group(kind, title, entries, entries if lines is None else lines, is_abridged)

    def _entry(self, at: int, text: Phrase, line: int = 0, rank: int = 0) -> Entry:
        function = self.functions[at]
        return Entry(text, function.file, line or function.span.line, function.name, at, rank)

    def _about(self, at: int, text: Phrase, line: int = 0) -> Entry:
        subject = code(self.functions[at].name)
        return self._entry(at, self.say("about", subject=subject, text=text), line)

    def _names(self, names: Sequence[str], room: int = _ROOM_FOR_NAMES) -> Phrase:
        return some_names(names, room, self.say)

    def _disagreements(self) -> Group:
        entries = [
            self._about(at, item.text)
            for at, section in enumerate(self.sections)
            for item in section.disagreements()
        ]
        return self._group("disagreements", entries)

    def _behaviour(self) -> Group:
        found = effects(self.functions)
        lines = [line for effect in found for line in self._examples(effect)]
        differing = [at for at, it in enumerate(self.functions) if verdict_of(it) == "differs"]
        entries = [
            self._entry(at, self._noted(it.in_full(), [self.remark(it.function, it.difference)]))
            for at in differing
            for it in self._differences(at)
        ]
        callers = ([self.functions[at].name for at in effect.others] for effect in found)
        is_abridged = any(overflow(names, _ROOM_FOR_CALLERS) for names in callers)
        return self._group("behaviour", entries, lines, is_abridged)

    def _differences(self, at: int) -> list[DifferenceWording]:
        comparison = self.sections[at].comparison
        return [
            DifferenceWording(self.functions[at], difference, self.say.lang)
            for difference in (comparison.differences if comparison else ())
        ]

    def _examples(self, effect: Effect) -> Iterator[Entry]:
        """The first example, and each later one that shows another kind of change."""
        say, at = self.say, effect.lead
        others = [self.functions[other].name for other in effect.others]
        examples, seen = [], set[Hashable]()
        differences = self._differences(at)
        for wording in differences:
            remark = self.remark(wording.function, wording.difference)
            if fresh := [it for it in wording.clauses if (it.aspect, remark) not in seen]:
                seen |= {(clause.aspect, remark) for clause in fresh}
                examples.append((wording, fresh))
        comparison = self.sections[at].comparison
        more = len(differences) - len(examples) + (comparison.left_out if comparison else 0)
        causes, callers = (self._names(it, _ROOM_FOR_CALLERS) for it in (effect.causes, others))
        notes = [
            causes and say("through", names=causes),
            callers and say("also_in", names=callers),
            say("more_examples", count=more) if more else Phrase(),
        ]
        for rank, (wording, fresh) in enumerate(examples):
            own = [*notes * (not rank), self.remark(wording.function, wording.difference)]
            yield self._entry(at, self._noted(wording.in_brief(fresh), own), rank=rank)

    def _noted(self, text: Phrase, notes: Sequence[Phrase]) -> Phrase:
        said = self.say.clauses(notes)
        return self.say("noted", text=text, notes=said) if said else text

    def _change(self, change: CodeChange) -> Entry:
        text = describe_change(change, self.say, whole=True)
        text = self._noted(text, [self.remark_on_change(change)])
        return Entry(text, change.file, change.line, change.name)

    def _change_lines(self, changes: Sequence[CodeChange]) -> list[Entry]:
        """One edit that is made in several places takes one line."""
        alike: dict[Phrase, list[CodeChange]] = {}
        for change in changes:
            text = self._noted(what_changed(change, self.say), [self.remark_on_change(change)])
            alike.setdefault(text, []).append(change)
        lines = []
        for text, (first, *others) in alike.items():
            rank = 3 if first.is_added else 2 if first.is_removed else int(_is_retyped(first))
            if others:
                names = [subject_of(it) or self._files[it.file] for it in (first, *others)]
                subject = self._names(names, _ROOM_FOR_CALLERS)
                lines.append(Entry(self.say("about", subject=subject, text=text), rank=rank))
            else:
                brief = self._noted(
                    describe_change(first, self.say), [self.remark_on_change(first)]
                )
                lines.append(self._change(first)._replace(text=brief, rank=rank))
        return lines

    def _declarations(self) -> Group:
        changes = [
            it
            for it in self.report.code_changes
            if it.is_declaration and not (is_whole(it) or it.is_moved)
        ]
        edited = [
            change._replace(edits=tuple(it for it in change.edits if it.part != "hint"))
            for change in changes
        ]
        lines = self._change_lines([change for change in edited if change.edits])
        if hinted := [change.name for change in edited if not change.edits]:
            lines.append(
                Entry(self.say("hints", names=self._names(hinted, _ROOM_FOR_CALLERS)), rank=4)
            )
        is_cut = edited != changes or len(lines) < len(changes) or any(map(is_abridged, changes))
        return self._group("declarations", list(map(self._change, changes)), lines, is_cut)

    def _is_only_redeclared(self, function: FunctionReport) -> bool:
        """Whether all that has changed for it stands under the declarations."""
        change = function.change
        if not change or not (change.same_body or change.kind == "caller"):
            return False
        own = [
            it.name
            for it in self.report.code_changes
            if it.file == function.file and it.kind in ("function", "class") and not it.is_moved
            if encloses(it.name, function.name) or encloses(function.name, it.name)
        ]
        return bool(own) and all(any(is_named(it, used) for it in own) for used in change.uses)

    def _unknown(self) -> Group:
        say, report = self.say, self.report
        entries = [Entry(words(it.message), it.file or "", it.line or 0) for it in report.errors]
        unread = (it for it in report.notices if it.topic == "submodules")
        entries += [Entry(words(notices.message(it, say.lang))) for it in unread]
        users: list[Entry] = []
        for at, section in enumerate(self.sections):
            function, comparison = section.function, section.comparison
            if not function.change or not comparison or comparison.verdict != "unknown":
                continue
            if not self._is_only_redeclared(function):
                cause, span = comparison.cause or Cause("search"), function.span
                line = cause.line if span.line <= cause.line <= span.end_line else 0
                # Where its own declaration has changed, that has a line already.
                others = tuple(it for it in comparison.redecorated if it != function.name)
                if comparison.redecorated and not others and cause.code == "search":
                    why = say("redeclared")
                else:
                    doubt = replace(comparison, cause=cause._replace(line=0), redecorated=others)
                    why = section.wording.doubt(doubt)
                is_user = function.change.kind == "caller" or function.change.same_body
                why = self._noted(why, [self.remark_on_unknown(at)])
                (users if is_user else entries).append(self._about(at, why, line))
        changes = [it for it in report.code_changes if not it.is_declaration]
        changes = [it for it in changes if not self._shows_in_a_caller(it)]
        for one in (it for it in report.skipped_callers if it.reason != "same"):
            why = say(f"skipped_{one.reason}", names=self._names(one.uses))
            text = say("about", subject=code(one.name), text=why)
            users.append(Entry(text, one.file, one.line, one.name))
        names = [entry.name for entry in users]
        together = [Entry(say("users_unknown", names=self._names(names)))] * bool(users)
        lines = [*entries, *self._change_lines(changes), *together]
        entries += [*map(self._change, changes), *users]
        is_cut = bool(users) or len(lines) < len(entries) or any(map(is_abridged, changes))
        return self._group("unknown", entries, lines, is_cut)

    def _shows_in_a_caller(self, change: CodeChange) -> bool:
        """For a function that has no report: whether it alone makes another behave differently."""
        return change.kind == "body" and any(
            len(one.change.uses) == 1 and is_named(change.name, one.change.uses[0])
            for one in self.functions
            if one.change and one.change.kind == "caller" and verdict_of(one) == "differs"
        )

    def _same(self) -> Group:
        proved = [
            (one.change.kind == "caller", at)
            for at, one in enumerate(self.functions)
            if one.change and verdict_of(one) == "same" and not self._is_only_redeclared(one)
        ]
        entries = [self._entry(at, code(self.functions[at].name)) for _, at in sorted(proved)]
        names = [entry.name for entry in entries]
        is_abridged = overflow(names, _ROOM_FOR_NAMES)
        return self._group("same", entries, [Entry(self._names(names))], is_abridged)

    def _dead(self) -> Group:
        entries, lines = (
            [
                self._about(at, worded(dead, section.wording), dead.span.line)
                for at, section in enumerate(self.sections)
                for dead in section.dead
                if dead.accepted is None and dead.is_new
            ]
            for worded in (describe, what_is_dead)
        )
        return self._group("dead", entries, lines)

    def _new_and_removed(self) -> Group:
        entries, lines, is_cut = [], [], False
        for key, own in inventory(self.report, self._files).items():
            names = [it.name for it in own]
            entries += [Entry(self.say(key, names=code(it.name)), *it) for it in own]
            lines += [Entry(self.say(key, names=self._names(names)))] * bool(own)
            is_cut |= overflow(names, _ROOM_FOR_NAMES)
        return self._group("functions", entries, lines, is_cut)


def _is_retyped(change: CodeChange) -> bool:
    """A compiler or type checker sees to such a change, so a reviewer has less need to."""
    return all(edit.part in ("type", "returns", "parameter", "throws") for edit in change.edits)
