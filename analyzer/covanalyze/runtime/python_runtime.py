"""Running rows on CPython."""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

from covanalyze.criteria.options import Options
from covanalyze.errors import InputError
from covanalyze.ir.data import Inputs, Outcome
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, Script, SourceFile
from covanalyze.runtime import replies
from covanalyze.runtime.child import AGENT, Child, Gone, copy_agent
from covanalyze.runtime.plan import Probes
from covanalyze.runtime.python_values import PythonReader
from covanalyze.runtime.routes import Decoder
from covanalyze.suite.observed import Lost, Observation

_SECONDS_TO_IMPORT = 60
_MOST_EARLIER = 12
# One interpreter for each. A result that follows a set's order must come out alike in them all.
_VARIANTS = [
    {"PYTHONHASHSEED": "0"},
    {"PYTHONHASHSEED": "1", "TZ": "EAST-13"},
    {"PYTHONHASHSEED": "2", "TZ": "WEST+11"},
    {"PYTHONHASHSEED": "3"},
    {"PYTHONHASHSEED": "4"},
]
# Every version of Python can read this, and so say that it is too old.
_START = f"""import sys
if sys.version_info < (3, 9):
    sys.exit("Python 3.9 or later is needed")
sys.path[0] = sys.argv.pop()
from {AGENT}.server import main
del sys.path[0]
main()"""


def _code(script: Script) -> str:
    """`_covanalyze_call` notes how the call ends, and raises nothing."""
    call = f"_covanalyze_call(lambda: ({script.call}))"
    if script.contexts:
        call = f"with {', '.join(script.contexts)}:\n    {call}"
    imports = [line for line in script.imports if line != "import pytest"]
    ending = indent("\n".join(script.restore) or "pass", "    ")
    body = f"try:\n{indent(call, '    ')}\nfinally:\n{ending}"
    return "\n".join([*imports, *script.helpers, *script.arrange, body])


class PythonRuntime:
    def __init__(self, folder: Path, python: str | None) -> None:
        self._folder = folder
        # The child starts in another folder. A link is not followed: it may make the environment.
        found = shutil.which(python) if python else sys.executable
        self._python = os.path.abspath(found) if found else None
        self._named = python
        self._children: dict[int, Child] = {}
        self._loaded: set[int] = set()
        self._request = ""
        self._failures: dict[Path, InputError] = {}
        copy_agent(folder)

    def close(self) -> None:
        while self._children:
            self._children.popitem()[1].close()

    def load(
        self, language: Language, source: SourceFile, function: Function, options: Options
    ) -> "_Bench":
        if source.path in self._failures:
            raise self._failures[source.path]
        probes = Probes(0, function, sides=True, skips=options.conditions == "logical")
        place = {"module": source.module, "root": str(source.root.absolute())}
        place |= {"path": str(source.path.absolute()), "text": source.text}
        self._request = json.dumps(place | {"plan": probes.as_json()})
        self._loaded.clear()
        try:
            reply = self._prepare(0)
        except Gone as gone:
            reply = {"error": str(gone), "missing": None}
        if "error" in reply:
            self._failures[source.path] = InputError(self._advice(source, reply), str(source.path))
            raise self._failures[source.path]
        if "lost" in reply:
            message = f"{function.name} cannot be run: {reply['lost']}"
            raise InputError(message, str(source.path), function.span.line)
        decoder = Decoder(probes, reply["blind"], PythonReader(function))
        return _Bench(self, language, function, decoder)

    def _advice(self, source: SourceFile, reply: dict[str, Any]) -> str:
        problem = f"--run cannot import {source.module} with {self._python}: {reply['error']}"
        if reply["missing"] is None:
            return problem
        return f"{problem}. Install it there, or name your project's interpreter with --python"

    def _prepare(self, variant: int) -> dict[str, Any]:
        if variant not in self._children:
            self._children[variant] = self._start(variant)
        try:
            reply = self._children[variant].ask(self._request, _SECONDS_TO_IMPORT)
        except Gone:
            del self._children[variant]
            raise
        self._loaded.add(variant)
        return reply

    def _start(self, variant: int) -> Child:
        if self._python is None:
            raise InputError(f"--python {self._named}: there is no such program")
        environment = {**os.environ, **_VARIANTS[variant], "PYTHONDONTWRITEBYTECODE": "1"}
        paths = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths))
        home = self._folder / f"rows-{variant}"
        home.mkdir(exist_ok=True)
        try:
            return Child([self._python, "-c", _START, str(self._folder)], home, environment)
        except OSError as error:
            raise InputError(f"--python {self._python}: cannot run it: {error.strerror}") from None

    def ask(self, variant: int, request: dict[str, Any]) -> dict[str, Any]:
        try:
            if variant not in self._loaded:
                self._prepare(variant)
            line = json.dumps(request)
            return self._children[variant].ask(line, replies.wall_seconds(request["seconds"]))
        except Gone as gone:
            self._children.pop(variant, None)
            self._loaded.discard(variant)
            return {"lost": str(gone), "slow": True}


class _Bench:
    def __init__(
        self, runtime: PythonRuntime, language: Language, function: Function, decoder: Decoder
    ) -> None:
        self._runtime = runtime
        self._language = language
        self._function = function
        self._decoder = decoder

    def _request(self, inputs: Inputs, outcome: Outcome | None) -> dict[str, Any]:
        script = self._language.script(self._function, inputs, outcome or Outcome("unknown"))
        expected = outcome.value if outcome and replies.needs_reference(outcome.value) else None
        return {
            "code": _code(script),
            "earlier": [],
            "detailed": outcome is not None,
            "seconds": replies.ROW_SECONDS if outcome else replies.GUESS_SECONDS,
            "reference": expected and self._language.spell(expected),
        }

    def _run(self, request: dict[str, Any], variant: int = 0) -> Observation | Lost:
        reply = self._runtime.ask(variant, request)
        return replies.observation(reply, self._decoder, fresh=not request["earlier"])

    def attempt(self, inputs: Inputs) -> Observation | Lost:
        return self._run(self._request(inputs, None))

    def confirm(self, rows: Sequence[tuple[Inputs, Outcome]]) -> list[list[Observation | Lost]]:
        requests = [self._request(*row) for row in rows]
        found = [[self._run(request)] for request in requests]
        ran = [at for at, runs in enumerate(found) if isinstance(runs[0], Observation)]
        for at in ran:
            if rows[at][1].kind == "unknown":
                found[at] += [self._run(requests[at], each) for each in range(1, len(_VARIANTS))]
                earlier = [requests[each]["code"] for each in [*ran[:_MOST_EARLIER], at]]
                found[at].append(self._run(requests[at] | {"earlier": earlier}))
        return found
