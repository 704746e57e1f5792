"""Reading a class file (JVMS chapter 4). A method's code is decoded only when it is asked for."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

# That of Java 25. A class file's major version is its Java release plus 44.
NEWEST_VERSION = 69

PUBLIC, PRIVATE, PROTECTED, STATIC, FINAL = 0x1, 0x2, 0x4, 0x8, 0x10
BRIDGE, VARARGS, INTERFACE, ABSTRACT, SYNTHETIC, ENUM = 0x40, 0x80, 0x200, 0x400, 0x1000, 0x4000

# The tags of the constant pool's entries, and how each is laid out.
TEXT, INTEGER, FLOAT, LONG, DOUBLE, CLASS, STRING = 1, 3, 4, 5, 6, 7, 8
METHOD_HANDLE = 15
_ENTRIES = {
    tag: struct.Struct(f">{layout}")
    for layout, tags in {
        "i": [INTEGER],
        "f": [FLOAT],
        "q": [LONG],
        "d": [DOUBLE],
        "H": [CLASS, STRING, 16, 19, 20],
        "HH": [9, 10, 11, 12, 17, 18],
        "BH": [METHOD_HANDLE],
    }.items()
    for tag in tags
}


class BadClassFile(Exception):
    """The message says what is wrong with it."""


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def take(self, count: int) -> bytes:
        self.at += count
        if self.at > len(self.data):
            raise BadClassFile("it is cut short")
        return self.data[self.at - count : self.at]

    def number(self, size: int = 2) -> int:
        return int.from_bytes(self.take(size))

    def numbers(self) -> list[int]:
        """A count, and then as many."""
        return [self.number() for _ in range(self.number())]


class Reference(NamedTuple):
    """A field or method that code refers to. `owner` is a binary name: `java/util/Map$Entry`."""

    owner: str
    name: str
    descriptor: str


class Handler(NamedTuple):
    """An entry of a method's exception table. `catches` is None for `finally`."""

    start: int
    end: int
    target: int
    catches: str | None


class Code(NamedTuple):
    instructions: bytes
    slots: int
    handlers: Sequence[Handler]
    # Of the parameters by slot, where the compiler has kept them.
    names: Mapping[int, str]


class Nesting(NamedTuple):
    """What the InnerClasses attribute says of a member class."""

    outer: str
    name: str
    flags: int


class Member:
    """A field or method."""

    def __init__(self, file: "ClassFile", cursor: _Cursor) -> None:
        self.file = file
        self.flags = cursor.number()
        self.name = file.text(cursor.number())
        self.descriptor = file.text(cursor.number())
        self._attributes = file.read_attributes(cursor)

    @property
    def signature(self) -> str | None:
        """Its generic type, if that differs from the descriptor."""
        found = self._attributes.get("Signature")
        return self.file.text(int.from_bytes(found)) if found else None

    @property
    def constant(self) -> int | float | str | None:
        found = self._attributes.get("ConstantValue")
        return self.file.literal(int.from_bytes(found)) if found else None

    @property
    def throws(self) -> list[str]:
        found = self._attributes.get("Exceptions")
        return [self.file.class_name(each) for each in _Cursor(found).numbers()] if found else []

    @cached_property
    def code(self) -> Code | None:
        if "Code" not in self._attributes:
            return None
        cursor, file = _Cursor(self._attributes["Code"]), self.file
        _, slots = cursor.number(), cursor.number()
        instructions = cursor.take(cursor.number(4))
        handlers = [
            Handler(start, end, target, file.class_name(caught) if caught else None)
            for start, end, target, caught in struct.iter_unpack(
                ">4H", cursor.take(8 * cursor.number())
            )
        ]
        table = file.read_attributes(cursor).get("LocalVariableTable", b"")
        variables = struct.iter_unpack(
            ">5H", _Cursor(table[2:]).take(10 * int.from_bytes(table[:2]))
        )
        names = {slot: file.text(name) for start, _, name, _, slot in variables if start == 0}
        return Code(instructions, slots, handlers, names)


class ClassFile:
    """Class names are binary names. Raises `BadClassFile`."""

    def __init__(self, data: bytes) -> None:
        if data[:4] != b"\xca\xfe\xba\xbe":
            raise BadClassFile("it is no class file")
        if (version := int.from_bytes(data[6:8])) > NEWEST_VERSION:
            raise BadClassFile(
                f"it is for Java {version - 44}, and covanalyze reads up to {NEWEST_VERSION - 44}"
            )
        cursor = _Cursor(data)
        cursor.take(8)
        try:
            self._pool = _constant_pool(cursor)
            self.flags = cursor.number()
            self.name = self.class_name(cursor.number())
            above = cursor.number()
            self.superclass = self.class_name(above) if above else "java/lang/Object"
            self.interfaces = [self.class_name(each) for each in cursor.numbers()]
            self.fields = [Member(self, cursor) for _ in range(cursor.number())]
            methods = [Member(self, cursor) for _ in range(cursor.number())]
            self.methods = {(each.name, each.descriptor): each for each in methods}
            self._attributes = self.read_attributes(cursor)
            self.member_classes = dict(self._member_classes())
            self.annotations = self._annotations()
        except (LookupError, struct.error, RecursionError):
            raise BadClassFile("it is damaged") from None

    def entry(self, index: int, *tags: int) -> tuple[Any, ...]:
        """An entry of the constant pool: its tag, which must be among any given, and its parts."""
        found = self._pool[index] if index < len(self._pool) else ()
        if not found or (tags and found[0] not in tags):
            raise BadClassFile("it is damaged")
        return found

    def text(self, index: int) -> str:
        """One character for each UTF-16 unit, which is how a class file encodes them."""
        data: bytes = self.entry(index, TEXT)[1]
        try:
            return data.replace(b"\xc0\x80", b"\0").decode("utf-8", "surrogatepass")
        except UnicodeError:
            raise BadClassFile("it is damaged") from None

    def class_name(self, index: int) -> str:
        return self.text(self.entry(index, CLASS)[1])

    def literal(self, index: int) -> int | float | str:
        tag, value = self.entry(index, INTEGER, FLOAT, LONG, DOUBLE, STRING)
        return self.text(value) if tag == STRING else value

    def name_and_type(self, index: int) -> tuple[str, str]:
        _, name, descriptor = self.entry(index, 12)
        return self.text(name), self.text(descriptor)

    def reference(self, index: int) -> Reference:
        _, owner, rest = self.entry(index, 9, 10, 11)
        return Reference(self.class_name(owner), *self.name_and_type(rest))

    def mentions(self, qualified: str) -> bool:
        return (TEXT, qualified.replace(".", "/").encode()) in self._pool

    def read_attributes(self, cursor: _Cursor) -> dict[str, bytes]:
        count = cursor.number()
        return {self.text(cursor.number()): cursor.take(cursor.number(4)) for _ in range(count)}

    def _member_classes(self) -> Iterator[tuple[str, Nesting]]:
        table = self._attributes.get("InnerClasses", b"")
        for inner, outer, name, flags in struct.iter_unpack(">4H", table[2:]):
            if outer and name:
                nesting = Nesting(self.class_name(outer), self.text(name), flags)
                yield self.class_name(inner), nesting

    @property
    def signature(self) -> str | None:
        found = self._attributes.get("Signature")
        return self.text(int.from_bytes(found)) if found else None

    @property
    def is_sealed(self) -> bool:
        return "PermittedSubclasses" in self._attributes

    @property
    def permitted_subclasses(self) -> Sequence[str]:
        cursor = _Cursor(self._attributes.get("PermittedSubclasses", b"\0\0"))
        return [self.class_name(each) for each in cursor.numbers()]

    @cached_property
    def bootstrap_methods(self) -> Sequence[tuple[Reference, list[int]]]:
        """What links each `invokedynamic`, with its arguments as indexes into the pool."""
        cursor = _Cursor(self._attributes.get("BootstrapMethods", b"\0\0"))
        return [
            (self.reference(self.entry(cursor.number(), METHOD_HANDLE)[2]), cursor.numbers())
            for _ in range(cursor.number())
        ]

    def _annotations(self) -> Sequence[str]:
        """The qualified names of the class's annotations that are kept at run time."""
        cursor = _Cursor(self._attributes.get("RuntimeVisibleAnnotations", b"\0\0"))
        found = [self.text(_annotation(cursor)) for _ in range(cursor.number())]
        return [each[1:-1].replace("/", ".") for each in found]


def _constant_pool(cursor: _Cursor) -> list[tuple[Any, ...]]:
    count, data = cursor.number(), cursor.data
    at, pool = cursor.at, list[tuple[Any, ...]]([()])
    while len(pool) < count:
        tag = data[at]
        if tag == TEXT:
            start = at + 3
            at = start + (data[at + 1] << 8 | data[at + 2])
            pool.append((TEXT, data[start:at]))
        else:
            pool.append((tag, *_ENTRIES[tag].unpack_from(data, at + 1)))
            at += 1 + _ENTRIES[tag].size
            pool += [()] * (tag in (LONG, DOUBLE))
    cursor.at = at
    return pool


def _annotation(cursor: _Cursor) -> int:
    """Reads past one, and gives the index of its type."""
    type = cursor.number()
    for _ in range(cursor.number()):
        cursor.number()
        _skip_value(cursor)
    return type


def _skip_value(cursor: _Cursor) -> None:
    tag = cursor.take(1)
    if tag == b"@":
        _annotation(cursor)
    elif tag == b"[":
        for _ in range(cursor.number()):
            _skip_value(cursor)
    else:
        cursor.take(4 if tag == b"e" else 2)
