"""What a row of a table expects besides its result, as text."""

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


NO_EFFECTS = WrittenEffects()
