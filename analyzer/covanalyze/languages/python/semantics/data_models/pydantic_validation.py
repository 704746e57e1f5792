"""pydantic's validation of one value against a shape.

A value of the right type is checked exactly. Of the coercions only the commonest are modelled, and
a value is refused only if every version of pydantic refuses it.
"""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from covanalyze.ir.types import Type
from covanalyze.languages.python import library
from covanalyze.languages.python.library.exceptions import recovering
from covanalyze.languages.python.library.kinds import class_of, is_opaque, name_of
from covanalyze.languages.python.program import data_classes
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.routines import dict_of_names
from covanalyze.languages.python.semantics import enums, instances, objects
from covanalyze.languages.python.semantics.data_models import limits
from covanalyze.languages.python.semantics.data_models.base import model_of_class, namespace
from covanalyze.languages.python.semantics.data_models.limits import (
    call_library,
    give_up,
    holds,
    insist,
    insist_on_plain,
)
from covanalyze.languages.python.semantics.data_models.shapes import DECIMAL, Shape, ShapeReader
from covanalyze.languages.python.semantics.data_models.typed_dicts import TypedDictClass
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Entry, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import NULL, TRUE, Host, Ref, Str, Tuple, Union, Value, options

# What validation gives for a value that it refuses. pydantic goes on with the other fields.
INVALID = Host("invalid", Type("code", "invalid"))
# Addresses that every version accepts, and leaves as they are.
_PLAIN_EMAIL = r"[a-z0-9]{1,20}(\.[a-z0-9]{1,20})?@[a-z0-9]{1,20}\.(com|org|net)"
_PLAIN_URL = r"https?://[a-z]{1,20}\.(com|org|net)/[a-z0-9/]{0,40}"
SECRET, URL = "pydantic.SecretStr", "pydantic.AnyUrl"
_CONVERSIONS = {"strip_whitespace": "strip", "to_lower": "lower", "to_upper": "upper"}
_SCALARS = (bool, int, float, str)


def is_invalid(value: Value) -> BoolTerm:
    return terms.any_of(guard for guard, each in options(value) if each is INVALID)


def valid_part(value: Value) -> Value:
    """The value, for use only on the paths where it is not `INVALID`."""
    kept = [(guard, each) for guard, each in options(value) if each is not INVALID]
    if len(kept) == len(options(value)):
        return value
    return Union(kept) if len(kept) > 1 else kept[0][1] if kept else NULL


def if_valid(m: Machine, value: Value, then: Callable[[Value], Value]) -> Value:
    return m.branch(is_invalid(value), lambda: INVALID, lambda: then(valid_part(value)))


def refusing(m: Machine, validator: Callable[[], Value]) -> Value:
    """What a validator of the user's gives, or `INVALID` where it raises what pydantic catches."""
    return recovering(
        m, lambda: recovering(m, validator, ValueError, INVALID), AssertionError, INVALID
    )


def _has_family(shape: Shape, value: Value) -> bool:
    """Whether the value is of the shape's own type, so that no coercion is needed."""
    real, cls = class_of(value), instances.class_of(value)
    match shape.kind:
        case "instance":
            name = name_of(real) if real else ""
            return name == shape.name or (
                name.startswith("pathlib.")
                and name.endswith("xPath")
                and shape.name == "pathlib.Path"
            )
        case "class":
            return cls is not None and shape.cls in cls.lineage
        case "literal":
            return any(each.type.name == value.type.name for each in shape.values)
        case "email" | "url" | "secret":
            return real is str
    return shape.kind in ("any", "unknown") or (real is not None and real.__name__ == shape.kind)


@dataclass(frozen=True)
class Validation:
    """`call` runs a function that a shape names. `nested` makes a model from a dictionary or from
    attributes, and gives None if the class is no model of pydantic's."""

    config: Mapping[str, Any]
    call: Callable[[Machine, ast.expr, Sequence[Value]], Value]
    nested: Callable[[Machine, UserClass, Value], Value | None]

    def of(self, m: Machine, shape: Shape, value: Value) -> Value:
        """The value that the field gets, or `INVALID`."""

        def converted(function: ast.expr, given: Value) -> Value:
            return refusing(m, lambda: self.call(m, function, [given]))

        for function in shape.before:
            value = if_valid(m, value, partial(converted, function))
        value = m.split(value, lambda one: one if one is INVALID else self._one(m, shape, one))
        for function in shape.after:
            value = if_valid(m, value, partial(converted, function))
        return value

    def _one(self, m: Machine, shape: Shape, value: Value) -> Value:
        if shape.kind == "any" and not shape.limits:
            return value
        if m.mode == "find" and is_opaque(value):  # a concrete run will judge it
            return value
        is_unseen = is_opaque(value) or value.type.kind == "mock"
        if shape.kind == "union" and not is_unseen:
            return self._union(m, shape, value)
        if shape.kind == "secret" and value.type.name == SECRET:
            return value
        if is_unseen or shape.kind in ("any", "unknown"):
            give_up(m, "validating this value")
        if shape.kind == "literal":
            return self._literal(m, shape, value)
        if shape.kind == "class" and shape.cls:
            return self._of_class(m, shape.cls, shape, value)
        if value is NULL or shape.kind == "none":
            return value if value is NULL and shape.kind == "none" else INVALID
        if not _has_family(shape, value):
            return self._coerced(m, shape, value)
        if isinstance(value, Str) and class_of(value) is str:
            return self._text(m, shape, value)
        made = value if shape.kind == "instance" else self._collection(m, shape, value)
        return if_valid(m, made, partial(self._limited, m, shape.limits))

    def _limited(self, m: Machine, within: Mapping[str, Any], value: Value) -> Value:
        return m.branch(limits.is_within(m, value, within), lambda: value, lambda: INVALID)

    def _union(self, m: Machine, shape: Shape, value: Value) -> Value:
        others = [each for each in shape.args if each.kind != "none"]
        if value is NULL and len(others) < len(shape.args):
            return value
        if len(others) == 1:
            return self.of(m, others[0], value)
        fitting = [each for each in others if _has_family(each, value)]
        if not fitting or any(each.before or each.after for each in others):
            give_up(m, "choosing among a union")
        result = self.of(m, fitting[0], value)
        # Where the option of its own type refuses it, another may still coerce it.
        insist(m, terms.not_(is_invalid(result)), "choosing among a union")
        is_scalar = class_of(value) in _SCALARS and fitting[0].kind in ("instance", "literal")
        insist(m, len(fitting) == 1 or is_scalar, "choosing among a union")
        return valid_part(result)

    def _literal(self, m: Machine, shape: Shape, value: Value) -> Value:
        alike = [each for each in shape.values if each.type.name == value.type.name]
        is_sure = value is NULL or all(each is NULL or each in alike for each in shape.values)
        found = terms.any_of(holds(m, "==", value, each) for each in alike)
        insist(m, is_sure or found, "validating this value")
        converts = value.type.kind == "enum" and self.config.get("use_enum_values")
        insist(m, not converts, "validating this value")
        return m.branch(found, lambda: value, lambda: INVALID)

    def _of_class(self, m: Machine, cls: UserClass, shape: Shape, value: Value) -> Value:
        is_instance = _has_family(shape, value)
        insist(m, not shape.limits and not cls.is_tuple, f"validating a {cls.name}")
        if cls.is_enum and not is_instance:
            held = {type(getattr(each, "literal", ...)) for each in cls.members.values()}
            alike = held == {class_of(value)} or (value is NULL and held <= {int, str})
            insist(m, alike and not self.config.get("strict"), f"validating a {cls.name}")
            value = refusing(m, lambda: enums.with_value(m, cls, value))
        if cls.is_enum and self.config.get("use_enum_values"):
            return if_valid(m, value, lambda member: objects.get_attribute(m, member, "value"))
        if cls.is_enum:
            return value
        if isinstance(model := model_of_class(cls), TypedDictClass):
            return self._typed_dict(m, model, value)
        if (made := self.nested(m, cls, value)) is not None:
            return made
        is_checked = data_classes.holds_data(cls) or self.config.get("arbitrary_types_allowed")
        insist(m, is_instance and bool(is_checked), f"validating a {cls.name}")
        return value

    def _typed_dict(self, m: Machine, model: TypedDictClass, value: Value) -> Value:
        insist(m, class_of(value) is dict, f"validating a {model.cls.name}")
        given, reader = library.spread_keywords(m, value), ShapeReader(model.cls)
        is_plain = "Annotated" not in "".join(ast.unparse(it.node) for it in model.cls.lineage)
        is_plain &= {*model.required} <= given.keys() <= model.fields.keys()
        insist(m, is_plain, f"validating a {model.cls.name}")
        made = {
            name: self.of(m, reader.read(each.annotation), given[name])
            for name, each in model.fields.items()
            if name in given and each.annotation
        }
        return m.branch(
            terms.any_of(map(is_invalid, made.values())),
            lambda: INVALID,
            lambda: dict_of_names(m, {name: valid_part(each) for name, each in made.items()}),
        )

    def _coerced(self, m: Machine, shape: Shape, value: Value) -> Value:
        real = class_of(value)
        insist(m, not (shape.limits.get("strict") or self.config.get("strict")), "a coercion")
        if real is int and shape.name in ("float", DECIMAL):
            insist(
                m,
                holds(m, "<", call_library(m, "abs", [value]), library.constant(2**53)),
                "a coercion",
            )
            return self.of(m, _bare(shape), call_library(m, shape.name, [value]))
        if real is float and shape.name == DECIMAL and m.concrete:
            text = call_library(m, "str", [value])
            return self.of(m, _bare(shape), call_library(m, DECIMAL, [text]))
        if real is str and shape.name in ("int", "float", DECIMAL) and isinstance(value, Str):
            if re.fullmatch(
                r"-?[0-9]{1,15}" + r"(\.[0-9]{1,9})?" * (shape.name != "int"), value.text or ""
            ):
                return self.of(m, _bare(shape), call_library(m, shape.name, [value]))
            if value.text is not None and re.fullmatch(
                "[a-hj-mo-z ]*", value.text
            ):  # no inf or nan
                return INVALID
        if real is tuple and shape.kind == "list":
            return self.of(m, _bare(shape), call_library(m, "list", [value]))
        is_collection = shape.kind in ("list", "set", "tuple", "dict")
        if real in (bool, int, float) and is_collection:
            return INVALID
        if real in (list, dict) and shape.name in ("int", "float", "bool", "str"):
            return INVALID
        give_up(m, f"coercing {value.type.name}")

    def _text(self, m: Machine, shape: Shape, value: Str) -> Value:
        if shape.kind in ("email", "url"):
            return self._address(m, shape, value)
        insist_on_plain(m, not re.search("[\ud800-\udfff]", value.text or ""), "a surrogate")
        general = {key[4:]: it for key, it in self.config.items() if key[:4] == "str_" and it}
        within = {**general, **shape.limits}
        if shape.kind == "secret":
            is_plain = general.keys() <= {"strip_whitespace"} and "pattern" not in within
            stripped = library.call_method(m, value, "strip", (), {}) if general else value
            insist(m, is_plain, "validating a secret")
            insist_on_plain(m, holds(m, "==", stripped, value), "validating a secret")
            return if_valid(m, self._limited(m, within, value), partial(_secret, m))

        def converted(text: Value, *options: str) -> Value:
            for option in filter(within.get, options):
                limits.insist_on_printable(m, text)
                return library.call_method(m, text, _CONVERSIONS[option], (), {})
            return text

        checked = m.split(converted(value, "strip_whitespace"), partial(self._limited, m, within))
        return if_valid(
            m,
            checked,
            lambda text: m.split(text, lambda one: converted(one, "to_lower", "to_upper")),
        )

    def _address(self, m: Machine, shape: Shape, text: Str) -> Value:
        mark, plain = ("@", _PLAIN_EMAIL) if shape.kind == "email" else (":", _PLAIN_URL)
        insist(
            m,
            not any(key[:4] == "str_" and key != "str_strip_whitespace" for key in self.config),
            "an address",
        )

        def accepted() -> Value:
            insist_on_plain(
                m, limits.matches(m, "fullmatch", plain, text), f"validating this {shape.kind}"
            )
            checked = self._limited(m, shape.limits, text)
            if shape.kind == "email":
                return checked
            insist(m, terms.not_(is_invalid(checked)), "validating this url")
            return _url(m, text)

        limits.insist_on_printable(m, text)
        return m.branch(holds(m, "in", library.constant(mark), text), accepted, lambda: INVALID)

    def _collection(self, m: Machine, shape: Shape, value: Value) -> Value:
        """A new one, with each item validated."""
        refused: list[BoolTerm] = []

        def item(exists: BoolTerm, of: Shape, held: Value) -> Value:
            made = m.branch(exists, lambda: self.of(m, of, held), lambda: held)
            refused.append(terms.and_(exists, is_invalid(made)))
            return valid_part(made)

        def key(exists: BoolTerm, held: Value) -> Value:
            if m.concrete:  # two keys that changed could become one
                insist(m, self.of(m, shape.args[0], held) is held, "converting a key")
            return held

        made: Value
        if isinstance(value, Ref) and shape.kind in ("dict", "set"):
            entries = [
                Entry(on, key(on, k), item(on, shape.args[1], v) if shape.kind == "dict" else v)
                for on, k, v in m.read(value, Entries).entries
            ]
            made = m.allocate(value.type, Entries(entries))
        else:
            items = library.draining.drain(m, value)
            is_fixed = shape.limits.get("fixed", False)
            if is_fixed:
                insist(m, terms.eq(items.length, len(shape.args)), "a tuple of another length")
            each = zip(
                lists.present(items),
                shape.args * (1 if is_fixed else len(items.slots)),
                strict=False,
            )
            items = Items(items.length, [item(exists, of, held) for (exists, held), of in each])
            made = (
                Tuple(items, value.type) if shape.kind == "tuple" else m.allocate(value.type, items)
            )
        return m.branch(terms.any_of(refused), lambda: INVALID, lambda: made)


def _bare(shape: Shape) -> Shape:
    return replace(shape, before=(), after=())


def _wrapped(m: Machine, name: str, methods: Mapping[str, Callable[[Machine], Value]]) -> Value:
    """An object of pydantic's that holds a text. Its `methods` take no arguments."""

    def run(
        method: Callable[[Machine], Value], m: Machine, receiver: Value, args: Sequence[Value]
    ) -> Value:
        return m.fail("TypeError") if args else method(m)

    return namespace(m, name, {}, {key: partial(run, each) for key, each in methods.items()})


def _secret(m: Machine, text: Value) -> Value:
    return _wrapped(
        m,
        SECRET,
        {"get_secret_value": lambda m: text, "__len__": lambda m: library.length(m, text)},
    )


def _url(m: Machine, text: Value) -> Value:
    return _wrapped(
        m,
        URL,
        {
            "__str__": lambda m: text,
            "__bool__": lambda m: TRUE,
            "__len__": lambda m: give_up(m, "len() of a URL"),
        },
    )
