"""Keeping what later rooms work out about a module, a class, a field or a method."""

from collections.abc import Callable
from functools import cached_property
from typing import Self, TypeVar, cast

_T = TypeVar("_T")


class Analyzed:
    """A declaration that remembers the result of each analysis that was run on it.

    `cls.analysis(Initialization)` calls `Initialization(cls)` once, and gives that object from then
    on. So `UserClass` need not know the analysis, and the result lives as long as the class does.
    """

    @cached_property
    def _analyses(self) -> dict[object, object]:
        return {}

    def analysis(self, run: Callable[[Self], _T]) -> _T:
        if run not in self._analyses:
            self._analyses[run] = run(self)
        return cast(_T, self._analyses[run])
