"""One method's rows on the JVM: guesses, and the chosen rows with their tests' assertions."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from covanalyze.base import clock
from covanalyze.ir.data import Datum, Inputs, Outcome
from covanalyze.languages.java.emit import safety, scripts
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.language import Language
from covanalyze.runtime.common import replies
from covanalyze.runtime.common.routes import Decoder
from covanalyze.runtime.java import behaviour
from covanalyze.runtime.java.rows import split
from covanalyze.runtime.java.running import Mode, RowClass, RowRunner
from covanalyze.suite.confirm import agreement
from covanalyze.suite.confirm.observed import FailedRun, Observation

# Each shape costs a compilation, so a search gets only so many for one function.
_MOST_SHAPES = 40
# Once the chosen rows that hang have taken this long, no more of the method's are run.
_SECONDS_FOR_SLOW_ROWS = 60

_Seen = Observation | FailedRun


class Bench:
    """`number` is the id of the method's probes."""

    # Blind guesses soon use up the shapes, and then vary only numbers and texts.
    unsteered_share = 0.15

    def __init__(
        self,
        runner: RowRunner,
        language: Language,
        method: UserMethod,
        number: int,
        decoder: Decoder,
    ) -> None:
        self._runner = runner
        self._language = language
        self._method = method
        self._number = number
        self._decoder = decoder
        self._fenced = False
        self._shapes: dict[Inputs, RowClass | FailedRun] = {}
        self._compilations = 0
        self._wasted = 0.0

    def _run(self, row: RowClass | FailedRun, mode: Mode, values: Sequence[str] = ()) -> _Seen:
        if isinstance(row, FailedRun):
            return row
        if self._wasted > _SECONDS_FOR_SLOW_ROWS:
            return FailedRun("too many of the method's rows did not end in time", slow=True)
        start = time.monotonic()
        reply = self._runner.run(row, self._number, mode, values)
        if reply.get("slow") and mode != "guess":
            self._wasted += time.monotonic() - start
        self._fenced = reply.get("fenced", False)
        seen = replies.observation(reply, self._decoder, fresh=mode == "fresh")
        if isinstance(seen, FailedRun):
            return seen
        failed = None
        if (line := reply.get("failed")) is not None:
            failed = row.text.split("\n")[line - 1].rstrip(";") if line > 0 else "an assertion"
        return replace(seen, is_checked=True, failed_check=failed)

    def library_stubs(self, inputs: Inputs) -> Sequence[str]:
        return ()

    @clock.stopped()
    def prepare(self, guesses: Iterable[Inputs]) -> None:
        shapes = dict.fromkeys(split(inputs)[0] for inputs in guesses)
        new = [each for each in shapes if each not in self._shapes][:_MOST_SHAPES]
        if new and self._compilations < _MOST_SHAPES:
            self._compilations += 1
            classes = self._compiled([(shape, Outcome("unknown")) for shape in new])
            self._shapes |= zip(new, classes, strict=True)

    @clock.stopped()
    def attempt(self, inputs: Inputs) -> _Seen:
        shape, values = split(inputs)
        if shape not in self._shapes:
            self.prepare([inputs])
        refusal = FailedRun("too many rows needed compiling", harmless=True)
        return self._run(self._shapes.get(shape, refusal), "guess", values)

    def _compiled(self, rows: Sequence[tuple[Inputs, Outcome]]) -> list[RowClass | FailedRun]:
        written = [
            (
                scripts.write(self._method, inputs, outcome, None),
                self._language.unparse(value)
                if (value := outcome.value)
                and replies.needs_reference(value)
                and _is_buildable(value)
                else None,
            )
            for inputs, outcome in rows
        ]
        return self._runner.compile(written)

    @clock.stopped()
    def confirm(
        self, rows: Sequence[tuple[Inputs, Outcome]], afresh: bool = False
    ) -> list[list[_Seen]]:
        method, classes = self._method, self._compiled(rows)
        found = []
        for (inputs, said), row in zip(rows, classes, strict=True):
            seen = self._first_run(row, said, afresh)
            if isinstance(seen, Observation):
                if self._fenced and not seen.volatile:
                    method.analysis(safety.ContainedRows).rows.add(inputs)
                seen = self._with_behaviour(inputs, said, seen)
            found.append([seen])
        ran = [at for at, runs in enumerate(found) if isinstance(runs[0], Observation)]
        unknown = [at for at in ran if rows[at][1].kind == "unknown"]
        for at in unknown:
            first, polluted = found[at][0], safety.Footprint(method, rows[at][0]).polluted_field
            if polluted and isinstance(first, Observation) and not first.volatile:
                found[at][0] = replace(
                    first, volatile=f"{polluted}, which an initializer may change"
                )
            found[at].append(self._run(classes[at], "fresh"))
        for at in ran if unknown else ():
            self._run(classes[at], "guess")
        for at in unknown:
            found[at].append(self._run(classes[at], "used"))
        return found

    def _first_run(self, row: RowClass | FailedRun, said: Outcome, afresh: bool) -> _Seen:
        """Mockito has to rewrite each class again that is loaded afresh, which costs far more than
        the row. So rows with mocks share their classes, for as long as they run as predicted."""
        if isinstance(row, RowClass) and row.has_mocks and said.kind != "unknown" and not afresh:
            seen = self._run(row, "shared")
            if seen.slow if isinstance(seen, FailedRun) else _bears_out(said, seen):
                return seen
        return self._run(row, "fresh")

    def _with_behaviour(self, inputs: Inputs, said: Outcome, seen: Observation) -> Observation:
        """With as much of the predicted behaviour as really holds."""
        real, parts = seen.outcome, behaviour.parts(said)
        if real.kind == "unknown" or not parts or said.kind == "unknown":
            return seen
        if seen.failed_check or agreement.same_result(said, seen) is False:
            bare = replace(real, changes=(), printed="")
            alone = [(inputs, behaviour.joined(bare, said, [part])) for part in parts]
            runs = [
                self._first_run(row, outcome, afresh=False)
                for row, (_, outcome) in zip(self._compiled(alone), alone, strict=True)
            ]
            parts = [
                part
                for part, run in zip(parts, runs, strict=True)
                if isinstance(run, Observation) and not run.failed_check
            ]
        return replace(seen, outcome=behaviour.joined(real, said, parts))


def _bears_out(said: Outcome, seen: Observation) -> bool:
    return not (seen.failed_check or seen.volatile or agreement.same_result(said, seen) is False)


def _is_buildable(datum: Datum) -> bool:
    """An object that is known only by its fields is written in a form that is no Java."""
    is_described = datum.type.kind in ("any", "input", "mock") or (
        datum.type.kind == "object" and not datum.factory
    )
    return not is_described and all(map(_is_buildable, datum.items))
