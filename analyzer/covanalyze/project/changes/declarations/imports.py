"""The changes to a file's imports that may change what its other code does."""

import re
import sys
from collections.abc import Iterator

from covanalyze.project.changes.declarations.model import Outline
from covanalyze.suite.results import Edit


def import_edits(old: Outline, new: Outline, language: str) -> Iterator[tuple[int, Edit]]:
    """Each with its line. An import that comes or goes with the code that uses it is left out."""
    before, after = old.imports.names, new.imports.names
    for name in before | after:
        was, now = before.get(name), after.get(name)
        if _plain(was) != _plain(now) and ((was and now) or _matters(name, old, new, language)):
            yield new.imports.lines.get(name, 0), Edit("value", was, now)


def _plain(target: str | None) -> str:
    """These modules offer the same names."""
    return re.sub(r"^(typing_extensions|collections\.abc)\.", "typing.", target or "")


def _matters(name: str, old: Outline, new: Outline, language: str) -> bool:
    """For a name that only one version imports."""
    own, other = (new, old) if name in new.imports.names else (old, new)
    target, bound = own.imports.names[name], name.partition(".")[0]
    if language == "java":
        # Code that compiles keeps its meaning unless another package can now supply the name.
        if name.endswith("*"):
            return any(
                it.endswith("*") and it not in own.imports.names for it in other.imports.names
            )
        package = target.rpartition(".")[0]
        is_implied = f"{package}.*" in other.imports.names or package in (
            other.package,
            "java.lang",
        )
        return name in old.used and name in new.used and not is_implied
    if name.endswith("*") or target.startswith("__future__."):
        return True
    if bound not in own.used:  # it is there for its effect, or for other modules to import
        return target.partition(".")[0] not in sys.stdlib_module_names
    # The other version means something else by the name, unless it is a package that both import.
    is_shared = any(it.partition(".")[0] == bound for it in other.imports.names)
    return bound in other.used and not is_shared
