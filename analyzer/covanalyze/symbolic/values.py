"""What an expression evaluates to. Values never change; the heap does."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from covanalyze.ir import types
from covanalyze.ir.types import Type
from covanalyze.symbolic.nodes import BoolTerm, FloatTerm, IntTerm, Node

if TYPE_CHECKING:
    from covanalyze.symbolic.cells import Cell, Items


class Value:
    """A front end may add its own kinds, such as closures. Those merge into a `Union`."""

    __slots__ = ()
    type: Type

    def parts(self) -> Iterable["Value"]:
        """The values held inside, through which a call could reach the heap."""
        return ()


class Nothing(Value):
    __slots__ = ()
    type = types.NONE


NULL = Nothing()
# What a local holds on the paths that never assigned it.
UNBOUND = Nothing()


class Bool(Value):
    __slots__ = ("term", "type")

    def __init__(self, term: BoolTerm, type: Type = types.BOOL) -> None:
        self.term = term
        self.type = type


TRUE = Bool(True)
FALSE = Bool(False)


class Int(Value):
    """Any integer or character. The term lies within the type's range."""

    __slots__ = ("term", "type")

    def __init__(self, term: IntTerm, type: Type) -> None:
        self.term = term
        self.type = type


class Float(Value):
    __slots__ = ("term", "type")

    def __init__(self, term: FloatTerm, type: Type) -> None:
        self.term = term
        self.type = type


class Str(Value):
    """Immutable text or bytes, in one of three forms.

    - Concrete: `text` is set.
    - Closed: `chars` holds a term for each position that the text could have. Positions at or past
      `length` hold garbage, and the upper bound of `length` is at most `len(chars)`.
    - Open: only the length is a term, and `name` identifies the unknown contents. Reading `chars`
      raises `Unmodelled`, so a model written for closed text is sound without knowing of these.
    """

    __slots__ = ("_chars", "length", "name", "text", "type")

    def __init__(
        self,
        type: Type,
        length: IntTerm,
        text: str | None = None,
        chars: tuple[IntTerm, ...] | None = None,
        name: str | None = None,
    ) -> None:
        self.type = type
        self.length = length
        self.text = text
        self._chars = chars
        self.name = name

    @staticmethod
    def of(text: str, type: Type) -> "Str":
        return Str(type, len(text), text)

    @staticmethod
    def closed(length: IntTerm, chars: Sequence[IntTerm], type: Type) -> "Str":
        from covanalyze.symbolic.terms import bounds, clamp

        length = clamp(length, 0, len(chars))
        kept = tuple(chars[: bounds(length)[1]])
        known = [char for char in kept if not isinstance(char, Node)]
        if not isinstance(length, Node) and len(known) == len(kept):
            return Str.of("".join(map(chr, known)), type)
        return Str(type, length, chars=kept)

    @property
    def is_named(self) -> bool:
        """Whether `text` or `name` identifies the contents."""
        return self.text is not None or self.name is not None

    @property
    def chars(self) -> tuple[IntTerm, ...]:
        if self._chars is None:
            if self.text is None:
                raise Unmodelled("text of unbounded length")
            self._chars = tuple(map(ord, self.text))
        return self._chars


class Tuple(Value):
    __slots__ = ("items", "type")

    def __init__(self, items: "Items", type: Type) -> None:
        self.items = items
        self.type = type

    def parts(self) -> Iterable[Value]:
        return self.items.parts()


class Ref(Value):
    """The identity of something mutable. Read and write it through the machine.

    An `external` one stands, in a proof, for an object that the function did not create: it may
    be of a subclass, and may be the same object as another that has escaped.
    """

    __slots__ = ("external", "initial", "serial", "shared", "type")

    def __init__(
        self, type: Type, serial: int, initial: "Cell | None" = None, external: bool = False
    ) -> None:
        self.type = type
        self.serial = serial
        self.initial = initial
        self.external = external
        # Part of a constant, which every run of every function sees.
        self.shared = False


class Host(Value):
    """An immutable, concrete thing that only its front end understands: a module, a pattern."""

    __slots__ = ("payload", "type")

    def __init__(self, payload: Any, type: Type = types.ANY) -> None:
        self.payload = payload
        self.type = type


class Mock(Value):
    """A collaborator. `path` is the expression that reaches it, such as `self.store`."""

    __slots__ = ("path", "type")

    def __init__(self, path: str, type: Type) -> None:
        self.path = path
        self.type = type


class Opaque(Value):
    """Any value at all: null, a number, or any object that has escaped."""

    __slots__ = ("name", "type")

    def __init__(self, name: str, type: Type = types.ANY) -> None:
        self.name = name
        self.type = type


class Union(Value):
    """One of several values. On the current path exactly one guard holds. None is a union."""

    __slots__ = ("options",)
    type = types.ANY

    def __init__(self, options: Sequence[tuple[BoolTerm, Value]]) -> None:
        self.options = options

    def parts(self) -> Iterable[Value]:
        return [value for _, value in self.options]


def options(value: Value) -> Sequence[tuple[BoolTerm, Value]]:
    return value.options if isinstance(value, Union) else ((True, value),)


class Unmodelled(Exception):
    """A model cannot be exact for these arguments. Raise it rather than guess."""
