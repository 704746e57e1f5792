"""What a report says about one function."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from covanalyze.ir.data import Cause
from covanalyze.render.common.parts import Grid, Heading, Item, Listing
from covanalyze.render.common.phrases import Phrase, code, join, lines, strong, words
from covanalyze.render.content.differences import DifferenceWording
from covanalyze.render.content.findings import (
    DeadCode,
    dead_code,
    describe,
    identity,
    open_goals,
    passed_over,
)
from covanalyze.render.content.marks import Column
from covanalyze.render.content.situations import situations
from covanalyze.render.content.totals import caveats, goal_counts
from covanalyze.render.content.wording import Wording, heading, input_names, quote
from covanalyze.suite.results import (
    Case,
    Comparison,
    FunctionReport,
    GoalResult,
    Report,
    State,
    StepInfo,
)

# Past these, a table is too wide to read: inputs share a column, and so do the marks.
_MOST_INPUT_COLUMNS = 8
_MOST_MARK_COLUMNS = 14
_BY_OUTCOME = ("statement", "branch", "boundary", "mutation")
# Source text stands in the column headings while it takes no more characters than this.
_ROOM_IN_HEADINGS = 72
_MOST_GOALS_NAMED = 8
_MOST_MUTANTS_NAMED = 3
_UNUSUAL: tuple[State, ...] = ("unchecked", "infeasible", "unknown")
# The unchecked come last, where a script that reads the other columns by position ignores them.
STATE_COLUMNS: tuple[State, ...] = ("covered", "infeasible", "unknown", "unchecked")


class Section:
    def __init__(self, function: FunctionReport, report: Report, lang: str) -> None:
        self.function = function
        self.options = report.options
        self.source = report.sources.get(function.file, "")
        self.wording = Wording(function, lang, report.options)
        self.say = self.wording.say
        self.marks = self.wording.marks
        self.is_summary = report.options.criterion == "summary"
        self.revision = report.revision or ""
        self.table = function.tables[0]
        self.title = code(heading(function), 120)
        self.place = code(f"{function.file}:{function.span.line}")

    @cached_property
    def plain_cases(self) -> tuple[Case, ...]:
        return tuple(case.as_plain for case in self.table.cases)

    @cached_property
    def situations(self) -> list[Phrase]:
        """For each case, what sets it apart from the others."""
        return situations(self.function, self.table.cases, self.say.lang)

    @cached_property
    def dead(self) -> list[DeadCode]:
        return dead_code(self.function, self.source)

    @property
    def open(self) -> bool:
        return any(table.has_open_ends for table in self.function.tables)

    @property
    def unchecked(self) -> bool:
        return any(table.total("unchecked") for table in self.function.tables)

    @property
    def has_dead(self) -> bool:
        return any(dead.accepted is None for dead in self.dead)

    @property
    def needs_attention(self) -> bool:
        doubtful = self.has_dead or self.open or self.unchecked
        return doubtful or bool(self.disagreements() or self.differences())

    @property
    def comparison(self) -> Comparison | None:
        return self.function.change.comparison if self.function.change else None

    def change(self, form: str = "change") -> Phrase:
        """Why `--diff` reports the function. `form` is "change" or "change_sentence"."""
        if self.function.change is None:
            return Phrase()
        return self.say(
            f"{form}_{self.function.change.kind}",
            names=self.say.listed(map(code, self.function.change.uses)),
            revision=code(self.revision),
            behaviour=self.wording.comparison(self.comparison) if self.comparison else "",
        )

    def differences(self) -> list[Item]:
        if self.comparison is None:
            return []
        items = [
            Item(DifferenceWording(self.function, one, self.say.lang).in_full())
            for one in self.comparison.differences
        ]
        more = self.comparison.left_out
        return items + [Item(self.say("differences_left_out", count=more))] * bool(more)

    @cached_property
    def columns(self) -> list[Column]:
        """Where room is short, conditions give way if the criterion is not about them."""
        columns = self.marks.columns()
        if len(columns) > _MOST_MARK_COLUMNS and self.table.criterion in _BY_OUTCOME:
            return [column for column in columns if column.condition is None]
        return columns

    @property
    def is_wide(self) -> bool:
        return len(self.columns) > _MOST_MARK_COLUMNS

    def open_in_brief(self) -> list[tuple[int, Phrase]]:
        """For the top of a report, where the names of this function's decisions mean nothing."""
        goals = [g for table in self.function.tables for g in table.goals if g.status == "unknown"]
        causes = [goal.cause or Cause("search") for goal in goals]
        firsts = {cause[:2]: cause for cause in reversed(causes)}
        reasons = [
            self.wording.cause(firsts[key] if key[1] else Cause(key[0]))
            for key in dict.fromkeys(cause[:2] for cause in causes)
        ]
        text = self.say("open_in_brief", count=len(goals), reasons=self.say.some(reasons, 2))
        return [(goals[0].line, text)] if goals else []

    def unchecked_in_brief(self) -> list[tuple[int, Phrase]]:
        tables = self.function.tables
        goals = [(goal, table) for table in tables for goal in table.goals if goal.unchecked]
        reasons = list(dict.fromkeys(self.wording.reason(*each) for each in goals))
        text = self.say("open_in_brief", count=len(goals), reasons=self.say.some(reasons, 1))
        return [(goals[0][0].line, text)] if goals else []

    def _unchecked(self, named: bool) -> Iterator[Item]:
        """The cases for each reason, with the goals that are unchecked for want of them."""
        say, wording = self.say, self.wording
        by_reason: dict[Phrase, list[int]] = {}
        for case in self.table.cases:
            if not case.checked:
                by_reason.setdefault(wording.why_unchecked(case), []).append(case.id)
        for reason, numbers in by_reason.items():
            own = [g for g in self.table.goals if g.unchecked and set(g.cases) & set(numbers)]
            goals = [wording.at(line, goal) for line, goal in wording.several(own, named)]
            parts = [
                say(
                    "unchecked_cases", count=len(numbers), cases=say.listed(numbers), reason=reason
                ),
                say("unchecked_goals", goals=say.some(goals, _MOST_GOALS_NAMED)) if goals else "",
            ]
            yield Item(say.sentences(parts), line=own[0].line if own else 0)

    def verdict(self) -> Phrase:
        say, table = self.say, self.table
        if self.is_summary:
            return Phrase()
        if self.function.only_compared:
            return say("only_compared")
        size = strong(self.wording.size(table))
        return say("verdict", size=size, goals=goal_counts([self.function], say))

    def brief(self) -> Phrase:
        """The verdict for a folded section, with only what is out of the ordinary in bold."""
        say, table = self.say, self.table
        counts = [
            strong(say(f"count_{state}", count=table.total(state)))
            for state in _UNUSUAL
            if table.total(state) and not self.is_summary
        ]
        counts += map(strong, caveats([self.function], (), say))
        has_no_table = self.is_summary or self.function.only_compared
        cases = "" if has_no_table else say("cases", count=len(table.cases))
        differs = strong(say("behaviour_differs")) if self.differences() else ""
        return say.listed([cases, *counts, differs])

    def remarks(self) -> list[Phrase]:
        say, remarks = self.say, [self.change("change_sentence")] if self.function.change else []
        if self.function.cut_short:
            remarks.append(say("cut_short", reason=self.wording.cause(self.function.cut_short)))
        for table in self.function.tables:
            if table.paths_left_out:
                remarks.append(say("paths_left_out", count=f"{table.paths_left_out:,}"))
            if table.cyclomatic is not None:
                remarks.append(say("cyclomatic", number=table.cyclomatic, count=len(table.cases)))
        return remarks

    def decisions(self) -> Grid | None:
        rows = []
        for index in self.marks.numbers:
            info = self.function.decisions[index]
            conditions = [
                join(" ", [self.marks.name(index, at), quote(condition.text)])
                for at, condition in enumerate(info.conditions if self.marks.split(index) else ())
            ]
            text = code(info.text or info.kind, 200)
            rows.append((self.marks.name(index), info.span.line, text, self.say.listed(conditions)))
        if not rows or self.is_summary:
            return None
        titles = ("column_id", "column_line", "column_decision", "column_conditions")
        return Grid.of_columns(
            [
                (
                    Heading(self.say(title), "right" if at == 1 else "left"),
                    [words(r[at]) for r in rows],
                )
                for at, title in enumerate(titles)
            ]
        )

    def cases(self, marks: bool = True) -> Grid | None:
        if self.is_summary:
            return self.criteria()
        say, cases = self.say, self.plain_cases
        if not cases:
            return None
        columns = [(Heading(say("column_no"), "right"), [words(case.id) for case in cases])]
        columns += self._inputs(cases)
        columns += self._marks(cases) if marks else []
        has_regions = all(case.region for case in cases)  # which say more
        for key, cells in {
            "column_viewpoint": self.situations
            if marks and not has_regions
            else [Phrase()] * len(cases),
            "column_boundary": [self._boundaries(case) for case in cases],
            "column_invalid": [say.listed(self.wording.breaches(case)) for case in cases],
            "column_region": [code(case.region or "") for case in cases],
            "column_formula": [code(case.formula or "") for case in cases],
            "column_expected": [self._ending(case) for case in cases],
            "column_calls": [self.wording.calls_cell(case.expected) for case in cases],
            "column_caught": [self._caught(case) for case in cases],
            "column_unchecked": [self._lack(case) for case in cases],
            "column_confirmed": [words("✓" * case.confirmed) for case in cases],
        }.items():
            columns.append((Heading(say(key)), cells))
        return Grid.of_columns(columns)

    def _ending(self, case: Case) -> Phrase:
        wording = self.wording
        return self.say.clauses([wording.result(case.expected), *wording.effects(case.expected)])

    def _lack(self, case: Case) -> Phrase:
        if case.checked:
            return Phrase()
        runs = case.expected.harmless and not case.skipped
        return self.say("mark_no_result" if runs else "mark_test_skipped")

    def _inputs(self, cases: tuple[Case, ...]) -> list[tuple[Heading, list[Phrase]]]:
        names = input_names(cases)
        if len(names) > _MOST_INPUT_COLUMNS:
            cells = [
                lines(", ", (code(f"{name} = {it}") for name, it in case.inputs.items()))
                for case in cases
            ]
            columns = [(Heading(self.say("column_inputs")), cells)]
        else:
            columns = [
                (Heading(code(name)), [code(case.inputs.get(name, "")) for case in cases])
                for name in names
            ]
        given = [self.wording.given_cell(case) for case in cases]
        return [*columns, (Heading(self.say("column_given")), given)]

    def _marks(self, cases: tuple[Case, ...]) -> list[tuple[Heading, list[Phrase]]]:
        columns = self.columns
        if self.is_wide:
            routes = [self.marks.route(self._steps(case)) for case in cases]
            return [(Heading(self.say("column_route")), routes)]
        with_conditions = {column.decision for column in columns if column.condition is not None}

        def detail(column: Column) -> str:
            return (
                ""
                if column.condition is None and column.decision in with_conditions
                else column.text
            )

        roomy = sum(len(detail(column)) for column in columns) <= _ROOM_IN_HEADINGS
        return [
            (
                Heading(words(column.name), "centre", code(detail(column) if roomy else "")),
                [self.marks.cell(case.steps, column) for case in cases],
            )
            for column in columns
        ]

    def _steps(self, case: Case) -> Iterable[StepInfo]:
        if self.table.criterion in ("path", "basis"):
            return case.steps
        plain = self.table.criterion in _BY_OUTCOME
        return dict.fromkeys(step._replace(marks="") if plain else step for step in case.steps)

    def _boundaries(self, case: Case) -> Phrase:
        goals = (goal for goal in self.table.goals if goal.kind == "boundary")
        return self.say.listed(dict.fromkeys(quote(g.text) for g in goals if case.id in g.cases))

    def _caught(self, case: Case) -> Phrase:
        """Each mutant stands beside the first case that catches it."""
        goals = [it for it in self.table.goals if it.mutant and it.cases[:1] == (case.id,)]
        goals.sort(key=lambda goal: len(goal.cases))
        said = [self.wording.at(goal.line, self.wording.goal(goal)) for goal in goals]
        return self.say.some(said, _MOST_MUTANTS_NAMED) if said else Phrase()

    def criteria(self) -> Grid:
        say = self.say
        keys = ("cases", "goals", *STATE_COLUMNS)
        headings = [Heading(say("column_criterion"))]
        headings += [Heading(say(f"column_{key}"), "right") for key in keys]
        rows = []
        for table in self.function.tables:
            counts = map(table.total, STATE_COLUMNS)
            name = say(
                "aside", text=say(f"criterion_{table.criterion}"), aside=code(table.criterion)
            )
            size = len(table.cases)
            needed = size if table.minimal or not size else f"{table.lower_bound}–{size}"
            rows.append([name, *map(words, (needed, len(table.goals), *counts))])
        return Grid(headings, rows)

    def disagreements(self) -> list[Item]:
        return [
            Item(
                self.say(
                    "disagreement",
                    case=case.id,
                    predicted=code(case.disagreement),
                    seen=self.wording.expected(case),
                )
            )
            for case in self.table.cases
            if case.disagreement
        ]

    def listings(self, pairs: bool = True, named: bool = True) -> list[Listing]:
        """Where the reader is not shown the decisions' names, `named` must be false."""
        say, wording = self.say, self.wording
        dead = {identity(goal) for one in self.dead for goal in (one.root, *one.behind)}
        # Where a lone condition decides, its dead outcome has said all there is to say.
        told = {
            one.root.decision
            for one in self.dead
            if one.root.decision is not None and not self.marks.split(one.root.decision)
        }
        infeasible = [
            goal
            for goal in (() if self.is_summary else self.table.goals)
            if goal.status == "infeasible" and identity(goal) not in dead
            if goal.decision not in told or goal.kind in ("boundary", "path") or len(goal.steps) > 1
        ]
        still_open = self.open_in_brief() if self.is_summary else open_goals(wording, named)
        more = self.table.raises_left_out
        found = {
            "disagreements": self.disagreements(),
            "behaviour": self.differences(),
            "dead": [self._dead(one) for one in self.dead if one.accepted is None],
            "accepted": [self._dead(one) for one in self.dead if one.accepted is not None],
            "infeasible": list(self._infeasible(infeasible, named)),
            "open": [Item(text, line=line) for line, text in still_open],
            "unchecked": [Item(text, line=line) for line, text in self.unchecked_in_brief()]
            if self.is_summary
            else list(self._unchecked(named)),
            "passed_over": [self._item(line, text) for line, text in passed_over(wording)],
            "raises": [
                self._item(case.expected.line, self._raising(case))
                for case in self.table.can_also_raise
            ]
            + [Item(say("raises_left_out", count=more))] * bool(more),
            "unconfirmed": [Item(words(one.message)) for one in [self.function.not_run] if one]
            + [
                Item(say("unconfirmed", case=case.id, reason=case.unconfirmed))
                for case in self.table.cases
                if case.unconfirmed
            ],
        }
        listings = [
            Listing(kind, say(f"list_{kind}"), items) for kind, items in found.items() if items
        ]
        grid = self._pairs() if pairs and not self.is_summary else None
        return [Listing("pairs", say("list_pairs"), grid=grid), *listings] if grid else listings

    def _item(self, line: int, text: Phrase) -> Item:
        return Item(text, self.say("line", line=line) if line else Phrase(), line=line)

    def _infeasible(self, goals: list[GoalResult], named: bool) -> Iterator[Item]:
        """Combinations with one proof share an item: an early return rules out a great many."""
        say, wording = self.say, self.wording
        alike: dict[object, list[GoalResult]] = {}
        for at, goal in enumerate(goals):
            across = goal.kind == "combination" and len(goal.steps) > 1
            alike.setdefault(goal.proof if across else at, []).append(goal)
        for goal, *others in alike.values():
            text = wording.goal(goal, named)
            text = say("several_combinations", count=len(others) + 1, goal=text) if others else text
            line = 0 if goal.kind == "path" else goal.line
            yield self._item(line, say("infeasible_goal", goal=text, reason=wording.reason(goal)))

    def _dead(self, dead: DeadCode) -> Item:
        why = dead.justification(self.say)
        note = why and self.say("accepted_because", text=why)
        return self._item(dead.span.line, self.say.sentences([describe(dead, self.wording), note]))

    def _raising(self, case: Case) -> Phrase:
        inputs = self.wording.row(case)
        error = code(case.expected.value or "")
        text = self.say("raises_with", error=error, inputs=inputs) if inputs else error
        return self.say.clauses([text, *self.wording.breaches(case)])

    def _pairs(self) -> Grid | None:
        goals = [goal for goal in self.table.goals if goal.kind == "pair" and goal.pair]
        titles = ("column_condition", "column_when_true", "column_when_false")
        rows = list(map(self._pair, goals))
        return Grid([Heading(self.say(title)) for title in titles], rows) if rows else None

    def _pair(self, goal: GoalResult) -> list[Phrase]:
        decision, condition = goal.pair[0][1].decision, goal.condition or 0

        def is_false(member: tuple[int, StepInfo]) -> bool:
            return member[1].marks[condition : condition + 1] in ("F", "f")

        by_id = {case.id: case for case in self.table.cases}
        text = self.function.decisions[decision].conditions[condition].text
        members = [
            self._pair_member(by_id[case], step) for case, step in sorted(goal.pair, key=is_false)
        ]
        return [join(" ", [self.marks.name(decision, condition), quote(text)]), *members]

    def _pair_member(self, case: Case, step: StepInfo) -> Phrase:
        """The row, and which of its evaluations is meant if it has several."""
        member = self.say("pair_member", case=case.id)
        if len({one for one in case.steps if one.decision == step.decision}) < 2:
            return member
        return self.say("placed", place=member, text=self.marks.step(step))

    def assumptions(self) -> Phrase:
        """Declared types that the title shows are repeated only where a proof rests on them."""
        proves = any(table.dead or table.count("infeasible") for table in self.function.tables)
        declared = ["annotation"] if proves or "(" not in self.function.signature else []
        sentences = []
        for kind in ("assume", *declared, "constant", "inferred"):
            texts = [quote(one.text) for one in self.function.assumptions if one.kind == kind]
            if texts:
                sentences.append(self.say(f"assumed_{kind}", texts=self.say.listed(texts)))
        return self.say.sentences(sentences)
