"""Compiling a module with each of its mutants behind a switch. No line moves."""

from __future__ import annotations

import ast
import copy
import itertools
from types import CodeType
from typing import Any, NamedTuple


class Mutant(NamedTuple):
    """`start` and `end` count bytes."""

    number: int
    operator: str
    start: int
    end: int
    replacement: str
    is_statement: bool


def switchable(
    text: str, filename: str, mutants: list[Any], names: tuple[str, str]
) -> tuple[CodeType | None, list[int]]:
    """The code, and the numbers of the mutants that are not in it. `names` are those of the
    built-ins that a switch reads."""
    wanted = [Mutant(*each) for each in mutants]

    def compiled(some: list[Mutant]) -> CodeType | None:
        try:
            rewriter = _Rewriter(text, some, names)
            tree = rewriter.visit(ast.parse(text, filename))
            code: CodeType = compile(tree, filename, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, TypeError, RecursionError):
            return None
        return None if rewriter.waiting else code

    def sound(some: list[Mutant]) -> list[Mutant]:
        if compiled(some):
            return some
        half = len(some) // 2
        return sound(some[:half]) + sound(some[half:]) if half else []

    if code := compiled(wanted):
        return code, []
    kept = sound(wanted) if compiled([]) else []
    code = compiled(kept)
    return code, [each.number for each in wanted if not code or each not in kept]


def _placed(new: Any, old: ast.AST) -> Any:
    for node in ast.walk(new):
        ast.copy_location(node, old)
    return new


class _Rewriter(ast.NodeTransformer):
    def __init__(self, text: str, mutants: list[Mutant], names: tuple[str, str]) -> None:
        lines = text.encode("utf-8", "surrogatepass").split(b"\n")
        self.starts = [0, 0, *itertools.accumulate(len(line) + 1 for line in lines)]
        self.names = names
        self.waiting: dict[tuple[int, int, bool], list[Mutant]] = {}
        for each in mutants:
            self.waiting.setdefault((each.start, each.end, each.is_statement), []).append(each)

    def take(self, node: Any) -> list[Mutant]:
        if not isinstance(node, (ast.stmt, ast.expr)):
            return []
        start = self.starts[node.lineno] + node.col_offset
        end = self.starts[node.end_lineno or 0] + (node.end_col_offset or 0)
        return self.waiting.pop((start, end, isinstance(node, ast.stmt)), [])

    def switch(self, mutant: Mutant, at: ast.AST) -> ast.expr:
        watched, hit = self.names
        return _expression(f"{mutant.number} in {watched} and {hit}({mutant.number})", at)

    def visit(self, node: Any) -> Any:
        # A pattern holds no switch, so such a mutant gets a copy of the whole `match`.
        copies = self.with_other_patterns(node) if hasattr(node, "cases") else []
        mutants = self.take(node)
        at = node
        node = self.generic_visit(node)
        for mutant, other in copies:
            node = ast.copy_location(ast.If(self.switch(mutant, at), [other], [node]), at)
        for mutant in mutants:
            switch = self.switch(mutant, at)
            if mutant.is_statement:
                body = _placed(ast.parse(mutant.replacement or "pass"), at).body
                node = ast.If(switch, body, [node])
            elif mutant.operator == "result":  # the original is evaluated either way
                pair = ast.Tuple([node, _expression(mutant.replacement, at)], ast.Load())
                node = ast.Subscript(ast.copy_location(pair, at), switch, ast.Load())
            else:
                node = ast.IfExp(switch, _expression(mutant.replacement, at), node)
            ast.copy_location(node, at)
        return node

    def with_other_patterns(self, match: Any) -> list[tuple[Mutant, ast.stmt]]:
        found = []
        for literal in [node for case in match.cases for node in ast.walk(case.pattern)]:
            for mutant in self.take(literal):
                other = _expression(mutant.replacement, literal)
                found.append((mutant, copy.deepcopy(match, {id(literal): other})))
        return found


def _expression(text: str, at: ast.AST) -> ast.expr:
    made: ast.expr = _placed(ast.parse(f"({text}\n)", mode="eval").body, at)
    return made
