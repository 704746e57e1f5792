"""Lowering method calls, object creation and constructor chaining."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.java import (
    arrays,
    classes,
    dispatch,
    expressions,
    implicit,
    lambdas,
    library,
    library_calls,
    logs,
    methods,
    objects,
    overloads,
    project,
    statics,
    threads,
    variables,
)
from covanalyze.languages.java.conversions import convert, operation
from covanalyze.languages.java.frame import Frame, Typed
from covanalyze.languages.java.library import Member, effects
from covanalyze.languages.java.statics import OBJECT, UNKNOWN, Static
from covanalyze.languages.java.syntax import Syntax
from covanalyze.languages.java.uses import LibraryUse
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass, UserField
    from covanalyze.languages.java.overloads import Signature

Arguments = Sequence[Syntax | Typed]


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
    if name == implicit.NULL_CHECK and getattr(f.around, "generated", False):
        return Typed(null_check(f.cls, expressions.lower(f, written[0]).expr, node.line), UNKNOWN)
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
    if isinstance(receiver, Typed) and _may_be_extension(f, name):
        operands = [receiver, *(expressions.lower(f, each) for each in written)]
        use = library_calls.note(f, UNKNOWN, name, operands, f"{_title(node)}()")
        return operation(library_calls.unknown(use), operands, UNKNOWN, node.line)
    return call(f, receiver, name, written, node, wanted)


def _may_be_extension(f: Frame, name: str) -> bool:
    """Whether Lombok's `@ExtensionMethod` may turn a call of this name into a static one."""
    named = [(it, cls) for cls in f.enclosing() for it in cls.lombok.extension_classes]
    return any(
        type.cls is None or any(it.static for it in overloads.methods_of(type, name))
        for type in (project.named_type(*pair) for pair in named)
    )


def null_check(cls: "UserClass", value: ir.Expr, line: int) -> ir.Expr:
    """What Lombok writes for `@NonNull`."""
    error = cls.lombok.null_exception
    if error is None:
        raise Unsupported("`lombok.nonNull.exceptionType` in lombok.config", line)
    return ir.Op(lambda m, held: m.raise_if(objects.is_null(m, held), error), (value,), line)


def _logging(
    f: Frame, receiver: Typed | Static, name: str, written: Arguments, at: Syntax
) -> Typed | None:
    """None unless it is a call that logs a message or gives a logger."""
    type = receiver.type if isinstance(receiver, Typed) else receiver
    owner = library_calls.qualified(f, type)
    logs_message = effects.LOGGERS.fullmatch(owner) and effects.LOG_METHODS.fullmatch(name)
    if isinstance(type.cls, classes.UserClass) or not (
        logs_message
        if isinstance(receiver, Typed)
        else effects.LOGGER_FACTORIES.match(f"{owner}.{name}(")
    ):
        return None
    supplier = statics.jdk("java.util.function.Supplier")
    arguments = [
        expressions.lower(f, it, supplier)
        if isinstance(it, Syntax) and it.bare.kind in lambdas.KINDS
        else expressions.lower(f, it)
        if isinstance(it, Syntax)
        else it
        for it in written
    ]
    f.uses.library.append(LibraryUse(effects.LOGS, f"{owner}.{name}(", f"{_title(at)}()"))
    if isinstance(receiver, Typed):
        f.uses.hand_over([each.type for each in arguments], [supplier])
        return operation(logs.message(owner), [receiver, *arguments], statics.VOID, at.line)
    made = statics.jdk(effects.logger_made_by(owner))
    return operation(logs.logger(made), arguments, made, at.line)


def _unqualified(f: Frame, node: Syntax, wanted: Static) -> Typed:
    name, written, line = node["name"].text, node["arguments"].children, node.line
    for cls in f.enclosing():
        own = statics.own_type(cls)
        if candidates := overloads.methods_of(own, name):
            found = _resolve(f, candidates, own, written, node, wanted)
            static = found.signature.static if found.signature else f.static
            this = None if static else Typed(variables.instance(f, cls, line), own)
            return _apply(f, found, this, own, node)
    imported = [
        each for owner in f.unit.static_owners(name) for each in overloads.methods_of(owner, name)
    ]
    found = _resolve(
        f, [*dict.fromkeys(it for it in imported if it.static)], OBJECT, written, node, wanted
    )
    named = f.unit.static_imports.get(name, ())
    # It is inherited from a class out of sight, or else imported.
    in_sight = all(statics.in_sight(cls) for cls in f.enclosing())
    owner = f.unit.qualified_type(named[0]) if len(named) == 1 and in_sight else UNKNOWN
    inherited = found.signature is None and not f.static and owner == UNKNOWN
    this = Typed(ir.Load(methods.THIS), UNKNOWN) if inherited else None
    return _apply(f, found, this, owner, node)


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
    if logged := _logging(f, receiver, name, written, at):
        return logged
    candidates = overloads.methods_of(type, name)
    if this is None:
        candidates = [each for each in candidates if each.static]
    found = _resolve(f, candidates, type, written, at, wanted)
    if this and type.kind == "foreign" and not candidates:
        use = note_unresolved(
            f, this.builder or type, name, [this, *found.arguments], f"{_title(at)}()"
        )
        result = wanted if wanted.kind in ("class", "foreign", "primitive", "void") else UNKNOWN
        unknown = library_calls.unknown(use)
        model = dispatch.on_foreign(name, unknown, UNKNOWN if result == OBJECT else result)
        value = operation(model, [this, *found.arguments], UNKNOWN, at.line)
        return value._replace(builder=library_calls.builder_given(use, this, found.arguments))
    return _apply(f, found, this, type, at, virtual, name)


def note_unresolved(
    f: Frame, owner: Static | str, name: str, operands: Sequence[Typed], text: str
) -> LibraryUse:
    """A call of which no more is known than its name, and the class that it is looked up in."""
    cls = None if isinstance(owner, str) else owner.upper.cls
    if isinstance(cls, classes.UserClass) and name in ("builder", "toBuilder"):
        built = [
            it for it in cls.superclasses if it.lombok.marks.keys() & {"Builder", "SuperBuilder"}
        ]
        if (
            built
            and name not in cls.by_name
            and not any(it.simple.endswith("Builder") for it in cls.nested.values())
        ):
            f.uses.created.append(cls)
            f.uses.calls += [it for each in built for it in (*each.constructors, each.initializers)]
            f.uses.calls += [it for each in built for it in each.own_methods if it.simple[0] == "$"]
            owner = library_calls.LOMBOK_BUILDER
    return library_calls.note(f, owner, name, operands, text)


def _title(at: Syntax) -> str:
    arguments = at.get("arguments")
    return at.shown_until(arguments.start) if arguments else at.shown


def _apply(
    f: Frame,
    found: _Resolved,
    this: Typed | None,
    owner: Static,
    at: Syntax,
    virtual: bool = True,
    name: str = "",
) -> Typed:
    """`owner` is the class that the method was looked up in."""
    signature, arguments, result = found
    line, before = at.line, []
    if signature is None:
        operands = [this, *arguments] if this else arguments
        listed = this.builder if this and this.builder else owner
        use = note_unresolved(f, listed, name or at["name"].text, operands, f"{_title(at)}()")
        value = operation(library_calls.unknown(use), operands, UNKNOWN, line)
        return value._replace(builder=library_calls.builder_given(use, this, arguments))
    if this and signature.static:
        before, this = [this.expr], None
    target = signature.target
    if isinstance(target, Member):
        if target.owner.name == "VarHandle" and result == OBJECT:
            result = UNKNOWN  # the cast around the call says what it returns (JLS 15.12.3)
        model = (
            dispatch.on_jdk(signature, target, _title(at), result) if virtual else target.call_super
        )
        model = threads.calling(this.type, model) if this else model
        library_calls.note_jdk(
            f, signature, [this, *arguments] if this else arguments, f"{_title(at)}()"
        )
    elif this and virtual:
        f.uses.virtual_calls.append(target)
        model = dispatch.virtual(target, result)
    else:
        f.uses.calls.append(target)
        model = dispatch.direct(target)
    value = operation(model, [this, *arguments] if this else arguments, result, line)
    if (
        isinstance(target, Member)
        and signature.result.kind == "class"
        and signature.result != OBJECT
    ):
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
        use = library_calls.note(f, type, "new", found.arguments, f"{_title(at)}()")
        return operation(library_calls.unknown(use, type), found.arguments, type, line)
    if isinstance(cls, classes.UserClass):
        return Typed(_instantiate(f, cls, found, at, outer), type)
    assert isinstance(signature.target, Member)
    library_calls.note_jdk(f, signature, found.arguments, f"new {type.simple}()")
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
    f.uses.created.append(cls)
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
        steps.append(_run_constructor(f, found, statics.of_class(cls), this, at, outer))
    else:
        if cls.supertypes[0] != OBJECT:
            steps.append(_run_constructor(f, found, cls.supertypes[0], this, at, outer))
        steps.append(_initialize(f, cls, this, line))
    return ir.Do(tuple(steps), this)


def _initialize(f: Frame, cls: "UserClass", this: ir.Expr, line: int) -> ir.Expr:
    f.uses.calls.append(cls.initializers)
    return ir.Op(lambda m, value: m.call(cls.initializers, [value]), (this,), line)


def _run_constructor(
    f: Frame, found: _Resolved, type: Static, this: ir.Expr, at: Syntax, outer: Typed | None
) -> ir.Expr:
    operands, line = [each.expr for each in found.arguments], at.line
    target = found.signature and found.signature.target
    run: Callable[..., Value]
    text, itself = f"the constructor of {type.simple}", Typed(this, UNKNOWN)
    if found.signature and isinstance(target, Member):
        library_calls.note_jdk(f, found.signature, found.arguments, text)
        f.uses.hand_over([itself.type], [type])
        run = dispatch.jdk_super(target)
    elif isinstance(target, methods.Method):
        f.uses.calls.append(target)
        run, around = dispatch.constructing(target), target.owner.outer
        if methods.OUTER in target.locals_in and around:
            operands.insert(0, outer.expr if outer else _outer_for(f, around, line))
    else:
        use = library_calls.note(f, type, "new", found.arguments, text)
        f.uses.hand_over([itself.type], [type])
        run = library_calls.unknown(use)
        if use.effect is effects.PURE and not operands:
            run = library_calls.base_constructor(type, run)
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
        steps.append(_run_constructor(f, found, type, this, at, outer))
    return tuple(steps) if own else (*steps, _initialize(f, f.cls, this, at.line))


def enum_constant(f: Frame, field: "UserField") -> ir.Expr:
    owner, node, listed = field.owner, field.node, field.node.get("arguments")
    written = listed.children if listed else []
    found = _resolve(f, overloads.constructors(owner), field.declared, written, node)
    cls = owner.constant_bodies.get(field.name, owner)
    return _instantiate(f, cls, found, node, named=("$name", "$ordinal"))
