"""Running a random project on CPython: sequences of calls, and the rows of its report."""

import ast
import contextlib
import random
import sys
from importlib.machinery import ModuleSpec
from string import Template

import pytest

from support.judging import Observed, Replay, runnable_rows
from support.python_replay import Probe, instrument, line_starts, run_row

SEQUENCES, LONGEST = 40, 12


def _functions(tree):
    """By the names that reports give them."""
    for node in tree.body:
        if isinstance(node, ast.FunctionDef):
            yield node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from ((f"{node.name}.{name}", method) for name, method in _functions(node))


def _marks(statements, outcomes):
    return {*map(str, statements), *(f"{offset}{'TF'[way]}" for offset, way in outcomes)}


class _Runtime:
    """The project with a probe in each function, and an importer that can start it afresh."""

    def __init__(self, project):
        self.code, self.probes, self.globals, self.watched = {}, {}, {}, {}
        for file, text in project.files.items():
            if not file.endswith(".py"):
                continue
            tree = ast.parse(text)
            for name, node in _functions(tree) if file in project.analysed else ():
                variable = f"_probe{len(self.probes)}"
                self.probes[name] = self.globals[variable] = Probe()
                offsets = instrument(node, line_starts(text), variable)
                outcomes = [(offset, way) for offset in offsets["decided"] for way in (0, 1)]
                self.watched[name] = _marks(offsets["ran"], outcomes)
            self.code[file] = compile(ast.fix_missing_locations(tree), file, "exec")

    def find_spec(self, name, path=None, target=None):
        file = "app/__init__.py" if name == "app" else f"{name.replace('.', '/')}.py"
        if name.partition(".")[0] == "app" and file in self.code:
            return ModuleSpec(name, self, origin=file, is_package=name == "app")
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        vars(module).update(self.globals)
        exec(self.code[module.__spec__.origin], vars(module))

    def run(self, script):
        exec(self.code[script], {"__name__": "__main__"})

    @contextlib.contextmanager
    def afresh(self):
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            for name in [name for name in sys.modules if name.partition(".")[0] == "app"]:
                del sys.modules[name]

    def take_marks(self, name):
        probe = self.probes[name]
        marks = _marks(probe.statements, probe.outcomes)
        probe.reset()
        return marks


def _sequences(project, rng):
    """Each call alone and after each action, so that witnesses are short; then any mixture."""
    actions = project.actions or ["pass"]

    def filled(step, a=None):
        a = rng.randint(-2, 9) if a is None else a
        return Template(step).substitute(a=a, action=repr(rng.choice(actions)))

    for call in project.calls:
        yield from ([filled(call, a)] for a in range(-2, 10))
        yield from ([action, filled(call)] for action in actions)
    for _ in range(SEQUENCES):
        steps = rng.choices(project.calls * 2 + actions, k=rng.randint(2, LONGEST))
        yield [filled(step) for step in steps]


def _explore(runtime, sequence, observed):
    with runtime.afresh():
        names = {"run": runtime.run}
        exec("import app", names)
        for done, step in enumerate(sequence, 1):
            with contextlib.suppress(ValueError):  # the only exception that the projects raise
                exec(step, names)
            for function in runtime.probes:
                for mark in runtime.take_marks(function):
                    observed.note(function, mark, sequence[:done])


def _replay(runtime, function, case, company):
    failure = None
    try:
        run_row(case, runtime.probes[function.name])
    except (Exception, pytest.fail.Exception) as error:
        failure = f"expected {case.expected.kind} {case.expected.value}, got {error!r}"
    return Replay(function.name, case.id, company, failure, runtime.take_marks(function.name))


def observe(projects, reports, folder):
    """An `Observed` for each project. Unlike the JVM, CPython needs nothing in the folder."""
    for project, report in zip(projects, reports, strict=True):
        runtime = _Runtime(project)
        observed = Observed(runtime.watched)
        for sequence in _sequences(project, random.Random(1)):
            _explore(runtime, sequence, observed)
        rows = [
            (function, case)
            for function in report.functions
            if function.name in runtime.probes
            for case in runnable_rows(function)
        ]
        for row in rows:
            with runtime.afresh():
                observed.replays.append(_replay(runtime, *row, "alone"))
        with runtime.afresh():  # as in one test file, which imports everything first
            exec("\n".join(line for _, case in rows for line in case.script.imports), {})
            observed.replays += [_replay(runtime, *row, "together") for row in rows]
        yield observed
