"""How a module uses a name from another package, and so what rows do with that name."""

import ast

from covanalyze.languages.python import library
from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.program import dependencies, names
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.modules import ModuleValue
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.program.values import DeclaredVariable
from covanalyze.languages.python.source.project import Module, module_of, per_module
from covanalyze.languages.python.syntax.scopes import parent, variable_of
from covanalyze.symbolic.values import Value

# A dependency's function or class is followed only if it is this small.
_MOST_STATEMENTS = 12
_MOST_METHODS = 6


def dotted_path(node: ast.AST) -> str:
    """The dotted name of something in a library, whether or not it is modelled."""
    if isinstance(node, ast.Attribute):
        return names.dotted(node) or f"{dotted_path(node.value)}.{node.attr}"
    return names.dotted(node)


def _classes_in(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.ExceptHandler(type=ast.expr() as caught):
            return [caught]
        case ast.Raise(exc=ast.Call(func=made) | made) if made:
            return [made] if ast.unparse(made).rpartition(".")[2][:1].isupper() else []
        case ast.Call(ast.Name("isinstance" | "issubclass"), [_, classes]):
            return [classes]
        case ast.Call(ast.Name("suppress") | ast.Attribute(attr="suppress"), caught):
            return [*caught]
        case ast.MatchClass(cls):
            return [cls]
    return []


def _can_be_imported(module: Module, node: ast.AST, dotted: str) -> bool:
    """Not so a class from an optional package: a test has only a mock of that."""
    while isinstance(node, ast.Attribute):
        node = node.value
    if dotted[0] == "." or library.effects.is_standard(dotted):
        return dotted[0] != "."
    is_installed = dependencies.is_installed(module, dotted)
    bindings = getattr(variable_of(node), "bindings", ())
    is_optional = any(isinstance(parent(parent(each)), ast.Try) for each in bindings)
    is_local = getattr(variable_of(node), "is_local", False)
    return not (is_optional and is_local) and (
        is_installed or (is_installed is None and not is_optional)
    )


@per_module
def class_uses(module: Module) -> dict[str, bool]:
    """The dotted names that it catches, raises or tests for. A mock would not do for these.

    Each comes with whether it is surely an exception.
    """
    found: dict[str, bool] = {}
    for node in ast.walk(module.tree) if not module.is_dependency else ():
        pending = _classes_in(node)
        for each in pending:
            pending += getattr(each, "elts", ())
            pending += [each.left, each.right] if isinstance(each, ast.BinOp) else ()
            if (dotted := dotted_path(each)) and _can_be_imported(module, each, dotted):
                is_raised = isinstance(node, ast.ExceptHandler | ast.Raise)
                found[dotted] = is_raised or found.get(dotted, False)
    return found


def is_plain_module(node: ast.AST) -> bool:
    """Whether it is a name that `import name` binds. Not so for an optional package that is not
    installed: a test can patch nothing in that, and gives the name itself a mock."""
    variable = variable_of(node)
    first = variable.bindings[0] if variable and variable.bindings else None
    if not (variable and isinstance(first, ast.alias) and isinstance(parent(first), ast.Import)):
        return False
    is_optional = isinstance(parent(parent(first)), ast.Try) and not variable.is_local
    if not is_optional or library.effects.is_standard(first.name):
        return True
    return dependencies.is_installed(module_of(first), first.name) is not False


def is_module(module: Module, node: ast.AST, dotted: str) -> bool:
    """Whether the name is that of a module, whose members are patched one by one."""
    if facts.is_module(dotted) or is_plain_module(node):
        return True
    if dotted.rpartition(".")[2][:1].isupper():
        return False
    return isinstance(dependencies.declaration(module, dotted), ModuleValue)


def _is_small(cls: UserClass) -> bool:
    methods = [name for each in cls.lineage for name in each.variables if each.method(name)]
    return cls.is_understood and not cls.is_abstract and len(methods) <= _MOST_METHODS


def followable(module: Module, dotted: str) -> Value | None:
    """What the installed source has under this name, if it is a constant or is worth following."""
    found = dependencies.declaration(module, dotted)
    if isinstance(found, DeclaredVariable):
        literal = all(
            isinstance(getattr(parent(it), "value", None), ast.Constant | ast.UnaryOp)
            for it in found.assignments
        )
        value = found.imported_value if literal and found.is_steady else None
        return (
            value
            if value and library.kinds.scalar(value) not in (library.kinds.MISSING, None)
            else None
        )
    if isinstance(found, ClassValue):
        is_readable = not found.cls.module.is_type_stub and not found.cls.exception_bases
        return found if is_readable and (found.cls.is_enum or _is_small(found.cls)) else None
    if isinstance(found, Closure) and isinstance(function := found.function, Def):
        size = sum(isinstance(each, ast.stmt) for each in function.scope.nodes)
        return found if size <= _MOST_STATEMENTS and not function.module.is_type_stub else None
    return found if isinstance(found, Value) and library.real_class(found) else None
