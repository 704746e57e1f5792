"""Which source files are the product, and which are its tests, by the build tools' conventions."""

import re
from collections.abc import Iterable
from pathlib import PurePath

_TEST_FOLDERS = ("test", "tests")
_PYTHON_TEST = re.compile(r"test_.*|.*_test|tests|conftest")
# Surefire's and Failsafe's, for a class that stands in no source set.
_JAVA_TEST = re.compile(r"Test[A-Z].*|.*(Test|Tests|TestCase|[a-z]IT)")
_TEST_SOURCE_SET = re.compile(r"test|test[A-Z]\w*|it|\w+Test")
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t].*test.*", re.MULTILINE)


def test_mark(path: PurePath, is_folder: bool = False) -> str | None:
    """The name of the folder or file that makes it a test. `path` starts at the repository."""
    folders = path.parts if is_folder else path.parts[:-1]
    for at, name in enumerate(folders):
        if folders[at - 1 : at + 1] == ("src", "main"):
            return None
        is_source_set = folders[at - 1 : at] == ("src",) and _TEST_SOURCE_SET.fullmatch(name)
        if name in _TEST_FOLDERS or (is_source_set and (is_folder or path.suffix == ".java")):
            return name
    pattern = _JAVA_TEST if path.suffix == ".java" else _PYTHON_TEST
    return path.stem if not is_folder and pattern.fullmatch(path.stem) else None


def imported_marks(texts: Iterable[str]) -> set[str]:
    """Those that an import in one of these files has, as if what has that name were no test."""
    lines = (line for text in texts if "test" in text for line in _IMPORT.findall(text))
    return {word for line in lines for word in re.findall(r"\w+", line)}
