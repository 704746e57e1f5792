"""The JDK's classes and signatures, read from `jdk.txt` (written by `tools/JdkSignatures.java`)."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from covanalyze.ir.program import Class, Field, Function, Global
from covanalyze.ir.types import ANY, NONE, Type, union
from covanalyze.languages.java.library import factories
from covanalyze.languages.java.library.effects import OUTSIDE, READS, Effect, effect_of
from covanalyze.languages.java.library.kinds import INT, PRIMITIVES, STRING
from covanalyze.symbolic.unknowns import constant
from covanalyze.symbolic.values import Value

_TOKEN = re.compile(r"[\w.$]+|\[\]|[<>,]")
# What a proof may still assume of a library object whose state has been havocked.
_INTERNAL_FIELDS = {
    "$text": Field(STRING, settable=False),
    "$index": Field(INT, settable=False),
    "$last": Field(INT, settable=False),
    "$message": Field(union(STRING, NONE), final=True, settable=False),
    "$name": Field(STRING, final=True, settable=False),
    "$ordinal": Field(INT, final=True, settable=False),
}


class TypeName(NamedTuple):
    """`name` is a primitive, `void`, a type variable or a qualified class. A wildcard stands as
    its bound, and a bare `?` as `java.lang.Object`."""

    name: str
    args: tuple["TypeName", ...] = ()
    dimensions: int = 0

    def substituted(self, given: Mapping[str, "TypeName"]) -> "TypeName":
        if self.name in given:
            value = given[self.name]
            return value._replace(dimensions=value.dimensions + self.dimensions)
        return self._replace(args=tuple(arg.substituted(given) for arg in self.args))


@dataclass(frozen=True, eq=False)
class JdkMember:
    """A method, or a constructor (named `new`, static, and returning its class).

    `key` is the name with the erased parameters, as in `indexOf(String,int)`. `bounds` gives the
    erasure of each of its own `type_parameters`. With `varargs`, the last parameter is an array.
    """

    owner: "JdkClass"
    name: str
    key: str
    parameters: tuple[TypeName, ...]
    returns: TypeName
    type_parameters: tuple[str, ...]
    bounds: tuple[TypeName, ...]
    static: bool
    abstract: bool
    varargs: bool
    protected: bool
    throws: tuple[TypeName, ...]

    @cached_property
    def erased(self) -> tuple[str, ...]:
        """The parameter types as `key` has them."""
        return tuple(filter(None, self.key[len(self.name) + 1 : -1].split(",")))

    @property
    def qualified(self) -> str:
        return f"{self.owner.qualified}.{self.key}"

    @cached_property
    def effect(self) -> Effect:
        return effect_of(self.qualified)

    @property
    def outside(self) -> bool:
        """Whether it reads or changes the world: files, the network, the clock, random numbers."""
        return self.effect in (READS, OUTSIDE)


@dataclass(frozen=True, eq=False)
class StaticField:
    """`constant` is its value if it is a compile-time constant."""

    owner: "JdkClass"
    name: str
    type: TypeName
    constant: Value | None


# The models of these keep all of an object's state. Others may not: that of `Random` has no seed.
_MODELLED_WHOLE = (
    *("Object", "Record", "Enum", "StringBuilder", "StringBuffer", "StringJoiner", "Date"),
    *("AtomicBoolean", "AtomicInteger", "AtomicLong", "AtomicReference", "AbstractMap.SimpleEntry"),
)


class JdkClass(Class):
    """`kind` is class, final, abstract, interface or enum.

    `name` is unique. It has no package (`Map.Entry`), except where another class has that simple
    name: `Date` is `java.util`'s, and the other is `java.sql.Date`.
    """

    def __init__(self, text: str) -> None:
        header, _, self._members = text.partition("\n")
        self.kind, self.package, self.name, variables, self._supertypes = _columns(header, 5)
        self.qualified = f"{self.package}.{self.name.removeprefix(f'{self.package}.')}"
        self.type_parameters = tuple(variables.split(",")) if variables else ()

    def __repr__(self) -> str:
        return self.qualified

    @property
    def lasting_name(self) -> str | None:
        is_whole = self.name in _MODELLED_WHOLE or self.kind == "enum"
        is_whole |= any(each in self.ancestors for each in ("Throwable", "Collection", "Map"))
        return self.qualified if is_whole else None

    @property
    def binary_name(self) -> str:
        """As `Class.getName()` gives it."""
        return f"{self.package}.{self.qualified[len(self.package) + 1 :].replace('.', '$')}"

    @cached_property
    def type(self) -> Type:
        return Type("enum" if self.kind == "enum" else "object", self.name, cls=self)

    @cached_property
    def supertypes(self) -> tuple[TypeName, ...]:
        """The direct ones, in terms of `type_parameters`. An interface lists `Object`."""
        return _type_names(self._supertypes)

    @cached_property
    def ancestors(self) -> Mapping[str, "JdkClass"]:
        """Itself and all its supertypes by `name`, each before those that it inherits from."""
        order = [self]
        for parent in self.supertypes:
            cls = find_class(parent.name)
            assert cls is not None
            order += cls.ancestors.values()
        return {each.name: each for each in reversed(dict.fromkeys(reversed(order)))}

    @cached_property
    def _lines(self) -> Mapping[str, list[str]]:
        found: dict[str, list[str]] = {}
        for line in self._members.splitlines():
            found.setdefault(re.split(r"[ (]", line, maxsplit=1)[0], []).append(line)
        return found

    @property
    def method_names(self) -> list[str]:
        """Of those that it declares itself."""
        return [name for name in self._lines if self.declared(name)]

    @cache  # noqa: B019 (the classes live as long as the process)
    def declared(self, name: str) -> tuple[JdkMember, ...]:
        lines = self._lines.get(name, ())
        return tuple(self._member(name, line) for line in lines if line[len(name)] == "(")

    @cache  # noqa: B019
    def methods(self, name: str) -> tuple[JdkMember, ...]:
        """Every overload, inherited ones included. Each speaks of its `owner`'s type parameters."""
        found: dict[str, JdkMember] = {}
        for each in self.ancestors.values():
            for member in each.declared(name):
                inherited = each is self or not (member.static and each.kind == "interface")
                if inherited and self._overriding_key(member) not in found:
                    found.setdefault(member.key, member)
        return tuple(found.values())

    def _overriding_key(self, member: JdkMember) -> str:
        """`compareTo(String)` for `Comparable.compareTo(T)`, as `String` sees it."""
        given = dict(
            zip(member.owner.type_parameters, self.arguments_of(member.owner), strict=False)
        )
        erased = [
            known.name
            if (known := each.name in given and find_class(given[each.name].name))
            else own
            for each, own in zip(member.parameters, member.erased, strict=True)
        ]
        return f"{member.name}({','.join(erased)})"

    def arguments_of(self, ancestor: "JdkClass") -> tuple[TypeName, ...]:
        """The type arguments that it gives an ancestor, in terms of its own type parameters."""
        if ancestor is self:
            return tuple(map(TypeName, self.type_parameters))
        for parent in self.supertypes:
            cls = find_class(parent.name)
            if cls and ancestor.name in cls.ancestors:
                given = dict(zip(cls.type_parameters, parent.args, strict=False))
                return tuple(each.substituted(given) for each in cls.arguments_of(ancestor))
        return ()

    @property
    def constructors(self) -> tuple[JdkMember, ...]:
        return self.declared("new")

    @cached_property
    def abstract_names(self) -> Sequence[str]:
        return [name for name in self._lines if any(each.abstract for each in self.declared(name))]

    @cached_property
    def functional(self) -> JdkMember | None:
        """The method that a lambda implements, if this is a functional interface."""
        names = dict.fromkeys(name for each in self.ancestors.values() for name in each._lines)
        abstract = [one for name in names for one in self.methods(name) if one.abstract]
        own = [one for one in abstract if one.key != "equals(Object)"]
        return own[0] if self.kind == "interface" and len(own) == 1 else None

    @cache  # noqa: B019
    def static_field(self, name: str) -> StaticField | None:
        for each in self.ancestors.values():
            for line in each._lines.get(name, ()):
                if line[len(name)] == " ":
                    _, type, *value = line.split(" ", 2)
                    known = constant(PRIMITIVES[type], json.loads(value[0])) if value else None
                    return StaticField(each, name, _type_names(type)[0], known)
        return None

    @cached_property
    def members(self) -> Mapping[str, Global]:
        lines = self._members.splitlines() if self.kind == "enum" else []
        names = [line.split(" ")[0] for line in lines if line.split(" ")[1:] == [self.name]]
        return {name: factories.JdkEnumConstant(self, name, at) for at, name in enumerate(names)}

    @cached_property
    def fields(self) -> Mapping[str, Field]:
        return _INTERNAL_FIELDS

    @cached_property
    def factories(self) -> Sequence[Function]:
        return factories.of_class(self)

    def _member(self, name: str, line: str) -> JdkMember:
        key, flags, variables, returns, parameters, throws = _columns(line, 6)
        pairs = [each.split(":") for each in variables.split(",") if each]
        return JdkMember(
            self,
            name,
            key,
            _type_names(parameters or key[len(name) + 1 : -1]),
            _type_names(returns)[0],
            tuple(pair[0] for pair in pairs),
            tuple(_type_names(pair[-1] if len(pair) > 1 else "Object")[0] for pair in pairs),
            static="s" in flags,
            abstract="a" in flags,
            varargs="v" in flags,
            protected="p" in flags,
            throws=_type_names(throws),
        )


@cache
def _sections() -> dict[str, str]:
    text = Path(__file__).with_name("jdk.txt").read_text("utf-8")
    return {section.split(maxsplit=3)[2]: section for section in text.split("\n\n")[1:]}


def _package(qualified: str) -> str:
    return ".".join(part for part in qualified.split(".") if part[:1].islower())


def _type_names(text: str) -> tuple[TypeName, ...]:
    levels: list[list[TypeName]] = [[]]
    for token in _TOKEN.findall(text):
        if token == "<":
            levels.append([])
        elif token == ">":
            args = tuple(levels.pop())
            levels[-1][-1] = levels[-1][-1]._replace(args=args)
        elif token == "[]":
            levels[-1][-1] = levels[-1][-1]._replace(dimensions=levels[-1][-1].dimensions + 1)
        elif token != ",":
            levels[-1].append(TypeName(jdk(token).qualified if token in _sections() else token))
    return tuple(levels[0])


@cache
def jdk(name: str) -> JdkClass:
    """The class of this `name`. Raises `KeyError` if there is none."""
    return JdkClass(_sections()[name])


def named(name: str) -> JdkClass | None:
    return jdk(name) if name in _sections() else None


def find_class(qualified: str) -> JdkClass | None:
    found = named(qualified) or named(qualified[len(_package(qualified)) + 1 :])
    return found if found and found.qualified == qualified else None


@cache
def member(signature: str) -> JdkMember:
    """The member that a signature such as `List.get(int)` names."""
    owner, _, name = signature.partition("(")[0].rpartition(".")
    choices = jdk(owner).constructors if name == "new" else jdk(owner).methods(name)
    return next(each for each in choices if each.key == signature[len(owner) + 1 :])


def _columns(line: str, count: int) -> list[str]:
    return [*line.split(" "), "", ""][:count]


def collection_type(name: str, args: tuple[Type, ...] = ()) -> Type:
    cls = jdk(name)
    if "Map" in cls.ancestors:
        return Type("dict", name, args or (ANY, ANY), cls=cls)
    return Type("set" if "Set" in cls.ancestors else "list", name, args or (ANY,), cls=cls)
