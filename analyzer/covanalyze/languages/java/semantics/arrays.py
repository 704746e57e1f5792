"""Creating, reading and writing arrays. Each public function gives a model for an `Op`."""

from collections.abc import Callable, Sequence

from covanalyze.ir.types import Type
from covanalyze.languages.java.library import INT
from covanalyze.languages.java.library.kinds import is_null
from covanalyze.languages.java.program import ir_types, types
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics import objects
from covanalyze.languages.java.semantics.operators import OpModel, term
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items, Rest
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import MAX_LENGTH, Machine
from covanalyze.symbolic.nodes import IntTerm, Node
from covanalyze.symbolic.values import NULL, Int, Ref, Unmodelled, Value

_OUT_OF_BOUNDS = "ArrayIndexOutOfBoundsException"
# The search gives an array this many slots at most when its length depends on the inputs.
_SYMBOLIC_SLOTS = 24


def _on_array(type: StaticType, action: Callable[..., Value]) -> OpModel:
    """`action` takes the machine, the array, its items and any further operands."""

    def run(m: Machine, array: Value, *rest: Value) -> Value:
        if array.__class__ is Ref:
            return action(m, array, m.read(array, Items), *rest)
        return m.split(array, lambda one: run(m, objects.dereference(m, one, type), *rest))

    return run


def _checked(m: Machine, items: Items, index: Value) -> IntTerm:
    at: IntTerm = term(m, index, INT)
    m.raise_if(terms.or_(terms.lt(at, 0), terms.ge(at, items.length)), _OUT_OF_BOUNDS)
    return at


def length(type: StaticType) -> OpModel:
    return _on_array(type, lambda m, array, items: Int(items.length, INT))


def load(type: StaticType) -> OpModel:
    def read(m: Machine, array: Ref, items: Items, index: Value) -> Value:
        return lists.at(m, items, _checked(m, items, index))

    return _on_array(type, read)


def store(type: StaticType) -> OpModel:
    element = type.element.upper
    always_fits = element.kind == "primitive" or (element.cls and types.is_final(element.cls))

    def write(m: Machine, array: Ref, items: Items, index: Value, value: Value) -> Value:
        at = _checked(m, items, index)
        if not always_fits and value is not NULL:
            _check_element(m, array, value)
        lists.store(m, array, at, value)
        return value

    return _on_array(type, write)


def _check_element(m: Machine, array: Ref, value: Value) -> None:
    if array.external:  # it may be an array of a subclass
        fits = m.unknown_truth(m.unknowns.number())
    else:
        fits = objects.is_instance(m, value, ir_types.static_of(array.type).element)
    m.raise_if(terms.not_(terms.or_(is_null(m, value), fits)), "ArrayStoreException")


def literal(type: StaticType) -> OpModel:
    def build(m: Machine, *values: Value) -> Value:
        m.spend(len(values) // 20)
        return m.allocate(ir_types.array_type(type), Items.of(values))

    return build


def create(type: StaticType) -> OpModel:
    def build(m: Machine, *sizes: Value) -> Value:
        lengths = [term(m, size, INT) for size in sizes]
        for each in lengths:
            m.raise_if(terms.lt(each, 0), "NegativeArraySizeException")
        return _filled(m, type, [terms.clamp(each, 0, None) for each in lengths])

    return build


def _filled(m: Machine, type: StaticType, lengths: Sequence[IntTerm]) -> Value:
    size, made = lengths[0], ir_types.array_type(type)
    if m.proving and (isinstance(size, Node) or size > _SYMBOLIC_SLOTS**2):
        return m.allocate(made, Items(size, (), Rest(m.unknowns.name(), made.args[0])))
    if isinstance(size, Node):
        slots = min(size.high or 0, _SYMBOLIC_SLOTS if len(lengths) == 1 else 4)
        m.require(terms.le(size, slots), "an array of unknown length")
    elif (slots := size) > MAX_LENGTH:
        raise Unmodelled("a very long array")
    m.spend(slots // 20 if len(lengths) == 1 else slots)
    if len(lengths) == 1:
        return m.allocate(made, Items(size, [objects.default_value(type.element)] * slots))
    rows = [_filled(m, type.element, lengths[1:]) for _ in range(slots)]
    return m.allocate(made, Items(size, rows))


def clone(type: StaticType) -> OpModel:
    def copy(m: Machine, array: Ref, items: Items) -> Value:
        if array.external and type.element.reference:  # its class is not known
            m.unknowns.escape(items.parts())
            return m.unknowns.external(array.type, items)
        made: Type = array.type
        return m.allocate(made, items)

    return _on_array(type, copy)
