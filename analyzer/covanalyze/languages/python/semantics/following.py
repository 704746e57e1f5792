"""Following a call into the body of one of the user's functions."""

from collections.abc import Mapping, Sequence

from covanalyze.languages.python import library
from covanalyze.languages.python.globals.contents import mutability
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.program.types import CELL
from covanalyze.languages.python.semantics import generators
from covanalyze.languages.python.semantics.sites import CallSite
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Unmodelled, Value


def follow(
    m: Machine,
    callee: Closure,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
    site: CallSite | None,
) -> Value:
    function = callee.function
    bound = function.bind(m, args, keywords, callee.defaults)
    if function.is_async and (function.is_generator or not (site and site.awaited)):
        raise Unmodelled(f"{function.name}(), which is not awaited here")
    if function.is_generator:
        return generators.start(m, callee, bound)
    if function.is_cached:
        for each in bound:
            library.keys.check_hashable(m, each)
        if m.proving:  # an earlier caller may have changed the result, or passed 1.0 for 1
            raise Unmodelled(f"{function.name}(), which is cached")
        if m.concrete:
            return _through_cache(m, callee, bound)
    return m.call(function, bound, callee.captured)


def _through_cache(m: Machine, callee: Closure, bound: Sequence[Value]) -> Value:
    """Calls a function that has `functools.cache`. A test starts with that cache empty.

    If the function has no effect and its result is immutable, a hit is the same as running it
    again. Only for any other is the result remembered.
    """
    function = callee.function
    key = function, *(getattr(each, "text", getattr(each, "term", None)) for each in bound)
    if earlier := m.variables.get(key):
        if bound:  # whether the entry is still there depends on the cache's size
            raise Unmodelled(f"{function.name}(), which is cached")
        return m.field(earlier, "result")
    before, m.trace.has_effects = m.trace.has_effects, False
    try:
        result = m.call(function, bound, callee.captured)
        if m.speculating is None and (m.trace.has_effects or mutability(result)):
            m.variables[key] = m.allocate(CELL, Fields({"result": result}))
        return result
    finally:
        m.trace.has_effects |= before
