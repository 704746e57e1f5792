"""The function under analysis, with what the user asked for and the time allowed."""

from collections.abc import Sequence
from functools import cached_property

from covanalyze.base import clock
from covanalyze.criteria.options import Options
from covanalyze.ir.program import Function
from covanalyze.ir.walk import Outline
from covanalyze.languages.language import Language
from covanalyze.symbolic.modes.entry import Precondition

# Work is budgeted in steps, so that results repeat. The budgets are for this `--timeout`.
_USUAL_TIMEOUT = 10
_IN_A_REVIEW = 0.2


class Subject:
    """Rows call `function`. With a `callee`, the goals are that function's, and routes have the
    steps of both."""

    def __init__(
        self,
        language: Language,
        function: Function,
        options: Options,
        callee: Function | None = None,
    ) -> None:
        self.language = language
        self.function = function
        self.callee = callee
        self.options = options
        self.usual_scale = options.timeout / _USUAL_TIMEOUT
        # That of the budgets for searching, and for choosing the rows' values.
        self.scale = self.usual_scale * (_IN_A_REVIEW if options.is_review else 1)
        self.restart_clock()

    def restart_clock(self) -> None:
        """The clock is this thread's CPU time, so a busy machine gives the same rows. The search
        for goals ends early enough to leave time for reducing them."""
        now = clock.now()
        self.search_deadline = now + 0.75 * self.options.timeout
        self.deadline = now + self.options.timeout

    def steps(self, usual: int, is_proof: bool = False) -> int:
        """A symbolic run's budget: more for more time, and for a longer function. A proof that is
        cut short proves nothing, so a short search leaves its budget as it is."""
        scale = self.usual_scale if is_proof else self.scale
        return int((usual + 150 * len(self.outline.statements)) * min(scale, 4))

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.function.body + (self.callee.body if self.callee else ()))

    @cached_property
    def preconditions(self) -> Sequence[Precondition]:
        """Those that speak of this function's parameters."""
        found = []
        for text in self.options.assume:
            try:
                found.append(Precondition(text, self.language.condition(self.function, text)))
            except LookupError:
                continue
        return found

    @property
    def late(self) -> bool:
        return clock.now() > self.search_deadline

    @property
    def overdue(self) -> bool:
        return clock.now() > self.deadline
