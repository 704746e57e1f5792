"""Running the user's own test command against instrumented code, and reading what it did."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from covanalyze.criteria.options import Options
from covanalyze.ir.program import Function
from covanalyze.runtime.common.plan import Probes
from covanalyze.runtime.common.processes import scratch_folder
from covanalyze.runtime.common.routes import Decoder
from covanalyze.runtime.common.workspace import Workspace, project_root
from covanalyze.runtime.java.jvm import JVM_SOURCES
from covanalyze.runtime.java.probes import Edit, edited, instrument
from covanalyze.runtime.python.agent_copy import start_with_python
from covanalyze.suite.confirm.observed import ObservedCall

_JAVA_LANG = """Boolean Byte Character Class Double Enum Float IllegalAccessException Integer
IllegalMonitorStateException LinkageError Long Math Number Object ReflectiveOperationException
RuntimeException SecurityException Short StackOverflowError String StringBuffer StringBuilder"""


class Prepared(NamedTuple):
    """How one function is instrumented: by a `plan` in Python, and by `edits` in Java."""

    plan: dict[str, Any] | None = None
    edits: Sequence[Edit] = ()
    blind: Sequence[str] = ()


@dataclass
class Recorded:
    """What the tests did with one function. `error` says why it could not be instrumented."""

    blind: Sequence[str] = ()
    calls: list[str] = field(default_factory=list)
    error: str | None = None


def _probes(function: Function, options: Options) -> Probes:
    return Probes(0, function, sides=options.criterion == "boundary", skips=options.speculates)


def prepare(language: str, function: Function, options: Options) -> Prepared:
    probes = _probes(function, options)
    return (
        Prepared(probes.as_json()) if language == "python" else Prepared(None, *instrument(probes))
    )


def sightings(
    language: str, function: Function, options: Options, recorded: Recorded
) -> tuple[list[ObservedCall], list[int]]:
    """The calls, and the lines of the blind sites."""
    reader = import_module(f"covanalyze.runtime.{language}.values").READER(function)
    decoder = Decoder(_probes(function, options), list(recorded.blind), reader)
    found = [decoder.sighting(json.loads(line)) for line in recorded.calls]
    return found, sorted({each.span.line for each in decoder.blind})


def _probe_class(name: str, records: Path) -> str:
    """`Probe.java` as a class that can follow any other in a file: it imports nothing, and leans
    on no simple name that the user's package could have taken."""
    header, _, body = (
        (JVM_SOURCES / "Probe.java").read_text("utf-8").partition("public final class")
    )
    names = {each: f"java.lang.{each}" for each in _JAVA_LANG.split()}
    names |= {each.rpartition(".")[2]: each for each in re.findall(r"import (.+);", header)}
    names["Probe"] = name
    body = re.sub(
        r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|.)\'|(?<![\w.])\w+', lambda m: names.get(m[0], m[0]), body
    )
    folder = json.dumps(f"{records}{os.sep}")
    return "\nfinal class" + body.replace("FOLDER = null", f"FOLDER = {folder}")


def _java_file(text: str, path: Path, methods: Mapping[int, Prepared], records: Path) -> str:
    name = "Probe$" + re.sub(r"\W", "_", path.stem, flags=re.ASCII) + f"${min(methods)}"
    edits = {number: each.edits for number, each in methods.items()}
    return edited(text, edits, name) + _probe_class(name, records)


def _python_file(text: str, functions: Mapping[int, Prepared]) -> dict[str, Any]:
    plans = [(each.plan or {}) | {"id": number} for number, each in functions.items()]
    return {"text": text, "plans": plans}


def record(
    command: Sequence[str],
    sources: Mapping[str, str],
    functions: Sequence[tuple[str, Prepared]],
    encoding: str | None,
    left_out: Collection[Path] = (),
) -> tuple[int, list[Recorded]]:
    """The command's exit status, and a record for each function, which is given with its file.

    The tests in the files `left_out` do not run.
    """
    by_file: dict[str, dict[int, Prepared]] = defaultdict(dict)
    for number, (file, prepared) in enumerate(functions):
        by_file[file][number] = prepared
    with scratch_folder() as scratch:
        records, modules = scratch / "records", {}
        records.mkdir()
        workspace = Workspace(project_root(list(map(Path, by_file))), scratch)
        workspace.fill()
        environment = workspace.environment(left_out)
        for file, own in by_file.items():
            if any(each.plan for each in own.values()):
                modules[Path(file)] = _python_file(sources[file], own)
            else:
                text = _java_file(sources[file], Path(file), own, records)
                workspace.write(Path(file), text.encode(encoding or "utf-8"))
        if modules:
            environment = start_with_python("recorder", modules, scratch, environment)
        status = workspace.run(command, environment)
        return status, _read(records, [Recorded(each.blind) for _, each in functions])


def _read(folder: Path, found: list[Recorded]) -> list[Recorded]:
    for file in folder.iterdir():
        for line in file.read_text("ascii", "replace").split("\n"):
            try:
                entry = json.loads(line)
            except ValueError:  # its process was killed as it wrote
                continue
            recorded = found[entry["function"]]
            recorded.blind = entry.get("blind", recorded.blind)
            recorded.error = entry.get("error", recorded.error)
            recorded.calls += [line] * ("events" in entry)
    for recorded in found:
        recorded.calls = sorted(set(recorded.calls), key=lambda line: (len(line), line))
    return found
