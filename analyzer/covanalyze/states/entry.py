"""From a file and the user's options to a design."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from covanalyze.base.charsets import python_codec
from covanalyze.base.errors import InputError
from covanalyze.base.settings import Settings
from covanalyze.states.design.goals import (
    DEFAULT_CRITERION,
    check_transition_goals,
    criterion_named,
)
from covanalyze.states.design.pipeline import Options, design, design_routes
from covanalyze.states.design.results import Design
from covanalyze.states.design.subject import MachineSubject
from covanalyze.states.model.subject import ModelSubject
from covanalyze.states.readers.cases import read_cases
from covanalyze.states.readers.model_file import read_machine


@dataclass(frozen=True, kw_only=True)
class StatesRequest:
    """The options of `covanalyze states`. `source` and `target` are `--from` and `--to`."""

    cover: str | None = None
    source: str | None = None
    target: str | None = None
    max_paths: int = 100
    max_steps: int | None = None
    split: bool = False
    cases: Path | None = None
    ignore_as_valid: bool = False
    initial: str | None = None
    pick: int | None = None
    encoding: str | None = None
    field: str | None = None
    functions: Sequence[str] = ()
    python: str | None = None
    classpath: str | None = None
    mock: Sequence[str] = ()
    real: Sequence[str] = ()

    @property
    def settings(self) -> Settings:
        encoding = self.encoding and python_codec(self.encoding)
        mocked, real = frozenset(self.mock), frozenset(self.real)
        return Settings(encoding, self.python, self.classpath, mocked, real)


def design_file(path: Path, request: StatesRequest) -> Design:
    if request.source is not None and request.target is None:
        raise InputError("--from needs --to")
    if request.cover and request.target is not None:
        raise InputError("--to lists routes in place of a criterion: leave out --cover")
    if request.max_steps is not None and request.max_steps < 1:
        raise InputError("--max-steps must be at least 1")
    criterion = criterion_named(request.cover or DEFAULT_CRITERION)
    try:
        subject = _subject(path, request)
        existing, notices = (
            read_cases(request.cases, subject, request.encoding) if request.cases else (None, ())
        )
        options = Options(request.max_steps, request.split, existing)
        if request.target is None:
            result = design(subject, criterion, options)
        else:
            source = request.source or subject.machine.initial
            result = design_routes(subject, source, request.target, request.max_paths, options)
        return replace(result, case_notices=notices)
    except InputError as error:
        raise InputError(error.message, error.file or str(path), error.line, error.column) from None
    except RecursionError:
        raise InputError("states or expressions are nested too deeply", str(path)) from None


def is_source(path: Path) -> bool:
    return path.suffix.lower() in (".py", ".java")


def _subject(path: Path, request: StatesRequest) -> MachineSubject:
    if is_source(path):
        from covanalyze.states.classes.discovery import extract
        from covanalyze.states.classes.subject import ClassSubject

        if request.cover and criterion_named(request.cover) == "action":
            raise InputError("a class's machine has no actions: choose another criterion")
        return ClassSubject(
            extract(
                path,
                request.settings,
                request.field,
                request.functions,
                request.initial,
                request.ignore_as_valid,
            )
        )
    if request.field or request.functions:
        raise InputError("--field and --function are for a class in a .py or .java file")
    criterion = (
        criterion_named(request.cover or DEFAULT_CRITERION) if request.target is None else ""
    )
    check_size = partial(check_transition_goals, criterion)
    machine = read_machine(path, request.encoding, request.initial, request.pick, check_size)
    return ModelSubject(machine.with_ignored_as_valid() if request.ignore_as_valid else machine)
