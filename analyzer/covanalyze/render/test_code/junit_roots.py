"""Which source root gets the tests of each Java file, given the folder that `-o` names."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path

from covanalyze.languages.java.source.builds import layout


def roots_for(files: Collection[str], folder: Path) -> dict[str, Path]:
    """By file. A root is relative to the folder, or absolute if it lies outside."""
    named = Path(os.path.realpath(folder))
    module_of, test_root = cache(layout.module_of), cache(layout.test_root)
    modules = {file: module_of(Path(os.path.realpath(Path(file).parent))) for file in files}
    if layout.is_module(named):
        owner, own_root = named, test_root(named)
    elif _stands_for_each_module(named, set(modules.values())):
        owner, own_root = named.parents[2], named
    else:
        return dict.fromkeys(files, Path())
    roots = {
        file: test_root(module) if module and owner in module.parents else own_root
        for file, module in modules.items()
    }
    return {
        file: root.relative_to(named) if root.is_relative_to(named) else root
        for file, root in roots.items()
    }


def _stands_for_each_module(folder: Path, modules: Collection[Path | None]) -> bool:
    """Whether it is `src/test/java` at the root of a build, where one module's tests would not do.

    A root with sources of its own may well hold the tests of one of its modules.
    """
    if folder.parts[-3:] != layout.USUAL_TEST_ROOT.parts:
        return False
    top = folder.parents[2]
    return layout.is_module(top) and (len(modules) > 1 or not os.path.isdir(top / "src/main"))
