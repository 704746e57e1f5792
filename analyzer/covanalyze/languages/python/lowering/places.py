"""Reading and assigning names, attributes and items."""

import ast
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from covanalyze.ir import nodes as ir
from covanalyze.ir.types import ANY
from covanalyze.languages.python import library
from covanalyze.languages.python.globals.contents import mutability
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.program import foreign_names, names, queries
from covanalyze.languages.python.program.bindings import has_placeholder
from covanalyze.languages.python.program.classes import ClassValue
from covanalyze.languages.python.program.foreign_names import dotted_path
from covanalyze.languages.python.program.modules import ModuleValue
from covanalyze.languages.python.program.names import Meaning
from covanalyze.languages.python.program.outside_classes import outside_class
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.program.types import CELL, CONTENT
from covanalyze.languages.python.program.values import Foreign, Readable
from covanalyze.languages.python.semantics import foreign, mocks, objects, patches, stubs
from covanalyze.languages.python.semantics.data_models.provider import FUNCTIONS
from covanalyze.languages.python.semantics.hooks import StubTypes
from covanalyze.languages.python.source import environment
from covanalyze.languages.python.source.project import Module, per_module
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    Scope,
    Variable,
    parent,
    scope_of,
    variable_of,
)
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.control import running
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import (
    NULL,
    UNBOUND,
    Opaque,
    Ref,
    Unmodelled,
    Value,
    options,
)

_Made = TypeVar("_Made")

NONE = ir.Const(NULL)
_STDOUT = "sys.stdout"
_TESTS = (ast.BoolOp, ast.Compare, ast.If, ast.IfExp, ast.UnaryOp, ast.While)
_INTERPRETER = {
    "os.linesep": os.linesep,
    "os.name": os.name,
    "os.path.sep": os.sep,
    "os.sep": os.sep,
    "sys.implementation.name": sys.implementation.name,
    "sys.maxsize": sys.maxsize,
    "sys.platform": sys.platform,
    # These are those of the project's environment.
    **dict.fromkeys(("sys.version_info", "sys.version_info.major", "sys.version_info.minor")),
}


def literal(value: Any) -> ir.Const:
    return ir.Const(library.constant(value))


def _new_cell(m: Machine, content: Value = UNBOUND) -> Value:
    return m.allocate(CELL, Fields({CONTENT: content}))


def _as_cell(cell: Value) -> Ref:
    if not isinstance(cell, Ref):
        raise Unmodelled("a variable of an enclosing function")
    return cell


def _read_cell(m: Machine, cell: Value) -> Value:
    def bound(value: Value) -> Value:
        if value is UNBOUND:  # which `NameError` it is depends on who reads it
            raise Unmodelled("a variable that is not yet assigned")
        return value

    return m.split(cell, lambda one: m.split(m.field(_as_cell(one), CONTENT), bound))


def _write_cell(m: Machine, cell: Value, value: Value) -> Value:
    return m.split(cell, lambda one: m.set_field(_as_cell(one), CONTENT, value))


def _set_attribute(name: str, m: Machine, new: Value, owner: Value) -> Value:
    return objects.set_attribute(m, owner, name, new)


def _set_item(m: Machine, new: Value, owner: Value, key: Value) -> Value | None:
    return library.set_item(m, owner, key, new)


def _unpack(count: int, star: int | None, m: Machine, value: Value) -> Value:
    if mocks.is_undecided(m, value):
        m.findings.needs(value, library.tuple_of(*[mocks.UNKNOWN] * count))
        raise Unmodelled("unpacking a mock")
    return library.unpack(m, value, count=count, star=star)


def _unknown(what: str, m: Machine, *values: Value) -> Value:
    return m.unknown(what, values)


def _denoted(meaning: Meaning, m: Machine) -> Value:
    return objects.value_of(m, meaning, "")


def _evaluate(node: ir.Expr, m: Machine) -> Value:
    return running.evaluate(m, node)


def _in_rows(value: Value, in_proofs: Value, m: Machine) -> Value:
    return in_proofs if m.proving else value


def _expression_in_rows(otherwise: ir.Expr, m: Machine) -> Value:
    return foreign.EXPRESSION if patches.is_for_a_row(m) else running.evaluate(m, otherwise)


def _stdout(current: Meaning, dotted: str, imported: bool, m: Machine) -> Value:
    """A test captures what is printed by replacing `sys.stdout` for the call. Code that took the
    stream earlier, on import or in a constructor, still writes to the one that it took."""
    early = library.kinds.Named(dotted.replace(_STDOUT, library.effects.EARLY_STDOUT))
    return objects.value_of(m, current, "") if m.started and not imported else early


def _release(local: str, m: Machine) -> None:
    """`del name` or `name = None`. An object that is not known may have a finalizer."""
    if any(isinstance(held, Opaque) for _, held in options(m.state.locals.get(local, NULL))):
        m.interfere("a finalizer")


def _library_table(table: Value, name: str, m: Machine) -> Value:
    """Such as `urllib.parse.uses_netloc`, to which any code may have added."""
    return m.unknown(name, raises=(), pure=True) if m.proving else table


@per_module
def lowered_in(module: Module) -> dict[tuple[str, ast.AST], list[Any]]:
    """What has been made of each node, in each role. `mutants.py` plants its faults there."""
    return {}


class Places:
    def __init__(self, module: Module, stub_types: StubTypes) -> None:
        self.module = module
        self.stub_types = stub_types
        self._count = 0
        self._lowered = lowered_in(module)

    def noted(self, role: str, node: ast.AST, made: _Made) -> _Made:
        self._lowered.setdefault((role, node), []).append(made)
        return made

    def value(self, node: ast.expr) -> ir.Expr:
        raise NotImplementedError

    def temporary(self) -> str:
        self._count += 1
        return f"${self._count}"

    def op(self, model: Callable[..., Any], node: Any, *args: ir.Expr) -> ir.Op:
        return ir.Op(model, args, node.lineno)

    def unknown(self, what: str, node: Any, *args: ir.Expr) -> ir.Op:
        return self.op(partial(_unknown, what), node, *args)

    def new_cells(self, scope: Scope) -> list[ir.Stmt]:
        made: list[ir.Stmt] = []
        for each in scope.variables.values():
            if each.in_cell:
                given = any(isinstance(node, ast.arg) for node in each.bindings)
                content = [ir.Load(each.local)] if given else []
                made.append(ir.Store(each.local, self.op(_new_cell, scope.node, *content)))
        return made

    def _of_interpreter(self, dotted: str, otherwise: ir.Expr, m: Machine) -> Value:
        """Reads `sys.platform` or the like.

        While an import is followed, that is this interpreter's value. A function's rows and proofs
        must hold on any interpreter, so for them it is a given or unknown.
        """
        if dotted == "sys.platform" and m.supplier and not m.proving:
            return stubs.platform(m)
        own, value = self.module.environment, _INTERPRETER[dotted]
        if value is None and m.supplier and environment.python_version(own) < (3, 11):
            return m.unknown(dotted, raises=(), pure=True)  # rows otherwise take 3.11 for granted
        value = value or environment.version_value(own, dotted)
        if not m.concrete or m.supplier or value is None:
            return running.evaluate(m, otherwise)
        return library.constant(value)

    def denote(self, meaning: Meaning, node: Any) -> ir.Expr:
        dotted = library.dotted_name(meaning) if isinstance(meaning, Value) else None
        if dotted and dotted in _INTERPRETER:
            return self.op(partial(self._of_interpreter, dotted, self.unknown(dotted, node)), node)
        if dotted and dotted.startswith(_STDOUT):
            imported = isinstance(node, ast.Name)
            return self.op(partial(_stdout, meaning, dotted, imported), node)
        if isinstance(meaning, Value) and mutability(meaning):
            return self.op(partial(_library_table, meaning, self.module.source(node)), node)
        if (
            dotted
            and foreign_names.class_uses(self.module).get(dotted) is not None
            and isinstance(meaning, Value)
            and library.kinds.is_opaque(meaning)
        ):
            return self.op(
                partial(_in_rows, outside_class(self.module, dotted).value, meaning), node
            )
        if isinstance(meaning, Value):
            return ir.Const(meaning)
        if isinstance(meaning, Readable):
            return self.op(meaning.read, node)
        return self.op(partial(_denoted, meaning), node)

    def read(self, variable: Variable, node: Any) -> ir.Expr:
        held = ir.Load(variable.local)
        return self.op(_read_cell, node, held) if variable.in_cell else held

    def name(self, node: ast.Name) -> ir.Expr:
        variable = variable_of(node)
        meaning = names.static(node)
        if isinstance(meaning, Foreign):
            return self._foreign(node, meaning)
        if variable and variable.is_local:
            if source := self._imported_from(variable):
                return self._patchable(*source, node, meaning, self.read(variable, node))
            return self.read(variable, node)
        return self._patchable(
            self.module.home, node.id, node, meaning, self._global(node, meaning)
        )

    def _imported_from(self, variable: Variable) -> tuple[Module, str] | None:
        """The project's module and the name there, for an import inside a function."""
        alias = variable.bindings[0] if len(variable.bindings) == 1 else None
        if not isinstance(alias, ast.alias) or not isinstance(parent(alias), ast.ImportFrom):
            return None
        source = names.source_of(alias)
        return (source.module, alias.name) if isinstance(source, ModuleValue) else None

    def _patchable(
        self, holder: Module, name: str, node: Any, meaning: Meaning, real: ir.Expr
    ) -> ir.Expr:
        """Reads a name that a row may patch in the module `holder`."""
        if isinstance(meaning, GlobalVariable) and queries.is_expression(node):
            return self.op(partial(_expression_in_rows, real), node)
        source = patches.source_of(meaning if isinstance(meaning, Value) else None)
        is_variable = isinstance(meaning, GlobalVariable) and meaning.scope.outer is None
        is_variable |= isinstance(node, ast.Name) and self._is_patched_locally(node)
        if holder.is_dependency or not (source or is_variable) or scope_of(node).outer is None:
            return real
        bindings = meaning.variable.bindings if isinstance(meaning, GlobalVariable) else ()
        is_code = any(isinstance(each, Definition | ast.ClassDef) for each in bindings)
        home = source.module if source else getattr(meaning, "module", None) if is_code else None
        patched = patches.GlobalName(holder, name, node, source, home)
        return self.op(partial(patched.read, partial(_evaluate, real)), node)

    def _foreign(self, node: ast.Name | ast.Attribute, meaning: Foreign) -> ir.Expr:
        """Reads a module from another package, or a name directly in one."""
        dotted, home = meaning.dotted, self.module.home
        if meaning.is_private or foreign_names.is_plain_module(node):
            return self.denote(meaning, node)
        variable = variable_of(node)
        is_global = isinstance(node, ast.Name) and not (variable and variable.is_local)
        holder, name = (
            (home, node.id)
            if is_global and isinstance(node, ast.Name)
            else dotted.rpartition(".")[::2]
        )
        # A module of the project that has imported the name holds a copy of it.
        through = names.static(node.value) if isinstance(node, ast.Attribute) else None
        if isinstance(through, ModuleValue) and isinstance(node, ast.Attribute):
            holder, name = through.module, node.attr
        elif variable and variable.is_local and (source := self._imported_from(variable)):
            holder, name = source
        model = library.calls.LibraryClosure(FUNCTIONS[dotted]) if dotted in FUNCTIONS else None
        patchable = patches.GlobalName(holder, name, node)
        return self.op(foreign.ForeignName(home, meaning, patchable, model).read, node)

    def _is_patched_locally(self, node: ast.AST) -> bool:
        """Whether it is a name such as `sys.path`, or `Thread` from `threading`, in a function."""
        root = node.value if isinstance(node, ast.Attribute) else node
        variable, dotted = variable_of(root), dotted_path(node)
        if (
            variable is None
            or variable.is_local
            or scope_of(node).outer is None
            or self.module.is_dependency
        ):
            return False
        if root is not node and not foreign_names.is_plain_module(root):
            return False
        return stubs.is_patched_locally(dotted) and dotted not in foreign_names.class_uses(
            self.module
        )

    def is_foreign_member(self, node: ast.AST) -> bool:
        """Whether it is an attribute of a class or an object from another package."""
        if not isinstance(node, ast.Attribute):
            return False
        if self._is_patched_locally(node.value):
            return True
        owner, home = names.static(node.value), self.module.home
        if not isinstance(owner, Foreign) or owner.is_private:
            return False
        if f"{owner.dotted}.{node.attr}" in foreign_names.class_uses(home):
            return False
        return self.is_foreign_member(node.value) or not foreign_names.is_module(
            home, node.value, owner.dotted
        )

    def _global(self, node: ast.Name, meaning: Meaning) -> ir.Expr:
        variable = variable_of(node)
        tested = isinstance(parent(node), _TESTS)
        unsettled = tested and variable and has_placeholder(variable)
        if isinstance(meaning, Value) and (unsettled or node.id in ("__debug__", "__name__")):
            return self.op(partial(self._of_launch, node.id, meaning), node)
        if isinstance(meaning, GlobalVariable) and meaning.module is not self.module.home:
            return self.op(partial(meaning.read_copy, holder=self.module.home), node)
        if node.id == "__file__" and variable is None:
            otherwise = partial(_evaluate, self.unknown(node.id, node))
            return self.op(partial(stubs.own_path, self.module, otherwise), node)
        return self.unknown(node.id, node) if meaning is None else self.denote(meaning, node)

    def _of_launch(self, name: str, under_test: Value, m: Machine) -> Value:
        """Reads `__name__`, `__debug__` or a name with a placeholder.

        A row gets the value that it has under test. A proof must allow for the code to run as a
        script, with `-O`, or in the middle of its import.
        """
        if not m.proving:
            return under_test
        kind = under_test.type if name.startswith("__") else ANY
        return m.unknown(name, returns=kind, raises=(), pure=True)

    def _read_attribute(self, node: ast.Attribute, m: Machine, value: Value) -> Value:
        held = objects.get_attribute(m, value, node.attr, node)
        if m.concrete and patches.is_unknown(held) and value in m.findings.patchable:
            m.findings.to_stub.append(m.findings.patchable[value])
        return held

    def attribute(self, node: ast.Attribute) -> ir.Expr:
        dotted = dotted_path(node)
        if dotted == "sys.argv":
            return self.op(stubs.command_line, node)
        if dotted in _INTERPRETER:
            unknown = self.op(partial(self._read_attribute, node), node, self.value(node.value))
            return self.op(partial(self._of_interpreter, dotted, unknown), node)
        if dotted.startswith(f"{_STDOUT}.") and isinstance(node.value, ast.Name):
            return self.op(partial(self._read_attribute, node), node, self.value(node.value))
        meaning = names.static(node)
        owner = names.static(node.value)
        if isinstance(meaning, Foreign) and not self.is_foreign_member(node):
            return self._foreign(node, meaning)
        is_member = isinstance(owner, ClassValue) and isinstance(meaning, Closure)
        is_member |= self.is_foreign_member(node)
        if meaning and not is_member and not isinstance(meaning, GlobalVariable | Foreign):
            read = self.denote(meaning, node)
        else:
            read = self.op(partial(self._read_attribute, node), node, self.value(node.value))
        if isinstance(owner, ModuleValue):
            return self._patchable(owner.module, node.attr, node, meaning, read)
        if self._is_patched_locally(node):
            name = patches.LibraryName(self.module.home, node)
            return self.op(partial(name.read, partial(_evaluate, read)), node)
        return read

    def bind(self, name: str, node: Any, value: ir.Expr) -> ir.Stmt:
        """Assign the variable that `name` is where `node` stands."""
        variable = scope_of(node).lookup(name)
        if variable is None:
            return self.unknown(f"an assignment to {name}", node, value)
        if not variable.is_local:
            stored = names.meaning(variable)
            own = isinstance(stored, GlobalVariable) and stored.variable is variable
            return self.op(stored.write, node, value) if own else literal(None)  # type: ignore[union-attr]
        if variable.in_cell:
            return self.op(_write_cell, node, ir.Load(variable.local), value)
        return ir.Store(variable.local, value)

    def assign(self, target: ast.expr, value: ir.Expr) -> list[ir.Stmt]:
        match target:
            case ast.Name(name):
                dropped = isinstance(value, ir.Const) and value.value in (NULL, UNBOUND)
                release = [self.op(partial(_release, name), target)] if dropped else []
                return [*release, self.bind(name, target, value)]
            case ast.Attribute() if self._is_patched_locally(target):
                return [self.op(patches.LibraryName(self.module.home, target).write, target, value)]
            case ast.Attribute(owner, name):
                return [self.op(partial(_set_attribute, name), target, value, self.value(owner))]
            case ast.Subscript(owner, key):
                return [self.op(_set_item, target, value, self.value(owner), self.value(key))]
            case ast.Starred(inner):
                return self.assign(inner, value)
        assert isinstance(target, ast.Tuple | ast.List)
        stars = [at for at, each in enumerate(target.elts) if isinstance(each, ast.Starred)]
        unpack = partial(_unpack, len(target.elts), stars[0] if stars else None)
        whole = self.temporary()
        steps: list[ir.Stmt] = [ir.Store(whole, self.op(unpack, target, value))]
        for index, each in enumerate(target.elts):
            steps += self.assign(
                each, self.op(library.get_item, each, ir.Load(whole), literal(index))
            )
        return steps

    def update(
        self, target: ast.expr, model: Callable[..., Any], operand: ir.Expr
    ) -> list[ir.Stmt]:
        """`target += operand`, with the target's own operands evaluated once."""
        if isinstance(target, ast.Name):
            new = self.op(model, target, self.name(target), operand)
            return self.assign(target, self.noted("update", target, new))
        assert isinstance(target, ast.Attribute | ast.Subscript)
        parts = (
            [target.value, target.slice] if isinstance(target, ast.Subscript) else [target.value]
        )
        kept = [ir.Store(self.temporary(), self.value(each)) for each in parts]
        held = [ir.Load(each.name) for each in kept]
        read: Callable[..., Any] = library.get_item
        write: Callable[..., Any] = _set_item
        if isinstance(target, ast.Attribute):
            read, write = (
                partial(self._read_attribute, target),
                partial(_set_attribute, target.attr),
            )
        new = self.op(model, target, self.op(read, target, *held), operand)
        return [*kept, self.op(write, target, self.noted("update", target, new), *held)]

    def delete(self, target: ast.expr) -> list[ir.Stmt]:
        if isinstance(target, ast.Tuple | ast.List):
            return [step for each in target.elts for step in self.delete(each)]
        if isinstance(target, ast.Subscript):
            owner, key = self.value(target.value), self.value(target.slice)
            return [self.op(library.delete_item, target, owner, key)]
        check = [self.name(target)] if isinstance(target, ast.Name) else []
        return [*check, *self.assign(target, ir.Const(UNBOUND))]
