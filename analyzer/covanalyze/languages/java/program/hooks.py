"""What classes and methods need from later files. `language.py` says which module serves each.

The evaluator asks a class for its `factories` and a method for its `body`. Those are worked out on
demand, by code that itself needs classes and methods, and so cannot be imported here.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function, Global, Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import UserMethod, Uses
from covanalyze.languages.java.program.names import CompileTimeValue
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.refinement import Extensible


class ImplicitMembers(Protocol):
    def members(self, cls: UserClass, written: Sequence[UserMethod]) -> list[Syntax]:
        """The methods and constructors that the compiler or a framework adds to those written."""

    def fields(self, cls: UserClass) -> list[Syntax]:
        """The declarations of the fields that a framework adds."""

    def classes(self, cls: UserClass) -> list[Syntax]:
        """The nested classes that a framework adds, unless the user has written them."""

    def hides_methods(self, cls: UserClass) -> bool:
        """See `UserClass.hides_methods`."""


class Conventions(Protocol):
    def convention(self, method: UserMethod) -> str:
        """See `Function.convention`."""

    def is_redecorated(self, old: UserMethod, new: UserMethod) -> bool:
        """See `Function.is_redecorated`."""


class StaticVariables(Protocol):
    def variable_of(self, field: UserField) -> Global:
        """The one object that stands for a static field in the evaluator."""


class BodyLowering(Protocol):
    """Each method may raise `Unsupported`."""

    def method_body(self, method: UserMethod) -> ir.Body: ...

    def instance_initializers(self, cls: UserClass, uses: Uses) -> ir.Body:
        """Runs the initializers of its instance fields and its initializer blocks, in order."""


class StaticLowering(Protocol):
    """Lowering the parts of a class's initialization. All but the last may raise `Unsupported`."""

    def static_value(self, field: UserField, uses: Uses) -> ir.Body:
        """Returns the value of the field's initializer."""

    def enum_constant(self, field: UserField, uses: Uses) -> ir.Body:
        """Returns the constant, built from the locals `$name` and `$ordinal`."""

    def static_block(self, cls: UserClass, node: Syntax, uses: Uses) -> ir.Body: ...

    def static_blocks(
        self, cls: UserClass, nodes: Sequence[Syntax], fields: Sequence[UserField], uses: Uses
    ) -> ir.Body:
        """Runs the blocks with these fields as locals, and returns an array of their values."""

    def compile_time_value(self, field: UserField, written: Syntax) -> CompileTimeValue: ...


class FieldSetting(NamedTuple):
    """`factory` takes what the object's own factory takes, and from the index `at` on what the
    field is to hold."""

    factory: Extensible
    at: int
    # Whether a framework would always fill it in.
    is_required: bool = False
    # Whether it holds a collaborator that only reflection can replace.
    is_last_resort: bool = False
    # Whether it holds a collection, and the factory adds an item to that.
    is_added_to: bool = False


class Factories(Protocol):
    def own_factories(self, cls: UserClass) -> Sequence[Function]:
        """See `Class.factories`."""

    def stand_in(self, cls: UserClass) -> Type | None:
        """See `Class.stand_in`."""

    def with_field(self, made: Datum, field: UserField) -> FieldSetting | None:
        """How a row could set this field of the object, if it does not yet."""

    def constant(self, field: UserField) -> Function:
        """The factory that gives the object in a static final field."""

    def instance_types(self, cls: UserClass) -> Sequence[Type]:
        """See `SourceClass.concrete_types`."""


class Parameters(Protocol):
    def parameters(self, method: UserMethod) -> Sequence[Parameter]:
        """See `Function.parameters`."""

    def unconstructed_receiver(self, method: UserMethod) -> Type | None:
        """See `Function.unconstructed`."""


class Examples(Protocol):
    def examples(self, method: UserMethod) -> Sequence[tuple[Datum, ...]]:
        """See `Function.examples`."""


class Hooks(NamedTuple):
    implicit_members: ImplicitMembers
    conventions: Conventions
    variables: StaticVariables
    bodies: BodyLowering
    static_bodies: StaticLowering
    factories: Factories
    parameters: Parameters
    examples: Examples
    is_harmless: Callable[[UserMethod], bool]
