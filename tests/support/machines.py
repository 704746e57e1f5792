"""Running `covanalyze states`, and an exhaustive search that shares no code with it."""

import heapq
import itertools
import json
import os
from pathlib import Path

from click.testing import CliRunner

from covanalyze.cli.main import main

FIXTURES = Path(__file__).parents[2] / "fixtures" / "states"
# Raise this for a longer hunt with random input.
ROUNDS = int(os.environ.get("STATES_ROUNDS", "1"))


def run(*arguments):
    runner = CliRunner(env={"COVANALYZE_DEBUG": "1"})  # so that a crash is no exit status
    return runner.invoke(main, ["states", *map(str, arguments)], catch_exceptions=False)


def report(*arguments):
    result = run(*arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def write(folder, text, name="model.mmd"):
    """A file of this text. A Mermaid file's header goes on line 1, before the text."""
    path = folder / name
    path.write_text(f"stateDiagram-v2\n{text}" if name.endswith(".mmd") else text, "utf-8")
    return path


def size(result):
    """The steps and the number of the new tests."""
    new = [case for case in result["cases"] if case["existing"] is None]
    return sum(len(case["steps"]) for case in new), len(new)


def statuses(result):
    return {goal["label"]: goal["status"] for goal in result["goals"]}


def refusal(*arguments):
    """The message with which the command turns its input down."""
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, ""), result.output
    return result.stderr


def walks(result):
    """Each test as its events."""
    return [[step["event"] for step in case["steps"]] for case in result["cases"]]


def found(result):
    """The findings' messages, by kind."""
    messages = {}
    for finding in result["findings"]:
        messages.setdefault(finding["kind"], []).append(finding["message"])
    return messages


def exhaustive(start, successors, meets, goals, max_steps=None):
    """The least (steps, tests) that meets the goals, by Dijkstra's algorithm.

    `successors(node)` gives (label, next node) pairs; `meets(node, label)` gives goals.
    """
    if not goals:
        return 0, 0
    order = itertools.count()
    queue, seen = [((0, 1), next(order), start, frozenset(goals), 0)], set()
    while True:
        (steps, tests), _, node, missing, length = heapq.heappop(queue)
        if not missing:
            return steps, tests
        if (node, missing, length) in seen:
            continue
        seen.add((node, missing, length))
        heapq.heappush(queue, ((steps, tests + 1), next(order), start, missing, 0))
        if length != max_steps:
            for label, following in successors(node):
                left = missing - set(meets(node, label))
                longer = length + 1 if max_steps else 0
                heapq.heappush(queue, ((steps + 1, tests), next(order), following, left, longer))


def attainable(start, successors, meets, max_steps):
    """The goals that some walk of at most so many steps meets."""
    goals, seen, level = set(), {start}, {start}
    for _ in range(max_steps):
        edges = [(node, *edge) for node in level for edge in successors(node)]
        goals.update(goal for node, label, _ in edges for goal in meets(node, label))
        level = {following for _, _, following in edges} - seen
        seen |= level
    return goals
