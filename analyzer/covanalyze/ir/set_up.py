"""Bringing a new object into a state by calling its public methods."""

from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function


class SetUpCall(NamedTuple):
    """The `arguments` leave out the receiver, which is the method's first parameter."""

    method: Function
    arguments: tuple[Datum, ...]


class Mutators(NamedTuple):
    """The public methods through which a test may be able to change some `fields` of an object.

    They are picked by their syntax, so only running one shows what it does. `after` gives the
    input that is the object with some calls made on it.
    """

    methods: Sequence[Function]
    fields: Set[str]
    after: Callable[[Sequence[SetUpCall]], Datum]
