"""Designing the tests of one function."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from covanalyze.criteria.branch import outcomes
from covanalyze.criteria.independence import Pair
from covanalyze.criteria.options import CRITERIA, Options
from covanalyze.criteria.plan import Plan
from covanalyze.criteria.statement import statements
from covanalyze.ir.data import Cause
from covanalyze.ir.graph import flow_graph
from covanalyze.ir.mutants import Mutant
from covanalyze.ir.program import Function, Unsupported
from covanalyze.ir.walk import Outline
from covanalyze.languages.language import Language, SourceFile
from covanalyze.suite.design.decorators import best_design, with_refusal
from covanalyze.suite.design.designs import Design
from covanalyze.suite.design.tabulating import Tabulator, in_reading_order
from covanalyze.suite.reduce.fewest import fewest
from covanalyze.suite.results import (
    WHOLE_FUNCTION,
    Assumption,
    ConditionInfo,
    DecisionInfo,
    FunctionReport,
    GoalResult,
    Table,
)
from covanalyze.suite.search.pairs import Pairs
from covanalyze.suite.search.strategy import Search
from covanalyze.suite.subject import Subject

if TYPE_CHECKING:  # only `--run` loads these
    from covanalyze.suite.confirm.confirming import Confirmer
    from covanalyze.suite.confirm.observed import Runtime


def settled_plan(search: Search, pairs: Pairs, criterion: str) -> Plan:
    """The criterion's goals, each as settled as the search can make it."""
    search.settle(outcomes(search.outline) + statements(search.outline))
    plan: Plan = import_module(f"covanalyze.criteria.{criterion}").plan(search)
    for goal in plan.goals:
        if isinstance(goal, Pair):
            pairs.status(goal)
        else:
            search.status(goal)
    if not search.pool.rows:
        search.fuzzer.run(100, lambda: True)
    return with_refusal(search, plan)


def assumptions(search: Search, tables: tuple[Table, ...]) -> Iterator[Assumption]:
    subject = search.subject
    for each in subject.function.parameters:
        if each.role != "receiver" and (each.annotated or each.type.candidates):
            kind: Any = "annotation" if each.annotated else "inferred"
            yield Assumption(kind, f"{each.name}: {each.type.name}")
    yield from (Assumption("assume", text) for text, _ in subject.preconditions)
    if any(table.dead or table.count("infeasible") for table in tables):
        names = dict.fromkeys(search.proof_trace.constants)
        yield from (Assumption("constant", name) for name in names)


def decision_infos(outline: Outline) -> tuple[DecisionInfo, ...]:
    return tuple(
        DecisionInfo(
            decision.kind,
            decision.text,
            decision.span,
            tuple(ConditionInfo(leaf.text, leaf.span) for leaf in leaves),
            decision.labels,
        )
        for decision, leaves in outline.conditions.items()
    )


def outline_report(
    language: Language, source: SourceFile, function: Function, file_label: str
) -> FunctionReport:
    """A report with the function's structure and no table yet."""
    name, span = function.name, function.span
    report = FunctionReport(
        file_label, language.name, source.module, name, function.signature, span, (), (), ()
    )
    try:
        outline = Subject(language, function, Options()).outline
    except Unsupported as error:
        return replace(report, cut_short=Cause("unsupported", error.what, error.line))
    return replace(
        report,
        statements=tuple(outline.statements),
        decisions=decision_infos(outline),
        graph=flow_graph(function.body, outline),
        positional=tuple(each.name for each in function.parameters if each.role == "positional"),
    )


def start_search(subject: Subject, confirmer: "Confirmer | None") -> Search:
    subject.restart_clock()
    if confirmer is None:
        return Search(subject)
    from covanalyze.suite.confirm.runtime_fuzzing import search_with_runs

    return search_with_runs(subject, confirmer)


def _tables(
    search: Search,
    criteria: Sequence[str],
    confirmer: "Confirmer | None",
    mutants: Collection[Mutant] | None,
) -> tuple[tuple[Table, ...], Tabulator]:
    pairs = Pairs(search)
    tabulator = Tabulator(search, pairs)
    tables: tuple[Table, ...] = ()
    for criterion in criteria:
        if tables:
            search.subject.restart_clock()
        if criterion == "mutation":
            from covanalyze.suite.design.mutation import mutation_table  # no other needs it

            tables += (mutation_table(search, tabulator, mutants, confirmer),)
            continue
        plan = settled_plan(search, pairs, criterion)
        rows, lower_bound = fewest(search, pairs, plan)
        rows = confirmer.confirm(rows) if confirmer else rows
        tables += (tabulator.table(criterion, plan, in_reading_order(rows), lower_bound),)
    return tables, tabulator


def design(
    language: Language,
    source: SourceFile,
    function: Function,
    options: Options,
    file_label: str,
    runtime: "Runtime | None" = None,
    mutants: Collection[Mutant] | None = None,
) -> FunctionReport:
    """An audit under `mutation` asks only for some `mutants`."""
    return designed(language, source, function, options, file_label, runtime, mutants).report


def designed(
    language: Language,
    source: SourceFile,
    function: Function,
    options: Options,
    file_label: str,
    runtime: "Runtime | None" = None,
    mutants: Collection[Mutant] | None = None,
) -> Design:
    def attempt(function: Function, options: Options) -> Design:
        return _design(language, source, function, options, file_label, runtime, mutants)

    return best_design(attempt, function, options)


def _design(
    language: Language,
    source: SourceFile,
    function: Function,
    options: Options,
    file_label: str,
    runtime: "Runtime | None",
    mutants: Collection[Mutant] | None,
) -> Design:
    report = outline_report(language, source, function, file_label)
    criteria = CRITERIA if options.criterion == "summary" else (options.criterion,)
    if cause := report.cut_short:
        goal = GoalResult("function", WHOLE_FUNCTION, cause.line, "unknown", cause=cause)
        tables = tuple(Table(name, (), (goal,), 0) for name in criteria)
        return Design(replace(report, tables=tables), function)
    subject = Subject(language, function, options)
    confirmer = not_run = None
    if runtime is not None:
        from covanalyze.suite.confirm.confirming import open_confirmer

        confirmer, not_run = open_confirmer(runtime, source, subject)
    search = start_search(subject, confirmer)
    tables, tabulator = _tables(search, criteria, confirmer, mutants)
    if confirmer and confirmer.misled:
        confirmer.wary = True
        search = start_search(subject, confirmer)
        tables, tabulator = _tables(search, criteria, confirmer, mutants)
    report = replace(
        report,
        not_run=confirmer.problem(source) if confirmer else not_run,
        tables=tables,
        assumptions=tuple(assumptions(search, tables)),
        cut_short=Cause("time", "", function.span.line) if search.timed_out else None,
    )
    return Design(report, function, search, *tabulator.latest)
