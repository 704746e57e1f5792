"""Coroutines, asynchronous generators, and the parts of `asyncio` whose order is certain.

A row has one task, and nothing that it awaits really waits. So a coroutine is a call that has been
put off, and `await` makes that call. Where another task could get a turn, the run stops.
"""

from collections.abc import Callable
from functools import partial
from types import AsyncGeneratorType, CoroutineType

from covanalyze.ir.types import Type
from covanalyze.languages.python.library import (
    comparing,
    cursors,
    exceptions,
    generators,
    iteration,
    protocols,
)
from covanalyze.languages.python.library.calls import LibraryClosure
from covanalyze.languages.python.library.kinds import (
    LIST,
    Made,
    class_of,
    is_opaque,
    is_ref,
    owns,
    scalar,
    term_of,
    type_for,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.values import FALSE, NULL, Ref, Unmodelled, Value, options

COROUTINE = type_for(CoroutineType, "object")
ASYNC_GENERATOR = type_for(AsyncGeneratorType, "object")


class _Task(Made):
    """One that `gather` has scheduled. It is among the machine's `finalizable` until it starts,
    since it would run at a time that no row follows."""

    type = Type("code", "a task")


def coroutine(m: Machine, run: Callable[[Machine], Value], *held: Value) -> Value:
    """`held` are the values that `run` can reach."""
    return m.allocate(COROUTINE, Fields({"$call": LibraryClosure(lambda m, *_: run(m), *held)}))


def is_coroutine(value: Value) -> bool:
    return any(one.type is COROUTINE for _, one in options(value))


def awaited(m: Machine, value: Value) -> Value:
    def run(one: Value) -> Value:
        if not isinstance(one, Ref) or one.type is not COROUTINE:
            raise Unmodelled("await")
        call = m.field(one, "$call")
        m.set_field(one, "$call", NULL)
        return m.split(call, start)

    def start(call: Value) -> Value:
        return call.run(m, (), {}) if isinstance(call, LibraryClosure) else m.fail("RuntimeError")

    return m.split(value, run)


def completed(m: Machine, result: Value) -> Value:
    """`await` of a call's result. A stub, or a call that was followed at once, has completed."""
    if not is_coroutine(result):
        return result
    return m.split(result, lambda one: awaited(m, one) if is_coroutine(one) else one)


def give_way(m: Machine) -> None:
    """The running task really waits here, so any other could run."""
    if any(isinstance(each, _Task) for each in m.finalizable):
        m.finalizable[:] = [each for each in m.finalizable if not isinstance(each, _Task)]
        raise Unmodelled("the order in which tasks run")


@model("coroutine.close")
def _close(m: Machine, unstarted: Ref, /) -> None:
    m.set_field(unstarted, "$call", NULL)


@model("asyncio.run")
def _run(m: Machine, main: Value) -> Value:
    if any(getattr(each, "is_async", False) for each in m.stack):
        raise Unmodelled("asyncio.run() in a running loop")
    return awaited(m, main)


@model("asyncio.wait_for")
def _wait_for(m: Machine, fut: Value, timeout: Value) -> Value:
    seconds = scalar(timeout)
    if not is_coroutine(fut) or not (
        seconds is None or (type(seconds) in (int, float) and seconds > 0)
    ):
        raise Unmodelled("asyncio.wait_for()")

    def wait(m: Machine) -> Value:
        give_way(m)
        task = _schedule(m)  # a real wait inside might outlast the timeout
        try:
            return awaited(m, fut)
        finally:
            _start(m, task)

    return coroutine(m, wait, fut)


def _schedule(m: Machine) -> _Task:
    m.effect()
    task = _Task()
    m.finalizable += [task] if m.concrete else []
    return task


def _start(m: Machine, task: _Task) -> None:
    if task in m.finalizable:
        m.finalizable.remove(task)


@model("asyncio.gather")
def _gather(m: Machine, /, *calls: Value, return_exceptions: Value = FALSE) -> Value:
    """As long as none of them really waits, each runs to its end in turn, even after a failure."""
    in_loop = any(getattr(each, "is_async", False) for each in m.stack)
    if not (in_loop and all(map(is_coroutine, calls))) or len({*calls}) < len(calls):
        raise Unmodelled("asyncio.gather()")
    give_way(m)
    keeps_errors = m.settle(term_of(comparing.truth(m, return_exceptions))) is True
    tasks = [_schedule(m) for _ in calls]

    def run(m: Machine) -> Value:
        results, errors = list[Value](), list[Value]()
        for task, call in zip(tasks, calls, strict=True):
            if keeps_errors or not errors:  # after a failure, the waiting task is ready to go on
                _start(m, task)
            result, failed = _outcome(m, call)
            results.append(result)
            errors += [result] * failed
        for task in tasks:
            _start(m, task)
        if errors and not keeps_errors:
            m.throw(errors[0])
        return m.allocate(LIST, Items.of(results))

    return coroutine(m, run, *calls)


def _outcome(m: Machine, call: Value) -> tuple[Value, bool]:
    """Its result or its exception, and whether it is the latter."""
    if not m.concrete:
        return awaited(m, call), False
    held, before = m.state.locals, len(m.throws)
    try:
        return awaited(m, call), False
    except PathEnded:
        if len(m.throws) == before:
            raise
    error = m.resume([m.throws.pop()])
    m.state.locals = held
    if not generators.is_a(m, error, Exception):
        raise Unmodelled("a task that is cancelled or interrupted")
    return error, True


def async_generator(m: Machine, generator: Value) -> Value:
    """It runs as a plain generator does, since no `await` in it suspends."""
    return m.allocate(ASYNC_GENERATOR, Fields({"$generator": generator}))


class _Awaiting(cursors.Cursor):
    """Runs through an object of the user's by its `__anext__`."""

    def __init__(self, source: Value) -> None:
        self.held = [source]

    def step(self, m: Machine, position: IntTerm) -> cursors.Step:
        def ask() -> Value:
            return awaited(m, _anext(m, self.held[0]))

        return iteration.step_until(m, ask, StopAsyncIteration)


def begin(m: Machine, iterable: Value) -> Value:
    """`iteration.begin`, for `async for`."""

    def of_iterable(one: Value) -> Value:
        if one.type is ASYNC_GENERATOR:
            return of_iterator(one)
        made = None if owns(one) else protocols.special(m, one, "__aiter__")
        if made is None and not is_opaque(one) and not hasattr(class_of(one), "__aiter__"):
            m.fail("TypeError")
        if made is None:
            raise Unmodelled("async for")
        return m.split(made, of_iterator)

    def of_iterator(one: Value) -> Value:
        if isinstance(one, Ref) and one.type is ASYNC_GENERATOR:
            return m.field(one, "$generator")
        return one if is_ref(one, "list") else _Awaiting(one)  # a mock gives a list

    if m.proving:
        m.unknown("iteration", [iterable])
        return cursors.Unseen(iterable)
    return m.split(iterable, of_iterable)


@model("aiter", "async_generator.__aiter__")
def _aiter(m: Machine, source: Value, /) -> Value:
    if source.type is not ASYNC_GENERATOR:
        raise Unmodelled("aiter()")
    return source


@model("anext", "async_generator.__anext__", split=1)
def _anext(m: Machine, source: Value, default: Value | None = None, /) -> Value:
    if isinstance(source, Ref) and source.type is ASYNC_GENERATOR:
        step = _asend(m, source, NULL)
    elif owns(source) or (found := protocols.special(m, source, "__anext__")) is None:
        raise Unmodelled("anext()")
    else:
        step = found
    if default is None:
        return step
    return coroutine(
        m,
        lambda m: exceptions.recovering(m, partial(awaited, m, step), StopAsyncIteration, default),
        step,
        default,
    )


@model("async_generator.asend", split=1)
def _asend(m: Machine, source: Ref, sent: Value, /) -> Value:
    inner = m.field(source, "$generator")
    return coroutine(
        m,
        lambda m: generators.next_or(m, inner, sent, lambda: m.fail("StopAsyncIteration")),
        inner,
        sent,
    )


@model("async_generator.aclose")
def _aclose(m: Machine, source: Ref, /) -> Value:
    inner = m.field(source, "$generator")
    return coroutine(m, lambda m: generators.close(m, inner), inner)
