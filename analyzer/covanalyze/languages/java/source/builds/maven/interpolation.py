"""Filling in `${name}`."""

import re
from collections.abc import Callable

_REFERENCE = re.compile(r"\$\{([^${}]+)\}")
# Properties that refer to one another in a circle stop at one of these limits.
_MOST_ROUNDS, _LONGEST = 12, 10_000


def interpolated(text: str, value_of: Callable[[str], str | None]) -> str:
    """A name that has no value stays as it is written."""

    def filled(reference: re.Match[str]) -> str:
        value = value_of(reference[1])
        return reference[0] if value is None else value

    result = text
    for _ in range(_MOST_ROUNDS):
        result, before = _REFERENCE.sub(filled, result), result
        if result == before or "${" not in result:
            return result
        if len(result) > _LONGEST:
            break
    return text
