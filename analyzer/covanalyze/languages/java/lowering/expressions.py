"""Lowering expressions. A new form of expression gets a case in `_value`."""

from collections.abc import Callable
from dataclasses import replace

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.java import library
from covanalyze.languages.java.lowering import (
    choosing_calls,
    constructors,
    decisions,
    invocations,
    lambdas,
    places,
    switches,
)
from covanalyze.languages.java.lowering.constant_expressions import literal, read_literal
from covanalyze.languages.java.lowering.conversions import assigned, convert, joined_type
from covanalyze.languages.java.lowering.frame import Frame, Note, Typed, operation
from covanalyze.languages.java.lowering.operations import (
    operand_of,
    operands,
    prefixed,
    written_binary,
)
from covanalyze.languages.java.program import class_literals, types
from covanalyze.languages.java.program.names import dimensions
from covanalyze.languages.java.program.types import (
    INT,
    PRIMITIVES,
    UNKNOWN,
    StaticType,
)
from covanalyze.languages.java.semantics import arrays, unknowns
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.values import Bool, Int

_IO = "java.lang.IO"


def lower(f: Frame, node: Syntax, wanted: StaticType = UNKNOWN) -> Typed:
    node = node.bare
    value = _value(f, node, wanted)
    f.note(Note("value", f, node, value))
    return value


def _value(f: Frame, node: Syntax, wanted: StaticType) -> Typed:
    if decisions.is_logic(node):
        return decisions.as_value(f, node)
    match node.kind:
        case "identifier" | "field_access" | "array_access":
            return places.value_of(node, places.meaning(f, node))
        case "this":
            return Typed(ir.Load("this"), types.own_type(f.cls))
        case "method_invocation" if _prints(f, node):
            return _print(f, node)
        case "method_invocation":
            return choosing_calls.invocation(f, node, wanted)
        case "object_creation_expression":
            return constructors.creation(f, node, wanted)
        case "binary_expression":
            return written_binary(f, node, node["operator"].text, *operands(f, node))
        case "unary_expression" | "cast_expression":
            inner = f.resolve(node["type"]) if node.kind == "cast_expression" else UNKNOWN
            return prefixed(f, node, operand_of(f, node.children[-1], inner))
        case "update_expression":
            return _update(f, node, node.children[0])
        case "assignment_expression":
            return _assignment(f, node)
        case "ternary_expression":
            return _ternary(f, node, wanted)
        case "switch_expression":
            return switches.expression(f, node, wanted)
        case "lambda_expression" | "method_reference":
            return lambdas.lower(f, node, wanted)[0]
        case "array_creation_expression":
            return _array_creation(f, node)
        case "array_initializer":
            return _array_literal(f, node, wanted)
        case "template_expression":  # a preview in Java 21 and 22, and then withdrawn
            raise Unsupported("a string template", node.line)
        case "class_literal":
            named = f.resolve(node.children[0])
            type = replace(types.jdk("java.lang.Class"), args=(named.boxed,))
            return Typed(ir.Const(class_literals.value_of(named)), type)
    written = read_literal(node)
    if f.unit.private and written.constant is not None:
        return Typed(ir.Op(unknowns.private_value(written.type), (), node.line), written.type)
    return written


def _prints(f: Frame, call: Syntax) -> bool:
    """Whether it is `print` or `println` of Java 25's `java.lang.IO`, which the catalog lacks."""
    target = call.get("object")
    if not (target and target.text in ("IO", _IO) and call["name"].text in ("print", "println")):
        return False
    found = places.meaning(f, target)
    name = found.name if isinstance(found, StaticType) and found.cls is None else found
    # Code that is out of sight may have an `IO` of its own.
    on_demand = [*f.unit.wildcards, *f.unit.static_imports.get("*", ())]
    may_be_hidden = "IO" in f.unit.static_imports or not (
        all(each.startswith("java.") for each in on_demand)
        and all(types.in_sight(cls) for cls in f.cls.enclosing())
    )
    return name == _IO or (name == "IO" and not may_be_hidden)


def _print(f: Frame, call: Syntax) -> Typed:
    """Each is defined as the same call on `System.out`, with an `Object`."""
    field = places.find_field(types.jdk("java.lang.System"), "out")
    assert field is not None
    out = places.value_of(call, places.of_field(f, field, None, call.line))
    arguments = [assigned(f, each, types.OBJECT) for each in call["arguments"].children]
    return invocations.call(f, out, call["name"].text, arguments, call)


def _modify(
    f: Frame, target: Syntax, compute: Callable[[Typed], Typed], gives_old: bool = False
) -> Typed:
    """Read a variable and write it back, evaluating what locates it only once."""
    place, line = places.place(f, target), target.line
    names = [f.temporary() for _ in place.operands]
    setup: list[ir.Stmt] = [ir.Store(*pair) for pair in zip(names, place.operands, strict=True)]
    loads = [ir.Load(name) for name in names]
    old = place.read(*loads)
    if gives_old:
        setup.append(ir.Store(kept := f.temporary(), old))
        old = ir.Load(kept)
    new = compute(Typed(old, place.type))
    if primitive := place.type.primitive:
        new = convert(f, new, PRIMITIVES[primitive.name], line)
    if place.type.kind == "unknown":  # the cast back to its type cannot be told
        new = operation(unknowns.unknown_value(target.shown), [new], UNKNOWN, line)
    write = place.write(*loads, convert(f, new, place.type, line).expr)
    if gives_old:
        return Typed(ir.Do((*setup, write), old), place.type)
    return Typed(ir.Do(tuple(setup), write) if setup else write, place.type)


def _update(f: Frame, node: Syntax, target: Syntax, used: bool = True) -> Typed:
    first = node.tokens[0]
    prefix = first.kind in ("++", "--")
    if not prefix and target.kind in ("unary_expression", "cast_expression"):
        # The grammar reads `-n++` as `(-n)++`.
        return prefixed(f, target, _update(f, node, target.children[-1]))
    operator = (first if prefix else node.tokens[-1]).kind[0]
    one = literal(Int(1, library.INT), INT)
    return _modify(
        f, target, lambda old: written_binary(f, node, operator, old, one), used and not prefix
    )


def effect(f: Frame, node: Syntax) -> ir.Expr:
    """An expression whose value is not used."""
    if node.kind == "update_expression":
        return _update(f, node, node.children[0], used=False).expr
    return lower(f, node, types.VOID).expr


def _assignment(f: Frame, node: Syntax) -> Typed:
    operator = node["operator"].text[:-1]
    if not operator:
        place = places.place(f, node["left"])
        value = assigned(f, node["right"], place.type)
        return Typed(place.write(*place.operands, value.expr), place.type)

    def compute(old: Typed) -> Typed:
        hint = old.type if old.type.kind == "primitive" else UNKNOWN
        return written_binary(f, node, operator, old, operand_of(f, node["right"], hint))

    return _modify(f, node["left"], compute)


def _ternary(f: Frame, node: Syntax, wanted: StaticType) -> Typed:
    test = decisions.decide(f, node["condition"], "ternary")
    with f.scope(test.when_true):
        first = lower(f, node["consequence"], wanted)
    with f.scope(test.when_false):
        second = lower(f, node["alternative"], wanted)
    type = joined_type((first, second))
    if type.kind == "unknown" and any(each.type.primitive for each in (first, second)):
        if wanted.kind == "primitive" and wanted.primitive in (library.BOOLEAN, library.INT):
            type = wanted
        else:  # the other side's type decides how this one is promoted
            either = ir.Choose(test.expr, first.expr, second.expr)
            return operation(
                unknowns.unknown_call(node.shown), [Typed(either, type)], type, node.line
            )
    first, second = (convert(f, each, type, node.line) for each in (first, second))
    value = None
    if isinstance(test.constant, Bool) and first.constant and second.constant:
        value = first.constant if test.constant.term is True else second.constant
    return Typed(ir.Choose(test.expr, first.expr, second.expr), type, value)


def _array_literal(f: Frame, node: Syntax, type: StaticType) -> Typed:
    if type.kind != "array":
        raise Unsupported("an array initializer of unknown type", node.line)
    items = [assigned(f, each, type.element) for each in node.children]
    return operation(arrays.literal(type), items, type, node.line)


def _array_creation(f: Frame, node: Syntax) -> Typed:
    parts = node.all("dimensions")
    sizes = [assigned(f, each.children[-1], INT) for each in parts if each.kind != "dimensions"]
    empty = sum(dimensions(each) for each in parts if each.kind == "dimensions")
    type = types.array(f.resolve(node["type"]), len(sizes) + empty)
    if not sizes:
        return _array_literal(f, node["value"], type)
    return operation(arrays.create(type), sizes, type, node.line)
