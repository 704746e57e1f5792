"""The project's source files that a piece of Java may need, judged by the names in it.

The compiler would find them by itself, but Lombok rewrites only the files that it is handed.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

_NO_CODE = re.compile(r'(?s)//[^\n]*|/\*.*?\*/|""".*?"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\])\'')
_NAME = re.compile(r"[\w$]+(?:\.[\w$]+)*")
_PACKAGE = re.compile(r"\bpackage\s+([\w$.]+)")
_ON_DEMAND = re.compile(r"\bimport\s+([\w$.]+)\.\*")
_NOT_PUBLIC = re.compile(r"(?m)^(?:final |abstract )?(?:class|interface|enum|record) +([\w$]+)")
_LOMBOK = re.compile(r"(?:\bimport\s+(?:static\s+)?|@)lombok\.|\blombok\.va[lr]\b")


def uses_lombok(text: str) -> bool:
    return "lombok." in text and bool(_LOMBOK.search(_NO_CODE.sub(" ", text)))


class References:
    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = roots
        self._classes = cache(self._classes_in)
        self._lodgers = cache(self._lodgers_in)

    def _classes_in(self, package: str) -> dict[str, Path]:
        """Each file's path below its root, by its name."""
        folder = Path(*package.split("."))
        files = (file for root in self._roots for file in (root / folder).glob("*.java"))
        return {file.stem: folder / file.name for file in files}

    def _lodgers_in(self, package: str) -> dict[str, Path]:
        """The same for classes in a file of another name, which only their own package can use."""
        found: dict[str, Path] = {}
        for name in self._classes(package).values():
            file = next(root / name for root in self._roots if (root / name).exists())
            with suppress(OSError):
                found |= dict.fromkeys(
                    _NOT_PUBLIC.findall(file.read_text("utf-8", "replace")), name
                )
        return found

    def named_in(self, text: str) -> Iterator[Path]:
        """Paths below a root. A file may be among them only because a word looks like its name."""
        code = _NO_CODE.sub(" ", text)
        own = declared[1] if (declared := _PACKAGE.search(code)) else ""
        open_packages = [own, *_ON_DEMAND.findall(code)]
        for name in dict.fromkeys(_NAME.findall(code)):
            parts = name.split(".")
            if parts[0] not in self._classes(own) and parts[0] in self._lodgers(own):
                yield self._lodgers(own)[parts[0]]
            places = [(package, parts[0]) for package in open_packages]
            places += [
                (".".join(parts[:at]), parts[at])
                for at in range(1, len(parts))
                if not parts[at].islower()
            ]
            for package, simple in places:
                if found := self._classes(package).get(simple):
                    yield found
