"""Analyse seeded random Python functions, and check every verdict against CPython.

    python benchmarks/random_python.py [--programs 2000] [--first 0] [--timeout 2]

Even seeds use scalars alone; odd seeds use strings and lists too. Exits 1 on any fault, or if
it compared no row or no proof.
"""

import argparse
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.python_programs import check, program


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--programs", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=2)
    args = parser.parse_args()
    sys.setrecursionlimit(5000)
    warnings.simplefilter("ignore", SyntaxWarning)
    counts: Counter[str] = Counter(faults=0)
    for number in range(args.first, args.first + args.programs):
        seed, collections = number // 2, number % 2 == 1
        counts["programs"] += 1
        try:
            counts.update(check(seed, collections, args.timeout))
        except Exception as fault:
            counts["faults"] += 1
            print(f"program {number}: {fault!r} {fault.__cause__ or ''}")
            print(program(seed, collections)[0], flush=True)
            continue
        if counts["programs"] % 100 == 0:
            print(dict(counts), file=sys.stderr, flush=True)
    print(dict(counts), f"in {time.process_time():.0f} s of CPU")
    return int(counts["faults"] > 0 or not counts["rows"] or not counts["proofs"])


if __name__ == "__main__":
    sys.exit(main())
