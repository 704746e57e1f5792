"""What the project's source shows of a name: that it is a constant, a helper, a logger."""

import ast
import re
from collections.abc import Iterator
from functools import cache, cached_property

from covanalyze.languages.python.library import effects
from covanalyze.languages.python.program import classes, functions, names
from covanalyze.languages.python.program.bindings import owner_name, stores_through_module
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.program.values import DeclaredVariable
from covanalyze.languages.python.source.index import Index
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.source.stores import last_name
from covanalyze.languages.python.syntax.scopes import (
    Variable,
    is_called,
    parent,
    scope_of,
    statement_of,
    variable_of,
)

_PROPERTY = re.compile(
    r"@[\w.]*(?:[pP]roperty|reify|_attr)\b(?:(?!\bdef ).)*?\bdef (\w+)|(\w+) *= *[\w.]*property\(",
    re.DOTALL,
)
_ITERATOR_TYPE = re.compile(r"\b(Iterator|Iterable|Generator|\w*IO)\b")
_ITERATOR_MAKER = re.compile(r"iter|map|filter|zip|enumerate|reversed|open|(itertools|csv)\..*")
_LOGGER = re.compile(r"_*(log|logger)", re.IGNORECASE)
_LOGGER_PACKAGES = ("logging", "loguru", "structlog")


def as_written(name: str, node: ast.AST) -> str:
    """An attribute's name before the class around the node has mangled it."""
    owner = f"_{scope_of(node).class_name}"
    return name.removeprefix(owner) if len(owner) > 1 and name.startswith(f"{owner}__") else name


def is_bound_once(variable: Variable) -> bool:
    return len(variable.bindings) == 1 and not stores_through_module(variable)


def _assigned(variable: Variable) -> ast.expr | None:
    """The value of the one plain statement that binds it."""
    statement = parent(variable.bindings[0]) if is_bound_once(variable) else None
    is_plain = isinstance(statement, ast.Assign | ast.AnnAssign)
    return (
        statement.value
        if statement and is_plain and parent(statement) is variable.scope.node
        else None
    )


def _is_literal(node: ast.expr | None, depth: int = 0) -> bool:
    match node:
        case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant()):
            return True
        case ast.Tuple(items):
            return all(_is_literal(each, depth) for each in items)
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult(), right):
            return _is_literal(left, depth) and _is_literal(right, depth)
    found = names.static(node) if depth < 4 else None
    return isinstance(found, DeclaredVariable) and bool(constant(found.variable, depth + 1))


def is_literal(node: ast.expr) -> bool:
    """Whether it has the same immutable value whenever it is evaluated."""
    return _is_literal(node)


def constant(variable: Variable, depth: int = 0) -> ast.expr | None:
    """The literal that a module's or a class's variable always holds."""
    value, owner = _assigned(variable), variable.scope.node
    if isinstance(owner, ast.ClassDef):
        cls = classes.defined_by(owner)
        # An enum or a data model makes something else of what its body assigns.
        if not (cls and cls.is_exact and variable.name.isupper()) or cls.is_enum or cls.data_model:
            return None
        if isinstance(parent(value) if value else None, ast.AnnAssign) and cls.decorators:
            return None
    is_fixed = _is_literal(value, depth) and not names.may_be_overridden(variable)
    return value if is_fixed and _is_never_stored(variable) else None


def _is_never_stored(variable: Variable) -> bool:
    """By its name, or by a `setattr` on its module or class that is in sight."""
    module, owner = module_of(variable.scope), owner_name(variable.scope)
    if module.index.gap or module.stores.own_namespace or any(module.stores_to(variable.name)):
        return False
    if variable.scope.outer and (module.stores.class_stores or module.index.sets_any_class):
        return False
    is_set_here = owner in module.stores.held and module.stores.computed
    return not (is_set_here or module.index.is_set_by_name(owner, module.path))


def may_be_iterator(node: ast.expr) -> bool:
    """Whether the source shows that it may be one, which `in` then uses up."""

    def shows(origin: ast.AST | None) -> bool:
        if isinstance(origin, ast.arg):
            hint = ast.unparse(origin.annotation) if origin.annotation else ""
            return bool(_ITERATOR_TYPE.search(hint))
        if not isinstance(origin, ast.Call):
            return isinstance(origin, ast.GeneratorExp)
        called = names.static(origin.func)
        if isinstance(called, Closure) and isinstance(called.function, Def):
            return called.function.is_generator
        return bool(_ITERATOR_MAKER.fullmatch(names.dotted(origin.func)))

    variable = variable_of(node)
    bindings = variable.bindings if variable else ()
    origins = (
        it if isinstance(it, ast.arg) else getattr(parent(it), "value", None) for it in bindings
    )
    return any(map(shows, (node, *origins)))


def is_logger(node: ast.expr) -> bool:
    """By its origin, or by its name if nothing in sight says what it is."""
    made = names.definition(node)
    maker = made.func if isinstance(made, ast.Call) else made
    if names.dotted(maker).partition(".")[0] in _LOGGER_PACKAGES:
        return True
    if not _LOGGER.fullmatch(last_name(node)):
        return False
    variable = variable_of(node)
    origins: list[ast.expr | None] = [maker]
    if isinstance(node, ast.Attribute):
        stores = module_of(node).attributes.get(node.attr, ())
        origins += [_origin(each) for each in stores if isinstance(each.ctx, ast.Store)]
    elif variable and variable.is_local:
        origins += map(_origin, variable.bindings)
    return not any(map(names.class_named, origins))


def _origin(binding: ast.AST) -> ast.expr | None:
    """What may name the class of the value that is assigned."""
    if isinstance(binding, ast.arg):
        return binding.annotation
    value = getattr(parent(binding), "value", None)
    passed = variable_of(value) if value else None
    if passed and passed.bindings and isinstance(passed.bindings[0], ast.arg):
        return passed.bindings[0].annotation
    return value.func if isinstance(value, ast.Call) else None


def logs(call: ast.Call) -> bool:
    func = call.func
    if not isinstance(func, ast.Attribute):
        return False
    return (effects.is_logging(func.attr) or func.attr == "trace") and is_logger(func.value)


def class_of_self(node: ast.expr) -> classes.UserClass | None:
    """The class of the method whose receiver this name is, if it is never assigned."""
    variable = variable_of(node)
    return functions.class_of_receiver(node) if variable and len(variable.bindings) == 1 else None


def _is_initial(access: ast.Attribute) -> bool:
    """Whether it is a store to `self` in an `__init__`."""
    is_initializer = getattr(scope_of(access).node, "name", "") == "__init__"
    is_store = isinstance(access.ctx, ast.Store)
    return is_initializer and is_store and class_of_self(access.value) is not None


def _stores_in_initializers(cls: classes.UserClass, name: str) -> Iterator[ast.Attribute]:
    for each in cls.lineage:
        stores = filter(_is_initial, each.module.attributes.get(name, ()))
        yield from (store for store in stores if class_of_self(store.value) is each)


def surely_has(cls: classes.UserClass, name: str) -> bool:
    """Whether each instance has the field, once it is initialized."""
    stores = _stores_in_initializers(cls, name)
    is_assigned = any(parent(statement_of(each)) is scope_of(each).node for each in stores)
    return is_assigned or (name in cls.declared_fields and bool(cls.decorators or cls.data_model))


class Evidence:
    """The questions that need a search of the whole project. Its tests are left out."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self.is_stable = cache(self._is_stable)

    def _texts(self, word: str) -> list[str]:
        found = self._index.mentioning(word).items()
        return [text for path, text in found if not self._index.is_test(path)]

    def _count(self, word: str, pattern: str) -> int:
        return sum(len(re.findall(pattern, text, re.MULTILINE)) for text in self._texts(word))

    @cached_property
    def _properties(self) -> set[str]:
        texts = self._texts("@") + self._texts("property(")
        return {"".join(each) for text in texts for each in _PROPERTY.findall(text)}

    def may_be_property(self, node: ast.Attribute) -> bool:
        """Whether reading it may run the project's code."""
        return as_written(node.attr, node) in self._properties

    def _is_extended(self, cls: classes.UserClass) -> bool:
        words = self._index.names_for(cls.simple_name)
        return any(self._count(it, rf"^\s*class \w+[^:]*?[(,.\s]{it}\b") for it in words)

    def _is_stable(self, cls: classes.UserClass, name: str) -> bool:
        """Whether `self.name` is a collaborator that stays the one that `__init__` gave it."""
        if not surely_has(cls, name) or name in self._properties or self._index.gap:
            return False
        # A mapper may fill in a field that holds data, such as an id, by reflection.
        uses = (it for each in cls.lineage for it in each.module.attributes.get(name, ()))
        if not any(isinstance(parent(it), ast.Attribute) and is_called(parent(it)) for it in uses):
            return False
        for each in cls.lineage:
            is_open = each.method("__setattr__") or each.method("__getattribute__")
            if is_open or "self.__init__" in each.module.text:
                return False
            stores = each.module.stores
            if any(store.target == "self" for store in stores.computed):
                return False
            accesses = each.module.attributes.get(name, ())
            if not all(isinstance(it.ctx, ast.Load) or _is_initial(it) for it in accesses):
                return False
        # A base class in another package may assign it, if it has that name from there.
        if cls.data_model or any(not it.startswith(("typing", "abc")) for it in _foreign(cls)):
            return False
        is_extended, own_files = self._is_extended(cls), {each.module.path for each in cls.lineage}
        return not any(
            store.forced or store.target != "self" or (is_extended and path not in own_files)
            for path, store in self._index.stores(name, lambda at: not self._index.is_test(at))
        )

    def is_never_overridden(self, cls: classes.UserClass, name: str) -> bool:
        """Whether `self.name` in this class always finds what the class itself defines."""
        if self._index.gap or self._count(
            name, rf"\.{name}\s*(?::[^=\n]+)?=(?!=)|attr\(.*['\"]{name}"
        ):
            return False
        defined = self._count(name, rf"\bdef {name}\b|^[ \t]+{name}\s*(?::[^=\n]+)?=(?!=)")
        return defined <= 1 or not self._is_extended(cls)

    def class_constant(self, node: ast.Attribute) -> ast.expr | None:
        """The literal that `self.NAME` always is."""
        cls = class_of_self(node.value)
        variable = cls.variables.get(node.attr) if cls else None
        if cls and variable and self.is_never_overridden(cls, node.attr):
            return constant(variable)
        return None

    def helper(self, func: ast.expr, cls: classes.UserClass | None) -> Def | None:
        """The plain function or method that a call of this expression certainly runs.

        `cls` is the class of `self`, if that is what it is called on.
        """
        found: object = names.static(func)
        if cls and isinstance(func, ast.Attribute):
            method = cls.method(func.attr)
            is_exact = method and self.is_never_overridden(cls, method.simple_name)
            found = method if is_exact else None
        elif isinstance(found, Closure):
            found = found.function
        if not isinstance(found, Def) or found.module.is_dependency or found.is_generator:
            return None
        is_plain = not found.is_decorated and found.kind in (
            "function",
            "method",
            "static",
            "class",
        )
        outer = scope_of(found.node)
        variable = outer.variables.get(found.simple_name)
        is_only = variable and not variable.is_local and is_bound_once(variable)
        return found if is_plain and is_only and parent(found.node) is outer.node else None


def _foreign(cls: classes.UserClass) -> list[str]:
    return [each for each in cls.outside_bases if each != "object"]


def declared_class(node: ast.Name) -> classes.UserClass | None:
    """The class with which a parameter is annotated, if it has no default and is never assigned."""
    variable = variable_of(node)
    match variable.bindings if variable else ():
        case [ast.arg(name, annotation) as only]:
            has_default = name in functions.defined_by(parent(parent(only))).default_nodes
            is_single = only not in (parent(only).vararg, parent(only).kwarg)
            return names.class_named(annotation) if is_single and not has_default else None
    return None
