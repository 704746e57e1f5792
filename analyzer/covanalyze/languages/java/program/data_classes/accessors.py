"""Lombok's getters, setters and `with` methods."""

from collections.abc import Iterator
from typing import NamedTuple

from covanalyze.languages.java.program import lombok
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.data_classes import writing
from covanalyze.languages.java.program.data_classes.writing import (
    Member,
    Written,
    field_null_check,
    field_type,
    method,
    own_type,
)

# By the verb that starts a method's name: the annotations that ask for it, the strongest first.
_ASKED_BY = {
    "get": ("Getter", "Data", "Value"),
    "set": ("Setter", "Data"),
    "with": ("With", "Wither"),
}


class _Accessor(NamedTuple):
    name: str
    modifiers: str
    annotation: str


def members(cls: UserClass, own: Written) -> Iterator[Member]:
    if not cls.lombok.uses(*(name for names in _ASKED_BY.values() for name in names)):
        return
    for field in cls.written_fields:
        for verb, write in (("get", _getter), ("set", _setter), ("with", _wither)):
            if accessor := _accessor(field, verb, own):
                cause = cls.lombok.cause(accessor.annotation, on=field.declaration)
                yield Member(cause, write(field, accessor))


def added_getter(field: UserField, own: Written) -> str | None:
    """The name of the getter that Lombok writes for the field, if it writes one."""
    accessor = _accessor(field, "get", own)
    return accessor.name if accessor else None


def names(field: UserField, verb: str) -> list[str]:
    """What such a method may be called, Lombok's own choice first. There is none for a field that
    lacks the prefix which `@Accessors` demands."""
    settings = field.owner.lombok
    name = settings.without_prefix(field.name, field.lombok)
    if name is None:
        return []
    flag = field_type(field) == "boolean"
    bare = [name[2:]] if flag and name[:2] == "is" and name[2:] and not name[2].islower() else []
    if verb != "with" and settings.accessor_style(field.lombok).fluent:
        return [name, *bare]
    verbs = ("is", "get") if flag and verb == "get" else (verb,)
    found = [settings.joined(each, stem) for stem in (*bare, name) for each in verbs]
    if settings.is_on("getter.noIsPrefix"):
        return [settings.joined(verb, name), *found]
    return found


def _accessor(field: UserField, verb: str, own: Written) -> _Accessor | None:
    """Lombok writes none where the user has one of that name, in any case, and of that arity."""
    settings, asking = field.owner.lombok, _ASKED_BY[verb]
    of_class = {} if field.static or field.name.startswith("$") else settings.marks
    asked = [(it, marks[it]) for marks in (field.lombok, of_class) for it in asking if it in marks]
    if not asked or field.node.kind == "enum_constant":
        return None
    if (verb == "set" and field.final) or (
        verb == "with" and (field.static or (field.final and field.value))
    ):
        return None
    annotation, arguments = asked[0]
    access, possible = lombok.level(arguments, "value"), names(field, verb)
    if access is None or not possible:
        return None
    if any(own.has(name, int(verb != "get"), any_case=True) for name in possible):
        return None
    final = " final" * settings.accessor_style(field.lombok).final
    return _Accessor(possible[0], access + " static" * field.static + final, annotation)


def _place(field: UserField) -> str:
    return f"{field.owner.simple if field.static else 'this'}.{field.name}"


def _getter(field: UserField, accessor: _Accessor) -> str:
    head = f"{accessor.modifiers} {field_type(field)} {accessor.name}()"
    return method(head, None if field in field.owner.lazy_fields else f"return {_place(field)};")


def _setter(field: UserField, accessor: _Accessor) -> str:
    chained = field.owner.lombok.accessor_style(field.lombok).chain and not field.static
    result = own_type(field.owner) if chained else "void"
    return method(
        f"{accessor.modifiers} {result} {accessor.name}({field_type(field)} {field.name})",
        field_null_check(field),
        f"{_place(field)} = {field.name};",
        "return this;" * chained,
    )


def _wither(field: UserField, accessor: _Accessor) -> str:
    cls, name = field.owner, field.name
    head = f"{accessor.modifiers} {own_type(cls)} {accessor.name}({field_type(field)} {name})"
    if cls.abstract:
        return f"abstract {head};"
    values = [name if it is field else _place(it) for it in writing.assignable_fields(cls)]
    copy = f"new {own_type(cls)}({', '.join(values)})"
    return method(head, field_null_check(field), f"return this.{name} == {name} ? this : {copy};")
