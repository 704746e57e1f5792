"""One row as a script: its set-up, its call, and the checks of what comes of it."""

import ast
import re
from collections import Counter
from dataclasses import replace

from covanalyze.ir.data import Datum, Inputs, Outcome
from covanalyze.languages.common.stubs import StubResults, results_by_stub
from covanalyze.languages.python.emit import call_checks, fixtures, set_up
from covanalyze.languages.python.emit.builder import ScriptBuilder
from covanalyze.languages.python.emit.callees import call_of
from covanalyze.languages.python.emit.checks import (
    assertions,
    changed,
    contains,
    field_of,
    needs_parts,
)
from covanalyze.languages.python.emit.mocks import StubWriter, is_looked_up
from covanalyze.languages.python.emit.python_script import Fixture, PythonScript, SkipReason
from covanalyze.languages.python.emit.unparsing import quoted
from covanalyze.languages.python.inputs.entry_points import EntryPoint
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.types import ITERATOR
from covanalyze.languages.python.semantics.exceptions import Exceptions

# As `checks.field_of` reads one.
_ATTRIBUTE = re.compile(r'(?:\.|getattr\([^"]*")(\w+)')


def _is_constructed(datum: Datum) -> bool:
    """Whether building it runs the user's code."""
    return contains(datum, lambda one: isinstance(getattr(one.factory, "callee", None), UserClass))


def _clear_caches(builder: ScriptBuilder, stubbed: bool) -> None:
    """No test may see what another left in a cache, and no later one a stub's result."""
    for each in dict.fromkeys(builder.callees):
        reachable = each.owner or each.scope.outer is each.module.scope
        plain = each.kind in ("function", "method", "static", "class") and not each.wrappers
        if each.is_cached and reachable and plain:
            name = each.scope.mangled(each.simple_name)
            held = (
                f"{builder.user_class(each.owner)}.{name}"
                if each.owner
                else builder.imported(each.module, name)
            )
            builder.arrange.append(f"{held}.cache_clear()")
            builder.restore += [f"{held}.cache_clear()"] * stubbed
            builder.clears_caches = True


def _referred(inputs: Inputs, outcome: Outcome) -> set[str]:
    """The paths of the inputs that the test names more than once."""
    found = {change.name for change in outcome.changes if change.target is None}
    for given, _ in inputs.given:
        found |= (
            {*given.target[: 1 + (given.kind == "alias")]}
            if given.kind in ("field", "alias")
            else set()
        )
    pending = [
        it for call in outcome.calls for it in (*call.arguments, *dict(call.keywords).values())
    ]
    for datum in pending:
        found |= {datum.value} if datum.type.kind == "input" else set()
        pending += [*datum.items, *dict(datum.fields).values()]
    return found


def _arguments_of(builder: ScriptBuilder, inputs: Inputs) -> dict[str, str]:
    """Each argument's text, once the fields that the row gives are assigned."""
    own = [(given, datum) for given, datum in inputs.given if given.kind in ("field", "alias")]
    aliases = {given.target[0]: given.target[1] for given, _ in own if given.kind == "alias"}
    texts: dict[str, str] = {}
    for each, datum in zip(builder.entry.parameters, inputs.arguments, strict=True):
        if each.name in aliases:
            texts[each.name] = texts[aliases[each.name]]
        elif datum.type.kind == "default":
            texts[each.name] = each.default_text
        else:
            builder.referred |= {each.name} if _is_constructed(datum) else set()
            texts[each.name] = builder.unparse(datum, each.name)
    for given, datum in own:
        if given.kind == "field":
            place = f"{texts[given.target[0]]}.{given.target[1]}"
            builder.arrange.append(f"{place} = {builder.unparse(datum, given.name)}")
    return texts


def _needs_stubs_early(inputs: Inputs, outcome: Outcome) -> bool:
    """Whether building the arguments may use what the test patches."""
    if outcome.is_set_up_stubbed is not None:
        return outcome.is_set_up_stubbed
    return any(_is_constructed(each) for each in inputs.arguments)


def _install_stubs(
    builder: ScriptBuilder, inputs: Inputs, outcome: Outcome
) -> tuple[StubWriter, set[str]]:
    """Also gives the paths of the stubs whose results are looked up by their arguments."""
    stubs, looked_up = StubWriter(builder, _needs_stubs_early(inputs, outcome)), set()
    counts = Counter(each.target.path for each in (*outcome.calls, *outcome.set_up_calls))
    by_path: dict[tuple[str, str], StubResults] = {}
    for stub, results in results_by_stub(inputs.given).items():
        by_path.setdefault(
            (stub.kind, stub.path + stub.member * (stub.kind in ("patch", "value"))), []
        ).extend(results)
    # A constructor may read the attributes of a mock, so those are set first.
    for results in sorted(
        by_path.values(), key=lambda it: any(_is_constructed(each) for _, each in it)
    ):
        stub = results[0][0].target
        results.sort(key=lambda pair: pair[0].call)
        stubs.install(stub, results, counts.get(stub.path))
        looked_up |= (
            {stub.path} if is_looked_up(results) and all(it.key for it, _ in results) else set()
        )
    return stubs, looked_up


def _why_deleted(function: Def) -> str | None:
    """A method is gone if its module goes on with `delattr(Plugin, "on_" + name)` or the like."""
    owner = function.owner
    for call in function.module.scope.all(ast.Call) if owner else ():
        match call:
            case ast.Call(ast.Name("delattr"), [target, name]) if (
                names.class_named(target) is owner
            ):
                first = getattr(name, "left", None) or getattr(name, "values", [name])[0]
                start = first.value if isinstance(first, ast.Constant) else ""
                if function.simple_name.startswith(str(start)):
                    return f"line {call.lineno} may delete {function.name} on import"
    return None


def _is_procedure(entry: EntryPoint) -> bool:
    target = entry.target
    is_bare = not (target.wrappers or target.is_generator or target.is_context_manager)
    returns = target.scope.all(ast.Return)
    return (
        is_bare and not isinstance(target.node, ast.Lambda) and not any(it.value for it in returns)
    )


def _checks_need_patches(stubs: StubWriter, checks: list[str]) -> bool:
    """A check may read a patched attribute, or take items from an iterator that runs the code."""
    read = {name for line in checks for name in _ATTRIBUTE.findall(line)}
    read |= {"__eq__", "__getattr__", "__getattribute__", "__getitem__", "__iter__", "__len__"}
    return bool(read & stubs.patched_members) or any("list(" in line for line in checks)


def _capture_output(
    builder: ScriptBuilder, inputs: Inputs, printed: str, checks: list[str]
) -> list[Fixture]:
    redirect, buffer = map(builder.library_name, ("contextlib.redirect_stdout", "io.StringIO"))
    redirection = f"{redirect}({buffer}()) as output"
    checks.append(f"assert output.getvalue() == {quoted(printed)}")
    offered = [*fixtures.capsys(builder, inputs, printed, redirection, checks[-1])]
    # First, so that a patch of `sys.stdout.isatty` is one of the new stream.
    builder.contexts.insert(0, redirection)
    return offered


def write(
    entry: EntryPoint, inputs: Inputs, outcome: Outcome, exceptions: Exceptions
) -> PythonScript:
    builder, function = ScriptBuilder(entry, exceptions), entry.function
    builder.callees += set_up.callees(inputs.arguments)
    builder.mocks.expect(inputs.given)
    builder.mocks.assigned = {
        *(change.field for change in outcome.changes if change.field),
        *(each.attr for each in function.scope.all(ast.Attribute) if type(each.ctx) is ast.Store),
    }
    builder.referred = _referred(inputs, outcome)
    if function.owner or entry.direct:  # the name that matters most is the first to be taken
        builder.imported(entry.module, function.name)
    for given, datum in inputs.given:
        if given.kind == "global":
            builder.save_global(given)
            builder.set_global(given, datum)
    for alias in outcome.late_imports if any(it.kind == "stub" for it, _ in inputs.given) else ():
        builder.import_before_patching(alias)
    _clear_caches(builder, stubbed=bool(inputs.given))
    stubs, looked_up = _install_stubs(builder, inputs, outcome)
    if _needs_stubs_early(inputs, outcome):
        stubs.start()
    texts = _arguments_of(builder, inputs)
    call = call_of(builder, inputs, outcome, texts)
    known = outcome.kind == "returns" and outcome.value is not None
    checks = [*assertions(builder, "result", outcome.value)] if known and outcome.value else []
    if outcome.is_not_null:
        checks = ["assert result is not None"]
    if function.is_initializer and not entry.direct:
        checks = []
    defaulted = {
        each.name
        for each, datum in zip(entry.parameters, inputs.arguments, strict=True)
        if datum.type.kind == "default"
    }
    starred = {each.name for each in entry.parameters if each.role in ("star", "double_star")}
    changes = [
        each
        for each in outcome.changes
        if (each.target or each.name not in defaulted | starred)
        and not contains(each.value, lambda one: one.type is ITERATOR)
    ]
    if outcome.error and outcome.is_error_exact:
        checks.append(f"assert raised.type is {builder.type_name(outcome.error)}")
    for name, datum in outcome.error_fields:
        checks += (
            assertions(builder, field_of(builder, "raised.value", name), datum)
            if not contains(datum, lambda one: one.type is ITERATOR)
            else []
        )
    texts |= {
        it.name: builder.input(it.name) for it in changes if not it.target and it.name not in texts
    }
    checks += [line for change in changes for line in changed(builder, change, texts)]
    checks += call_checks.made(builder, stubs, outcome, looked_up)
    checks += call_checks.in_order(builder, stubs, outcome)
    checks += call_checks.not_made(builder, stubs, outcome)
    stubs.start()
    checks = [it for it in checks if not it.endswith(" == mock.ANY")]
    capturing = _capture_output(builder, inputs, outcome.printed, checks) if outcome.printed else []
    simple = (
        call.is_plain
        and known
        and not (builder.saving or builder.arrange or builder.contexts)
        and len(checks) == 1
    )
    simple = simple and outcome.value is not None and not contains(outcome.value, needs_parts)
    raises = builder.type_name(outcome.error) if outcome.error else None
    expected = builder.unparse(outcome.value) if simple and outcome.value else None
    offered = (*fixtures.offered(builder, stubs, inputs, outcome), *capturing)
    script = PythonScript(
        call.text,
        entry.returns is None,
        tuple(builder.imports),
        tuple(builder.helpers),
        (*builder.saving, *builder.arrange),
        tuple(builder.contexts),
        tuple(checks),
        tuple(builder.restore),
        raises,
        call.callee if simple else None,
        call.arguments if simple else (),
        expected,
        places=(*builder.places(), *stubs.places()),
        fixtures=offered,
        started=tuple(stubs.started),
        checks_need_patches=_checks_need_patches(stubs, checks),
        is_procedure=_is_procedure(entry),
        returns_normally=outcome.kind == "unknown" and outcome.is_set_up_stubbed is not None,
    )
    script = builder.importing(script)
    if script.skipped is None and (why := _why_deleted(function)):
        return replace(script, skipped=why, skip_reason=SkipReason("deleted", function.name))
    return script
