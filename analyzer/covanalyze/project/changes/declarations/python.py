"""The declarations of a Python file."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from tree_sitter import Node

from covanalyze.project.changes.declarations.code import is_filler, shown
from covanalyze.project.changes.declarations.model import Declaration, Imports, Outline, line_of
from covanalyze.project.common.syntax import children, descendants, field_text, text_of

_Assigned = Literal["variable", "field", "member"]

_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
_DEFINITIONS = ("function_definition", "class_definition", "decorated_definition")
_ENUM = re.compile(r"(Enum|Flag|Choices)$")
# Their constructors take the fields by position.
_RECORD = re.compile(r"\b(dataclass|NamedTuple|define|frozen|attr\.s|Struct)\b")
# These declare routes and their dependencies, even inside a function.
_ROUTING = re.compile(r"\b(APIRouter|FastAPI|include_router|add_api_route|add_middleware)$")


def outline(root: Node) -> Outline:
    imports, bound, statements = Imports(), Imports(), []
    for statement in children(root):
        checked, run = _for_type_checkers(statement) or ([], [statement])
        for each in (*checked, *run):
            if each.type not in _IMPORTS:
                statements.append(each)
                continue
            _read_import(each, imports)
            if each in run:
                _read_import(each, bound)
    used = [it for each in statements for it in descendants(each) if _is_variable(it)]
    unbound, is_lazy = imports.names.keys() - bound.names.keys(), "annotations" in bound.names
    needed = {text_of(it) for it in used if text_of(it) in unbound and _runs(it, is_lazy)}
    for name in needed:
        imports.names[name] += " if TYPE_CHECKING"
    return Outline(list(_block(statements, "variable")), imports, frozenset(map(text_of, used)))


def _runs(name: Node, is_lazy: bool) -> bool:
    """Whether it may be looked up at run time. Even where annotations are `lazy`, a framework reads
    those of a model's fields and of a route's parameters."""
    above = [name]
    while above[-1].parent and not above[-1].type.endswith("_definition"):
        above.append(above[-1].parent)
    holder, whole = above[-1], above[-1].parent
    if not any(each.type == "type" for each in above):
        return True
    if holder.type == "function_definition" and above[-2].type == "block":
        return False  # a local variable's
    marks = (each for each in (children(whole) if whole else ()) if each.type == "decorator")
    is_read = bool(field_text(holder, "superclasses")) or any("(" in text_of(it) for it in marks)
    return is_read or not is_lazy


def _for_type_checkers(statement: Node) -> tuple[list[Node], list[Node]] | None:
    """The statements of an `if TYPE_CHECKING:`, and those of its `else`."""
    if not re.fullmatch(r"[\w.]*TYPE_CHECKING", field_text(statement, "condition")):
        return None
    _, block, *others = children(statement)
    if any(each.type != "else_clause" for each in others):
        return None
    return children(block), [it for each in others for it in children(children(each)[-1])]


def _is_variable(node: Node) -> bool:
    """Whether it is a name, other than that of an attribute or of a keyword argument."""
    parent = node.parent
    field = {"attribute": "attribute", "keyword_argument": "name"}.get(
        parent.type if parent else ""
    )
    return node.type == "identifier" and not (
        parent and field and parent.child_by_field_name(field) == node
    )


def _read_import(statement: Node, imports: Imports) -> None:
    module = field_text(statement, "module_name")
    module = "__future__" if statement.type == "future_import_statement" else module
    prefix = module + "." * bool(module.strip("."))
    for each in statement.children_by_field_name("name"):
        target = field_text(each, "name") or text_of(each)
        imports.add(field_text(each, "alias") or target, prefix + target, each)
    if any(each.type == "wildcard_import" for each in children(statement)):
        imports.add(f"{prefix}*", f"{prefix}*", statement)


def _block(statements: Sequence[Node], assigned: _Assigned) -> Iterator[Declaration]:
    """`assigned` is the kind of what an assignment declares there."""
    for statement in statements:
        if statement.type in _DEFINITIONS:
            yield _definition(statement)
        elif not is_filler(statement):
            inner = list(_definitions_in(statement))
            yield _simple(statement, assigned) or _statement(statement, inner)
            yield from map(_definition, inner)


def _statement(node: Node, definitions: Sequence[Node]) -> Declaration:
    return Declaration(
        "python",
        "statement",
        "",
        node,
        shown(node),
        line_of(node),
        value=node,
        skipped=frozenset(definitions),
    )


def _definitions_in(statement: Node) -> Iterator[Node]:
    """Those under an `if`, a `try` or the like, but not those inside one another."""
    stack = children(statement)[::-1]
    while stack:
        node = stack.pop()
        if node.type in _DEFINITIONS:
            yield node
        else:
            stack += children(node)[::-1]


def _simple(statement: Node, assigned: _Assigned) -> Declaration | None:
    """An assignment or a call."""
    if statement.type != "expression_statement" or len(children(statement)) != 1:
        return None
    node = children(statement)[0]
    if node.type == "call":
        return _call(node)
    target = node.child_by_field_name("left")
    if node.type != "assignment" or target is None:
        return None
    return Declaration(
        "python",
        assigned,
        shown(target),
        node,
        shown(node),
        line_of(node),
        type=node.child_by_field_name("type"),
        value=node.child_by_field_name("right"),
    )


def _call(node: Node) -> Declaration:
    """A call is known by its callee and its first argument: `app.include_router(orders, …)`."""
    callee = shown(children(node)[0])
    arguments = children(children(node)[-1])
    first = shown(arguments[0]) if arguments else ""
    is_name = re.fullmatch(r"""[\w.]+|(['"])[^'"]{0,30}\1""", first)
    name = f"{callee}({first})".replace("'", '"') if is_name else callee
    return Declaration("python", "call", name, node, shown(node), line_of(node), value=node)


def _definition(whole: Node) -> Declaration:
    node = whole.child_by_field_name("definition") or whole
    body = node.child_by_field_name("body")
    found = Declaration(
        "python",
        "class" if node.type == "class_definition" else "function",
        field_text(node, "name"),
        whole,
        shown(node, until=body).removesuffix(":"),
        line_of(node),
        decorators=[each for each in children(whole) if each.type == "decorator"],
        type_parameters=node.child_by_field_name("type_parameters"),
    )
    assert body is not None
    if found.kind == "class":
        bases = node.child_by_field_name("superclasses")
        found.bases = children(bases) if bases else ()
        is_enum = any(_ENUM.search(text_of(base)) for base in found.bases)
        marks = " ".join(map(text_of, [*found.bases, *found.decorators]))
        found.is_ordered = is_enum or bool(_RECORD.search(marks))
        found.members = list(_block(children(body), "member" if is_enum else "field"))
        return found
    parameters = node.child_by_field_name("parameters")
    found.parameters = list(map(_parameter, children(parameters))) if parameters else ()
    found.modifiers = ["async"] * (node.children[0].type == "async")
    found.type, found.body = node.child_by_field_name("return_type"), body
    inner = list(map(_definition, _definitions_in(body)))
    found.skipped = frozenset(node for each in inner for node in (*each.decorators, *each.skipped))
    calls = (each for each in descendants(body) if each.type == "call")
    routing = [
        _call(each)
        for each in calls
        if _ROUTING.search(field_text(each, "function"))
        if not any(it.node.start_byte <= each.start_byte < it.node.end_byte for it in inner)
    ]
    found.members = [*inner, *routing]
    return found


def _parameter(node: Node) -> Declaration:
    named = children(node)[0] if node.type == "typed_parameter" else node
    return Declaration(
        "python",
        "parameter",
        field_text(node, "name") or shown(named),
        node,
        shown(node),
        line_of(node),
        type=node.child_by_field_name("type"),
        value=node.child_by_field_name("value"),
    )
