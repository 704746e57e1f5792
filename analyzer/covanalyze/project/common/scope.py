"""What to analyse, and with what means."""

from dataclasses import dataclass
from pathlib import Path

from covanalyze.base.settings import Settings


@dataclass(frozen=True)
class AnalysisScope:
    paths: tuple[Path, ...]
    functions: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    # What the patterns are relative to. By default, the working directory.
    exclude_base: Path | None = None
    # By Python's name for it.
    encoding: str | None = None
    diff: str | None = None
    max_callers: int | None = None
    jobs: int | None = None
    run: bool = False
    python: str | None = None
    classpath: str | None = None
    mock: tuple[str, ...] = ()
    real: tuple[str, ...] = ()
    # The files that the report will replace, which are no part of its input.
    outputs: tuple[Path, ...] = ()
    # Whether functions that a framework generates are left out, even if they are named.
    written_only: bool = False
    # Under `diff`: whether each function is compared with its old version, or only chosen.
    compares: bool = True

    @property
    def settings(self) -> Settings:
        mocked, real = frozenset(self.mock), frozenset(self.real)
        return Settings(self.encoding, self.python, self.classpath, mocked, real, self.run)


def matches(name: str, wanted: str) -> bool:
    """Whether `--function wanted` selects `Outer.Inner.method`: any dotted ending of it does."""
    return f".{name}".endswith(f".{wanted}")
