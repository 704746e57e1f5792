"""Lowering whole bodies: methods, constructors, and the initializers of fields."""

from typing import TYPE_CHECKING

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.java import (
    arithmetic,
    arrays,
    calls,
    dispatch,
    expressions,
    lombok,
    methods,
    objects,
    statics,
    threads,
)
from covanalyze.languages.java.frame import Frame, Local
from covanalyze.languages.java.statements import block, sequence
from covanalyze.languages.java.syntax import Syntax
from covanalyze.languages.java.uses import Uses
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass, UserField
    from covanalyze.languages.java.methods import Method
    from covanalyze.languages.java.static_fields import StaticBlocks


def method_frame(method: "Method", uses: Uses | None = None) -> Frame:
    f = Frame(method.owner, method, not (method.has_receiver or method.constructor), uses)
    f.result = statics.VOID if method.constructor else method.result
    for name, type in zip(method.formal_names, method.formal_types, strict=True):
        f.declare(name, type)
    return f


def method_body(method: "Method") -> ir.Body:
    f, line, body = method_frame(method, method.noted), method.span.line, method.node["body"]
    _check_lombok(method.owner, line, lombok.check(method.node, method.unit))
    start: list[ir.Stmt] = []
    if method.locks:
        start.append(ir.Op(threads.enter_method, (), line))
    if method.has_receiver and not method.private:
        start.append(ir.Op(dispatch.reaches(method), (ir.Load(methods.THIS),), line))
    pairs = zip(method.formal_names, method.formal_types, strict=True)
    if texts := [
        ir.Load(n) for n, type in pairs if statics.is_subtype(statics.STRING, type.erased)
    ]:
        start.append(ir.Op(objects.note_literals, tuple(texts), line))
    checks = _null_checks(method)
    if not method.constructor:
        return (*start, *checks, *block(f, body))
    cls, this = method.owner, ir.Load(methods.THIS)
    made: list[ir.Stmt] = [ir.Store(methods.THIS, ir.Op(_own_object(method), (), line))]
    chained = [each for each in body.children[:1] if calls.chained(each)]
    if not any(calls.chained(each) for each in body.children):
        made += calls.implicit_super(f, method.node)
    with f.target("constructor") as target:
        if checks and chained:
            steps = (*sequence(f, chained), *checks, *sequence(f, body.children[1:]))
        else:
            steps = (*checks, *block(f, body))
        inside = ir.Labelled(target.label, (*start, *steps))
    assigned = [
        ir.Op(objects.write_field(cls, name), (this, ir.Load(name)), line)
        for name in (method.formal_names if method.compact else ())
    ]
    return (*made, inside, *assigned, ir.Return(this, method.span.end_line))


def _check_lombok(cls: "UserClass", line: int, own: str | None = None) -> None:
    if what := own or cls.lombok.unmodelled:
        raise Unsupported(what, line)


def _null_checks(method: "Method") -> list[ir.Stmt]:
    """Those that Lombok puts in for the parameters that have its `@NonNull`."""
    return [
        calls.null_check(method.owner, ir.Load(name), method.span.line)
        for node, name in zip(method.formals, method.formal_names, strict=True)
        if "NonNull" in lombok.marks(node, method.unit)
    ]


def _own_object(constructor: "Method") -> arithmetic.Model:
    cls, inner = constructor.owner, methods.OUTER in constructor.locals_in

    def find(m: Machine) -> Value:
        this = m.state.locals.get(methods.THIS)
        if this is None:
            this = objects.allocate(m, cls)
            this.external = m.proving and not cls.closed  # a subclass may be under construction
        if inner:
            outer = objects.non_null(m, m.state.locals[methods.OUTER])
            objects.write_field(cls, cls.outer_key)(m, this, outer)
        return this

    return find


def initial_value(f: Frame, field: "UserField") -> ir.Expr:
    if field.value is None:
        return ir.Const(objects.default_value(field.declared))
    _check_syntax(field.node)
    _check_lombok(field.owner, field.node.line)
    return expressions.assigned(f, field.value, field.declared).expr


def _check_syntax(node: Syntax) -> None:
    if line := node.error_line:
        raise Unsupported("a syntax error", line)


def initializers(cls: "UserClass", uses: Uses) -> ir.Body:
    f = Frame(cls, cls, False, uses)
    steps: list[tuple[int, ir.Body]] = []
    for field in cls.own_fields.values():
        if field.value and not field.static:
            operands = ir.Load(methods.THIS), initial_value(f, field)
            write = ir.Op(objects.write_field(cls, field.key), operands, field.node.line)
            steps.append((field.node.start, (write,)))
    for node in cls.declarations:
        if node.kind == "block" and not cls.snippet:
            _check_syntax(node)
            steps.append((node.start, block(f, node)))
    return tuple(step for _, body in sorted(steps, key=lambda pair: pair[0]) for step in body)


def static_block(cls: "UserClass", node: Syntax, uses: Uses) -> ir.Body:
    _check_syntax(node)
    _check_lombok(cls, node.line)
    return block(Frame(cls, cls, True, uses), node.children[-1])


def blocks(staged: "StaticBlocks", uses: Uses) -> ir.Body:
    """Runs the static blocks, and returns an array of the fields that they concern."""
    f, line = Frame(staged.cls, staged.cls, True, uses), staged.cls.node.line
    _check_lombok(staged.cls, line)
    steps: list[tuple[int, ir.Body]] = []
    for field in staged.fields:
        local = f.staged[field] = Local(f, f.temporary(field.name), field.declared)
        steps.append((-1, (ir.Store(local.name, ir.Const(objects.default_value(local.type))),)))
    for field, local in f.staged.items():
        if field.value:
            steps.append((field.node.start, (ir.Store(local.name, initial_value(f, field)),)))
    for node in staged.blocks:
        _check_syntax(node)
        steps.append((node.start, block(f, node.children[-1])))
    values = tuple(ir.Load(local.name) for local in f.staged.values())
    result = ir.Op(arrays.literal(statics.array(statics.OBJECT)), values, line)
    body = [step for _, each in sorted(steps, key=lambda pair: pair[0]) for step in each]
    return (*body, ir.Return(result, line))


def static_value(field: "UserField", uses: Uses) -> ir.Body:
    f = Frame(field.owner, field.owner, True, uses)
    return (ir.Return(initial_value(f, field), field.node.line),)


def compile_time_value(field: "UserField", written: Syntax) -> Value | None:
    try:
        _check_syntax(field.node)
        _check_lombok(field.owner, field.node.line)
        f = Frame(field.owner, field.owner, field.static)
        return expressions.assigned(f, written, field.declared).constant
    except Unsupported:
        return None


def enum_constant(field: "UserField", uses: Uses) -> ir.Body:
    """Builds the constant, from the locals `$name` and `$ordinal`."""
    _check_syntax(field.node)
    f = Frame(field.owner, field.owner, True, uses)
    return (ir.Return(calls.enum_constant(f, field), field.node.line),)
