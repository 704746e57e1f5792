"""The expression with which a test calls the function under test."""

import re
from collections.abc import MutableMapping, Sequence
from typing import NamedTuple

from covanalyze.ir.data import Datum, Inputs, Outcome
from covanalyze.ir.program import Parameter
from covanalyze.languages.python import library
from covanalyze.languages.python.emit.builder import ScriptBuilder
from covanalyze.languages.python.emit.mocks import raised
from covanalyze.languages.python.emit.unparsing import quoted
from covanalyze.languages.python.inputs.closures import EARLIER, HandedOut
from covanalyze.languages.python.inputs.entry_points import (
    BLOCK,
    ITEMS_TAKEN,
    Decorated,
    EntryPoint,
)
from covanalyze.languages.python.inputs.markers import has_marker_as_default
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.semantics import outside_bases
from covanalyze.symbolic.modes.partial_results import YIELDED

_UNDECORATED = '''def undecorated(wrapper, name):
    """The function of this name that its decorators have wrapped."""
    found = [wrapper]
    for each in found:
        if inspect.isfunction(each) and each.__code__.co_name == name:
            return each
        inner = [cell.cell_contents for cell in getattr(each, "__closure__", None) or ()]
        for attribute in ("__wrapped__", "__func__", "fget", "func", "callback"):
            inner.append(getattr(each, attribute, None))
        found += [one for one in inner if callable(one) and len(found) < 100]
    raise unittest.SkipTest(f"{name} cannot be reached behind its decorators")'''
_REGISTERED = '''def registered(name, by, after):
    """The function of this name that the mock `by` has decorated. `after` ran the definition."""
    decorated = [call.args[0] for call in by.call_args_list if call.args]
    return next(each for each in decorated if getattr(each, "__name__", None) == name)'''
_ENTERED = '''def entered(manager, raising=None):
    """What a `with` gets from the manager, around a block that does nothing or raises."""
    with manager as value:
        if raising is not None:
            raise raising
    return value'''
_ENTERED_ASYNC = _ENTERED.replace("def entered", "async def entered_async").replace(
    "    with", "    async with"
)
_INITIALIZED = '''def initialized(cls, /, *args, **kwargs):
    """An instance on which `__init__` has run, but not the `__new__` of its framework."""
    instance = object.__new__(cls)
    instance.__init__(*args, **kwargs)
    return instance'''
_REPEATED = '''def repeated(function, times):
    """It calls the function so many times with the same arguments, and gives the last result."""
    return lambda *args, **kwargs: [function(*args, **kwargs) for _ in range(times)][-1]'''
_COLLECTED = '''async def collected(generator, items):
    """The list, with all that the asynchronous generator yields added to it."""
    async for item in generator:
        items.append(item)
    return items'''


def _undecorated(builder: ScriptBuilder, wrapper: str, function: Def) -> str:
    builder.imports |= {"import inspect": None, "import unittest": None}
    return f"{builder.helper(_UNDECORATED)}({wrapper}, {quoted(function.simple_name)})"


def callee_of(
    builder: ScriptBuilder,
    receiver: str | None,
    made: Datum | None,
    entry: EntryPoint | None = None,
) -> tuple[str, list[str], bool]:
    """What to call, the arguments that come first, and whether it is read as a property is."""
    entry = entry or builder.entry
    function = entry.function
    owner, first = function.owner, [receiver] if receiver else []
    if function.is_initializer and entry.direct and (cls := entry.made_class or owner):
        if outside_bases.has_own_new(cls):
            return builder.helper(_INITIALIZED), [builder.user_class(cls)], False
        if outside_bases.has_own_way_of_calling(cls):  # rows know nothing of what that adds
            return "type.__call__", [builder.user_class(cls)], False
        return builder.constructor(cls), [], False
    name = function.scope.mangled(function.simple_name)
    home = builder.user_class(owner) if owner else ""
    plain = f"{home}.{name}" if owner else builder.imported(entry.module, name)
    if entry.implied and (not entry.direct or function.kind != "class"):
        first = [f"{home}.__new__({home})" if function.is_initializer else home]
    if entry.signature:
        if owner and owner.data_model:  # reading a hybrid property off its class runs the getter
            plain = f"vars({home})[{quoted(name)}]"
        return f"{plain}.f{entry.signature[:3]}", first, False
    if not entry.direct:
        held = f"vars({home})[{quoted(name)}]" if owner else plain
        return _undecorated(builder, held, function), first, False
    actual = getattr(made.factory, "callee", owner) if made else owner
    overridden = (
        isinstance(actual, UserClass)
        and actual is not owner
        and actual.method(name) is not function
    )
    if function.kind in ("property", "cached"):
        inner = "fget" if function.kind == "property" else "func"
        return (
            (f"{plain}.{inner}", first, False) if overridden else (f"{receiver}.{name}", [], True)
        )
    return (
        (f"{receiver}.{name}", [], False) if receiver and not overridden else (plain, first, False)
    )


def completed(
    builder: ScriptBuilder, function: Def, call: str, raising: str = "", items: str = ""
) -> str:
    """The call, with what it takes to run a generator, a context manager or a coroutine to its end.

    `raising` is what a `with` block raises. The list `items` gets each item as it is yielded.
    """
    if function.is_context_manager:
        helper = builder.helper(_ENTERED_ASYNC if function.is_async else _ENTERED)
        call = f"{helper}({call}{f', raising={raising}' if raising else ''})"
    elif function.is_generator and function.is_async:
        call = f"{builder.helper(_COLLECTED)}({call}, {items or '[]'})"
    if function.is_async:
        call = f"{builder.library_name('asyncio.run')}({call})"
    if function.returns_lazily or (
        function.is_generator and not (function.is_async or function.is_context_manager)
    ):
        if function.is_endless:
            call = f"{builder.library_name('itertools.islice')}({call}, {ITEMS_TAKEN})"
        return f"{items}.extend({call})" if items else f"list({call})"
    return call


def as_statement(call: str) -> str:
    """Reading a property, on a line of its own, would look like a mistake."""
    return call if call.endswith(")") else f"_ = {call}"


def _by_its_builtin(call: "CallText", outcome: Outcome) -> "CallText":
    """`str(order)` for `order.__str__()`, where the built-in would accept the result."""
    found = re.fullmatch(r"(\w+)\.__(str|repr|len)__\(\)", call.text)
    value = outcome.value
    if not found or value is None or value.type.name != ("int" if found[2] == "len" else "str"):
        return call
    if found[2] == "len" and not 0 <= value.value < 2**31:
        return call
    return call._replace(text=f"{found[2]}({found[1]})", is_plain=False)


class CallText(NamedTuple):
    """It `is_plain` if `text` is just the `callee` with positional `arguments`."""

    text: str
    callee: str
    arguments: tuple[str, ...]
    is_plain: bool


class _Argument(NamedTuple):
    parameter: Parameter
    datum: Datum
    text: str


def _closure(
    builder: ScriptBuilder, entry: HandedOut, inputs: Inputs, given: Sequence[_Argument]
) -> str:
    """The expression that gets the closure from the function around it."""
    holder, target = entry.holder, entry.target
    own = [it._replace(parameter=each) for each, it in zip(holder.parameters, given, strict=True)]
    text = completed(builder, holder.target, _call(builder, holder, inputs, own).text)
    if entry.way.registrar:
        path = next((it.target.path for it, _ in inputs.given if it.name == entry.registrar), None)
        by = builder.input(path or "decorator")  # a row that stops early has not met it
        text = f"{builder.helper(_REGISTERED)}({quoted(target.simple_name)}, {by}, after={text})"
    elif entry.way.position is not None:
        text = f"{text}[{entry.way.position}]"
    return _undecorated(builder, text, target) if entry.is_wrapped else text


def _is_spelt_out(entry: EntryPoint, argument: _Argument) -> bool:
    """Whether the row leaves it to the default, and the test must pass that value itself."""
    name = argument.parameter.name
    is_needed = isinstance(entry, Decorated) or has_marker_as_default(entry.target, name)
    return is_needed and argument.datum.type.kind == "default"


def _call(
    builder: ScriptBuilder, entry: EntryPoint, inputs: Inputs, given: Sequence[_Argument]
) -> CallText:
    target, own = entry.target, list(given)
    if isinstance(entry, HandedOut):
        count = len(entry.holder.parameters)
        own, callee = own[count:], _closure(builder, entry, inputs, own[:count])
        first, is_read = list[str](), False
        if own and own[-1].parameter.name == EARLIER and (earlier := own.pop().datum.value):
            callee = f"{builder.helper(_REPEATED)}({callee}, times={earlier + 1})"
    else:
        receiver = own.pop(0) if own and own[0].parameter.role == "receiver" else None
        text, made = (receiver.text, receiver.datum) if receiver else (None, None)
        callee, first, is_read = callee_of(builder, text, made, entry)
    data = [
        Datum(library.NONE) if _is_spelt_out(entry, each) else each.datum  # its text stands for it
        for each in own
    ]
    args = first + builder.arguments(
        [each.parameter for each in own],
        data,
        [each.text for each in own],
        target.positional_only - (len(target.plain) - len(own)),
    )
    text = callee if is_read else f"{callee}({', '.join(args)})"
    positional = not any(re.match(r"\*|\w+=", each) for each in args)
    is_plain = positional and not is_read and not isinstance(entry, HandedOut)
    return CallText(text, callee, tuple(args), is_plain)


def call_of(
    builder: ScriptBuilder, inputs: Inputs, outcome: Outcome, texts: MutableMapping[str, str]
) -> CallText:
    """`texts` has each argument as the test writes it, by its parameter's name. The list of what
    a generator yields before it raises is added to it."""
    entry, raising = builder.entry, ""
    given = [
        _Argument(each, datum, texts[each.name])
        for each, datum in zip(entry.parameters, inputs.arguments, strict=True)
    ]
    if entry.target.is_context_manager and given and given[-1].parameter.name == BLOCK:
        error = given.pop().datum.type
        raising = raised(builder, error.name) if error.kind == "raise" else ""
    if any(change.name == YIELDED for change in outcome.changes):
        texts[YIELDED] = builder.local(YIELDED, "items")
        builder.arrange.append(f"{texts[YIELDED]} = []")
    call = _call(builder, entry, inputs, given)
    text = completed(builder, entry.target, call.text, raising, texts.get(YIELDED, ""))
    call = call._replace(text=text, is_plain=call.is_plain and text == call.text)
    return _by_its_builtin(call, outcome)
