"""What `contextlib.contextmanager` and `asynccontextmanager` make of a generator."""

import contextlib

from covanalyze.languages.python.library import coroutines, generators
from covanalyze.languages.python.library.kinds import type_for
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.values import FALSE, NULL, TRUE, Ref, Unmodelled, Value

_MANAGER = type_for(contextlib._GeneratorContextManager, "object")
_ASYNC_MANAGER = type_for(contextlib._AsyncGeneratorContextManager, "object")


def manager(m: Machine, generator: Value, is_async: bool) -> Value:
    fields = Fields({"$generator": generator, "$used": FALSE})
    return m.allocate(_ASYNC_MANAGER if is_async else _MANAGER, fields)


def own(m: Machine, value: Value) -> None:
    """A `with` is about to enter it, and so will also leave it."""
    if isinstance(value, Ref) and value.type in (_MANAGER, _ASYNC_MANAGER):
        generators.own(m, m.field(value, "$generator"))


@model(f"{_MANAGER.name}.__enter__")
def _enter(m: Machine, context: Ref, /) -> Value:
    if m.field(context, "$used") is TRUE:
        raise Unmodelled("a context manager that is entered twice")
    m.set_field(context, "$used", TRUE)
    generator = m.field(context, "$generator")
    return generators.next_or(m, generator, NULL, lambda: m.fail("RuntimeError"))


@model(f"{_MANAGER.name}.__exit__", split=1)
def _exit(m: Machine, context: Ref, cls: Value, error: Value, trace: Value, /) -> Value:
    """Whether the exception is swallowed."""
    if not m.concrete:  # a search has run the generator to its end already
        return FALSE
    generator, held, before = m.field(context, "$generator"), m.state.locals, len(m.throws)
    try:
        if error is NULL:
            yielded, _ = generators.resume(m, generator)
        else:
            yielded, _ = generators.thrown_in(m, generator, error)
    except PathEnded:
        if len(m.throws) == before or m.throws[-1][1] is not error:
            raise
        m.resume([m.throws.pop()])
        m.state.locals = held
        return FALSE
    if yielded:  # versions differ in whether they then close it
        raise Unmodelled("a context manager that yields twice")
    return FALSE if error is NULL else TRUE


@model(f"{_ASYNC_MANAGER.name}.__aenter__")
def _enter_async(m: Machine, context: Ref, /) -> Value:
    return coroutines.coroutine(m, lambda m: _enter(m, context), context)


@model(f"{_ASYNC_MANAGER.name}.__aexit__", split=1)
def _exit_async(m: Machine, context: Ref, cls: Value, error: Value, trace: Value, /) -> Value:
    return coroutines.coroutine(m, lambda m: _exit(m, context, cls, error, trace), context, error)
