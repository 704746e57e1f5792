"""The order of versions, and which of them a range allows."""

import re
from collections.abc import Iterable

# Earliest first. An unknown qualifier, such as `jre`, comes after all of these.
_QUALIFIERS = ("dev", "alpha", "beta", "milestone", "rc", "snapshot", "", "sp")
_SYNONYMS = {"a": "alpha", "b": "beta", "m": "milestone", "cr": "rc"}
_MEANS_RELEASE = ("ga", "final", "release")
_NUMBER = len(_QUALIFIERS) + 1
_LATEST = ("LATEST", "latest.integration")
_LATEST_RELEASE = ("RELEASE", "latest.release")
# Gradle also writes an open end as an outward bracket: `[1.0,2.0[`.
_INTERVAL = re.compile(r"([\[\](])([^\[\](),]*)(,?)([^\[\](),]*)([\[\])])")


def order(version: str) -> list[tuple[int, int, str]]:
    """A key to sort by: `1.0-rc1` < `1.0` = `1.0.0.Final` < `1.0-sp1` < `1.0.1`."""
    parts: list[tuple[int, int, str]] = []
    for word in [*re.findall(r"[0-9]{1,30}|[a-z]+", version.lower()), ""]:
        if word.isdigit():
            parts.append((_NUMBER, int(word), ""))
            continue
        while parts and parts[-1] == (_NUMBER, 0, ""):
            parts.pop()
        word = _SYNONYMS.get(word, word)
        if word in _QUALIFIERS:
            parts.append((_QUALIFIERS.index(word), 0, ""))
        elif word not in _MEANS_RELEASE:
            parts.append((len(_QUALIFIERS), 0, word))
    return parts


def is_range(wanted: str) -> bool:
    """Whether it leaves a choice: `[1,2)`, Gradle's `1.+`, or a word for the latest."""
    is_word = wanted in (*_LATEST, *_LATEST_RELEASE)
    return is_word or wanted.startswith(("[", "(", "]")) or wanted.endswith("+")


def allows(wanted: str, version: str) -> bool:
    if not is_range(wanted):
        return wanted == version
    if wanted in (*_LATEST, *_LATEST_RELEASE):
        return wanted in _LATEST or not version.endswith("-SNAPSHOT")
    if wanted.endswith("+"):
        return version.startswith(wanted[:-1])
    key = order(version)
    for opening, low, comma, high, closing in _INTERVAL.findall(wanted.replace(" ", "")):
        high = high if comma else low
        above = not low or order(low) < key or (opening == "[" and order(low) == key)
        below = not high or key < order(high) or (closing == "]" and order(high) == key)
        if above and below:
            return True
    return False


def highest(versions: Iterable[str], *ranges: str) -> str:
    """The highest that all the ranges allow. Empty if there is none."""
    allowed = (each for each in versions if all(allows(one, each) for one in ranges))
    return max(sorted(allowed), key=order, default="")
