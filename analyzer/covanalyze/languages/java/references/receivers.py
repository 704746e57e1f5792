"""Whether the object that a method is called on is a mock in the caller's rows."""

import re

from covanalyze.languages.java.program import roles
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import Invocation
from covanalyze.languages.java.program.names import formal_name
from covanalyze.languages.java.syntax.tree import METHODS, Syntax


def is_mocked(call: Invocation, receiver: UserClass, caller: UserClass) -> bool:
    """It is if it is a collaborator that comes from outside: as an argument, or in a field."""
    name = _variable(call.node.get("object") or call.node.children[0], caller)
    if name is None or not (call.node.get("object") or call.node.kind == "method_reference"):
        return False
    is_collaborator = roles.is_collaborator(receiver) or roles.is_likely_collaborator(receiver)
    if name in _parameters(call.node):
        return is_collaborator
    field = next(filter(None, (each.find_field(name) for each in caller.enclosing())), None)
    if not isinstance(field, UserField) or field.static:
        return False
    if roles.is_injected(field):
        return roles.can_be_mocked(receiver) and not roles.is_declared_data(receiver)
    # The class may make the object itself, with `new` or a factory.
    made = rf"\b{re.escape(name)}\s*=\s*(new\b|(?!Objects\b)[A-Z][\w$]*\.)"
    return is_collaborator and not re.search(made, field.owner.node.text)


def _variable(node: Syntax, caller: UserClass) -> str | None:
    """The name of the variable that it reads: `x`, `this.x` or `getX()`."""
    node = node.bare
    if node.kind == "field_access" and node["object"].kind == "this":
        return node["field"].text
    if node.kind == "method_invocation" and not node.get("object"):
        getters = (each for cls in caller.superclasses for each in cls.getters.items())
        return next((name for name, it in getters if it.simple == node["name"].text), None)
    return node.text if node.kind == "identifier" else None


def _parameters(node: Syntax) -> list[str]:
    method: Syntax | None = node
    while method and method.kind not in METHODS:
        method = method.parent
    listed = method and method.get("parameters")
    kinds = ("formal_parameter", "spread_parameter")
    return [formal_name(each) for each in listed.children if each.kind in kinds] if listed else []
