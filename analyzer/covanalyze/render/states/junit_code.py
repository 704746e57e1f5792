"""A state-transition design of a Java class as a JUnit 5 class."""

import re
import textwrap
from collections import Counter
from itertools import groupby

from covanalyze.base.errors import InputError
from covanalyze.languages.java.emit.scripts import JavaScript
from covanalyze.languages.java.syntax.literals import readable_as
from covanalyze.render.test_code.junit_class import JUnitClass, Statement, Try
from covanalyze.states.design.results import Case, Design

_LONGEST_TITLE = 160
_MOST_EVENTS = 4


def _name(design: Design, case: Case) -> str:
    """The events in order, and the state that they lead to: `pay_ship_endsInShipped`."""
    called = (re.findall(r"[\w$]+", step.transition.event)[:1] for step in case.steps)
    events = [event for event, _ in groupby(it for each in called for it in each)]
    if len(events) > _MOST_EVENTS:
        events = [*events[: _MOST_EVENTS - 1], "until", events[-1]]
    words = re.findall(r"[^\W_]+", design.states_of(case)[-1].replace("-", " minus "))
    state = "".join(it.capitalize() if it.isupper() else it[0].upper() + it[1:] for it in words)
    return "_".join([*events, f"endsIn{state}"])


def junit_files(design: Design, lang: str) -> dict[str, str]:
    """The one file's text, by its path under a source root."""
    origin = design.origin
    if origin is None or origin.language != "java":
        raise InputError("--format junit needs a class written in Java", design.machine.file)
    source = origin.source
    scripts = [each for each in origin.scripts if isinstance(each, JavaScript)]
    out, taken = JUnitClass(source.text, scripts, lang), Counter[str]()
    for case, script in zip(design.cases, scripts, strict=True):
        body: list[Statement] = [*script.arrange]
        if script.restore:
            body = [Try(body, ending=("finally", script.restore))]
        taken[name := _name(design, case)] += 1
        title = textwrap.shorten(" -> ".join(design.states_of(case)), _LONGEST_TITLE)
        name += f"_{taken[name]}" * (taken[name] > 1)
        out.add_test(name, title, [*script.contexts, *body], script, script.skipped)
    owner = design.machine.name.replace(".", "")
    heading = out.say("states_heading", name=owner, criterion=design.criterion)
    text = out.text([heading, out.say("states_review")], source.module, f"{owner}StatesTest")
    folder = "".join(f"{part}/" for part in source.module.split(".") if part)
    return {f"{folder}{owner}StatesTest.java": readable_as(source.encoding, text)}
