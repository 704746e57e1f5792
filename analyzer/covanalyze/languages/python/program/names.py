"""What a name or a dotted name denotes, as far as that is settled before anything runs."""

import ast
from typing import TypeAlias

from covanalyze.languages.python import library
from covanalyze.languages.python.program import classes, functions, names
from covanalyze.languages.python.program.bindings import live_bindings, stores_through_module
from covanalyze.languages.python.program.modules import ModuleValue, module_value, program_of
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.program.values import DeclaredVariable, Foreign, Readable
from covanalyze.languages.python.source import optional_imports
from covanalyze.languages.python.source.project import Module, module_of, per_module
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    Variable,
    parent,
    scope_of,
    variable_of,
)
from covanalyze.symbolic.values import Value

# None: only a run can tell.
Meaning: TypeAlias = Value | Readable | Foreign | None
_RENAMED = {"typing_extensions": "typing"}


def _module(importer: "Module", dotted: str, level: int = 0) -> Meaning:
    if found := importer.find(dotted, level):
        return module_value(found)
    known = None if level else library.module(_RENAMED.get(dotted, dotted))
    return known or Foreign("." * level + dotted, importer.is_private(dotted, level))


def source_of(alias: ast.alias) -> Meaning:
    """The module that must be found for this import to succeed."""
    statement, importer = parent(alias), module_of(alias)
    if isinstance(statement, ast.Import):
        return _module(importer, alias.name)
    return _module(importer, statement.module or "", statement.level)


@per_module
def import_paths(module: "Module") -> dict[str, str]:
    """For each name that an import binds, the dotted name of what that is."""
    found: dict[str, str] = {}
    for node in ast.walk(module.tree):
        if isinstance(node, ast.ImportFrom):
            source = "." * node.level + (f"{node.module}." if node.module else "")
            found |= {each.asname or each.name: source + each.name for each in node.names}
        elif isinstance(node, ast.Import):
            for each in node.names:
                bound = each.asname or each.name.partition(".")[0]
                found[bound] = each.name if each.asname else bound
    return found


def is_plain_import(alias: ast.alias) -> bool:
    """Whether this import, inside a function, has no outside effect as far as is in sight."""
    loaded = (each for each in (source_of(alias), imported(alias)) if isinstance(each, ModuleValue))
    plans = (each.module.import_plan for each in loaded)
    return not any(plan.refused or plan.stubs for plan in plans)


def loads_a_file(alias: ast.alias) -> bool:
    """Whether this import runs a file of the project that a test has not loaded before its call."""
    home = module_of(alias)
    loaded = (home.project.analysed or home).import_plan.loaded
    named = (each for each in (source_of(alias), imported(alias)) if isinstance(each, ModuleValue))
    return any(not each.module.is_dependency and each.module.path not in loaded for each in named)


def imported(alias: ast.alias) -> Meaning:
    if isinstance(parent(alias), ast.ImportFrom):
        source = source_of(alias)
        found = member(source, alias.name)
        in_library = isinstance(source, Value) and library.dotted_name(source)
        return found or (library.kinds.Named(f"{in_library}.{alias.name}") if in_library else None)
    if alias.asname:
        return source_of(alias)
    return _module(module_of(alias), alias.name.partition(".")[0])


def meaning(variable: Variable) -> Meaning:
    known = program_of(module_of(variable.scope)).meanings
    if variable not in known:
        known[variable] = None  # imports may go round in a circle
        known[variable] = _meaning(variable) or None
    return known[variable]


def _meaning(variable: Variable) -> Meaning:
    bindings = variable.bindings if variable.is_local else live_bindings(variable)
    if bindings and all(isinstance(each, ast.alias) for each in bindings):
        first, *others = map(imported, bindings)
        # `from a import x` keeps the value that `a.x` had, so it is a variable of its own.
        copy = isinstance(first, DeclaredVariable) and first.is_given
        alike = all(other == first for other in others)
        if first and not copy and alike and not stores_through_module(variable):
            return first
    if variable.is_local or not bindings:
        return None
    if chosen := _foreign_in_force(variable, bindings):
        return chosen
    for source in map(source_of, reversed(_later_stars(variable))):
        exported = isinstance(source, ModuleValue) and _exports(source.module, variable.name)
        if exported and (found := member(source, variable.name)):
            return found
    globals_ = program_of(module_of(variable.scope)).globals
    replaced = globals_.is_assigned_through_class(variable)
    if len(bindings) == 1 and not replaced and not stores_through_module(variable):
        if cls := classes.defined_by(bindings[0]):
            return cls.value
        if isinstance(bindings[0], Definition):
            function = functions.defined_by(bindings[0])
            # Whether a class has a method decides what its instances do.
            conditional = variable.scope.outer and parent(bindings[0]) is not variable.scope.node
            if not function.wrappers and not conditional:
                return function.value
    return globals_.variable(variable)


def _foreign_in_force(variable: Variable, bindings: list[ast.AST]) -> Foreign | None:
    """Such as `yaml`, after `try: import yaml` where that succeeds, whatever the handler binds.

    A proof assumes nothing of a foreign name, so it holds where the import fails too.
    """
    if len(bindings) < 2 or not any(isinstance(each, ast.alias) for each in bindings):
        return None
    taken = [each for each in bindings if not optional_imports.is_skipped(each)]
    found = {imported(each) if isinstance(each, ast.alias) else None for each in taken}
    only = found.pop() if len(found) == 1 else None
    return only if isinstance(only, Foreign) and not stores_through_module(variable) else None


def _exports(module: "Module", name: str) -> bool:
    listed = module.scope.variables.get("__all__")
    if listed is None:
        return not name.startswith("_")
    return any(
        isinstance(node, ast.Constant) and node.value == name
        for mention in [*listed.bindings, *listed.uses]
        for node in ast.walk(parent(mention))
    )


def _starred(module: "Module", name: str, seen: tuple["Module", ...] = ()) -> Meaning:
    """What `from ... import *` brought in under this name."""
    for alias in reversed(module.scope.all(ast.alias)):
        source = source_of(alias) if alias.name == "*" else None
        found: Meaning = None
        if isinstance(source, ModuleValue):
            other = source.module
            if other not in seen and _exports(other, name):
                variable = other.scope.variables.get(name)
                found = meaning(variable) if variable else _starred(other, name, (*seen, module))
        elif isinstance(source, Value) and name[0] != "_":
            found = library.member(source, name)
            unseen = isinstance(found, Value) and library.kinds.is_opaque(found)
            found = None if unseen and library.builtin(name) else found
        if found:
            return found
    return None


def _later_stars(variable: Variable) -> list[ast.alias]:
    """The imports of `*` after the variable's last assignment."""
    last = max(each.lineno for each in variable.bindings)
    aliases = () if variable.scope.outer else variable.scope.all(ast.alias)
    return [each for each in aliases if each.name == "*" and each.lineno > last]


def may_be_overridden(variable: Variable) -> bool:
    """Whether a later `import *` from outside the project may replace it."""
    return any(not isinstance(source_of(each), ModuleValue) for each in _later_stars(variable))


def may_be_overridden_unseen(variable: Variable) -> bool:
    """Whether a later `from local_settings import *` may replace it, that file being unseen."""
    hidden = optional_imports.accelerators(module_of(variable.scope))
    stars = (each for each in _later_stars(variable) if parent(each) not in hidden)
    return variable.name[0] != "_" and any(isinstance(source_of(each), Foreign) for each in stars)


def member(owner: Meaning, name: str) -> Meaning:
    if isinstance(owner, Foreign):
        return owner._replace(dotted=f"{owner.dotted}.{name}")
    if isinstance(owner, ModuleValue):
        variable = owner.module.scope.variables.get(name)
        found = meaning(variable) if variable else _starred(owner.module, name)
        inner = None if found else owner.module.submodule(name)
        if not (found or inner) and owner.module.is_package and owner.module.is_private(name, 1):
            return Foreign(f"{owner.module.name}.{name}", is_private=True)
        return module_value(inner) if inner else found
    if isinstance(owner, classes.ClassValue):
        return owner.cls.static_member(name)
    return library.member(owner, name) if isinstance(owner, Value) else None


def global_meaning(module: "Module", name: str) -> Meaning:
    variable = module.scope.variables.get(name)
    if variable and variable.bindings:
        return meaning(variable)
    if name == "__name__":
        return library.constant(module.name)
    return _starred(module, name) or library.builtin(name)


def static(node: ast.AST | None) -> Meaning:
    """What a name or a dotted name denotes. None if only a run can tell."""
    if isinstance(node, ast.Attribute):
        return member(static(node.value), node.attr)
    if not isinstance(node, ast.Name):
        return None
    variable = variable_of(node)
    if variable and variable.is_local:
        return meaning(variable)
    # Until a class body binds a name, it is still the module's.
    if variable and variable.scope.outer and any(b.lineno < node.lineno for b in variable.bindings):
        return meaning(variable)
    return global_meaning(module_of(node).home, node.id)


def aliased(declared: DeclaredVariable) -> Meaning:
    """What the variable is another name for, if all that binds it is one `name = other.name`."""
    first, *others = declared.variable.bindings
    statement = parent(first)
    is_plain = isinstance(statement, ast.Assign) and scope_of(first) is declared.scope
    found = static(statement.value) if is_plain and not others and declared.is_steady else None
    return None if isinstance(found, Readable) else found


def settled(node: ast.AST | None) -> Value | Foreign | None:
    """As `static`, with a variable that never changes replaced by its value."""
    found = static(node)
    if isinstance(found, Readable):
        return found.imported_value if found.is_steady else None
    return found


def dotted(node: ast.AST | None) -> str:
    """The name of a library's or another package's object, such as `functools.wraps`; else ""."""
    found = static(node)
    if isinstance(found, DeclaredVariable):  # the first of several attempts to import it
        first = found.variable.bindings[0]
        found = imported(first) if isinstance(first, ast.alias) else None
    if isinstance(found, Foreign):
        return found.dotted
    return (library.dotted_name(found) if isinstance(found, Value) else None) or ""


def class_named(node: ast.AST | None) -> "classes.UserClass | None":
    found = static(node)
    return found.cls if isinstance(found, classes.ClassValue) else None


def callee(call: ast.Call) -> "tuple[functions.Def, int] | None":
    """The definition that a call most likely runs, and how many parameters come ready bound."""
    found, func = static(call.func), call.func
    variable = variable_of(func)
    if isinstance(found, Closure) and isinstance(found.function, functions.Def):
        return found.function, 0
    if variable and variable.bindings and isinstance(variable.bindings[-1], Definition):
        return functions.defined_by(variable.bindings[-1]), 0
    cls, name = (found.cls, "__init__") if isinstance(found, classes.ClassValue) else (None, "")
    if cls is None and isinstance(func, ast.Attribute):
        cls, name = class_named(func.value) or functions.class_of_receiver(func.value), func.attr
    method = cls.method(name) if cls else _inherited(func)
    return (method, method.kind != "static") if method else None


def _inherited(func: ast.expr) -> "functions.Def | None":
    """The method that `super().name` most likely is."""
    match func:
        case ast.Attribute(ast.Call(ast.Name("super")), name):
            method = scope_of(func).function.node
            owner = functions.defined_by(method).owner if isinstance(method, Definition) else None
            later = owner.lineage[1:] if owner else ()
            return next((each.method(name) for each in later if name in each.variables), None)
    return None


def receiving(argument: ast.AST) -> "tuple[functions.Def, str] | None":
    """The function and the parameter that this argument of a call goes to."""
    above = parent(argument)
    call = parent(above) if isinstance(above, ast.keyword) else above
    found = callee(call) if isinstance(call, ast.Call) else None
    if found is None:
        return None
    function, skipped = found
    if isinstance(above, ast.keyword):
        return (function, above.arg) if above.arg and above.arg in function.locals_in else None
    index = call.args.index(argument) + skipped if argument in call.args else len(function.plain)
    if index < len(function.plain) and function.plain[index].role == "positional":
        return function, function.plain[index].name
    return None


_MOST_ALIASES = 8


def definition(node: ast.expr) -> ast.expr:
    """The expression that a variable was assigned, if it has only that one. Else the node."""
    for _ in range(_MOST_ALIASES):
        found = names.static(node)
        for _ in range(_MOST_ALIASES):
            if not isinstance(found, DeclaredVariable) or len(found.assignments) != 1:
                return node
            binding = found.assignments[0]
            if not isinstance(binding, ast.alias):
                break
            found = names.imported(binding)
        statement = parent(binding)
        if not isinstance(binding, ast.Name) or not getattr(statement, "value", None):
            return node
        node = statement.value
    return node
