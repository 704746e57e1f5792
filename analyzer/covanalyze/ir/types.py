"""Types, as far as they say which values an input may hold."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from covanalyze.ir.program import Class

Kind = Literal[
    "none",
    "bool",
    "int",  # `low..high`; None is no bound
    "float",  # `single` for 32 bits
    "str",  # any immutable text or bytes; `low..high` bounds one character
    "tuple",  # `args` are the item types if `fixed`, else the one element type
    "list",  # `args[0]` is the element type
    "array",  # a list whose length is fixed and whose element type the runtime enforces
    "set",  # `args[0]` is the element type
    "dict",  # `args` are the key and value types
    "object",  # an instance of `cls` or, in a proof, of any subclass
    "enum",  # one of `cls.members`
    "union",  # exactly one of `args`, the simplest first
    "any",  # rows try the guesses in `args`, the likeliest first; proofs assume only `bound`
    "mock",  # a collaborator, every call on which is stubbed; or `args[0]`, if the code needs that
    # The kinds below describe one datum rather than a set of values.
    "default",  # the argument is left out
    "raise",  # a stubbed call raises the exception `name`
    "code",  # a value known only by the source text that denotes it
    "input",  # the very object that the row has at the path in `value`
]


@dataclass(frozen=True)
class Type:
    """`name` is as the language writes it. Values with one kind and name can be merged."""

    kind: Kind
    name: str
    args: tuple["Type", ...] = ()
    low: int | None = None
    high: int | None = None
    single: bool = False
    # A tuple has just the items of `args`. Of a guess or a mock: the source code declares it, so a
    # run never exchanges the value for one of another type.
    fixed: bool = False
    cls: "Class | None" = None
    # What a proof assumes in its place, where rows try less than that.
    bound: "Type | None" = None
    # Limits on an input, which the values computed from it do not share.
    only: tuple[bool | int | float | str, ...] = ()
    length: int | None = None
    # The simplest value, where zero or the empty text would not be valid.
    example: int | float | str | None = None

    @cached_property
    def plain(self) -> "Type":
        """The type without its limits: the one that values carry."""
        limited = self.only or self.length is not None or (self.bound and self.kind != "any")
        limited = limited or self.example is not None
        return replace(self, only=(), length=None, bound=None, example=None) if limited else self

    @cached_property
    def candidates(self) -> tuple["Type", ...]:
        """The types that rows draw from, with no union or guess left among them."""
        if self.kind not in ("union", "any"):
            return (self,)
        return tuple(dict.fromkeys(each for option in self.args for each in option.candidates))

    @cached_property
    def is_guess(self) -> bool:
        """Whether nothing in the source code says what the value must be."""
        if self.kind == "union":
            return any(option.is_guess for option in self.args)
        return self.kind == "any" and self.bound is None and not self.fixed

    def __hash__(self) -> int:
        return hash((self.kind, self.name))

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}>"


ANY = Type("any", "any")
NONE = Type("none", "none")
BOOL = Type("bool", "bool")
DEFAULT = Type("default", "default")
INPUT = Type("input", "input")


def union(*options: Type) -> Type:
    distinct = tuple(dict.fromkeys(options))
    if len(distinct) == 1:
        return distinct[0]
    return Type("union", " | ".join(option.name for option in distinct), distinct)


def guess(*options: Type, bound: Type | None = None) -> Type:
    """A type that steers the search and proves nothing beyond `bound`."""
    return Type("any", options[0].name if options else "any", options, bound=bound)
