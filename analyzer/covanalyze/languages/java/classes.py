"""The classes in the user's sources, and their fields."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from covanalyze.ir.program import Class, Field, Function, Global
from covanalyze.ir.types import Type
from covanalyze.languages.java import (
    annotations,
    callbacks,
    enum_constants,
    factories,
    implicit,
    initialization,
    inputs,
    lombok,
    methods,
    project,
    static_fields,
    statics,
    unconstructed,
    upsets,
)
from covanalyze.languages.java.library import JdkClass, StaticField
from covanalyze.languages.java.statics import Static
from covanalyze.languages.java.syntax import CLASSES, METHODS, Syntax

if TYPE_CHECKING:
    from covanalyze.languages.java.frame import Local, Site
    from covanalyze.languages.java.overloads import Signature

_T = TypeVar("_T")
_FIELDS = ("field_declaration", "constant_declaration", "local_variable_declaration")


class UserField:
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
        self.modifiers = modifiers = owner.lombok.field_modifiers(modifiers, self.lombok)
        self.name = methods.formal_name(node)
        self.static = "static" in modifiers
        self.final = "final" in modifiers
        # Lombok moves the initializer of a `@Builder.Default` into the members that it writes.
        self.builder_default = node.get("value") if "Builder.Default" in self.lombok else None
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
    def declared(self) -> Static:
        if self.node.kind == "enum_constant":
            return statics.of_class(self.owner)
        if self.type_node is None:
            return methods.formal_type(self.node, self.owner)
        base = project.resolve(self.type_node, self.owner)
        return statics.array(base, project.dimensions(self.node.get("dimensions")))

    @cached_property
    def key(self) -> str:
        """Its name in an object, which may also hold a field that this one hides."""
        above = self.owner.superclasses[1:]
        hides = any(self.name in each.own_fields for each in above)
        return f"{self.owner.simple}.{self.name}" if hides else self.name

    @cached_property
    def variable(self) -> "static_fields.StaticVariable":
        kind = enum_constants.EnumConstant if self.node.kind == "enum_constant" else None
        return (kind or static_fields.StaticVariable)(self)


class _Header:
    """The names in `extends` and `implements`, where the class's own members are not in scope."""

    def __init__(self, cls: "UserClass") -> None:
        self._cls = cls
        self.unit = cls.unit

    def find_type(self, name: str) -> Static | None:
        return self._cls.variables.get(name) or self._cls.find_outside(name)


class UserClass(Class):
    """`kind` is class, interface, enum or record. `name` has no package (`Outer.Inner`).

    `node` is the declaration; or the body of an anonymous class, which extends `base`; or a whole
    file of methods with no class around them. A class inside a method has a `site`.
    """

    def __init__(
        self,
        node: Syntax,
        unit: "project.Unit",
        outer: "UserClass | None" = None,
        site: "Site | None" = None,
        base: Static | None = None,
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
            self.simple = project.snippet_class(unit.path)
        self.name = f"{outer.name}.{self.simple}" if outer else self.simple
        self.package = unit.package
        self.qualified = f"{self.package}.{self.name}".lstrip(".")
        if site and declared:  # two methods may each have a local class of one name
            self.qualified += f"${node.start}"
        self._kept: dict[str, Any] = {}
        self._implementations: dict[Signature, methods.Method | None] = {}

    def __repr__(self) -> str:
        return self.qualified

    @cached_property
    def lombok(self) -> "lombok.Lombok":
        return lombok.Lombok(self)

    @cached_property
    def modifiers(self) -> frozenset[str]:
        written = self.node.modifiers if self.node.kind in CLASSES else frozenset()
        if self.outer and self.outer.kind == "interface" and not self.site:
            written |= {"public", "static"}
        return self.lombok.class_modifiers(written)

    @property
    def inner(self) -> bool:
        """Whether each instance belongs to an instance of `outer`."""
        if self.outer is None or self.kind != "class" or "static" in self.modifiers:
            return False
        return not self.site.static if self.site else self.base is None

    @property
    def abstract(self) -> bool:
        return self.kind == "interface" or "abstract" in self.modifiers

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
        return {node["name"].text: UserClass(node, self.unit, self) for node in found}

    @cached_property
    def constant_bodies(self) -> Mapping[str, "UserClass"]:
        return {
            node["name"].text: UserClass(body, self.unit, self, base=statics.of_class(self))
            for node in self.declarations
            if node.kind == "enum_constant" and (body := node.get("body"))
        }

    def with_nested(self) -> Iterator["UserClass"]:
        yield self
        for cls in (*self.constant_bodies.values(), *self.nested.values()):
            yield from cls.with_nested()

    # Types

    @cached_property
    def variables(self) -> Mapping[str, Static]:
        return project.type_variables(self.node, self) if self.node.kind in CLASSES else {}

    def find_type(self, name: str) -> Static | None:
        if name in self.variables:
            return self.variables[name]
        if member := project.member_class(self, name):
            return statics.of_class(member)
        return self.find_outside(name)

    def find_outside(self, name: str) -> Static | None:
        if self.site and name == self.simple:
            return statics.of_class(self)
        return (self.site or self.outer or self.unit).find_type(name)

    def _settled(self, name: str, compute: Callable[[], _T], meanwhile: _T) -> _T:
        """A header may name a member of a class whose own header is still being read. What was
        found with such a provisional answer is not kept, unless the cycle is the user's."""
        project = self.unit.project
        if (self, name) in project.reading:
            project.provisional += 1
            return meanwhile
        before = project.provisional
        project.reading.add((self, name))
        try:
            found = compute()
        finally:
            project.reading.remove((self, name))
        if project.provisional == before or not project.reading or project.provisional > 10_000:
            self._kept[name] = found
            project.provisional *= bool(project.reading)
        return found

    @property
    def supertypes(self) -> Sequence[Static]:
        """The superclass (`Object` for an interface), then the interfaces."""
        kept: Sequence[Static] | None = self._kept.get("supertypes")
        return kept or self._settled("supertypes", self._read_header, [statics.OBJECT])

    def _read_header(self) -> list[Static]:
        names = _Header(self)
        if self.base:
            cls = self.base.cls
            return [statics.OBJECT, self.base] if cls and cls.kind == "interface" else [self.base]
        found = [statics.OBJECT]
        if self.kind in ("enum", "record"):
            parent = statics.jdk(f"java.lang.{self.kind.capitalize()}")
            own = (statics.of_class(self),) if self.kind == "enum" else ()
            found = [statics.of_class(parent.cls, own) if parent.cls else statics.OBJECT]
        for part in () if self.snippet else self.node.children:
            if part.kind == "superclass":
                found[0] = project.resolve(part.children[-1], names)
            elif part.kind in ("super_interfaces", "extends_interfaces"):
                found += [project.resolve(each, names) for each in part.children[0].children]
        return found

    @property
    def ancestors(self) -> Mapping[str, Static]:
        kept: Mapping[str, Static] | None = self._kept.get("ancestors")
        return kept or self._settled(
            "ancestors",
            lambda: statics.lineage(self, self.supertypes),
            statics.lineage(self, [statics.OBJECT]),
        )

    @cached_property
    def superclasses(self) -> Sequence["UserClass"]:
        """Itself, and the classes of the project that it extends."""
        found = [each.cls for each in self.ancestors.values() if isinstance(each.cls, UserClass)]
        return [cls for cls in found if cls is self or cls.kind != "interface"]

    @cached_property
    def jdk_supertypes(self) -> Sequence[JdkClass] | None:
        if not statics.in_sight(self):
            return None
        found = [statics.jdk(name).cls for name in self.ancestors]
        known = [cls for cls in found if isinstance(cls, JdkClass)]
        return sorted(known, key=lambda cls: cls.kind == "interface")

    @cached_property
    def closed(self) -> bool:
        """Whether an object declared of this class is of exactly this class, or an enum's."""
        if self.kind != "class":
            return self.kind != "interface"
        if self.base or self.snippet or "final" in self.modifiers:
            return True
        # Lombok may add a constructor that is not listed.
        listed = self.constructors and not self.lombok.uses("SuperBuilder", "StandardException")
        hidden = (
            listed and not self.lombok.unmodelled and all(it.private for it in self.constructors)
        )
        hidden = hidden or "private" in self.modifiers
        name = re.escape(self.simple)
        extended = rf"extends\b[^{{;]*\b{name}\b|new\s+[\w.]*\b{name}\b[^;]*\)\s*\{{"
        return bool(hidden) and not re.search(extended, self.unit.text)

    # Members

    @cached_property
    def components(self) -> Sequence[Syntax]:
        return self.node["parameters"].children if self.kind == "record" else ()

    @cached_property
    def _declared_fields(self) -> Sequence[UserField]:
        constant = frozenset({"public", "static", "final"})
        found = [
            UserField(self, node, None, frozenset({"private", "final"})) for node in self.components
        ]
        for node in self.declarations:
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
        fields = self._declared_fields
        return [it for it in fields if it.lombok.get("Getter", {}).get("lazy") == "true"]

    @cached_property
    def own_fields(self) -> Mapping[str, UserField]:
        return {it.name: it for it in self._declared_fields if it not in self.lazy_fields}

    def find_field(self, name: str, private: bool = False) -> UserField | StaticField | None:
        """`private` includes the private fields of superclasses, which are not inherited."""
        for each in self.ancestors.values():
            if isinstance(each.cls, UserClass):
                field = each.cls.own_fields.get(name)
                if field and (private or each.cls is self or "private" not in field.modifiers):
                    return field
            elif each.cls and (known := each.cls.static_field(name)):
                return known
        return None

    @cached_property
    def instance_fields(self) -> Mapping[str, UserField]:
        every = [field for cls in self.superclasses[::-1] for field in cls.own_fields.values()]
        return {field.key: field for field in every if not field.static}

    @cached_property
    def own_methods(self) -> Sequence["methods.Method"]:
        written = [methods.Method(node, self) for node in self.declarations if node.kind in METHODS]
        return [*written, *(methods.Method(node, self) for node in implicit.members(self, written))]

    @cached_property
    def constructors(self) -> Sequence["methods.Method"]:
        return [method for method in self.own_methods if method.constructor]

    @cached_property
    def by_name(self) -> Mapping[str, Sequence["methods.Method"]]:
        found: dict[str, list[methods.Method]] = {}
        for method in self.own_methods:
            if not method.constructor:
                found.setdefault(method.simple, []).append(method)
        return found

    def implementation(self, called: "Signature") -> "methods.Method | None":
        """The project's method that a virtual call runs on an instance of exactly this class."""
        if called not in self._implementations:
            self._implementations[called] = methods.find_override(self, called)
        return self._implementations[called]

    @cached_property
    def finalizers(self) -> Sequence["methods.Method"]:
        found = [it for cls in self.superclasses for it in cls.by_name.get("finalize", ())]
        return [method for method in found if not method.formals][:1]

    @cached_property
    def initializers(self) -> "methods.Initializers":
        return methods.Initializers(self)

    @cached_property
    def initialization(self) -> "initialization.Initialization":
        return initialization.Initialization(self)

    @cached_property
    def callbacks(self) -> "callbacks.Callbacks":
        return callbacks.Callbacks(self)

    @cached_property
    def upsets(self) -> "upsets.Upsets":
        return upsets.Upsets(self)

    @cached_property
    def static_blocks(self) -> "static_fields.StaticBlocks":
        return static_fields.StaticBlocks(self)

    @cached_property
    def captures(self) -> Sequence["Local"]:
        """The locals of the enclosing method that its instances carry."""
        if self.site is None:
            return ()
        used = {node.text for node in self.node.descendants("identifier", "type_identifier")}
        found = [local for name, local in self.site.names.items() if name in used]
        for name, cls in self.site.types.items():
            found += cls.captures if name in used else ()
        return list(dict.fromkeys(found))

    # What the evaluator asks for

    @cached_property
    def fields(self) -> Mapping[str, Field]:
        found = {
            key: Field(inputs.input_type(field.declared), field.is_fixed, not field.final)
            for key, field in self.instance_fields.items()
        }
        for cls in self.superclasses:
            if cls.inner and cls.outer:
                found[cls.outer_key] = Field(cls.outer.type, True, False)
        return found

    @cached_property
    def factories(self) -> Sequence[Function]:
        return factories.own_factories(self)

    @cached_property
    def defies_construction(self) -> bool:
        self.defies_construction = False  # what a constructor that needs an instance sees
        return unconstructed.is_needed(self)

    @cached_property
    def concrete_types(self) -> Sequence[Type]:
        found = factories.concrete_types(self)
        if not self.abstract:
            return [*found[:1], *factories.prepared(self), *found[1:]]
        return found or (factories.extended(self) if self.kind == "class" else [])

    @cached_property
    def members(self) -> Mapping[str, Global]:
        fields = self.enum.own_fields.values() if self.enum else ()
        return {each.name: each.variable for each in fields if each.node.kind == "enum_constant"}
