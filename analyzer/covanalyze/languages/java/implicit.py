"""The members that the compiler or Lombok adds to a class, written out as Java source."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from covanalyze.languages.java.syntax import Source, Syntax

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass, UserField
    from covanalyze.languages.java.methods import Method

# A `native` member stands for one whose result is not specified.
_TO_STRING = "public native String toString();"
_HASH_CODE = "public native int hashCode();"
_EQUALS = "public native boolean equals(Object other);"


def members(cls: "UserClass", written: Sequence["Method"]) -> list[Syntax]:
    """Those that the user has not written out."""
    texts = list(_record(cls) if cls.kind == "record" else _lombok(cls))
    if cls.kind == "enum":
        texts += _enum(cls)
    constructors = [method for method in written if method.constructor]
    if cls.kind == "record":
        types = [field.declared.erased for field in cls.instance_fields.values()]
        if all([each.erased for each in method.formal_types] != types for method in constructors):
            texts.append(f"public {cls.simple} {{}}")
    elif cls.kind != "interface" and cls.base is None:
        texts += _constructors(cls, bool(constructors))
    if not texts:
        return []
    nodes = Source(f"class C {{ {' '.join(texts)} }}").root.children[0]["body"].children
    taken = {_shape(method.node) for method in written if not method.constructor}
    # Lombok gives way to any method of that name and arity. To the compiler it is an overload.
    if not any(map(_overrides_equals, written)):
        taken.discard(("equals", 1))
    taken.discard(("valueOf", 1))
    return [node for node in nodes if not node.error_line and _shape(node) not in taken]


def _overrides_equals(method: "Method") -> bool:
    return (
        method.simple == "equals"
        and not method.constructor
        and [each.erased.name for each in method.formal_types] == ["java.lang.Object"]
    )


def _shape(node: Syntax) -> tuple[str, int]:
    parameters = node.get("parameters")
    return node["name"].text, len(parameters.children) if parameters else 0


def _type_text(field: "UserField") -> str:
    if field.node.kind == "spread_parameter":
        return f"{field.node.children[-2].text}[]"
    extra = field.node.get("dimensions")
    return (field.type_node or field.node["type"]).text + (extra.text if extra else "")


def _record(cls: "UserClass") -> Iterator[str]:
    fields = cls.instance_fields.values()
    for field in fields:
        yield f"public {_type_text(field)} {field.name}() {{ return this.{field.name}; }}"
    same = "".join(f" && java.util.Objects.equals(this.{f.name}, that.{f.name})" for f in fields)
    yield f"public boolean equals(Object o) {{ return o instanceof {cls.simple} that{same}; }}"
    parts = ' + ", " + '.join(f'"{field.name}=" + this.{field.name}' for field in fields) or '""'
    yield f'public String toString() {{ return "{cls.simple}[" + {parts} + "]"; }}'
    yield _HASH_CODE


def _enum(cls: "UserClass") -> Iterator[str]:
    name = cls.simple
    yield f"public static {name}[] values() {{ return new {name}[] {{{', '.join(cls.members)}}}; }}"
    arms = "".join(f'case "{each}": return {name}.{each};' for each in cls.members)
    yield (
        f"public static {name} valueOf(String $name) {{ switch ($name) {{ {arms} }}"
        f' throw new IllegalArgumentException("No enum constant {cls.qualified}." + $name); }}'
    )


def _annotation(node: Syntax, name: str) -> Syntax | None:
    listed = node.child("modifiers")
    found = (each for each in (listed.children if listed else ()) if each.get("name"))
    return next((each for each in found if each["name"].text.rpartition(".")[2] == name), None)


def _uses_lombok(cls: "UserClass") -> bool:
    return "lombok" in cls.unit.text and not cls.snippet


def _lombok(cls: "UserClass") -> Iterator[str]:
    if not _uses_lombok(cls) or "@Accessors" in cls.modifiers:
        return
    for field in cls.own_fields.values():
        if field.static:
            continue
        marks, name, type = cls.modifiers | field.modifiers, field.name, _type_text(field)
        is_flag = type == "boolean" and name[:2] == "is" and name[2:3].isupper()
        title = name[2:] if is_flag else name[0].upper() + name[1:]
        if marks & {"@Getter", "@Data", "@Value"}:
            verb = "is" if type == "boolean" else "get"
            yield f"public {type} {verb}{title}() {{ return this.{name}; }}"
        if marks & {"@Setter", "@Data"} and not field.final:
            yield f"public void set{title}({type} {name}) {{ {_assignment(field)} }}"
    if cls.modifiers & {"@Data", "@Value", "@EqualsAndHashCode"}:
        yield from (_EQUALS, _HASH_CODE)
    if cls.modifiers & {"@Data", "@Value", "@ToString"}:
        yield _TO_STRING


def _assignment(field: "UserField") -> str:
    checked = "@NonNull" in field.modifiers
    value = f"java.util.Objects.requireNonNull({field.name})" if checked else field.name
    return f"this.{field.name} = {value};"


def _constructors(cls: "UserClass", any_written: bool) -> Iterator[str]:
    unset = [f for f in cls.own_fields.values() if not f.static and not (f.final and f.value)]
    required = [f for f in unset if not f.value and (f.final or "@NonNull" in f.modifiers)]
    kinds = {"NoArgsConstructor": [], "RequiredArgsConstructor": required}
    kinds["AllArgsConstructor"] = unset
    lombok = _uses_lombok(cls)
    if not any_written and not (lombok and any(f"@{name}" in cls.modifiers for name in kinds)):
        kinds = {"Data": required, "Value": unset, "Builder": unset}
        first = next((name for name in kinds if lombok and f"@{name}" in cls.modifiers), None)
        if first is None:
            access = " ".join(sorted(cls.modifiers & {"public", "protected", "private"}))
            yield f"{access} {cls.simple}() {{}}"
            return
        kinds = {first: unset if "@Builder" in cls.modifiers else kinds[first]}
    for name, fields in kinds.items():
        if lombok and (mark := _annotation(cls.node, name)):
            limited = mark.get("arguments") or "@Builder" in cls.modifiers
            parameters = ", ".join(f"{_type_text(field)} {field.name}" for field in fields)
            body = " ".join(map(_assignment, fields))
            yield f"{'private' if limited else 'public'} {cls.simple}({parameters}) {{ {body} }}"
