"""The readers' notices, worded for each kind of report."""

from collections.abc import Sequence

from covanalyze.notices import Notice
from covanalyze.render.escape import one_line
from covanalyze.render.sheets import Sheet
from covanalyze.render.templating import messages

# The other formats hold only rows or tests, so their notices go to standard error.
_FORMATS_WITH_NOTICES = ("markdown", "html", "xlsx", "json", "sarif")


def heading(lang: str) -> str:
    return messages("notices", lang)("heading")


def message(notice: Notice, lang: str) -> str:
    return one_line(messages(notice.topic, lang)(notice.kind, **notice.details))


def lines(notices: Sequence[Notice], lang: str) -> list[str]:
    """Each notice after its place, as an error stands after its own."""
    places = (":".join(str(part) for part in (each.file, each.line) if part) for each in notices)
    return [
        one_line(f"{place}: " * bool(place)) + message(notice, lang)
        for place, notice in zip(places, notices, strict=True)
    ]


def for_standard_error(notices: Sequence[Notice], format_name: str, lang: str) -> list[str]:
    if format_name in _FORMATS_WITH_NOTICES:
        return []
    return [f"covanalyze: note: {line}" for line in lines(notices, lang)]


def as_json(notices: Sequence[Notice], lang: str) -> list[dict[str, object]]:
    return [
        {"kind": each.kind, "file": each.file, "line": each.line, "message": message(each, lang)}
        for each in notices
    ]


def sheets(notices: Sequence[Notice], lang: str) -> list[Sheet]:
    """The sheet that lists them, if there are any."""
    rows = [[line] for line in lines(notices, lang)]
    return [Sheet(heading(lang), [heading(lang)], rows, least_widths=(110,))] if rows else []
