"""Rows and CPU time of `covanalyze pairwise` on standard models.

    python benchmarks/pairwise.py [--effort X] [--random N] [--only TEXT] [MODEL ...]

Each model goes through the real command, with the full Markdown report's analysis. Exits with 1 if
a model misses its target.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from random import Random


@dataclass(frozen=True)
class Benchmark:
    name: str
    model: str
    order: int = 2
    target: int | None = None  # rows
    seconds: float = 10


def uniform(shape: str) -> str:
    """`4^15 3^17` is 15 parameters of 4 values and 17 of 3."""
    parts = [map(int, part.split("^")) for part in shape.split()]
    return parameters([size for size, count in parts for _ in range(count)])


def parameters(sizes: list[int]) -> str:
    return "".join(f"P{n}: {', '.join(map(str, range(size)))}\n" for n, size in enumerate(sizes))


def constrained(count: int, rules: int) -> str:
    """Parameters of 2 to 6 values, under random implications that form chains."""
    random = Random(count)
    sizes = [random.randint(2, 6) for _ in range(count)]
    forms = [
        "IF {} = {} THEN {} = {};",
        "IF {} = {} THEN {} <> {};",
        "IF {} = {} AND {} <> {} THEN {} = {};",
        "IF {} = {} THEN {} <> {} AND {} <> {};",
    ]
    lines = []
    for _ in range(rules):
        columns = random.sample(range(count), 3)
        words = [word for c in columns for word in (f"[P{c}]", random.randrange(sizes[c]))]
        lines.append(random.choice(forms).format(*words) + "\n")
    return parameters(sizes) + "".join(lines)


TARGETS = [
    ("2^3", 2, 4),
    ("3^3", 2, 9),
    ("3^4", 2, 9),
    ("5^6", 2, 25),
    ("3^13", 2, 15),
    ("2^100", 2, 10),
    ("4^15 3^17 2^29", 2, 31),
    ("10^20", 2, 185),
    ("3^6", 3, 33),
    ("4^6", 3, 64),
]
STANDARD = [
    *(Benchmark(shape, uniform(shape), order, target) for shape, order, target in TARGETS),
    Benchmark("100 parameters, 50 rules", constrained(100, 50), seconds=30),
]


def run(model: Path, options: list[str]) -> tuple[dict, float]:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    command = [sys.executable, "-m", "covanalyze", "pairwise", str(model), "--format=json"]
    done = subprocess.run([*command, *options], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout), spent() - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", type=Path, help="more model files to measure")
    parser.add_argument("--effort", default="1")
    parser.add_argument("--random", help="the search's seed")
    parser.add_argument("--only", default="", help="only models whose name holds this text")
    given = parser.parse_args()
    options = ["--effort", given.effort, *(["--random", given.random] if given.random else [])]

    print("| Model | Order | Rows | Target | Lower bound | CPU s |\n|---|---|---|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.pict") for number in range(len(STANDARD))]
        for file, benchmark in zip(files, STANDARD, strict=True):
            file.write_text(benchmark.model)
        benchmarks = STANDARD + [Benchmark(path.name, "") for path in given.models]
        if not any(given.only in benchmark.name for benchmark in benchmarks):
            parser.error(f"no model's name holds {given.only!r}")
        for file, benchmark in zip(files + given.models, benchmarks, strict=True):
            if given.only not in benchmark.name:
                continue
            report, seconds = run(file, [f"--order={benchmark.order}", *options])
            rows, bound = len(report["cases"]), report["minimum"]["lower_bound"]
            cells = [benchmark.name, benchmark.order, rows, benchmark.target or "", bound]
            print("|", " | ".join(map(str, cells)), f"| {seconds:.1f} |", flush=True)
            missed |= rows > (benchmark.target or rows) or seconds > benchmark.seconds
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
