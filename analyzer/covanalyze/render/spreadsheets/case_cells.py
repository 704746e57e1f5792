"""The cells of a case table: headings, `name = value` lists and expected results."""

import re
import unicodedata
from functools import cache
from typing import Literal, NamedTuple

from covanalyze.render.common.style import LANGUAGES
from covanalyze.render.common.templating import messages
from covanalyze.suite.audit.written import NO_EFFECTS, WrittenEffects
from covanalyze.tables.source_text import outside_literals, split

# What a column is for -> the catalogue's keys for our own heading, and what people write.
_HEADINGS = {
    "id": (
        ["column_no"],
        "no. # id case test testcase testid caseid 項番 番号 ケース テストケース",
    ),
    "function": (["column_function"], "method 関数名 メソッド メソッド名 対象 テスト対象"),
    "line": (["column_line"], ""),
    "file": (["column_file"], "ファイル名"),
    "inputs": (["column_inputs"], "input arguments args 入力 引数 入力データ"),
    "given": (["column_given", "column_precondition"], "precondition 前提 事前条件"),
    "expected": (
        ["column_expected"],
        "expected expect expectedvalue expectedoutput output returns return want "
        "期待値 期待する結果 期待される結果 予想結果 想定結果 戻り値 出力",
    ),
    "inputs_code": (["column_inputs_code"], ""),
    "given_code": (["column_given_code"], ""),
    "raises": ([], "raises throws exception expectedexception 例外"),
    "part": (["column_part"], ""),
    "item": (["column_item"], ""),
    "remark": (
        [f"column_{key}" for key in ("category", "viewpoint", "result", "date", "tester", "notes")],
        "note comment comments description remarks memo title actual actualresult "
        "説明 メモ コメント 観点 判定 合否 実施結果 確認内容 テスト内容 テスト項目 担当者",
    ),
}
_BINDING = re.compile(
    r"\s*((?:\*{1,2}|@)?[^\W\d][^=:＝：\"']*?)\s*(?:=(?!=)|[:＝：])\s*(.*?)\s*", re.S
)
_PATH = re.compile(r"(?:import )?[^\W\d](?:[\w.]| #\d)*")
_EXCEPTION = re.compile(r"(?:\w+\.)*[A-Z]\w*(?:Error|Exception)|Exception")


class WrittenResult(NamedTuple):
    """`value` is an expression (None for `void`), or the name of an exception."""

    kind: Literal["returns", "raises"]
    value: str | None


def plain(heading: str) -> str:
    """Without the differences that do not matter: width, letter case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", heading)).casefold()


def own_words(key: str) -> list[str]:
    return [messages("source", lang).entries[key] for lang in LANGUAGES]


@cache
def _roles() -> dict[str, str]:
    return {
        plain(heading): role
        for role, (keys, others) in _HEADINGS.items()
        for heading in (*(word for key in keys for word in own_words(key)), *others.split())
    }


def role_of(heading: str) -> str | None:
    return _roles().get(plain(heading))


def read_bindings(text: str) -> dict[str, str] | None:
    """`a = 1; b = "x"`, also with commas or on several lines. None if it is not such a list."""
    values = {}
    # A comma parts two bindings only before a name and its sign: `new HashMap<A, B>()` has one.
    for part in split(text, r"[;\n；]|[,、，](?=\s*[^\W\d][\w.]*\s*(?:=(?!=)|[:＝：]))"):
        outside = outside_literals(part)
        if not outside.strip("_") or part in ("-", "なし"):  # an assumption, or nothing
            continue
        found = _BINDING.fullmatch(outside)
        if found is None:
            return None
        values[part[slice(*found.span(1))]] = part[slice(*found.span(2))].rstrip(",、")
    return values


@cache
def _pattern(key: str) -> re.Pattern[str]:
    # Some systems save a Japanese voicing mark apart from its letter. Values are left as they are.
    spellings = [
        unicodedata.normalize(form, one) for one in own_words(key) for form in ("NFC", "NFD")
    ]
    forms = [re.sub(r"\\\{\w+\\\}", "(.+?)", re.escape(words)) for words in spellings]
    return re.compile(
        "|".join(forms).replace(r"\ ", r"\s*" if key == "result_unknown" else r"\s+"), re.I | re.S
    )


def _value(key: str, text: str) -> str | None:
    found = _pattern(key).fullmatch(text)
    return found and next(filter(None, found.groups()), "")


def _values(key: str, text: str) -> list[str]:
    """What fills the gaps of that entry. Its words count only outside quotes and brackets."""
    found = _pattern(key).fullmatch(outside_literals(text))
    spans = [found.span(at + 1) for at in range(len(found.groups()))] if found else []
    return [text[start:end] for start, end in spans if start >= 0]


def is_effect(text: str) -> bool:
    """Whether it is one of our notes on what a call does besides returning."""
    kinds = ("message", "change", "printed", "field", "calls", "not_called")
    return any(_values(f"result_{kind}", text) for kind in kinds)


def read_effects(text: str, earlier: WrittenEffects = NO_EFFECTS) -> WrittenEffects:
    """Adds the notes in this cell that an audit checks. Prose is passed over."""
    calls, not_called = list(earlier.calls), list(earlier.not_called)
    fields, changes = list(earlier.fields), list(earlier.changes)
    for part in split(text, r"[;\n]"):
        if found := _values("result_calls", part):
            listed = split(found[0], "[,、]")
            calls += listed if all(_is_path(it) and it.endswith(")") for it in listed) else ()
        elif found := _values("result_not_called", part):
            names = filter(_is_path, split(found[0], "[,、]"))
            not_called += (name.removesuffix("()") for name in names)
        elif found := _values("result_field", part):
            fields += [(found[0], found[1])] if found[0].isidentifier() else ()
        elif found := _values("result_change", part):
            changes += [(found[0], found[1])] if _is_path(found[0]) else ()
    return WrittenEffects(tuple(calls), tuple(not_called), tuple(fields), tuple(changes))


def _is_path(text: str) -> bool:
    """Such as `repo.get() #2.save`."""
    return _PATH.fullmatch(outside_literals(text)) is not None


def read_result(text: str) -> WrittenResult | None:
    """None if the cell is blank, lists only calls, or says that the result is unknown."""
    first = next(iter(split(text, r"[;\n]")), "")
    if read_effects(first).has_calls:
        return None
    if not first or first in ("-", "–", "?") or _value("result_unknown", text.strip()):
        return None
    if _value("result_void", first) is not None:
        return WrittenResult("returns", None)
    if error := _value("result_raises_python", first) or _value("result_raises_java", first):
        return WrittenResult("raises", error)
    if value := _value("result_returns", first):
        return WrittenResult("returns", value)
    if _EXCEPTION.fullmatch(first):
        return WrittenResult("raises", first)
    if read_effects(text).has_calls:
        return WrittenResult("returns", first)
    return WrittenResult("returns", text.strip())
