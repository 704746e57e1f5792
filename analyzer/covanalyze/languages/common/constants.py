"""Deep immutability, which a global's value needs before a proof may take it as a constant."""

from collections.abc import Callable, Iterable

from covanalyze.symbolic.values import Value


def is_deeply_immutable(
    value: Value, parts_if_immutable: Callable[[Value], Iterable[Value] | None]
) -> bool:
    """Whether no code can change the value, or anything that it holds.

    `parts_if_immutable` judges one value by itself: None if it can change, else what it holds. A
    tuple that holds a list passes that test, and the list then fails it.
    """
    waiting, seen = [value], set()
    while waiting:
        value = waiting.pop()
        if value not in seen:
            seen.add(value)
            parts = parts_if_immutable(value)
            if parts is None:
                return False
            waiting += parts
    return True
