"""Code that is dead on purpose is accepted, and code that may be dead by mistake is not."""

import json
import textwrap

import pytest

from support.command import run, run_json

PYTHON = """
import enum
import typing as t
import typing_extensions
from typing import Never, assert_never
from typing import assert_never as unreachable

impossible = t.assert_never

class S(enum.Enum):
    A = 1
    B = 2

def absurd(value: Never) -> Never:
    raise RuntimeError(value)
"""
MATCH = "match s:\n case S.A: return 1\n case S.B: return 2\n"
CHAIN = "if s is S.A: return 1\nelif s == S.B: return 2\nelse:"
SWITCH = "switch (s) { case A: return 1; case B: return 2; "
ARROWS = "return switch (s) { case A -> 1; case B -> 2; "
ELSE = "if (s == S.A) return 1; else if (s == S.B) { return 2; } else "

# The body of a function of `s`, `n` and `x`, and its guard. None is dead code to look into.
IN_PYTHON = [
    (MATCH + " case _: assert_never(s)", "unreachable"),
    (MATCH + " case _ as other: t.assert_never(other)", "unreachable"),
    (MATCH + " case _: return typing_extensions.assert_never(s)", "unreachable"),
    (MATCH + " case _: unreachable(s)", "unreachable"),
    (MATCH + " case _: impossible(s)", "unreachable"),
    (MATCH + " case _: absurd(s)", "unreachable"),
    (MATCH + " case _: assert False, s", "unreachable"),
    (MATCH + "assert_never(s)", "unreachable"),
    (MATCH + " case _:\n  # a new member\n  raise ValueError(s if n else x)", "default"),
    (MATCH + " case other:\n  message = f'bad {other}'\n  raise ValueError(message)", "default"),
    (MATCH + "raise ValueError(s)", "default"),
    (CHAIN + " assert_never(s)", "unreachable"),
    (CHAIN + " raise NotImplementedError", "default"),
    ("if s is S.A: return 1\nif s in (S.B,): return 2\nraise ValueError(s)", "default"),
    (
        "if isinstance(x, int): return 1\nelif isinstance(x, str): return 2\nraise TypeError",
        "default",
    ),
    ("return 1 if n > 0 else 2 if n <= 0 else assert_never(n)", "unreachable"),
    ("if n > 0: return 1\nelif n <= 0: return 2\nelse: raise AssertionError(n)", "unreachable"),
    ("while True:\n if n: return 1\n n = 1\nraise AssertionError", "unreachable"),
    ("assert abs(n) >= 0\nreturn 1", "assert"),
    ("assert abs(n) >= 0, 'a' if n else 'b'\nreturn 1", "assert"),
    (MATCH + " case _: return 3", None),
    (MATCH + " case _:\n  print(s)\n  raise ValueError(s)", None),
    (MATCH + " case S.A: raise ValueError(s)", None),
    ("match n % 2:\n case 2: raise ValueError(n)\nreturn 1", None),
    ("if n < 0 and n > 9: raise ValueError(n)\nreturn 1", None),
    ("if n >= 0 or n <= 9: return 1\nelse: raise ValueError(n)", None),
    ("if n > 5: return 1\nelif n <= 9: return 2\nelse: raise ValueError(n)", None),
    ("if n == 1: return 1\nelif n == 2 or 3: return 2\nelse: raise ValueError(n)", None),
    ("if n == 1: return 1\nelif n != 1: return 2\nelse: raise ValueError(n)", None),
    ("if n == 1: return 1\nelif s == s: return 2\nelse: raise ValueError(n)", None),
    ("if n < 0 and n > 9:\n assert_never(n)\n return 2\nreturn 1", None),
    ("assert abs(n) < 0\nreturn 1", None),
    ("return 1\nraise ValueError(n)", None),
]
IN_JAVA = [
    (SWITCH + "default: throw new IllegalStateException(); }", "default"),
    (SWITCH + "default: { throw new IllegalStateException(); } }", "default"),
    (SWITCH + "} throw new IllegalArgumentException();", "default"),
    (SWITCH + "} throw new AssertionError(s);", "unreachable"),
    ("switch (s) { case A: return 1; default: case B: throw new Error(); }", "default"),
    (ARROWS + "default -> throw new IllegalStateException(); };", "default"),
    (ARROWS + "default -> { /* later */ throw new Error(); } };", "default"),
    ("s.name(); " + ELSE + "throw new IllegalStateException();", "default"),
    ("if (n > 0) return 1; if (n <= 0) return 2; throw new AssertionError();", "unreachable"),
    ('assert n % 2 < 2 : "odd"; return 1;', "assert"),
    (SWITCH + "default: return 3; }", None),
    (SWITCH + "default: System.out.println(s); throw new Error(); }", None),
    ("switch (n % 2) { case 2: throw new Error(); default: return 1; }", None),
    ("if (n < 0 && n > 9) throw new IllegalArgumentException(); return 1;", None),
    ("if (n >= 0 || n <= 9) return 1; else throw new IllegalArgumentException();", None),
]


def python(bodies):
    return PYTHON + "".join(
        f"\ndef f{at}(s: S, n: int, x: int | str):\n{textwrap.indent(body, ' ')}\n"
        for at, body in enumerate(bodies)
    )


def java(bodies):
    methods = (f"static int f{at}(S s, int n) {{\n{body}\n}}\n" for at, body in enumerate(bodies))
    return f"class G {{ enum S {{ A, B }}\n{''.join(methods)}}}"


@pytest.mark.parametrize(
    ("name", "write", "cases"), [("g.py", python, IN_PYTHON), ("G.java", java, IN_JAVA)]
)
def test_guards_are_told_from_mistakes(name, write, cases, tmp_path):
    (tmp_path / name).write_text(write(body for body, _ in cases))
    functions = run_json("branch", tmp_path / name)["functions"][-len(cases) :]
    found = [
        (body, {(dead["accepted"], dead.get("guard")) for dead in function["dead"]})
        for (body, _), function in zip(cases, functions, strict=True)
    ]
    assert found == [(body, {(guard is not None, guard)}) for body, guard in cases]


@pytest.mark.parametrize("criterion", ["statement", "branch", "mcdc", "summary"])
def test_a_guard_is_still_proved_and_reported_but_fails_no_check(criterion, tmp_path):
    source = tmp_path / "g.py"
    source.write_text(python([MATCH + " case _: assert_never(s)", "assert n or abs(n) >= 0"]))
    result = run(criterion, source, "--fail-on", "dead")
    assert result.exit_code == 0
    assert "Accepted: the code itself says that it cannot be reached." in result.stdout
    assert "Dead code" not in result.stdout
    log = json.loads(run(criterion, source, "--format", "sarif").stdout)
    notes = log["runs"][0]["invocations"][0]["toolExecutionNotifications"]
    assert log["runs"][0]["results"] == []
    assert len([each for each in notes if each.get("properties", {}).get("justification")]) >= 2
