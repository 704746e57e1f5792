"""Records, enums and Lombok's classes: the members that they get without the user writing them.

Each member is written out as Java source and parsed, and from there on is like any other method.
To support another framework, add its members in `members`. `lombok.py` reads Lombok's annotations.
"""

from collections.abc import Iterator, Sequence

from covanalyze.languages.java.program import lombok
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.syntax.tree import Syntax, SyntaxTree

# A `native` member stands for one whose result is not specified, or not modelled.
_TO_STRING = "public native String toString();"
_HASH_CODE = "public native int hashCode();"
_EQUALS = "public native boolean equals(Object other);"
# Stands for the null check that Lombok writes.
NULL_CHECK = "$nonNull"


def members(cls: UserClass, written: Sequence[UserMethod]) -> list[Syntax]:
    """Those that the user has not written out."""
    texts = list(_record(cls) if cls.kind == "record" else _object_methods(cls, written))
    texts += [*_accessors(cls, written), *_builder_defaults(cls)]
    if cls.kind == "enum":
        texts += _enum(cls)
    constructors = [method for method in written if method.constructor]
    if cls.kind == "record":
        static_types = [field.declared.erased for field in cls.instance_fields.values()]
        if all(
            [each.erased for each in method.formal_types] != static_types for method in constructors
        ):
            texts.append(f"public {cls.simple} {{}}")
    elif cls.kind != "interface" and cls.base is None:
        texts += _constructors(cls, bool(constructors))
    if not texts:
        return []
    nodes = SyntaxTree(f"class C {{ {' '.join(texts)} }}").root.children[0]["body"].children
    taken = {_shape(method.node) for method in written if not method.constructor}
    # Lombok gives way to any method of that name and arity. To the compiler it is an overload.
    if not any(map(_overrides_equals, written)):
        taken.discard(("equals", 1))
    taken.discard(("valueOf", 1))
    return [node for node in nodes if not node.error_line and _shape(node) not in taken]


def _overrides_equals(method: UserMethod) -> bool:
    return (
        method.simple == "equals"
        and not method.constructor
        and [each.erased.name for each in method.formal_types] == ["java.lang.Object"]
    )


def _shape(node: Syntax) -> tuple[str, int]:
    parameters = node.get("parameters")
    return node["name"].text, len(parameters.children) if parameters else 0


def _type_text(field: UserField) -> str:
    if field.node.kind == "spread_parameter":
        return f"{field.node.children[-2].text}[]"
    extra = field.node.get("dimensions")
    return (field.type_node or field.node["type"]).text + (extra.text if extra else "")


def _record(cls: UserClass) -> Iterator[str]:
    fields = cls.instance_fields.values()
    for field in fields:
        yield f"public {_type_text(field)} {field.name}() {{ return this.{field.name}; }}"
    same = "".join(f" && java.util.Objects.equals(this.{f.name}, that.{f.name})" for f in fields)
    yield f"public boolean equals(Object o) {{ return o instanceof {cls.simple} that{same}; }}"
    parts = ' + ", " + '.join(f'"{field.name}=" + this.{field.name}' for field in fields) or '""'
    yield f'public String toString() {{ return "{cls.simple}[" + {parts} + "]"; }}'
    yield _HASH_CODE


def _enum(cls: UserClass) -> Iterator[str]:
    name = cls.simple
    yield f"public static {name}[] values() {{ return new {name}[] {{{', '.join(cls.members)}}}; }}"
    arms = "".join(f'case "{each}": return {name}.{each};' for each in cls.members)
    yield (
        f"public static {name} valueOf(String $name) {{ switch ($name) {{ {arms} }}"
        f' throw new IllegalArgumentException("No enum constant {cls.qualified}." + $name); }}'
    )


def _accessors(cls: UserClass, written: Sequence[UserMethod]) -> Iterator[str]:
    """Lombok writes none where the user has one of that name, in any case, and of that arity."""
    if not cls.lombok.uses("Getter", "Setter", "Data", "Value", "With", "Wither"):
        return
    taken = {(method.simple.lower(), len(method.formals)) for method in written}
    for field in cls.own_fields.values() if not cls.lombok.hides_methods else ():
        if not field.name.startswith("$") and field.node.kind != "enum_constant":
            yield from _accessors_of(field, taken)
    for field in cls.lazy_fields if not cls.lombok.hides_methods else ():
        getter, _, _ = _names(field)
        yield f"public native {_type_text(field)} {getter[0]}();"


def _names(field: UserField) -> tuple[list[str], list[str], str]:
    """What its getter and its setter may be called, Lombok's choice first, and their stem."""
    name, flag = field.name, _type_text(field) == "boolean"
    title = name[:1].upper() + name[1:]
    stem = name[2:] if flag and name[:2] == "is" and name[2:] and not name[2].islower() else title
    if field.owner.lombok.accessor_style(field.lombok)[0]:
        return [name], [name], stem
    verbs = ("is", "get") if flag else ("get",)
    return [v + it for it in (stem, title) for v in verbs], [f"set{stem}", f"set{title}"], stem


def _access(field: UserField, name: str, *implied_by: str) -> str | None:
    """The visibility of the member that an annotation asks for. None if there is no such member."""
    of_class = {} if field.static else field.owner.lombok.marks
    arguments = field.lombok.get(name, of_class.get(name))
    if arguments is None:
        return "public" if any(each in of_class for each in implied_by) else None
    return lombok.level(arguments, "value")


def _accessors_of(field: UserField, taken: set[tuple[str, int]]) -> Iterator[str]:
    cls, name, type = field.owner, field.name, _type_text(field)
    getters, setters, stem = _names(field)
    static = " static" * field.static
    access = _access(field, "Getter", "Data", "Value")
    if access is not None and not any((it.lower(), 0) in taken for it in getters):
        yield f"{access}{static} {type} {getters[0]}() {{ return {_place(field)}; }}"
    access = _access(field, "Setter", "Data")
    if access is not None and not (field.final or any((it.lower(), 1) in taken for it in setters)):
        chained = cls.lombok.accessor_style(field.lombok)[1] and not field.static
        head = (
            f"{access}{static} {_own_type(cls) if chained else 'void'} {setters[0]}({type} {name})"
        )
        yield _member(head, [_assignment(field), "return this;" * chained])
    if not field.static and {"With", "Wither"} & {*field.lombok, *cls.lombok.marks}:
        yield f"public native {_own_type(cls)} with{stem}({type} {name});"


def _object_methods(cls: UserClass, written: Sequence[UserMethod]) -> Iterator[str]:
    marks, shapes = cls.lombok.marks.keys(), {_shape(method.node) for method in written}
    if marks & {"Data", "Value", "EqualsAndHashCode"} and not shapes & {
        ("equals", 1),
        ("hashCode", 0),
    }:
        yield from (_EQUALS, _HASH_CODE)
    if marks & {"Data", "Value", "ToString"}:
        yield _TO_STRING


def _own_type(cls: UserClass) -> str:
    return cls.simple + (f"<{', '.join(cls.variables)}>" if cls.variables else "")


def _place(field: UserField) -> str:
    return f"{field.owner.simple if field.static else 'this'}.{field.name}"


def _member(head: str, statements: Sequence[str | None]) -> str:
    """A statement that is None is not known, and so the whole member is not."""
    if None in statements:
        return f"native {head} {{}}"
    return f"{head} {{ {' '.join(filter(None, statements))} }}"


def _assignment(field: UserField) -> str | None:
    lombok, assignment = field.owner.lombok, f"{_place(field)} = {field.name};"
    checked = lombok.checks_null(field.declaration)
    if checked is False or field.declared.kind == "primitive":
        return assignment
    if checked is None or lombok.null_exception is None:
        return None
    return f"{NULL_CHECK}({field.name}); {assignment}"


def _constructors(cls: UserClass, any_written: bool) -> Iterator[str]:
    marks = cls.lombok.marks
    own = [it for it in cls.own_fields.values() if not it.static and not it.name.startswith("$")]
    unset = [it for it in own if not (it.final and it.value)]
    checked = {it: cls.lombok.checks_null(it.declaration) for it in unset if not it.value}
    required = [it for it, check in checked.items() if it.final or check]
    # An annotation that only some versions know leaves open what the parameters are.
    certain = all(it.final or check is not None for it, check in checked.items())
    taken = {"NoArgs": [], "RequiredArgs": required if certain else None, "AllArgs": unset}
    asked = {kind: marks[f"{kind}Constructor"] for kind in taken if f"{kind}Constructor" in marks}
    if not (asked or any_written):
        if "UtilityClass" in marks or "StandardException" in marks or "SuperBuilder" in marks:
            return
        factory = marks.get("Value", marks.get("Data", {})).get("staticConstructor", "")
        if "Builder" in marks:
            asked = {"AllArgs": {"access": "PACKAGE"}}
        elif "Value" in marks or "Data" in marks:
            asked = {"AllArgs" if "Value" in marks else "RequiredArgs": {"staticName": factory}}
        elif not cls.lombok.unmodelled:
            access = " ".join(sorted(cls.modifiers & {"public", "protected", "private"}))
            yield f"{access} {cls.simple}() {{}}"
    for kind, arguments in asked.items():
        fields, visibility = taken[kind], lombok.level(arguments, "access")
        if fields is not None and visibility is not None:
            defaulted = [it for it in unset if it.builder_default and it not in fields]
            factory = arguments.get("staticName", "").strip('"')
            yield from _constructor(cls, fields, defaulted, visibility, factory)


def _constructor(
    cls: UserClass,
    fields: Sequence[UserField],
    defaulted: Sequence[UserField],
    visibility: str,
    factory: str,
) -> Iterator[str]:
    parameters = ", ".join(f"{_type_text(field)} {field.name}" for field in fields)
    body = [_assignment(field) for field in fields]
    for field in defaulted:
        body.append(f"this.{field.name} = $default${field.name}();")
    yield _member(f"{'private' if factory else visibility} {cls.simple}({parameters})", body)
    if factory:
        variables, type = cls.node.child("type_parameters"), _own_type(cls)
        head = f"{visibility} static {variables.text if variables else ''} {type} {factory}"
        made = f"new {type}({', '.join(field.name for field in fields)})"
        yield f"{head}({parameters}) {{ return {made}; }}"


def _builder_defaults(cls: UserClass) -> Iterator[str]:
    for field in cls.own_fields.values():
        if field.builder_default:
            type = _type_text(field)
            body = f"{type} $value = {field.builder_default.text}\n; return $value;"
            yield f"private static {type} $default${field.name}() {{ {body} }}"
