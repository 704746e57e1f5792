"""Check the analysis of seeded random projects against sequences of calls on CPython or the JVM.

    python benchmarks/random_projects.py python|java [--projects 1000] [--first 0] [--timeout 1]
                                         [--keep DIR]

Java needs a JDK, Maven and Debian's junit5. Exits 1 on a false proof, a wrong row or an error, or
if it compared nothing.
"""

import argparse
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.judging import Judgement, analyse, judge

BATCH = 25


def check(options: argparse.Namespace, seeds: range, folder: Path) -> Judgement:
    writer = import_module(f"support.{options.language}_projects")
    runtime = import_module(f"support.{options.language}_sequences")
    projects = [writer.Project(seed) for seed in seeds]
    reports = [analyse(each, folder / str(each.seed), options.timeout) for each in projects]
    observations = runtime.observe(projects, reports, folder / "run")
    total = Judgement()
    for seed, report, observed in zip(seeds, reports, observations, strict=True):
        judgement = judge(report, observed)
        judgement.counts.update(fault.partition(":")[0] for fault in judgement.faults)
        total += judgement
        for fault in judgement.faults:
            print(f"project {seed}: {fault}", flush=True)
        if judgement.faults and options.keep:
            shutil.copytree(folder / str(seed), options.keep / str(seed), dirs_exist_ok=True)
    return total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("language", choices=("python", "java"))
    parser.add_argument("--projects", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--timeout", type=float, default=1, help="for each function")
    parser.add_argument("--keep", type=Path, help="a folder for the projects that show a fault")
    options = parser.parse_args()
    seeds, total = range(options.first, options.first + options.projects), Judgement()
    for start in range(0, len(seeds), BATCH):
        with tempfile.TemporaryDirectory() as folder:
            total += check(options, seeds[start : start + BATCH], Path(folder))
        print(", ".join(f"{name}: {n}" for name, n in total.counts.items()), flush=True)
    print(f"{len(total.faults)} faults", *total.complaints[len(total.faults) :], sep="\n")
    return int(bool(total.complaints))


if __name__ == "__main__":
    sys.exit(main())
