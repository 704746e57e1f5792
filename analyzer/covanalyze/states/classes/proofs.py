"""Every way that a method can go from a state, whatever the other fields and the arguments hold.

A field is taken as one of three things, each checked against every way: fixed since the
constructor, a number or Boolean of which invariants are then proved, or anything of its type.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from covanalyze.ir.program import Function, Parameter, Unsupported
from covanalyze.ir.types import Type
from covanalyze.ir.walk import conditions
from covanalyze.solver.session import Answer, Solver
from covanalyze.states.classes.target import MAX_STATES, ClassUnderTest, Turn
from covanalyze.states.machines.expressions import Name, Operation, Symbolic
from covanalyze.states.machines.invariants import Invariants, Scope, SymbolicTransition
from covanalyze.suite.search.instances import Contents, Instance
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.control import interpreter, running
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.modes import entry
from covanalyze.symbolic.modes.loading import load
from covanalyze.symbolic.nodes import BOOL, BoolTerm, Node, bottom_up
from covanalyze.symbolic.rewrite import Rewriter, renamed
from covanalyze.symbolic.signals import Exhausted, PathEnded
from covanalyze.symbolic.trace import Evaluation
from covanalyze.symbolic.unknowns import declared_field
from covanalyze.symbolic.values import NULL, UNBOUND, Bool, Int, Mock, Ref, Value, options

# Where a way leads if the state after it is not one of the constants known.
ELSEWHERE = "\n"
_LIMITS = Limits(steps=30_000, unroll=2, callee_unroll=2)
_MOST_CONSTANTS = 6


@dataclass(frozen=True, eq=False)
class MethodPath:
    """`guard` and `after` are terms over the tracked fields as they were before the call.

    It is `written` unless it ends in an exception that no statement of the user's raises.
    """

    turn: Turn
    guard: BoolTerm
    after: Scope
    written: bool = True
    wrote: bool = False
    # The decisions of the method itself.
    evaluations: Sequence[Evaluation] = ()

    @cached_property
    def _answer(self) -> Answer:
        return Solver().check([self.guard])

    @property
    def possible(self) -> bool:
        """Whether some values of the fields and the arguments may take this way."""
        return not self._answer.unsat

    @property
    def route(self) -> list[tuple[object, object]]:
        """How the conditions come out for one choice of such values."""
        model = self._answer.guess
        return [
            (condition, model.value(reading.value))
            for each in self.evaluations
            for condition, reading in zip(
                conditions(each.decision.logic), each.readings, strict=True
            )
            if model and model.value(reading.ran)
        ]


class _Prover(Interpreter):
    """A collaborator is taken not to call back into the object, and not to change it."""

    subject: Type | None = None
    # What some path assigns to the object's fields, as opposed to losing track of them.
    assigned: tuple[tuple[str, Value], ...] = ()

    def set_field(self, ref: Ref, name: str, value: Value) -> None:
        if ref.type == self.subject:
            self.assigned += tuple((name, each) for _, each in options(value))
        super().set_field(ref, name, value)

    def stub(
        self,
        name: str,
        target: object,
        args: Sequence[Value],
        returns: Type | None,
        key: tuple[str, ...] = (),
        is_steady: bool = False,
    ) -> Value:
        others = [arg for arg in args if not (isinstance(arg, Ref) and arg.type == self.subject)]
        return super().stub(name, target, others, returns, key, is_steady)

    def anything(self, type: Type, name: str, collaborator: bool = False) -> Value:
        mocked = [each for each in type.candidates[:1] if each.kind == "mock"]
        if not (collaborator or mocked):
            return self.unknowns.fresh(type, self.unknowns.name())
        absent = terms.bool_var(self.unknowns.name())
        return select(absent, NULL, Mock(name, mocked[0] if mocked else type))

    def argument(self, parameter: Parameter) -> Value:
        value = self.anything(parameter.type, parameter.name)
        if parameter.default is None:
            return value
        default = partial(running.evaluate, self, parameter.default)
        return self.branch(terms.bool_var(self.unknowns.name()), default, lambda: value)


class _Misjudged(Exception):
    """These fields are not what they were taken for."""


class Proofs:
    def __init__(self, target: ClassUnderTest, samples: Mapping[str, Sequence[Instance]]) -> None:
        """`samples` are real objects by state, the first of them fresh from its constructor."""
        self._target, self._samples = target, samples
        self._initial = next(iter(samples))
        self._first = first = samples[self._initial][0]
        seen = [each for instances in samples.values() for each in instances]
        # Every field that the object is ever given.
        self.fields = list(dict.fromkeys(name for each in seen for name in each.fields))
        self._refuted: dict[tuple[tuple[Turn, ...], bool], bool] = {}
        self._numbers: dict[str, Type] = {}
        self._fixed: dict[str, Hashable] = {}
        self._collaborators: dict[str, Type] = {}
        for name, value in first.fields.items():
            held = [each.fields.get(name, NULL) for each in seen]
            if name == target.field:
                continue
            if mock := next((each for each in held if isinstance(each, Mock)), None):
                if all(each is NULL or isinstance(each, Mock) for each in held):
                    self._collaborators[name] = mock.type
            elif not isinstance(value, Bool | Int):
                self._fixed[name] = Contents(value, first.heap).key
            elif all(_is(each, value.type) for each in held):
                self._numbers[name] = value.type
        # Through a field that leads back to the object, any call may change it.
        self._cyclic = any(
            each.ref in Contents(value, each.heap).cells
            for instances in samples.values()
            for each in (instances[0], instances[-1])
            for value in each.fields.values()
        )
        while True:
            try:
                self._beginnings, self.ways = self._constructed(), self._all_ways()
                break
            except _Misjudged as misjudged:
                for name in misjudged.args:
                    for taken_for in (self._numbers, self._fixed, self._collaborators):
                        taken_for.pop(name, None)

    def _machine(self) -> _Prover:
        m = _Prover(self._target.language, "prove", _LIMITS)
        m.subject = self._first.ref.type
        return m

    @property
    def _variables(self) -> dict[str, Symbolic]:
        return {
            name: terms.bool_var(f"field {name}")
            if type.kind == "bool"
            else terms.int_var(f"field {name}", type.low, type.high)
            for name, type in self._numbers.items()
        }

    def _after(self, m: Machine, ref: Ref) -> Scope:
        """The tracked fields, once it is checked that all are still what they were taken for."""
        if more := [name for name in m.read(ref, Fields).known if name not in self.fields]:
            self.fields += more
            raise _Misjudged
        held = {name: m.field(ref, name) for name in self.fields}
        m.unknowns.escape(value for name, value in held.items() if name not in self._fixed)
        wrong = [name for name, type in self._numbers.items() if not _is(held[name], type)]
        for name, key in self._fixed.items():
            contents = Contents(held[name], m.state.heap)
            if contents.key != key or any(each in m.unknowns.escaped for each in contents.cells):
                wrong.append(name)
        for name in self._collaborators:
            if not all(it is NULL or isinstance(it, Mock) for _, it in options(held[name])):
                wrong.append(name)
        if wrong:
            raise _Misjudged(*wrong)
        return self._tracked(held)

    def _tracked(self, fields: Mapping[str, Value]) -> dict[str, Symbolic]:
        held = {name: fields.get(name) for name in self._numbers}
        return {name: it.term for name, it in held.items() if isinstance(it, Bool | Int)}

    def _unproved(self, turn: Turn) -> list[MethodPath]:
        """For a call that could not be followed to its end, and so may have done anything."""
        if taken := [*self._numbers, *self._fixed, *self._collaborators]:
            raise _Misjudged(*taken)
        return [MethodPath(turn, True, {})]

    def _constructed(self) -> list[MethodPath]:
        cls, turn = self._first.ref.type.cls, Turn("", "", self._initial)
        ways = []
        for factory in cls.factories if cls else ():
            if any(kind.cls is cls for each in factory.parameters for kind in each.type.candidates):
                continue  # a copy is no new object
            m = self._machine()
            try:
                made = m.call(factory, [m.argument(each) for each in factory.parameters])
            except PathEnded:
                continue
            except (Exhausted, RecursionError):
                return self._unproved(turn)
            if m.trace.gap or not isinstance(made, Ref):
                return self._unproved(turn)
            ways.append(MethodPath(turn, m.state.path.guard, self._after(m, made)))
        return ways or self._unproved(turn)

    def _all_ways(self) -> list[MethodPath]:
        ways, states = [], list(self._samples)
        for state in states:  # which grows meanwhile
            for event, method in self._target.methods.items():
                ways += self._cell(state, event, method)
            states += {
                way.turn.target: None for way in ways if way.turn.target not in (*states, ELSEWHERE)
            }
            if len(states) > MAX_STATES:
                return ways + self._unproved(Turn(self._initial, "", ELSEWHERE))
        return ways

    def _cell(self, state: str, event: str, method: Function) -> list[MethodPath]:
        m, ref = self._machine(), self._first.ref
        m.state.heap.update(self._first.heap)
        known = {name: self._before(m, name) for name in self.fields}
        known[self._target.field] = load(m, self._target.states[state], self._target.field)
        m.state.heap[ref] = Fields(known)
        m.unknowns.escape([ref] if self._cyclic else [])
        ways: list[MethodPath] = []
        try:
            receiver, *parameters = method.parameters
            arguments = {receiver.name: ref, **{it.name: m.argument(it) for it in parameters}}
            entry.start(m, method, arguments, ())
            m.recording = True
            returned = [(end, None) for end, _ in interpreter.enter(m, method.body)]
            for end, thrown in (*returned, *m.throws):
                m.state = end
                after = self._after(m, ref)
                changed = {it for it, _ in m.assigned if m.field(ref, it) is not known.get(it)}
                for case, error, written in _errors(m, thrown):
                    for reached, target in self._targets(m, ref, known[self._target.field]):
                        guard = terms.all_of([end.path.guard, case, reached])
                        if guard is not False:
                            turn = Turn(state, event, target, error)
                            wrote = bool(
                                changed - {self._target.field} if target == state else changed
                            )
                            ways.append(
                                MethodPath(turn, guard, after, written, wrote, m.trace.evaluations)
                            )
        except PathEnded:  # no arguments can be built
            pass
        except (Exhausted, RecursionError, Unsupported):
            return self._unproved(Turn(state, event, ELSEWHERE))
        return self._unproved(Turn(state, event, ELSEWHERE)) if m.trace.gap else ways

    def _before(self, m: _Prover, name: str) -> Value:
        """Any value that the field may hold when a call begins."""
        if name in self._numbers:
            kind = Bool if self._numbers[name].kind == "bool" else Int
            return kind(self._variables[name], self._numbers[name])
        if name in self._fixed:
            return self._first.fields[name]
        if name in self._collaborators:
            return m.anything(self._collaborators[name], name, collaborator=True)
        value = m.anything(declared_field(self._first.ref, name).type, name)
        if name in self._first.fields:
            return value
        return select(terms.bool_var(m.unknowns.name()), UNBOUND, value)

    def _targets(self, m: _Prover, ref: Ref, before: Value) -> Iterator[tuple[BoolTerm, str]]:
        target, lost = self._target, m.read(ref, Fields).rest is not None
        written = [before, *(value for name, value in m.assigned if name == target.field)]
        for guard, value in options(m.field(ref, target.field)):
            if lost and value not in written:  # it could be any constant, and nothing says which
                yield guard, ELSEWHERE
            elif (name := target.name_of(m, value)) is not None:
                yield guard, name
            else:
                tests = {state: target.is_state(m, value, state) for state in target.states}
                yield from ((terms.and_(guard, test), state) for state, test in tests.items())
                yield terms.and_(guard, terms.not_(terms.any_of(tests.values()))), ELSEWHERE

    @cached_property
    def _invariants(self) -> Invariants:
        samples: dict[str, list[dict[str, Symbolic]]] = {
            way.turn.target: [] for way in self.ways
        } | {ELSEWHERE: []}
        for state, instances in self._samples.items():
            samples[state] = [self._tracked(each.fields) for each in instances]
        changes = [self._change(None, self._initial, [way]) for way in self._beginnings]
        changes += [self._change(key[0], key[2], ways) for key, ways in self._groups.items()]
        compared = [
            arg
            for node in bottom_up(way.guard for way in self.ways)
            if node.op in ("eq", "lt")
            for arg in node.args
            if type(arg) is int
        ]
        tests = [
            Operation("<", (Name(name), constant))
            for name, type in self._numbers.items()
            if type.kind == "int"
            for constant in sorted(set(compared), key=lambda n: (abs(n), n))[:_MOST_CONSTANTS]
        ]
        return Invariants(self._variables, samples, changes, tests)

    def _change(
        self, source: str | None, target: str, ways: Sequence[MethodPath]
    ) -> SymbolicTransition:
        """The ways of one call exclude each other, so they merge into one."""
        fields = {term: name for name, term in self._variables.items()}
        after = dict(ways[0].after)
        for way in ways[1:]:
            for name, term in way.after.items():
                merge = terms.choose if self._numbers[name].kind == BOOL else terms.ite
                after[name] = merge(way.guard, term, after[name])
        guard = terms.any_of(way.guard for way in ways)

        def apply(values: Scope, suffix: str) -> tuple[Symbolic, Scope]:
            rename = renamed(f"@{suffix}")

            def replace(variable: Node) -> Symbolic:
                return values[fields[variable]] if variable in fields else rename(variable)

            rewrite = Rewriter(replace)
            return rewrite(guard), {name: rewrite(term) for name, term in after.items()}

        return SymbolicTransition(source, target, apply)

    @cached_property
    def _groups(self) -> dict[tuple[str, str, str], list[MethodPath]]:
        groups: dict[tuple[str, str, str], list[MethodPath]] = {}
        for way in self.ways:
            groups.setdefault(way.turn[:3], []).append(way)
        return groups

    def matching(self, turn: Turn) -> list[MethodPath]:
        """The ways that a real turn could be. An exception's type is not relied on."""
        ways = self._groups.get(turn[:3], ())
        return [way for way in ways if (way.turn.error is None) == (turn.error is None)]

    @cached_property
    def closed(self) -> bool:
        """Whether the state stays among the known constants. Nothing is proved otherwise."""
        leaves = any(way.turn.target == ELSEWHERE for way in self.ways)
        return not leaves or self._invariants.at(ELSEWHERE) is False

    def never_in(self, state: str) -> bool:
        entered = state in self._samples or any(way.turn.target == state for way in self.ways)
        return self.closed and (not entered or self._invariants.at(state) is False)

    def never_takes(self, turns: tuple[Turn, ...], first: bool) -> bool:
        if (turns, first) not in self._refuted:
            self._refuted[turns, first] = self._refute(turns, first)
        return self._refuted[turns, first]

    def _refute(self, turns: Sequence[Turn], first: bool) -> bool:
        ways = [self.matching(turn) for turn in turns]
        if not self.closed or not all(ways):
            return self.closed
        pairs = zip(turns, ways, strict=True)
        run = [self._change(turn.source, turn.target, each) for turn, each in pairs]
        starts = [[self._change(None, self._initial, [way])] for way in self._beginnings]
        return all(self._invariants.refute([*start, *run]) for start in (starts if first else [[]]))


def _errors(m: Machine, thrown: Value | None) -> Iterator[tuple[BoolTerm, str | None, bool]]:
    """Where each exception is the one raised, its name, and whether a statement raises it."""
    if thrown is None:
        yield True, None, True
    for guard, error in () if thrown is None else options(thrown):
        origin = m.origins.get(error)
        yield guard, error.type.name, isinstance(error, Ref) and not (origin and origin.implicit)


def _is(value: Value, type: Type) -> bool:
    return isinstance(value, Bool | Int) and value.type == type
