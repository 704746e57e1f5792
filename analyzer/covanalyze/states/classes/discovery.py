"""Finding the class, its state field and its events in a source file."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from covanalyze.charsets import python_codec
from covanalyze.errors import InputError
from covanalyze.ir.data import Cause, Inputs
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, SourceFile, language_name, open_language
from covanalyze.states.classes.exploration import Exploration
from covanalyze.states.classes.extraction import Extraction
from covanalyze.states.classes.instances import Effect
from covanalyze.states.classes.target import Target, own_type, simple_name
from covanalyze.states.naming import Names

_STATE_NAME = re.compile(r"(state|status|phase|stage|mode|状態|ステータス)_*$", re.I)
# What every object has, and what Python's convention keeps private.
_NO_EVENT = re.compile(r"_.*|toString|equals|hashCode|compareTo|clone|finalize")


def extract(
    path: Path,
    encoding: str | None,
    field: str | None,
    functions: Sequence[str],
    initial: str | None,
    ignore_as_valid: bool,
) -> Extraction:
    """`field` is `name` or `Class.name`; `functions` name the events in the same way."""
    language = open_language(language_name(path), encoding and python_codec(encoding))
    source = language.read(path)
    if source.errors:  # a machine without one of its events would be a wrong one
        raise source.errors[0]
    ranks: dict[int, list[Target]] = {}
    for rank, target in _candidates(language, source, field, functions):
        ranks.setdefault(rank, []).append(target)
    faults = []
    for _, targets in sorted(ranks.items()):
        found = []
        for target in targets:
            try:
                found.append(_extracted(target, bool(functions), initial, ignore_as_valid))
            except InputError as fault:
                faults.append(fault)
        if len(found) == 1:
            return found[0]
        if found:
            names = ", ".join(f"{each.target.name}.{each.target.field}" for each in found)
            raise InputError(f"choose the state field with --field: {names}")
    raise next(iter(faults), None) or InputError(
        "no class with a state field found: expected a field that holds an enum or a string and "
        "that methods change, or one named with --field"
    )


def _candidates(
    language: Language, source: SourceFile, field: str | None, functions: Sequence[str]
) -> Iterator[tuple[int, Target]]:
    """Each field that may be the state. The likeliest have the lowest rank."""
    methods = [
        each for each in source.functions if any(p.role == "receiver" for p in each.parameters)
    ]
    names = Names(name for each in methods for name in (each.name, simple_name(each)))
    wanted = {names.get(name, "--function", "method") for name in functions}
    classes: dict[str, list[Function]] = {}
    for each in methods:
        named = {each.name, simple_name(each)} & wanted
        if named or not (wanted or each.private or _NO_EVENT.fullmatch(simple_name(each))):
            classes.setdefault(each.name.rpartition(".")[0], []).append(each.as_called)
    known = []
    for name, own in classes.items():
        cls = own_type(own[0]).cls
        for attribute, declared in cls.fields.items() if cls and not cls.members else ():
            known.append(f"{name}.{attribute}")
            kinds = {each.kind for each in declared.type.candidates}
            ranks = (_STATE_NAME.search(attribute), "enum" in kinds, "str" in kinds)
            rank = next((index for index, fits in enumerate(ranks) if fits), None)
            if field in (attribute, known[-1]):
                yield 0, Target(language, source, own, attribute)
            elif field is None and rank is not None and not declared.final:
                yield rank, Target(language, source, own, attribute)
    if field is not None:
        Names([*known, *(name.rpartition(".")[2] for name in known)]).get(field, "--field", "field")


def _extracted(
    target: Target, chosen: bool, initial: str | None, ignore_as_valid: bool
) -> Extraction:
    exploration = Exploration(target)
    first = _construct(exploration, initial)
    target.learn(first)
    if not chosen:
        target.setters = [event for event in target.methods if _sets(exploration, first, event)]
        target.methods = {n: it for n, it in target.methods.items() if n not in target.setters}
    exploration.start(first)
    extraction = Extraction(exploration, chosen, ignore_as_valid)
    if all(each.source == each.target for each in extraction.machine.transitions):
        hint = (
            f" but {target.setters[0]}: name the events with --function" if target.setters else ""
        )
        raise InputError(f"no method changes {target.name}.{target.field}{hint}")
    return extraction


def _construct(exploration: Exploration, initial: str | None) -> Effect:
    """The most natural new object, or the most natural that is in the state asked for."""
    target = exploration.target
    guesser = exploration.guesser([target.receiver])
    cause, states = Cause("inputs"), []
    for inputs in guesser.likely():
        made = target.evaluator.construct(inputs)
        if isinstance(made, Cause):
            cause = made if cause.code == "inputs" else cause
            continue
        if made.after.ref.type.name.rpartition(".")[2] != target.name.rpartition(".")[2]:
            # A subclass may override any of the events.
            raise InputError(f"{target.name} is abstract, so no test can make one")
        states.append(target.named(made.state))
        if initial is None or Names(states[-1:]).find(initial):
            return made
    if states:
        raise InputError(f"--initial: no constructor was found that starts in {initial!r}")
    why = "no call of it could be made" if cause.code == "inputs" else f"at {cause.detail}"
    raise InputError(
        f"cannot work out {target.field} in a new {target.name} from its constructor: {why}",
        line=cause.line or None,
    )


def _sets(exploration: Exploration, first: Effect, event: str) -> bool:
    """Whether the method just stores the state that it is given, and so leads everywhere."""
    target = exploration.target
    method = target.methods[event]
    guesser = exploration.guesser(method.parameters[1:])
    guesses: list[Inputs] = guesser.likely() if len(method.parameters) == 2 else []
    calls = (target.evaluator.call(first.after, method, inputs) for inputs in guesses)
    effects = [
        each
        for each in calls
        if isinstance(each, Effect) and each.inputs.arguments[0].type.kind == first.state.type.kind
    ]
    stored = [e for e in effects if not e.error and e.state.value == e.inputs.arguments[0].value]
    checks = len(stored) < len(effects) and any(target.field in each.read for each in effects)
    return len({each.state for each in stored}) > 1 and not checks
