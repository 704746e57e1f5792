"""Running a body that stops at each `Yield` and goes on later. Only a concrete run does that.

The interpreter keeps its place on Python's own stack, which cannot be saved. So the nodes around a
`Yield` have a second set of rules here. As a yield unwinds them, each adds to a *trail* how far it
has got. To resume, they are entered again and each takes its entry back. A `Frame` never changes,
so it can lie in a heap that is forked.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function, Unsupported
from covanalyze.ir.types import Type
from covanalyze.ir.walk import parts
from covanalyze.symbolic.control import calls, decisions, running
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import Arrival
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.values import NULL, Value

_Result = TypeVar("_Result")
_END, _THROW = ("end", ""), ("throw", "")


class Frame(Value):
    """An activation at rest. It has yielded `item` at the node `at`, or has not begun."""

    __slots__ = ("at", "function", "item", "locals", "trail")
    type = Type("code", "a suspended generator")

    def __init__(
        self,
        function: Function,
        locals: dict[str, Value],
        trail: Sequence[object] = (),
        at: ir.Yield | None = None,
        item: Value = NULL,
    ) -> None:
        self.function = function
        self.locals = locals
        self.trail = trail
        self.at = at
        self.item = item

    def parts(self) -> Iterable[Value]:
        return [*self.locals.values(), self.item]


class Again(Value):
    """For `receive` to give: suspend at the same yield once more, with this item."""

    __slots__ = ("item",)

    def __init__(self, item: Value) -> None:
        self.item = item


def resume(m: Machine, frame: Frame, receive: Callable[[], Value]) -> Value:
    """Go on to the next yield, which gives a new `Frame`, or else give what the body returns.

    `receive` gives the value of the yield at which it stands, or throws there.
    """
    m.spend(2)
    try:
        body = frame.function.body
    except Unsupported as error:
        return m.unknown(f"{frame.function.name}: {error.what}", [frame])
    if len(m.stack) > m.limits.depth:
        return m.unknown(f"{frame.function.name}()", [frame])

    def run() -> Value:
        try:
            _Run(m, frame.trail, receive).sequence(body)
        except _Suspended as stop:
            return Frame(frame.function, m.state.locals, stop.trail, stop.at, stop.item)
        return NULL

    return calls.activate(m, frame.function, frame.locals.copy(), run)


class _Suspended(Exception):
    def __init__(self, at: ir.Yield, item: Value) -> None:
        self.at = at
        self.item = item
        self.trail: list[object] = []


class _Leaving(NamedTuple):
    """Where control goes after a `finally` block: a jump's target, `_THROW` or `_END`."""

    target: tuple[str, str]
    value: Value = NULL


@lru_cache(maxsize=4096)
def _yields(node: ir.Stmt) -> bool:
    return isinstance(node, ir.Yield) or any(_yields(inner) for inner, _ in parts(node))


class _Run:
    """A yield inside a test has no rule here. It is run as one that cannot suspend."""

    def __init__(self, m: Machine, trail: Sequence[object], receive: Callable[[], Value]) -> None:
        self.m = m
        self._trail = list(trail)
        self._receive = receive

    def _recall(self) -> Any:
        """How far the node that is being entered had got. None if it starts afresh."""
        return self._trail.pop() if self._trail else None

    def _at(self, place: object, action: Callable[..., _Result], *args: Any) -> _Result:
        try:
            return action(*args)
        except _Suspended as stop:
            stop.trail.append(place)
            raise

    def _holds(self, test: ir.Expr) -> bool:
        return bool(self.m.settle(running.truth(self.m, test)))

    def _lands(self, kind: str, label: str) -> bool:
        """Whether the path that has just ended was jumping there. If so, it goes on."""
        arrivals = self.m.jumps.pop((kind, label), None)
        if arrivals:
            self.m.resume(arrivals)
        return bool(arrivals)

    def sequence(self, nodes: Sequence[ir.Stmt]) -> tuple[Value, ...]:
        done: tuple[Value, ...] = self._recall() or ()
        for node in nodes[len(done) :]:
            done += (self._at(done, self._node, node),)
        return done

    def _node(self, node: ir.Stmt) -> Value:
        m = self.m
        if not _yields(node):
            return running.evaluate(m, node)
        match node:
            case ir.Yield(value):
                got = (
                    self._receive() if self._recall() else Again(self._at(False, self._node, value))
                )
                if not isinstance(got, Again):
                    return got
                stop = _Suspended(node, got.item)
                stop.trail.append(True)
                raise stop
            case ir.Op(args=args) | ir.Nested(args=args):
                node = replace(node, args=tuple(map(ir.Const, self.sequence(args))))
            case ir.Store(value=value) | ir.Throw(value=value) | ir.Return(value=value) if value:
                node = replace(node, value=ir.Const(self._node(value)))
            case ir.Do(body, result):
                return self.sequence((*body, result))[-1]
            case ir.Choose(test, if_true, if_false):
                return self._either(test, (if_true,), (if_false,))[0]
            case ir.If(test, if_true, if_false):
                self._either(test, if_true, if_false)
                return NULL
            case ir.Labelled() | ir.Loop():
                return self._until_break(node)
            case ir.Switch():
                return self._switch(node)
            case ir.Try():
                return self._try(node)
        return running.evaluate(m, node)

    def _either(self, test: ir.Expr, if_true: ir.Body, if_false: ir.Body) -> tuple[Value, ...]:
        if (side := self._recall()) is None:
            side = self._holds(test)
        return self._at(side, self.sequence, if_true if side else if_false)

    def _until_break(self, node: ir.Labelled | ir.Loop) -> Value:
        try:
            if isinstance(node, ir.Loop):
                self._loop(node)
            else:
                self.sequence(node.body)
        except PathEnded:
            if not self._lands("break", node.label):
                raise
        return NULL

    def _loop(self, node: ir.Loop) -> None:
        place = self._recall() or (None if node.test_first else "body")
        while place == "body" or (not place and (node.test is None or self._holds(node.test))):
            place = None
            self.m.spend(1)
            try:
                self._at("body", self.sequence, node.body)
            except PathEnded:
                if not self._lands("continue", node.label):
                    raise
            running.execute(self.m, node.step)
        self._at("else", self.sequence, node.orelse)

    def _switch(self, node: ir.Switch) -> Value:
        if (arm := self._recall()) is None:
            entering, unmatched = decisions.arms_entered(self.m, node)
            arm = self._taken([*entering, unmatched])
        bodies = node.arms[arm : None if node.falls_through else arm + 1]
        self._at(arm, self.sequence, sum(bodies, ()))
        return NULL

    def _taken(self, ways: Sequence[list[Arrival]]) -> int:
        """Go on along the one way that has a path, and give its index."""
        self.m.resume([arrival for way in ways for arrival in way])
        return next(index for index, way in enumerate(ways) if way)

    def _guarded(
        self, names: tuple[str, ...], action: Callable[[], object]
    ) -> tuple[list[Arrival], list[Arrival]]:
        """The path if it comes out at the end of `action`, and the path if it throws."""
        m = self.m
        outer, m.throws = m.throws, []
        m.catching.append(names)
        try:
            action()
            return [(m.state, NULL)], []
        except PathEnded:
            return [], m.throws
        finally:
            m.catching.pop()
            m.throws = outer

    def _try(self, node: ir.Try) -> Value:
        m = self.m
        if not node.cleanup:
            self._handled(node)
            return NULL
        if (leaving := self._recall()) is None:
            ends, thrown = self._guarded((), partial(self._at, None, self._handled, node))
            ways = {_END: ends, _THROW: thrown, **m.jumps}
            m.jumps.clear()
            target = [*ways][self._taken([*ways.values()])]
            leaving = _Leaving(target, ways[target][0][1])
        self._at(leaving, self.sequence, node.cleanup)
        if leaving.target == _END:
            return NULL
        waiting = m.throws if leaving.target == _THROW else m.jumps.setdefault(leaving.target, [])
        waiting.append((m.state, leaving.value))
        raise PathEnded

    def _handled(self, node: ir.Try) -> None:
        """All but the `finally` block. `arm` is a handler's index, or one more for `else`."""
        m = self.m
        if (arm := self._recall()) is None:
            names = tuple(name for handler in node.handlers for name in handler.names)
            passed, thrown = self._guarded(names, partial(self._at, None, self.sequence, node.body))
            jumping = [arrival for arrivals in m.jumps.values() for arrival in arrivals]
            arm = self._taken(
                [*decisions.handlers_entered(m, node, thrown, passed + jumping), passed]
            )
        bodies = [*(handler.body for handler in node.handlers), node.orelse]
        self._at(arm, self.sequence, bodies[arm])
