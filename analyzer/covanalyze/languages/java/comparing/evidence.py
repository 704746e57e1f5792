"""What the project's source shows of a member: that it keeps its value, or is not overridden."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.source import annotations
from covanalyze.languages.java.syntax.tree import Syntax

_INJECTING = {"@Autowired", "@Inject", "@Resource", "@EJB", "@PersistenceContext"}


def _is_assigned(name: Syntax) -> bool:
    place = name.parent if name.parent and name.parent.kind == "field_access" else name
    while place.parent and place.parent.kind == "parenthesized_expression":
        place = place.parent
    above = place.parent
    if above is None or above.kind not in ("assignment_expression", "update_expression"):
        return False
    return above.kind == "update_expression" or above["left"].start == place.start


def _is_in_constructor(node: Syntax | None) -> bool:
    """Directly so: a lambda there may run at any time."""
    while node and not node.kind.endswith(("_body", "lambda_expression")):
        node = node.parent
    return node is not None and node.kind == "constructor_body"


def is_stable(field: UserField) -> bool:
    """Whether it keeps its value once its object or class is set up, as an injected field does."""
    if field.final:
        return True
    unit = field.owner.unit
    if field.owner.compiled or "private" not in field.modifiers or field.static:
        return False
    has_setter = any(
        it.generated and it.formals and not it.constructor for it in field.owner.own_methods
    )
    if has_setter or f'"{field.name}"' in unit.text or unit.source.may_hide(field.name):
        return False
    stores = [*filter(_is_assigned, unit.source.occurrences(field.name))]
    # A mapper may fill in a field that holds data, such as an id, by reflection.
    if not (field.modifiers & _INJECTING or (stores and not field.reflected)):
        return False
    return all(_is_in_constructor(each) and _is_of_this(each) for each in stores)


def _is_of_this(name: Syntax) -> bool:
    above = name.parent
    return not (above and above.kind == "field_access") or above["object"].kind == "this"


def is_final(method: UserMethod) -> bool:
    """Whether the language lets nothing override it."""
    is_closed = method.owner.closed and not method.owner.enum
    return method.static or method.private or "final" in method.modifiers or is_closed


def has_annotations(method: UserMethod) -> bool:
    """On itself or on a parameter, that anything but the compiler reads."""
    marked = (
        it for node in (method.node, *method.formals) for it in annotations.on(node, method.unit)
    )
    return not all(each.is_inert for each in marked)


class Evidence:
    """The questions that need a search of the whole project."""

    def __init__(self, texts: Callable[[], Mapping[Path, str]]) -> None:
        self._texts = texts
        self._is_extended = cache(self._has_subclass)

    def _has_subclass(self, cls: UserClass) -> bool:
        name = re.escape(cls.simple)
        header = (
            rf"\b(?:extends|implements)\s[^{{;()]*\b{name}\b|new\s+[\w.]*\b{name}\b[^;]*\)\s*\{{"
        )
        texts = (each for each in self._texts().values() if cls.simple in each)
        return cls.abstract or any(re.search(header, each) for each in texts)

    def is_never_overridden(self, method: UserMethod) -> bool:
        if is_final(method):
            return True
        if method.abstract or method.owner.compiled or method.owner.kind in ("interface", "enum"):
            return False
        if not self._is_extended(method.owner):
            return True
        declared = re.compile(rf"[\w>\]]\s+(?<!return )(?<!-> ){re.escape(method.simple)}\s*\(")
        texts = (each for each in self._texts().values() if method.simple in each)
        return sum(len(declared.findall(each)) for each in texts) == int(not method.generated)

    def field_returned_by(self, method: UserMethod) -> UserField | None:
        """If a call of the method does nothing but read a field."""
        if method.owner.compiled or has_annotations(method) or method.locks:
            return None
        name = next((name for name, it in method.owner.getters.items() if it is method), None)
        return method.owner.own_fields[name] if name and self.is_never_overridden(method) else None
