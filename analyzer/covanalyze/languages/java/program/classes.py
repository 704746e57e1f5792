"""The classes in the user's sources, and their fields."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from covanalyze.ir.program import Field, Function, Global
from covanalyze.ir.types import Type
from covanalyze.languages.common.analyses import Analyzed
from covanalyze.languages.java.library import JdkClass, StaticField
from covanalyze.languages.java.program import ir_types, lombok, types
from covanalyze.languages.java.program.functions import InstanceInitializers, UserMethod
from covanalyze.languages.java.program.names import (
    CompileTimeValue,
    Local,
    TypeScope,
    dimensions,
    formal_name,
    formal_type,
    member_class,
    resolve,
    type_variables,
)
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import SourceClass, StaticType
from covanalyze.languages.java.source import annotations, snippets
from covanalyze.languages.java.syntax.tree import CLASSES, METHODS, Syntax

if TYPE_CHECKING:
    from covanalyze.languages.java.program.units import CompilationUnit

_T = TypeVar("_T")
_FIELDS = ("field_declaration", "constant_declaration", "local_variable_declaration")
_BUILDERS = frozenset({"Builder", "SuperBuilder"})
_EMPTY = re.compile(
    r"new ((Linked|Concurrent)?HashMap|(Linked)?HashSet|(CopyOnWrite)?ArrayList|LinkedList"
    r"|ArrayDeque)(<.*>)?\(\d*\)"
)


_NOT_CONSTANT = CompileTimeValue(None, possible=False)


class UserField(Analyzed):
    """`node` is its declarator, enum constant or record component."""

    def __init__(
        self, owner: "UserClass", node: Syntax, type: Syntax | None, modifiers: frozenset[str]
    ) -> None:
        self.owner = owner
        self.node = node
        self.type_node = type
        # Where its annotations stand.
        self.declaration = (node.parent or node) if type else node
        self.lombok = lombok.marks(self.declaration, owner.unit)
        if node.source is owner.unit.source:  # Lombok leaves its own fields as they are
            modifiers = owner.lombok.field_modifiers(modifiers, self.lombok)
        self.modifiers = modifiers
        self.name = formal_name(node)
        self.static = "static" in modifiers
        self.final = "final" in modifiers
        # Lombok moves the initializer of a `@Builder.Default` into the members that it writes.
        built = "Builder.Default" in self.lombok and owner.lombok.marks.keys() & _BUILDERS
        self.builder_default = node.get("value") if built else None
        self.value = None if self.builder_default else node.get("value")

    @cached_property
    def reflected(self) -> bool:
        """Whether a framework or a handle may store to it: it or its class has an annotation that
        may be read at run time, or its file has its name in quotes."""
        owner, unit = self.owner, self.owner.unit
        marked = (*annotations.on(self.declaration, unit), *annotations.on(owner.node, unit))
        read = (not (each.is_inert or lombok.short_name(each, unit)) for each in marked)
        return f'"{self.name}"' in unit.text or any(read)

    @property
    def is_fixed(self) -> bool:
        """Whether, as an instance field, it keeps what its constructor gave it."""
        return self.final and (self.owner.kind in ("enum", "record") or not self.reflected)

    @cached_property
    def is_filled(self) -> bool:
        """Whether it starts as a plain empty collection that its class adds to, as a cache does.

        A row may then put one with items in its place, even if the field is final.
        """
        if self.owner.kind != "class" or not (self.value and _EMPTY.fullmatch(self.value.shown)):
            return False
        adds = rf"\b{re.escape(self.name)}\s*\.\s*(add|put|push|offer|compute|merge)"
        return bool(re.search(adds, self.owner.node.text))

    @cached_property
    def declared(self) -> StaticType:
        if self.node.kind == "enum_constant":
            return types.of_class(self.owner)
        if self.type_node is None:
            return formal_type(self.node, self.owner)
        base = resolve(self.type_node, self.owner)
        return types.array(base, dimensions(self.node.get("dimensions")))

    @cached_property
    def key(self) -> str:
        """Its name in an object, which may also hold a field that this one hides."""
        above = self.owner.superclasses[1:]
        hides = any(self.name in each.own_fields for each in above)
        return f"{self.owner.simple}.{self.name}" if hides else self.name

    @property
    def title(self) -> str:
        """What a report calls it: `Class.field`."""
        return self.name if self.owner.snippet else f"{self.owner.name}.{self.name}"

    @cached_property
    def compile_time(self) -> CompileTimeValue:
        self.compile_time = _NOT_CONSTANT  # what a cycle of definitions sees
        simple = self.declared.kind == "primitive" or self.declared.name == types.STRING.name
        if self.final and self.builder_default:  # a constant for `--run`, which runs no Lombok
            return CompileTimeValue(None, possible=True)
        if not (self.final and self.value and simple):
            return _NOT_CONSTANT
        if self.owner.unit.private:  # its literals have been dropped
            return CompileTimeValue(None, possible=True)
        return self.owner.unit.hooks.static_bodies.compile_time_value(self, self.value)


@dataclass(frozen=True)
class DeclarationSite:
    """Where a local or anonymous class is declared."""

    around: TypeScope
    static: bool
    names: Mapping[str, Local]
    types: Mapping[str, "UserClass"]

    def find_type(self, name: str) -> StaticType | None:
        cls = self.types.get(name)
        return types.of_class(cls) if cls else self.around.find_type(name)


class OpenHeaders:
    """The class headers being read, and how often one of them has been needed meanwhile."""

    def __init__(self) -> None:
        self.reading: set[tuple[UserClass, str]] = set()
        self.provisional = 0


class _HeaderScope:
    """The names in `extends` and `implements`, where the class's own members are not in scope."""

    def __init__(self, cls: "UserClass") -> None:
        self._cls = cls
        self.unit = cls.unit

    def find_type(self, name: str) -> StaticType | None:
        return self._cls.variables.get(name) or self._cls.find_outside(name)


class UserClass(SourceClass, Analyzed):
    """A class, interface, enum or record of the project.

    `node` is the declaration; or the body of an anonymous class, which extends `base`; or a whole
    file of methods with no class around them. A class inside a method has a `site`.
    """

    # Whether it was read from a dependency's class file.
    compiled = False

    def __init__(
        self,
        node: Syntax,
        unit: "CompilationUnit",
        outer: "UserClass | None" = None,
        site: DeclarationSite | None = None,
        base: StaticType | None = None,
    ) -> None:
        self.node = node
        self.unit = unit
        self.outer = outer
        self.site = site
        self.base = base
        self.snippet = node.kind == "program"
        declared = node.kind in CLASSES
        kind = node.kind.removesuffix("_declaration") if declared else "class"
        self.kind = "interface" if kind == "annotation_type" else kind
        self.simple = node["name"].text if declared else f"${node.start}"
        if self.snippet:
            self.simple = snippets.snippet_class(unit.path)
        self.name = f"{outer.name}.{self.simple}" if outer else self.simple
        self.package = unit.package
        self.qualified = f"{self.package}.{self.name}".lstrip(".")
        if site and declared:  # two methods may each have a local class of one name
            self.qualified += f"${node.start}"
        self._kept: dict[str, Any] = {}
        # Filled in by `overrides.implementation`.
        self.implementations: dict[Signature, UserMethod | None] = {}

    def __repr__(self) -> str:
        return self.qualified

    @property
    def lasting_name(self) -> str | None:
        above = (each.cls for each in self.ancestors.values())
        has_hidden_state = any(
            each.kind != "interface"
            and (each.is_stand_in if isinstance(each, UserClass) else not each.lasting_name)
            for each in filter(None, above)
        )
        is_local = any(each.site for each in self.enclosing())
        return None if is_local or has_hidden_state else self.qualified

    @property
    def callable_names(self) -> Set[str]:
        above = (each.cls for each in self.ancestors.values())
        own = [each for each in above if isinstance(each, UserClass) and not each.compiled]
        methods = (it.simple for each in own for it in each.own_methods if not it.private)
        return {*(each.simple for each in own), *methods}

    @property
    def is_library(self) -> bool:
        """Whether it is a dependency's, so that a test keeps to its public interface."""
        return self.compiled or self.is_stand_in

    @cached_property
    def label(self) -> str:
        """What a row calls it: its name, unless that means another class in the file under test."""
        tested, top = self.unit.program.tested, self.enclosing()[-1]
        meant = tested.find_type(top.simple) if tested else None
        return self.name if meant is None or meant.cls is top else self.qualified

    @cached_property
    def lombok(self) -> lombok.Lombok:
        return lombok.Lombok(
            self.unit,
            self.node,
            [*self.components, *self.declarations],
            self.outer.lombok if self.outer else None,
            is_member=not (self.site or self.base),
            read_settings=self.unit.project.lombok_settings,
            read_version=lambda: lombok.version_among(self.unit.program.dependencies.class_path),
        )

    @cached_property
    def modifiers(self) -> frozenset[str]:
        written = self.node.modifiers if self.node.kind in CLASSES else frozenset()
        if self.outer and self.outer.kind == "interface" and not self.site:
            written |= {"public", "static"}
        return self.lombok.class_modifiers(written)

    @property
    def is_stand_in(self) -> bool:
        """Whether it is our own source for a library's class, and so has only some members."""
        return self.unit.project.is_stand_in(self.unit.path)

    @cached_property
    def hides_methods(self) -> bool:
        """Whether Lombok gives it methods that are not listed. They may override others."""
        return self.unit.hooks.implicit_members.hides_methods(self)

    @property
    def inner(self) -> bool:
        """Whether each instance belongs to an instance of `outer`."""
        if self.outer is None or self.kind != "class" or "static" in self.modifiers:
            return False
        return not self.site.static if self.site else self.base is None

    @property
    def outer_key(self) -> str:
        return f"$outer {self.qualified}"

    @cached_property
    def enum(self) -> "UserClass | None":
        """The enum that this is, or that this is the body of a constant of."""
        return next((each for each in self.superclasses if each.kind == "enum"), None)

    @cached_property
    def type(self) -> Type:
        return Type("enum" if self.enum else "object", (self.enum or self).name, cls=self)

    @cached_property
    def declarations(self) -> Sequence[Syntax]:
        """The members that the user wrote."""
        found: list[Syntax] = []
        for node in (self.node["body"] if self.node.kind in CLASSES else self.node).children:
            found += node.children if node.kind == "enum_body_declarations" else [node]
        return [node for node in found if not (self.snippet and node.kind in CLASSES)]

    @cached_property
    def nested(self) -> Mapping[str, "UserClass"]:
        found = [node for node in self.declarations if node.kind in CLASSES]
        nodes = {node["name"].text: node for node in found}
        for node in self.unit.hooks.implicit_members.classes(self):
            nodes.setdefault(node["name"].text, node)
        return {name: UserClass(node, self.unit, self) for name, node in nodes.items()}

    @cached_property
    def constant_bodies(self) -> Mapping[str, "UserClass"]:
        return {
            node["name"].text: UserClass(body, self.unit, self, base=types.of_class(self))
            for node in self.declarations
            if node.kind == "enum_constant" and (body := node.get("body"))
        }

    def enclosing(self) -> list["UserClass"]:
        """Itself, then the classes around it, the outermost last."""
        return [self, *(self.outer.enclosing() if self.outer else ())]

    def with_nested(self) -> Iterator["UserClass"]:
        yield self
        for cls in (*self.constant_bodies.values(), *self.nested.values()):
            yield from cls.with_nested()

    # Types

    @cached_property
    def variables(self) -> Mapping[str, StaticType]:
        return type_variables(self.node, self) if self.node.kind in CLASSES else {}

    def find_type(self, name: str) -> StaticType | None:
        if name in self.variables:
            return self.variables[name]
        if member := member_class(self, name):
            return types.of_class(member)
        return self.find_outside(name)

    def find_outside(self, name: str) -> StaticType | None:
        if self.site and name == self.simple:
            return types.of_class(self)
        return (self.site or self.outer or self.unit).find_type(name)

    def _settled(self, name: str, compute: Callable[[], _T], meanwhile: _T) -> _T:
        """The result of `compute`, or `meanwhile` if computing it has led back here.

        In `class A extends B.C` and `class B extends A.D`, each header needs the other. A result
        that rests on such a provisional answer is kept only once no header is open any more.
        """
        headers = self.unit.program.open_headers
        if (self, name) in headers.reading:
            headers.provisional += 1
            return meanwhile
        before = headers.provisional
        headers.reading.add((self, name))
        try:
            found = compute()
        finally:
            headers.reading.remove((self, name))
        if headers.provisional == before or not headers.reading or headers.provisional > 10_000:
            self._kept[name] = found
            headers.provisional *= bool(headers.reading)
        return found

    @property
    def supertypes(self) -> Sequence[StaticType]:
        """The superclass (`Object` for an interface), then the interfaces."""
        kept: Sequence[StaticType] | None = self._kept.get("supertypes")
        return kept or self._settled("supertypes", self._read_header, [types.OBJECT])

    def _read_header(self) -> list[StaticType]:
        names = _HeaderScope(self)
        if self.base:
            cls = self.base.cls
            return [types.OBJECT, self.base] if cls and cls.kind == "interface" else [self.base]
        found = [types.OBJECT]
        if self.kind in ("enum", "record"):
            parent = types.jdk(f"java.lang.{self.kind.capitalize()}")
            own = (types.of_class(self),) if self.kind == "enum" else ()
            found = [types.of_class(parent.cls, own) if parent.cls else types.OBJECT]
        if self.node.kind == "annotation_type_declaration":
            found.append(types.jdk("java.lang.annotation.Annotation"))
        for part in () if self.snippet else self.node.children:
            if part.kind == "superclass":
                found[0] = resolve(part.children[-1], names)
            elif part.kind in ("super_interfaces", "extends_interfaces"):
                found += [resolve(each, names) for each in part.children[0].children]
        return found

    @property
    def ancestors(self) -> Mapping[str, StaticType]:
        kept: Mapping[str, StaticType] | None = self._kept.get("ancestors")
        return kept or self._settled(
            "ancestors",
            lambda: types.lineage(self, self.supertypes),
            types.lineage(self, [types.OBJECT]),
        )

    @cached_property
    def superclasses(self) -> Sequence["UserClass"]:
        """Itself, and the classes of the project that it extends."""
        found = [each.cls for each in self.ancestors.values() if isinstance(each.cls, UserClass)]
        return [cls for cls in found if cls is self or cls.kind != "interface"]

    @cached_property
    def jdk_supertypes(self) -> Sequence[JdkClass] | None:
        if not types.in_sight(self):
            return None
        found = [types.jdk(name).cls for name in self.ancestors]
        known = [cls for cls in found if isinstance(cls, JdkClass)]
        return sorted(known, key=lambda cls: cls.kind == "interface")

    @cached_property
    def closed(self) -> bool:
        if self.kind != "class":
            return self.kind != "interface"
        if self.base or self.snippet or "final" in self.modifiers:
            return True
        # Lombok may add a constructor that is not listed.
        listed = self.constructors and not self.lombok.unmodelled
        hidden = listed and all(it.private for it in self.constructors)
        hidden = hidden or "private" in self.modifiers
        name = re.escape(self.simple)
        extended = rf"extends\b[^{{;]*\b{name}\b|new\s+[\w.]*\b{name}\b[^;]*\)\s*\{{"
        return bool(hidden) and not re.search(extended, self.unit.text)

    # Members

    @cached_property
    def components(self) -> Sequence[Syntax]:
        return self.node["parameters"].children if self.kind == "record" else ()

    @cached_property
    def written_fields(self) -> Sequence[UserField]:
        private = frozenset({"private", "final"})
        found = [UserField(self, node, None, private) for node in self.components]
        return found + self._fields_in(self.declarations)

    def _fields_in(self, declarations: Sequence[Syntax]) -> list[UserField]:
        constant, found = frozenset({"public", "static", "final"}), []
        for node in declarations:
            if node.kind == "enum_constant":
                found.append(UserField(self, node, None, constant))
            elif node.kind in _FIELDS:
                modifiers = constant if self.kind == "interface" else node.modifiers
                listed = node.all("declarator")
                found += [UserField(self, each, node["type"], modifiers) for each in listed]
        return found

    @cached_property
    def lazy_fields(self) -> Sequence[UserField]:
        """Lombok gives these another type, and runs their initializers in their getters."""
        fields = self.written_fields
        return [it for it in fields if it.lombok.get("Getter", {}).get("lazy") == "true"]

    @cached_property
    def own_fields(self) -> Mapping[str, UserField]:
        added = self._fields_in(self.unit.hooks.implicit_members.fields(self))
        return {it.name: it for it in (*self.written_fields, *added) if it not in self.lazy_fields}

    def find_field(self, name: str, private: bool = False) -> UserField | StaticField | None:
        """`private` includes the private fields of superclasses, which are not inherited."""
        for each in self.ancestors.values():
            if isinstance(each.cls, UserClass):
                field = each.cls.own_fields.get(name)
                if field and (private or each.cls is self or "private" not in field.modifiers):
                    return field
            elif isinstance(each.cls, JdkClass) and (known := each.cls.static_field(name)):
                return known
        return None

    @cached_property
    def instance_fields(self) -> Mapping[str, UserField]:
        every = [field for cls in self.superclasses[::-1] for field in cls.own_fields.values()]
        return {field.key: field for field in every if not field.static}

    @cached_property
    def own_methods(self) -> Sequence[UserMethod]:
        written = [UserMethod(node, self) for node in self.declarations if node.kind in METHODS]
        added = self.unit.hooks.implicit_members.members(self, written)
        return [*written, *(UserMethod(node, self) for node in added)]

    @cached_property
    def constructors(self) -> Sequence[UserMethod]:
        return [method for method in self.own_methods if method.constructor]

    @cached_property
    def by_name(self) -> Mapping[str, Sequence[UserMethod]]:
        found: dict[str, list[UserMethod]] = {}
        for method in self.own_methods:
            if not method.constructor:
                found.setdefault(method.simple, []).append(method)
        return found

    @cached_property
    def finalizers(self) -> Sequence[UserMethod]:
        found = [it for cls in self.superclasses for it in cls.by_name.get("finalize", ())]
        return [method for method in found if not method.formals][:1]

    @cached_property
    def initializers(self) -> InstanceInitializers:
        return InstanceInitializers(self)

    @cached_property
    def captures(self) -> Sequence[Local]:
        """The locals of the enclosing method that its instances carry."""
        if self.site is None:
            return ()
        used = {node.text for node in self.node.descendants("identifier", "type_identifier")}
        found = [local for name, local in self.site.names.items() if name in used]
        for name, cls in self.site.types.items():
            found += cls.captures if name in used else ()
        return list(dict.fromkeys(found))

    # What the evaluator asks for

    def _type_of(self, field: UserField) -> Type:
        """Rows give a field of a generic superclass the type that this class has chosen for it."""
        declared = ir_types.input_type(field.declared)
        if field.owner is self or field.declared.kind != "variable":
            return declared
        bindings = types.bindings_for(types.own_type(self), field.owner)
        chosen = ir_types.input_type(types.substitute(field.declared, bindings))
        return ir_types.guessed(field.declared, chosen.candidates, declared.bound)

    @cached_property
    def fields(self) -> Mapping[str, Field]:
        found = {
            key: Field(self._type_of(field), field.is_fixed, not field.final or field.is_filled)
            for key, field in self.instance_fields.items()
        }
        for cls in self.superclasses:
            if cls.inner and cls.outer:
                found[cls.outer_key] = Field(cls.outer.type, True, False)
        return found

    @cached_property
    def getters(self) -> Mapping[str, UserMethod]:
        """For its own fields, by name: a method that does nothing but return the field."""
        found = {}
        for method in reversed(self.own_methods):
            body = method.node.get("body")
            if body and not method.formals and body.end - body.start < 200 and method.has_receiver:
                plain = re.fullmatch(r"\{\s*return\s+(?:this\.)?([\w$]+)\s*;\s*\}", body.text)
                field = self.own_fields.get(plain[1]) if plain else None
                if field and method.result == field.declared and not method.private:
                    found[field.name] = method
        return found

    @cached_property
    def hidden_fields(self) -> Set[str]:
        return {
            key
            for key, field in self.instance_fields.items()
            if field.owner.is_library
            if "public" not in field.modifiers and field.name not in field.owner.getters
        }

    @cached_property
    def factories(self) -> Sequence[Function]:
        return self.unit.hooks.factories.own_factories(self)

    @cached_property
    def stand_in(self) -> Type | None:
        return self.unit.hooks.factories.stand_in(self)

    @cached_property
    def concrete_types(self) -> Sequence[Type]:
        return self.unit.hooks.factories.instance_types(self)

    @cached_property
    def members(self) -> Mapping[str, Global]:
        fields = self.enum.own_fields.values() if self.enum else ()
        variable_of = self.unit.hooks.variables.variable_of
        return {it.name: variable_of(it) for it in fields if it.node.kind == "enum_constant"}
