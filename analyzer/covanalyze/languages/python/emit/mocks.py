"""The statements with which a test puts a row's stubs in place."""

import ast
from collections.abc import Iterable

from covanalyze.ir.data import Datum, Given
from covanalyze.languages.common.stubs import StubResults
from covanalyze.languages.python.emit.builder import ScriptBuilder
from covanalyze.languages.python.emit.unparsing import quoted
from covanalyze.languages.python.library import effects
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.semantics.stubs import Stub
from covanalyze.symbolic.outside import STUB_RESULTS

_STAND_IN = '''def stand_in(real, **methods):
    """A built-in class, with these methods replaced."""

    class StandIn(type):
        __call__ = staticmethod(real)
        __instancecheck__ = staticmethod(lambda value: isinstance(value, real))
        __getattr__ = staticmethod(lambda name: getattr(real, name))

    return StandIn(real.__name__, (), methods)'''
_EXCEPT_LIBRARY = '''def except_library(real, fake):
    """The fake, but for the calls that logging and asyncio make for themselves."""

    def call(*args, **kwargs):
        caller = sys._getframe(1).f_globals["__name__"].partition(".")[0]
        own_use = caller in ("asyncio", "linecache", "logging", "socket", "traceback", "warnings")
        return (real if own_use else fake)(*args, **kwargs)

    return call'''


def _runs_library_machinery(found: Iterable[Def]) -> bool:
    """Whether any of these functions seems to log, or needs an event loop."""
    return any(
        each.is_async
        or any(effects.is_logging(node.attr) for node in each.scope.all(ast.Attribute))
        for each in found
    )


def _stub_result(builder: ScriptBuilder, given: Given, datum: Datum) -> str:
    if datum.type.kind != "raise":
        text = builder.unparse(datum, given.name)
        return f"iter({text})" if given.target.member == "__iter__" else text
    own = builder.exceptions.get(datum.type.name)
    name = builder.user_class(own) if own else builder.library_name(datum.type.name)
    simple = (
        own is None and "." not in name and not name.startswith("Unicode") and "Group" not in name
    )
    return f"{name}()" if simple else f"{name}.__new__({name})"


def _behaviour(builder: ScriptBuilder, results: StubResults) -> tuple[str, str]:
    """The attribute of a mock that makes it give these results in turn, and its value."""
    texts = [_stub_result(builder, *each) for each in results]
    if len(texts) == 1:
        return "side_effect" if results[0][1].type.kind == "raise" else "return_value", texts[0]
    if len(texts) < STUB_RESULTS:
        return "side_effect", f"[{', '.join(texts)}]"
    chain, repeat = map(builder.library_name, ("itertools.chain", "itertools.repeat"))
    return "side_effect", f"{chain}([{', '.join(texts[:-1])}], {repeat}({texts[-1]}))"


def _patch(builder: ScriptBuilder, patch: str, early: bool) -> None:
    if not early:
        builder.contexts.append(patch)
        return
    builder.arrange.append(f"{patch}.start()")
    builder.restore[:] = dict.fromkeys(["mock.patch.stopall()", *builder.restore])


def _configure_mock(builder: ScriptBuilder, stub: Stub, results: StubResults) -> str:
    """Makes a collaborator's method give the results. Returns the expression for that method."""
    setting, value = _behaviour(builder, results)
    target = ".".join(filter(None, [builder.mock(stub.path), stub.member]))
    if stub.awaited:
        target += "" if stub.member else ".side_effect"
        builder.arrange.append(f"{target} = {builder.mocking('AsyncMock')}()")
    builder.arrange.append(f"{target}.{setting} = {value}")
    return target


def _patch_function(builder: ScriptBuilder, stub: Stub, results: StubResults, early: bool) -> str:
    """Replaces a function by a fake that gives the results. Returns the fake's name."""
    setting, value = _behaviour(builder, results)
    target = builder.local(stub, f"fake_{results[0][0].name}")
    made = f"{builder.mocking('AsyncMock' if stub.awaited else 'Mock')}({setting}={value})"
    builder.arrange.append(f"{target} = {made}")
    replacement = target
    shared = stub.path.startswith(effects.SHARED_WITH_THE_LIBRARY)
    if shared and "._" not in stub.path and _runs_library_machinery(builder.entry.callees):
        builder.imports["import sys"] = None
        builder.helpers += [_EXCEPT_LIBRARY] * (_EXCEPT_LIBRARY not in builder.helpers)
        builder.imports[f"import {stub.path.partition('.')[0]}"] = None
        replacement = f"except_library({stub.path}, {target})"
    if stub.member:  # a built-in class takes no patch
        real = f"{builder.library_name('pkgutil.resolve_name')}({quoted(stub.path)})"
        builder.helpers += [_STAND_IN] * (_STAND_IN not in builder.helpers)
        replacement = f"stand_in({real}, {stub.member}={target})"
    _patch(builder, f"{builder.mocking('patch')}({quoted(stub.path)}, {replacement})", early)
    return target


def install(builder: ScriptBuilder, stub: Stub, results: StubResults, early: bool) -> None:
    """`early` patches are in place while the arguments are built, too."""
    if stub.kind == "attribute":
        place = f"{builder.mock(stub.path)}.{stub.member}"
        builder.arrange.append(f"{place} = {_stub_result(builder, *results[0])}")
        return
    if stub.kind == "value":
        patch, value = builder.mocking("patch"), _stub_result(builder, *results[0])
        _patch(builder, f"{patch}({quoted(stub.path)}, {value})", early)
        return
    if stub.kind == "call":
        target = _configure_mock(builder, stub, results)
    else:
        target = _patch_function(builder, stub, results, early)
    if all(datum.type.kind == "none" for _, datum in results):
        builder.checks.append(f"{target}.assert_called()")
