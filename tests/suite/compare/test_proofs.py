"""Refactorings are proved the same, and their near misses are not.

A file of fixtures/proofs/ starts with a class in which `@CODE` stands for the function `f`. Each
`=== was` gives an old version of it, and each `--- same` or `--- differs` after that a new one.
What follows `@OUTSIDE` goes after the class.
"""

import re
import textwrap

import pytest

from covanalyze.criteria.options import Options
from covanalyze.suite.compare.proofs import attempt_proof
from covanalyze.suite.subject import Subject
from support.command import ROOT
from support.verdicts import read


def cases(language, name):
    frame, *groups = (ROOT / f"fixtures/proofs/{language}.txt").read_text().split("\n=== was: ")

    def whole(code):
        inside, _, outside = code.partition("@OUTSIDE")
        return frame.replace("    @CODE", textwrap.indent(inside, "    ")) + outside

    for group in groups:
        (topic, old), *changes = (each.split("\n", 1) for each in re.split(r"\n--- ", group))
        for title, new in changes:
            is_same = {"same": True, "differs": False}[title.partition(":")[0]]
            label = f"{language}, {topic}, {title}"
            yield pytest.param(name, whole(old), whole(new), is_same, id=label)


def is_proved(folder, name, old, new):
    subjects = []
    for version, text in ("old", old), ("new", new):
        path = folder / version / name
        path.parent.mkdir()
        path.write_text(text)
        language, source = read(path)
        function = next(each for each in source.functions if each.name.split(".")[-1] == "f")
        subjects.append(Subject(language, function, Options(timeout=30)))
    return attempt_proof(*subjects, {"f"})[0]


@pytest.mark.parametrize(
    ("name", "old", "new", "is_same"),
    [*cases("python", "service.py"), *cases("java", "Service.java")],
)
def test_a_change_is_proved_only_if_it_is_a_refactoring(tmp_path, name, old, new, is_same):
    assert is_proved(tmp_path, name, old, new) == is_same
