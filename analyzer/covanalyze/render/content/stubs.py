"""A row's givens as sentences. `spreadsheets/preconditions.py` reads them back."""

import re

from covanalyze.render.common.phrases import Phrase, Phrasebook, code
from covanalyze.suite.audit.written import WrittenCode
from covanalyze.suite.results import Case

_LATER = re.compile(r"(.*\)) #(\d+)")
_CALLBACK = re.compile(r"(.*\)) (calls back|does not call back)(?: with #(\d+))?")
_FAILURE = re.compile(r"(raises|throws) ([\w.]+(?:\(.*\))?)", re.DOTALL)
_MOCK = re.compile(r"[mM]ock\w*\([^()]*\)")


def is_just_a_mock(name: str, value: str) -> bool:
    """Whether its sentence does without the value."""
    return bool(_MOCK.fullmatch(value)) and not re.search(r"\)( #\d+)?$|#\d+$", name)


def given_sentence(say: Phrasebook, name: str, value: str) -> Phrase:
    """A global, a field or an alias is simply `name = value`."""
    if later := _LATER.fullmatch(name):
        return say("given_later", number=later[2], text=given_sentence(say, later[1], value))
    if found := _CALLBACK.fullmatch(name):
        key = "given_calls_back" if found[2] == "calls back" else "given_no_callback"
        key = "given_passes" if found[3] else key
        return say(key, name=code(found[1]), value=code(value), number=found[3])
    if failure := _FAILURE.fullmatch(value):
        return say(f"given_{failure[1]}", name=code(name), value=code(failure[2]))
    if is_just_a_mock(name, value):
        return say("given_mock", name=code(name))
    if name.endswith(")") and not name.startswith("@"):
        return say("given_returns", name=code(name), value=code(value))
    return code(f"{name} = {value}")


def preconditions(say: Phrasebook, case: Case) -> list[Phrase]:
    calls = case.plain.set_up if case.plain else ()
    given = (given_sentence(say, *each) for each in case.telling_given.items())
    return [*(say("given_set_up", name=code(call)) for call in calls), *given]


def as_code(case: Case) -> WrittenCode:
    """The inputs and givens whose expressions a specification does not show as they are."""
    plain = case.as_plain
    shown = {name: it for name, it in plain.telling_given.items() if not is_just_a_mock(name, it)}
    return WrittenCode(
        {name: it for name, it in case.inputs.items() if plain.inputs.get(name) != it},
        {name: it for name, it in case.given.items() if shown.get(name) != it},
    )
