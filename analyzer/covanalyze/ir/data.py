"""Concrete inputs and results, as plain trees that a front end can unparse."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from covanalyze.ir.program import Function
from covanalyze.ir.types import Type


@dataclass(frozen=True, eq=False)
class Datum:
    """One value. `type` is never a union or a guess. By `type.kind`:

    - bool, int, float: `value`.
    - str: `value`, one code point for each element (a byte, or a UTF-16 unit in Java).
    - tuple, list, array, set: `items`. dict: `items` alternates keys and values.
    - enum: `value` is the member's name. code: `value` is source text.
    - raise: nothing, or the `factory` and `items` that make the exception.
    - object: as an input, `factory` called with `items`; as a result, its `fields`.
    """

    type: Type
    value: Any = None
    items: tuple["Datum", ...] = ()
    factory: Function | None = None
    fields: tuple[tuple[str, "Datum"], ...] = ()
    # For a result that is an argument, or an object that a stub gave: its path. It is not compared.
    origin: str | None = None
    # Not compared either. Within one outcome, objects with the same `identity` are one object.
    identity: int | None = None
    # Of a part that is not known: whether it is at least known to be an object.
    is_not_null: bool = False
    # Or to be a number above zero, as the time is.
    is_positive: bool = False
    # Of an input: whether it surely equals no text, number, truth value or collection.
    equals_no_literal: bool = False

    @cached_property
    def key(self) -> tuple[Any, ...]:
        value = self.value.hex() if isinstance(self.value, float) else self.value
        return self.type.kind, self.type.name, value, self.items, self.factory, self.fields

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Datum) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


@dataclass(frozen=True)
class Given:
    """Something besides the arguments that a row depends on. `name` is how reports show it.

    `target` is, by `kind`: the `Global`; the front end's own handle on the stubbed call; the pair
    (parameter name, field name); or the pair (parameter name, earlier parameter it is).
    A stub has one given for each of its first calls, numbered by `call`; the last one repeats.
    """

    name: str
    kind: Literal["global", "stub", "field", "alias"] = field(compare=False)
    type: Type = field(compare=False)
    target: Any = field(compare=False)
    call: int = field(default=0, compare=False)
    # The first arguments of the calls that this result is for, as in `settings.get("debug")`.
    key: tuple[str, ...] = field(default=(), compare=False)
    # Whether it only says that a test replaces `name`, such as a class with its static methods.
    is_marker: bool = field(default=False, compare=False)

    @property
    def is_command(self) -> bool:
        """Whether it is for a call that is made only for its effect."""
        kinds = {each.kind for each in self.type.candidates}
        return self.kind == "stub" and kinds <= {"none", "raise"}


class Inputs(NamedTuple):
    """One argument for each parameter. Field givens are assigned once the arguments are built."""

    arguments: tuple[Datum, ...]
    given: tuple[tuple[Given, Datum], ...] = ()


class Change(NamedTuple):
    """After the call, an input, one `field` of it, or a global (`target`) holds `value`.

    `name` is a parameter's, a global's, or the path of a mock or of what a stub returned.
    """

    name: str
    field: str | None
    value: Datum
    target: Any = None
    # What it held until then, if that is known.
    before: Datum | None = None


class StubCall(NamedTuple):
    """A call that the function made on a stub. `target` is that of the stub's givens.

    The arguments are as they stand when the function ends, which is when a test sees them. One that
    is not known has the type `ANY`.
    """

    name: str
    target: Any
    arguments: tuple[Datum, ...]
    keywords: tuple[tuple[str, Datum], ...] = ()
    # The name of the given that it got its result from, where the front end needs to know.
    answer: str = ""
    # Whether the test must check it, although it would usually leave such a call unchecked.
    is_watched: bool = False


class Cause(NamedTuple):
    """Why something is not known. `detail` is source text or a short English phrase."""

    code: Literal[
        "unmodelled",
        "unsupported",
        "stub",
        "loop",
        "size",
        "time",
        "search",
        "inputs",
        "varies",
        "thread",
        "private",
        "variable",
        # Of a mutant: its run does not end; no row tells it from the function.
        "endless",
        "uncaught",
        # Of a comparison: the old version cannot be read.
        "old_version",
        # The versions take unlike parameters; the edit is harmless, but another may not be.
        "parameters",
        "same_calls",
    ]
    detail: str = ""
    line: int = 0


@dataclass(frozen=True)
class Outcome:
    """How a call ends.

    returns: `value`, None for `void`. raises: `error`, with `message` if that is known for sure;
    `implicit` unless a `raise` or `throw` made it. unknown: see `cause`; the rest of the call may
    then have outside effects unless `harmless`. `changes` and `printed` hold only what is known.
    """

    kind: Literal["returns", "raises", "unknown"]
    value: Datum | None = None
    error: Type | None = None
    message: str | None = None
    implicit: bool = False
    line: int = 0
    changes: tuple[Change, ...] = ()
    # The name and field of each place whose value afterwards is not known. It may have changed.
    unsure: frozenset[tuple[str, str | None]] = frozenset()
    printed: str = ""
    # Whether it has printed some text that is not known. `printed` is then empty.
    prints_unknown: bool = False
    cause: Cause | None = None
    harmless: bool = True
    # Of an unknown result: whether it is at least known to be an object.
    is_not_null: bool = False
    # The exception's fields, such as `status_code`.
    error_fields: tuple[tuple[str, Datum], ...] = ()
    calls: tuple[StubCall, ...] = ()
    # Those made while the arguments were built.
    set_up_calls: tuple[StubCall, ...] = ()
    # Whether building the arguments used any stub. None if that is not known.
    is_set_up_stubbed: bool | None = None
    # The names of the givens that it used, where those are known.
    set_up_stubs: frozenset[str] = field(default=frozenset(), compare=False)
    # The front end's imports inside functions that loaded a file of the project.
    late_imports: tuple[Any, ...] = ()
    # Stubs that this row leaves alone, and that another row of its table calls.
    not_called: tuple[StubCall, ...] = ()
    # The names of the stubs whose calls a test must find in the order that they have in `calls`.
    in_order: tuple[str, ...] = ()
    # Whether a test must not accept a subclass of `error`.
    is_error_exact: bool = False
