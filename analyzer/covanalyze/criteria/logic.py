"""A decision's logic over the marks of its conditions, and a step as claims about a trace."""

from collections.abc import Callable
from itertools import count

from covanalyze.criteria.goals import Claim
from covanalyze.criteria.route import Step
from covanalyze.ir import nodes as ir
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.trace import ConditionValue, Evaluation

_SHOWN = {"t": "(T)", "f": "(F)", "-": "–"}


def short_circuit(
    logic: ir.Logic, value_of: Callable[[bool], bool | None], runs: bool = True
) -> bool | None:
    """Asks `value_of` about each condition in turn, and tells it whether that one runs."""
    if isinstance(logic, ir.Condition):
        return value_of(runs)
    if isinstance(logic, ir.Not):
        value = short_circuit(logic.operand, value_of, runs)
        return None if value is None else not value
    goes_on = logic.operator == "and"
    result: bool | None = goes_on
    for operand in logic.operands:
        value = short_circuit(operand, value_of, runs and result is goes_on)
        result = value if result is goes_on else result
    return result


def follow(logic: ir.Logic, values: str) -> tuple[str, bool | None]:
    """Short-circuit the logic over the first conditions' values, given as marks in any case.

    Gives the marks, upper case where they run, and the result if these values settle it. Where
    they do not, the marks end in `.` if the next condition runs.
    """
    marks: list[str] = []
    positions = count()

    def value_of(runs: bool) -> bool | None:
        index = next(positions)
        if index < len(values):
            marks.append(values[index].upper() if runs else values[index].lower())
            return values[index] in "Tt"
        if runs and index == len(values):
            marks.append(".")
        return None

    result = short_circuit(logic, value_of)
    return "".join(marks), result


def step_of(decision: ir.Decision, values: str) -> Step:
    assert decision.logic is not None
    marks, result = follow(decision.logic, values)
    return Step(decision, None if result is None else int(not result), marks.rstrip("."))


def has_value(reading: ConditionValue, value: bool) -> BoolTerm:
    """Where the decision comes to an outcome."""
    return terms.and_(reading.defined, reading.value if value else terms.not_(reading.value))


def claims(evaluation: Evaluation, step: Step) -> tuple[Claim, ...]:
    """The evaluation begins with the step's marks or, if there are none, has its outcome."""
    if not step.marks:
        taken = () if step.outcome is None else (step.outcome,)
        return tuple(Claim(evaluation, None, each, evaluation.outcomes[each]) for each in taken)
    return tuple(
        Claim(evaluation, index, -1, terms.not_(reading.defined))
        if mark == "-"
        else Claim(evaluation, index, mark in "Tt", has_value(reading, mark in "Tt"))
        for index, (mark, reading) in enumerate(zip(step.marks, evaluation.readings, strict=False))
        if mark != "?"
    )


def matches(wanted: Step, outcome: int | None, marks: str) -> bool:
    """The concrete counterpart of `claims`."""
    if outcome is None:
        return False
    return marks.startswith(wanted.marks) if wanted.marks else outcome == wanted.outcome


def step_label(step: Step) -> str:
    if step.marks:
        return " ".join(_SHOWN.get(mark, mark) for mark in step.marks)
    if step.decision.logic:
        return "F" if step.outcome else "T"
    if step.outcome is None or step.outcome >= len(step.decision.labels):
        return "no exception"
    return step.decision.labels[step.outcome].text or "no label matched"
