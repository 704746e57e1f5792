"""Parameters that a framework fills, as in `limit: int = Query(20, le=100)`."""

import ast
from dataclasses import replace
from typing import Any

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Parameter
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs.field_types import narrowed
from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.semantics.data_models.limits import limits_in


def _marker(function: Def, name: str) -> ast.Call | None:
    """It is the default, or stands in `Annotated[...]`."""
    annotation = function.scope.variables[name].bindings[0].annotation
    annotation = annotation and names.definition(annotation)
    extras = getattr(getattr(annotation, "slice", None), "elts", ())
    calls = (it for it in (function.default_nodes.get(name), *extras) if isinstance(it, ast.Call))
    return next((each for each in calls if names.dotted(each.func) in facts.MARKERS), None)


def has_marker_as_default(function: Def, name: str) -> bool:
    """A test then never leaves the argument out: it spells out what the framework would pass."""
    default = function.default_nodes.get(name)
    return isinstance(default, ast.Call) and names.dotted(default.func) in facts.MARKERS


def applied(function: Def, parameter: Parameter) -> Parameter:
    """Rows keep to the limits, since the framework turns other values away before the call."""
    marker = _marker(function, parameter.name)
    if marker is None:
        return parameter
    named = (each.value for each in marker.keywords if each.arg == "default")
    usual = next(named, marker.args[0] if marker.args else None)
    is_plain = isinstance(usual, ast.Constant) and isinstance(usual.value, int | float | str | None)
    if has_marker_as_default(function, parameter.name):
        parameter = replace(parameter, default=None, default_text="")
        if (
            isinstance(usual, ast.Constant)
            and is_plain
            and facts.MARKERS[names.dotted(marker.func)]
        ):
            text = function.module.source(usual)
            default = ir.Const(library.constant(usual.value))
            parameter = replace(parameter, default=default, default_text=text)
    limits: dict[str, Any] = {}
    for each in marker.keywords:
        limits |= limits_in({each.arg or "": each.value}) or {}
    return replace(parameter, type=narrowed(parameter.type, limits)) if limits else parameter
