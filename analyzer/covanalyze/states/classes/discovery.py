"""Finding the class, its state field and its events in a source file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.base.notices import Notice
from covanalyze.base.settings import Settings
from covanalyze.ir.data import Cause, Inputs
from covanalyze.ir.program import Function
from covanalyze.ir.types import ANY
from covanalyze.languages.language import (
    Inheritance,
    Language,
    SourceFile,
    language_name,
    open_language,
)
from covanalyze.states.classes.exploration import Exploration
from covanalyze.states.classes.extraction import Extraction
from covanalyze.states.classes.target import ClassUnderTest, own_type, simple_name
from covanalyze.states.machines.naming import Names
from covanalyze.suite.search.instances import CallResult
from covanalyze.suite.search.listing import likely_inputs

_STATE_NAME = re.compile(r"(state|status|phase|stage|mode|状態|ステータス)_*$", re.I)
# What every object has, and what Python's convention keeps private.
_NO_EVENT = re.compile(r"_.*|toString|equals|hashCode|compareTo|clone|finalize")


def extract(
    path: Path,
    settings: Settings,
    field: str | None,
    functions: Sequence[str],
    initial: str | None,
    ignore_as_valid: bool,
) -> Extraction:
    """`field` is `name` or `Class.name`; `functions` name the events in the same way."""
    language = open_language(language_name(path), settings)
    source = language.read(path)
    if source.errors:  # a machine without one of its events would be a wrong one
        raise source.errors[0]
    ranks: dict[int, list[ClassUnderTest]] = {}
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
        if len(likeliest := _likeliest(found)) == 1:
            return _with_notices(likeliest[0], found, language.notices(source))
        if found:
            names = ", ".join(map(_choice, found))
            raise InputError(f"choose the state field with --field: {names}")
    raise next(iter(faults), None) or InputError(
        "no class with a state field found: expected a field that holds an enum or a string and "
        "that methods change, or one named with --field"
    )


def _candidates(
    language: Language, source: SourceFile, field: str | None, functions: Sequence[str]
) -> Iterator[tuple[int, ClassUnderTest]]:
    """Each field that may be the state. The likeliest have the lowest rank."""
    classes = list(_classes(language, source))
    names = Names(
        name for cls, methods in classes for each in methods for name in _spellings(cls, each)
    )
    wanted = {names.get(name, "--function", "method") for name in functions}
    known = []
    for owner, methods in classes:
        events = [
            each.as_called
            for each in methods
            if (_spellings(owner, each) & wanted if wanted else _may_be_event(owner, each))
        ]
        name, cls = owner.name, own_type(owner).cls if events else None
        for attribute, declared in cls.fields.items() if cls and not cls.members else ():
            known.append(f"{name}.{attribute}")
            kinds = {each.kind for each in declared.type.candidates}
            ranks = (_STATE_NAME.search(attribute), "enum" in kinds, "str" in kinds)
            rank = next((index for index, fits in enumerate(ranks) if fits), None)
            if field in (attribute, known[-1]):
                yield 0, ClassUnderTest(language, source, owner, events, attribute)
            elif field is None and rank is not None and not declared.final:
                yield rank, ClassUnderTest(language, source, owner, events, attribute)
    if field is not None:
        Names([*known, *(name.rpartition(".")[2] for name in known)]).get(field, "--field", "field")


def _classes(
    language: Language, source: SourceFile
) -> Iterator[tuple[Inheritance, list[Function]]]:
    """Each class of the file with its instance methods: its own, then those that it inherits."""
    own: dict[str, list[Function]] = {}
    for each in filter(_has_receiver, (it for it in source.functions if not it.generated)):
        own.setdefault(each.name.rpartition(".")[0], []).append(each)
    found = {each.name: each for each in language.inheritances(source)}
    for name in dict.fromkeys([*own, *found]):
        cls = found.get(name) or Inheritance(name, ANY, (), (), ())
        if name in own:
            cls = cls._replace(type=own[name][0].parameters[0].type)
        yield cls, [*own.get(name, []), *filter(_has_receiver, cls.methods)]


def _has_receiver(function: Function) -> bool:
    return any(each.role == "receiver" for each in function.parameters)


def _spellings(cls: Inheritance, method: Function) -> set[str]:
    return {method.name, simple_name(method), f"{cls.name}.{simple_name(method)}"}


def _may_be_event(cls: Inheritance, method: Function) -> bool:
    internal = method.private or method in cls.for_subclasses
    return not internal and not _NO_EVENT.fullmatch(simple_name(method))


def _likeliest(found: list[Extraction]) -> list[Extraction]:
    """Of classes that extend one another: the last whose own methods change the state."""
    adding = [each for each in found if _changes_state_itself(each)] or found
    extended = {
        (base, each.target.field) for each in adding for base in each.target.inheritance.bases
    }
    return [each for each in adding if (each.target.name, each.target.field) not in extended]


def _changes_state_itself(extraction: Extraction) -> bool:
    target = extraction.target
    own = {event for event, method in target.methods.items() if not target.inherits(method)}
    return any(it.event in own and it.source != it.target for it in extraction.machine.transitions)


def _with_notices(
    extraction: Extraction, rivals: list[Extraction], about_source: Sequence[Notice]
) -> Extraction:
    target, machine = extraction.target, extraction.machine
    others = [_choice(each) for each in rivals if each is not extraction]
    inherited = [method.name for method in target.methods.values() if target.inherits(method)]
    told = {"other_classes": others, "inherited": inherited, "unseen": target.inheritance.unseen}
    notices = tuple(
        Notice("classes", kind, {"name": target.name, "names": ", ".join(names)}, file=machine.file)
        for kind, names in told.items()
        if names
    )
    extraction.machine = replace(machine, notices=(*notices, *about_source))
    return extraction


def _choice(extraction: Extraction) -> str:
    return f"{extraction.target.name}.{extraction.target.field}"


def _extracted(
    target: ClassUnderTest, chosen: bool, initial: str | None, ignore_as_valid: bool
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


def _construct(exploration: Exploration, initial: str | None) -> CallResult:
    """The most natural new object, or the most natural that is in the state asked for."""
    target = exploration.target
    guesser = exploration.guesser([target.receiver])
    cause, states = Cause("inputs"), []
    for inputs in likely_inputs(guesser):
        made = target.evaluator.construct(inputs)
        if isinstance(made, Cause):
            cause = made if cause.code == "inputs" else cause
            continue
        if made.after.ref.type.name.rpartition(".")[2] != target.name.rpartition(".")[2]:
            # A subclass may override any of the events.
            raise InputError(
                f"{target.name} is abstract, so no test can make one: "
                "give the file of a subclass, or choose one with --field"
            )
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


def _sets(exploration: Exploration, first: CallResult, event: str) -> bool:
    """Whether the method just stores the state that it is given, and so leads everywhere."""
    target = exploration.target
    method = target.methods[event]
    guesser = exploration.guesser(method.parameters[1:])
    guesses: list[Inputs] = likely_inputs(guesser) if len(method.parameters) == 2 else []
    calls = (target.evaluator.call(first.after, method, inputs) for inputs in guesses)
    effects = [
        each
        for each in calls
        if isinstance(each, CallResult)
        and each.inputs.arguments[0].type.kind == first.state.type.kind
    ]
    stored = [e for e in effects if not e.error and e.state.value == e.inputs.arguments[0].value]
    checks = len(stored) < len(effects) and any(target.field in each.read for each in effects)
    return len({each.state for each in stored}) > 1 and not checks
