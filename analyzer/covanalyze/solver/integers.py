"""Integers as the solver's unbounded integers.

Exact, except that a bit operation between two variables is only bounded from outside.
"""

from covanalyze.solver.encoding import Expression, Theory
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import IntTerm, Node, Term

_DIRECT = {"add": "+", "sub": "-", "mul": "*", "eq": "=", "lt": "<"}


def numeral(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


class Integers(Theory):
    def text(self, term: IntTerm) -> str:
        return self.script.names[term] if isinstance(term, Node) else numeral(term)

    def declare(self, node: Node, name: str) -> None:
        self.script.declare(name, "Int")
        if node.low is not None:
            self.script.axiom(f"(<= {numeral(node.low)} {name})")
        if node.high is not None:
            self.script.axiom(f"(<= {name} {numeral(node.high)})")

    def decode(self, node: Node, values: list[Expression]) -> Term:
        (value,) = values
        return int(value) if isinstance(value, str) else -int(str(value[1]))

    def define(self, node: Node, name: str) -> None:
        sort = "Bool" if node.op in ("eq", "lt") else "Int"
        self.script.define(name, sort, self._body(node, name))

    def _body(self, node: Node, name: str) -> str:
        op, args = node.op, node.args
        if op == "ite":
            test, a, b = args
            return f"(ite {self.script.boolean(test)} {self.text(a)} {self.text(b)})"
        a = self.text(args[0])
        if op in _DIRECT:
            return f"({_DIRECT[op]} {a} {self.text(args[1])})"
        if op == "wrap":
            return self._wrap(node, a)
        if op == "clamp":
            return clamped(a, args[1], args[2])
        if op == "power_of_two":
            low, high = args[0].low, args[0].high
            cases = "".join(f"(ite (= {a} {count}) {1 << count} " for count in range(low, high))
            return f"{cases}{1 << high}{')' * (high - low)}"
        if op.startswith("bit_"):
            common = self._common_bits(args[0], args[1], name)
            if op == "bit_and":
                return common
            return f"(- (+ {a} {self.text(args[1])}) (* {1 if op == 'bit_or' else 2} {common}))"
        return self._division(op, a, args[1])

    def _wrap(self, node: Node, a: str) -> str:
        assert node.low is not None and node.high is not None
        size, low, high = 1 << node.args[1], numeral(node.low), numeral(node.high)
        if terms.between(node.low - size, node.args[0], node.high + size) is True:
            outside = f"(ite (< {a} {low}) (+ {a} {size}) (- {a} {size}))"
        else:
            outside = f"(+ (mod (- {a} {low}) {size}) {low})"
        return f"(ite (<= {low} {a} {high}) {a} {outside})"

    def _division(self, op: str, a: str, divisor: IntTerm) -> str:
        # The solver's `div` and `mod` leave a remainder that is never negative.
        b = self.text(divisor)
        if op == "trunc_div":
            body = f"(ite (>= {a} 0) (div {a} {b}) (- (div (- {a}) {b})))"
        elif op == "trunc_mod":
            body = f"(ite (>= {a} 0) (mod {a} {b}) (- (mod (- {a}) {b})))"
        elif op == "floor_div":
            body = f"(ite (> {b} 0) (div {a} {b}) (div (- {a}) (- {b})))"
        else:
            body = f"(ite (> {b} 0) (mod {a} {b}) (- (mod (- {a}) (- {b}))))"
        return body if terms.eq(divisor, 0) is False else f"(ite (= {b} 0) 0 {body})"

    def _common_bits(self, left: Node, right: IntTerm, name: str) -> str:
        a, b = self.text(left), self.text(right)
        if not isinstance(right, Node):
            return _masked(a, right) if right >= 0 else f"(- {a} {_masked(a, ~right)})"
        result = f"{name}_and"
        self.script.declare(result, "Int")
        self.script.axiom(
            f"(and (=> (>= {a} 0) (<= 0 {result} {a})) (=> (>= {b} 0) (<= 0 {result} {b}))"
            f" (=> (and (< {a} 0) (< {b} 0))"
            f" (and (<= {result} {a}) (<= {result} {b}) (> {result} (+ {a} {b}))))"
            f" (=> (or (and (< {a} 0) (>= {b} 0)) (and (< {b} 0) (>= {a} 0)))"
            f" (> {result} (+ {a} {b}))) (=> (= {a} {b}) (= {result} {a})))"
        )
        return result


def clamped(a: str, low: int | None, high: int | None) -> str:
    body = a if high is None else f"(ite (> {a} {numeral(high)}) {numeral(high)} {a})"
    return body if low is None else f"(ite (< {a} {numeral(low)}) {numeral(low)} {body})"


def _masked(a: str, mask: int) -> str:
    """`a & mask` for a mask that is not negative: one remainder per run of ones."""
    parts = ["0", "0"]
    while mask:
        lowest = mask & -mask
        run = mask & ~(mask + lowest)
        parts.append(f"(* {lowest} (mod (div {a} {lowest}) {run // lowest + 1}))")
        mask ^= run
    return f"(+ {' '.join(parts)})"
