"""Which set-up goes into fixtures, and a test's text once it has."""

import ast
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from covanalyze.languages.python.emit.python_script import STOP_PATCHES, Fixture, PythonScript
from covanalyze.render.test_code.pytest_text import indented

_ORDER = ("collaborator", "argument", "maker", "receiver", "patch", "builtin")


class Fixtures:
    """Those of one file. `taken` are the names that it imports.

    Whether a test uses a fixture depends on its own function's rows alone, so that an edit to one
    function leaves the tests of the others as they are. The object under test and its collaborators
    are always fixtures, since all methods share them. Any other mock is one if several tests of the
    function have it.
    """

    def __init__(self, taken: Collection[str]) -> None:
        self._taken = taken
        self._defined: dict[str, Fixture] = {}

    def choose(self, scripts: Sequence[PythonScript], suffix: str = "") -> Iterator[list[Fixture]]:
        """For each test of one function. `suffix` tells one module's patches from another's."""
        uses = Counter((it.name, it.body) for script in scripts for it in script.fixtures)
        for script in scripts:
            chosen: list[Fixture] = []
            patches = (it.name for it in script.fixtures if it.kind in ("maker", "patch"))
            names = {name: name + suffix for name in patches}
            for each in sorted(script.fixtures, key=lambda it: (_ORDER.index(it.kind), it.name)):
                is_wanted = each.kind not in ("argument", "patch") or uses[each.name, each.body] > 1
                needs = tuple(names.get(name, name) for name in each.needs)
                named = each._replace(name=names.get(each.name, each.name), needs=needs)
                if is_wanted and self._fits(named, script, chosen):
                    chosen.append(named)
                    self._defined.setdefault(named.name, named)
            yield chosen

    def _fits(self, fixture: Fixture, script: PythonScript, chosen: Sequence[Fixture]) -> bool:
        variables = {line.partition(" = ")[0] for line in (*script.arrange, *script.checks)}
        defined = self._defined.get(fixture.name, fixture)
        return (
            fixture.name not in self._taken
            and (fixture.name == fixture.variable or fixture.name not in variables)
            and (defined.body, defined.needs) == (fixture.body, fixture.needs)
            and {*fixture.needs} <= {each.name for each in chosen}
        )

    def definitions(self) -> list[str]:
        """Mocks, then patches, then the objects under test."""
        groups = {"argument": 0, "collaborator": 0, "maker": 1, "patch": 1, "receiver": 2}
        own = (each for each in self._defined.values() if each.body)
        return [
            "\n".join(
                ["@pytest.fixture", f"def {it.name}({', '.join(it.needs)}):", *indented(it.body)]
            )
            for it in sorted(own, key=lambda it: (groups[it.kind], it.name))
        ]


def without(script: PythonScript, fixtures: Sequence[Fixture]) -> PythonScript:
    """What is left for the test to do. It still has the script's own names for things."""
    instead = dict(pair for each in fixtures for pair in each.replaces)

    def left(lines: Sequence[str]) -> tuple[str, ...]:
        return tuple(instead.get(line, line) for line in lines if instead.get(line) != "")

    return replace(
        script,
        arrange=left(script.arrange),
        contexts=left(script.contexts),
        checks=left(script.checks),
        restore=left([line for line in script.restore if line != STOP_PATCHES]),
    )


def using(fixtures: Sequence[Fixture], body: Sequence[str]) -> tuple[list[str], list[str]]:
    """The test's parameters, and its body with each fixture under its own name."""
    text = _renamed("\n".join(body), {it.variable: it.name for it in fixtures if it.variable})
    mentioned = {node.id for node in _names(ast.parse(text))}
    # The object under test brings its collaborators along.
    brought = {name for each in fixtures for name in each.needs} - mentioned
    ordered = sorted(fixtures, key=lambda each: each.kind != "receiver")
    return [each.name for each in ordered if each.name not in brought], text.split("\n")


def _names(node: ast.AST) -> Iterator[ast.Name]:
    """Without the parameters of lambdas."""
    bound = {each.arg for each in node.args.args} if isinstance(node, ast.Lambda) else set()
    if isinstance(node, ast.Name):
        yield node
    for child in ast.iter_child_nodes(node):
        yield from (each for each in _names(child) if each.id not in bound)


def _renamed(text: str, names: Mapping[str, str]) -> str:
    lines = text.encode().split(b"\n")  # columns count bytes
    found = [each for each in _names(ast.parse(text)) if each.id in names]
    for node in sorted(found, key=lambda each: -each.col_offset):
        line = lines[node.lineno - 1]
        new = names[node.id].encode()
        lines[node.lineno - 1] = line[: node.col_offset] + new + line[node.end_col_offset :]
    return b"\n".join(lines).decode()
