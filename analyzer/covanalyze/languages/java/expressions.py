"""Lowering expressions. `wanted` is the type that the context expects, and only a hint."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.java import (
    arithmetic,
    arrays,
    calls,
    conditions,
    conversions,
    lambdas,
    library,
    literals,
    objects,
    project,
    statics,
    switches,
    variables,
)
from covanalyze.languages.java.arithmetic import COMPARISONS, SHIFTS
from covanalyze.languages.java.conversions import convert, folded, literal, operation, unboxed
from covanalyze.languages.java.frame import Frame, Typed
from covanalyze.languages.java.statics import BOOLEAN, INT, PRIMITIVES, STRING, UNKNOWN, Static
from covanalyze.languages.java.syntax import Syntax
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Str, Unmodelled


def lower(f: Frame, node: Syntax, wanted: Static = UNKNOWN) -> Typed:
    node = node.bare
    if conditions.is_logic(node):
        return conditions.as_value(f, node)
    match node.kind:
        case "identifier" | "field_access" | "array_access":
            return variables.value_of(node, variables.meaning(f, node))
        case "this":
            return Typed(ir.Load("this"), statics.own_type(f.cls))
        case "method_invocation":
            return calls.invocation(f, node, wanted)
        case "object_creation_expression":
            return calls.creation(f, node, wanted)
        case "binary_expression":
            return binary(f, node["operator"].text, *operands(f, node), node.line)
        case "unary_expression" | "cast_expression":
            inner = f.resolve(node["type"]) if node.kind == "cast_expression" else UNKNOWN
            return _prefixed(f, node, _operand(f, node.children[-1], inner))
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
        case "class_literal":
            named = f.resolve(node.children[0])
            innermost = named.erased
            while innermost.kind == "array":
                innermost = innermost.element
            name = named.erased.name if innermost.kind == "foreign" else named.simple
            value = library.class_literal(name, innermost.cls)
            type = replace(statics.jdk("java.lang.Class"), args=(named.boxed,))
            return Typed(ir.Const(value), type)
    written = constant(node)
    if f.unit.private and written.constant is not None:
        return Typed(ir.Op(objects.private_value(written.type), (), node.line), written.type)
    return written


def assigned(f: Frame, node: Syntax, type: Static) -> Typed:
    return convert(f, lower(f, node, type), type, node.line)


def constant(node: Syntax) -> Typed:
    kind, text = node.kind, node.text
    try:
        if kind.endswith("_integer_literal"):
            number, bits = literals.read_integer(text)
            type = library.LONG if bits == 64 else library.INT
            return literal(Int(number, type), PRIMITIVES[type.name])
        if kind.endswith("_floating_point_literal"):
            real, single = literals.read_float(text)
            type = library.FLOAT if single else library.DOUBLE
            return literal(Float(real, type), PRIMITIVES[type.name])
        if kind == "character_literal":
            return literal(Int(ord(literals.read_text(text)), library.CHAR), PRIMITIVES["char"])
        if kind == "string_literal":
            return literal(library.string(literals.read_text(text)), STRING)
    except (ValueError, TypeError, OverflowError, Unmodelled) as error:
        raise Unsupported(f"the literal {text[:40]}", node.line) from error
    if kind in ("true", "false"):
        return literal(Bool(kind == "true", library.BOOLEAN), BOOLEAN)
    if kind == "null_literal":
        return Typed(ir.Const(NULL), statics.NULL_TYPE)
    raise Unsupported(kind.replace("_", " "), node.line)


def _operand(f: Frame, node: Syntax, hint: Static) -> Typed:
    """A choice between values is converted to what is wanted of it. As an operand it has no such
    target, and keeps its own type (JLS 15.25, 15.28.1)."""
    chooses = node.bare.kind in ("switch_expression", "ternary_expression")
    return lower(f, node, UNKNOWN if chooses else hint)


def operands(f: Frame, node: Syntax) -> tuple[Typed, Typed]:
    """A call that is out of sight takes a hint of its type from the other side."""
    right = node["right"].bare
    numeric = right.kind.endswith(("_integer_literal", "_point_literal"))
    left = _operand(f, node["left"], constant(right).type if numeric else UNKNOWN)
    comparable = node["operator"].text in COMPARISONS and left.type.kind == "primitive"
    return left, _operand(f, right, left.type if comparable else UNKNOWN)


def binary(
    f: Frame,
    operator: str,
    left: Typed,
    right: Typed,
    line: int,
    keep: Sequence[str] = (),
) -> Typed:
    """`keep` names two temporaries for the operands of a comparison."""
    types = left.type, right.type
    if operator == "+" and STRING.name in (left.type.upper.name, right.type.upper.name):
        f.uses.hand_over(types)
        return folded(f, arithmetic.concatenate, (left, right), STRING, line)
    ours, theirs = (each.primitive for each in types)
    if operator in ("==", "!=") and _by_identity(*types):
        if isinstance(left.constant, Str) and isinstance(right.constant, Str):  # both are interned
            same = left.constant.text == right.constant.text
            return literal(Bool(same == (operator == "=="), library.BOOLEAN), BOOLEAN)
        test = objects.identity_test(
            operator == "==", [it.constant is not None for it in (left, right)]
        )
        return operation(test, (left, right), BOOLEAN, line)
    if ours and theirs and (ours.kind == "bool") == (theirs.kind == "bool"):
        type = ours if ours.kind == "bool" else arithmetic.promoted(operator, ours, theirs)
        if arithmetic.supports(operator, type) and not (
            operator in SHIFTS and theirs.kind != "int"
        ):
            result = PRIMITIVES[type.name]
            both = [unboxed(each, line) for each in (left, right)]
            if type.kind == "float":
                both = [convert(f, each, result, line) for each in both]
            for index, name in enumerate(keep):
                both[index] = both[index]._replace(expr=ir.Store(name, both[index].expr))
            result = BOOLEAN if operator in COMPARISONS else result
            return folded(f, arithmetic.binary(operator, type), both, result, line)
    both = [left, right]
    for index, name in enumerate(keep):
        both[index] = both[index]._replace(expr=ir.Store(name, both[index].expr))
    result = BOOLEAN if operator in COMPARISONS else UNKNOWN
    f.uses.hand_over(types if operator == "+" else ())
    return operation(arithmetic.by_values(operator), both, result, line)


def _by_identity(a: Static, b: Static) -> bool:
    if a.reference and b.reference:
        return True
    known = a if b.kind == "unknown" else b if a.kind == "unknown" else UNKNOWN
    return known.reference and known.primitive is None and known.name != statics.OBJECT.name


def _prefixed(f: Frame, node: Syntax, operand: Typed) -> Typed:
    """A cast, or a unary operator other than `!`."""
    line = node.line
    if node.kind == "cast_expression":
        for written in node.all("type")[::-1]:
            operand = conversions.cast(f, operand, f.resolve(written), line)
        return operand
    operator, held = node["operator"].text, operand.type.primitive
    if held is None or held.kind == "bool" or (operator == "~" and held.kind != "int"):
        return operation(lambda m, value: m.unknown(operator, [value]), [operand], UNKNOWN, line)
    type = statics.promoted(held)
    operand = convert(f, operand, type, line)
    if operator == "+":
        return operand
    return folded(
        f, arithmetic.unary(operator, library.PRIMITIVES[type.name]), [operand], type, line
    )


def _modify(
    f: Frame, target: Syntax, compute: Callable[[Typed], Typed], gives_old: bool = False
) -> Typed:
    """Read a variable and write it back, evaluating what locates it only once."""
    place, line = variables.place(f, target), target.line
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
        new = operation(objects.unknown_value(target.shown), [new], UNKNOWN, line)
    write = place.write(*loads, convert(f, new, place.type, line).expr)
    if gives_old:
        return Typed(ir.Do((*setup, write), old), place.type)
    return Typed(ir.Do(tuple(setup), write) if setup else write, place.type)


def _update(f: Frame, node: Syntax, target: Syntax, used: bool = True) -> Typed:
    first = node.tokens[0]
    prefix = first.kind in ("++", "--")
    if not prefix and target.kind in ("unary_expression", "cast_expression"):
        # The grammar reads `-n++` as `(-n)++`.
        return _prefixed(f, target, _update(f, node, target.children[-1]))
    operator = (first if prefix else node.tokens[-1]).kind[0]
    one = literal(Int(1, library.INT), INT)
    return _modify(
        f, target, lambda old: binary(f, operator, old, one, node.line), used and not prefix
    )


def effect(f: Frame, node: Syntax) -> ir.Expr:
    """An expression whose value is not used."""
    if node.kind == "update_expression":
        return _update(f, node, node.children[0], used=False).expr
    return lower(f, node, statics.VOID).expr


def _assignment(f: Frame, node: Syntax) -> Typed:
    operator = node["operator"].text[:-1]
    if not operator:
        place = variables.place(f, node["left"])
        value = assigned(f, node["right"], place.type)
        return Typed(place.write(*place.operands, value.expr), place.type)

    def compute(old: Typed) -> Typed:
        hint = old.type if old.type.kind == "primitive" else UNKNOWN
        return binary(f, operator, old, _operand(f, node["right"], hint), node.line)

    return _modify(f, node["left"], compute)


def joined_type(values: Sequence[Typed]) -> Static:
    """The type of a conditional or switch expression with these results (JLS 15.25)."""
    types = [each.type for each in values]
    if all(type == types[0] for type in types):
        return types[0] if types else UNKNOWN
    held = [type.primitive for type in types if type.primitive]
    if len(held) == len(types) and len({each.kind == "bool" for each in held}) == 1:
        for narrow in held:
            others = [each for each in values if each.type.primitive is not narrow]
            if all(
                (each.type == INT and conversions.fits(each, narrow))
                or (narrow is library.SHORT and each.type.primitive is library.BYTE)
                for each in others
            ):
                return PRIMITIVES[narrow.name]
        return statics.promoted(*held)
    joined = types[0].boxed
    for type in types[1:]:
        joined = statics.common_type(joined, type.boxed)
    return joined


def _ternary(f: Frame, node: Syntax, wanted: Static) -> Typed:
    test = conditions.decide(f, node["condition"], "ternary")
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
                objects.unknown_call(node.shown), [Typed(either, type)], type, node.line
            )
    first, second = (convert(f, each, type, node.line) for each in (first, second))
    value = None
    if isinstance(test.constant, Bool) and first.constant and second.constant:
        value = first.constant if test.constant.term is True else second.constant
    return Typed(ir.Choose(test.expr, first.expr, second.expr), type, value)


def _array_literal(f: Frame, node: Syntax, type: Static) -> Typed:
    if type.kind != "array":
        raise Unsupported("an array initializer of unknown type", node.line)
    items = [assigned(f, each, type.element) for each in node.children]
    return operation(arrays.literal(type), items, type, node.line)


def _array_creation(f: Frame, node: Syntax) -> Typed:
    parts = node.all("dimensions")
    sizes = [assigned(f, each.children[-1], INT) for each in parts if each.kind != "dimensions"]
    empty = sum(project.dimensions(each) for each in parts if each.kind == "dimensions")
    type = statics.array(f.resolve(node["type"]), len(sizes) + empty)
    if not sizes:
        return _array_literal(f, node["value"], type)
    return operation(arrays.create(type), sizes, type, node.line)
