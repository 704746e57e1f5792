"""What the models of all frameworks share: fields, defaults, and state that no test asserts."""

import ast
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple, NoReturn

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Class, Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.python import library
from covanalyze.languages.python.globals.defaults import DefaultValue
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.data_model import AddedMember, DataModel
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.routines import Computed, GeneratedRoutine
from covanalyze.languages.python.program.types import Intercepted
from covanalyze.languages.python.semantics import calls
from covanalyze.languages.python.semantics.data_models.limits import give_up
from covanalyze.languages.python.semantics.data_models.shapes import Shape
from covanalyze.languages.python.semantics.instances import class_of
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import UNBOUND, Host, Ref, Unmodelled, Value

Keywords = Mapping[str, Value]
# A keyword argument that a row leaves out. In the search it is one option of a union, which
# spares a call for each combination of arguments.
OMITTED = Host("omitted", Type("code", "omitted"))
_HIDDEN = Type("code", "hidden state")
_OF_A_FRAMEWORK = Class()
# Defaults that differ from call to call, and are harmless.
_VARYING = (
    "datetime.date.today",
    "datetime.datetime.now",
    "datetime.datetime.utcnow",
    "django.utils.timezone.now",
    "time.time",
    "uuid.uuid1",
    "uuid.uuid4",
)
_ANY_ARGUMENTS = (
    Parameter("$self"),
    Parameter("$args", role="star"),
    Parameter("$keywords", role="double_star"),
)


@dataclass(eq=False)
class ModelField:
    """`options` are the keywords of the call that declares it. `factory` makes its default."""

    name: str
    annotation: ast.expr | None = None
    default: ast.expr | None = None
    factory: ast.expr | None = None
    options: Mapping[str, ast.expr] = field(default_factory=dict)

    @property
    def has_default(self) -> bool:
        return (self.default or self.factory) is not None


class Argument(NamedTuple):
    """What rows pass to the constructor for the field `name`.

    If it holds other models, rows leave their field `opposite` out: it would point back here.
    """

    name: str
    keyword: str
    shape: Shape
    is_required: bool
    opposite: str = ""


def hidden(m: Machine, instance: Ref) -> Ref:
    """The object that holds what a test must not assert of the instance: a framework's own
    bookkeeping, values that are not known, and references that would make a cycle."""
    if instance.shared or instance.external:
        raise Unmodelled(f"the state of a {instance.type.name}")
    return m.variables.setdefault((instance, _HIDDEN.name), Ref(_HIDDEN, -1, Fields({})))


def hide(m: Machine, instance: Ref, name: str, value: Value) -> None:
    m.set_field(hidden(m, instance), name, value)
    if name in m.read(instance, Fields).known:
        m.set_field(instance, name, UNBOUND)


def store(m: Machine, instance: Ref, name: str, value: Value) -> None:
    """Set a field. One that no test could assert is hidden, so that the others still can be."""
    if library.kinds.is_opaque(value) or value.type.cls is _OF_A_FRAMEWORK:
        hide(m, instance, name, value)
    else:
        m.set_field(instance, name, value)


def namespace(
    m: Machine,
    name: str,
    attributes: Keywords,
    methods: Mapping[str, Callable[..., Value]] | None = None,
) -> Value:
    """An object of a framework's own, of which only these members are modelled."""
    of = Intercepted("code", name, cls=_OF_A_FRAMEWORK, methods=methods or {})
    return m.allocate(of, Fields(attributes))


def given_or(m: Machine, given: Value, otherwise: Callable[[], Value | None]) -> Value:
    return m.split(given, lambda one: otherwise() if one is OMITTED else one)


def is_varying(node: ast.expr) -> bool:
    return names.dotted(node) in _VARYING


@library.kinds.by_class
def _error_class(dotted: str, base: type[Exception]) -> type:
    """The real class, or one that stands in for that of a package which need not be installed."""
    module, _, name = dotted.rpartition(".")
    return library.exception_class(dotted) or type(name, (base,), {"__module__": module})


def raise_library_error(m: Machine, dotted: str, base: type[Exception]) -> NoReturn:
    of = library.kinds.type_for(_error_class(dotted, base), "object")
    m.throw(m.allocate(of, Fields({})), implicit=False)


def model_of(value: Value) -> "FrameworkModel | None":
    cls = class_of(value)
    return model_of_class(cls) if cls else None


def model_of_class(cls: UserClass) -> "FrameworkModel | None":
    return cls.data_model if isinstance(cls.data_model, FrameworkModel) else None


class FrameworkModel(DataModel):
    """Whatever is worked out from the declarations may raise `Unmodelled`, but for `fields`."""

    # Whether the constructor itself refuses a value that is outside its field's limits.
    validates = False

    def __init__(self, cls: UserClass) -> None:
        self.cls = cls
        self._values: dict[ast.expr, DefaultValue] = {}
        self._members: dict[tuple[str, str], AddedMember] = {}

    @cached_property
    def fields(self) -> Mapping[str, ModelField]:
        return self.read_fields()

    @abstractmethod
    def read_fields(self) -> Mapping[str, ModelField]: ...

    @abstractmethod
    def arguments(self) -> Sequence[Argument]:
        """Raises `Unmodelled` if no instance can be built."""

    def validated_later(self, method: Def) -> Sequence[str]:
        """If the method validates a whole instance: the fields that its tests may assign."""
        return ()

    @property
    def annotations(self) -> Mapping[str, ast.expr | None]:
        return {name: each.annotation for name, each in self.fields.items()}

    def takes_over(self, name: str) -> bool:
        return name in self.fields

    def is_settable(self, name: str) -> bool:
        return name not in self.fields

    def read(self, m: Machine, instance: Ref, name: str) -> Value:
        return m.field(hidden(m, instance), name) if name in self.fields else UNBOUND

    def assign(self, m: Machine, instance: Ref, name: str, new: Value, forced: bool) -> bool:
        if m.proving or new is UNBOUND:
            raise Unmodelled(f"a change to {self.cls.name}.{name}")
        return self.set(m, instance, name, new, forced)

    @abstractmethod
    def set(self, m: Machine, instance: Ref, name: str, new: Value, forced: bool) -> bool:
        """As `assign`, for a row."""

    def member(
        self, name: str, run: Callable[..., Value | None], kind: str = "method"
    ) -> AddedMember:
        """`run` takes the machine, the receiver, the sequence of arguments and the keywords."""

        def spread(m: Machine, receiver: Value, args: Value, keywords: Value) -> Value:
            if m.proving:
                raise Unmodelled(f"{self.cls.name}.{name}")
            given = library.spread(m, args), library.spread_keywords(m, keywords)
            return m.split(receiver, lambda one: run(m, one, *given))

        if (name, kind) not in self._members:
            routine = GeneratedRoutine(f"{self.cls.name}.{name}", spread, _ANY_ARGUMENTS)
            self._members[name, kind] = AddedMember(kind, routine)
        return self._members[name, kind]

    def unmodelled(self, name: str) -> AddedMember:
        """A special method that the class has. Unlike an ordinary one, it is never stubbed."""
        return self.member(name, lambda m, *_: give_up(m, f"{self.cls.name}.{name}"))

    def value(self, m: Machine, node: ast.expr) -> Value:
        """What an expression in the class's body gave on import."""
        if node not in self._values:
            self._values[node] = DefaultValue(node)
        return self._values[node].read(m)

    def call(self, m: Machine, node: ast.expr, args: Sequence[Value]) -> Value:
        return calls.call(m, self.value(m, node), args, {})

    def default(self, m: Machine, each: ModelField) -> Value:
        if each.factory and is_varying(each.factory):
            new = m.allocate(_HIDDEN, Fields({}))  # no two calls give the same
            return m.unknown(f"{ast.unparse(each.factory)}()", [new], raises=(), pure=True)
        if each.factory:
            return self.call(m, each.factory, ())
        assert each.default is not None
        return self.value(m, each.default)

    def has_known_default(self, each: ModelField) -> bool:
        """If not, as with `uuid4`, rows give the field a value."""
        node = each.default or each.factory
        if node is None:
            return False
        probe = DefaultValue(node)
        probe.initializer = Computed(
            each.name, lambda: ir.Op(partial(self.default, each=each), (), 0)
        )
        return probe.imported_value is not None
