"""Lowering whole bodies: methods, constructors, and the initializers of fields."""

from collections.abc import Sequence
from contextlib import suppress

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.java.lowering import (
    constructors,
    conversions,
    expressions,
    invocations,
    lambdas,
    nested_goals,
    statements,
)
from covanalyze.languages.java.lowering.constant_expressions import may_be_constant
from covanalyze.languages.java.lowering.frame import Frame
from covanalyze.languages.java.lowering.statements import block
from covanalyze.languages.java.program import lombok, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import OUTER, THIS, UserMethod, Uses
from covanalyze.languages.java.program.names import CompileTimeValue, Local, TypeScope
from covanalyze.languages.java.semantics import arrays, calls, objects, operators, threads
from covanalyze.languages.java.semantics.fields import write_field
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value


class BodyFrame(Frame):
    # Bound directly, since a forwarding method would cost a level of the stack for each nesting.
    expression = expressions.lower
    closure = lambdas.lower
    block = statements.block
    sequence = statements.sequence
    nested = statements.nested


def method_frame(method: UserMethod, uses: Uses | None = None) -> Frame:
    f = BodyFrame(method.owner, method, not (method.has_receiver or method.constructor), uses)
    f.result = types.VOID if method.constructor else method.result
    for name, type in zip(method.formal_names, method.formal_types, strict=True):
        f.declare(name, type)
    return f


def method_body(method: UserMethod) -> ir.Body:
    f, line, body = method_frame(method, method.noted), method.span.line, method.node["body"]
    f.variable_names, f.holds_goals = _variable_names(method), True
    _check_lombok(method.owner, line, lombok.check(method.node, method.unit))
    start: list[ir.Stmt] = []
    if method.locks:
        start.append(ir.Op(threads.enter_method, (), line))
    if not method.owner.site:
        start += _called_by_a_test(method)
    checks, entry = _null_checks(method), nested_goals.entry(method.owner, method)
    if not method.constructor:
        return (*start, *entry, *checks, *f.block(body))
    cls, this = method.owner, ir.Load(THIS)
    made: list[ir.Stmt] = [ir.Store(THIS, ir.Op(_own_object(method), (), line)), *entry]
    chained = [each for each in body.children[:1] if constructors.chained(each)]
    if not any(constructors.chained(each) for each in body.children):
        made += constructors.implicit_super(f, method.node)
    with f.target("constructor") as target:
        if checks and chained:
            steps = (*f.sequence(chained), *checks, *f.sequence(body.children[1:]))
        else:
            steps = (*checks, *f.block(body))
        inside = ir.Labelled(target.label, (*start, *steps))
    assigned = [
        ir.Op(write_field(cls, name), (this, ir.Load(name)), line)
        for name in (method.formal_names if method.compact else ())
    ]
    return (*made, inside, *assigned, ir.Return(this, method.span.end_line))


def _variable_names(scope: TypeScope) -> set[ir.Span]:
    """A local class adds to those of the method around it, whose probes it gets."""
    cls = scope.owner if isinstance(scope, UserMethod) else scope
    if isinstance(cls, UserClass) and cls.site:
        return _variable_names(cls.site.around)
    return scope.variable_names if isinstance(scope, UserMethod) else set()


def _called_by_a_test(method: UserMethod) -> list[ir.Stmt]:
    """What holds on entry if it is the method under analysis."""
    steps: list[ir.Stmt] = []
    line = method.span.line
    if method.has_receiver and not method.private:
        steps.append(ir.Op(calls.reaches(method), (ir.Load(THIS),), line))
    pairs = zip(method.formal_names, method.formal_types, strict=True)
    if texts := [ir.Load(n) for n, type in pairs if types.is_subtype(types.STRING, type.erased)]:
        steps.append(ir.Op(objects.note_literals, tuple(texts), line))
    return steps


def _check_lombok(cls: UserClass, line: int, own: str | None = None) -> None:
    if what := own or cls.lombok.unmodelled:
        raise Unsupported(what, line)


def _null_checks(method: UserMethod) -> list[ir.Stmt]:
    """Those that Lombok puts in for the parameters that have its `@NonNull`."""
    return [
        invocations.null_check(method.owner, ir.Load(name), method.span.line)
        for node, name in zip(method.formals, method.formal_names, strict=True)
        if "NonNull" in lombok.marks(node, method.unit)
    ]


def _own_object(constructor: UserMethod) -> operators.OpModel:
    cls, inner = constructor.owner, OUTER in constructor.locals_in

    def find(m: Machine) -> Value:
        this = m.state.locals.get(THIS)
        if this is None:
            this = objects.allocate(m, cls)
            this.external = m.proving and not cls.closed  # a subclass may be under construction
        if inner:
            outer = objects.non_null(m, m.state.locals[OUTER])
            write_field(cls, cls.outer_key)(m, this, outer)
        return this

    return find


def _initial_value(f: Frame, field: UserField) -> ir.Expr:
    if field.value is None:
        return ir.Const(objects.default_value(field.declared))
    _check_syntax(field.node)
    _check_lombok(field.owner, field.node.line)
    return conversions.assigned(f, field.value, field.declared).expr


def _check_syntax(node: Syntax) -> None:
    if line := node.error_line:
        raise Unsupported("a syntax error", line)


def instance_initializers(cls: UserClass, uses: Uses) -> ir.Body:
    f = BodyFrame(cls, cls, False, uses)
    entry = nested_goals.entry(cls)
    f.variable_names, f.holds_goals = _variable_names(cls), bool(entry)
    steps: list[tuple[int, ir.Body]] = [(-1, entry)]
    for field in cls.own_fields.values():
        if field.value and not field.static:
            operands = ir.Load(THIS), _initial_value(f, field)
            write = ir.Op(write_field(cls, field.key), operands, field.node.line)
            steps.append((field.node.start, (write,)))
    for node in cls.declarations:
        if node.kind == "block" and not cls.snippet:
            _check_syntax(node)
            steps.append((node.start, f.block(node)))
    return tuple(step for _, body in sorted(steps, key=lambda pair: pair[0]) for step in body)


def static_block(cls: UserClass, node: Syntax, uses: Uses) -> ir.Body:
    _check_syntax(node)
    _check_lombok(cls, node.line)
    return block(BodyFrame(cls, cls, True, uses), node.children[-1])


def static_blocks(
    cls: UserClass, nodes: Sequence[Syntax], fields: Sequence[UserField], uses: Uses
) -> ir.Body:
    """Runs the static blocks, and returns an array of the fields that they concern."""
    f, line = BodyFrame(cls, cls, True, uses), cls.node.line
    _check_lombok(cls, line)
    steps: list[tuple[int, ir.Body]] = []
    for field in fields:
        local = f.staged[field] = Local(f, f.cls.qualified, f.temporary(field.name), field.declared)
        steps.append((-1, (ir.Store(local.name, ir.Const(objects.default_value(local.type))),)))
    for field, local in f.staged.items():
        if field.value:
            steps.append((field.node.start, (ir.Store(local.name, _initial_value(f, field)),)))
    for node in nodes:
        _check_syntax(node)
        steps.append((node.start, f.block(node.children[-1])))
    values = tuple(ir.Load(local.name) for local in f.staged.values())
    result = ir.Op(arrays.literal(types.array(types.OBJECT)), values, line)
    body = [step for _, each in sorted(steps, key=lambda pair: pair[0]) for step in each]
    return (*body, ir.Return(result, line))


def static_value(field: UserField, uses: Uses) -> ir.Body:
    f = BodyFrame(field.owner, field.owner, True, uses)
    return (ir.Return(_initial_value(f, field), field.node.line),)


def uses_of_value(field: UserField) -> Uses:
    """What the field's initializer refers to, as far as it can be lowered."""
    f = BodyFrame(field.owner, field.owner, field.static)
    with suppress(Unsupported):
        _initial_value(f, field)
    return f.uses


def compile_time_value(field: UserField, written: Syntax) -> CompileTimeValue:
    f = BodyFrame(field.owner, field.owner, field.static)
    try:
        _check_syntax(field.node)
        _check_lombok(field.owner, field.node.line)
        value = conversions.assigned(f, written, field.declared).constant
    except Unsupported:
        value = None
    return CompileTimeValue(value, may_be_constant(written, f.variable_names))


def enum_constant(field: UserField, uses: Uses) -> ir.Body:
    """Builds the constant, from the locals `$name` and `$ordinal`."""
    _check_syntax(field.node)
    f = BodyFrame(field.owner, field.owner, True, uses)
    return (ir.Return(constructors.enum_constant(f, field), field.node.line),)
