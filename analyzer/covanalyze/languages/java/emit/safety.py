"""Why a row's test must not run: code that it would run for real is not shown to be harmless.

The row's own run stubs what the method itself does outside. This looks at what that run does not
show: static initializers, finalizers, and whatever library code may call back. To change an object
that other rows start from is a harm too.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from covanalyze.ir.data import Datum, Given, Inputs, Outcome
from covanalyze.ir.program import Function
from covanalyze.ir.types import NONE
from covanalyze.languages.java.emit import replaying
from covanalyze.languages.java.emit.unparsing import Verbatim
from covanalyze.languages.java.globals import pollution
from covanalyze.languages.java.globals.changes import Changes
from covanalyze.languages.java.globals.initialization import initialization_of
from covanalyze.languages.java.globals.pollution import is_unpolluted, pollution_of
from covanalyze.languages.java.library import catalog
from covanalyze.languages.java.library.effects import UNLISTED
from covanalyze.languages.java.program import ir_types, missing, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.compiled import CompiledClass, CompiledMethod
from covanalyze.languages.java.program.functions import THIS, Lowered, UserMethod
from covanalyze.languages.java.program.initializers import Initializer, initializers_of
from covanalyze.languages.java.program.library_uses import LibraryUse, is_plain
from covanalyze.languages.java.program.reachability import ReachableCode
from covanalyze.languages.java.program.types import Declared
from covanalyze.languages.java.semantics.bytecode import harm as bytecode_harm
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine
from covanalyze.symbolic.modes import concrete
from covanalyze.symbolic.modes.simplest import simplest
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import NULL, Unmodelled, Value

_UNSTUBBED = "the call may have outside effects that are not stubbed"
_THROWABLE = "java.lang.Throwable"


def _calls(use: LibraryUse) -> str:
    unlisted = use.effect is UNLISTED
    return f"{use.text}, which {'may have' if unlisted else 'has'} an outside effect"


def _classes_in(data: Iterable[Datum]) -> Iterator[UserClass]:
    for datum in data:
        cls = ir_types.class_of(datum.type)
        if (
            isinstance(cls, UserClass)
            and not cls.compiled
            and datum.type.kind in ("object", "enum")
        ):
            yield cls
        yield from _classes_in(datum.items)


class _NoVariables:
    """Answers for an environment in which no variable is set."""

    is_open = False

    def stubs(self, name: str) -> bool:
        return False

    def given(self, m: Machine, given: Given) -> Value:
        if (
            given.kind != "stub"
            or given.target.name != "getenv"
            or NONE not in given.type.candidates
        ):
            raise Unmodelled(given.name)
        if not given.target.signature.parameters:
            raise Unmodelled(given.name)
        return NULL


def _needed_to_initialize(cls: UserClass) -> str | None:
    """What one of its initializers may throw for lack of: an environment variable, or the state
    that an application gives a dependency as it starts."""
    uses = initialization_of(cls).reach.library
    reads_variables = any(".getenv(" in use.name for use in uses)
    if not (reads_variables or any(isinstance(use.callee, CompiledMethod) for use in uses)):
        return None
    for step in initializers_of(cls).steps:
        m = Interpreter(cls.unit.program.semantics, "concrete", Limits(), _NoVariables())
        try:
            m.call(step, ())
        except PathEnded:
            if reads_variables:
                return "an environment variable"
        except Unsure as stop:
            if stop.cause in m.findings.dependency_state:
                return f"{stop.cause.detail} to be set up"
        except (Exhausted, Unmodelled):
            continue
    return None


def _first_harm(reach: ReachableCode) -> LibraryUse | None:
    """A dependency's bytecode may show a call to be harmless that the table does not list."""
    doubtful = [each for each in reach.library if not each.effect.harmless]
    callees = []
    for use in doubtful:
        if not (
            isinstance(use.callee, CompiledMethod) and bytecode_harm.are_harmless([use.callee])
        ):
            return use
        callees.append(use.callee)
    is_safe = not callees or bytecode_harm.are_harmless(callees, reach.dependencies)
    return None if is_safe else doubtful[-1]


def is_harmless(method: UserMethod) -> bool:
    """Whether no route has an outside effect. It takes only plain values, and so meets no mock."""
    is_plain_call = method.static and all(map(is_plain, method.formal_types))
    return is_plain_call and _first_harm(ReachableCode([method])) is None


def _harm_of_initializers(cls: UserClass) -> LibraryUse | None:
    """An initializer that a run follows to its end is harmless, whatever else it might call."""
    own, m = initialization_of(cls), cls.unit.program.machine()
    if _first_harm(own.reach) is None:
        return None
    for each in own.reach.initialized:
        for step in initializers_of(each).steps:
            use = _first_harm(own.reach.without_initializers([step]))
            if use and not initialization_of(each).is_followed(m, step.nodes[0]):
                return use
    return None


def harm_of_initializing(classes: Iterable[UserClass]) -> str | None:
    for cls in classes:
        reach = initialization_of(cls).reach
        if use := cls.analysis(_harm_of_initializers):
            return f"initializing {cls.name} runs {_calls(use)}"
        for each in reach.initialized:
            if needed := each.analysis(_needed_to_initialize):
                return f"initializing {each.name} needs {needed}"
        if harm := _harm_to_other_tests(reach.initialized):
            return harm
    return None


def _harm_to_other_tests(initialized: Iterable[UserClass]) -> str | None:
    for cls in initialized:
        if victim := pollution_of(cls).unforeseen:
            return f"initializing {cls.name} may change {victim.name}, which other tests read"
    return None


def _harm_of_throwing(cls: UserClass) -> LibraryUse | None:
    """Throwing an exception, or wrapping one, calls the methods that `Throwable` declares."""
    declared = catalog.jdk("Throwable").methods
    own = [it for each in cls.superclasses if not each.compiled for it in each.own_methods]
    called = [it for it in own if it.has_receiver and declared(it.simple)]
    return _first_harm(ReachableCode(called, [cls], initializes=False))


def _harm_of_objects(created: Sequence[UserClass]) -> str | None:
    for cls in created:
        reach = ReachableCode(cls.finalizers, [cls] if cls.finalizers else [], initializes=False)
        if reach.harm:
            return f"the finalizer of {cls.name} runs {_calls(reach.harm)}"
        if any(field.static for field in reach.stored):
            return f"the finalizer of {cls.name} assigns a static field, at a time of its own"
        if _THROWABLE in cls.ancestors and (harm := _harm_of_throwing(cls)):
            return f"a method of the exception {cls.name} runs {_calls(harm)}"
    return None


class ContainedRows:
    """A method's rows that `--run` has seen to the end with no outside effect."""

    def __init__(self, method: UserMethod) -> None:
        self.rows: set[Inputs] = set()


def _with_values(datum: Datum) -> Datum:
    """`--run` writes one script for many rows, with expressions in the place of their values."""
    if isinstance(datum.value, Verbatim):
        return simplest(datum.type)
    return replace(datum, items=tuple(map(_with_values, datum.items))) if datum.items else datum


class Footprint:
    """What one row's test runs."""

    def __init__(self, method: UserMethod, row: Inputs) -> None:
        self._method = method
        self._row = row

    @cached_property
    def replay(self) -> replaying.Replay:
        row = self._row._replace(arguments=tuple(map(_with_values, self._row.arguments)))
        return replaying.replay(self._method, row)

    @property
    def _run(self) -> concrete.Run:
        return self.replay.run

    @property
    def _used(self) -> list[UserClass]:
        return [it for it in self._run.initialized if isinstance(it, UserClass) and not it.compiled]

    def may_read(self, field: UserField, outcome: Outcome) -> bool:
        """Whether what the row expects may rest on this field of its receiver."""
        is_seen_through = self._is_followed or (self._run.stopped and outcome.kind == "unknown")
        return not is_seen_through or (THIS, field.key) in self._run.fields_read

    @property
    def _is_followed(self) -> bool:
        return self._run.outcome is not None and not self._run.stopped

    def classes(self, named: Iterable[UserClass]) -> list[UserClass]:
        """Those that the test initializes, given those that it names."""
        return list(dict.fromkeys([self._method.owner, *named, *self._used]))

    def noticeable(
        self, named: Iterable[UserClass], replaced: Sequence[Declared]
    ) -> Iterator[UserClass]:
        """The classes whose initializers must not run while output is captured or stubs are on."""
        for cls in self.classes(named):
            own = initialization_of(cls)
            owners = (
                each.owner for each in own.reach.functions if not isinstance(each, Initializer)
            )
            meets_stub = any(each in replaced for each in owners)
            if (own.is_noticeable or meets_stub) and not (cls.site or cls.base or cls.snippet):
                yield cls
        for other in self._run.initialized if replaced else ():
            if not (isinstance(other, CompiledClass) and ("<clinit>", "()V") in other.file.methods):
                continue
            if any(other.file.mentions(types.binary_name(each)) for each in replaced):
                yield other

    @cached_property
    def _created(self) -> list[UserClass]:
        data = [*self._row.arguments, *(datum for _, datum in self._row.given)]
        made = [*self._used, *_classes_in(data)]
        return list(dict.fromkeys([*made, *([self._method.owner] * self._method.constructor)]))

    @cached_property
    def reach(self) -> ReachableCode:
        """All that the call may run, on any route."""
        called = [each for each in self._run.called if isinstance(each, Lowered)]
        lambdas = [each for function in called for each in function.uses.lambdas]
        return ReachableCode([self._method], self._created, lambdas)

    def _harm_within_the_jvm(self, named: Iterable[UserClass]) -> str | None:
        """`--run` sees outside effects, but not what the test does to the others."""
        classes = self.classes(named)
        if not self._is_followed:
            classes += self.reach.initialized
            if victims := [
                it for it in Changes([self._method], self.reach).victims if is_unpolluted(it)
            ]:
                return f"the call may change {victims[0].name}, which other tests read"
        return _harm_to_other_tests(
            each for cls in classes for each in initialization_of(cls).reach.initialized
        )

    @property
    def polluted_field(self) -> str | None:
        """A static field that the call may read, and that another test may have changed."""
        found = pollution.first_polluted(self.reach.without_initializers([self._method]))
        return found.name if found else None

    def harm(self, named: Iterable[UserClass], outcome: Outcome) -> str | None:
        if self._row in self._method.analysis(ContainedRows).rows:
            return _harm_of_objects(self._created) or self._harm_within_the_jvm(named)
        lacking = missing.needed_by([self._method, *self._run.called], self.classes(()))
        if lacking := lacking or missing.needed_to_load(named):
            return f"it needs {lacking}, which is not on the class path"
        if outcome.kind == "unknown" and not outcome.harmless:
            return _UNSTUBBED
        harm = harm_of_initializing(self.classes(named)) or _harm_of_objects(self._created)
        if harm or self._is_followed:
            return harm
        reach = self.reach
        if use := _first_harm(reach):
            return f"the call may run {_calls(use)}"
        if any(use.name == "java.lang.System.in" for use in reach.library):
            return "the call may wait for standard input"
        harm = harm_of_initializing(reach.initialized) or _harm_of_objects([*reach.created])
        return harm or self._harm_within_the_jvm(named)


def harm_of_sequence(
    named: Iterable[UserClass], methods: Iterable[Function], made: Datum
) -> str | None:
    """For calls on one object, each of which was followed to its end."""
    roots = [each for each in (made.factory, *methods) if isinstance(each, UserMethod)]
    reach = ReachableCode(roots, [*_classes_in([made])])
    return harm_of_initializing([*named, *reach.initialized]) or _harm_of_objects([*reach.created])
