"""What all the writers of members share: pieces of source text, and parsing the result."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from covanalyze.ir.nodes import Span
from covanalyze.languages.java.program import lombok, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.syntax.tree import Syntax, SyntaxTree

# Stands for throwing what Lombok throws for null. The message differs between its versions.
NULL_CHECK = "$nonNull"


class Member(NamedTuple):
    """`cause` is what in the user's file asks for it: an annotation, or a record's name."""

    cause: Syntax
    text: str


class _GeneratedTree(SyntaxTree):
    """Source that stands in no file. Every part of it is placed where its cause stands."""

    def __init__(self, text: str, place: Span) -> None:
        self._place = place
        super().__init__(text)

    def line(self, offset: int) -> int:
        return self._place.line

    def span(self, start: int, end: int) -> Span:
        return self._place


def parse(members: Iterable[Member]) -> list[Syntax]:
    found: list[Syntax] = []
    for place, group in groupby(members, key=lambda member: member.cause.span):
        tree = _GeneratedTree(f"class C {{ {' '.join(it.text for it in group)} }}", place)
        body = tree.root.children[0].get("body")
        found += [node for node in (body.children if body else ()) if not node.error_line]
    return found


class Written:
    """The methods and constructors that the user wrote. Lombok gives way to them, unless they are
    marked `@Tolerate`."""

    def __init__(self, every: Sequence[UserMethod]) -> None:
        self.every = every
        heeded = [it for it in every if "Tolerate" not in lombok.marks(it.node, it.unit)]
        self.methods = [it for it in heeded if not it.constructor]
        self.constructors = [it for it in heeded if it.constructor]

    def has(self, name: str, arity: int | None = None, any_case: bool = False) -> bool:
        """Lombok goes by the name and the number of arguments, not by their types."""
        return any(
            (it.simple.lower() == name.lower() if any_case else it.simple == name)
            and (arity is None or _takes(it, arity))
            for it in self.methods
        )


def _takes(method: UserMethod, count: int) -> bool:
    formals = method.formals
    spread = bool(formals) and formals[-1].kind == "spread_parameter"
    return count >= len(formals) - 1 if spread else count == len(formals)


def method(head: str, *statements: str | None) -> str:
    """A statement that is None is not known, and so the whole member is not. It is then `native`,
    which stands for a member whose result is not specified, or not modelled."""
    if None in statements:
        return f"native {head} {{}}"
    return f"{head} {{ {' '.join(filter(None, statements))} }}"


def declared_type(node: Syntax) -> str:
    """That of a parameter or a record component, or the result of a method."""
    if node.kind == "spread_parameter":
        return f"{node.children[-2].shown}[]"
    extra = node.get("dimensions")
    return node["type"].shown + (extra.shown if extra else "")


def field_type(field: UserField) -> str:
    if field.type_node is None:
        return declared_type(field.node)
    extra = field.node.get("dimensions")
    return field.type_node.shown + (extra.shown if extra else "")


def declared_variables(node: Syntax) -> list[str]:
    """The type parameters of a class or method, with their bounds."""
    listed = node.child("type_parameters")
    return [each.shown for each in listed.children] if listed else []


def variable_names(node: Syntax) -> list[str]:
    listed = node.child("type_parameters")
    names = [each.child("type_identifier") for each in listed.children] if listed else []
    return [each.text for each in names if each]


def angled(parts: Sequence[str]) -> str:
    return f"<{', '.join(parts)}>" if parts else ""


def own_type(cls: UserClass) -> str:
    return cls.simple + angled(list(cls.variables))


def superclass(cls: UserClass) -> Syntax | None:
    """What follows `extends`, unless that is `Object`."""
    clause = cls.node.child("superclass")
    named = clause.children[-1] if clause else None
    return None if named is None or named.text in ("Object", "java.lang.Object") else named


def data_fields(cls: UserClass) -> list[UserField]:
    """Those that an annotation on the class applies to."""
    return [it for it in cls.written_fields if not it.static and not it.name.startswith("$")]


def assignable_fields(cls: UserClass) -> list[UserField]:
    """Those that a constructor for all fields takes."""
    return [it for it in data_fields(cls) if not (it.final and it.value)]


def throw_if_null(cls: UserClass, name: str) -> str | None:
    if cls.lombok.null_exception is None:
        return None
    check = f"{NULL_CHECK}({name});"
    return f"if ({name} == null) {check}" if cls.lombok.branches_on_null else check


def null_check(cls: UserClass, declaration: Syntax, type: str, name: str) -> str | None:
    """The statement that refuses null in `name`, if the declaration's annotations ask for one."""
    checked = type not in types.PRIMITIVES and cls.lombok.checks_null(declaration)
    return None if checked is None else throw_if_null(cls, name) if checked else ""


def field_null_check(field: UserField) -> str | None:
    """For a parameter that has the field's name."""
    return null_check(field.owner, field.declaration, field_type(field), field.name)
