"""A model's rules, put to the solver."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from math import lcm

from covanalyze.arrays.oracle import Cells, Group
from covanalyze.pairwise import formulas
from covanalyze.pairwise.formulas import Formula, Quantity
from covanalyze.pairwise.model import Model, Rule
from covanalyze.solver.session import Answer, Solver
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm, IntTerm

_EFFORT = 30
_EXAMPLES_KEPT = 8


class Constraints:
    """The rules, and PICT's own: a row holds at most one negative value.

    Rules are taken in the order of their text, so that moving one in the file changes nothing.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.rules = sorted(model.rules, key=lambda rule: rule.text)
        negative: dict[int, frozenset[int]] = {}
        for column, value in model.negatives:
            negative[column] = negative.get(column, frozenset()) | {value}
        tests = [formulas.OneOf(*each) for each in negative.items()]
        self.one_negative = formulas.And(
            tuple(formulas.Not(formulas.And(pair)) for pair in combinations(tests, 2))
        )
        self._formulas = [*(rule.formula for rule in self.rules), self.one_negative]
        # Both spare the solver: formulas last blamed, by columns; rows that satisfy some formulas.
        self._chains: dict[Group, list[int]] = {}
        self._examples: dict[tuple[int, ...], deque[dict[int, int]]] = {}
        self._variables = [
            terms.int_var(f"p{column}", 0, size - 1) for column, size in enumerate(model.sizes)
        ]

    def holds(self, cells: Iterable[tuple[int, int]]) -> BoolTerm:
        return terms.all_of(terms.eq(self._variables[column], value) for column, value in cells)

    def solve(self, assumptions: Sequence[BoolTerm]) -> Answer:
        return self._solver.check(assumptions, _EFFORT)

    def row_of(self, answer: Answer) -> list[int]:
        return [int(answer.model.value(variable)) for variable in self._variables]

    def broken_by(self, cells: Mapping[int, int]) -> Rule | None:
        """A rule that these cells break whatever the others hold, if one is plain to see."""
        return next((r for r in self.rules if formulas.evaluate(r.formula, cells) is False), None)

    def blame(self, cells: Cells) -> list[Rule | None]:
        """Rules that together forbid the cells, none of them needlessly, in the file's order.

        None stands for the limit of one negative value.
        """
        if rule := self.broken_by(dict(cells)):
            return [rule]
        # Neighbouring combinations are often forbidden by one chain of rules.
        columns = tuple(column for column, _ in cells)
        guilty = self._conflict(cells, self._chains[columns]) if columns in self._chains else None
        if guilty is None:
            everyone = list(range(len(self._formulas)))
            guilty = self._conflict(cells, everyone, narrow=True) or everyone
        for suspect in guilty.copy():
            guilty = self._conflict(cells, [n for n in guilty if n != suspect]) or guilty
        self._chains[columns] = guilty
        blamed = [self.rules[n] if n < len(self.rules) else None for n in guilty]
        return sorted(blamed, key=lambda rule: rule.line if rule else 0)

    def _conflict(self, cells: Cells, among: list[int], narrow: bool = False) -> list[int] | None:
        """These formulas, or if `narrow` perhaps fewer, if they are proved to forbid the cells."""
        examples = self._examples.setdefault(tuple(among), deque(maxlen=_EXAMPLES_KEPT))
        for example in examples:
            row = example | dict(cells)
            if all(formulas.evaluate(self._formulas[n], row) for n in among):
                return None
        held = [self.holds(cells), *(self._terms[n] for n in among)]
        answer = self._bare_solver.check(held, _EFFORT)
        if answer.sat:
            examples.appendleft(dict(enumerate(self.row_of(answer))))
        if not answer.unsat:
            return None
        return [n for n in among if not narrow or self._terms[n] in answer.core]

    @cached_property
    def _terms(self) -> list[BoolTerm]:
        return [self._term(formula) for formula in self._formulas]

    @cached_property
    def _solver(self) -> Solver:
        solver = Solver()
        solver.add(*self._terms)
        return solver

    @cached_property
    def _bare_solver(self) -> Solver:
        return Solver()

    def _term(self, formula: Formula) -> BoolTerm:
        match formula:
            case formulas.OneOf(column, values):
                return terms.any_of(self.holds([(column, value)]) for value in sorted(values))
            case formulas.Not(operand):
                return terms.not_(self._term(operand))
            case formulas.And(operands):
                return terms.all_of(map(self._term, operands))
            case formulas.Or(operands):
                return terms.any_of(map(self._term, operands))
        defined: list[BoolTerm] = []
        left, under_left = self._ratio(formula.left, defined)
        right, under_right = self._ratio(formula.right, defined)
        relation = _RELATIONS[formula.relation]
        test = relation(terms.mul(left, under_right), terms.mul(right, under_left))
        return terms.all_of([*defined, test])

    def _ratio(self, quantity: Quantity, defined: list[BoolTerm]) -> tuple[IntTerm, IntTerm]:
        """A numerator, and a denominator that is positive where all of `defined` hold."""
        if isinstance(quantity, formulas.Number):
            return quantity.numerator, quantity.denominator
        if isinstance(quantity, formulas.Lookup):
            scale = lcm(*(number.denominator for number in quantity.numbers))
            table = [int(number * scale) for number in quantity.numbers]
            return terms.lookup(self._variables[quantity.column], table), scale
        top, bottom = self._ratio(quantity.first, defined)
        for symbol, operand in quantity.rest:
            other, under = self._ratio(operand, defined)
            if symbol in "/%":
                defined.append(terms.ne(other, 0))
            if symbol == "*":
                top, bottom = terms.mul(top, other), terms.mul(bottom, under)
            elif symbol == "/":
                top = terms.mul(terms.ite(terms.lt(other, 0), terms.neg(top), top), under)
                bottom = terms.mul(bottom, terms.absolute(other))
            else:
                if under != bottom:
                    top, other = terms.mul(top, under), terms.mul(other, bottom)
                    bottom = terms.mul(bottom, under)
                top = _ON_ONE_DENOMINATOR[symbol](top, other)
        return top, bottom


_ON_ONE_DENOMINATOR = {"+": terms.add, "-": terms.sub, "%": terms.floor_mod}
_RELATIONS = {
    "=": terms.eq,
    "<>": terms.ne,
    "<": terms.lt,
    "<=": terms.le,
    ">": terms.gt,
    ">=": terms.ge,
}
