"""`CompletableFuture`, where no other thread is involved.

A future has a `$result` and a `$failure`, which are both null until it is `$done`. A stage can be
added only to one that is done, and so runs at once.
"""

from collections.abc import Callable
from functools import partial

from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.data import RECIPES, Recipe
from covanalyze.languages.java.library.dispatch import is_instance, send, state_of
from covanalyze.languages.java.library.functions import apply
from covanalyze.languages.java.library.kinds import (
    array_items,
    box,
    expect,
    is_null,
    non_null,
    plain_slots,
    truth,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import Arrival
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import NULL, Bool, Ref, Unmodelled, Value

_FUTURE = "CompletableFuture"


def _cell(done: bool, result: Value = NULL, failure: Value = NULL) -> Fields:
    return Fields({"$done": Bool(done), "$result": box(result), "$failure": failure})


def _completed(m: Machine, result: Value = NULL, failure: Value = NULL) -> Value:
    return m.allocate(jdk(_FUTURE).type, _cell(True, result, failure))


model(_FUTURE, "new")(lambda m: m.allocate(jdk(_FUTURE).type, _cell(False)))
model(_FUTURE, "completedFuture")(lambda m, result: _completed(m, result))
model(_FUTURE, "failedFuture")(lambda m, failure: _completed(m, NULL, failure))
model(_FUTURE, "toCompletableFuture")(lambda m, this: this)


@model(_FUTURE, "isDone")
def _is_done(m: Machine, this: Value) -> BoolTerm:
    return truth(state_of(m, this, "$done"))


@model(_FUTURE, "isCompletedExceptionally")
def _has_failed(m: Machine, this: Value) -> BoolTerm:
    return terms.not_(is_null(m, state_of(m, this, "$failure")))


model(_FUTURE, "isCancelled")(
    lambda m, this: is_instance(m, state_of(m, this, "$failure"), jdk("CancellationException"))
)


def _complete(m: Machine, this: Value, cell: Fields) -> BoolTerm:
    pending = terms.not_(_is_done(m, this))
    m.branch(pending, lambda: m.write(expect(this, Ref), cell))
    return pending


model(_FUTURE, "complete")(lambda m, this, result: _complete(m, this, _cell(True, result)))
model(_FUTURE, "completeExceptionally")(
    lambda m, this, failure: _complete(m, this, _cell(True, NULL, failure))
)


def _outcome(
    m: Machine, this: Value, succeeded: Callable[[Value], Value], failed: Callable[[Value], Value]
) -> Value:
    m.require(_is_done(m, this), "a future that is not yet done")
    return m.split(
        state_of(m, this, "$failure"),
        lambda failure: (
            succeeded(state_of(m, this, "$result")) if failure is NULL else failed(failure)
        ),
    )


def _wrapped(m: Machine, failure: Value) -> Value:
    return m.branch(
        is_instance(m, failure, jdk("CompletionException")),
        lambda: failure,
        lambda: send(m, "CompletionException.new(Throwable)", failure),
    )


def _report(checked: bool, m: Machine, this: Value, *timeout: Value) -> Value:
    def fail(failure: Value) -> Value:
        cancelled = is_instance(m, failure, jdk("CancellationException"))
        m.require(terms.not_(cancelled), "a cancellation, which JDKs report differently")
        error = _wrapped(m, failure)
        if checked:
            cause = send(m, "Throwable.getCause()", error)
            cause = m.branch(is_null(m, cause), lambda: error, lambda: cause)
            error = send(m, "ExecutionException.new(Throwable)", cause)
        m.throw(error)

    return _outcome(m, this, lambda result: result, fail)


model(_FUTURE, "get")(partial(_report, True))
model(_FUTURE, "join")(partial(_report, False))
model(_FUTURE, "getNow")(
    lambda m, this, default: m.branch(
        _is_done(m, this), lambda: _report(False, m, this), lambda: default
    )
)


def _failed_stage(m: Machine, failure: Value) -> Value:
    return _completed(m, NULL, _wrapped(m, failure))


def _attempt(m: Machine, stage: Callable[[], Value], failure: Value | None = None) -> Value:
    """The future that `stage` gives. If it throws, one that has failed with that or `failure`."""
    outer, m.throws = m.throws, []
    arrivals: list[Arrival] = []
    try:
        m.arrive(stage, arrivals)
    finally:
        thrown, m.throws = m.throws, outer
    for m.state, error in thrown:
        m.arrive(partial(m.split, failure or error, partial(_failed_stage, m)), arrivals)
    return m.resume(arrivals)


def _then(interface: str, m: Machine, this: Value, function: Value) -> Value:
    def run(result: Value) -> Value:
        given = [] if interface == "Runnable" else [result]
        return _attempt(m, lambda: _completed(m, apply(m, interface, function, *given)))

    return _outcome(m, this, run, partial(_failed_stage, m))


model(_FUTURE, "thenApply")(partial(_then, "Function"))
model(_FUTURE, "thenAccept")(partial(_then, "Consumer"))
model(_FUTURE, "thenRun")(partial(_then, "Runnable"))


@model(_FUTURE, "thenCompose")
def _compose(m: Machine, this: Value, function: Value) -> Value:
    def follow(inner: Value) -> Value:
        return _outcome(m, inner, partial(_completed, m), partial(_failed_stage, m))

    made = _then("Function", m, this, function)
    return m.split(
        made,
        lambda one: _outcome(m, one, lambda inner: m.split(inner, follow), lambda failure: one),
    )


@model(_FUTURE, "thenCombine")
def _combine(m: Machine, this: Value, other: Value, function: Value) -> Value:
    def both(a: Value, b: Value) -> Value:
        return _attempt(m, lambda: _completed(m, apply(m, "BiFunction", function, a, b)))

    fail = partial(_failed_stage, m)
    m.require(_is_done(m, other), "a future that is not yet done")
    return _outcome(m, this, lambda a: _outcome(m, other, partial(both, a), fail), fail)


@model(_FUTURE, "handle")
def _handle(m: Machine, this: Value, function: Value) -> Value:
    def run(result: Value, failure: Value) -> Value:
        return _attempt(m, lambda: _completed(m, apply(m, "BiFunction", function, result, failure)))

    return _outcome(m, this, lambda result: run(result, NULL), partial(run, NULL))


@model(_FUTURE, "exceptionally")
def _recover(m: Machine, this: Value, function: Value) -> Value:
    def run(failure: Value) -> Value:
        return _attempt(m, lambda: _completed(m, apply(m, "Function", function, failure)))

    return _outcome(m, this, partial(_completed, m), run)


@model(_FUTURE, "whenComplete")
def _when_complete(m: Machine, this: Value, action: Value) -> Value:
    def run(result: Value, failure: Value | None) -> Value:
        def stage() -> Value:
            apply(m, "BiConsumer", action, result, failure or NULL)
            return _failed_stage(m, failure) if failure else _completed(m, result)

        return _attempt(m, stage, failure)

    return _outcome(m, this, lambda result: run(result, None), partial(run, NULL))


@model(_FUTURE, "allOf")
def _all_of(m: Machine, array: Value) -> Value:
    """Which failure it reports is not specified, if there are several."""
    futures = [non_null(m, each) for each in plain_slots(array_items(m, array))]
    m.require(terms.all_of(_is_done(m, each) for each in futures), "a future that is not yet done")
    failed = [each for each in futures if _has_failed(m, each) is not False]
    if len(failed) > 1:
        raise Unmodelled("several failures")
    if not failed:
        return _completed(m)
    return _outcome(m, failed[0], lambda result: _completed(m), partial(_failed_stage, m))


def _recipe(m: Machine, this: Value) -> Recipe:
    if _is_done(m, this) is not True or _has_failed(m, this) is not False:
        raise Unmodelled("a future with no result")
    return f"{_FUTURE}.completedFuture(Object)", [state_of(m, this, "$result")]


RECIPES[_FUTURE] = _recipe
