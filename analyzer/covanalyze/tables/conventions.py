"""The words and marks that people put in and around a table, in English and Japanese."""

import re
from decimal import Decimal
from functools import lru_cache
from unicodedata import normalize

_DASH = re.compile(r"\s*[-－‐‑‒–—―−─━ーｰ]{1,3}\s*")
_FROM_ABOVE = ("〃", "同上", "(同上)", "上に同じ", "上と同じ", "ditto", "same as above")
_FROM_THE_LEFT = ("同左", "(同左)", "左に同じ", "左と同じ")
# These are also the names of keys, and characters that a test might type.
_PERHAPS_FROM_ABOVE = ("↑", '"', "”", "''", "′′", "々")

_REMARKS = re.compile(r"(備考|注記|注釈|補足|摘要|特記)(欄|事項|説明)?\d?|remarks?|notes")
_PERHAPS_REMARKS = re.compile(
    r"(メモ|コメント|説明|注|注意)(欄|事項)?|note|comments?|description|memo"
)
_NUMBERING = re.compile(r"#|no\.?|番号|項番|通番|連番")
_TOTAL = re.compile(r"(grand |sub-? ?)?totals?|[合小総]?計|総合計")
_QUANTITY = re.compile(r"sum|count|件数|個数|総数")
_COUNT = re.compile(
    r"(水準|因子|遷移|状態|ケース|パターン|(全|総)?組み?合わ?せ)の?(総|件)?数|"
    r"(number|no\.|#) of \w+|(level|case|transition) count|total (levels|cases|combinations|tests)"
)
_NUMBER = re.compile(r"[¥$€£]?([-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?) ?(?:%|件|個|通り|円)?")
_DATE = re.compile(
    r"(\d{4}|[rh]\d\d?|(令和|平成)\w\d?)[-/.年]\d\d?[-/.月]\d\d?日?( [\d:]+)?|"
    r"\d\d?[-/.]\d\d?[-/.]\d{4}"
)

_MARK = r"※\d*|\(?注\d+\)?|\(注\)|\(\*\d+\)|[†‡]\d*|\*\d+"
_FOOTNOTE = re.compile(
    rf"※.|[†‡].|({_MARK})[ :.)]\s*\S|\(注\d*\)\S|(\*+|#|//) \w|\*\d*[^\x00-\x7f]{{4}}|"
    r"(注|注意|注記|備考|補足|凡例|出典|notes?|n\.?b\.?|remarks?|legend|source) ?\d?[:)] ?\S",
    re.S,
)
_NOTES_HEADING = re.compile(
    r"[■□●◆【\[<(]? ?(凡例|備考|注記|注釈|注意事項|補足|注|notes?|remarks?|legend)[】\]>):]?|"
    + _MARK
)
_CLOSING = re.compile(r"以上。?|以下余白|end of (table|report|list)|page \d+( of \d+)?")
_SECTION = re.compile(r"[■□◆◇●▼▽] ?\w.*|【.+】|[-=]{2,} ?\w.*[-=]{2,}")
_TITLE = re.compile(
    r".*(表|仕様書|設計書|一覧|マトリ[クッ]+ス)( ?\(.*\))?|"
    r".*\b(table|matrix|test plan|specification)\b.*"
)
_BY = r"(created|prepared|written|reviewed|approved|updated|modified|generated|exported) (by|on|at)"
# The labels of a document's heading block. Those of the second kind also name factors.
_AUTHORSHIP = (
    r"(最終)?(作成|更新|改訂|改定|承認|確認|担当|記入|発行|査閲|実施)(者|日|日時|部署)|"
    r"文書(名|番号)|ドキュメント名|(システム|プロジェクト|案件)名|版数|authors?|reviewer|approver|"
    rf"{_BY}|last (updated|modified)"
)
_DOCUMENT = (
    r"作成|更新|承認|確認|担当|日付|版|バージョン|件名|表題|タイトル|プロジェクト|システム|部署|対象|"
    r"(対象)?(機能|画面)名?|テスト対象|date|created|updated|version|revision|rev\.?|title|project|"
    r"system|owner|status|department|document|subject"
)
_LABELLED = re.compile(rf"({_AUTHORSHIP}|{_DOCUMENT}) ?:.*", re.S)
_SIGNED = re.compile(rf"({_AUTHORSHIP}) ?:|({_BY}) \S")
_REFERENCE_MARK = re.compile("[※†‡注*＊]")
_REFERENCE = re.compile(r"\s*[(（]?(※\d*|[†‡]\d*|注\d+|(?<=[\s(（])[*＊]\d+)[)）]?\s*\Z")


@lru_cache(maxsize=4096)
def key(text: str) -> str:
    """Without differences of width, letter case and spacing, as in `備　考`."""
    if text.isascii():
        return " ".join(text.lower().split())
    spaced = " ".join(normalize("NFKC", text).casefold().split())
    return re.sub(r"(?<=[一-龥]) (?=[一-龥])", "", spaced)


def is_dash(text: str) -> bool:
    return bool(_DASH.fullmatch(text))


def is_symbol(text: str) -> bool:
    """Among values such as `+` or `○`, a dash is a value too."""
    return bool(text) and not is_dash(text) and (text == "〇" or not any(map(str.isalnum, text)))


def is_ditto(text: str) -> bool:
    return key(text) in _FROM_ABOVE or repeats_left(text)


def perhaps_repeats_above(text: str) -> bool:
    return key(text) in _PERHAPS_FROM_ABOVE


def repeats_left(text: str) -> bool:
    return key(text) in _FROM_THE_LEFT


def heads_remarks(text: str) -> bool:
    return bool(_REMARKS.fullmatch(key(text)))


def perhaps_heads_remarks(text: str) -> bool:
    """Also for a heading such as `Comment`, which may as well be a factor or an event."""
    return heads_remarks(text) or bool(_PERHAPS_REMARKS.fullmatch(key(text)))


def heads_numbering(text: str) -> bool:
    return bool(_NUMBERING.fullmatch(key(text)))


def names_total(text: str) -> bool:
    is_total = bool(_TOTAL.fullmatch(key(text).rstrip(": ")))
    return is_total or names_count(text) or names_quantity(text)


def names_quantity(text: str) -> bool:
    """Such as `Count`, which starts a row of totals no more often than it names a factor."""
    return bool(_QUANTITY.fullmatch(key(text).rstrip(": ")))


def names_count(text: str) -> bool:
    """Such as `水準数`, which unlike `Total` is never a value."""
    return bool(_COUNT.fullmatch(key(text).rstrip(": ")))


def states_total(text: str) -> bool:
    """Such as `合計: 12件`, all in one cell."""
    found = re.fullmatch(r"(\D+?)[ :=]*(\d[\d,.]*) ?(件|個|通り|rows|cases|tests)?", key(text))
    return bool(found and names_total(found[1]) and (found[3] or re.search("[:=]", found[0])))


def as_number(text: str) -> Decimal | None:
    found = _NUMBER.fullmatch(key(text))
    return Decimal(found[1].replace(",", "")) if found else None


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(key(text)))


def is_footnote(text: str) -> bool:
    """Whether it starts with a footnote's mark or label, or is a line that closes a document."""
    folded = key(text)
    return bool(_FOOTNOTE.match(folded) or _CLOSING.fullmatch(folded)) or is_signature(text)


def heads_footnotes(text: str) -> bool:
    return bool(_NOTES_HEADING.fullmatch(key(text)))


def is_sentence(text: str) -> bool:
    words = text.split()
    is_japanese = (
        re.search(r"。|\w[はをが][^ぁ-ん].+|(こと|とする|ます|です|対象外)$", text)
        and len(text) > 5
    )
    return bool(is_japanese) or len(words) > 3 or (len(words) > 1 and text.endswith("."))


def is_section_heading(text: str) -> bool:
    return bool(_SECTION.fullmatch(key(text)))


def is_title(text: str) -> bool:
    return bool(_TITLE.fullmatch(key(text)))


def is_signature(text: str) -> bool:
    """Such as `作成者：山田` or `Approved by Kim`."""
    return bool(_SIGNED.match(key(text)))


def is_document_fact(text: str) -> bool:
    """Such as `Version: 2`, in one cell with its label."""
    return is_signature(text) or bool(_LABELLED.fullmatch(key(text)))


def labels_authorship(text: str) -> bool:
    return bool(re.fullmatch(_AUTHORSHIP, key(text)))


def labels_document(text: str) -> bool:
    return labels_authorship(text) or bool(re.fullmatch(_DOCUMENT, key(text)))


def footnote_mark(text: str) -> str | None:
    """The mark with which a footnote starts."""
    found = re.match(_MARK, key(text))
    return found[0].strip("()") if found else None


def split_reference(text: str) -> tuple[str, str | None]:
    """`Firefox ※1` as its value and the mark of its footnote."""
    found = _REFERENCE_MARK.search(text) and _REFERENCE.search(text[-20:])
    value = text.removesuffix(found[0]) if found else ""
    return (value, key(found[1])) if found and value.strip() else (text, None)
