"""What a parameter or field may hold in a row, if it is declared as a JDK class."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from covanalyze.ir.program import Function
from covanalyze.ir.types import NONE, Type, guess, union
from covanalyze.languages.java.library import kinds
from covanalyze.languages.java.library.catalog import JdkClass, collection_type, jdk, member
from covanalyze.languages.java.library.dispatch import caller
from covanalyze.languages.java.library.factories import Factory, Instances, factory_for
from covanalyze.languages.java.library.kinds import BOXES, STRING, Native
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value

_OBJECT = guess(STRING, BOXES["int"], NONE, BOXES["boolean"], BOXES["double"], BOXES["long"])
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
        "ConcurrentSkipListMap": "ConcurrentNavigableMap ConcurrentSkipListMap",
        "Hashtable": "Hashtable Dictionary",
        "LinkedBlockingQueue": "BlockingQueue LinkedBlockingQueue",
        "LinkedBlockingDeque": "BlockingDeque LinkedBlockingDeque",
        **{name: name for name in ("ConcurrentLinkedQueue", "ConcurrentLinkedDeque")},
        **{name: name for name in ("CopyOnWriteArrayList", "CopyOnWriteArraySet")},
        "StringBuilder": "Appendable",
        "StringWriter": "Writer",
        "StringReader": "Reader",
        "ByteArrayInputStream": "InputStream",
        "ByteArrayOutputStream": "OutputStream",
        "IllegalStateException": "Throwable Exception",
    }.items()
    for general in generals.split()
}
_FUTURES = ("CompletableFuture", "CompletionStage")
# No class below these is mocked. Mockito refuses some and itself runs on others, later JDKs seal
# some, and the rest are plain values, of which a mock would make no sense.
_NEVER_MOCKED = frozenset(
    """Enum Record ClassLoader Thread ThreadLocal Reference Throwable Buffer Executable InetAddress
    ZoneId Number TimeZone AbstractCollection AbstractMap Dictionary""".split()  # noqa: SIM905
)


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
            factory_for("Optional.of(Object)", (_non_null(args[0]),)),
            factory_for("Optional.empty()", ()),
        ]
    if cls.name in ("Iterator", "ListIterator", "Stream"):
        # The cast spares an empty list the type argument that it could not infer.
        method = member(f"List.{cls.name[0].lower()}{cls.name[1:]}()")
        items = collection_type("ArrayList", (args[0],))
        return [Factory(cls, f"({{}}) {{}}.{method.name}()", caller(method), (items,))]
    if cls.name in _FUTURES:
        return [factory_for("CompletableFuture.completedFuture(Object)", tuple(args))]
    if cls.name == "AtomicReference":
        return [factory_for("AtomicReference.new(Object)", tuple(args))]
    if cls.name == "Enumeration":
        items = collection_type("ArrayList", (args[0],))
        return [factory_for("Collections.enumeration(Collection)", (items,))]
    if cls.name == "Map.Entry":
        return [factory_for("AbstractMap.SimpleEntry.new(Object,Object)", tuple(args))]
    if cls.name == "Comparator" and _is_comparable(args[0]):
        return [factory_for(f"Comparator.{name}Order()", ()) for name in ("natural", "reverse")]
    if cls.package == "java.util.function" or cls.name in ("Runnable", "Callable", "Comparator"):
        return _constant_function(cls, args)
    return []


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
        if chosen.name in ("ArrayDeque", "TreeSet", "TreeMap", "ConcurrentSkipListMap"):
            comparable = chosen.name == "ArrayDeque" or _is_comparable(args[0])
            held = (
                _non_null(args[0]) if comparable else STRING if args[0] is _OBJECT else guess(),
                *args[1:],
            )
        threaded = chosen.package == "java.util.concurrent" or chosen.name == "Hashtable"
        if threaded and not chosen.name.startswith("CopyOnWrite"):
            held = tuple(map(_non_null, held))
        options = [collection_type(chosen.name, held)]
        shapeless = name in ("Iterable", "Collection", "Queue", "Deque")
        if not shapeless and (not threaded or chosen.name == "ConcurrentHashMap"):
            bound = union(collection_type(name, args), NONE)
    elif name == "Properties":
        options = [collection_type(name, (STRING, STRING))]
    elif chosen.factories:
        options = [chosen.type]
    elif made := _generic_factories(cls, args):
        options = [Type("object", name, cls=Instances(cls, made))]
        if name in _FUTURES:  # only a mock can fail, or be unfinished
            options.append(Type("mock", name, cls=cls))
    elif cls.kind != "final" and _NEVER_MOCKED.isdisjoint(cls.ancestors):
        options = [Type("mock", name, cls=cls)]
    return replace(guess(*options, NONE, bound=bound), name=name)
