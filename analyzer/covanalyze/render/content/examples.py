"""The input that shows a difference, in words: the call, and what it is given."""

import re
from collections.abc import Iterator
from itertools import takewhile

from covanalyze.render.common.phrases import Phrase, Phrasebook, code, words
from covanalyze.render.content.contrast import abridged, bracketed, labelled
from covanalyze.render.content.stubs import given_sentence, is_just_a_mock
from covanalyze.suite.results import Difference, FunctionReport

_MOST_CONDITIONS = 3
# A call with more arguments, a longer value or several values reads better with their names.
_MOST_ARGUMENTS = 3
_LONGEST_ARGUMENT = 24
_TRUTHS = ("True", "False", "true", "false")
_EMPTY = re.compile(
    r"""0(\.0*)?L?|''|""|None|null|[fF]alse|\[\]|\{\}|\(\)|[\w.]+ ?(\{…?\}|\(…?\))"""
)


def without_receiver(call: str) -> str:
    """`self.session.commit()` is `session.commit()`."""
    return re.sub(r"^(self|this)\.(?=\w+\..*\()", "", call)


class Example:
    def __init__(self, function: FunctionReport, difference: Difference, say: Phrasebook) -> None:
        self.function = function
        self.difference = difference
        self.say = say
        self.shown = shown = difference.plain or difference
        self.call, passed = self._call()
        told = {*passed, *difference.omitted, *shown.evident}
        self.values = {
            name: value
            for name, value in (shown.inputs | shown.given).items()
            if name not in told and not is_just_a_mock(name, value)
        }

    def in_full(self) -> Phrase:
        return self._worded(self.values)

    def in_brief(self, said: str, is_computed: bool) -> Phrase:
        """With the few values that most likely bear on what is `said` of it.

        They are those that the route tests, that fail, or that show in what is said. If the
        difference `is_computed`, or arises in a callee, any value that is not empty may matter:
        the search has made each as simple as the difference allows. If the old version tested
        something else, even an empty argument may.
        """
        values = {path: it for pair in self.values.items() for path, it in self._fields(*pair)}
        change, tested = self.function.change, self._tested()
        is_elsewhere = bool(change and change.uses)
        is_rerouted = self._is_rerouted()
        written = " ".join(statement.text for statement in self.function.statements)

        def weight(name: str) -> int:
            value = values[name]
            is_full = not _EMPTY.fullmatch(abridged(value))
            is_quoted = is_full and bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", said))
            may_matter = is_full and (is_elsewhere or (is_computed and _is_in(name, written)))
            may_matter |= is_rerouted and name not in self.shown.given
            fails = value.startswith(("raises ", "throws "))
            return 8 * fails + 4 * _is_in(name, tested) + 2 * is_quoted + may_matter

        ranked = sorted(filter(weight, values), key=weight, reverse=True)
        kept = {
            name: abridged(it) for name, it in values.items() if name in ranked[:_MOST_CONDITIONS]
        }
        return self._worded(kept, is_cut=len(kept) < len(ranked))

    def _fields(self, path: str, value: str) -> Iterator[tuple[str, str]]:
        """`Order {total = 5}` as `order.total` and `5`."""
        whole = bracketed(value)
        if not whole or not whole.head.endswith(" {") or " " in path or not whole.items:
            yield path, value
            return
        for label, held in map(labelled, whole.items):
            if label:
                yield from self._fields(f"{path}.{label.rstrip(' =')}", held)

    def _is_rerouted(self) -> bool:
        """Whether the old version met a condition that the new one does not."""
        cases = self.difference.cases
        old, new = (
            (sum(len(it.marks) or 1 for it in case.steps) for case in cases) if cases else (1, 0)
        )
        return old > new

    def _tested(self) -> str:
        """The new version's decisions, and the statements that assign what they test."""
        function, cases = self.function, self.difference.cases
        met = (
            {step.decision for step in cases[1].steps} if cases else range(len(function.decisions))
        )
        text = " ".join(function.decisions[at].text for at in sorted(met))
        for statement in reversed(function.statements):
            target = re.match(r"[\w<>\[\]., ]*?(\w+)(: [^=]+)? = ", statement.text)
            if target and _is_in(target[1], text):
                text += f" {statement.text}"
        return text

    def _worded(self, values: dict[str, str], is_cut: bool = False) -> Phrase:
        say, subject = self.say, self.call
        if omitted := self._changed_defaults():
            subject = say("omitted", subject=subject, names=say.listed(map(code, omitted)))
        conditions: list[Phrase] = []
        stubs: list[Phrase] = []
        for name, value in values.items():
            phrase = given_sentence(say, without_receiver(name), value)
            (conditions if len(phrase.pieces) == 1 else stubs).append(phrase)
        if is_cut:
            (conditions or stubs).insert(len(conditions), words("…"))
        key = "_".join(["with"] * bool(conditions) + ["when"] * bool(stubs))
        listed = {"conditions": say.listed(conditions), "givens": say.listed(stubs)}
        return say(key, subject=subject, **listed) if key else subject

    def _changed_defaults(self) -> list[str]:
        """The omitted parameters whose default is written differently, or names a change."""
        cases, change = self.difference.cases, self.function.change
        if cases is None:
            return list(self.difference.omitted)
        old, new = (case.as_plain.inputs for case in cases)
        used = change.uses if change else ()
        return [
            name
            for name in self.difference.omitted
            if old.get(name) != new.get(name) or any(_is_in(it, new.get(name, "")) for it in used)
        ]

    def _call(self) -> tuple[Phrase, list[str]]:
        """Such as `page(1)`, and the parameter whose value that shows. Any other argument stands
        there by its name."""
        function, inputs, omitted = self.function, self.shown.inputs, self.difference.omitted
        names = list(takewhile(lambda name: name not in omitted, function.positional))
        passed = [
            name
            for name in names
            if 0 < len(inputs.get(name, "")) <= _LONGEST_ARGUMENT
            if not is_just_a_mock(name, inputs[name])
        ]
        if len(passed) != 1 or len(names) > _MOST_ARGUMENTS or inputs[passed[0]] in _TRUTHS:
            return code(function.name), []
        arguments = ", ".join(inputs[name] if name in passed else name for name in names)
        return code(f"{function.name}({arguments})"), passed


def _is_in(path: str, text: str) -> bool:
    """Whether the text has the last name of the path, perhaps in a getter."""
    names = re.findall(r"[^\W\d]\w*", path.partition(" ")[0])
    return bool(names and re.search(rf"\b(get|is)?{re.escape(names[-1])}\b", text, re.I))
