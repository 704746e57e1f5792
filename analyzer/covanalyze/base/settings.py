"""What the user has said about how a project is to be read."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    """Each front end takes those that apply to its language."""

    # Of the sources, by Python's name for it.
    encoding: str | None = None
    # Where the dependencies are, as typed after `--python` and `--classpath`.
    python: str | None = None
    classpath: str | None = None
    # The classes named by `--mock` and by `--real`, as typed.
    mocked: frozenset[str] = frozenset()
    real: frozenset[str] = frozenset()
    # Whether the user's code may be executed.
    run: bool = False
    # When an old version is read from a temporary copy: the file in the working tree. Dependencies
    # are looked for from there.
    original: Path | None = None
