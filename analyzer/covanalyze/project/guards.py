"""Dead code that is dead on purpose: guards against what the author believes cannot happen.

A check that rejects bad input, such as `if n < 0 and n > 9: raise ValueError`, is no guard. If it
is dead, that may well be a bug. So a plain `raise` or `throw` counts only as the last way out of a
switch, or of a chain of `if`s that does a switch's work.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from tree_sitter import Node

from covanalyze.project.common.syntax import (
    children,
    descendants,
    field_text,
    node_at,
    parse,
    text_of,
)
from covanalyze.suite.results import FunctionReport, GoalResult, Guard

_IFS = ("if_statement", "elif_clause")
_THROWS = ("raise_statement", "throw_statement")
_ASSERTION_ERROR = re.compile(r"(raise|throw\s+new)\s+(java\.lang\.)?AssertionError\b")
_ASSERT_FALSE = re.compile(r"assert[\s(]+(False|false|0)[\s)]*($|[,:;])")
_NEVER = re.compile(r"\([^,()]*:\s*[\"']?(\w+\.)?(Never|NoReturn)\b")
_CATCH_ALL = re.compile(r"default|case\s+null\s*,\s*default|\w+(\s+as\s+\w+)?")


def with_guards(function: FunctionReport, source: str) -> FunctionReport:
    """The report with `guard` set on each dead goal that belongs to one."""
    dead = dict.fromkeys(goal for table in function.tables for goal in table.dead)
    if not dead:
        return function
    finder = _Finder(function, parse(source, function.language))
    found = {goal: guard for goal in dead if (guard := finder.guard(goal))}

    def marked(goal: GoalResult) -> GoalResult:
        start = function.span_of(goal).start
        inside = (kind for kind, code in found.values() if code[0] <= start < code[1])
        return replace(goal, guard=found[goal][0] if goal in found else next(inside, None))

    tables = (replace(table, dead=tuple(map(marked, table.dead))) for table in function.tables)
    return replace(function, tables=tuple(tables))


class _Finder:
    def __init__(self, function: FunctionReport, root: Node) -> None:
        self._function = function
        self._root = root

    def guard(self, goal: GoalResult) -> tuple[Guard, tuple[int, int]] | None:
        """The kind of guard that a dead goal leads straight to, and the bytes of its code."""
        node = node_at(self._root, self._function.span_of(goal))
        if goal.steps and self._function.decisions[goal.steps[0].decision].kind == "assert":
            whole = _enclosing(node, "assert_statement")
            fails = goal.steps[0].outcome == 1
            return ("assert", children(whole)[-1].byte_range) if whole and fails else None
        code, is_last_way = self._taken(goal, node) if goal.steps else ([node], False)
        if len(code) == 2 and _is_message(code[0]):  # as linters want a message to be written
            last = code[1]
        elif len(code) == 1:
            last = code[0]
        else:
            return None
        extent = code[0].start_byte, last.end_byte
        if self._asserts_never(last):
            return "unreachable", extent
        return ("default", extent) if is_last_way and last.type in _THROWS else None

    def _taken(self, goal: GoalResult, node: Node) -> tuple[list[Node], bool]:
        """What an outcome runs, and whether it is what is left once every case has been tried."""
        index, outcome, _ = goal.steps[0]
        decision = self._function.decisions[index]
        if decision.kind == "switch" and not decision.labels[outcome or 0].text:
            switch = _enclosing(node, "match_statement", "switch_expression")
            return _after(switch) if switch else [], True
        if decision.kind == "switch":
            return _case(node)
        if decision.kind == "ternary" and (choice := _enclosing(node, "conditional_expression")):
            return [children(choice)[2 if outcome else 0]], False
        branch = _enclosing(node, *_IFS) if decision.kind == "if" else None
        if branch is None:
            return [], False
        if outcome == 0:
            return _statements(branch.child_by_field_name("consequence")), False
        return _otherwise(branch), _ends_a_dispatch(branch)

    def _asserts_never(self, node: Node) -> bool:
        """Whether the statement's one purpose is to say that it cannot be reached."""
        if _ASSERTION_ERROR.match(text_of(node)) or _ASSERT_FALSE.match(text_of(node)):
            return True
        wrappers = ("expression_statement", "return_statement", "raise_statement")
        call = children(node)[0] if node.type in wrappers and children(node) else node
        called = field_text(call, "function") if call.type == "call" else ""
        return called.rpartition(".")[2] in self._names_of_assert_never

    @cached_property
    def _names_of_assert_never(self) -> set[str]:
        """Its own, its aliases, and those of functions that take a `Never` as it does."""
        names = {"assert_never"}
        for node in descendants(self._root):
            if node.type == "aliased_import" and field_text(node, "name") in names:
                names.add(field_text(node, "alias"))
            elif node.type == "assignment" and field_text(node, "right").split(".")[-1] in names:
                names.add(field_text(node, "left"))
            elif node.type == "function_definition" and _NEVER.match(
                field_text(node, "parameters")
            ):
                names.add(field_text(node, "name"))
        return names


def _enclosing(node: Node | None, *types: str) -> Node | None:
    while node is not None and node.type not in types:
        node = node.parent
    return node


def _statements(node: Node | None) -> list[Node]:
    if node is None:
        return []
    return children(node) if node.type == "block" else [node]


def _flattened(nodes: list[Node]) -> list[Node]:
    return [statement for node in nodes for statement in _statements(node)]


def _siblings(node: Node) -> tuple[list[Node], list[Node]]:
    """Those before it, and those after it."""
    row = children(node.parent) if node.parent else [node]
    return row[: row.index(node)], row[row.index(node) + 1 :]


def _after(statement: Node) -> list[Node]:
    return _siblings(statement)[1]


def _is_message(statement: Node) -> bool:
    inner = children(statement)[0] if statement.type == "expression_statement" else statement
    value = inner.child_by_field_name("right") if inner.type == "assignment" else None
    return value is not None and value.type in ("string", "concatenated_string")


def _case(label: Node) -> tuple[list[Node], bool]:
    """The statements under a label, and whether it matches anything."""
    case = _enclosing(label, "case_clause", "switch_rule", "switch_block_statement_group")
    if case is None:
        return [], False
    patterns = [one for one in children(case) if one.type in ("case_pattern", "switch_label")]
    text = ",".join(map(text_of, patterns))
    catches_all = bool(_CATCH_ALL.fullmatch(text)) and not case.child_by_field_name("guard")
    catches_all &= not (text[0].isdigit() or text in ("None", "True", "False"))
    for group in (case, *_after(case)):  # a label with no statement shares the next one's
        if code := [one for one in children(group) if one.type != "switch_label"]:
            return _flattened(code[-1:] if case.type == "case_clause" else code), catches_all
    return [], False


def _otherwise(branch: Node) -> list[Node]:
    """What runs next where the test of an `if` or `elif` is false."""
    is_elif = branch.type == "elif_clause"
    other = (
        next(iter(_after(branch)), None) if is_elif else branch.child_by_field_name("alternative")
    )
    if other is not None:
        return _statements(
            other.child_by_field_name("body") if other.type == "else_clause" else other
        )
    while branch.parent and branch.parent.type == "if_statement":
        branch = branch.parent
    return _after(branch)


def _ends_a_dispatch(branch: Node) -> bool:
    """Whether this test and the one before it both pick out cases of the same value."""
    earlier, parent = _siblings(branch)[0][-1:], branch.parent
    if earlier and earlier[0].type in _IFS:
        before = earlier[0]
    elif parent and branch in parent.children_by_field_name("alternative"):
        before = parent
    else:
        return False
    subjects = {
        subject
        for one in (before, branch)
        for subject in _subjects(one.child_by_field_name("condition"))
    }
    return len(subjects) == 1 and None not in subjects


def _subjects(test: Node | None) -> Iterator[str | None]:
    """What each alternative of a test picks a case of, or None if it does something else."""
    if test is None:
        yield None
        return
    parts, operators = children(test), [text_of(one) for one in test.children if not one.is_named]
    if test.type == "parenthesized_expression" or operators in (["or"], ["||"]):
        for part in parts:
            yield from _subjects(part)
    elif operators in (["=="], ["is"], ["in"], ["instanceof"]):
        yield text_of(parts[0])
    elif field_text(test, "function") == "isinstance" and (arguments := children(parts[1])):
        yield text_of(arguments[0])
    elif field_text(test, "name") == "equals" and len(parts) == 3 and children(parts[2]):
        yield text_of(children(parts[2])[0] if parts[0].type == "string_literal" else parts[0])
    else:
        yield None
