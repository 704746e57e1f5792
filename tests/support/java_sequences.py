"""Running random projects on the JVM: sequences of calls, and the JUnit tests of their rows.

All projects share one compiler run and one JVM, in which Sequences.java carries out the orders.
"""

import os
import random
import re
from dataclasses import replace
from pathlib import Path

from covanalyze.render.test_code import junit_files
from support.jars import MOCKITO_5, jars
from support.java_projects import PLACES
from support.judging import Observed, Replay, runnable_rows
from support.junit import JARS, QUICK_JVM, compile_java, run_tool

SEQUENCES, LONGEST = 20, 12
_NUMBERS = range(-1, 6)


def _with_probes(marked, cls, watched):
    """The source with a probe for each mark. Fills in which marks each method has."""
    parts, offset, method = [], 0, ""
    for piece in re.split("([¶⟦⟧⟪⟫])", marked):
        if piece == "⟪":
            method = f"{cls}.{re.findall(r'check[0-9]+', parts[-1])[-1]}"
            watched[method] = set()
        elif piece in ("¶", "⟦"):
            watched[method] |= {str(offset)} if piece == "¶" else {f"{offset}T", f"{offset}F"}
        probes = {
            "⟪": "judge.Sequences.enter(); try {",
            "⟫": f'}} finally {{ judge.Sequences.leave("{method}"); }}',
            "¶": f'judge.Sequences.at("{offset}"); ',
            "⟦": f'judge.Sequences.is("{offset}", ',
            "⟧": ")",
        }
        parts.append(probes.get(piece, piece))
        offset += 0 if piece in probes else len(piece.encode())
    return "".join(parts)


def _steps(project):
    return [*project.calls, *(project.actions or ["Box.fire()"])]


def _driver(project):
    packages = {PLACES[cls][1] for cls in project.classes()}
    imports = "".join(f"import {project.package}.{each}.*;\n" for each in sorted(packages))
    cases = "".join(f"case {at} -> {step};\n" for at, step in enumerate(_steps(project)))
    return f"""package {project.package};
{imports}public class Driver implements java.util.function.Consumer<int[]> {{
    public void accept(int[] step) {{
        int a = step[1];
        Runnable action = () -> accept(new int[] {{step[2], 0, 0}});
        switch (step[0]) {{\n{cases}}}
    }}
}}"""


def _sequences(project, rng):
    """First each call on fresh classes and after each action; then any mixture.

    A step is the index of a call or action, a number for `a`, and the index of `action`.
    """
    calls = list(range(len(project.calls)))
    actions = list(range(len(calls), len(_steps(project))))

    def step(index):
        return index, rng.choice(_NUMBERS), rng.choice(actions)

    for call in calls:
        yield [(call, a, rng.choice(actions)) for a in _NUMBERS]
        yield from ([step(action), step(call)] for action in actions)
    for _ in range(SEQUENCES):
        yield [step(index) for index in rng.choices(calls * 2 + actions, k=rng.randint(2, LONGEST))]


def _shown(project, step):
    index, a, action = step
    steps = _steps(project)
    return steps[index].replace("(a", f"({a}").replace("action", f"() -> {steps[action]}")


def _tests(report, watched):
    """The generated files, with a test method for each row; each runnable row with its test; and
    all the tests that are not skipped."""
    functions = []
    for function in (each for each in report.functions if each.name in watched):
        (table,) = function.tables
        cases = [replace(case, script=replace(case.script, callee=None)) for case in table.cases]
        functions.append(replace(function, tables=(replace(table, cases=tuple(cases)),)))
    files = junit_files.render(replace(report, functions=tuple(functions)))
    written = [
        f"{path.removesuffix('.java').replace('/', '.')}#{method}"
        for path, text in files.items()
        for method in re.findall(r"@Test\n.*?\n    void ([\w$]+)\(", text, re.S)
    ]
    # The tests stand in the order of their rows.
    every = [(each.name, case.id) for each in functions for case in each.tables[0].cases]
    methods = {row: f"{test}#{row[0]}" for row, test in zip(every, written, strict=True)}
    rows = [(function.name, case.id) for function in functions for case in runnable_rows(function)]
    enabled = [
        methods[function.name, case.id]
        for function in functions
        for case in function.tables[0].cases
        if not case.script.skipped
    ]
    return files, {row: methods[row] for row in rows}, enabled


def _run(sources, orders, folder):
    """The lines that each order printed, as lists of fields."""
    for name, text in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    classes, runner = folder / "classes", Path(__file__).with_name("Sequences.java")
    libraries = [*jars(MOCKITO_5), *JARS]
    compile_java([runner, *(folder / name for name in sources)], classes, libraries)
    (folder / "orders").write_text("".join(f"{order}\n" for order in orders), "utf-8")
    path = os.pathsep.join(map(str, [classes, *libraries]))
    output = run_tool(
        "java", *QUICK_JVM, "-cp", path, "judge.Sequences", classes, folder / "orders"
    )
    printed = [[] for _ in orders]
    for order, *fields in (line.split("\t") for line in output.splitlines()):
        printed[int(order)].append(fields)
    return printed


def observe(projects, reports, folder):
    """An `Observed` for each project."""
    sources, observations, sequences, replays = {}, [], [], []
    for project, report in zip(projects, reports, strict=True):
        observations.append(observed := Observed())
        for path, marked in project.marked.items():
            sources[path] = _with_probes(marked, Path(path).stem, observed.watched)
        files, tests, enabled = _tests(report, observed.watched)
        sources |= files | {f"{project.package}/Driver.java": _driver(project)}
        sequences += [(observed, project, each) for each in _sequences(project, random.Random(1))]
        replays += [(observed, "alone", [], {row: test}) for row, test in tests.items()]
        replays.append((observed, "together", [], tests))
        replays.append((observed, "after all the others", enabled[::-1], tests))

    orders = [
        " ".join([f"{project.package}.Driver", *(":".join(map(str, step)) for step in steps)])
        for _, project, steps in sequences
    ]
    orders += [" ".join(["replay", *first, *tests.values()]) for _, _, first, tests in replays]
    printed = iter(_run(sources, orders, folder))
    for observed, project, steps in sequences:
        shown = [_shown(project, step) for step in steps]
        for done, method, marks in next(printed):
            for mark in marks.split():
                observed.note(method, mark, shown[: int(done)])
    for observed, company, first, tests in replays:
        for row, (_, failure, marks) in zip(tests, next(printed)[len(first) :], strict=True):
            observed.replays.append(Replay(*row, company, failure, set(marks.split())))
    return observations
