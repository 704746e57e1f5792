"""Which files `--diff` reports on: those under the paths given, but for tests that none names."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from covanalyze.base import gitignore
from covanalyze.project.changes.copies import ChangedFile
from covanalyze.project.changes.product import test_mark
from covanalyze.project.common.scope import AnalysisScope


class ReviewedFiles:
    """`files` has the real path of each that is there, with the path that it was found under.

    `roots` are those of the repositories.
    """

    def __init__(
        self,
        scope: AnalysisScope,
        found: Sequence[Path],
        changed: Iterable[ChangedFile],
        roots: Iterable[Path],
    ) -> None:
        self._scope = scope
        self._roots = sorted(set(roots), reverse=True)
        self._paths = {path.resolve(): path for path in scope.paths}
        self._named_tests = [it for it in self._paths if self.test_mark(it, it.is_dir())]
        real = ((file.resolve(), file) for file in found)
        self.files = {file: named for file, named in real if not self.is_left_out(file)}
        self._deleted = {it.file: self._as_named(it.file) for it in changed if it.deleted}

    def test_mark(self, path: Path, is_folder: bool = False) -> str | None:
        root = next((each for each in self._roots if path.is_relative_to(each)), None)
        return test_mark(path.relative_to(root), is_folder) if root else None

    def is_left_out(self, file: Path) -> bool:
        """Whether it is a test that no path names."""
        return bool(self.test_mark(file)) and not any(map(file.is_relative_to, self._named_tests))

    def _as_named(self, deleted: Path) -> Path | None:
        base = (self._scope.exclude_base or Path.cwd()).resolve()
        if self._scope.exclude and deleted.is_relative_to(base):
            rules = gitignore.rules(base, self._scope.exclude, "--exclude")
            if gitignore.ignores([rules], deleted) or gitignore.hides(rules, deleted.parent):
                return None
        under = (each for each in self._paths if deleted.is_relative_to(each))
        found = next((self._paths[each] / deleted.relative_to(each) for each in under), None)
        return None if self.is_left_out(deleted) else found

    def label(self, file: Path) -> str | None:
        """The file as the user would name it. None if it is not reported on."""
        found = self.files.get(file) or self._deleted.get(file)
        return found.as_posix() if found else None
