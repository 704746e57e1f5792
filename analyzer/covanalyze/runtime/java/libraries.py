"""The libraries that `--run` has to know by name: Mockito and Lombok."""

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

_MOCKING = re.compile(
    r"(mockito-(core|inline|subclass)|byte-buddy(-agent)?|objenesis)(-\d.*)?\.jar"
)
_LOMBOK = re.compile(r"lombok(-\d[\d.]*)?\.jar")
_SINCE_2_24 = "org/mockito/internal/creation/bytebuddy/ModuleHandler.class"
MOCK_MAKER = "mockito-extensions/org.mockito.plugins.MockMaker"


def _entry(place: Path, name: str) -> bytes | None:
    """A file in a jar or folder. None if it is not there, or the jar cannot be read."""
    try:
        if place.is_dir():
            return (place / name).read_bytes()
        with zipfile.ZipFile(place) as jar:
            return jar.read(name)
    except (OSError, KeyError, zipfile.BadZipFile):
        return None


def _version(jar: Path) -> list[int]:
    return [*map(int, re.findall(r"\d+", jar.name))]


class Libraries:
    """`resources` are the folders, beside the class path, that the project's tests read from."""

    def __init__(self, class_path: Sequence[Path], resources: Sequence[Path]) -> None:
        self.class_path = class_path
        self._resources = resources

    @cached_property
    def mocking(self) -> list[Path]:
        """The jars of Mockito, and those that it needs, that can be loaded once for all rows.

        Before version 2.24 it can mock what is not public only in its own class loader.
        """
        found = [each for each in self.class_path if _MOCKING.fullmatch(each.name)]
        cores = [each for each in found if each.name.startswith("mockito-core")]
        if cores and not _entry(cores[0], _SINCE_2_24):
            return [each for each in found if not each.name.startswith("mockito")]
        return found if cores else []

    @cached_property
    def has_mockito(self) -> bool:
        """It may also be in a jar of another name. Rows then load it as any other library."""
        likely_first = sorted(self.class_path, key=lambda each: "mockito" not in each.name)
        return any(_entry(each, "org/mockito/Mockito.class") for each in likely_first)

    @property
    def agent(self) -> Path | None:
        """What inline mocks need. Unless the JVM starts with it, Mockito starts a process to attach
        it."""
        for jar in self.mocking:
            if "agent" in jar.name and b"Premain-Class" in (
                _entry(jar, "META-INF/MANIFEST.MF") or b""
            ):
                return jar
        return None

    @property
    def mock_maker(self) -> str | None:
        """The one of Mockito's own that the project has chosen."""
        folders = [each for each in (*self._resources, *self.class_path) if each.is_dir()]
        texts = (_entry(each, MOCK_MAKER) or b"" for each in folders)
        found = (re.search(rb"(?m)^\s*(mock-maker-\w+)", text) for text in texts)
        return next((each[1].decode() for each in found if each), None)

    @cached_property
    def lombok(self) -> Path | None:
        """The class path's. A build often leaves it off, so else the newest on this machine."""
        listed = [each for each in self.class_path if _LOMBOK.fullmatch(each.name)]
        if listed:
            return listed[0]
        stored = [each for each in self._stored_lomboks() if _LOMBOK.fullmatch(each.name)]
        stored.sort(key=_version, reverse=True)
        return next(filter(zipfile.is_zipfile, stored), None)

    def _stored_lomboks(self) -> Iterator[Path]:
        home = Path(os.path.expanduser("~"))
        # The class path shows where a Maven repository is that has been moved.
        used = (it for jar in self.class_path for it in jar.parents if it.name == "repository")
        for repository in dict.fromkeys([home / ".m2/repository", *used]):
            yield from repository.glob("org/projectlombok/lombok/*/*.jar")
        gradle = Path(os.environ.get("GRADLE_USER_HOME") or home / ".gradle")
        yield from gradle.glob("caches/modules-2/files-2.1/org.projectlombok/lombok/*/*/*.jar")
