"""An old version of a project, copied out of git. It has the sources, but no build files."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Copy:
    """The top folders of the copy and of the working tree, which have the same name."""

    top: Path
    working_tree: Path

    def in_working_tree(self, path: Path) -> Path:
        return self.working_tree / path.relative_to(self.top)

    def preferred(self, path: Path) -> Path:
        """The old version of a folder if there is one. Generated sources have none."""
        if not path.is_relative_to(self.working_tree):
            return path
        old = self.top / path.relative_to(self.working_tree)
        return old if os.path.isdir(old) else path


def copy_around(root: Path, original: Path) -> Copy | None:
    """`root` is a source root, and `original` the working tree's version of a file in it."""
    original = Path(os.path.realpath(original))
    if original.is_relative_to(root):
        return None
    # Both have a `.git` at the top, and in each submodule. A build may span those, so the outermost
    # pair is tried first.
    trees, tops = _repositories(original), _repositories(root / "_")
    copies = [Copy(top, tree) for top in tops for tree in trees if top.name == tree.name]
    copies = [each for each in copies if each.top != each.working_tree]
    fitting = (each for each in copies if os.path.isdir(each.in_working_tree(root)))
    return next(fitting, copies[0] if copies else None)


def _repositories(file: Path) -> list[Path]:
    return [each for each in reversed(file.parents) if os.path.exists(each / ".git")]
