"""`contextlib`'s managers: those that it makes of a generator, `ExitStack` and `closing`."""

import contextlib
from collections.abc import Sequence

from covanalyze.ir.data import Cause
from covanalyze.languages.python.library import calls, coroutines, generators
from covanalyze.languages.python.library.hooks import objects
from covanalyze.languages.python.library.kinds import TUPLE, owns, type_for
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.refinement import PLAIN_MOCK
from covanalyze.symbolic.signals import PathEnded, Unsure
from covanalyze.symbolic.values import FALSE, NULL, TRUE, Mock, Ref, Tuple, Unmodelled, Value

_MANAGER = type_for(contextlib._GeneratorContextManager, "object")
_ASYNC_MANAGER = type_for(contextlib._AsyncGeneratorContextManager, "object")
_CLOSING = type_for(contextlib.closing, "object")
_STACK = type_for(contextlib.ExitStack, "object")
# The field of a stack that holds what it calls on the way out.
_EXITS = "$exits"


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


@model("contextlib.ExitStack")
def _new_stack(m: Machine, /) -> Value:
    if m.proving:
        raise Unmodelled("contextlib.ExitStack()")
    return m.allocate(_STACK, Fields({_EXITS: Tuple(Items.of([]), TUPLE)}))


def _exits(m: Machine, stack: Ref) -> list[Value]:
    held = m.field(stack, _EXITS)
    if not isinstance(held, Tuple) or not isinstance(held.items.length, int):
        raise Unmodelled("contextlib.ExitStack")
    return [*held.items.slots]


def _set_exits(m: Machine, stack: Ref, exits: Sequence[Value]) -> None:
    m.set_field(stack, _EXITS, Tuple(Items.of(exits), TUPLE))


def _special(m: Machine, context: Value, name: str, args: Sequence[Value]) -> Value:
    if owns(context):
        return calls.call_method(m, context, name, args, {})
    return objects(m).special(m, context, name, args) or m.fail("TypeError")


@model(f"{_STACK.name}.__enter__")
def _enter_stack(m: Machine, stack: Ref, /) -> Value:
    return stack


@model("contextlib._BaseExitStack.enter_context")
def _enter_context(m: Machine, stack: Ref, context: Value, /) -> Value:
    if not isinstance(context, Mock | Ref):
        m.findings.needs(context, PLAIN_MOCK)
        raise Unmodelled("ExitStack.enter_context()")
    own(m, context)
    entered = _special(m, context, "__enter__", ())

    def leave(m: Machine, outcome: Sequence[Value], _: object) -> Value:
        return _special(m, context, "__exit__", outcome)

    _set_exits(m, stack, [*_exits(m, stack), calls.LibraryClosure(leave, context)])
    return entered


@model("contextlib._BaseExitStack.callback", split=1)
def _callback(m: Machine, stack: Ref, function: Value, /, *args: Value, **named: Value) -> Value:
    def leave(m: Machine, *_: object) -> Value:
        calls.call(m, function, args, named)
        return FALSE

    held = calls.LibraryClosure(leave, function, *args, *named.values())
    _set_exits(m, stack, [*_exits(m, stack), held])
    return function


@model(f"{_STACK.name}.__exit__", split=1)
def _exit_stack(m: Machine, stack: Ref, cls: Value, error: Value, trace: Value, /) -> Value:
    """The last to be entered is the first to be left. Once one swallows the exception, the others
    see none."""
    exits, outcome, before = _exits(m, stack), [cls, error, trace], len(m.throws)
    _set_exits(m, stack, [])
    swallowed = FALSE
    while exits:
        try:
            answer = calls.call(m, exits.pop(), outcome, {})
        except PathEnded:
            if exits and m.concrete:  # the others would be left with the new exception
                del m.throws[before:]
                raise Unsure(Cause("unmodelled", "an ExitStack that fails", m.line)) from None
            raise
        if outcome[1] is not NULL and answer not in (FALSE, NULL):
            if answer is not TRUE:
                raise Unmodelled("ExitStack.__exit__()")
            swallowed, outcome = TRUE, [NULL] * 3
    return swallowed


@model(f"{_STACK.name}.close")
def _close_stack(m: Machine, stack: Ref, /) -> None:
    _exit_stack(m, stack, NULL, NULL, NULL)


@model("contextlib.closing", split=0)
def _closing(m: Machine, thing: Value) -> Value:
    return m.allocate(_CLOSING, Fields({"thing": thing}))


@model(f"{_CLOSING.name}.__enter__")
def _enter_closing(m: Machine, context: Ref, /) -> Value:
    return m.field(context, "thing")


@model(f"{_CLOSING.name}.__exit__", split=1)
def _exit_closing(m: Machine, context: Ref, /, *outcome: Value) -> Value:
    calls.call_method(m, m.field(context, "thing"), "close", (), {})
    return FALSE
