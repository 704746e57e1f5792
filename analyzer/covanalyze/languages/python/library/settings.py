"""Whether a real call's result depends on a setting of the machine or the process."""

import re
import struct
from collections.abc import Sequence
from datetime import date, time
from typing import Any

from covanalyze.languages.python.library import catalog

_LOCAL_DIRECTIVE = re.compile(r"%[-_0^#EO\d]*[s+]|%[-_0^#EO\d]+[zZ]")
# Directives whose text depends on no locale. That of `%Y` depends on the platform before 1000.
_PORTABLE_DIRECTIVES = re.compile(r"(?:[ -$&-~]|%[dfHIjmMSyYz%])*")


def has_native_layout(name: str, reals: Sequence[Any]) -> bool:
    """Whether `struct` is left to use the machine's own sizes or byte order."""
    if not (name.startswith("struct.") and reals):
        return False
    layout = reals[0].format if isinstance(reals[0], struct.Struct) else reals[0]
    return not isinstance(layout, str | bytes) or layout[:1] not in (
        "<",
        ">",
        "!",
        b"<",
        b">",
        b"!",
    )


def reads_time_zone(name: str, reals: Sequence[Any]) -> bool:
    """Whether a date is formatted or parsed with a directive that uses the local time zone."""
    if name.endswith(".strptime"):
        return any(isinstance(each, str) and "%Z" in each for each in reals)
    dated = name != "%" and any(isinstance(each, date | time) for each in reals)
    return dated and any(isinstance(each, str) and _LOCAL_DIRECTIVE.search(each) for each in reals)


def uses_locale(name: str, reals: Sequence[Any]) -> bool:
    """Whether a date is formatted with a directive whose text may differ between machines."""
    if name == "%" or not any(isinstance(each, date | time) for each in reals):
        return False
    formats = [each for each in reals if isinstance(each, str) and "%" in each]
    early = any(isinstance(each, date) and each.year < 1000 for each in reals)
    return any(early or not _PORTABLE_DIRECTIVES.fullmatch(each) for each in formats)


def uses_context(name: str, reals: Sequence[Any], decimals: Sequence[Any]) -> bool:
    """Whether the decimal context could change the result, if there is one."""
    if name in ("==", "<", "<=", "sorted", "decimal.Decimal"):  # a NaN or a float may be trapped
        held = reals[0] if name == "sorted" else reals
        plain = all(type(each) not in (float, complex, tuple, list) for each in held)
        return not plain or any(each.is_nan() for each in decimals)
    if name in ("str", "repr"):
        return any("E" in str(each) for each in decimals)
    return name not in catalog.IGNORING_CONTEXT
