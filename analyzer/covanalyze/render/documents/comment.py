"""A Markdown report as a comment on a pull request: within GitHub's size, and notifying nobody."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

from covanalyze.render.common.templating import messages

# GitHub's limit is in characters, of which a text never has more than it has bytes.
MAX_COMMENT_BYTES = 65_536
_MARKER = "<!-- covanalyze comment {} -->"
_FOLD_END = "\n</details>\n"
_ZERO_WIDTH_SPACE = "&#8203;"
# GitHub finds these in the rendered text, where a backslash no longer stands. Each match ends at a
# place where an invisible character breaks it.
_REFERENCE = (
    r"\\?@(?=[\w\\])|\\?#(?=\d)|gh-(?=\d)|:(?=//)|www(?=\.)|/(?:issues|pull|discussions)/(?=\d)"
)
_CODE_ELEMENT = r"<code>.*?</code>|&#?\w+;"
_IN_HTML = re.compile(rf"(?P<reference>{_REFERENCE})|{_CODE_ELEMENT}", re.IGNORECASE)
_IN_MARKDOWN = re.compile(
    rf"{_IN_HTML.pattern}|\\.|(?P<ticks>`++).*?(?<!`)(?P=ticks)(?!`)|`+", re.IGNORECASE
)


class _Edge(NamedTuple):
    """A line before which the report may end, and how many folds are open there."""

    line: int
    folds: int


def has_key(body: str, key: str) -> bool:
    """A comment that only quotes ours has the marker elsewhere than at its start."""
    return body.startswith(_MARKER.format(key))


def comment_body(report: str | None, key: str, commit: str, run_url: str, lang: str) -> str:
    """`report` is None if the run has made none."""
    say = messages("comment", lang)
    start = _MARKER.format(key) + "\n"
    if report is None:
        return f"{start}{say('failed', commit=commit[:12], url=run_url)}\n"
    end = f"\n\n{say('footer', commit=commit[:12], url=run_url)}\n"
    lines, edges = _read(report)
    whole = start + "\n".join(lines).rstrip() + end
    if len(whole.encode()) <= MAX_COMMENT_BYTES:
        return whole
    end = f"\n\n> {say('cut', url=run_url)}{end}"
    room, kept, size, at = MAX_COMMENT_BYTES - len((start + end).encode()), _Edge(0, 0), 0, 0
    for edge in edges:
        size += sum(len(line.encode()) + 1 for line in lines[at : edge.line])
        at = edge.line
        kept = edge if size + len(_FOLD_END) * edge.folds <= room else kept
    text = "\n".join(lines[: kept.line]).rstrip() + "\n" + _FOLD_END * kept.folds
    return start + text.rstrip() + end


def _read(report: str) -> tuple[list[str], list[_Edge]]:
    """Its lines, with the references outside code broken, and its edges."""
    lines = report.split("\n")
    # Blocks are enough, and much quicker to find.
    blocks = MarkdownIt("commonmark").enable("table").disable("inline").parse(report)
    kinds: dict[int, str] = {}
    starts: dict[int, str] = {}
    for block in blocks:
        if block.map and block.type in ("fence", "code_block", "html_block"):
            kinds |= dict.fromkeys(range(*block.map), block.type)
        if block.map and block.level <= (block.type == "list_item_open"):
            starts[block.map[0]] = block.type
    edges = list(_edges(lines, kinds, starts))
    patterns = {None: _IN_MARKDOWN, "html_block": _IN_HTML}
    for at, line in enumerate(lines):
        if pattern := patterns.get(kinds.get(at)):
            lines[at] = pattern.sub(_broken, line)
    return lines, edges


def _broken(found: re.Match[str]) -> str:
    return found[0] + _ZERO_WIDTH_SPACE * bool(found["reference"])


def _edges(lines: list[str], kinds: dict[int, str], starts: dict[int, str]) -> Iterator[_Edge]:
    """Before a heading or a fold, and between the entries of a list that is not folded. Never
    right after a title, which would then stand over nothing."""
    folds, after_title = 0, True
    for at, line in enumerate(lines):
        html = line if kinds.get(at) == "html_block" else ""
        is_title = starts.get(at) == "heading_open" or html.startswith("<details")
        is_entry = starts.get(at) == "list_item_open" and not folds
        if (is_title or is_entry) and not after_title:
            yield _Edge(at, folds)
        after_title = is_title if at in starts else after_title
        folds += html.count("<details") - html.count("</details>")
