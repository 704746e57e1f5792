"""Arguments worth trying first, taken from a method's Javadoc or made for generated code."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress

from covanalyze.base.errors import InputError
from covanalyze.ir.data import Datum
from covanalyze.languages.java.inputs import field_by_field
from covanalyze.languages.java.inputs.parsing import (
    FAILURES,
    parse_expression,
    to_datum,
    undefined_name,
)
from covanalyze.languages.java.lowering.bodies import BodyFrame
from covanalyze.languages.java.program.functions import UserMethod

_MOST_EXAMPLES = 30


def examples(method: UserMethod) -> list[tuple[Datum, ...]]:
    """The documented calls whose arguments are all of types that rows may use."""
    if method.generated:
        return field_by_field.examples(method)
    offered = [{type.name for type in each.type.candidates} for each in method.parameters]
    return [
        row
        for row in _documented_calls(method)
        if all(datum.type.name in names for datum, names in zip(row, offered, strict=True))
    ]


def _documented_calls(method: UserMethod) -> Iterator[tuple[Datum, ...]]:
    """The calls of a static method that its own documentation shows."""
    comment = method.node.comment_above if not method.has_receiver else ""
    call = rf"""\b{re.escape(method.simple)}\((?:"(?:\\.|[^"\\\n])*"|'.'|[^()\n"])*\)"""
    f = BodyFrame(method.owner, method, static=True)
    for text in list(dict.fromkeys(re.findall(call, html.unescape(comment))))[:_MOST_EXAMPLES]:
        node = parse_expression(text)
        parts = node["arguments"].children if node and node.get("arguments") else []
        if (
            node
            and len(parts) == len(method.formals) == len(method.parameters)
            and not undefined_name(f, node)
        ):
            with suppress(InputError, *FAILURES):
                pairs = zip(parts, method.formal_types, strict=True)
                yield tuple(to_datum(f, part, type, as_input=True) for part, type in pairs)
