"""Saying why a goal is infeasible, in the source's own conditions."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from covanalyze.criteria.branch import Takes
from covanalyze.criteria.goals import Claim, Goal, Way
from covanalyze.criteria.route import Step
from covanalyze.ir.graph import flow_graph
from covanalyze.ir.nodes import Decision, Statement
from covanalyze.ir.walk import Arm
from covanalyze.suite.results import Fact, Proof
from covanalyze.suite.search.strategy import Search
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm, Node
from covanalyze.symbolic.state import conjuncts
from covanalyze.symbolic.trace import Evaluation

# The queries spent on leaving out facts that the conflict does not need.
_MOST_QUERIES = 12


class _Premise(NamedTuple):
    fact: Fact | None
    parts: Sequence[BoolTerm]
    constants: Sequence[str] = ()
    compound: bool = False

    @property
    def term(self) -> BoolTerm:
        return terms.all_of(self.parts)


def outcome_fact(decision: Decision, outcome: int) -> Fact:
    if decision.logic:
        return Fact("condition", decision.text, decision.span.line, outcome == 0)
    if outcome < len(decision.labels):
        label = decision.labels[outcome]
        return Fact("label", label.text, label.span.line)
    return Fact("label", decision.labels[0].text, decision.labels[0].span.line, False)


class Explainer:
    def __init__(self, search: Search) -> None:
        self._search = search

    def _premise(self, claim: Claim) -> _Premise:
        evaluation, condition, value, term = claim
        decision, parts = evaluation.decision, conjuncts(term)
        fact: Fact | None = None
        if condition is not None and value >= 0:
            leaf = self._search.outline.conditions[decision][condition]
            fact = Fact("condition", leaf.text, leaf.span.line, bool(value))
        elif condition is None:
            fact = outcome_fact(decision, value)
        if not decision.logic:  # such an outcome's term includes the way to the decision
            others = [set(conjuncts(each)) for each in evaluation.outcomes if each is not False]
            shared = set.intersection(*others) if len(others) > 1 else set()
            parts = [part for part in parts if part not in shared]
        compound = condition is None and len(evaluation.readings) > 1
        return _Premise(fact, parts, evaluation.constants, compound)

    def _claims(self, each: Evaluation) -> Iterator[Claim]:
        for index, reading in enumerate(each.readings):
            yield Claim(each, index, 1, reading.value)
            yield Claim(each, index, 0, terms.not_(reading.value))
        for outcome, term in enumerate(each.outcomes):
            yield Claim(each, None, outcome, term)

    @cached_property
    def _known(self) -> list[_Premise]:
        """Every source condition and assumption with its term, in the order that a run meets them.

        A path condition is made of these, so they turn it back into the user's words.
        """
        trace = self._search.proof_trace
        found = [
            _Premise(Fact("assumption", text), conjuncts(term)) for text, term in trace.assumed
        ]
        for each in trace.evaluations:
            claims = [claim for claim in self._claims(each) if isinstance(claim.term, Node)]
            found += map(self._premise, claims)
        return found

    def _conflict(self, way: Way) -> list[_Premise]:
        """A small set of facts that cannot all hold on this way to the goal."""
        own = [self._premise(claim) for claim in way.claims]
        if never := [premise for premise in own if premise.term is False]:
            return never[-1:]
        guard = dict.fromkeys(part for each in (*way.beside, way.guard) for part in conjuncts(each))
        for premise in own:
            if premise.fact and premise.fact.kind == "label":
                guard |= dict.fromkeys(conjuncts(way.term))
        unclaimed = set(guard) - {part for premise in own for part in premise.parts}
        earlier = []
        for premise in self._known:
            if unclaimed.intersection(premise.parts) and all(p in guard for p in premise.parts):
                unclaimed.difference_update(premise.parts)
                earlier.append(premise)
        prover, unnamed = self._search.prover, [part for part in guard if part in unclaimed]
        # Try the clearest explanation first: single conditions, then whole decisions, then
        # also the terms that have no source text.
        single = [premise for premise in earlier if not premise.compound]
        needed = [] if way.claims else unnamed
        for named, background in (single, needed), (earlier, needed), (earlier, unnamed):
            premises = named + own
            answer = prover.check([*background, *(premise.term for premise in premises)], 0.9)
            if answer.unsat:
                break
        else:
            return own
        premises = [premise for premise in premises if premise.term in answer.core]
        for premise in premises[:_MOST_QUERIES] if len(premises) > 1 else ():
            rest = [other for other in premises if other is not premise]
            if prover.check([*background, *(other.term for other in rest)], 0.3).unsat:
                premises = rest
        # If the conflict needed terms with no source text, name the last conditions on the way.
        hidden = [
            each for each in earlier[-2:] if background is not needed and each not in premises
        ]
        return hidden + premises if len(premises) < 2 else premises

    @cached_property
    def _cut_off(self) -> dict[Statement | Decision, Arm]:
        """What can only be reached through infeasible outcomes, with the first of those."""
        outline = self._search.outline
        graph = flow_graph(self._search.body, outline)
        leaving: dict[int, list[tuple[int, Arm | None]]] = {}
        for source, target, outcome in graph.edges:
            index, arm = graph.blocks[source].decision, None
            if index is not None and outcome is not None:
                arm = Arm(outline.decisions[index], outcome)
            dead = arm and self._search.prover.has_refuted(Takes(Step(*arm)))
            leaving.setdefault(source, []).append((target, arm if dead else None))
        behind: dict[int, Arm | None] = {}
        waiting: deque[tuple[int, Arm | None]] = deque([(0, None)])
        while waiting:  # all that is alive comes first
            block, arm = waiting.popleft()
            if block not in behind:
                behind[block] = arm
                for target, dead_arm in leaving.get(block, ()):
                    add = waiting.append if dead_arm else waiting.appendleft
                    add((target, arm or dead_arm))
        found: dict[Statement | Decision, Arm] = {}
        for block, arm in behind.items():
            _, statements, decision = graph.blocks[block]
            inside: list[Statement | Decision] = [outline.statements[at] for at in statements]
            inside += [] if decision is None else [outline.decisions[decision]]
            found |= dict.fromkeys(inside, arm) if arm else {}
        return found

    def _enclosed(self, subject: Statement | Decision | None) -> Proof | None:
        if subject is None:
            return None
        arm = self._cut_off.get(subject) or self._search.outline.enclosing.get(subject)
        if arm is not None and self._search.status(Takes(Step(*arm))) == "infeasible":
            return Proof("enclosed", (outcome_fact(*arm),))
        return None

    def proof(self, goal: Goal) -> Proof:
        description = goal.describe()
        if enclosed := self._enclosed(description.statement or description.decision):
            return enclosed
        ways = [way for way in goal.ways(self._search.proof_trace) if way.guard is not False]
        # The last way is the most general: in a loop, it is any iteration at all.
        general = [way for way in ways if way.term is not False][-1:] or ways[-1:]
        premises = [premise for way in general for premise in self._conflict(way)]
        facts = [premise.fact for premise in premises if premise.fact]
        if description.kind == "boundary" and ways:
            facts.append(Fact("condition", description.text, description.line))
        constants = [Fact("constant", name) for each in premises for name in each.constants]
        if not facts:
            return Proof("unreachable")
        return Proof("conflict", (*facts, *dict.fromkeys(constants)))
