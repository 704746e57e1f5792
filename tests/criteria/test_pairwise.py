"""Pairwise designs over a function's conditions, judged by running the function."""

from itertools import combinations, count, product
from random import Random

import pytest

from support import junit
from support.command import run, run_json
from support.random_models import can_cover
from support.verdicts import FIXTURES, options_from, report_of

CONDITIONS = FIXTURES / "pairwise" / "conditions.py"
SHIPPING = FIXTURES / "pairwise" / "Shipping.java"


def table_of(path, name, options=""):
    return report_of(path, name, f"pairwise {options}").tables[0]


def labels(table, status):
    return [goal.label for goal in table.goals if goal.status == status]


@pytest.mark.parametrize(
    "name, options, rows, infeasible",
    [
        ("independent", "", 6, 0),
        ("independent", "--order 1", 2, 0),
        ("independent", "--conditions ignore", 6, 0),
        ("reused", "", 3, 1),
        ("nested", "", 4, 8),
        ("matching", "", 6, 0),
        ("straight", "", 1, 0),
    ],
)
def test_fewest_rows(name, options, rows, infeasible):
    table = table_of(CONDITIONS, name, options)
    assert (len(table.cases), table.lower_bound) == (rows, rows)
    assert (table.count("infeasible"), table.count("unknown")) == (infeasible, 0)


def test_a_reused_variable_rules_out_a_pair():
    assert labels(table_of(CONDITIONS, "reused"), "infeasible") == ["a > 0: F, a > 0: T"]


def test_a_conflict_of_three_shows_only_at_order_three():
    cycle = "a < b: T, b < c: T, c < a: T"
    assert labels(table_of(CONDITIONS, "cyclic"), "infeasible") == ["d > 0: F, d < 3: F"]
    assert labels(table_of(CONDITIONS, "cyclic", "--order 3"), "infeasible") == [
        cycle,
        "d > 0: F, d < 3: F",
    ]


def test_an_impossible_value_is_listed_once():
    assert labels(table_of(CONDITIONS, "dead"), "infeasible") == ["a > a + 1: T"]


def test_a_value_in_a_loop_combines_with_what_follows_it():
    table = table_of(CONDITIONS, "looping")
    assert {"step == 3: T, n > 5: T", "step == 3: T, n > 5: F"} <= set(labels(table, "covered"))


def test_an_early_return_gets_a_row_though_it_combines_with_nothing():
    table = table_of(SHIPPING, "fee")
    assert "weight <= 0: T" in labels(table, "covered")
    assert [case.expected.kind for case in table.cases].count("raises") == 1


@junit.needs_junit
def test_the_rows_pass_on_the_jvm(tmp_path):
    report = report_of(SHIPPING, "fee", "pairwise", scripts=True)
    files = junit.files_of([report], options_from("pairwise", scripts=True))
    results = junit.run_junit(files, [SHIPPING], tmp_path)
    assert (len(results["passed"]), results["failed"]) == (len(report.tables[0].cases), [])
    assert results["passed"]


def test_the_command():
    report = run_json("pairwise", CONDITIONS, "--function", "nested", "/o:max")
    assert (report["criterion"], len(report["functions"][0]["cases"])) == ("pairwise", 4)
    text = run("pairwise", SHIPPING).stdout
    assert "14 combinations, such as `weight <= 0` is true (line 3)" in text
    assert "--effort is for a model" in run("pairwise", SHIPPING, "--effort=2").stderr


def test_too_many_combinations_cost_only_that_function(tmp_path):
    names = [f"a{n}" for n in range(80)]
    (tmp_path / "wide.py").write_text(
        f"def wide({', '.join(f'{name}: bool' for name in names)}):\n"
        f"    return {' or '.join(names)}\n"
        "def narrow(a: int):\n    return a > 0\n"
    )
    report = run_json("pairwise", tmp_path / "wide.py", status=2)
    assert [function["name"] for function in report["functions"]] == ["narrow"]
    assert "limit of 10,000 combinations" in report["errors"][0]["message"]


class RandomFunction:
    """Source, and a copy that records every condition's value at each evaluation of a decision."""

    def __init__(self, random):
        self.random = random
        self.numbers = count()
        body = list(self.block(1, random.randint(2, 3)))
        head = "def f(a: int, b: int, c: int) -> int:"
        self.source, probed = (
            "\n".join([head, *lines, "    return a + b\n"]) for lines in zip(*body, strict=True)
        )
        self.names = {"see": lambda decision, *values: self.seen.add((decision, values)) or True}
        exec(probed, self.names)

    def run(self, *arguments):
        self.seen = set()
        return self.names["f"](*arguments), frozenset(self.seen)

    def decision(self, form, leaves=None):
        pick = self.random.choice
        leaves = leaves or [
            f"{left} {pick(['<', '>=', '=='])} {pick([right, -1, 0, 1])}"
            for left, right in (self.random.sample("abc", 2) for _ in range(pick([1, 1, 2])))
        ]
        test = pick([" and ", " or "]).join(leaves)
        probe = f"see({next(self.numbers)}, {', '.join(leaves)}) and ({test})"
        return form.format(test), form.format(probe)

    def block(self, depth, length):
        indent, pick = "    " * depth, self.random.choice
        for _ in range(length):
            kind = pick(["if", "if", "elif", "while"] if depth == 1 else ["if", "set", "set"])
            if kind == "while":
                yield (f"{indent}i = 0",) * 2
                yield self.decision(indent + "while {}:", [f"i < {pick('abc')}"])
                yield (f"{indent}    i += 1",) * 2
                yield self.decision(indent + "    if {}:", [f"i == {pick('12abc')}"])
                yield (f"{indent}        {pick(['break', 'pass', 'a -= 1'])}",) * 2
            elif kind == "set" or depth > 2:
                change = f"{pick('abc')} {pick(['+=', '-=', '='])} 1"
                yield (indent + pick([change, change, "return c"]),) * 2
            else:
                for keyword in dict.fromkeys(["if", kind]):
                    yield self.decision(indent + keyword + " {}:")
                    yield from self.block(depth + 1, 1)


def combinations_in(seen, order):
    """Of (decision, condition, value). Those of one decision come from one evaluation."""
    cells = sorted({(d, *cell) for d, values in seen for cell in enumerate(values)})
    return {
        frozenset(chosen)
        for size in range(1, order + 1)
        for chosen in combinations(cells, size)
        if all(
            any(d == e and all(vs[i] == v for f, i, v in chosen if f == d) for e, vs in seen)
            for d, _, _ in chosen
        )
    }


def asked_by(goal):
    if goal.kind == "condition":
        return frozenset([(goal.decision, goal.condition, goal.value)])
    return frozenset(
        (step.decision, index, mark == "T")
        for step in goal.steps
        for index, mark in enumerate(step.marks)
        if mark != "?"
    )


@pytest.mark.parametrize("seed", range(10))
def test_random_functions_against_running_them(seed, tmp_path):
    random = Random(seed)
    function, order = RandomFunction(random), random.choice([2, 2, 3])
    (tmp_path / "sample.py").write_text(function.source)
    table = table_of(tmp_path / "sample.py", "f", f"--order {order} --timeout 5")
    routes = {function.run(*arguments)[1] for arguments in product(range(-3, 5), repeat=3)}
    reachable = {frozenset(combinations_in(seen, order)) for seen in routes}
    possible = set().union(*reachable)

    assert table.cases and table.count("covered")
    held = {}
    for case in table.cases:
        result, seen = function.run(*map(int, case.inputs.values()))
        assert case.expected.value == str(result)
        held[case.id] = combinations_in(seen, order)
    for goal in table.goals:
        cells = asked_by(goal)
        assert goal.cases == tuple(number for number in held if cells in held[number])
        assert goal.status != "infeasible" or cells not in possible
    still_open = [asked_by(goal) for goal in table.goals if goal.status == "unknown"]
    assert possible <= set().union(*held.values(), still_open)
    if table.lower_bound <= 6:  # past that, trying every suite takes too long
        reachable.update(map(frozenset, held.values()))
        needs = [{row for row in reachable if cells in row} for cells in possible.union(*reachable)]
        assert not needs or not can_cover(needs, table.lower_bound - 1)
