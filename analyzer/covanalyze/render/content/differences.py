"""How two versions of a function differ on one input, in words that say only what differs."""

import json
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from covanalyze.render.common.phrases import Phrase, Phrasebook, code, words
from covanalyze.render.content.contrast import abridged, bracketed, contrast, labelled, may_be_same
from covanalyze.render.content.examples import Example, without_receiver
from covanalyze.suite.results import Difference, Expected, FunctionReport

# On the first screen. The function's own section has every input, and every clause.
_MOST_CLAUSES = 2
_MOST_CALLS = 2
_LONGEST_CHAIN = 30
_ELLIPSIS = words("…")


class Clause(NamedTuple):
    """One thing that differs. Clauses with one `aspect` probably show the same change.

    It `is_computed` if a value differs, where others are about what happens at all.
    """

    aspect: Hashable
    text: Phrase
    is_computed: bool = True


class DifferenceWording:
    def __init__(self, function: FunctionReport, difference: Difference, lang: str) -> None:
        self.function = function
        self.difference = difference
        self.shown = difference.plain or difference
        self.say = Phrasebook(lang, "review")
        self.example = Example(function, difference, self.say)

    def in_full(self) -> Phrase:
        text = self.say.clauses(clause.text for clause in self.clauses)
        return self.say("about", subject=self.example.in_full(), text=text)

    def in_brief(self, clauses: Sequence[Clause]) -> Phrase:
        """With the first few of these of its clauses, and the inputs that bear on them."""
        texts = [clause.text for clause in clauses[:_MOST_CLAUSES]]
        text = self.say.clauses([*texts, *[_ELLIPSIS] * (len(clauses) > _MOST_CLAUSES)])
        subject = self.example.in_brief(text.plain, any(it.is_computed for it in clauses))
        return self.say("about", subject=subject, text=text)

    @cached_property
    def clauses(self) -> list[Clause]:
        # Plain values do not show, say, that a number has changed its class.
        for each in self.shown, self.difference:
            old, new = each.old, each.new
            found = [
                *self._ending(old, new),
                *self._calls(*([*map(without_receiver, it.calls)] for it in (old, new))),
                *self._writes(dict(old.changes), dict(new.changes)),
                *self._printed(old.printed, new.printed),
            ]
            if found:
                return found
        return [Clause("other", self.say("differs"))]

    def _pair(self, key: str, old: str, new: str, **values: object) -> Phrase:
        old, new = contrast(old, new)
        return self.say(key, old=code(old), new=code(new), **values)

    def _ending(self, old: Expected, new: Expected) -> Iterator[Clause]:
        language = self.function.language
        if old.kind != new.kind or (old.value is None) != (new.value is None):
            text = self.say("contrast", old=self._end(old, "past"), new=self._end(new, "now"))
            errors = [it.value if it.kind == "raises" else it.kind for it in (old, new)]
            yield Clause(("ending", *errors), text)
        elif old.value != new.value and old.kind == "raises":
            text = self._pair(f"raised_{language}", old.value or "", new.value or "")
            yield Clause(("ending", old.value, new.value), text)
        elif old.value != new.value:
            yield Clause("result", self._pair("returned", old.value or "", new.value or ""))
        elif old.kind == "raises":
            yield from self._exception(old, new)

    def _end(self, expected: Expected, tense: str) -> Phrase:
        key: str = expected.kind
        if key == "raises":
            key = f"raises_{self.function.language}"
        elif key == "returns" and expected.value is None:
            key = "void"
        return self.say(f"{tense}_{key}", value=code(abridged(expected.value or "")))

    def _exception(self, old: Expected, new: Expected) -> Iterator[Clause]:
        """A message or field that one version does not know is no difference."""
        error, before = code(old.value or ""), dict(old.error_fields)
        fields = [(name, it) for name, it in new.error_fields if before.get(name, it) != it]
        for name, value in fields:
            text = self._pair("error_field", before[name], value, name=code(name), error=error)
            yield Clause(("field", old.value, name), text)
        if old.message is not None and new.message is not None and old.message != new.message:
            text = self._pair("message", _quoted(old.message), _quoted(new.message), error=error)
            yield Clause(("message", old.value), text)

    def _calls(self, old: Sequence[str], new: Sequence[str]) -> Iterator[Clause]:
        say = self.say
        new = [it if it in old else next((o for o in old if may_be_same(o, it)), it) for it in new]
        before, after = Counter(old), Counter(new)
        if before == after:
            for first, second in zip(old, new, strict=True):
                if first != second:
                    one, other = (code(abridged(it)) for it in (first, second))
                    yield Clause("order", say("call_order", first=one, second=other), False)
                    return
        ours, theirs = ([it for it in calls if not (before & after)[it]] for calls in (old, new))
        names = [*map(_callee, ours)], [*map(_callee, theirs)]
        for _, a, b, c, d in SequenceMatcher(None, *names, autojunk=False).get_opcodes():
            gone, come = ours[a:b], theirs[c:d]
            for was, now in dict.fromkeys(zip(gone, come, strict=False)):
                callees = _callee(was), _callee(now)
                text = self._pair("call", *_without_chain(was, now))
                yield Clause(("call", *callees), text, callees[0] == callees[1])
            if rest := gone[len(come) :]:
                text = say("call_dropped", old=self._some_calls(rest))
                yield Clause(("dropped", _callee(rest[0])), text, False)
            if rest := come[len(gone) :]:
                text = say("call_added", new=self._some_calls(rest))
                yield Clause(("added", _callee(rest[0])), text, False)
        for call in before & after:
            if before[call] != after[call]:
                often, now_often = (say("times", count=it[call]) for it in (before, after))
                text = say("call_count", call=code(abridged(call)), old=often, new=now_often)
                yield Clause(("count", _callee(call)), text)

    def _some_calls(self, calls: Sequence[str]) -> Phrase:
        distinct = [code(abridged(it)) for it in dict.fromkeys(calls)]
        more = len(distinct) - _MOST_CALLS
        rest = self.say("and_more", count=more) if more > 0 else ""
        return self.say.listed([*distinct[:_MOST_CALLS], rest])

    def _writes(self, old: dict[str, str], new: dict[str, str]) -> Iterator[Clause]:
        for name in old | new:
            if old.get(name) == new.get(name):
                continue
            if name in old and name in new:
                text = self._pair("write", old[name], new[name], name=code(name))
            else:
                key, start = "write_dropped" if name in old else "write_added", self._start(name)
                value = old.get(name) or new.get(name, "")
                value, start = contrast(value, start) if start else (abridged(value), "")
                values = {"old": code(value), "new": code(value), "start": code(start)}
                text = self.say(key if start else f"{key}_unknown", name=code(name), **values)
            yield Clause(("write", name), text, name in old and name in new)

    def _start(self, path: str) -> str:
        """What the row says that a place holds before the call. Empty if it does not."""
        values = self.shown.inputs | self.shown.given
        holder, _, field = path.rpartition(".")
        if path in values or not holder:
            return values.get(path, "")
        whole = bracketed(self._start(holder))
        fields = map(labelled, whole.items if whole else ())
        return next((value for label, value in fields if label.rstrip(" =") == field), "")

    def _printed(self, old: str, new: str) -> Iterator[Clause]:
        if old != new:
            key = "printed" if old and new else "printed_dropped" if old else "printed_added"
            yield Clause("printed", self._pair(key, _quoted(old), _quoted(new)))


def _without_chain(old: str, new: str) -> tuple[str, str]:
    """`a().b().c(1)` is `….c(1)`, if the calls that lead to it are long and the same in both."""
    chain = _callee(old).rpartition(".")[0]
    if len(chain) > _LONGEST_CHAIN and new.startswith(f"{chain}."):
        return f"…{old[len(chain) :]}", f"…{new[len(chain) :]}"
    return old, new


def _callee(call: str) -> str:
    whole = bracketed(call)
    return whole.head if whole else call


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
