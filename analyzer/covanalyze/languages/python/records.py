"""Dataclasses and named tuples: their declared fields, and the methods generated from them."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Parameter
from covanalyze.languages.python import (
    calls,
    classes,
    inference,
    library,
    lowering,
    names,
    objects,
    variables,
)
from covanalyze.languages.python.routines import Routine
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Ref, Tuple, Unmodelled, Value

_ORDERINGS = {"__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}


class Declared(NamedTuple):
    """A field in a class body. `options` are the keywords of its `field(...)`."""

    annotation: ast.expr | None
    default: ast.expr | None
    options: Mapping[str | None, ast.expr]
    keyword_only: bool = False
    in_record: bool = True

    def has(self, option: str) -> bool:
        return getattr(self.options.get(option), "value", True) is not False


def is_named_tuple_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and _listed_fields(node) is not None


def _listed_fields(call: ast.Call) -> dict[str, Declared] | None:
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
    return {name: Declared(None, each, {}) for name, each in zip(fields, padded, strict=False)}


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


def _own_fields(cls: "classes.UserClass") -> dict[str, Declared]:
    if not cls.is_statement:
        return _listed_fields(cls.node) or {}
    found = {}
    in_record = is_dataclass(cls) or "typing.NamedTuple" in map(names.dotted, cls.node.bases)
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
        elif marker != "typing.ClassVar" and (in_record or default is None):
            only = bool(getattr(options.get("kw_only"), "value", keyword_only))
            found[each.target.id] = Declared(each.annotation, default, options, only, in_record)
    return found


def declared(cls: "classes.UserClass") -> Mapping[str, Declared]:
    """The fields that class bodies declare, inherited ones first."""
    if "declared" not in vars(cls):
        found = [_own_fields(each) for each in reversed(cls.lineage)]
        vars(cls)["declared"] = {name: field for each in found for name, field in each.items()}
    fields: Mapping[str, Declared] = vars(cls)["declared"]
    return fields


def _all_fields(cls: "classes.UserClass") -> dict[str, Declared]:
    return {name: each for name, each in declared(cls).items() if each.in_record}


def _only_for_init(field: Declared) -> bool:
    return _marker(field.annotation) == "dataclasses.InitVar"


def fields_of(cls: "classes.UserClass", wanted: str = "") -> list[str]:
    """Those that an instance holds; with `wanted`, only those that leave that option on."""
    every = _all_fields(cls).items()
    return [name for name, each in every if each.has(wanted) and not _only_for_init(each)]


def is_only_a_field(cls: "classes.UserClass", name: str) -> bool:
    """Whether what the class body assigns to the name is no attribute of the class."""
    field = _own_fields(cls).get(name)
    return field is not None and field.in_record and (cls.is_tuple or bool(field.options))


class Generated(Routine):
    def __init__(self, name: str, model: Callable[..., Any], plain: Sequence[Parameter]) -> None:
        self.name = name
        self._model = model
        vars(self)["plain"] = plain

    @cached_property
    def body(self) -> ir.Body:
        return (ir.Return(ir.Op(self._model, tuple(map(ir.Load, self.locals_in)), 0), 0),)


def _default(field: Declared) -> tuple[ir.Expr | None, str]:
    if factory := field.options.get("default_factory"):
        made = ir.Op(
            lambda m, callee: calls.call(m, callee, (), {}), (lowering.expression(factory),), 0
        )
        return made, f"{ast.unparse(factory)}()"
    if field.default is None:
        return None, ""
    return variables.once(field.default), ast.unparse(field.default)


def plain_parameters(cls: "classes.UserClass") -> list[Parameter]:
    taken = [(name, field) for name, field in _all_fields(cls).items() if field.has("init")]
    return [
        Parameter(
            name,
            role="keyword" if field.keyword_only else "positional",
            default=default,
            default_text=text,
        )
        for name, field in sorted(taken, key=lambda pair: pair[1].keyword_only)
        for default, text in [_default(field)]
    ]


def parameters(cls: "classes.UserClass") -> list[Parameter]:
    return [
        replace(each, type=inference.of_field(cls, each.name)) for each in plain_parameters(cls)
    ]


def _initializer(cls: "classes.UserClass") -> Routine:
    plain, fields = plain_parameters(cls), _all_fields(cls)
    others = {name: _default(each)[0] for name, each in fields.items() if not each.has("init")}
    made = {name: default for name, default in others.items() if default}

    def initialize(m: Machine, instance: Value, *values: Value) -> Value:
        given = dict(zip([*(each.name for each in plain), *made], values, strict=True))
        for name in fields_of(cls):
            if name in given:
                objects.set_attribute(m, instance, name, given[name], frozen_too=True)
        if cls.lookup("__post_init__"):
            passed = [given[name] for name, each in fields.items() if _only_for_init(each)]
            calls.call_method(m, instance, "__post_init__", passed, {})
        return NULL

    hidden = [Parameter(f"${name}", role="keyword", default=each) for name, each in made.items()]
    return Generated(f"{cls.name}.__init__", initialize, [Parameter("$self"), *plain, *hidden])


def new_tuple(
    m: Machine, cls: "classes.UserClass", args: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    if "tuple_factory" not in vars(cls):
        vars(cls)["tuple_factory"] = Generated(cls.name, library.new_tuple, plain_parameters(cls))
    return Tuple(Items.of(vars(cls)["tuple_factory"].bind(m, args, keywords, {})), cls.type)


def _values(m: Machine, instance: Value, fields: Sequence[str]) -> Value:
    return library.new_tuple(m, *(objects.get_attribute(m, instance, name) for name in fields))


def _compare(cls: "classes.UserClass", symbol: str, m: Machine, a: Value, b: Value) -> Value:
    def one(a: Value, b: Value) -> Value:
        if any(
            library.kinds.is_opaque(each) or getattr(each, "external", False) for each in (a, b)
        ):
            raise Unmodelled(f"comparing a {cls.name}")
        if a.type.cls is not b.type.cls:
            return library.kinds.NOT_IMPLEMENTED
        fields = fields_of(cls, "compare")
        result: Value = library.comparison(symbol)(m, _values(m, a, fields), _values(m, b, fields))
        return result

    return m.split_all([a, b], one)


def _shown(cls: "classes.UserClass", m: Machine, instance: Value) -> Value:
    actual = instance.type.cls
    if actual is None or getattr(instance, "external", False):
        raise Unmodelled(f"repr of a {cls.name}")
    name = actual.name.rpartition(".")[2] if cls.is_tuple else actual.name
    if actual is cls and not cls.is_statement:
        name = str(getattr(cls.node.args[0], "value", name))
    parts = [library.constant(f"{name}(")]
    for index, field in enumerate(fields_of(cls, "repr")):
        value = objects.get_attribute(m, instance, field)
        parts += [
            library.constant(", " * bool(index) + f"{field}="),
            library.format_value(m, value, "r", None),
        ]
    return library.join_text(m, *parts, library.constant(")"))


def _derived_ordering(root: str, name: str, m: Machine, a: Value, b: Value) -> Value:
    """What `functools.total_ordering` makes of the one ordering that a class defines."""
    same_way, same_strictness = root[2] == name[2], root[3] == name[3]

    def from_result(result: Value) -> Value:
        if result is library.kinds.NOT_IMPLEMENTED:
            return result
        holds = library.kinds.term_of(library.truth(m, result))
        strict = root[3] == "t"
        if not same_way and not same_strictness:
            return m.branch(holds, lambda: library.constant(False), lambda: library.constant(True))
        equality = partial(library.comparison("==" if name[3] == "e" else "!="), m, a, b)
        decided = partial(library.constant, same_way == strict)
        return m.branch(holds, decided, equality) if strict else m.branch(holds, equality, decided)

    return m.split(calls.call_method(m, a, root, [b], {}), from_result)


def generated(cls: "classes.UserClass", name: str) -> "classes.Member | None":
    """A method that a decorator, or being a named tuple, adds to this very class."""
    model: Callable[..., Value] | None = None
    arity = 2
    if name == "__init__" and option(cls, "init"):
        return classes.Member("method", _initializer(cls).value, cls)
    if name == "__eq__" and option(cls, "eq"):
        model = partial(_compare, cls, "==")
    elif name in _ORDERINGS and option(cls, "order"):
        model = partial(_compare, cls, _ORDERINGS[name])
    elif name in _ORDERINGS and cls.decorator("functools.total_ordering"):
        roots = [each for each in _ORDERINGS if cls.method(each)]
        model = partial(_derived_ordering, roots[0], name) if roots and name not in roots else None
    elif name == "__repr__" and (option(cls, "repr") or (cls.is_tuple and cls is cls.lineage[-1])):
        model, arity = partial(_shown, cls), 1
    if model is None:
        return None
    plain = [Parameter(each) for each in ("self", "other")[:arity]]
    return classes.Member("method", Generated(f"{cls.name}.{name}", model, plain).value, cls)


def replaced(m: Machine, instance: Value, changes: Mapping[str, Value]) -> Value:
    """`dataclasses.replace`, and a named tuple's `_replace`."""
    cls = instance.type.cls
    if not isinstance(cls, classes.UserClass) or (isinstance(instance, Ref) and instance.external):
        raise Unmodelled("replace")
    fields = fields_of(cls, "init")
    if not fields or not changes.keys() <= set(fields) or len(fields) < len(plain_parameters(cls)):
        raise Unmodelled("replace")
    kept = {
        name: objects.get_attribute(m, instance, name) for name in fields if name not in changes
    }
    return calls.call(m, cls.value, (), {**kept, **changes})


def as_dict(m: Machine, instance: Value, cls: "classes.UserClass") -> Value:
    pairs = [
        (library.constant(name), objects.get_attribute(m, instance, name))
        for name in fields_of(cls)
    ]
    return library.new_dict(m, *(one for pair in pairs for one in pair))
