"""Floats as a real number and a NaN flag, with the infinities just past the largest double.

Comparisons are exact. An operation that rounds is either taken as real arithmetic, which only
proposes values, or as having nearly any result, which is sound for proofs.
"""

import math
from fractions import Fraction

from covanalyze.solver.encoding import Expression, SmtScript, Theory
from covanalyze.solver.integers import Integers, clamped
from covanalyze.symbolic.nodes import FloatTerm, Node, Term

_INFINITY = 1 << 1024
_COMPARISONS = {"float_eq": "=", "float_lt": "<", "float_le": "<="}
_ARITHMETIC = {"float_add": "+", "float_sub": "-", "float_mul": "*", "float_div": "/"}


def _numeral(value: float | int) -> str:
    size = Fraction(_INFINITY if abs(value) == math.inf else abs(value) if value == value else 0)
    text = f"(/ {size.numerator}.0 {size.denominator}.0)"
    return f"(- {text})" if value < 0 else text


def _rational(value: Expression) -> Fraction:
    if isinstance(value, str):
        return Fraction(value.removesuffix("?"))
    if value[0] == "-":
        return -_rational(value[1])
    if value[0] == "/":
        return _rational(value[1]) / _rational(value[2])
    return Fraction(0)  # an irrational root, which no double equals


def _whole(a: str, mode: str) -> str:
    floor, ceiling = f"(to_int {a})", f"(- (to_int (- {a})))"
    if mode == "even":
        up = f"(to_int (+ {a} 0.5))"
        return f"(ite (and (= (to_real {up}) (+ {a} 0.5)) (= (mod {up} 2) 1)) (- {up} 1) {up})"
    return {"floor": floor, "ceil": ceiling}.get(mode, f"(ite (>= {a} 0.0) {floor} {ceiling})")


class Reals(Theory):
    def __init__(self, script: SmtScript, integers: Integers, sound: bool) -> None:
        super().__init__(script)
        self._integers = integers
        self._sound = sound

    def _value(self, term: FloatTerm) -> str:
        return self.script.names[term] if isinstance(term, Node) else _numeral(term)

    def _nan(self, *terms: FloatTerm) -> str:
        flags = [
            f"{self.script.names[term]}_nan"
            if isinstance(term, Node)
            else self.script.boolean(term != term)
            for term in terms
        ]
        return f"(or false {' '.join(flags)})"

    def declare(self, node: Node, name: str) -> None:
        self.script.declare(name, "Real")
        self.script.declare(f"{name}_nan", "Bool")
        self.script.axiom(f"(<= {_numeral(-math.inf)} {name} {_numeral(math.inf)})")

    def observed(self, name: str) -> list[str]:
        return [name, f"{name}_nan"]

    def decode(self, node: Node, values: list[Expression]) -> Term:
        if values[1] == "true":
            return math.nan
        value = _rational(values[0])
        try:
            return float(value)
        except OverflowError:
            return math.inf if value > 0 else -math.inf

    def define(self, node: Node, name: str) -> None:
        op, args = node.op, node.args
        if op in _COMPARISONS:
            holds = f"({_COMPARISONS[op]} {self._value(args[0])} {self._value(args[1])})"
            self.script.define(name, "Bool", f"(and (not {self._nan(*args)}) {holds})")
        elif op == "is_nan":
            self.script.define(name, "Bool", self._nan(args[0]))
        elif op == "is_negative":
            a = self._value(args[0])
            self.script.declare(f"{name}_zero", "Bool")
            sign = f"(or (< {a} 0.0) (and (= {a} 0.0) {name}_zero))"
            self.script.define(name, "Bool", f"(and (not {self._nan(args[0])}) {sign})")
        elif op == "to_int":
            self.script.define(name, "Int", self._to_int(*args))
        elif op == "from_int":
            self._from_int(node, name)
        elif self._sound and (op in _ARITHMETIC or op in _ROUNDING):
            self._any_result(node, name)
        else:
            value, nan = self._real_result(node, name)
            self.script.define(name, "Real", value)
            self.script.define(f"{name}_nan", "Bool", nan)

    def _to_int(self, term: FloatTerm, low: int | None, high: int | None) -> str:
        a, undefined = self._value(term), self._nan(term)
        if low is None:
            undefined = f"(or {undefined} (= (abs {a}) {_numeral(math.inf)}))"
        return f"(ite {undefined} 0 {clamped(_whole(a, 'trunc'), low, high)})"

    def _from_int(self, node: Node, name: str) -> None:
        value = f"(to_real {self._integers.text(node.args[0])})"
        if self._sound:
            limit, far = _numeral(1 << (24 if node.args[1] else 53)), f"{name}_far"
            self.script.declare(far, "Real")
            self.script.axiom(f"(<= {limit} {far} {_numeral(math.inf)})")
            signed = f"(ite (> {value} 0.0) {far} (- {far}))"
            value = f"(ite (<= (abs {value}) {limit}) {value} {signed})"
        self.script.define(name, "Real", value)
        self.script.define(f"{name}_nan", "Bool", "false")

    def _real_result(self, node: Node, name: str) -> tuple[str, str]:
        op, args = node.op, node.args
        if op == "float_ite":
            test = self.script.boolean(args[0])
            return (
                f"(ite {test} {self._value(args[1])} {self._value(args[2])})",
                f"(ite {test} {self._nan(args[1])} {self._nan(args[2])})",
            )
        a, nan = self._value(args[0]), self._nan(args[0])
        if op in _ARITHMETIC:
            return f"({_ARITHMETIC[op]} {a} {self._value(args[1])})", self._nan(*args)
        if op == "float_remainder":
            b = self._value(args[1])
            quotient = f"(to_real {_whole(f'(/ {a} {b})', 'trunc')})"
            return f"(- {a} (* {b} {quotient}))", f"(or {self._nan(*args)} (= {b} 0.0))"
        if op == "float_sqrt":
            root = f"{name}_root"
            self.script.declare(root, "Real")
            self.script.axiom(f"(and (>= {root} 0.0) (= (* {root} {root}) (abs {a})))")
            return root, f"(or {nan} (< {a} 0.0))"
        if op == "round_to_whole":
            return f"(to_real {_whole(a, args[1])})", nan
        return {"float_neg": f"(- {a})", "float_abs": f"(abs {a})", "to_single": a}[op], nan

    def _any_result(self, node: Node, name: str) -> None:
        """Keep only what rounding cannot change: NaN spreads, and signs and order hold."""
        self.declare(node, name)
        a, b = self._value(node.args[0]), self._value(node.args[-1])
        if node.op == "float_sub":
            b = f"(- {b})"
        if node.op in ("float_add", "float_sub"):
            facts = [
                f"(=> ({side} {other} 0.0) ({side} {name} {one}))"
                for side in (">=", "<=")
                for one, other in ((a, b), (b, a))
            ]
        elif node.op in ("float_mul", "float_div"):
            signs = f"(= (> {a} 0.0) (> {b} 0.0))"
            facts = [f"(or (= {b} 0.0) (ite {signs} (>= {name} 0.0) (<= {name} 0.0)))"]
        else:
            facts = [f"(ite (>= {a} 0.0) (>= {name} 0.0) (<= {name} 0.0))"]
        if node.op == "float_remainder":
            facts.append(f"(< (abs {name}) (abs {b}))")
        self.script.axiom(f"(=> {self._nan(*node.args)} {name}_nan)")
        self.script.axiom(f"(or {name}_nan (and {' '.join(facts)}))")


_ROUNDING = ("float_remainder", "float_sqrt", "to_single")
