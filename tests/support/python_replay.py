"""CPython as the judge of a row: its statements, its decisions' outcomes and its result.

The source is instrumented with CPython's own parser, so nothing here relies on the front end.
"""

import ast
import contextlib
import sys
import types
from itertools import accumulate

import pytest

_PROBED = ("if", "loop", "ternary", "filter", "assert", "guard")
_MOST_STEPS = 200_000


class Endless(BaseException):
    """The call ran for too long."""


class Probe:
    """Records the outermost call of the function, by byte offsets into its source."""

    def __init__(self):
        self.depth = 0
        self.reset()

    def reset(self):
        self.statements, self.outcomes, self.steps = set(), set(), 0

    def __enter__(self):
        self.depth += 1

    def __exit__(self, *error):
        self.depth -= 1

    def ran(self, offset):
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise Endless
        if self.depth == 1:
            self.statements.add(offset)

    def decided(self, offset, value):
        value = bool(value)
        if self.depth == 1:
            self.outcomes.add((offset, 0 if value else 1))
        return value


def line_starts(text):
    return [0, *accumulate(len(line) + 1 for line in text.encode().split(b"\n"))]


def instrument(function, starts, variable="_probe"):
    """Makes the function report to the `Probe` in that global. Gives the offsets that it reports,
    under `ran` and `decided`."""
    offsets = {"ran": set(), "decided": set()}

    def probe(name, node, *args):
        offset = ast.Constant(starts[node.lineno - 1] + node.col_offset)
        offsets[name].add(offset.value)
        method = ast.Attribute(ast.Name(variable, ast.Load()), name, ast.Load())
        return ast.Call(method, [offset, *args], [])

    for node in list(ast.walk(function)):
        for field in ("test", "guard"):
            if test := getattr(node, field, None):
                setattr(node, field, probe("decided", test, test))
        if isinstance(node, ast.comprehension):
            node.ifs = [probe("decided", test, test) for test in node.ifs]
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                block[:] = [one for each in block for one in (ast.Expr(probe("ran", each)), each)]
    function.body = [ast.With([ast.withitem(ast.Name(variable, ast.Load()))], function.body)]
    return offsets


@contextlib.contextmanager
def loaded(text, report):
    """The module, importable by its name, with a probe in the reported function."""
    tree = ast.parse(text)
    kinds = ast.FunctionDef | ast.AsyncFunctionDef
    found = (node for node in ast.walk(tree) if isinstance(node, kinds))
    instrument(next(node for node in found if node.lineno == report.span.line), line_starts(text))
    module = types.ModuleType(report.module)
    module._probe = Probe()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "not_installed", types.ModuleType("not_installed"))
        patch.setitem(sys.modules, report.module, module)
        exec(compile(ast.fix_missing_locations(tree), report.file, "exec"), vars(module))
        yield module


def run_row(case, probe):
    """Runs the row's test, which raises if it fails."""
    script = case.script
    names = {"pytest": pytest, "contextlib": contextlib, "_probe": probe, "_case": case}
    act = [f"result = {script.call}"]
    if script.raises:
        act = [f"with pytest.raises({script.raises}) as raised:", f"    {script.call}"]
        act.append(f"assert raised.type is {script.raises}")
        act.append("assert _case.expected.message in (None, str(raised.value))")
    head = f"with {', '.join(['contextlib.nullcontext()', *script.contexts])}:"
    inner = [f"    {line}" for line in ("_probe.reset()", *act, *script.checks)]
    try:
        exec("\n".join([*script.imports, *script.helpers, *script.arrange, head, *inner]), names)
    finally:
        exec("\n".join(script.restore), names)


def replay(module, report):
    """Each row with a known result takes the route that it claims, to that result.

    Gives the number of such rows.
    """
    probe, replayed = module._probe, 0
    statements = {each.span.start: at for at, each in enumerate(report.statements)}
    probed = {
        each.span.start: at for at, each in enumerate(report.decisions) if each.kind in _PROBED
    }
    for table in report.tables:
        for case in table.cases + table.can_also_raise:
            if case.expected.kind == "unknown":
                continue
            try:
                run_row(case, probe)
            except (Exception, Endless, pytest.fail.Exception) as error:
                raise AssertionError(f"wrong result: {case.inputs} {case.expected}") from error
            ran = {statements[offset] for offset in probe.statements if offset in statements}
            taken = {(probed[offset], way) for offset, way in probe.outcomes if offset in probed}
            steps = {step[:2] for step in case.steps if step.decision in probed.values()}
            claimed = {step for step in steps if step[1] is not None}
            assert (ran, taken) == (case.statements, claimed), f"wrong route: {case.inputs}"
            replayed += 1
    return replayed


def refute(module, report, argument_lists):
    """No call with these arguments reaches anything that the report calls infeasible.

    Gives the number of statements and outcomes that were put to this test.
    """
    (table,) = report.tables
    function, probe = getattr(module, report.name), module._probe
    dead = [goal for goal in (*table.dead, *table.goals) if goal.status == "infeasible"]
    statements = {report.statements[g.statement].span.start for g in dead if g.kind == "statement"}
    outcomes = {
        (report.decisions[step.decision].span.start, step.outcome)
        for goal in dead
        if goal.kind == "outcome"
        and report.decisions[(step := goal.steps[0]).decision].kind in _PROBED
    }
    entered = False
    for arguments in argument_lists if dead else ():
        shown = repr(arguments)
        probe.reset()
        with contextlib.suppress(Exception, Endless):
            function(*arguments)
        reached = (probe.statements & statements) | (probe.outcomes & outcomes)
        assert not reached, f"false infeasible: {shown} reaches offsets {reached}"
        entered |= bool(probe.statements)
    assert entered or not dead, "no call entered the function"
    return len(statements) + len(outcomes)
