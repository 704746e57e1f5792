"""What a row of a table has besides its inputs, givens and result, as text."""

from collections.abc import Mapping
from typing import NamedTuple


class WrittenEffects(NamedTuple):
    """`calls` are in order. `fields`, the exception's, and `changes` pair a name with a value."""

    calls: tuple[str, ...] = ()
    not_called: tuple[str, ...] = ()
    fields: tuple[tuple[str, str], ...] = ()
    changes: tuple[tuple[str, str], ...] = ()

    @property
    def has_calls(self) -> bool:
        return bool(self.calls or self.not_called)


class WrittenCode(NamedTuple):
    """The expressions that build the values which a specification shows plainly, by name."""

    inputs: Mapping[str, str] = {}
    given: Mapping[str, str] = {}


NO_EFFECTS = WrittenEffects()
NO_CODE = WrittenCode()
# As a given's value: the row only says that it is a mock.
ANY_MOCK = "a mock"
