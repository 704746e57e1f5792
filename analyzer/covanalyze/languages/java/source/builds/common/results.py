"""What reading a build has found for one module, and what it could not find."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from covanalyze.base.errors import InputError


@dataclass
class Gaps:
    # Libraries that have not been downloaded, and jars that a build names by their path.
    missing: list[str] = field(default_factory=list)
    # Files that cannot be read.
    broken: list[InputError] = field(default_factory=list)
    # The file and line of each declaration whose meaning only running the script would show.
    computed: list[tuple[Path, int]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.missing or self.broken or self.computed)


@dataclass(frozen=True)
class Resolved:
    tool: Literal["maven", "gradle"]
    # The folders of the whole build, and of the module.
    top: Path
    module: Path
    # The module's, then those of the modules that it depends on. Empty if its own build file
    # cannot be read.
    source_roots: list[Path]
    class_path: list[Path]
    gaps: Gaps
