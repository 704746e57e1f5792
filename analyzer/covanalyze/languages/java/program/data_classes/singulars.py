"""`@Singular`: a collection that a builder gathers item by item."""

import re
from collections.abc import Iterator, Mapping

from covanalyze.languages.java.program import lombok
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.data_classes import writing
from covanalyze.languages.java.program.data_classes.writing import method
from covanalyze.languages.java.syntax.tree import Syntax

_LISTS = ("List", "Collection", "Iterable")
_SORTED = ("SortedSet", "NavigableSet", "SortedMap", "NavigableMap")
_TOOLS = "java.util.Collections"
# How Lombok makes a singular of a name. The first pattern that matches its end counts. It has more
# exceptions to these rules: such a name gets no method for one item, so calls of that are unknown.
_SINGULARS = (
    (r"(?<=^status)es|(?<=Status)es|(?<=^alias)es|(?<=^child)ren", ""),
    (r"(?i:(?:quizz|ic|ax|test|movi|pod|bus|status|alias|sho|ps|nos|thes|bas|lys|cris)es)", None),
    (r"(?i:zombies|series|species|news|hives|[^t]ives|[^i]ves|[sui]s)", None),
    (r"ies", "y"),
    (r"(?<=ss|ch|sh)es|(?<=[xo])es|s", ""),
)
# These end like an exception above, and are none.
_REGULAR = re.compile(r"(?i)(?:pr|serv|dev|invo|cho|off|not|vo|sl)ices$")


def _one_of(plural: str) -> str | None:
    if _REGULAR.search(plural):
        return plural[:-1]
    for ending, instead in _SINGULARS:
        if found := re.search(f"(?:{ending})$", plural):
            return None if instead is None else plural[: found.start()] + instead
    return None


def _argument(node: Syntax) -> str:
    if node.kind != "wildcard":
        return node.shown
    return node.children[-1].shown if node.child("extends") else "java.lang.Object"


class Singular:
    """`name` is the collection's, and `type` its declared type. Guava's are not modelled."""

    def __init__(
        self, cls: UserClass, name: str, type: Syntax, arguments: Mapping[str, str]
    ) -> None:
        self._cls = cls
        self._name = name
        self._one = lombok.text(arguments, "value") or _one_of(name)
        self._ignores_null = arguments.get("ignoreNullCollections") == "true"
        generic = type.kind == "generic_type"
        self._kind = (type.children[0] if generic else type).shown.rpartition(".")[2]
        self._is_map = self._kind.endswith("Map")
        self.known = self._kind in (*_LISTS, "Set", "Map", *_SORTED) and not cls.lombok.is_on(
            "singular.useGuava"
        )
        # The builder keeps a list of the items, or one of the keys and one of the values.
        lists = [f"{name}$key", f"{name}$value"] if self._is_map else [name]
        given = [_argument(each) for each in type.children[-1].children] if generic else []
        self._lists = dict(zip(lists, [*given, *["java.lang.Object"] * 2], strict=False))

    @property
    def fields(self) -> dict[str, str]:
        """The builder's, each with its type."""
        return {name: f"java.util.ArrayList<{item}>" for name, item in self._lists.items()}

    def methods(self, head: str, prefix: str, ending: str) -> Iterator[str]:
        """`head` has their modifiers and result type, and `ending` returns the builder."""
        if not self.known:
            return
        settings, name, first = self._cls.lombok, self._name, next(iter(self._lists))
        made = " ".join(f"this.{it} = new {type}();" for it, type in self.fields.items())
        ready = f"if (this.{first} == null) {{ {made} }}"
        if one := self._one:
            names = [f"{one}Key", f"{one}Value"] if self._is_map else [one]
            pairs = list(zip(self._lists.items(), names, strict=True))
            parameters = ", ".join(f"{type} {each}" for (_, type), each in pairs)
            adding = [f"this.{held}.add({each});" for (held, _), each in pairs]
            title = settings.joined(prefix, one)
            yield method(f"{head} {title}({parameters})", ready, *adding, ending)
        bounds = writing.angled([f"? extends {item}" for item in self._lists.values()])
        add_all = f"{ready} this.{name}.addAll({name});"
        if self._is_map:
            add_all = (
                f"{ready} for (java.util.Map.Entry{bounds} $entry : {name}.entrySet()) {{"
                f" this.{name}$key.add($entry.getKey());"
                f" this.{name}$value.add($entry.getValue()); }}"
            )
        steps = [writing.throw_if_null(self._cls, name), add_all]
        if self._ignores_null:
            steps = [f"if ({name} != null) {{ {add_all} }}"]
        taken = f"java.util.{'Map' if self._is_map else 'Collection'}{bounds} {name}"
        yield method(f"{head} {settings.joined(prefix, name)}({taken})", *steps, ending)
        cleared = " ".join(f"this.{each}.clear();" for each in self._lists)
        clearing = f"if (this.{first} != null) {{ {cleared} }}"
        yield method(f"{head} {settings.joined('clear', name)}()", clearing, ending)

    @property
    def empty(self) -> str:
        return f"{_TOOLS}.empty{'Map' if self._is_map else 'List'}()"

    def collected(self, builder: str, local: str) -> str | None:
        """Statements that declare `local`, with an unmodifiable copy of what has been gathered."""
        if not self.known:
            return None
        kind = "List" if self._kind in _LISTS else self._kind
        lists = [f"{builder}.{each}" for each in self._lists]
        items, arguments = lists[0], writing.angled(list(self._lists.values()))
        fill = f"{local}.addAll({items});"
        if self._is_map:
            entry = ", ".join(f"{each}.get($i)" for each in lists)
            fill = f"for (int $i = 0; $i < {items}.size(); $i++) {local}.put({entry});"
        declared = f"java.util.{kind}{arguments} {local}"
        sealed = f"{local} = {_TOOLS}.unmodifiable{kind}({local});"
        if kind in _SORTED:
            made = f"new java.util.Tree{kind[-3:]}{arguments}()"
            return f"{declared} = {made}; if ({items} != null) {fill} {sealed}"
        only = ", ".join(f"{each}.get(0)" for each in lists)
        several = "ArrayList" if kind == "List" else f"LinkedHash{kind}"
        return (
            f"{declared}; switch ({items} == null ? 0 : {items}.size()) {{"
            f" case 0: {local} = {_TOOLS}.empty{kind}(); break;"
            f" case 1: {local} = {_TOOLS}.singleton{kind * (kind != 'Set')}({only}); break;"
            f" default: {local} = new java.util.{several}{arguments}(); {fill} {sealed} }}"
        )
