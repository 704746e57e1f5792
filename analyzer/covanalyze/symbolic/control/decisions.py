"""Evaluating decisions, and recording each condition's part in them."""

from collections.abc import Sequence
from functools import partial

from covanalyze.ir import nodes as ir
from covanalyze.ir.walk import conditions
from covanalyze.symbolic import terms
from covanalyze.symbolic.control import calls, running
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import Arrival
from covanalyze.symbolic.nodes import BoolTerm, Node
from covanalyze.symbolic.signals import PathEnded, Unsure
from covanalyze.symbolic.state import PathCondition
from covanalyze.symbolic.trace import ConditionValue, Context, Evaluation
from covanalyze.symbolic.values import FALSE, NULL, TRUE, UNBOUND, Bool, Float, Int, Value

# A local of the activation in which a skipped condition is being tried.
SKIPPED = "$skipped"


def _context(m: Machine, decision: ir.Decision) -> Context:
    """A closure has no fixed place in its function's control flow. So an evaluation in it is known
    by how many of that decision came before. A proof's stands for any, and gets a negative number.
    """
    if not calls.is_nested(m.context):
        return m.context
    earlier = (each.context for each in reversed(m.trace.evaluations) if each.decision is decision)
    step = -1 if m.proving else 1
    number = next((context[0][1] + step for context in earlier), min(step, 0))
    return ((calls.NESTED, number),)


class _Recorder:
    """The readings of one evaluation. Terms other than `ran` are relative to where it began."""

    def __init__(self, m: Machine) -> None:
        self.m = m
        self.start = m.state.path
        self.readings: dict[ir.Condition, ConditionValue] = {}
        self.undefined: dict[ir.Condition, BoolTerm] = {}

    def ran(self, condition: ir.Condition, value: BoolTerm) -> None:
        path = self.m.state.path
        self._add(
            condition, ConditionValue(path.guard, False, value, _sides(self.m, condition)), path
        )

    def _add(self, condition: ir.Condition, reading: ConditionValue, where: PathCondition) -> None:
        if earlier := self.readings.get(condition):
            reading = ConditionValue(
                terms.or_(earlier.ran, reading.ran),
                False,
                terms.choose(where.since(self.start), reading.value, earlier.value),
                earlier.sides or reading.sides,
            )
        self.readings[condition] = reading

    def skipped(self, operands: Sequence[ir.Logic]) -> None:
        """Find the value that each of these would have had, leaving no mark on the run."""
        m = self.m
        here = m.state.path.since(self.start)
        temporaries: dict[str, Value] = {}
        for condition in (leaf for operand in operands for leaf in conditions(operand)):
            defined: BoolTerm = False
            if m.limits.speculate:
                defined, value = speculate(m, condition, temporaries)
                if defined is not False:
                    self._add(condition, ConditionValue(False, False, value), m.state.path)
            missing = terms.and_(here, terms.not_(defined))
            self.undefined[condition] = terms.or_(self.undefined.get(condition, False), missing)

    def finish(self, logic: ir.Logic) -> list[ConditionValue]:
        return [
            self.readings[leaf]._replace(defined=terms.not_(self.undefined.get(leaf, False)))
            if leaf in self.readings
            else ConditionValue()
            for leaf in conditions(logic)
        ]


def speculate(
    m: Machine, condition: ir.Condition, temporaries: dict[str, Value]
) -> tuple[BoolTerm, BoolTerm]:
    """Where the condition would come out without raising or having an effect, and its value."""
    saved = m.state, m.throws, m.jumps, m.context, m.summary
    start = m.state.path
    m.state, m.throws, m.jumps = m.state.fork(), [], {}
    m.state.locals |= temporaries | {SKIPPED: TRUE}
    m.recording, m.speculating = False, m.unknowns.number()
    try:
        value = running.truth(m, condition.test)
        temporaries |= {name: held for name, held in m.state.locals.items() if name[0] == "$"}
        return m.state.path.since(start), value
    except PathEnded:
        return False, False
    except Unsure as unsure:
        name = m.unknowns.name(unsure.cause)
        return terms.bool_var(f"{name}.defined"), terms.bool_var(name)
    finally:
        m.state, m.throws, m.jumps, m.context, m.summary = saved
        m.recording, m.speculating = True, None


def _first_seen(m: Machine, condition: ir.Condition, value: BoolTerm) -> None:
    if not isinstance(value, bool):
        return
    m.explored.add((condition, value))
    sides = [m.state.locals.get(name) for name in condition.sides or ()]
    numbers = [side.term for side in sides if isinstance(side, Int | Float)]
    if len(numbers) == 2 and not any(isinstance(number, Node) for number in numbers):
        m.suggest(*numbers)
        m.suggest(*numbers[::-1])


def _logic(m: Machine, logic: ir.Logic, recorder: _Recorder | None) -> BoolTerm:
    if isinstance(logic, ir.Condition):
        value = running.truth(m, logic.test)
        if m.concrete and (logic, value) not in m.explored:
            _first_seen(m, logic, value)
        if recorder:
            recorder.ran(logic, value)
        return value
    if isinstance(logic, ir.Not):
        value = terms.not_(_logic(m, logic.operand, recorder))
        if logic.keep:
            m.state.locals[logic.keep] = Bool(value)
        return value
    result = _operands(m, logic, 0, recorder)
    assert isinstance(result, Bool)
    return result.term


def _operands(m: Machine, logic: ir.Junction, index: int, recorder: _Recorder | None) -> Value:
    value = _logic(m, logic.operands[index], recorder)
    if index == len(logic.operands) - 1:
        return Bool(value)
    needs_all = logic.operator == "and"

    def stop() -> Value:
        if recorder:
            recorder.skipped(logic.operands[index + 1 :])
        return FALSE if needs_all else TRUE

    rest = partial(_operands, m, logic, index + 1, recorder)
    return m.branch(value, rest, stop) if needs_all else m.branch(value, stop, rest)


def _sides(m: Machine, condition: ir.Condition) -> tuple[Value, Value] | None:
    names, held = condition.sides, m.state.locals
    return names and (held.get(names[0], UNBOUND), held.get(names[1], UNBOUND))


def _decide_simply(m: Machine, decision: ir.Decision, condition: ir.Condition) -> Value:
    """One condition in a concrete run, which is where a search spends its time."""
    value = _logic(m, condition, None)
    readings = (ConditionValue(True, True, value, _sides(m, condition)),)
    outcomes = value, terms.not_(value)
    context = _context(m, decision)
    m.trace.evaluations.append(Evaluation(decision, context, True, outcomes, readings))
    return TRUE if value is True else FALSE if value is False else Bool(value)


def decide(m: Machine, node: ir.Decide) -> Value:
    logic = node.decision.logic
    assert logic is not None
    if not m.recording:
        return Bool(_logic(m, logic, None))
    if m.concrete and type(logic) is ir.Condition:
        return _decide_simply(m, node.decision, logic)
    recorder, constants = _Recorder(m), len(m.trace.constants)
    reached: BoolTerm = False
    value: BoolTerm = False
    try:
        value = _logic(m, logic, recorder)
        reached = m.state.path.guard
    finally:  # conditions that ran before an exception still had their values
        m.trace.evaluations.append(
            Evaluation(
                node.decision,
                _context(m, node.decision),
                reached,
                (value, terms.not_(value)),
                recorder.finish(logic),
                m.summary,
                m.trace.constants[constants:],
            )
        )
    return Bool(value)


def first_match(m: Machine, tests: Sequence[ir.Expr]) -> list[list[Arrival]]:
    """Try the tests in order. For each, and last for none, the path (if any) that stops there."""
    found: list[list[Arrival]] = [[] for _ in range(len(tests) + 1)]
    for index, test in enumerate(tests):
        try:
            matches = m.settle(running.truth(m, test))
        except PathEnded:
            return found
        if matches is True:
            m.explored.add((test, True))
            found[index].append((m.state, NULL))
            return found
        if matches is not False:
            found[index].append((m.state.fork(matches), NULL))
            m.state.path = m.state.path.then(terms.not_(matches))
    found[-1].append((m.state, NULL))
    return found


def record_choice(
    m: Machine, decision: ir.Decision, ways: Sequence[list[Arrival]], constants: int
) -> None:
    """Record a switch or try, given the paths that take each outcome."""
    if m.recording:
        guards = [terms.any_of(state.path.guard for state, _ in way) for way in ways]
        used = m.trace.constants[constants:]
        context = _context(m, decision)
        m.trace.evaluations.append(
            Evaluation(decision, context, terms.any_of(guards), guards, (), m.summary, used)
        )


def handlers_entered(
    m: Machine, node: ir.Try, thrown: list[Arrival], unhandled: list[Arrival]
) -> list[list[Arrival]]:
    """The paths that each handler catches. `unhandled` left the body without an exception."""
    caught: list[list[Arrival]] = [[] for _ in node.handlers]
    if thrown:
        error = m.resume(thrown)
        m.state.locals[node.caught] = error
        *caught, escaping = first_match(m, [handler.test for handler in node.handlers])
        m.throws.extend((state, error) for state, _ in escaping)
    if node.decision:
        record_choice(m, node.decision, [*caught, unhandled], len(m.trace.constants))
    return caught


def arms_entered(m: Machine, node: ir.Switch) -> tuple[list[list[Arrival]], list[Arrival]]:
    """The paths that enter each arm, and those that enter none."""
    constants = len(m.trace.constants)
    *matched, unmatched = first_match(m, [case.test for case in node.cases if case.test])
    ways = [matched.pop(0) if case.test else unmatched for case in node.cases]
    ends = unmatched if all(case.test for case in node.cases) else []
    record_choice(m, node.decision, [*ways, ends][: len(node.decision.labels)], constants)
    entering: list[list[Arrival]] = [[] for _ in node.arms]
    for case, way in zip(node.cases, ways, strict=True):
        entering[case.arm] += way
    return entering, ends


def switch(m: Machine, node: ir.Switch) -> Value:
    entering, ends = arms_entered(m, node)
    finished: list[Arrival] = []
    for arrivals, arm in zip(entering, node.arms, strict=True):
        if node.falls_through:
            arrivals, finished = finished + arrivals, []
        if arrivals:
            m.resume(arrivals)
            m.arrive(partial(running.execute, m, arm), finished)
    return m.resume(finished + ends)
