"""The annotations on a declaration."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from covanalyze.languages.java.source.files import JavaFile
from covanalyze.languages.java.syntax.tree import Syntax

# Only the compiler reads these.
_INERT = re.compile(
    r"(java\.lang\.)?(Override|SuppressWarnings|SafeVarargs|FunctionalInterface|Deprecated)"
    r"|java\.io\.Serial"
)


class Annotation(NamedTuple):
    """`name` is qualified, unless it is in scope without an import of its own."""

    name: str
    node: Syntax

    @property
    def is_inert(self) -> bool:
        return bool(_INERT.fullmatch(self.name))

    @property
    def arguments(self) -> Mapping[str, Syntax]:
        listed = self.node.get("arguments")
        found = {}
        for each in listed.children if listed else ():
            named = each.kind == "element_value_pair"
            found[each["key"].text if named else "value"] = each["value"] if named else each
        return found


def of(node: Syntax, file: JavaFile) -> Annotation:
    first, dot, rest = "".join(node["name"].text.split()).partition(".")
    return Annotation(file.imports.get(first, first) + dot + rest, node)


def on(declaration: Syntax, file: JavaFile) -> list[Annotation]:
    listed = declaration.child("modifiers")
    return [of(it, file) for it in (listed.children if listed else ()) if it.get("name")]
