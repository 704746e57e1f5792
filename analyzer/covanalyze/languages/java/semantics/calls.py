"""Calls at run time: virtual dispatch, lambdas, and calls into and back from the JDK."""

from collections.abc import Sequence

from covanalyze.ir.types import ANY, NONE
from covanalyze.languages.java import library
from covanalyze.languages.java.globals import initialization
from covanalyze.languages.java.library import JdkClass, JdkMember
from covanalyze.languages.java.library.catalog import member as member_named
from covanalyze.languages.java.library.formatting import unknown_text
from covanalyze.languages.java.library.kinds import NULL_POINTER, is_null
from covanalyze.languages.java.library.objects import identity_hash
from covanalyze.languages.java.library.protocols import ClassObject
from covanalyze.languages.java.program import (
    ir_types,
    overloads,
    overrides,
    roles,
    signatures,
    types,
)
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics import boundary, findings, objects, stubs, unknowns, world
from covanalyze.languages.java.semantics.closures import Closure, adapted
from covanalyze.languages.java.semantics.operators import OpModel
from covanalyze.languages.java.semantics.stubs import CallSite, Stub, on_mock, stub
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.values import NULL, Bool, Mock, Opaque, Ref, Union, Unmodelled, Value

_OF_OBJECT = ("equals", "hashCode", "toString", "getClass")
_MOCK_CLASS = "the class of a mock"
_CLASS_NAMES = ("getName", "getSimpleName", "getTypeName")


def direct(method: UserMethod, site: CallSite) -> OpModel:
    """A call that needs no dispatch and has no receiver to check."""
    if "native" in method.modifiers and not method.generated:
        return unknowns.unknown_call(f"{method.name}()", method.result)
    name = method.stub_name
    is_asked_for = roles.is_always_mocked(method.owner) and boundary.can_replace(method)

    def call(m: Machine, *arguments: Value) -> Value:
        if method.initializes:
            initialization.use(m, method.initializes)
        if not (name and stubs.is_replaced(m, name, is_asked_for)):
            return boundary.follow(m, method, arguments)
        if not boundary.can_replace(method):
            raise Unmodelled(f"{method.name}()")
        called = method.called
        stubs.replace_class(m, name, stubs.STATICS, called)
        return stub(
            m, stubs.title_of(name, called), Stub(None, called.name, called), arguments, site
        )

    return call


def constructing(constructor: UserMethod) -> OpModel:
    """Takes the new object, then the arguments."""

    def run(m: Machine, this: Value, *arguments: Value) -> Value:
        return this if isinstance(this, Mock) else boundary.follow(m, constructor, arguments, this)

    return run


def jdk_super(constructor: JdkMember) -> OpModel:
    def run(m: Machine, this: Value, *arguments: Value) -> Value:
        library.initialize(m, constructor, this, *arguments)
        cls = this.type.cls
        own = cls.superclasses if isinstance(cls, UserClass) else ()
        if isinstance(this, Ref) and any("getMessage" in each.by_name for each in own):
            cell = m.read(this, Fields)  # what was passed up is then not its message
            kept = {name: held for name, held in cell.known.items() if name != "$message"}
            m.write(this, Fields(kept, cell.rest))
        return NULL

    return run


def _may_be_overridden(method: UserMethod, cls: UserClass) -> bool:
    if method.private or "final" in method.modifiers:
        return False
    return not cls.closed or bool(cls.constant_bodies)


def _run(m: Machine, found: UserMethod | None, what: str, *arguments: Value) -> Value:
    this = arguments[0]
    if found and found.abstract and isinstance(this, Ref) and not this.external:
        given = m.read(this, Fields).known.get(objects.fixed_result(found.called))
        if given is not None:
            return _result(m, given, found.result)
    if found is None or found.abstract or ("native" in found.modifiers and not found.generated):
        return unknowns.unknown_call(what)(m, *arguments)
    return boundary.follow(m, found, arguments)


def virtual(method: UserMethod, site: CallSite) -> OpModel:
    called, what = method.called, f"{method.name}()"
    fixed = method.private or "final" in method.modifiers

    def call(m: Machine, this: Value, *arguments: Value) -> Value:
        if isinstance(this, Union):
            return m.split(this, lambda one: call(m, one, *arguments))
        cls = this.type.cls
        if site.is_examined:
            findings.examined(m, this)
        if called.name == "equals" and len(arguments) == 1 and m.concrete:
            findings.compared(m, this, arguments[0])
        if isinstance(this, Ref) and not this.external and isinstance(cls, UserClass):
            found = method if fixed else overrides.implementation(cls, called)
            if (found is None or found.abstract) and (inherited := _from_jdk(cls, called)):
                return library.caller(inherited, virtual=False)(m, this, *arguments)
            return _run(m, found, what, this, *arguments)
        m.raise_if(is_null(m, this), NULL_POINTER)
        if isinstance(this, Mock) and not method.private:
            return _on_mock(m, this, called, arguments, site)
        if isinstance(this, Closure) and isinstance(cls, UserClass):
            found = overrides.implementation(cls, called)
            if found and not found.abstract:
                return m.call(found, (this, *arguments))
            return _result(m, this.call(m, arguments), method.result)
        if not (isinstance(cls, UserClass) and method.owner.qualified in cls.ancestors):
            cls = method.owner
        found = method if fixed else overrides.implementation(cls, called)
        if isinstance(this, Ref | Opaque) and found and not _may_be_overridden(found, cls):
            return _run(m, found, what, this, *arguments)
        m.trace.reaches_outside = True
        return m.unknown(what, (this, *arguments), method.returns or NONE)

    return call


def _result(m: Machine, value: Value, declared: StaticType) -> Value:
    return NULL if declared.kind == "void" else adapted(m, [value], [declared])[0]


def _from_jdk(cls: UserClass, called: Signature) -> JdkMember | None:
    """What implements a method of the project's interface, where a JDK superclass does."""
    above = cls.superclasses[-1].supertypes[0]
    found = (it for it in overloads.methods_of(above, called.name) if not it.abstract)
    own = types.own_type(cls)
    alike = (it.target for it in found if signatures.same_parameters(own, it, called))
    is_plain = not any(each.lombok.hides_methods for each in cls.superclasses)
    return next((it for it in alike if isinstance(it, JdkMember) and is_plain), None)


def _on_mock(
    m: Machine, this: Mock, called: Signature, arguments: Sequence[Value], site: CallSite
) -> Value:
    """Mockito cannot stub `equals` or `hashCode`."""
    shape = called.name, len(arguments)
    if shape == ("equals", 1) and called.parameters[0].erased == types.OBJECT:
        return Bool(library.identical(m, this, arguments[0]), library.BOOLEAN)
    if shape == ("hashCode", 0):
        return identity_hash(m, this)
    if shape == ("getClass", 0):
        return _class_of_stand_in(m, _MOCK_CLASS, this)
    if shape == ("toString", 0):
        called = signatures.of_member(member_named("Object.toString()"))
    return on_mock(m, this, called, arguments, _narrowed(site, this, called))


def _narrowed(site: CallSite, this: Mock, called: Signature) -> CallSite:
    """The mock's class may override the method with one that gives a subtype."""
    cls = ir_types.static_of(this.type).cls
    if not (isinstance(cls, UserClass) and cls is not called.owner and site.result.reference):
        return site
    method = overrides.implementation(cls, called) or called
    result = types.substitute(method.result, types.bindings_for(types.own_type(cls), method.owner))
    is_narrower = result.cls and result.erased != site.result.erased
    is_narrower = is_narrower and types.is_subtype(result.erased, site.result.erased)
    return site._replace(result=result) if is_narrower else site


def on_jdk(called: Signature, member: JdkMember, title: str, site: CallSite) -> OpModel:
    """`title` is the call's source text without its arguments."""
    real = library.caller(member)
    if member.static and not member.outside:
        return real
    is_lookup = member.name in findings.LOOKUPS and member.erased[:1] in (("Object",), ("String",))

    def call(m: Machine, *values: Value) -> Value:
        if member.static:
            return world.call(m, called, title, values, site)
        this = values[0]
        if site.is_examined:
            findings.examined(m, this)
        if isinstance(this, Union) and (member.outside or any(map(_is_mock, this.parts()))):
            return m.split(this, lambda one: call(m, one, *values[1:]))
        if isinstance(this, Mock):
            return _on_mock(m, this, called, values[1:], site)
        cls = this.type.cls
        if member.name == "getClass" and isinstance(cls, UserClass) and cls.abstract:
            return _class_of_stand_in(m, "the class of a test's own subclass", this)
        if isinstance(this, _StandInClass) and member.name in _CLASS_NAMES:
            return unknown_text(m, _MOCK_CLASS)
        if len(values) == 2 and (answer := _about_class(m, this, member.name, values[1])):
            return answer
        if member.outside and this is not NULL and not isinstance(cls, UserClass):
            return world.call(m, called, title, values, site)
        result = real(m, *values)
        if is_lookup and m.concrete:
            findings.looked_up(m, this, values[1], result is NULL)
        return result

    return call


class _StandInClass(Opaque):
    """What `getClass()` gives for a mock or a test's own subclass. It has their supertypes."""

    __slots__ = ("instance",)
    instance: Value


def _class_of_stand_in(m: Machine, what: str, instance: Value) -> Value:
    unknown = m.unknown(what, [instance], ANY, (), pure=True)
    if m.proving or not isinstance(unknown, Opaque):
        return unknown
    known = _StandInClass(unknown.name)
    known.instance = instance
    return known


def _about_class(m: Machine, this: Value, name: str, other: Value) -> Value | None:
    """Answers `isInstance` and `isAssignableFrom` for a stand-in, as `instanceof` would."""
    if m.proving or not isinstance(this, ClassObject):
        return None
    if m.concrete and name in ("isAssignableFrom", "equals"):
        findings.compared(m, this, other)
    cls = this.cls
    if not isinstance(cls, UserClass | JdkClass) or this.payload != cls.name:
        return None
    if name == "isAssignableFrom" and isinstance(other, _StandInClass):
        return objects.instance_test(types.of_class(cls))(m, other.instance)
    if name == "isInstance" and isinstance(other, Mock):
        return objects.instance_test(types.of_class(cls))(m, other)
    return None


def _is_mock(value: Value) -> bool:
    return isinstance(value, Mock)


def on_foreign(name: str, unknown: OpModel, site: CallSite) -> OpModel:
    """A method whose declaration is out of sight. Only its use tells what it gives."""

    def one(m: Machine, this: Value, arguments: Sequence[Value]) -> Value:
        if this is NULL:
            m.fail(NULL_POINTER)
        if isinstance(this, Mock) and site.result.kind != "unknown" and name not in _OF_OBJECT:
            target = Stub(this.path, name, None)
            return stub(m, f"{this.path}.{name}", target, arguments, site)
        return unknown(m, this, *arguments)

    return lambda m, this, *arguments: m.split(this, lambda held: one(m, held, arguments))


def invoke(m: Machine, this: Value, name: str, arguments: Sequence[Value]) -> Value | None:
    """The JDK calls back. None if the user's code does not implement the method."""
    cls = this.type.cls
    if isinstance(this, Mock) and name == "toString" and not arguments:
        return m.unknown("the text of a mock", [this], library.STRING, (), pure=True)
    if isinstance(this, Mock):
        methods = overloads.methods_of(ir_types.static_of(this.type), name) if cls else ()
        alike = [it for it in methods if len(it.parameters) == len(arguments) and not it.static]
        if name in _OF_OBJECT:
            alike = [
                it for it in overloads.methods_of(types.OBJECT, name) if it.takes(len(arguments))
            ]
        return (
            _on_mock(m, this, alike[0], arguments, CallSite(alike[0].result))
            if len(alike) == 1
            else None
        )
    if isinstance(this, Closure):
        method = overloads.functional_method(types.of_class(cls)) if cls else None  # type: ignore[arg-type]
        if method and method.name == name and len(arguments) == len(this.takes):
            return this.call(m, arguments)
        if cls is None:
            return m.unknown(f"{name}()", (this, *arguments))
    if not isinstance(cls, UserClass):
        return None
    found = _overriding(cls, name, len(arguments))
    fixed = cls.closed or (found and all(each and "final" in each.modifiers for each in found))
    if isinstance(this, Ref) and this.external and not fixed:
        return unknowns.unknown_call(f"{cls.name}.{name}()")(m, this, *arguments)
    if len(found) > 1:
        found = [each for each in found if each is None or _fits(each, arguments)]
    if not any(found):
        return None
    if len(found) > 1 or found[0] is None:
        return m.unknown(f"{cls.name}.{name}()", (this, *arguments))
    passed = adapted(m, arguments, found[0].formal_types)
    for index, type in enumerate(found[0].formal_types):
        if type.reference and not m.proving:  # the bridge method's cast
            passed[index] = objects.checked_cast(type)(m, passed[index])
    return _run(m, found[0], f"{cls.name}.{name}()", this, *passed)


def _overriding(cls: UserClass, name: str, count: int) -> list[UserMethod | None]:
    """For each JDK method of this name and arity, the user's implementation if there is one."""
    inherited = {
        member.key: signatures.of_member(member)
        for each in cls.ancestors.values()
        if isinstance(each.cls, JdkClass)
        for member in each.cls.declared(name)
        if len(member.parameters) == count and not member.static
    }
    return list(dict.fromkeys(overrides.implementation(cls, each) for each in inherited.values()))


def _fits(method: UserMethod, arguments: Sequence[Value]) -> bool:
    pairs = zip(arguments, method.formal_types, strict=True)
    return all(
        isinstance(value, Opaque | Union)
        or (value.type.name == type.name if type.kind == "primitive" else _is_object(value))
        for value, type in pairs
    )


def _is_object(value: Value) -> bool:
    return value.type.name not in library.PRIMITIVES


def reaches(method: UserMethod) -> OpModel:
    """Drops a row whose receiver would not run the method under analysis at all."""

    def one(this: Value) -> Value:
        cls = this.type.cls
        if this is NULL or (
            isinstance(cls, UserClass)
            and not (isinstance(this, Ref) and this.external)
            and overrides.implementation(cls, method.called) is not method
        ):
            raise PathEnded
        return this

    def check(m: Machine, this: Value) -> Value:
        return m.split(this, one) if m.recording and not m.proving else this

    return check
