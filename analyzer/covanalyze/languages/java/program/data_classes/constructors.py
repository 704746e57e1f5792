"""The constructors that Lombok writes, and the compiler's default one."""

from collections.abc import Iterator, Mapping, Sequence

from covanalyze.languages.java.program import lombok
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.data_classes import writing
from covanalyze.languages.java.program.data_classes.writing import (
    Member,
    Written,
    field_type,
    method,
)

_KINDS = ("NoArgsConstructor", "RequiredArgsConstructor", "AllArgsConstructor")
_TEXT, _CAUSE = "java.lang.String", "java.lang.Throwable"
# By the types of their parameters: those of `@StandardException`.
_OF_EXCEPTION = {
    (): f"() {{ this(({_TEXT}) null, ({_CAUSE}) null); }}",
    (_TEXT,): f"({_TEXT} message) {{ this(message, ({_CAUSE}) null); }}",
    (_CAUSE,): f"({_CAUSE} cause) {{ this(cause != null ? cause.getMessage() : null, cause); }}",
    (_TEXT, _CAUSE): f"({_TEXT} message, {_CAUSE} cause)"
    " { super(message); if (cause != null) super.initCause(cause); }",
}


def members(cls: UserClass, own: Written) -> Iterator[Member]:
    marks = cls.lombok.marks
    asked = [(kind, kind, marks[kind]) for kind in _KINDS if kind in marks]
    if "StandardException" in marks:
        yield from _of_exception(cls, own)
    elif not (asked or own.constructors or marks.keys() & {"UtilityClass", "SuperBuilder"}):
        asked = _implied(marks)
        if not (asked or cls.lombok.unmodelled or any(it.constructor for it in own.every)):
            visibility = " ".join(sorted(cls.modifiers & {"public", "protected", "private"}))
            yield Member(cls.lombok.cause(), f"{visibility} {cls.simple}() {{}}")
    for annotation, kind, arguments in asked:
        fields, access = _parameters(cls, kind), lombok.level(arguments, "access")
        if fields is not None and access is not None:
            for text in _constructor(cls, fields, access, lombok.text(arguments, "staticName")):
                yield Member(cls.lombok.cause(annotation), text)


def _implied(marks: lombok.Marks) -> list[tuple[str, str, Mapping[str, str]]]:
    """The annotation that implies a constructor, with the kind and the arguments of that."""
    if "Builder" in marks:
        return [("Builder", "AllArgsConstructor", {"access": "PACKAGE"})]
    for name, kind in (("Value", "AllArgsConstructor"), ("Data", "RequiredArgsConstructor")):
        if name in marks:
            return [(name, kind, {"staticName": marks[name].get("staticConstructor", "")})]
    return []


def _parameters(cls: UserClass, kind: str) -> list[UserField] | None:
    """None if they depend on an annotation that only some versions of Lombok know."""
    if kind != "RequiredArgsConstructor":
        return writing.assignable_fields(cls) if kind == "AllArgsConstructor" else []
    unset = [it for it in writing.data_fields(cls) if not it.value]
    required = {it: it.final or cls.lombok.checks_null(it.declaration) for it in unset}
    return None if None in required.values() else [it for it in unset if required[it]]


def _constructor(
    cls: UserClass, fields: Sequence[UserField], access: str, factory: str
) -> Iterator[str]:
    parameters = ", ".join(f"{field_type(field)} {field.name}" for field in fields)
    defaulted = [it for it in writing.data_fields(cls) if it.builder_default and it not in fields]
    yield method(
        f"{'private' if factory else access} {cls.simple}({parameters})",
        *map(writing.field_null_check, fields),
        *(f"this.{it.name} = {it.name};" for it in fields),
        *(f"this.{it.name} = $default${it.name}();" for it in defaulted),
    )
    if factory:
        variables = writing.angled(writing.declared_variables(cls.node))
        type, values = writing.own_type(cls), ", ".join(field.name for field in fields)
        head = f"{access} static {variables} {type} {factory}({parameters})"
        yield method(head, f"return new {type}({values});")


def _of_exception(cls: UserClass, own: Written) -> Iterator[Member]:
    access = lombok.level(cls.lombok.marks["StandardException"], "access")
    taken = {tuple(each.name for each in it.formal_types) for it in own.every if it.constructor}
    for parameters, rest in _OF_EXCEPTION.items():
        if parameters not in taken:
            cause = cls.lombok.cause("StandardException")
            yield Member(cause, f"{'public' if access is None else access} {cls.simple}{rest}")
