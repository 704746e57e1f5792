"""A state-transition design as a pytest file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.languages.python.emit.python_script import PythonScript
from covanalyze.languages.python.emit.unparsing import quoted, snake_case
from covanalyze.render.common.phrases import Phrasebook
from covanalyze.render.common.templating import fill
from covanalyze.render.test_code import pytest_bodies, pytest_fixtures
from covanalyze.render.test_code.pytest_file import module_text
from covanalyze.render.test_code.pytest_imports import Imports, Source
from covanalyze.render.test_code.pytest_paths import TestFolder
from covanalyze.render.test_code.pytest_text import docstring, indented, paragraphs
from covanalyze.render.test_code.pytest_tidying import tidied
from covanalyze.states.design.results import Case, Design

_MOST_EVENTS_NAMED = 4
_MOST_STATES_SHOWN = 8


def pytest_file(design: Design, lang: str, folder: Path | None) -> str:
    say = Phrasebook(lang, "pytest")
    heading = say.text("heading_states", criterion=design.criterion)
    tests = [*zip(_names(design), (_route(design, each) for each in design.cases), strict=True)]
    if design.origin is None:
        values = {"heading": heading, "tests": tests, "said": say.entries, "literal": _literal}
        return tidied([fill("states.py.j2", design=design, **values)])[0]
    if design.origin.language != "python":
        raise InputError("--format pytest needs a class written in Python", design.machine.file)
    source = Source(str(design.origin.source.path), design.origin.source.module)
    scripts = [(source, it) for it in design.origin.scripts if isinstance(it, PythonScript)]
    imports = Imports(scripts, say, TestFolder(folder), Imports.kept_apart(scripts))
    members = []
    for (name, route), (_, script) in zip(tests, scripts, strict=True):
        head, needs = imports.place(source, script)
        whole = replace(script, arrange=(*script.contexts, *script.arrange))
        body = pytest_bodies.arranged(pytest_fixtures.without(whole, ()), (), ())
        members.append(
            "\n".join([*head, f"def {name}():", *indented([route, *paragraphs(needs, body)])])
        )
    return tidied([module_text(heading, imports, members, say)])[0]


def _literal(value: object) -> str:
    return quoted(value) if isinstance(value, str) else repr(value)


def _route(design: Design, case: Case) -> str:
    """A docstring with the states that the test goes through."""
    states = design.states_of(case)
    if len(states) > _MOST_STATES_SHOWN:
        states[_MOST_STATES_SHOWN - 2 : -1] = ["..."]
    return docstring(" -> ".join(states))


def _names(design: Design) -> Iterator[str]:
    """The first events and the last state, as in `test_place_pay_ends_in_paid`."""
    uses = Counter[str]()
    for case in design.cases:
        events = [*dict.fromkeys(step.transition.event for step in case.steps)]
        parts = [*events[:_MOST_EVENTS_NAMED], *["etc"] * (len(events) > _MOST_EVENTS_NAMED)]
        parts += ["ends_in" if events else "starts_in", design.states_of(case)[-1]]
        # Python reads a name in its NFKC form, so two spellings of one word must count as one.
        text = unicodedata.normalize("NFKC", snake_case(" ".join(parts)))
        kept = "".join(char if f"_{char}".isidentifier() else "_" for char in text)
        name = stem = re.sub("_+", "_", f"test_{kept}").rstrip("_")
        while uses[name]:
            uses[stem] += 1
            name = f"{stem}_{uses[stem]}"
        uses[name] += 1
        yield name
