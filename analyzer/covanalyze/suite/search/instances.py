"""An object between two calls, and the concrete evaluation of one call on it.

Both `states` and the search for a row's set-up calls explore a class with these.
"""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from covanalyze.ir.data import Cause, Datum, Given, Inputs
from covanalyze.ir.program import Function, Unsupported
from covanalyze.ir.types import Type
from covanalyze.languages.language import Language
from covanalyze.symbolic.cells import Cell, Entries, Fields, Items
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine
from covanalyze.symbolic.modes import entry, loading
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.unknowns import Unknowns
from covanalyze.symbolic.values import Bool, Float, Int, Mock, Ref, Str, Tuple, Unmodelled, Value

_LIMITS = Limits(steps=30_000)
# Calls that differ from run to run but do no harm, so that a test may leave them unstubbed.
_CLOCK = re.compile(
    r"((datetime\.)?date(time)?\.(now|utcnow|today)|time\.(time|monotonic)|(uuid\.)?uuid4"
    r"|(Instant|(Local|Zoned|Offset)(Date|Time|DateTime))\.now|new Date"
    r"|System\.(currentTimeMillis|nanoTime)|UUID\.randomUUID)\(\)( #\d+)?"
)


class Contents:
    """All that a value reaches. Equal `key`s mean that no code can tell two values apart."""

    def __init__(self, value: Value, heap: Mapping[Ref, Cell]) -> None:
        self.cells: dict[Ref, Cell] = {}
        numbers: dict[Ref, int] = {}
        key: list[Hashable] = []
        stack = [value]
        while stack:
            value = stack.pop()
            if not isinstance(value, Ref):
                key.append(_own_part(value))
                stack += value.parts()
            elif value.shared or (cell := heap.get(value) or value.initial) is None:
                key.append(value)
            elif value in numbers:
                key.append(numbers[value])
            else:
                numbers[value], self.cells[value] = len(numbers), cell
                key.append((value.type.name, _shape(cell)))
                stack += cell.parts()
        self.key = tuple(key)


def _own_part(value: Value) -> Hashable:
    if isinstance(value, Bool | Int | Float):
        return value.type.name, value.term if isinstance(value.term, Node) else repr(value.term)
    if isinstance(value, Str) and value.text is not None:
        return value.type.name, value.text
    if isinstance(value, Tuple):
        return value.type.name, _shape(value.items)
    return ("mock", value.path) if isinstance(value, Mock) else value


def _shape(cell: Cell) -> Hashable:
    if cell.rest is not None:
        return cell
    if isinstance(cell, Items):
        return cell.length
    if isinstance(cell, Entries):
        return tuple(each.present for each in cell.entries)
    return tuple(cell.known)


class Instance:
    def __init__(self, ref: Ref, heap: Mapping[Ref, Cell]) -> None:
        self.ref = ref
        contents = Contents(ref, heap)
        self.heap, self.key = contents.cells, contents.key

    @cached_property
    def fields(self) -> Mapping[str, Value]:
        cell = self.heap.get(self.ref)
        return cell.known if isinstance(cell, Fields) else {}


@dataclass(frozen=True)
class CallResult:
    """What a call did. `inputs` has just the givens that it used.

    It raised `error`, or else returned `value`, which is None if there is none or it is not known.
    """

    inputs: Inputs
    after: Instance
    state: Datum
    value: Datum | None = None
    error: Type | None = None
    # Whether the language raised the error, and not a statement of the user's.
    implicit: bool = False
    wrote: bool = False
    # The object's fields that it read, or looked for.
    read: frozenset[str] = frozenset()
    hints: Sequence[tuple[object, object]] = ()
    # How each condition came out, in callees too.
    route: frozenset[tuple[object, object]] = frozenset()
    # What stubs gave, call by call.
    answers: Sequence[tuple[Given, Datum]] = ()
    steps: int = 0

    @property
    def raised(self) -> str | None:
        return self.error.name if self.error else None


def is_clock(given: Given) -> bool:
    return given.kind == "stub" and bool(_CLOCK.fullmatch(given.name))


class _Supplier(loading.RowSupplier):
    def __init__(self, inputs: Inputs, real_clock: bool) -> None:
        super().__init__(dict(inputs.given), is_open=True)
        self._real_clock = real_clock
        self.answers: list[tuple[Given, Datum]] = []

    def stubs(self, name: str) -> bool:
        return bool(_CLOCK.fullmatch(name)) or super().stubs(name)

    def given(self, m: Machine, given: Given) -> Value:
        if self._real_clock and is_clock(given) and given in self.offered:
            cause = Cause("stub", given.name, m.line)
            return m.unknowns.fresh(self.offered[given].type, m.unknowns.name(cause))
        value = super().given(m, given)
        self.answers += [(given, self.used[given])] * (given.kind == "stub")
        return value


class _Onward(Unknowns):
    """Numbers on from earlier calls, whose unknowns the object may still hold."""

    def __init__(self, machine: Machine, count: int) -> None:
        super().__init__(machine)
        self._count = count


class Evaluator:
    """Each call stands alone: it has its own stubs, and sets any global that it depends on.

    `state` reads from an object the part that the caller is interested in.
    """

    def __init__(
        self,
        language: Language,
        receiver: str,
        state: Callable[[Machine, Ref], Datum],
        limits: Limits = _LIMITS,
    ) -> None:
        self.language = language
        self.receiver = receiver
        self._state = state
        self._limits = limits
        self.steps = 0
        # Whether the time is left unknown, instead of being what the inputs say.
        self.real_clock = False
        self._count = 0
        self._causes: dict[str, Cause] = {}

    def construct(self, inputs: Inputs) -> CallResult | Cause:
        """The one argument is the object, as a call of its constructor."""
        return self._evaluate(None, None, inputs)

    def call(self, instance: Instance, method: Function, inputs: Inputs) -> CallResult | Cause:
        """The arguments come without the receiver."""
        return self._evaluate(instance, method, inputs)

    def _evaluate(
        self, instance: Instance | None, method: Function | None, inputs: Inputs
    ) -> CallResult | Cause:
        supplier = _Supplier(inputs, self.real_clock)
        m = Interpreter(self.language, "concrete", self._limits, supplier)
        m.unknowns, m.trace.causes = _Onward(m, self._count), self._causes
        try:
            if instance and method:
                return self._called(m, instance, method, inputs, supplier)
            made = loading.load(m, inputs.arguments[0], self.receiver)
            if not isinstance(made, Ref):
                raise Unmodelled(inputs.arguments[0].type.name)
            used = Inputs(inputs.arguments, tuple(supplier.used.items()))
            instance = Instance(made, m.state.heap)
            return CallResult(used, instance, self._state(m, made), answers=supplier.answers)
        except Unsure as stop:
            return stop.cause
        except Unsupported as stop:
            return Cause("unsupported", stop.what, stop.line)
        except Unmodelled as stop:
            return Cause("unmodelled", str(stop) or self.receiver, m.line)
        except (Exhausted, RecursionError):
            return Cause("size", "", m.line)
        except PathEnded:
            return Cause("inputs", "", m.line)
        finally:
            self.steps += m.steps + 20 + (len(instance.key) if instance else 0)
            self._count = m.unknowns.number()

    def _called(
        self,
        m: Machine,
        before: Instance,
        method: Function,
        inputs: Inputs,
        supplier: _Supplier,
    ) -> CallResult:
        m.state.heap.update(before.heap)
        receiver, *parameters = method.parameters
        arguments: dict[str, Value] = {receiver.name: before.ref}
        for each, datum in zip(parameters, inputs.arguments, strict=True):
            arguments[each.name] = loading.load(m, datum, each.name, each)
        entry.start(m, method, arguments, ())
        entry.run_body(m, method)
        if len(m.trace.exits) != 1:
            raise PathEnded
        _, value, origin = m.trace.exits[0]
        if origin and not isinstance(value, Ref):
            raise Unmodelled("the exception raised")
        read = frozenset(name for ref, name in m.fields_used if ref is before.ref)
        return CallResult(
            Inputs(inputs.arguments, tuple(supplier.used.items())),
            Instance(before.ref, m.state.heap),
            self._state(m, before.ref),
            value=None if origin or method.returns is None else _known(m, value),
            error=value.type if origin else None,
            implicit=bool(origin and origin.implicit),
            wrote=any(m.state.cell(ref) is not cell for ref, cell in before.heap.items()),
            read=read,
            hints=list(m.hints),
            route=frozenset(m.explored),
            answers=supplier.answers,
            steps=m.steps,
        )


def _known(m: Machine, value: Value) -> Datum | None:
    try:
        return snapshot(m, value)
    except Unmodelled:
        return None
