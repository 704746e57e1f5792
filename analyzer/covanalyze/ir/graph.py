"""A body as a flow graph, for drawing and for counting."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.ir.walk import Outline, decision_of, parts


class Block(NamedTuple):
    """`statements` and `decision` are indexes into the function's outline."""

    kind: Literal["entry", "exit", "statements", "decision"]
    statements: tuple[int, ...] = ()
    decision: int | None = None


class Edge(NamedTuple):
    """`outcome` is set where the source block is a decision."""

    source: int
    target: int
    outcome: int | None = None


@dataclass(frozen=True)
class Graph:
    """Block 0 is the entry, and the last is the exit. Implicit exceptions have no edges.

    A `try` is a decision at the start of its body. A `finally` block is drawn once, on the way
    out that does not jump. A nested function is a detour from the place where it is defined.
    """

    blocks: tuple[Block, ...]
    edges: tuple[Edge, ...]


# Edges that have a source and no target yet.
_Loose = list[tuple[int, int | None]]


class _Builder:
    def __init__(self, outline: Outline) -> None:
        self.statements = {item: index for index, item in enumerate(outline.statements)}
        self.decisions = {item: index for index, item in enumerate(outline.decisions)}
        self.blocks = [Block("entry")]
        self.edges: list[Edge] = []
        self.waiting: dict[tuple[str, str], _Loose] = {}
        # The block that further statements may be added to.
        self.growing: int | None = None

    def link(self, loose: _Loose, target: int) -> None:
        self.edges += [Edge(source, target, outcome) for source, outcome in dict.fromkeys(loose)]

    def add(self, block: Block, loose: _Loose) -> int:
        self.blocks.append(block)
        self.link(loose, len(self.blocks) - 1)
        return len(self.blocks) - 1

    def decide(self, decision: ir.Decision, loose: _Loose) -> int:
        return self.add(Block("decision", decision=self.decisions[decision]), loose)

    def body(self, body: ir.Body, loose: _Loose) -> _Loose:
        for node in body:
            loose = self.node(node, loose)
        return loose

    def test(self, test: ir.Expr, loose: _Loose) -> tuple[_Loose, _Loose]:
        """The ways on when the test is true, and when it is false."""
        if isinstance(test, ir.Choose):  # a pattern with its guard
            first = self.test(test.test, loose)
            yes, no = self.test(test.if_true, first[0])
            return yes, no + self.node(test.if_false, first[1])
        loose = self.node(test, loose)
        decision = decision_of(test)
        if decision is None or decision.kind == "value":
            return loose, loose
        block = self.decide(decision, loose)
        return [(block, 0)], [(block, 1)]

    def node(self, node: ir.Stmt, loose: _Loose) -> _Loose:
        match node:
            case ir.Mark(statement):
                return self.statement(statement, loose)
            case ir.Choose(test, a, b):
                return self.node(ir.If(test, (a,), (b,)), loose)
            case ir.If(test, if_true, if_false):
                yes, no = self.test(test, loose)
                return list(dict.fromkeys(self.body(if_true, yes) + self.body(if_false, no)))
            case ir.Loop():
                return self.loop(node, loose)
            case ir.Switch():
                return self.switch(node, loose)
            case ir.Try():
                return self.attempt(node, loose)
        loose = self.body(tuple(inner for inner, _ in parts(node)), loose)
        if isinstance(node, ir.Nested):
            return self.nested(node, loose)
        if isinstance(node, ir.Labelled):
            return loose + self.waiting.pop(("break", node.label), [])
        if isinstance(node, ir.Jump | ir.Return | ir.Throw):
            target = (node.kind, node.label) if isinstance(node, ir.Jump) else ("exit", "")
            self.waiting.setdefault(target, []).extend(loose)
            self.growing = None
            return []
        return loose

    def nested(self, node: ir.Nested, loose: _Loose) -> _Loose:
        outer, self.waiting = self.waiting, {}
        growing, self.growing, before = self.growing, None, len(self.blocks)
        ends = self.body(node.function.body, loose) + self.waiting.get(("exit", ""), [])
        self.waiting, self.growing = outer, growing if len(self.blocks) == before else None
        return list(dict.fromkeys(loose + ends))

    def statement(self, statement: ir.Statement, loose: _Loose) -> _Loose:
        index, last = self.statements[statement], len(self.blocks) - 1
        if self.growing == last and loose == [(last, None)]:
            self.blocks[last] = Block("statements", (*self.blocks[last].statements, index))
        else:
            self.growing = self.add(Block("statements", (index,)), loose)
        return [(len(self.blocks) - 1, None)]

    def loop(self, node: ir.Loop, loose: _Loose) -> _Loose:
        head, self.growing = len(self.blocks), None
        done: _Loose = []
        if node.test and node.test_first:
            loose, done = self.test(node.test, loose)
        loose = self.body(node.body, loose) + self.waiting.pop(("continue", node.label), [])
        loose = self.body(node.step, loose)
        if node.test and not node.test_first:
            loose, done = self.test(node.test, loose)
        if head < len(self.blocks):
            self.link(loose, head)
        self.growing = None
        return self.body(node.orelse, done) + self.waiting.pop(("break", node.label), [])

    def switch(self, node: ir.Switch, loose: _Loose) -> _Loose:
        block = self.decide(node.decision, loose)
        entering: list[_Loose] = [[] for _ in node.arms]
        for outcome, case in enumerate(node.cases):
            way: _Loose = [(block, outcome)]
            if case.test:
                way, refused = self.test(case.test, way)
                self.link([edge for edge in refused if edge[0] != block], block)
            entering[case.arm] += way
        ends: _Loose = []
        for way, arm in zip(entering, node.arms, strict=True):
            ends = self.body(arm, ends + way) if node.falls_through else ends + self.body(arm, way)
        unmatched = len(node.decision.labels) > len(node.cases)
        return [*ends, (block, len(node.cases))] if unmatched else ends

    def attempt(self, node: ir.Try, loose: _Loose) -> _Loose:
        ways = [loose] * (len(node.handlers) + 1)
        if node.decision:
            block = self.decide(node.decision, loose)
            ways = [[(block, outcome)] for outcome in range(len(ways))]
        ends = self.body(node.body + node.orelse, ways[-1])
        for handler, way in zip(node.handlers if node.decision else (), ways, strict=False):
            ends = ends + self.body(handler.body, way)
        return self.body(node.cleanup, ends or (ways[-1] if node.cleanup else []))


def flow_graph(body: ir.Body, outline: Outline) -> Graph:
    builder = _Builder(outline)
    ends = builder.body(body, [(0, None)])
    builder.add(Block("exit"), builder.waiting.get(("exit", ""), []) + ends)
    return Graph(tuple(builder.blocks), tuple(builder.edges))
