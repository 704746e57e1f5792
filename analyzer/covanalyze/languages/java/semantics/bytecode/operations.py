"""The instructions that take values from the operand stack and give at most one back.

On the stack, as in the JVM, a `boolean`, `byte`, `char` or `short` is an `int`. A `long` or a
`double` takes one place there, not two.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.ir.types import Type
from covanalyze.languages.java import library
from covanalyze.languages.java.library import BOOLEAN, INT, StaticField
from covanalyze.languages.java.library.kinds import is_null, wrapped
from covanalyze.languages.java.program import class_literals, overloads, types
from covanalyze.languages.java.program.compiled import CompiledClass, CompiledClasses
from covanalyze.languages.java.program.functions import Synthetic
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics import arrays, fields, findings, objects, operators
from covanalyze.languages.java.semantics.bytecode import linking
from covanalyze.languages.java.semantics.bytecode.instructions import Instruction
from covanalyze.languages.java.semantics.closures import Closure
from covanalyze.languages.java.semantics.operators import OpModel, term
from covanalyze.languages.java.source import class_files, declarations
from covanalyze.languages.java.source.class_files import ClassFile, Reference
from covanalyze.languages.java.source.declarations import split_descriptor
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.unknowns import constant
from covanalyze.symbolic.values import NULL, Bool, Int, Str, Unmodelled, Value

_NARROW = "ZBCS"
_ARRAY_ELEMENTS = dict(enumerate("ZCFDBSIJ", 4))
_LITERALS = {
    class_files.INTEGER: "I",
    class_files.FLOAT: "F",
    class_files.LONG: "J",
    class_files.DOUBLE: "D",
}
# The kinds of method handle (JVMS 5.4.3.5).
_VIRTUAL, _STATIC, _NEW, _INTERFACE = 5, 6, 8, 9


class Operation(NamedTuple):
    takes: int
    model: OpModel
    gives: bool = True


def primitive(descriptor: str) -> Type:
    return library.PRIMITIVES[declarations.PRIMITIVES[descriptor]]


def to_stack(m: Machine, value: Value, descriptor: str) -> Value:
    if descriptor == "Z":
        return Int(terms.ite(term(m, value, BOOLEAN), 1, 0), INT)
    return Int(term(m, value, primitive(descriptor)), INT) if descriptor in _NARROW else value


def from_stack(m: Machine, value: Value, descriptor: str) -> Value:
    if descriptor not in _NARROW:
        return value
    number, type = term(m, value, INT), primitive(descriptor)
    return Bool(terms.ne(number, 0), type) if type is BOOLEAN else Int(wrapped(number, type), type)


def _typed(model: OpModel, takes: Sequence[str], gives: str) -> Operation:
    """For a model that takes and gives values of their declared types."""
    if not any(each in _NARROW for each in (*takes, gives)):
        return Operation(len(takes), model, gives != "V")

    def run(m: Machine, *values: Value) -> Value:
        passed = [from_stack(m, *pair) for pair in zip(values, takes, strict=True)]
        return to_stack(m, model(m, *passed), gives)

    return Operation(len(takes), run, gives != "V")


def _constant(value: Value) -> Operation:
    return Operation(0, lambda m: value)


def _literal(cls: CompiledClass, index: int) -> Value:
    tag = cls.file.entry(index)[0]
    if tag == class_files.CLASS:
        return class_literals.value_of(cls.classes.type_of(cls.file.class_name(index)))
    if tag != class_files.STRING and tag not in _LITERALS:
        raise Unmodelled("a constant that is computed")
    value = cls.file.literal(index)
    return constant(library.STRING if isinstance(value, str) else primitive(_LITERALS[tag]), value)


def _comparison(kind: str, unordered: int) -> OpModel:
    type = primitive(kind)

    def compare(m: Machine, a: Value, b: Value) -> Value:
        x, y = term(m, a, type), term(m, b, type)
        if kind == "J":
            m.suggest(x, y)
            return Int(terms.ite(terms.lt(x, y), -1, terms.ite(terms.gt(x, y), 1, 0)), INT)
        rest = terms.ite(floats.lt(y, x), 1, terms.ite(floats.eq(x, y), 0, unordered))
        return Int(terms.ite(floats.lt(x, y), -1, rest), INT)

    return compare


def _on_array(classes: CompiledClasses, kind: str, is_store: bool) -> Operation:
    """One pair of instructions serves arrays of `byte` and of `boolean`."""

    def operation(kind: str) -> Operation:
        type = types.array(types.OBJECT if kind == "L" else classes.type_of(kind))
        if is_store:
            return _typed(arrays.store(type), ("L", "I", kind), "V")
        return _typed(arrays.load(type), ("L", "I"), kind)

    if kind != "B":
        return operation(kind)
    of_bytes, of_flags = operation("B"), operation("Z")

    def run(m: Machine, array: Value, *rest: Value) -> Value:
        return (of_flags if array.type.name == "boolean[]" else of_bytes).model(m, array, *rest)

    return of_bytes._replace(model=lambda m, *values: m.split_all(values, lambda *it: run(m, *it)))


def _on_field(classes: CompiledClasses, name: str, reference: Reference) -> Operation:
    descriptor = reference.descriptor
    if reference.name == "$assertionsDisabled":
        return _constant(Int(0, INT))
    if name == "getstatic":
        return _typed(linking.static_reader(classes, reference), (), descriptor)
    field = linking.find_field(classes, reference)
    if name == "putstatic" or isinstance(field, StaticField):
        raise Unmodelled(f"a store to {reference.name}")
    if name == "getfield":
        return _typed(fields.read_field(field.owner, field.key, field.declared), "L", descriptor)
    return _typed(fields.write_field(field.owner, field.key), ("L", descriptor), "V")


def _invocation(classes: CompiledClasses, name: str, reference: Reference) -> Operation:
    parameters, result = split_descriptor(reference.descriptor)
    if reference.name == "<init>":
        return _typed(linking.initialization(classes, reference), ["L", *parameters], "V")
    model = linking.call(classes, reference, is_virtual=name == "invokevirtual")
    return _typed(model, parameters if name == "invokestatic" else ["L", *parameters], result)


def creation(classes: CompiledClasses, reference: Reference) -> Operation:
    parameters = split_descriptor(reference.descriptor)[0]
    return _typed(linking.creation(classes, reference), parameters, "L")


def _concatenation(file: ClassFile, arguments: Sequence[int]) -> OpModel:
    """In the recipe, U+0001 stands for an operand and U+0002 for a further constant."""
    recipe, *constants = (str(file.literal(each)) for each in arguments)

    def join(m: Machine, *values: Value) -> Value:
        operands, texts = iter(values), iter(constants)
        joined: Value = library.string("")
        for piece in re.split("([\x01\x02])", recipe):
            text = next(texts) if piece == "\x02" else piece
            part = next(operands) if piece == "\x01" else Str.of(text, library.STRING)
            joined = operators.concatenate(m, joined, part)
        return joined

    return join


def _lambda(cls: CompiledClass, descriptor: str, handle: int) -> OpModel:
    classes = cls.classes
    captured, interface = split_descriptor(descriptor)
    _, kind, index = cls.file.entry(handle, class_files.METHOD_HANDLE)
    reference = cls.file.reference(index)
    parameters, result = split_descriptor(reference.descriptor)
    if kind == _NEW:
        model, result = linking.creation(classes, reference), reference.owner
    else:
        model = linking.call(classes, reference, kind in (_VIRTUAL, _INTERFACE))
        parameters = parameters if kind == _STATIC else [reference.owner, *parameters]
    names = [f"part{at}" for at in range(len(parameters))]
    body = (ir.Return(ir.Op(model, tuple(map(ir.Load, names)), 0), 0),)
    function = Synthetic("lambda", 0, lambda _: body, names[len(captured) :])
    takes = [classes.type_of(each) for each in parameters[len(captured) :]]
    implemented = classes.type_of(interface)
    if overloads.functional_method(implemented) is None:
        raise Unmodelled(f"a lambda for {implemented.simple}")
    type, gives = Type("object", "lambda", cls=implemented.cls), classes.type_of(result)
    return lambda m, *held: Closure(
        type, function, dict(zip(names, held, strict=False)), takes, gives
    )


def _record_equality(cls: CompiledClass) -> OpModel:
    own = types.of_class(cls)
    readers = [fields.read_field(cls, key, it.declared) for key, it in cls.instance_fields.items()]

    def equal(m: Machine, this: Value, other: Value, at: int = 0) -> Value:
        if at == len(readers):
            return Bool(True, BOOLEAN)
        same = library.equals(m, *(library.box(readers[at](m, it)) for it in (this, other)))
        return m.branch(same, lambda: equal(m, this, other, at + 1), lambda: Bool(False, BOOLEAN))

    return lambda m, this, other: m.branch(
        objects.is_instance(m, other, own),
        lambda: equal(m, this, other),
        lambda: Bool(False, BOOLEAN),
    )


def _dynamic(cls: CompiledClass, index: int) -> Operation:
    _, bootstrap, rest = cls.file.entry(index, 18)
    name, descriptor = cls.file.name_and_type(rest)
    linker, arguments = cls.file.bootstrap_methods[bootstrap]
    if linker.name == "makeConcatWithConstants":
        model = _concatenation(cls.file, arguments)
    elif linker.owner == "java/lang/invoke/LambdaMetafactory":
        model = _lambda(cls, descriptor, arguments[1])
    elif linker.owner == "java/lang/runtime/ObjectMethods" and name == "equals":
        model = _record_equality(cls)
    else:
        raise Unmodelled(f"{cls.name}.{name}()")
    return _typed(model, *split_descriptor(descriptor))


def _throw(m: Machine, error: Value) -> Value:
    m.throw(objects.non_null(m, error), implicit=False)


def _length(m: Machine, array: Value) -> Value:
    def one(held: Value) -> Value:
        return Int(m.read(objects.dereference(m, held, types.OBJECT), Items).length, INT)

    return m.split(array, one)


def _on_class(name: str, type: StaticType) -> Operation:
    if name == "anewarray":
        return Operation(1, arrays.create(types.array(type)))
    if name == "checkcast":
        return Operation(1, objects.checked_cast(type))
    return _typed(objects.instance_test(type), "L", "Z")


def of(cls: CompiledClass, instruction: Instruction) -> Operation:
    """Raises `Unmodelled` for one that is not followed."""
    _, name, operand = instruction
    classes, file = cls.classes, cls.file
    match name:
        case "aconst_null":
            return _constant(NULL)
        case "const":
            return _constant(constant(primitive(operand[0]), operand[1]))
        case "ldc":
            return _constant(_literal(cls, operand))
        case "binary":
            return Operation(2, operators.binary(operand[0], primitive(operand[1])))
        case "negate":
            return Operation(1, operators.unary("-", primitive(operand)))
        case "convert":
            return _typed(operators.cast(*map(primitive, operand)), "L", operand[1])
        case "compare":
            return Operation(2, _comparison(*operand))
        case "array_load" | "array_store":
            return _on_array(classes, operand, name == "array_store")
        case "getstatic" | "putstatic" | "getfield" | "putfield":
            return _on_field(classes, name, file.reference(operand))
        case "invokevirtual" | "invokespecial" | "invokestatic":
            return _invocation(classes, name, file.reference(operand))
        case "invokedynamic":
            return _dynamic(cls, operand)
        case "newarray":
            element = classes.type_of(_ARRAY_ELEMENTS[operand])
            return Operation(1, arrays.create(types.array(element)))
        case "multianewarray":
            return Operation(
                operand[1], arrays.create(classes.type_of(file.class_name(operand[0])))
            )
        case "anewarray" | "checkcast" | "instanceof":
            return _on_class(name, classes.type_of(file.class_name(operand)))
        case "arraylength":
            return Operation(1, _length)
        case "athrow":
            return Operation(1, _throw, False)
        case "monitor":
            return Operation(1, objects.non_null, False)
    raise Unmodelled(f"the instruction {name}")


_ORDERINGS: dict[str, Callable[..., BoolTerm]] = {
    name: getattr(terms, name) for name in ("eq", "ne", "lt", "ge", "gt", "le")
}


def jumps(m: Machine, name: str, stack: list[Value]) -> BoolTerm:
    """Takes the operands of a conditional jump, and tells whether it is taken."""
    last = stack.pop()
    if name in ("ifnull", "ifnonnull"):
        if (missing := is_null(m, last)) is True and m.concrete:
            findings.tested_null(m)
        return missing if name == "ifnull" else terms.not_(missing)
    if name.startswith("if_acmp"):
        same = library.identical(m, stack.pop(), last)
        return same if name == "if_acmpeq" else terms.not_(same)
    if name.startswith("if_icmp"):
        return _ORDERINGS[name[-2:]](term(m, stack.pop(), INT), term(m, last, INT))
    return _ORDERINGS[name[-2:]](term(m, last, INT), 0)
