"""A list of names that must fit one line. `room` counts characters."""

import re
from collections.abc import Sequence

from covanalyze.render.common.phrases import Phrase, Phrasebook, code

_MEMBER = re.compile(r"[A-Z][\w.]*\.(?!py$|java$)\w+")


def some_names(names: Sequence[str], room: int, say: Phrasebook) -> Phrase:
    """`say` is the catalogue "review"."""
    listed, count = _listed(names), _fitting(names, room)
    shown = say.listed(map(code, listed[:count]))
    return say("some_names", names=shown, count=len(listed) - count) if listed[count:] else shown


def _listed(names: Sequence[str]) -> list[str]:
    """Each once. One that follows another of its class goes without the class: `A.f`, `.g`."""
    distinct = list(dict.fromkeys(names))
    owners = [re.sub(r"\.?\w+$", "", it) if _MEMBER.fullmatch(it) else "" for it in distinct]
    return [
        name.removeprefix(owner) if owner == earlier else name
        for name, owner, earlier in zip(distinct, owners, ["", *owners], strict=False)
    ]


def _fitting(names: Sequence[str], room: int) -> int:
    """How many of the names a line has room for. It never leaves out just one."""
    listed = _listed(names)
    for count, name in enumerate(listed[:-1]):
        room -= len(name) + 2
        if room < 0 and count:
            return count
    return len(listed)


def overflow(names: Sequence[str], room: int) -> bool:
    return _fitting(names, room) < len(set(names))
