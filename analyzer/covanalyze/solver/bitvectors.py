"""Bounded integers as bit-vectors, each as wide as its own range needs, so nothing overflows."""

from covanalyze.solver.encoding import Expression, Theory
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import IntTerm, Node, Term

_DIRECT = {
    "add": "bvadd",
    "sub": "bvsub",
    "mul": "bvmul",
    "bit_and": "bvand",
    "bit_or": "bvor",
    "bit_xor": "bvxor",
    "eq": "=",
    "lt": "bvslt",
}


def width(term: IntTerm) -> int:
    low, high = terms.bounds(term)
    assert low is not None and high is not None
    return max((~end if end < 0 else end).bit_length() for end in (low, high)) + 1


def resized(text: str, old: int, new: int) -> str:
    if new > old:
        return f"((_ sign_extend {new - old}) {text})"
    return text if new == old else f"((_ extract {new - 1} 0) {text})"


def bits(literal: str) -> str:
    """A `#b` or `#x` literal as binary digits."""
    digits = literal[2:]
    return digits if literal[1] == "b" else f"{int(digits, 16):0{4 * len(digits)}b}"


class BitVectors(Theory):
    def text(self, term: IntTerm, size: int) -> str:
        if isinstance(term, Node):
            return resized(self.script.names[term], width(term), size)
        return f"(_ bv{term % (1 << size)} {size})"

    def declare(self, node: Node, name: str) -> None:
        assert node.low is not None and node.high is not None
        size = width(node)
        self.script.declare(name, f"(_ BitVec {size})")
        low, high = self.text(node.low, size), self.text(node.high, size)
        self.script.axiom(f"(and (bvsle {low} {name}) (bvsle {name} {high}))")

    def decode(self, node: Node, values: list[Expression]) -> Term:
        return terms.wrap(int(bits(str(values[0])), 2), width(node))

    def define(self, node: Node, name: str) -> None:
        if node.op in ("eq", "lt"):
            self.script.define(name, "Bool", self._direct(node, max(map(width, node.args))))
        else:
            self.script.define(name, f"(_ BitVec {width(node)})", self._body(node, width(node)))

    def _direct(self, node: Node, size: int) -> str:
        a, b = node.args
        return f"({_DIRECT[node.op]} {self.text(a, size)} {self.text(b, size)})"

    def _count(self, power: IntTerm, size: int) -> str | None:
        """The exponent, if `power` is known to be a power of two."""
        if isinstance(power, Node):
            return self.text(power.args[0], size) if power.op == "power_of_two" else None
        is_power = power > 0 and power.bit_count() == 1
        return self.text(power.bit_length() - 1, size) if is_power else None

    def _body(self, node: Node, size: int) -> str:
        op, args = node.op, node.args
        if op == "ite":
            test, a, b = args
            return f"(ite {self.script.boolean(test)} {self.text(a, size)} {self.text(b, size)})"
        if op == "wrap":
            kept = self.text(args[0], args[1])
            return kept if args[2] else f"((_ zero_extend 1) {kept})"
        if op == "power_of_two":
            return f"(bvshl {self.text(1, size)} {self.text(args[0], size)})"
        if op == "mul":
            for factor, power in (args, args[::-1]):
                if width(power) <= size and (count := self._count(power, size)):
                    return f"(bvshl {self.text(factor, size)} {count})"
        if op in _DIRECT:  # the low bits of the result depend only on the low bits of the operands
            return self._direct(node, size)
        wide = max(size, *(width(arg) for arg in args if arg is not None))
        body = self._clamp(node, wide) if op == "clamp" else self._division(node, wide)
        return resized(body, wide, size)

    def _clamp(self, node: Node, size: int) -> str:
        a = body = self.text(node.args[0], size)
        for test, end in zip(("bvslt", "bvsgt"), node.args[1:], strict=True):
            if end is not None:
                body = f"(ite ({test} {a} {self.text(end, size)}) {self.text(end, size)} {body})"
        return body

    def _division(self, node: Node, size: int) -> str:
        a, b, zero, one = (self.text(term, size) for term in (*node.args, 0, 1))
        count = self._count(node.args[1], size)
        if count and node.op == "floor_div":
            return f"(bvashr {a} {count})"
        if count and node.op == "floor_mod":
            return f"(bvand {a} (bvsub {b} {one}))"
        if node.op == "floor_div":
            exact = f"(= (bvsrem {a} {b}) (bvsmod {a} {b}))"
            body = f"(bvsub (bvsdiv {a} {b}) (ite {exact} {zero} {one}))"
        else:
            name = {"trunc_div": "bvsdiv", "trunc_mod": "bvsrem", "floor_mod": "bvsmod"}[node.op]
            body = f"({name} {a} {b})"
        return f"(ite (= {b} {zero}) {zero} {body})"
