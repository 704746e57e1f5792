"""Writing one version's outcome in terms that mean the same in the other."""

import re
from collections.abc import Callable, Mapping, Set
from dataclasses import replace

from covanalyze.ir.data import Datum, Outcome, StubCall
from covanalyze.languages.language import Language

# What a front end adds to the name of a class, to tell it from others: its module or its position.
_PLACE = re.compile(r"@.*|(?<=\$)\d+")
_PRIVATE_STORE = re.compile(r"(?m)(?:^|\bself\.)(_\w+)\s*(?::[^=\n]+)?=(?!=)")

_PRIVATE_FIELD = re.compile(
    r"\bprivate\s+(?:(?:static|final|volatile|transient)\s+)*(\w[\w.<>,?\[\] ]*?) (\w+) *[;=]"
)


def _without_place(name: str) -> str:
    return _PLACE.sub("", name)


def _rewritten(
    outcome: Outcome, name: Callable[[str], str], part: Callable[[Datum], Datum]
) -> Outcome:
    def datum(whole: Datum) -> Datum:
        fields = tuple((key, datum(held)) for key, held in whole.fields)
        return part(replace(whole, items=tuple(map(datum, whole.items)), fields=fields))

    def call(made: StubCall) -> StubCall:
        return made._replace(
            name=name(made.name),
            arguments=tuple(map(datum, made.arguments)),
            keywords=tuple((key, datum(held)) for key, held in made.keywords),
        )

    return replace(
        outcome,
        value=outcome.value and datum(outcome.value),
        changes=tuple(
            it._replace(name=name(it.name), value=datum(it.value)) for it in outcome.changes
        ),
        unsure=frozenset((name(holder), field) for holder, field in outcome.unsure),
        error_fields=tuple((key, datum(held)) for key, held in outcome.error_fields),
        calls=tuple(map(call, outcome.calls)),
    )


def comparable(language: Language, outcome: Outcome) -> Outcome:
    """With text in place of what only its own version has, such as a function or a constant."""

    def part(datum: Datum) -> Datum:
        if datum.type.kind == "code" and not isinstance(datum.value, str | None):
            datum = replace(datum, value=language.unparse(datum))
        if (name := _without_place(datum.type.name)) != datum.type.name:
            datum = replace(datum, type=replace(datum.type, name=name))
        return replace(datum, fields=tuple((_without_place(key), it) for key, it in datum.fields))

    error = outcome.error and replace(outcome.error, name=_without_place(outcome.error.name))
    return replace(_rewritten(outcome, str, part), error=error)


def renamed_fields(old: str, new: str) -> Set[str]:
    """The private fields and module variables that only one file has, if each has some."""
    gone, come = (
        {name for name in _PRIVATE_STORE.findall(own) if not re.search(rf"\b{name}\b", other)}
        for own, other in [(old, new), (new, old)]
    )
    return gone | come if gone and come else _renamed_in_java(old, new)


def _renamed_in_java(old: str, new: str) -> Set[str]:
    """Those that have the type of one that only the other file has."""
    before, after = ({name: type for type, name in _PRIVATE_FIELD.findall(it)} for it in (old, new))
    gone = {name: type for name, type in before.items() if name not in after}
    come = {name: type for name, type in after.items() if name not in before}
    shared = {*gone.values()} & {*come.values()}
    return {name for name, type in (gone | come).items() if type in shared}


def called_through(outcome: Outcome, names: Set[str]) -> Set[str]:
    """Those of the fields that stand in the path of a stub that it calls."""
    return {step for call in outcome.calls for step in call.name.split(".")[:-1] if step in names}


def is_among(field: str, names: Set[str]) -> bool:
    """`__count` may have its class's name before it."""
    return not names.isdisjoint({field, "__" + field.partition("__")[2]})


def without_fields(outcome: Outcome, names: Set[str]) -> Outcome:
    def part(datum: Datum) -> Datum:
        return replace(datum, fields=tuple(it for it in datum.fields if not is_among(it[0], names)))

    changes = tuple(it for it in outcome.changes if not is_among(it.field or it.name, names))
    return _rewritten(replace(outcome, changes=changes), str, part) if names else outcome


def _spelling(dotted: str, imports: Mapping[str, str]) -> str | None:
    """How a file with these imports writes the dotted name, in the shortest way."""
    ways = (
        name + dotted.removeprefix(path)
        for name, path in imports.items()
        if f"{dotted}.".startswith(f"{path}.")
    )
    return min(ways, key=len, default=None)


def respellings(ours: Mapping[str, str], theirs: Mapping[str, str]) -> dict[str, str]:
    """The names that two files import in unlike ways, such as `os.remove` and `remove`."""
    unlike = [
        path
        for name, path in {*ours.items()} ^ {*theirs.items()}
        if not (name in ours and name in theirs)
    ]
    pairs = ((_spelling(path, ours), _spelling(path, theirs)) for path in sorted(unlike))
    return {own: other for own, other in pairs if own and other}


class Renaming:
    """Stubs and fields are named by paths such as `self.repo.get()`, which start with the names of
    parameters or imports. Those may differ between versions."""

    def __init__(self, paths: dict[str, str]) -> None:
        self._paths = {old: new for old, new in paths.items() if old != new}
        longest_first = map(re.escape, sorted(self._paths, key=len, reverse=True))
        self._pattern = rf"(?<![\w.\"])({'|'.join(longest_first)})(?!\w)"

    def name(self, name: str) -> str:
        return re.sub(self._pattern, lambda it: self._paths[it[0]], name) if self._paths else name

    def _part(self, datum: Datum) -> Datum:
        is_path = datum.type.kind in ("input", "mock") and datum.value
        value = self.name(datum.value) if is_path else datum.value
        return replace(datum, value=value, origin=datum.origin and self.name(datum.origin))

    def outcome(self, outcome: Outcome) -> Outcome:
        return _rewritten(outcome, self.name, self._part) if self._paths else outcome
