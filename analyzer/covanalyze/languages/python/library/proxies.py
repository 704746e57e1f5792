"""Stand-ins through which a real library function reaches values that cannot be copied."""

from collections.abc import Callable, Iterator
from typing import Any

from covanalyze.languages.python.library import (
    attributes,
    calls,
    comparing,
    formatting,
    iteration,
    operators,
    subscripts,
)
from covanalyze.languages.python.library.bridge import Crossing, stepping
from covanalyze.languages.python.library.kinds import string
from covanalyze.symbolic.values import Ref, Unmodelled, Value


class Proxy:
    """Each use runs in the machine, as it would have in the analysed program."""

    __slots__ = ("_held",)

    def __init__(self, crossing: Crossing, value: Value) -> None:
        self._held = crossing, value

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        crossing, value = self._held
        named = {name: crossing.lift(held) for name, held in keywords.items()}
        return crossing.lower(calls.call(crossing.m, value, [*map(crossing.lift, args)], named))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("keys", "items"):  # how a library asks "what are you?"
            raise Unmodelled("an object of the user's in a library call")
        crossing, value = self._held
        return crossing.lower(attributes.get_attribute(crossing.m, value, name))

    def __format__(self, spec: str) -> Any:
        crossing, value = self._held
        return crossing.lower(formatting.format_value(crossing.m, value, "", string(spec)))

    def __iter__(self) -> Iterator[Any]:
        crossing, value = self._held
        iterator = iteration.new_iterator(crossing.m, value)
        if not isinstance(iterator, Ref):
            raise Unmodelled("a value that is not known")
        return stepping(crossing, iterator)

    def __hash__(self) -> int:
        raise Unmodelled("a hash")

    def _run(self, model: Callable[..., Value], *args: Any) -> Any:
        crossing, value = self._held
        return crossing.lower(model(crossing.m, value, *map(crossing.lift, args)))

    def __str__(self) -> Any:
        return self._run(formatting.to_str)

    def __repr__(self) -> Any:
        return self._run(formatting.to_repr)

    def __bool__(self) -> Any:
        return self._run(comparing.truth)

    def __getitem__(self, other: Any) -> Any:
        return self._run(subscripts.get_item, other)

    def __add__(self, other: Any) -> Any:
        return self._run(operators.binary("+"), other)

    def __eq__(self, other: Any) -> Any:
        return self._run(operators.comparison("=="), other)

    def __ne__(self, other: Any) -> Any:
        return self._run(operators.comparison("!="), other)

    def __lt__(self, other: Any) -> Any:
        return self._run(operators.comparison("<"), other)

    def __gt__(self, other: Any) -> Any:
        return self._run(operators.comparison(">"), other)
