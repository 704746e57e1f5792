"""The definitions in a Java file's syntax tree."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from covanalyze.project.changes.definitions import WORD, Definition, Definitions, Visibility
from covanalyze.project.common.syntax import children, descendants, field_text, text_of

_CLASSES = tuple(
    f"{kind}_declaration" for kind in ("class", "interface", "enum", "record", "annotation_type")
)
_METHODS = ("method_declaration", "constructor_declaration", "compact_constructor_declaration")
_FIELDS = ("field_declaration", "constant_declaration", "local_variable_declaration")
_SUPERTYPES = ("superclass", "super_interfaces")
_BLOCKS = ("static_initializer", "block")


def _modifiers(node: Node) -> set[str]:
    listed = (each for each in node.children if each.type == "modifiers")
    return {text_of(it) for each in listed for it in each.children}


def _members(body: Node) -> Iterator[Node]:
    for node in children(body):
        yield from _members(node) if node.type in ("enum_body_declarations", "ERROR") else [node]


def _overload(method: Node) -> str:
    """The types of its parameters, as they are written but for type arguments and packages."""
    listed = method.child_by_field_name("parameters")
    found = []
    for each in children(listed) if listed else ():
        written = "".join(
            "[]" if it.type == "dimensions" else text_of(it)
            for it in children(each)
            if it.type not in ("modifiers", "identifier", "variable_declarator")
        )
        found.append(re.sub(r"<.*>|\w+\.|\s", "", written) + "[]" * (each.type[0] == "s"))
    return f"({','.join(found)})" if listed else ""


def _may_override(method: Node) -> bool:
    """`@Override` may be left out."""
    modifiers, cls = _modifiers(method), method.parent and method.parent.parent
    has_base = cls is not None and any(each.type in _SUPERTYPES for each in cls.children)
    is_open = not modifiers.isdisjoint(("public", "protected")) and "static" not in modifiers
    return "@Override" in modifiers or (has_base and is_open and method.type == _METHODS[0])


def _with_helpers(block: Node, members: Sequence[Node]) -> str:
    """Its text, and that of the class's own methods that it comes to."""
    found = [block]
    for each in found:
        called = set(re.findall(r"([\w$]+)\s*\(", text_of(each)))
        methods = (it for it in members if it.type == _METHODS[0] and it not in found)
        found += [it for it in methods if field_text(it, "name") in called]
    return "\n".join(map(text_of, found))


def _mark_ordered(members: Sequence[Definition]) -> None:
    """The fields whose initializers use other members, and the fields that they use."""
    fields = [each for each in members if each.kind == "variable"]
    names = {each.simple for each in members if each.kind != "class"}
    for each in fields:
        value = each.parts[0].child_by_field_name("value")
        if value and (used := names.intersection(WORD.findall(text_of(value)))):
            for other in fields:
                other.is_ordered |= other is each or other.simple in used


class JavaReader:
    def __init__(self, found: Definitions) -> None:
        self._found = found
        # Lombok's constructors take the fields in order.
        self._has_lombok = "lombok" in found.text

    def read(self, root: Node) -> None:
        self._body(root, "", "program", False)

    def _body(self, body: Node, owner: str, kind: str, is_hidden: bool) -> None:
        """`kind` is that of the declaration whose body it is."""
        members, own = list(_members(body)), list[Definition]()
        for node in members:
            modifiers = _modifiers(node)
            is_private = is_hidden or "private" in modifiers
            is_open = "public" in modifiers or kind in ("interface_declaration", "program")
            seen: Visibility = "private" if is_private else "public" if is_open else "internal"
            for made in self._member(node, owner, kind, is_private):
                made.visibility = "public" if node.type == "enum_constant" else seen
                own.append(made)
        _mark_ordered(own)
        for node in members:
            if node.type in _BLOCKS:
                self._block(node, owner, members)
            elif node.type == "constructor_declaration":
                self._initial_values(node, owner)

    def _member(self, node: Node, owner: str, kind: str, is_private: bool) -> Iterator[Definition]:
        name, body = field_text(node, "name"), node.child_by_field_name("body")
        heading = [each for each in children(node) if each != body]
        if node.type == "import_declaration":
            self._import(node)
        elif node.type in _CLASSES and body:
            yield (made := self._found.add(owner, name, "class", heading))
            self._components(node, made.name)
            self._body(body, made.name, node.type, is_private)
        elif node.type in _METHODS:
            yield (made := self._found.add(owner, name, "function", [node], _overload(node)))
            made.is_callable = bool(body) and not (made.is_constructor and kind[0] == "e")
            made.may_override = _may_override(node)
        elif node.type == "annotation_type_element_declaration":
            self._found.add(*owner.rpartition(".")[::2], "class", [node])
        elif node.type == "enum_constant":
            yield (made := self._found.add(owner, name, "variable", heading))
            made.is_field = made.is_ordered = True
            if body:
                self._body(body, made.name, "class_declaration", is_private)
        elif node.type in _FIELDS:
            declared = [each for each in heading if each.type != "variable_declarator"]
            for each in node.children_by_field_name("declarator"):
                made = self._found.add(owner, field_text(each, "name"), "variable", [each])
                made.context += declared
                made.is_field = node.type == "field_declaration" and "static" not in _modifiers(
                    node
                )
                made.is_ordered = made.is_field and self._has_lombok
                yield made

    def _import(self, node: Node) -> None:
        written = re.sub(r"^import\s+(static\s)?|\s|;", "", text_of(node))
        package, _, name = written.rpartition(".")
        made = self._found.add("", name, "import", [node])
        made.facts.append(package)
        made.visibility = "private"

    def _components(self, record: Node, owner: str) -> None:
        listed = record.child_by_field_name("parameters")
        for each in children(listed) if listed else ():
            self._found.add(owner, field_text(each, "name"), "variable", [each]).is_field = True

    def _block(self, block: Node, owner: str, members: Sequence[Node]) -> None:
        """It is part of each field that it may assign or fill."""
        text = _with_helpers(block, members)
        for name in dict.fromkeys(re.findall(r"([\w$]+)\s*(?:[.\[]|[-+*/|&]?=(?!=))", text)):
            found = self._found.find(owner, name, "variable")
            if found and found.is_field == (block.type == "block"):
                found.parts.append(block)

    def _initial_values(self, constructor: Node, owner: str) -> None:
        """`this.rate = 8` is a field's initializer. `this.rate = rate` says nothing of its own."""
        listed = constructor.child_by_field_name("parameters") or constructor
        taken = {field_text(each, "name") for each in children(listed)}
        for node in descendants(constructor):
            if node.type == "assignment_expression" and field_text(node, "right") not in taken:
                left = field_text(node, "left")
                found = self._found.find(owner, left.removeprefix("this."), "variable")
                if found and left not in taken:
                    found.parts.append(node)
