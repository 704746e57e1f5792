"""Random machines, judged by running them here and by exhaustive search."""

import itertools
import random

import pytest

from support.machines import ROUNDS, attainable, exhaustive, report, size, write

FAR = 40


def random_cells(rng, most):
    states = "ABCDE"[: rng.randint(1, 5)]
    cells = [(state, event) for state in states for event in "xyz"]
    chosen = rng.sample(cells, rng.randint(1, min(most, len(cells))))
    return {cell: (rng.choice(states), rng.choice("pqrs")) for cell in chosen}


class Plain:
    """A node is a state and the last few transitions. A label is a cell."""

    def __init__(self, cells, criterion):
        self.cells, self.criterion = cells, criterion
        self.memory = int(criterion[0]) if criterion.endswith("switch") else 0
        self.events = sorted({event for _, event in cells})
        self.start = ("A", ())

    def successors(self, node):
        state, past = node
        for cell in ((state, event) for event in self.events):
            if cell in self.cells:
                yield cell, (self.cells[cell][0], (*past, cell)[-self.memory :][: self.memory])
            elif self.criterion == "all-transitions":
                yield cell, node

    def meets(self, node, cell):
        match self.criterion:
            case "state":
                return [self.cells[cell][0]]
            case "event":
                return [cell[1]]
            case "action":
                return [self.cells[cell][1]]
        return [(*node[1], cell)] if len(node[1]) == self.memory else []

    def met_by(self, cases):
        met = set()
        for case in cases:
            node = self.start
            for step in case["steps"]:
                cell = step["from"], step["event"]
                following = dict(self.successors(node))[cell]
                assert step["to"] == following[0]
                met.update(self.meets(node, cell))
                node = following
        return met

    def text(self):
        arrows = [f"{s} --> {to} : {e} / {action}" for (s, e), (to, action) in self.cells.items()]
        return "\n".join(["[*] --> A", *arrows])


@pytest.mark.parametrize("variant", ["whole", "max-steps", "cases"])
@pytest.mark.parametrize(
    "criterion", ["0-switch", "1-switch", "2-switch", "state", "event", "action", "all-transitions"]
)
def test_plain_machines_get_complete_and_shortest_suites(tmp_path, criterion, variant):
    rng = random.Random(criterion + variant)
    judged = 0
    while judged < ROUNDS * (25 if variant == "whole" else 8):
        machine = Plain(random_cells(rng, 9), criterion)
        options, limit = ["--cover", criterion], None
        if variant == "max-steps":
            limit = rng.randint(1, 5)
            options += ["--max-steps", limit]
        goals = attainable(machine.start, machine.successors, machine.meets, limit or FAR)
        if not 0 < len(goals) <= (11 if variant == "whole" else 9):
            continue
        if variant == "cases":
            node, events = machine.start, []
            while len(events) < 3 and (edges := list(machine.successors(node))):
                (_, event), node = rng.choice(edges)
                events.append(event)
            options += ["--cases", write(tmp_path, ",".join(events), "cases.csv")]
        judged += 1
        result = report(write(tmp_path, machine.text()), *options)

        assert machine.met_by(result["cases"]) == goals, machine.text()
        free = criterion == "state" and "A" not in attainable(
            machine.start, machine.successors, machine.meets, FAR
        )
        assert sum(goal["status"] == "covered" for goal in result["goals"]) == len(goals) + free
        assert limit or all(goal["status"] != "unknown" for goal in result["goals"])
        assert all(len(case["steps"]) <= (limit or FAR * FAR) for case in result["cases"])
        missing = goals - machine.met_by(case for case in result["cases"] if case["existing"])
        best = exhaustive(machine.start, machine.successors, machine.meets, missing, limit)
        assert size(result) == best, machine.text()
        assert result["minimum"] == {"proved": True, "lower_bound": best[0]}, machine.text()


GUARDS = [
    *("True", "True", "n < 2", "n >= 2", "n == 3", "n > m", "n + m == 4", "n % 2 == 1", "m < 0"),
    *("on", "not on", "on and n > 0", "d > 1", "d == n", "d < m or on", "n - 1 > 2"),
]
ACTIONS = [
    *("beep", "beep", "n = n + 1", "n = n + 1", "n = 0", "n = n - 1", "n = n + 2", "m = m + 1"),
    *("m = n", "on = not on", "on = n > 1", "n = d", "m = m + d"),
]


class Guarded:
    """Guards and actions are Python as well as model text, so Python is their judge."""

    def __init__(self, rng, memory):
        self.memory = memory
        self.declaration = rng.choice(["d", "d: 0..2"])
        self.data = range(3) if ":" in self.declaration else range(-1, 5)
        self.cells = {
            cell: (target, rng.choice(GUARDS), rng.choice(ACTIONS))
            for cell, (target, _) in random_cells(rng, 6).items()
        }
        self.start = ("A", (0, 0, False), ())

    def take(self, node, event, datum):
        state, (n, m, on), past = node
        target, guard, action = self.cells[state, event]
        scope = {"n": n, "m": m, "on": on, "d": datum, "beep": None}
        if not eval(guard, scope):
            return None
        exec(action, scope)
        past = (*past, (state, event))[-1:][: self.memory]
        return target, (scope["n"], scope["m"], scope["on"]), past

    def successors(self, node):
        events = [event for state, event in self.cells if state == node[0]]
        taken = (
            (e, self.take(node, e, datum)) for e, datum in itertools.product(events, self.data)
        )
        return {((node[0], event), following) for event, following in taken if following}

    def meets(self, node, cell):
        return [self.label((*node[2], cell))] if len(node[2]) == self.memory else []

    def label(self, cells):
        arrows = (f"--{e} [{self.cells[s, e][1]}]--> {self.cells[s, e][0]}" for s, e in cells)
        return " ".join([cells[0][0], *arrows])

    def text(self):
        arrows = [
            f"{state} --> {target} : {event}({self.declaration}) [{guard}] / {action}"
            for (state, event), (target, guard, action) in self.cells.items()
        ]
        # The last arrow is out of reach. It makes `d` the events' data in every model.
        return "\n".join(
            ["[*] --> A : / n = 0, m = 0, on = false", *arrows, "Y --> Z : w(d) [d > 0]"]
        )


@pytest.mark.parametrize("memory", [0, 1])
def test_guarded_machines_get_real_walks_and_true_verdicts(tmp_path, memory):
    rng = random.Random(memory)
    tally = {"covered": 0, "infeasible": 0, "unknown": 0, "compared": 0}
    for _ in range(ROUNDS * 30):
        machine = Guarded(rng, memory)
        result = report(write(tmp_path, machine.text()), "--cover", f"{memory}-switch")
        met, within_range = set(), True
        for case in result["cases"]:
            node = machine.start
            for step in case["steps"]:
                met.update(machine.meets(node, (step["from"], step["event"])))
                within_range &= step["data"]["d"] in machine.data
                node = machine.take(node, step["event"], step["data"]["d"])
                assert node is not None and node[0] == step["to"], machine.text()
                values = dict(zip(["n", "m", "on"], node[1], strict=True))
                assert step["variables"].items() <= values.items(), machine.text()
        covered = {goal["label"] for goal in result["goals"] if goal["status"] == "covered"}
        assert met == covered, machine.text()
        assert attainable(machine.start, machine.successors, machine.meets, 7) <= met, (
            machine.text()
        )
        for goal in result["goals"]:
            tally[goal["status"]] += 1
        if within_range and size(result)[0] <= 8:
            tally["compared"] += 1
            best = exhaustive(machine.start, machine.successors, machine.meets, met)
            assert result["minimum"]["lower_bound"] <= best[0], machine.text()
            assert not result["minimum"]["proved"] or size(result) == best, machine.text()
    assert min(tally["covered"], tally["infeasible"], tally["compared"]) > 10
    assert tally["unknown"] * 20 <= tally["infeasible"]
