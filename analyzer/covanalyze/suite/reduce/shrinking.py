"""Making a row's values the ones that a person would pick.

Simpler means, in this order: fewer givens; an earlier type among the candidates (a default left
out comes first); fewer items; letters and digits before other characters; numbers with fewer
digits, whole or half, nearer to zero, positive before negative. A concrete run checks each step.
"""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from itertools import combinations, filterfalse

from covanalyze.ir.data import Datum, Given, Inputs
from covanalyze.ir.program import Function
from covanalyze.suite.places import Place, places, put, scalar
from covanalyze.suite.pool import Pool, Row
from covanalyze.suite.reduce.jointly import joint_changes
from covanalyze.symbolic.modes.simplest import NoValue, buildable, made_by, simplest
from covanalyze.symbolic.quantities import MeasuredFactory
from covanalyze.symbolic.refinement import Extensible

_PLAIN_CHARACTERS = "ab01A "
_PLAIN_FLOATS = (0.0, 1.0, -1.0, 2.0, 0.5, 1.5, -0.5)
_ROUNDS = 4


def _is_character(datum: Datum) -> bool:
    return datum.type.low == 0 and datum.type.high == 0xFFFF


def _character_order(char: str) -> tuple[int, int]:
    if char in _PLAIN_CHARACTERS:
        return 0, _PLAIN_CHARACTERS.index(char)
    return (1 if " " <= char <= "~" else 2 if char.isprintable() else 3), ord(char)


def _plainer_characters(char: str) -> list[str]:
    others = [*_PLAIN_CHARACTERS, *"cd23", *("" if " " <= char <= "~" else "-!~é\n\t")]
    return [other for other in others if _character_order(other) < _character_order(char)]


def _float_order(number: float) -> tuple[bool, int, bool, float, bool]:
    negative, uneven = math.copysign(1, number) < 0, number % 0.5 != 0
    return not math.isfinite(number), len(repr(abs(number))), uneven, abs(number), negative


class _Shrinker:
    def __init__(
        self, function: Function, pool: Pool, row: Row, keeps: Callable[[Row], bool], budget: float
    ) -> None:
        self._function = function
        self._pool = pool
        self.row = row
        self._keeps = keeps
        # Whether each step asks if the row's test is skipped, which takes writing that test.
        self.is_wary = False
        self._until = pool.steps + budget
        self._tried = {row.inputs}
        self._changes: set[Hashable] = set()
        self._twins: list[tuple[int, ...]] = []
        self._layout: list[Given] = []

    @property
    def _spent(self) -> bool:
        return self._pool.steps > self._until

    def _accept(self, inputs: Inputs) -> bool:
        if self._spent or inputs in self._tried:
            return False
        self._tried.add(inputs)
        row = self._pool.evaluate(inputs, 2 * self.row.run.steps + 200)
        if row is None or row.grade > self.row.grade or not self._keeps(row):
            return False
        if len(row.broken) > len(self.row.broken):
            return False
        if len(row.inputs.given) > len(self.row.inputs.given):
            return False
        row = self._pool.regraded(row) if self.is_wary else row
        if row.grade > self.row.grade:
            return False
        self.row = row
        return True

    def _try(self, place: Place, datum: Datum | None) -> bool:
        inputs = self.row.inputs
        if datum is None or [given for given, _ in inputs.given] != self._layout:
            return False
        # With stubs a row has many parts, which seldom depend on one another: one try is enough.
        roots = [*(it.name for it in self._function.parameters), *(it.name for it in self._layout)]
        change = roots[place.address[0]], place.address[1:], datum, bool(self._twins)
        if change in self._changes and any(given.kind == "stub" for given in self._layout):
            return False
        self._changes.add(change)
        for address in self._twins or [place.address]:
            inputs = put(self._function.parameters, inputs, address, datum)
        return self._accept(inputs)

    def _places(self) -> list[Place]:
        """Addresses hold only until a change alters which givens the row has."""
        self._layout = [given for given, _ in self.row.inputs.given]
        return places(self._function.parameters, self.row.inputs)

    def _equal_values(self) -> None:
        """Values that are equal may have to stay so: change them all at once."""
        groups: dict[Datum, list[Place]] = {}
        for place in self._places():
            if place.datum.type.kind in ("int", "float", "str"):
                groups.setdefault(place.datum, []).append(place)
        for first, *others in groups.values():
            if others and all(other.datum.type == first.datum.type for other in others):
                self._twins = [place.address for place in (first, *others)]
                self._simplify(first._replace(types=()))
        self._twins = []

    def _would_return(self, pair: tuple[Given, Datum]) -> bool:
        """Whether a run without this given would only take it on again."""
        given, datum = pair
        if given.kind != "stub" or given.name in self._pool.lessons.stubbed:
            return False
        return buildable(given.type, 0) and datum == simplest(given.type)

    def _mend(self) -> bool:
        """Mend one breach of a declared constraint that the row's goals do not need."""
        subjects, inputs = [each.subject for each in self.row.broken], self.row.inputs
        spared = ({*subjects} - {each} for each in dict.fromkeys(subjects) if not self._spent)
        return any(self._accept(self._pool.valid_but(inputs, each)) for each in spared)

    def run(self) -> None:
        while self._mend():
            pass
        for _ in range(_ROUNDS):
            before = self.row
            for dropped in filterfalse(self._would_return, before.inputs.given):
                kept = tuple(pair for pair in self.row.inputs.given if pair[0] != dropped[0])
                self._accept(self.row.inputs._replace(given=kept))
            any(map(self._accept, joint_changes(self._function.parameters, self.row.inputs)))
            self._equal_values()
            index, found = 0, self._places()
            while index < len(found) and not self._spent:
                row = self.row
                self._simplify(found[index])
                found = found if row is self.row else self._places()
                index += 1
            while self._together(self._places()):
                pass
            if self.row is before or self._spent:
                return

    def _simplify(self, place: Place) -> None:
        datum, type = place.datum, place.datum.type
        if any(self._try(place, other) for other in _other_forms(place)):
            return
        if type.only or type.kind == "enum":
            values = list(type.only or (type.cls.members if type.cls else ()))
            earlier = values[: values.index(datum.value)] if datum.value in values else values
            any(self._try(place, Datum(type, value)) for value in earlier[:8])
        elif type.kind == "bool":
            self._try(place, Datum(type, False))
        elif type.kind == "int":
            self._integer(place)
        elif type.kind == "float":
            self._float(place)
        elif type.kind == "str":
            self._text(place)
        elif not (datum.factory or type.fixed or type.length):
            width = 2 if type.kind == "dict" else 1
            self._shorten(
                [datum.items[at : at + width] for at in range(0, len(datum.items), width)],
                lambda groups: self._try(place, replace(datum, items=sum(groups, ()))),
            )

    def _integer(self, place: Place) -> None:
        value = place.datum.value

        def works(number: int) -> bool:
            return self._try(place, scalar(place.datum.type, number))

        if _is_character(place.datum):
            if not any(works(ord(char)) for char in _plainer_characters(chr(value))):
                self._approach(value, ord("~"), works)
            return
        order = (0, 1, -1, 2, 3, -2)
        if any(map(works, order[: order.index(value)] if value in order else order)):
            return
        if value < 0 and works(-value):
            value = -value
        sign = -1 if value < 0 else 1
        size = self._approach(abs(value), 3, lambda size: works(sign * size))
        for smaller in range(4, min(size, 16)) if size > 4 else ():
            if works(sign * smaller):
                return

    def _approach(self, size: int, floor: int, works: Callable[[int], bool]) -> int:
        """Halve the way from `size` down to `floor`, which is taken not to work."""
        if size <= floor + 1:
            return size
        if not (works(size - 1) or works(size // 2)):
            for modulus in (10, 60, 100, 256, 400, 1000):
                if floor < size % modulus < size and works(size % modulus):
                    return size % modulus
            return size
        bound = 16
        while bound < size and not works(bound) and not self._spent:
            floor, bound = max(bound, floor), bound * 16
        size = min(size, bound)
        while size - floor > 1 and not self._spent:
            middle = (size + floor) // 2
            floor, size = (floor, middle) if works(middle) else (middle, size)
        return size

    def _float(self, place: Place) -> None:
        value = place.datum.value
        options = [*_PLAIN_FLOATS, -value]
        if math.isfinite(value):
            options += [float(f"{value:.{digits}g}") for digits in (1, 2, 3, 4, 6, 9)]
            for scale in (1, 2, 10, 100, 1000) if abs(value) < 1e15 else ():
                options += [way(value * scale) / scale for way in (math.floor, math.ceil)]
        options += [math.copysign(10.0**power, value) for power in (1, 2, 3, 6, 10, 20, -1, -3)]
        for option in sorted(set(options), key=_float_order):
            simpler = _float_order(option) < _float_order(value) and option == option
            if simpler and self._try(place, scalar(place.datum.type, option)):
                value = option
                break
        if 2 < abs(value) < 1e15 and value == int(value):
            sign, type = math.copysign(1, value), place.datum.type
            self._approach(int(abs(value)), 2, lambda n: self._try(place, scalar(type, sign * n)))

    def _shorten(self, parts: list, works: Callable[[list], bool]) -> list:  # type: ignore[type-arg]
        span = len(parts)
        while span and not self._spent:
            at = len(parts) - span
            while at >= 0:
                if works(shorter := parts[:at] + parts[at + span :]):
                    parts = shorter
                at = min(at - (span if span > 2 else 1), len(parts) - span)
            span = span // 2 if span > 3 else span - 1
        return parts

    def _text(self, place: Place) -> None:
        def works(chars: list[str]) -> bool:
            return self._try(place, scalar(place.datum.type, "".join(chars)))

        chars = list(place.datum.value)
        if len(chars) > 3 and self._pool.is_open_world:
            # Most texts there are keys and names, of which every character counts.
            middle = len(chars) // 2
            probes = chars[1:], chars[:-1], chars[:middle] + chars[middle + 1 :]
            if works([]) or works(["a"]) or not (shorter := next(filter(works, probes), None)):
                return
            chars = shorter
        chars = self._shorten(chars, works)
        for plain in "a0":
            if all(_character_order(c) >= _character_order(plain) for c in chars) and works(
                same := [plain] * len(chars)
            ):
                chars = same
        for at in range(len(chars)):
            for other in _plainer_characters(chars[at]):
                if works(changed := [*chars[:at], other, *chars[at + 1 :]]):
                    chars = changed
                    break

    def _together(self, found: list[Place]) -> bool:
        """Values that are tied to each other can only move as one."""
        movable = [place for place in found if place.datum.type.kind in ("int", "str")]
        for a, b in combinations(movable[:8], 2):
            x, y = a.datum.value, b.datum.value
            pairs: list[tuple[int | str, int | str]] = []
            if isinstance(x, str) and isinstance(y, str):
                for char in dict.fromkeys(c for c in x if c in y):
                    for other in _plainer_characters(char)[:2]:
                        pairs.append((x.replace(char, other), y.replace(char, other)))
                pairs[:0] = _cut_alike(x, y)
            elif isinstance(x, int) and isinstance(y, int) and not _is_character(a.datum):
                moves = [(-x, -x), (-y, -y), (1 - x, 1 - x), (1 - y, 1 - y), (-x, x), (y, -y)]
                moved = [(x + dx, y + dy) for dx, dy in moves] + [(x // 2, y // 2)]
                pairs = [(p, q) for p, q in moved if abs(p) + abs(q) < abs(x) + abs(y)]
            for p, q in pairs:
                first, second = scalar(a.datum.type, p), scalar(b.datum.type, q)
                if first and second:
                    inputs = put(self._function.parameters, self.row.inputs, a.address, first)
                    if self._accept(put(self._function.parameters, inputs, b.address, second)):
                        return True
        return False


def _cut_alike(x: str, y: str) -> list[tuple[str, str]]:
    """Both texts without the same stretch, counted from their starts or from their ends."""
    size = min(len(x), len(y))
    spans = dict.fromkeys(span for span in (size // 2, size // 4, 1) if 0 < span <= size)
    cuts = [(at, at + span) for span in spans for at in (0, (size - span) // 2, size - span)]
    ends = [(x[:-span], y[:-span]) for span in spans]
    return [(x[:start] + x[stop:], y[:start] + y[stop:]) for start, stop in cuts] + ends


def _other_forms(place: Place) -> Iterator[Datum | None]:
    """The place's value as an earlier type, or from an earlier constructor."""
    datum, depth = place.datum, len(place.address) - 1
    names = [(type.kind, type.name) for type in place.types]
    own = (datum.type.kind, datum.type.name)
    for type in place.types[: names.index(own) if own in names else 0]:
        if type.kind in ("int", "float") and datum.type.kind in ("int", "float"):
            yield scalar(type, datum.value)
        if buildable(type, depth):
            yield simplest(type, depth)
        if type.kind in ("int", "float", "str"):
            yield scalar(type, "a" if type.kind == "str" else 1)
    if datum.type.kind == "raise" and datum.factory:
        yield Datum(datum.type)
    if isinstance(datum.factory, Extensible):
        yield from datum.factory.shorter(datum)
    factories = list(datum.type.cls.factories) if datum.factory and datum.type.cls else []
    for factory in (
        factories[: factories.index(datum.factory) + 1] if datum.factory in factories else ()
    ):
        try:
            yield made_by(datum.type, factory, depth)
        except NoValue:
            continue
    if isinstance(datum.factory, MeasuredFactory):
        yield from datum.factory.simpler(datum)


def shrink(
    function: Function, pool: Pool, row: Row, keeps: Callable[[Row], bool], budget: float
) -> Row:
    """A row of no worse a grade that `keeps` accepts, found within `budget` steps."""
    shrinker = _Shrinker(function, pool, row, keeps, budget)
    shrinker.run()
    simpler = row if shrinker.row is row else pool.regraded(shrinker.row)
    if simpler.grade <= row.grade:
        return simpler
    shrinker = _Shrinker(function, pool, row, keeps, budget)
    shrinker.is_wary = True
    shrinker.run()
    return shrinker.row
