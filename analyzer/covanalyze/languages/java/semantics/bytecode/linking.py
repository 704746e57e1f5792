"""Finding the field or method that an instruction refers to (JVMS 5.4.3), and its model."""

from collections.abc import Sequence

from covanalyze.languages.java import library
from covanalyze.languages.java.globals import access
from covanalyze.languages.java.library import JdkClass, JdkMember, StaticField, effects
from covanalyze.languages.java.program import signatures, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.compiled import CompiledClass, CompiledClasses, Routine
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics import arrays, calls, logs, objects
from covanalyze.languages.java.semantics.operators import OpModel
from covanalyze.languages.java.semantics.stubs import CallSite
from covanalyze.languages.java.source import class_files
from covanalyze.languages.java.source.class_files import Reference
from covanalyze.languages.java.source.declarations import split_descriptor
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import FALSE, NULL, Ref, Unmodelled, Value

Callee = UserMethod | Routine | JdkMember


def _title(reference: Reference) -> str:
    return f"{reference.owner.rpartition('/')[2]}.{reference.name}"


def _takes(member: JdkMember, parameters: Sequence[StaticType]) -> bool:
    names = [each.simple.rpartition(".")[2] for each in parameters]
    return names == [each.rpartition(".")[2] for each in member.erased]


def _declared_in(
    cls: object, reference: Reference, parameters: Sequence[StaticType]
) -> Callee | None:
    is_new = reference.name == "<init>"
    if isinstance(cls, CompiledClass):
        member = cls.file.methods.get(reference[1:])
        is_bridge = member and member.flags & class_files.BRIDGE
        return cls.function(member) if member and not is_bridge else None
    if isinstance(cls, JdkClass):
        members = cls.declared("new" if is_new else reference.name)
        return next((each for each in members if _takes(each, parameters)), None)
    if isinstance(cls, UserClass):
        named = cls.constructors if is_new else cls.by_name.get(reference.name, ())
        alike = (it for it in named if [each.erased for each in it.formal_types] == parameters)
        return next(alike, None)
    return None


def find_method(classes: CompiledClasses, reference: Reference) -> Callee | None:
    owner = classes.type_of(reference.owner).cls
    parameters = [classes.type_of(each) for each in split_descriptor(reference.descriptor)[0]]
    above = [each.cls for each in types.ancestors(owner).values()] if owner else []
    if reference.name == "<init>":
        above = above[:1]
    above.sort(key=lambda cls: cls is not owner and cls is not None and cls.kind == "interface")
    return next(filter(None, (_declared_in(cls, reference, parameters) for cls in above)), None)


def _logging(reference: Reference) -> OpModel | None:
    """A library asks for its log level only to spare the work of logging."""
    owner, name = reference.owner.replace("/", ".").replace("$", "."), reference.name
    if effects.LOGGER_FACTORIES.match(f"{owner}.{name}("):
        return logs.logger(types.jdk(effects.logger_made_by(owner)))
    if not effects.LOGGERS.fullmatch(owner):
        return None
    if effects.LOG_METHODS.fullmatch(name):
        return logs.message(owner)
    return (lambda m, *_: FALSE) if logs.LEVEL_QUERY.fullmatch(name) else None


def _has_variables(type: StaticType) -> bool:
    return bool(type.variable) or any(map(_has_variables, type.args))


def _site(erased: StaticType, callee: Callee | None) -> CallSite:
    """Bytecode has no type arguments. The callee's declaration may tell them."""
    if isinstance(callee, UserMethod) and not _has_variables(callee.result):
        return CallSite(callee.result)
    return CallSite(erased, is_erased=True)


def call(classes: CompiledClasses, reference: Reference, is_virtual: bool) -> OpModel:
    """Any method but a constructor. The model takes the receiver first, if there is one."""
    if reference.owner[0] == "[" and reference.name == "clone":
        return arrays.clone(classes.type_of(reference.owner))
    if logged := _logging(reference):
        return logged
    callee = find_method(classes, reference)
    site = _site(classes.type_of(split_descriptor(reference.descriptor)[1]), callee)
    if isinstance(callee, Routine):
        return lambda m, *values: m.call(callee, values)
    if isinstance(callee, UserMethod):
        return calls.virtual(callee, site) if is_virtual else calls.direct(callee, site)
    if callee is None:
        raise Unmodelled(f"{_title(reference)}()")
    if not (is_virtual or callee.static):
        return library.caller(callee, virtual=False)
    return calls.on_jdk(signatures.of_member(callee), callee, _title(reference), site)


def _name_constant(m: Machine, this: Ref, name: Value, ordinal: Value) -> Value:
    m.set_field(this, "$name", name)
    m.set_field(this, "$ordinal", ordinal)
    return NULL


def initialization(classes: CompiledClasses, reference: Reference) -> OpModel:
    """A constructor, run on an object that is there already."""
    if reference.owner == "java/lang/Enum":
        return _name_constant
    if reference.owner in ("java/lang/Object", "java/lang/Record"):
        return lambda m, this: NULL
    callee = find_method(classes, reference)
    if isinstance(callee, Routine):
        return lambda m, *values: m.call(callee, values)
    if callee is None:
        raise Unmodelled(f"new {reference.owner.rpartition('/')[2]}()")
    return calls.constructing(callee) if isinstance(callee, UserMethod) else calls.jdk_super(callee)


def creation(classes: CompiledClasses, reference: Reference) -> OpModel:
    """`new` with its constructor."""
    type = classes.type_of(reference.owner)
    if isinstance(member := find_method(classes, reference), JdkMember):
        title = f"new {type.simple}"
        return calls.on_jdk(signatures.of_member(member), member, title, CallSite(type))
    cls, initialize = type.cls, initialization(classes, reference)
    if not isinstance(cls, UserClass):
        raise Unmodelled(f"new {type.simple}()")

    def create(m: Machine, *arguments: Value) -> Value:
        made = objects.create(m, cls)
        initialize(m, made, *arguments)
        return made

    return create


def find_field(classes: CompiledClasses, reference: Reference) -> UserField | StaticField:
    cls, name = classes.type_of(reference.owner).cls, reference.name
    found = cls.find_field(name, private=True) if isinstance(cls, UserClass) else None
    found = cls.static_field(name) if isinstance(cls, JdkClass) else found
    if found is None:
        raise Unmodelled(_title(reference))
    return found


def static_reader(classes: CompiledClasses, reference: Reference) -> OpModel:
    field = find_field(classes, reference)
    if isinstance(field, StaticField):
        return lambda m: library.read_field(m, field)
    if (known := field.compile_time.value) is not None:
        return lambda m: known
    return access.reader(field)
