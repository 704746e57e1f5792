"""What a field may hold. Rows draw their values from a shape, and pydantic validates by one."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from covanalyze.languages.python import library
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import UserClass, defined_by
from covanalyze.languages.python.semantics.data_models import declarations
from covanalyze.languages.python.semantics.data_models.declarations import (
    arguments_of,
    keywords_of,
    library_name,
)
from covanalyze.languages.python.semantics.data_models.limits import limits_in
from covanalyze.languages.python.syntax.scopes import scope_of
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic.values import Unmodelled, Value

ShapeKind = Literal[
    "any",
    "unknown",  # not understood: no value surely fits
    "declared",  # whatever the field's annotation and uses suggest, as for a dataclass
    "none",
    "instance",  # of the library's class `name`
    "class",  # an instance of the user's `cls`
    "literal",  # one of `values`
    "union",
    "list",
    "set",
    "tuple",  # of any length, unless it has the limit `fixed`
    "dict",
    "email",
    "url",
    "secret",
]


@dataclass(frozen=True)
class Shape:
    """`limits` are as in `limits.py`. `before` and `after` are functions that convert a value."""

    kind: ShapeKind
    name: str = ""
    args: tuple["Shape", ...] = ()
    cls: UserClass | None = None
    values: tuple[Value, ...] = ()
    limits: Mapping[str, Any] = field(default_factory=dict)
    before: tuple[ast.expr, ...] = ()
    after: tuple[ast.expr, ...] = ()

    @property
    def options(self) -> tuple["Shape", ...]:
        return self.args if self.kind == "union" else (self,)

    @property
    def is_optional(self) -> bool:
        return any(each.kind in ("none", "any") for each in self.options)

    def limited(self, limits: Mapping[str, Any] | None) -> "Shape":
        """None stands for limits that are not understood."""
        if limits is None or (limits and self.after):
            return UNKNOWN
        if not limits or self.kind == "none":
            return self
        if self.kind == "union":
            return replace(self, args=tuple(each.limited(limits) for each in self.args))
        return replace(self, limits={**self.limits, **limits})


ANY, UNKNOWN, DECLARED, NONE = Shape("any"), Shape("unknown"), Shape("declared"), Shape("none")


def instance(name: str, **limits: Any) -> Shape:
    return Shape("instance", name, limits=limits)


def either(options: Sequence[Shape]) -> Shape:
    flat = [
        it for each in options for it in ([each] if each.before or each.after else each.options)
    ]
    return flat[0] if len(flat) == 1 else Shape("union", args=tuple(flat))


def one_of(values: Sequence[Value]) -> Shape:
    return Shape("literal", values=tuple(values))


DECIMAL, DATE, DATETIME = "decimal.Decimal", "datetime.date", "datetime.datetime"
JSON = Shape("dict", args=(instance("str"), ANY))
_CLASSES = ("int", "float", "bool", "str", "bytes", DECIMAL, DATE, DATETIME)
_OTHER_CLASSES = ("datetime.time", "datetime.timedelta", "pathlib.Path", "uuid.UUID")
_COLLECTIONS: dict[str, ShapeKind] = {
    **dict.fromkeys(("list", "List", "Sequence", "conlist"), "list"),
    **dict.fromkeys(("set", "Set", "conset"), "set"),
    **dict.fromkeys(("dict", "Dict", "Mapping"), "dict"),
    **dict.fromkeys(("tuple", "Tuple"), "tuple"),
}
_SIGNS = {"Positive": "gt", "Negative": "lt", "NonNegative": "ge", "NonPositive": "le"}
_OF_PYDANTIC = {
    **{
        sign + name.title(): instance(name, **{limit: 0})
        for sign, limit in _SIGNS.items()
        for name in ("int", "float")
    },
    **{f"Strict{name.title()}": instance(name, strict=True) for name in _CLASSES[:5]},
    **{f"con{name.rpartition('.')[2].lower()}": instance(name) for name in _CLASSES[:-1]},
    **dict.fromkeys(("AnyHttpUrl", "AnyUrl", "HttpUrl"), Shape("url")),
    "AwareDatetime": instance(DATETIME, aware=True),
    "NaiveDatetime": instance(DATETIME, aware=False),
    "EmailStr": Shape("email"),
    "FiniteFloat": instance("float", allow_inf_nan=False),
    "SecretStr": Shape("secret"),
    "UUID4": instance("uuid.UUID", version=4),
}
_ONE_LIMIT = {"Gt": "gt", "Ge": "ge", "Lt": "lt", "Le": "le", "MultipleOf": "multiple_of"}
_ONE_LIMIT |= {"MinLen": "min_length", "MaxLen": "max_length"}
# The keywords of pydantic's `Field` that say nothing of which values are valid.
_NO_LIMITS = words(
    "alias alias_priority default default_factory deprecated description discriminator example "
    "examples exclude frozen init json_schema_extra kw_only repr serialization_alias title "
    "validate_default validation_alias foreign_key index nullable ondelete primary_key sa_column "
    "sa_column_args sa_column_kwargs sa_type schema_extra unique"
)
_DEEPEST = 10


def is_field_call(node: ast.expr | None) -> bool:
    is_field = library_name(node) in (("pydantic", "Field"), ("sqlmodel", "Field"))
    return is_field and isinstance(node, ast.Call)


def limits_of_call(node: ast.expr) -> dict[str, Any] | None:
    return limits_in({k: v for k, v in keywords_of(node).items() if k not in _NO_LIMITS})


def metadata(annotation: ast.expr) -> list[ast.expr]:
    """What follows the type in `Annotated[...]`, also through an alias."""
    node = names.definition(declarations.unquoted(annotation))
    if declarations.generic_name(node) != "Annotated" or not arguments_of(node):
        return []
    inner, *rest = arguments_of(node)
    return [*metadata(inner), *map(names.definition, rest)]


def _annotated(shape: Shape, note: ast.expr) -> Shape:
    (package, name), given = library_name(note), arguments_of(note)
    if is_field_call(note) or name in ("StringConstraints", "Interval"):
        return shape.limited(limits_of_call(note))
    if package == "annotated_types" and name in _ONE_LIMIT and len(given) == 1:
        return shape.limited(limits_in({_ONE_LIMIT[name]: given[0]}))
    if package == "pydantic" and name == "AfterValidator" and len(given) == 1:
        return replace(shape, after=(*shape.after, given[0]))
    if package == "pydantic" and name == "BeforeValidator" and len(given) == 1:
        return replace(shape, before=(given[0], *shape.before))
    is_remark = isinstance(note, ast.Constant) or name in ("Doc", "mapped_column")
    return shape if is_remark else UNKNOWN


class ShapeReader:
    """Reads the annotations in the body of `owner`, or of one of its bases."""

    def __init__(self, owner: UserClass) -> None:
        self._owner = owner

    def _type_variable(self, variable: ast.Call, depth: int) -> Shape:
        bases = (it for each in self._owner.lineage if each.is_statement for it in each.node.bases)
        given = [
            arguments_of(each)
            for each in bases
            if isinstance(each, ast.Subscript) and names.class_named(each.value)
        ]
        if given:  # as in `class UserRead(BaseUser[int])`
            return self.read(given[0][0], depth + 1) if [*map(len, given)] == [1] else UNKNOWN
        bound = keywords_of(variable).get("bound") or keywords_of(variable).get("default")
        options = [bound] if bound else variable.args[1:]
        return either([self.read(each, depth + 1) for each in options]) if options else ANY

    def _generic(self, name: str, args: Sequence[ast.expr], depth: int) -> Shape:
        if name == "Literal":
            try:
                return one_of([*map(declarations.imported_value, args)])
            except Unmodelled:
                return UNKNOWN
        if name == "Annotated" and args:
            shape = self.read(args[0], depth + 1)
            for note in args[1:]:
                shape = _annotated(shape, names.definition(note))
            return shape
        inner = [self.read(each, depth + 1) for each in args if not is_ellipsis(each)]
        if name in ("Optional", "Union") and inner:
            return either([*inner, NONE] if name == "Optional" else inner)
        kind = _COLLECTIONS.get(name)
        if kind == "tuple" and inner and len(inner) == len(args):
            return Shape(kind, args=tuple(inner), limits={"fixed": True})
        width = 2 if kind == "dict" else 1
        return Shape(kind, name, args=(*inner, ANY, ANY)[:width]) if kind else UNKNOWN

    def read(self, annotation: ast.expr, depth: int = 0) -> Shape:
        node = names.definition(declarations.unquoted(annotation))
        if depth > _DEEPEST:
            return UNKNOWN
        if isinstance(node, ast.Constant):
            return NONE if node.value is None else UNKNOWN
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            return either([self.read(node.left, depth + 1), self.read(node.right, depth + 1)])
        if cls := names.class_named(node) or names.class_named(declarations.unquoted(annotation)):
            return UNKNOWN if cls.is_tuple else Shape("class", cls=cls)
        base = node.value if isinstance(node, ast.Subscript) else node
        package, name = library_name(base)
        if package == "pydantic":
            shape = _OF_PYDANTIC.get(name) or self._generic(name, arguments_of(node), depth)
            return shape.limited(limits_of_call(node))
        if isinstance(node, ast.Call):
            if (package, name) == ("typing", "NewType") and len(node.args) == 2:
                return self.read(node.args[1], depth + 1)
            is_variable = (package, name) == ("typing", "TypeVar")
            return self._type_variable(node, depth) if is_variable else UNKNOWN
        dotted = names.dotted(base)
        if dotted in (*_CLASSES, *_OTHER_CLASSES):
            return instance(dotted)
        if dotted in ("typing.Any", "object"):
            return ANY
        if dotted == "typing.Self" and defined_by(scope_of(node).node) is self._owner:
            return Shape("class", cls=self._owner)
        is_standard = library.effects.is_standard(dotted)
        return self._generic(name, arguments_of(node), depth) if is_standard else UNKNOWN


def is_ellipsis(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is ...
