"""What a logging call may do with its arguments.

A logger turns its arguments into text only if logging is switched on, and that can run the user's
code. A row may pass such a call only if it makes no difference, which a trial shows.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Ref, Value


def reachable(
    m: Machine, values: Iterable[Value], look_inside: Callable[[Value], bool] = lambda value: True
) -> Iterator[Value]:
    """The values and all that they hold, each once."""
    waiting, seen = list(values), set()
    while waiting:
        value = waiting.pop()
        if value not in seen:
            seen.add(value)
            yield value
            if look_inside(value):
                cell = m.state.cell(value) if isinstance(value, Ref) else None
                waiting += (cell or value).parts()


@contextmanager
def trial(m: Machine) -> Iterator[None]:
    """Run on a copy of the state, which is then thrown away.

    The first side effect raises `PathEnded`. So does an exception, which is then in `m.throws`.
    """
    saved = m.state, m.throws, m.speculating
    m.state, m.throws, m.speculating = m.state.fork(), [], m.unknowns.number()
    try:
        yield
    finally:
        m.state, m.throws, m.speculating = saved
