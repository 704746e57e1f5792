"""Unparsing: values as Java expressions."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from covanalyze.ir.data import Datum
from covanalyze.languages.java import library
from covanalyze.languages.java.inputs import factories, preparing, unconstructed
from covanalyze.languages.java.inputs.preparing import PreparedFactory
from covanalyze.languages.java.program import ir_types, overloads, types
from covanalyze.languages.java.program.class_literals import LiteralFactory
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import OUTER, UserMethod
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics import stubs
from covanalyze.languages.java.syntax import literals
from covanalyze.tables.source_text import OTHERS_ARE_DEFAULTS

_SUFFIXES = {"long": "{}L", "short": "(short) {}", "byte": "(byte) {}", "int": "{}"}
_MOCK_MAKERS = {stubs.STATICS: "mockStatic", stubs.CONSTRUCTION: "mockConstruction"}

# Of an object with more fields, those that hold null, zero or false are left out.
_MOST_SHOWN_IN_FULL = 12


# What a report shows for a part of a result that is not known.
UNKNOWN_PART = "any()"


class Verbatim(NamedTuple):
    """As a datum's value: an expression that stands for it, and has its type."""

    text: str


def scalar(datum: Datum) -> str:
    """A box is written as its primitive."""
    name, value = datum.type.name, datum.value
    type = library.UNBOXED.get(name) or library.PRIMITIVES.get(name, datum.type)
    if type.kind == "bool":
        return "true" if value else "false"
    if type.kind == "float":
        return literals.write_float(float(value), type.single)
    if type.kind == "str":
        return literals.write_text(value)
    if type.name == "char":
        return literals.write_text(chr(value), "'")
    for limit, end in ((type.low, "MIN"), (type.high, "MAX")):
        if limit is not None and type.name in ("int", "long") and abs(value - limit) < 3:
            offset = f" {'+' if value > limit else '-'} {abs(value - limit)}" * (value != limit)
            return f"{library.BOXES[type.name].name}.{end}_VALUE{offset}"
    return _SUFFIXES[type.name].format(value)


def is_overloaded(method: UserMethod) -> bool:
    owner = method.owner
    if method.constructor:
        others = overloads.constructors(owner)
    else:
        others = overloads.methods_of(types.own_type(owner), method.simple)
    count = len(method.formals)
    return sum(each.takes(count) for each in others) > 1 or not types.in_sight(owner)


def _defies_inference(method: UserMethod) -> bool:
    """Whether rows may mix classes for a type variable that the compiler takes as one class."""
    variables = [*method.variables.values(), *method.owner.variables.values()]
    simple = (types.STRING, types.INT.boxed)
    return any(ir_types.witness(each) not in simple for each in variables)


def _declared_fields(datum: Datum) -> list[tuple[str, Datum]]:
    """In the order declared, without what only the runtime sees."""
    cls, held = datum.type.cls, dict(datum.fields)
    order = cls.instance_fields if isinstance(cls, UserClass) else held
    return [(name, held[name]) for name in order if name in held and name[0] != "$"]


def shown_fields(datum: Datum) -> list[tuple[str, Datum]]:
    fields = _declared_fields(datum)
    if len(fields) <= _MOST_SHOWN_IN_FULL:
        return fields
    return [(name, it) for name, it in fields if not _is_default(it)] or fields[:1]


def _is_default(datum: Datum) -> bool:
    return datum.type.kind == "none" or (datum.type.name in library.PRIMITIVES and not datum.value)


def _plain_constructor(cls: UserClass) -> tuple[UserMethod, list[str]] | None:
    """One that does nothing but store each argument in a field, with those fields in order."""
    if (
        cls.compiled
        or cls.inner
        or cls.site
        or cls.supertypes[0].simple not in ("Object", "Record")
    ):
        return None
    if any(field.value for field in cls.instance_fields.values()):
        return None
    for method in cls.constructors:
        body = method.node.get("body")
        steps = ["".join(each.shown.split()) for each in body.children] if body else [""]
        names = method.formal_names
        expected = [] if method.compact else [f"this.{name}={name};" for name in names]
        fields = cls.instance_fields
        declared = {name: field.declared for name, field in fields.items()}
        alike = declared == dict(zip(names, method.formal_types, strict=True))
        if alike and sorted(steps) == sorted(expected) and not method.private:
            return method, names
    return None


class Unparser:
    """Writes for `package`, with no imports. `path` is the expression that reaches an input."""

    def __init__(self, package: str) -> None:
        self.package = package

    def jdk_name(self, qualified: str) -> str:
        package, _, simple = qualified.rpartition(".")
        return simple if package == "java.lang" else qualified

    def class_name(self, type: StaticType) -> str:
        cls = type.cls
        if isinstance(cls, UserClass):
            return cls.name if cls.package == self.package else cls.qualified
        return self.jdk_name(type.name) if cls else type.name

    def type_name(self, type: StaticType) -> str:
        """Of its erasure."""
        type = type.erased
        if type.kind == "array":
            return f"{self.type_name(type.element)}[]"
        return type.name if type.kind == "primitive" else self.class_name(type)

    def is_untyped(self, datum: Datum) -> bool:
        """Whether it is written as an expression of some wider type, and so needs a cast."""
        return False

    def value(self, datum: Datum, path: str = "") -> str:
        kind, factory = datum.type.kind, datum.factory
        if isinstance(datum.value, Verbatim):
            return datum.value.text
        if kind in ("bool", "int", "float", "str"):
            return scalar(datum)
        if kind == "none":
            return "null"
        if kind in ("any", "input"):
            return datum.value or UNKNOWN_PART
        if kind == "array":
            return self.array(datum, path)
        if kind == "enum":
            return self.enum_constant(datum)
        if kind == "mock":
            return self.mock(datum, path)
        if kind == "raise":
            passed = f"({', '.join(map(self.value, datum.items))})" if factory else ""
            return f"throws {datum.type.name.rpartition('.')[2]}{passed}"
        if isinstance(factory, factories.ConstantFactory):
            return self.static_field(factory.field)
        if isinstance(factory, UserMethod):
            return self.made(factory, datum.items, path)
        if isinstance(factory, PreparedFactory):
            return self.prepared(factory, datum, path)
        if isinstance(factory, factories.SubclassFactory):
            return self.extended(factory, self.parts(datum, path), datum.items)
        if isinstance(factory, unconstructed.UnconstructedFactory):
            pairs = zip(factory.locals_in, datum.items, strict=True)
            listed = [f'"{name}", {self.value(item, f"{path}.{name}")}' for name, item in pairs]
            return self.without_constructor(types.of_class(factory.cls), listed)
        if isinstance(factory, LiteralFactory):
            return self.class_literal(factory.named)
        if isinstance(datum.value, UserField):
            return self.static_field(datum.value)
        if kind == "code":
            is_class = isinstance(datum.value, StaticType)
            return self.class_literal(datum.value) if is_class else datum.value
        names = [f".{each.name}" for each in factory.parameters] if factory else []
        steps = iter(names or [f"[{index}]" for index in range(len(datum.items))])
        own = library.unparse(
            datum, lambda it: self.value(it, path + next(steps, "")), self.jdk_name
        )
        return own or self._result(datum)

    def parts(self, datum: Datum, path: str, start: int = 0) -> list[str]:
        """The arguments of an object's factory, from this one on."""
        assert datum.factory is not None
        pairs = list(zip(datum.factory.locals_in, datum.items, strict=True))
        return [self.value(item, f"{path}.{name}") for name, item in pairs[start:]]

    def array(self, datum: Datum, path: str) -> str:
        type = ir_types.static_of(datum.type)
        return f"new {self.type_name(type)} {self._braces(datum, type, path)}"

    def _braces(self, datum: Datum, type: StaticType, path: str) -> str:
        def item(index: int, each: Datum) -> str:
            if each.type.kind == "array" and ir_types.static_of(each.type) == type.element:
                return self._braces(each, type.element, f"{path}[{index}]")
            if type.element.name in ("byte", "short"):
                return str(each.value)
            text = self.value(each, f"{path}[{index}]")
            return self.argument(text, each, type.element, exact=False)

        return "{" + ", ".join(item(*pair) for pair in enumerate(datum.items)) + "}"

    def enum_constant(self, datum: Datum) -> str:
        cls = datum.type.cls
        if isinstance(cls, UserClass) and cls.enum:
            return self.static_field(cls.enum.own_fields[datum.value])
        return f"{self.type_name(ir_types.static_of(datum.type))}.{datum.value}"

    def static_field(self, field: UserField) -> str:
        return f"{self.class_name(types.of_class(field.owner))}.{field.name}"

    def mock(self, datum: Datum, path: str) -> str:
        maker = _MOCK_MAKERS.get(datum.type.name, "mock")
        return datum.value or f"{maker}({self.type_name(ir_types.static_of(datum.type))}.class)"

    def argument(self, text: str, datum: Datum, declared: StaticType, exact: bool) -> str:
        """`exact` gives it the parameter's own type, so that no other overload can be meant."""
        if declared.kind == "primitive" or not (exact or self.is_untyped(datum)):
            return text
        is_box = datum.type.kind in ("bool", "int", "float")
        own = ir_types.static_of(datum.type) if datum.type.kind != "none" else types.NULL_TYPE
        if is_box:
            text = f"{own.simple}.valueOf({text})"
        generic = isinstance(own.cls, library.JdkClass) and own.cls.type_parameters
        if own.name == declared.erased.name and not generic:
            return text
        return f"({self.type_name(declared)}) {text}"

    def arguments(self, method: UserMethod, texts: Sequence[str], items: Sequence[Datum]) -> str:
        overloaded, last = is_overloaded(method) or _defies_inference(method), len(texts) - 1
        return ", ".join(
            self.argument(
                text,
                item,
                declared,
                overloaded or (method.called.varargs and at == last and item.type.kind == "none"),
            )
            for at, (text, item, declared) in enumerate(
                zip(texts, items, method.formal_types, strict=True)
            )
        )

    def made(self, factory: UserMethod, items: Sequence[Datum], path: str) -> str:
        pairs = zip(factory.locals_in, items, strict=True)
        return self.call(
            factory, [self.value(item, f"{path}.{name}") for name, item in pairs], items
        )

    def call(self, method: UserMethod, texts: Sequence[str], items: Sequence[Datum]) -> str:
        """`texts` are those of its parameters, the receiver included."""
        hidden = len(texts) - len(method.formals)
        listed = self.arguments(method, texts[hidden:], items[hidden:])
        if method.constructor:
            raw = is_overloaded(method) or _defies_inference(method) or method.owner.inner
            diamond = "<>" if method.owner.variables and not raw else ""
            if OUTER in method.locals_in:
                return f"{texts[0]}.new {method.simple}{diamond}({listed})"
            return f"new {self.class_name(method.result)}{diamond}({listed})"
        owner = texts[0] if hidden else self.class_name(types.of_class(method.owner))
        if not (hidden or method.static):
            owner = f"new {owner}()"
        return f"{owner}.{method.simple}({listed})"

    def base(self, factory: PreparedFactory, datum: Datum, path: str) -> str:
        """The object or its builder, before any step."""
        items = datum.items[: factory.taken]
        return Unparser.value(self, Datum(datum.type, items=items, factory=factory.base), path)

    def prepared(self, factory: PreparedFactory, datum: Datum, path: str) -> str:
        made = self.base(factory, datum, path)
        texts = [""] * factory.taken + self.parts(datum, path, factory.taken)
        is_bare = isinstance(factory.base, UserMethod) and factory.base in factories.initializable(
            factory.cls
        )
        for is_field, steps in groupby(factory.slices(), lambda it: isinstance(it[0], UserField)):
            listed = [
                f'"{step.name}", {texts[where][0]}'
                if isinstance(step, UserField)
                else f"{step.simple}({self.arguments(step, texts[where], datum.items[where])})"
                for step, where in steps
            ]
            if factory.finish:
                made = ".".join([made, *listed])
            elif is_field:
                made = f"{preparing.INJECT}({made}, {', '.join(listed)})"
            elif is_bare:
                made = made.replace("<>(", "(", made.partition("(")[0].endswith("<>"))
                made += " {{ " + " ".join(f"{each};" for each in listed) + " }}"
            else:
                calls = " ".join(f"it.{each};" for each in listed)
                made = f"{preparing.PREPARE}({made}, it -> {{ {calls} }})"
            is_bare = False
        return f"{made}.{factory.finish.simple}()" if factory.finish else made

    def extended(
        self, factory: factories.SubclassFactory, texts: Sequence[str], items: Sequence[Datum]
    ) -> str:
        given = dict(zip(factory.valued, texts[factory.taken :], strict=True))
        members = []
        for each in factory.abstract:
            static_types = [each.result, *each.parameters]
            if not factory.cls.variables:  # a raw type has only erased members
                static_types = [factory.seen(factory.cls, each, type) for type in static_types]
            result, *taken = (
                "void" if it.kind == "void" else self.type_name(it) for it in static_types
            )
            listed = ", ".join(f"{type} p{at}" for at, type in enumerate(taken))
            body = f"return {given[each]};" if each in given else ""
            if isinstance(each.target, library.JdkMember):
                body = "throw new UnsupportedOperationException();"
            members.append(
                f"public {result} {each.name}({listed}) {{ {body} }}".replace("{  }", "{}")
            )
        own = slice(factory.taken)
        listed = self.arguments(factory.first, texts[own], items[own]) if factory.first else ""
        name = self.class_name(types.of_class(factory.cls))
        return f"new {name}({listed}) {{ {' '.join(members)} }}"

    def without_constructor(self, type: StaticType, fields: Sequence[str]) -> str:
        return f"{unconstructed.NAME}({', '.join([self.class_literal(type), *fields])})"

    def class_literal(self, type: StaticType) -> str:
        return f"{self.type_name(type)}.class"

    def _result(self, datum: Datum) -> str:
        cls, fields = datum.type.cls, dict(shown_fields(datum))
        plain = _plain_constructor(cls) if isinstance(cls, UserClass) else None
        if plain and set(plain[1]) == set(fields):
            return self.made(plain[0], [fields[name] for name in plain[1]], "")
        name = datum.type.name
        if isinstance(cls, UserClass) and cls.base:
            name = cls.base.simple
        parts = [self.value(held) for key, held in datum.fields if key == library.CONTENTS]
        parts += [f"{key}={self.value(held)}" for key, held in fields.items()]
        if len(fields) < len(_declared_fields(datum)):
            parts.append(OTHERS_ARE_DEFAULTS)
        return f"{name}({', '.join(parts)})"
