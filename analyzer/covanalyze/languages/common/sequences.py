"""The shape of a test that makes several calls on one object, as `states` designs them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from covanalyze.ir.data import Change, Datum, Given
from covanalyze.languages.language import Call


class SequenceWriter(ABC):
    """A subclass writes each kind of step in its language."""

    def write_calls(self, calls: Sequence[Call], lines: list[str]) -> None:
        """A paragraph for each call: what it is given, the call, and what it has changed.

        `lines` is the writer's own list, to which a step may first add the set-up that it needs.
        """
        for number, call in enumerate(calls):
            if number:
                lines.append("")
            for given, datum in call.inputs.given:
                self.give(given, datum)
            lines += self.checked_call(call) if call.method else self.construct(call)
            lines += self.check_changes(call.outcome.changes)

    @abstractmethod
    def give(self, given: Given, datum: Datum) -> None:
        """Set a global or the like, unless the start of the test has done so."""

    @abstractmethod
    def construct(self, call: Call) -> Sequence[str]:
        """Make the object under test, which is the call's one argument."""

    @abstractmethod
    def checked_call(self, call: Call) -> Sequence[str]:
        """Call a method, and assert what it returns or raises."""

    @abstractmethod
    def check_changes(self, changes: Sequence[Change]) -> Sequence[str]:
        """Assert the new values of the object's fields."""
