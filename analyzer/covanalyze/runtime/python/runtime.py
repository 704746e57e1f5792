"""Running rows on CPython."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import indent
from typing import Any

from covanalyze.base.errors import InputError
from covanalyze.base.gitignore import PrivateFiles
from covanalyze.criteria.options import Options
from covanalyze.ir.data import Inputs, Outcome
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, Script, SourceFile
from covanalyze.languages.python.globals import unknown_values
from covanalyze.languages.python.inputs.entry_points import EntryPoint
from covanalyze.languages.python.library import effects
from covanalyze.languages.python.semantics.stubs import Stub
from covanalyze.languages.python.source import optional_imports
from covanalyze.languages.python.source.django_settings import BASIC_APPS
from covanalyze.languages.python.source.index import project_folder
from covanalyze.languages.python.source.project import Module
from covanalyze.runtime.common import replies
from covanalyze.runtime.common.child import Child, Gone
from covanalyze.runtime.common.plan import Probes
from covanalyze.runtime.common.routes import Decoder
from covanalyze.runtime.python import behaviour
from covanalyze.runtime.python.agent_copy import AGENT, copy_agent
from covanalyze.runtime.python.values import PythonReader
from covanalyze.suite.confirm.observed import FailedRun, Observation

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


def _django(module: Module) -> dict[str, Any]:
    """What `agent/django_setup.py` needs to set Django up as a generated test does."""
    plan = module.import_plan
    if plan.django:
        return {"settings": plan.django.name, "root": str(plan.django.root)}
    return {"settings": None, "apps": plan.django_apps or BASIC_APPS}


class PythonRuntime:
    def __init__(self, folder: Path, python: str | None) -> None:
        self._folder = folder
        self._python: str | None = None
        self._named = python
        self._children: dict[int, Child] = {}
        self._loaded: set[int] = set()
        self._request = ""
        self._failures: dict[Path, InputError] = {}
        self._source = folder
        self._private_files = PrivateFiles()
        self._read_on_import: str | None = None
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
        assert isinstance(function, EntryPoint)
        plan = function.module.import_plan
        importing = {"stubs": plan.stubs, "guarded": plan.refused is not None}
        importing |= {"django": _django(function.module) if plan.needs_django else None}
        importing |= {"hidden": [*optional_imports.accelerators(function.module).values()]}
        if (python := self._interpreter(function.module)) != self._python:
            self.close()
            self._python = python
        self._source = source.path
        self._request = json.dumps(importing | place | {"plan": probes.as_json()})
        self._loaded.clear()
        try:
            reply = self._prepare(0)
        except Gone as gone:
            reply = {"error": str(gone), "missing": None}
        private = self._private(reply)
        self._read_on_import = self._read_on_import or private
        if "error" in reply:
            if private and not reply["missing"]:  # its message may quote what was read
                reply["error"] = f"{reply['type']}, after reading {private}"
            self._failures[source.path] = InputError(self._advice(source, reply), str(source.path))
            raise self._failures[source.path]
        if "lost" in reply:
            message = f"{function.name} cannot be run: {reply['lost']}"
            raise InputError(message, str(source.path), function.span.line)
        decoder = Decoder(probes, reply["blind"], PythonReader(function))
        exposed = self._read_on_import and unknown_values.reads_values_from_import(
            function.function
        )
        reason = f"it may use what the import read from {self._read_on_import}"
        refusal = FailedRun(reason, harmless=True)
        return _Bench(self, language, function, decoder, refusal if exposed else None)

    def _interpreter(self, module: Module) -> str | None:
        """Absolute, as the child starts elsewhere. A link is kept: it may make the environment."""
        if module.environment:
            found = module.environment.interpreter
            if found is None:
                raise InputError(
                    f"--run: the environment {module.environment.folder} has no interpreter. "
                    "Name another with --python"
                )
            return str(found)
        program = shutil.which(self._named) if self._named else sys.executable
        return os.path.abspath(program) if program else None

    def _private(self, reply: dict[str, Any]) -> str | None:
        """The first thing that the code has read whose value must not be shown."""
        read = reply.get("read", {"variables": [], "files": []})
        if read["variables"]:
            return f"the environment variable {read['variables'][0]}"
        project = project_folder(self._source.absolute().parent, self._source.absolute())
        for path in map(Path, read["files"]):
            personal = path.is_relative_to(Path.home()) and not path.is_relative_to(project)
            if path.is_file() and not path.is_relative_to(self._folder):
                if self._private_files.is_private(path, self._source):
                    return f"{path.name}, which git ignores"
                if personal and path.suffix != ".py":
                    return f"{path.name} in the home folder"
        return None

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
            reply = self._children[variant].ask(line, replies.wall_seconds(request["seconds"]))
        except Gone as gone:
            self._children.pop(variant, None)
            self._loaded.discard(variant)
            return {"lost": str(gone), "slow": True}
        private = self._private(reply)
        harmless = reply.get("harmless", "lost" not in reply)
        return {"lost": f"it reads {private}", "harmless": harmless} if private else reply


class _Bench:
    """With a `refusal`, only the rows run whose result the analysis knows. Any other could bring a
    private value into the report, as its result or as an input that the search has learnt."""

    unsteered_share = 1.0

    def __init__(
        self,
        runtime: PythonRuntime,
        language: Language,
        function: Function,
        decoder: Decoder,
        refusal: FailedRun | None,
    ) -> None:
        self._refusal = refusal
        self._runtime = runtime
        self._language = language
        self._function = function
        self._decoder = decoder

    def _request(self, inputs: Inputs, outcome: Outcome | None) -> dict[str, Any]:
        said = outcome or Outcome("unknown")
        script = self._language.script(self._function, inputs, said)
        expected = said.value if replies.needs_reference(said.value) else None
        return {
            "code": _code(script),
            "checks": script.checks if said.kind != "unknown" else (),
            "places": dict(script.places),
            "stubs": [*behaviour.watched(inputs, said)],
            "written": [(each.name, each.field) for each in said.changes if each.field],
            "decorated": bool(self._function.decorated),
            "earlier": [],
            "detailed": outcome is not None,
            "seconds": replies.ROW_SECONDS if outcome else replies.GUESS_SECONDS,
            "reference": expected and self._language.unparse(expected),
        }

    def attempt(self, inputs: Inputs) -> Observation | FailedRun:
        if self._refusal:
            return self._refusal
        return replies.observation(self._runtime.ask(0, self._request(inputs, None)), self._decoder)

    def _run(
        self, row: tuple[Inputs, Outcome], request: dict[str, Any], variant: int = 0
    ) -> Observation | FailedRun:
        reply = self._runtime.ask(variant, request)
        seen = replies.observation(reply, self._decoder, fresh=not request["earlier"])
        if isinstance(seen, FailedRun):
            return seen
        outcome = seen.outcome
        if outcome.kind != "unknown":
            reader = self._decoder.reader
            outcome = behaviour.with_behaviour(outcome, reply["behaviour"], *row, reader)
        return replace(seen, outcome=outcome, is_checked=True, failed_check=reply["failed"])

    def prepare(self, guesses: Iterable[Inputs]) -> None:
        """Nothing is compiled."""

    def confirm(
        self, rows: Sequence[tuple[Inputs, Outcome]], afresh: bool = False
    ) -> list[list[Observation | FailedRun]]:
        requests = [self._request(*row) for row in rows]
        found = [
            [(self._refusal if row[1].kind == "unknown" else None) or self._run(row, request)]
            for row, request in zip(rows, requests, strict=True)
        ]
        ran = [at for at, runs in enumerate(found) if isinstance(runs[0], Observation)]
        for at in ran:
            row, request, first = rows[at], requests[at], found[at][0]
            if row[1].kind == "unknown" and isinstance(first, Observation):
                others = range(1, 1 if first.volatile else len(_VARIANTS))
                found[at] += [self._run(row, request, each) for each in others]
                earlier = [requests[each] for each in [*ran[:_MOST_EARLIER], at]]
                found[at].append(self._run(row, request | {"earlier": earlier}))
        return found

    def library_stubs(self, inputs: Inputs) -> Sequence[str]:
        assert isinstance(self._function, EntryPoint)
        module = self._function.module
        paths = {
            given.name: stub.path
            for given, _ in inputs.given
            if isinstance(stub := given.target, Stub) and stub.kind == "value" and not stub.member
        }
        if not paths or self._refusal:
            return ()
        origins = self._runtime.ask(0, {"origins": [*paths.values()], "seconds": 1})
        return [
            name
            for name, path in paths.items()
            if (origin := origins.get(path))
            and effects.extent_of(origin) in (None, effects.Extent.PURE)
            and not module.find(origin.partition(".")[0])
        ]
