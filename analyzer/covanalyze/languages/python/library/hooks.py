"""What the library needs from the front end about the user's own classes and functions."""

from collections.abc import Mapping, Sequence
from typing import Protocol, cast

from covanalyze.languages.python.library.outside_calls import Effect
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import Value


class Objects(Protocol):
    """No `value`, `callee` or `cls` is a union. Any method may raise `Unmodelled`."""

    def call(
        self, m: Machine, callee: Value, args: Sequence[Value], keywords: Mapping[str, Value]
    ) -> Value:
        """Call something that the library does not own, such as a sort's `key`."""

    def special(self, m: Machine, value: Value, name: str, args: Sequence[Value]) -> Value | None:
        """Call a method such as `__eq__`, generated ones included (dataclasses, enums).

        None if the value's class surely leaves it to `object` or to a built-in base. The library
        then applies Python's default: identity, the reflected method, `TypeError`.
        """

    def underlying(self, m: Machine, value: Value) -> Value | None:
        """The built-in value that an instance also is: an `IntEnum`'s number, say."""

    def get_attribute(self, m: Machine, value: Value, name: str) -> Value:
        """For `getattr` and `"{0.name}".format`. A missing one raises `AttributeError`."""

    def set_attribute(self, m: Machine, value: Value, name: str, new: Value) -> None: ...

    def instance_of(self, m: Machine, value: Value, cls: Value) -> BoolTerm:
        """`isinstance` for one class, where the value or the class is not the library's."""

    def tested_for(self, m: Machine, value: Value, cls: Value) -> None:
        """`isinstance` has found that an input is not of this class. Another row's could be."""

    def lacks(self, m: Machine, mapping: Value, key: Value, is_needed: bool) -> None:
        """The code has asked for this key. If `mapping` is an input without it, another has it."""

    def ill_typed(self, m: Machine, error: str) -> None:
        """The operation that began last is about to raise this. A guessed type may be to blame."""

    def class_of(self, m: Machine, value: Value) -> Value:
        """`type(value)`."""

    def patched(self, m: Machine, effect: Effect, args: Sequence[Value]) -> Value:
        """Stub a method that has an outside effect, on the class that its dotted name gives."""

    def mentions(self, m: Machine, word: str) -> bool:
        """Whether the word stands in the module of any function that is running."""


def objects(m: Machine) -> Objects:
    return cast(Objects, m.language)
