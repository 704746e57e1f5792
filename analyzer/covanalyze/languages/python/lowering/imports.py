"""What an `import` statement does when it runs."""

import ast
from functools import partial

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Given
from covanalyze.ir.types import Type, union
from covanalyze.languages.python import library
from covanalyze.languages.python.lowering.places import Places
from covanalyze.languages.python.program import dependencies, names
from covanalyze.languages.python.program.modules import ModuleValue
from covanalyze.languages.python.program.types import COLLABORATOR
from covanalyze.languages.python.program.values import Foreign
from covanalyze.languages.python.semantics import stubs
from covanalyze.languages.python.source import optional_imports
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.syntax.scopes import bound_name, parent, scope_of
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Unmodelled, Value

# Standard modules that some installations lack.
_OPTIONAL_MODULES = words("fcntl grp msvcrt nt posix pwd readline resource termios tkinter winreg")
_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")


def _check(alias: ast.alias, m: Machine) -> None:
    """The module under analysis imports its dependencies, or no test could run."""
    if (
        not (m.proving or scope_of(alias).outer)
        and (ok := optional_imports.succeeds(alias)) is not None
    ):
        return None if ok else m.fail("ModuleNotFoundError")
    source = names.source_of(alias)
    name = alias.name if isinstance(parent(alias), ast.Import) else parent(alias).module or ""
    unsure = isinstance(source, Foreign) or name in _OPTIONAL_MODULES
    unsure |= name.startswith("_") and not isinstance(source, ModuleValue) and name != "__future__"
    if scope_of(alias).outer and not library.effects.is_standard(name):
        m.interfere(f"import {name or alias.name}")
    if m.supplier and not m.proving and not names.is_plain_import(alias):
        raise Unmodelled(f"import {name or alias.name}, which has an outside effect")
    if m.supplier and not m.proving and names.loads_a_file(alias):
        m.late_imports.append(alias)
    if unsure and m.supplier and not m.proving and scope_of(alias).outer:
        _import_for_a_row(alias, name, m)
    elif m.catching and (unsure or m.proving):
        m.unknown(f"import {name}", raises=("ImportError",), pure=True)
    elif unsure and not m.proving and scope_of(alias).outer:
        raise Unmodelled(f"import {name}")


def _import_for_a_row(alias: ast.alias, name: str, m: Machine) -> None:
    """If the module may be missing, the row says whether it is, and the test fakes that."""
    source, module = names.source_of(alias), module_of(alias)
    is_guarded = any(each in caught for caught in m.catching for each in _IMPORT_ERRORS)
    is_there = isinstance(source, Foreign) and dependencies.is_installed(module, name) is not False
    if m.supplier is None or (
        isinstance(source, Foreign) and (source.is_private or source.dotted[0] == ".")
    ):
        raise Unmodelled(f"import {name}")
    if is_there and not is_guarded:
        return
    stubs.refuse_inside_callee(m, f"import {name}")
    options = [COLLABORATOR, *[Type("raise", "ModuleNotFoundError")] * is_guarded]
    given = Given(f"import {name}", "stub", union(*options), stubs.Stub("module", name))

    def imported(value: Value) -> None:
        if value.type.kind == "raise":
            m.throw(library.exception(m, value.type.name), implicit=False)

    m.split(m.supplier.given(m, given), imported)


def lower_import(places: Places, alias: ast.alias) -> list[ir.Stmt]:
    check, name = places.op(partial(_check, alias), alias), bound_name(alias)
    if name is None or name == "*":
        return [check]
    meaning = names.imported(alias)
    value = (
        places.denote(meaning, alias)
        if meaning
        else places.op(lambda m: m.unknown(alias.name, raises=(), pure=True), alias)
    )
    if meaning is None and not isinstance(parent(parent(alias)), ast.Module):
        value = places.unknown(f"import {alias.name}", alias)
    return [check, places.bind(name, alias, value)]
