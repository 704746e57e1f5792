"""The plain text of a label, without what makes it bold, coloured or linked."""

import html
import re

from covanalyze.states.charts.limits import MAX_TEXT_CHARACTERS, check_label

_TAGS = (
    "a|b|big|center|code|del|div|em|font|i|img|ins|kbd|mark|p|s|small|span|strike|strong|sub|sup"
    "|tt|u"
)
# Only known tags with real attributes, so that `[a<b and c>d]` and `List<Item>` stay.
_HTML = re.compile(rf"""</?({_TAGS})(\s+[\w-]+\s*=\s*("[^"]*"|'[^']*'|[^\s<>]+))*\s*/?>""", re.I)
_CREOLE_TAG = re.compile(
    r"</?(color|back|size|font|img|plain|text|[usw])(:[^<>]*)?>|<(color|back|size)\s+#?\w+>", re.I
)
_MERMAID_BREAK = re.compile(r"</?br\s*/?>|<hr\s*/?>|\\n", re.I)
_PLANTUML_BREAK = re.compile(r"<br\s*/?>|\\[nlr]|%(n|newline)\(\)", re.I)
_MERMAID_ICON = re.compile(r"\bfa[bklrs]?:fa-([\w-]+)")
_PLANTUML_ICON = re.compile(r"<(?:#\w+)?[&$:]([\w-]+):?(?:[{,*][^<>]*)?>")
_LINK = re.compile(r"\[\[([^\s\[\]{]*)(?:\{[^{}]*\})?\s*([^\[\]]*)\]\]")
_MARKED = re.compile(r"""[<*_`~\\&#%"\[]|//|--|fa-|^=""")


def _emphasis(marks: str) -> re.Pattern[str]:
    """Marks around words. Those of `a*b*c`, `n--, m--` and `http://a//b` are none."""
    edge = r"A-Za-z0-9_*~\-"
    return re.compile(rf"(?<![{edge}:])({marks})(?=[^\s,;])(.{{1,1000}}?)(?<=\S)\1(?![{edge}])")


_MARKDOWN = _emphasis(r"\*{1,3}|_{1,3}|~~|`")
_CREOLE = _emphasis(r'\*\*|//|""|__|--|~~')


def mermaid_text(text: str, line: int) -> str:
    if not _MARKED.search(text):
        return text.strip()
    check_label(text, line, MAX_TEXT_CHARACTERS)
    text = re.sub(r'^"?`(.*)`"?$', r"\1", text.strip(), flags=re.S)  # a Markdown string
    text = _without(_MARKDOWN, _HTML.sub("", _MERMAID_BREAK.sub("\n", text)))
    # Last, since an entity is how a character is kept from being markup.
    return re.sub(r"&?#(\d{1,7});|[#&]([A-Za-z]+);", _entity, _without_icons(_MERMAID_ICON, text))


def plantuml_text(text: str, line: int) -> str:
    if not _MARKED.search(text):
        return text.strip()
    check_label(text, line, MAX_TEXT_CHARACTERS)
    pieces = [_PLANTUML_BREAK.sub("\n", piece).replace("\\t", " ") for piece in text.split("\\\\")]
    text = _LINK.sub(lambda link: link[2] or link[1], "\\".join(pieces))
    text = _without(_CREOLE, _HTML.sub("", _CREOLE_TAG.sub("", text)))
    text = re.sub(r"(?m)^\s*(=+|\*) ", "", text)  # a heading or a bullet
    text = re.sub(r"""~([*/"_\-<\[#])""", r"\1", _without_icons(_PLANTUML_ICON, text))
    text = re.sub(r"<U\+([0-9A-Fa-f]{4,5})>", lambda code: html.unescape(f"&#x{code[1]};"), text)
    return re.sub(r"&#(\d{1,7});", _entity, text)


def _without(emphasis: re.Pattern[str], text: str) -> str:
    for _ in range(3):  # one kind may stand inside another
        text = emphasis.sub(r"\2", text)
    return text


def _without_icons(icon: re.Pattern[str], text: str) -> str:
    """A label that is nothing but an icon is called by the icon's name."""
    return icon.sub("", text).strip() or icon.sub(r"\1", text).strip()


def _entity(found: re.Match[str]) -> str:
    return html.unescape(f"&#{found[1]};" if found[1] else f"&{found[2]};")
