"""Which way a module's own `try: import ...` and version checks go when a test imports it.

Rows may rely on this. Proofs may not: the code must also hold where other packages are installed.
"""

import ast
import operator
import sys
from collections.abc import Callable
from typing import Any

from covanalyze.languages.python import library
from covanalyze.languages.python.source import missing
from covanalyze.languages.python.source.environment import (
    file_at,
    is_standard,
    locate,
    own_standard_library,
    python_version,
)
from covanalyze.languages.python.source.project import Module, module_of, per_module
from covanalyze.languages.python.source.stores import last_name
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    bound_name,
    parent,
    statement_of,
    steps_up,
)

_Import = ast.Import | ast.ImportFrom
_CATCHING = ("ImportError", "ModuleNotFoundError", "Exception", "BaseException")
_ORDERINGS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def _catches_import_error(handler: ast.ExceptHandler) -> bool:
    caught = getattr(handler.type, "elts", [handler.type])
    return handler.type is None or any(last_name(each) in _CATCHING for each in caught)


def _absolute(module: Module, statement: ast.ImportFrom) -> str:
    around = module.name.split(".")[: module.is_package - statement.level or None]
    return ".".join(filter(None, [*(around if statement.level else ()), statement.module]))


def _is_compiled(module: Module, dotted: str) -> bool:
    if is_standard(dotted):
        return dotted.startswith("_") and locate(dotted, [own_standard_library()]) is None
    found = locate(dotted, module.roots)
    found = found or (module.environment.locate(dotted) if module.environment else None)
    return found is not None and found.path.suffix != ".py"


def _has_python_version(module: Module, alias: ast.alias) -> bool:
    """Whether the module itself defines what this import would bind."""
    variables = module.scope.variables
    named = [variables[it] for it in variables if bound_name(alias) in (it, "*")]
    return any(
        isinstance(each, Definition | ast.ClassDef)
        and (alias.name != "*" or each.lineno < alias.lineno or _is_fallback(each))
        for variable in named
        for each in variable.bindings
    )


def _is_fallback(node: ast.AST) -> bool:
    return isinstance(parent(node), ast.ExceptHandler)


@per_module
def accelerators(module: Module) -> dict[ast.stmt, str]:
    """The optional imports by which compiled code would take the place of the code under test, as
    `_datetime` does in `datetime.py`, with each one's module. The tests make them fail."""
    attempts = (each for each in module.tree.body if isinstance(each, ast.Try))
    return {
        statement: _absolute(module, statement)
        for attempt in (attempts if module.is_under_test else ())
        if any(map(_catches_import_error, attempt.handlers))
        for statement in attempt.body
        if isinstance(statement, ast.ImportFrom)
        if any(_has_python_version(module, each) for each in statement.names)
        if _is_compiled(module, _absolute(module, statement))
    }


def _is_complete(installed: Module) -> bool:
    """Whether the packages that it imports unconditionally are there. An optional part of a
    package, such as a back end, may need one that was not installed with it."""
    return not any(
        missing.failure(installed, dotted, installed.path, statement.lineno)
        for statement in installed.tree.body
        if isinstance(statement, _Import)
        for dotted, level in missing.named_modules(statement)
        if not level
    )


def _binds_for_sure(installed: Module, name: str) -> bool:
    bindings = getattr(installed.scope.variables.get(name), "bindings", ())
    is_plain = (parent(statement_of(each)) is installed.tree for each in bindings)
    return (
        name == "*" or any(is_plain) or bool((it := installed.submodule(name)) and _is_complete(it))
    )


def _succeeds_on_another_version(module: Module, dotted: str, name: str) -> bool | None:
    """For the standard library of an environment whose Python is not this one."""
    theirs = module.environment.standard_library if module.environment else None
    if theirs is None:
        return None
    if (installed := module.project.installed(dotted, module)) is not None:
        return _binds_for_sure(installed, name) or None
    # A compiled module has no file there, so only one that is written in Python can be missed.
    is_missing = locate(dotted, [own_standard_library()]) and not locate(dotted, [theirs])
    return False if is_missing else None


def succeeds(alias: ast.alias) -> bool | None:
    """Whether the import of this name from outside the project does. None if that is not known."""
    module, statement = module_of(alias), parent(alias)
    if statement in accelerators(module):
        return False
    is_from = isinstance(statement, ast.ImportFrom)
    dotted = _absolute(module, statement) if is_from else alias.name
    top = dotted.partition(".")[0]
    if is_standard(dotted):
        if python_version(module.environment)[:2] != sys.version_info[:2]:
            return _succeeds_on_another_version(module, dotted, alias.name if is_from else "*")
        known = library.namespace.real_object(f"{dotted}.{alias.name if is_from else '__name__'}")
        return known is not library.kinds.MISSING or None
    if module.environment is None or not top:
        return None
    if top == module.name.partition(".")[0] and not module.is_dependency:
        stem = module.root.joinpath(*dotted.split("."))
        # Such as an extension that has not been built.
        return None if file_at(stem) or stem.exists() else False
    if (module.find(top) and not module.is_dependency) or module.is_private(top):
        return None
    if failed := missing.failure(module, dotted, module.path, alias.lineno):
        return None if failed.error or missing.changes_the_search(module.text) else False
    installed = module.project.installed(dotted, module)
    if installed is None or not _is_complete(installed):
        return None
    return not is_from or _binds_for_sure(installed, alias.name) or None


def _outcome(statement: ast.stmt) -> bool | None:
    """True if it ends normally, False if it raises `ImportError`, None if neither is known."""
    if isinstance(statement, ast.Raise):
        raised = getattr(statement.exc, "func", statement.exc)
        return False if last_name(raised) == "ImportError" else None
    if isinstance(statement, _Import):
        outcomes = (each for each in map(succeeds, statement.names) if each is not True)
        return next(outcomes, True)
    is_flag = isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)
    return is_flag or None


def _is_skipped_in_try(part: ast.AST, attempt: ast.Try) -> bool:
    if part in attempt.finalbody or not any(map(_catches_import_error, attempt.handlers)):
        return False
    for statement in attempt.body:
        outcome = _outcome(statement)
        if statement is part:
            return outcome is False and len(getattr(statement, "names", ())) == 1
        if not outcome:
            return outcome is False and part not in attempt.handlers
    return part in attempt.handlers


def _truth(test: ast.expr) -> bool | None:
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return None if (truth := _truth(inner)) is None else not truth
        case ast.Compare(left, [order], [ast.Tuple(parts)]) if last_name(left) == "version_info":
            numbers = tuple(getattr(each, "value", None) for each in parts)
            if type(order) in _ORDERINGS and all(type(each) is int for each in numbers):
                version = python_version(module_of(test).environment)
                if len(numbers) > len(version) and numbers[: len(version)] == version:
                    return None
                return _ORDERINGS[type(order)]((*version, 0), numbers)
    return False if last_name(test) == "TYPE_CHECKING" else None


def is_skipped(node: ast.AST) -> bool:
    """Whether it stands in a branch of the module's own body that the import does not take."""
    steps = list(steps_up(node))
    if any(isinstance(above, Definition | ast.Lambda) for _, above in steps):
        return False
    for part, above in reversed(steps):
        if isinstance(above, ast.Try) and _is_skipped_in_try(part, above):
            return True
        is_branch = isinstance(above, ast.If) and part is not above.test
        if is_branch and _truth(above.test) is (part in above.orelse):
            return True
    return False
