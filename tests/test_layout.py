"""The rules of docs/architecture.md that import-linter cannot state.

Every import counts, also one inside a function or under `TYPE_CHECKING`.
"""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import grimp
import networkx
import pytest

import covanalyze

PACKAGE = Path(covanalyze.__file__).parent
FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(PACKAGE.rglob("*.py"))
}

# Forks once for each module, so that each is the first of ours to be imported. The libraries are
# loaded beforehand only to save time.
IMPORT_EACH = """
import importlib, os, sys, traceback
import click, jinja2, lark, markdown_it, networkx, numpy, openpyxl, tree_sitter, z3

failures = 0
for name in sys.argv[1:]:
    if os.fork() == 0:
        try:
            importlib.import_module(name)
        except BaseException:
            print(name, traceback.format_exc(), file=sys.stderr)
            os._exit(1)
        os._exit(0)
    failures += os.wait()[1] != 0
sys.exit(failures > 0)
"""


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph("covanalyze", cache_dir=None)
    assert graph.modules == FILES.keys()
    return [(a, b) for a in graph.modules for b in graph.find_modules_directly_imported_by(a)]


def circles(edges, larger_than):
    groups = networkx.strongly_connected_components(networkx.DiGraph(edges))
    return [sorted(map(str, group)) for group in groups if len(group) > larger_than]


def test_no_import_circle_has_more_than_four_files(imports):
    assert circles(imports, larger_than=4) == []


def test_no_folders_import_one_another_in_a_circle(imports):
    assert circles([(FILES[a].parent, FILES[b].parent) for a, b in imports], larger_than=1) == []


def test_only_a_library_has_more_than_24_files():
    sizes = Counter(path.parent for path in FILES.values() if path.parent.name != "library")
    assert {folder: size for folder, size in sizes.items() if size > 24} == {}


def test_each_module_of_a_circle_can_be_imported_first(imports):
    """Only there does the order of imports matter. A module's package is imported before it."""
    packages = [(name, name.rpartition(".")[0]) for name in FILES if "." in name]
    # The top package imports only on demand, and so closes no circle.
    edges = [edge for edge in [*imports, *packages] if edge[0] != "covanalyze"]
    names = [name for group in circles(edges, larger_than=1) for name in group]
    assert names
    command = [sys.executable, "-c", IMPORT_EACH, *names]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
