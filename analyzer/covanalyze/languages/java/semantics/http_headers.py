"""Spring's `HttpHeaders` as the map that it is, which a row can then expect.

Its entries lie behind several private fields, and a dependency's private fields are never shown.
"""

from covanalyze.ir.data import Datum
from covanalyze.languages.java import library
from covanalyze.languages.java.library.subclasses import GUARDED
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.values import Ref, Value

# From Spring 7 it is no map.
_ANCESTORS = {"org.springframework.http.HttpHeaders", "java.util.Map"}
# The fields in which it, and each map that it wraps, hold the next.
_WRAPPED = ("headers", "targetMap", library.CONTENTS, GUARDED)


def describe(m: Machine, headers: Ref, cls: UserClass) -> Datum | None:
    """None for any other object. One of the row's own is checked by identity instead."""
    if not (cls.compiled and cls.ancestors.keys() >= _ANCESTORS) or headers in m.findings.sources:
        return None
    held: Value | None = headers
    while isinstance(held, Ref) and isinstance(held.type.cls, UserClass):
        known = m.read(held, Fields).known
        held = next((known[name] for name in _WRAPPED if name in known), None)
    if held is None or held.type.kind != "dict":
        return None
    entries = snapshot(m, held, partly=True)
    is_known = entries.type.kind == "dict"
    return Datum(headers.type, fields=((library.CONTENTS, entries),)) if is_known else None
