"""Rows and verdicts as the plain data of a report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

from covanalyze.criteria.branch import outcomes
from covanalyze.criteria.condition import Holds
from covanalyze.criteria.goals import Description, Goal
from covanalyze.criteria.independence import Pair
from covanalyze.criteria.plan import Plan
from covanalyze.criteria.route import Route, Step
from covanalyze.criteria.statement import Runs, statements
from covanalyze.ir.data import Datum, Outcome
from covanalyze.suite.design import givens
from covanalyze.suite.design.expectations import expected_of
from covanalyze.suite.design.plain import PlainWriter
from covanalyze.suite.explain.causes import why_open
from covanalyze.suite.explain.crashes import can_also_raise
from covanalyze.suite.explain.proofs import Explainer
from covanalyze.suite.pool import Row, not_called
from covanalyze.suite.results import (
    WHOLE_FUNCTION,
    Case,
    GoalResult,
    PassedOver,
    PlainRow,
    Proof,
    StepInfo,
    Table,
)
from covanalyze.suite.search.pairs import Pairs, evaluations
from covanalyze.suite.search.strategy import Search
from covanalyze.symbolic.outside import SHARED_CHANGE

# A longer route keeps each distinct step only once.
_LONG_ROUTE = 60


def in_reading_order(rows: Sequence[Row]) -> list[Row]:
    """As a truth table runs: by the first decision, true before false, and so on."""

    def key(row: Row) -> list[tuple[int, int, list[bool]]]:
        return [
            (
                decision.span.start,
                0 if marks else outcome or 0,
                [mark not in "Tt" for mark in marks],
            )
            for decision, outcome, marks, _ in row.route.steps
        ]

    return sorted(rows, key=key)


def _is_lacking(goal: GoalResult) -> bool:
    return goal.state in ("unknown", "unchecked")


def _commands_left_out(row: Row, others: Sequence[Row]) -> tuple[str, ...]:
    """Of the stubs that it does not call, those worth a mention: the ones called for their effect,
    on something that this row has too."""
    commands = {
        given.name for other in others for given, _ in other.inputs.given if given.is_command
    }
    commands.update(f"{call.name}()" for call in row.checks.not_called)
    own = {given.name for given, _ in row.inputs.given}

    def is_at_hand(name: str) -> bool:
        holder, bracket, _ = name.rpartition(")")
        return not bracket or holder + bracket in own

    names = (call.name for call in not_called(row, others))
    return tuple(name for name in names if f"{name}()" in commands and is_at_hand(name))


class Tabulator:
    def __init__(self, search: Search, pairs: Pairs) -> None:
        self._search = search
        self._subject = search.subject
        self._pairs = pairs
        self._explainer = Explainer(search)
        self._decisions = {each: at for at, each in enumerate(search.outline.decisions)}
        self._statements = {each: at for at, each in enumerate(search.outline.statements)}
        # What the last table was made from.
        self.latest: tuple[Plan, Sequence[Row]] = Plan(()), ()

    def _step(self, step: Step) -> StepInfo:
        return StepInfo(self._decisions[step.decision], step.outcome, step.marks)

    def _unparsed(self, datum: Datum) -> str:
        return (
            datum.value
            if isinstance(datum.value, str) and datum.type.kind == "code"
            else self._subject.language.unparse(datum)
        )

    @cached_property
    def _receiver_matters(self) -> bool:
        """Not if it is built in one way, from nothing, and no row reads or changes its fields."""
        name = self._subject.function.parameters[0].name
        factories = {row.inputs.arguments[0].factory for row in self._search.pool.rows}
        return len(factories) > 1 or any(
            row.inputs.arguments[0].factory is None
            or any(item.type.kind != "default" for item in row.inputs.arguments[0].items)
            or any(owner == name for owner, _ in row.run.fields_read)
            or any(change.name == name for change in row.outcome.changes)
            for row in self._search.pool.rows
        )

    def _outcome(self, row: Row) -> Outcome:
        if row.outcome.cause and row.outcome.cause.detail == SHARED_CHANGE:
            return replace(row.outcome, harmless=False)  # other tests would see the change
        if row.outcome.harmless or (row.unconfirmed is not None and not row.is_untried):
            return row.outcome
        trace = self._search.proof_trace
        contained = trace.gap is None and not trace.reaches_outside
        return replace(row.outcome, harmless=contained or self._subject.function.harmless)

    def test(self, number: int, row: Row, others: Sequence[Row] = ()) -> Case:
        """A case with the script that runs it. `others` are the rows of its table."""
        subject, options = self._subject, self._subject.options
        outcome = row.checks.applied_to(self._outcome(row))
        outcome = replace(outcome, not_called=not_called(row, others))
        script = subject.language.script(subject.function, row.inputs, outcome)
        skipped = script.skipped
        if not options.stubs and any("mockito" in each for each in script.imports):
            skipped = "it needs a mock, and stubs were turned off"
        case = self.case(number, row)
        left_out = _commands_left_out(row, others)
        expected, plain = replace(case.expected, not_called=left_out), case.plain
        if plain:
            paths = tuple(map(subject.language.plain.path, left_out))
            plain = plain._replace(expected=replace(plain.expected, not_called=paths))
        kept = script if options.scripts else None
        return replace(case, expected=expected, script=kept, skipped=skipped, plain=plain)

    def _plain(self, row: Row, whole: bool = False) -> PlainRow | None:
        subject = self._subject
        if subject.options.criterion == "summary":
            return None
        listed = [it.name for it, _ in givens.listed(row.inputs, self._search.pool.lessons.stubbed)]
        writer = PlainWriter(subject.language)
        return writer.row(subject.function, row, self._outcome(row), listed, whole)

    def _told_apart(self, cases: Sequence[Case], rows: Sequence[Row]) -> Iterator[Case]:
        """Rows that agree in all the fields that they read show their other fields too."""
        looks = [case.plain and repr((*case.plain[:2], case.plain.set_up)) for case in cases]
        alike = Counter(looks)
        for case, row, own in zip(cases, rows, looks, strict=True):
            if case.plain and alike[own] > 1 and (whole := self._plain(row, whole=True)):
                case = replace(case, plain=whole._replace(expected=case.plain.expected))
            yield case

    def case(self, number: int, row: Row) -> Case:
        subject = self._subject
        arguments = zip(subject.function.parameters, row.inputs.arguments, strict=True)
        steps = [self._step(step) for step in self._search.pool.for_display(row).route.steps]
        listed = givens.listed(row.inputs, self._search.pool.lessons.stubbed)
        return Case(
            id=number,
            inputs={
                each.name: each.default_text
                if datum.type.kind == "default"
                else self._unparsed(datum)
                for each, datum in arguments
                if each.role != "receiver" or self._receiver_matters
            },
            given={given.name: self._unparsed(datum) for given, datum in listed},
            expected=expected_of(subject.language, self._outcome(row)),
            steps=tuple(dict.fromkeys(steps) if len(steps) > _LONG_ROUTE else steps),
            statements=frozenset(self._statements[each] for each in row.route.statements),
            confirmed=row.confirmed,
            on_boundary=any(abs(near.gap) <= 1 for near in row.route.near),
            broken=row.broken,
            disagreement=row.disagreement,
            unconfirmed=row.unconfirmed,
            evident=givens.evident(row.inputs, row.outcome),
            plain=self._plain(row),
        )

    def described(self, description: Description) -> GoalResult:
        statement, decision = description.statement, description.decision
        return GoalResult(
            description.kind,
            description.label,
            description.line or self._subject.function.span.line,
            "unknown",
            statement=None if statement is None else self._statements[statement],
            decision=None if decision is None else self._decisions[decision],
            condition=description.condition,
            value=description.value,
            text=description.text,
            steps=tuple(map(self._step, description.steps)),
        )

    def goal(
        self, wanted: Goal | Pair, routes: Sequence[Route], checked: Sequence[bool]
    ) -> GoalResult:
        """Case `n` is the one that takes `routes[n - 1]`, and `checked[n - 1]` says if it is."""
        goal = self.described(wanted.describe())
        if isinstance(wanted, Pair):
            return self._pair(goal, wanted, routes, checked)
        if cases := tuple(number for number, route in enumerate(routes, 1) if wanted.met(route)):
            unchecked = not any(checked[number - 1] for number in cases)
            return replace(goal, status="covered", cases=cases, unchecked=unchecked)
        if self._search.status(wanted) == "infeasible":
            return replace(goal, status="infeasible", proof=self._explainer.proof(wanted))
        return replace(goal, cause=why_open(self._search, wanted, goal.line))

    def _pair(
        self, result: GoalResult, pair: Pair, routes: Sequence[Route], checked: Sequence[bool]
    ) -> GoalResult:
        def case_of(step: Step) -> int:
            taken = step.outcome, step.marks
            numbers = [n for n, r in enumerate(routes, 1) if taken in r.seen.get(pair.decision, ())]
            return max(numbers, key=lambda number: checked[number - 1])

        sound = pair.among(evaluations(pair, list(compress(routes, checked))))
        if found := sound or pair.among(evaluations(pair, routes)):
            halves = tuple((case_of(step), self._step(step)) for step in found[0])
            cases = tuple(sorted({number for number, _ in halves}))
            return replace(result, status="covered", cases=cases, pair=halves, unchecked=not sound)
        values = [Holds(pair.decision, pair.condition, value) for value in (True, False)]
        for goal in values:
            if self._search.status(goal) == "infeasible":
                return replace(result, status="infeasible", proof=self._explainer.proof(goal))
        if self._pairs.status(pair) != "infeasible":
            lacking = [goal for goal in values if self._search.status(goal) != "covered"]
            return replace(
                result, cause=why_open(self._search, (lacking or values)[0], result.line)
            )
        masking = None if pair.masking else self._pairs.status(replace(pair, masking=True))
        return replace(result, status="infeasible", proof=Proof("coupled"), masking=masking)

    def whole_function(self, cases: Sequence[Case]) -> GoalResult:
        span = self._subject.function.span
        goal = GoalResult("function", WHOLE_FUNCTION, span.line, "unknown")
        if not cases:
            return replace(goal, cause=why_open(self._search, None, span.end_line))
        numbers, checked = tuple(case.id for case in cases), any(case.checked for case in cases)
        return replace(goal, status="covered", cases=numbers, unchecked=not checked)

    def table(self, criterion: str, plan: Plan, rows: Sequence[Row], lower_bound: int) -> Table:
        search, routes = self._search, [row.route for row in rows]
        self.latest = plan, rows
        cases = [self.test(number, row, rows) for number, row in enumerate(rows, 1)]
        cases = list(self._told_apart(cases, rows))
        checked = [case.checked for case in cases]
        alone = self._subject.options.criterion != "summary"
        if alone and criterion in ("path", "basis") and not search.options.interacting:
            from covanalyze.suite.explain.regions import Regions

            regions = Regions(search)
            described = zip(cases, map(regions.of, rows), strict=True)
            cases = [replace(case, region=where, formula=what) for case, (where, what) in described]
        structure = outcomes(search.outline) + statements(search.outline)
        dead = [
            self.goal(goal, (), ()) for goal in structure if search.status(goal) == "infeasible"
        ]
        goals = tuple(self.goal(goal, routes, checked) for goal in plan.goals)
        at_edges = {
            number
            for goal in goals
            if goal.kind == "boundary"
            for number in goal.cases
            if goal.decision is None
        }
        cases = [replace(it, on_boundary=True) if it.id in at_edges else it for it in cases]
        passed_over = [PassedOver("comparison", leaf.text, leaf.span) for leaf in plan.passed_over]
        # The criterion's goals may all be met, or be none, while some code goes untested.
        if not any(map(_is_lacking, goals)) and not any(checked):
            goals += (self.whole_function(cases),)
        elif not any(map(_is_lacking, goals)):
            runs = [goal for goal in plan.also if isinstance(goal, Runs)]
            missed = [r.statement for r in runs if _is_lacking(self.goal(r, routes, checked))]
            passed_over += [PassedOver("statement", each.text, each.span) for each in missed]
        is_listed = alone and self._subject.options.lists_crashes
        crashes, more_crashes = can_also_raise(search, rows) if is_listed else ([], 0)
        return Table(
            criterion,
            tuple(cases),
            goals,
            lower_bound,
            tuple(sorted(dead, key=lambda goal: goal.line)),
            tuple(self.test(0, row) for row in crashes),
            plan.paths_left_out,
            plan.cyclomatic,
            more_crashes,
            tuple(passed_over),
        )
