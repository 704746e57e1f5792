"""The methods of a Java file that differ a little in a neighbouring release."""

import re
from collections.abc import Iterator

from edits import Edit, Site, is_small
from java_source import COMMENTS, JavaSource, field, parts, replace, text
from tree_sitter import Node


def sites(source_text: str, neighbours_text: str) -> Iterator[Site]:
    """Each puts the neighbour's method in place of ours, with what it needs from its file."""
    ours, theirs = JavaSource(source_text), JavaSource(neighbours_text)
    others = {_signature(name, it): it for name, it in theirs.methods}
    for name, method in ours.methods:
        other = others.get(_signature(name, method))
        if other and is_small(_code(method), _code(other)):
            imports, members = _needed(ours, theirs, name.rpartition(".")[0], other)
            margin = f"\n\n{ours.indentation(method)}"
            edits = [replace(method, margin.join(map(text, [other, *members])))]
            package = next(it for it in parts(ours.root) if it.type == "package_declaration")
            edits.append(Edit(package.end_byte, package.end_byte, imports))
            yield Site("published", name, tuple(edits))


def _tokens(node: Node) -> Iterator[str]:
    if not node.children or node.type == "string_literal":
        yield text(node)
        return
    for child in node.children:
        if child.type not in COMMENTS and child.type != "final":
            yield from _tokens(child)


def _signature(name: str, method: Node) -> tuple[str, ...]:
    types = (field(it, "type") or it for it in parts(field(method, "parameters")))
    return name, *map(text, types)


def _code(method: Node) -> list[str]:
    """Its statements, without comments, layout or the word `final`."""
    return re.split(r"(?<=[;{}]) ", " ".join(_tokens(field(method, "body"))))


def _name(member: Node) -> str:
    named = field(field(member, "declarator") or member, "name")
    return text(named) if named else ""


def _needed(
    ours: JavaSource, theirs: JavaSource, owner: str, method: Node
) -> tuple[str, list[Node]]:
    """The imports and the members of its class that the neighbour's method uses, and we lack."""
    own = {_name(it) for name, it in ours.members if name == owner}
    lacking = [it for name, it in theirs.members if name == owner and _name(it) not in own]
    found, words = [method], set()
    for node in found:
        words |= set(_tokens(node))
        found += [it for it in lacking if _name(it) in words and it not in found]
    imports = (text(it) for it in parts(theirs.root) if it.type == "import_declaration")
    used = (it for it in imports if it.rstrip(";").rpartition(".")[2] in {*words, "*"})
    return "".join(f"\n{it}" for it in used if it not in ours.text), found[1:]
