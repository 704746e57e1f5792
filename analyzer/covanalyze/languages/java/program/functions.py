"""The functions in the user's sources. Each body is lowered when it is first needed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function, Parameter, Unsupported
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.common.analyses import Analyzed
from covanalyze.languages.java.library.effects import PURE, UNLISTED, stores_by_handle
from covanalyze.languages.java.program import ir_types, lombok, signatures, types
from covanalyze.languages.java.program.library_uses import (
    EVERY_TYPE,
    PROTOCOLS,
    LibraryUse,
    is_plain,
)
from covanalyze.languages.java.program.names import (
    dimensions,
    formal_name,
    formal_type,
    resolve,
    type_variables,
)
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.syntax.tree import Syntax

if TYPE_CHECKING:
    from covanalyze.languages.java.program.classes import UserClass, UserField

THIS = "this"
# The first parameter of an inner class's constructor.
OUTER = "outer.this"
_BRANCHING = ("if_statement", "ternary_expression")


class Invocation(NamedTuple):
    """A call or a method reference. `receiver` is the type that the method was looked up in, and
    `signature` is None if we cannot tell which is meant."""

    node: Syntax
    name: str
    receiver: StaticType
    signature: Signature | None
    is_virtual: bool


@dataclass
class Uses:
    """What a body refers to, as lowering has resolved it. `reachability.py` follows these.

    A lambda's body has uses of its own, since making a lambda does not run it.
    """

    calls: list["Lowered"] = field(default_factory=list)
    virtual_calls: list["UserMethod"] = field(default_factory=list)
    # The calls of methods as they are written, the JDK's included.
    invocations: list[Invocation] = field(default_factory=list)
    # Each with the interface that it implements.
    lambdas: list[tuple["Lowered", StaticType]] = field(default_factory=list)
    created: list["UserClass"] = field(default_factory=list)
    fields: list["UserField"] = field(default_factory=list)
    # The dependencies' classes whose static fields it reads.
    dependencies: list["UserClass"] = field(default_factory=list)
    # The fields that it assigns, except where a constructor sets up its own object.
    stored: list["UserField"] = field(default_factory=list)
    library: list[LibraryUse] = field(default_factory=list)
    # The types whose methods library code may call back, by qualified name.
    handed: set[str] = field(default_factory=set)
    # For `lowering/mutants.py`: a note of what each piece of syntax became, and for each folded
    # constant the expression that it came from.
    lowered: list[object] = field(default_factory=list)
    unfolded: dict[ir.Stmt, ir.Stmt] = field(default_factory=dict)

    def note(self, call: LibraryUse) -> None:
        """A call is left out if it changes nothing but the objects that it is given."""
        if call.effect is not PURE or stores_by_handle(call.name):
            self.library.append(call)

    def hand_over(
        self, values: Iterable[StaticType], declared: Iterable[StaticType] | None = ()
    ) -> None:
        """Library code gets values of these types, as `declared` if its signature is known."""
        if all(map(is_plain, values)):
            return
        self.handed.update(PROTOCOLS)
        if declared is None:
            self.handed.add(EVERY_TYPE)
        waiting = list(declared or ())
        while waiting:
            type = waiting.pop()
            self.handed.add(type.upper.name)
            waiting += type.args


class Lowered(Function):
    """A function whose body is lowered when it is first needed, and at most once."""

    # The class that a call initializes, if nothing has yet.
    initializes: "UserClass | None" = None
    # The class that it is a method of, or a static initializer of.
    owner: "UserClass | None" = None
    # Its source.
    nodes: Sequence[Syntax] = ()

    def __init__(self, name: str, line: int, locals_in: Sequence[str] = ()) -> None:
        self.name = name
        self.span = ir.Span(line, line, 0, 0)
        self.locals_in = locals_in
        self._failure: Unsupported | None = None
        # Filled in by `lower`.
        self.noted = Uses()

    def lower(self) -> ir.Body:
        raise NotImplementedError

    @cached_property
    def body(self) -> ir.Body:
        try:
            if self._failure is None:
                return self.lower()
        except Unsupported as failure:
            self._failure = failure
        except RecursionError:
            self._failure = Unsupported("code nested too deeply", self.span.line)
        raise self._failure

    @cached_property
    def uses(self) -> Uses:
        try:
            _ = self.body
        except Unsupported as failure:
            return Uses(library=[LibraryUse(UNLISTED, "", f"{self.name} ({failure.what})")])
        return self.noted


class Synthetic(Lowered):
    """Code that stands in no method: a lambda, or the initializer of a static field."""

    def __init__(
        self,
        name: str,
        line: int,
        lower: Callable[[Uses], ir.Body],
        locals_in: Sequence[str] = (),
        owner: "UserClass | None" = None,
    ) -> None:
        super().__init__(name, line, locals_in)
        self._lower = lower
        self.owner = owner

    def lower(self) -> ir.Body:
        return self._lower(self.noted)


class InstanceInitializers(Lowered):
    """A class's instance field initializers and initializer blocks, in order."""

    def __init__(self, cls: "UserClass") -> None:
        super().__init__(cls.name, cls.node.line, [THIS])
        self.cls = cls
        self.nodes = cls.declarations

    def lower(self) -> ir.Body:
        return self.cls.unit.hooks.bodies.instance_initializers(self.cls, self.noted)


class UserMethod(Lowered, Analyzed):
    """A constructor fills in the local `this` if its caller supplies one, and else allocates it."""

    owner: "UserClass"

    def __init__(self, node: Syntax, owner: "UserClass") -> None:
        self.node = node
        self.owner = owner
        self.unit = owner.unit
        self.simple = node["name"].text
        self.modifiers = node.modifiers
        self.constructor = node.kind != "method_declaration"
        self.compact = node.kind == "compact_constructor_declaration"
        self.generated = node.source is not owner.unit.source
        if "UtilityClass" in owner.lombok.marks and not self.constructor:
            self.modifiers |= {"static"}
        self.static = "static" in self.modifiers
        self.private = "private" in self.modifiers or (self.constructor and owner.kind == "enum")
        if owner.kind == "interface" and not self.private:
            self.modifiers |= {"public"}
        self.abstract = node.get("body") is None and "native" not in self.modifiers
        listed = owner.components if self.compact else node["parameters"].children
        kinds = ("formal_parameter", "spread_parameter")
        self.formals = [each for each in listed if each.kind in kinds and formal_name(each) != THIS]
        self.formal_names = [formal_name(each) for each in self.formals]
        if self.constructor:
            hidden = [OUTER] if owner.inner and not owner.site else []
        else:
            hidden = [THIS] if self.has_receiver else []
        super().__init__(self._title(), node.line, [*hidden, *self.formal_names])
        self.span = node.span
        self.nodes = [node]
        # Filled in by lowering: the names in its body that are surely no compile-time constants.
        self.variable_names: set[ir.Span] = set()
        self.initializes = None if self.has_receiver else owner

    def _title(self) -> str:
        owner = self.owner
        if owner.base and owner.outer and not owner.site:
            constant = next(name for name, it in owner.outer.constant_bodies.items() if it is owner)
            return f"{owner.outer.name}.{constant}.{self.simple}"
        return self.simple if owner.snippet else f"{owner.name}.{self.simple}"

    @cached_property
    def harmless(self) -> bool:
        return self.unit.hooks.is_harmless(self)

    @property
    def has_receiver(self) -> bool:
        """Methods pasted with no class and no fields around them have no state to receive."""
        stateless = self.owner.snippet and not self.owner.instance_fields
        return not (self.static or self.constructor or stateless)

    @property
    def stub_name(self) -> str | None:
        """A test replaces all the constructors of a class at once, or all its static methods."""
        if self.has_receiver or self.unit is self.unit.program.tested:
            return None
        return f"new {self.owner.label}" if self.constructor else self.owner.label

    @property
    def is_external(self) -> bool:
        return self.owner.compiled

    @property
    def locks(self) -> bool:
        marks = lombok.marks(self.node, self.unit)
        return "synchronized" in self.modifiers or any(it in marks for it in lombok.LOCKING)

    @property
    def is_reportable(self) -> bool:
        """Whether a report may have it: the user wrote it, or Lombok did and gave it branches."""
        if not self.generated:
            return bool(self.node.get("body") or self.error_line)
        internal = self.simple.startswith("$") or (self.owner.enum and self.simple == "valueOf")
        return not internal and any(self.node.descendants(*_BRANCHING))

    @property
    def is_measured(self) -> bool:
        return not self.owner.lombok.marks_as_generated

    @cached_property
    def convention(self) -> str:
        return self.unit.hooks.conventions.convention(self)

    def is_redecorated(self, old: Function) -> bool:
        assert isinstance(old, UserMethod)
        return self.unit.hooks.conventions.is_redecorated(old, self)

    @cached_property
    def uses(self) -> Uses:
        if self.abstract:
            return Uses()
        unknown = self.generated and "native" in self.modifiers
        if not (unknown and (self.simple, len(self.formals)) in signatures.OF_OBJECT):
            return super().uses
        # It calls the same method on each field, which it may read through a getter.
        getters = [it for it in self.owner.own_methods if it.simple.startswith(("get", "is"))]
        uses = Uses(virtual_calls=[it for it in getters if it.has_receiver and not it.formals])
        uses.hand_over(field.declared for field in self.owner.instance_fields.values())
        return uses

    @property
    def error_line(self) -> int | None:
        return self.node.source.broken.get(self.node["name"].start) or self.node.error_line

    @cached_property
    def signature(self) -> str:  # type: ignore[override]
        listed = self.node.get("parameters") or self.owner.node["parameters"]
        return f"{self.simple}{listed.shown}".replace("( ", "(").replace("final ", "")

    @cached_property
    def variables(self) -> Mapping[str, StaticType]:
        return type_variables(self.node, self)

    def find_type(self, name: str) -> StaticType | None:
        return self.variables.get(name) or self.owner.find_type(name)

    @cached_property
    def formal_types(self) -> tuple[StaticType, ...]:
        return tuple(formal_type(each, self) for each in self.formals)

    @cached_property
    def result(self) -> StaticType:
        if self.constructor:
            return types.own_type(self.owner)
        base = resolve(self.node["type"], self)
        return types.array(base, dimensions(self.node.get("dimensions")))

    @cached_property
    def throws(self) -> Sequence[StaticType]:
        clause = self.node.child("throws")
        return [resolve(each, self) for each in clause.children] if clause else ()

    @cached_property
    def called(self) -> Signature:
        return signatures.Signature(
            self,
            self.owner,
            self.simple,
            self.formal_types,
            self.result,
            tuple(self.variables.values()),
            static=not self.has_receiver,
            abstract=self.abstract,
            varargs=bool(self.formals) and self.formals[-1].kind == "spread_parameter",
        )

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        return self.unit.hooks.parameters.parameters(self)

    @cached_property
    def unconstructed(self) -> Type | None:
        return self.unit.hooks.parameters.unconstructed_receiver(self)

    @cached_property
    def examples(self) -> Sequence[tuple[Datum, ...]]:
        return self.unit.hooks.examples.examples(self)

    @cached_property
    def returns(self) -> Type | None:
        if self.constructor:
            return self.owner.type
        return None if self.result.kind == "void" else ir_types.declared_type(self.result) or ANY

    def lower(self) -> ir.Body:
        if line := self.error_line:
            raise Unsupported("a syntax error", line)
        if self.generated and "native" in self.modifiers:
            raise Unsupported("generated code that is not modelled", self.span.line)
        if self.node.get("body") is None:
            raise Unsupported("no body", self.span.line)
        return self.unit.hooks.bodies.method_body(self)
