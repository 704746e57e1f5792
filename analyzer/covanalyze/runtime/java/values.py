"""Observed Java values, with the types that the front end gives them."""

from typing import Any

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.java import library
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.library.catalog import collection_type
from covanalyze.languages.java.library.factories import factory_for
from covanalyze.languages.java.program import ir_types, types, visibility
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.types import StaticType
from covanalyze.runtime.common.values import Reader, Tree

_COLLECTIONS = {"list": "List", "set": "Set", "dict": "Map"}
_BUILT_FROM_TEXT = {
    **dict.fromkeys(("StringBuilder", "StringBuffer", "BigInteger", "BigDecimal"), "new(String)"),
    **dict.fromkeys(
        ("LocalDate", "LocalTime", "LocalDateTime", "YearMonth"), "parse(CharSequence)"
    ),
    **dict.fromkeys(("Duration", "Period", "Instant"), "parse(CharSequence)"),
}


class JavaReader(Reader):
    def __init__(self, function: Function) -> None:
        super().__init__(function)
        assert isinstance(function, UserMethod)
        self._unit = function.unit

    def _class(self, name: str) -> UserClass | JdkClass | None:
        found = self._unit.program.find_class(name, self._unit)
        snippet = self._unit.classes.get("")
        found = snippet if snippet and snippet.qualified == name else found
        return found if isinstance(found, UserClass | JdkClass) else None

    def _static(self, name: str) -> StaticType | None:
        if name.endswith("[]"):
            element = self._static(name[:-2])
            return element and types.array(element)
        cls = None if name in types.PRIMITIVES else self._class(name)
        return types.of_class(cls) if cls else types.PRIMITIVES.get(name)

    def result(self, tree: Tree) -> Datum:
        returns = self.function.returns
        return self.datum(tree | {"primitive": returns in library.PRIMITIVES.values()})

    def library_datum(self, tree: Tree, value: Any, items: tuple[Datum, ...]) -> Datum:
        kind, simple = tree["kind"], tree["type"].rpartition(".")[2]
        if kind in ("bool", "int", "float"):
            primitive = library.UNBOXED[simple]
            return Datum(
                primitive if tree.get("primitive") else library.BOXES[primitive.name], value
            )
        if kind == "str":
            return Datum(library.STRING, value)
        if kind == "array":
            static = self._static(tree["type"])
            return Datum(ir_types.array_type(static), items=items) if static else Datum(ANY)
        if kind in _COLLECTIONS:
            return Datum(collection_type(_COLLECTIONS[kind]), items=items)
        if kind == "text" and simple in _BUILT_FROM_TEXT and (cls := self._class(tree["type"])):
            text_factory = factory_for(f"{simple}.{_BUILT_FROM_TEXT[simple]}", (ANY,))
            return Datum(cls.type, items=(Datum(library.STRING, value),), factory=text_factory)
        # Enough to compare it with another that the JVM built, and nothing that a test can name.
        text = (Datum(library.STRING, value),) if kind == "text" else ()
        fields = tuple((f"${n}", part) for n, part in enumerate(text + items))
        return Datum(Type("object", simple), fields=fields)

    def user_class(self, tree: Tree) -> Type | None:
        cls = self._class(tree["type"])
        return cls.type if cls and (isinstance(cls, UserClass) or cls.kind == "enum") else None

    def error_type(self, module: str, name: str) -> Type | None:
        cls = self._class(name)
        if isinstance(cls, UserClass) and not visibility.can_name(cls, self._unit.package):
            return None
        return cls.type if cls else None


READER = JavaReader
