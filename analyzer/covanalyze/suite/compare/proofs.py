"""Proving that two versions of a function behave the same, for every input.

There are two proofs. `congruence/` shows that both do the same operations in the same order, and
needs no model of them. The evaluator follows calls and gives arithmetic to the solver, but proves
nothing of a function that has an outside effect or a loop without a bound.
"""

from collections.abc import Hashable, Sequence, Set
from typing import NamedTuple

from covanalyze.ir.program import Function, Parameter, Unsupported
from covanalyze.ir.types import Type
from covanalyze.solver.session import Solver
from covanalyze.suite.compare.congruence.proving import makes_same_calls, mean_the_same
from covanalyze.suite.compare.congruence.routines import Versions
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine
from covanalyze.symbolic.modes import proving
from covanalyze.symbolic.modes.differences import Side, can_be_compared, differ
from covanalyze.symbolic.signals import Exhausted


class _UntilAnEffect(Interpreter):
    """Gives up as soon as the run can no longer be compared."""

    def spend(self, steps: int) -> None:
        # The effects of a closure's arbitrary call, which is a summary, do not count.
        if self.proving and self.trace.has_effects and self.summary is None:
            raise Exhausted
        super().spend(steps)


def _shape(type: Type) -> Hashable:
    """Equal for types that admit the same inputs in both versions."""
    if type.kind == "any":
        return _shape(type.bound) if type.bound else None
    members = tuple(type.cls.members) if type.cls and type.kind == "enum" else ()
    return type.kind, type.name, type.only, members, tuple(map(_shape, type.args))


def _signature(each: Parameter) -> Hashable:
    return each.name, each.role, each.default is None, _shape(each.type)


def _redecorated(old: Sequence[Function], new: Sequence[Function]) -> tuple[str, ...]:
    """The names of the functions whose conventions differ, among those that each version runs.

    No proof may rest on a body alone where a decorator or annotation has changed: a framework acts
    on those. A callee that only one version has, such as a helper just split off, is a change if it
    is decorated in a way that nothing in the other version is.
    """
    names = []
    for own, other in (new, old), (old, new):
        for function in own:
            namesakes = [each for each in other if each.name == function.name]
            same = [each for each in namesakes if each.signature == function.signature]
            conventions = [each.convention for each in same or namesakes or other]
            if function.convention not in conventions and (namesakes or function.is_decorated):
                names.append(function.name)
    return tuple(dict.fromkeys(names))


def _may_mention(versions: Versions, new: Function, names: Set[str]) -> bool:
    try:
        return not names.isdisjoint(versions[1].translate(new, set(), versions[0]).mentions)
    except Unsupported:
        return bool(names)


class Attempt(NamedTuple):
    """See `Comparison.redecorated`. A function `is_refactored` if its own edit changes nothing,
    although what it calls may have changed."""

    is_proved: bool = False
    redecorated: tuple[str, ...] = ()
    is_refactored: bool = False


def attempt_proof(
    old: Subject, new: Subject, affected: Set[str], is_edited: bool = False
) -> Attempt:
    """`affected` has the simple names of all that has changed, or that leads to a change."""
    if old.function.convention != new.function.convention:
        is_redecorated = new.function.is_redecorated(old.function)
        return Attempt(redecorated=(new.function.name,) if is_redecorated else ())
    now = new.language.sources(new.function)
    versions = old.language.sources(old.function, now), now
    if makes_same_calls(versions, old.function, new.function, affected):
        return Attempt(is_proved=True)
    failed = Attempt(
        is_refactored=is_edited and makes_same_calls(versions, old.function, new.function, set())
    )
    if old.function.markers != new.function.markers:
        return failed
    if [*map(_signature, old.function.parameters)] != [*map(_signature, new.function.parameters)]:
        return failed
    # A run that can prove nothing may still come to a callee that is redecorated.
    must_finish = not failed.is_refactored and _may_mention(versions, new.function, affected)
    sides: list[Side] = []
    machines: list[Machine] = []
    for subject in old, new:
        kind = Interpreter if must_finish else _UntilAnEffect
        m = kind(subject.language, "prove", Limits(60_000, 2, 2, 8, new.search_deadline))
        if machines:
            m.unknowns.follow(machines[0].unknowns)
        machines.append(m)
        trace = proving.run_on(m, subject.function, subject.preconditions)
        if not (must_finish or can_be_compared(trace)):
            return failed
        sides.append(Side(trace, m.unknowns.field))
    before, after = ([s.function, *m.called] for s, m in zip((old, new), machines, strict=True))
    if names := _redecorated(before, after):
        return Attempt(redecorated=names)
    unlike = differ(sides[0], sides[1], proving=True)
    if unlike is True or not Solver(new.search_deadline).check([unlike], want="proof").unsat:
        return failed
    # Both runs were given the same fields, which a changed initializer would not do.
    read = {name.rpartition(".")[2] for m in machines for name in m.unknowns.fields_read}
    # An object that is handed out brings its methods, although neither run has called them.
    held = (ref for side in sides for end in side.trace.final for ref in end.heap)
    made = {ref.type.cls for ref in held if not ref.external}
    handed = (name for cls in made if cls for name in cls.callable_names)
    return failed._replace(is_proved=mean_the_same(versions, read.union(handed), affected))
