"""The way into this room: lowering a function, some statements or an expression."""

import ast
from collections.abc import Sequence

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.python.lowering.statements import Statements
from covanalyze.languages.python.program import functions
from covanalyze.languages.python.semantics.exceptions import Exceptions
from covanalyze.languages.python.semantics.hooks import StubTypes
from covanalyze.languages.python.source.project import module_of


class Lowerer:
    """Implements `program.hooks.Lowering`."""

    def __init__(self, stub_types: StubTypes, exceptions: Exceptions) -> None:
        self._stub_types = stub_types
        self._exceptions = exceptions

    def _start(self, node: ast.AST) -> Statements:
        return Statements(module_of(node), self._stub_types, self._exceptions)

    def expression(self, node: ast.expr) -> ir.Expr:
        return self._start(node).value(node)

    def truth(self, node: ast.expr) -> ir.Expr:
        return self._start(node).truth(node)

    def statements(self, body: Sequence[ast.stmt]) -> ir.Body:
        return self._start(body[0]).block(body) if body else ()

    def function_body(self, node: ast.AST) -> ir.Body:
        function = functions.defined_by(node)
        try:
            return self._start(node).function(function)
        except RecursionError:
            raise Unsupported("code that is nested too deeply", function.span.line) from None
