"""The names D1 and D1.1, and the marks that show how a row fares at each."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from covanalyze.criteria.options import Options
from covanalyze.render.common.phrases import Phrase, Phrasebook, code, faint, join, words
from covanalyze.suite.results import FunctionReport, StepInfo

NO_VALUE = "–"
_MARKS = {"T": "T", "F": "F", "t": "(T)", "f": "(F)", "-": NO_VALUE, "?": "?"}
_MOST_REPEATS = 6


class Column(NamedTuple):
    """A decision's outcome, or one of its conditions."""

    name: str
    text: str
    decision: int
    condition: int | None = None


class Marks:
    def __init__(self, function: FunctionReport, options: Options, say: Phrasebook) -> None:
        self.decisions = function.decisions
        self.reading = options.conditions
        self.say = say
        goals = [goal for table in function.tables for goal in table.goals]
        counted = {goal.decision for goal in goals}
        counted |= {step.decision for goal in goals for step in goal.steps}
        # A comparison used as a value is shown only where the criterion counts it.
        shown = [
            index
            for index, decision in enumerate(self.decisions)
            if decision.kind != "value" or index in counted
        ]
        self.numbers = {index: number for number, index in enumerate(shown, 1)}

    def name(self, decision: int, condition: int | None = None) -> str:
        whole = f"D{self.numbers[decision]}"
        return (
            whole if condition is None or not self.split(decision) else f"{whole}.{condition + 1}"
        )

    def split(self, decision: int) -> bool:
        """Whether its conditions say more than its outcome. In `not a` they do."""
        info = self.decisions[decision]
        if len(info.conditions) != 1:
            return bool(info.conditions)
        return info.kind != "each" and info.conditions[0].text.strip("() ") != info.text.strip(
            "() "
        )

    def columns(self) -> list[Column]:
        columns = []
        for index in self.numbers:
            info = self.decisions[index]
            if self.split(index) and self.reading != "ignore":
                columns += [
                    Column(self.name(index, at), condition.text, index, at)
                    for at, condition in enumerate(info.conditions)
                ]
            columns.append(Column(self.name(index), info.text, index))
        return columns

    def condition(self, step: StepInfo, condition: int) -> str:
        mark = step.marks[condition] if step.marks else "?"
        return NO_VALUE if self.reading != "logical" and mark in "tf" else _MARKS[mark]

    def outcome(self, step: StepInfo, limit: int = 24) -> Phrase:
        info = self.decisions[step.decision]
        if step.outcome is None:
            return words("!")
        if info.conditions:
            return words("TF"[step.outcome])
        if step.outcome == len(info.labels):
            return self.say("mark_no_exception")
        label = info.labels[step.outcome].text
        return code(label, limit) if label else self.say("mark_no_label")

    def cell(self, steps: Sequence[StepInfo], column: Column) -> Phrase:
        met = [step for step in steps if step.decision == column.decision]
        if not met:
            return faint(self.say("mark_skipped"))
        if len(met) > _MOST_REPEATS:
            distinct = tuple(dict.fromkeys(met))
            return join(" ", [*(self.cell([step], column) for step in distinct), "…"])
        if column.condition is None:
            return join(" ", map(self.outcome, met))
        return join(" ", (self.condition(step, column.condition) for step in met))

    def step(self, step: StepInfo) -> Phrase:
        """Such as `T`, or with the conditions `F [T, F]`."""
        if not (step.marks and self.split(step.decision)) or self.reading == "ignore":
            return self.outcome(step)
        marks = " ".join(self.condition(step, at) for at in range(len(step.marks)))
        return join(" ", [self.outcome(step), f"[{marks}]"])

    def route(self, steps: Iterable[StepInfo]) -> Phrase:
        """Such as `D1 T → D2–D9 F → D10 T`."""
        met = [
            (self.numbers[s.decision], self.step(s)) for s in steps if s.decision in self.numbers
        ]
        parts = []
        # Consecutive decisions differ from their place in the route by the same amount.
        for (_, mark), group in groupby(enumerate(met), lambda at: (at[1][0] - at[0], at[1][1])):
            run = [number for _, (number, _) in group]
            names = [f"D{run[0]}–D{run[-1]}"] if len(run) > 2 else [f"D{number}" for number in run]
            parts += [join(" ", [name, mark]) for name in names]
        return join(" → ", parts)
