"""Score generated pytest files on real libraries, by coverage.py's branch count.

    python benchmarks/yardstick_python.py [--functions 8] [--seed 1] [--only MODULE] [--folder DIR]
                                          [--pynguin]

From each module it draws functions and methods that branch, designs `branch` tests for them with no
stubs and without running anything, then runs those tests. It needs pip, coverage.py and
bubblewrap. `--pynguin` scores Pynguin instead, with 15 s of search a module. It exits 1 if a test
fails, or if a module's tests take no branch.
"""

import argparse
import ast
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

from confinement import confined
from measuring import branches_in, outcomes_in

MODULES = {
    "base58": "base58==2.1.1",
    "humanfriendly.text": "humanfriendly==10.1",
    "idna.core": "idna==3.22",
    "isodate.duration": "isodate==0.7.2",
    "jaconv.jaconv": "jaconv==0.5.0",
    "more_itertools.recipes": "more-itertools==11.2.1",
    "packaging.version": "packaging==26.4",
    "tabulate": "tabulate==0.10.0",
    "webcolors._normalization": "webcolors==25.10.0",
}
MEASURE = """
import importlib, sys, coverage, pytest
module, file = sys.argv[1:]
importlib.import_module(module)
measured = coverage.Coverage(branch=True, include=[file], data_file=None, config_file=False)
measured.start()
pytest.main(["-q", "--tb=short", "-p", "no:cacheprovider", "."])
measured.stop()
measured.json_report([file], outfile="coverage.json")
"""


def drawn(file: Path, count: int, seed: int) -> dict[str, ast.FunctionDef]:
    body = ast.parse(file.read_bytes()).body
    owners = [("", body), *((f"{c.name}.", c.body) for c in body if isinstance(c, ast.ClassDef))]
    found = {
        prefix + node.name: node
        for prefix, members in owners
        for node in members
        if isinstance(node, ast.FunctionDef)
        and any(isinstance(each, ast.If | ast.For | ast.While) for each in ast.walk(node))
    }
    chosen = random.Random(seed).sample(sorted(found), min(count, len(found)))
    return {name: found[name] for name in chosen}


def generator(module: str, file: Path, site: Path, names: list[str], pynguin: bool) -> list[str]:
    if pynguin:
        places = ["--project-path", str(site), "--module-name", module, "--output-path", "."]
        search = ["--seed", "1", "--maximum-search-time", "15", "--element-visibility", "PROTECTED"]
        return [
            "pynguin",
            *places,
            *search,
            "--assertion-generation",
            "SIMPLE",
            "--only-cover",
            *names,
        ]
    chosen = [word for name in names for word in ("--function", name)]
    return ["covanalyze", "branch", str(file), *chosen, "--no-stubs", "-o", "test_designed.py"]


def score(module: str, site: Path, folder: Path, options: argparse.Namespace) -> Counter[str]:
    stem = site.joinpath(*module.split("."))
    file = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
    functions = drawn(file, options.functions, options.seed)
    folder.mkdir(exist_ok=True)
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "PYNGUIN_DANGER_AWARE": "1"}

    def run(*words: str, executes: bool = True) -> subprocess.CompletedProcess[str]:
        sandbox = confined([site, Path(sys.prefix)], folder, folder) if executes else []
        command = [*sandbox, sys.executable, *words]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    words = generator(module, file, site, list(functions), options.pynguin)
    made = run("-m", *words, executes=options.pynguin)
    after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic() - start
    if made.returncode:
        print(f"{module}: exit {made.returncode} {(made.stderr or made.stdout).strip()[-300:]}")
    tests = run("-c", MEASURE, module, str(file)).stdout
    (folder / "pytest.txt").write_text(tests, "utf-8")
    outcomes = outcomes_in(tests)
    taken, missed = branches_in(functions.values(), folder)
    written = "".join(each.read_text("utf-8") for each in folder.glob("test_*.py"))
    return Counter(
        functions=len(functions),
        taken=taken,
        branches=taken + missed,
        tests=sum(outcomes[word] for word in ("passed", "failed", "skipped", "xfailed")),
        failing=outcomes["failed"] + outcomes["error"] + outcomes["errors"],
        unasserted=written.count("# Nothing is asserted") + outcomes["xfailed"],
        cpu=round(sum(after[:2]) - sum(before[:2])),
        wall=round(wall),
    )


def show(name: str, n: Counter[str]) -> None:
    print(
        f"{name:26} {n['functions']:3} functions, {n['taken']:3}/{n['branches']:<3} branches "
        f"({n['taken'] / max(n['branches'], 1):4.0%}), {n['tests']:3} tests, "
        f"{n['failing']} failing, {1 - n['unasserted'] / max(n['tests'], 1):4.0%} assert a result, "
        f"{n['cpu']} s CPU, {n['wall']} s wall",
        flush=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--functions", type=int, default=8, help="drawn from each module")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", action="append", choices=MODULES)
    parser.add_argument("--folder", type=Path, help="keep the libraries and the tests here")
    parser.add_argument("--pynguin", action="store_true")
    options = parser.parse_args()
    if options.pynguin and not find_spec("pynguin"):
        parser.error("--pynguin needs Pynguin in this interpreter: pip install pynguin")
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        site = folder / "site-packages"
        if not site.exists():
            install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site]
            subprocess.run([*install, *MODULES.values()], check=True)
        for module in options.only or MODULES:
            own = folder / f"{'pynguin' if options.pynguin else 'covanalyze'}-{module}"
            show(module, counts := score(module, site, own, options))
            total.update(counts, unmeasured=not counts["taken"])
    show("all", total)
    return int(total["failing"] + total["unmeasured"] > 0)


if __name__ == "__main__":
    sys.exit(main())
