"""What a row's inputs make of the constraints that the source declares on them.

Such constraints steer the choice of rows. A proof never assumes them, as nothing need enforce them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from covanalyze.ir.data import Datum, Given

# Gives a changed copy of a part of a row, or None if it cannot.
Edit: TypeAlias = Callable[[Datum], Datum | None]


class Broken(NamedTuple):
    """The value that `subject` denotes breaks the `constraint`, which is source text.

    It is not `certain` where that depends on the day, or on the validator.
    """

    subject: str
    constraint: str
    certain: bool = True


class Breach(NamedTuple):
    """`mend` makes the subject valid. It takes the part of the row that holds the subject.

    That part is found from `root`, an argument's index or a given, by `steps` into nested items.
    """

    broken: tuple[Broken, ...]
    root: int | Given
    steps: tuple[int, ...]
    mend: Edit


@dataclass(frozen=True)
class Edge:
    """A value next to a constraint's limit. `label` is such as `length of form.name at 21`.

    `move` brings the subject to that value. It takes the argument with the index `root`.
    """

    label: str
    subject: str
    is_valid: bool
    line: int
    root: int
    move: Edit = field(compare=False)
