"""What a change should get, what it got, and the figures of a run."""

import math
import statistics
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from edits import BUGS, DECLARATIONS, REFACTORINGS, Change
from replaying import Replay
from reviewing import Review

_LABELS = tomllib.loads(Path(__file__).with_name("labels.toml").read_text("utf-8"))
_JUDGED = ("differs", "declared", "same")
_TRUTH_OF_KIND = {
    **dict.fromkeys(BUGS, "differs"),
    **dict.fromkeys(DECLARATIONS, "declared"),
    **dict.fromkeys(REFACTORINGS, "same"),
    "pull-request": "mixed",
}


@dataclass(frozen=True)
class Result:
    """`truth` is differs, same, declared (only a declaration differs), or else unclear, mixed or
    unlabelled, for which any verdict will do.

    `verdict` is differs, same, unknown, declared, silent (the report has nothing on it) or error.
    `reason` is why it is not the truth. `faults` are the things that must never happen.
    """

    name: str
    language: str
    kind: str
    function: str
    truth: str
    verdict: str
    reason: str
    faults: list[str]
    declarations: int
    functions: dict[str, str]
    replays: list[dict]
    seconds: float
    first_screen: int


def truth(change: Change) -> str:
    labelled = (label for label, names in _LABELS.items() if change.name in names)
    return next(labelled, _TRUTH_OF_KIND.get(change.kind, "unlabelled"))


def judge(language: str, change: Change, review: Review, replays: Sequence[Replay]) -> Result:
    """A caller may well be the same though its callee is not, so the edited functions decide."""
    listed = [it for it in review.data.get("functions", ()) if it["change"]["behaviour"]]
    edited = [it for it in listed if it["change"]["kind"] == "changed"]
    deciding = {it["change"]["behaviour"] for it in edited or listed}
    diff = review.data.get("diff", {})
    declarations = len(diff.get("declarations", ()))
    expected = truth(change)
    is_called_same = deciding == {"same"} and bool(edited or not declarations)
    if review.report is None:
        verdict = "error"
    elif expected == "declared" and declarations:
        verdict = "declared"
    elif any(it["change"]["behaviour"] == "differs" for it in listed):
        verdict = "differs"
    elif "unknown" in deciding or (diff["other_code"] and not deciding):
        verdict = "unknown"
    else:
        verdict = "same" if is_called_same else "declared" if declarations else "silent"

    faults = [
        f"witness {it.witness}, {it.function}: {it.why}" for it in replays if it.state == "wrong"
    ]
    if expected in ("differs", "declared") and (is_called_same or verdict == "silent"):
        faults.append("called the same" if is_called_same else "not reported")
    if expected == "same" and verdict == "differs":
        faults.append("a witness, though the behaviour is the same")
    if expected == "unlabelled":
        faults.append("it needs a label in labels.toml")
    if review.complaints:
        faults.append(f"the command failed: {review.complaints[-300:]}")
    reasons = (f"{it['name']}: {it['change']['summary']}" for it in edited or listed)
    return Result(
        change.name,
        language,
        change.kind,
        change.function,
        expected,
        verdict,
        "" if expected == verdict or expected not in _JUDGED else "; ".join(reasons),
        faults,
        declarations,
        {f"{it['file']}:{it['line']} {it['name']}": it["change"]["behaviour"] for it in listed},
        [it._asdict() for it in replays],
        review.seconds,
        review.first_screen,
    )


def line(result: Result) -> str:
    is_missed = result.truth in _JUDGED and result.truth != result.verdict
    mark = "WRONG" if result.faults else "miss" if is_missed else "ok"
    notes = [result.reason[:200], *result.faults]
    notes += [
        f"witness {it['witness']}: {it['why']}" for it in result.replays if it["state"] == "skipped"
    ]
    head = (
        f"{mark:5} {result.name:44} {result.verdict:8} {result.seconds:5.1f} s  {result.function}"
    )
    return "\n        ".join([head, *filter(None, notes)])


def _share(results: Sequence[Result], truth: str) -> str:
    own = [it for it in results if it.truth == truth]
    met = sum(it.verdict == truth for it in own)
    return f"{met} of {len(own)} ({met / max(len(own), 1):.0%})"


def _spread(values: Sequence[float]) -> str:
    if not values:
        return "none"
    ninetieth = sorted(values)[math.ceil(0.9 * len(values)) - 1]
    return f"median {statistics.median(values):.3g}, 90% {ninetieth:.3g}, most {max(values):.3g}"


def figures(results: Sequence[Result]) -> Iterator[tuple[str, object]]:
    single = [it for it in results if it.truth != "mixed"]
    together = [it for it in results if it.truth == "mixed"]
    published = [it for it in single if it.kind == "published"]
    differing = [it for it in single if it.truth == "differs"]
    faults = Counter(fault for it in single for fault in it.faults)
    replays = Counter(replay["state"] for it in single for replay in it.replays)
    replayed = sum(any(it["state"] in ("both", "one") for it in one.replays) for one in differing)
    yield "Changes", f"{len(single)}, of which {len(published)} are published"
    yield "Behaviour changes with a witness", _share(single, "differs")
    yield "  among the published", _share(published, "differs")
    yield "Behaviour changes called the same", faults["called the same"] + faults["not reported"]
    if replays:
        yield "Behaviour changes with a witness that replays", f"{replayed} of {len(differing)}"
        yield "Witnesses", replays.total()
        yield "  that replay wrongly", replays["wrong"]
        yield "  whose test is skipped", replays["skipped"]
        yield "  where only one of the two tests fails", replays["one"]
    yield "Declarations listed", _share(single, "declared")
    yield "Refactorings proved the same", _share(single, "same")
    yield "Refactorings with a witness", faults["a witness, though the behaviour is the same"]
    yield "CPU seconds", _spread([it.seconds for it in single])
    yield "Lines of the first screen", _spread([it.first_screen for it in single])
    if together:
        yield "Pull requests: CPU seconds", _spread([it.seconds for it in together])
        yield (
            "Pull requests: lines of the first screen",
            _spread([it.first_screen for it in together]),
        )
