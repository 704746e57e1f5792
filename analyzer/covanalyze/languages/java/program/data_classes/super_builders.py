"""`@SuperBuilder`: an abstract builder that extends the superclass's, and a class to instantiate.

The abstract builder has two type variables of its own, for what it builds and for its own type.
"""

import re
from collections.abc import Iterator

from covanalyze.languages.java.program import lombok
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.data_classes import slots, writing
from covanalyze.languages.java.program.data_classes.writing import Member, Written, angled, method

_MARK = "SuperBuilder"


class _SuperBuilder:
    def __init__(self, cls: UserClass) -> None:
        self.cls = cls
        self.arguments = arguments = cls.lombok.marks[_MARK]
        self.cause = cls.lombok.cause(_MARK)
        self.name = cls.lombok.builder_name(cls.simple)
        self.concrete = f"{self.name}Impl"
        self.names = list(cls.variables)
        self.variables = writing.declared_variables(cls.node)
        self.any = self.name + angled([*self.names, "?", "?"])
        self.parent = writing.superclass(cls)
        self.prefix = lombok.text(arguments, "setterPrefix")
        self.build = lombok.text(arguments, "buildMethodName", "build")
        self.copies = arguments.get("toBuilder") == "true"

    def shells(self) -> Iterator[str]:
        cls, built = self.cls, writing.own_type(self.cls)
        c, b = (it + "$" * bool(re.search(rf"\b{it}\b", cls.node.text)) for it in "CB")
        own = [f"{c} extends {built}", f"{b} extends {self.name}{angled([*self.names, c, b])}"]
        extends = ""
        if parent := self.parent:
            generic = parent.kind == "generic_type"
            name = (parent.children[0] if generic else parent).shown
            given = [each.shown for each in parent.children[-1].children] if generic else []
            above = cls.lombok.builder_name(name.rpartition(".")[2])
            extends = f"extends {name}.{above}{angled([*given, c, b])}"
        head = f"{self.name}{angled([*self.variables, *own])}"
        yield f"public abstract static class {head} {extends} {{}}"
        if not cls.abstract:
            bound = angled([*self.names, built, self.concrete + angled(self.names)])
            head = f"{self.concrete}{angled(self.variables)} extends {self.name}{bound}"
            yield f"private static final class {head} {{}}"

    def of_class(self, own: Written) -> Iterator[str]:
        cls, made = self.cls, f"new {self.concrete}{angled(self.names)}()"
        yield from slots.defaults(cls)
        taken = (it.formal_types for it in own.constructors if len(it.formals) == 1)
        if not any(type.simple.rpartition(".")[2] == self.name for (type,) in taken):
            steps: list[str | None] = ["super(b);" if self.parent else ""]
            for slot in slots.of_fields(cls):
                before, value = slot.result("b")
                place = f"this.{slot.source}"
                steps += [before, f"{place} = {value};", slot.null_check(place)]
            yield method(f"protected {cls.simple}({self.any} b)", *steps)
        name = self.arguments.get("builderMethodName", "builder").strip('"')
        if name and not (cls.abstract or own.has(name)):
            head = f"public static {angled(self.variables)} {self.any} {name}()"
            yield method(head, f"return {made};")
        if self.copies and not (cls.abstract or own.has("toBuilder", 0)):
            yield method(f"public {self.any} toBuilder()", f"return {made}.$fillValuesFrom(this);")

    def of_abstract(self, builder: UserClass, own: Written) -> Iterator[str]:
        c, b = ["java.lang.Object", "java.lang.Object", *builder.variables][-2:]
        every = slots.of_fields(self.cls)
        for slot in every:
            yield from slot.methods(own, f"public {b}", self.prefix, "return self();")
        if self.copies and not own.has("$fillValuesFrom"):
            yield method(
                f"protected {b} $fillValuesFrom({c} instance)",
                "super.$fillValuesFrom(instance);" if self.parent else "",
                *map(self._copy, every),
                "return self();",
            )
        if not own.has("self", 0):
            yield f"protected abstract {b} self();"
        if not own.has(self.build, 0):
            yield f"public abstract {c} {self.build}();"
        if not own.has("toString", 0):
            yield slots.to_string(builder, every, chained=self.parent is not None)

    def _copy(self, slot: slots.Slot) -> str | None:
        value = slot.obtained(f"(({writing.own_type(self.cls)}) instance)")
        setter = f"this.{slot.setter(self.prefix)}"
        if slot.singular is None:
            return f"{setter}({value});"
        copy = f"if ({value} == null) {setter}({slot.singular.empty}); else {setter}({value});"
        return copy if slot.singular.known else None

    def of_concrete(self, builder: UserClass, own: Written) -> Iterator[str]:
        built = writing.own_type(self.cls)
        if not own.has("self", 0):
            yield method(f"protected {writing.own_type(builder)} self()", "return this;")
        if not own.has(self.build):
            yield method(f"public {built} {self.build}()", f"return new {built}(this);")


def _around(cls: UserClass) -> _SuperBuilder | None:
    outer = cls.outer
    return _SuperBuilder(outer) if outer and not cls.site and _MARK in outer.lombok.marks else None


def classes(cls: UserClass) -> Iterator[Member]:
    if _MARK in cls.lombok.marks:
        plan = _SuperBuilder(cls)
        yield from (Member(plan.cause, text) for text in plan.shells())


def fields(cls: UserClass) -> Iterator[Member]:
    if (plan := _around(cls)) and cls.simple == plan.name:
        for text in slots.missing_fields(cls, slots.of_fields(plan.cls)):
            yield Member(plan.cause, text)


def members(cls: UserClass, own: Written) -> Iterator[Member]:
    if (plan := _around(cls)) and cls.simple in (plan.name, plan.concrete):
        write = plan.of_abstract if cls.simple == plan.name else plan.of_concrete
        yield from (Member(plan.cause, text) for text in write(cls, own))
    if _MARK in cls.lombok.marks:
        plan = _SuperBuilder(cls)
        yield from (Member(plan.cause, text) for text in plan.of_class(own))
