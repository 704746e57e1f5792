"""For the tests that execute code."""

import shutil

import pytest

from support.command import ROOT

FIXTURES = ROOT / "fixtures" / "runtime"
needs_jdk = pytest.mark.skipif(not shutil.which("javac"), reason="there is no JDK on PATH")


def by_name(report):
    return {function["name"].rpartition(".")[2]: function for function in report["functions"]}


def results(function):
    return [case["expected"]["value"] for case in function["cases"]]


def statuses(function):
    return {goal["status"] for goal in function["goals"]}


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
