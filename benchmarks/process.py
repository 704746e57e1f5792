"""Start-up time, and scaling with files and workers: python benchmarks/process.py

Every figure is a ratio of two commands timed in this run, each at its best of several turns.
CPU time includes the workers. The gain from two workers needs two idle cores.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

REVIEW = Path(__file__).parents[1] / "fixtures" / "review"
COMMAND = [sys.executable, "-m", "covanalyze", "branch"]
BASELINE = [sys.executable, "-c", "import z3, tree_sitter, jinja2"]
FILES = 10


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    output: bytes


def once(command: list[str | Path]) -> Cost:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
        wall = time.perf_counter() - start
        if status:
            sys.exit(f"failed: {command}")
        output.seek(0)
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Cost(wall, usage.ru_utime + usage.ru_stime, megabytes, output.read())


def best(turns: int, *commands: list[str | Path]) -> list[Cost]:
    """The commands take turns, so that a busy spell slows them all."""
    rounds = [[once(command) for command in commands] for _ in range(turns)]
    return [Cost(*map(min, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


def start_up() -> None:
    functions = {"shipping.py": "shipping_fee", "Admission.java": "fee"}
    commands = [[*COMMAND, REVIEW / file, "--function", name] for file, name in functions.items()]
    baseline, *costs = best(9, BASELINE, *commands)
    for file, cost in zip(functions, costs, strict=True):
        print(
            f"one function of {file}: {cost.wall:.2f} s; against the imports alone, "
            f"{cost.wall / baseline.wall:.1f}x wall and {cost.cpu / baseline.cpu:.1f}x CPU"
        )


def scaling(folder: Path) -> None:
    source = (REVIEW / "shipping.py").read_text("utf-8")
    for name, count in (("few", FILES), ("many", 10 * FILES)):
        (folder / name).mkdir()
        for number in range(count):
            (folder / name / f"m{number}.py").write_text(source.replace("2000", f"{2000 + number}"))
    runs = [("few", "1"), ("many", "1"), ("many", "2")]
    few, many, shared = best(2, *([*COMMAND, folder / name, "-j", jobs] for name, jobs in runs))
    print(
        f"{10 * FILES} files against {FILES}: {many.cpu / few.cpu:.1f}x CPU; "
        f"largest process {many.megabytes:.0f} MB against {few.megabytes:.0f} MB"
    )
    if not many.output or many.output != shared.output:
        sys.exit("two workers and one do not write the same report")
    print(f"two workers against one: {many.wall / shared.wall:.2f}x as fast, the same bytes")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # An installed package has its bytecode, so a checkout gets it too.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch, "bytecode"))
        start_up()
        scaling(Path(scratch))
