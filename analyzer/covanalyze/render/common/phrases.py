"""Sentences that keep words and source code apart, so that each format can escape them."""

import html
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from covanalyze.render.common import escape
from covanalyze.render.common.templating import messages


class Piece(NamedTuple):
    """A break is a new line where a table's cell can hold one, and elsewhere its `text`."""

    kind: Literal["words", "code", "strong", "faint", "break"]
    text: str


@dataclass(frozen=True, slots=True)
class Phrase:
    pieces: tuple[Piece, ...] = ()

    def __bool__(self) -> bool:
        return any(piece.text for piece in self.pieces)

    @property
    def plain(self) -> str:
        return escape.one_line("".join(piece.text for piece in self.pieces))

    @property
    def markdown(self) -> str:
        return _markdown(self.pieces, escape.markdown_code)

    @property
    def cell(self) -> str:
        """Markdown for a table cell."""
        return _markdown(self.pieces, escape.markdown_cell_code)

    @property
    def tall_cell(self) -> str:
        """The same, with a line for each item of a list."""
        runs = groupby(self.pieces, lambda piece: piece.kind == "break")
        return "<br>".join(Phrase(tuple(run)).cell for is_break, run in runs if not is_break)

    def __html__(self) -> str:
        """Jinja2 calls this in place of escaping."""
        parts = []
        for kind, text in self.pieces:
            tag = {"code": "code", "strong": "strong", "faint": "i"}.get(kind)
            safe = html.escape(escape.one_line(text))
            parts.append(f"<{tag}>{safe}</{tag}>" if tag else "<br>" if kind == "break" else safe)
        return "".join(parts)


@lru_cache(maxsize=4096)  # most cells of a report are the same few marks and values
def _markdown(pieces: tuple[Piece, ...], unparse_code: Callable[[str], str]) -> str:
    parts = []
    for kind, run in groupby(pieces, lambda piece: piece.kind):
        text = "".join(piece.text for piece in run)
        mark = {"strong": "**", "faint": "*"}.get(kind, "")
        parts.append(
            unparse_code(text) if kind == "code" else mark + escape.markdown_text(text) + mark
        )
    return "".join(parts)


def words(text: object) -> Phrase:
    return text if isinstance(text, Phrase) else Phrase((Piece("words", str(text)),))


def code(text: str, limit: int | None = None) -> Phrase:
    return Phrase((Piece("code", shorten(text, limit) if limit else text),))


def strong(text: object) -> Phrase:
    return Phrase((Piece("strong", words(text).plain),))


def faint(text: object) -> Phrase:
    return Phrase((Piece("faint", words(text).plain),))


def shorten(text: str, limit: int) -> str:
    flat = escape.one_line(text)
    return flat if len(flat) <= limit else flat[: limit - 1].rstrip() + "…"


def join(separator: str, parts: Iterable[object]) -> Phrase:
    """The parts that are not empty, with the separator between them."""
    pieces: list[Piece] = []
    for part in filter(None, map(words, parts)):
        pieces += [Piece("words", separator), *part.pieces] if pieces and separator else part.pieces
    return Phrase(tuple(pieces))


def lines(separator: str, parts: Iterable[Phrase]) -> Phrase:
    """Each on a line of its own, or with the separator between them where that cannot be."""
    pieces: list[Piece] = []
    for part in filter(None, parts):
        pieces += [Piece("break", separator), *part.pieces] if pieces else part.pieces
    return Phrase(tuple(pieces))


@cache
def _parsed(entry: str) -> list[Piece | str]:
    """Its fixed pieces, and the names of its values."""
    parts: list[Piece | str] = []
    for part in filter(None, re.split(r"(\{\w+\}|`[^`]*`)", entry)):
        if part.startswith("{"):
            parts.append(part[1:-1])
        else:
            parts.append(
                Piece("code", part[1:-1]) if part.startswith("`") else Piece("words", part)
            )
    return parts


class Phrasebook:
    """The source reports' catalogue. In an entry, `backticks` mark code and `{name}` a value."""

    def __init__(self, lang: str, topic: str = "source") -> None:
        self.lang = lang
        self.entries = messages(topic, lang).entries

    def __call__(self, key: str, /, **values: object) -> Phrase:
        singular = self.entries.get(f"{key}_one") if values.get("count") == 1 else None
        pieces: list[Piece] = []
        for part in _parsed(singular or self.entries[key]):
            if isinstance(part, Piece):
                pieces.append(part)
            else:
                pieces += words(values[part]).pieces
        return Phrase(tuple(pieces))

    def text(self, key: str, /, **values: object) -> str:
        return self(key, **values).plain

    def listed(self, parts: Iterable[object]) -> Phrase:
        return join(self.entries["comma"], parts)

    def clauses(self, parts: Iterable[object]) -> Phrase:
        return join(self.entries["semicolon"], parts)

    def sentences(self, parts: Iterable[object]) -> Phrase:
        return join(self.entries["space"], parts)

    def some(self, parts: list[Phrase], most: int) -> Phrase:
        """A list of the first few, and how many more there are."""
        if len(parts) <= most + 1:
            return self.clauses(parts)
        return self.clauses([*parts[:most], self("and_more", count=len(parts) - most)])
