"""JUnit assertions that an expression holds a value."""

from covanalyze.ir.data import Datum
from covanalyze.languages.java import library
from covanalyze.languages.java.emit.unparsing import shown_fields
from covanalyze.languages.java.emit.writer import ScriptWriter
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.program import ir_types, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.types import OBJECT, StaticType
from covanalyze.languages.java.syntax import literals

# Past this many assertions about one row, more would only bury the first.
_MOST = 60


class Checks:
    def __init__(self, out: ScriptWriter) -> None:
        self._out = out
        self.lines: list[str] = []

    def _add(self, name: str, *arguments: str) -> None:
        if len(self.lines) < _MOST:
            self._out.imported(f"static org.junit.jupiter.api.Assertions.{name}")
            self.lines.append(f"{name}({', '.join(arguments)});")

    def text(self, actual: str, text: str) -> None:
        self._add("assertEquals", literals.write_text(text), actual)

    def is_there(self, actual: str) -> None:
        self._add("assertNotNull", actual)

    def message(self, text: str) -> None:
        self.text("error.getMessage()", text)

    def is_comparable(self, datum: Datum) -> bool:
        """Whether `equals` compares it by value with the expression that it unparses to."""
        kind, cls = datum.type.kind, datum.type.cls
        if kind == "code":
            return self._out.can_write(datum)
        if kind in ("bool", "int", "float", "str", "none", "enum"):
            return True
        if (
            kind in ("array", "mock")
            or not isinstance(cls, JdkClass)
            or "Throwable" in cls.ancestors
        ):
            return False
        return library.observed(datum, "")[0] == "" and all(map(self.is_comparable, datum.items))

    def _is_table(self, datum: Datum) -> bool:
        """Whether `assertArrayEquals` can compare it."""
        if datum.type.kind != "array":
            return self.is_comparable(datum)
        return self._out.can_name(ir_types.static_of(datum.type)) and all(
            map(self._is_table, datum.items)
        )

    def holds(self, actual: str, known: StaticType, datum: Datum) -> None:
        """`known` is the type that the compiler gives `actual`."""
        out, kind = self._out, datum.type.kind
        own = datum.value if kind in ("mock", "input") else datum.origin
        if kind == "any":
            return
        if kind == "none":
            self._add("assertNull", actual)
        elif own in out.places:
            self._add("assertSame", out.places[own][0], actual)
        elif kind in ("mock", "input") or not out.can_write(datum):
            self._add("assertNotNull", actual)
        elif kind == "bool" and known.kind == "primitive":
            self._add("assertTrue" if datum.value else "assertFalse", actual)
        elif kind == "code":
            self._add("assertSame", out.value(datum), actual)
        elif kind == "array":
            self._array(actual, known, datum)
        elif isinstance(datum.type.cls, UserClass) and kind != "enum":
            self._object(actual, known, datum, datum.type.cls)
        elif (seen := library.observed(datum, actual))[0] != actual:
            self.holds(seen[0], OBJECT, seen[1])
        elif self.is_comparable(datum):
            self._add("assertEquals", out.value(datum), actual)
        else:
            self._container(actual, known, datum)

    def _array(self, actual: str, known: StaticType, datum: Datum) -> None:
        out, type = self._out, ir_types.static_of(datum.type)
        if self._is_table(datum):
            as_type = type if type.element.kind == "primitive" else types.array(OBJECT)
            self._add("assertArrayEquals", out.value(datum), out.cast(actual, known, as_type))
            return
        typed = known if known.kind == "array" else types.array(OBJECT)
        actual = out.cast(actual, known, typed)
        self._add("assertEquals", str(len(datum.items)), f"{actual}.length")
        for index, item in enumerate(datum.items):
            self.holds(f"{actual}[{index}]", typed.element, item)

    def _container(self, actual: str, known: StaticType, datum: Datum) -> None:
        """A JDK object that holds something with no `equals` of its own."""
        out, kind = self._out, datum.type.kind
        general = {"list": "List", "set": "Set", "dict": "Map"}.get(kind, datum.type.name)
        if kind in ("list", "set", "dict") or general == "Optional":
            actual = out.cast(actual, known, types.jdk(f"java.util.{general}"))
        else:
            self._add(
                "assertTrue",
                f"{out.class_literal(ir_types.static_of(datum.type))}.isInstance({actual})",
            )
            return
        if general == "Optional":
            self.holds(f"{actual}.get()", OBJECT, datum.items[0])
            return
        self._add(
            "assertEquals",
            str(len(datum.items) // (2 if kind == "dict" else 1)),
            f"{actual}.size()",
        )
        if kind == "list":
            for index, item in enumerate(datum.items):
                self.holds(f"{actual}.get({index})", OBJECT, item)
        for item in datum.items if kind == "set" else ():
            own = item.value if item.type.kind in ("mock", "input") else item.origin
            if own in out.places or (self.is_comparable(item) and item.type.kind != "none"):
                member = out.places[own][0] if own in out.places else out.value(item)
                self._add("assertTrue", f"{actual}.contains({member})")
        for key, item in (
            zip(datum.items[::2], datum.items[1::2], strict=False) if kind == "dict" else ()
        ):
            if self.is_comparable(key):
                self.holds(f"{actual}.get({out.value(key)})", OBJECT, item)

    def _object(self, actual: str, known: StaticType, datum: Datum, cls: UserClass) -> None:
        out, own, fields = self._out, types.of_class(cls), shown_fields(datum)
        typed = out.nameable(own)
        if cls.site or cls.base or cls.abstract or (cls.is_library and typed != own):
            self._add("assertNotNull", actual)
        elif not (known.cls is cls and fields):
            self._add("assertEquals", out.class_literal(own), f"{actual}.getClass()")
        if contents := dict(datum.fields).get(library.CONTENTS):
            self.holds(actual, known, contents)
        owner = (out.cast(actual, known, typed), typed if known.cls is not cls else known)
        for key, held in fields:
            self.field(cls.instance_fields[key], owner, held)

    def field(self, field: UserField, owner: tuple[str, StaticType], datum: Datum) -> None:
        """A dependency's field is checked only through its public interface."""
        out = self._out
        if len(self.lines) >= _MOST or datum.type.kind == "any":
            return
        if field.owner.is_library and not out.can_read(field, owner):
            return
        actual, type = out.read(field, owner)
        if (
            datum.type.kind == "int"
            and actual.endswith(".getStatusCode()")
            and type.primitive is None
        ):
            actual, type = f"{actual[:-2]}Value()", types.INT  # `ResponseEntity` before Spring 6
        self.holds(actual, type, datum)
