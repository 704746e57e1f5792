"""The declarations of a Java file."""

from collections.abc import Iterator, Sequence
from typing import Literal

from tree_sitter import Node

from covanalyze.project.changes.declarations.code import shown
from covanalyze.project.changes.declarations.model import Declaration, Imports, Outline, line_of
from covanalyze.project.common.syntax import children, descendants, field_text, parse, text_of

_CLASSES = {
    "class_declaration": "class",
    "interface_declaration": "interface",
    "enum_declaration": "enum",
    "record_declaration": "record",
    "annotation_type_declaration": "@interface",
}
_METHODS = (
    "method_declaration",
    "constructor_declaration",
    "compact_constructor_declaration",
    "annotation_type_element_declaration",
)
_ANNOTATIONS = ("annotation", "marker_annotation")
_SUPERTYPES = ("superclass", "super_interfaces", "extends_interfaces")
_NAMES = ("identifier", "type_identifier")
# Lombok's constructor takes the fields in their order.
_CONSTRUCTING = frozenset({"AllArgsConstructor", "RequiredArgsConstructor", "Data", "Value"})
_ACTING = (
    "invocation",
    "creation_expression",
    "update_expression",
    "assignment_expression",
    "block",
)
# Only the compiler reads these.
_INERT = ("Override", "SuppressWarnings")


def outline(root: Node) -> Outline:
    imports, package, rest = Imports(), "", []
    for node in children(root):
        if node.type == "import_declaration":
            target = ".".join(map(text_of, children(node)))
            imports.add(target if target.endswith("*") else target.rpartition(".")[2], target, node)
        elif node.type == "package_declaration":
            package = text_of(children(node)[-1])
            rest += children(node)[:-1]  # the annotations of `package-info.java`
        else:
            rest.append(node)
    used = frozenset(text_of(it) for each in rest for it in descendants(each) if it.type in _NAMES)
    return Outline([it for node in rest for it in _declared(node)], imports, used, package)


def renamed(text: str, old: str, new: str) -> str:
    """With a class's new name in place of its old one."""
    data = bytearray(text.encode())
    for node in reversed(list(descendants(parse(text, "java")))):
        if node.type in _NAMES and text_of(node) == old:
            data[node.start_byte : node.end_byte] = new.encode()
    return data.decode()


def _declared(node: Node) -> Iterator[Declaration]:
    if node.type in _CLASSES:
        yield _class(node)
    elif node.type in _METHODS:
        yield _method(node)
    elif node.type in ("field_declaration", "constant_declaration"):
        for each in node.children_by_field_name("declarator"):
            found = Declaration("java", "field", field_text(each, "name"), node, "", line_of(each))
            found.type = node.child_by_field_name("type")
            found.value = each.child_by_field_name("value")
            _modify(found, node)
            found.modifiers = [*found.modifiers, *filter(None, [field_text(each, "dimensions")])]
            type_text = shown(found.type) if found.type else ""
            found.text = " ".join([*map(shown, found.decorators), type_text, shown(each)])
            yield found
    elif node.type == "enum_constant":
        body = node.child_by_field_name("body")
        found = Declaration(
            "java", "member", field_text(node, "name"), node, shown(node, body), line_of(node)
        )
        found.value = node.child_by_field_name("arguments")
        found.members = _members(body)
        yield _modify(found, node)
    elif node.type == "enum_body_declarations":
        yield from _members(node)
    else:
        yield Declaration("java", "statement", "", node, shown(node), line_of(node), value=node)


def _members(body: Node | None) -> list[Declaration]:
    return [it for node in (children(body) if body else ()) for it in _declared(node)]


def _modify(found: Declaration, node: Node) -> Declaration:
    """Give it the annotations and modifiers that stand before the node."""
    listed = (it for each in children(node) if each.type == "modifiers" for it in each.children)
    marks = [it for it in listed if not it.is_extra]
    found.decorators = [
        it for it in marks if it.type in _ANNOTATIONS and field_text(it, "name") not in _INERT
    ]
    found.modifiers = [text_of(it) for it in marks if it.type not in _ANNOTATIONS]
    return found


def _heading(kind: Literal["class", "function"], node: Node, body: Node | None) -> Declaration:
    name = node.child_by_field_name("name") or node
    text = shown(node, until=body).removesuffix(";")
    found = Declaration("java", kind, text_of(name), node, text, line_of(name))
    found.type_parameters = node.child_by_field_name("type_parameters")
    return _modify(found, node)


def _types_in(node: Node, clauses: tuple[str, ...]) -> list[Node]:
    listed = (it for clause in children(node) if clause.type in clauses for it in children(clause))
    return [
        it for each in listed for it in (children(each) if each.type == "type_list" else [each])
    ]


def _class(node: Node) -> Declaration:
    body = node.child_by_field_name("body")
    found = _heading("class", node, body)
    permits = [f"permits {shown(it)}" for it in _types_in(node, ("permits",))]
    found.modifiers = [*found.modifiers, _CLASSES[node.type], *permits]
    found.bases = _types_in(node, _SUPERTYPES)
    marks = (field_text(it, "name").rpartition(".")[2] for it in found.decorators)
    is_generated = not _CONSTRUCTING.isdisjoint(marks)
    found.is_ordered = is_generated or node.type in ("enum_declaration", "record_declaration")
    components = _parameters(node)
    for each in components:
        each.kind = "field"
    found.members = [*components, *_members(body)]
    _mark_turns(found.members)
    return found


def is_static(member: Declaration) -> bool:
    return "static" in member.modifiers or member.node.type == "static_initializer"


def _is_constant(member: Declaration) -> bool:
    acts = any(it.type.endswith(_ACTING) for it in descendants(member.node))
    return not acts and {"static", "final"} <= {*member.modifiers}


def _mark_turns(members: Sequence[Declaration]) -> None:
    """Those that may act on one another: blocks, initializers that name a field or call one of the
    class's methods, and the fields that those name. A constant never does."""
    run = [it for it in members if it.kind in ("field", "statement") and it.value]
    own = {it.name for it in members if it.kind in ("field", "function")}
    run = [it for it in run if not _is_constant(it)]
    for each in run:
        inside = descendants(each.value or each.node)
        named = own.intersection(text_of(it) for it in inside if it.type == "identifier")
        if named or each.kind == "statement":
            each.runs_in_turn = True
            for other in run:
                other.runs_in_turn |= other.name in named


def _method(node: Node) -> Declaration:
    body = node.child_by_field_name("body")
    found = _heading("function", node, body)
    found.type, found.value = node.child_by_field_name("type"), node.child_by_field_name("value")
    found.parameters, found.throws = _parameters(node), _types_in(node, ("throws",))
    found.body = body
    return found


def _parameters(node: Node) -> list[Declaration]:
    listed = node.child_by_field_name("parameters")
    found = []
    for each in children(listed) if listed else ():
        own = [it for it in children(each) if it.type != "modifiers"]
        is_spread = each.type == "spread_parameter"
        name = field_text(own[-1] if is_spread else each, "name") or "this"
        one = Declaration("java", "parameter", name, each, shown(each), line_of(each), type=own[0])
        _modify(one, each)
        # A caller cannot tell whether a parameter is `final`.
        one.modifiers = [*["..."] * is_spread, *filter(None, [field_text(each, "dimensions")])]
        found.append(one)
    return found
