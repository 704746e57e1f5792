"""Reading and assigning variables, attributes and items."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Unsupported
from covanalyze.ir.uninterpreted import Effect, Operation, Sort
from covanalyze.languages.common.comparing import Translation
from covanalyze.languages.python import library
from covanalyze.languages.python.comparing import evidence, operations
from covanalyze.languages.python.program import classes, names
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.modules import ModuleValue
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.program.values import DeclaredVariable, Foreign
from covanalyze.languages.python.source.project import Module, module_of
from covanalyze.languages.python.source.stores import last_name
from covanalyze.languages.python.syntax.scopes import Scope, Variable, parent, scope_of, variable_of
from covanalyze.symbolic.values import Value

# These can see the names of a function's locals.
_INTROSPECTION = {"locals", "eval", "exec", "_getframe", "currentframe", "f_locals", "f_back"}
_COMPUTED_LOOKUPS = {"getattr", "globals", "import_module", "__import__", "methodcaller"}


def imported_as(alias: ast.alias) -> Hashable:
    statement, module = parent(alias), module_of(alias)
    level = getattr(statement, "level", 0)
    source = getattr(statement, "module", None), level, module.name if level else ""
    return *source, alias.name, isinstance(statement, ast.Import) and bool(alias.asname)


def _imports(module: Module, name: str) -> Iterator[ast.alias]:
    """Those that may bind the name."""
    variable = module.scope.variables.get(name)
    yield from (it for it in (variable.bindings if variable else ()) if isinstance(it, ast.alias))
    yield from (each for each in module.scope.all(ast.alias) if each.name == "*")


class Places(ABC):
    """`scopes.Variable` objects serve as the names of locals."""

    def __init__(self, shared: Translation, project: evidence.Evidence) -> None:
        self.shared = shared
        self.evidence = project
        root = shared.stack[0]
        assert isinstance(root, Def)
        self.root = root
        # The parameters of the helper being inlined that hold a `self`, with its class.
        self.receivers: dict[Variable | None, classes.UserClass] = {}
        self.is_constructing = root.simple_name in ("__init__", "__new__", "__post_init__")

    @abstractmethod
    def value(self, node: ast.expr) -> u.Expr: ...

    def enter(self, scope: Scope, given: Sequence[Variable] = ()) -> list[u.Expr]:
        """Starts a run of the scope. The locals that are `given` hold their arguments already."""
        steps: list[u.Expr] = []
        for each in scope.variables.values():
            first = u.Load(each) if each in given else u.UNBOUND
            if each.in_cell:
                steps.append(u.Store(each, u.apply(operations.CELL, *[first][: each in given])))
            elif each not in given:
                steps.append(u.Store(each, first))
        return steps

    # Reading

    def read(self, node: ast.Name | ast.Attribute) -> u.Expr:
        variable = variable_of(node)
        if variable and variable.is_local:
            cls = evidence.class_of_self(node)
            if cls and not isinstance(parent(node), ast.Attribute | ast.Return):
                self.mention_members(cls)
            held = u.Load(variable)
            return u.apply(operations.CELL_READ, held) if variable.in_cell else held
        if isinstance(node, ast.Name) or isinstance(names.static(node.value), ModuleValue):
            return self._global(node)
        if node.attr in ("value", "_value_", "label"):
            self.shared.mentions.add(u.ENUM_VALUES)
        if node.attr.isupper() and self.shared.wants_inlined(node.attr):
            found = names.static(node)
            own = evidence.constant(found.variable) if isinstance(found, DeclaredVariable) else None
            if literal := own or self.evidence.class_constant(node):
                return self.value(literal)
        return self.attribute(node, self.value(node.value))

    def mention(self, name: str, node: ast.expr) -> None:
        if name in _INTROSPECTION:
            raise Unsupported(name, node.lineno)
        self.shared.mentions.add(evidence.as_written(name, node))
        if name in _COMPUTED_LOOKUPS:
            self.shared.mentions.add(u.ANY_NAME)

    def mention_members(self, cls: classes.UserClass) -> None:
        """Unseen code that gets the class or an instance may call what is not private."""
        self.shared.mentions.update(cls.callable_names)

    def class_of_self(self, node: ast.expr) -> classes.UserClass | None:
        return self.receivers.get(variable_of(node)) or evidence.class_of_self(node)

    def attribute(self, node: ast.Attribute, owner: u.Expr) -> u.Expr:
        self.mention(node.attr, node)
        key, cls = ("attribute", node.attr), self.class_of_self(node.value)
        if self.evidence.may_be_property(node):
            return u.apply(u.action(*key), owner)
        if cls and not self.is_constructing and self.evidence.is_stable(cls, node.attr):
            return u.apply(Operation(key, sort=Sort.PRESENT), owner)
        error = operations.ATTRIBUTE_ERROR
        if isinstance(names.static(node.value), Foreign | Value):  # in a module or a class
            fails = None if names.static(node) else error
            return u.apply(Operation(key, Effect.READS, fails, sort=Sort.PRESENT), owner)
        return u.apply(Operation(key, Effect.READS, error, null_error=error), owner)

    def _global(self, node: ast.Name | ast.Attribute) -> u.Expr:
        """A name is known by what it stands for, and not by how it is imported."""
        found, name, module = names.static(node), last_name(node), module_of(node)
        key: Hashable
        if isinstance(found, DeclaredVariable):
            return self._variable(node, found.variable)
        if isinstance(found, Closure) and isinstance(found.function, Def):
            name, key = (
                found.function.simple_name,
                (found.function.module.name, found.function.name),
            )
        elif isinstance(found, classes.ClassValue):
            name, key = found.cls.simple_name, (found.cls.module.name, found.cls.name)
            is_tested = last_name(getattr(parent(node), "func", None)) == "isinstance"
            if not (is_tested or isinstance(parent(node), ast.Attribute | ast.ExceptHandler)):
                self.mention_members(found.cls)
        elif isinstance(found, ModuleValue):
            key = found.module.name
        elif isinstance(found, Foreign) and not found.dotted.startswith("."):
            name, key = found.dotted.rpartition(".")[2], found.dotted
        elif isinstance(found, Value) and library.dotted_name(found):
            name, key = names.dotted(node).rpartition(".")[2], names.dotted(node)
        elif isinstance(node, ast.Attribute):
            return self.attribute(node, self.value(node.value))
        elif found is None:
            self.mention(name, node)
            imports = tuple(map(imported_as, _imports(module, name)))
            return u.apply(Operation((module.name, name, imports), Effect.READS, u.OWN_ERROR))
        else:
            key = module.name, name, tuple(map(imported_as, _imports(module, name)))
        self.mention(name, node)
        self.mention(last_name(node), node)
        return u.apply(Operation(("global", key), sort=Sort.PRESENT))

    def _variable(self, node: ast.Name | ast.Attribute, variable: Variable) -> u.Expr:
        if self.shared.wants_inlined(variable.name) and (literal := evidence.constant(variable)):
            return self.value(literal)
        module = module_of(variable.scope)
        imports = [*_imports(module, variable.name)]
        self.mention(last_name(node), node)
        self.shared.mentions.update([variable.name, *(it.name for it in imports if it.name != "*")])
        owner = getattr(variable.scope.node, "name", "")
        assigned = (parent(each) for each in variable.bindings if isinstance(each, ast.Name))
        origins = (
            *map(imported_as, imports),
            *(ast.dump(it) for it in assigned if scope_of(it) is variable.scope),
        )
        key = "global", module.name, owner, variable.name, origins
        # Another module may assign `settings.LIMIT`. What is called through a name stays the same.
        above = parent(node)
        callee = above if isinstance(above, ast.Attribute) else node
        is_called = getattr(parent(callee), "func", None) is callee
        if (
            is_called
            and evidence.is_bound_once(variable)
            and not any(module.stores_to(variable.name))
        ):
            return u.apply(Operation(key, sort=Sort.PRESENT))
        return u.apply(Operation(key, Effect.READS))

    # Assigning

    def bind(self, variable: Variable, value: u.Expr) -> u.Expr:
        if not variable.is_local:
            name = module_of(variable.scope).name, variable.name
            return u.apply(Operation(("assign", name), Effect.ACTS), value)
        if variable.in_cell:
            return u.apply(operations.CELL_WRITE, value, u.Load(variable))
        return u.Store(variable, value)

    def assign(self, target: ast.expr, value: u.Expr) -> u.Expr:
        """The value is evaluated first."""
        match target:
            case ast.Name() if variable := variable_of(target):
                return self.bind(variable, value)
            case ast.Attribute(owner):
                return self.set_attribute(target, value, self.value(owner))
            case ast.Subscript(owner, index):
                return u.apply(u.action("set item"), value, self.value(owner), self.value(index))
            case ast.Starred(inner):
                return self.assign(inner, value)
            case ast.Tuple(items) | ast.List(items):
                stars = (isinstance(each, ast.Starred) for each in items)
                unpack, held = self.shared.kept(u.apply(u.action("unpack", *stars), value))
                parts = (u.apply(Operation(("part", at)), held) for at in range(len(items)))
                return u.do(unpack, *map(self.assign, items, parts))
        raise Unsupported("this assignment", target.lineno)

    def set_attribute(self, target: ast.Attribute, value: u.Expr, owner: u.Expr) -> u.Expr:
        self.mention(target.attr, target)
        return u.apply(u.action("set attribute", target.attr), value, owner)

    def delete(self, target: ast.expr) -> u.Expr:
        match target:
            case ast.Name() if variable := variable_of(target):
                return u.do(self.read(target), self.bind(variable, u.UNBOUND))
            case ast.Attribute(owner, name):
                self.mention(name, target)
                return u.apply(u.action("delete attribute", name), self.value(owner))
            case ast.Subscript(owner, index):
                return u.apply(u.action("delete item"), self.value(owner), self.value(index))
        raise Unsupported("this deletion", target.lineno)
