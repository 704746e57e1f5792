"""The ways that evaluation stops early. A model must let all of them pass."""

from covanalyze.ir.data import Cause


class PathEnded(Exception):
    """No path goes on from here: each has jumped, thrown or been cut off."""


class Unsure(Exception):
    """A concrete run has met something whose effect on the route is not known."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause


class Exhausted(Exception):
    """The run has used up its steps or its time."""
