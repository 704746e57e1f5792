"""The readers' notices, worded for each kind of report."""

from collections.abc import Sequence
from pathlib import PurePath

from covanalyze.base.notices import Notice
from covanalyze.render.common.escape import one_line
from covanalyze.render.common.sheets import Sheet
from covanalyze.render.common.templating import messages

# The other formats hold only rows or tests, so their notices go to standard error.
_FORMATS_WITH_NOTICES = ("markdown", "html", "xlsx", "json", "sarif")


def heading(lang: str) -> str:
    return messages("notices", lang)("heading")


def message(notice: Notice, lang: str) -> str:
    return one_line(messages(notice.topic, lang)(notice.kind, **notice.details))


def lines(notices: Sequence[Notice], lang: str) -> list[str]:
    """Each notice after its place. That has no folders, as a report is read on other computers."""
    return [": ".join(filter(None, [_place(each), message(each, lang)])) for each in notices]


def _place(notice: Notice) -> str:
    file = PurePath(notice.file or "").name + (f" [{notice.sheet}]" if notice.sheet else "")
    return one_line(":".join(str(part) for part in (file, notice.line) if part))


def for_standard_error(notices: Sequence[Notice], format_name: str, lang: str) -> list[str]:
    if format_name in _FORMATS_WITH_NOTICES:
        return []
    untold = [notice for notice in notices if not notice.is_warning]
    return [f"covanalyze: note: {line}" for line in lines(untold, lang)]


def as_json(notices: Sequence[Notice], lang: str) -> list[dict[str, object]]:
    return [
        {"kind": each.kind, "file": each.file, "line": each.line, "message": message(each, lang)}
        | ({"sheet": each.sheet} if each.sheet else {})
        for each in notices
    ]


def sheets(notices: Sequence[Notice], lang: str) -> list[Sheet]:
    """The sheet that lists them, if there are any."""
    rows = [[line] for line in lines(notices, lang)]
    return [Sheet(heading(lang), [heading(lang)], rows, least_widths=(110,))] if rows else []
