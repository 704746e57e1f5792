"""Which functions `--diff` would report for an edit, with none of them analysed."""

from pathlib import Path
from textwrap import dedent

from covanalyze.project.changes.history import History
from covanalyze.project.common.scope import AnalysisScope
from covanalyze.project.discovery import find_sources
from support.command import git, write


def commit(folder, files):
    write(folder, {name: dedent(text) for name, text in files.items()})
    git(folder, "init", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "first")


def edit(folder, *edits):
    """Each is a file, a text in it and its replacement. With no text, the file is written anew."""
    for name, old, new in edits:
        text = (folder / name).read_text("utf-8") if old else ""
        assert old in text
        write(folder, {name: text.replace(old, new) if old else dedent(new)})


class Review:
    """Of the working tree in `folder` against its last commit."""

    def __init__(self, folder, scratch, paths=(".",), functions=(), most=None):
        named = tuple(folder / each for each in paths)
        scope = AnalysisScope(named, tuple(functions), diff="HEAD", max_callers=most)
        files = find_sources(named, ())[0]
        self.history = History(scope, files, scratch)
        pasts = self.history.edited_and_callers().values()
        self._planned = [(past, each) for past in pasts for each in past.functions]
        self.changes = {each.place.name: each.change for _, each in self._planned}
        self.removed = [name for _, name in self.history.removed]
        self.skipped = {each.name: each.reason for each in self.history.skipped_callers}
        self.files = [Path(each).relative_to(folder) for each in self.history.changed_files]

    def of_kind(self, kind):
        return sorted(each.place.name for _, each in self._planned if each.change.kind == kind)

    @property
    def callers(self):
        return self.of_kind("caller")

    def affected(self, function):
        past, found = next(each for each in self._planned if each[1].place.name == function)
        return past.influence.affected(found.number)
