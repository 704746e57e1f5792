"""The defaults of parameters and fields, which are evaluated once, on import."""

import ast
from functools import cached_property

from covanalyze.ir.data import Cause
from covanalyze.ir.program import Function
from covanalyze.ir.types import ANY
from covanalyze.languages.python.globals import constants, timing
from covanalyze.languages.python.globals.contents import mutability
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.bindings import under_main_guard
from covanalyze.languages.python.program.modules import program_of
from covanalyze.languages.python.program.routines import Computed
from covanalyze.languages.python.program.values import Readable
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.syntax.scopes import scope_of
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value


class DefaultValue(Readable):
    """An expression outside any function, such as a parameter's default."""

    def __init__(self, node: ast.expr) -> None:
        self.node = node
        self.scope = scope_of(node)
        self.name = module_of(self.scope).source(node)

    @cached_property
    def initializer(self) -> Function:
        lowering = program_of(module_of(self.scope)).lowering
        return Computed(self.name, lambda: lowering.expression(self.node))

    @cached_property
    def constant(self) -> bool:
        return constants.gives_fixed_value(module_of(self.scope), self.initializer)

    @cached_property
    def _is_outdated(self) -> bool:
        """Whether the rest of the import changes a variable that it reads."""
        found = [names.static(each) for each in ast.walk(self.node)]
        same_object = isinstance(self.node, ast.Name | ast.Attribute)
        return any(
            getattr(node, "lineno", 0) > self.node.lineno
            and not (timing.may_run_later(node) or under_main_guard(node))
            for each in found
            if isinstance(each, GlobalVariable) and each.module is module_of(self.scope)
            for node in (each.assignments if same_object else each.changed_at)
        )

    def read(self, m: Machine) -> Value:
        value = None if self._is_outdated else self.imported_value
        if m.proving and (value is None or mutability(value) or not self.constant):
            # Not known by its text, which may mean something else in another version.
            return m.unknowns.remembered(self, ANY, Cause("unmodelled", self.name, m.line))
        return value or m.unknown(self.name, raises=(), pure=True)
