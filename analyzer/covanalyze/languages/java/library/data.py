"""Library objects as the data of rows: describing a value, unparsing it, and comparing it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from covanalyze.ir.data import Datum
from covanalyze.ir.types import ANY
from covanalyze.languages.java.library import kinds
from covanalyze.languages.java.library.catalog import JdkClass, collection_type
from covanalyze.languages.java.library.dispatch import class_of
from covanalyze.languages.java.library.factories import Factory, factory_for
from covanalyze.languages.java.library.kinds import Held, Native
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.values import Ref, Unmodelled, Value

# By class: the signature that rebuilds a value, and the arguments to give it.
Recipe = tuple[str, Sequence[Value]]
RECIPES: dict[str, Callable[[Machine, Value], Recipe]] = {}


def describe(m: Machine, value: Value) -> Datum | None:
    """`Semantics.describe` for the library's objects; None for any other value."""
    cls = class_of(value)
    if cls is None or cls.kind == "enum" or value.type.kind in ("array", "str", "bool", "float"):
        return None
    if cls.name in kinds.UNBOXED:
        return None
    # A snapshot counts depth, but each one started here counts from nothing.
    marker = ("describing", value)
    if marker in m.variables:
        raise Unmodelled("a cyclic value")
    m.variables[marker] = Ref(ANY, -1)
    try:
        return _describe(m, value, cls)
    finally:
        del m.variables[marker]


def _describe(m: Machine, value: Value, cls: JdkClass) -> Datum:
    if isinstance(value, Ref | Held) and ("Collection" in cls.ancestors or "Map" in cls.ancestors):
        # Imported late, since most runs need no model of a collection.
        from covanalyze.languages.java.library.contents import described

        type, parts = described(m, value, cls)
        return Datum(type, items=tuple(snapshot(m, part) for part in parts))
    recipe = RECIPES.get(cls.name)
    if recipe is None or isinstance(value, Native):
        raise Unmodelled(cls.name)
    signature, parts = recipe(m, value)
    items = tuple(snapshot(m, part) for part in parts)
    return Datum(cls.type, items=items, factory=factory_for(signature, (ANY,) * len(items)))


def unparse(datum: Datum, part: Callable[[Datum], str], name: Callable[[str], str]) -> str | None:
    """None unless it is a library object. `name` says how to write a qualified class name."""
    if isinstance(datum.factory, Factory):
        return datum.factory.template.format(
            name(datum.factory.owner.qualified), *map(part, datum.items)
        )
    cls = datum.type.cls
    if datum.type.kind not in ("list", "set", "dict") or not isinstance(cls, JdkClass):
        return None
    items = [part(item) for item in datum.items]
    # `List.of` rejects null, and would spread a lone array.
    nulls = any(item.type.kind == "none" for item in datum.items)
    concrete = cls.kind != "interface"
    if datum.type.kind == "dict":
        if not (nulls or concrete or len(items) > 20):
            return f"{name('java.util.Map')}.of({', '.join(items)})"
        own = name(cls.qualified if concrete else "java.util.HashMap")
        diamond = "<>" if cls.type_parameters else ""
        if (
            diamond
            and not nulls
            and (len(items) == 2 or (cls.name != "LinkedHashMap" and 0 < len(items) <= 20))
        ):
            return f"new {own}<>({name('java.util.Map')}.of({', '.join(items)}))"
        puts = "".join(f"put({k}, {v}); " for k, v in zip(items[::2], items[1::2], strict=True))
        return f"new {own}{diamond}()" + (f" {{{{ {puts}}}}}" if puts else "")
    lone = len(items) == 1 and (nulls or datum.items[0].type.kind == "array")
    factory = "Collections.singletonList" if lone else "Arrays.asList" if nulls else "List.of"
    if not concrete and datum.type.kind == "set" and factory == "List.of":
        factory = "Set.of"
    owner, _, method = factory.partition(".")
    listed = f"{name(f'java.util.{owner}')}.{method}({', '.join(items)})"
    if not concrete and (datum.type.kind == "list" or factory == "Set.of"):
        return listed
    own = name(cls.qualified if concrete else "java.util.HashSet")
    if cls.name == "Stack" and items:
        return f"new {own}<>() {{{{ addAll({listed}); }}}}"
    return f"new {own}<>({listed if items else ''})"


# Classes that do not compare by value, with the call that gives what a test can compare.
_OBSERVERS = {
    **dict.fromkeys(("StringBuilder", "StringBuffer", "StringWriter", "Pattern"), "toString()"),
    **dict.fromkeys(("AtomicInteger", "AtomicLong", "AtomicBoolean", "AtomicReference"), "get()"),
    "CompletableFuture": "getNow(null)",
}


def observed(datum: Datum, expression: str) -> tuple[str, Datum]:
    """An expression and a datum that are `equals` if `expression` holds `datum`."""
    cls = datum.type.cls
    if not isinstance(cls, JdkClass):
        return expression, datum
    if cls.name in _OBSERVERS and datum.items:
        if _OBSERVERS[cls.name] == "toString()":
            return f"{expression}.toString()", datum.items[0]
        return f"(({cls.qualified}) {expression}).{_OBSERVERS[cls.name]}", datum.items[0]
    if datum.type.kind == "list" and "List" not in cls.ancestors:
        copied = f"new java.util.ArrayList<>((java.util.Collection<?>) {expression})"
        return copied, replace(datum, type=collection_type("List"))
    return expression, datum
