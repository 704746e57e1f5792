"""What a reader has to tell the user about an input: what it left out, and how it read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True, slots=True)
class Notice:
    """Worded by the entry `kind` of `render/messages/<topic>.<lang>.toml`, which `details` fill in.

    A reader that does not know its file leaves `file` to its caller.
    """

    topic: str
    kind: str
    details: Mapping[str, str | int] = field(default_factory=dict)
    line: int | None = None
    file: str | None = None
    sheet: str | None = None  # in a workbook that has several
    # Standard error has it already, as a warning.
    is_warning: bool = False

    def in_file(self, file: str) -> "Notice":
        return replace(self, file=self.file or file)
