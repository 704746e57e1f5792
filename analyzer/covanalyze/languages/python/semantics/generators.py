"""Calling a generator function.

A concrete run makes a lazy generator (see `library/generators.py`). A search runs the body at once
for a `Consumer`, which is inexact but only proposes rows. The function under test always runs for
a consumer, which does exactly what its test does.
"""

import ast
from collections.abc import Iterable, Sequence
from functools import partial

from covanalyze.ir.data import Datum
from covanalyze.ir.types import Type
from covanalyze.languages.python import library
from covanalyze.languages.python.library import context_managers, coroutines, generators, iteration
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.program.types import ITERATOR
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.control.suspension import Frame
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.signals import PathEnded, Unsure
from covanalyze.symbolic.values import FALSE, NULL, Ref, Unmodelled, Value

# The local that holds the consumer of a body that is not run lazily.
CONSUMER = "$consumer"
_MOST_ITEMS = 100


class Consumer(Value):
    """Collects the items in a list. With a `limit`, it closes the generator once it has so many."""

    type = Type("code", "consumer")

    def __init__(self, m: Machine, limit: int | None = None) -> None:
        self.items = m.allocate(library.LIST, Items.of(()))
        self.limit = limit

    def parts(self) -> Iterable[Value]:
        return [self.items]

    def take(self, m: Machine, item: Value) -> None:
        if self.limit is not None and not m.proving:
            m.assume(terms.lt(m.read(self.items, Items).length, self.limit))
        library.call_method(m, self.items, "append", [item], {})
        if self.limit is not None and not m.proving:
            m.raise_if(terms.ge(m.read(self.items, Items).length, self.limit), "GeneratorExit")

    def take_all(self, m: Machine, iterable: Value) -> Value:
        """For `yield from`, whose value it gives."""
        if not m.concrete:
            library.call_method(m, self.items, "extend", [iterable], {})
            return m.unknown("the value of yield from", raises=(), pure=True)
        iterator = library.new_iterator(m, iterable)
        while iterator.type is iteration.GENERATOR:
            yielded, value = generators.resume(m, iterator)
            if not yielded:
                return value
            self.take(m, value)
        while (step := iteration.advance(m, iterator, 0)) and m.settle(step[0]):
            m.spend(1)
            self.take(m, step[1])
        return NULL if library.owns(iterable) else m.unknown("yield from", raises=(), pure=True)

    def result(self, m: Machine, returned: Value) -> Value:
        return self.items


class Draining(Consumer):
    """`list(…)` around a function that returns an iterator."""

    def result(self, m: Machine, returned: Value) -> Value:
        if m.proving:
            return m.unknown("iteration", [returned])
        self.take_all(m, returned)
        return self.items


class WithBlock(Consumer):
    """A `with` whose block does nothing, or raises `error`. Its result is the value of `as`."""

    def __init__(self, m: Machine, error: Value) -> None:
        super().__init__(m)
        self._error = error

    def take(self, m: Machine, item: Value) -> None:
        def block(error: Value) -> None:
            if error.type.kind == "raise":
                m.throw(m.language.exception(m, error.type.name, None), implicit=False)

        super().take(m, item)
        if not m.proving:
            m.assume(terms.eq(m.read(self.items, Items).length, 1))
            m.split(self._error, block)

    def take_all(self, m: Machine, iterable: Value) -> Value:
        raise Unmodelled("yield from in a context manager")

    def result(self, m: Machine, returned: Value) -> Value:
        if m.proving:
            return self.items
        m.raise_if(terms.eq(m.read(self.items, Items).length, 0), "RuntimeError")
        return library.get_item(m, self.items, library.constant(0))


def _consumer(m: Machine) -> Consumer | None:
    held = m.state.locals.get(CONSUMER)
    return held if isinstance(held, Consumer) else None


def eagerly(m: Machine, value: Value) -> Value:
    """A `yield` that does not suspend. A proof allows for anything to happen at it."""
    consumer, result = _consumer(m), NULL
    if isinstance(value, generators.Delegation) and consumer and not m.proving:
        return consumer.take_all(m, value.iterator)
    if consumer and not isinstance(value, generators.Delegation):
        consumer.take(m, value)
    elif not m.proving:
        raise Unmodelled("a yield inside a condition")
    return m.unknown("yield", [value, consumer or NULL]) if m.proving else result


def delegation(m: Machine, iterable: Value) -> Value:
    """The operand of `yield from`."""
    lazily = m.concrete and _consumer(m) is None
    return generators.Delegation(library.new_iterator(m, iterable) if lazily else iterable)


def returning(m: Machine, value: Value) -> Value:
    """What a body gives for `return value`."""
    return consumer.result(m, value) if (consumer := _consumer(m)) else value


def is_closing(m: Machine, error: Value) -> Value:
    """Whether this exception leaves the body because the consumer has had enough. Any other that
    leaves it then is only printed, so it makes no row."""
    consumer = _consumer(m)
    if consumer is None or consumer.limit is None or m.proving:
        return FALSE
    full = terms.ge(m.read(consumer.items, Items).length, consumer.limit)
    is_exit = library.instance_of(m, error, library.builtin("GeneratorExit") or NULL)
    m.assume(terms.implies(full, library.kinds.term_of(is_exit)))
    return library.kinds.boolean(full)


def start(m: Machine, callee: Closure, bound: Sequence[Value]) -> Value:
    function = callee.function
    assert isinstance(function, Def)
    if m.proving:
        nodes = function.scope.nodes
        if any(isinstance(each, ast.Try | ast.With) for each in nodes):  # run when it is dropped
            m.finalizable.append(callee)
        raise Unmodelled(f"the generator {function.name}")
    if m.concrete:
        held = callee.captured | dict(zip(function.locals_in, bound, strict=True))
        made = generators.lazy(m, Frame(function, held))
    else:
        consumer = Consumer(m, iteration.SEARCHED_ITEMS // 2 if function.is_endless else None)
        run = partial(m.call, function, bound, callee.captured | {CONSUMER: consumer})
        if function.is_endless:
            library.exceptions.recovering(m, run, GeneratorExit, NULL)
        else:
            run()
        made = iteration.over(m, consumer.items, iteration.GENERATOR)
    if function.is_context_manager:
        return context_managers.manager(m, made, function.is_async)
    return coroutines.async_generator(m, made) if function.is_async else made


def remaining(m: Machine, iterator: Ref) -> Datum:
    """An iterator as a result: the items that it has left, if getting them changes nothing."""
    saved = m.state, m.throws, m.supplier, m.printed, m.finalizable
    m.state, m.throws, m.supplier, m.printed, m.finalizable = m.state.fork(), [], None, [], []
    try:
        items: list[Value] = []
        while (step := iteration.advance(m, iterator, 0))[0] is True and len(items) <= _MOST_ITEMS:
            items.append(step[1])
        changed = (
            ref for ref, cell in m.state.heap.items() if saved[0].cell(ref) not in (None, cell)
        )
        if step[0] is not False or m.printed or not all(map(iteration.is_iterator, changed)):
            raise Unmodelled("an iterator as a result")
        listed = Datum(library.LIST, items=tuple(snapshot(m, each) for each in items))
    except (PathEnded, Unsure):
        raise Unmodelled("an iterator as a result") from None
    finally:
        m.state, m.throws, m.supplier, m.printed, m.finalizable = saved
    return Datum(ITERATOR, items=(listed,))
