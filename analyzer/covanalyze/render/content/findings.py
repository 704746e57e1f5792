"""What a reviewer must look at: dead code, open and unchecked goals, and what was passed over."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from covanalyze.ir.nodes import Span
from covanalyze.render.common.phrases import Phrase, Phrasebook, join, words
from covanalyze.render.content.wording import Wording, quote
from covanalyze.suite.results import Fact, FunctionReport, GoalResult, Guard, Proof, Report, State

_PRAGMA = re.compile(
    r"(?:#|//|/\*)\s*covanalyze\s*:\s*allow-dead\b[\s:,-]*(.*?)\s*(?:\*/.*)?$", re.I
)
_MOST_OPEN_GOALS = 8


@dataclass(frozen=True)
class DeadCode:
    """An outcome or statement proved unreachable, with all that is dead because it is.

    `span` is that of the outcome's decision or label, or of the statement. `accepted` is what the
    author wrote after the pragma, if there is one, and empty for a `guard`, which needs none.
    """

    root: GoalResult
    behind: tuple[GoalResult, ...]
    span: Span
    statements: tuple[Span, ...]
    accepted: str | None
    guard: Guard | None

    @property
    def is_new(self) -> bool:
        """Under `--diff`, whether some of it was not dead in the old version."""
        return not all(goal.was_dead for goal in (self.root, *self.behind))

    def justification(self, say: Phrasebook) -> Phrase:
        return say(f"guard_{self.guard}") if self.guard else words(self.accepted or "")


def dead_goals(function: FunctionReport) -> list[GoalResult]:
    distinct = {identity(goal): goal for table in function.tables for goal in table.dead}
    return list(distinct.values())


def identity(goal: GoalResult) -> tuple[object, ...]:
    """Equal for one goal, under whichever criterion it was found."""
    return goal.kind, goal.statement, tuple(step[:2] for step in goal.steps)


def dead_code(function: FunctionReport, source: str) -> list[DeadCode]:
    goals = sorted(dead_goals(function), key=lambda goal: function.span_of(goal).start)
    outcomes = {_as_fact(function, goal): goal for goal in goals if goal.kind == "outcome"}
    roots: dict[GoalResult, GoalResult] = {}
    last_statement: GoalResult | None = None
    for goal in goals:
        root = goal
        if goal.proof and goal.proof.kind == "enclosed" and goal.proof.facts:
            fact = goal.proof.facts[0]
            outer = outcomes.get(fact) or next(
                (one for one in outcomes.values() if one.proof and one.proof.facts[-1:] == (fact,)),
                goal,
            )
            root = roots.get(outer, outer)
        if (
            root is goal
            and last_statement
            and _follows(function, goal, last_statement, roots[last_statement])
        ):
            root = roots[last_statement]
        roots[goal] = root
        last_statement = goal if goal.kind == "statement" else last_statement
    found = []
    for root in dict.fromkeys(roots.values()):
        members = [goal for goal in goals if roots[goal] is root or goal is root]
        statements = tuple(function.span_of(one) for one in members if one.kind == "statement")
        span = function.span_of(root)
        accepted = pragma(function, source, [span, *statements[:1]])
        behind = tuple(goal for goal in members if goal is not root)
        guard = root.guard if not accepted and all(goal.guard for goal in members) else None
        found.append(DeadCode(root, behind, span, statements, "" if guard else accepted, guard))
    return found


def _as_fact(function: FunctionReport, goal: GoalResult) -> Fact:
    index, outcome, _ = goal.steps[0]
    decision, line = function.decisions[index], function.span_of(goal).line
    if decision.conditions:
        return Fact("condition", decision.text, line, outcome == 0)
    return Fact("label", [*(label.text for label in decision.labels), ""][outcome or 0], line)


def _follows(
    function: FunctionReport, goal: GoalResult, earlier: GoalResult, root: GoalResult
) -> bool:
    """Whether the goal is dead just as the statement before it is."""
    if goal.kind == "outcome":
        return function.span_of(goal).line == earlier.line and goal.proof == earlier.proof
    alike = goal.proof == earlier.proof or (root.kind == "statement" and goal.proof == root.proof)
    return alike and goal.statement == (earlier.statement or 0) + 1


def pragma(function: FunctionReport, source: str, spans: list[Span]) -> str | None:
    """It stands on the line itself, or above it with no statement or decision in between."""
    lines = source.split("\n")
    taken = {statement.span.line for statement in function.statements} | {function.span.line}
    taken |= {decision.span.line for decision in function.decisions}
    for span in spans:
        is_statement = any(span == statement.span for statement in function.statements)
        numbers = list(range(span.line, (span.line if is_statement else span.end_line) + 1))
        above = span.line - 1
        while above > function.span.line and above not in taken:
            numbers.append(above)
            above -= 1
        for number in numbers:
            if number <= len(lines) and (found := _PRAGMA.search(lines[number - 1])):
                return found[1]
    return None


def describe(dead: DeadCode, wording: Wording) -> Phrase:
    """What is dead and why, as full sentences."""
    say, reason = wording.say, _reason(dead, wording)
    said = say("sentence", text=what_is_dead(dead, wording))
    return say.sentences([said, reason and say("because", text=reason)])


def what_is_dead(dead: DeadCode, wording: Wording) -> Phrase:
    say, root = wording.say, dead.root
    first = min((span.line for span in dead.statements), default=0)
    last = max((span.end_line for span in dead.statements), default=0)
    lines = say("lines_never_run", first=first, last=last)
    texts = [wording.statement_text(g) for g in (root, *dead.behind) if g.kind == "statement"]
    shares_line = root.kind != "statement" and first == dead.span.end_line
    if texts and (first == last or shares_line or len(texts) == 1):
        # Such a line may hold live code too, so the statement is named.
        lines = say("statements_never_run", count=len(texts), text=quote(texts[0]), line=first)
    claim = lines
    if root.kind != "statement":
        claim = wording.outcome(root.steps[0], "never")
        claim = say("dead_so", claim=claim, lines=lines) if texts else claim
    return claim


def _reason(dead: DeadCode, wording: Wording) -> Phrase:
    """The proof, without the part that would only say the claim again."""
    root = dead.root
    if root.kind != "outcome" or not root.proof or root.proof.kind != "conflict":
        return wording.reason(root)
    claim = _as_fact(wording.function, root)
    if claim not in root.proof.facts:
        return wording.reason(root)
    return _without_claim(root.proof, claim, wording)


def _without_claim(proof: Proof, claim: Fact, wording: Wording) -> Phrase:
    say, others = wording.say, [fact for fact in proof.facts if fact != claim]
    tests = [wording.fact(fact, "is") for fact in others if fact.kind in ("condition", "label")]
    premises = [
        say(f"fact_{fact.kind}", text=quote(fact.text))
        for fact in others
        if fact.kind in ("assumption", "constant")
    ]
    if not tests:
        return (
            say("dead_given", premises=say.listed(premises)) if premises else say("dead_any_input")
        )
    before = say("dead_after", facts=say.some(tests, 8))
    return say("proof_given", proof=before, premises=say.listed(premises)) if premises else before


def constant_conditions(wording: Wording) -> list[tuple[GoalResult, Phrase]]:
    """Conditions proved to have one value, in decisions that can still go either way."""
    function, say = wording.function, wording.say
    dead = {goal.steps[0].decision for goal in dead_goals(function) if goal.steps}
    found = {}
    for goal in (goal for table in function.tables for goal in table.goals):
        if goal.kind not in ("condition", "pair") or goal.decision in dead:
            continue
        span, proof = function.span_of(goal), goal.proof
        own = [fact for fact in (proof.facts if proof else ()) if fact.kind == "condition"][-1:]
        if proof and proof.kind == "conflict" and own and own[0].line == span.line:
            claim = wording.fact(own[0]._replace(line=0), "never")
            reason = say("because", text=_without_claim(proof, own[0], wording))
            found[span] = goal, say.sentences([say("sentence", text=claim), reason])
    return list(found.values())


def open_goals(
    wording: Wording, named: bool = False, state: State = "unknown"
) -> list[tuple[int, Phrase]]:
    """The unknown (or the unchecked) goals: one entry for each reason, with its first line."""
    by_reason: dict[Phrase, dict[GoalResult, None]] = {}
    for table in wording.function.tables:
        for goal in table.goals:
            if goal.state == state:
                by_reason.setdefault(wording.reason(goal, table), {})[goal] = None
    say, found = wording.say, []
    for reason, goals in by_reason.items():
        members = wording.several(list(goals), named)
        listed = say.some([wording.at(line, goal) for line, goal in members], _MOST_OPEN_GOALS)
        found.append((members[0][0], say("open_goals", goals=listed, reason=reason)))
    return found


def passed_over(wording: Wording) -> list[tuple[int, Phrase]]:
    places = dict.fromkeys(one for table in wording.function.tables for one in table.passed_over)
    return [
        (one.span.line, wording.say(f"passed_over_{one.kind}", text=quote(one.text)))
        for one in sorted(places, key=lambda one: one.span)
    ]


def doubts(wording: Wording) -> list[tuple[str, int, Phrase]]:
    """All that `--fail-on unknown` objects to, each with its kind and line."""
    found = {
        "unknown": open_goals(wording),
        "unchecked": open_goals(wording, state="unchecked"),
        "passed over": passed_over(wording),
    }
    return [(kind, line, text) for kind, entries in found.items() for line, text in entries]


def failed_checks(report: Report, checks: Collection[str], lang: str) -> list[str]:
    """A line for each finding that `--fail-on` objects to, as a compiler would print it."""
    failures = []
    for function in report.functions:
        wording = Wording(function, lang, report.options)
        found = []
        if "dead" in checks or "new-dead" in checks:
            found += [
                ("dead", dead.span.line, describe(dead, wording))
                for dead in dead_code(function, report.sources.get(function.file, ""))
                if dead.accepted is None and ("dead" in checks or dead.is_new)
            ]
        if "unknown" in checks:
            found += doubts(wording)
        failures += [
            join(": ", [f"{function.file}:{line}", check, function.name, phrase]).plain
            for check, line, phrase in found
        ]
    return failures
