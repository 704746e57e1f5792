"""What an `import` statement does when it runs."""

import ast
from functools import partial

from covanalyze.ir import nodes as ir
from covanalyze.languages.python import library
from covanalyze.languages.python.globals import variables
from covanalyze.languages.python.lowering.places import Places
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.modules import ModuleValue
from covanalyze.languages.python.program.types import CELL
from covanalyze.languages.python.program.values import Foreign
from covanalyze.languages.python.syntax.scopes import bound_name, parent, scope_of
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Ref, Unmodelled

# Standard modules that some installations lack.
_OPTIONAL_MODULES = words("fcntl grp msvcrt nt posix pwd readline resource termios tkinter winreg")


def _check(alias: ast.alias, m: Machine) -> None:
    """The module under analysis imports its dependencies, or no test could run."""
    source = names.source_of(alias)
    name = alias.name if isinstance(parent(alias), ast.Import) else parent(alias).module or ""
    unsure = isinstance(source, Foreign) or name in _OPTIONAL_MODULES
    unsure |= name.startswith("_") and not isinstance(source, ModuleValue) and name != "__future__"
    if scope_of(alias).outer and not library.effects.is_standard(name):
        m.interfere(f"import {name or alias.name}")
    if m.supplier and not m.proving and not names.is_plain_import(alias):
        raise Unmodelled(f"import {name or alias.name}, which has an outside effect")
    if m.supplier and not m.proving and names.loads_a_file(alias):
        m.variables[variables.LATE_IMPORT] = Ref(CELL, -1, Fields({}))
    if m.catching and (unsure or m.proving):
        m.unknown(f"import {name}", raises=("ImportError",), pure=True)
    elif unsure and not m.proving and scope_of(alias).outer:
        raise Unmodelled(f"import {name}")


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
