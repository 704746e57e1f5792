"""Lowering method calls."""

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.java import library
from covanalyze.languages.java.library import JdkMember, effects
from covanalyze.languages.java.library.kinds import is_null
from covanalyze.languages.java.lowering import call_sites, library_calls, places, resolution
from covanalyze.languages.java.lowering.frame import Frame, Note, Typed, operation
from covanalyze.languages.java.lowering.resolution import (
    Arguments,
    Resolved,
    call_title,
    resolve_call,
)
from covanalyze.languages.java.program import data_classes, overloads, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.compiled import CompiledMethod
from covanalyze.languages.java.program.data_classes import extensions
from covanalyze.languages.java.program.functions import THIS, Invocation, UserMethod
from covanalyze.languages.java.program.library_uses import LibraryUse
from covanalyze.languages.java.program.types import OBJECT, UNKNOWN, StaticType
from covanalyze.languages.java.semantics import arrays, calls, logs, objects, threads
from covanalyze.languages.java.semantics.stubs import CallSite
from covanalyze.languages.java.syntax.tree import Syntax


def invocation(f: Frame, node: Syntax, wanted: StaticType) -> Typed:
    name, written, target = node["name"].text, node["arguments"].children, node.get("object")
    if name == data_classes.NULL_CHECK and isinstance(f.around, UserMethod) and f.around.generated:
        return Typed(null_check(f.cls, f.expression(written[0]).expr, node.line), UNKNOWN)
    if target is None:
        return _unqualified(f, node, wanted)
    if node.child("super"):
        return call(f, places.superclass(f, node), name, written, node, wanted, virtual=False)
    if target.kind == "this" and f.cls.snippet:
        return _unqualified(f, node, wanted)
    if name == "getName" and target.kind == "class_literal" and not written:
        cls = f.resolve(target.children[0]).cls
        if cls and not (isinstance(cls, UserClass) and cls.site):
            return Typed(ir.Const(library.string(types.binary_name(cls))), types.STRING)
    receiver = places.receiver(f, target)
    if isinstance(receiver, Typed) and target.kind != "this":
        extension = extensions.extending(f.cls, receiver.type, name)
        if extension == UNKNOWN:
            operands = [receiver, *(f.expression(each) for each in written)]
            use = library_calls.note(f, UNKNOWN, name, operands, f"{call_title(node)}()")
            return operation(library_calls.unknown(use), operands, UNKNOWN, node.line)
        if extension:
            return call(f, extension, name, [receiver, *written], node, wanted)
    return call(f, receiver, name, written, node, wanted)


def null_check(cls: UserClass, value: ir.Expr, line: int) -> ir.Expr:
    """What Lombok writes for `@NonNull`."""
    error = cls.lombok.null_exception
    if error is None:
        raise Unsupported("`lombok.nonNull.exceptionType` in lombok.config", line)
    return ir.Op(lambda m, held: m.raise_if(is_null(m, held), error), (value,), line)


def _logging(
    f: Frame, receiver: Typed | StaticType, name: str, written: Arguments, at: Syntax
) -> Typed | None:
    """None unless it is a call that logs a message or gives a logger."""
    type = receiver.type if isinstance(receiver, Typed) else receiver
    owner = library_calls.qualified(f, type)
    logs_message = effects.LOGGERS.fullmatch(owner) and effects.LOG_METHODS.fullmatch(name)
    if logs.is_own_class(type.cls) or not (
        logs_message
        if isinstance(receiver, Typed)
        else effects.LOGGER_FACTORIES.match(f"{owner}.{name}(")
    ):
        return None
    supplier = types.jdk("java.util.function.Supplier")
    arguments = [
        f.expression(it, supplier)
        if isinstance(it, Syntax) and it.bare.kind in resolution.LAMBDAS
        else f.expression(it)
        if isinstance(it, Syntax)
        else it
        for it in written
    ]
    f.uses.library.append(LibraryUse(effects.LOGS, f"{owner}.{name}(", f"{call_title(at)}()"))
    if isinstance(receiver, Typed):
        f.uses.hand_over([each.type for each in arguments], [supplier])
        return operation(logs.message(owner), [receiver, *arguments], types.VOID, at.line)
    made = types.jdk(effects.logger_made_by(owner))
    return operation(logs.logger(made), arguments, made, at.line)


def _unqualified(f: Frame, node: Syntax, wanted: StaticType) -> Typed:
    name, written, line = node["name"].text, node["arguments"].children, node.line
    for cls in f.cls.enclosing():
        own = types.own_type(cls)
        if candidates := overloads.methods_of(own, name):
            found = resolve_call(f, candidates, own, written, node, wanted)
            static = found.signature.static if found.signature else f.static
            this = None if static else Typed(places.instance(f, cls, line), own)
            return _apply(f, found, this, own, node)
    imported = [
        each for owner in f.unit.static_owners(name) for each in overloads.methods_of(owner, name)
    ]
    found = resolve_call(
        f, [*dict.fromkeys(it for it in imported if it.static)], OBJECT, written, node, wanted
    )
    named = f.unit.static_imports.get(name, ())
    # It is inherited from a class out of sight, or else imported.
    in_sight = all(types.in_sight(cls) for cls in f.cls.enclosing())
    owner = f.unit.qualified_type(named[0]) if len(named) == 1 and in_sight else UNKNOWN
    inherited = found.signature is None and not f.static and owner == UNKNOWN
    this = Typed(ir.Load(THIS), UNKNOWN) if inherited else None
    return _apply(f, found, this, owner, node)


def call(
    f: Frame,
    receiver: Typed | StaticType,
    name: str,
    written: Arguments,
    at: Syntax,
    wanted: StaticType = UNKNOWN,
    virtual: bool = True,
) -> Typed:
    this = receiver if isinstance(receiver, Typed) else None
    type = receiver.type if isinstance(receiver, Typed) else receiver
    if this and type.upper.kind == "array" and name == "clone":
        return operation(arrays.clone(type.upper), [this], type, at.line)
    if logged := _logging(f, receiver, name, written, at):
        f.note(Note("log", f, at))
        return logged
    candidates = overloads.methods_of(type, name)
    if this is None:
        candidates = [each for each in candidates if each.static]
    found = resolve_call(f, candidates, type, written, at, wanted)
    if this and not candidates and (type.kind == "foreign" or _inherits_unseen(type)):
        use = library_calls.note(
            f, this.builder or type, name, [this, *found.arguments], f"{call_title(at)}()"
        )
        result = wanted if wanted.kind in ("class", "foreign", "primitive", "void") else UNKNOWN
        unknown = library_calls.unknown(use)
        model = calls.on_foreign(name, unknown, CallSite(UNKNOWN if result == OBJECT else result))
        value = operation(model, [this, *found.arguments], UNKNOWN, at.line)
        return value._replace(builder=library_calls.builder_given(use, this, found.arguments))
    return _apply(f, found, this, type, at, virtual, name)


def _inherits_unseen(type: StaticType) -> bool:
    return isinstance(type.cls, UserClass) and not types.in_sight(type.cls)


def _apply(
    f: Frame,
    found: Resolved,
    this: Typed | None,
    owner: StaticType,
    at: Syntax,
    virtual: bool = True,
    name: str = "",
) -> Typed:
    """`owner` is the class that the method was looked up in."""
    signature, arguments, result = found
    line, before = at.line, []
    name = name or at["name"].text
    f.uses.invocations.append(Invocation(at, name, owner, signature, virtual and bool(this)))
    if signature is None:
        operands = [this, *arguments] if this else arguments
        listed = this.builder if this and this.builder else owner
        use = library_calls.note(f, listed, name, operands, f"{call_title(at)}()")
        value = operation(library_calls.unknown(use), operands, UNKNOWN, line)
        return value._replace(builder=library_calls.builder_given(use, this, arguments))
    if this and signature.static:
        before, this = [this.expr], None
    target = signature.target
    assert isinstance(target, JdkMember | UserMethod)
    site = call_sites.describe(at, result, arguments)
    if isinstance(target, JdkMember):
        if target.owner.name == "VarHandle" and result == OBJECT:
            result = UNKNOWN  # the cast around the call says what it returns (JLS 15.12.3)
        model = (
            calls.on_jdk(signature, target, call_title(at), site)
            if virtual
            else library.caller(target, virtual=False)
        )
        notifies = target.key in ("notify()", "notifyAll()") and at.kind == "method_invocation"
        if notifies and threads.holds_monitor(at, f.unit.text):
            model = threads.notifying(model)
        model = threads.calling(this.type, model) if this else model
        library_calls.note_jdk(
            f, signature, [this, *arguments] if this else arguments, f"{call_title(at)}()"
        )
    elif this and virtual:
        f.uses.virtual_calls.append(target)
        model = calls.virtual(target, site)
    else:
        f.uses.calls.append(target)
        model = calls.direct(target, site)
    if (
        isinstance(target, CompiledMethod)
        and target.use.effect is effects.LOGS
        and result.kind == "void"
    ):
        model = logs.context
        f.note(Note("log", f, at))
    value = operation(model, [this, *arguments] if this else arguments, result, line)
    if (
        isinstance(target, JdkMember)
        and signature.result.kind == "class"
        and signature.result != OBJECT
    ):
        value = operation(objects.copied, [value], result, line)
    cast = result.upper
    if signature.result.kind == "variable" and cast.cls and cast.name != OBJECT.name:
        value = operation(objects.erased_result(cast), [value], result, line)
    return value._replace(expr=ir.Do(tuple(before), value.expr)) if before else value
