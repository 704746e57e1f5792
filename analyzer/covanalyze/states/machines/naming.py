"""Names as people type them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping

from covanalyze.base.errors import InputError

WORD = re.compile(r"[^\W\d][\w.]*\??")


def in_words(name: str) -> bool:
    """Whether this is a condition such as `PIN is correct` or `isValid()`, not a plain name."""
    return not WORD.fullmatch(name)


def tidy(text: str) -> str:
    """With single spaces, and with accents and voicing marks joined to their letters."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def folded(text: str) -> str:
    """The same for spellings that differ in case, width or spacing."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


class Names:
    def __init__(self, known: Iterable[str], aliases: Mapping[str, str] | None = None) -> None:
        self._exact = {**(aliases or {}), **{name: name for name in known}}
        self._loose: dict[str, set[str]] = {}
        for spelling, name in self._exact.items():
            self._loose.setdefault(folded(spelling), set()).add(name)

    def find(self, text: str) -> str | None:
        """The name spelt so, or else the only one that differs in case, width or spacing."""
        if text in self._exact:
            return self._exact[text]
        loose = self._loose.get(folded(text), set())
        return next(iter(loose)) if len(loose) == 1 else None

    def get(self, text: str, flag: str, what: str = "state") -> str:
        """The name that the value of a command-line option stands for."""
        if (name := self.find(text)) is None:
            raise InputError(f"{flag}: {self.miss(what, text)}")
        return name

    def miss(self, what: str, text: str) -> str:
        near = difflib.get_close_matches(text, self._exact, 3)
        hint = f" (did you mean {' or '.join(map(repr, near))}?)" if near else ""
        return f"the model has no {what} {text!r}{hint}"
