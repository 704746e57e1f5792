"""Mechanical refactorings of a Python file, each only where it surely keeps the behaviour."""

import ast
import re
import textwrap
from collections.abc import Iterator

from edits import Edit, Site
from python_source import Function, PythonSource, is_docstring, names, parameters, working_code

_OWN_SCOPE = (ast.Lambda, ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)
_TIED_TO_THE_FRAME = (ast.Await, ast.Yield, ast.YieldFrom, ast.NamedExpr)
# A function with one of these words may see its locals by name, or share them.
_REFLECTIVE = re.compile(r"\b(locals|vars|eval|exec|global|nonlocal|del)\b")

_Found = Iterator[tuple[str, list[Edit]]]


def sites(text: str) -> Iterator[Site]:
    source = PythonSource(text)
    for name, function in source.functions.items():
        code = list(working_code(function))
        is_nested = any(isinstance(it, Function | ast.ClassDef) for it in code)
        if code and not is_nested and not _REFLECTIVE.search(source.text(function)):
            found = _Refactorings(source, function, code).all()
            yield from (Site(kind, name, tuple(edits)) for kind, edits in found)


def _negated(test: ast.expr) -> ast.expr:
    is_negated = isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not)
    return test.operand if is_negated else ast.UnaryOp(ast.Not(), test)


class _Refactorings:
    def __init__(self, source: PythonSource, function: Function, code: list[ast.AST]) -> None:
        self.source, self.function, self.code = source, function, code
        self.top = source.outermost(function)

    def all(self) -> _Found:
        yield from self._renamings()
        yield from self._logging()
        for node in self.code:
            match node:
                case ast.Constant(value=str() | int() as value) if not isinstance(value, bool):
                    yield "extract-constant", self._constant(node)
                case ast.Return(value=ast.Call() | ast.BinOp() | ast.BoolOp() | ast.Compare()):
                    yield from self._extractions(node, node.value)
                case ast.If() if not self.source.text(node).startswith("elif"):
                    yield from self._extractions(node, node.test)
                    yield from self._restructurings(node)

    def _fresh(self, name: str) -> str:
        while name.encode() in self.source.data:
            name += "_"
        return name

    def _rewritten(self, node: ast.stmt, *statements: ast.stmt) -> list[Edit]:
        text = "\n".join(ast.unparse(ast.fix_missing_locations(it)) for it in statements)
        return [self.source.replace(node, textwrap.indent(text, " " * node.col_offset).lstrip())]

    def _renamings(self) -> _Found:
        """Only where each mention of the name in the function's text is of that local."""
        inner = (
            it for it in ast.walk(self.function) if isinstance(it, (*_OWN_SCOPE, ast.JoinedStr))
        )
        kept = {*parameters(self.function), *(it.id for each in inner for it in names(each))}
        for name in sorted({it.id for it in names(self.function, ast.Store)} - kept):
            uses = [it for it in names(self.function) if it.id == name]
            mentions = re.findall(rf"(?<![\w.]){name}\b", self.source.text(self.function))
            if len(uses) == len(mentions) > 1:
                fresh = self._fresh(f"current_{name}")
                yield "rename-local", [self.source.replace(it, fresh) for it in uses]

    def _logging(self) -> _Found:
        first = next(it for it in self.function.body if not is_docstring(it))
        if first.lineno == self.function.lineno:
            return
        edits, logger = [], "logger"
        if not re.search(rb"(?m)^(logger = |from \S+ import logger$)", self.source.data):
            logger = self._fresh("_log")
            made = f"{logger} = logging.getLogger(__name__)\n\n\n"
            edits.append(self.source.insert_before(self.top, made))
            if not re.search(rb"(?m)^import logging$", self.source.data):
                edits.append(
                    self.source.insert_before(self.source.first_import(), "import logging\n")
                )
        line = f'{" " * first.col_offset}{logger}.debug("entering {self.function.name}")\n'
        yield "add-logging", [*edits, self.source.insert_before(first, line)]

    def _constant(self, node: ast.Constant) -> list[Edit]:
        name = self._fresh("_EXTRACTED")
        definition = self.source.insert_before(self.top, f"{name} = {node.value!r}\n\n\n")
        return [definition, self.source.replace(node, name)]

    def _extractions(self, statement: ast.stmt, value: ast.expr) -> _Found:
        source = self.source
        is_on_its_own_line = source.lines(statement).text[: statement.col_offset].isspace()
        if isinstance(value, ast.Name) or not is_on_its_own_line:
            return
        name, text = self._fresh("outcome"), ast.unparse(value)
        line = f"{' ' * statement.col_offset}{name} = ({text})\n"
        yield (
            "extract-variable",
            [source.insert_before(statement, line), source.replace(value, name)],
        )

        # A helper is given the locals, so each must surely have a value by then.
        before = (it for it in self.function.body if it.end_lineno < statement.lineno)
        assigned = (it for it in before if isinstance(it, ast.Assign))
        bound = {it.id for each in assigned for target in each.targets for it in names(target)}
        bound |= set(parameters(self.function))
        used = list(dict.fromkeys(it.id for it in names(value)))
        local = self._locals()
        passed = [it for it in used if it in local]
        is_tied = any(isinstance(it, _OWN_SCOPE + _TIED_TO_THE_FRAME) for it in ast.walk(value))
        if set(passed) <= bound and not is_tied and not re.search(r"\bsuper\b|\b__", text):
            call = f"{self._fresh('_helper')}({', '.join(passed)})"
            definition = source.insert_before(self.top, f"def {call}:\n    return {text}\n\n\n")
            yield "extract-helper", [definition, source.replace(value, call)]

    def _locals(self) -> set[str]:
        code = compile(ast.Module([self.function], []), "", "exec").co_consts
        own = next(it for it in code if getattr(it, "co_name", "") == self.function.name)
        return {*own.co_varnames, *own.co_cellvars}

    def _restructurings(self, node: ast.If) -> _Found:
        if re.search("\"\"\"|'''", ast.unparse(node)):  # indenting would change the string
            return
        if isinstance(node.test, ast.BoolOp):
            dual = ast.Or() if isinstance(node.test.op, ast.And) else ast.And()
            test = _negated(ast.BoolOp(dual, [*map(_negated, node.test.values)]))
            yield "de-morgan", [self.source.replace(node.test, ast.unparse(test))]
        if node.orelse:
            inverted = ast.If(_negated(node.test), node.orelse, node.body)
            yield "invert-if", self._rewritten(node, inverted)
            return
        loops = (it for it in self.code if isinstance(it, ast.For | ast.While))
        ends_a_loop = any(node is it.body[-1] for it in loops)
        if ends_a_loop or node is self.function.body[-1]:
            guard = ast.If(
                _negated(node.test), [ast.Continue() if ends_a_loop else ast.Return()], []
            )
            yield "guard-clause", self._rewritten(node, guard, *node.body)
