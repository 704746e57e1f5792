"""Numbers, dates and times as a specification writes them, whatever the language."""

import re
from typing import NamedTuple

NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")
# A spreadsheet may save `2024-03-01T09:30` as `2024/3/1 9:30`.
_DATE = r"(\d{4})[-/](\d\d?)[-/](\d\d?)"
_TIME = r"(\d\d?):(\d\d)(?::(\d\d))?"
_MOMENT = re.compile(rf"{_DATE}(?:[T ]{_TIME}Z?)?|{_TIME}")


class Moment(NamedTuple):
    """A date, a time of day, or both. The part that it lacks is empty."""

    date: tuple[int, ...] = ()
    time: tuple[int, ...] = ()

    @staticmethod
    def read(text: str) -> "Moment | None":
        if not (found := _MOMENT.fullmatch(text.strip())):
            return None
        parts = found.groups()
        time = parts[3:6] if parts[3] else parts[6:] if parts[6] else ()
        return Moment(tuple(map(int, filter(None, parts[:3]))), tuple(int(it or 0) for it in time))

    @property
    def text(self) -> str:
        """As ISO 8601 has it, with the seconds only if there are any."""
        date = "{:04}-{:02}-{:02}".format(*self.date) if self.date else ""
        time = (*self.time, 0, 0, 0)[:3] if self.time else ()
        clock = ":".join(f"{it:02}" for it in (time if time[2:] != (0,) else time[:2]))
        return "T".join(filter(None, (date, clock)))

    @property
    def numbers(self) -> str:
        return ", ".join(map(str, (*self.date, *self.time)))
