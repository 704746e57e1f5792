"""The project's source files that a piece of Java may need, judged by the names in it.

The compiler would find them by itself, but Lombok rewrites only the files that it is handed.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

_NO_CODE = re.compile(r'(?s)//[^\n]*|/\*.*?\*/|""".*?"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\])\'')
_NAME = re.compile(r"[\w$]+(?:\.[\w$]+)*")
_PACKAGES = re.compile(r"\bpackage\s+([\w$.]+)|\bimport\s+([\w$.]+)\.\*")
_LOMBOK = re.compile(r"(?:\bimport\s+(?:static\s+)?|@)lombok\.|\blombok\.va[lr]\b")


def uses_lombok(text: str) -> bool:
    return "lombok." in text and bool(_LOMBOK.search(_NO_CODE.sub(" ", text)))


class References:
    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = roots
        self._classes = cache(self._classes_in)

    def _classes_in(self, package: str) -> dict[str, Path]:
        """Each file's path below its root, by its name."""
        folder = Path(*package.split("."))
        files = (file for root in self._roots for file in (root / folder).glob("*.java"))
        return {file.stem: folder / file.name for file in files}

    def named_in(self, text: str) -> Iterator[Path]:
        """Paths below a root. A file may be among them only because a word looks like its name."""
        code = _NO_CODE.sub(" ", text)
        open_packages = [own or imported for own, imported in _PACKAGES.findall(code)]
        if not re.search(r"\bpackage\s", code):
            open_packages.append("")
        for name in dict.fromkeys(_NAME.findall(code)):
            parts = name.split(".")
            places = [(package, parts[0]) for package in open_packages]
            places += [
                (".".join(parts[:at]), parts[at])
                for at in range(1, len(parts))
                if not parts[at].islower()
            ]
            for package, simple in places:
                if found := self._classes(package).get(simple):
                    yield found
