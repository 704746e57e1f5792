"""Exceptions: their constructors, messages and causes. A stack trace is never known."""

from collections.abc import Sequence

from covanalyze.ir.types import NONE, Type, union
from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.catalog import JdkClass, JdkMember, jdk, named
from covanalyze.languages.java.library.dispatch import (
    class_of,
    send,
    static_family,
    unknown_text_or_null,
    user_code,
)
from covanalyze.languages.java.library.kinds import (
    ILLEGAL_ARGUMENT,
    INT,
    STRING,
    expect,
    is_null,
    non_null,
    number,
    string,
    truth,
)
from covanalyze.languages.java.library.objects import exact
from covanalyze.languages.java.library.registry import MethodModel, model
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import (
    NULL,
    UNBOUND,
    Bool,
    Int,
    Opaque,
    Ref,
    Str,
    Unmodelled,
    Value,
    options,
)

# Whether `initCause` may still be called. Where that is not known, there is no such field.
_OPEN = "$awaitsCause"
# An exception with one of these keeps its cause in a way of its own.
_CAUSE_METHODS = ("getCause", "initCause", "getException", "getUndeclaredThrowable")


def _redefines(cls: JdkClass, *names: str) -> bool:
    below = (each for each in cls.ancestors.values() if each.name not in ("Throwable", "Object"))
    return any(each.declared(name) for each in below for name in names)


def _jdk_class(m: Machine, this: Value) -> JdkClass:
    """Its class, or the nearest above that which the JDK has."""
    return class_of(this) or (user_code(m).jdk_supertypes(this) or [jdk("Throwable")])[0]


def initialize_throwable(
    m: Machine, constructor: JdkMember, this: Ref, arguments: Sequence[Value]
) -> Value:
    """A few JDK exceptions compose their message; theirs stays unknown."""
    erased, known = constructor.erased, dict[str, Value]()
    usual = constructor.owner.name not in _COMPOSING and not _redefines(
        constructor.owner, "getMessage"
    )
    causes = [
        at
        for at, name in enumerate(erased)
        if (cls := named(name)) and "Throwable" in cls.ancestors
    ]
    if constructor.owner.name in ("UncheckedIOException", "DirectoryIteratorException"):
        non_null(m, arguments[-1])
    elif constructor.owner.name == "URISyntaxException" and arguments[2:]:
        for argument in arguments[:2]:
            non_null(m, argument)
        m.raise_if(terms.lt(number(arguments[2]), -1), ILLEGAL_ARGUMENT)
    elif not usual or len(erased) - len(causes) > 1:
        for argument in arguments:  # some check these for null
            if constructor.owner.name not in _ACCEPTING and is_null(m, argument) is not False:
                return m.unknown(f"new {constructor.owner.name}()", [this, *arguments])
    if usual and erased[:1] in ((), ("String",)):
        known["$message"] = arguments[0] if arguments else NULL
    elif constructor.owner.name == "NullPointerException" and arguments:
        if is_null(m, arguments[0]) is False:  # the runtime may fill in only a missing one
            known["$message"] = arguments[0]
    elif constructor.owner.name == "AssertionError" and erased == ("Object",):
        known["$message"] = protocols.to_text(m, arguments[0])
    if usual and erased != ("Object",):
        known["$cause"] = arguments[causes[0]] if causes else NULL
    is_plain = constructor.owner.name not in _COMPOSING and erased in ((), ("String",))
    if is_plain and not _redefines(constructor.owner, *_CAUSE_METHODS):
        known["$cause"], known[_OPEN] = NULL, Bool(True)
    if constructor.owner.name == "SQLException":
        texts = [
            *(it for it, name in zip(arguments, erased, strict=True) if name == "String"),
            NULL,
            NULL,
        ]
        known["$state"], known["$code"] = texts[1], arguments[2] if "int" in erased else Int(0, INT)
    if m.proving and not is_plain:  # two exceptions differ also in what no model reads
        unread = (it for it in arguments if not any(it is kept for kept in known.values()))
        known |= {f"$argument{at}": it for at, it in enumerate(unread)}
    m.write(this, Fields({**m.read(this, Fields).known, **known}))
    return NULL


_COMPOSING = (
    "InvalidPropertiesFormatException",
    "IllformedLocaleException",
    "UnsupportedCharsetException",
    "IllegalCharsetNameException",
    "EnumConstantNotPresentException",
    "TypeNotPresentException",
    "DataTruncation",
    "UserPrincipalNotFoundException",
    "CertPathValidatorException",
)
_ACCEPTING = (
    "ParseException",
    "MissingResourceException",
    "SQLException",
)


@static_family
def _throwable_constructors(constructor: JdkMember) -> MethodModel | None:
    if constructor.name != "new" or "Throwable" not in constructor.owner.ancestors:
        return None

    def new(m: Machine, *arguments: Value) -> Value:
        this = m.allocate(constructor.owner.type, Fields({}))
        initialize_throwable(m, constructor, this, arguments)
        return this

    return MethodModel(new, None, nulls=True)


def _state(m: Machine, this: Value, field: str, what: str, type: Type) -> Value:
    def known(value: Value) -> Value:
        return m.unknown(what, [this], type, (), pure=True) if value is UNBOUND else value

    return m.split(m.field(expect(exact(this), Ref), field), known)


@model("Throwable", "getMessage")
def _message(m: Machine, this: Value) -> Value:
    return _state(
        m, this, "$message", "an exception's message", jdk("Throwable").fields["$message"].type
    )


@model("Throwable", "getLocalizedMessage")
def _localized_message(m: Machine, this: Value) -> Value:
    return send(m, "Throwable.getMessage()", this)


@model("Throwable", "getCause")
def _cause(m: Machine, this: Value) -> Value:
    if _jdk_class(m, this).package in ("javax.naming", "org.xml.sax"):
        raise Unmodelled("a cause that is kept elsewhere")
    return _state(m, this, "$cause", "an exception's cause", Type("any", "Throwable"))


model("SQLException", "getSQLState")(
    lambda m, this: _state(m, this, "$state", "an SQL state", union(STRING, NONE))
)
model("SQLException", "getErrorCode")(
    lambda m, this: _state(m, this, "$code", "an SQL error code", INT)
)


@model("Throwable", "toString")
def _throwable_text(m: Machine, this: Value) -> Value:
    message = send(m, "Throwable.getLocalizedMessage()", exact(this))
    cls = class_of(this)
    if (
        cls is None
        or _redefines(cls, "toString")
        or unknown_text_or_null(m, message)
        or any(isinstance(one, Opaque) for _, one in options(message))
    ):
        return m.unknown("an exception's text", [this], string("").type, (), pure=True)
    name = string(cls.binary_name)
    return m.split(
        message,
        lambda one: (
            name
            if one is NULL
            else text.concat(m, text.concat(m, name, string(": ")), expect(one, Str))
        ),
    )


@model("Throwable", "printStackTrace()")
def _print_stack_trace(m: Machine, this: Value) -> None:
    send(m, "Object.toString()", this)
    m.effect()


@model("Throwable", "printStackTrace(PrintStream) printStackTrace(PrintWriter)")
def _print_stack_trace_to(m: Machine, this: Value, target: Value) -> None:
    m.require(not m.proving and class_of(target) is not None, "an unknown stream")
    send(m, "Object.toString()", this)
    trace = m.unknown("a stack trace", [this], string("").type, (), pure=True)
    send(m, f"{target.type.name}.print(String)", target, trace)


@model("Throwable", "getStackTrace")
def _stack_trace(m: Machine, this: Value) -> Value:
    m.require(not m.proving, "a stack trace")
    return m.unknown("a stack trace", [this], raises=(), pure=True)


model("Throwable", "fillInStackTrace")(lambda m, this: exact(this))


@model("Throwable", "initCause", nulls=True)
def _init_cause(m: Machine, this: Value, cause: Value) -> Value:
    ref = expect(this, Ref)
    m.require(not m.proving, "a cause that may have been set")
    m.raise_if(terms.not_(truth(m.field(ref, _OPEN))), "IllegalStateException")
    m.raise_if(cause is this, ILLEGAL_ARGUMENT)
    m.set_field(ref, "$cause", cause)
    m.set_field(ref, _OPEN, Bool(False))
    return this


@model("Throwable", "addSuppressed")
def _add_suppressed(m: Machine, this: Value, other: Value) -> None:
    """They are not kept, since nothing that would show them has a model."""
    m.require(not m.proving, "suppressed exceptions")
    m.raise_if(other is this, ILLEGAL_ARGUMENT)
