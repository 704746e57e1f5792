"""A function's flow graph as it is drawn, whatever draws it."""

from typing import Literal, NamedTuple

from covanalyze.ir.graph import Block, Graph
from covanalyze.render.common.phrases import shorten
from covanalyze.render.content.findings import dead_goals
from covanalyze.render.content.wording import Wording
from covanalyze.suite.results import Case, StepInfo

_LINE_LIMIT = 48
_MOST_LINES = 6
# The header of such a statement says no more than its decision does.
_HEADED = ("if", "loop", "each", "switch", "try", "assert")


class FlowNode(NamedTuple):
    kind: Literal["entry", "exit", "statements", "decision"]
    lines: tuple[str, ...]
    dead: bool = False


class FlowArrow(NamedTuple):
    source: int
    target: int
    outcome: int | None
    label: str = ""
    dead: bool = False


class FlowDrawing:
    """Nodes keep the numbers of the graph's blocks."""

    def __init__(self, wording: Wording, graph: Graph) -> None:
        self.wording = wording
        self.function = function = wording.function
        self.graph = graph
        dead = dead_goals(function)
        self.dead_statements = {goal.statement for goal in dead if goal.kind == "statement"}
        self.dead_outcomes = {goal.steps[0][:2] for goal in dead if goal.kind == "outcome"}
        self.following = {edge.source: edge.target for edge in graph.edges if edge.outcome is None}
        self.nodes = {
            index: node
            for index, block in enumerate(graph.blocks)
            if (node := self._node(index, block)).lines
        }
        self.arrows = list(
            dict.fromkeys(self._arrow(*edge) for edge in graph.edges if edge.source in self.nodes)
        )

    def _node(self, index: int, block: Block) -> FlowNode:
        say = self.wording.say
        if block.kind == "entry":
            return FlowNode("entry", (shorten(self.function.name, _LINE_LIMIT),))
        if block.kind == "exit":
            return FlowNode("exit", (say.text("graph_exit"),))
        if block.decision is not None:
            decision = self.function.decisions[block.decision]
            name = self.wording.marks.name(block.decision)
            text = shorten(decision.text or decision.kind, _LINE_LIMIT)
            ways = [edge.outcome for edge in self.graph.edges if edge.source == index]
            dead = all((block.decision, way) in self.dead_outcomes for way in ways)
            return FlowNode("decision", (f"{name}: {text}",), dead)
        shown = block.statements[:-1] if self._is_header(index, block) else block.statements
        lines = [shorten(self.function.statements[one].text, _LINE_LIMIT) for one in shown]
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 2 : -1] = ["…"]
        return FlowNode("statements", tuple(lines), self.dead_statements.issuperset(shown))

    def _is_header(self, index: int, block: Block) -> bool:
        """Whether the block's last statement only introduces the decision that follows it."""
        after = self.graph.blocks[self.following.get(index, 0)].decision
        if after is None:
            return False
        decision = self.function.decisions[after]
        statement = self.function.statements[block.statements[-1]]
        starts_alike = statement.span.line == decision.span.line
        header = statement.text.split("(")[0].split(" ")[0].rstrip(":{")
        keywords = ("if", "elif", "else", "while", "for", "switch", "match", "try", "assert")
        return decision.kind in _HEADED and starts_alike and header in keywords

    def _arrow(self, source: int, target: int, outcome: int | None) -> FlowArrow:
        while target not in self.nodes:
            target = self.following[target]
        dead = self.nodes[source].dead or self.nodes[target].dead
        decision = self.graph.blocks[source].decision
        if decision is None or outcome is None:
            return FlowArrow(source, target, None, "", dead)
        label = self.wording.marks.outcome(StepInfo(decision, outcome)).plain
        return FlowArrow(
            source, target, outcome, label, dead or (decision, outcome) in self.dead_outcomes
        )

    def route(self, case: Case) -> tuple[list[int], list[int]]:
        """The nodes, and the indexes of the arrows, that a row passes."""
        taken = {step[:2] for step in case.steps}
        reached = {step.decision for step in case.steps}
        blocks = self.graph.blocks
        nodes = {
            index
            for index in self.nodes
            if blocks[index].decision in reached
            or case.statements.intersection(blocks[index].statements)
        } | {0}
        if case.expected.kind != "unknown" and not case.expected.implicit:
            nodes.add(len(blocks) - 1)
        arrows = [
            at
            for at, arrow in enumerate(self.arrows)
            if {arrow.source, arrow.target} <= nodes
            and case.statements.issuperset(blocks[arrow.source].statements)
            and (arrow.outcome is None or (blocks[arrow.source].decision, arrow.outcome) in taken)
        ]
        return sorted(nodes), arrows


def draw(wording: Wording) -> FlowDrawing | None:
    graph = wording.function.graph
    return FlowDrawing(wording, graph) if graph else None
