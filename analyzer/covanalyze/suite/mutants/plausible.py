"""Values that a person would write, and that differ from one another.

The simplest row is full of zeros and empty texts. `transfer("", "", 0)` is also what the code calls
if it swaps two arguments, drops one or multiplies where it should add.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.program import Parameter
from covanalyze.suite.places import Place, item_types, places, scalar
from covanalyze.suite.search.neighbours import other_values
from covanalyze.symbolic.modes.simplest import NoValue, first_possible

# None is a multiple of another, so a division never comes out even by chance.
_PRIMES = [n for n in range(2, 400) if all(n % each for each in range(2, n))]
_BLANK_TEXTS = ("", "a", "b")
# By the last word of a name. Each `{}` gets a number from the second use on. The hosts and
# addresses are reserved for examples (RFC 2606, RFC 5737).
_TEXTS = {
    **dict.fromkeys(("email", "mail"), "user{}@example.com"),
    **dict.fromkeys(("url", "uri", "href", "endpoint"), "https://example.com/page{}"),
    **dict.fromkeys(("host", "hostname", "domain"), "www{}.example.com"),
    **dict.fromkeys(("file", "filename"), "file{}.txt"),
    **dict.fromkeys(("phone", "tel"), "555-010{}"),
    "ip": "192.0.2.1{}",
}
# A library's own names for the parts of a value. They say less than the name of the whole.
_VAGUE = re.compile(r"(part|arg)\d+|value|items|data|\w")
_COLLECTIONS = ("list", "array", "tuple", "set", "dict")


def _short_name(name: str) -> str:
    """`repo.getOwnerName() #2` gives `ownerName`, and `settings.get("host")` gives `host`."""
    words = re.findall(r"[^\W\d]\w*", name)
    word = re.sub(
        r"^(?:get|find|fetch|load|read)(?:_|(?=[A-Z]))(?!By|by_)", "", (words or [""])[-1]
    )
    word = word.strip("_")
    return word[:1].lower() + word[1:] if word[1:2].islower() else word or "text"


def _singular(name: str) -> str:
    return (
        re.sub(r"ies$", "y", name) if name.endswith("ies") else re.sub(r"(?<=\w[^su])s$", "", name)
    )


def _is_character(datum: Datum) -> bool:
    return datum.type.kind == "int" and datum.type.high == 0xFFFF


class Palette:
    """Hands out values that the row does not have yet."""

    def __init__(self, parameters: Sequence[Parameter], inputs: Inputs) -> None:
        self._roots = [*(it.name for it in parameters), *(given.name for given, _ in inputs.given)]
        self._data = [*inputs.arguments, *(datum for _, datum in inputs.given)]
        self.places = places(parameters, inputs)
        self._taken = {each.datum.value for each in self.places}

    def _holders(self, place: Place) -> Iterator[tuple[Datum, int]]:
        """From the outermost in, each with the index of the next."""
        datum = self._data[place.address[0]]
        for index in place.address[1:]:
            yield datum, index
            datum = datum.items[index]

    def name_of(self, place: Place) -> str:
        name = _short_name(self._roots[place.address[0]])
        for holder, index in self._holders(place):
            if holder.factory:
                own = holder.factory.parameters[index].name
                name = name if _VAGUE.fullmatch(own) else _short_name(own)
            elif holder.type.kind == "dict":
                key = holder.items[index - index % 2].value
                is_named = isinstance(key, str) and key.isidentifier() and not key.startswith("key")
                name = "key" if index % 2 == 0 else key if is_named and len(key) > 1 else "value"
            else:
                name = _singular(name)
        return name

    def _first_new(self, datum: Datum, options: Iterable[int | float | str]) -> Datum | None:
        made = (scalar(datum.type, each) for each in options if each not in self._taken)
        found = next(filter(None, made), None)
        self._taken.add(found and found.value)
        return found

    def text(self, datum: Datum, name: str) -> Datum | None:
        last = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|$", name)[:-1] or [""]
        pattern = _TEXTS.get(last[-1].lower(), name + "{}")
        return self._first_new(datum, (pattern.format(each) for each in ("", *range(2, 30))))

    def _number(self, place: Place) -> Datum | None:
        datum, origin, unit = place.datum, 0, 1
        for holder, index in [*self._holders(place)][-1:]:
            if holder.factory and holder.factory.scale:
                if index:
                    return None
                origin, unit = holder.factory.scale
        if datum.type.kind == "float":
            return self._first_new(datum, (each + 0.5 for each in _PRIMES))
        return self._first_new(datum, (origin + unit * each for each in _PRIMES))

    def better(self, place: Place) -> Datum | None:
        """None unless the place has a value that says nothing."""
        datum = place.datum
        if datum.type.only or _is_character(datum):
            return None
        if datum.type.kind == "str" and len(datum.value) < 2:
            return self.text(datum, self.name_of(place))
        is_blank = datum.type.kind in ("int", "float") and datum.value in (0, 1)
        return self._number(place) if is_blank else None

    def improvements(self, among: Iterable[Place]) -> list[tuple[Place, Datum]]:
        """Numbers keep their order, on which the route may depend."""
        ordered = sorted(among, key=lambda it: it.datum.value == 1)
        return [(place, new) for place in ordered if (new := self.better(place))]


def with_two_items(place: Place) -> Datum | None:
    """The collection with two items, if it has fewer. `Palette` then makes them differ."""
    datum, type = place.datum, place.datum.type
    width = 2 if type.kind == "dict" else 1
    is_free = type.kind in _COLLECTIONS and type.args and not type.fixed and type.length is None
    if not is_free or len(datum.items) >= 2 * width or len(place.address) > 3:
        return None
    try:
        first = datum.items or [first_possible(item_types(datum, at), 2) for at in range(width)]
    except NoValue:
        return None
    head, *rest = first
    is_looked_up = (
        type.kind == "dict" and head.type.kind == "str" and head.value not in _BLANK_TEXTS
    )
    if head.type.kind == "none" or is_looked_up:  # beside such a key, another is only noise
        return None
    if head.type.kind == "str" and not head.type.only:
        other = scalar(head.type, "b" if head.value != "b" else "a")
    elif head.type.kind in ("bool", "enum", "int", "float", "str"):
        other = next((it for it in other_values(head, 2) if it and it != head), None)
    else:
        other = head if type.kind not in ("set", "dict") else None
    return other and replace(datum, items=(*first, other, *rest))
