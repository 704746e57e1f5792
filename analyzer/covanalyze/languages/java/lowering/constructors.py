"""Lowering object creation, `this(...)` and `super(...)`."""

from collections.abc import Callable, Sequence

from covanalyze.ir import nodes as ir
from covanalyze.languages.java.library import JdkMember, effects
from covanalyze.languages.java.lowering import library_calls, nested_goals, places
from covanalyze.languages.java.lowering.frame import Frame, Typed, operation
from covanalyze.languages.java.lowering.resolution import (
    Arguments,
    Resolved,
    call_title,
    resolve_call,
)
from covanalyze.languages.java.program import overloads, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import OUTER, THIS, UserMethod
from covanalyze.languages.java.program.names import member_class
from covanalyze.languages.java.program.types import OBJECT, UNKNOWN, StaticType
from covanalyze.languages.java.semantics import calls, objects
from covanalyze.languages.java.semantics.stubs import CallSite
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value


def creation(f: Frame, node: Syntax, wanted: StaticType) -> Typed:
    written, outer = node["type"], None
    if node.children[0].start < node.tokens[0].end and node.tokens[0].kind != "new":
        outer = f.expression(node.children[0])
        inner = outer.type.cls and member_class(outer.type.cls, written.text.split("<")[0])
        type = types.of_class(inner) if inner else StaticType("foreign", written.text)
    else:
        type = f.resolve(written)
    diamond = written.kind == "generic_type" and not type.args
    body = node.child("class_body")
    return construct(f, type, node["arguments"].children, node, wanted, diamond, outer, body)


def construct(
    f: Frame,
    type: StaticType,
    written: Arguments,
    at: Syntax,
    wanted: StaticType,
    diamond: bool = False,
    outer: Typed | None = None,
    body: Syntax | None = None,
) -> Typed:
    cls, line = type.cls, at.line
    found = resolve_call(
        f, overloads.constructors(cls) if cls else (), type, written, at, wanted, diamond
    )
    signature = found.signature
    if diamond:
        type = found.result if signature else wanted if wanted.cls is cls else type
    if body is not None:
        anonymous = UserClass(body, f.unit, f.cls, f.site(), type)
        made = ir.Do(
            nested_goals.declare(f, anonymous), _instantiate(f, anonymous, found, at, outer)
        )
        return Typed(made, types.of_class(anonymous))
    if signature is None:
        use = library_calls.note(f, type, "new", found.arguments, f"{call_title(at)}()")
        return operation(library_calls.unknown(use, type), found.arguments, type, line)
    if isinstance(cls, UserClass):
        return Typed(_instantiate(f, cls, found, at, outer), type)
    assert isinstance(signature.target, JdkMember)
    library_calls.note_jdk(f, signature, found.arguments, f"new {type.simple}()")
    model = calls.on_jdk(signature, signature.target, f"new {type.simple}", CallSite(type))
    value = operation(model, found.arguments, type, line)
    return operation(objects.copied, [value], type, line) if type == types.STRING else value


def _instantiate(
    f: Frame,
    cls: UserClass,
    found: Resolved,
    at: Syntax,
    outer: Typed | None = None,
    named: Sequence[str] = (),
) -> ir.Expr:
    """`named` are locals that become fields of the new object."""
    line = at.line
    f.uses.created.append(cls)
    hidden = {name: ir.Load(name) for name in named} | nested_goals.carried(f, cls, line)

    def allocate(m: Machine, *values: Value) -> Value:
        fields = [*zip(hidden, values, strict=True), *nested_goals.recording_mark(m, cls)]
        return objects.create(m, cls, fields)

    this = ir.Load(held := f.temporary())
    steps: list[ir.Stmt] = [ir.Store(held, ir.Op(allocate, tuple(hidden.values()), line))]
    if cls.base is None:
        steps.append(_run_constructor(f, found, types.of_class(cls), this, at, outer))
    else:
        if cls.supertypes[0] != OBJECT:
            steps.append(_run_constructor(f, found, cls.supertypes[0], this, at, outer))
        steps.append(_initialize(f, cls, this, line))
    return ir.Do(tuple(steps), this)


def _initialize(f: Frame, cls: UserClass, this: ir.Expr, line: int) -> ir.Expr:
    f.uses.calls.append(cls.initializers)
    return ir.Op(lambda m, value: m.call(cls.initializers, [value]), (this,), line)


def _run_constructor(
    f: Frame, found: Resolved, type: StaticType, this: ir.Expr, at: Syntax, outer: Typed | None
) -> ir.Expr:
    operands, line = [each.expr for each in found.arguments], at.line
    target = found.signature and found.signature.target
    run: Callable[..., Value]
    text, itself = f"the constructor of {type.simple}", Typed(this, UNKNOWN)
    if found.signature and isinstance(target, JdkMember):
        library_calls.note_jdk(f, found.signature, found.arguments, text)
        f.uses.hand_over([itself.type], [type])
        run = calls.jdk_super(target)
    elif isinstance(target, UserMethod):
        f.uses.calls.append(target)
        run, around = calls.constructing(target), target.owner.outer
        if OUTER in target.locals_in and around:
            operands.insert(0, outer.expr if outer else _outer_for(f, around, line))
    else:
        use = library_calls.note(f, type, "new", found.arguments, text)
        f.uses.hand_over([itself.type], [type])
        run = library_calls.unknown(use)
        if use.effect is effects.PURE and not operands:
            run = library_calls.base_constructor(type, run)
    return ir.Op(run, (this, *operands), line)


def _outer_for(f: Frame, around: UserClass, line: int) -> ir.Expr:
    holders = [cls for cls in f.cls.enclosing() if around.qualified in cls.ancestors]
    extending = holders[:1] == [f.cls] and f.cls is not around and len(holders) > 1
    return places.instance(f, holders[extending] if holders else around, line)


def chained(statement: Syntax) -> Syntax | None:
    """The `this(...)` or `super(...)` that the statement is, if it is one."""
    if statement.kind == "explicit_constructor_invocation":
        return statement
    inner = statement.children[0] if statement.kind == "expression_statement" else statement
    is_call = inner.kind == "method_invocation" and inner["name"].text in ("this", "super")
    return inner if is_call else None


def explicit_constructor(f: Frame, node: Syntax) -> ir.Body:
    keyword = (node.get("constructor") or node["name"]).text
    target = node.get("object")
    outer = f.expression(target) if target else None
    return _chain(f, keyword == "this", node["arguments"].children, node, outer)


def implicit_super(f: Frame, at: Syntax) -> ir.Body:
    return _chain(f, False, (), at["name"], None)


def _chain(f: Frame, own: bool, written: Arguments, at: Syntax, outer: Typed | None) -> ir.Body:
    type, this = types.own_type(f.cls) if own else f.cls.supertypes[0], ir.Load(THIS)
    steps: list[ir.Stmt] = []
    if own or (f.cls.kind == "class" and type != OBJECT):
        found = resolve_call(
            f, overloads.constructors(type.cls) if type.cls else (), type, written, at
        )
        steps.append(_run_constructor(f, found, type, this, at, outer))
    return tuple(steps) if own else (*steps, _initialize(f, f.cls, this, at.line))


def enum_constant(f: Frame, field: UserField) -> ir.Expr:
    owner, node, listed = field.owner, field.node, field.node.get("arguments")
    written = listed.children if listed else []
    found = resolve_call(f, overloads.constructors(owner), field.declared, written, node)
    cls = owner.constant_bodies.get(field.name, owner)
    return _instantiate(f, cls, found, node, named=("$name", "$ordinal"))
