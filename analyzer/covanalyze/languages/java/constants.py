"""Static fields, and whether each is a constant.

A final field whose object could change is judged by its uses in its file. If one changes it, it is
a variable. If it is only read, and nobody else can see it, it is a constant. Between the two, rows
take it as initialized and proofs assume nothing of its contents.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Cause
from covanalyze.ir.program import Function, Global
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.java import (
    inputs,
    library,
)
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.lowered import Synthetic
from covanalyze.languages.java.statics import Static
from covanalyze.languages.java.syntax import Syntax
from covanalyze.symbolic import outside
from covanalyze.symbolic.cells import Fields, Items, Rest
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.signals import Exhausted, Left, Unsure
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Ref, Str, Unmodelled, Value

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass, UserField

Use = Literal["read", "shared", "changed", "assigned"]

_IMMUTABLE = re.compile(
    r"java\.(lang\.(String|Class|invoke\.VarHandle)|math\.\w+"
    r"|time\.(format\.DateTimeFormatter|[A-Z]\w*)"
    r"|util\.(Locale|UUID|Currency|Comparator|regex\.Pattern|function\.\w+)|nio\.charset\.Charset)"
)
_UNMODIFIABLE = re.compile(
    r"(\w+\.)*((List|Set|Map)\.(of|copyOf|ofEntries)\(|Collections\.(empty|singleton)"
    r"|Collections\.unmodifiable\w+\((new |Arrays\.asList|EnumSet\.))"
    r"|(new [\w.<>?]+ ?\[\] ?)?\{ ?\}$|new [\w.<>?]+\[0\]$"
)
_FRESH = re.compile(r'\{|new |Arrays\.asList\("|EnumSet\.|.*\.(toCharArray|clone|values)\(\)$')
_READERS = re.compile(
    r"get(OrDefault)?|contains\w*|size|length|isEmpty|(lastI|i)ndexOf|charAt|toString|equals"
    r"|hashCode|clone|stream|toArray|forEach|(floor|ceiling|lower|higher|first|last)(Key)?"
)
_WRITERS = re.compile(
    r"(add|put|remove|retain|set|compute|replace|offer|poll|getAnd|append|insert|delete)\w*"
    r"|\w+AndGet|\w+AndSet|clear|merge|push|pop|sort|reverse|increment|decrement|flip"
)
_READING_CALLS = re.compile(
    r"(Arrays\.(binarySearch|toString|copyOf\w*|stream|equals|hashCode)|String\.(valueOf|join))\("
)
_WRITING_CALLS = re.compile(
    r"(Arrays\.(fill|sort|setAll)|Collections\.(addAll|copy|fill|reverse|rotate|shuffle|sort|swap))\("
)
COLLECTIONS = ("java.util.Collection", "java.util.Map")


def is_immutable(type: Static) -> bool:
    """An object of the project counts: each of its fields is judged when it is read."""
    cls = type.upper.cls
    if type.primitive or _IMMUTABLE.fullmatch(type.upper.name):
        return True
    if cls is None or isinstance(cls, JdkClass):
        return cls is not None and cls.kind == "enum"
    return not any(name in cls.ancestors for name in COLLECTIONS)


def has_state(type: Static) -> bool:
    """Whether the object, or one that it holds, could change."""
    cls = type.upper.cls
    ours = cls is not None and not isinstance(cls, JdkClass) and cls.kind != "enum"
    return ours or not is_immutable(type)


def _use(node: Syntax, type: Static) -> Use:
    """What this occurrence of a field's name does with the field."""
    parent, whole = node.parent, True
    if parent and parent.kind == "variable_declarator" and parent.start == node.start:
        return "read"
    while parent and (
        parent.kind == "parenthesized_expression"
        or (parent.kind == "field_access" and whole and parent["field"].start == node.start)
        or (parent.kind == "array_access" and parent.start == node.start)
    ):
        if parent.kind == "array_access":
            type, whole = type.element, False
        node, parent = parent, parent.parent
    assert parent is not None
    first = parent.start == node.start
    if parent.kind == "update_expression" or (parent.kind == "assignment_expression" and first):
        return "assigned" if whole else "changed"
    if parent.kind in ("unary_expression", "cast_expression") and _is_updated(parent):
        return "assigned" if whole else "changed"
    if is_immutable(type) or parent.kind in ("binary_expression", "field_access"):
        return "read"
    flat = all(map(is_immutable, type.args))
    if parent.kind == "method_invocation" and first:
        name = parent["name"].text
        if name in ("size", "isEmpty", "length") or (flat and _READERS.fullmatch(name)):
            return "read"
        return "changed" if _WRITERS.fullmatch(name) else "shared"
    call = parent.parent.shown if parent.kind == "argument_list" and parent.parent else ""
    leads = parent.children[0].start == node.start
    if leads and _WRITING_CALLS.match(call):
        return "changed"
    copied = leads and call.startswith("System.arraycopy(")
    reads = parent.kind == "enhanced_for_statement" or copied or _READING_CALLS.match(call)
    return "read" if flat and reads else "shared"


def _is_fresh(field: "UserField") -> bool:
    """Whether it starts as an object that nothing else refers to, nor to any mutable part of it."""
    if not all(map(is_immutable, field.declared.args)) and field.value:
        return field.declared.kind == "array" and not any(field.value.descendants("identifier"))
    if field.value is None:
        assigned = re.findall(rf"\b{re.escape(field.name)}\s*=(?!=)\s*(\w*)", field.owner.node.text)
        return set(assigned) == {"new"} and all(map(is_immutable, field.declared.args))
    return bool(_FRESH.match(field.value.shown))


def _is_updated(node: Syntax | None) -> bool:
    """The grammar reads `-n++` as `(-n)++`."""
    while node and node.kind in ("unary_expression", "cast_expression"):
        node = node.parent
    return bool(node and node.kind == "update_expression")


class _Initializer(Synthetic):
    """`nodes` are the declarations that it runs."""

    def __init__(
        self, name: str, cls: "UserClass", nodes: Sequence[Syntax], lower: Callable[[], ir.Body]
    ) -> None:
        super().__init__(name, nodes[0].line if nodes else cls.node.line, lower, owner=cls)
        self.nodes = nodes


class StaticBlocks(Global):
    """The fields that a class's static blocks set up, all computed in one run."""

    constant = True

    def __init__(self, cls: "UserClass") -> None:
        self.name = cls.name
        self.cls = cls
        self.blocks = [node for node in cls.declarations if node.kind == "static_initializer"]
        self._started = False
        self._failed = False

    def contains(self, node: Syntax) -> bool:
        """Whether the node runs only while the class is initialized."""
        if not any(block.start <= node.start < block.end for block in self.blocks):
            return False
        above = node.parent
        while above and above.kind not in ("static_initializer", "lambda_expression", "class_body"):
            above = above.parent
        return bool(above and above.kind == "static_initializer")

    @cached_property
    def fields(self) -> Sequence["UserField"]:
        names = {node.text for block in self.blocks for node in block.descendants("identifier")}
        return [
            field
            for field in self.cls.own_fields.values()
            if field.static and field.name in names and field.node.kind != "enum_constant"
            if not (field.final and field.value and is_immutable(field.declared))
        ]

    @cached_property
    def initializer(self) -> Function:
        from covanalyze.languages.java import bodies

        nodes = [*self.blocks, *(field.node for field in self.fields)]
        return _Initializer(self.name, self.cls, nodes, lambda: bodies.blocks(self))

    @cached_property
    def finished(self) -> Sequence["StaticVariable"]:
        """The constants that have an initializer of their own, whose objects a block may change."""
        names = reached_names(self.cls, self.blocks)
        return [
            field.variable
            for field in self.cls.own_fields.values()
            if field.static and field.name in names and field not in self.fields
            if field.variable.constant and field.variable.exposed
        ]

    def run(self, m: Machine) -> bool:
        """Gives the `finished` objects what the blocks leave in them. False if that is unknown."""
        if not self._started:
            self._started = True
            opened = _objects_in([outside.initial_value(m, each) for each in self.finished])
            try:
                for ref in opened:
                    ref.shared = False
                self._failed = outside.initial_value(m, self) is None
            finally:
                for ref in opened:
                    ref.shared = True
        return not self._failed


def reached_names(cls: "UserClass", nodes: Sequence[Syntax]) -> set[str]:
    """Those in the nodes, and in the class's methods and static fields that these lead to."""
    own = [(it.simple, it.node) for it in cls.own_methods]
    own += [(it.name, it.node) for it in cls.own_fields.values() if it.static]
    names: set[str] = set()
    while nodes:
        new = {it.text for node in nodes for it in node.descendants("identifier")} - names
        names |= new
        nodes = [node for name, node in own if name in new]
    return names


def _objects_in(values: Sequence[Value | None]) -> list[Ref]:
    found: dict[Ref, None] = {}
    waiting = [value for value in values if value is not None]
    while waiting:
        value = waiting.pop()
        if not isinstance(value, Ref):
            waiting += value.parts()
        elif value.shared and value.initial and value not in found:
            found[value] = None
            waiting += value.initial.parts()
    return list(found)


class StaticVariable(Global):
    def __init__(self, field: "UserField") -> None:
        self.field = field
        self.name = field.name if field.owner.snippet else f"{field.owner.name}.{field.name}"

    @cached_property
    def _uses(self) -> set[Use]:
        field = self.field
        if field.owner.qualified == "jdk.internal.misc.UnsafeConstants":
            return {"assigned"}  # the JVM overwrites these final fields with the machine's sizes
        if field.final and is_immutable(field.declared):
            return set()
        found = field.owner.unit.source.occurrences(field.name)
        blocks = field.owner.static_blocks
        seen = [(_use(node, field.declared), blocks.contains(node)) for node in found]
        uses: set[Use] = {use for use, setting_up in seen if use == "shared" or not setting_up}
        if field.owner.unit.source.may_hide(field.name):
            uses |= {"assigned", "shared"}
        injected = any(mark[0] == "@" for mark in field.modifiers | field.owner.modifiers)
        if field.final:
            uses.discard("assigned")  # of another variable with this name
        elif "private" not in field.modifiers or injected:
            uses.add("assigned")
        if not (
            is_immutable(field.declared) or ("private" in field.modifiers and _is_fresh(field))
        ):
            uses.add("shared")
        if field.value and _UNMODIFIABLE.match(field.value.shown):
            deep = field.declared.kind == "array" or all(map(is_immutable, field.declared.args))
            uses -= {"shared", "changed"} if deep else {"changed"}
        return uses

    @cached_property
    def constant(self) -> bool:
        return not self._uses & {"assigned", "changed"}

    @property
    def exposed(self) -> bool:
        """Whether its object could change in a way that its uses do not show."""
        declared = self.field.declared
        return "shared" in self._uses or (has_state(declared) and is_immutable(declared))

    @cached_property
    def settable(self) -> bool:  # type: ignore[override]
        """A test refills a final collection or array."""
        declared = self.field.declared
        collection = isinstance(declared.cls, JdkClass) and declared.simple in inputs.CONTAINERS
        return not self.field.final or collection or self._fixed_length is not None

    @cached_property
    def _fixed_length(self) -> int | None:
        value = self.field.value
        if not (self.field.final and value and self.field.declared.element.kind == "primitive"):
            return None
        listed = value if value.kind == "array_initializer" else value.get("value")
        size = re.fullmatch(r"new \w+\[(\d{1,2})\]", value.shown)
        return len(listed.children) if listed else int(size[1]) if size else None

    @cached_property
    def type(self) -> Type:
        if self.constant:
            return inputs.declared_type(self.field.declared) or ANY
        type = inputs.input_type(self.field.declared)
        if not self.field.final:
            return type
        present = [each for each in type.candidates if each.kind not in ("none", "mock")]
        if self._fixed_length is not None:
            present = [replace(present[0], length=self._fixed_length)]
        return inputs.guessed(self.field.declared, present[:1], type)

    @cached_property
    def literal(self) -> Value | None:
        """Its value if it is a compile-time constant."""
        from covanalyze.languages.java import bodies

        self.literal = None  # what a cycle of definitions sees
        field = self.field
        simple = field.declared.kind == "primitive" or field.declared.name == "java.lang.String"
        if not (field.final and field.value and simple):
            return None
        return bodies.compile_time_value(field, field.value)

    @cached_property
    def initializer(self) -> Function | None:
        return _Initializer(self.name, self.field.owner, [self.field.node], self._lower)

    def _lower(self) -> ir.Body:
        from covanalyze.languages.java import bodies

        field, blocks, line = self.field, self.field.owner.static_blocks, self.field.node.line
        if field in blocks.fields:
            return (ir.Return(ir.Op(self._from_blocks, (), line), line),)
        return bodies.static_value(field)

    def _from_blocks(self, m: Machine) -> Value:
        blocks = self.field.owner.static_blocks
        values = blocks.run(m) and outside.initial_value(m, blocks)
        if not isinstance(values, Ref):
            raise Unmodelled(self.name)
        return m.read(values, Items).slots[blocks.fields.index(self.field)]

    @cached_property
    def _later_users(self) -> Sequence["StaticVariable"]:
        """The static fields whose initializers could change its object."""
        field, cls = self.field, self.field.owner
        return [
            each.variable
            for each in (cls.own_fields.values() if self.constant and self.exposed else ())
            if each.static and each.value and each.node.start > field.node.start
            if "(" in each.value.text and field.name in reached_names(cls, [each.value])
        ]

    def _is_set_up(self, m: Machine) -> bool:
        """Whether we know what the class's initialization leaves in its object."""
        blocks = self.field.owner.static_blocks
        if self in blocks.finished and not blocks.run(m):
            return False
        initializing = m.stack and isinstance(m.stack[0], Synthetic)
        if m.proving or initializing:
            return True
        return all(outside.initial_value(m, each) is not None for each in self._later_users)

    def _check_order(self, m: Machine) -> None:
        """An initializer sees only what those above it have done (JLS 12.4.2)."""
        reader, field, cls = m.stack[0] if m.stack else None, self.field, self.field.owner
        if not isinstance(reader, _Initializer) or reader.owner is not cls or self.literal:
            return
        setters, blocks = [field.node], cls.static_blocks
        settled = field.final and is_immutable(field.declared)
        if reader is not blocks.initializer and not (settled and field.value):
            using = [each for each in blocks.blocks if field.name in reached_names(cls, [each])]
            setters += using[:1] if settled else using
        last = max(each.start for each in setters)
        earlier = [each for each in reader.nodes if each.start < last]
        if len(earlier) == len(reader.nodes) or field.name in reached_names(cls, earlier):
            raise Unmodelled(f"{self.name} before it is set")

    def read(self, m: Machine) -> Value:
        self._check_order(m)
        if not self._is_set_up(m):
            return m.unknowns.remembered(self, self.type, Cause("unmodelled", self.name, m.line))
        if m.proving and self.constant and "shared" in self._uses and not m.limits.trust_constants:
            return self._unknown_contents(m)
        value = m.read_global(self)
        if isinstance(value, Ref) and value.shared and self.field.final:
            self.field.owner.unit.project.name_constant(value, self.field)
        return value

    def _unknown_contents(self, m: Machine) -> Value:
        m.trace.reaches_outside = True  # a test that changed it would upset the others
        initial = outside.initial_value(m, self)
        if not (isinstance(initial, Ref) and initial.type.kind == "array"):
            return m.unknowns.remembered(self, self.type, Cause("unmodelled", self.name, m.line))
        if self not in m.variables:
            rest = Rest(m.unknowns.name(), initial.type.args[0])
            cell = Items(m.read(initial, Items).length, (), rest)
            m.variables[self] = m.unknowns.external(initial.type, cell)
        return m.variables[self]

    def write(self, m: Machine, value: Value) -> Value:
        m.write_global(self, value)
        return value


class EnumConstant(StaticVariable):
    """One whose constructor cannot be followed still has its identity, name and ordinal."""

    constant = True
    exposed = True
    literal = None
    type = ANY

    def read(self, m: Machine) -> Value:
        self._check_order(m)
        return m.read_global(self)

    def _lower(self) -> ir.Body:
        line = self.field.node.line
        return (ir.Return(ir.Op(self._create, (), line), line),)

    def _create(self, m: Machine) -> Value:
        from covanalyze.languages.java import bodies

        field, owner = self.field, self.field.owner
        cls = owner.constant_bodies.get(field.name, owner)
        ordinal = Int(list(owner.members).index(field.name), library.INT)
        named = {"$name": library.string(field.name), "$ordinal": ordinal}
        build = Synthetic(self.name, field.node.line, lambda: bodies.enum_constant(field))
        known: Mapping[str, Value] = {}
        depth = len(m.stack)
        try:
            made = m.call(build, (), named.copy())
            if isinstance(made, Ref) and not m.trace.causes:
                return made
            known = m.read(made, Fields).known if isinstance(made, Ref) else {}
        except (Left, Unsure, Exhausted):
            del m.stack[depth:]
            m.steps = 0
        m.trace.causes.clear()
        sure = {name: value for name, value in known.items() if _is_plain(value)}
        return m.allocate(cls.type, Fields(sure | named, f"?{owner.qualified}:{field.name}"))


def _is_plain(value: Value) -> bool:
    if isinstance(value, Bool | Int | Float):
        return not isinstance(value.term, Node)
    return value is NULL or (isinstance(value, Str) and value.text is not None)
