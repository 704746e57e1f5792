"""What instrumented code calls. `runtime/common/plan.py` defines the events, and `Probe.java` is
the same thing for Java."""

from __future__ import annotations

import builtins
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from types import FrameType
from typing import Any

from .values import Tree, describe

# Neither name can be written in source, so neither can clash with the user's.
ENTER = "$covanalyze"
LOCAL = "$call"

# A condition: its decision, its flags, its number, and the variables that later conditions read.
Site = tuple[int, int, int, tuple[str, ...]]

FIRST, ENDS_IF_TRUE, ENDS_IF_FALSE, SKIPS_IF_TRUE, SKIPS_IF_FALSE = 1, 2, 4, 8, 16
_ORDERED_EVENTS = 2_000
_OPERAND_PARTS = 40
_TEXT_PAIRS = 4
_VARIABLE_PARTS = 100
# How often the variables are kept where one condition skips others: in a call, and in all calls.
_SKIPS_IN_A_CALL, _SKIPS = 16, 2_000
_skips_so_far: dict[tuple[int, int], int] = {}
_NUMBERS = (int, float, bool)
_TRUTH_IS_BUILT_IN = (bool, int, float, complex, str, bytes, bytearray, range, list, tuple, dict)
_BUILT_IN_TRUTH = [
    getattr(cls, name)
    for cls in (*_TRUTH_IS_BUILT_IN, set, frozenset, type(None))
    for name in ("__bool__", "__len__")
    if hasattr(cls, name)
]


class _Tested:
    """An operand of `and` or `or` whose truth was taken, so that it is not asked again."""

    def __init__(self, value: object, truth: bool) -> None:
        self.value = value
        self.truth = truth

    def __bool__(self) -> bool:
        return self.truth


class _Attempt:
    """Surrounds the body of a `try`."""

    def __init__(self, call: Activation, nothing_caught: str) -> None:
        self.call = call
        self.nothing_caught = nothing_caught

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if kind is None:
            self.call.note(self.nothing_caught)
        else:
            self.call.abandon(sys._getframe(1).f_back)


class Activation:
    """One activation of an instrumented function. `finish` gets it when it ends."""

    def __init__(
        self, function: int, arguments: tuple[Any, ...], finish: Callable[[Activation], None]
    ):
        self.function = function
        self.arguments = arguments
        self.before: list[Tree] | None = None
        self.events: list[str] = []
        self.later: dict[str, None] = {}
        self.last = ""
        self.raised = False
        self.sides: dict[tuple[int, object], tuple[float, object, object]] = {}
        self.skips: list[tuple[int, int, dict[str, Tree]]] = []
        self._skips_here: dict[int, int] = {}
        self._finish = finish
        # By frame and then by decision or condition, since a nested function may call itself.
        self._pending: dict[tuple[int, int], str] = {}
        self._held: dict[tuple[int, int], Any] = {}
        self._ended = False

    def __enter__(self) -> Activation:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.abandon(None)
        self.raised, self._ended = kind is not None, True
        self._finish(self)
        self.arguments = ()

    def run(self, body: Callable[[Activation], object]) -> object:
        """For a lambda, which can hold no `with`."""
        with self:
            return body(self)

    def record(self) -> dict[str, Any]:
        sides = [
            [condition, describe(left, _OPERAND_PARTS), describe(right, _OPERAND_PARTS)]
            for (condition, _), (_, left, right) in self.sides.items()
        ]
        return {
            "function": self.function,
            "events": self.events,
            "later": list(self.later),
            "last": self.last,
            "raised": self.raised,
            "before": self.before,
            "sides": sides,
            "skips": self.skips,
        }

    def note(self, event: str) -> bool:
        if len(self.events) < _ORDERED_EVENTS and not self._ended:
            self.events.append(event)
        elif event not in self.later:
            self.later[event] = None
            if self._ended:  # a generator expression or lambda that outlives the call
                self._finish(self)
        return True

    def statement(self, event: str) -> None:
        self.last = event
        self.note(event)

    def abandon(self, caller: FrameType | None) -> None:
        """An exception cut short every decision that is under way, but for those of this frame
        and its callers."""
        spared = set()
        while caller is not None and self._pending:
            spared.add(id(caller))
            caller = caller.f_back
        for key in [each for each in reversed(self._pending) if each[0] not in spared]:
            self.note(self._pending.pop(key))

    def attempt(self, nothing_caught: str) -> _Attempt:
        return _Attempt(self, nothing_caught)

    def each(self, exhausted: str, items: Iterable[Any]) -> Iterator[Any]:
        return itertools.chain(iter(items), iter(lambda: self.note(exhausted), True))

    def test(self, site: Site, value: object) -> bool:
        """A condition of which only the truth is used."""
        return self._record(site, bool(value))

    def _record(self, site: Site, truth: bool) -> bool:
        decision, flags, condition, names = site
        if flags & (SKIPS_IF_TRUE if truth else SKIPS_IF_FALSE):
            self._keep_variables(condition, names)
        key = id(sys._getframe(2)), decision
        event = self._pending.pop(key, "")
        if flags & FIRST:
            if event:
                self.note(event)
            event = f"d{decision}:"
        event += "T" if truth else "F"
        if flags & (ENDS_IF_TRUE if truth else ENDS_IF_FALSE):
            self.note(event)
        else:
            self._pending[key] = event
        return truth

    def _keep_variables(self, condition: int, names: tuple[str, ...]) -> None:
        here = self._skips_here.get(condition, 0)
        in_all = _skips_so_far.get((self.function, condition), 0)
        if here < _SKIPS_IN_A_CALL and (in_all < _SKIPS or not here):
            self._skips_here[condition] = here + 1
            _skips_so_far[self.function, condition] = in_all + 1
            held = sys._getframe(3).f_locals if names else {}
            described = {
                name: describe(held[name], _VARIABLE_PARTS, mutable=in_all < _SKIPS)
                for name in names
                if name in held
            }
            self.skips.append((len(self.events), condition, described))

    def keep(self, site: Site, value: object) -> _Tested:
        """A condition whose truth is used, and which may be the value of the expression."""
        return _Tested(value, self._record(site, bool(value)))

    def value(self, site: Site, value: object) -> object:
        """A condition whose truth Python does not take. An array's, for one, would raise."""
        cls = type(value)
        method = getattr(cls, "__bool__", None) or getattr(cls, "__len__", None)
        if method is None or any(method is known for known in _BUILT_IN_TRUTH):
            self._record(site, bool(value))
        else:
            self.note(self._pending.pop((id(sys._getframe(1)), site[0]), f"d{site[0]}:") + "?")
        return value

    @staticmethod
    def result(value: Any) -> object:
        return value.value if type(value) is _Tested else value

    @staticmethod
    def own(names: dict[str, object]) -> dict[str, object]:
        """What `locals()` would have given."""
        names.pop(LOCAL, None)
        return names

    def hold(self, condition: int, value: object) -> object:
        self._held[id(sys._getframe(1)), condition] = value
        return value

    def held(self, condition: int) -> object:
        return self._held.pop((id(sys._getframe(1)), condition))

    def against(self, condition: int, right: Any) -> object:
        """Keep a comparison's operands: of numbers, the closest pair at each small distance."""
        left = self._held.pop((id(sys._getframe(1)), condition), None)
        if type(left) in _NUMBERS and type(right) in _NUMBERS:
            try:
                gap = left - right
                band = (gap > 0) - (gap < 0), int(min(abs(gap), 3))
            except (OverflowError, ValueError):
                return right
            if abs(gap) < self.sides.get((condition, band), (float("inf"),))[0]:
                self.sides[condition, band] = abs(gap), left, right
        elif type(left) in (str, bytes, *_NUMBERS):
            for place in range(_TEXT_PAIRS):
                if (condition, place) not in self.sides:
                    self.sides[condition, place] = 0, left, right
                    break
        return right


def install(enter: Callable[[int, tuple[Any, ...]], Activation]) -> None:
    setattr(builtins, ENTER, enter)
