"""Recognising dataclasses and named tuples, and finding their fields and generated methods.

What the methods do when they are called is in `semantics/generated.py`. The data classes of
frameworks are in `semantics/data_models/`; only the decorators of their methods are here.
"""

import ast
from collections.abc import Mapping
from typing import NamedTuple

from covanalyze.languages.python.program import classes, functions, names
from covanalyze.languages.python.program.bases import TYPED_DICT
from covanalyze.languages.python.program.hooks import MethodKind
from covanalyze.languages.python.syntax.scopes import parent, variable_of

_PLAIN_DECORATORS = (
    "dataclasses.dataclass",
    "enum.unique",
    "functools.total_ordering",
    "typing.dataclass_transform",
    "typing.final",
    "typing.runtime_checkable",
)
# These note a method for their framework, and leave it on the class as it is.
_REGISTERING = (
    "pydantic.field_serializer",
    "pydantic.field_validator",
    "pydantic.model_serializer",
    "pydantic.model_validator",
    "pydantic.validator",
    "sqlalchemy.orm.reconstructor",
    "sqlalchemy.orm.validates",
    "sqlalchemy.ext.hybrid.hybrid_method",
)
_LIKE_PROPERTIES: "dict[str, functions.Kind]" = {
    "django.utils.functional.cached_property": "cached",
    "sqlalchemy.ext.hybrid.hybrid_property": "property",
}
ORDERINGS = {"__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}


class DeclaredField(NamedTuple):
    """A field in a class body. `options` are the keywords of its `field(...)`.

    Unless it is `in_data_class`, it is a bare `name: type` in an ordinary class.
    """

    annotation: ast.expr | None
    default: ast.expr | None
    options: Mapping[str | None, ast.expr]
    keyword_only: bool = False
    in_data_class: bool = True

    def has(self, option: str) -> bool:
        """Whether an option of `field(...)`, such as `init` or `compare`, is left on."""
        return getattr(self.options.get(option), "value", True) is not False


def bare_field(annotation: ast.expr | None) -> DeclaredField:
    return DeclaredField(annotation, None, {}, in_data_class=False)


def holds_data(cls: "classes.UserClass") -> bool:
    """Whether its instances are values, which a test builds for real and never mocks."""
    is_record = cls.is_tuple or any(map(is_dataclass, cls.lineage))
    return is_record or cls.is_enum or cls.data_model is not None


def is_class_call(node: ast.AST) -> bool:
    """Whether it is a call that makes a class whose fields can be read off it."""
    return is_named_tuple_call(node) or is_typed_dict_call(node)


def is_typed_dict_call(node: ast.AST) -> bool:
    match node:
        case ast.Call(callee, [_, ast.Dict(keys)]) if names.dotted(callee) == TYPED_DICT:
            return all(isinstance(getattr(each, "value", None), str) for each in keys)
    return False


def is_named_tuple_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and _listed_fields(node) is not None


def _listed_fields(call: ast.Call) -> dict[str, DeclaredField] | None:
    if len(call.args) != 2 or names.dotted(call.func) != "collections.namedtuple":
        return None
    keywords = {each.arg: each.value for each in call.keywords}
    defaults = keywords.pop("defaults", ast.Tuple([]))
    try:
        listed = ast.literal_eval(call.args[1])
        fields = listed.replace(",", " ").split() if isinstance(listed, str) else [*listed]
    except (ValueError, TypeError):
        return None
    if keywords or not isinstance(defaults, ast.Tuple | ast.List):
        return None
    padded = [None] * (len(fields) - len(defaults.elts)) + [*defaults.elts]
    return {name: DeclaredField(None, each, {}) for name, each in zip(fields, padded, strict=False)}


def is_dataclass(cls: "classes.UserClass") -> bool:
    return cls.decorator("dataclasses.dataclass") is not None


def option(cls: "classes.UserClass", name: str) -> bool:
    """An argument of its own `@dataclass`."""
    decorator = cls.decorator("dataclasses.dataclass")
    for keyword in getattr(decorator, "keywords", ()):
        if keyword.arg == name:
            return bool(getattr(keyword.value, "value", False))
    return decorator is not None and name in ("init", "eq", "repr", "match_args")


def _marker(annotation: ast.expr | None) -> str:
    if isinstance(annotation, ast.Constant):
        return "typing.ClassVar" if "ClassVar" in str(annotation.value) else ""
    return names.dotted(annotation.value if isinstance(annotation, ast.Subscript) else annotation)


def own_fields(cls: "classes.UserClass") -> dict[str, DeclaredField]:
    """The fields that its own body declares, in order."""
    if not cls.is_statement:
        return _listed_fields(cls.node) or {}
    found = {}
    in_data_class = is_dataclass(cls) or "typing.NamedTuple" in map(names.dotted, cls.node.bases)
    keyword_only = option(cls, "kw_only")
    for each in cls.node.body:
        if not (isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name)):
            continue
        default, options = each.value, {}
        if isinstance(default, ast.Call) and names.dotted(default.func) == "dataclasses.field":
            options = {keyword.arg: keyword.value for keyword in default.keywords}
            default = options.get("default")
        marker = _marker(each.annotation)
        if "KW_ONLY" in (getattr(each.annotation, "id", ""), getattr(each.annotation, "attr", "")):
            keyword_only = True
        elif marker != "typing.ClassVar" and (in_data_class or default is None):
            only = bool(getattr(options.get("kw_only"), "value", keyword_only))
            found[each.target.id] = DeclaredField(
                each.annotation, default, options, only, in_data_class
            )
    return found


def data_fields(cls: "classes.UserClass") -> dict[str, DeclaredField]:
    return {name: each for name, each in cls.declared_fields.items() if each.in_data_class}


def is_only_for_init(field: DeclaredField) -> bool:
    return _marker(field.annotation) == "dataclasses.InitVar"


def fields_of(cls: "classes.UserClass", wanted: str = "") -> list[str]:
    """Those that an instance holds; with `wanted`, only those that leave that option on."""
    every = data_fields(cls).items()
    return [name for name, each in every if each.has(wanted) and not is_only_for_init(each)]


def is_only_a_field(cls: "classes.UserClass", name: str) -> bool:
    """Whether what the class body assigns to the name is no attribute of the class."""
    field = own_fields(cls).get(name)
    return field is not None and field.in_data_class and (cls.is_tuple or bool(field.options))


def defined_orderings(cls: "classes.UserClass") -> list[str]:
    return [name for name in ORDERINGS if cls.method(name)]


def generated_method(cls: "classes.UserClass", name: str) -> MethodKind | None:
    """The kind of method that a decorator, or being a named tuple, adds to this very class."""
    if name == "__init__" and option(cls, "init"):
        return "init"
    if name == "__eq__" and option(cls, "eq"):
        return "eq"
    if name in ORDERINGS and option(cls, "order"):
        return "ordering"
    if name in ORDERINGS and cls.decorator("functools.total_ordering"):
        defined = defined_orderings(cls)
        return "derived ordering" if defined and name not in defined else None
    if name == "__repr__" and (option(cls, "repr") or (cls.is_tuple and cls is cls.lineage[-1])):
        return "repr"
    return None


def kind_declared_by(decorator: ast.expr, method: "functions.Def") -> "functions.Kind | None":
    """What a method is, if this decorator is a framework's that does not wrap it."""
    name = functions.decorator_name(decorator)
    if name == "pydantic.computed_field":
        return "cached" if method.has_decorator("functools.cached_property") else "property"
    if name not in _REGISTERING and not is_hook_of_field(decorator):
        return _LIKE_PROPERTIES.get(name)
    if method.has_decorator("staticmethod"):
        return "static"
    first = [each.arg for each in method.node.args.args[:1]]
    implied = name.startswith("pydantic.") and name.endswith("validator") and first == ["cls"]
    return "class" if implied or method.has_decorator("classmethod") else "method"


def is_hook_of_field(decorator: ast.expr) -> bool:
    """Whether it is attrs' `@size.validator` or `@size.default`."""
    if not isinstance(decorator, ast.Attribute) or decorator.attr not in ("default", "validator"):
        return False
    variable = variable_of(decorator.value)
    made = (
        getattr(parent(variable.bindings[0]), "value", None)
        if variable and variable.bindings
        else None
    )
    return isinstance(made, ast.Call) and names.dotted(made.func).startswith(("attr.", "attrs."))


def is_sql_expression(node: ast.AST) -> bool:
    """Whether it is the `def` that a hybrid property uses in queries, and never on an instance."""
    marks = [getattr(each, "attr", "") for each in getattr(node, "decorator_list", ())]
    return not {"comparator", "expression", "update_expression"}.isdisjoint(marks)


def is_plain_decorator(node: ast.expr) -> bool:
    """Whether this decorator of a class adds nothing but what `generated_method` says."""
    return functions.decorator_name(node) in _PLAIN_DECORATORS
