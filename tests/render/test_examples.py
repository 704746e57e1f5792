import re
import runpy

import pytest

from support.command import ROOT, run

SCRIPT = runpy.run_path(str(ROOT / "reports" / "regenerate.py"))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    SCRIPT["prepare"](folder)
    return folder


def comparable(path):
    """Graphviz lays a graph out by the fonts that it finds, which also changes the digest."""
    return re.sub(r"<svg .*?</svg>|Digest: \w+", "", path.read_text("utf-8"), flags=re.S)


@pytest.mark.parametrize("name", SCRIPT["EXAMPLES"])
def test_the_example_is_current(name, project, tmp_path, monkeypatch):
    if name.endswith(".html"):
        pytest.importorskip("pygraphviz", reason="needs the draw extra")
    monkeypatch.chdir(project)
    assert run(*SCRIPT["EXAMPLES"][name].split(), "-o", tmp_path / name).exit_code == 0
    assert comparable(tmp_path / name) == comparable(ROOT / "reports" / name), (
        "run: python reports/regenerate.py"
    )
