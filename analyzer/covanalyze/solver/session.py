"""Deciding terms. No encoding wins everywhere, so a query tries those that suit it in turn."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from covanalyze.base import clock
from covanalyze.solver import ranges
from covanalyze.symbolic import floats, nodes, terms
from covanalyze.symbolic.nodes import BoolTerm, Node, Term
from covanalyze.symbolic.rewrite import Assignment, Rewriter

if TYPE_CHECKING:
    from covanalyze.solver.backend import Backend, Kind

# In z3's resource units, which repeat from run to run. About a tenth of a second.
_STEPS = 300_000
# How far from zero a narrowed integer may be.
_TINY, _NARROW = 1 << 6, 1 << 40
_CHARACTERS = 1 << 21
_INEXACT = nodes.HAS_FLOAT | nodes.HAS_BITS | nodes.HAS_COMPUTED

Status = Literal["sat", "unsat", "unknown"]


class Answer:
    """`sat` comes with a model that really satisfies the terms; `unsat` is a proof.

    With neither, `guess` may hold values that satisfy an approximation of the terms.
    """

    def __init__(
        self,
        status: Status,
        guess: Assignment | None = None,
        conflict: Callable[[], Sequence[BoolTerm]] = tuple,
    ) -> None:
        self.sat = status == "sat"
        self.unsat = status == "unsat"
        self.guess = guess
        self._conflict = conflict

    @property
    def model(self) -> Assignment:
        assert self.sat and self.guess is not None
        return self.guess

    @cached_property
    def core(self) -> tuple[BoolTerm, ...]:
        """Assumptions that conflict, given the added terms. Not always the fewest."""
        return tuple(self._conflict())


class _Attempt(NamedTuple):
    kind: "Kind"
    proves: bool
    share: float = 1
    narrow: int = 0


class _Narrower(Rewriter):
    """Keeps integers near zero, so that they fit short bit-vectors. This loses solutions."""

    def __init__(self, radius: int) -> None:
        super().__init__(self._variable)
        self._radius = radius
        self.original: dict[Node, Node] = {}

    def _variable(self, variable: Node) -> Term:
        low, high = variable.low, variable.high
        short = low is not None and high is not None and high - low < _CHARACTERS
        if variable.sort != nodes.INT or short:
            return variable
        centre = terms.clamp(0, low, high)
        assert isinstance(centre, int)
        ends = (terms.clamp(centre + side * self._radius, low, high) for side in (-1, 1))
        narrow = terms.int_var(variable.args[0], *ends)  # type: ignore[arg-type]
        assert isinstance(narrow, Node)
        self.original[narrow] = variable
        return narrow

    def rebuild(self, node: Node, args: list[Any]) -> Term:
        if node.op == "to_int" and node.low is None:
            return floats.to_int(args[0], -_NARROW, _NARROW - 1)
        return super().rebuild(node, args)


class Solver:
    def __init__(self, deadline: float | None = None) -> None:
        """`deadline` is a `clock.now` reading past which every answer is "unknown"."""
        self._deadline = deadline
        # The term nodes in the queries that went to z3: a repeatable measure of their cost.
        self.work = 0
        self._facts: list[Node] = []
        self._fact_variables: dict[Node, None] = {}
        self._features = 0
        self._contradictory = False
        self._backends: dict[tuple[Kind, int], Backend] = {}
        self._narrowers = {radius: _Narrower(radius) for radius in (_TINY, _NARROW)}

    def add(self, *facts: BoolTerm) -> None:
        """Assert terms for every later check."""
        self._contradictory |= any(fact is False for fact in facts)
        for fact in facts:
            if isinstance(fact, Node):
                self._facts.append(fact)
                self._features |= fact.features
        self._fact_variables |= dict.fromkeys(nodes.variables(facts))

    def check(
        self,
        assumptions: Sequence[BoolTerm] = (),
        effort: float = 1,
        want: Literal["either", "model", "proof"] = "either",
    ) -> Answer:
        """Can the added terms and the assumptions all hold?

        `effort` scales the budget. Below 1 only the quickest encoding is tried. `want` spares the
        attempts that could only give the other answer.
        """
        if self._contradictory:
            return Answer("unsat")
        if any(term is False for term in assumptions):
            return Answer("unsat", conflict=lambda: [False])
        open_terms = list(dict.fromkeys(term for term in assumptions if isinstance(term, Node)))
        if not self._facts:
            simple, satisfies = ranges.propose(open_terms)
            if simple is None:
                return self._refuted(_Attempt("sound-real", True), open_terms, effort)
            if satisfies:
                return Answer("sat", simple)
            if want == "model" and (fixed := ranges.pinned(open_terms)):
                return self._check_with(fixed, open_terms, effort)
        features = self._features
        for term in open_terms:
            features |= term.features
        guess = None
        attempts = _attempts(features, want)[: 1 if effort < 1 else None]
        if (
            want == "model"
            and features & (nodes.HAS_PRODUCT | nodes.HAS_FLOAT) == nodes.HAS_PRODUCT
        ):
            attempts.insert(0, _Attempt("bits", False, narrow=_TINY))
        for attempt in attempts:
            found = self._solve(attempt, open_terms, effort)
            if isinstance(found, dict):
                model = Assignment(found)
                exact = not features & _INEXACT and not attempt.narrow
                if exact or all(map(model.value, [*open_terms, *self._facts])):
                    return Answer("sat", model)
                guess = guess or model
                if features & _INEXACT == nodes.HAS_COMPUTED:
                    break  # no other encoding knows the function either
            elif found is not None and attempt.proves:
                return self._refuted(attempt, open_terms, effort)
        return Answer("unknown", guess)

    def _check_with(self, fixed: dict[Node, Term], wanted: list[Node], effort: float) -> Answer:
        """A known length, once put in, folds away most of a formula over text."""
        substitute = Rewriter(lambda variable: fixed.get(variable, variable))
        answer = self.check([substitute(term) for term in wanted], effort, "model")
        guess = answer.guess and Assignment(answer.guess.values | fixed)
        status: Status = "sat" if answer.sat else "unsat" if answer.unsat else "unknown"
        return Answer(status, guess, lambda: wanted)

    def _refuted(self, attempt: _Attempt, assumptions: list[Node], effort: float) -> Answer:
        def conflict() -> list[Node]:
            core = self._solve(attempt, assumptions, 2 * effort, want_core=True)
            return core if isinstance(core, list) else assumptions

        return Answer("unsat", conflict=conflict)

    def _solve(
        self, attempt: _Attempt, assumptions: list[Node], effort: float, want_core: bool = False
    ) -> dict[Node, Term] | list[Node] | None:
        from covanalyze.solver.backend import Backend  # loading z3 is most of our start-up time

        seconds = 3600.0 if self._deadline is None else self._deadline - clock.now()
        if seconds <= 0:
            return None
        facts, narrow = self._facts, self._narrowers.get(attempt.narrow)
        if narrow:
            given: list[BoolTerm] = [narrow(fact) for fact in facts]
            asked: list[BoolTerm] = [narrow(term) for term in assumptions]
            if any(term is False for term in given + asked):
                return None
            facts, assumptions = _nodes(given), _nodes(asked)
            if any(term.features & nodes.HAS_UNBOUNDED for term in [*facts, *assumptions]):
                return None
        below = list(nodes.bottom_up([*facts, *assumptions] if narrow else assumptions))
        self.work += len(below)
        known = {} if narrow else self._fact_variables
        variables = list(known | dict.fromkeys(node for node in below if node.op == "var"))
        key = attempt.kind, attempt.narrow
        if key not in self._backends:
            self._backends[key] = Backend(attempt.kind)
        steps = int(_STEPS * effort * attempt.share)
        found = self._backends[key].solve(facts, assumptions, variables, steps, seconds, want_core)
        if narrow and isinstance(found, dict):
            return {narrow.original.get(node, node): value for node, value in found.items()}
        return found


def _nodes(narrowed: list[BoolTerm]) -> list[Node]:
    """A term that narrowing made constant is left out; the model is checked in any case."""
    return [term for term in narrowed if isinstance(term, Node)]


def _attempts(features: int, want: str) -> list[_Attempt]:
    rounds = bool(features & nodes.HAS_ROUNDING)
    bounded = not features & nodes.HAS_UNBOUNDED
    quick = [_Attempt("real", proves=not rounds)]
    if rounds and want != "model":
        quick = [_Attempt("sound-real", True), *([] if want == "proof" else quick)]
    if bounded:
        vectors = [_Attempt("bits", True, share=4)]
        prefers_bits = features & nodes.HAS_BITS and not features & nodes.HAS_FLOAT
        return vectors + quick if prefers_bits else quick + vectors
    if features & nodes.HAS_FLOAT and want != "model":
        quick.append(_Attempt("double", True, share=2))
    return quick if want == "proof" else [*quick, _Attempt("bits", False, share=2, narrow=_NARROW)]
