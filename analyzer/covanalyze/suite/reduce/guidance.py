"""What a row's assigned fields tell a search for calls: which arguments to try, and how near an
object has come. Both are guesses. Only a run of the function shows that a state will do."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import Type
from covanalyze.suite.places import scalar
from covanalyze.suite.reduce.boards import Board, is_board
from covanalyze.suite.search.guessing import Guesser
from covanalyze.suite.search.listing import likely_inputs
from covanalyze.suite.search.vocabulary import Vocabulary, Word
from covanalyze.symbolic.modes.simplest import buildable, choices, plausible

_NUMBERS = ("int", "float")
_SCALARS = (*_NUMBERS, "str")
_SEQUENCES = ("tuple", "list", "array")
# How many values are tried for a method's parameter, by the number of its parameters.
_WIDTHS = (0, 12, 6, 4, 3)
_MOST_ARGUMENT_LISTS = 48
_MOST_GUESSED = 6

# The distance of one value from the one wanted. Any change counts as progress: an order is paid
# before it is shipped.
_UNTOUCHED = 20.0
_CHANGED = 15.0
_MISSING_ITEM = 30.0


def _distance(wanted: Datum, held: Datum, initial: Datum | None) -> float:
    """How far a value is from the wanted one. `initial` is what a new object has in its place."""
    if held == wanted:
        return 0
    if wanted.fields and held.fields:
        now, first = dict(held.fields), dict(initial.fields if initial else ())
        return sum(
            _distance(part, now[name], first.get(name)) if name in now else _UNTOUCHED
            for name, part in wanted.fields
        )
    if held.type.kind == wanted.type.kind and (held.items or wanted.items):
        return _between_collections(wanted, held, initial.items if initial else ())
    if initial and all(it.type.kind in _NUMBERS for it in (wanted, held, initial)):
        left, whole = abs(wanted.value - held.value), abs(wanted.value - initial.value)
        return _UNTOUCHED * (left / whole if left < whole else 1)
    return _UNTOUCHED if held == initial else _CHANGED


def _between_collections(wanted: Datum, held: Datum, initial: Sequence[Datum]) -> float:
    total = _MISSING_ITEM * abs(len(wanted.items) - len(held.items))
    for at, (part, item) in enumerate(zip(wanted.items, held.items, strict=False)):
        if at < len(initial):
            total += _distance(part, item, initial[at])
        else:  # any new item is better than none
            apart = _distance(part, item, None)
            total += _UNTOUCHED * apart / (apart + _UNTOUCHED)
    return total


def parts(data: Iterable[Datum]) -> Iterator[Datum]:
    """The data, each followed by all that it holds."""
    for datum in data:
        yield datum
        yield from parts([*datum.items, *(held for _, held in datum.fields)])


def _leads(wanted: Datum, initial: Datum | None) -> Iterator[Word]:
    """Arguments that may take a value from `initial` to `wanted`: a difference, or a position."""
    if initial is None or initial == wanted:
        return
    if wanted.type.kind in _NUMBERS and initial.type.kind in _NUMBERS:
        yield abs(wanted.value - initial.value)
    elif wanted.type.kind in _SEQUENCES and initial.items:
        cells = sum(not each.items for each in parts(initial.items))
        yield from range(cells + 1)  # a caller may count from 1, and row after row
    first = dict(initial.fields)
    for name, part in wanted.fields:
        yield from _leads(part, first.get(name))


class Guide:
    """`wanted` and `initial` hold the fields as the row assigns them, and as a new object has them.
    `known` are the row's own values: `remove("a")` needs an earlier `add("a")`."""

    def __init__(self, wanted: Datum, initial: Datum, known: Iterable[Datum]) -> None:
        self._wanted, self._initial = dict(wanted.fields), dict(initial.fields)
        self.boards = {
            name: Board(part, self._initial[name])
            for name, part in wanted.fields
            if is_board(part, self._initial[name])
        }
        self._known = list(dict.fromkeys(parts(known)))
        own = [each.value for each in self._known if each.type.kind in _SCALARS]
        own.sort(key=lambda word: not word)  # zero and the empty text seldom do anything
        self._words: list[Word] = [*_leads(wanted, initial), *own]

    def distance(self, state: Datum) -> float:
        return sum(
            self.boards[name].distance(held)
            if name in self.boards
            else _distance(self._wanted[name], held, self._initial[name])
            for name, held in state.fields
        )

    def values(self, types: Sequence[Type], constants: Sequence[Word] = ()) -> list[Datum]:
        """Those worth trying where these types are taken, the likeliest first."""
        words = [*self._words, 1, "a", *constants, 0, 2, "b", "c", -1]
        # Where a type has several kinds, they take turns.
        columns = [list(dict.fromkeys(self._of_type(each, words))) for each in types]
        rows = range(max(map(len, columns), default=0))
        return [column[at] for at in rows for column in columns if at < len(column)]

    def _of_type(self, type: Type, words: Sequence[Word]) -> Iterator[Datum]:
        if type.only:
            yield from (Datum(type, value) for value in type.only)
        elif type.kind in _SCALARS:
            is_text = type.kind == "str"
            suited = (word for word in words if isinstance(word, str) == is_text)
            yield from filter(None, (scalar(type, word) for word in suited))
        elif type.kind == "bool":
            yield from (Datum(type, True), Datum(type, False))
        else:
            alike = type.kind, type.name
            yield from (it for it in self._known if (it.type.kind, it.type.name) == alike)
            if type.kind == "enum" and type.cls:
                yield from (Datum(type, name) for name in type.cls.members)
            elif buildable(type, 1):
                yield plausible(type, 1)

    def arguments(self, method: Function) -> list[tuple[Datum, ...]]:
        """The argument lists worth trying, the likeliest first."""
        parameters, vocabulary = method.parameters[1:], Vocabulary()
        vocabulary.read(method)
        constants: list[Word] = [*vocabulary.integers, *vocabulary.floats, *vocabulary.words]
        width = _WIDTHS[len(parameters)] if len(parameters) < len(_WIDTHS) else 1
        domains = [self.values(self._likely(each), constants)[:width] for each in parameters]
        picks = sorted(
            product(*(range(len(domain)) for domain in domains)),
            key=lambda pick: max(pick, default=0),
        )
        found = [
            tuple(domain[at] for domain, at in zip(domains, pick, strict=True))
            for pick in picks[:_MOST_ARGUMENT_LISTS]
        ]
        if any(datum.items for arguments in found[:1] for datum in arguments):
            guesser = Guesser(parameters, Vocabulary([*self._words, *constants]))
            found += [each.arguments for each in likely_inputs(guesser)[:_MOST_GUESSED]]
        return list(dict.fromkeys(found))

    def _likely(self, parameter: Parameter) -> list[Type]:
        """The first type that holds a value, and one that holds none, such as a default left out.
        Where the type is a guess, also one that the assigned fields hold."""
        types = choices(parameter)
        empty = [each for each in types if each.kind in ("default", "none")]
        full = [each for each in types if each not in empty]
        held = {each.type.kind for each in parts(self._wanted.values())}
        alike = [each for each in full if each.kind in held and parameter.type.is_guess]
        return list(dict.fromkeys([*empty[:1], *alike[:1], *full[:1]]))
