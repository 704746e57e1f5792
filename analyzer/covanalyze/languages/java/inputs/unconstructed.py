"""A receiver that no constructor has run on, for a class whose constructors cannot be followed."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.java.inputs import factories, injection
from covanalyze.languages.java.program import ir_types, lombok, overrides, roles, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import Lowered, UserMethod
from covanalyze.languages.java.program.initializers import reached_names
from covanalyze.languages.java.semantics import objects
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes import concrete
from covanalyze.symbolic.refinement import Lessons
from covanalyze.symbolic.values import Value

# What reports and tests call it.
NAME = "unconstructed"
_MOST_FIELDS = 8
_MOST_STUBBED = 6


def _type_of(field: UserField) -> Type:
    if roles.is_injected(field):
        return injection.slot_type(field.declared, field.declaration, field.name, field.owner)
    return ir_types.input_type(field.declared)


class UnconstructedFactory(Lowered):
    """Takes a value for each of `assigned`. The other fields hold null or zero."""

    def __init__(self, cls: UserClass, assigned: Sequence[UserField]) -> None:
        super().__init__(cls.name, cls.node.line, [field.name for field in assigned])
        self.cls = cls
        self._assigned = assigned

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        return [Parameter(it.name, _type_of(it)) for it in self._assigned]

    def _build(self, m: Machine, *values: Value) -> Value:
        fields = self.cls.instance_fields.items()
        known = {key: objects.default_value(field.declared) for key, field in fields}
        given = zip(self.locals_in, values, strict=True)
        return objects.allocate(m, self.cls, [*known.items(), *given])

    def lower(self) -> ir.Body:
        line = self.span.line
        return (ir.Return(ir.Op(self._build, tuple(map(ir.Load, self.locals_in)), line), line),)


def is_possible(cls: UserClass) -> bool:
    """The compiler copies a constant field's value into its readers, and a hidden field cannot be
    told by its name from the one that hides it."""
    if cls.kind != "class" or cls.abstract or cls.snippet or cls.enum:
        return False
    if any(each.inner or each.site or each.base for each in cls.superclasses):
        return False
    if any(
        each.lombok.unmodelled or each.lombok.uses(*lombok.LOCKING) for each in cls.superclasses
    ):
        return False  # it has a field that is not listed, and that its methods need
    fields = cls.instance_fields.items()
    return not any(key != field.name or _may_be_constant(field) for key, field in fields)


def _may_be_constant(field: UserField) -> bool:
    """A constant expression calls no method (JLS 15.29)."""
    if not (field.final and field.value):
        return False
    simple = field.declared.kind == "primitive" or field.declared.name == types.STRING.name
    parts = [field.value, *field.value.descendants("method_invocation")]
    return simple and not any(each.kind == "method_invocation" for each in parts)


class _Trials:
    """What running each of a class's factories on its simplest arguments shows."""

    def __init__(self, cls: UserClass) -> None:
        self._cls = cls

    def _runs(self, factory: Function) -> Iterator[concrete.Run]:
        """Each further run stubs what stopped the one before."""
        language, lessons = self._cls.unit.program.semantics, Lessons()
        for _ in range(_MOST_STUBBED):
            yield (run := concrete.trial(language, self._cls.type, factory, lessons))
            if lessons.stubbed.issuperset(run.findings.to_stub):
                return
            lessons.stubbed.update(run.findings.to_stub)

    @cached_property
    def stopped(self) -> Sequence[concrete.Run] | None:
        """The last run of each factory that met something unknown. None if one met nothing."""
        self.stopped = None  # what a constructor that needs an instance sees
        found = []
        for factory in self._cls.factories:
            runs = list(self._runs(factory))
            if _is_stuck(runs[0]):
                found.append(runs[-1])
            elif runs[0].outcome and not runs[0].outcome.error:
                return None
        return found


def _has_test(run: concrete.Run) -> bool:
    return all(given.target.replaceable for given, _ in run.inputs.given if given.kind == "stub")


def _is_stuck(run: concrete.Run) -> bool:
    return run.stopped or run.trace.gap is not None or not _has_test(run)


def defies_construction(cls: UserClass) -> bool:
    """Whether rows may have to make its instances without running a constructor."""
    return is_possible(cls) and (not cls.factories or bool(cls.analysis(_Trials).stopped))


def stubs_may_help(options: Sequence[Type]) -> bool:
    """Whether a constructor stopped at something that a row can stub or mock."""
    found = (each.cls for each in options if isinstance(each.cls, UserClass))
    runs = (run for cls in found for run in cls.analysis(_Trials).stopped or ())
    return any(_has_test(run) and (run.findings.repairs or not _is_stuck(run)) for run in runs)


def receivers(options: Sequence[Type], reader: UserMethod) -> list[Type]:
    """For a method of these classes, if it needs one."""
    found = [each.cls for each in options if isinstance(each.cls, UserClass)]
    usable = [
        cls
        for cls in found
        if overrides.implementation(cls, reader.called) is reader or reader.private
    ]
    if not usable or not all(defies_construction(cls) for cls in usable):
        return []
    return [receiver(usable[0], reader)]


def receiver(cls: UserClass, reader: UserMethod) -> Type:
    """It is given the fields that the method names."""
    direct = {each.text for each in reader.node.descendants("identifier")}
    names = direct.union(*(reached_names(it, [reader.node]) for it in cls.superclasses))
    fields = [
        it for it in cls.instance_fields.values() if it.name in names and not it.owner.compiled
    ]
    fields.sort(key=lambda field: field.name not in direct)
    return factories.variant(cls, [UnconstructedFactory(cls, fields[:_MOST_FIELDS])])[0]
