"""Time `covanalyze states` on random machines: python benchmarks/states.py

Each run is the whole command, from start-up to a written report. Times are CPU seconds.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

# States, transitions, and the options.
RUNS = [
    (200, 1000, "--cover 0-switch"),
    (200, 1000, "--cover 1-switch"),
    (200, 1000, "--cover 1-switch --max-steps 30"),
    (200, 1000, "--cover 2-switch"),
    (200, 1000, "--cover all-transitions"),
    (200, 1000, "--cover state"),
    (200, 1000, "--cover action"),
    (1000, 5000, "--cover 0-switch"),
]
EVENTS = 12
ACTIONS = 40
OVERSIZED = {
    "100,001 arrows": (f"S{n // 10} --> S{n % 997} : e{n % 10} / a" for n in range(100_001)),
    "50,001 goals": (f"S{n // 10} --> S{n % 997} : e{n % 10} / a" for n in range(50_001)),
    "1,002 states by 1,001 events": (f"S{n} --> S{n + 1} : e{n}" for n in range(1001)),
    "300 arrows out of a composite state of 400": [
        "state S0 {\n[*] --> I0",
        *(f"I{n} --> I{n + 1} : next" for n in range(399)),
        "}",
        *(f"S0 --> Out : e{n}" for n in range(300)),
    ],
    "20 concurrent regions of 2 states": [
        "state S0 {",
        "\n--\n".join(f"[*] --> A{n}\nA{n} --> B{n} : e{n}" for n in range(20)),
        "}",
    ],
}


def machine(states: int, transitions: int) -> str:
    """A random tree, so that every state is reachable, and random arrows besides."""
    rng = random.Random(1)
    targets: dict[tuple[int, int], int] = {}
    while len(targets) < transitions:
        growing = len(targets) + 1 < states
        source = rng.randrange(len(targets) + 1 if growing else states)
        target = len(targets) + 1 if growing else rng.randrange(states)
        targets.setdefault((source, rng.randrange(EVENTS)), target)
    arrows = [
        f"S{source} --> S{target} : e{event} / a{rng.randrange(ACTIONS)}"
        for (source, event), target in targets.items()
    ]
    return "\n".join(["stateDiagram-v2", "[*] --> S0", *arrows])


def cpu_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def main() -> None:
    print("| States | Transitions | Options | Goals | Tests | Steps | Lower bound | Seconds |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.mmd")
        for states, transitions, options in RUNS:
            model.write_text(machine(states, transitions), "utf-8")
            command = [sys.executable, "-m", "covanalyze", "states", str(model), "--format", "json"]
            before = cpu_seconds_of_children()
            report = json.loads(subprocess.check_output([*command, *options.split()]))
            seconds = cpu_seconds_of_children() - before
            minimum = report["minimum"]
            cells = [
                states,
                transitions,
                f"`{options}`",
                len(report["goals"]),
                len(report["cases"]),
                sum(len(case["steps"]) for case in report["cases"]),
                "proved minimal" if minimum["proved"] else minimum["lower_bound"],
                f"{seconds:.1f}",
            ]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
        time_refusals(model)


def time_refusals(model: Path) -> None:
    print("\n| Refused | Seconds |\n|---|---|")
    for title, lines in OVERSIZED.items():
        model.write_text("\n".join(["stateDiagram-v2", "[*] --> S0", *lines]), "utf-8")
        before = cpu_seconds_of_children()
        command = [sys.executable, "-m", "covanalyze", "states", str(model)]
        if b"limit" not in subprocess.run(command, capture_output=True).stderr:
            sys.exit(f"not refused: {title}")
        print(f"| {title} | {cpu_seconds_of_children() - before:.1f} |", flush=True)


if __name__ == "__main__":
    main()
