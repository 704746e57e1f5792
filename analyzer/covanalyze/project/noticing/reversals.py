"""Putting hunks back: which belong to a change, what else they need, and the text that results."""

import ast
import io
import tokenize
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_bytes, read_text
from covanalyze.ir.nodes import Span
from covanalyze.languages.language import language_name
from covanalyze.project.changes.copies import ChangedFile
from covanalyze.project.noticing.hunks import Hunk, hunks_of
from covanalyze.project.noticing.names import Name, Names
from covanalyze.runtime.reverting.command import Source
from covanalyze.suite.audit.noticing import Doubt
from covanalyze.suite.results import CodeChange, FunctionReport


class Reversal(NamedTuple):
    """Hunks to put back together. With a `doubt`, tests may fail on them for the wrong reason."""

    hunks: frozenset[Hunk]
    doubt: Doubt | None = None


class _File(NamedTuple):
    source: Source
    hunks: Sequence[Hunk]
    names: Names


def _read(path: Path, language: str, encoding: str | None) -> Source:
    """A Python file's own coding line outranks `encoding`."""
    if language == "python":
        with suppress(SyntaxError):
            declared, _ = tokenize.detect_encoding(io.BytesIO(read_bytes(path)).readline)
            encoding = encoding if declared.startswith("utf-8") else declared
    return Source(read_text(path, encoding), encoding or "utf-8")


def _is_python(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return False
    return True


def _last(name: str) -> str:
    return name.rpartition(".")[2]


def _overlaps(a: Span, b: Span) -> bool:
    return a.start < b.end and b.start < a.end


class Reversals:
    """Of the `changed` files. One that is new, or that cannot be read, has no hunks."""

    def __init__(self, changed: Iterable[ChangedFile], encoding: str | None) -> None:
        self.files: dict[Path, _File] = {}
        self._gone_modules: set[str] = set()
        for each in changed:
            if each.old and (each.deleted or each.old.stem != each.file.stem):
                self._gone_modules.add(each.old.stem)
            if each.old and not each.deleted:
                with suppress(InputError, RecursionError):
                    self._add(each.old, each.file, encoding)

    def _add(self, old: Path, file: Path, encoding: str | None) -> None:
        language = language_name(file)
        before, after = (_read(each, language, encoding) for each in (old, file))
        self.files[file] = _File(after, *hunks_of(file, before.text, after.text, language))

    def _hunks(self, file: str | Path) -> Sequence[Hunk]:
        found = self.files.get(Path(file).resolve())
        return found.hunks if found else ()

    def _of_definition(self, file: str, name: str, span: Span | None) -> Iterator[Hunk]:
        for hunk in self._hunks(file):
            own = hunk.member
            if hunk.role == "import":
                is_its = any(it.word == _last(name) for it in hunk.before.bound + hunk.after.bound)
            elif span and own.span:
                # A class holds its members, and the statement of a variable may bind several.
                is_around = own.span.start <= span.start and span.end <= own.span.end
                is_its = _overlaps(own.span, span) and (
                    _last(own.name) == _last(name) or (is_around and _overlaps(hunk.span, span))
                )
            else:
                is_its = not (span or own.span) and _last(own.name) == _last(name)
            if is_its:
                yield hunk

    def of_function(self, function: FunctionReport) -> list[Hunk]:
        """Those in it and in what it depends on. Old code does not mind what is only added for the
        new code's sake, so that stays unless nothing else has changed."""
        assert function.change is not None
        own = [(function.file, function.name, function.span), *function.change.depends_on]
        found = list(dict.fromkeys(it for each in own for it in self._of_definition(*each)))
        return [it for it in found if it.role == "signature" or not _is_new(it)] or found

    def of_declaration(self, change: CodeChange) -> list[Hunk]:
        def is_its(hunk: Hunk) -> bool:
            span = hunk.member.span
            is_here = bool(span and span.line <= change.line <= span.end_line)
            if change.kind == "call":
                is_gone = not change.line and not span and _last(change.name) in hunk.callees
                return is_gone or (is_here and not hunk.member.name)
            return hunk.member.name == change.name and (is_here or not change.line)

        return [it for it in self._hunks(change.file) if it.member.entry is None and is_its(it)]

    def reversal(self, hunks: Iterable[Hunk], within: Iterable[Hunk]) -> Reversal:
        """These hunks with all that they need. Only those `within` the change that is being judged
        may be among that, and the definitions and imports that are gone."""
        found = set(hunks)
        while more := {it for hunk in found for it in self._needs(hunk, found)} - found:
            found |= more
        foreign = (it for it in found - set(within) if it.role == "code" or not it.is_removal)
        resigned = {
            _callee(it)
            for file in self.files.values()
            for it in file.hunks
            if it.role == "signature"
        } - {_callee(it) for it in found if it.role == "signature"}
        doubt: Doubt | None = None
        if any(it.callees & resigned for it in found):
            doubt = "signature"
        elif any(self._needs_gone_file(it) for it in found):
            doubt = "gone"
        elif any(foreign):
            doubt = "entangled"
        return Reversal(frozenset(found), doubt)

    def _needs_gone_file(self, hunk: Hunk) -> bool:
        imported = hunk.before.mentioned if hunk.role == "import" else ()
        return any(name.word in self._gone_modules for name in imported)

    def _bound(self, file: Path, back: Set[Hunk]) -> Counter[Name]:
        bound = self.files[file].names.bound.copy()
        for hunk in back:
            if hunk.file == file:
                bound.update(hunk.before.bound)
                bound.subtract(hunk.after.bound)
        return +bound

    def _needs(self, hunk: Hunk, back: Set[Hunk]) -> Iterator[Hunk]:
        """The hunks without which it would leave a name unbound, or a statement lost or doubled."""
        file, bound = self.files[hunk.file], self._bound(hunk.file, back)
        lacking = hunk.before.mentioned - bound.keys()
        orphaned = hunk.after.bound.keys() - bound.keys()
        for other in file.hunks:
            is_moved = other.member == hunk.member and other.tokens == hunk.tokens[::-1]
            is_tied = lacking & other.before.bound.keys() or orphaned & other.after.mentioned
            if is_tied or (is_moved and (hunk.is_addition or hunk.is_removal)):
                yield other
        # What this file still mentions is there in some form.
        wanted = hunk.before.mentioned if hunk.role == "import" else lacking - file.names.mentioned
        for path, elsewhere in self.files.items():
            if path != hunk.file and path.suffix == hunk.file.suffix:
                gone = {it for it in wanted if it.scope is None} - elsewhere.names.bound.keys()
                yield from (
                    it
                    for it in elsewhere.hunks
                    if it.role != "import" and gone & it.before.bound.keys()
                )

    def sources(self, back: Set[Hunk]) -> dict[Path, Source]:
        """The files that have any of these hunks, with those put back."""
        found = {}
        for path in {hunk.file for hunk in back}:
            file = self.files[path]
            text, pieces, done = file.source.text.encode(), [], 0
            for hunk in filter(back.__contains__, file.hunks):
                pieces += [text[done : hunk.span.start], hunk.old.encode()]
                done = hunk.span.end
            found[path] = file.source._replace(text=b"".join([*pieces, text[done:]]).decode())
        return found

    def is_well_formed(self, back: Set[Hunk]) -> bool:
        """A Java build says so itself. Syntax newer than our Python is left to the tests."""
        return all(
            _is_python(source.text) or not _is_python(self.files[path].source.text)
            for path, source in self.sources(back).items()
            if language_name(path) == "python"
        )


def _is_new(hunk: Hunk) -> bool:
    return hunk.role != "code" and hunk.is_addition


def _callee(hunk: Hunk) -> str:
    """The name by which the function is called that it stands in."""
    return _last(hunk.member.name.removesuffix(".__init__"))
