"""Whether a call may read a global whose value only a real import shows, and may be private."""

import ast

from covanalyze.languages.python.globals.defaults import DefaultValue
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import ClassValue
from covanalyze.languages.python.program.functions import MOST_CALLEES, Def, callees, is_whole_name
from covanalyze.languages.python.program.names import Meaning
from covanalyze.languages.python.program.values import Foreign
from covanalyze.languages.python.syntax.scopes import variable_of


def reads_values_from_import(function: Def) -> bool:
    """Whether a call may read a variable, or a default, whose value only a real import shows."""
    for each in callees(function):
        if not all(DefaultValue(it).imported_value for it in each.default_nodes.values()):
            return True
        for node in filter(is_whole_name, each.scope.nodes):
            found = names.static(node)
            if isinstance(found, ClassValue):
                held = (it for cls in found.cls.lineage for it in cls.variables.values())
                if not found.cls.is_understood or any(map(_is_unknown, map(names.meaning, held))):
                    return True
            elif _is_unknown(found) or (found is None and _is_unresolved(node, each)):
                return True
    return len(callees(function)) > MOST_CALLEES


def _is_unknown(found: Meaning) -> bool:
    if isinstance(found, GlobalVariable):
        return found.imported_value is None or found.changes_elsewhere
    # Django's settings hold what the project's own settings module has read.
    return isinstance(found, Foreign) and (
        found.is_private or found.dotted.startswith("django.conf.settings")
    )


def _is_unresolved(node: ast.AST, function: Def) -> bool:
    """A name that `import *` may have brought, or an attribute that may be a class's variable."""
    if isinstance(node, ast.Name):
        return variable_of(node) is None
    lineage = function.owner.lineage if function.owner else ()
    name = getattr(node, "attr", "")
    return any(
        _is_unknown(names.meaning(it.variables[name])) for it in lineage if name in it.variables
    )
