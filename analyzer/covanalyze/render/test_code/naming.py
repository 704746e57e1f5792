"""The names and titles of generated tests: the function, the row's situation, and its outcome."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count, starmap, takewhile
from typing import NamedTuple

from covanalyze.render.common.phrases import Phrase, Phrasebook, code
from covanalyze.render.content.situations import (
    Circumstance,
    Situations,
    has_changed,
    situations,
    when,
)
from covanalyze.render.content.wording import Wording
from covanalyze.render.test_code.name_words import WHOLE, Words, of_outcome, of_predicate, words_of
from covanalyze.render.test_code.outcomes import is_constructor, outcome
from covanalyze.suite.results import Case, FunctionReport

# A name gives up words to stay within this many characters, with one between each two words. Then
# `def name():` fits a line of 88. The function's own name always stays whole.
_LONGEST = 76
# What is left for the situation and the outcome, however long the function's name is.
_LEAST_ROOM = 32
_SAVED_BY_CAMEL_CASE = 8
_MOST_TYPES = 2


class _Parts(NamedTuple):
    situation: tuple[str, ...]
    outcome: tuple[str, ...]


def _length(*parts: Sequence[str]) -> int:
    return sum(len(word) + 1 for part in parts for word in part)


class _Rows:
    """What is said of the rows of one function. Nothing else in its file has a say in that."""

    def __init__(self, function: FunctionReport, cases: Sequence[Case]) -> None:
        self.function, self.cases = function, cases
        self._situations = Situations(function, cases)
        self._outcomes = [outcome(function, case.as_plain) for case in cases]
        self._names: dict[int, list[_Parts]] = {}
        self._in_words: dict[str, list[Phrase]] = {}

    def _situation(self, row: int, chosen: Sequence[Circumstance], kept: tuple[int, int]) -> Words:
        said, words = self._situations.in_order(row, chosen), list[str]()
        for at, each in enumerate(said):
            own = of_predicate(each, kept)
            if words[-len(own) :] == own:
                continue
            if has_changed(each, said[:at]):
                words.append("then")
            elif at and own[:1] != ["with"]:
                words.append("and")
            words += own
        return words

    def _wordings(self, row: int, chosen: Sequence[Circumstance]) -> Iterator[_Parts]:
        """From the fullest to the shortest. The first circumstances to go are the oldest, which
        failed to tell the row apart."""
        ending = tuple(of_outcome(self._outcomes[row]))
        for start in range(max(len(chosen), 1)):
            for kept in (WHOLE, (2, WHOLE[1])):
                yield _Parts(tuple(self._situation(row, chosen[start:], kept)), ending)
        verb = ending[:1] if ending[0] in ("raises", "throws") else ()
        for kept in ((2, WHOLE[1]), (2, 2), (1, 2)) if chosen else ():
            yield _Parts(tuple(self._situation(row, chosen[-1:], kept)), verb)

    def _name(self, room: int, row: int, chosen: Sequence[Circumstance]) -> _Parts:
        for parts in self._wordings(row, chosen):
            if _length(*parts) <= room:
                break
        return parts

    def name(self, row: int, room: int) -> _Parts:
        if room not in self._names:
            worded = partial(self._name, room)
            self._names[room] = list(
                starmap(worded, enumerate(self._situations.told_apart(worded)))
            )
        return self._names[room][row]

    def title(self, row: int, lang: str) -> str:
        """Under `mutation`, rows may differ in little but the mutant that each is for."""
        own, number = self._plain_title(row, lang), self.cases[row].id
        goals = (it for it in self.function.tables[0].goals if it.mutant and it.cases == (number,))
        others = (self._plain_title(at, lang) for at in range(len(self.cases)) if at != row)
        if (goal := next(goals, None)) is None or own not in others:
            return own
        fault = Wording(self.function, lang).goal(goal)
        return Phrasebook(lang, "situations").text("catches", title=own, fault=fault)

    def _plain_title(self, row: int, lang: str) -> str:
        if lang not in self._in_words:
            self._in_words[lang] = situations(self.function, self.cases, lang)
        say, (verb, value, _) = Phrasebook(lang, "situations"), self._outcomes[row]
        ending, situation = say(verb, value=code(value)), self._in_words[lang][row]
        if not situation:
            return ending.plain
        return say.text("title", outcome=ending, when=when(situation, lang))


# Callers ask row by row, and all of a function's rows are worded together.
_latest: list[_Rows] = []


def _among_its_rows(function: FunctionReport, case: Case) -> tuple[_Rows, int]:
    cases = function.tables[0].cases
    row = next((at for at, each in enumerate(cases) if each.id == case.id), None)
    if row is None:
        return _Rows(function, [case]), 0
    if not (_latest and _latest[0].function is function):
        _latest[:] = [_Rows(function, cases)]
    return _latest[0], row


def title(function: FunctionReport, case: Case, lang: str) -> str:
    """One short line of plain text that says what the row tests, without the function's name: for
    a display name, a parameter's id or a comment. The caller escapes it."""
    rows, row = _among_its_rows(function, case)
    return rows.title(row, lang)


def _parameter_types(function: FunctionReport) -> list[str]:
    """Of a Java method: `["List", "intArray"]` for `f(List<String> names, int... sizes)`."""
    listed = re.sub(r"@[\w.]+(\([^()]*\))?|\bfinal\b", "", function.signature.partition("(")[2])
    while "<" in listed and listed != (bare := re.sub(r"<[^<>]*>", "", listed)):
        listed = bare
    listed = re.sub(r"\s*(\[\]|\.\.\.)", "Array ", listed.rstrip(")"))
    return [each.split()[0].rpartition(".")[2] for each in listed.split(",") if each.strip()]


def _camel_case(words: Sequence[str]) -> str:
    return "".join(word[0].upper() + word[1:] if at else word for at, word in enumerate(words))


class TestNames:
    """The names of the tests of `functions`, which share one file or class. Ask once for each
    test. Without a case, the name is for a parametrized test of several rows."""

    def __init__(self, functions: Iterable[FunctionReport]) -> None:
        self._namesakes: dict[str, list[FunctionReport]] = {}
        for each in functions:
            self._namesakes.setdefault(each.name.rpartition(".")[2], []).append(each)
        self._taken: set[str] = set()

    def pytest(self, function: FunctionReport, case: Case | None = None) -> str:
        """Such as `test_cancel_closed_order_raises_conflict`."""
        *owners, name = function.name.split(".")
        is_special = name.startswith("__") and name.endswith("__")
        is_shared = any(each.name != function.name for each in self._namesakes_of(function))
        words = ["test", *words_of(" ".join(owners if is_special or is_shared else ()))]
        words += ["private"] * (name.startswith("_") and name[1:] in self._namesakes)
        words += words_of(name)
        if "(" not in function.signature:
            words += words_of(function.signature)  # a property's setter or deleter
        return self._unique(
            "_".join([*words, *chain(*self._parts(function, case, _length(words)))])
        )

    def junit(self, function: FunctionReport, case: Case | None = None) -> str:
        """Such as `cancel_closedOrder_throwsConflict`."""
        *owners, name = function.name.split(".")
        namesakes = self._namesakes_of(function)
        overloads = [each for each in namesakes if each.name == function.name]
        is_shared = len(overloads) < len(namesakes) or is_constructor(function)
        inner = [_camel_case(words_of(each)) for each in owners[1:] if is_shared]
        name = "constructor" if is_constructor(function) else name
        name = _camel_case([name, *self._overload(function, overloads)])
        said = self._parts(function, case, _length(inner, [name]) - _SAVED_BY_CAMEL_CASE)
        parts = map(_camel_case, said) if case else ["cases"]
        return self._unique("_".join(filter(None, [*inner, name, *parts])))

    def _namesakes_of(self, function: FunctionReport) -> list[FunctionReport]:
        return self._namesakes.get(function.name.rpartition(".")[2], [])

    @staticmethod
    def _overload(function: FunctionReport, overloads: Sequence[FunctionReport]) -> Words:
        """The types that tell it from its overloads: those after the ones that all start with."""
        lists = [_parameter_types(each) for each in overloads]
        shared = sum(1 for _ in takewhile(lambda it: len(set(it)) == 1, zip(*lists, strict=False)))
        own = _parameter_types(function)[shared:] if len(lists) > 1 else []
        if len(own) > _MOST_TYPES and sum(len(it) == shared + len(own) for it in lists) == 1:
            return ["with", str(shared + len(own)), "arguments"]
        return ["with", *words_of(" ".join(own))] if own else []

    @staticmethod
    def _parts(function: FunctionReport, case: Case | None, used: int) -> _Parts:
        if case is None:
            return _Parts((), ())
        rows, row = _among_its_rows(function, case)
        return rows.name(row, max(_LONGEST + 1 - used, _LEAST_ROOM))

    def _unique(self, stem: str) -> str:
        """A number is the last resort, for rows that differ in nothing that a name can say."""
        numbered = (f"{stem}_{number}" for number in count(2))
        name = next(each for each in chain([stem], numbered) if each not in self._taken)
        self._taken.add(name)
        return name
