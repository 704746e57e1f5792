"""What to analyse, and with what means."""

from dataclasses import dataclass
from pathlib import Path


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
    jobs: int | None = None
    run: bool = False
    python: str | None = None
    classpath: str | None = None
    # The files that the report will replace, which are no part of its input.
    outputs: tuple[Path, ...] = ()


def matches(name: str, wanted: str) -> bool:
    """Whether `--function wanted` selects `Outer.Inner.method`: any dotted ending of it does."""
    return f".{name}".endswith(f".{wanted}")
