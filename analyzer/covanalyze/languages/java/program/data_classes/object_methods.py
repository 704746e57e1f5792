"""Lombok's `equals`, `canEqual`, `hashCode` and `toString`.

Their decisions are those of the code that Lombok compiles, in its order, so that rows which cover
these also cover the branches that a coverage tool finds there.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from covanalyze.languages.java.program import lombok, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.data_classes import accessors, writing
from covanalyze.languages.java.program.data_classes.writing import Member, Written, method

_EQUALITY, _TO_STRING = "EqualsAndHashCode", "ToString"
_BOXES = frozenset({"Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"})
_CACHE = "$hashCodeCache"
# Since this version, primitives and then boxes come first in `equals` and `hashCode`.
_RANKED_SINCE = (1, 18, 16)


class Part(NamedTuple):
    """A field or method that takes part. `read` follows `this.`, and gives a value of `type`."""

    label: str
    read: str
    type: str


def fields(cls: UserClass) -> Iterator[Member]:
    if _caches(cls):
        yield Member(cls.lombok.cause(_EQUALITY), f"private transient int {_CACHE};")


def members(cls: UserClass, own: Written) -> Iterator[Member]:
    settings = cls.lombok
    if _asks(cls, _EQUALITY) and not (own.has("equals", 1) or own.has("hashCode", 0)):
        for text in _equality(cls, own):
            yield Member(settings.cause(_EQUALITY, "Data", "Value"), text)
    if _asks(cls, _TO_STRING) and not own.has("toString", 0):
        labelled = _option(cls, _TO_STRING, "includeFieldNames", default=True)
        text = to_string(cls, _parts(cls, _TO_STRING, own), _calls_super(cls, _TO_STRING), labelled)
        yield Member(settings.cause(_TO_STRING, "Data", "Value"), text)


def _asks(cls: UserClass, annotation: str) -> bool:
    return cls.kind != "record" and bool(cls.lombok.marks.keys() & {annotation, "Data", "Value"})


def _caches(cls: UserClass) -> bool:
    return cls.lombok.marks.get(_EQUALITY, {}).get("cacheStrategy", "").endswith("LAZY")


def _option(cls: UserClass, annotation: str, name: str, default: bool = False) -> bool:
    """An argument of the annotation, or else the key of the same name in `lombok.config`."""
    given = cls.lombok.marks.get(annotation, {}).get(name)
    return given == "true" if given else cls.lombok.is_on(f"{annotation}.{name}", default)


def _calls_super(cls: UserClass, annotation: str) -> bool:
    if given := cls.lombok.marks.get(annotation, {}).get("callSuper"):
        return given == "true"
    configured = cls.lombok.setting(f"{annotation}.callSuper").lower()
    return configured == "call" and writing.superclass(cls) is not None


def _parts(cls: UserClass, annotation: str, own: Written) -> list[Part] | None:
    """In the order of their use. None if they are not known."""
    arguments = cls.lombok.marks.get(annotation, {})
    if cls.lombok.unmodelled or {"of", "exclude"} <= arguments.keys():
        return None
    include, renaming = f"{annotation}.Include", "name" if annotation == _TO_STRING else "replaces"
    # Each with its rank and its place in the file.
    found: list[tuple[int, int, Part]] = []
    replaced = set()
    for each in own.every:
        if (given := lombok.marks(each.node, cls.unit).get(include)) is not None:
            label, type = (
                lombok.text(given, renaming, each.simple),
                writing.declared_type(each.node),
            )
            replaced.add(label)
            part = Part(label, f"{each.simple}()", type)
            found.append((_rank(cls, annotation, given, type), each.node.start, part))
    for field in cls.written_fields:
        given = field.lombok.get(include)
        if f"{annotation}.Exclude" in field.lombok:
            continue
        if given is None and not _is_included(field, annotation, replaced):
            continue
        read = _reading(field, annotation, own)
        if read is None:
            return None
        rank = _rank(cls, annotation, given or {}, writing.field_type(field))
        part = Part(lombok.text(given or {}, "name", field.name), *read)
        found.append((rank, field.node.start, part))
    return [part for _, _, part in sorted(found, key=lambda each: (-each[0], each[1]))]


def _is_included(field: UserField, annotation: str, replaced: set[str]) -> bool:
    """For a field that has no `@Include` of its own."""
    arguments = field.owner.lombok.marks.get(annotation, {})
    if _option(field.owner, annotation, "onlyExplicitlyIncluded"):
        return False
    if "of" in arguments:
        return field.name in lombok.texts(arguments["of"])
    if annotation == _EQUALITY and "transient" in field.modifiers:
        return False
    left_out = {*replaced, *lombok.texts(arguments.get("exclude", ""))}
    return not (field.static or field.name.startswith("$") or field.name in left_out)


def _rank(cls: UserClass, annotation: str, given: Mapping[str, str], type: str) -> int:
    if "rank" in given:
        return int(given["rank"].replace(" ", ""))
    if annotation == _TO_STRING or cls.lombok.is_older_than(_RANKED_SINCE):
        return 0
    return 1000 if type in types.PRIMITIVES else 800 * (type.removeprefix("java.lang.") in _BOXES)


def _reading(field: UserField, annotation: str, own: Written) -> tuple[str, str] | None:
    """How the field is read, and the type that this gives. None if several getters would do."""
    type = writing.field_type(field)
    if _option(field.owner, annotation, "doNotUseGetters") and field not in field.owner.lazy_fields:
        return field.name, type
    names = {name.lower() for name in accessors.names(field, "get")}
    getters = [
        (f"{it.simple}()", writing.declared_type(it.node))
        for it in own.every
        if it.simple.lower() in names and it.has_receiver and not it.formals
    ]
    if added := accessors.added_getter(field, own):
        getters.append((f"{added}()", type))
    return None if len(getters) > 1 else getters[0] if getters else (field.name, type)


def _on_array(type: str, name: str) -> str | None:
    """The method of `Arrays` that stands in for this one, if the type is an array's."""
    if not type.endswith("]"):
        return None
    flat = type.rpartition("[")[0].strip() in types.PRIMITIVES
    return f"java.util.Arrays.{name if flat else f'deep{name[0].upper()}{name[1:]}'}"


def _equality(cls: UserClass, own: Written) -> Iterator[str]:
    parts, chained, name = _parts(cls, _EQUALITY, own), _calls_super(cls, _EQUALITY), cls.simple
    asks_other = "final" not in cls.modifiers or writing.superclass(cls) is not None
    yield method(
        "public boolean equals(java.lang.Object o)",
        "if (o == this) return true;",
        f"if (!(o instanceof {name})) return false;",
        f"{name} other = ({name}) o;",
        "if (!other.canEqual((java.lang.Object) this)) return false;" * asks_other,
        "if (!super.equals(o)) return false;" * chained,
        None if parts is None else " ".join(map(_comparison, parts)),
        "return true;",
    )
    if asks_other and not own.has("canEqual", 1):
        head = "protected boolean canEqual(java.lang.Object other)"
        yield method(head, f"return other instanceof {name};")
    caches = _caches(cls)
    yield method(
        "public int hashCode()",
        f"if (this.{_CACHE} != 0) return this.{_CACHE};" * caches,
        f"int result = {'super.hashCode()' if chained else 1};",
        None if parts is None else " ".join(map(_hashing, parts)),
        None if cls.lombok.is_older_than(_RANKED_SINCE) else "",
        f"if (result == 0) result = java.lang.Integer.MIN_VALUE; this.{_CACHE} = result;" * caches,
        "return result;",
    )


def _comparison(part: Part) -> str:
    ours, theirs = f"this.{part.read}", f"other.{part.read}"
    if part.type in ("float", "double"):
        differs = f"java.lang.{part.type.title()}.compare({ours}, {theirs}) != 0"
    elif part.type in types.PRIMITIVES:
        differs = f"{ours} != {theirs}"
    elif helper := _on_array(part.type, "equals"):
        differs = f"!{helper}({ours}, {theirs})"
    else:
        a, b = f"this${part.label}", f"other${part.label}"
        return (
            f"{{ java.lang.Object {a} = {ours}, {b} = {theirs};"
            f" if ({a} == null) {{ if ({b} != null) return false; }}"
            f" else if (!{a}.equals({b})) return false; }}"
        )
    return f"if ({differs}) return false;"


def _hashing(part: Part) -> str:
    value, held = f"this.{part.read}", f"this${part.label}"
    before = ""
    if part.type == "boolean":
        value = f"({value} ? 79 : 97)"
    elif part.type in ("long", "float", "double"):
        value = f"java.lang.{part.type.title()}.hashCode({value})"
    elif helper := _on_array(part.type, "hashCode"):
        value = f"{helper}({value})"
    elif part.type not in types.PRIMITIVES:
        before = f"java.lang.Object {held} = {value};"
        value = f"({held} == null ? 43 : {held}.hashCode())"
    return f"{{ {before} result = result * 59 + {value}; }}"


def to_string(
    cls: UserClass, parts: Sequence[Part] | None, chained: bool = False, labelled: bool = True
) -> str:
    shown = ['"super=" + super.toString()'] * chained
    for part in parts or ():
        helper, value = _on_array(part.type, "toString"), f"this.{part.read}"
        shown.append(f'"{part.label}=" + ' * labelled + (f"{helper}({value})" if helper else value))
    inside = ' + ", " + '.join(shown) or '""'
    name, listed = _title(cls), f' + "(" + {inside} + ")"'
    text = f'"{name}." + this.name(){listed * bool(shown)}' if cls.enum else f'"{name}"{listed}'
    known = parts is not None and not any(each.base for each in cls.enclosing())
    return method("public java.lang.String toString()", f"return {text};" if known else None)


def _title(cls: UserClass) -> str:
    """With the classes of which it is a member."""
    return f"{_title(cls.outer)}.{cls.simple}" if cls.outer and not cls.site else cls.simple
