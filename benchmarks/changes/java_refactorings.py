"""Mechanical refactorings of a Java file. Each that compiles surely keeps the behaviour."""

import re
from collections.abc import Iterator

from edits import Edit, Site
from java_source import (
    JavaSource,
    ancestors,
    condition,
    field,
    modifiers,
    parts,
    replace,
    text,
    walk,
    working_code,
)
from tree_sitter import Node

_CONSTANTS = {"string_literal": "String", "decimal_integer_literal": "int"}
_EXTRACTED = ("method_invocation", "binary_expression", "ternary_expression")
_WRITES = ("assignment_expression", "update_expression")
_LOGGER = re.compile(r"static (?:final )?(?:Logger|Log) (\w+) =")

_Found = Iterator[tuple[str, list[Edit]]]


def sites(source_text: str) -> Iterator[Site]:
    source = JavaSource(source_text)
    for name, method in source.methods:
        is_nested = any(it.type == "class_body" for it in walk(method))
        if method.type == "method_declaration" and not is_nested:
            found = _Refactorings(source, method).all()
            yield from (Site(kind, name, tuple(edits)) for kind, edits in found)


def _negated(test: Node) -> str:
    if test.type == "unary_expression":
        return text(field(test, "operand"))
    is_tight = test.type in ("identifier", "method_invocation", "parenthesized_expression")
    return f"!{text(test)}" if is_tight else f"!({text(test)})"


def _variables(node: Node) -> list[Node]:
    """The identifiers that name no method and no field after a dot."""
    return [
        it
        for it in walk(node)
        if it.type == "identifier"
        and not (it.parent.type == "method_invocation" and it == field(it.parent, "name"))
        and not (it.parent.type == "field_access" and it == field(it.parent, "field"))
    ]


class _Refactorings:
    def __init__(self, source: JavaSource, method: Node) -> None:
        self.source, self.method, self.body = source, method, field(method, "body")

    def all(self) -> _Found:
        yield from self._logging()
        for node in working_code(self.body):
            if node.type == "local_variable_declaration":
                yield "rename-local", self._renamed(text(field(field(node, "declarator"), "name")))
            elif node.type in _CONSTANTS:
                yield "extract-constant", self._constant(node)
            elif any(it.type == "lambda_expression" for it in ancestors(node)):
                continue
            elif node.type == "return_statement" and parts(node):
                yield from self._extractions(node, parts(node)[0], text(field(self.method, "type")))
            elif node.type == "if_statement":
                yield from self._extractions(node, condition(node), "boolean")
                yield from self._restructurings(node)

    def _fresh(self, name: str) -> str:
        while name in self.source.text:
            name += "2"
        return name

    def _renamed(self, name: str) -> list[Edit]:
        """If a field of that name is used too, the result does not compile."""
        fresh = self._fresh(f"current{name[0].upper()}{name[1:]}")
        return [replace(it, fresh) for it in _variables(self.body) if text(it) == name]

    def _logging(self) -> _Found:
        declared = _LOGGER.search(self.source.text)
        logger = declared[1] if declared else "LOG" * ("@CustomLog" in self.source.text)
        if logger and parts(self.body):
            line = f'{logger}.debug("entering {text(field(self.method, "name"))}");'
            yield "add-logging", [self.source.insert_before(parts(self.body)[0], line)]

    def _member(self, declaration: str) -> Edit:
        """To follow the method."""
        end = self.method.end_byte
        return Edit(end, end, f"\n\n{self.source.indentation(self.method)}private {declaration}")

    def _constant(self, literal: Node) -> list[Edit]:
        name = self._fresh("EXTRACTED")
        declaration = f"static final {_CONSTANTS[literal.type]} {name} = {text(literal)};"
        return [self._member(declaration), replace(literal, name)]

    def _extractions(self, statement: Node, value: Node, type: str) -> _Found:
        if value.type not in _EXTRACTED or statement.parent.type != "block":
            return
        name = self._fresh("outcome")
        declaration = self.source.insert_before(statement, f"{type} {name} = {text(value)};")
        yield "extract-variable", [declaration, replace(value, name)]

        visible = self._locals_at(statement)
        used = list(dict.fromkeys(map(text, _variables(value))))
        # A local that is not handed over could leave its name to a field.
        declared = {text(it) for it in _variables(self.method) if it == field(it.parent, "name")}
        if any(it.type in _WRITES for it in walk(value)) or declared & set(used) - set(visible):
            return
        name, passed = self._fresh("helper"), [it for it in used if it in visible]
        static = "static " * ("static" in map(text, modifiers(self.method)))
        throws = "".join(f" {text(it)}" for it in self.method.children if it.type == "throws")
        heading = f"{static}{type} {name}({', '.join(f'{visible[it]} {it}' for it in passed)})"
        helper = self._member(f"{heading}{throws} {{ return {text(value)}; }}")
        yield "extract-helper", [helper, replace(value, f"{name}({', '.join(passed)})")]

    def _locals_at(self, statement: Node) -> dict[str, str]:
        """The types of the parameters, and of the locals that the blocks around it declare."""
        declarations = [(it, it) for it in parts(field(self.method, "parameters"))]
        for node in ancestors(statement):
            if node.type == "enhanced_for_statement":
                declarations.append((node, node))
            declarations += [
                (it, declarator)
                for it in parts(node)
                if it.type == "local_variable_declaration" and it.end_byte <= statement.start_byte
                for declarator in it.children_by_field_name("declarator")
            ]
        return {
            text(field(named, "name")): text(field(typed, "type"))
            for typed, named in declarations
            if field(named, "name")
        }

    def _restructurings(self, node: Node) -> _Found:
        test, then, otherwise = (
            condition(node),
            field(node, "consequence"),
            field(node, "alternative"),
        )
        if test.type == "binary_expression" and field(test, "operator").type in ("&&", "||"):
            dual = "||" if field(test, "operator").type == "&&" else "&&"
            left, right = (_negated(field(test, it)) for it in ("left", "right"))
            yield "de-morgan", [replace(test, f"!({left} {dual} {right})")]
        if then.type != "block":
            return
        if otherwise and otherwise.type == "block":
            swapped = [replace(then, text(otherwise)), replace(otherwise, text(then))]
            yield "invert-if", [replace(test, _negated(test)), *swapped]
        block = node.parent
        ends_a_loop = block.parent.type in ("for_statement", "enhanced_for_statement")
        is_last = block.type == "block" and parts(block)[-1] == node
        if not otherwise and is_last and (ends_a_loop or block == self.body):
            margin = self.source.indentation(node)
            rest = "".join(f"\n{margin}{text(it)}" for it in parts(then))
            leave = "continue" if ends_a_loop else "return"
            guard = f"if ({_negated(test)}) {{\n{margin}    {leave};\n{margin}}}"
            yield "guard-clause", [replace(node, guard + rest)]
