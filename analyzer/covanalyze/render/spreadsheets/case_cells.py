"""The cells of a case table: headings, `name = value` lists and expected results."""

import re
import unicodedata
from functools import cache
from typing import Literal, NamedTuple

from covanalyze.render.common.style import LANGUAGES
from covanalyze.render.common.templating import messages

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
    "raises": ([], "raises throws exception expectedexception 例外"),
    "part": (["column_part"], ""),
    "item": (["column_item"], ""),
    "remark": (
        [f"column_{key}" for key in ("category", "viewpoint", "result", "date", "tester", "notes")],
        "note comment comments description remarks memo title actual actualresult "
        "説明 メモ コメント 観点 判定 合否 実施結果 確認内容 テスト内容 テスト項目 担当者",
    ),
}
_LITERAL = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
_BINDING = re.compile(r"\s*(\*{0,2}[^\W\d][^=:＝：\"']*?)\s*(?:=(?!=)|[:＝：])\s*(.*?)\s*", re.S)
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


def _outside_literals(text: str) -> str:
    """The text at the same length, with what stands in quotes or brackets blanked out."""
    depth, kept = 0, []
    for character in _LITERAL.sub(lambda found: "_" * len(found[0]), text):
        depth += character in "([{"
        kept.append("_" if depth else character)
        depth -= depth > 0 and character in ")]}"
    return "".join(kept)


def _split(text: str, separator: str) -> list[str]:
    cuts = [found.start() for found in re.finditer(separator, _outside_literals(text))]
    parts = [text[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, None], strict=True)]
    return [part.strip() for part in parts if part.strip()]


def read_bindings(text: str) -> dict[str, str] | None:
    """`a = 1; b = "x"`, also with commas or on several lines. None if it is not such a list."""
    values = {}
    # A comma parts two bindings only before a name and its sign: `new HashMap<A, B>()` has one.
    for part in _split(text, r"[;\n；]|[,、，](?=\s*[^\W\d][\w.]*\s*(?:=(?!=)|[:＝：]))"):
        outside = _outside_literals(part)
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


def is_effect(text: str) -> bool:
    """Whether it is one of our notes on what a call does besides returning."""
    return any(_value(f"result_{key}", text) for key in ("message", "change", "printed"))


def read_result(text: str) -> WrittenResult | None:
    """None if the cell expects nothing: it is blank, or says that the result is unknown."""
    first = next(iter(_split(text, r"[;\n]")), "")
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
    return WrittenResult("returns", text.strip())
