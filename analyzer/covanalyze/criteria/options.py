"""What the user asks for."""

from dataclasses import dataclass
from typing import Literal

Reading = Literal["logical", "evaluated", "ignore"]

CRITERIA = (
    "statement",
    "branch",
    "condition",
    "cdc",
    "mcdc",
    "mcc",
    "path",
    "basis",
    "boundary",
    "mutation",
)
ALIASES = {"c0": "statement", "c1": "branch", "decision": "branch", "c2": "condition"}

EVERY_FACTOR = 10**18  # as an order


@dataclass(frozen=True)
class Options:
    criterion: str = "branch"
    conditions: Reading = "logical"
    mcdc: Literal["unique-cause", "masking"] = "unique-cause"
    interacting: bool = False
    three_value: bool = False
    order: int = 2
    assume: tuple[str, ...] = ()
    loop_bound: int = 2
    max_paths: int = 100
    timeout: float = 10
    stubs: bool = True
    # Whether cases keep their source code, which only generated tests need.
    scripts: bool = False
    # Whether to look for what else the function can raise, which generated tests do not show.
    lists_crashes: bool = True
    # Under `--diff`, where the verdicts are what is wanted: an edited function's table gets a short
    # search, and a function that only calls a changed one gets no table.
    is_review: bool = False

    @property
    def speculates(self) -> bool:
        """Whether the goals depend on the values that skipped conditions would have had."""
        blind = self.criterion in ("statement", "branch", "boundary", "mutation")
        return self.conditions == "logical" and not blind
