"""JUnit assertions that an expression holds a value."""

import re
from dataclasses import replace

from covanalyze.ir.data import Datum
from covanalyze.languages.java import library
from covanalyze.languages.java.emit.unparsing import shown_fields
from covanalyze.languages.java.emit.writer import SIMPLE, ScriptWriter, short_name
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.library.catalog import collection_type
from covanalyze.languages.java.program import ir_types, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.types import OBJECT, StaticType
from covanalyze.languages.java.syntax import literals

# Past this many assertions about one row, more would only bury the first.
_MOST = 60
_INTERFACES = {"list": "List", "set": "Set", "dict": "Map"}


def _plainly(datum: Datum) -> Datum:
    """With `List.of` and its kin for collections, as `equals` does not mind their class."""
    general, cls = _INTERFACES.get(datum.type.kind), datum.type.cls
    if not (general and isinstance(cls, JdkClass) and general in cls.ancestors) or datum.factory:
        return datum
    keys = datum.items[:: 2 if general == "Map" else 1]
    if general != "List" and (len(set(keys)) < len(keys) or cls.name == "IdentityHashMap"):
        return datum
    return replace(datum, type=collection_type(general), items=tuple(map(_plainly, datum.items)))


class Checks:
    """If they come `after` other checks, an object that those have checked is not checked again."""

    def __init__(self, out: ScriptWriter, after: "Checks | None" = None) -> None:
        self._out = out
        self.lines: list[str] = []
        # By `Datum.identity`: an expression for each object whose fields are checked.
        self._checked: dict[int, str] = after._checked if after else {}

    def _named(self, actual: str, known: StaticType, type: StaticType, hint: str) -> str:
        """A variable for what several assertions are about."""
        text = self._out.cast(actual, known, type, to_read=True)
        if text.isidentifier() or len(self.lines) >= _MOST:
            return text
        name = self._out.variable(hint or short_name(type))
        self.lines.append(f"{self._out.read_only_name(type)} {name} = {text};")
        return name

    def _add(self, name: str, *arguments: str) -> None:
        if len(self.lines) < _MOST:
            self._out.imported(f"static org.junit.jupiter.api.Assertions.{name}")
            self.lines.append(f"{name}({', '.join(arguments)});")

    def text(self, actual: str, text: str) -> None:
        self._add("assertEquals", literals.write_text(text), actual)

    def count(self, actual: str, count: int) -> None:
        self._add("assertEquals", str(count), actual)

    def is_there(self, actual: str) -> None:
        self._add("assertNotNull", actual)

    def message(self, text: str) -> None:
        self.text("error.getMessage()", text)

    def error_class(self, type: StaticType) -> None:
        self._add("assertEquals", self._out.class_literal(type), "error.getClass()")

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

    def holds(self, actual: str, known: StaticType, datum: Datum, hint: str = "") -> None:
        """`known` is the type that the compiler gives `actual`. `hint` is a name for it."""
        out, kind = self._out, datum.type.kind
        own = datum.value if kind in ("mock", "input") else datum.origin
        if kind == "any":
            if datum.is_not_null:
                self.is_there(actual)
            elif datum.is_positive and known.primitive:
                self._add("assertTrue", f"{actual} > 0")
        elif kind == "none":
            self._add("assertNull", actual)
        elif own in out.places:
            self._add("assertSame", out.places[own][0], actual)
        elif datum.identity in self._checked:
            self._add("assertSame", self._checked[datum.identity], actual)
        elif kind in ("mock", "input") or not out.can_write(datum):
            self._add("assertNotNull", actual)
        elif kind == "bool" and known.kind == "primitive":
            self._add("assertTrue" if datum.value else "assertFalse", actual)
        elif kind == "code":
            self._add("assertSame", out.value(datum), actual)
        elif kind == "array":
            self._array(actual, known, datum, hint)
        elif isinstance(datum.type.cls, UserClass) and kind != "enum":
            self._object(actual, known, datum, datum.type.cls, hint)
        elif (seen := library.observed(datum, "%s"))[0] != "%s":
            self.holds(out.shortened(seen[0]).replace("%s", actual), OBJECT, seen[1], hint)
        elif self.is_comparable(datum):
            self._add("assertEquals", out.value(_plainly(datum)), actual)
        else:
            self._container(actual, known, datum, hint)

    def once(self, call: str, known: StaticType, datum: Datum) -> None:
        """As `holds`, for a call that must not be made again for each assertion."""
        is_simple = datum.type.kind in (*SIMPLE, "any") or self.is_comparable(datum)
        self.holds(call if is_simple else self._named(call, known, known, ""), known, datum)

    def _array(self, actual: str, known: StaticType, datum: Datum, hint: str) -> None:
        out, type = self._out, ir_types.static_of(datum.type)
        if self._is_table(datum):
            as_type = type if type.element.kind == "primitive" else types.array(OBJECT)
            self._add("assertArrayEquals", out.value(datum), out.cast(actual, known, as_type))
            return
        typed = known if known.kind == "array" else types.array(OBJECT)
        actual = self._named(actual, known, typed, hint or "items")
        self.count(f"{actual}.length", len(datum.items))
        for index, item in enumerate(datum.items):
            self.holds(f"{actual}[{index}]", typed.element, item)

    def _container(self, actual: str, known: StaticType, datum: Datum, hint: str) -> None:
        """A JDK object that holds something with no `equals` of its own."""
        out, kind = self._out, datum.type.kind
        if datum.type.name == "Optional":
            optional = out.cast(actual, known, types.jdk("java.util.Optional"), to_read=True)
            self.holds(f"{optional}.get()", OBJECT, datum.items[0], hint)
            return
        if kind not in _INTERFACES:
            literal = out.class_literal(ir_types.static_of(datum.type))
            self._add("assertTrue", f"{literal}.isInstance({actual})")
            return
        general = types.jdk(f"java.util.{_INTERFACES[kind]}")
        actual = self._named(actual, known, general, hint)
        size = len(datum.items) // (2 if kind == "dict" else 1)
        self.count(f"{actual}.size()", size)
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
                is_word = key.type.kind == "str" and re.fullmatch(r"[A-Za-z]\w{2,19}", key.value)
                name = key.value if is_word and key.value.isascii() else ""
                self.holds(f"{actual}.get({out.value(key)})", OBJECT, item, name)

    def _object(
        self, actual: str, known: StaticType, datum: Datum, cls: UserClass, hint: str
    ) -> None:
        out, own = self._out, types.of_class(cls)
        typed, start = out.nameable(own), len(self.lines)
        fields = [(cls.instance_fields[key], held) for key, held in shown_fields(datum)]
        is_typed, contents = known.cls is cls, dict(datum.fields).get(library.CONTENTS)
        if cls.site or cls.base or cls.abstract or (cls.is_library and typed != own):
            if not contents:
                self._add("assertNotNull", actual)
        elif not (is_typed and fields):
            self._add("assertEquals", out.class_literal(own), f"{actual}.getClass()")
        if contents:
            self.holds(actual, known, contents, hint)
        seen = known if is_typed else typed
        fields = [pair for pair in fields if self._is_checked(*pair, seen)]
        if len(fields) > 1:
            actual = name = self._named(actual, known, typed, hint)
        else:
            name = out.cast(actual, known, typed, to_read=True)
        for field, held in fields:
            self.field(field, (name, seen), held)
        if datum.identity is not None and start < len(self.lines) < _MOST:
            self._checked[datum.identity] = actual

    def _is_checked(self, field: UserField, datum: Datum, holder: StaticType) -> bool:
        """A dependency's field is checked only through its public interface."""
        if datum.type.kind == "any" and not (datum.is_not_null or datum.is_positive):
            return False
        return not field.owner.is_library or self._out.can_read(field, ("it", holder))

    def field(self, field: UserField, owner: tuple[str, StaticType], datum: Datum) -> None:
        if len(self.lines) >= _MOST or not self._is_checked(field, datum, owner[1]):
            return
        actual, type = self._out.read(field, owner)
        if (
            datum.type.kind == "int"
            and actual.endswith(".getStatusCode()")
            and type.primitive is None
        ):
            actual, type = f"{actual[:-2]}Value()", types.INT  # `ResponseEntity` before Spring 6
        self.holds(actual, type, datum, field.name)
