"""From the JSON trees that probes write to data.

A tree has a `kind`, most often a `type`, and by kind: `value` (an int or float in hexadecimal, a
`str` or `text` as a list of code points, an enum's member, the source of a `code`), `items` or
`fields`. A `text` is a library object as its `toString`.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function
from covanalyze.ir.types import ANY, NONE, Type

Tree = dict[str, Any]


def assertable(datum: Datum) -> bool:
    """Whether a test can be written that checks a value against this."""
    kind = datum.type.kind
    if kind == "any" or (kind in ("object", "enum") and datum.type.cls is None):
        return False
    return all(map(assertable, [*datum.items, *(held for _, held in datum.fields)]))


def with_wildcards(datum: Datum) -> Datum:
    """With `ANY` for each part that a test cannot check."""
    kind = datum.type.kind
    keys = datum.items[:: 1 if kind == "set" else 2] if kind in ("set", "dict") else ()
    if not assertable(replace(datum, items=keys, fields=())):
        return Datum(ANY)
    fields = tuple((name, with_wildcards(held)) for name, held in datum.fields)
    return replace(datum, items=tuple(map(with_wildcards, datum.items)), fields=fields)


class Reader(ABC):
    """Gives each part the type that the front end would."""

    # Whether a test can check an object of which some fields are not known.
    has_wildcard = False

    def __init__(self, function: Function) -> None:
        self.function = function

    @abstractmethod
    def library_datum(self, tree: Tree, value: Any, items: tuple[Datum, ...]) -> Datum:
        """For a tree that is no enum, object of the user's, null or unknown."""

    @abstractmethod
    def error_type(self, module: str, name: str) -> Type | None:
        """None if a test could not name the exception."""

    @abstractmethod
    def user_class(self, tree: Tree) -> Type | None:
        """The type of an enum member or object, if the front end knows its class."""

    def variable(self, name: str, tree: Tree) -> Datum:
        """A value that the evaluator will compute with."""
        return self.datum(tree)

    def result(self, tree: Tree) -> Datum:
        """What the function returned."""
        return self.datum(tree)

    def datum(self, tree: Tree) -> Datum:
        kind, value = tree["kind"], tree.get("value")
        if kind in ("none", "unknown"):
            return Datum(NONE if kind == "none" else ANY)
        if kind in ("object", "enum"):
            type = self.user_class(tree)
            usable = type and type.kind == kind
            if type and type.cls and kind == "enum":
                usable = value in type.cls.members
            fields = tuple(
                (name, self.datum(held)) for name, held in tree.get("fields", {}).items()
            )
            return Datum(
                type if type and usable else Type(kind, tree["type"]), value, fields=fields
            )
        if kind == "int":
            value = int(tree["value"], 16)
        elif kind == "float":
            value = float.fromhex(tree["value"])
        elif kind in ("str", "text"):
            value = "".join(map(chr, tree["value"]))
        return self.library_datum(tree, value, tuple(map(self.datum, tree.get("items", ()))))
