"""Score generated pytest files on whole modules of real applications.

    python benchmarks/applications_python.py [--modules 3] [--seed 1] [--only PACKAGE]
                                             [--folder DIR] [--run]

Each application gets a project folder and a virtual environment with its dependencies. From each,
modules with 8 to 60 `if`s and loops are drawn. Their `branch` tests run confined, and coverage.py
counts the branches inside functions. It needs pip and bubblewrap, and exits 1 if a test fails.
"""

import argparse
import ast
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import venv
from collections import Counter
from functools import partial
from itertools import islice
from pathlib import Path

from confinement import confined
from measuring import branches_in, outcomes_in

APPLICATIONS = {
    "alembic": "alembic==1.14.1",
    "errbot": "errbot==6.2.0",
    "flask_admin": "flask-admin==1.6.1 flask-sqlalchemy==3.1.1",
    "httpie": "httpie==3.2.4",
    "isso": "isso==0.13.0 setuptools<80",
    "mkdocs": "mkdocs==1.6.1",
    "oauth2_provider": "django-oauth-toolkit==3.0.1 django==5.2.20 djangorestframework",
    "pipx": "pipx==1.7.1",
    "pre_commit": "pre-commit==4.2.0",
    "rq": "rq==2.3.2",
    "sqladmin": "sqladmin[full]==0.21.0 greenlet",
    "taggit": "django-taggit==6.1.0 django==5.2.20",
    "todoman": "todoman==4.5.0",
    "twine": "twine==6.1.0",
}
NOT_DRAWN = {"__main__.py", "migrations", "templates", "testing", "tests"}
# Measuring starts once the tests are collected, so that what an import runs does not count.
MEASURE = """
import sys, coverage, pytest
measured = coverage.Coverage(branch=True, include=[sys.argv[1]], data_file=None, config_file=False)
class Start:
    def pytest_collection_finish(self):
        measured.start()
pytest.main(["-q", "--tb=short", "-p", "no:cacheprovider", "."], plugins=[Start()])
measured.stop()
measured.json_report([sys.argv[1]], outfile="coverage.json")
"""


def install(package: str, project: Path) -> None:
    """Moves the package out of `site-packages`, to where its developers have it."""
    venv.create(project / ".venv", with_pip=True, symlinks=True)
    wanted = [*APPLICATIONS[package].split(), "coverage", "pytest"]
    subprocess.run([project / ".venv/bin/pip", "install", "-q", *wanted], check=True)
    site = next(project.glob(".venv/lib/*/site-packages"))
    shutil.move(site / package, project)
    (site / "project.pth").write_text(str(project))
    (project / "pyproject.toml").touch()


def module_name(project: Path, file: Path) -> str:
    return ".".join(file.relative_to(project).with_suffix("").parts).removesuffix(".__init__")


def drawn(folder: Path, seed: int) -> list[Path]:
    def size(file: Path) -> int:
        nodes = ast.walk(ast.parse(file.read_bytes()))
        return sum(isinstance(each, ast.If | ast.For | ast.While) for each in nodes)

    files = (
        it for it in folder.rglob("*.py") if NOT_DRAWN.isdisjoint(it.relative_to(folder).parts)
    )
    suited = sorted(each for each in files if 8 <= size(each) <= 60)
    return random.Random(seed).sample(suited, len(suited))


def can_be_imported(project: Path, file: Path) -> bool:
    """Some need an optional package. That Django is not set up yet does not count."""
    statement = f"import {module_name(project, file)}"
    with tempfile.TemporaryDirectory() as scratch:
        sandbox = confined([project], Path(scratch), Path(scratch))
        command = [*sandbox, project / ".venv/bin/python", "-B", "-c", statement]
        done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode == 0 or "django.core.exceptions" in done.stderr


def functions_in(file: Path) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    nodes = ast.walk(ast.parse(file.read_bytes()))
    return [it for it in nodes if isinstance(it, ast.FunctionDef | ast.AsyncFunctionDef)]


def score(project: Path, file: Path, folder: Path, runs: bool) -> Counter[str]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    sandbox = confined([project, Path(sys.prefix)], folder, folder)
    design = [sys.executable, "-m", "covanalyze", "branch", file, "-o", "test_designed.py"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [*sandbox, *design, "--run"] if runs else design
    made = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if made.returncode:
        print(f"exit {made.returncode}: {made.stderr.strip()[-300:]}")
    measure = [*sandbox, project / ".venv/bin/python", "-B", "-c", MEASURE, file]
    output = subprocess.run(measure, capture_output=True, text=True).stdout
    (folder / "pytest.txt").write_text(output, "utf-8")
    outcomes = outcomes_in(output)
    taken, missed = branches_in(functions_in(file), folder)
    written = "".join(each.read_text("utf-8") for each in folder.glob("test_*.py"))
    return Counter(
        modules=1,
        taken=taken,
        branches=taken + missed,
        tests=sum(outcomes[word] for word in ("passed", "failed", "skipped")),
        failing=outcomes["failed"] + outcomes["error"] + outcomes["errors"],
        idle=max(outcomes["skipped"], written.count("# Nothing is asserted")),
        tenths=round(10 * (sum(after[:2]) - sum(before[:2]))),
    )


def show(name: str, n: Counter[str]) -> None:
    print(
        f"{name:50} {n['taken']:4}/{n['branches']:<4} ({n['taken'] / max(n['branches'], 1):4.0%}), "
        f"{n['tests']:4} tests, {n['failing']} failing, "
        f"{n['idle']:3} skipped or asserting nothing, {n['tenths'] / 10} s CPU",
        flush=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--modules", type=int, default=3, help="drawn from each application")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", action="append", choices=APPLICATIONS)
    parser.add_argument("--folder", type=Path, help="keep the applications and the tests here")
    parser.add_argument("--run", action="store_true", help="design with --run, confined")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        for package in options.only or APPLICATIONS:
            project = folder / package
            if not (project / "pyproject.toml").exists():
                install(package, project)
            files = drawn(project / package, options.seed)
            for file in islice(filter(partial(can_be_imported, project), files), options.modules):
                name = module_name(project, file)
                show(name, counts := score(project, file, folder / "runs" / name, options.run))
                total.update(counts)
    show(f"{total['modules']} modules", total)
    return int(total["failing"] > 0)


if __name__ == "__main__":
    sys.exit(main())
