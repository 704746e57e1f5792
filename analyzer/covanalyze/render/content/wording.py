"""Goals, proofs and results of one function, in words."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, groupby

from covanalyze.criteria.options import Options
from covanalyze.ir.data import Cause
from covanalyze.render.common.phrases import Phrase, Phrasebook, code, join, lines
from covanalyze.render.content.marks import Marks
from covanalyze.render.content.stubs import given_sentence, preconditions
from covanalyze.suite.results import (
    Case,
    Comparison,
    Expected,
    Fact,
    FunctionReport,
    GoalResult,
    Proof,
    StepInfo,
    Table,
)

# Source text in a sentence is cut short, and so is a side effect. Inputs and results never are.
QUOTE_LIMIT = 100
_EFFECT_LIMIT = 200
_MOST_FACTS = 8
_MOST_CALLS = 10


def quote(text: str) -> Phrase:
    return code(text, QUOTE_LIMIT)


class Wording:
    def __init__(self, function: FunctionReport, lang: str, options: Options | None = None) -> None:
        self.function = function
        self.say = Phrasebook(lang)
        self.options = options or Options()
        self.marks = Marks(function, self.options, self.say)

    def at(self, line: int, phrase: Phrase) -> Phrase:
        return self.say("at_line", text=phrase, line=line) if line else phrase

    def goal(self, goal: GoalResult, named: bool = True) -> Phrase:
        """What the goal asks for. A path uses the names of decisions, or else spells them out."""
        if goal.kind == "statement":
            return self.say("goal_statement", text=quote(self.statement_text(goal)))
        if mutant := goal.mutant:
            key = "goal_mutant" if mutant.replacement else "goal_mutant_dropped"
            key = "goal_mutant_fixed" if mutant.operator == "decision" else key
            old, new = map(quote, mutant.shown)
            return self.say(key, old=old, new=new)
        if goal.kind == "function":
            return self.say("goal_function")
        if goal.kind == "outcome":
            return self.outcome(goal.steps[0], "is")
        if goal.kind == "path":
            if goal.text and not goal.steps:
                return self.say("goal_missing_path")
            route = self.marks.route(goal.steps) if named else join(" → ", self.in_full(goal.steps))
            route = route or self.say("goal_only_path")
            return join(" → ", [route, "…" * goal.label.endswith("…")])
        if goal.kind == "combination" and len(goal.steps) > 1:
            *earlier, last = goal.steps  # the goal's own line is that of the last
            places = [self.function.decisions[step.decision].span.line for step in earlier]
            placed = map(self.at, places, map(self.combination, earlier))
            return self.say.listed([*placed, self.combination(last)])
        if goal.kind == "combination":
            return self.combination(goal.steps[0])
        if goal.decision is None or goal.condition is None:
            return quote(goal.text or goal.label)
        decision = self.function.decisions[goal.decision]
        condition = decision.conditions[goal.condition].text
        text = quote(condition)
        if goal.kind == "boundary":
            return self.say("goal_boundary", text=text, sides=quote(goal.text))
        if goal.kind == "pair":
            key = "goal_pair" if len(decision.conditions) > 1 else "goal_pair_alone"
            return self.say(key, text=text, decision=quote(decision.text))
        return self._has_value("is", decision.kind, condition, goal.value)

    def breaches(self, case: Case) -> list[Phrase]:
        return [
            self.say(
                "breaks" if certain else "may_break",
                subject=code(subject),
                constraint=code(constraint, 200),
            )
            for subject, constraint, certain in case.broken
        ]

    def _has_value(self, mood: str, kind: str, text: str, value: bool | None) -> Phrase:
        """A loop over items and an `Optional` have their own words for true and false."""
        words = f"{kind}_" if kind in ("each", "optional") else ""
        subject = text.removesuffix(".isPresent()") if kind == "optional" else text
        return self.say(f"{mood}_{words}{_truth(value)}", text=quote(subject))

    def several(self, goals: Sequence[GoalResult], named: bool = True) -> list[tuple[int, Phrase]]:
        """Goals with their lines. Both outcomes of one decision are said together."""
        outcomes = Counter(goal.decision for goal in goals if goal.kind == "outcome")
        found = []
        for goal in goals:
            phrase = self.goal(goal, named)
            if goal.kind == "outcome" and goal.decision is not None:
                decision = self.function.decisions[goal.decision]
                if decision.conditions and outcomes[goal.decision] > 1:
                    phrase = self.say("is_either", text=quote(decision.text))
            found.append((goal.line, phrase))
        return list(dict.fromkeys(found))

    def in_full(self, steps: Iterable[StepInfo]) -> list[Phrase]:
        """Each step of a route in the source's terms."""
        whole = self.options.conditions == "ignore"
        return [
            self.at(
                self.function.decisions[step.decision].span.line,
                self.outcome(step, "is") if whole else self.combination(step),
            )
            for step in steps
            if step.decision in self.marks.numbers
        ]

    def statement_text(self, goal: GoalResult) -> str:
        return (
            goal.label if goal.statement is None else self.function.statements[goal.statement].text
        )

    def outcome(self, step: StepInfo, mood: str) -> Phrase:
        """`mood` is "is" or "never"."""
        decision = self.function.decisions[step.decision]
        text = quote(decision.text)
        if step.outcome is None:
            return self.say("is_cut_short", text=text)
        if decision.conditions:
            return self._has_value(mood, decision.kind, decision.text, step.outcome == 0)
        if step.outcome == len(decision.labels):
            return self.say(f"{mood}_no_exception")
        label = decision.labels[step.outcome].text
        if not label:
            return self.say(f"{mood}_no_label", text=text)
        return self.say(f"{mood}_label", text=quote(label))

    def combination(self, step: StepInfo) -> Phrase:
        decision = self.function.decisions[step.decision]
        if not step.marks or not self.marks.split(step.decision):
            return self.outcome(step, "is")
        return self.say.listed(
            self.say(f"is_{_truth(mark in 'Tt')}", text=quote(condition.text))
            for mark, condition in zip(step.marks, decision.conditions, strict=True)
            if mark in "TFtf"
        )

    def why_unchecked(self, case: Case) -> Phrase:
        """Empty for a case that is checked."""
        if case.skipped:
            return self.say("unchecked_skipped", reason=case.skipped)
        if case.checked:
            return Phrase()
        key = "unchecked_no_result" if case.expected.harmless else "unchecked_effects"
        return self.say(key, reason=self.cause(case.expected.cause))

    def reason(self, goal: GoalResult, table: Table | None = None) -> Phrase:
        """Why the goal is not simply covered. An unchecked one needs its `table` for that."""
        if goal.status == "covered":
            cases = table.cases if table and goal.unchecked else ()
            reasons = (self.why_unchecked(case) for case in cases if case.id in goal.cases)
            return next(filter(None, reasons), Phrase())
        if goal.status == "unknown":
            reason = self.cause(goal.cause)
        else:
            reason = self.proof(goal.proof or Proof("conflict"))
        masking = self.say(f"masking_{goal.masking}") if goal.masking else ""
        return self.say.clauses([reason, masking])

    def proof(self, proof: Proof) -> Phrase:
        tests = [fact for fact in proof.facts if fact.kind in ("condition", "label")]
        premises = self.say.listed(
            self.say(f"fact_{fact.kind}", text=quote(fact.text))
            for fact in proof.facts
            if fact not in tests
        )
        if proof.kind == "enclosed" and tests:
            body = self.say("proof_enclosed", fact=self.fact(tests[0], "never"))
        elif proof.kind in ("unreachable", "coupled", "equivalent"):
            body = self.say(f"proof_{proof.kind}")
        elif len(tests) == 2 and tests[0] == tests[1]._replace(value=not tests[1].value):
            body = self.say("proof_sides", text=self.at(tests[0].line, quote(tests[0].text)))
        elif len(tests) == 1:
            body = self.say("proof_never", fact=self.fact(tests[0], "never"))
        elif tests:
            facts = self.say.some([self.fact(fact, "is") for fact in tests], _MOST_FACTS)
            body = self.say("proof_both" if len(tests) == 2 else "proof_all", facts=facts)
        else:
            body = self.say("proof_no_input")
        return self.say("proof_given", proof=body, premises=premises) if premises else body

    def fact(self, fact: Fact, mood: str) -> Phrase:
        if fact.kind == "label" and not fact.text:
            key = f"{mood}_{'no_match' if fact.value else 'some_match'}"
        elif fact.kind == "label":
            key = f"{mood}_{'label' if fact.value else 'not_label'}"
        else:
            key = f"{mood}_{_truth(fact.value)}"
        return self.at(fact.line, self.say(key, text=quote(fact.text)))

    def cause(self, cause: Cause | None) -> Phrase:
        cause = cause or Cause("search")
        key = f"cause_{cause.code}"
        if cause.detail and f"{key}_detail" in self.say.entries:
            key += "_detail"
        # These two are no fault of any one line.
        line = 0 if cause.code in ("time", "search") else cause.line
        return self.at(line, self.say(key, detail=quote(cause.detail)))

    def result(self, expected: Expected) -> Phrase:
        """How the call ends, without its effects."""
        value = code(expected.value or "")
        if expected.kind == "unknown":
            return self.say("result_unknown", reason=self.cause(expected.cause))
        if expected.kind == "raises":
            return self.say(f"result_raises_{self.function.language}", value=value)
        return self.say("result_void" if expected.value is None else "result_returns", value=value)

    def effects(self, expected: Expected, whole: bool = False) -> list[Phrase]:
        """All that the call does besides ending, but for its calls. `whole` is for a table that
        may be read back, where no value that an audit checks is cut short."""
        limit = None if whole else _EFFECT_LIMIT
        effects = [
            self.say(f"result_{kind}", name=code(name), value=code(value, limit))
            for kind, pairs in (("field", expected.error_fields), ("change", expected.changes))
            for name, value in pairs
        ]
        if expected.message:
            effects.insert(0, self.say("result_message", text=_quoted(expected.message)))
        if expected.printed:
            effects.append(self.say("result_printed", text=_quoted(expected.printed)))
        return effects

    def calls(self, expected: Expected, whole: bool = False) -> list[Phrase]:
        """The calls made, as one clause, and those not made, as another."""
        say = self.say
        made = say.listed(
            map(code, expected.calls) if whole else chain(*self._in_brief(expected.calls))
        )
        names = say.listed(map(code, expected.not_called))
        return [
            *([say("result_calls", calls=made)] if made else []),
            *([say("result_not_called", names=names)] if names else []),
        ]

    def _in_brief(self, calls: Sequence[str]) -> tuple[list[Phrase], list[Phrase]]:
        """The first few, and a note on the others."""
        runs = [(code(call, _EFFECT_LIMIT), len(list(run))) for call, run in groupby(calls)]
        shown = runs if len(runs) <= _MOST_CALLS + 1 else runs[:_MOST_CALLS]
        more = len(calls) - sum(count for _, count in shown)
        return [
            self.say("repeated_call", call=call, count=count) if count > 1 else call
            for call, count in shown
        ], [self.say("and_more", count=more)] * bool(more)

    def call_sentences(self, expected: Expected, whole: bool = False) -> list[Phrase]:
        """As `calls`, with a sentence for each call that is made."""
        made, more = (
            (list(map(code, expected.calls)), []) if whole else self._in_brief(expected.calls)
        )
        left_out = self.calls(replace(expected, calls=()))
        return [*(self.say("result_calls", calls=each) for each in made), *more, *left_out]

    def calls_cell(self, expected: Expected) -> Phrase:
        """For a column of calls."""
        return lines(self.say.entries["semicolon"], self.call_sentences(expected))

    def given_cell(self, case: Case) -> Phrase:
        return lines(self.say.entries["semicolon"], preconditions(self.say, case))

    def in_parts(self, expected: Expected, whole: bool = False) -> list[Phrase]:
        """The result, and then a phrase for each thing that the call does besides."""
        rest = [*self.effects(expected, whole=whole), *self.calls(expected, whole=whole)]
        return [self.result(expected), *rest]

    def behaviour(self, expected: Expected) -> Phrase:
        return self.say.clauses(self.in_parts(expected))

    def expected(self, case: Case) -> Phrase:
        return self.behaviour(case.expected)

    def comparison(self, comparison: Comparison) -> Phrase:
        verdict = self.say(f"behaviour_{comparison.verdict}")
        doubt = self.doubt(comparison)
        return self.say("aside", text=verdict, aside=doubt) if doubt else verdict

    def doubt(self, comparison: Comparison) -> Phrase:
        """What keeps two versions from being proved the same, other than a difference."""
        if comparison.redecorated:
            return self.say("redecorated", names=self.say.listed(map(code, comparison.redecorated)))
        if comparison.verdict != "unknown" or comparison.cause is None:
            return Phrase()
        return self.cause(comparison.cause)

    def size(self, table: Table) -> Phrase:
        """Such as "3 cases, the proved minimum"."""
        cases = self.say("cases", count=len(table.cases))
        if not table.cases:
            return self.say("size_none")
        if table.minimal:
            return self.say("size_open" if table.has_open_ends else "size_minimal", cases=cases)
        return self.say("size_bounds", cases=cases, least=table.lower_bound)

    def bindings(self, values: dict[str, str]) -> Phrase:
        """Inputs and givens in one list. Only a stub that fails needs a sentence."""
        return join(
            ", ",
            (
                given_sentence(self.say, name, value)
                if value.startswith(("raises ", "throws "))
                else code(f"{name} = {value}")
                for name, value in values.items()
            ),
        )

    def row(self, case: Case) -> Phrase:
        """The inputs and givens of a case that a sentence mentions."""
        case = case.as_plain
        return self.bindings(case.inputs | case.telling_given)

    def side(self, goal: GoalResult, case: Case) -> list[Phrase]:
        """The goal as this case meets it. A pair has a row for each side."""
        steps = [step for number, step in goal.pair if number == case.id]
        if not steps or goal.condition is None:
            return [self.goal(goal)]
        decision, sides = self.function.decisions[steps[0].decision], []
        for step in steps:
            value = step.marks[goal.condition] in "Tt"
            said = self._has_value(
                "is", decision.kind, decision.conditions[goal.condition].text, value
            )
            key = f"goal_side_{_truth(step.outcome == 0)}"
            is_alone = len(decision.conditions) == 1
            sides.append(said if is_alone else self.say(key, text=said))
        return sides


def heading(function: FunctionReport) -> str:
    """The name with the parameter list, which tells overloads apart."""
    _, bracket, rest = function.signature.partition("(")
    if function.signature and not bracket:  # a property's setter or deleter
        return f"{function.name} ({function.signature})"
    return f"{function.name}{bracket}{rest}"


def input_names(cases: Sequence[Case]) -> list[str]:
    """All that some case has, with the fields of one argument side by side."""
    names: list[str] = []
    for case in cases:
        at = 0
        for name in case.inputs:
            if name not in names:
                root = name.partition(".")[0]
                own = [n for n, it in enumerate(names, 1) if it.partition(".")[0] == root]
                names.insert(max([at, *own]), name)
            at = names.index(name) + 1
    return names


def _truth(value: bool | None) -> str:
    return "true" if value else "false"


def _quoted(text: str) -> Phrase:
    return code(json.dumps(text, ensure_ascii=False), _EFFECT_LIMIT)
