"""Reading a cell of preconditions: `name = value`, and the sentences of `content/stubs.py`."""

import re
import unicodedata
from functools import cache

from covanalyze.render.spreadsheets.case_cells import own_words, read_bindings
from covanalyze.suite.audit.written import ANY_MOCK
from covanalyze.tables.source_text import outside_literals, split

# A sentence's key -> the name and the value of its given. The longer sentences come first.
_GIVENS = {
    "given_passes": ("{name} calls back with #{number}", "{value}"),
    "given_no_callback": ("{name} does not call back", "true"),
    "given_calls_back": ("{name} calls back", "true"),
    "given_raises": ("{name}", "raises {value}"),
    "given_throws": ("{name}", "throws {value}"),
    "given_returns": ("{name}", "{value}"),
    "given_mock": ("{name}", ANY_MOCK),
}
_GAPS = {"name": r"[^=:＝：]+?", "number": r"\d+"}


@cache
def _patterns(key: str) -> list[re.Pattern[str]]:
    """Japanese may do without the spaces."""
    found = []
    for entry in own_words(key):
        for words in {unicodedata.normalize(form, entry) for form in ("NFC", "NFD")}:
            pattern = re.escape(words).replace(r"\ ", r"\s+" if words.isascii() else r"\s*")
            gaps = re.sub(
                r"\\\{(\w+)\\\}", lambda it: f"(?P<{it[1]}>{_GAPS.get(it[1], '.+?')})", pattern
            )
            found.append(re.compile(gaps, re.I | re.S))
    return found


def _gaps(key: str, text: str) -> dict[str, str] | None:
    """What fills the gaps of that entry. Its words count only outside quotes and brackets."""
    for pattern in _patterns(key):
        if found := pattern.fullmatch(outside_literals(text)):
            return {name: text[slice(*found.span(name))] for name in found.groupdict()}
    return None


def _sentence(text: str) -> dict[str, str] | None:
    """A set-up call gives nothing: the row's code makes it."""
    if later := _gaps("given_later", text):
        suffix = f" #{int(later['number'])}" * (int(later["number"]) > 1)
        given = _sentence(later["text"])
        return given and {name + suffix: value for name, value in given.items()}
    for key, (name, value) in _GIVENS.items():
        if gaps := _gaps(key, text):
            return {name.format(**gaps): value.format(**gaps)}
    return {} if _gaps("given_set_up", text) else None


def read_preconditions(text: str) -> dict[str, str]:
    """Prose sets nothing. Nor does `name: value` beside it, unless the cell has our sentences."""
    parts = split(text, r"[;\n；]")
    sentences = [_sentence(part) for part in parts]
    if all(each is None for each in sentences):
        return read_bindings(text) or {}
    given: dict[str, str] = {}
    for part, sentence in zip(parts, sentences, strict=True):
        given |= (read_bindings(part) or {}) if sentence is None else sentence
    return given
