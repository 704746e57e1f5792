"""A state-transition design as tests that run."""

import re
import textwrap
from collections.abc import Iterable

from covanalyze.base.errors import InputError
from covanalyze.render.common.templating import fill
from covanalyze.states.design.results import Case, Design, ExtractedClass

_LONGEST_TITLE = 160


def _lines(statements: Iterable[str], depth: int) -> str:
    return "\n".join(textwrap.indent(each, "    " * depth) for each in statements)


def _title(design: Design, case: Case) -> str:
    """The states that the test goes through."""
    moves = (step.transition for step in case.steps)
    states = [design.machine.initial, *(it.target for it in moves if it.target != it.source)]
    return textwrap.shorten(f"Test {case.id}: {' -> '.join(states)}", _LONGEST_TITLE)


def _origin(design: Design, language: str, format_name: str) -> ExtractedClass:
    if design.origin is None or design.origin.language != language:
        message = f"--format {format_name} needs a class written in {language.title()}"
        raise InputError(message, design.machine.file)
    return design.origin


def junit_files(design: Design) -> dict[str, str]:
    """The one file's text, by its path under a source root."""
    from covanalyze.languages.java.syntax.literals import readable_as, to_units, write_text

    origin = _origin(design, "java", "junit")
    source, scripts = origin.source, origin.scripts
    blocked = [script.skipped for script in scripts]
    imports = {line for script in scripts for line in script.imports}
    # The user's own class of that name would be hidden by an import.
    qualified = re.search(r"(?<![\w@])(Test|DisplayName|Disabled)\b", source.text)
    used = [] if qualified or not scripts else ["Test", "DisplayName", *["Disabled"] * any(blocked)]
    imports |= {f"import org.junit.jupiter.api.{name};" for name in used}
    static = {line for line in imports if line.startswith("import static ")}
    owner = design.machine.name.replace(".", "")
    text = fill(
        "states.java.j2",
        title=f"// State-transition tests of {owner} ({design.criterion}), by covanalyze.",
        package=source.module,
        imports=[sorted(static), sorted(imports - static)],
        name=f"{owner}StatesTest",
        junit="org.junit.jupiter.api." if qualified else "",
        tests=[
            {
                "id": case.id,
                "title": write_text(to_units(_title(design, case))),
                "blocked": why and write_text(to_units(why)),
                "script": script,
            }
            for case, script, why in zip(design.cases, scripts, blocked, strict=True)
        ],
        helpers=dict.fromkeys(helper for script in scripts for helper in script.helpers),
        lines=_lines,
    )
    folder = "".join(f"{part}/" for part in source.module.split(".") if part)
    return {f"{folder}{owner}StatesTest.java": readable_as(source.encoding, text)}
