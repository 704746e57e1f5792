"""From a call's events to its route."""

from bisect import bisect_left
from collections import Counter
from typing import Any, NamedTuple

from covanalyze.criteria.logic import short_circuit
from covanalyze.criteria.route import Nearness, Route, Step, nearness
from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum
from covanalyze.ir.walk import parts, walk
from covanalyze.runtime.common.plan import Probes
from covanalyze.runtime.common.values import Reader
from covanalyze.suite.confirm.observed import ObservedCall, Operands, Skip
from covanalyze.symbolic.control.calls import NESTED
from covanalyze.symbolic.trace import Context
from covanalyze.symbolic.unknowns import constant
from covanalyze.symbolic.values import NULL, Value

Item = ir.Statement | ir.Decision


class _Around(NamedTuple):
    """A loop that something lies in, and the part of it: `test`, `body` or `step`."""

    loop: ir.Loop
    part: str


def _loops_around(body: ir.Body) -> dict[Item, tuple[_Around, ...]]:
    """It leaves out what stands in a nested function."""
    found: dict[Item, tuple[_Around, ...]] = {}
    stack: list[tuple[ir.Stmt, tuple[_Around, ...]]] = [(node, ()) for node in body]
    while stack:
        node, around = stack.pop()
        if isinstance(node, ir.Mark):
            found[node.statement] = around
        elif isinstance(node, ir.Decide | ir.Switch | ir.Try) and node.decision:
            found[node.decision] = around
        if isinstance(node, ir.Loop):
            inside = {
                "test": [node.test] if node.test else [],
                "body": node.body,
                "step": node.step,
            }
            for part, nodes in inside.items():
                stack += [(each, (*around, _Around(node, part))) for each in nodes]
            stack += [(each, around) for each in node.orelse]
        else:
            stack += [(each, around) for each, _ in parts(node)]
    return found


class _Counter:
    """Tells which iteration each event belongs to, from the order of the events alone."""

    def __init__(self) -> None:
        self.entered: set[Context] = set()
        # For each loop under way: the loop, its iteration, and the items met in that iteration.
        self._open: list[tuple[ir.Loop, int, dict[Item, str]]] = []

    def context(self, item: Item, around: tuple[_Around, ...]) -> Context:
        depth = 0
        while depth < min(len(around), len(self._open)):
            loop, iteration, met = self._open[depth]
            if loop is not around[depth].loop:
                break
            if self._repeats(item, around[depth].part, met, innermost=depth == len(around) - 1):
                self._open[depth:] = [(loop, iteration + 1, {})]
            depth += 1
        self._open[depth:] = [(loop, 0, {}) for loop, _ in around[depth:]]
        if around:
            self._open[-1][2][item] = around[-1].part
        context = tuple((loop.label, iteration) for loop, iteration, _ in self._open)
        for depth, (_, part) in enumerate(around):
            if part != "test":
                self.entered.add(context[: depth + 1])
                self._open[depth][2].setdefault(item, part)
        return context

    @staticmethod
    def _repeats(item: Item, part: str, met: dict[Item, str], innermost: bool) -> bool:
        if part == "test" and any(earlier != "test" for earlier in met.values()):
            return True
        return innermost and item in met


def _marks(logic: ir.Logic, values: str) -> tuple[int | None, str]:
    """The outcome and marks of an evaluation in which the conditions that ran had these values."""
    rest, marks = iter(values), list[str]()

    def value_of(runs: bool) -> bool | None:
        marks.append(next(rest, "-") if runs else "-")
        return {"T": True, "F": False}.get(marks[-1])

    result = short_circuit(logic, value_of)
    text = "".join(marks)
    return (None, text) if result is None else (int(not result), text.replace("-", "?"))


def _number(datum: Datum) -> Value:
    return constant(datum.type, datum.value) if datum.type.kind in ("int", "float") else NULL


class Decoder:
    def __init__(self, probes: Probes, blind: list[str], reader: Reader) -> None:
        self.reader = reader
        self._outline = outline = probes.outline
        self._sites = [site for sites in probes.sites for site in sites]
        self._around = _loops_around(probes.function.body)
        self._steps: dict[str, Step] = {}
        self._throws = {
            f"s{index}"
            for index, statement in enumerate(outline.statements)
            if statement.text.replace("(", " ").split()[:1] in (["raise"], ["throw"], ["assert"])
        }
        self._refusals = {
            arm
            for node, arm in walk(probes.function.body, nested=True)
            if isinstance(node, ir.Throw) and arm and arm.decision.kind == "optional"
        }
        self.blind = frozenset(self._item(site) for site in blind)

    def _item(self, event: str) -> Item:
        index = int(event[1:].partition(":")[0])
        return (
            self._outline.statements[index] if event[0] == "s" else self._outline.decisions[index]
        )

    def _step(self, event: str, decision: ir.Decision) -> Step:
        if event not in self._steps:
            seen = event.partition(":")[2]
            if decision.logic is None:
                self._steps[event] = Step(decision, int(seen))
            else:
                values = "TF"[int(seen)] if event[0] == "o" else seen
                self._steps[event] = Step(decision, *_marks(decision.logic, values))
        return self._steps[event]

    def sighting(self, record: dict[str, Any]) -> ObservedCall:
        statements, steps, counter = set(), [], _Counter()
        blind, positions, earlier = set(self.blind), list[int](), Counter[Item]()
        for position, event in enumerate(record["events"] + record["later"]):
            item = self._item(event)
            ordered = position < len(record["events"])
            context: Context = (("later", 0),)
            if item not in self._around:  # as `symbolic/control/decisions.py` numbers them
                context = ((NESTED, earlier[item]),)
                earlier[item] += 1
            elif ordered:
                context = counter.context(item, self._around[item])
            if isinstance(item, ir.Statement):
                statements.add(item)
                continue
            positions.append(position)
            steps.append(self._step(event, item)._replace(context=context))
            if event[-1] == "?":
                blind.add(item)
        comparisons = [self._comparison(*each) for each in record["sides"]]
        near: set[Nearness | None] = {
            nearness(each.decision, each.position, _number(each.left), _number(each.right))
            for each in comparisons
            if self._outline.conditions[each.decision][each.position].sides
        }
        # An `orElseThrow` that finds nothing is as deliberate as a `throw`.
        refused = bool(steps) and steps[-1][:2] in self._refusals
        route = Route(
            frozenset(statements),
            tuple(steps),
            frozenset(counter.entered),
            whole=not record["later"],
            crashed=record["raised"] and record["last"] not in self._throws and not refused,
            near=frozenset(filter(None, near)),
        )
        line = self._item(record["last"]).span.line if record["last"] else 0
        before = tuple(map(self.reader.datum, record["before"] or ()))
        skips = []
        for events_before, number, trees in record["skips"]:
            site, first = self._sites[number], bisect_left(positions, events_before)
            decision = self._outline.decisions[site.decision]
            step = next(
                (n for n in range(first, len(steps)) if steps[n].decision is decision), None
            )
            if step is not None and positions[step] < len(record["events"]):
                variables = {name: self.reader.variable(name, tree) for name, tree in trees.items()}
                skips.append(Skip(step, site.position, variables))
        return ObservedCall(route, frozenset(blind), tuple(comparisons), tuple(skips), before, line)

    def _comparison(self, number: int, left: Any, right: Any) -> Operands:
        site = self._sites[number]
        decision = self._outline.decisions[site.decision]
        return Operands(decision, site.position, self.reader.datum(left), self.reader.datum(right))
