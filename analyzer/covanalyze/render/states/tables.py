"""The tables of a state-transition report, as plain text that any format can lay out."""

from collections.abc import Mapping
from dataclasses import replace

from covanalyze.render.common.sheets import Cell, Sheet
from covanalyze.render.common.templating import Messages
from covanalyze.states.design.results import Case, Design, Goal, Remark, Step
from covanalyze.states.machines.expressions import Value, show
from covanalyze.states.machines.machine import (
    END,
    EventParameter,
    Kind,
    Run,
    StateMachine,
    Transition,
)

_WIDEST_MATRIX = 20


def assignments(values: Mapping[str, Value | str], sign: str = "=") -> str:
    texts = {name: v if isinstance(v, str) else show(v) for name, v in values.items()}
    return ", ".join(f"{name}{sign}{text}" for name, text in texts.items())


def worded(remark: Remark, say: Messages) -> str:
    text = say(remark.kind, **remark.details)
    return say("at_line", text=text, line=remark.line) if remark.line else text


def signatures(machine: StateMachine) -> dict[str, str]:
    """Each event with its numeric data. A Boolean shows for what it is in the guard."""
    data = {
        event: [datum for datum in each.values() if not datum.boolean]
        for event, each in machine.event_data.items()
    }
    return {
        event: f"{event}({', '.join(map(_declaration, each))})" if each else event
        for event, each in data.items()
    }


def _declaration(datum: EventParameter) -> str:
    bounded = datum.low is not None and datum.high is not None
    return f"{datum.name}: {datum.low}..{datum.high}" if bounded else datum.name


def state_table(machine: StateMachine, say: Messages) -> Sheet:
    """Written as a model is, so that it can be edited and read back."""

    def alternative(transition: Transition) -> str:
        guard = f"[{transition.guard}] " if transition.guard else ""
        actions = f" / {', '.join(transition.actions)}" if transition.actions else ""
        outcome = transition.target if transition.valid else say(f"cell_{transition.kind}")
        return guard + outcome + actions + transition.aside

    written: dict[tuple[str, str], list[Transition]] = {}
    for transition in machine.transitions:  # in the model's order, in which `else` comes last
        written.setdefault((transition.source, transition.event), []).append(transition)
    rows: list[list[Cell]] = []
    if machine.events and (first := machine.first_values):
        start = f"{machine.initial} / {assignments(first, ' = ')}"
        rows.append([END, start, *[""] * (len(machine.events) - 1)])
    for state in machine.states:
        if state != END:
            marks = say("initial") * (state == machine.initial)
            marks += say("final") * (state in machine.finals)
            cells = (written.get((state, event), []) for event in machine.events)
            rows.append([state + marks, *("\n".join(map(alternative, cell)) for cell in cells)])
    return Sheet(say("state_table"), [say("state_by_event"), *signatures(machine).values()], rows)


def switch_table(design: Design, say: Messages) -> Sheet:
    """The runs of an N-switch criterion, or else the transitions, by first and last state."""
    machine = design.machine
    runs: list[tuple[Run, str]] = [((each,), "") for each in machine.transitions if each.valid]
    criterion = "0-switch"
    if design.criterion.endswith("-switch"):
        criterion = design.criterion
        runs = [
            (verdict.goal.runs[0], say("aside", text=say(verdict.state)) if verdict.reason else "")
            for verdict in design.verdicts
        ]
    between: dict[tuple[str, str], list[str]] = {}
    for run, aside in runs:
        text = " → ".join(transition.trigger for transition in run) + aside
        between.setdefault((run[0].source, run[-1].target), []).append(text)
    name = say("switch_table", n=criterion.removesuffix("-switch"))
    if len(machine.states) > _WIDEST_MATRIX:
        rows = [[*ends, "\n".join(texts)] for ends, texts in between.items()]
        return Sheet(name, [say("from"), say("to"), say("events")], rows)
    rows = [
        [source, *("\n".join(between.get((source, target), ())) for target in machine.states)]
        for source in machine.states
        if source != END
    ]
    return Sheet(name, [say("from_by_to"), *machine.states], rows)


def _goal(goal: Goal, say: Messages) -> str:
    """Its label, with the kind of a cell that is no transition in the report's language."""
    for kind in {each.kind for run in goal.runs[:1] for each in run if not each.valid}:
        return say(f"expect_{kind}").join(goal.label.rsplit(f"({kind})", 1))
    return goal.label


def goal_table(design: Design, say: Messages) -> Sheet:
    rows = [
        [
            _goal(verdict.goal, say),
            say(verdict.state),
            worded(verdict.reason, say) if verdict.reason else ", ".join(map(str, verdict.cases)),
        ]
        for verdict in design.verdicts
    ]
    return Sheet(say("goals"), [say("goal"), say("status"), say("tests_or_reason")], rows)


def step_table(design: Design, say: Messages) -> Sheet:
    """Every step of every test. A test with no steps only checks the initial state."""
    columns = _columns(design)
    origin = [say("origin")] if design.scores else []
    lack = [say("unchecked_heading")] if any(case.skipped for case in design.cases) else []
    rows = [
        [
            case.id,
            *row,
            *(case.existing or say("new") for _ in origin),
            *(say("skipped", why=case.skipped) if case.skipped else "" for _ in lack),
        ]
        for case in design.cases
        for row in _rows(design.machine, case, columns, say)
    ]
    return Sheet(say("sequences"), [say("test"), *map(say, columns), *origin, *lack], rows)


def each_test(design: Design, say: Messages) -> list[Sheet]:
    columns = _columns(design)
    layout = Sheet("", list(map(say, columns)), [])
    return [
        replace(
            layout,
            name=say(
                "existing_test" if case.existing else "new_test", id=case.id, name=case.existing
            )
            + (say("aside", text=say("skipped", why=case.skipped)) if case.skipped else ""),
            rows=_rows(design.machine, case, columns, say),
        )
        for case in design.cases
    ]


def _columns(design: Design) -> list[str]:
    transitions = design.machine.transitions
    wanted = {
        "step": True,
        "state": True,
        "event": True,
        "guard": any(transition.guard for transition in transitions),
        "data": design.origin is not None or any(transition.data for transition in transitions),
        "expected_action": design.origin is None,
        "expected_result": design.origin is not None,
        "expected_state": True,
        "variables_after": bool(design.machine.written(design.machine.variables)),
    }
    return [column for column, shown in wanted.items() if shown]


def _rows(machine: StateMachine, case: Case, columns: list[str], say: Messages) -> list[list[Cell]]:
    cells = [_cells(number, step, say) for number, step in enumerate(case.steps, 1)]
    if case.start:
        cells.insert(0, {"step": 0, "data": case.start, "expected_state": machine.initial})
    cells = cells or [{"state": machine.initial, "expected_state": machine.initial}]
    return [[row.get(column, "") for column in columns] for row in cells]


def _cells(number: int, step: Step, say: Messages) -> dict[str, Cell]:
    transition = step.transition
    action = ", ".join(transition.actions)
    if transition.kind is not Kind.VALID:
        action = say(f"expect_{transition.kind}")
    if step.ambiguous:
        action += say("aside", text=say("ambiguous"))
    result = say("returns", value=step.returns) if step.returns else action
    if transition.raises:
        result = say("raises", error=transition.raises)
    return {
        "step": number,
        "state": transition.source,
        "event": transition.event,
        "guard": transition.guard,
        "data": assignments(step.data),
        "expected_action": action.strip(),
        "expected_result": result,
        "expected_state": transition.target,
        "variables_after": assignments(step.variables),
    }
