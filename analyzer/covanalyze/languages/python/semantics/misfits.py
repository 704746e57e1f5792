"""Telling the search what an input should have been: see `symbolic/refinement.py`."""

from dataclasses import replace

from covanalyze.ir.data import Datum, Given
from covanalyze.ir.types import Type, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.library import BYTES, INT, STR
from covanalyze.languages.python.library.kinds import name_of
from covanalyze.languages.python.program import outside_classes
from covanalyze.languages.python.program.classes import ClassValue
from covanalyze.languages.python.program.types import MOCK, mock_of
from covanalyze.languages.python.semantics.hooks import stub_types_of
from covanalyze.languages.python.semantics.stubs import file_under_test, is_constant_text
from covanalyze.symbolic.cells import Entries
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.simplest import NoValue, plausible
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.refinement import Replacement, Source, with_contents
from covanalyze.symbolic.values import NULL, Int, Mock, Ref, Str, Unmodelled, Value

_MOST_KEYS = 30
_LIST = library.list_of(guess(MOCK))
_DICT = library.dict_of(guess(STR), guess(MOCK))


def _is_caught(m: Machine, *names: str) -> bool:
    return any(name in caught for caught in m.catching for name in names)


def ill_typed(m: Machine, error: str) -> None:
    """A guess of ours that makes the code raise `TypeError` is a mistake, and no row.

    It is neither where the code catches that very exception.
    """
    if error not in ("AttributeError", "TypeError") or not m.concrete or not m.operands:
        return
    if m.speculating is not None or _is_caught(m, error):
        return
    findings = m.findings
    operands = m.operands[:2] if error == "AttributeError" else with_contents(m.operands, m.state)
    suspects = [each for each in operands if findings.guessed(each) and not isinstance(each, Mock)]
    if error == "AttributeError":
        suspects = suspects[:1]
    # A number is what rows try when nothing is known, and None what they try in any case.
    suspects.sort(key=lambda each: (each is not NULL, not isinstance(each, Int)))
    is_binary = any(each.type.name == "bytes" and each not in suspects for each in operands)
    for wanted in (
        [MOCK, _LIST, _DICT, STR]
        if error == "AttributeError"
        else [BYTES] * is_binary + [MOCK, STR, INT]
    ):
        for each in suspects[:3]:
            findings.needs(each, wanted)
    sources = findings.sources
    is_declared = any(each in sources for each in operands) or NULL in operands
    from_stubs = any(it.is_guess and isinstance(it.root, Given) for it in sources.values())
    has_mock = any(isinstance(each, Mock) for each in operands)
    findings.is_ill_typed |= bool(suspects) or has_mock or (from_stubs and not is_declared)


def tested_for(m: Machine, value: Value, cls: Value) -> None:
    found = cls.cls if isinstance(cls, ClassValue) else outside_classes.class_denoted(cls)
    wanted = found or library.real_class(cls)
    suited = stub_types_of(m).of_class(wanted) if wanted else None
    is_plain_class = type(wanted) is type and isinstance(wanted, type) and "." in name_of(wanted)
    if suited is None and is_plain_class and isinstance(value, Mock) and isinstance(wanted, type):
        suited = mock_of(outside_classes.outside_class(file_under_test(m), name_of(wanted)))
    if suited:
        m.findings.could_be(value, suited)


def _with_key(source: Source, key: Datum) -> Datum:
    """The dictionary with one more entry. One that had fixed keys becomes an ordinary one."""
    datum = source.datum
    if datum.factory is None:
        held = datum.type.args[1]
        new = plausible(guess(MOCK) if held.is_guess else held, min(len(source.steps) + 1, 2))
        return replace(datum, items=(*datum.items, key, new))
    pairs = zip(datum.factory.locals_in, datum.items, strict=True)
    items = [each for name, held in pairs for each in (Datum(STR, name), held)]
    return Datum(_DICT, items=(*items, key, Datum(MOCK)))


def _admits(of: Type, key: Datum) -> bool:
    return of.is_guess or any(each.plain == key.type and not each.only for each in of.candidates)


def lacks(m: Machine, collection: Value, key: Value, is_needed: bool) -> None:
    source = m.findings.sources.get(collection)
    if source is None or not isinstance(key, Str | Int) or not isinstance(collection, Ref):
        return
    datum = source.datum
    is_record = datum.factory is not None and datum.type.name == "dict"
    if len(datum.items) > 2 * _MOST_KEYS or not (is_record or datum.type.args) or datum.type.length:
        return
    try:
        wanted = snapshot(m, key)
        if not is_record and not _admits(datum.type.args[0], wanted):
            return
        if datum.type.kind in ("list", "set"):
            if wanted not in datum.items:
                m.findings.alternatives.append(
                    Replacement(source, replace(datum, items=(*datum.items, wanted)))
                )
            return
        known = datum.factory.locals_in if datum.factory else [it.value for it in datum.items[::2]]
        held = (library.kinds.scalar(it.key) for it in m.read(collection, Entries).entries)
        if wanted.value in known and is_constant_text(m, wanted.value):
            m.explored.add(("key", wanted.value))  # so the search goes on from here
        if wanted.value in known or wanted.value in held:
            return
        change = Replacement(source, _with_key(source, wanted))
    except (Unmodelled, NoValue):
        return
    is_needed = is_needed and not _is_caught(m, "KeyError", "LookupError") and m.speculating is None
    (m.findings.repairs if is_needed else m.findings.alternatives).append(change)
