"""`--run`: using a real library in place of a stub that was there only for want of a model."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from covanalyze.ir.data import Datum, Inputs, Outcome
from covanalyze.suite.confirm import agreement
from covanalyze.suite.confirm.observed import FailedRun, LoadedFunction, Observation
from covanalyze.suite.pool import Row


def _is_under(path: str, name: str) -> bool:
    return path == name or path.startswith((f"{name}.", f"{name}("))


def _parts(datum: Datum) -> Iterator[Datum]:
    yield datum
    for each in (*datum.items, *(held for _, held in datum.fields)):
        yield from _parts(each)


def _wildcards(outcome: Outcome) -> int:
    """How many of its parts a test leaves unchecked."""
    data = [outcome.value, *(each.value for each in outcome.changes)]
    for call in outcome.calls:
        data += [*call.arguments, *(held for _, held in call.keywords)]
    return sum(part.type.kind == "any" for each in data if each for part in _parts(each))


class Unstubber:
    """`attempt` makes a quick run. With `keeps_distances`, a row's comparisons must stay as close
    to their boundaries as they were."""

    def __init__(
        self,
        bench: LoadedFunction,
        attempt: Callable[[Inputs], Observation | FailedRun],
        keeps_distances: bool,
    ) -> None:
        self._bench = bench
        self._attempt = attempt
        self._keeps_distances = keeps_distances

    def unstubbed(self, row: Row) -> Row:
        """The confirmed row, without each stub that it can do without."""
        for name in self._bench.library_stubs(row.inputs):
            row = self._without(row, name) or row
        return row

    def _goes_alike(self, row: Row, seen: Observation | FailedRun) -> bool:
        if isinstance(seen, FailedRun) or seen.volatile or seen.touched:
            return False
        said, real = row.outcome, seen.outcome
        errors = {it.error and agreement.last_name(it.error.name) for it in (said, real)}
        return (
            (said.kind, said.printed) == (real.kind, real.printed)
            and len(errors) == 1
            and not real.implicit
            and not seen.sighting.blind
            and agreement.wrong_route(row.route, seen.sighting) is None
            and (not self._keeps_distances or row.route.near <= seen.sighting.route.near)
        )

    def _without(self, row: Row, name: str) -> Row | None:
        said = row.outcome
        kept = [pair for pair in row.inputs.given if not _is_under(pair[0].name, name)]
        lost = [each for each in said.calls if _is_under(each.name, name)]
        refuses = any(it.type.kind == "raise" for _, it in set(row.inputs.given).difference(kept))
        # A call that is made for its effect may change the process, which no run would show.
        if not lost or (any(each.target.is_command for each in lost) and not refuses):
            return None
        inputs = row.inputs._replace(given=tuple(kept))
        if not self._goes_alike(row, self._attempt(inputs)):
            return None
        rest = Outcome(
            "unknown",
            changes=tuple(each for each in said.changes if not _is_under(each.name, name)),
            calls=tuple(each for each in said.calls if not _is_under(each.name, name)),
            set_up_calls=tuple(it for it in said.set_up_calls if not _is_under(it.name, name)),
            is_set_up_stubbed=said.is_set_up_stubbed,
            late_imports=said.late_imports,
        )
        (runs,) = self._bench.confirm([(inputs, rest)])
        outcomes = [it.outcome for it in runs if isinstance(it, Observation)]
        if not all(self._goes_alike(row, each) for each in runs):
            return None
        real = outcomes[0]
        if any(each != real for each in outcomes) or len(real.calls) != len(rest.calls):
            return None
        if _wildcards(real) > _wildcards(replace(said, calls=rest.calls)):
            return None
        if not passes(self._bench, inputs, real):
            return None
        # The row now makes these calls for real, so its test must not expect that it makes none.
        followed = {**row.run.followed, **{each.name: True for each in lost}}
        return replace(row, inputs=inputs, outcome=real, run=replace(row.run, followed=followed))


def passes(bench: LoadedFunction, inputs: Inputs, outcome: Outcome) -> bool:
    """Whether the test that expects this outcome passes, and has read no clock or the like."""
    ((seen, *_),) = bench.confirm([(inputs, replace(outcome, printed=""))])
    return (
        isinstance(seen, Observation)
        and not (seen.failed_check or seen.volatile)
        and agreement.same_result(outcome, seen) is not False
    )
