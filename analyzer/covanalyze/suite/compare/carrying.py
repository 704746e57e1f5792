"""Giving one version of a function the inputs and stubs of the other version's row.

Each version has its own classes and constructors. A value is the same in both if the same source
text denotes it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from covanalyze.base.errors import InputError
from covanalyze.ir.data import Datum, Given, Inputs
from covanalyze.ir.program import Parameter
from covanalyze.ir.types import ANY, DEFAULT, Type, guess
from covanalyze.suite.compare.renaming import Renaming, respellings
from covanalyze.suite.pool import Row
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.loading import RowSupplier
from covanalyze.symbolic.modes.simplest import NoValue, simplest
from covanalyze.symbolic.outside import stub_called
from covanalyze.symbolic.refinement import Lessons
from covanalyze.symbolic.signals import Exhausted
from covanalyze.symbolic.values import Value

_BY_POSITION = ("receiver", "positional")


def _is_portable(datum: Datum) -> bool:
    """Whether it refers to nothing of the version that it was made for."""

    def is_plain(type: Type) -> bool:
        return type.cls is None and all(map(is_plain, type.args))

    is_shared = datum.factory.is_portable if datum.factory else is_plain(datum.type)
    return is_shared and all(map(_is_portable, datum.items))


def matching(source: Sequence[Parameter], target: Sequence[Parameter]) -> list[int | None]:
    """For each of the target's parameters: which of the source's gives its argument. One that has
    only been renamed keeps its place."""
    own, others = [it.name for it in target], [it.name for it in source]

    def match(index: int, parameter: Parameter) -> int | None:
        in_place = source[index] if index < len(source) else None
        if in_place and in_place.role == parameter.role != "keyword":
            is_renamed = in_place.name not in own and parameter.name not in others
            if is_renamed or (parameter.role in _BY_POSITION and sorted(own) == sorted(others)):
                return index
        return others.index(parameter.name) if parameter.name in others else None

    return [match(*pair) for pair in enumerate(target)]


def _paths(source: Datum, target: Datum, old: str, new: str) -> Iterator[tuple[str, str]]:
    if source.factory and target.factory:
        ours, theirs = source.factory.parameters, target.factory.parameters
        for index, at in enumerate(matching(ours, theirs)):
            if at is not None:
                names = f"{old}.{ours[at].name}", f"{new}.{theirs[index].name}"
                yield from _paths(source.items[at], target.items[index], *names)
    yield old, new


class Carrier:
    """From `source` to `target`. What the target cannot take raises `NoValue`."""

    def __init__(self, source: Subject, target: Subject) -> None:
        self._source, self.target = source, target
        self._matching = matching(source.function.parameters, target.function.parameters)
        self._imports = respellings(
            *(it.language.imported_names(it.function) for it in (source, target))
        )
        self._carried: dict[tuple[Datum, Type], Datum | None] = {}

    def _read_back(self, datum: Datum, wanted: Type) -> Datum:
        target = self.target
        try:
            text = self._source.language.unparse(datum)
            return target.language.parse_typed(target.function, wanted, text)
        except InputError:
            raise NoValue(datum.type.name) from None

    def _arguments(self, data: Sequence[Datum]) -> tuple[Datum, ...]:
        """Only an argument that is left out may be lacking in one version."""
        order = self._matching
        if any(it.type.kind != "default" and at not in order for at, it in enumerate(data)):
            raise NoValue("")
        given = [Datum(DEFAULT) if at is None else data[at] for at in order]
        pairs = list(zip(given, self.target.function.parameters, strict=True))
        if any(it.type.kind == "default" and taker.default is None for it, taker in pairs):
            raise NoValue("")
        return tuple(self.datum(it, taker.type) for it, taker in pairs)

    def _translated(self, datum: Datum, wanted: Type) -> Datum:
        own = datum.type
        stand_ins = [it.cls.stand_in for it in wanted.candidates if it.cls and own.kind == "mock"]
        options = [*wanted.candidates, *filter(None, stand_ins)]
        alike = [it for it in options if (it.kind, it.name) == (own.kind, own.name)]
        if own.kind == "raise":
            if not (alike or self.target.language.learn_exception(self.target.function, own.name)):
                raise NoValue(own.name)
            return self._read_back(datum, own) if datum.factory else datum
        if _is_portable(datum) and (alike or wanted.is_guess or own.kind == "default"):
            return datum
        if alike and own.kind == "mock":
            return replace(datum, type=alike[0])
        return self._read_back(datum, wanted)

    def datum(self, datum: Datum, wanted: Type) -> Datum:
        if (datum, wanted) not in self._carried:
            self._carried[datum, wanted] = None
            self._carried[datum, wanted] = self._translated(datum, wanted)
        if (carried := self._carried[datum, wanted]) is None:
            raise NoValue(datum.type.name)
        return carried

    def renaming(self, ours: Inputs, theirs: Inputs) -> Renaming:
        source, target = self._source.function.parameters, self.target.function.parameters
        pairs = (
            pair
            for index, at in enumerate(self._matching)
            if at is not None
            for pair in _paths(
                ours.arguments[at], theirs.arguments[index], source[at].name, target[index].name
            )
        )
        return Renaming(self._imports | dict(pairs))

    def inputs(self, inputs: Inputs) -> Inputs:
        """The arguments, and the givens that are set before the call: see `SameAnswers`."""
        parameters = self.target.function.parameters
        carried = Inputs(self._arguments(inputs.arguments))
        rename, givens = self.renaming(inputs, carried).name, []
        holders = dict(zip((it.name for it in parameters), carried.arguments, strict=True))
        for given, datum in inputs.given:
            if given.kind in ("field", "alias"):
                owner, part = rename(given.target[0]), given.target[1]
                if owner not in holders:
                    raise NoValue(owner)
                if given.kind == "alias":
                    part, datum = rename(part), replace(datum, value=rename(datum.value))
                else:
                    cls = holders[owner].type.cls
                    declared = cls.fields[part].type if cls and part in cls.fields else ANY
                    datum = self.datum(datum, declared)
                own = Given(rename(given.name), given.kind, guess(datum.type), (owner, part))
                givens.append((own, datum))
        return carried._replace(given=tuple(givens))


class SameAnswers(RowSupplier):
    """Gives a run the stubs and globals of the other version's `row`, each as the run asks for it.
    What that row lacks comes from `inputs`, or else gets its simplest value."""

    def __init__(self, carrier: Carrier, row: Row, inputs: Inputs, lessons: Lessons) -> None:
        super().__init__(dict(inputs.given), carrier.target.options.stubs, lessons)
        self._carry = carrier.datum
        rename = carrier.renaming(row.inputs, inputs).name
        self._answers = {rename(it.name): (it, datum) for it, datum in row.inputs.given}
        # What each stub gave in turn. One version may look a result up by its arguments where the
        # other counts calls.
        self._in_turn: dict[str, list[str]] = {}
        for given in row.run.asked:
            if stub := stub_called(given):
                self._in_turn.setdefault(rename(stub), []).append(rename(given.name))
        self._calls: Counter[str] = Counter()

    def stubs(self, name: str) -> bool:
        given, _ = self._answers.get(name, (None, None))
        return (given is not None and given.kind == "stub") or super().stubs(name)

    def _answer(self, given: Given) -> tuple[Given, Datum] | None:
        stub = stub_called(given) or ""
        turns, turn = self._in_turn.get(stub), self._calls[stub]
        self._calls[stub] += 1
        if given.name in self._answers or not turns:
            return self._answers.get(given.name)
        other, datum = self._answers[turns[min(turn, len(turns) - 1)]]
        return None if other.key and given.key else (other, datum)

    def given(self, m: Machine, given: Given) -> Value:
        found = self._answer(given)
        if found and given not in self.used and not _is_ignored(*found):
            is_ignored = given.is_command and found[1].type.kind != "raise"
            try:
                own = simplest(given.type) if is_ignored else self._carry(found[1], given.type)
            except NoValue:
                raise Exhausted from None
            self.offered[given] = own
        return super().given(m, given)


def _is_ignored(given: Given, datum: Datum) -> bool:
    """A result that one version ignores is the other's to choose."""
    return given.is_command and datum.type.kind == "none"
