"""Floats as the solver's IEEE 754 doubles.

Exact but slow. The remainder may be anything, and so may a conversion unless integers are
bit-vectors.
"""

import math
import struct

from covanalyze.solver.bitvectors import BitVectors, bits, width
from covanalyze.solver.encoding import Expression, SmtScript, Theory
from covanalyze.symbolic.nodes import BOOL, FloatTerm, Node, Term

_DOUBLE = "(_ FloatingPoint 11 53)"
_TO_DOUBLE = "(_ to_fp 11 53) RNE"
_TO_SINGLE = "(_ to_fp 8 24) RNE"
_DIRECT = {
    "float_add": "fp.add RNE",
    "float_sub": "fp.sub RNE",
    "float_mul": "fp.mul RNE",
    "float_div": "fp.div RNE",
    "float_sqrt": "fp.sqrt RNE",
    "float_neg": "fp.neg",
    "float_abs": "fp.abs",
    "float_eq": "fp.eq",
    "float_lt": "fp.lt",
    "float_le": "fp.leq",
    "is_nan": "fp.isNaN",
    "is_negative": "fp.isNegative",
}
_MODES = {"floor": "RTN", "ceil": "RTP", "trunc": "RTZ", "even": "RNE"}
_NAMED = {"+zero": 0.0, "-zero": -0.0, "+oo": math.inf, "-oo": -math.inf, "NaN": math.nan}


class Doubles(Theory):
    def __init__(self, script: SmtScript, integers: Theory) -> None:
        super().__init__(script)
        self._integers = integers

    def _text(self, term: FloatTerm) -> str:
        if isinstance(term, Node):
            return self.script.names[term]
        return f"((_ to_fp 11 53) #x{struct.pack('>d', term).hex()})"

    def declare(self, node: Node, name: str) -> None:
        self.script.declare(name, _DOUBLE)

    def decode(self, node: Node, values: list[Expression]) -> Term:
        head, *parts = map(str, values[0])
        if head == "_":
            return _NAMED[parts[0]]
        pattern = int("".join(map(bits, parts)), 2)
        return float(struct.unpack(">d", pattern.to_bytes(8))[0])

    def define(self, node: Node, name: str) -> None:
        if node.op == "to_int":
            self._to_int(node, name)
        elif body := self._body(node):
            self.script.define(name, "Bool" if node.sort == BOOL else _DOUBLE, body)
        else:
            self.declare(node, name)

    def _body(self, node: Node) -> str | None:
        op, args = node.op, node.args
        if op in _DIRECT:
            return f"({_DIRECT[op]} {' '.join(map(self._text, args))})"
        if op == "float_ite":
            test, a, b = args
            return f"(ite {self.script.boolean(test)} {self._text(a)} {self._text(b)})"
        if op == "round_to_whole":
            return f"(fp.roundToIntegral {_MODES[args[1]]} {self._text(args[0])})"
        if op == "to_single":
            return f"({_TO_DOUBLE} ({_TO_SINGLE} {self._text(args[0])}))"
        if op == "from_int" and isinstance(self._integers, BitVectors):
            whole = self._integers.text(args[0], max(width(args[0]), 8))
            return f"({_TO_DOUBLE} {f'({_TO_SINGLE} {whole})' if args[1] else whole})"
        return None

    def _to_int(self, node: Node, name: str) -> None:
        if not isinstance(self._integers, BitVectors):
            self._integers.declare(node, name)
            return
        # The bounds are those of a two's complement type: `low` and `high + 1` are exact doubles.
        term, low, high = node.args
        a, size = self._text(term), width(node)
        zero, least, most = (self._integers.text(value, size) for value in (0, low, high))
        self.script.define(
            name,
            f"(_ BitVec {size})",
            f"(ite (fp.isNaN {a}) {zero} (ite (fp.leq {a} {self._text(float(low))}) {least}"
            f" (ite (fp.geq {a} {self._text(float(high + 1))}) {most}"
            f" ((_ fp.to_sbv {size}) RTZ {a}))))",
        )
