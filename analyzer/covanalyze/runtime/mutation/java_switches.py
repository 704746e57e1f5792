"""Putting a Java file's mutants behind switches, as text. No line moves.

With every switch off, each expression keeps its type and its value. So where `on ? new : old`
would change a type, the switch goes around something larger.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from covanalyze.ir.mutants import Mutant
from covanalyze.languages.java.lowering.constant_expressions import may_be_constant
from covanalyze.languages.java.syntax.tree import COMMENTS, METHODS, Syntax, SyntaxTree

HARNESS = Path(__file__).with_name("harness")
_WRITES = ("assignment_expression", "update_expression")
_CALLS = ("method_invocation", "object_creation_expression")
_OPERATORS = ("binary_expression", "parenthesized_expression", "unary_expression")
# The types that take an `int` only if it is a constant.
_NARROW = {"Byte": "byte", "Short": "short", "Character": "char"}
_NARROW |= {each: each for each in _NARROW.values()}


class _Wrap(NamedTuple):
    """Text to put around the source from `start` to `end`."""

    start: int
    end: int
    before: str
    after: str
    is_statement: bool = False


def _ancestors(node: Syntax) -> Iterator[Syntax]:
    while above := node.parent:
        yield above
        node = above


def _on_one_line(text: str) -> str:
    """A text block has to keep its lines."""
    if "\n" not in text or '"""' in text:
        return text
    source = SyntaxTree(text)
    data = bytearray(source.data)
    for comment in source.root.descendants(*COMMENTS):
        data[comment.start : comment.end] = b" " * (comment.end - comment.start)
    return data.decode("utf-8", "surrogatepass").replace("\n", " ")


def _narrow_type(value: Syntax) -> str | None:
    """That of the variable or array element whose initial value this is, if it is narrow."""
    for above in _ancestors(value):
        if above.kind not in ("array_initializer", "variable_declarator"):
            is_typed = above.kind in ("local_variable_declaration", "array_creation_expression")
            return _NARROW.get(above["type"].text.rstrip("[] ")) if is_typed else None
    return None


def _return_type(statement: Syntax) -> str | None:
    """None in a lambda."""
    holder = next(it for it in _ancestors(statement) if it.kind in (*METHODS, "lambda_expression"))
    if holder.kind != "method_declaration":
        return None
    dimensions = holder.get("dimensions")
    return holder["type"].shown + (dimensions.shown if dimensions else "")


class SwitchableSource:
    """`mutants` go by their numbers. A switch finds out in `folder` whether it is on."""

    def __init__(self, text: str, path: Path, mutants: Mapping[int, Mutant], folder: Path) -> None:
        self._source = SyntaxTree(text)
        self.mutants = mutants
        self._class = "Switch$" + re.sub(r"\W", "_", path.stem, flags=re.ASCII) + f"${min(mutants)}"
        self._folder = folder
        self._wraps = {number: list(self._switch(number, it)) for number, it in mutants.items()}

    def text(self, numbers: set[int]) -> str:
        """With a switch for each of these."""
        wraps = [wrap for number in sorted(numbers) for wrap in self._wraps[number]]
        # The outermost first. Ends sort before the starts at the same place.
        wraps.sort(key=lambda it: (it.start, -it.end, not it.is_statement))
        marks = [(it.start, 1, depth, it.before) for depth, it in enumerate(wraps)]
        marks += [(it.end, 0, -depth, it.after) for depth, it in enumerate(wraps)]
        pieces, done = [], 0
        for at, _, _, text in sorted(marks):
            pieces += [self._source.text(done, at), text]
            done = at
        rest = self._source.text(done, len(self._source.data))
        return "".join([*pieces, rest, self._switch_class() if wraps else ""])

    def planted(self, number: int) -> str:
        """With this mutant alone, and no switch if it can do without."""
        mutant = self.mutants[number]
        if mutant.operator == "result":
            return self.text({number})
        return self._with(self._source.root, mutant, whole=True)

    def suspects(self, line: int, among: set[int]) -> set[int]:
        """The mutants to blame for an error in this line: those in it, or else in its method."""

        def within(first: int, last: int) -> set[int]:
            return {
                number
                for number in among
                for wrap in self._wraps[number]
                if first <= self._source.line(wrap.start) <= last
            }

        spans = (each.span for each in self._source.root.descendants(*METHODS))
        around = [(it.line, it.end_line) for it in spans if it.line <= line <= it.end_line]
        found = (within(*lines) for lines in [(line, line), *reversed(around)])
        return next(filter(None, found), among)

    def _switch_class(self) -> str:
        """It follows the file's own classes, so the user's build needs to know of no new file."""
        text = (HARNESS / "Switch.java").read_text("utf-8")
        text = re.sub(r"\bSwitch\b", self._class, text[text.index("final class") :])
        text = text.replace("FOLDER = null", f"FOLDER = {json.dumps(f'{self._folder}{os.sep}')}")
        size = f"FIRST = {min(self.mutants)}, LAST = {max(self.mutants)}"
        return "\n" + text.replace("FIRST = 0, LAST = 0", size)

    def _node(self, mutant: Mutant) -> Syntax:
        """The innermost that holds it."""
        node, span = self._source.root, mutant.span
        while inner := next(
            (it for it in node.children if it.span.start <= span.start and span.end <= it.span.end),
            None,
        ):
            node = inner
        return node

    def _with(self, node: Syntax, mutant: Mutant, whole: bool = False) -> str:
        """The node's text with the mutant in it."""
        new, span = mutant.replacement, mutant.span
        if mutant.is_statement:
            new = f"{{ {new} }}"
        elif mutant.operator != "arguments" and self._node(mutant).kind not in _WRITES:
            new = f"({new})"
        start, end = (0, len(self._source.data)) if whole else node.span[2:]
        return self._source.text(start, span.start) + new + self._source.text(span.end, end)

    def _switch(self, number: int, mutant: Mutant) -> Iterator[_Wrap]:
        node, on = self._node(mutant), f"{self._class}.on({number})"

        def choice(at: Syntax, new: str, function: str = "") -> _Wrap:
            cast, _, call = function.rpartition(" ")
            before = f"({cast} " * bool(cast) + f"{call}({on} ? ({_on_one_line(new)}) : ("
            return _Wrap(*at.span[2:], before, "))" + ")" * bool(cast))

        def branch(at: Syntax, new: str) -> _Wrap:
            before = f"{{ if ({on}) {{ {_on_one_line(new)} }} else {{ "
            return _Wrap(*at.span[2:], before, " } }", is_statement=True)

        if mutant.is_statement:
            yield branch(node, mutant.replacement)
        elif mutant.operator == "result":
            yield from self._result(number, mutant, node)
        elif mutant.operator == "arguments" and (pair := self._swapped(node, mutant)):
            # The call itself may give no value, or one whose type is inferred from its place.
            yield from (choice(pair[0], pair[1].text), choice(pair[1], pair[0].text))
        elif node.kind in _WRITES:  # it may stand as a statement, as only a call can
            yield choice(node, mutant.replacement, f"{self._class}.same")
        elif not may_be_constant(node, ()):
            yield choice(node, mutant.replacement)
        else:
            # A constant `int` can stand for a `byte`, `short` or `char`, and a switch cannot.
            whole = node
            while (above := whole.parent) and above.kind in _OPERATORS:
                if not may_be_constant(above, ()):
                    break
                whole = above
            assert above is not None
            statement = above.parent if above.kind == "assignment_expression" else above
            if narrow := _narrow_type(whole):
                yield choice(whole, self._with(whole, mutant), f"({narrow}) ")
            elif above.kind == "ternary_expression" and whole.start > above["condition"].start:
                arms = above["consequence"], above["alternative"]
                is_plain = all(it.bare.kind.endswith("integer_literal") for it in arms)
                at = node if is_plain or node.kind in ("true", "false") else above
                yield choice(at, self._with(at, mutant))
            elif statement and statement.kind in ("expression_statement", "return_statement"):
                yield branch(statement, self._with(statement, mutant))
            else:
                yield choice(node, mutant.replacement)

    def _swapped(self, call: Syntax, mutant: Mutant) -> tuple[Syntax, Syntax] | None:
        text = self._source.text
        arguments = call["arguments"].children if call.kind in _CALLS else []
        for a, b in pairwise(arguments):
            parts = text(call.start, a.start), b.text, text(a.end, b.start), a.text
            if "".join([*parts, text(b.end, call.end)]) == mutant.replacement:
                return a, b
        return None

    def _result(self, number: int, mutant: Mutant, node: Syntax) -> Iterator[_Wrap]:
        """The original is evaluated either way."""
        on, new = f"{self._class}.on({number})", mutant.replacement
        above = next(it for it in _ancestors(node) if it.kind != "parenthesized_expression")
        if above.kind == "return_statement" and (type := _return_type(above)):
            value = f"{{ {type} $old{number} = {_on_one_line(node.text)}; return {new}; }}"
            yield _Wrap(*above.span[2:], f"{{ if ({on}) {value} else ", " }", is_statement=True)
        else:
            other = f"{self._class}.second({_on_one_line(node.text)}, {new})"
            yield _Wrap(*node.span[2:], f"({on} ? {other} : (", "))")
