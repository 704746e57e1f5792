"""Generator objects.

In a concrete run a generator is lazy, as in Python: its `Frame` lies in the heap, and each step
resumes it. In a search it is an iterator over the items that its body has already been run for.

CPython closes a suspended generator as soon as nothing holds it, which no run keeps track of. So
one that would then do something counts as having a finalizer, unless a `for` or a `with` *owns* it.
"""

from collections.abc import Callable
from functools import partial

from covanalyze.ir.types import Type
from covanalyze.languages.python.library import classes, cursors, exceptions, iteration, namespace
from covanalyze.languages.python.library.kinds import Made, name_of, term_of
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.control import suspension
from covanalyze.symbolic.control.suspension import Frame
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.values import FALSE, NULL, TRUE, Nothing, Ref, Unmodelled, Value

_RUNNING = Nothing()


class Delegation(Made):
    """What `yield from` suspends with. `item` is None until the iterator has been asked."""

    __slots__ = ("item", "iterator")
    type = Type("code", "yield from")

    def __init__(self, iterator: Value, item: Value | None = None) -> None:
        self.iterator = iterator
        self.item = item

    def parts(self) -> list[Value]:
        return [self.iterator, self.item or NULL]


class _Lazy(cursors.Cursor):
    """The field `$frame` of `state` is a `Frame`, `_RUNNING`, or null once it has finished."""

    def __init__(self, state: Ref) -> None:
        self.state = state
        self.held = [state]

    def step(self, m: Machine, position: IntTerm) -> cursors.Step:
        yielded, value = self.resume(m, NULL, None)
        return (True, value) if yielded else cursors.END

    def resume(self, m: Machine, sent: Value, error: Value | None) -> tuple[bool, Value]:
        """Whether it yields again, and what it yields or returns."""
        frame = m.field(self.state, "$frame")
        if not (m.concrete and (frame is NULL or isinstance(frame, Frame))):
            raise Unmodelled("a generator that is running, or that a library function has used")
        if not isinstance(frame, Frame) or (error and frame.at is None):
            m.set_field(self.state, "$frame", NULL)
            return m.throw(error) if error else (False, NULL)
        m.raise_if(frame.at is None and sent is not NULL, "TypeError")
        m.set_field(self.state, "$frame", _RUNNING)
        if frame in m.finalizable:
            m.finalizable.remove(frame)
        try:
            result = suspension.resume(m, frame, partial(_receive, m, frame.item, sent, error))
            while isinstance(result, Frame) and _item(result) is None:
                receive = partial(_receive, m, result.item, NULL, None)
                result = suspension.resume(m, result, receive)
        except PathEnded:
            m.set_field(self.state, "$frame", NULL)
            raise
        if not isinstance(result, Frame):
            m.set_field(self.state, "$frame", NULL)
            return False, result
        m.set_field(self.state, "$frame", result)
        owned = m.field(self.state, "$owned") is TRUE
        if result.at and result.at.guarded and not owned and m.speculating is None:
            m.finalizable.append(result)
        return True, _item(result) or NULL


def _item(frame: Frame) -> Value | None:
    return frame.item.item if isinstance(frame.item, Delegation) else frame.item


def _receive(m: Machine, suspended_with: Value, sent: Value, error: Value | None) -> Value:
    """What happens at the `yield` or the `yield from` where a generator is resumed."""
    if not isinstance(suspended_with, Delegation):
        return m.throw(error) if error else sent
    inner = suspended_with.iterator
    try:
        if _lazy(m, inner) is None and (error or sent is not NULL):
            if not (error and is_a(m, error, GeneratorExit) and _is_plain(m, inner)):
                raise Unmodelled("what yield from passes on")
            m.throw(error)
        if error and is_a(m, error, GeneratorExit):
            close(m, inner)
            m.throw(error)
        yielded, value = resume(m, inner, sent, error)
    except Unmodelled as gap:
        return m.unknown(str(gap), [inner])
    return suspension.Again(Delegation(inner, value)) if yielded else value


def _is_plain(m: Machine, iterator: Value) -> bool:
    """Whether it surely has no `close` method."""
    cursor = m.field(iterator, "$cursor") if isinstance(iterator, Ref) else None
    return not isinstance(cursor, cursors.Asking)


def is_a(m: Machine, error: Value, cls: type) -> bool:
    return bool(m.settle(term_of(classes.instance_of(m, error, namespace.named_class(cls)))))


def _lazy(m: Machine, value: Value) -> _Lazy | None:
    is_generator = isinstance(value, Ref) and value.type is iteration.GENERATOR
    cursor = m.field(value, "$cursor") if isinstance(value, Ref) and is_generator else None
    return cursor if isinstance(cursor, _Lazy) else None


def lazy(m: Machine, frame: Frame) -> Value:
    state = iteration.over(m, cursors.Cursor())  # to others, a change to it is only progress
    m.write(state, Fields({**m.read(state, Fields).known, "$frame": frame, "$owned": FALSE}))
    return iteration.over(m, _Lazy(state), iteration.GENERATOR)


def resume(
    m: Machine, generator: Value, sent: Value = NULL, error: Value | None = None
) -> tuple[bool, Value]:
    """For a concrete run: whether it yields again, and what it yields or returns."""
    if cursor := _lazy(m, generator):
        return cursor.resume(m, sent, error)
    if error or sent is not NULL or not _is_plain(m, generator):
        raise Unmodelled("a generator that a library function has used")
    exists, item = iteration.advance(m, generator, 0)
    return (True, item) if m.settle(exists) else (False, NULL)


def own(m: Machine, generator: Value) -> None:
    """The caller will see to it that the generator is finished or closed."""
    if cursor := _lazy(m, generator):
        m.set_field(cursor.state, "$owned", TRUE)


def release(m: Machine, generator: Value) -> None:
    """Its owner lets go of it. CPython closes it, and only prints what that raises."""

    def closing() -> Value:
        return close(m, generator)

    cursor = _lazy(m, generator)
    owned = cursor and m.field(cursor.state, "$owned") is TRUE
    if owned and exceptions.recovering(m, closing, BaseException, FALSE) is FALSE:
        raise Unmodelled("a generator that raises as it is dropped")


def next_or(m: Machine, generator: Value, sent: Value, end: Callable[[], Value]) -> Value:
    """The item that comes of sending a value, or else what `end` gives."""
    exists, item = resume(m, generator, sent) if m.concrete else iteration.advance(m, generator, 0)
    return m.branch(exists, lambda: item, end)


@model("generator.__iter__")
def _itself(m: Machine, generator: Value, /) -> Value:
    return generator


@model("generator.__next__")
def _next(m: Machine, generator: Value, /) -> Value:
    return _send(m, generator, NULL)


@model("generator.send", split=1)
def _send(m: Machine, generator: Value, sent: Value, /) -> Value:
    return next_or(m, generator, sent, lambda: m.fail("StopIteration"))


def thrown_in(m: Machine, generator: Value, error: Value) -> tuple[bool, Value]:
    """`error` is an exception, or a built-in class of them."""
    from_class = namespace.real_class(error)
    if from_class and issubclass(from_class, BaseException):
        error = exceptions.exception(m, name_of(from_class))
    if not m.concrete or not is_a(m, error, BaseException):
        raise Unmodelled("throw()")
    if is_a(m, error, StopIteration) or is_a(m, error, StopAsyncIteration):
        raise Unmodelled("a StopIteration that is thrown into a generator")
    return resume(m, generator, error=error)


@model("generator.throw")
def _throw(m: Machine, generator: Value, error: Value, /) -> Value:
    yielded, item = thrown_in(m, generator, error)
    return item if yielded else m.fail("StopIteration")


@model("generator.close")
def close(m: Machine, generator: Value, /) -> Value:
    def ending() -> Value:
        yielded, value = thrown_in(m, generator, namespace.named_class(GeneratorExit))
        if yielded:
            m.fail("RuntimeError")
        if value is not NULL:  # only Python 3.13 and later give it
            raise Unmodelled("a generator that returns a value as it is closed")
        return NULL

    return exceptions.recovering(m, ending, GeneratorExit, NULL) if m.concrete else NULL
