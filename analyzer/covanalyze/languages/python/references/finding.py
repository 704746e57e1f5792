"""The definitions that the names, attributes and operators in some code refer to."""

import ast
from collections.abc import Iterator, Sequence
from typing import Any

from covanalyze.languages.language import Certainty, Reference
from covanalyze.languages.python.inputs import collaborators
from covanalyze.languages.python.program import classes, functions, names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.references.referents import (
    Referent,
    imported_by,
    inner_variable,
    lookups,
    referents,
    searched,
)
from covanalyze.languages.python.source.project import Module, module_of
from covanalyze.languages.python.syntax.scopes import Definition, is_called, parent, steps_up

_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
# On a receiver of unknown type, these are far more likely a built-in type's than the project's.
_BUILT_IN = frozenset(name for each in (str, bytes, list, dict, set, int) for name in dir(each))
_ARITHMETIC = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor"
_OPERATORS = " ".join(f"{name} r{name} i{name}" for name in _ARITHMETIC.split())
_TRUTH, _ITERATION, _TEXT = "bool len", "iter next aiter anext getitem", "str repr format"
_COMPARISON = "eq ne lt le gt ge hash contains"
# The special methods that may run on an object, by the node that it is a part of.
_SPECIAL: list[tuple[Any, str]] = [
    (ast.BinOp | ast.AugAssign, _OPERATORS),
    (ast.UnaryOp, f"neg pos invert {_TRUTH}"),
    (ast.Compare, _COMPARISON),
    (ast.If | ast.While | ast.IfExp | ast.BoolOp | ast.Assert, _TRUTH),
    (ast.For | ast.AsyncFor | ast.comprehension | ast.Starred | ast.YieldFrom, _ITERATION),
    (ast.FormattedValue, _TEXT),
    (ast.Subscript, "getitem setitem delitem hash eq"),
    (ast.withitem, "enter exit aenter aexit"),
    (ast.Await, "await"),
]
_BY_BUILT_IN = {
    **dict.fromkeys(("str", "repr", "format", "print"), _TEXT),
    **dict.fromkeys(("sorted", "min", "max", "set", "frozenset"), f"{_COMPARISON} {_ITERATION}"),
    **dict.fromkeys(("list", "tuple", "iter", "next", "any", "all", "enumerate"), _ITERATION),
    **{name: name for name in ("len", "hash", "abs", "int", "float", "round", "reversed")},
    **{"bool": _TRUTH, "sum": f"add radd {_ITERATION}"},
}


def references(module: Module, parts: Sequence[range]) -> Iterator[Reference]:
    for node in _expressions(module, parts):
        is_declared = _is_in_heading(node)
        for found in _used_by(node):
            is_sure = found.certainty == "sure"
            yield found._replace(certainty="declared") if is_declared and is_sure else found


def overridden(module: Module, name: str) -> Iterator[Reference]:
    """A base class may use a member that only its subclasses define."""
    *path, member = name.split(".")
    owners = [Referent("module", module)]
    variables = module.scope.variables
    for step in path:
        bindings = variables[step].bindings if step in variables else ()
        owners = [it for each in bindings for it in referents(each) if it.kind == "class"]
        variables = dict(owners[-1].of.variables) if owners else {}
    for base in (each for owner in owners for each in searched(owner)[1:]):
        yield Reference(base.module.path, f"{base.name}.{member}", is_virtual=True)


def _expressions(module: Module, parts: Sequence[range]) -> Iterator[ast.expr]:
    pending: list[ast.AST] = [module.tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt):
            span = module.span([*getattr(node, "decorator_list", ()), node][0], node)
            if not any(each.start < span.end and span.start < each.stop for each in parts):
                continue
        elif isinstance(node, ast.Name | ast.Attribute | ast.Call):
            start = module.span(node).start
            yield from [node] * any(start in each for each in parts)
        pending += ast.iter_child_nodes(node)


def _is_in_heading(node: ast.AST) -> bool:
    """Whether it stands in a function's or a class's statement, but not in its body."""
    inner, above = next(it for it in steps_up(node) if isinstance(it[1], ast.stmt))
    return isinstance(above, Definition | ast.ClassDef) and inner not in above.body


def _is_annotation(node: ast.AST) -> bool:
    """Whether it only names a type, unlike `get_user` in `Annotated[User, Depends(get_user)]`."""
    for inner, above in steps_up(node):
        if inner in (getattr(above, "annotation", None), getattr(above, "returns", None)):
            return True
        if isinstance(above, ast.Call | ast.stmt):
            break
    return False


def _used_by(node: ast.expr) -> Iterator[Reference]:
    stands_for = referents(node)
    is_type = _is_annotation(node)
    if is_type and all(each.kind in ("class", "outside", "module") for each in stands_for):
        return
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
        yield from _of_name(node)
    elif isinstance(node, ast.Attribute):
        for owner in referents(node.value):
            yield from _of_attribute(owner, node)
    for each in () if is_type else stands_for:
        if each.kind == "class" and not isinstance(parent(node), ast.Attribute):
            yield from _of_class(each.of, node)
        elif each.kind in ("instance", "items") and each.of:
            for name in _special_methods(node):
                yield from _of_member(each._replace(kind="instance"), f"__{name}__", node)


def _of_name(node: ast.Name) -> Iterator[Reference]:
    variable, module = inner_variable(node), module_of(node)
    found = imported_by(variable) if variable else lookups(module, node.id)
    yield from (Reference(home.path, name) for home, name in found)
    is_accessor = getattr(parent(node), "attr", "") in ("setter", "deleter")
    if variable and not is_accessor and (owners := functions.enclosing_classes(variable.scope)):
        yield Reference(module.path, ".".join([*owners, variable.name]))


def _of_attribute(owner: Referent, node: ast.Attribute) -> Iterator[Reference]:
    name = node.attr
    if owner.kind == "module":
        yield from (Reference(home.path, own) for home, own in lookups(owner.of, name))
    elif searched(owner):
        yield from _of_member(owner, name, node)
        if owner.of.is_enum and name in ("value", "_value_"):
            yield from _of_variables(owner.of, "sure")
    elif owner.kind == "unknown" and isinstance(node.ctx, ast.Load):
        yield from _guessed(node)


def _guessed(node: ast.Attribute) -> Iterator[Reference]:
    """Where its type is not declared, a row's object is of a class that the module has in sight."""
    if node.attr in _BUILT_IN:
        return
    for cls in classes.visible_in(module_of(node)):
        if node.attr in cls.attribute_names():
            for found in _of_member(Referent("instance", cls, is_injected=True), node.attr, node):
                is_sure = found.certainty == "sure"
                yield found._replace(certainty="possible") if is_sure else found
    if is_called(node):
        yield Reference(None, node.attr, "unresolved")


def _as_written(name: str, cls: UserClass) -> str:
    prefix = f"_{cls.simple_name.lstrip('_')}"
    return name.removeprefix(prefix) if name.startswith(f"{prefix}__") else name


def _of_member(owner: Referent, name: str, node: ast.expr) -> Iterator[Reference]:
    cls: UserClass = owner.of
    is_mocked = owner.is_injected and collaborators.is_mocked(cls, module_of(node))
    certainty: Certainty = "mocked" if is_mocked else "sure"
    is_store = isinstance(getattr(node, "ctx", None), ast.Store) and isinstance(node, ast.Attribute)
    for each in searched(owner):
        path, whole = each.module.path, f"{each.name}.{_as_written(name, each)}"
        variable = each.variables.get(name)
        defs = [it for it in (variable.bindings if variable else ()) if isinstance(it, Definition)]
        if not defs and (not is_store or isinstance(parent(node), ast.AugAssign)):
            yield Reference(path, whole, certainty)  # a constructor may assign it
        for function in map(functions.defined_by, defs):
            if isinstance(parent(node), ast.AugAssign) or is_store == (function.kind == "setter"):
                yield Reference(path, whole, certainty, function.span.start)
        if variable:
            break
        if isinstance(node, ast.Attribute) and name not in cls.field_uses:
            yield Reference(path, each.name, certainty)  # its heading says where to look next
    if owner.kind != "super" and not is_store:
        whole, certainty = f"{cls.name}.{name}", "mocked" if is_mocked else "possible"
        yield Reference(cls.module.path, whole, certainty, is_virtual=True)
    if is_mocked and "typing.Protocol" in cls.outside_bases:  # no class need name it as a base
        yield Reference(None, name, "mocked")


def _of_variables(cls: UserClass, certainty: Certainty) -> Iterator[Reference]:
    for each in cls.lineage:
        for variable in each.variables.values():
            if not any(isinstance(it, Definition) for it in variable.bindings):
                yield Reference(each.module.path, f"{each.name}.{variable.name}", certainty)


def _of_class(cls: UserClass, node: ast.expr) -> Iterator[Reference]:
    """A class that is passed on, as in `Depends(Pager)`, is most likely called."""
    yield from (Reference(each.module.path, each.name) for each in cls.lineage)
    above = parent(node)
    callee = names.dotted(above.func) if isinstance(above, ast.Call) else ""
    is_only_tested = callee in ("isinstance", "issubclass", "super") or isinstance(
        above, ast.ClassDef | ast.ExceptHandler | ast.MatchClass
    )
    if is_only_tested or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)):
        return
    certainty: Certainty = "sure" if is_called(node) else "possible"
    called = [cls.method(name) for name in _CONSTRUCTORS]
    if collaborators.holds_data(cls):
        yield from _of_variables(cls, certainty)
    if cls.data_model:
        methods = filter(None, map(cls.method, sorted(cls.attribute_names())))
        called += [each for each in methods if _is_validator(each)]
    for each in filter(None, called):
        yield Reference(each.module.path, each.name, certainty)


def _is_validator(method: functions.Def) -> bool:
    marks = (functions.decorator_name(each) or ast.unparse(each) for each in method.decorators)
    return any("validat" in each for each in marks) or method.simple_name.endswith("post_init")


def _special_methods(node: ast.expr) -> list[str]:
    above = parent(node)
    if isinstance(above, ast.Call):
        found = "call" if is_called(node) else _BY_BUILT_IN.get(names.dotted(above.func), "")
    else:
        found = next((each for kind, each in _SPECIAL if isinstance(above, kind)), "")
    return found.split()
