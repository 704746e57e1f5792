"""Check the analysis of seeded random Java methods against the JVM. Needs a JDK.

    python benchmarks/random_java.py [--programs 2000] [--first 0] [--seconds 1] [--lambdas]

Exits with 1 if it finds a false `infeasible`, a wrong route or a wrong result, or if it compared no
route or no proof.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.java_lambdas import LambdaProgram
from support.java_programs import Program, compare_with_jvm

BATCH = 100


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--programs", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seconds", type=float, default=1, help="the budget for each program")
    parser.add_argument("--lambdas", action="store_true", help="add lambdas and local classes")
    options = parser.parse_args()
    kind = LambdaProgram if options.lambdas else Program
    sys.setrecursionlimit(5000)
    seeds = range(options.first, options.first + options.programs)
    total = Counter(faults=0)
    for start in range(0, len(seeds), BATCH):
        batch = seeds[start : start + BATCH]
        with tempfile.TemporaryDirectory() as folder:
            faults, counts = compare_with_jvm(batch, Path(folder), options.seconds, kind)
        total.update(counts, programs=len(batch), faults=len(faults))
        print(*faults, ", ".join(f"{n} {name}" for name, n in total.items()), sep="\n", flush=True)
    return bool(total["faults"] or not total["routes"] or not total["proofs"])


if __name__ == "__main__":
    sys.exit(main())
