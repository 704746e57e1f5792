"""Terms as source text."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node, Term, variables

# How tightly each kind of expression binds.
_OR, _AND, _NOT, _COMPARE, _BITS, _SUM, _PRODUCT, _UNARY, _ATOM = range(9)
_COMPARISONS = {"eq": "==", "lt": "<", "float_eq": "==", "float_lt": "<", "float_le": "<="}
_OPPOSITES = {"eq": "!=", "lt": ">=", "float_eq": "!="}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">=": "<="}
_SHARED = {
    **dict.fromkeys(("add", "float_add"), ("+", _SUM)),
    **dict.fromkeys(("sub", "float_sub"), ("-", _SUM)),
    **dict.fromkeys(("mul", "float_mul"), ("*", _PRODUCT)),
    "float_div": ("/", _PRODUCT),
    "bit_and": ("&", _BITS),
    "bit_or": ("|", _BITS),
    "bit_xor": ("^", _BITS),
}


class Unprintable(Exception):
    """No short source text means exactly this."""


class Notation(NamedTuple):
    """`divisions` are for any operands, `positive_divisions` for those that are not negative."""

    and_: str
    or_: str
    not_: str
    not_binds: int
    divisions: Mapping[str, str]
    positive_divisions: Mapping[str, str]
    to_float: str
    is_nan: str
    absolute: str


NOTATIONS = {
    "python": Notation(
        *("and", "or", "not ", _NOT),
        {"floor_div": "//", "floor_mod": "%"},
        {},
        *("", "math.isnan", "abs"),
    ),
    "java": Notation(
        *("&&", "||", "!", _UNARY),
        {"trunc_div": "/", "trunc_mod": "%", "float_remainder": "%"},
        {"floor_div": "/", "floor_mod": "%"},
        *("(double) ", "Double.isNaN", "Math.abs"),
    ),
}


class Writer:
    """`mentioned` are the numbers in the source, which decide between `> 17` and `>= 18`."""

    def __init__(
        self, notation: Notation, names: Mapping[Node, str], mentioned: Sequence[int]
    ) -> None:
        self._notation = notation
        self._inputs = {variable.args[0]: (variable, name) for variable, name in names.items()}
        self._mentioned = mentioned

    def text(self, term: Term, binds: int = _OR) -> str:
        text, own = self._written(term)
        return f"({text})" if own < binds else text

    def conjunction(self, ranges: Mapping[Node, IntTerm], others: Sequence[BoolTerm]) -> str:
        known = [(v, name) for v, name in self._inputs.values() if v in ranges]
        parts = [self._range(name, whole, ranges[whole]) for whole, name in known]
        parts += [self.text(term, _AND if len(others) + len(known) > 1 else _OR) for term in others]
        return f" {self._notation.and_} ".join(parts)

    def _merit(self, bound: int) -> tuple[bool, bool]:
        return bound in self._mentioned, bound % 5 == 0

    def _from_below(self, low: int) -> tuple[str, int]:
        return ("<", low - 1) if self._merit(low - 1) > self._merit(low) else ("<=", low)

    def _from_above(self, high: int) -> tuple[str, int]:
        return ("<", high + 1) if self._merit(high + 1) > self._merit(high) else ("<=", high)

    def _range(self, name: str, whole: Node, narrowed: IntTerm) -> str:
        low, high = terms.bounds(narrowed)
        if low == high:
            return f"{name} == {low}"
        upper = (
            "" if high is None or high == whole.high else " {} {}".format(*self._from_above(high))
        )
        if low is None or low == whole.low:
            return name + upper
        sign, bound = self._from_below(low)
        return f"{bound} {sign} {name}{upper}" if upper else f"{name} {_MIRRORED[sign]} {bound}"

    def _written(self, term: Term) -> tuple[str, int]:
        notation = self._notation
        if not isinstance(term, Node):
            if isinstance(term, bool) or not math.isfinite(term):
                raise Unprintable
            return repr(term), _UNARY if term < 0 else _ATOM
        op, args = term.op, term.args
        if op == "var":
            return self._inputs[args[0]][1], _ATOM
        if op in ("and", "or"):
            word, binds = (notation.and_, _AND) if op == "and" else (notation.or_, _OR)
            return f" {word} ".join(self.text(arg, binds) for arg in args), binds
        if op in _COMPARISONS or (op == "not" and args[0].op in _OPPOSITES):
            return self._comparison(term)
        if op == "not":
            return notation.not_ + self.text(args[0], _UNARY), notation.not_binds
        if op == "wrap":
            return self._wrapped(term)
        if op == "from_int" and not args[1]:
            return (notation.to_float + self.text(args[0], _UNARY)), _UNARY
        if op == "float_neg" or (op == "sub" and args[0] == 0):
            return "-" + self.text(args[-1], _ATOM), _UNARY
        if op in ("is_nan", "float_abs"):
            name = notation.is_nan if op == "is_nan" else notation.absolute
            return f"{name}({self.text(args[0])})", _ATOM
        return self._binary(term)

    def _comparison(self, term: Node) -> tuple[str, int]:
        atom = term.args[0] if term.op == "not" else term
        sign = _OPPOSITES[atom.op] if term.op == "not" else _COMPARISONS[atom.op]
        left, right = atom.args
        if not isinstance(left, Node):
            left, right, sign = right, left, _MIRRORED[sign]
        elif atom.op == "lt" and not isinstance(right, Node):
            sign, right = self._from_above(right - 1) if sign == "<" else self._from_below(right)
            sign = _MIRRORED[sign] if term.op == "not" else sign
        return f"{self.text(left, _SUM)} {sign} {self.text(right, _SUM)}", _COMPARE

    def _wrapped(self, term: Node) -> tuple[str, int]:
        """The language wraps by itself where every operand has the result's own type."""
        inputs = [self._inputs[variable.args[0]][0] for variable in variables([term])]
        if term.args[1] < 32 or any((v.low, v.high) != (term.low, term.high) for v in inputs):
            raise Unprintable
        return self._written(term.args[0])

    def _binary(self, term: Node) -> tuple[str, int]:
        op, notation = term.op, self._notation
        divisions = dict(notation.divisions)
        if op in notation.positive_divisions and all(terms.ge(a, 0) is True for a in term.args):
            divisions |= notation.positive_divisions
        if op not in _SHARED and op not in divisions:
            raise Unprintable
        sign, binds = _SHARED.get(op) or (divisions[op], _PRODUCT)
        left, right = term.args
        if op == "add" and not isinstance(right, Node) and right < 0:
            sign, right = "-", -right
        inner = _UNARY if binds == _BITS else binds
        return f"{self.text(left, inner)} {sign} {self.text(right, inner + 1)}", binds
