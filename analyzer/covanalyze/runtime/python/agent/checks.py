"""Looking at a row's stubs as its test would, and running that test's assertions."""

from __future__ import annotations

import contextlib
import sys
import types
from typing import Any

from .values import Tree, describe, is_mock

Message = dict[str, Any]
PARTS = 2_000
_FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType)


class Inspector:
    """`names` are the row's variables. The request's `places` has an expression for the path of
    each mock and input, and `stubs` has the paths of the mocks whose calls are wanted."""

    def __init__(self, request: Message, names: dict[str, Any]) -> None:
        self._request, self._names = request, names
        self._held: dict[str, Any] = {}
        for path, expression in request["places"].items():
            with contextlib.suppress(Exception):
                self._held[path] = eval(expression, names)
        self._paths = {id(value): path for path, value in reversed(self._held.items())}
        self._earlier = {path: len(self._calls(path)) for path in request["stubs"]}

    def _calls(self, path: str) -> list[Any]:
        return list(getattr(self._held.get(path), "call_args_list", ()))

    def _mock(self, value: Any) -> Tree | None:
        """One that the row has set up, or that such a mock has made by itself."""
        steps = ""
        while is_mock(value):
            if path := self._paths.get(id(value)):
                if not steps:
                    return {"kind": "input", "value": path}
                return {"kind": "expression", "value": self._request["places"][path] + steps}
            name = vars(value).get("_mock_new_name")
            steps = f".{'return_value' if name == '()' else name}{steps}"
            value = vars(value).get("_mock_new_parent")
        return None

    def _passed(self, value: Any) -> Tree | None:
        path = self._paths.get(id(value))
        if path and hasattr(type(value), "__weakref__"):  # small numbers and texts are shared
            return {"kind": "input", "value": path}
        return self._mock(value)

    def describe(self, value: object) -> Tree:
        return describe(value, PARTS, special=self._mock)

    def behaviour(self, error: BaseException | None) -> Message:
        """The calls on stubs, the attributes asked for in `written`, and the exception's own."""
        calls = {
            path: {
                "earlier": earlier,
                "made": [self._arguments(each) for each in self._calls(path)[earlier:]],
            }
            for path, earlier in self._earlier.items()
            if path in self._held
        }
        written = []
        for path, name in self._request["written"]:
            with contextlib.suppress(Exception):
                written.append([path, name, self.describe(getattr(self._held[path], name))])
        own = vars(error).items() if error is not None else ()
        fields = {name: self.describe(held) for name, held in own if name[0] != "_"}
        return {"calls": calls, "written": written, "fields": fields}

    def _arguments(self, call: Any) -> list[Any]:
        placed = [describe(each, PARTS, special=self._passed) for each in call.args]
        named = {key: describe(it, PARTS, special=self._passed) for key, it in call.kwargs.items()}
        return [placed, named]

    def failed_check(self, value: object, error: BaseException | None) -> str | None:
        """The first of the test's assertions that does not hold."""
        self._names.update(result=value, raised=types.SimpleNamespace(value=error))
        for line in self._request["checks"]:
            try:
                exec(compile(line, "<check>", "exec", optimize=0), self._names)
            except Exception:
                return str(line)
        return None


def origin(path: str) -> str | None:
    """The full name of the module, class or function that a variable such as `app.views.slugify`
    holds. None for any other object, since that may have a state."""
    holder, _, name = path.rpartition(".")
    value = getattr(sys.modules.get(holder), "__dict__", {}).get(name)
    if issubclass(type(value), types.ModuleType):
        return str(vars(value).get("__name__"))
    if issubclass(type(value), (type, *_FUNCTIONS)):
        named: Any = value
        return f"{named.__module__}.{named.__qualname__}"
    return None
