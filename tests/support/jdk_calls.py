"""Random chains of calls to the JDK methods that have models.

A chain is a list of steps, each of which makes one value and may use earlier ones by index:
`(primitive or "String", value)`, `("null",)`, `("array", element, indexes)`, `("field", class,
name)`, `("lambda", interface, signature)` or `("call", member, indexes)`.
"""

import math
import re
from functools import cache

from covanalyze.languages.java.library import dispatch, kinds
from covanalyze.languages.java.library.catalog import find_class, jdk, member, named
from covanalyze.languages.java.library.registry import FIELDS
from covanalyze.symbolic import floats
from support.jdk_texts import WRITTEN

TEXTS = [
    *["", "", "a", "a", "b", "ab", "A", "aB", "aa", "abab", "a,b,,", ",a", " a b ", "\t", ",", " "],
    *["0", "7", "-12", "+3", "-", "300", "2147483648", "-9223372036854775808", "0x1F", "017", "ff"],
    *[
        "1.5",
        "-0.0",
        "1e3",
        " 2.50f",
        ".",
        "NaN",
        "true",
        "TRUE",
        "３",
        "ß",
        "İi",
        "あ　",
        "a\r\nb\n",
    ],
    *[
        "\ud83d\ude00a",
        "\ud83d",
        "$1",
        "$0\\$",
        "UTF-8",
        "MONDAY",
        "2024-02-29",
        "23:59",
        "2023-02-29",
    ],
]
PATTERNS = [
    "a",
    ",",
    "",
    "a*",
    "(a)(b)?",
    r"\s+",
    r"\d+",
    "^a|b$",
    "[^a]",
    "(?i)A",
    "(",
    r"\.",
    ".",
]
FORMATS = [
    "%s",
    "%d",
    "%5s|%-5s",
    "%03d",
    "%x %X",
    "%.2f",
    "%,d",
    "%c",
    "%b%%",
    "%2$s%<s",
    "%+.1e",
    "%(8.0f",
    "%.1S",
]
REALS = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -0.5,
    1.5,
    2.5,
    -2.5,
    2.0,
    3.0,
    10.0,
    100.0,
    0.1,
    0.125,
    1e-4,
    1e7,
    1234.565,
    0.49999999999999994,
    1e10,
    -1e19,
    1e300,
    5e-324,
    math.inf,
    -math.inf,
    math.nan,
]
CHARS = [*map(ord, "aabzAZ079 ,_$\t\n\0éßÿ３あ　ǅΣ"), 0xD83D, 0xDE00, 0xFFFF]

# How to get an instance of a class: by a call whose arguments are drawn in turn.
_LISTS = [
    "ArrayList.new(Collection)",
    "LinkedList.new(Collection)",
    "Arrays.asList(Object[])",
    "List.of(Object[])",
    "Collections.unmodifiableList(List)",
    "Collections.singletonList(Object)",
    "Collections.emptyList()",
    "Collections.synchronizedList(List)",
    "CopyOnWriteArrayList.new(Collection)",
]
_SETS = [
    "HashSet.new(Collection)",
    "LinkedHashSet.new(Collection)",
    "TreeSet.new(Collection)",
    "Set.of(Object,Object)",
    "Map.keySet()",
    "Collections.singleton(Object)",
    "CopyOnWriteArraySet.new(Collection)",
    "ConcurrentHashMap.newKeySet()",
    "Collections.newSetFromMap(Map)",
]
_MAPS = [
    "HashMap.new()",
    "LinkedHashMap.new()",
    "LinkedHashMap.new()",
    "TreeMap.new()",
    "TreeMap.new(Comparator)",
    "ConcurrentHashMap.new()",
    "Hashtable.new()",
    "Map.of(Object,Object)",
    "Collections.unmodifiableMap(Map)",
    "Collections.synchronizedMap(Map)",
]
_DEQUES = [
    "ArrayDeque.new(Collection)",
    "LinkedList.new(Collection)",
    "ConcurrentLinkedDeque.new(Collection)",
]
SOURCES = {
    "List": _LISTS,
    "Set": _SETS,
    "Map": _MAPS,
    "Deque": _DEQUES,
    "Queue": [*_DEQUES, "PriorityQueue.new(Collection)", "PriorityQueue.new(Comparator)"],
    "Collection": [
        *_LISTS,
        *_LISTS,
        *_SETS,
        *_DEQUES,
        "Map.values()",
        "Collections.synchronizedCollection(Collection)",
    ],
    "Iterable": _LISTS,
    "Stack": ["Stack.new()"],
    "Vector": ["Vector.new(Collection)"],
    "Hashtable": ["Hashtable.new()"],
    "Properties": ["Properties.new()", "Properties.new()", "Properties.new(Properties)"],
    "Enumeration": ["Vector.elements()", "Hashtable.keys()", "Collections.enumeration(Collection)"],
    "ConcurrentHashMap": ["ConcurrentHashMap.new()"],
    "ConcurrentSkipListMap": [
        "ConcurrentSkipListMap.new()",
        "ConcurrentSkipListMap.new(Comparator)",
    ],
    "ConcurrentSkipListSet": ["ConcurrentSkipListSet.new(Collection)"],
    "CopyOnWriteArrayList": ["CopyOnWriteArrayList.new(Collection)"],
    "ConcurrentLinkedQueue": ["ConcurrentLinkedQueue.new(Collection)"],
    "ArrayBlockingQueue": ["ArrayBlockingQueue.new(int)"],
    "LinkedBlockingQueue": ["LinkedBlockingQueue.new(Collection)", "LinkedBlockingQueue.new(int)"],
    "LinkedBlockingDeque": ["LinkedBlockingDeque.new(Collection)", "LinkedBlockingDeque.new(int)"],
    "TreeSet": ["TreeSet.new(Collection)", "TreeSet.new(Comparator)"],
    "TreeMap": ["TreeMap.new()", "TreeMap.new(Comparator)"],
    "Map.Entry": ["Map.entry(Object,Object)", "AbstractMap.SimpleEntry.new(Object,Object)"],
    "Iterator": ["Collection.iterator()", "Deque.descendingIterator()"],
    "ListIterator": ["List.listIterator()"],
    "Comparator": [
        "Comparator.naturalOrder()",
        "Comparator.reverseOrder()",
        "Comparator.comparingInt(ToIntFunction)",
    ],
    "Optional": ["Optional.ofNullable(Object)", "Optional.empty()"],
    "OptionalInt": ["OptionalInt.of(int)", "OptionalInt.empty()"],
    "OptionalLong": ["OptionalLong.of(long)"],
    "OptionalDouble": ["OptionalDouble.of(double)", "OptionalDouble.empty()"],
    "Stream": ["List.stream()", "Stream.of(Object[])", "Set.stream()", "List.parallelStream()"],
    "IntStream": ["Arrays.stream(int[])", "String.chars()"],
    "LongStream": ["Arrays.stream(long[])"],
    "DoubleStream": ["Arrays.stream(double[])"],
    "Collector": [
        f"Collectors.{key}"
        for key in [
            "toList()",
            "toSet()",
            "counting()",
            "joining(CharSequence)",
            "toUnmodifiableList()",
            "summingInt(ToIntFunction)",
            "groupingBy(Function)",
            "groupingBy(Function,Collector)",
            "partitioningBy(Predicate)",
            "toMap(Function,Function)",
            "toMap(Function,Function,BinaryOperator)",
            "mapping(Function,Collector)",
        ]
    ],
    "StringBuilder": ["StringBuilder.new(String)"],
    "StringBuffer": ["StringBuffer.new(String)"],
    "StringJoiner": ["StringJoiner.new(CharSequence,CharSequence,CharSequence)"],
    "StringWriter": ["StringWriter.new()"],
    "StringReader": ["StringReader.new(String)"],
    "ByteArrayInputStream": ["ByteArrayInputStream.new(byte[])"],
    "ByteArrayOutputStream": ["ByteArrayOutputStream.new()"],
    "ByteBuffer": ["ByteBuffer.wrap(byte[])", "ByteBuffer.allocate(int)"],
    "Date": ["Date.new(long)", "Date.new(long)", "Timestamp.new(long)", "java.sql.Date.new(long)"],
    "Timestamp": ["Timestamp.new(long)"],
    "UUID": ["UUID.new(long,long)", "UUID.fromString(String)"],
    "URI": ["URI.create(String)"],
    "URL": ["URL.new(String)"],
    "Calendar": ["GregorianCalendar.from(ZonedDateTime)"],
    "SimpleDateFormat": ["SimpleDateFormat.new(String)"],
    "BufferedReader": ["BufferedReader.new(Reader)"],
    "InputStreamReader": ["InputStreamReader.new(InputStream)"],
    "SQLException": ["SQLException.new(String,String,int)", "SQLException.new(String,Throwable)"],
    "File": ["File.new(String)", "File.new(String,String)"],
    "Path": ["Path.of(String,String[])", "File.toPath()"],
    "DecimalFormat": ["DecimalFormat.new(String)"],
    "BitSet": ["BitSet.new()"],
    "StringTokenizer": ["StringTokenizer.new(String,String)", "StringTokenizer.new(String)"],
    "ParsePosition": ["ParsePosition.new(int)"],
    "Base64.Encoder": ["Base64.getEncoder()", "Base64.getUrlEncoder()"],
    "Base64.Decoder": ["Base64.getDecoder()"],
    "MessageDigest": ["MessageDigest.getInstance(String)"],
    "AtomicInteger": ["AtomicInteger.new(int)"],
    "AtomicLong": ["AtomicLong.new(long)"],
    "AtomicBoolean": ["AtomicBoolean.new(boolean)"],
    "AtomicReference": ["AtomicReference.new(Object)"],
    "AtomicIntegerArray": ["AtomicIntegerArray.new(int)"],
    "AtomicLongArray": ["AtomicLongArray.new(int)"],
    "AtomicReferenceArray": ["AtomicReferenceArray.new(int)"],
    "LongAdder": ["LongAdder.new()"],
    "Semaphore": ["Semaphore.new(int)"],
    "CountDownLatch": ["CountDownLatch.new(int)"],
    "ThreadLocal": ["ThreadLocal.new()"],
    "SoftReference": ["SoftReference.new(Object)"],
    "CompletableFuture": [
        "CompletableFuture.completedFuture(Object)",
        "CompletableFuture.completedFuture(Object)",
        "CompletableFuture.failedFuture(Throwable)",
        "CompletableFuture.new()",
    ],
    "PrintWriter": ["PrintWriter.new(Writer)"],
    "ReentrantLock": ["ReentrantLock.new()"],
    "Pattern": ["Pattern.compile(String)"],
    "Matcher": ["Pattern.matcher(CharSequence)"],
    "BigInteger": ["BigInteger.valueOf(long)"],
    "BigDecimal": ["BigDecimal.valueOf(long,int)"],
    "MathContext": ["MathContext.new(int,RoundingMode)"],
    "Throwable": [
        "IllegalStateException.new(String)",
        "IOException.new()",
        "RuntimeException.new(String,Throwable)",
    ],
    "LocalDate": ["LocalDate.of(int,int,int)"],
    "LocalTime": ["LocalTime.of(int,int,int,int)"],
    "LocalDateTime": ["LocalDateTime.of(LocalDate,LocalTime)"],
    "YearMonth": ["YearMonth.from(TemporalAccessor)"],
    "Duration": ["Duration.ofSeconds(long)", "Duration.ofMillis(long)", "Duration.ofHours(long)"],
    "Instant": ["Instant.ofEpochSecond(long)", "Instant.ofEpochMilli(long)"],
    "Period": ["Period.of(int,int,int)"],
    "Year": ["Year.of(int)"],
    "ZoneOffset": ["ZoneOffset.ofHours(int)", "ZoneOffset.of(String)"],
    "ZoneId": ["ZoneId.of(String)", "ZoneOffset.ofHours(int)"],
    "OffsetDateTime": ["LocalDateTime.atOffset(ZoneOffset)", "Instant.atOffset(ZoneOffset)"],
    "ZonedDateTime": ["LocalDateTime.atZone(ZoneId)", "Instant.atZone(ZoneId)"],
    "Clock": ["Clock.fixed(Instant,ZoneId)"],
    "DateTimeFormatter": ["DateTimeFormatter.ofPattern(String)"],
    "TemporalAdjuster": [
        f"TemporalAdjusters.{each.key}"
        for name in jdk("TemporalAdjusters").method_names
        for each in jdk("TemporalAdjusters").declared(name)
        if name != "ofDateAdjuster"
    ],
}
# The sources whose collection is then given some items.
_EMPTY = (
    *("new()", "new(Comparator)", "new(int)", "new(Properties)"),
    *("newKeySet()", "newSetFromMap(Map)"),
)
STAND_INS = {
    "CharSequence": ["String", "String", "StringBuilder"],
    "ChronoLocalDate": ["LocalDate"],
    "ChronoLocalDateTime": ["LocalDateTime"],
    "Temporal": [
        "LocalDate",
        "LocalDate",
        "LocalTime",
        "LocalDateTime",
        "Instant",
        "YearMonth",
        "OffsetDateTime",
        "ZonedDateTime",
    ],
    "TemporalAccessor": ["LocalDate", "LocalDateTime", "LocalTime", "ZonedDateTime", "Instant"],
    "TemporalAdjuster": [*["TemporalAdjuster"] * 5, "DayOfWeek", "Month", "LocalDate", "LocalTime"],
    "TemporalField": ["ChronoField"],
    "ChronoZonedDateTime": ["ZonedDateTime"],
    "TemporalAmount": ["Duration", "Period"],
    "TemporalUnit": ["ChronoUnit"],
    "CompletionStage": ["CompletableFuture"],
    "Reader": ["StringReader", "InputStreamReader"],
    "InputStream": ["ByteArrayInputStream"],
    "Writer": ["StringWriter"],
    "SortedSet": ["TreeSet"],
    "SortedMap": ["TreeMap"],
}
# Methods to pass as lambdas: by the kind of element, then by arity and whether they test or count.
LAMBDAS = {
    "Integer": {
        (1, "same"): ["Integer.signum(int)", "Math.negateExact(int)"],
        (2, "same"): ["Math.max(int,int)", "Math.floorDiv(int,int)"],
        (1, "test"): ["Character.isISOControl(int)", "Objects.nonNull(Object)"],
    },
    "String": {
        (1, "same"): ["String.trim()", "String.toUpperCase()"],
        (2, "same"): ["String.concat(String)"],
        (1, "test"): ["String.isEmpty()", "Objects.nonNull(Object)"],
    },
    "Long": {
        (1, "same"): ["Math.abs(long)"],
        (2, "same"): ["Long.sum(long,long)"],
        (1, "test"): ["Objects.nonNull(Object)"],
    },
    "Double": {
        (1, "same"): ["Math.abs(double)"],
        (2, "same"): ["Math.min(double,double)"],
        (1, "test"): ["Double.isFinite(double)"],
    },
}


@cache
def modelled(name):
    """The class's constructors and methods that have a model."""
    cls = jdk(name)
    names = sorted({each for parent in cls.ancestors.values() for each in parent._lines} - {"new"})
    members = [*cls.constructors, *(each for method in names for each in cls.methods(method))]
    classes = (jdk({"List": "ArrayList", "Deque": "LinkedList"}.get(name, name)),)
    return [
        each
        for each in members
        if dispatch.find_model(classes, each) and each.name not in ("clone", "printStackTrace")
    ]


class Undrawable(Exception):
    pass


class Chain:
    def __init__(self, random):
        self.random = random
        self.steps = []
        self.element = random.choice(["Integer", "String"])
        self.made = {}

    def add(self, *step):
        self.steps.append(step)
        return len(self.steps) - 1

    def scalar(self, name):
        random = self.random
        if name == "String":
            return self.add(name, random.choice(TEXTS[: random.choice([16, len(TEXTS)])]))
        type = kinds.PRIMITIVES[name]
        if type.kind == "bool":
            return self.add(name, random.random() < 0.5)
        if type.kind == "float":
            value = random.choice([*REALS, *[random.uniform(-50, 50) for _ in range(6)]])
            return self.add(name, floats.to_single(value) if type.single else value)
        if name == "char":
            return self.add(name, random.choice(CHARS))
        rare = [
            type.low,
            type.high,
            random.randint(type.low, type.high),
            10,
            16,
            36,
            100,
            -25,
            random.choice(CHARS),
            0x1F600,
        ]
        value = random.choice([-1, 0, 0, 1, 1, 2, 2, 3, 4] if random.random() < 0.7 else rare)
        return self.add(name, kinds.wrapped(value, type))

    def draw(self, name, depth=0):
        random = self.random
        if name in kinds.PRIMITIVES:
            return self.scalar(name)
        if random.random() < (0.02 if depth else 0.08):
            return self.add("null")
        if name.endswith("[]"):
            element = name[:-2]
            return self.add(
                "array",
                element,
                [self.draw(element, depth + 1) for _ in range(random.choice([0, 1, 2, 3, 3, 4]))],
            )
        name = random.choice(STAND_INS.get(name, [name]))
        name = self.element if name in ("Object", "Comparable") else name
        if name == "String" or name in kinds.UNBOXED:
            return self.scalar(kinds.UNBOXED[name].name if name != "String" else name)
        cls = named(name)
        if name == "DateTimeFormatter" and random.random() < 0.4:
            dispatch._load(cls.package)
            return self.add("field", *random.choice([it for it in FIELDS if name in it]).split("."))
        if name in SOURCES:
            if depth > 2 and name in ("List", "Collection"):
                return self.call(member("Arrays.asList(Object[])"), depth=depth)
            made = self.call(member(random.choice(SOURCES[name])), depth=depth + 1)
            self.populate(made)
            return self.made.setdefault(name, made) and made
        constants = [
            key for key in FIELDS if name in ("Locale", "Charset", "ByteOrder") and name in key
        ]
        constants += [f"{name}.{each}" for each in (cls.members if cls else ())]
        if constants:
            return self.add("field", *random.choice(constants).rsplit(".", 1))
        if cls and cls.functional and cls.package == "java.util.function":
            return self.function(cls)
        raise Undrawable(name)

    def populate(self, made):
        factory = self.steps[made][1]
        if factory.key in _EMPTY:
            cls = find_class(factory.returns.name)
            adder = "Map.put(Object,Object)" if "Map" in cls.ancestors else "Collection.add(Object)"
            for _ in range(self.random.randint(0, 3) * (member(adder).owner.name in cls.ancestors)):
                self.call(member(adder), made)

    def function(self, cls):
        method = cls.functional
        returns, arity = method.returns.name, len(method.parameters)
        kind = {"int": "Integer", "long": "Long", "double": "Double"}.get(
            method.erased[0] if arity else "", self.element
        )
        if returns in ("int", "long", "double", "void") and "Operator" not in cls.name:
            choices = ["Objects.hashCode(Object)"] if arity == 1 else []
        else:
            choices = LAMBDAS[kind].get((arity, "test" if returns == "boolean" else "same"), [])
        if not choices:
            raise Undrawable(cls.name)
        return self.add("lambda", cls, member(self.random.choice(choices)))

    def argument(self, method, at, depth):
        random, name, owner = self.random, method.erased[at], method.owner.name
        regular = method.name in ("split", "matches", "replaceAll", "replaceFirst", "compile")
        if name == "String" and at == 0 and regular and owner != "Matcher":
            return self.add(name, random.choice(PATTERNS))
        if (method.name, name) == ("newSetFromMap", "Map") and random.random() < 0.8:
            return self.call(member(random.choice(_MAPS[:4])))
        if method.name == "thenCompose":
            return self.add("lambda", jdk(name), member(random.choice(SOURCES[owner][:1])))
        if name == "long" and "TimeUnit" in method.erased[at:] and owner != "TimeUnit":
            return self.add(name, 0)
        if method.name.startswith("flatMap") or (method.name, name) == ("join", "Iterable"):
            if method.name == "flatMap" and owner in ("Optional", "Stream"):
                return self.add("lambda", jdk(name), member(f"{owner}.of(Object)"))
            if method.name != "join" or self.element != "String":
                raise Undrawable(name)
        if method.key == "from(ZonedDateTime)" and owner == "GregorianCalendar":
            utc = self.add("field", "ZoneOffset", "UTC")
            return self.add("call", member("Instant.atZone(ZoneId)"), [self.draw("Instant"), utc])
        if owner.endswith("Calendar") and (at, name) == (0, "int"):
            return self.add(name, random.choice([1, 2, 2, 3, 5, 5, 6, 7, 10, 11, 12, 13, 14]))
        if owner == "Calendar" and name == "Object":
            return self.draw(owner)
        texts = WRITTEN.get(f"{owner}.{method.name}") or WRITTEN.get(owner)
        if texts and name in ("String", "CharSequence"):
            return self.add(
                "String", "UTF-8" if at and owner.endswith("coder") else random.choice(texts)
            )
        if owner == "MessageDigest" and name == "String":
            return self.add(name, random.choice(["MD5", "SHA-256"]))
        if name == "String" and method.name == "format":
            return self.add(name, random.choice(FORMATS))
        if name == "Object[]" and method.name == "format":
            kind = random.choice(
                ["int", "long", "double", "float", "char", "String", "BigDecimal", "byte"]
            )
            return self.add(
                "array", "Object", [self.draw(kind) for _ in range(random.randint(1, 2))]
            )
        if name == "Object" and (method.name == "arraycopy" or (owner, at) == ("Array", 0)):
            return self.draw(random.choice(["int[]", "int[]", "int[]", "String[]", "Object[]"]))
        if (
            name == "Object"
            and method.name in ("equals", "compareTo")
            and owner in (*SOURCES, *kinds.UNBOXED)
        ):
            return self.draw(owner if random.random() < 0.8 else name, depth)
        if depth and method.key == "of(int,int,int)" and owner == "LocalDate":
            return self.add(
                "int",
                random.choice(
                    [(2024, 2023, 2000, 1900, 2024, -1), (1, 2, 2, 3, 12), (1, 15, 28, 29, 31)][at]
                ),
            )
        if depth and owner in ("LocalTime", "BigDecimal", "MathContext") and name == "int":
            return self.add(
                "int",
                random.choice([0, 0, 1, 2, 2, 5, 23, -1][: 8 if owner == "BigDecimal" else 7]),
            )
        # A count or capacity this large would only exhaust the JVM's heap.
        index = self.draw(name, depth)
        greedy = re.match(
            "new|allocate|set$|flip|copyOf|repeat|nCopies|setLength|ensure|range|pow|setScale|shift|\\w+Bit$|move|scale|divide|valueOf",
            method.name,
        )
        if (
            greedy
            and owner not in kinds.UNBOXED
            and owner != "Math"
            and name in ("int", "long")
            and abs(self.steps[index][1]) > 1000
            and (name == "int" or method.name.startswith("range"))
        ):
            self.steps[index] = (name, 12)
        return index

    def call(self, method, receiver=None, depth=0, owner=None):
        if not method.static and receiver is None:
            receiver = self.draw(owner or method.owner.name, depth)
        arguments = [self.argument(method, at, depth) for at in range(len(method.erased))]
        made = self.add("call", method, arguments if method.static else [receiver, *arguments])
        if method.name == "iterate":
            return self.add(
                "call", member(f"{method.owner.name}.limit(long)"), [made, self.add("long", 3)]
            )
        return made


def chain(random, name, method):
    """A call of the method, then perhaps more on its receiver or its result."""
    made = Chain(random)
    at = made.call(method, owner=name)
    receiver = None if method.static else made.steps[at][2][0]
    for _ in range(random.choice([0, 1, 2, 3])):
        result = (
            method.returns.name.rpartition(".")[2] if method.name != "new" else method.owner.name
        )
        follows = result in SOURCES and not method.returns.dimensions
        if follows and (receiver is None or "Stream" in name or random.random() < 0.7):
            name, receiver = result, at
        elif name in ("Iterator", "ListIterator") and "List" in made.made and random.random() < 0.2:
            made.call(member("List.add(Object)"), made.made["List"])
        if receiver is None or name not in SOURCES:
            break
        method = random.choice([each for each in modelled(name) if not each.static])
        try:
            at = made.call(method, receiver)
        except Undrawable:
            break
    return made.steps


def chains(random, name, each):
    for method in modelled(name):
        for _ in range(each):
            try:
                yield chain(random, name, method)
            except Undrawable:
                continue
