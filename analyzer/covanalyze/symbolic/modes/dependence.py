"""Which parts of a row's inputs each decision depends on, as one concrete run shows it.

A row for a service may have a hundred parts, of which a decision depends on two or three. The
answer only steers the search, so it is allowed to be rough: a call depends on all that it touches.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Given
from covanalyze.ir.program import Function
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine, Semantics, Supplier
from covanalyze.symbolic.refinement import Replacement, Source
from covanalyze.symbolic.values import Ref, Value

# A value remembers only so many of the latest things that went into it.
_MOST = 40


class Part(NamedTuple):
    """A place in a row, as `Source` has it. If it `is_whole`, the places inside it count too."""

    root: int | Given
    steps: tuple[int, ...] = ()
    is_whole: bool = False


class Hint(NamedTuple):
    seen: object
    wanted: object


Influence: TypeAlias = Part | Replacement | Hint


def _latest(influences: Iterable[Influence]) -> list[Influence]:
    return list(dict.fromkeys(reversed(list(influences))))[:_MOST][::-1]


def _part(source: Source) -> Part:
    """An object of the user's is read field by field. Anything else is taken whole."""
    cls = source.datum.type.cls
    is_opened = (
        source.datum.factory and cls is not None and any(name[0] != "$" for name in cls.fields)
    )
    return Part(source.root, source.steps, not is_opened)


class _Supplier:
    def __init__(self, inner: Supplier, log: list[Influence]) -> None:
        self._inner = inner
        self._log = log
        self.stubs = inner.stubs
        self.is_open = inner.is_open

    def given(self, m: Machine, given: Given) -> Value:
        value = self._inner.given(m, given)
        source = m.findings.sources.get(value)
        self._log.append(_part(source) if source and source.root == given else Part(given))
        return value


def _load(m: Any, node: ir.Load) -> Value:
    value = Interpreter.rules[ir.Load](m, node)
    if m.recording:
        m.log += m.of_locals.get(node.name, ())
        m.touch(value)
    return value


def _store(m: Any, node: ir.Store) -> Value:
    start = len(m.log)
    value = Interpreter.rules[ir.Store](m, node)
    if m.recording:
        # A constant is assigned because of where control has gone.
        m.of_locals[node.name] = _latest(m.log[start:]) or m.last_test
    return value


def _op(m: Any, node: ir.Op) -> Value:
    if not m.recording:
        return Interpreter.rules[ir.Op](m, node)
    start = len(m.log)
    try:
        value = Interpreter.rules[ir.Op](m, node)
    finally:
        m.catch_up()
    m.touch(value)
    # It may have stored any of that in the object that it was applied to.
    first = node.args[0] if len(node.args) > 1 else None
    held = m.state.locals.get(first.name) if isinstance(first, ir.Load) else None
    if isinstance(held, Ref) and held not in m.findings.sources:
        m.of_objects[held] = _latest([*m.last_test, *m.log[start:]])
    return value


def _decide(m: Any, node: ir.Decide) -> Value:
    start, is_own = len(m.log), m.recording
    value = Interpreter.rules[ir.Decide](m, node)
    if is_own:
        m.tested(node.decision, start)
    return value


def _switch(m: Any, node: ir.Switch) -> Value:
    if m.recording:
        m.open_switch = node.decision, len(m.log)
    try:
        return Interpreter.rules[ir.Switch](m, node)
    finally:
        m.close_switch()


def _try(m: Any, node: ir.Try) -> Value:
    start, is_own = len(m.log), m.recording
    try:
        return Interpreter.rules[ir.Try](m, node)
    finally:
        if is_own and node.decision:
            m.of_decisions[node.decision] = _latest(m.log[start:])


def _mark(m: Any, node: ir.Mark) -> Value:
    if m.recording:
        m.close_switch()
        m.statement_start = len(m.log)
    return Interpreter.rules[ir.Mark](m, node)


class Tracer(Interpreter):
    """A concrete run that logs each influence as it meets it. What an expression depends on is
    then the stretch of the log that was written while it was evaluated."""

    rules: Mapping[type, Callable[[Machine, Any], Value]] = {
        **Interpreter.rules,
        ir.Load: _load,
        ir.Store: _store,
        ir.Op: _op,
        ir.Decide: _decide,
        ir.Switch: _switch,
        ir.Try: _try,
        ir.Mark: _mark,
    }

    def __init__(
        self, language: Semantics, limits: Limits, supplier: Supplier, parameters: Iterable[str]
    ) -> None:
        self.log: list[Influence] = []
        super().__init__(language, "concrete", limits, _Supplier(supplier, self.log))
        self.of_locals: dict[str, list[Influence]] = {
            name: [Part(index)] for index, name in enumerate(parameters)
        }
        self.of_objects: dict[Value, list[Influence]] = {}
        self.of_decisions: dict[ir.Decision, list[Influence]] = {}
        self.last_test: list[Influence] = []
        self.open_switch: tuple[ir.Decision, int] | None = None
        self.statement_start = 0
        self._alternatives = 0

    @property
    def of_ending(self) -> list[Influence]:
        """What the last statement that the run began depends on."""
        return _latest(self.log[self.statement_start :])

    def call(
        self,
        function: Function,
        arguments: Sequence[Value],
        captured: dict[str, Value] | None = None,
    ) -> Value:
        """A recorded callee's parameters depend on what the statement that calls it does."""
        if function is not self.limits.callee:
            return super().call(function, arguments, captured)
        outer = self.of_locals, self.statement_start
        self.of_locals = dict.fromkeys(function.locals_in, self.of_ending)
        try:
            result = super().call(function, arguments, captured)
            self.statement_start = outer[1]  # a run that goes wrong in the callee ends there
            return result
        finally:
            self.of_locals = outer[0]

    def touch(self, value: Value) -> None:
        self.log += self.of_objects.get(value, ())
        if value.type.kind != "none" and (source := self.findings.sources.get(value)):
            self.log.append(_part(source))

    def catch_up(self) -> None:
        self.log += self.findings.alternatives[self._alternatives :]
        self._alternatives = len(self.findings.alternatives)

    def tested(self, decision: ir.Decision, start: int) -> None:
        self.last_test = _latest(self.log[start:])
        self.of_decisions[decision] = _latest(
            [*self.of_decisions.get(decision, ()), *self.last_test]
        )

    def close_switch(self) -> None:
        if self.open_switch:
            self.tested(*self.open_switch)
        self.open_switch = None

    def suggest(self, seen: object, wanted: object) -> None:
        before, self.hints = self.hints, {}
        super().suggest(seen, wanted)
        self.log += [Hint(*each) for each in self.hints]
        self.hints = before

    def field(self, ref: Ref, name: str) -> Value:
        value = super().field(ref, name)
        if source := self.findings.sources.get(ref):
            setting = self.findings.for_fields.get((ref, name))
            self.log += [setting] if setting else []
            if not setting or (isinstance(value, Ref) and value not in self.findings.openings):
                self.log += self.origins_of(source, name, value)
        return value

    def origins_of(self, holder: Source, name: str, value: Value) -> Iterator[Part]:
        """The factory may have stored a copy of its argument, or something computed from it."""
        if value.type.kind != "none" and (source := self.findings.sources.get(value)):
            yield _part(source)
        elif factory := holder.datum.factory:
            names = [each.name for each in factory.parameters]
            indexes = [names.index(name)] if name in names else range(len(names))
            yield from (Part(holder.root, (*holder.steps, at), True) for at in indexes)
