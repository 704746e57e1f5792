"""Nested functions that a mock has been given as their decorator, as by `@router.get("/")`.

A test can take such a function back from the mock's calls.
"""

from functools import partial

from covanalyze.languages.python.library.kinds import tuple_from
from covanalyze.languages.python.program.functions import Def, defined_by
from covanalyze.languages.python.program.types import CELL, CONTENT
from covanalyze.languages.python.syntax.scopes import Definition, scope_of
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, UNBOUND, Mock, Ref, Value


def watch(m: Machine, function: Def) -> Ref:
    """From now on, the result's `CONTENT` is the first such mock and what it got, as a pair."""
    return m.variables.setdefault(("registered", function), Ref(CELL, -1, Fields({})))


def note(m: Machine, function: Def, decorator: Value, given: Value) -> None:
    """The decorator is being applied to the function, or to what others have made of it.

    A test looks for a function by its name, so a mock that has had a namesake is of no use.
    """
    variable = scope_of(function.node).lookup(function.simple_name)
    namesakes = [it for it in (variable.bindings if variable else ()) if isinstance(it, Definition)]
    for watched in map(defined_by, namesakes):
        if (holder := m.variables.get(("registered", watched))) is not None:
            m.split(decorator, partial(_keep, m, holder, given if watched is function else None))


def _keep(m: Machine, holder: Ref, given: Value | None, decorator: Value) -> None:
    if not isinstance(decorator, Mock):
        return

    def first(*earlier: Value) -> None:
        if given and all(each is UNBOUND for each in earlier):
            m.set_field(holder, CONTENT, tuple_from(decorator, given))

    m.split_all([m.field(holder, CONTENT), m.field(holder, decorator.path)], first)
    m.set_field(holder, decorator.path, NULL)
