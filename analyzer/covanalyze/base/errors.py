"""The one exception that reaches users."""

from collections.abc import Sequence


class InputError(Exception):
    """Something the user gave us cannot be used. The message says what, and how to mend it."""

    def __init__(
        self,
        message: str,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(message, file, line, column)
        self.message = message
        self.file = file
        self.line = line
        self.column = column

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        return f"{place}: {self.message}" if place else self.message


def first_few(names: Sequence[str], most: int, separator: str = ", ") -> str:
    """A list for a message, which says so if it is cut."""
    more = f" (and {len(names) - most} more)" if len(names) > most else ""
    return separator.join(names[:most]) + more
