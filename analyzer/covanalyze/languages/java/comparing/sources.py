"""One version of a Java project, and the parts of its files that define each name."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from functools import cached_property, partial
from pathlib import Path

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Function, Unsupported
from covanalyze.languages.common.comparing import Translation, counterpart_folder
from covanalyze.languages.java.comparing import statements
from covanalyze.languages.java.comparing.calls import tokens
from covanalyze.languages.java.comparing.evidence import Evidence
from covanalyze.languages.java.program import overloads, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.names import formal_name
from covanalyze.languages.java.program.units import CompilationUnit
from covanalyze.languages.java.source.index import project_of
from covanalyze.languages.java.syntax.tree import CLASSES, METHODS, Syntax

_IMPLICIT = {"toString", "equals", "hashCode", "compareTo", "iterator", "hasNext", "next", "close"}
_PREFIXES = ("get", "is", "set", "with")


def _is_test(path: Path) -> bool:
    return "/src/test/" in f"/{path.as_posix()}"


class JavaSources:
    def __init__(self, unit: CompilationUnit, like: u.Sources | None) -> None:
        self._unit = unit
        self.path = unit.path.absolute()
        self.folder = (like and counterpart_folder(self.path, like)) or project_of(unit.root)
        self._evidence = Evidence(lambda: self.texts)

    @cached_property
    def texts(self) -> Mapping[Path, str]:
        every = self._unit.index.texts_under(self.folder)
        if every is None:
            raise Unsupported("a file that cannot be read", 0)
        skipped = len(self.folder.parts)
        found = {
            Path(*path.parts[skipped:]): text
            for path, text in every.items()
            if not self._unit.project.is_private(path)
        }
        own = self.path.relative_to(self.folder)
        kept = {path: text for path, text in found.items() if _is_test(own) or not _is_test(path)}
        return kept | {own: self._unit.text}

    def translate(self, function: Function, inline: Set[str], other: u.Sources) -> u.Routine:
        assert isinstance(function, UserMethod)
        return statements.translate(function, Translation(function, inline, other), self._evidence)

    def is_implicit(self, name: str) -> bool:
        return name in _IMPLICIT

    def may_define(self, name: str, text: str) -> bool:
        field = re.sub(rf"^(?:{'|'.join(_PREFIXES)})([A-Z])", lambda it: it[1].lower(), name)
        words = {name, field} if "lombok" in text else {name}
        declared = r"(?:[\w>\]/)]\s|[,{{])\s*(?<!return )(?<!new ){}\b(?!\s*\.)"
        return any(it in text and re.search(declared.format(re.escape(it)), text) for it in words)

    def definitions(self, path: Path) -> Sequence[u.Definition]:
        whole = self.folder / path
        unit = self._unit if whole == self.path else self._unit.project.find(whole)
        if unit is None or unit.source.broken or any(True for _ in unit.source.error_offsets()):
            raise Unsupported(f"the syntax of {path.name}", 0)
        return [each for cls in unit.every_class() for each in _of_class(cls)]


def _words(*nodes: Syntax) -> set[str]:
    found = {it.text for node in nodes for it in node.descendants("identifier", "type_identifier")}
    return found | {u.ANY_NAME} if "invoke" in found else found


def _text(unit: CompilationUnit, *nodes: Syntax) -> Hashable:
    """With the imports that give its names their meaning."""
    names = sorted(_words(*nodes))
    meant = [(unit.imports.get(it), *unit.static_imports.get(it, ())) for it in names]
    on_demand = frozenset([*unit.wildcards, *unit.static_imports.get("*", ())])
    return tuple(each.text for node in nodes for each in tokens(node)), tuple(meant), on_demand


def _of_class(cls: UserClass) -> Iterator[u.Definition]:
    # An annotation on a class may act on any of its members.
    marks = [it for each in cls.enclosing() if (it := each.node.child("modifiers"))]

    def part(names: Set[str], place: Hashable, *nodes: Syntax) -> u.Definition:
        text, words = partial(_text, cls.unit, *nodes, *marks), partial(_words, *nodes)
        return u.Definition(names, (cls.name, place), text, words)

    parts = cls.node.children if cls.node.kind in CLASSES else ()
    header = [each for each in parts if not each.kind.endswith("body")]
    bases = partial(_bases, cls)
    yield u.Definition({u.STRUCTURE}, cls.name, bases, set, optional=True)
    yield part({cls.simple, *map(formal_name, cls.components)}, "header", *header)
    yield u.Definition({cls.simple}, (cls.name, "order"), partial(_order, cls), set)
    # Initializers run in the order in which they stand.
    run = tuple(it.name for it in cls.written_fields if it.value and _acts(it.value, it.final))
    yield u.Definition(set(run), (cls.name, "initializers"), lambda: run, set)
    for node in (each for each in cls.declarations if each.kind not in CLASSES):
        # The methods of an anonymous or local class count as parts of what holds them.
        names = {each["name"].text for each in node.descendants(*METHODS)}
        if node.kind in METHODS:
            listed = node.get("parameters")
            formals = (it.get("type") or it for it in (listed.children if listed else ()))
            place = node["name"].text, *(each.shown for each in formals)
            names |= set() if node.kind == "method_declaration" else _assigned(node)
            names |= {cls.simple} if _is_called_back(cls, node) else set()
            is_helper = node.kind == "method_declaration" and node.modifiers - {
                "static",
                "final",
            } == {"private"}
            only_name = node["name"].text if is_helper else None
            function = partial(_method_at, cls, node)
            yield part(names, place, node)._replace(function=function, only_name=only_name)
            continue
        declarators = [node] if node.kind == "enum_constant" else node.all("declarator")
        fields = [each["name"].text for each in declarators]
        own = {it for field in fields for it in (field, *_accessors(field))}
        names |= own or _with_helpers(cls, _words(node))
        # A constant is reached by its own name alone. Anything else is part of setting up.
        is_constant = {"static", "final"} <= node.modifiers
        calls = node.descendants("method_invocation", "object_creation_expression")
        is_idle = is_constant and len(fields) == 1 and all("getLogger(" in it.text for it in calls)
        made = part(names if is_constant else names | {cls.simple}, ("member", *fields), node)
        yield made._replace(only_name=fields[0] if is_idle else None)


def _is_called_back(cls: UserClass, method: Syntax) -> bool:
    """Whether a library that holds an instance may call it, so that no call shows."""
    if method.kind != "method_declaration" or method.modifiers & {"private", "static"}:
        return False
    name = method["name"].text
    above = (it for it in cls.ancestors.values() if it != types.OBJECT)
    return any(
        not it.cls or overloads.declared_in(it.cls, name)
        for it in above
        if not isinstance(it.cls, UserClass) or it.cls.is_library
    )


def _with_helpers(cls: UserClass, words: set[str]) -> set[str]:
    """With the words of the class's own methods that these lead to."""
    methods = (it for it in cls.declarations if it.kind == "method_declaration")
    more = _words(*(it for it in methods if it["name"].text in words))
    return words if more <= words else _with_helpers(cls, words | more)


def _acts(initializer: Syntax, is_final: bool) -> bool:
    """Whether it is more than a constant or a logger."""
    steps = initializer.descendants("method_invocation", "update_expression")
    return not is_final or any("getLogger(" not in each.text for each in steps)


def _bases(cls: UserClass) -> Hashable:
    return tuple(each.name for each in cls.supertypes)


def _order(cls: UserClass) -> Hashable:
    """That of an enum's constants gives their ordinals, and that of fields Lombok's parameters."""
    fields = cls.written_fields
    return tuple(it.name for it in fields if not it.static or it.node.kind == "enum_constant")


def _accessors(field: str) -> list[str]:
    """The methods that Lombok may write for it."""
    return [prefix + field[0].upper() + field[1:] for prefix in _PREFIXES]


def _assigned(constructor: Syntax) -> set[str]:
    targets = (each["left"] for each in constructor.descendants("assignment_expression"))
    return {(each.get("field") or each).text for each in targets}


def _method_at(cls: UserClass, node: Syntax) -> Function | None:
    return next(
        (it for it in cls.own_methods if not it.generated and it.node.start == node.start), None
    )
