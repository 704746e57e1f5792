"""Jars that Debian does not have, fetched through Maven and kept between runs of the tests."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

MOCKITO_5 = "org.mockito:mockito-core:5.20.0"

needs_maven = pytest.mark.skipif(
    not (shutil.which("mvn") and shutil.which("javac")), reason="needs a JDK and Maven"
)

_TAGS = ("groupId", "artifactId", "version", "classifier")
_POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>tests</groupId><artifactId>jars</artifactId><version>1</version>
<dependencies>{}</dependencies></project>"""


def _dependency(coordinate: str) -> str:
    pairs = zip(_TAGS, coordinate.split(":"), strict=False)
    return f"<dependency>{''.join(f'<{tag}>{it}</{tag}>' for tag, it in pairs)}</dependency>"


def _listed(listing: Path) -> list[Path]:
    """Nothing, unless all that it lists is still there."""
    paths = [*map(Path, listing.read_text().split(os.pathsep))] if listing.exists() else []
    return paths if all(path.is_file() for path in paths) else []


def jars(*coordinates: str) -> list[Path]:
    """The jars of each `group:artifact:version[:classifier]`, and of all that it depends on."""
    cache = Path(tempfile.gettempdir()) / f"covanalyze-test-jars-{os.getuid()}"
    folder = cache / hashlib.sha256(repr(coordinates).encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    listing = folder / "path.txt"
    if found := _listed(listing):
        return found
    # One lock for all: two runs of Maven would write to the same local repository.
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _listed(listing):
            (folder / "pom.xml").write_text(_POM.format("".join(map(_dependency, coordinates))))
            command = ["mvn", "-q", "-B", "dependency:build-classpath", "-Dmdep.outputFile=new.txt"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
            assert done.returncode == 0, f"Maven could not fetch {coordinates}:\n{done.stdout}"
            (folder / "new.txt").replace(listing)
    return _listed(listing)


def classpath(*coordinates: str) -> str:
    """The same, as `--classpath` takes it."""
    return os.pathsep.join(map(str, jars(*coordinates)))
