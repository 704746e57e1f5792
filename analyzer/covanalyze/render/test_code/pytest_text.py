"""Users' text and our own as parts of a Python file."""

import re
from collections.abc import Sequence

from covanalyze.render.common.escape import one_line

# CPython refuses more than 20 nested blocks, and each item of a `with` is one.
_MOST_ITEMS = 8


def printable(text: str) -> str:
    """On one line, with an escape for each character that cannot be seen."""
    kept = (it if it.isprintable() or it == "\u3000" else ascii(it)[1:-1] for it in one_line(text))
    return "".join(kept)


def docstring(text: str) -> str:
    text = printable(text)
    if "\\" in text and '"""' not in text and not text.endswith(("\\", '"')):
        return f'r"""{text}"""'
    return '"""' + re.sub(r'\\|"(?="")|"$', r"\\\g<0>", text) + '"""'


def indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def paragraphs(*blocks: Sequence[str]) -> list[str]:
    """The blocks that are not empty, with a blank line between them."""
    return [line for block in blocks if block for line in ("", *block)][1:]


def with_statement(contexts: Sequence[str], body: Sequence[str]) -> list[str]:
    """Without contexts, just the body. Many contexts need `contextlib` to be imported."""
    if len(contexts) <= _MOST_ITEMS:
        return [f"with {', '.join(contexts)}:", *indented(body)] if contexts else list(body)
    patches = [each for each in contexts if not re.search(r"\) as \w+$|^pytest\.", each)]
    first = [each for each in contexts[:1] if each not in patches]
    rest = [each for each in contexts if each not in (*first, *patches)]
    entered = [f"patches.enter_context({each})" for each in patches]
    stack = ", ".join([*first, "contextlib.ExitStack() as patches"])
    return [f"with {stack}:", *indented(paragraphs(entered, with_statement(rest, body)))]
