"""The statements, decisions and conditions in a body."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from covanalyze.ir import nodes as ir


class Arm(NamedTuple):
    decision: ir.Decision
    outcome: int


Part: TypeAlias = tuple[ir.Stmt, Arm | None]


def conditions(logic: ir.Logic | None) -> list[ir.Condition]:
    if logic is None:
        return []
    if isinstance(logic, ir.Condition):
        return [logic]
    operands = [logic.operand] if isinstance(logic, ir.Not) else logic.operands
    return [leaf for operand in operands for leaf in conditions(operand)]


def outcome_count(decision: ir.Decision) -> int:
    return 2 if decision.logic else len(decision.labels) + (decision.kind == "try")


def _under(body: ir.Body, decision: ir.Decision | None = None, outcome: int = 0) -> list[Part]:
    return [(node, Arm(decision, outcome) if decision else None) for node in body]


def decision_of(test: ir.Expr | None) -> ir.Decision | None:
    return test.decision if isinstance(test, ir.Decide) else None


def parts(node: ir.Stmt) -> list[Part]:
    """What is directly inside `node`, each with the outcome that alone leads to it, if one does.

    That leaves out the body of a nested function, which does not run where it stands.
    """
    match node:
        case ir.Op(args=args):
            return _under(args)
        case ir.Nested(captured=captured, args=args):
            return _under((*captured, *args))
        case ir.Store(value=value) | ir.Throw(value=value) | ir.Yield(value=value):
            return [(value, None)]
        case ir.Return(value=result) if result is not None:
            return [(result, None)]
        case ir.Decide(decision):
            return [(leaf.test, None) for leaf in conditions(decision.logic)]
        case ir.Choose(test, a, b):
            return parts(ir.If(test, (a,), (b,)))
        case ir.If(test, if_true, if_false):
            owner = decision_of(test)
            return [(test, None), *_under(if_true, owner, 0), *_under(if_false, owner, 1)]
        case ir.Do(body, last):
            return _under((*body, last))
        case ir.Labelled(body=body):
            return _under(body)
        case ir.Loop():
            owner = decision_of(node.test)
            inside = _under(node.body + node.step, owner if node.test_first else None)
            head = _under((node.test,) if node.test else ())
            return [*head, *inside, *_under(node.orelse, owner, 1)]
        case ir.Switch():
            found = _under(tuple(case.test for case in node.cases if case.test))
            for index, arm in enumerate(node.arms):
                ways = [number for number, case in enumerate(node.cases) if case.arm == index]
                found += _under(arm, node.decision, ways[0]) if len(ways) == 1 else _under(arm)
            return found
        case ir.Try():
            found = _under(node.body)
            for index, handler in enumerate(node.handlers):
                found += [(handler.test, None), *_under(handler.body, node.decision, index)]
            return found + _under(node.orelse + node.cleanup)
    return []


def walk(body: ir.Body, nested: bool = False) -> Iterator[Part]:
    """Every node, parents first, with the nearest outcome that encloses it. With `nested`, those
    of nested functions too."""
    stack = _under(body)[::-1]
    while stack:
        node, arm = stack.pop()
        yield node, arm
        stack += [(inner, own or arm) for inner, own in reversed(parts(node))]
        if nested and isinstance(node, ir.Nested):
            stack += [(inner, arm) for inner in reversed(node.function.body)]


class Outline:
    """The statements and decisions of a body and its nested functions, in source order, and what
    encloses each."""

    def __init__(self, body: ir.Body) -> None:
        self.enclosing: dict[ir.Statement | ir.Decision, Arm | None] = {}
        for node, arm in walk(body, nested=True):
            if isinstance(node, ir.Mark):
                self.enclosing.setdefault(node.statement, arm)
            elif isinstance(node, ir.Decide | ir.Switch | ir.Try) and node.decision:
                self.enclosing.setdefault(node.decision, arm)
        ordered = sorted(self.enclosing, key=lambda item: item.span.start)
        self.statements = [item for item in ordered if isinstance(item, ir.Statement)]
        self.decisions = [item for item in ordered if isinstance(item, ir.Decision)]
        self.conditions = {decision: conditions(decision.logic) for decision in self.decisions}
