"""A function's cases as a decision table: one rule in each column."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from covanalyze.render.common.parts import Grid, Heading
from covanalyze.render.common.phrases import Phrase, code, words
from covanalyze.render.content.stubs import as_code
from covanalyze.render.content.wording import Wording, input_names, quote
from covanalyze.suite.results import Case, StepInfo

_ENTRIES = {"T": "Y", "F": "N", "(T)": "(Y)", "(F)": "(N)", "?": "?"}


def decision_table(wording: Wording, cases: tuple[Case, ...], whole: bool = False) -> Grid:
    """Its columns are the part of the table, the line, the item, and then the rules.

    A `whole` table leaves out nothing that an audit needs to read it back.
    """
    say = wording.say
    headings = [
        Heading(say("column_part")),
        Heading(say("column_line"), "right"),
        Heading(say("column_item")),
        *(Heading(words(case.id), "centre") for case in cases),
    ]
    rows = [
        [say("part_condition"), words(line), item, *(_entry(case, index, read) for case in cases)]
        for index, line, item, read in _conditions(wording)
    ]
    exact, cases = cases, tuple(case.as_plain for case in cases)
    rows += _values(say("part_input"), [case.inputs for case in cases], input_names(cases))
    rows += _values(say("part_given"), [case.telling_given for case in cases])
    set_ups = [say.listed(map(code, case.plain.set_up if case.plain else ())) for case in cases]
    rows += [[say("part_set_up"), Phrase(), Phrase(), *set_ups]] * any(set_ups)
    actions = [wording.in_parts(case.expected, whole) for case in cases]
    results = [own[0] for own in actions]
    for action in dict.fromkeys([*results, *(action for own in actions for action in own)]):
        cells = [words("X" if action in own else "-") for own in actions]
        rows.append([say("part_action"), Phrase(), action, *cells])
    lacks = [wording.why_unchecked(case) for case in cases]
    for lack in filter(None, dict.fromkeys(lacks)):
        cells = [words("X" if own == lack else "-") for own in lacks]
        rows.append([say("column_unchecked"), Phrase(), lack, *cells])
    if whole:
        written = [as_code(case) for case in exact]
        rows += _values(say("column_inputs_code"), [each.inputs for each in written])
        rows += _values(say("column_given_code"), [each.given for each in written])
    return Grid(headings, rows)


def _values(
    part: Phrase, values: Sequence[Mapping[str, str]], names: Sequence[str] = ()
) -> list[list[Phrase]]:
    return [
        [part, Phrase(), code(name), *(code(own.get(name, "")) for own in values)]
        for name in names or dict.fromkeys(name for own in values for name in own)
    ]


def _conditions(wording: Wording) -> Iterator[tuple[int, int, Phrase, Callable[[StepInfo], str]]]:
    """For each row: its decision, line and text, and how to read its mark from a step."""
    marks = wording.marks
    for index in marks.numbers:
        decision = wording.function.decisions[index]

        def takes(outcome: int) -> Callable[[StepInfo], str]:
            return lambda step: "" if step.outcome is None else "TF"[step.outcome != outcome]

        def has(condition: int) -> Callable[[StepInfo], str]:
            return lambda step: marks.condition(step, condition)

        if marks.split(index) and marks.reading != "ignore":
            for at, condition in enumerate(decision.conditions):
                yield index, condition.span.line, quote(condition.text), has(at)
        elif decision.conditions:
            yield index, decision.span.line, quote(decision.text), takes(0)
        for at, label in enumerate(decision.labels):
            text = wording.outcome(StepInfo(index, at), "is")
            yield index, label.span.line or decision.span.line, text, takes(at)


def _entry(case: Case, decision: int, read: Callable[[StepInfo], str]) -> Phrase:
    entries = [_ENTRIES.get(read(step), "-") for step in case.steps if step.decision == decision]
    return words(" ".join(entries if len(entries) <= 6 else [*dict.fromkeys(entries), "…"]) or "-")
