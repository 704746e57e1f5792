"""Whether an object of a type can change, and what a mention of a field does with it."""

import re
from typing import TYPE_CHECKING, Literal

from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.statics import Static
from covanalyze.languages.java.syntax import Syntax

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserField

Use = Literal["read", "shared", "changed", "assigned"]

_IMMUTABLE = re.compile(
    r"java\.(lang\.(String|Class|invoke\.VarHandle)|math\.\w+"
    r"|time\.(format\.DateTimeFormatter|[A-Z]\w*)"
    r"|util\.(Locale|UUID|Currency|Comparator|regex\.Pattern|function\.\w+)|nio\.charset\.Charset)"
)
UNMODIFIABLE = re.compile(
    r"(\w+\.)*((List|Set|Map)\.(of|copyOf|ofEntries)\(|Collections\.(empty|singleton)"
    r"|Collections\.unmodifiable\w+\((new |Arrays\.asList|EnumSet\.))"
    r"|(new [\w.<>?]+ ?\[\] ?)?\{ ?\}$|new [\w.<>?]+\[0\]$"
)
_FRESH = re.compile(r'\{|new |Arrays\.asList\("|EnumSet\.|.*\.(toCharArray|clone|values)\(\)$')
_READERS = re.compile(
    r"get(OrDefault)?|contains\w*|size|length|isEmpty|(lastI|i)ndexOf|charAt|toString|equals"
    r"|hashCode|clone|stream|toArray|forEach|(floor|ceiling|lower|higher|first|last)(Key)?"
)
_WRITERS = re.compile(
    r"(add|put|remove|retain|set|compute|replace|offer|poll|getAnd|append|insert|delete)\w*"
    r"|\w+AndGet|\w+AndSet|clear|merge|push|pop|sort|reverse|increment|decrement|flip"
)
_READING_CALLS = re.compile(
    r"(Arrays\.(binarySearch|toString|copyOf\w*|stream|equals|hashCode)|String\.(valueOf|join))\("
)
_WRITING_CALLS = re.compile(
    r"(Arrays\.(fill|sort|setAll)|Collections\.(addAll|copy|fill|reverse|rotate|shuffle|sort|swap))\("
)
COLLECTIONS = ("java.util.Collection", "java.util.Map")


def is_immutable(type: Static) -> bool:
    """An object of the project counts: each of its fields is judged when it is read."""
    cls = type.upper.cls
    if type.primitive or _IMMUTABLE.fullmatch(type.upper.name):
        return True
    if cls is None or isinstance(cls, JdkClass):
        return cls is not None and cls.kind == "enum"
    return not any(name in cls.ancestors for name in COLLECTIONS)


def has_state(type: Static) -> bool:
    """Whether the object, or one that it holds, could change."""
    cls = type.upper.cls
    ours = cls is not None and not isinstance(cls, JdkClass) and cls.kind != "enum"
    return ours or not is_immutable(type)


def use_of(node: Syntax, type: Static) -> Use:
    """What this occurrence of a field's name does with the field."""
    parent, whole = node.parent, True
    if parent and parent.kind == "variable_declarator" and parent.start == node.start:
        return "read"
    while parent and (
        parent.kind == "parenthesized_expression"
        or (parent.kind == "field_access" and whole and parent["field"].start == node.start)
        or (parent.kind == "array_access" and parent.start == node.start)
    ):
        if parent.kind == "array_access":
            type, whole = type.element, False
        node, parent = parent, parent.parent
    assert parent is not None
    first = parent.start == node.start
    if parent.kind == "update_expression" or (parent.kind == "assignment_expression" and first):
        return "assigned" if whole else "changed"
    if parent.kind in ("unary_expression", "cast_expression") and _is_updated(parent):
        return "assigned" if whole else "changed"
    if is_immutable(type) or parent.kind in ("binary_expression", "field_access"):
        return "read"
    flat = all(map(is_immutable, type.args))
    if parent.kind == "method_invocation" and first:
        name = parent["name"].text
        if name in ("size", "isEmpty", "length") or (flat and _READERS.fullmatch(name)):
            return "read"
        return "changed" if _WRITERS.fullmatch(name) else "shared"
    call = parent.parent.shown if parent.kind == "argument_list" and parent.parent else ""
    leads = parent.children[0].start == node.start
    if leads and _WRITING_CALLS.match(call):
        return "changed"
    copied = leads and call.startswith("System.arraycopy(")
    reads = parent.kind == "enhanced_for_statement" or copied or _READING_CALLS.match(call)
    return "read" if flat and reads else "shared"


def is_fresh(field: "UserField") -> bool:
    """Whether it starts as an object that nothing else refers to, nor to any mutable part of it."""
    if not all(map(is_immutable, field.declared.args)) and field.value:
        return field.declared.kind == "array" and not any(field.value.descendants("identifier"))
    if field.value is None:
        assigned = re.findall(rf"\b{re.escape(field.name)}\s*=(?!=)\s*(\w*)", field.owner.node.text)
        return set(assigned) == {"new"} and all(map(is_immutable, field.declared.args))
    return bool(_FRESH.match(field.value.shown))


def _is_updated(node: Syntax | None) -> bool:
    """The grammar reads `-n++` as `(-n)++`."""
    while node and node.kind in ("unary_expression", "cast_expression"):
        node = node.parent
    return bool(node and node.kind == "update_expression")
