"""What decides a method's behaviour besides the code that it runs: annotations and modifiers.

Frameworks read these to add transactions, access checks, validation and the like. Two versions of a
method can be proved to behave alike only if this text is the same for both.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from covanalyze.languages.java.program import signatures, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.names import named_type
from covanalyze.languages.java.program.reachability import ReachableCode
from covanalyze.languages.java.source import annotations
from covanalyze.languages.java.syntax.tree import COMMENTS, Syntax

# These matter wherever they stand. The others matter only to a proxy, and so only with annotations.
_ALWAYS = frozenset({"synchronized", "volatile", "transient", "native"})


def convention(method: UserMethod) -> str:
    """A helper with nothing that matters is left out, so that extracting one is no change."""
    return "\n".join(sorted({line for each in _lines(method).values() for line in each}))


def is_redecorated(old: UserMethod, new: UserMethod) -> bool:
    """Whether something that both versions use has other annotations or modifiers."""
    before, after = _lines(old), _lines(new)
    return any(before[name] != after[name] for name in before.keys() & after.keys())


def _lines(method: UserMethod) -> dict[str, set[str]]:
    """What matters about the method, and about each method, field and class that it uses."""
    reach = ReachableCode([method], initializes=False)
    callees = [it for it in reach.functions if isinstance(it, UserMethod) and not it.owner.compiled]
    fields = [*reach.fields]
    for node, type in zip(method.formals, method.formal_types, strict=True):
        if annotations.on(node, method.unit) and isinstance(type.cls, UserClass):
            fields += type.cls.instance_fields.values()  # as `@Valid` checks them
    clause = method.node.child("throws")
    own = [*_keywords(method.modifiers), _words(clause) if clause else ""]
    own.append(_words(method.node) if method.generated else "")  # it stands nowhere in the file
    owners = {*(it.owner for it in callees), *(it.owner for it in fields)}
    found: list[tuple[str, Iterable[str]]] = [
        ("", [f"({' '.join(own)})"]),
        ("", (f"{cls.name}: {_keywords(cls.modifiers)}" for cls in method.owner.enclosing())),
        *((f"{it.name}({len(it.formals)})", _of_method(it)) for it in callees),
        *((f"{it.owner.name}.{it.name}", _of_field(it)) for it in fields),
        *((cls.name, _of_class(cls)) for cls in owners),
    ]
    # A class that is renamed with its file is the same class.
    unnamed = partial(re.compile(rf"\b{re.escape(method.unit.path.stem)}\b").sub, "this")
    lines: dict[str, set[str]] = {}
    for name, said in found:
        lines.setdefault(unnamed(name), set()).update(map(unnamed, said))
    return lines


def _keywords(modifiers: frozenset[str]) -> list[str]:
    return sorted(each for each in modifiers if each[0] != "@" and each not in COMMENTS)


def _words(node: Syntax) -> str:
    """Its text, whatever the spaces and comments."""
    if node.kind.endswith("_literal") or not node.tokens:
        return node.text
    return " ".join(_words(each) for each in node.tokens if each.kind not in COMMENTS)


def _line(name: str, marks: list[str], modifiers: frozenset[str]) -> Iterator[str]:
    if marks or modifiers & _ALWAYS:
        yield f"{name}: {' '.join([*marks, *_keywords(modifiers)])}"


def _of_method(method: UserMethod) -> Iterator[str]:
    """A framework also reads the methods that it overrides."""
    own, found = types.own_type(method.owner), [method]
    for above in (it.cls for it in method.owner.ancestors.values()):
        named = above.by_name.get(method.simple, ()) if isinstance(above, UserClass) else ()
        found += [it for it in named if signatures.same_parameters(own, method.called, it.called)]
    for each in found:
        parts = [each.node.child("modifiers"), each.node.get("type"), *each.formals]
        marks = [
            f"{place} {mark}"
            for place, part in enumerate(parts)
            for mark in (_marks(part, each.owner) if part else ())
        ]
        name = f"{each.name}({', '.join(it.erased.name for it in each.formal_types)})"
        yield from _line(name, marks, each.modifiers)


def _of_field(field: UserField) -> Iterator[str]:
    parts = [field.declaration.child("modifiers"), field.type_node]
    marks = [mark for part in parts if part for mark in _marks(part, field.owner)]
    yield from _line(f"{field.owner.name}.{field.name}", marks, field.modifiers)


def _of_class(cls: UserClass) -> Iterator[str]:
    found = [it.cls for each in cls.enclosing() for it in each.ancestors.values()]
    for each in (it for it in found if isinstance(it, UserClass)):
        listed = each.node.child("modifiers")
        yield from _line(each.name, _marks(listed, each) if listed else [], each.modifiers)
    # A supertype that is out of sight may carry annotations of its own.
    yield from (
        f"{cls.name} is a {it.name}"
        for it in cls.ancestors.values()
        if not it.cls or (isinstance(it.cls, UserClass) and it.cls.compiled)
    )


def _marks(node: Syntax, cls: UserClass, seen: frozenset[str] = frozenset()) -> list[str]:
    """The annotations under the node in order, each with what its meaning depends on: the values of
    the constants that it names, and its own declaration if that is in the project."""
    found = []
    for each in node.descendants("annotation", "marker_annotation"):
        annotation = annotations.of(each, cls.unit)
        if annotation.is_inert:
            continue
        type = named_type(annotation.name, cls)
        unqualified = type.kind == "foreign" and not type.name[0].islower()
        found.append(f"@{type.name}{sorted(cls.unit.wildcards) if unqualified else ''}")
        for key, value in annotation.arguments.items():
            found.append(f"{key}={_words(value)} {[*_values_named(value, cls, frozenset())]}")
        if isinstance(type.cls, UserClass) and not type.cls.compiled and type.name not in seen:
            found += [_words(type.cls.node), *_marks(type.cls.node, type.cls, seen | {type.name})]
    return found


def qualifier(name: Syntax) -> Syntax | None:
    """For the `b` of `a.b`: `a`."""
    parent = name.parent
    if parent and parent.kind == "field_access" and parent["field"].start == name.start:
        return parent["object"]
    return None


def field_named(name: Syntax, cls: UserClass) -> UserField | None:
    """The field that an identifier in an annotation means."""
    if owner := qualifier(name):
        owners = [named_type(owner.shown, cls).cls]
    else:
        owners = [*cls.enclosing(), *(it.cls for it in cls.unit.static_owners(name.text))]
    found = (it.find_field(name.text) for it in owners if isinstance(it, UserClass))
    field = next(filter(None, found), None)
    return field if isinstance(field, UserField) else None


def _values_named(node: Syntax, cls: UserClass, seen: frozenset[UserField]) -> Iterator[str]:
    for name in node.descendants("identifier"):
        if not qualifier(name):
            yield from (it for it in cls.unit.static_imports.get(name.text, ()))
            yield cls.unit.imports.get(name.text, "")
        field = field_named(name, cls)
        if field and field.value and field not in seen:
            yield _words(field.value)
            yield from _values_named(field.value, field.owner, seen | {field})
