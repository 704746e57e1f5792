"""Bringing a row's values in line with the fields that its table shows.

What an object holds shows only once it is built, and a stub's result is built only when the run
asks for it. So the row is run, what disagrees with the table is edited, and it is run again.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from covanalyze.base.errors import InputError
from covanalyze.ir.data import Datum, Given, Inputs
from covanalyze.ir.types import ANY, Type
from covanalyze.suite.audit.editing import Editor, Written, held_field
from covanalyze.suite.audit.matching import is_record
from covanalyze.suite.audit.written import ANY_MOCK
from covanalyze.suite.design.plain import PlainWriter, field_type, values_at_start
from covanalyze.symbolic.modes.concrete import Run

# The values of the givens that a specification has only in its code: see `givens.evident`.
_EVIDENT = re.compile(r"None|null|[mM]ock\w*\(.*")
_NO_OBJECT = re.compile(r"None|null|(raises|throws) [\w.]+(\(.*\))?", re.DOTALL)

_Assigned = tuple[tuple[Given, Datum], ...]


@dataclass(eq=False)
class Slot:
    """An argument or a given. `written` is None where `made` is all that the table says."""

    name: str
    written: Written | None
    declared: Type = ANY
    made: Datum | None = None
    is_edited: bool = False
    # For a given, which is read once a run has shown its type: its cell, and its code.
    text: str = ""
    code: str = ""

    def value_for(self, given: Given, read: Callable[[Given, str], Datum]) -> Datum:
        self.name, self.declared = given.name, given.type
        if self.is_edited and self.made:
            return self.made
        if self.code and not _NO_OBJECT.fullmatch(self.text):
            with suppress(InputError):  # the class may have changed, and the fields still hold
                self.made = read(given, self.code)
                return self.made
        self.made = read(given, self.text)
        return self.made


def given_slots(
    shown: Mapping[str, str], code: Mapping[str, str], path: Callable[[str], str]
) -> dict[str, Slot]:
    """By the name that a run has for each. A given that a tester has deleted is gone."""
    names = {path(name): name for name in code if name not in shown}
    slots = {
        name: Slot(name, None, text=text) for name, text in code.items() if _EVIDENT.fullmatch(text)
    }
    for label, text in shown.items():
        name = label if label in code else names.get(label, label)
        source = code.get(name, "")
        is_whole = text == ANY_MOCK or _NO_OBJECT.fullmatch(text) or not (source or is_record(text))
        slots[name] = Slot(name, None if is_whole else Written.of(text), text=text, code=source)
    return slots


def _assignments(editor: Editor, slot: Slot, held: Datum, paths: Sequence[list[str]]) -> _Assigned:
    """For an argument's fields that no constructor or setter takes: givens that assign them."""
    assert slot.written is not None
    given = []
    for name in dict.fromkeys(path[0] for path in paths):
        found = held_field(held, name)
        if found is None:
            raise InputError(f"it has no field {name!r}")
        declared = field_type(held.type, found[0])
        value = editor.edited(slot.written.fields[name], None, found[1], declared)
        given.append(
            (Given(f"{slot.name}.{found[0]}", "field", declared, (slot.name, found[0])), value)
        )
    return tuple(given)


def settled(
    editor: Editor,
    arguments: Sequence[Slot],
    givens: Collection[Slot],
    replayed: Callable[[Inputs], tuple[Inputs, Run]],
) -> tuple[Inputs, Run]:
    """The run in which each slot holds what is written. Raises `InputError` if one cannot."""
    writer, assigned = PlainWriter(editor.language), dict[str, _Assigned]()
    while True:
        made = tuple(each.made for each in arguments if each.made)
        inputs, run = replayed(Inputs(made, sum(assigned.values(), ())))
        slots = [(each, each in arguments) for each in (*arguments, *givens) if each.written]
        if not slots:
            return inputs, run
        start = values_at_start(editor.language, editor.function, run.inputs, run.steps)
        is_changed = False
        for slot, is_argument in slots:
            if not (slot.made and slot.written):
                continue
            held = (start.arguments if is_argument else start.given).get(slot.name)
            shown = writer.shown(slot.made, held)
            if not (paths := list(editor.unmet(slot.written, shown, slot.declared))):
                continue
            try:
                if not slot.is_edited:
                    slot.made = editor.edited(slot.written, slot.made, held, slot.declared)
                    slot.is_edited = is_changed = True
                elif is_argument and all(paths) and slot.name not in assigned:
                    assigned[slot.name] = _assignments(editor, slot, shown, paths)
                    is_changed = True
                elif path := next(filter(None, paths), None):
                    raise InputError(f"its {'.'.join(path)} cannot be set: write it as source code")
            except InputError as error:
                raise InputError(f"{slot.name}: {error.message}") from None
        if not is_changed:
            return inputs, run
