"""The values that a builder gathers, and the members that it has for them."""

from collections.abc import Iterable, Iterator, Sequence

from covanalyze.languages.java.program import lombok
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.data_classes import object_methods, writing
from covanalyze.languages.java.program.data_classes.singulars import Singular
from covanalyze.languages.java.program.data_classes.writing import Written, method
from covanalyze.languages.java.program.names import formal_name
from covanalyze.languages.java.syntax.tree import Syntax

# Between these versions, a builder's setters began to heed other libraries' non-null annotations.
_LAST_LENIENT, _FIRST_STRICT = (1, 18, 24), (1, 18, 30)


class Slot:
    """One value. `source` is the name of the field or parameter that it is for."""

    def __init__(
        self, cls: UserClass, declaration: Syntax, source: str, name: str, type: str, default: bool
    ) -> None:
        self._cls = cls
        self._declaration = declaration
        self._marks = lombok.marks(declaration, cls.unit)
        self.source = source
        self.name = name
        self.type = type
        self.has_default = default
        # The builder's field that holds it.
        self.held = f"{name}$value" if default else name
        gathered, written = self._marks.get("Singular"), declaration.get("type")
        self.singular = (
            Singular(cls, name, written, gathered) if gathered is not None and written else None
        )

    @property
    def shown(self) -> dict[str, str]:
        """The builder's fields that its `toString` shows, each with its type."""
        return self.singular.fields if self.singular else {self.held: self.type}

    @property
    def fields(self) -> dict[str, str]:
        return ({f"{self.name}$set": "boolean"} if self.has_default else {}) | self.shown

    def setter(self, prefix: str) -> str:
        return self._cls.lombok.joined(prefix, self.name)

    def null_check(self, name: str) -> str | None:
        return writing.null_check(self._cls, self._declaration, self.type, name)

    def _setter_check(self) -> str | None:
        check, version = self.null_check(self.name), self._cls.lombok.version
        if not check or "NonNull" in self._marks or (version and version >= _FIRST_STRICT):
            return check
        if version and version <= _LAST_LENIENT:
            return ""
        return f"covanalyze.Unspecified.mayRefuseNull({self.name});"

    def methods(self, own: Written, head: str, prefix: str, ending: str) -> Iterator[str]:
        """`head` has their modifiers and result type, and `ending` returns the builder."""
        name = self.name
        if self.singular:
            yield from self.singular.methods(head, prefix, ending)
        elif not own.has(self.setter(prefix)):
            yield method(
                f"{head} {self.setter(prefix)}({self.type} {name})",
                self._setter_check(),
                f"this.{self.held} = {name};",
                f"this.{name}$set = true;" * self.has_default,
                ending,
            )

    def result(self, builder: str) -> tuple[str | None, str]:
        """Statements to run first, and then an expression for the value to build with."""
        local, held = f"{self.name}$built", f"{builder}.{self.held}"
        if self.singular:
            return self.singular.collected(builder, local), local
        if not self.has_default:
            return "", held
        default = f"{local} = {self._cls.simple}.$default${self.source}();"
        return f"{self.type} {local} = {held}; if (!{builder}.{self.name}$set) {default}", local

    @property
    def is_computed(self) -> bool:
        """Whether `toBuilder` gets it from a method."""
        return bool(lombok.text(self._marks.get("Builder.ObtainVia", {}), "method"))

    def obtained(self, instance: str) -> str:
        """How `toBuilder` reads it."""
        via = self._marks.get("Builder.ObtainVia", {})
        if not self.is_computed:
            return f"{instance}.{lombok.text(via, 'field', self.source)}"
        if via.get("isStatic") == "true":
            return f"{self._cls.simple}.{lombok.text(via, 'method')}({instance})"
        return f"{instance}.{lombok.text(via, 'method')}()"


def of_fields(cls: UserClass) -> list[Slot]:
    return [
        Slot(
            cls,
            field.declaration,
            field.name,
            cls.lombok.without_prefix(field.name, field.lombok) or field.name,
            writing.field_type(field),
            field.builder_default is not None,
        )
        for field in writing.assignable_fields(cls)
    ]


def of_parameters(cls: UserClass, formals: Iterable[Syntax]) -> list[Slot]:
    return [
        Slot(cls, each, formal_name(each), formal_name(each), writing.declared_type(each), False)
        for each in formals
        if each.kind in ("formal_parameter", "spread_parameter")
    ]


def missing_fields(builder: UserClass, slots: Iterable[Slot]) -> Iterator[str]:
    """The declarations of those that the user has not written."""
    taken = {field.name for field in builder.written_fields}
    for name, type in {k: v for slot in slots for k, v in slot.fields.items()}.items():
        if name not in taken:
            yield f"private {type} {name};"


def to_string(builder: UserClass, slots: Sequence[Slot], chained: bool = False) -> str:
    parts = [object_methods.Part(k, k, v) for slot in slots for k, v in slot.shown.items()]
    known = all(slot.singular.known for slot in slots if slot.singular)
    return object_methods.to_string(builder, parts if known else None, chained)


def defaults(cls: UserClass) -> Iterator[str]:
    """The methods into which Lombok moves the initializers of `@Builder.Default` fields."""
    for field in writing.data_fields(cls):
        if field.builder_default:
            type = writing.field_type(field)
            body = f"{type} $value = {field.builder_default.text}\n; return $value;"
            yield method(f"private static {type} $default${field.name}()", body)
