"""The statements of one test: arrange, act and assert, each in a paragraph of its own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from covanalyze.languages.python.emit.callees import as_statement
from covanalyze.languages.python.emit.python_script import PythonScript
from covanalyze.languages.python.emit.unparsing import quoted
from covanalyze.render.common.phrases import Phrasebook
from covanalyze.render.test_code.pytest_text import indented, paragraphs, printable, with_statement
from covanalyze.suite.results import Expected
from covanalyze.tables.source_text import without_strings

_ON_RESULT = re.compile(r"assert ([\w.]+\()*result\b")


class _Act(NamedTuple):
    """`expecting` is the context that catches the call's exception, if there is one."""

    statement: str
    checks: list[str]
    expecting: Sequence[str] = ()


def body(script: PythonScript, expected: Expected, why_unknown: str, say: Phrasebook) -> list[str]:
    act, notes = _act(script, expected), []
    if expected.kind == "unknown":
        key = "result_unchecked" if act.checks else "nothing_checked"
        notes.append(say.text(key, reason=why_unknown))
    script = replace(script, arrange=(*_with_notes(script.arrange, say),))
    comments = [f"# {printable(each)}" for each in notes]
    contexts = [*script.contexts, *act.expecting]
    if not (script.arrange or contexts) and (whole := _in_one_line(act)):
        return [*comments, whole]
    inside = act.checks if script.checks_need_patches else []
    if inside:
        acting = paragraphs(with_statement(act.expecting, [act.statement]), inside)
        lines = arranged(script, script.contexts, acting)
    else:
        lines = arranged(script, contexts, [act.statement], after=act.checks)
    return [*comments, *lines]


def _with_notes(lines: Sequence[str], say: Phrasebook) -> Iterator[str]:
    for line in lines:
        if ".__new__(" in without_strings(line):
            yield f"# {say.text('no_constructor')}"
        yield line


def _in_one_line(act: _Act) -> str | None:
    if len(act.checks) == 1 and act.checks[0].startswith("assert result "):
        return act.checks[0].replace("result", act.statement.removeprefix("result = "), 1)
    return None


def _act(script: PythonScript, expected: Expected) -> _Act:
    checks, statement = list(script.checks), as_statement(script.call)
    if expected.kind == "unknown" and not script.returns_normally:
        return _Act(statement, [], ["contextlib.suppress(Exception, SystemExit)"])
    if script.raises:
        match = f", match={_pattern(expected.message)}" if expected.message else ""
        if script.raises in ("Exception", "BaseException") and not match:  # any error would do
            checks = [*dict.fromkeys([f"assert raised.type is {script.raises}", *checks])]
        named = " as raised" * any(re.search(r"\braised\.(value|type)", line) for line in checks)
        return _Act(statement, checks, [f"pytest.raises({script.raises}{match}){named}"])
    if script.is_procedure and checks[1:] and checks[0] == "assert result is None":
        del checks[0]
    is_checked = any(map(_ON_RESULT.match, checks))
    return _Act(f"result = {script.call}" if is_checked else statement, checks)


def _pattern(message: str) -> str:
    escaped = re.sub(r"[.^$*+?{}\[\]\\|()]", r"\\\g<0>", message)
    plain = escaped.isprintable() and '"' not in escaped
    return f'{"r" * (escaped != message)}"^{escaped}$"' if plain else quoted(f"^{escaped}$")


def arranged(
    script: PythonScript, contexts: Sequence[str], act: Sequence[str], after: Sequence[str] = ()
) -> list[str]:
    """The script's set-up, then `act` inside the contexts, then `after`; and what it restores."""
    lines = _merged(script.arrange)
    # What the restoring needs is set up before the `try`.
    used = set(re.findall(r"\w+", " ".join(script.restore)))
    saves = [at for at, line in enumerate(lines) if line.partition(" = ")[0] in used]
    count = max(saves, default=-1) + 1
    starts = {f"{patch}.start()": patch for patch in script.started}
    rest = paragraphs(_under_patches(lines[count:], starts, contexts, act), after)
    if not script.restore:
        return rest
    return [*lines[:count], "try:", *indented(rest), "finally:", *indented(script.restore)]


def _under_patches(
    lines: Sequence[str], starts: dict[str, str], contexts: Sequence[str], act: Sequence[str]
) -> list[str]:
    """A patch that the script starts holds from there to the end of the act, as a `with`."""
    before = [*takewhile(lambda line: line not in starts, lines)]
    patches = [starts[it] for it in takewhile(starts.__contains__, lines[len(before) :])]
    later = lines[len(before) + len(patches) :]
    if later:
        return paragraphs(
            before, with_statement(patches, _under_patches(later, starts, contexts, act))
        )
    return paragraphs(before, with_statement([*patches, *contexts], act))


def _merged(lines: Sequence[str]) -> list[str]:
    """A new mock takes its result as an argument, where the next line would assign it."""
    merged: list[str] = []
    for line in lines:
        made = re.fullmatch(r"(\w+) = mock\.\w*Mock\(\)", merged[-1]) if merged else None
        given = made and re.fullmatch(rf"{made[1]}\.(return_value|side_effect) = (.*)", line)
        if made and given and not re.search(rf"\b{made[1]}\b", without_strings(given[2])):
            merged[-1] = f"{made[0][:-1]}{given[1]}={given[2]})"
        else:
            merged.append(line)
    return merged
