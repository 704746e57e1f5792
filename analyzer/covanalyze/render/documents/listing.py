"""A function's source as highlighted lines of HTML."""

from functools import lru_cache
from html import escape
from typing import NamedTuple

from markupsafe import Markup
from pygments.lexers import get_lexer_by_name
from pygments.token import Token

from covanalyze.render.common.phrases import Phrase
from covanalyze.render.content.findings import describe
from covanalyze.render.content.sections import Section
from covanalyze.suite.results import Case

_CLASSES = {
    Token.Keyword: "k",
    Token.Operator.Word: "k",
    Token.Comment: "c",
    Token.String: "s",
    Token.Number: "m",
    Token.Name.Function: "f",
    Token.Name.Decorator: "f",
}


class Line(NamedTuple):
    """`decisions` names those that start on the line. Each note is "dead" or "open"."""

    number: int
    html: Markup
    dead: bool
    decisions: list[str]
    notes: list[tuple[str, Phrase]]


@lru_cache(maxsize=1)
def _highlighted(source: str, language: str) -> list[str]:
    lines = [""]
    for token, text in get_lexer_by_name(language, stripnl=False).get_tokens(source):
        style = next((name for kind, name in _CLASSES.items() if token in kind), None)
        for at, part in enumerate(text.split("\n")):
            lines += [""] * bool(at)
            safe = escape(part, quote=False)
            lines[-1] += f'<span class="{style}">{safe}</span>' if style and part.strip() else safe
    return lines


def source_lines(section: Section) -> list[Line]:
    function = section.function
    numbers = range(function.span.line, function.span.end_line + 1)
    html = _highlighted(section.source, function.language)
    dead_spans = [span for dead in section.dead for span in dead.statements]
    # A line is struck only if nothing that starts on it can run.
    alive = {one.span.line for one in function.statements if one.span not in dead_spans}
    dead = {number for span in dead_spans for number in range(span.line, span.end_line + 1)} - alive
    first = "".join(html[function.span.line - 1 : function.span.line])
    margin = first[: len(first) - len(first.lstrip())]
    lines = {
        number: Line(number, Markup(html[number - 1].removeprefix(margin)), number in dead, [], [])
        for number in numbers
        if 0 < number <= len(html)
    }
    for index in section.marks.numbers:
        if line := lines.get(function.decisions[index].span.line):
            line.decisions.append(section.marks.name(index))
    for finding in section.dead:
        if line := lines.get(min(finding.statements, default=finding.span).line):
            why = finding.justification(section.say)
            parts = (
                describe(finding, section.wording),
                why and section.say("accepted_because", text=why),
            )
            line.notes.append(("dead", section.say.sentences(parts)))
    unknown: dict[int, list[Phrase]] = {}
    still_open = [g for g in section.table.goals if g.status == "unknown" and g.kind != "path"]
    for number, goal in section.wording.several([] if section.is_summary else still_open):
        if number in lines:
            unknown.setdefault(number, []).append(goal)
    for number, goals in unknown.items():
        note = section.say("page_no_row", goals=section.say.some(goals, 2))
        lines[number].notes.append(("open", note))
    return list(lines.values())


def lines_run(section: Section, case: Case) -> list[int]:
    function = section.function
    lines = {function.statements[index].span.line for index in case.statements}
    for step in case.steps:
        decision = function.decisions[step.decision]
        if decision.conditions:
            lines.update(range(decision.span.line, decision.span.end_line + 1))
        elif step.outcome is not None and step.outcome < len(decision.labels):
            lines.add(decision.labels[step.outcome].span.line)
    return sorted(lines)
