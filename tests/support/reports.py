"""Analyses that several tests render, each made once."""

import contextlib
from functools import cache

import pytest

import covanalyze
from support.command import REVIEW, ROOT


@cache
def analysis(name, criterion="branch", **options):
    with contextlib.chdir(REVIEW):
        return covanalyze.analyze(name, criterion, jobs=1, **options)


def npm_file(name):
    path = ROOT / "tests" / "render" / "node_modules" / name
    if not path.exists():
        pytest.skip("needs: npm install --prefix tests/render --no-package-lock")
    return path
