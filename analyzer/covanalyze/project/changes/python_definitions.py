"""The definitions in a Python file's syntax tree."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from covanalyze.project.changes.definitions import (
    PYTHON_CONSTRUCTORS,
    Definition,
    Definitions,
    Kind,
)
from covanalyze.project.common.syntax import children, descendants, field_text, text_of

_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
_ASSIGNMENTS = ("assignment", "augmented_assignment", "type_alias_statement")
_MAIN_GUARD = re.compile(r"""__name__\s*==\s*["']__main__["']""")
# A call of one of these is part of what defines the variable that it is made on.
_FILLING = re.compile(r"add|append|clear|discard|extend|insert|pop|remove|setdefault|sort|update")
_ACCESSOR = re.compile(r"@\s*\w+\.(setter|deleter)\b")


def _is_private(name: str) -> bool:
    return name.startswith("_") and not (name.startswith("__") and name.endswith("__"))


def _root(node: Node) -> str:
    """`a` for `a.b[c](d)`."""
    while node.type in ("attribute", "subscript", "call", "await", "type", "generic_type"):
        node = children(node)[0]
    return text_of(node) if node.type == "identifier" else ""


def _targets(assignment: Node) -> Iterator[Node]:
    pending = [assignment]
    for node in pending:
        if node.type in _ASSIGNMENTS:
            value = node.child_by_field_name("right")
            pending += children(node)[:1]
            pending += [value] if value and value.type in _ASSIGNMENTS else []
        elif node.type.endswith(("_pattern", "pattern_list")):
            pending += children(node)
        else:
            yield node


class PythonReader:
    def __init__(self, found: Definitions) -> None:
        self._found = found
        file = found.origin.file
        self._is_internal = any(map(_is_private, (file.stem, file.parent.name)))

    def read(self, root: Node) -> None:
        self._block(root, "", (), False)

    def _add(
        self,
        owner: str,
        name: str,
        kind: Kind,
        parts: Sequence[Node],
        context: Sequence[Node],
        overload: str = "",
    ) -> Definition:
        made = self._found.add(owner, name, kind, parts, overload)
        made.context += context
        if any(map(_is_private, made.name.split("."))):
            made.visibility = "private"
        elif self._is_internal:
            made.visibility = "internal"
        return made

    def _block(self, block: Node, owner: str, context: Sequence[Node], has_base: bool) -> None:
        for node in children(block):
            inner = node.child_by_field_name("definition") or node  # under its decorators
            if inner.type == "function_definition":
                self._function(node, inner, owner, context).may_override = has_base
            elif inner.type == "class_definition":
                self._class(node, inner, owner, context)
            elif node.type in _IMPORTS:
                self._imports(node, owner, context)
            elif node.type == "expression_statement":
                for each in children(node):
                    self._statement(each, owner, context)
            elif node.type in ("block", "ERROR"):
                self._block(node, owner, context, has_base)
            elif any(each.type == "block" for each in node.children):
                self._compound(node, owner, context, has_base)
            else:
                self._statement(node, owner, context)

    def _compound(self, node: Node, owner: str, context: Sequence[Node], has_base: bool) -> None:
        condition = field_text(node, "condition")
        if _MAIN_GUARD.fullmatch(condition):
            return
        context = list(context)
        for each in children(node):
            if each.type == "block":
                self._block(each, owner, context, has_base)
            elif any(it.type == "block" for it in each.children):  # `else`, `except` and the like
                self._compound(each, owner, context, has_base)
                context += filter(None, [each.child_by_field_name("condition")])
            elif not condition.endswith("TYPE_CHECKING"):
                context.append(each)

    def _class(self, whole: Node, node: Node, owner: str, context: Sequence[Node]) -> None:
        marks = [each for each in children(whole) if each.type == "decorator"]
        name, *heading, body = children(node)
        made = self._add(owner, text_of(name), "class", [*marks, name, *heading], context)
        self._block(body, made.name, (), any(map(children, heading)))

    def _function(self, whole: Node, node: Node, owner: str, context: Sequence[Node]) -> Definition:
        name = field_text(node, "name")
        marks = (_ACCESSOR.match(text_of(each)) for each in children(whole)[:-1])
        accessor = next((each[1] for each in marks if each), "")
        made = self._add(owner, name, "function", [whole], context, accessor)
        made.is_callable = True
        if owner and name in PYTHON_CONSTRUCTORS:
            self._initial_values(node, owner)
        return made

    def _initial_values(self, constructor: Node, owner: str) -> None:
        """`self.rate = 8` is a field's initializer. `self.rate = rate` says nothing of its own."""
        listed = constructor.child_by_field_name("parameters") or constructor
        taken = [text_of(it) for it in descendants(listed) if it.type == "identifier"]
        for node in (each for each in descendants(constructor) if each.type in _ASSIGNMENTS):
            for target in _targets(node) if field_text(node, "right") not in taken else ():
                if target.type == "attribute" and [field_text(target, "object")] == taken[:1]:
                    self._add(owner, field_text(target, "attribute"), "variable", [node], ())

    def _imports(self, node: Node, owner: str, context: Sequence[Node]) -> None:
        source = "".join(field_text(node, "module_name").split())
        if source.startswith("."):  # it means another module once the file has moved
            source = f"{self._found.origin.file.parent}{source}"
        stars = [each for each in node.children if each.type == "wildcard_import"]
        for each in (*node.children_by_field_name("name"), *stars):
            alias = field_text(each, "alias")
            name = field_text(each, "name") if alias else text_of(each).partition(".")[0]
            made = self._add(owner, alias or name, "import", [each], context)
            made.facts.append(f"{source} {name}")

    def _statement(self, node: Node, owner: str, context: Sequence[Node]) -> None:
        callee = node.child_by_field_name("function")
        if node.type in _ASSIGNMENTS:
            for target in _targets(node):
                self._assigned(node, target, owner, context)
        elif callee and _FILLING.fullmatch(field_text(callee, "attribute")) and _root(callee):
            self._add(owner, _root(callee), "variable", [node], context)
        elif name := _root(children(node)[0] if node.type == "delete_statement" else node):
            self._add(owner, name, "statement", [node], context)

    def _assigned(self, node: Node, target: Node, owner: str, context: Sequence[Node]) -> None:
        if target.type == "attribute":  # of a class or a module, perhaps
            self._add(owner, field_text(target, "attribute"), "statement", [node], context)
        if not (name := _root(target)):
            return
        earlier = (
            sum(each.is_field and each.owner == owner for each in self._found.all) if owner else 0
        )
        made = self._add(owner, name, "variable", [node], context)
        is_counted = field_text(node, "right").endswith("auto()")
        made.facts += [f"number {earlier}"] * is_counted
        made.is_field = bool(owner)
        made.is_ordered |= made.is_field and bool(node.child_by_field_name("type"))
