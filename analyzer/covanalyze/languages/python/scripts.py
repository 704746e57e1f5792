"""One row as Python code that sets the scene, makes the call and checks what comes of it."""

import keyword
import re
from collections.abc import Callable, Iterator, Mapping

from covanalyze.ir.data import Change, Datum, Given, Inputs, Outcome
from covanalyze.languages.language import Script
from covanalyze.languages.python import records
from covanalyze.languages.python.classes import UserClass
from covanalyze.languages.python.entries import Entry
from covanalyze.languages.python.scene import Scene
from covanalyze.languages.python.spelling import quoted, visible_fields
from covanalyze.languages.python.stubs import Stub
from covanalyze.languages.python.values import ITERATOR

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


def _contains(datum: Datum, test: Callable[[Datum], bool]) -> bool:
    inner = [*datum.items, *(held for _, held in datum.fields)]
    return test(datum) or any(_contains(each, test) for each in inner)


def _needs_parts(datum: Datum) -> bool:
    """Whether `==` with its spelling would not do."""
    cls = datum.type.cls
    if datum.type.kind != "object":
        return datum.type is ITERATOR or (datum.type.kind == "float" and datum.value != datum.value)
    if not isinstance(cls, UserClass) or not (
        records.option(cls, "eq") and records.option(cls, "init")
    ):
        return True
    custom = any(
        cls.method(name)
        for name in ("__init__", "__post_init__", "__eq__", "__new__", "__setattr__")
    )
    taken = [each.name for each in records.plain_parameters(cls)]
    return custom or not sorted(taken) == sorted(name for name, _ in datum.fields) == sorted(
        records.fields_of(cls, "compare")
    )


def _is_constructed(datum: Datum) -> bool:
    """Whether building it runs the user's code."""
    return _contains(datum, lambda one: isinstance(getattr(one.factory, "callee", None), UserClass))


class Writer(Scene):
    def assertions(self, actual: str, datum: Datum) -> Iterator[str]:
        kind = datum.type.kind
        if not _contains(datum, _needs_parts):
            same = kind in ("none", "bool", "enum", "mock")
            yield f"assert {actual} {'is' if same else '=='} {self.unparse(datum)}"
        elif datum.type is ITERATOR and not _contains(datum.items[0], _needs_parts):
            yield from self.assertions(f"list({actual})", datum.items[0])
        elif datum.type is ITERATOR:
            yield f"assert len(list({actual})) == {len(datum.items[0].items)}"
        elif kind == "float":
            yield f"assert {self.library_name('math.isnan')}({actual})"
        elif kind == "object":
            yield f"assert isinstance({actual}, {self.type_name(datum.type)})"
            for held in (held for name, held in datum.fields if name == "$value"):
                plain = f"{held.type.kind}.copy({actual})"  # whatever the subclass overrides
                if isinstance(cls := datum.type.cls, UserClass) and not cls.method("__iter__"):
                    yield from self.assertions(plain, held)
            for name, held in visible_fields(datum):
                reached = (
                    f"{actual}.{name}"
                    if name.isidentifier() and not keyword.iskeyword(name)
                    else f"getattr({actual}, {quoted(name)})"
                )
                yield from self.assertions(reached, held)
        else:
            width = 2 if kind == "dict" else 1
            yield f"assert len({actual}) == {len(datum.items) // width}"
            for index in range(0, len(datum.items) * (kind != "set"), width):
                key = datum.items[index]
                if kind != "dict":
                    yield from self.assertions(f"{actual}[{index}]", key)
                elif not _contains(key, _needs_parts):
                    yield from self.assertions(
                        f"{actual}[{self.unparse(key)}]", datum.items[index + 1]
                    )

    def clear_caches(self, stubbed: bool) -> None:
        """No test may see what another left in a cache, and no later one a stub's result."""
        for each in self.entry.callees:
            reachable = each.owner or each.scope.outer is each.module.scope
            plain = each.kind in ("function", "method", "static", "class") and not each.wrappers
            if each.is_cached and reachable and plain:
                name = each.scope.mangled(each.simple_name)
                held = (
                    f"{self.user_class(each.owner)}.{name}"
                    if each.owner
                    else self.imported(each.module, name)
                )
                self.arrange.append(f"{held}.cache_clear()")
                self.restore += [f"{held}.cache_clear()"] * stubbed

    def callee(self, receiver: str | None, made: Datum | None) -> tuple[str, list[str], bool]:
        """What to call, the arguments that come first, and whether it is only read."""
        entry, function = self.entry, self.entry.function
        owner, first = function.owner, [receiver] if receiver else []
        if function.is_initializer and entry.direct and (cls := entry.made_class or owner):
            return self.user_class(cls), [], False
        name = function.scope.mangled(function.simple_name)
        home = self.user_class(owner) if owner else ""
        plain = f"{home}.{name}" if owner else self.imported(entry.module, name)
        if entry.implied and (not entry.direct or function.kind != "class"):
            first = [f"{home}.__new__({home})" if function.is_initializer else home]
        if entry.signature:
            return f"{plain}.f{entry.signature[:3]}", first, False
        if not entry.direct:
            self.imports |= {"import inspect": None, "import unittest": None}
            self.helpers.append(_UNDECORATED)
            held = f"vars({home})[{quoted(name)}]" if owner else plain
            return f"undecorated({held}, {quoted(function.simple_name)})", first, False
        actual = getattr(made.factory, "callee", owner) if made else owner
        overridden = (
            isinstance(actual, UserClass)
            and actual is not owner
            and actual.method(name) is not function
        )
        if function.kind in ("property", "cached"):
            inner = "fget" if function.kind == "property" else "func"
            return (
                (f"{plain}.{inner}", first, False)
                if overridden
                else (f"{receiver}.{name}", [], True)
            )
        return (
            (f"{receiver}.{name}", [], False)
            if receiver and not overridden
            else (plain, first, False)
        )

    def arguments_of(self, inputs: Inputs, outcome: Outcome) -> dict[str, str]:
        """Each argument's text. Those that the test refers to again get a variable."""
        referred = {change.name for change in outcome.changes if change.target is None}
        own = [(given, datum) for given, datum in inputs.given if given.kind in ("field", "alias")]
        referred |= {
            name for given, _ in own for name in given.target[: 1 + (given.kind == "alias")]
        }
        aliases = {given.target[0]: given.target[1] for given, _ in own if given.kind == "alias"}
        texts: dict[str, str] = {}
        for each, datum in zip(self.entry.parameters, inputs.arguments, strict=True):
            if each.name in aliases:
                texts[each.name] = texts[aliases[each.name]]
                continue
            if datum.type.kind == "default":
                texts[each.name] = each.default_text
                continue
            texts[each.name] = self.unparse(datum, each.name)
            built = _is_constructed(datum)
            if (each.name in referred or built) and datum.type.kind != "mock":
                label = (
                    re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", datum.type.name).lower()
                    if each.role == "receiver"
                    else each.name
                )
                self.arrange.append(f"{self.local(each, label)} = {texts[each.name]}")
                texts[each.name] = self.local(each, label)
        for given, datum in own:
            if given.kind == "field":
                place = f"{texts[given.target[0]]}.{given.target[1]}"
                self.arrange.append(f"{place} = {self.unparse(datum, given.name)}")
        return texts

    def changed(self, change: Change, texts: Mapping[str, str]) -> Iterator[str]:
        place = self.place_of(change.target) if change.target else texts[change.name]
        return self.assertions(place + (f".{change.field}" if change.field else ""), change.value)


def write(
    entry: Entry, inputs: Inputs, outcome: Outcome, exceptions: Mapping[str, UserClass]
) -> Script:
    writer, function = Writer(entry, exceptions), entry.function
    if function.owner or entry.direct:  # the name that matters most is the first to be taken
        writer.imported(entry.module, function.name)
    stubs: dict[Stub, list[tuple[Given, Datum]]] = {}
    for given, datum in sorted(inputs.given, key=lambda pair: pair[0].call):
        if given.kind == "global":
            writer.set_global(given, datum)
        elif given.kind == "stub" and given.target.kind != "decorator":
            stubs.setdefault(given.target, []).append((given, datum))
    writer.clear_caches(stubbed=bool(inputs.given))
    early = any(_is_constructed(each) for each in inputs.arguments)
    for stub, results in stubs.items():
        writer.stub(stub, results, early)
    texts = writer.arguments_of(inputs, outcome)
    parameters, data = list(entry.parameters), list(inputs.arguments)
    receiver = parameters.pop(0).name if parameters and parameters[0].role == "receiver" else None
    callee, first, is_read = writer.callee(
        receiver and texts[receiver], data.pop(0) if receiver else None
    )
    skipped = len(function.plain) - len(parameters)
    args = first + writer.arguments(
        parameters,
        data,
        [texts[each.name] for each in parameters],
        function.positional_only - skipped,
    )
    call = callee if is_read else f"{callee}({', '.join(args)})"
    if function.is_generator or function.is_async:
        call = f"{'list' if function.is_generator else writer.library_name('asyncio.run')}({call})"
    plain_call = call == f"{callee}({', '.join(args)})" and not any(
        re.match(r"\*|\w+=", each) for each in args
    )
    known = outcome.kind == "returns" and outcome.value is not None
    checks = [*writer.assertions("result", outcome.value)] if known and outcome.value else []
    if function.is_initializer and not entry.direct:
        checks = []
    defaulted = {
        each.name
        for each, datum in zip(parameters, data, strict=True)
        if datum.type.kind == "default"
    }
    starred = {each.name for each in parameters if each.role in ("star", "double_star")}
    changes = [
        each
        for each in outcome.changes
        if (each.target or each.name not in defaulted | starred)
        and not _contains(each.value, lambda one: one.type is ITERATOR)
    ]
    checks += [line for change in changes for line in writer.changed(change, texts)]
    if outcome.printed:
        redirect, buffer = map(writer.library_name, ("contextlib.redirect_stdout", "io.StringIO"))
        writer.contexts.append(f"{redirect}({buffer}()) as output")
        checks.append(f"assert output.getvalue() == {quoted(outcome.printed)}")
    checks += writer.checks if outcome.kind != "unknown" else []
    simple = (
        plain_call
        and known
        and not (writer.saving or writer.arrange or writer.contexts)
        and len(checks) == 1
    )
    simple = simple and outcome.value is not None and not _contains(outcome.value, _needs_parts)
    raises = writer.type_name(outcome.error) if outcome.error else None
    expected = writer.unparse(outcome.value) if simple and outcome.value else None
    script = Script(
        call,
        entry.returns is None,
        tuple(writer.imports),
        tuple(writer.helpers),
        (*writer.saving, *writer.arrange),
        tuple(writer.contexts),
        tuple(checks),
        tuple(writer.restore),
        raises,
        callee if simple else None,
        tuple(args) if simple else (),
        expected,
    )
    return writer.importing(script)
