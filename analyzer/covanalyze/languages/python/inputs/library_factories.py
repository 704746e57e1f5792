"""The factories through which a test gets a value of a library's type, or a function."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from covanalyze.ir.program import Class, Field, Parameter
from covanalyze.ir.types import Type, guess, union
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs.factories import Factory
from covanalyze.languages.python.inputs.measured_factories import DECIMALS, times
from covanalyze.languages.python.library.quantities import DATE, DATETIME, DECIMAL, TIME, TYPES
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.routines import dict_of_names
from covanalyze.languages.python.semantics.data_models.typed_dicts import TypedDictClass
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Unmodelled, Value

# Of a `TypedDict`, this many optional keys are each tried present and missing.
_MOST_OPTIONAL = 6


class LibraryFactory(Factory):
    """A call of a library's function, or, without `parameters`, an expression that stands alone."""

    def __init__(
        self,
        callee: str,
        parameters: Sequence[Parameter] | None,
        model: Callable[..., Value] | None = None,
    ) -> None:
        self.callee = self.name = callee
        self.is_call = parameters is not None
        self.is_portable = not parameters
        self._given_model = model
        self.parameters = parameters or ()

    def make(self, m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        if self._given_model:
            return self._given_model(m, args, keywords)
        first, *rest = self.name.split(".")
        found = library.module(first) if rest else library.builtin(first)
        for name in rest:
            found = found and library.member(found, name)
        if found is None:
            raise Unmodelled(self.name)
        return library.call(m, found, args, keywords) if self.is_call else found


class _Made(Class):
    def __init__(self, name: str, factories: Sequence[Factory]) -> None:
        self.name = name
        self.factories = factories


def made_by(name: str, *factories: Factory) -> Type:
    """The type of what these factories give. Wrap it in a `guess`: no proof may assume it."""
    return Type("object", name, cls=_Made(name, factories))


def _one_of(name: str, *values: Any, role: Any = "positional") -> Parameter:
    of = library.STR if isinstance(values[0], str) else library.INT
    return Parameter(name, replace(of, only=values), role)


def _function(run: Callable[..., Value]) -> Callable[..., Value]:
    def checked(m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        return m.fail("TypeError") if keywords or len(args) != 1 else run(args[0])

    return lambda m, *_: library.calls.LibraryClosure(checked)


IDENTITY = LibraryFactory("lambda x: x", None, _function(lambda value: value))
CALLABLE = made_by(
    "Callable",
    IDENTITY,
    LibraryFactory("lambda x: False", None, _function(lambda _: library.constant(False))),
)
CLASS = made_by(
    "type",
    LibraryFactory("int", None),
    LibraryFactory("str", None),
    LibraryFactory("ValueError", None),
)
_SPEAKS_OF_FRACTIONS = r"\.microsecond|(micro|milli)seconds *="
_PATH = Parameter(
    "path", guess(_one_of("path", "a", "a.txt", "a/b.py", "/a", ".a", ".").type, library.STR)
)
_PARAMETERS: dict[str, Sequence[Parameter]] = {
    "fractions.Fraction": (
        Parameter("numerator", library.INT),
        _one_of("denominator", 1, 2, 3, 4, 10),
    ),
    "pathlib.Path": (_PATH,),
    "pathlib.PurePath": (_PATH,),
    "uuid.UUID": (_one_of("hex", "12345678-1234-4234-8234-123456789012", "0" * 32),),
    "bytearray": (Parameter("data", library.BYTES),),
    "complex": (Parameter("real", library.INT), Parameter("imag", library.INT)),
    "range": (Parameter("stop", library.INT),),
    "slice": (Parameter("start", library.INT), Parameter("stop", library.INT)),
    "object": (),
    "collections.deque": (Parameter("items", library.list_of(library.INT)),),
    "collections.Counter": (Parameter("items", library.list_of(library.STR)),),
}


def speaks_of_zones(source: str) -> bool:
    return re.search(r"timezone|tzinfo|UTC|ZoneInfo|pytz|utcoffset", source) is not None


@cache
def moment(offset: int | None) -> Type:
    """The datetimes that are so many seconds ahead of UTC or, with None, the naive ones."""
    return made_by("datetime.datetime", times(DATETIME, offset))


@cache
def _measured(dotted: str, offsets: tuple[int | None, ...], fine: bool) -> Type:
    if dotted == DECIMAL.name:
        return made_by(dotted, DECIMALS)
    return made_by(dotted, *(times(TYPES[dotted], n, fine, len(offsets) > 1) for n in offsets))


@cache
def library_type(dotted: str, zoned: bool = False) -> Type | None:
    """The type whose values are instances of a library's class, if a test can build them.

    Datetimes are naive, and with `zoned` also aware.
    """
    if dotted in ("re.Pattern", "typing.Pattern"):
        pattern = _one_of("pattern", "a", ".*", r"\d+", "[a-z]+", r"(\w)(\w*)")
        return made_by("re.Pattern", LibraryFactory("re.compile", [pattern]))
    if dotted in TYPES:
        return _measured(dotted, (None, 0) if zoned and dotted == DATETIME.name else (None,), False)
    if library.exception_class(dotted) and "Unicode" not in dotted and "." not in dotted:
        return made_by(dotted, LibraryFactory(dotted, [Parameter("message", library.STR)]))
    return (
        made_by(dotted, LibraryFactory(dotted, _PARAMETERS[dotted]))
        if dotted in _PARAMETERS
        else None
    )


def promised(dotted: str) -> Type | None:
    """What a proof may assume of a value that is declared to be of a library's class."""
    of = TYPES.get(dotted)
    return union(DATE, DATETIME) if of is DATE else None if of is TIME else of


def declared(dotted: str, source: str) -> Type | None:
    """The type that an annotation names, in a module with this text."""
    if dotted not in TYPES:
        return (made := library_type(dotted)) and guess(made)
    offsets: tuple[int | None, ...] = (None,)
    if dotted == DATETIME.name and speaks_of_zones(source):
        offsets = (0, None) if re.search(r"\bnow\([^)]|timezone\.now", source) else (None, 0)
    fine = dotted not in (DECIMAL.name, DATE.name) and bool(re.search(_SPEAKS_OF_FRACTIONS, source))
    return guess(_measured(dotted, offsets, fine), bound=promised(dotted))


class Namespace(Class):
    """An object of no known class, of which only data attributes are used."""

    name = "types.SimpleNamespace"

    def __init__(self, attributes: Mapping[str, Type]) -> None:
        self.type = Type("object", self.name, cls=self)
        taken = [
            Parameter(name, guess(*of.candidates), "keyword") for name, of in attributes.items()
        ]
        factory = LibraryFactory(
            self.name, taken, lambda m, _, named: m.allocate(self.type, Fields({**named}))
        )
        self.factories = [factory]
        self.fields = {each.name: Field(each.type, settable=False) for each in taken}


class DictLiteral(LibraryFactory):
    """A dictionary with one key for each parameter."""

    def make(self, m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        return dict_of_names(m, keywords)


def dict_with_keys(name: str, entries: Mapping[str, Type]) -> Type:
    return made_by(
        name, DictLiteral(name, [Parameter(key, of, "keyword") for key, of in entries.items()])
    )


def is_typed_dict(cls: UserClass) -> bool:
    return isinstance(cls.data_model, TypedDictClass)


def typed_dict(cls: UserClass) -> Type:
    """With the required keys, with all keys, and with one of the others present or missing."""
    assert isinstance(cls.data_model, TypedDictClass)
    every, required = [*cls.data_model.fields], cls.data_model.required
    optional = [name for name in every if name not in required][:_MOST_OPTIONAL]
    choices = [required, every]
    choices += [[it for it in every if it in required or it == name] for name in optional]
    choices += [[it for it in every if it != name] for name in optional]
    made = (
        dict_with_keys(cls.name, {name: cls.field_type(name) for name in keys})
        for keys in dict.fromkeys(map(tuple, choices))
    )
    return replace(guess(*made), name=cls.name)
