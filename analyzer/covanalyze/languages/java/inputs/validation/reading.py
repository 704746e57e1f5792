"""Finding the constraints on parameters and properties. Annotations are known by their imports."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from typing import NamedTuple, TypeVar

from covanalyze.ir.program import Unsupported
from covanalyze.languages.java.inputs.validation import formats
from covanalyze.languages.java.inputs.validation.constraints import Constraint, Kind, Limit, Rules
from covanalyze.languages.java.library.registry import Thrown
from covanalyze.languages.java.lowering.bodies import BodyFrame
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.source import annotations
from covanalyze.languages.java.source.annotations import Annotation
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.values import Bool, Int, Str, Unmodelled

_T = TypeVar("_T", int, str, bool)
_PACKAGES = (
    *(f"{root}.validation{part}" for root in ("jakarta", "javax") for part in ("", ".constraints")),
    "org.hibernate.validator.constraints",
    "org.springframework.validation.annotation",
)
_ANNOTATIONS = ("annotation", "marker_annotation")
_ZERO, _ONE = Decimal(0), Decimal(1)
_KINDS: dict[str, Kind] = {
    **{"Null": "null", "AssertTrue": "true", "AssertFalse": "false"},
    **{"Past": "past", "PastOrPresent": "past", "Future": "future", "FutureOrPresent": "future"},
}
# The annotations that take no values.
_PLAIN = {
    **{name: Constraint(kind, "") for name, kind in _KINDS.items()},
    "NotNull": Constraint("present", "", required=True),
    "NotEmpty": Constraint("size", "", required=True, low=Limit(_ONE)),
    "NotBlank": Constraint("filled", "", required=True, low=Limit(_ONE)),
    "Positive": Constraint("range", "", low=Limit(_ZERO, False)),
    "PositiveOrZero": Constraint("range", "", low=Limit(_ZERO)),
    "Negative": Constraint("range", "", high=Limit(_ZERO, False)),
    "NegativeOrZero": Constraint("range", "", high=Limit(_ZERO)),
}
_LARGEST_INT, _LARGEST_LONG = 2**31 - 1, 2**63 - 1
# No row could hold a number with more digits.
_MOST_DIGITS = 400


class Property(NamedTuple):
    """`member` is a field, or a getter that does more than return one."""

    name: str
    member: UserField | UserMethod
    rules: Rules


def _is_in_sight(cls: UserClass) -> bool:
    return not cls.compiled and ".validat" in cls.unit.text


def _short_name(annotation: Annotation, cls: UserClass) -> str | None:
    """Such as `Size` or `Size.List`. None for an annotation of any other library."""
    found = re.fullmatch(r"(?:([a-z.]+)\.)?([A-Z]\w*)(\.List)?", annotation.name)
    if found is None:
        return None
    if found[1]:
        return found[2] + (found[3] or "") if found[1] in _PACKAGES else None
    # A class of the file's own package hides those that are imported on demand.
    near = cls.find_type(found[2])
    is_hidden = near and isinstance(near.cls, UserClass) and near.cls.package not in _PACKAGES
    is_imported = any(each in _PACKAGES for each in cls.unit.wildcards)
    return annotation.name if is_imported and not is_hidden else None


def _is_default(groups: Syntax | None) -> bool:
    names = re.findall(r"(\w+)\s*\.\s*class\b", groups.text) if groups else []
    return not names or "Default" in names


class _Reader:
    """For one annotation. Its methods raise `Unmodelled` for a value that is not known."""

    def __init__(self, annotation: Annotation, cls: UserClass) -> None:
        self._arguments = annotation.arguments
        self._cls = cls

    def _value(self, name: str, kind: type[_T], default: _T | None = None) -> _T:
        value: object = default
        if node := self._arguments.get(name):
            held = BodyFrame(self._cls, self._cls, True).expression(node).constant
            value = held.term if isinstance(held, Bool | Int) else None
            value = held.text if isinstance(held, Str) else value
        if not isinstance(value, kind):
            raise Unmodelled(name)
        return value

    def _between(self, kind: Kind, largest: int) -> Constraint:
        low, high = self._value("min", int, 0), self._value("max", int, largest)
        return Constraint(
            kind,
            "",
            low=Limit(Decimal(low)) if low or kind == "range" else None,
            high=Limit(Decimal(high)) if high < largest else None,
        )

    def _limit(self, name: str) -> Limit:
        if not name.startswith("Decimal"):
            return Limit(Decimal(self._value("value", int)))
        value = Decimal(self._value("value", str))
        if not value.is_finite() or abs(value.adjusted()) > _MOST_DIGITS:
            raise Unmodelled(name)
        return Limit(value, self._value("inclusive", bool, True))

    def _digits(self) -> Constraint:
        digits = self._value("integer", int), self._value("fraction", int)
        if not all(0 <= each <= _MOST_DIGITS for each in digits):
            raise Unmodelled("digits")
        low, high = (Limit(Decimal(sign * 10 ** digits[0]), False) for sign in (-1, 1))
        return Constraint("digits", "", low=low, high=high, digits=digits)

    def constraints(self, name: str) -> Iterator[Constraint]:
        if name in _PLAIN:
            yield _PLAIN[name]
        elif name in ("Size", "Length"):
            yield self._between("size", _LARGEST_INT)
        elif name == "Range":
            yield self._between("range", _LARGEST_LONG)
        elif name in ("Min", "DecimalMin"):
            yield Constraint("range", "", low=self._limit(name))
        elif name in ("Max", "DecimalMax"):
            yield Constraint("range", "", high=self._limit(name))
        elif name == "Digits":
            yield self._digits()
        elif name == "Email":
            yield Constraint("format", "", format=formats.email())
        elif name == "URL":
            protocol, host = self._value("protocol", str, ""), self._value("host", str, "")
            format = formats.url(protocol, host, self._value("port", int, -1))
            yield Constraint("format", "", format=format)
        if name in ("Pattern", "Email", "URL") and "regexp" in self._arguments:
            flags = self._arguments.get("flags")
            named = re.findall(r"\w+", flags.text) if flags else []
            yield Constraint(
                "format", "", format=formats.pattern(self._value("regexp", str), named)
            )


def _shown(annotation: Annotation, name: str) -> str:
    """Without the parts that do not say what is valid."""
    listed = [
        node.shown if key == "value" else f"{key} = {node.shown}"
        for key, node in annotation.arguments.items()
        if key not in ("message", "groups", "payload")
    ]
    return f"@{name}({', '.join(listed)})" if listed else f"@{name}"


def _rules_of(annotation: Annotation, cls: UserClass) -> Rules:
    name, arguments = _short_name(annotation, cls), annotation.arguments
    if name in ("Valid", "Validated"):
        return Rules(cascades=_is_default(arguments.get("value")))
    if name is None or not _is_default(arguments.get("groups")):
        return Rules()
    if name.endswith(".List"):
        listed = arguments["value"].descendants(*_ANNOTATIONS) if "value" in arguments else ()
        return sum((_rules_of(annotations.of(each, cls.unit), cls) for each in listed), Rules())
    found = []
    with suppress(Unmodelled, Unsupported, Thrown, InvalidOperation):
        for each in _Reader(annotation, cls).constraints(name):
            found.append(replace(each, text=_shown(annotation, name)))
    return Rules(tuple(found))


def _rules(marks: Sequence[Annotation], type: Syntax | None, cls: UserClass) -> Rules:
    listed = type.child("type_arguments") if type else None
    elements = []
    for each in listed.children if listed else ():
        parts = each.children if each.kind == "annotated_type" else [each]
        inner = [annotations.of(it, cls.unit) for it in parts if it.kind in _ANNOTATIONS]
        elements.append(_rules(inner, parts[-1], cls))
    return sum((_rules_of(each, cls) for each in marks), Rules(elements=tuple(elements)))


def declared(declaration: Syntax, cls: UserClass) -> Rules:
    """The rules on a parameter, field, record component or method that stands in this class."""
    if not _is_in_sight(cls):
        return Rules()
    return _rules(annotations.on(declaration, cls.unit), declaration.get("type"), cls)


def _own_properties(cls: UserClass) -> Iterator[Property]:
    for field in cls.own_fields.values():
        if not field.static:
            yield Property(field.name, field, declared(field.declaration, cls))
    returned = {getter: cls.own_fields[name] for name, getter in cls.getters.items()}
    for method in cls.own_methods:
        name = re.fullmatch(r"(?:get|is|has)([A-Z])(\w*)", method.simple)
        if name and method.has_receiver and not (method.formals or method.generated):
            held = returned.get(method)
            title = held.name if held else name[1].lower() + name[2]
            yield Property(title, held or method, declared(method.node, cls))


class Properties:
    """Those of a class that have rules or are marked `@Valid`, inherited ones included."""

    def __init__(self, cls: UserClass) -> None:
        found: dict[UserField | UserMethod, Property] = {}
        for owner in filter(_is_in_sight, cls.superclasses[::-1]):
            for name, member, rules in _own_properties(owner):
                if rules or rules.cascades:
                    earlier = found[member].rules if member in found else Rules()
                    found[member] = Property(name, member, earlier + rules)
        self.listed = list(found.values())


def properties(cls: object) -> Sequence[Property]:
    return cls.analysis(Properties).listed if isinstance(cls, UserClass) else ()
