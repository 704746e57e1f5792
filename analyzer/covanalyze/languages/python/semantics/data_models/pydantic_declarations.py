"""What the body of a pydantic class declares: fields, settings and validators."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from covanalyze.languages.python import library
from covanalyze.languages.python.library.kinds import MISSING
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.names import definition
from covanalyze.languages.python.semantics import calls
from covanalyze.languages.python.semantics.data_models import shapes
from covanalyze.languages.python.semantics.data_models.base import ModelField
from covanalyze.languages.python.semantics.data_models.declarations import (
    arguments_of,
    constant,
    decorated,
    generic_name,
    imported_value,
    keywords_of,
    library_name,
    name_in,
    scratch_machine,
)
from covanalyze.languages.python.semantics.data_models.generated_classes import dataclass_field
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import Unmodelled

_MODELLED_SETTINGS = words(
    "arbitrary_types_allowed extra from_attributes frozen populate_by_name str_max_length "
    "str_min_length str_strip_whitespace str_to_lower str_to_upper strict table use_enum_values "
    "validate_assignment validate_by_name validate_default"
)
# These change only schemas, JSON or error messages. `orm_mode` and `schema_extra` are version 1's.
_IDLE_SETTINGS = re.compile(
    "defer_build|hide_input_in_errors|json_.*|loc_by_alias|orm_mode|protected_namespaces|"
    "schema_extra|ser_json_.*|title|use_attribute_docstrings"
)


def declared_field(name: str, annotation: ast.expr, value: ast.expr | None) -> ModelField:
    notes = [each for each in (*shapes.metadata(annotation), value) if shapes.is_field_call(each)]
    if not notes:
        found = dataclass_field(name, annotation, value)
        found.default = None if shapes.is_ellipsis(found.default) else found.default
        return found
    options = {key: node for each in notes for key, node in keywords_of(each).items()}
    placed = [it for each in notes for it in arguments_of(each)]
    default = (
        value if value and value not in notes else options.get("default") or [None, *placed][-1]
    )
    default = None if shapes.is_ellipsis(default) else default
    return ModelField(name, annotation, default, options.get("default_factory"), options)


def shape_of(cls: UserClass, field: ModelField) -> shapes.Shape:
    assert field.annotation is not None
    shape = shapes.ShapeReader(cls).read(field.annotation)
    owner = next(each for each in cls.lineage if field.name in each.variables)
    value = owner.assigned(field.name)
    if value and not shapes.is_field_call(value) and shapes.is_field_call(definition(value)):
        return shapes.UNKNOWN
    return (
        shape.limited(shapes.limits_of_call(value))
        if value and shapes.is_field_call(value)
        else shape
    )


def annotated_names(cls: UserClass) -> Iterator[tuple[str, ast.expr, ast.expr | None]]:
    """Those of its own body that are fields."""
    for name, annotation, value in cls.declarations():
        marker = generic_name(annotation)
        is_constant = marker == "ClassVar" or (marker == "Final" and value is not None)
        if annotation and not is_constant and name[0] != "_" and name != "model_config":
            yield name, annotation, value


def private_attributes(cls: UserClass) -> Iterator[ModelField]:
    for name, annotation, value in cls.declarations():
        if name[0] == "_" and name[:2] != "__" and generic_name(annotation) != "ClassVar":
            if name_in("pydantic", value) != "PrivateAttr":
                yield ModelField(name, annotation, value)
                continue
            options = keywords_of(value)
            default = options.get("default") or next(iter(arguments_of(value)), None)
            yield ModelField(name, annotation, default, options.get("default_factory"))


def _settings_in(node: ast.expr) -> dict[str, ast.expr]:
    node = definition(node)
    if isinstance(node, ast.Dict):
        keys = (str(getattr(each, "value", "**")) for each in node.keys)
        return dict(zip(keys, node.values, strict=True))
    is_call = library_name(node)[1] in ("ConfigDict", "dict") and not arguments_of(node)
    return keywords_of(node) if is_call else {"**": node}


def settings(cls: UserClass) -> dict[str, Any]:
    """Its `model_config`. Raises `Unmodelled` for a setting whose effect is not known."""
    found: dict[str, ast.expr] = {}
    for each in reversed(cls.lineage):
        inner = each.variables.get("Config")
        nested = inner and names.meaning(inner)
        if (older := getattr(nested, "cls", None)) and older.lineage == [older]:
            found |= {name: value for name, _, value in older.declarations() if value}
        elif inner:
            raise Unmodelled(f"{each.name}.Config")
        decorators = (keywords_of(it).get("config") for it in each.decorators)
        for node in filter(None, [each.assigned("model_config"), *decorators]):
            found |= _settings_in(node)
        found |= keywords_of(each.node)
    generator = found.pop("alias_generator", None)
    known = {
        key: constant(node) for key, node in found.items() if not _IDLE_SETTINGS.fullmatch(key)
    }
    for key, value in known.items():
        if key not in _MODELLED_SETTINGS or value is MISSING:
            raise Unmodelled(f"the setting {key} of {cls.name}")
    return known | {"alias_generator": generator}


def generated_alias(generator: ast.expr, name: str) -> str:
    style = name_in("pydantic", generator)
    if style in ("to_camel", "to_pascal") and re.fullmatch("[a-z]+(_[a-z]+)*", name):
        pascal = name.title().replace("_", "")
        return pascal if style == "to_pascal" else name[0] + pascal[1:]
    try:
        made = calls.call(
            scratch_machine(generator), imported_value(generator), [library.constant(name)], {}
        )
    except (PathEnded, Unsure, Exhausted):
        raise Unmodelled(f"the alias of {name}") from None
    return str(library.kinds.fixed(made, str))


class Validator(NamedTuple):
    """`fields` is empty for one of the whole model. `extra` is what it takes after the value:
    "info", version 1's "values", or "". With `always` it also runs on a default."""

    method: Def
    fields: Sequence[str]
    mode: str
    extra: str
    always: bool = False


def validators(cls: UserClass) -> Iterator[Validator]:
    """Raises `Unmodelled` for one that is not modelled."""
    for method, decorator in decorated(cls):
        name = name_in("pydantic", decorator)
        if not name.endswith("validator"):
            continue
        options = {key: constant(node) for key, node in keywords_of(decorator).items()}
        mode = options.pop("mode", "before" if options.pop("pre", False) is True else "after")
        always = options.pop("always", False)
        fields = [*map(constant, arguments_of(decorator))]
        value_at = int(method.kind == "class")
        more = [each.name for each in method.plain[value_at + 1 :] if each.default is None]
        extra = "" if not more else "values" if name == "validator" else "info"
        is_known = (
            name != "root_validator"
            and mode in ("before", "after")
            and options.keys() <= {"allow_reuse", "check_fields"}
            and all(isinstance(each, str) for each in fields)
            and (more in ([], ["values"]) if name == "validator" else len(more) < 2)
            and (method.kind == "method") == (not fields and mode == "after")
            and always is not MISSING
        )
        if not is_known or method.wrappers:
            raise Unmodelled(f"the validator {method.name}")
        yield Validator(method, fields, mode, extra, always)
    for each in cls.lineage:  # as in `check = field_validator("name")(function)`
        for name, _, value in each.declarations():
            if name_in("pydantic", getattr(value, "func", None)).endswith("validator"):
                raise Unmodelled(f"the validator {each.name}.{name}")
