"""A module's version checks go as they do in the project's environment."""

import pytest

from support.command import run_json, write
from support.running import by_name, results

SOURCE = """
import sys
IS_NEW = sys.version_info >= (3, 10)
if sys.version_info >= (3, 10):
    def _name(): return "new"
else:
    def _name(): return "old"
def flag(): return IS_NEW
def name(): return _name()
"""


@pytest.mark.parametrize(
    "files, expected",
    [
        ({"pyvenv.cfg": "version = 3.9.18"}, ["False", '"old"']),
        ({"pyvenv.cfg": "version_info = 3.13.1.final.0"}, ["True", '"new"']),
        ({"conda-meta/python-3.9.7-h1_0.json": "{}"}, ["False", '"old"']),
    ],
)
def test_the_version_is_that_of_the_environment(tmp_path, files, expected):
    write(tmp_path, {"pyproject.toml": "", "compat.py": SOURCE})
    write(tmp_path / ".venv", files)
    found = by_name(run_json("branch", tmp_path / "compat.py"))
    assert [*results(found["flag"]), *results(found["name"])] == expected
