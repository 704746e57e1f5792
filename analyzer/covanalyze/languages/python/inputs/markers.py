"""Parameters that a framework fills, as in `limit: int = Query(20, le=100)`, or that a
decorator of Click's declares."""

import ast
from dataclasses import replace
from typing import Any

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Parameter
from covanalyze.ir.types import BOOL, NONE, Type, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs.field_types import narrowed
from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.semantics.data_models.declarations import (
    arguments_of,
    constant,
    keywords_of,
)
from covanalyze.languages.python.semantics.data_models.limits import limits_in

# By the name of an option's type, or else of its default's.
_CLICK_TYPES = {
    **dict.fromkeys(("int", "INT"), library.INT),
    **dict.fromkeys(("float", "FLOAT"), library.FLOAT),
    **dict.fromkeys(("bool", "BOOL"), BOOL),
    **dict.fromkeys(("str", "STRING", "NoneType"), library.STR),
}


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


def _click_name(declaration: ast.Call) -> str:
    """The parameter that it fills: a plain name if there is one, else the first long option."""
    texts = [it for it in map(constant, declaration.args) if isinstance(it, str)]
    ranked = sorted(texts, key=lambda it: (not it.isidentifier(), not it.startswith("--")))
    return ranked[0].partition("/")[0].strip().lstrip("-").replace("-", "_") if ranked else ""


def _click_value(declaration: ast.Call) -> Type | None:
    options = keywords_of(declaration)
    kind, default = options.get("type"), constant(options.get("default"))
    given = [constant(each) for each in arguments_of(kind)]
    name = names.dotted(getattr(kind, "func", kind)).removeprefix("click.") if kind else ""
    is_switch = any("/" in str(constant(each)) for each in declaration.args)
    if options.keys() & {"callback", "cls", "flag_value", "**"}:
        return None
    if is_switch or constant(options.get("is_flag")) is True:
        return BOOL
    if constant(options.get("count")) is True:
        return narrowed(library.INT, {"ge": 0})
    if name == "Choice" and given and isinstance(given[0], list | tuple):
        is_text = given[0] and all(type(each) is str for each in given[0])
        return replace(library.STR, only=tuple(given[0])) if is_text else None
    if name == "IntRange":
        ends = dict(zip(("min", "max"), given, strict=False))
        ends |= {key: constant(node) for key, node in keywords_of(kind).items()}
        limits = {
            ("gt", "ge", "lt", "le")[2 * at + (not ends.get(f"{end}_open"))]: ends[end]
            for at, end in enumerate(("min", "max"))
            if type(ends.get(end)) is int
        }
        return narrowed(library.INT, limits)
    return _CLICK_TYPES.get(name if kind else type(default).__name__)


def _from_click(function: Def, parameter: Parameter) -> Parameter:
    """Rows give what the command line could. A proof still allows for any caller."""
    calls = (each for each in function.decorators if isinstance(each, ast.Call))
    declared = (it for it in calls if names.dotted(it.func) in ("click.argument", "click.option"))
    found = next((each for each in declared if _click_name(each) == parameter.name), None)
    value = found and _click_value(found)
    if not found or not value:
        return parameter
    options, tried = keywords_of(found), [*value.candidates]
    is_option = names.dotted(found.func) == "click.option"
    is_required = constant(options["required"]) is True if "required" in options else not is_option
    if constant(options.get("multiple")) is True or constant(options.get("nargs")) == -1:
        tried = [library.tuple_of_any_length(guess(*tried))]
    elif "nargs" in options:
        return parameter
    elif not (is_required or options.keys() & {"count", "is_flag", "prompt"} or value is BOOL):
        tried += [NONE] if "default" not in options or constant(options["default"]) is None else []
    of = parameter.type
    bound = of.bound if of.kind == "any" else of
    if bound and not all(_is_within(each, bound) for each in tried):
        bound = None
    return replace(parameter, type=replace(guess(*tried, bound=bound), fixed=True))


def _is_within(of: Type, bound: Type) -> bool:
    return any(each.kind == of.kind for each in bound.candidates)


def applied(function: Def, parameter: Parameter) -> Parameter:
    """Rows keep to the limits, since the framework turns other values away before the call."""
    marker = _marker(function, parameter.name)
    if marker is None:
        return _from_click(function, parameter)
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
