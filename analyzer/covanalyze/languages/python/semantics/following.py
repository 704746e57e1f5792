"""The user's functions as values, and following a call into the body of one."""

import ast
from collections.abc import Mapping, Sequence

from covanalyze.languages.python import library
from covanalyze.languages.python.globals.contents import mutability
from covanalyze.languages.python.library import coroutines
from covanalyze.languages.python.library.registry import model
from covanalyze.languages.python.program import closures
from covanalyze.languages.python.program.functions import Def, decorator_name
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.program.types import CELL
from covanalyze.languages.python.semantics import generators
from covanalyze.languages.python.semantics.sites import CallSite
from covanalyze.languages.python.syntax.scopes import scope_of
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, UNBOUND, Mock, Ref, Str, Tuple, Unmodelled, Value


def follow(
    m: Machine,
    callee: Closure,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
    site: CallSite | None,
) -> Value:
    function = callee.function
    bound = function.bind(m, args, keywords, callee.defaults)
    if function.is_cached and (function.is_generator or function.is_async):
        raise Unmodelled(f"{function.name}(), which is cached")
    if function.is_generator:
        return generators.start(m, callee, bound)
    awaited = bool(site and site.awaited)
    if function.is_async and not awaited:
        if m.proving:
            raise Unmodelled(f"{function.name}(), which is not awaited here")
        return coroutines.coroutine(
            m, lambda m: m.call(function, bound, callee.captured), callee, *bound
        )
    result = _called(m, callee, bound)
    # The `await` takes a coroutine to be still pending, and any other result to be complete.
    if awaited and m.concrete and coroutines.is_coroutine(result) == function.is_async:
        return m.unknown(f"await {function.name}()", [result])
    return result


def _called(m: Machine, callee: Closure, bound: Sequence[Value]) -> Value:
    function = callee.function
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


def is_returned_closure(m: Machine, value: Value) -> bool:
    """Whether the function under test has returned it, and it has rows of its own."""
    if not (isinstance(value, Closure) and isinstance(value.function, Def) and m.trace.exits):
        return False
    result = m.trace.exits[0].value
    returned = value is result or (isinstance(result, Tuple) and value in result.parts())
    return returned and closures.way_out(value.function) is not None


def _assigned(m: Machine, closure: Closure) -> Ref:
    return m.variables.setdefault(("attributes", closure), Ref(CELL, -1, Fields({})))


def attribute(m: Machine, closure: Closure, name: str) -> Value:
    def read(held: Value) -> Value:
        if held is UNBOUND and name != "__name__":
            raise Unmodelled(f"function.{name}")
        return name_of(closure) if held is UNBOUND else held

    return m.split(m.field(_assigned(m, closure), name), read)


def assign(m: Machine, closure: Closure, name: str, new: Value) -> Value:
    """What a decorator sets on its wrapper. Any other function outlasts the test."""
    function = closure.function
    is_new = isinstance(function, Def) and scope_of(function.node).function.outer is not None
    is_label = name in ("__name__", "__qualname__") and isinstance(new, Str)
    is_plain = name == "__doc__" or not name.startswith("__")
    # What an import assigns is not kept, so it must be something that is never read as anything.
    if m.proving or not (is_new and (is_plain or (is_label and m.supplier))):
        raise Unmodelled(f"an assignment to .{name}")
    m.set_field(_assigned(m, closure), name, new)
    return NULL


def name_of(closure: Closure) -> Value:
    """Its `__name__`. That of a nested one is known only if `@functools.wraps` has set it."""
    function = closure.function
    if isinstance(function, Def):
        match [each for each in function.decorators if decorator_name(each) == "functools.wraps"]:
            case [ast.Call(_, [ast.Name(name)], [])]:
                if isinstance(wrapped := closure.captured.get(name), Closure):
                    return name_of(wrapped)
            case [] if isinstance(scope_of(function.node).node, ast.Module | ast.ClassDef):
                if isinstance(function.node, ast.FunctionDef | ast.AsyncFunctionDef):
                    return library.constant(function.simple_name)
    raise Unmodelled("function.__name__")


@model("functools.update_wrapper")
def _update_wrapper(m: Machine, wrapper: Value, wrapped: Value) -> Value:
    """It copies only attributes that `name_of` does not read."""
    function = wrapper.function if isinstance(wrapper, Closure) else None
    is_new = isinstance(function, Def) and not function.decorators and closures.way_out(function)
    is_plain_mock = isinstance(wrapped, Mock) and wrapped.type.cls is None
    if not is_new or not (is_plain_mock or isinstance(wrapped, Closure)):
        raise Unmodelled("functools.update_wrapper()")
    return wrapper


@model("functools.wraps")
def _wraps(m: Machine, wrapped: Value) -> Value:
    def decorate(m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        if len(args) != 1 or keywords:
            raise Unmodelled("functools.wraps()")
        return _update_wrapper(m, args[0], wrapped)

    return library.calls.LibraryClosure(decorate, wrapped)
