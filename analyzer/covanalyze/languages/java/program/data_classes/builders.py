"""`@Builder`, on a class, a record, a constructor or a method."""

import re
from collections.abc import Iterator
from functools import cached_property

from covanalyze.languages.java.program import lombok
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.data_classes import slots, writing
from covanalyze.languages.java.program.data_classes.writing import Member, Written, angled, method
from covanalyze.languages.java.syntax.tree import METHODS, Syntax


class _Builder:
    """What one annotation asks for. It stands on `node`, which is `cls` or a member of it."""

    def __init__(self, cls: UserClass, node: Syntax) -> None:
        self.cls = cls
        self.node = node
        self.arguments = arguments = lombok.marks(node, cls.unit)["Builder"]
        self.cause = cls.lombok.cause("Builder", on=node)
        self.calls_method = node.kind == "method_declaration"
        self.static = (
            not self.calls_method
            or "static" in node.modifiers
            or "UtilityClass" in cls.lombok.marks
        )
        self.result = writing.declared_type(node) if self.calls_method else writing.own_type(cls)
        built = re.sub(r"<.*", "", self.result).rpartition(".")[2]
        built = built.title() if self.calls_method and built.islower() else built
        self.name = cls.lombok.builder_name(built, lombok.text(arguments, "builderClassName"))
        generic = node if self.calls_method else cls.node
        self.variables = angled(writing.declared_variables(generic))
        self.type = self.name + angled(writing.variable_names(generic))
        self.access = lombok.level(arguments, "access") or ""
        # That of the builder's own methods.
        self.inner_access = "public" if self.access == "protected" else self.access
        self.prefix = lombok.text(arguments, "setterPrefix")
        self.build = lombok.text(arguments, "buildMethodName", "build")

    @cached_property
    def slots(self) -> list[slots.Slot]:
        if self.node.kind in METHODS and (listed := self.node.get("parameters")):
            return slots.of_parameters(self.cls, listed.children)
        return slots.of_fields(self.cls)

    def build_method(self) -> str:
        cls, results = self.cls, [slot.result("this") for slot in self.slots]
        called = f"new {self.result}"
        if self.calls_method:
            called = f"{cls.simple}{'' if self.static else '.this'}.{self.node['name'].text}"
        throws = self.node.child("throws")
        return method(
            f"{self.inner_access} {self.result} {self.build}() {throws.shown if throws else ''}",
            *(before for before, _ in results),
            "return" * (self.result != "void"),
            f"{called}({', '.join(value for _, value in results)});",
        )

    def to_builder(self) -> str:
        """What methods give is read first, and the collections are copied last."""
        # A static method's type variables are not in scope here.
        type = self.name if self.calls_method else self.type
        first: list[str] = []
        plain: list[str] = []
        gathered: list[str | None] = []
        for slot in self.slots:
            value, setter = slot.obtained("this"), f"$builder.{slot.setter(self.prefix)}"
            if slot.is_computed:
                first.append(f"{slot.type} {slot.name} = {value};")
                value = slot.name
            if slot.singular:
                copy = f"if ({value} != null) {setter}({value});"
                gathered.append(copy if slot.singular.known else None)
            else:
                plain.append(f".{slot.setter(self.prefix)}({value})")
        made = f"{type} $builder = new {type}(){''.join(plain)};"
        head = f"{self.access} {type} toBuilder()"
        return method(head, *first, made, *gathered, "return $builder;")


def _declared_in(cls: UserClass) -> list[_Builder]:
    if not cls.lombok.uses("Builder"):
        return []
    nodes = [cls.node, *(each for each in cls.declarations if each.kind in METHODS)]
    return [_Builder(cls, it) for it in nodes if "Builder" in lombok.marks(it, cls.unit)]


def _served_by(builder: UserClass) -> list[_Builder]:
    """Several annotations may share one builder class."""
    around = _declared_in(builder.outer) if builder.outer and not builder.site else []
    return [each for each in around if each.name == builder.simple]


def classes(cls: UserClass) -> Iterator[Member]:
    for each in _declared_in(cls):
        modifiers = each.access + " static" * each.static
        yield Member(each.cause, f"{modifiers} class {each.name}{each.variables} {{}}")


def fields(cls: UserClass) -> Iterator[Member]:
    served = _served_by(cls)
    for text in slots.missing_fields(cls, (slot for each in served for slot in each.slots)):
        yield Member(served[0].cause, text)


def members(cls: UserClass, own: Written) -> Iterator[Member]:
    yield from _of_builder(cls, own)
    # Of two members with one name, Lombok keeps the first.
    added: dict[str, Member] = {}
    for each in _declared_in(cls):
        if each.node is cls.node:
            yield from (Member(each.cause, text) for text in slots.defaults(cls))
        name = each.arguments.get("builderMethodName", "builder").strip('"')
        if name and not own.has(name):
            head = f"{each.access}{' static' * each.static} {each.variables} {each.type} {name}()"
            added.setdefault(name, Member(each.cause, method(head, f"return new {each.type}();")))
        if each.arguments.get("toBuilder") == "true" and not own.has("toBuilder", 0):
            added.setdefault("toBuilder", Member(each.cause, each.to_builder()))
    yield from added.values()


def _of_builder(cls: UserClass, own: Written) -> Iterator[Member]:
    served, taken = _served_by(cls), set()
    for each in served:
        texts: list[str] = []
        for slot in each.slots:
            if (setter := slot.setter(each.prefix)) not in taken:
                taken.add(setter)
                head = f"{each.inner_access} {writing.own_type(cls)}"
                texts += slot.methods(own, head, each.prefix, "return this;")
        if not own.has(each.build) and f"{each.build}()" not in taken:
            taken.add(f"{each.build}()")
            texts.append(each.build_method())
        if each is served[0] and not own.has("toString", 0):
            texts.append(slots.to_string(cls, each.slots))
        if each is served[0] and not own.constructors:
            texts.append(f"{cls.simple}() {{}}")
        yield from (Member(each.cause, text) for text in texts)
