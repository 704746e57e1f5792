"""Taking apart a cell that holds source text, without parsing it as any one language."""

import re

_LITERAL = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")

# Ends the fields of an object that is shown without those that hold null, zero or false.
OTHERS_ARE_DEFAULTS = "others=defaults"


def outside_literals(text: str) -> str:
    """The text at the same length, with what stands in quotes or brackets blanked out."""
    depth, kept = 0, []
    for character in without_strings(text):
        depth += character in "([{"
        kept.append("_" if depth else character)
        depth -= depth > 0 and character in ")]}"
    return "".join(kept)


def without_strings(text: str) -> str:
    """The text at the same length, with what stands in quotes blanked out."""
    return _LITERAL.sub(lambda found: "_" * len(found[0]), text)


def split(text: str, separator: str) -> list[str]:
    """At each character that the pattern `separator` matches, outside quotes and brackets."""
    cuts = [found.start() for found in re.finditer(separator, outside_literals(text))]
    parts = [text[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, None], strict=True)]
    return [part.strip() for part in parts if part.strip()]


def bracketed(text: str) -> tuple[str, list[str]] | None:
    """For `a.b().c(1, [2, 3])`: what precedes its last pair of brackets, and the items in them.

    The first part ends with the opening bracket. None if the text does not end in such a pair.
    """
    blanked, depth = without_strings(text), 0
    for at in reversed(range(len(text) if text.endswith((")", "]", "}")) else 0)):
        depth += (blanked[at] in ")]}") - (blanked[at] in "([{")
        if not depth:
            return text[: at + 1], split(text[at + 1 : -1], ",")
    return None
