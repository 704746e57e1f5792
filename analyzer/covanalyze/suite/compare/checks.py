"""What a witness's test must check so that it fails on the other version."""

from collections.abc import Iterator

from covanalyze.ir.data import Change, Outcome
from covanalyze.languages.language import Language
from covanalyze.suite.compare.contrasts import exchanged
from covanalyze.suite.compare.renaming import comparable
from covanalyze.suite.pool import Checks, Row
from covanalyze.suite.telling import SCALARS, differing_calls


def _left_alone(row: Row, theirs: Outcome) -> Iterator[Change]:
    """What only the other version changes, with the value that it keeps in this one."""
    written = row.outcome.unsure.union(change[:2] for change in row.outcome.changes)
    given = {each.name: (each, datum) for each, datum in row.inputs.given}
    for name, field, *_, before in theirs.changes:
        own, datum = given.get(name, (None, None))
        if (name, field) in written:
            continue
        if held := row.run.before.get(name, {}).get(field):
            yield Change(name, field, held)
        elif own and datum and field is None:
            if all(it.type.kind in SCALARS for it in datum.items or [datum]):
                yield Change(name, None, datum, own.target if own.kind == "global" else None)
        elif own and before and before.type.kind in (*SCALARS, "enum"):
            yield Change(name, field, before)


def telling_checks(language: Language, row: Row, theirs: Outcome) -> Checks:
    """`theirs` is the other version's outcome, `comparable` and under this one's names."""
    own = comparable(language, row.outcome)
    made = {*(call.name for call in (*own.calls, *own.set_up_calls)), *row.run.followed}
    added = {call.name: call for call in theirs.calls if call.name not in made}
    return Checks(
        unchanged=tuple(_left_alone(row, theirs)),
        not_called=tuple(call._replace(is_watched=True) for call in added.values()),
        watched=tuple(call.name for call in differing_calls(language, own, theirs)),
        in_order=exchanged(own, theirs),
        exact_error=bool(own.error and theirs.error and own.error.name != theirs.error.name),
    )
