"""Which callers are compared. The bounds count functions and lines, so that results repeat."""

from collections.abc import Container
from itertools import zip_longest

from covanalyze.project.changes.plan import Place, Plan, Planned
from covanalyze.suite.results import SkippedCaller

# Callers that no change needs are taken up to this many functions, the edited ones included, and
# this many lines of callers.
MOST_FUNCTIONS = 5
MOST_LINES = 80


def choose(
    plan: Plan, proved: Container[Place], most: int | None
) -> tuple[list[Planned], list[SkippedCaller]]:
    """The callers to compare, and all the others. The functions in `proved` behave as before.

    A change that cannot show itself needs its nearest caller. Then each change in turn gets one
    more. `most` callers are taken, if the user has given a number.
    """
    changes = [each for each in plan.changes if each.function not in proved]
    changes.sort(key=lambda each: each.is_public)
    needed = {at for each in changes if not each.is_public for at in each.callers[:1]}
    turns = zip_longest(*(each.callers for each in changes))
    waiting = dict.fromkeys(at for turn in turns for at in turn if at is not None)
    chosen: list[Planned] = []
    skipped: list[SkippedCaller] = []
    for at in waiting:
        planned, listed = plan.callers[at]
        has_room = (
            len(plan.edited) + len(chosen) < MOST_FUNCTIONS
            and sum(each.lines for each in (*chosen, planned)) <= MOST_LINES
        )
        if (at in needed or has_room) if most is None else len(chosen) < most:
            chosen.append(planned)
        else:
            skipped.append(listed)
    settled = (each.skipped for at, each in enumerate(plan.callers) if at not in waiting)
    return chosen, [*skipped, *plan.skipped, *(each._replace(reason="same") for each in settled)]
