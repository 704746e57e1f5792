"""One Java file: its text, tree, package and imports, and where it stands on disk."""

from pathlib import Path

from covanalyze.languages.java import library
from covanalyze.languages.java.source import modules
from covanalyze.languages.java.source.index import Index
from covanalyze.languages.java.syntax.tree import Syntax, SyntaxTree, without_literals


def _dotted(node: Syntax) -> str:
    return "".join(node.text.split())


class JavaFile:
    """A `private` file is git-ignored: its literals are dropped as it is read."""

    def __init__(self, index: Index, path: Path, text: str, private: bool) -> None:
        self.index = index
        self.path = path
        self.private = private
        self.text = text = without_literals(text) if private else text
        self.source = SyntaxTree(text)
        self.package = ""
        self.imports: dict[str, str] = {}
        self.wildcards: list[str] = []
        # The classes that static members come from, by member; `*` for those imported on demand.
        self.static_imports: dict[str, list[str]] = {}
        for node in self.source.root.children:
            self._read_heading(node)
        if packages := modules.packages_used(self.source):
            self.imports = modules.rivals(self.wildcards) | self.imports
            self.wildcards += [each for each in packages if each not in self.wildcards]
        folder = path.absolute().parent
        parts = tuple(self.package.split(".")) if self.package else ()
        in_place = parts and folder.parts[-len(parts) :] == parts
        self.folder = folder
        self.root = folder.parents[len(parts) - 1] if in_place else folder

    def _read_heading(self, node: Syntax) -> None:
        name = node.child("identifier", "scoped_identifier")
        if node.kind == "package_declaration" and name:
            self.package = _dotted(name)
        elif node.kind == "import_declaration" and name:
            self._import(_dotted(name), bool(node.child("static")), bool(node.child("asterisk")))

    def _import(self, name: str, static: bool, on_demand: bool) -> None:
        owner, _, last = (f"{name}.*" if on_demand else name).rpartition(".")
        if static:
            self.static_imports.setdefault(last, []).append(owner)
        elif on_demand:
            self.wildcards.append(owner)
        else:
            self.imports[last] = name

    def may_declare(self, name: str) -> bool:
        """Whether the name means a class of this package or of `java.lang`, with no file parsed."""
        declared = self.index.declaring(name, self.folder)
        return bool(declared or library.find_class(f"java.lang.{name}"))
