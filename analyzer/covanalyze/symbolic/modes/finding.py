"""Running a function on inputs of bounded size, so that a solver's model proposes a row."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from typing import NamedTuple, TypeAlias

from covanalyze.ir.data import Cause, Datum, Given, Inputs
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import Type
from covanalyze.symbolic import floats, terms, text
from covanalyze.symbolic.cells import Entries, Entry, Items
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine, Semantics, Validator
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.modes.entry import Precondition, run_body, start
from covanalyze.symbolic.modes.loading import keep_for_all_paths, load
from covanalyze.symbolic.modes.simplest import DEEPEST, buildable, choices, preferred
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.refinement import Lessons
from covanalyze.symbolic.rewrite import Assignment
from covanalyze.symbolic.signals import Exhausted, PathEnded
from covanalyze.symbolic.trace import Trace
from covanalyze.symbolic.values import (
    NULL,
    Bool,
    Float,
    Int,
    Ref,
    Str,
    Tuple,
    Unmodelled,
    Value,
    options,
)

Reader: TypeAlias = Callable[[Assignment], Datum]
_Built: TypeAlias = tuple[Value, Reader]

_MODEST = 100_000
_LAST_CHARACTER = 0x10FFFF
_FACTORIES_TRIED = 3
# Past this many variables, further collections stay empty.
_MOST_VARIABLES = 1_500


class Sizes(NamedTuple):
    """The most characters in a text and items in a collection. Without `fractions`, what may be
    an integer is never a float. Without `variety`, an object is of the first class that fits, and
    made in the first way."""

    text: int
    items: int
    fractions: bool = True
    variety: bool = True

    @property
    def inside(self) -> "Sizes":
        """The sizes for what a collection holds."""
        return self._replace(text=min(self.text, max(2, self.text // 2)), items=min(self.items, 3))


@dataclass
class BoundedRun:
    """`modest` holds where the inputs are small, printable and valid. Without `complete`, the run
    gave up part of the way. `sized` says that larger `Sizes` would allow more inputs. `names`
    gives the source text for each variable that is a whole number, Boolean or float input."""

    trace: Trace
    complete: bool = False
    sized: bool = False
    steps: int = 0
    modest: list[BoolTerm] = field(default_factory=list)
    names: dict[Node, str] = field(default_factory=dict)
    arguments: list[Reader] = field(default_factory=list)
    given: dict[Given, Reader] = field(default_factory=dict)

    def inputs(self, model: Assignment) -> Inputs:
        return Inputs(
            tuple(read(model) for read in self.arguments),
            tuple((given, read(model)) for given, read in self.given.items()),
        )


class _Builder:
    """A variable that the solver leaves unset is zero or false, which gives the simplest input."""

    def __init__(
        self, found: BoundedRun, sizes: Sizes, stubs: bool, shunned: Set[Function], lessons: Lessons
    ) -> None:
        self.found = found
        self.sizes = sizes
        self.is_open = stubs
        self._lessons = lessons
        self._shunned = shunned
        self._count = 0
        self.validator: Validator | None = None
        self._given: dict[Given, Value] = {}

    def stubs(self, name: str) -> bool:
        return name in self._lessons.stubbed or any(
            each.name == name and each.kind == "stub" for each in self._given
        )

    def given(self, m: Machine, given: Given) -> Value:
        if not self.is_open:
            raise PathEnded
        if given not in self._given:
            before, throws, m.throws = set(m.state.heap), m.throws, []
            try:
                built = self.one_of(m, given.type.candidates, given.name, self.sizes, 0)
            finally:
                m.throws = throws
            keep_for_all_paths(m, before)
            self._given[given], self.found.given[given] = built
        return self._given[given]

    def _name(self) -> str:
        self._count += 1
        return f"input{self._count}"

    def _either(self, m: Machine, builders: Sequence[Callable[[], _Built]]) -> _Built:
        if not builders:
            raise PathEnded
        if len(builders) == 1:
            return builders[0]()
        first = terms.not_(terms.bool_var(self._name()))
        readers: dict[bool, Reader] = {}

        def side(chosen: bool) -> Value:
            value, readers[chosen] = builders[0]() if chosen else self._either(m, builders[1:])
            return value

        value = m.branch(first, partial(side, True), partial(side, False))
        built = next(iter(readers.values()))
        return value, lambda model: readers.get(model.value(first), built)(model)

    def one_of(
        self,
        m: Machine,
        types: Sequence[Type],
        path: str,
        sizes: Sizes,
        depth: int,
        parameter: Parameter | None = None,
    ) -> _Built:
        types = self._lessons.candidates(path, tuple(types))
        kinds = [type.kind for type in types]
        if not sizes.fractions and "int" in kinds and "float" in kinds[kinds.index("int") :]:
            types, self.found.sized = [type for type in types if type.kind != "float"], True
        build = partial(self._build, m, path=path, sizes=sizes, depth=depth, parameter=parameter)
        types = [type for type in types if buildable(type, depth)]
        if not sizes.variety:
            further = [type for type in types if type.kind == "object"][1:]
            types = [type for type in types if type not in further]
        return self._either(m, [partial(build, type) for type in types])

    def _build(
        self,
        m: Machine,
        type: Type,
        path: str,
        sizes: Sizes,
        depth: int,
        parameter: Parameter | None,
    ) -> _Built:
        m.spend(1)
        kind = type.kind
        if type.only or kind == "enum":
            values = type.only or list(type.cls.members if type.cls else ())
            return self._listed(m, [Datum(type, value) for value in values], path)
        if kind in ("bool", "int", "float"):
            return self._scalar(type, path)
        if kind == "str":
            return self._text(type, sizes)
        if kind == "object":
            tried = _FACTORIES_TRIED if depth < 2 and sizes.variety else 1
            factories = preferred(type.cls.factories if type.cls else (), self._shunned)[:tried]
            make = partial(self._object, m, type, path, sizes, depth)
            return self._either(m, [partial(make, each) for each in factories if depth < DEEPEST])
        if kind in ("tuple", "list", "array"):
            return self._sequence(m, type, path, sizes, depth)
        if kind in ("set", "dict"):
            return self._entries(m, type, path, sizes, depth)
        return load(m, Datum(type), path, parameter), lambda model: Datum(type)

    def _listed(self, m: Machine, data: Sequence[Datum], path: str) -> _Built:
        index = terms.int_var(self._name(), 0, len(data) - 1)
        value = load(m, data[-1], path)
        for position in range(len(data) - 2, -1, -1):
            value = select(terms.eq(index, position), load(m, data[position], path), value)
        return value, lambda model: data[model.value(index)]

    def _scalar(self, type: Type, path: str) -> _Built:
        value: Bool | Int | Float
        variable: IntTerm
        if type.kind == "bool":
            value = Bool(variable := terms.bool_var(self._name()), type.plain)
        elif type.kind == "int":
            value = Int(variable := terms.int_var(self._name(), type.low, type.high), type.plain)
            self.found.modest.append(terms.between(-_MODEST, variable, _MODEST))
        else:
            variable = floats.var(self._name())
            value = Float(floats.to_single(variable) if type.single else variable, type.plain)
            self.found.modest.append(floats.le(floats.absolute(variable), float(_MODEST)))
        if isinstance(variable, Node):
            self.found.names[variable] = path
        return value, lambda model: Datum(type, model.value(value.term))

    def _length(self, type: Type, most: int) -> tuple[IntTerm, int]:
        if type.length is not None:
            return type.length, type.length
        self.found.sized = True
        most = most if self._count < _MOST_VARIABLES else 0
        return terms.int_var(self._name(), 0, most), most

    def _text(self, type: Type, sizes: Sizes) -> _Built:
        length, most = self._length(type, sizes.text)
        high = type.high or _LAST_CHARACTER
        chars = [terms.int_var(self._name(), type.low or 0, high) for _ in range(most)]
        self.found.modest += [terms.between(ord(" "), char, ord("~")) for char in chars]

        def read(model: Assignment) -> Datum:
            return Datum(type, "".join(chr(model.value(c)) for c in chars[: model.value(length)]))

        return Str.closed(length, chars, type.plain), read

    def _object(
        self, m: Machine, type: Type, path: str, sizes: Sizes, depth: int, factory: Function
    ) -> _Built:
        sizes = sizes.inside if depth else sizes
        factory = self._lessons.with_steps(factory)
        parts = [
            self.one_of(m, choices(each), f"{path}.{each.name}", sizes, depth + 1, each)
            for each in factory.parameters
        ]
        made = m.call(factory, [value for value, _ in parts])
        if self.validator:
            self.found.modest += self.validator.wishes_for_object(m, made, path)
        return made, lambda model: Datum(type, items=_read(parts, model), factory=factory)

    def _items(
        self, m: Machine, types: Sequence[Type], path: str, sizes: Sizes, depth: int
    ) -> list[_Built]:
        return [
            self.one_of(m, type.candidates, f"{path}[{index}]", sizes.inside, depth + 1)
            for index, type in enumerate(types)
        ]

    def _room(self, type: Type, sizes: Sizes, depth: int) -> int:
        fillable = type.args and all(buildable(arg, depth + 1) for arg in type.args)
        return sizes.items if fillable and depth < DEEPEST else 0

    def _sequence(self, m: Machine, type: Type, path: str, sizes: Sizes, depth: int) -> _Built:
        length: IntTerm = len(type.args)
        slots = type.args
        if not type.fixed:
            length, most = self._length(type, self._room(type, sizes, depth))
            slots = type.args[:1] * most
        parts = self._items(m, slots, path, sizes, depth)
        items = Items(length, [value for value, _ in parts])
        value = Tuple(items, type.plain) if type.kind == "tuple" else m.allocate(type.plain, items)
        return value, lambda model: Datum(type, items=_read(parts[: model.value(length)], model))

    def _entries(self, m: Machine, type: Type, path: str, sizes: Sizes, depth: int) -> _Built:
        size, most = self._length(type, self._room(type, sizes, depth))
        width = 2 if type.kind == "dict" else 1
        # A key is often a word, so it gets the room of a whole text.
        roomy = sizes._replace(text=2 * max(sizes.text, 8))
        parts = self._items(m, type.args[:width] * most, path, roomy, depth)
        values = [value for value, _ in parts]
        entries = [
            Entry(terms.lt(at, size), values[at * width], values[at * 2 + 1] if width > 1 else NULL)
            for at in range(most)
        ]
        for a, b in combinations(entries, 2):
            m.assume(terms.implies(b.present, terms.not_(_alike(m, a.key, b.key))))
        ref = m.allocate(type.plain, Entries(entries, size=size))
        return ref, lambda model: Datum(
            type, items=_read(parts[: model.value(size) * width], model)
        )


def _read(parts: Sequence[_Built], model: Assignment) -> tuple[Datum, ...]:
    return tuple(read(model) for _, read in parts)


def _alike(m: Machine, a: Value, b: Value) -> BoolTerm:
    """Holds at least where two keys are equal."""

    def same(x: Value, y: Value) -> BoolTerm:
        if isinstance(x, Str) and isinstance(y, Str):
            return text.equal(m, x, y)
        if isinstance(x, Int) and isinstance(y, Int):
            return terms.eq(x.term, y.term)
        if isinstance(x, Float) and isinstance(y, Float):
            return floats.eq(x.term, y.term)
        return terms.iff(x.term, y.term) if isinstance(x, Bool) and isinstance(y, Bool) else x is y

    pairs = [(g, h, same(x, y)) for g, x in options(a) for h, y in options(b)]
    return terms.any_of(map(terms.all_of, pairs))


def run(
    language: Semantics,
    function: Function,
    limits: Limits,
    sizes: Sizes,
    preconditions: Sequence[Precondition] = (),
    stubs: bool = True,
    fields: Sequence[Given] = (),
    types: Sequence[Type] | None = None,
    shunned: Set[Function] = frozenset(),
    lessons: Lessons | None = None,
) -> BoundedRun:
    """`fields` are assigned once the arguments are built. `types` fixes each argument's type.
    A `shunned` factory is used only for want of another."""
    found = BoundedRun(Trace())
    builder = _Builder(found, sizes, stubs, shunned, Lessons() if lessons is None else lessons)
    m = Interpreter(language, "find", limits, builder)
    found.trace = m.trace
    builder.validator = language.validator(function)
    try:
        arguments: dict[str, Value] = {}
        for index, each in enumerate(function.parameters):
            offered = choices(each) if types is None else types[index : index + 1]
            arguments[each.name], read = builder.one_of(m, offered, each.name, sizes, 0, each)
            found.arguments.append(read)
        for given in fields:
            assign = partial(_assign, m, given.target[1], builder.given(m, given))
            m.split(arguments[given.target[0]], assign)
        if builder.validator:
            found.modest += builder.validator.wishes_for_arguments(m, arguments)
        start(m, function, arguments, preconditions)
        run_body(m, function)
        found.complete = True
    except (PathEnded, Unmodelled):
        pass
    except Exhausted:
        m.trace.gap = Cause("size", "", function.span.line)
    found.steps = m.steps
    return found


def _assign(m: Machine, name: str, value: Value, owner: Value) -> None:
    if isinstance(owner, Ref):
        m.set_field(owner, name, value)
