"""Rebuilding terms with some of their parts replaced."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.nodes import BOOL, FLOAT, BoolTerm, Node, Term, bottom_up

_BUILDERS: dict[str, Callable[..., Term]] = {
    "not": terms.not_,
    "and": terms.and_,
    "or": terms.or_,
    "ite": terms.ite,
    "eq": terms.eq,
    "lt": terms.lt,
    "add": terms.add,
    "sub": terms.sub,
    "mul": terms.mul,
    "floor_div": terms.floor_div,
    "floor_mod": terms.floor_mod,
    "trunc_div": terms.trunc_div,
    "trunc_mod": terms.trunc_mod,
    "wrap": terms.wrap,
    "clamp": terms.clamp,
    "bit_and": terms.bit_and,
    "bit_or": terms.bit_or,
    "bit_xor": terms.bit_xor,
    "power_of_two": terms.power_of_two,
    "float_ite": floats.ite,
    "float_add": floats.add,
    "float_sub": floats.sub,
    "float_mul": floats.mul,
    "float_div": floats.div,
    "float_remainder": floats.remainder,
    "float_eq": floats.eq,
    "float_lt": floats.lt,
    "float_le": floats.le,
    "float_neg": floats.neg,
    "float_abs": floats.absolute,
    "float_sqrt": floats.sqrt,
    "is_nan": floats.is_nan,
    "is_negative": floats.is_negative,
    "round_to_whole": floats.round_to_whole,
    "to_single": floats.to_single,
    "from_int": floats.from_int,
    "to_int": floats.to_int,
}

_T = TypeVar("_T", bound=Term)


class Rewriter:
    """Replaces each variable by `replace(variable)`, and each node in `known` by its entry."""

    def __init__(
        self, replace: Callable[[Node], Term], known: dict[Node, Term] | None = None
    ) -> None:
        self._replace = replace
        self._done: dict[Node, Term] = dict(known or {})

    def __call__(self, term: _T) -> _T:
        if not isinstance(term, Node):
            return term
        done = self._done
        for node in bottom_up([term], done):
            if node.op == "var":
                done[node] = self._replace(node)
            else:
                args = [done[arg] if type(arg) is Node else arg for arg in node.args]
                done[node] = self.rebuild(node, args)
        return cast(_T, done[term])

    def rebuild(self, node: Node, args: list[Any]) -> Term:
        if node.op == "computed":
            return cast(Term, terms.computed(args[0], node.sort, args[1:], node.low, node.high))
        return _BUILDERS[node.op](*args)


def supposing(facts: Iterable[BoolTerm]) -> Rewriter:
    """Simplifies a term where these hold."""
    known: dict[Node, Term] = {}
    for fact in facts:
        if isinstance(fact, Node):
            known[fact.args[0] if fact.op == "not" else fact] = fact.op != "not"
    return Rewriter(lambda variable: variable, known)


def renamed(suffix: str) -> Rewriter:
    """Makes an independent copy of a formula: every variable gets the suffix."""

    def rename(variable: Node) -> Term:
        name = variable.args[0] + suffix
        if variable.sort == BOOL:
            return terms.bool_var(name)
        if variable.sort == FLOAT:
            return floats.var(name)
        return terms.int_var(name, variable.low, variable.high)

    return Rewriter(rename)


class Assignment:
    """A value for every variable. One that was not given is zero, or as near as its range lets."""

    def __init__(self, values: dict[Node, Term]) -> None:
        self.values = values
        self._evaluate = Rewriter(self._value_of)

    def _value_of(self, variable: Node) -> Term:
        if variable in self.values:
            return self.values[variable]
        if variable.sort == BOOL:
            return False
        return 0.0 if variable.sort == FLOAT else terms.clamp(0, variable.low, variable.high)

    def value(self, term: Term) -> Any:
        return self._evaluate(term)
