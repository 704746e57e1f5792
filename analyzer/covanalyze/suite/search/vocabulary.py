"""The numbers and texts that a function mentions: likely inputs."""

import math
from collections.abc import Sequence

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function, Unsupported
from covanalyze.ir.walk import walk
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.values import Float, Int, Str, Value

Word = int | float | str

_LONGEST_WORD = 80
_MOST = 400


class Vocabulary:
    """It grows as runs show more. `seeds` are the words that it began with."""

    def __init__(self, seeds: Sequence[Word] = ()) -> None:
        self.seeds = seeds
        self.integers: list[int] = []
        self.floats: list[float] = []
        self.words: list[str] = []
        self._known: set[object] = set()
        for word in seeds:
            self.add(word)

    def add(self, value: object) -> None:
        if isinstance(value, bool) or (type(value), value) in self._known:
            return
        if isinstance(value, str) and 0 < len(value) <= _LONGEST_WORD and len(self.words) < _MOST:
            self.words.append(value)
        elif isinstance(value, int) and value.bit_length() < 400 and len(self.integers) < _MOST:
            self.integers.append(value)
        elif isinstance(value, float) and math.isfinite(value) and len(self.floats) < _MOST:
            self.floats.append(value)
        else:
            return
        self._known.add((type(value), value))

    def read(self, function: Function) -> None:
        if function in self._known:
            return
        self._known.add(function)
        try:
            body = function.body
        except Unsupported:
            return
        for node, _ in walk(body):
            if isinstance(node, ir.Const):
                self._take(node.value)

    def _take(self, value: Value) -> None:
        if isinstance(value, Int | Float) and not isinstance(value.term, Node):
            self.add(value.term)
        elif isinstance(value, Str):
            self.add(value.text)
        elif isinstance(value, Value):
            for part in value.parts():
                self._take(part)
