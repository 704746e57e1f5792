"""Getters and constructors that do too little to be worth a test."""

from covanalyze.languages.java.program import lombok
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.names import resolve
from covanalyze.languages.java.syntax.tree import Syntax

_COLLECTIONS = ("List", "Set", "Map", "Deque", "Queue")


def is_bare(method: UserMethod) -> bool:
    """Whether it only returns a field, or is a constructor that only assigns its parameters and
    constants to fields."""
    if method.generated or (block := method.node.get("body")) is None:
        return False
    body = block.children
    if not method.constructor:
        is_one_return = [each.kind for each in body] == ["return_statement"]
        returned = body[0].children if is_one_return and not method.formals else ()
        return any(_is_field(each, method) for each in returned)
    has_initializer_block = any(each.kind == "block" for each in method.owner.declarations)
    checks_nulls = any("NonNull" in lombok.marks(each, method.unit) for each in method.formals)
    if has_initializer_block or checks_nulls:
        return False
    return all(_is_implied(each) or _only_assigns(each, method) for each in body)


def _is_field(node: Syntax, method: UserMethod) -> bool:
    """A bare body declares no local, so a name that is no parameter's is a field's."""
    if node.kind == "field_access":
        return node["object"].kind == "this"
    return node.kind == "identifier" and node.text not in method.formal_names


def _is_implied(statement: Syntax) -> bool:
    return "".join(statement.text.split()) == "super();"


def _only_assigns(statement: Syntax, method: UserMethod) -> bool:
    node = statement.children[0] if statement.kind == "expression_statement" else statement
    if node.kind != "assignment_expression" or node["operator"].text != "=":
        return False
    value = node["right"]
    is_parameter = value.text in method.formal_names
    return _is_field(node["left"], method) and (is_parameter or _is_constant(value, method))


def _is_constant(node: Syntax, method: UserMethod) -> bool:
    """A literal, an empty collection, or a name in capitals such as `Status.OPEN`."""
    match node.kind:
        case "unary_expression":
            return node["operator"].text == "-" and node["operand"].kind.endswith("_literal")
        case "object_creation_expression":
            if node["arguments"].children or node.child("class_body"):
                return False
            name = resolve(node["type"], method).name
            return name.startswith("java.util.") and name.endswith(_COLLECTIONS)
        case "identifier" | "field_access":
            parts = node.text.split(".")
            is_static = all(map(str.isidentifier, parts)) and parts[0] not in method.formal_names
            return is_static and parts[-1].isupper()
    return node.kind.endswith("_literal") or node.kind in ("true", "false")
