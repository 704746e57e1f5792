"""For a path over numbers: the inputs that take it and what they return, in the source's terms."""

import re
from collections.abc import Sequence

from covanalyze.criteria.logic import claims
from covanalyze.ir.types import Type
from covanalyze.suite.explain.notation import NOTATIONS, Unprintable, Writer
from covanalyze.suite.pool import Row
from covanalyze.suite.search.strategy import Search
from covanalyze.symbolic import terms
from covanalyze.symbolic.control.calls import is_nested
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes import finding
from covanalyze.symbolic.modes.finding import BoundedRun, Sizes
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node, Term, bottom_up
from covanalyze.symbolic.rewrite import Assignment, Rewriter
from covanalyze.symbolic.state import conjuncts
from covanalyze.symbolic.values import Bool, Float, Int, Value, options

_SCALARS = ("bool", "int", "float")
_LONGEST_REGION = 90
_LONGEST_FORMULA = 50
_MOST_STEPS = 40
_MOST_NODES = 400


class _Facts:
    """What is known along a path: a range for each integer input, and other terms that hold."""

    def __init__(self) -> None:
        self.ranges: dict[Node, IntTerm] = {}
        self.others: list[BoolTerm] = []
        self._known: dict[Node, Term] = {}

    def simplify(self, term: Term) -> Term:
        return Rewriter(lambda variable: self.ranges.get(variable, variable), self._known)(term)

    def learn(self, fact: BoolTerm, inputs: dict[str, Node]) -> None:
        for part in conjuncts(fact):
            simple = self.simplify(part)
            for each in conjuncts(simple):  # type: ignore[arg-type]
                if isinstance(each, Node) and not self._narrow(each, inputs):
                    self.others.append(each)
            if isinstance(part, Node):
                negated = part.op == "not"
                self._known[part.args[0] if negated else part] = not negated

    def _narrow(self, fact: Node, inputs: dict[str, Node]) -> bool:
        holds = fact.op != "not"
        atom = fact if holds else fact.args[0]
        if atom.op not in ("lt", "eq") or atom.args[0].op != "var":
            return False
        variable, bound = atom.args
        low, high = variable.low, variable.high
        if isinstance(bound, Node):
            return False
        if atom.op == "lt":
            low, high = (low, bound - 1) if holds else (bound, high)
        elif holds:
            low = high = bound
        elif bound in (low, high):
            low, high = (bound + 1, high) if bound == low else (low, bound - 1)
        else:
            return False
        name = variable.args[0]
        self.ranges[inputs[name]] = terms.int_var(name, low, high)
        return True


class Regions:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._subject = search.subject
        self._findings: dict[tuple[Type, ...], BoundedRun] = {}

    def _finding(self, types: tuple[Type, ...]) -> BoundedRun:
        if types not in self._findings:
            subject, options = self._subject, self._subject.options
            unroll = options.loop_bound
            limits = Limits(15_000, unroll, unroll, speculate=options.speculates)
            self._findings[types] = finding.run(
                subject.language, subject.function, limits, Sizes(0, 0), stubs=False, types=types
            )
        return self._findings[types]

    def of(self, row: Row) -> tuple[str | None, str | None]:
        """The region and the formula, each where it is exact and short."""
        types = tuple(datum.type for datum in row.inputs.arguments)
        plain = all(type.kind in _SCALARS and not type.only for type in types)
        usable = plain and row.route.whole and not row.inputs.given and not self._subject.overdue
        if not usable or len(row.route.steps) > _MOST_STEPS:
            return None, None
        found = self._finding(types)
        if not found.complete or self._subject.language.name not in NOTATIONS:
            return None, None
        try:
            return self._describe(found, row)
        except Unprintable:
            return None, None

    def _describe(self, found: BoundedRun, row: Row) -> tuple[str | None, str | None]:
        trace, ignores = found.trace, self._subject.options.conditions == "ignore"
        model = Assignment(
            {v: d.value for v, d in zip(found.names, row.inputs.arguments, strict=True)}
        )
        taken = [way for way in trace.exits if model.value(way.guard)]
        if len(taken) != 1 or trace.causes:
            raise Unprintable
        wanted: list[BoolTerm] = []
        for step in row.route.steps:
            at = trace.positions.get((step.decision, step.context))
            if at is None or is_nested(step.context):
                raise Unprintable
            if not (ignores and step.decision.kind == "value"):
                step = step._replace(marks="") if ignores else step
                wanted += [claim.term for claim in claims(trace.evaluations[at], step)]
        wanted.append(taken[0].guard)
        if sum(1 for _ in bottom_up(wanted)) > _MOST_NODES:
            raise Unprintable
        facts, inputs = _Facts(), {variable.args[0]: variable for variable in found.names}
        for term in wanted:
            facts.learn(term, inputs)
        notation = NOTATIONS[self._subject.language.name]
        tests = " ".join(part.text for part in self._search.outline.enclosing)
        writer = Writer(notation, found.names, [*map(int, re.findall(r"-?\b\d{1,30}\b", tests))])
        formula = self._formula(writer, facts, taken[0].value) if not taken[0].origin else None
        try:
            region = writer.conjunction(facts.ranges, self._still_needed(facts, inputs))
        except Unprintable:
            return None, formula
        return (region if 0 < len(region) <= _LONGEST_REGION else None), formula

    def _still_needed(self, facts: _Facts, inputs: dict[str, Node]) -> Sequence[BoolTerm]:
        """Ranges learnt later may imply what was learnt before."""

        def latest(variable: Node) -> Term:
            original = inputs[variable.args[0]]
            return facts.ranges.get(original, original)

        rewrite = Rewriter(latest)
        kept = [term for term in dict.fromkeys(map(rewrite, facts.others)) if term is not True]
        for term in list(kept) if 1 < len(kept) <= 8 else ():
            rest = [other for other in kept if other is not term]
            if self._search.prover.check([*rest, terms.not_(term)], 0.1).unsat:
                kept = rest
        return kept

    def _formula(self, writer: Writer, facts: _Facts, result: Value) -> str | None:
        live = [one for guard, one in options(result) if facts.simplify(guard) is not False]
        if len(live) != 1 or not isinstance(live[0], Bool | Int | Float):
            return None
        term = facts.simplify(live[0].term)
        try:
            text = writer.text(term) if isinstance(term, Node) else ""
        except Unprintable:
            return None
        return text if 0 < len(text) <= _LONGEST_FORMULA else None
