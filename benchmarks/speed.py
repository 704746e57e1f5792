"""Growth with a function's length, and a textbook function beside CrossHair.

    python benchmarks/speed.py [--crosshair EXECUTABLE]

Each figure is a ratio of two whole commands, timed in this run.
"""

import argparse
import tempfile
from pathlib import Path

from process import COMMAND, REVIEW, best


def sequence(count: int) -> str:
    lines = [f"def f({', '.join(f'x{i}' for i in range(count))}):", "    s = 0"]
    lines += [f"    if x{i} > 0:\n        s += 1" for i in range(count)]
    return "\n".join([*lines, f"    if s > {count}:", "        return -1", "    return s", ""])


def growth(folder: Path) -> None:
    paths = [folder / f"sequence{count}.py" for count in (30, 300)]
    for path, count in zip(paths, (30, 300), strict=True):
        path.write_text(sequence(count))
    short, long = best(3, *([*COMMAND, path] for path in paths))
    print(f"30 decisions: {short.wall:.2f} s; 300 take {long.cpu / short.cpu:.1f}x the CPU time")


def beside_crosshair(executable: str) -> None:
    path = REVIEW / "shipping.py"
    lines = path.read_text("utf-8").splitlines()
    line = next(n for n, text in enumerate(lines, 1) if text.startswith("def shipping_fee"))
    ours, theirs = best(
        3, [*COMMAND, path, "--function", "shipping_fee"], [executable, "cover", f"{path}:{line}"]
    )
    print(f"shipping_fee: {ours.wall:.2f} s, {ours.wall / theirs.wall:.2f}x `crosshair cover`")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--crosshair", help="from `pip install crosshair-tool`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        growth(Path(scratch))
    if options.crosshair:
        beside_crosshair(options.crosshair)
