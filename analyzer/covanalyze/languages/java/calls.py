"""Lowering method calls, object creation and constructor chaining."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.languages.java import (
    arrays,
    classes,
    dispatch,
    expressions,
    lambdas,
    library,
    methods,
    objects,
    overloads,
    project,
    statics,
    variables,
)
from covanalyze.languages.java.conversions import convert, operation
from covanalyze.languages.java.frame import Frame, Typed
from covanalyze.languages.java.library import Member
from covanalyze.languages.java.statics import OBJECT, UNKNOWN, Static
from covanalyze.languages.java.syntax import Syntax
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Opaque, Value

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass, UserField
    from covanalyze.languages.java.overloads import Signature

Arguments = Sequence[Syntax | Typed]

_LOGGERS = re.compile(
    r"(org\.slf4j|org\.apache\.(logging\.)?log4j|java\.util\.logging)\.Logger"
    r"|org\.apache\.commons\.logging\.Log"
)
_LOGGING = re.compile(r"trace|debug|info|warn(ing)?|error|fatal|severe|config|fine(r|st)?|log")
_LOMBOK_LOGGERS = {"@Slf4j", "@Log", "@Log4j", "@Log4j2", "@CommonsLog"}


class _Resolved(NamedTuple):
    """`signature` is None if we cannot tell which is meant."""

    signature: "Signature | None"
    arguments: list[Typed]
    result: Static = UNKNOWN


def _is_accessible(f: Frame, signature: "Signature") -> bool:
    method = signature.target
    if isinstance(method, Member) or "public" in method.modifiers:
        return True
    if method.private:
        return f"{method.owner.qualified}.".startswith(f"{[*f.enclosing()][-1].qualified}.")
    inherits = any(method.owner.qualified in cls.ancestors for cls in f.enclosing())
    return method.unit.package == f.unit.package or ("protected" in method.modifiers and inherits)


def _resolve(
    f: Frame,
    candidates: Sequence["Signature"],
    receiver: Static,
    written: Arguments,
    at: Syntax,
    wanted: Static = UNKNOWN,
    diamond: bool = False,
) -> _Resolved:
    count, line = len(written), at.line
    candidates = [each for each in candidates if each.takes(count)]
    candidates = [each for each in candidates if _is_accessible(f, each)] or candidates

    def inference_for(signature: "Signature") -> overloads.Inference:
        inference = overloads.Inference(signature, receiver, diamond)
        inference.hint(signature.result, wanted)
        if explicit := at.get("type_arguments"):
            for variable, given in zip(signature.variables, explicit.children, strict=False):
                inference.learn(variable, f.resolve(given))
        return inference

    # With a single candidate, each argument can be told what is wanted of it.
    only = candidates[0] if len(candidates) == 1 and not candidates[0].varargs else None
    early = only and inference_for(only)
    lowered: list[Syntax | Typed] = []
    for index, each in enumerate(written):
        if isinstance(each, Syntax) and each.bare.kind not in lambdas.KINDS:
            hint = early.apply(only.parameters[index]) if only and early else UNKNOWN
            each = expressions.lower(f, each, hint)
        if only and early and isinstance(each, Typed):
            early.learn(only.parameters[index], each.type)
        lowered.append(each)
    types = [it.type if isinstance(it, Typed) else lambdas.shape(it.bare) for it in lowered]
    chosen = overloads.choose(candidates, receiver, types)
    if chosen is None:
        plain = [it if isinstance(it, Typed) else expressions.lower(f, it) for it in lowered]
        return _Resolved(None, plain)
    signature, spread = chosen
    inference, declared = inference_for(signature), signature.expanded(count, spread)
    for index, (type, each) in enumerate(zip(declared, written, strict=True)):
        if isinstance(each, Syntax) and each.bare.kind == "switch_expression" and not only:
            lowered[index] = expressions.lower(f, each, type.erased)  # now it has a target type
    for type, each in zip(declared, lowered, strict=True):
        if isinstance(each, Typed):
            inference.learn(type, each.type)
    arguments = [
        convert(f, it, type, line) if isinstance(it, Typed) else _closure(f, it, type, inference)
        for type, it in zip(declared, lowered, strict=True)
    ]
    if spread:
        fixed = len(signature.parameters) - 1
        packed = inference.apply(signature.parameters[-1])
        if packed.element.upper.kind in ("unknown", "foreign"):
            packed = signature.parameters[-1].erased
        arguments[fixed:] = [operation(arrays.literal(packed), arguments[fixed:], packed, line)]
    return _Resolved(signature, arguments, inference.apply(signature.result))


def _closure(f: Frame, node: Syntax, declared: Static, inference: overloads.Inference) -> Typed:
    closure, gives = lambdas.lower(f, node.bare, inference.apply(declared))
    if method := overloads.functional_method(declared):
        result = statics.substitute(method.result, statics.bindings_for(declared, method.owner))
        inference.learn(result, gives)
    return closure


def invocation(f: Frame, node: Syntax, wanted: Static) -> Typed:
    name, written, target = node["name"].text, node["arguments"].children, node.get("object")
    if target is None:
        return _unqualified(f, node, wanted)
    if node.child("super"):
        return call(f, variables.superclass(f, node), name, written, node, wanted, virtual=False)
    if target.kind == "this" and f.cls.snippet:
        return _unqualified(f, node, wanted)
    if name == "getName" and target.kind == "class_literal" and not written:
        cls = f.resolve(target.children[0]).cls
        if cls and not (isinstance(cls, classes.UserClass) and cls.site):
            binary = f"{cls.package}.{cls.name.replace('.', '$')}".lstrip(".")
            return Typed(ir.Const(library.string(binary)), statics.STRING)
    found = variables.meaning(f, target)
    receiver = found if isinstance(found, Static) else variables.value_of(target, found)
    by_lombok = isinstance(found, str) and any(_LOMBOK_LOGGERS & c.modifiers for c in f.enclosing())
    if _LOGGING.fullmatch(name) and (by_lombok or _is_logger(receiver)):
        steps = tuple(expressions.lower(f, each).expr for each in written)
        if isinstance(found, variables.Place) and (found.operands or target.text in f.names):
            return Typed(ir.Op(_log, (found.value.expr, *steps), node.line), statics.VOID)
        return Typed(ir.Do(steps, ir.Const(NULL)), statics.VOID)
    return call(f, receiver, name, written, node, wanted)


def _log(m: Machine, logger: Value, *arguments: Value) -> Value:
    """A logger that is passed in or injected may be missing."""
    if m.proving or not isinstance(logger, Opaque):
        objects.non_null(m, logger)
    return NULL


def _is_logger(receiver: Typed | Static) -> bool:
    return isinstance(receiver, Typed) and bool(_LOGGERS.fullmatch(receiver.type.name))


def _unqualified(f: Frame, node: Syntax, wanted: Static) -> Typed:
    name, written, line = node["name"].text, node["arguments"].children, node.line
    for cls in f.enclosing():
        own = statics.own_type(cls)
        if candidates := overloads.methods_of(own, name):
            found = _resolve(f, candidates, own, written, node, wanted)
            static = found.signature.static if found.signature else f.static
            this = None if static else Typed(variables.instance(f, cls, line), own)
            return _apply(found, this, node)
    imported = [
        each for owner in f.unit.static_owners(name) for each in overloads.methods_of(owner, name)
    ]
    found = _resolve(
        f, [*dict.fromkeys(it for it in imported if it.static)], OBJECT, written, node, wanted
    )
    inherited = found.signature is None and not f.static
    return _apply(found, Typed(ir.Load(methods.THIS), UNKNOWN) if inherited else None, node)


def call(
    f: Frame,
    receiver: Typed | Static,
    name: str,
    written: Arguments,
    at: Syntax,
    wanted: Static = UNKNOWN,
    virtual: bool = True,
) -> Typed:
    this = receiver if isinstance(receiver, Typed) else None
    type = receiver.type if isinstance(receiver, Typed) else receiver
    if this and type.upper.kind == "array" and name == "clone":
        return operation(arrays.clone(type.upper), [this], type, at.line)
    candidates = overloads.methods_of(type, name)
    if this is None:
        candidates = [each for each in candidates if each.static]
    found = _resolve(f, candidates, type, written, at, wanted)
    if this and type.kind == "foreign" and not candidates:
        what = _title(at)
        result = wanted if wanted.kind in ("class", "foreign", "primitive", "void") else UNKNOWN
        model = dispatch.on_foreign(name, f"{what}()", UNKNOWN if result == OBJECT else result)
        return operation(model, [this, *found.arguments], UNKNOWN, at.line)
    return _apply(found, this, at, virtual)


def _title(at: Syntax) -> str:
    arguments = at.get("arguments")
    return at.shown_until(arguments.start) if arguments else at.shown


def _apply(found: _Resolved, this: Typed | None, at: Syntax, virtual: bool = True) -> Typed:
    signature, arguments, result = found
    line, before = at.line, []
    if signature is None:
        operands = [this, *arguments] if this else arguments
        return operation(objects.unknown_call(f"{_title(at)}()"), operands, UNKNOWN, line)
    if this and signature.static:
        before, this = [this.expr], None
    target = signature.target
    if isinstance(target, Member):
        if target.owner.name == "VarHandle" and result == OBJECT:
            result = UNKNOWN  # the cast around the call says what it returns (JLS 15.12.3)
        model = (
            dispatch.on_jdk(signature, target, _title(at), result) if virtual else target.call_super
        )
    elif this and virtual:
        model = dispatch.virtual(target, result)
    else:
        model = dispatch.direct(target)
    value = operation(model, [this, *arguments] if this else arguments, result, line)
    if isinstance(target, Member) and result == signature.result == statics.STRING:
        value = operation(objects.copied, [value], result, line)
    if signature.result.kind == "variable" and result.cls and result.name != OBJECT.name:
        value = operation(objects.erased_result(result), [value], result, line)
    return value._replace(expr=ir.Do(tuple(before), value.expr)) if before else value


def creation(f: Frame, node: Syntax, wanted: Static) -> Typed:
    written, outer = node["type"], None
    if node.children[0].start < node.tokens[0].end and node.tokens[0].kind != "new":
        outer = expressions.lower(f, node.children[0])
        inner = outer.type.cls and project.member_class(outer.type.cls, written.text.split("<")[0])
        type = statics.of_class(inner) if inner else Static("foreign", written.text)
    else:
        type = f.resolve(written)
    diamond = written.kind == "generic_type" and not type.args
    body = node.child("class_body")
    return construct(f, type, node["arguments"].children, node, wanted, diamond, outer, body)


def construct(
    f: Frame,
    type: Static,
    written: Arguments,
    at: Syntax,
    wanted: Static,
    diamond: bool = False,
    outer: Typed | None = None,
    body: Syntax | None = None,
) -> Typed:
    cls, line = type.cls, at.line
    found = _resolve(
        f, overloads.constructors(cls) if cls else (), type, written, at, wanted, diamond
    )
    signature = found.signature
    if diamond:
        type = found.result if signature else wanted if wanted.cls is cls else type
    if body is not None:
        anonymous = classes.UserClass(body, f.unit, f.cls, f.site(), type)
        return Typed(_instantiate(f, anonymous, found, at, outer), statics.of_class(anonymous))
    if signature is None:
        return operation(objects.unknown_call(f"{_title(at)}()", type), found.arguments, type, line)
    if isinstance(cls, classes.UserClass):
        return Typed(_instantiate(f, cls, found, at, outer), type)
    assert isinstance(signature.target, Member)
    model = dispatch.on_jdk(signature, signature.target, f"new {type.simple}", type)
    made = operation(model, found.arguments, type, line)
    return operation(objects.copied, [made], type, line) if type == statics.STRING else made


def _instantiate(
    f: Frame,
    cls: "UserClass",
    found: _Resolved,
    at: Syntax,
    outer: Typed | None = None,
    named: Sequence[str] = (),
) -> ir.Expr:
    """`named` are locals that become fields of the new object."""
    line = at.line
    hidden: dict[str, ir.Expr] = {name: ir.Load(name) for name in named}
    for each in cls.superclasses:
        hidden |= {
            variables.capture_key(it): variables.captured(f, it, line) for it in each.captures
        }
        if each.site and each.inner and each.outer:
            hidden[each.outer_key] = variables.instance(f, each.outer, line)

    def allocate(m: Machine, *values: Value) -> Value:
        return objects.allocate(m, cls, list(zip(hidden, values, strict=True)))

    this = ir.Load(held := f.temporary())
    steps: list[ir.Stmt] = [ir.Store(held, ir.Op(allocate, tuple(hidden.values()), line))]
    if cls.base is None:
        steps.append(_run_constructor(f, found, this, at, outer))
    else:
        if cls.supertypes[0] != OBJECT:
            steps.append(_run_constructor(f, found, this, at, outer))
        steps.append(_initialize(cls, this, line))
    return ir.Do(tuple(steps), this)


def _initialize(cls: "UserClass", this: ir.Expr, line: int) -> ir.Expr:
    return ir.Op(lambda m, value: m.call(cls.initializers, [value]), (this,), line)


def _run_constructor(
    f: Frame, found: _Resolved, this: ir.Expr, at: Syntax, outer: Typed | None
) -> ir.Expr:
    operands, line = [each.expr for each in found.arguments], at.line
    target = found.signature and found.signature.target
    run: Callable[..., Value]
    if isinstance(target, Member):
        run = dispatch.jdk_super(target)
    elif target:
        run, around = dispatch.constructing(target), target.owner.outer
        if methods.OUTER in target.locals_in and around:
            operands.insert(0, outer.expr if outer else _outer_for(f, around, line))
    elif operands:
        run = objects.unknown_call(f"{_title(at)}()")
    else:  # a base class out of sight, or with a protected constructor, sets up only itself
        return ir.Const(NULL)
    return ir.Op(run, (this, *operands), line)


def _outer_for(f: Frame, around: "UserClass", line: int) -> ir.Expr:
    holders = [cls for cls in f.enclosing() if around.qualified in cls.ancestors]
    extending = holders[:1] == [f.cls] and f.cls is not around and len(holders) > 1
    return variables.instance(f, holders[extending] if holders else around, line)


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
    outer = expressions.lower(f, target) if target else None
    return _chain(f, keyword == "this", node["arguments"].children, node, outer)


def implicit_super(f: Frame, at: Syntax) -> ir.Body:
    return _chain(f, False, (), at["name"], None)


def _chain(f: Frame, own: bool, written: Arguments, at: Syntax, outer: Typed | None) -> ir.Body:
    type, this = statics.own_type(f.cls) if own else f.cls.supertypes[0], ir.Load(methods.THIS)
    steps: list[ir.Stmt] = []
    if own or (f.cls.kind == "class" and type != OBJECT):
        found = _resolve(f, overloads.constructors(type.cls) if type.cls else (), type, written, at)
        steps.append(_run_constructor(f, found, this, at, outer))
    return tuple(steps) if own else (*steps, _initialize(f.cls, this, at.line))


def enum_constant(f: Frame, field: "UserField") -> ir.Expr:
    owner, node, listed = field.owner, field.node, field.node.get("arguments")
    written = listed.children if listed else []
    found = _resolve(f, overloads.constructors(owner), field.declared, written, node)
    cls = owner.constant_bodies.get(field.name, owner)
    return _instantiate(f, cls, found, node, named=("$name", "$ordinal"))
