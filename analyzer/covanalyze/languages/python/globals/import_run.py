"""Running some of an import's statements, past the values that cannot be worked out.

In `TABLE = {"a": 1, "b": vendor.make()}` only one entry is then opaque.
"""

import ast
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from covanalyze.ir.data import Cause
from covanalyze.ir.program import Function
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.python import library
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.values import Foreign
from covanalyze.languages.python.source.import_outline import executed
from covanalyze.languages.python.syntax.scopes import parent
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine, Semantics
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.trace import INEXACT_PREFIX
from covanalyze.symbolic.unknowns import Unknowns
from covanalyze.symbolic.values import (
    Bool,
    Float,
    Host,
    Int,
    Opaque,
    Ref,
    Str,
    Tuple,
    Union,
    Unmodelled,
    Value,
)

_STEPS = 300_000
# The attributes in which a value or a collection may hold a formula.
_TERMS = ("term", "length", "size", "start", "stop", "step")


class ImportedValue(NamedTuple):
    """`unknowns` has the cause of each opaque part, by that part's name."""

    value: Value
    unknowns: Mapping[str, Cause]

    def read(self, m: Machine) -> Value:
        for name, cause in self.unknowns.items():
            m.trace.causes.setdefault(name, cause._replace(line=m.line))
        return self.value


def _calls_a_library(call: ast.Call) -> bool:
    """As `vendor.Client().limit()` does. Code of the user's might change any variable."""
    callee = call.func
    while isinstance(callee, ast.Attribute | ast.Call) and names.static(callee) is None:
        callee = callee.value if isinstance(callee, ast.Attribute) else callee.func
    found = names.static(callee)
    return isinstance(found, Foreign) or bool(
        isinstance(found, Value) and library.dotted_name(found)
    )


def _only_computes(statement: ast.stmt) -> bool:
    """Whether each of its calls is to a library, and is made for its result."""
    return all(
        _calls_a_library(each) and not isinstance(parent(each), ast.Expr)
        for each in executed([statement])
        if isinstance(each, ast.Call)
    )


def begin(statement: ast.stmt, m: Machine) -> None:
    """Runs before each statement. A proof's machine, which needs no telling, runs them too."""
    if isinstance(m, _ImportRun):
        m.statement = statement


def _is_inert(value: Value) -> bool:
    """Whether a library that is given it can neither change it nor run the user's code by it."""
    if isinstance(value, Tuple):
        return all(map(_is_inert, value.parts()))
    is_scalar = isinstance(value, Bool | Int | Float | Str | Opaque) or value.type.kind == "none"
    return is_scalar or isinstance(value, Host)


class _ImportUnknowns(Unknowns):
    """Their names differ from those of every other run, so that any run can hold them."""

    def __init__(self, machine: Machine, prefix: str) -> None:
        super().__init__(machine)
        self._prefix = prefix

    def name(self, cause: Cause | None = None) -> str:
        name = f"?{self._prefix}_{self.number()}"
        self._m.trace.causes[name] = cause or Cause("unmodelled", "a value from the import")
        return name


class _ImportRun(Interpreter):
    # The statement of the module that is running.
    statement: ast.stmt | None = None

    def unknown(
        self,
        what: str,
        args: Sequence[Value] = (),
        returns: Type = ANY,
        raises: Sequence[str] | None = None,
        pure: bool = False,
    ) -> Value:
        """If this raised with no handler around it, the import would fail and no test would run."""
        stops_the_run = not pure or raises is None or bool(raises)
        is_alone = len(self.stack) == 1 and not self.catching and all(map(_is_inert, args))
        if stops_the_run and is_alone and self.statement and _only_computes(self.statement):
            return self.unknowns.fresh(returns, self.unknowns.name(Cause("unmodelled", what)))
        return super().unknown(what, args, returns, raises, pure)


def _opaque_parts(value: Value) -> set[str] | None:
    """Their names. None if it has a part that is unknown in some other way."""
    found, pending, seen = set(), [value], {id(value)}
    while pending:
        each = pending.pop()
        cell = each.initial if isinstance(each, Ref) else getattr(each, "items", None)
        is_open = getattr(cell, "rest", None) is not None or isinstance(each, Union)
        is_open |= isinstance(each, Str) and each.text is None
        terms = (getattr(it, name, None) for it in (each, cell) for name in _TERMS)
        if is_open or any(isinstance(term, Node) for term in terms):
            return None
        found |= {each.name} if isinstance(each, Opaque) else set()
        inner = [it for it in (cell or each).parts() if id(it) not in seen]
        seen.update(map(id, inner))
        pending += inner
    return found


def run(language: Semantics, name: str, function: Function) -> list[ImportedValue | None] | None:
    """`function` runs the statements and gives a tuple. Each of its items is judged by itself.

    `name` is this run's alone. The objects that it makes become shared.
    """
    m = _ImportRun(language, "concrete", Limits(steps=_STEPS))
    m.unknowns = _ImportUnknowns(m, name)
    try:
        values = m.call(function, ())
    except (PathEnded, Unsure, Exhausted, Unmodelled):
        return None
    assert isinstance(values, Tuple)
    for ref, cell in m.state.heap.items():
        ref.initial, ref.shared, ref.serial = cell, True, -1
    if all(each.startswith(INEXACT_PREFIX) for each in m.trace.causes):
        return [ImportedValue(each, {}) for each in values.items.slots]

    def judged(value: Value) -> ImportedValue | None:
        opaque = _opaque_parts(value)
        if opaque is None or isinstance(value, Opaque):
            return None
        roots = {each.partition(".")[0] for each in opaque}
        causes = {each: m.trace.causes[each] for each in sorted(roots) if each in m.trace.causes}
        return ImportedValue(value, causes) if len(causes) == len(roots) else None

    return list(map(judged, values.items.slots))
