"""Writing a test's statements: variables, calls, and reflection for what it cannot name."""

import re
from collections.abc import Sequence, Set
from dataclasses import replace
from functools import cache
from pathlib import Path

from covanalyze.ir.data import Datum
from covanalyze.ir.types import NONE
from covanalyze.languages.java import library
from covanalyze.languages.java.emit import throwing
from covanalyze.languages.java.emit.throwing import Throws
from covanalyze.languages.java.emit.type_names import Blocked, TypeNames
from covanalyze.languages.java.inputs import factories, unconstructed
from covanalyze.languages.java.inputs.factories import SubclassFactory
from covanalyze.languages.java.inputs.preparing import PreparedFactory, Step
from covanalyze.languages.java.library.factories import Factory
from covanalyze.languages.java.program import (
    ir_types,
    missing,
    overloads,
    overrides,
    signatures,
    types,
    visibility,
)
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.types import OBJECT, StaticType
from covanalyze.languages.java.program.units import CompilationUnit
from covanalyze.symbolic.modes.simplest import simplest

SIMPLE = ("bool", "int", "float", "str", "enum", "none")
# A variable of one of these names would hide a package, or is no name at all.
_RESERVED = """result error java javax org com net io abstract assert boolean break byte case catch
char class const continue default do double else enum extends false final finally float for goto if
implements import instanceof int interface long native new null package private protected public
return short static strictfp super switch synchronized this throw throws transient true try void
volatile while _"""
# A variable is named after the last words of a class name that is longer.
_LONGEST_NAME = 20
_HELPER_THROWS: dict[str, Throws] = {
    "invoke": "Throwable",
    "construct": "Throwable",
    unconstructed.NAME: "Exception",
}


@cache
def _helpers() -> dict[str, str]:
    text = Path(__file__).with_name("helpers.java").read_text("utf-8")
    parts = re.split(r"(?m)^// helper: (\w+)\n", text)
    return {name: body.strip() for name, body in zip(parts[1::2], parts[2::2], strict=True)}


def as_statement(call: str) -> str:
    """A cast is no statement."""
    return f"{call};" if call[0] != "(" else f"{{ Object ignored = {call}; }}"


class ScriptWriter(TypeNames):
    """The objects at the `kept` paths get a variable each, which `places` then has."""

    def __init__(self, unit: CompilationUnit, kept: Set[str] = frozenset()) -> None:
        super().__init__(unit)
        self.statements: list[str] = []
        # What must run before any class is mocked.
        self.prelude: list[str] = []
        self.kept = kept
        # Making an object may call a mocked static method, which must not happen inside `when`.
        self.declares_objects = False
        # The paths among the `places` that hold a mock.
        self.mocks: set[str] = set()
        self.places: dict[str, tuple[str, StaticType]] = {}
        self._helpers: dict[str, None] = {}
        self._declared: set[str] = set()
        self._taken = {*_RESERVED.split(), unit.package.partition(".")[0]}

    def helpers(self) -> tuple[str, ...]:
        """Ask before `imports`, to which they add."""
        named = r"(?<![\w.\"])[A-Z][a-z]\w+(?=[.<\[(,]| \w+ ?[=;,):(]| \{|\)|$)"
        texts = (re.sub(named, self._unhidden, _helpers()[it]) for it in self._helpers)
        return tuple(map(self.shortened, texts))

    def _unhidden(self, word: re.Match[str]) -> str:
        """A class of the project may hide one of `java.lang`."""
        return self.lang(word[0]) if library.find_class(f"java.lang.{word[0]}") else word[0]

    def need(self, *helpers: str) -> None:
        self._helpers |= dict.fromkeys(helpers)
        self.may_throw(*(_HELPER_THROWS.get(each, "") for each in helpers))

    def can_write(self, datum: Datum) -> bool:
        """A test does not reach into a dependency for a constant or a class."""
        cls = datum.type.cls
        if isinstance(datum.value, StaticType):
            return self.can_name(datum.value)
        enum = cls.enum if isinstance(cls, UserClass) and cls.compiled else None
        return enum is None or datum.type.kind != "enum" or self.can_name(types.of_class(enum))

    def is_untyped(self, datum: Datum) -> bool:
        if isinstance(ir_types.class_of(datum.type), UserClass) and datum.type.kind != "array":
            return not self.can_name(ir_types.static_of(datum.type))
        # The compiler might not infer an item's type arguments from those of its collection.
        is_nested = any(map(_may_be_raw, datum.items))
        return datum.type.kind != "array" and (is_nested or any(map(self.is_untyped, datum.items)))

    def variable(self, hint: str) -> str:
        first, *rest = re.findall(r"[\w$]+", hint.rpartition(".")[2]) or ["value"]
        # `URIBuilder` gives `uriBuilder`.
        name = re.sub(r"^[A-Z]+(?=[A-Z][a-z])|^.", lambda it: it[0].lower(), first)
        name = first.lower() if first.isupper() else name
        name += "".join(word[0].upper() + word[1:] for word in rest)
        numbered = (f"{name}{number}" for number in range(2, len(self._taken) + 3))
        chosen = next(each for each in (name, *numbered) if each not in self._taken)
        self._taken.add(chosen)
        return chosen

    def reserve(self, *names: str) -> None:
        """They are the test class's fields, which a local variable must not hide."""
        self._taken.update(names)
        self._declared.update(names)

    def declare(self, type: StaticType, hint: str, value: str) -> str:
        if value in self._declared or value.endswith(".class"):
            return value
        name = self.variable(hint)
        self._declared.add(name)
        self.statements.append(f"{self.declared_name(type)} {name} = {value};")
        return name

    def type_for(self, datum: Datum) -> StaticType:
        """The type of a variable that holds it."""
        own = self.nameable(ir_types.static_of(datum.type))
        if datum.type.kind not in ("list", "set", "dict") or not own.cls:
            return own
        args = tuple(ir_types.static_of(each) for each in datum.type.args)
        held = (it for it in enumerate(datum.items) if it[1].type.kind != "none")
        fits = (
            types.is_subtype(ir_types.static_of(it.type), args[at % len(args)]) for at, it in held
        )
        is_typed = len(args) == len(types.variables_of(own.cls)) and not self.is_untyped(datum)
        return replace(own, args=args) if is_typed and all(fits) else own

    def value(self, datum: Datum, path: str = "") -> str:
        if path in self.places:
            return self.places[path][0]
        if isinstance(datum.factory, Factory) and datum.factory.member:
            self.may_throw(throwing.of_member(datum.factory.member))
        text = super().value(datum, path)
        if self.declares_objects and datum.type.kind == "object" and path not in self.kept:
            return self.declare(self.type_for(datum), self.hint(self.type_for(datum), path), text)
        if path and path in self.kept and datum.type.kind not in (*SIMPLE, "mock"):
            type = self.type_for(datum)
            self.places[path] = self.declare(type, self.hint(type, path), text), type
            return self.places[path][0]
        return text

    def hint(self, type: StaticType, path: str) -> str:
        """What to name a variable after: a parameter or field, or else the class."""
        last = re.sub(r"\[[^\]]*\]$", "", path).rpartition(".")[2]
        is_named = re.fullmatch(r"\w+", last) and not re.fullmatch(r"this|part\d+|\w", last)
        return last if is_named and not path.endswith("]") else short_name(type)

    def cast(self, text: str, known: StaticType, wanted: StaticType, to_read: bool = False) -> str:
        if types.is_subtype(known.erased, wanted.erased):
            return text
        return f"(({(self.read_only_name if to_read else self.type_name)(wanted)}) {text})"

    # Members

    def check_reflection(self, cls: object) -> None:
        if isinstance(cls, UserClass) and (name := missing.in_signatures(cls)):
            raise Blocked(f"{cls.name} needs {name}, which is not on the class path")

    def _is_visible(self, member: UserMethod | UserField) -> bool:
        private = isinstance(member, UserMethod) and member.private
        owner = member.owner
        owner = owner.outer if owner.base and owner.outer and not owner.site else owner
        return not private and visibility.is_visible(member.modifiers, owner, self.package)

    def can_call(self, method: UserMethod, through: StaticType | None = None) -> bool:
        """A public method of a hidden class can be called `through` a subclass that is not."""
        if method.owner.base and not any(each.name == method.simple for each in _inherited(method)):
            return False
        is_inherited = through and "public" in method.modifiers and self.can_name(through)
        return bool(is_inherited or self._is_visible(method)) and all(
            map(self.can_name, method.formal_types)
        )

    def call(self, method: UserMethod, texts: Sequence[str], items: Sequence[Datum]) -> str:
        owner = types.of_class(method.owner)
        if method.constructor and (method.owner.abstract or method.owner.enum):
            return self._through_subclass(method, texts, items)
        receiver = ir_types.static_of(items[0].type) if method.has_receiver else None
        hidden = receiver and not types.is_subtype(self.nameable(receiver), owner)
        inherited = method.private and receiver and receiver.cls is not method.owner
        if (
            self.can_call(method, receiver)
            and not inherited
            and not (hidden and not method.owner.base)
        ):
            if name := missing.in_overloads(method):
                raise Blocked(f"{method.owner.name} needs {name}, which is not on the class path")
            self.may_throw(throwing.of_member(method))
            if receiver:
                holder = self.nameable(receiver)
                self.may_throw(throwing.of_call(holder, method.simple, len(method.formals)))
            return super().call(method, texts, items)
        self.check_reflection(method.owner)
        static_types = list(method.formal_types)
        if method.constructor and len(texts) > len(static_types) and method.owner.outer:
            static_types.insert(0, types.of_class(method.owner.outer))
        where = f"{texts[0]}.getClass()" if method.owner.base else self.class_literal(owner)
        listed = (
            f"new {self.lang('Class')}<?>[] {{{', '.join(map(self.class_literal, static_types))}}}"
        )
        passed = list(texts[method.has_receiver :])
        if len(passed) == 1 and items[-1].type.kind in ("array", "none"):
            passed = [f"(Object) {passed[0]}"]
        if method.constructor:
            self.need("construct")
            text = f"construct({', '.join([where, listed, *passed])})"
        else:
            self.need("invoke")
            this = texts[0] if method.has_receiver else "null"
            if not (method.has_receiver or method.static):
                this = f"new {self.class_name(owner)}()"
            name = f'"{method.simple}"'
            text = f"invoke({', '.join([where, name, listed, this, *passed])})"
        result = OBJECT if method.result.kind == "void" else self.nameable(method.result)
        return text if result == OBJECT else f"(({self.type_name(result)}) {text})"

    def _through_subclass(
        self, constructor: UserMethod, texts: Sequence[str], items: Sequence[Datum]
    ) -> str:
        """An abstract class's constructor runs for an anonymous subclass."""
        cls = constructor.owner
        abstract = factories.abstract_methods(cls)
        if abstract is None or constructor not in factories.extensible(cls):
            raise Blocked(f"{cls.name} cannot be instantiated")
        factory = SubclassFactory(cls, constructor, abstract)
        results = [it.result for it in factory.valued]
        more = [
            simplest(it.primitive) if it.kind == "primitive" and it.primitive else Datum(NONE)
            for it in results
        ]
        return self.extended(factory, [*texts, *map(self.value, more)], [*items, *more])

    def prepared(self, factory: PreparedFactory, datum: Datum, path: str) -> str:
        if factory.finish:
            assert isinstance(factory.base, UserMethod)
            for each in (*factory.steps, factory.finish):
                assert isinstance(each, UserMethod)
                on_builder = throwing.of_call(factory.base.result, each.simple, len(each.formals))
                self.may_throw(throwing.of_member(each), on_builder)
            return super().prepared(factory, datum, path)
        made = self.base(factory, datum, path)
        texts = [""] * factory.taken + self.parts(datum, path, factory.taken)
        type = self.nameable(types.of_class(factory.cls))
        name = self.declare(type, self.hint(type, path), made)
        for step, where in factory.slices():
            self.take_step(factory.cls, name, step, texts[where], datum.items[where])
        return name

    def take_step(
        self, cls: UserClass, name: str, step: Step, texts: Sequence[str], items: Sequence[Datum]
    ) -> None:
        """One step of a `PreparedFactory`, on the object in the variable `name`."""
        if isinstance(step, UserField):
            owner = name, self.nameable(types.of_class(cls))
            self.statements.append(self.assign(step, owner, texts[0]))
        else:
            text = self.call(step, [name, *texts], [Datum(cls.type), *items])
            self.statements.append(as_statement(text))

    def extended(
        self, factory: SubclassFactory, texts: Sequence[str], items: Sequence[Datum]
    ) -> str:
        """An object that a method gives is made once, so that it is the same each time."""
        members = [factory.first, *(each.target for each in factory.abstract)]
        for each in (it for it in members if isinstance(it, UserMethod)):
            if not (self._is_visible(each) or "protected" in each.modifiers):
                raise Blocked(f"{factory.cls.name} cannot be extended by a test")
        if factory.first:
            self.may_throw(throwing.of_member(factory.first))
        texts = list(texts)
        for at, signature in enumerate(factory.valued, factory.taken):
            if items[at].type.kind not in SIMPLE:
                type = self.nameable(ir_types.static_of(items[at].type))
                texts[at] = self.declare(type, f"{signature.name} result", texts[at])
        return super().extended(factory, texts, items)

    def without_constructor(self, type: StaticType, fields: Sequence[str]) -> str:
        self.need(unconstructed.NAME)
        text = super().without_constructor(type, fields)
        return text if self.can_name(type) else self.cast(text, OBJECT, self.nameable(type))

    def static_field(self, field: UserField) -> str:
        text, type = self.read(field, None)
        return self.cast(text, type, self.nameable(field.declared))

    def _holder(self, field: UserField, owner: tuple[str, StaticType] | None) -> str | None:
        """What stands before the dot, if the test can use the field directly."""
        if not self._is_visible(field) or field.owner.base:
            return None
        declaring = types.of_class(field.owner)
        if owner is None:
            return self.class_name(declaring)
        cls = owner[1].cls
        if isinstance(cls, UserClass) and cls.find_field(field.name, private=True) is field:
            return owner[0]
        return f"(({self.type_name(declaring)}) {owner[0]})"

    def _reflected(self, field: UserField, owner: tuple[str, StaticType] | None) -> str:
        """The arguments by which `getField` and `setField` find it."""
        self.need("field")
        if owner and not self._may_be_hidden(field, owner[1]):
            return f'{owner[0]}, "{field.name}"'
        if (field.owner.site or field.owner.base) and owner:
            return f'{owner[0]}, "{field.name}"'
        where = self.class_literal(types.of_class(field.owner))
        return f'{where}, {owner[0] if owner else "null"}, "{field.name}"'

    def _may_be_hidden(self, field: UserField, holder: StaticType) -> bool:
        """Whether a search from the object's own class up may meet another field of its name."""
        if any(it.name == field.name and it is not field for it in self._of_unnamed):
            return True
        cls = holder.cls
        is_nearest = (
            isinstance(cls, UserClass) and cls.find_field(field.name, private=True) is field
        )
        return not (is_nearest or field in self._of_unnamed)

    def read(
        self, field: UserField, owner: tuple[str, StaticType] | None
    ) -> tuple[str, StaticType]:
        """An expression for the field, and the type that the compiler gives it."""
        if holder := self._holder(field, owner):
            return f"{holder}.{field.name}", self.nameable(field.declared)
        if owner and (getter := self.getter(field, owner[1])):
            self.may_throw(throwing.of_member(getter))
            return f"{owner[0]}.{getter.simple}()", self.nameable(getter.result)
        self.need("getField")
        return f"getField({self._reflected(field, owner)})", OBJECT

    def getter(self, field: UserField, holder: StaticType) -> UserMethod | None:
        cls, method = holder.cls, field.owner.getters.get(field.name)
        if not (method and isinstance(cls, UserClass) and self.can_call(method, holder)):
            return None
        return method if overrides.implementation(cls, method.called) is method else None

    def can_read(self, field: UserField, owner: tuple[str, StaticType]) -> bool:
        """Without reflection."""
        return bool(self._holder(field, owner) or self.getter(field, owner[1]))

    def assign(self, field: UserField, owner: tuple[str, StaticType] | None, value: str) -> str:
        holder = self._holder(field, owner)
        if holder and self.can_name(field.declared) and not field.final:
            may_hold_raw = value != "null" and any(each.args for each in field.declared.args)
            is_reflected = re.search(r"\b(construct|invoke|getField)\(", value)
            if may_hold_raw or (is_reflected and field.declared.reference):
                value = f"({self.type_name(field.declared)}) {value}"
            return f"{holder}.{field.name} = {value};"
        self.need("setField")
        return f"setField({self._reflected(field, owner)}, {value});"


def short_name(type: StaticType) -> str:
    """What to name a variable after: `DefaultTokenServiceImpl` gives `TokenService`."""
    simple = type.simple.rpartition(".")[2].strip("[]")
    words = re.split(r"(?<=[a-z0-9])(?=[A-Z])", simple.removesuffix("Impl") or simple)
    while len(words) > 1 and len("".join(words)) > _LONGEST_NAME:
        words.pop(0)
    return "".join(words)


def _may_be_raw(datum: Datum) -> bool:
    """Whether it is a mock or a lambda of a generic type, or an object of one outside the JDK."""
    if datum.type.kind not in ("object", "mock", "code") or isinstance(datum.value, StaticType):
        return False
    cls = ir_types.static_of(datum.type).cls
    is_own = isinstance(cls, UserClass) or datum.type.kind != "object"
    return bool(cls and is_own and types.variables_of(cls))


def _inherited(method: UserMethod) -> list[signatures.Signature]:
    return overloads.methods_of(method.owner.supertypes[0], method.simple)
