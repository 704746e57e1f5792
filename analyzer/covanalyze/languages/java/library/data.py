"""Library objects as the inputs and results of rows, and how a test spells them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Class, Function, Global, Parameter
from covanalyze.ir.types import ANY, NONE, Type, guess, union
from covanalyze.languages.java.library import kinds
from covanalyze.languages.java.library.catalog import JdkClass, jdk, member
from covanalyze.languages.java.library.dispatch import class_of
from covanalyze.languages.java.library.kinds import BOXES, BYTES, INT, LONG, STRING, Held, Native
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.unknowns import constant
from covanalyze.symbolic.values import Int, Ref, Unmodelled, Value

# By class: the signature that rebuilds a value, and the arguments to give it.
Recipe = tuple[str, Sequence[Value]]
RECIPES: dict[str, Callable[[Machine, Value], Recipe]] = {}

_OBJECT = guess(STRING, BOXES["int"], NONE, BOXES["boolean"], BOXES["double"], BOXES["long"])
_MONTH, _DAY = replace(INT, low=1, high=12), replace(INT, low=1, high=31)
# The first range gives dates that a person would pick.
_YEARS = replace(INT, low=2000, high=2100), replace(INT, low=1, high=9999)
_HOUR, _MINUTE = replace(INT, low=0, high=23), replace(INT, low=0, high=59)

# How a test gets an instance: signatures, or static fields, with the type of each argument.
_FACTORIES: dict[str, list[tuple[str, tuple[Type, ...]]]] = {
    "StringBuilder": [("StringBuilder.new(String)", (STRING,))],
    "StringBuffer": [("StringBuffer.new(String)", (STRING,))],
    "StringWriter": [("StringWriter.new()", ())],
    "StringReader": [("StringReader.new(String)", (STRING,))],
    "ByteArrayInputStream": [("ByteArrayInputStream.new(byte[])", (BYTES,))],
    "ByteArrayOutputStream": [("ByteArrayOutputStream.new()", ())],
    "ByteBuffer": [("ByteBuffer.wrap(byte[])", (BYTES,))],
    "ParsePosition": [("ParsePosition.new(int)", (INT,))],
    "StringTokenizer": [("StringTokenizer.new(String)", (STRING,))],
    "BitSet": [("BitSet.new()", ())],
    "Date": [("Date.new(long)", (LONG,))],
    "AtomicInteger": [("AtomicInteger.new(int)", (INT,))],
    "AtomicLong": [("AtomicLong.new(long)", (LONG,))],
    "AtomicBoolean": [("AtomicBoolean.new(boolean)", (kinds.BOOLEAN,))],
    "OptionalInt": [("OptionalInt.of(int)", (INT,)), ("OptionalInt.empty()", ())],
    "BigInteger": [("BigInteger.valueOf(long)", (LONG,))],
    "BigDecimal": [
        ("BigDecimal.valueOf(long)", (LONG,)),
        ("BigDecimal.valueOf(long,int)", (LONG, replace(INT, only=(2,)))),
    ],
    "LocalDate": [("LocalDate.of(int,int,int)", (year, _MONTH, _DAY)) for year in _YEARS],
    "LocalTime": [("LocalTime.of(int,int)", (_HOUR, _MINUTE))],
    "LocalDateTime": [
        ("LocalDateTime.of(int,int,int,int,int)", (year, _MONTH, _DAY, _HOUR, _MINUTE))
        for year in _YEARS
    ],
    "YearMonth": [("YearMonth.of(int,int)", (year, _MONTH)) for year in _YEARS],
    "Duration": [("Duration.ofSeconds(long)", (LONG,)), ("Duration.ofMillis(long)", (LONG,))],
    "Instant": [("Instant.ofEpochSecond(long)", (LONG,))],
    "Period": [("Period.of(int,int,int)", (INT, INT, INT))],
    "Locale": [(f"Locale.{name}", ()) for name in ("ROOT", "US", "JAPAN")],
    "Charset": [(f"StandardCharsets.{name}", ()) for name in ("UTF_8", "ISO_8859_1")],
    "Pattern": [("Pattern.compile(String)", (replace(STRING, only=("a", "[0-9]+", ".*")),))],
}
# The class whose instances stand for a parameter of a more general one.
_STAND_INS = {
    general: chosen
    for chosen, generals in {
        "ArrayList": "Iterable Collection List ArrayList AbstractList",
        "LinkedList": "LinkedList Queue Deque",
        "ArrayDeque": "ArrayDeque",
        "Stack": "Stack Vector",
        "LinkedHashSet": "Set HashSet LinkedHashSet",
        "TreeSet": "SortedSet NavigableSet TreeSet",
        "LinkedHashMap": "Map HashMap LinkedHashMap",
        "TreeMap": "SortedMap NavigableMap TreeMap",
        "ConcurrentHashMap": "ConcurrentMap ConcurrentHashMap",
        "StringBuilder": "Appendable",
        "StringWriter": "Writer",
        "StringReader": "Reader",
        "ByteArrayInputStream": "InputStream",
        "ByteArrayOutputStream": "OutputStream",
        "IllegalStateException": "Throwable Exception",
    }.items()
    for general in generals.split()
}
_COLLABORATORS = ("Random", "SecureRandom", "Clock", "Logger", "Executor", "ExecutorService")


def parse_constant(type: str, text: str) -> Value:
    return constant(kinds.PRIMITIVES[type], json.loads(text))


class Factory(Function):
    """A way to get a library object. `spelling` has a `{}` for each argument, and `owner` first."""

    def __init__(
        self, owner: JdkClass, spelling: str, model: Callable[..., Value], types: Sequence[Type]
    ) -> None:
        self.owner = owner
        self.name = owner.name
        self.spelling = spelling
        self._model = model
        self._types = types

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        return [Parameter(f"part{index}", type) for index, type in enumerate(self._types)]

    @cached_property
    def body(self) -> ir.Body:
        arguments = tuple(ir.Load(each.name) for each in self.parameters)
        return (ir.Return(ir.Op(self._model, arguments, 0), 0),)


@cache
def _factory(signature: str, types: tuple[Type, ...]) -> Factory:
    if "(" not in signature:
        owner, _, name = signature.rpartition(".")
        field = jdk(owner).static_field(name)
        assert field is not None
        return Factory(field.owner, f"{{}}.{name}", field.read, ())
    method = member(signature)
    diamond = "<>" if method.owner.type_parameters else ""
    head = f"new {{}}{diamond}" if method.name == "new" else f"{{}}.{method.name}"
    head = head if method.static else f"new {{}}().{method.name}"
    return Factory(method.owner, f"{head}({', '.join(['{}'] * len(types))})", method.call, types)


def factories(type: Type) -> Sequence[Function]:
    cls = jdk(type.name)
    if "Throwable" in cls.ancestors and cls.kind != "abstract":
        simple = any(each.key == "new(String)" for each in cls.constructors)
        return [_factory(f"{cls.name}.new(String)", (STRING,))] if simple else []
    return [_factory(*recipe) for recipe in _FACTORIES.get(cls.name, ())]


class _Constant(Global):
    def __init__(self, cls: JdkClass, name: str, ordinal: int) -> None:
        def make(m: Machine) -> Value:
            fields = Fields({"$name": kinds.string(name), "$ordinal": Int(ordinal, INT)})
            return m.allocate(cls.type, fields)

        self.name = f"{cls.name}.{name}"
        self.constant = True
        self.type = cls.type
        self.initializer = Factory(cls, "", make, ())


def enum_constant(cls: JdkClass, name: str, ordinal: int) -> Global:
    return _Constant(cls, name, ordinal)


class _Instances(Class):
    """A generic class with its type arguments filled in."""

    def __init__(self, cls: JdkClass, factories: Sequence[Function]) -> None:
        self.name = cls.name
        self.factories = factories


def _non_null(type: Type) -> Type:
    kept = [each for each in type.candidates if each.kind != "none"]
    return guess(*kept) if type.kind == "any" or not kept else union(*kept)


def _is_comparable(type: Type) -> bool:
    kinds_held = {each.kind for each in _non_null(type).candidates}
    return len(_non_null(type).candidates) == 1 and kinds_held <= {"int", "str", "bool", "enum"}


def _constant_function(cls: JdkClass, args: Sequence[Type]) -> list[Function]:
    """A lambda that always gives one value."""
    method = cls.functional
    if method is None:
        return []
    given = dict(zip(cls.type_parameters, args, strict=True))
    seen = dict(zip(method.owner.type_parameters, cls.arguments_of(method.owner), strict=True))
    returns = method.returns.substituted(seen).name
    result = given.get(returns) or kinds.PRIMITIVES.get(returns)
    head = f"({{}}) ({', '.join(f'ignored{n + 1}' for n in range(len(method.parameters)))}) -> "

    def make(m: Machine, *value: Value) -> Value:
        return Native(cls.type, lambda m, *_: value[0] if value else None, value)

    if returns == "void":
        return [Factory(cls, head + "{{}}", make, ())]
    scalar = result and all(
        each.kind in ("int", "float", "bool", "str", "none", "enum") for each in result.candidates
    )
    return [Factory(cls, head + "{}", make, (result,))] if result and scalar else []


def _generic_factories(cls: JdkClass, args: Sequence[Type]) -> list[Function]:
    if cls.name == "Optional":
        return [
            _factory("Optional.of(Object)", (_non_null(args[0]),)),
            _factory("Optional.empty()", ()),
        ]
    if cls.name in ("Iterator", "ListIterator", "Stream"):
        # The cast spares an empty list the type argument that it could not infer.
        method = member(f"List.{cls.name[0].lower()}{cls.name[1:]}()")
        items = collection_type("ArrayList", (args[0],))
        return [Factory(cls, f"({{}}) {{}}.{method.name}()", method.call, (items,))]
    if cls.name == "Map.Entry":
        return [_factory("AbstractMap.SimpleEntry.new(Object,Object)", tuple(args))]
    if cls.name == "Comparator" and _is_comparable(args[0]):
        return [_factory(f"Comparator.{name}Order()", ()) for name in ("natural", "reverse")]
    if cls.package == "java.util.function" or cls.name in ("Runnable", "Callable", "Comparator"):
        return _constant_function(cls, args)
    return []


def collection_type(name: str, args: tuple[Type, ...] = ()) -> Type:
    cls = jdk(name)
    if "Map" in cls.ancestors:
        return Type("dict", name, args or (ANY, ANY), cls=cls)
    return Type("set" if "Set" in cls.ancestors else "list", name, args or (ANY,), cls=cls)


def input_type(cls: JdkClass, args: Sequence[Type] = ()) -> Type:
    """For a parameter or field of this class. `args` are those of its type arguments, if given."""
    complete = len(args) == len(cls.type_parameters)
    return _input_type(cls, tuple(args) if complete else (_OBJECT,) * len(cls.type_parameters))


@cache
def _input_type(cls: JdkClass, args: tuple[Type, ...]) -> Type:
    name = cls.name
    if name == "String" or name in kinds.UNBOXED or cls.kind == "enum":
        scalar = BOXES[kinds.UNBOXED[name].name] if name in kinds.UNBOXED else STRING
        return union(cls.type if cls.kind == "enum" else scalar, NONE)
    general = {
        "Object": _OBJECT.args,
        "Serializable": _OBJECT.args,
        "CharSequence": (STRING, NONE, jdk("StringBuilder").type),
        "Number": (BOXES["int"], NONE, BOXES["double"], BOXES["long"]),
        "Comparable": args[0].candidates
        if args and _is_comparable(args[0])
        else (BOXES["int"], NONE),
    }
    if name in general:
        return replace(guess(*general[name]), name=name)
    chosen = jdk(_STAND_INS.get(name, name))
    # A proof knows nothing of an object whose class says nothing of its shape.
    bound = union(cls.type, NONE) if cls.kind == "final" or cls.package == "java.math" else None
    bound = union(kinds.BIG_INTEGER, NONE) if name == "BigInteger" else bound
    options: list[Type] = []
    if name in _STAND_INS and chosen.type_parameters:
        held = args
        if chosen.name in ("ArrayDeque", "TreeSet", "TreeMap"):
            comparable = chosen.name == "ArrayDeque" or _is_comparable(args[0])
            held = (
                _non_null(args[0]) if comparable else STRING if args[0] is _OBJECT else guess(),
                *args[1:],
            )
        elif chosen.name == "ConcurrentHashMap":
            held = tuple(map(_non_null, args))
        options = [collection_type(chosen.name, held)]
        if name not in ("Iterable", "Collection", "Queue", "Deque"):
            bound = union(collection_type(name, args), NONE)
    elif chosen.factories:
        options = [chosen.type]
    elif made := _generic_factories(cls, args):
        options = [Type("object", name, cls=_Instances(cls, made))]
    elif name in _COLLABORATORS:
        options = [Type("mock", name, cls=cls)]
    return replace(guess(*options, NONE, bound=bound), name=name)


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
        from covanalyze.languages.java.library.contents import described

        type, parts = described(m, value, cls)
        return Datum(type, items=tuple(snapshot(m, part) for part in parts))
    recipe = RECIPES.get(cls.name)
    if recipe is None or isinstance(value, Native):
        raise Unmodelled(cls.name)
    signature, parts = recipe(m, value)
    items = tuple(snapshot(m, part) for part in parts)
    return Datum(cls.type, items=items, factory=_factory(signature, (ANY,) * len(items)))


def unparse(datum: Datum, part: Callable[[Datum], str], name: Callable[[str], str]) -> str | None:
    """None unless it is a library object. `name` says how to write a qualified class name."""
    if isinstance(datum.factory, Factory):
        return datum.factory.spelling.format(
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
        if not nulls and (
            len(items) == 2 or (cls.name != "LinkedHashMap" and 0 < len(items) <= 20)
        ):
            return f"new {own}<>({name('java.util.Map')}.of({', '.join(items)}))"
        puts = "".join(f"put({k}, {v}); " for k, v in zip(items[::2], items[1::2], strict=True))
        return f"new {own}<>()" + (f" {{{{ {puts}}}}}" if puts else "")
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
    **dict.fromkeys(("AtomicInteger", "AtomicLong", "AtomicBoolean"), "get()"),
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
