"""What today's code makes of the calls that earlier tests made. Nothing is executed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.criteria.options import Options
from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.program import Function
from covanalyze.ir.types import DEFAULT
from covanalyze.languages.language import Language, SourceFile
from covanalyze.project.analysis import analyze
from covanalyze.project.batches import heading
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.suite.results import FunctionReport, Report
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes import concrete

_SCALARS = ("none", "bool", "int", "float", "str", "enum")


class EarlierCall(NamedTuple):
    """`arguments` start with the receiver, if it `has_receiver`. `returned` is source text."""

    module: str
    function: str
    arguments: tuple[str, ...]
    has_receiver: bool
    returned: str | None


class Answer(NamedTuple):
    """The exception that it `raises` now. Or else its result, unless that is the same."""

    raises: str | None = None
    returns: str | None = None


@dataclass(frozen=True)
class _Replayed(FunctionReport):
    answers: tuple[tuple[EarlierCall, Answer], ...] = ()


def replay(
    calls: Sequence[EarlierCall], report: Report, scope: AnalysisScope
) -> dict[EarlierCall, Answer]:
    """Only the calls whose answer is certain, and needs no stub. `report` says where to look."""
    wanted = {(each.module, each.function) for each in calls}
    found = [each for each in report.functions if (each.module, each.name) in wanted]
    if not found:
        return {}
    paths = tuple(dict.fromkeys(Path(each.file) for each in found))
    names = tuple(dict.fromkeys(each.name for each in found))
    narrow = replace(scope, paths=paths, functions=names, run=False, diff=None)
    done = analyze(narrow, replace(report.options, assume=()), partial(_step, tuple(calls)))
    answers: dict[EarlierCall, list[Answer]] = {}
    for function in done.functions:
        for call, answer in function.answers if isinstance(function, _Replayed) else ():
            answers.setdefault(call, []).append(answer)
    return {call: own[0] for call, own in answers.items() if len(own) == 1}  # not of two overloads


def _step(
    calls: Sequence[EarlierCall],
    language: Language,
    source: SourceFile,
    function: Function,
    options: Options,
    label: str,
    runtime: Any,
) -> FunctionReport:
    own = (each for each in calls if (each.module, each.function) == (source.module, function.name))
    answers = tuple((it, said) for it in own if (said := _answer(language, function, it)))
    named = heading(language, source, function, options, label, runtime)
    return _Replayed(**vars(named), answers=answers)


def _inputs(language: Language, function: Function, call: EarlierCall) -> Inputs | None:
    """None unless each argument is read back as just what the test wrote."""
    parameters = function.parameters
    has_receiver = any(each.role == "receiver" for each in parameters)
    passed, others = parameters[: len(call.arguments)], parameters[len(call.arguments) :]
    if (
        has_receiver != call.has_receiver
        or len(passed) < len(call.arguments)
        or any(each.role not in ("receiver", "positional") for each in passed)
        or any(each.default is None for each in others)
    ):
        return None
    pairs = zip(passed, call.arguments, strict=True)
    data = [language.parse_value(function, each.name, text) for each, text in pairs]
    if tuple(map(language.unparse, data)) != call.arguments:
        return None
    return Inputs((*data, *(Datum(DEFAULT) for _ in others)))


def _answer(language: Language, function: Function, call: EarlierCall) -> Answer | None:
    try:
        inputs = _inputs(language, function, call)
        if inputs is None:
            return None
        outcome = concrete.run(language, function, inputs, Limits(), add_givens=False).outcome
        if outcome is None or outcome.kind == "unknown":
            return None
        if outcome.error:
            return Answer(raises=outcome.error.name.partition("@")[0])
        if outcome.value is None:
            return None
        text = language.unparse(outcome.value)
        if call.returned in (None, text):
            return Answer(returns=None if call.returned else text)
        # Two texts may denote one value, so only simple values are known to differ.
        earlier = language.parse_value(function, None, str(call.returned))
        if any(each.type.kind not in _SCALARS for each in (earlier, outcome.value)):
            return None
        return Answer(returns=None if language.unparse(earlier) == text else text)
    except InputError:
        return None
