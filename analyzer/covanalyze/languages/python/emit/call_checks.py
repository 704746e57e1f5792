"""The assertions with which a test checks the calls made on its stubs."""

import keyword
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from covanalyze.ir.data import Datum, Outcome, StubCall
from covanalyze.ir.types import ANY
from covanalyze.languages.python.emit.builder import ScriptBuilder
from covanalyze.languages.python.emit.checks import assertions, contains, needs_parts
from covanalyze.languages.python.emit.mocks import StubWriter
from covanalyze.languages.python.emit.unparsing import quoted, snake_case
from covanalyze.languages.python.program.types import ITERATOR


def _comparable(datum: Datum) -> Datum:
    """With `mock.ANY` for each part that `==` cannot check."""
    if needs_parts(datum):
        return Datum(ANY)
    fields = tuple((name, _comparable(held)) for name, held in datum.fields)
    items = tuple(map(_comparable, datum.items))
    keys = slice(None, None, 2 if datum.type.kind == "dict" else 1)
    if (
        datum.type.kind in ("set", "dict") and items[keys] != datum.items[keys]
    ) or fields != datum.fields:
        return Datum(ANY)
    return replace(datum, items=items)


def _arguments(builder: ScriptBuilder, call: StubCall) -> str:
    texts = [builder.unparse(_comparable(each)) for each in call.arguments]
    for name, datum in call.keywords:
        text = builder.unparse(_comparable(datum))
        is_word = name.isidentifier() and not keyword.iskeyword(name)
        texts.append(f"{name}={text}" if is_word else f"**{{{quoted(name)}: {text}}}")
    return ", ".join(texts)


def _objects_passed(builder: ScriptBuilder, call: StubCall, recorded: str) -> Iterator[str]:
    """An object that the function made and passed is checked field by field."""
    places = [(f"{recorded}.args[{at}]", each) for at, each in enumerate(call.arguments)]
    places += [(f"{recorded}.kwargs[{quoted(name)}]", each) for name, each in call.keywords]
    for place, datum in places:
        if (
            datum.type.kind == "object"
            and _comparable(datum).type is ANY
            and not contains(datum, lambda it: it.type is ITERATOR)
        ):
            name = builder.local(place, snake_case(datum.type.name.rpartition(".")[2]))
            yield f"{name} = {place}"
            yield from assertions(builder, name, datum)


def _calls_of_one(
    builder: ScriptBuilder, target: str, calls: Sequence[StubCall], earlier: int
) -> Iterator[str]:
    """`earlier` calls were made while the arguments were built."""
    # For an instance, `assert_called_once_with` matches the first argument with `self`, and fails.
    if len(calls) == 1 and not earlier and not calls[0].target.is_instance:
        verb = "awaited" if calls[0].target.awaited else "called"
        yield f"{target}.assert_{verb}_once_with({_arguments(builder, calls[0])})"
        yield from _objects_passed(builder, calls[0], f"{target}.call_args")
        return
    made = f"{target}.call_args_list" + (f"[{earlier}:]" if earlier else "")
    listed = (f"{builder.mocking('call')}({_arguments(builder, each)})" for each in calls)
    yield f"assert {made} == [{', '.join(listed)}]"
    for index, call in enumerate(calls[:3], earlier):
        yield from _objects_passed(builder, call, f"{target}.call_args_list[{index}]")


def made(
    builder: ScriptBuilder, stubs: StubWriter, outcome: Outcome, looked_up: set[str]
) -> Iterator[str]:
    """A stub that is `looked_up` by its arguments has checked those already."""
    by_name: dict[str, list[StubCall]] = {}
    for call in outcome.calls:
        by_name.setdefault(call.name, []).append(call)
    for name, calls in by_name.items():
        earlier = sum(each.name == name for each in outcome.set_up_calls)
        is_needed = calls[0].is_watched or calls[0].target.path not in looked_up
        if is_needed and (target := stubs.callee(calls[0].target)):
            yield from _calls_of_one(builder, target, calls, earlier)


def in_order(builder: ScriptBuilder, stubs: StubWriter, outcome: Outcome) -> Iterator[str]:
    """One more mock, as the parent of these stubs, lists their calls as they come."""
    calls = [call for call in outcome.calls if call.name in outcome.in_order]
    targets = {call.name: stubs.callee(call.target) for call in calls}
    if not calls or None in targets.values():
        return
    parent = builder.local("in order", "calls")
    labels = {name: re.sub(r"\W+", "_", name.removeprefix("self.")).strip("_") for name in targets}
    builder.arrange.append(f"{parent} = {builder.mocking('Mock')}()")
    builder.arrange += [
        f"{parent}.attach_mock({target}, {quoted(labels[name])})"
        for name, target in targets.items()
    ]
    listed = ", ".join(quoted(labels[call.name]) for call in calls)
    yield f"assert [name for name, _, _ in {parent}.method_calls] == [{listed}]"


def not_made(builder: ScriptBuilder, stubs: StubWriter, outcome: Outcome) -> Iterator[str]:
    """Of the calls that other rows make for their effect, those that this test can watch for."""
    for name, stub, *_, is_watched in outcome.not_called:
        if not (stub.is_command or is_watched) or (
            stub.holder and builder.mocks.is_given(stub.path)
        ):
            continue
        target = stubs.callee(stub)
        if target is None and stub.kind == "patch" and not stub.member:
            target = stubs.patch_function(stub, name)
        elif target is None and stub.patch and not stub.patch.member:
            builder.mocks.patched.add(name)
            target = builder.mocks.callee(stub)
            stubs.patch_name(stub.patch, target)
        if target:
            yield f"{target}.assert_not_called()"
