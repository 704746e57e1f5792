"""On random programs with few inputs, verdicts and row counts match those of trying every input.

The oracle here is plain Python over the program's tree. It shares no code with the analysis.
"""

import random
from itertools import combinations, product

import pytest

from support.verdicts import report_of, shown

NAMES = "abcd"
INPUTS = [dict(zip(NAMES, each, strict=True)) for each in product((False, True), repeat=4)]


def random_logic(rng, size):
    if size == 1:
        return rng.choice(NAMES) if rng.random() < 0.8 else ("!", rng.choice(NAMES))
    left = rng.randint(1, size - 1)
    return rng.choice(("&&", "||")), random_logic(rng, left), random_logic(rng, size - left)


def random_body(rng, decisions, depth=0):
    body = []
    for _ in range(rng.randint(1, 2)):
        if len(decisions) < 3 and depth < 2 and rng.random() < 0.8:
            decisions.append(random_logic(rng, rng.randint(1, 3)))
            number = len(decisions) - 1
            body.append(("if", number, random_body(rng, decisions, depth + 1)))
        elif depth and rng.random() < 0.3:
            return [*body, ("return",)]
        else:
            body.append(("flip", rng.choice(NAMES)))
    return body


def logic_text(logic):
    if isinstance(logic, str):
        return logic
    if logic[0] == "!":
        return f"!{logic[1]}"
    return f"({logic_text(logic[1])} {logic[0]} {logic_text(logic[2])})"


def body_text(body, decisions):
    return "\n".join(
        f"if ({logic_text(decisions[rest[0]])}) {{\n{body_text(rest[1], decisions)}\n}}"
        if kind == "if"
        else f"{rest[0]} ^= true;"
        if kind == "flip"
        else "return;"
        for kind, *rest in body
    )


def evaluate(logic, values, marks, runs, reading):
    if isinstance(logic, str):
        marks.append(values[logic] if runs or reading == "logical" else None)
        return values[logic]
    if logic[0] == "!":
        return not evaluate(logic[1], values, marks, runs, reading)
    left = evaluate(logic[1], values, marks, runs, reading)
    goes_on = left == (logic[0] == "&&")
    right = evaluate(logic[2], values, marks, runs and goes_on, reading)
    return right if goes_on else left


def route(body, decisions, values, reading, steps, ran):
    for index, (kind, *rest) in enumerate(body):
        ran.add((id(body), index))
        if kind == "return":
            return False
        if kind == "flip":
            values[rest[0]] = not values[rest[0]]
            continue
        marks = []
        taken = evaluate(decisions[rest[0]], values, marks, True, reading)
        steps.append((rest[0], taken, tuple(marks)))
        if taken and not route(rest[1], decisions, values, reading, steps, ran):
            return False
    return True


def unique_cause_pairs(steps):
    found = set()
    for (number, taken, marks), (other, other_taken, other_marks) in combinations(steps, 2):
        if number == other and taken != other_taken:
            pairs = enumerate(zip(marks, other_marks, strict=True))
            differing = [at for at, (x, y) in pairs if None not in (x, y) and x != y]
            found |= {(number, differing[0])} if len(differing) == 1 else set()
    return found


def reached(criterion, routes):
    """The goals that these routes cover."""
    steps = {step for each in routes for step in each}
    branches = {step[:2] for step in steps}
    values = {(n, at, v) for n, _, marks in steps for at, v in enumerate(marks) if v is not None}
    if criterion == "mcdc":
        return unique_cause_pairs(steps)
    by_criterion = {"branch": branches, "condition": values, "cdc": branches | values}
    return {**by_criterion, "mcc": steps, "path": set(routes)}[criterion]


def fewest_rows(criterion, routes, statements):
    def achieved(chosen):
        ran = set().union(*(statements[each] for each in chosen))
        return reached(criterion, chosen), criterion == "condition" or ran

    wanted = achieved(routes)
    sizes = [len(routes)] if criterion == "path" else range(1, len(routes) + 1)
    return next(n for n in sizes if any(achieved(c) == wanted for c in combinations(routes, n)))


@pytest.mark.parametrize("seed", range(24))
def test_verdicts_and_bounds(seed, tmp_path):
    rng, decisions = random.Random(seed), []
    while not decisions:
        body = random_body(rng, decisions)
    path = tmp_path / "Random.java"
    parameters = ", ".join(f"boolean {name}" for name in NAMES)
    path.write_text(
        f"class Random {{ static void f({parameters}) {{\n{body_text(body, decisions)}\n}} }}"
    )
    reading = ("logical", "evaluated")[seed % 2]
    statements = {}

    def route_of(values):
        steps, ran = [], set()
        route(body, decisions, dict(values), reading, steps, ran)
        statements[tuple(steps)] = ran
        return tuple(steps)

    routes = list(dict.fromkeys(map(route_of, INPUTS)))
    for criterion in ("branch", "condition", "cdc", "mcdc", "mcc", "path"):
        report = report_of(path, "f", f"{criterion} --conditions {reading}")
        (table,) = report.tables
        context = f"{criterion}\n{path.read_text()}\n{shown(report)}"
        rows = [{n: v == "true" for n, v in case.inputs.items()} for case in table.cases]
        possible = reached(criterion, routes)
        assert reached(criterion, [route_of(row) for row in rows]) == possible, context
        assert (table.count("covered"), table.count("unknown")) == (len(possible), 0), context
        fewest = fewest_rows(criterion, routes, statements)
        assert table.lower_bound == fewest == len(rows), context
