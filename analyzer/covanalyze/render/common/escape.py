"""Keeping the user's text as text in Markdown and Mermaid."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")
_LINE_BREAK = re.compile(r"\s*[\n\r\x0b\x0c\x85\u2028\u2029]\s*")
# An underscore inside a word starts no emphasis, so snake_case names stay readable as source.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#@]|(?<![^\W_])_|_(?![^\W_])")


def one_line(text: object) -> str:
    """The text on one line, with control characters spelt out."""
    flat = _LINE_BREAK.sub(" ", str(text))
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", flat)


def markdown_text(text: object) -> str:
    """Plain words, safe in a paragraph, a heading or a table cell."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def markdown_code(text: object) -> str:
    """A code span outside a table."""
    flat = one_line(text)
    if not flat:
        return ""
    fence = "`" * (max(map(len, re.findall("`+", flat)), default=0) + 1)
    padding = " " if flat[0] in "` " or flat[-1] in "` " else ""
    return f"{fence}{padding}{flat}{padding}{fence}"


def markdown_cell_code(text: object) -> str:
    """A code span in a table cell, where a pipe ends the cell even inside backticks."""
    return markdown_code(text).replace("|", "\\|")


def mermaid_text(text: object) -> str:
    """A label, with everything that Mermaid could read as syntax written as an entity."""
    return re.sub(r"[\"#%&;<>`|\\{}\[\]:$*]", lambda found: f"#{ord(found[0])};", one_line(text))
