"""Check the verdicts on the mutants of seeded random functions against the real runtime.

    python benchmarks/random_mutants.py python|java [--programs 300] [--first 0] [--seconds 1]

Exits with 1 if a mutant is wrongly called equivalent or caught, or if there was none of either.
"""

import argparse
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.random_mutants import check_java, check_python

BATCH = 50


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("language", choices=["python", "java"])
    parser.add_argument("--programs", type=int, default=300)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seconds", type=float, default=1, help="the budget for each program")
    options = parser.parse_args()
    sys.setrecursionlimit(5000)
    warnings.simplefilter("ignore", SyntaxWarning)
    seeds = range(options.first, options.first + options.programs)
    total = Counter(faults=0)
    for start in range(0, len(seeds), BATCH):
        batch = seeds[start : start + BATCH]
        if options.language == "java":
            with tempfile.TemporaryDirectory() as folder:
                results = [check_java(batch, Path(folder), options.seconds)]
        else:
            results = [check_python(seed, options.seconds) for seed in batch]
        for faults, counts in results:
            total.update(counts, faults=len(faults))
            print(*faults[:3], sep="\n", end="\n" * bool(faults))
        total["programs"] += len(batch)
        print(", ".join(f"{n} {name}" for name, n in total.items()), flush=True)
    return bool(total["faults"] or not total["covered"] or not total["infeasible"])


if __name__ == "__main__":
    sys.exit(main())
