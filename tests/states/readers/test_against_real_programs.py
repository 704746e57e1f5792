"""A quick share of benchmarks/diagrams.py, and flattened statecharts run beside XState."""

import random
from collections import Counter

from covanalyze.states.machines.expressions import evaluate
from covanalyze.states.readers.model_file import read_machine
from support.drawings import HERE, ask, random_diagram, real_mermaid, verdict
from support.machines import ROUNDS, write
from support.reports import npm_file

EVENTS, FLAGS = "abcd", "pq"


def test_we_see_the_states_nesting_and_edges_that_mermaid_draws():
    texts = [random_diagram("mermaid", seed) for seed in range(300 * ROUNDS)]
    drawn = real_mermaid(texts, npm_file("mermaid/dist/index.js"))
    verdicts = Counter(verdict("mermaid", *pair) for pair in zip(texts, drawn, strict=True))
    assert set(verdicts) <= {"same", "rejected"}
    assert verdicts["same"] > 0.9 * len(texts)


class Statechart:
    """One random machine, as PlantUML lines and as XState's configuration.

    It keeps to where UML and XState agree: only a region's own states take shared events, so no
    two arrows conflict, and no arrow enters a history state from inside.
    """

    def __init__(self, rng):
        self.rng, self.count, self.arrows = rng, 0, []
        self.states = {}  # name -> (XState's node, the states around it, the regions around it)
        self.lines, self.config = self.scope((), ())
        self.events = set(EVENTS)
        for name in self.states:
            for _ in range(rng.randint(1, 3)):
                self.arrow(name)

    def scope(self, around, regions):
        lines, nodes = [], {}
        for _ in range(self.rng.randint(2, 3 if len(around) < 2 else 2)):
            self.count += 1
            name = f"S{self.count}"
            node = nodes[name] = {"id": name, "entry": f"in{name}", "exit": f"out{name}", "on": {}}
            self.states[name] = node, around, regions
            lines += [f"state {name} {{", f"{name} : entry / in{name}\\nexit / out{name}"]
            roll = self.rng.random() + 0.2 * len(around) + (self.count > 10)
            if roll < 0.3:
                parts = {
                    r: self.scope((*around, name), (*regions, r)) for r in (name + "x", name + "y")
                }
                node |= {"type": "parallel", "states": {r: part[1] for r, part in parts.items()}}
                lines += [*parts[name + "x"][0], "--", *parts[name + "y"][0]]
            elif roll < 0.6:
                inner, config = self.scope((*around, name), regions)
                node |= config
                for depth in ("shallow", "deep"):
                    node["states"][depth] = {
                        "id": name + depth,
                        "type": "history",
                        "history": depth,
                    }
                lines += inner
            lines.append("}")
        first = next(iter(nodes))
        return [*lines, f"[*] --> {first}"], {"initial": first, "states": nodes}

    def arrow(self, source):
        rng = self.rng
        node, around, regions = self.states[source]
        target = rng.choice(list(self.states))
        other, other_around, other_regions = self.states[target]
        event = rng.choice(EVENTS)
        if any(a != b and a[:-1] == b[:-1] for a in regions for b in other_regions):
            return
        if source in other_around or target in around:
            return
        if regions != other_regions[: len(regions)]:
            event = f"leave{len(self.arrows)}"
        written, wanted = target, target
        if "initial" in other and source != target and rng.random() < 0.7:
            depth, mark = rng.choice([("shallow", "[H]"), ("deep", "[H*]")])
            written, wanted = target + mark, target + depth
        if event in node["on"]:
            return
        flag, action = rng.choice(["", "", *FLAGS]), f"act{len(self.arrows)}"
        node["on"][event] = {"target": f"#{wanted}", "actions": action, "reenter": source == target}
        if flag:
            node["on"][event]["guard"] = {"type": "has", "params": flag}
        self.events.add(event)
        self.arrows.append(f"{source} --> {written} : {event} {flag and f'[{flag}]'} / {action}")


def trace(machine, events):
    state, values = machine.initial, dict(machine.variables)
    for event in events:
        scope = values | event["data"]
        cell = machine.cells.get((state, event["type"]), [])
        enabled = [each for each in cell if evaluate(each.condition, scope)]
        assert len(enabled) <= 1
        for taken in enabled:
            state = taken.target
            values |= {name: evaluate(value, scope) for name, value in taken.updates.items()}
        yield [sorted(state.split(" + ")), sorted(it for each in enabled for it in each.actions)]


def test_regions_and_history_behave_as_in_xstate(tmp_path):
    rng = random.Random(1)
    charts = [Statechart(rng) for _ in range(60 * ROUNDS)]

    def event(chart):
        data = {flag: rng.random() < 0.5 for flag in FLAGS}
        return {"type": rng.choice(sorted(chart.events)), "data": data}

    runs = [[[event(chart) for _ in range(40)] for _ in range(3)] for chart in charts]
    command = ["node", HERE / "real_xstate.mjs", npm_file("xstate")]
    expected = ask(
        command, [[chart.config, each] for chart, each in zip(charts, runs, strict=True)]
    )
    combined = remembering = 0
    for chart, events, traces in zip(charts, runs, expected, strict=True):
        text = "\n".join(["@startuml", *chart.lines, *chart.arrows, "@enduml"])
        machine = read_machine(write(tmp_path, text, "chart.puml"))
        assert [list(trace(machine, each)) for each in events] == traces, text
        combined += bool(machine.combinations)
        remembering += bool(machine.memories)
    assert min(combined, remembering) > len(charts) / 4
