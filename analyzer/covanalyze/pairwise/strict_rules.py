"""What our grammar of rules allows and PICT's does not."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from lark import Token, Tree

from covanalyze.base.errors import InputError

Node = Tree[Any]
_QUOTED_OR_COMMENT = re.compile(
    r'"(?:\\.|[^"\\\n])*"|\[(?:\\.|[^\]\\\n])*\]|Is\w+\s*\([^)]*|#', re.I
)


def refuse_additions(text: str, rules: Sequence[Node], file: str) -> None:
    for found in _QUOTED_OR_COMMENT.finditer(text):
        if found[0] == "#":
            line = text.count("\n", 0, found.start()) + 1
            raise InputError("in PICT, a comment needs a line of its own", file, line)
    for node in (each for rule in rules for each in rule.iter_subtrees()):
        for problem in _additions(node):
            message = f"{problem} (`covanalyze pairwise` allows it)"
            raise InputError(message, file, node.meta.line, node.meta.column)


def _additions(node: Node) -> Iterator[str]:
    parts = [child for child in node.children if isinstance(child, Tree)]
    if node.data in ("sum", "product") or (node.data == "signed" and parts[0].data != "number"):
        yield "PICT has no arithmetic"
    elif node.data in ("comparison", "membership", "pattern"):
        left, *others = parts
        if left.data in ("number", "signed", "text"):
            yield "PICT needs a [parameter] on the left of a comparison"
        elif node.data == "membership" and any(each.data == "parameter" for each in others):
            yield "PICT has no [parameter] in a set of values"
        elif left.data == "parameter" and left in others:
            yield "PICT does not compare a parameter with itself"
    elif node.data in ("text", "parameter"):
        [token] = node.children
        assert isinstance(token, Token)
        if set(re.findall(r"\\(.)", token)) - set('\\"]'):
            yield "PICT needs a backslash to be written twice"
