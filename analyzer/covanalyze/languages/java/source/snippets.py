"""Snippets: files of methods that were pasted with no class around them."""

import re
import textwrap
from pathlib import Path

from covanalyze.languages.java.source import modules
from covanalyze.languages.java.syntax.tree import CLASSES, SyntaxTree

# A pasted method has left its imports behind.
LIKELY_PACKAGES = ["java.io", "java.math", "java.time", "java.util"]
_PASTED = ("method_declaration", "local_variable_declaration")


def snippet_class(path: Path) -> str:
    """The name of the class that stands around methods written without one."""
    return path.stem if re.fullmatch(r"[A-Z]\w*", path.stem, re.ASCII) else "Snippet"


def as_classes(text: str, path: Path) -> tuple[list[str], list[str]] | None:
    """For methods written with no class: imports, and static classes that hold the whole file."""
    source = SyntaxTree(text)
    parts = source.root.children
    if not any(part.kind == "method_declaration" for part in parts):
        return None
    imports = [part.shown for part in parts if part.kind == "import_declaration"]
    packages = dict.fromkeys([*LIKELY_PACKAGES, *modules.packages_used(source)])
    imports += [f"import {package}.*;" for package in packages]
    imports += [f"import module {name};" for name in source.modules]
    own = [part for part in parts if part.kind in _PASTED and not part.error_line]
    own = [part for part in own if not (part.get("name") and part["name"].start in source.broken)]
    members = "\n\n".join(textwrap.indent(part.text, "    ") for part in own)
    others = [part for part in parts if part.kind in CLASSES]
    nested = [("" if "static" in part.modifiers else "static ") + part.text for part in others]
    return imports, [f"static class {snippet_class(path)} {{\n{members}\n}}", *nested]
