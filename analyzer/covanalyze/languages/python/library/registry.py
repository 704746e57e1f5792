"""The table of models, by the dotted name of the function or method that each stands for."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeVar

from covanalyze.symbolic.values import Value

_Function = TypeVar("_Function", bound=Callable[..., Value | None])


class LibraryModel(NamedTuple):
    """`run` takes the machine, then arguments as the real function does, a receiver first.

    Unions are split before the call, from the first positional argument up to number `split`.
    """

    run: Callable[..., Value | None]
    split: int | None


MODELS: dict[str, LibraryModel] = {}


def model(*names: str, split: int | None = None) -> Callable[[_Function], _Function]:
    def register(run: _Function) -> _Function:
        for name in names:
            MODELS[name] = LibraryModel(run, split)
        return run

    return register


@cache
def accepts(run: Callable[..., Value | None], count: int, keywords: tuple[str, ...]) -> bool:
    try:
        inspect.signature(run).bind(None, *range(count), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True
