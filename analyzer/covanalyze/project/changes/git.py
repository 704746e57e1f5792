"""Asking git: which repository a file is in, which commit a name means, and what a blob holds."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.base.files import MAX_FILE_BYTES
from covanalyze.base.gitignore import repository_of

# git sets some of these for a hook. They describe one repository as seen from one folder, and
# would mislead a git that is started in any other folder, or in a submodule.
_LOCAL_VARIABLES = frozenset(
    [
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIR",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_WORK_TREE",
    ]
)
_BLOBS_AT_ONCE = 500
# How git and GitHub write "no commit", as for what came before a branch's first push.
NO_COMMIT = re.compile(r"0{40}|0{64}")


class GitRefused(InputError):
    """git has run, and has ended with an error."""


def _run(command: Sequence[str], environment: dict[str, str], failure: str, feed: bytes) -> bytes:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *command],
            input=feed,
            capture_output=True,
            env=environment | {"GIT_TERMINAL_PROMPT": "0"},
        )
    except OSError as error:
        raise InputError(f"--diff needs git, which cannot be run: {error.strerror}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitRefused(failure.replace("{git}", said))
    return done.stdout


@dataclass(frozen=True)
class Repository:
    """`root` is the top of its working tree. It has a `git_dir` if no `.git` there leads to it."""

    root: Path
    git_dir: Path | None = None

    def git(self, *arguments: str, failure: str = "", feed: bytes = b"") -> bytes:
        """`failure` words the error, with `{git}` for what git says."""
        named = [f"--git-dir={self.git_dir}", "--work-tree=."] if self.git_dir else []
        kept = {name: it for name, it in os.environ.items() if name not in _LOCAL_VARIABLES}
        failure = failure or f"git {arguments[0]} failed: {{git}}"
        return _run(["-C", str(self.root), *named, *arguments], kept, failure, feed)

    def answer(self, *arguments: str) -> str | None:
        """What git prints, or None if it has no answer."""
        try:
            return os.fsdecode(self.git(*arguments)).rstrip("\r\n") or None
        except GitRefused:
            return None

    def fields(self, *arguments: str) -> list[str]:
        """The output of a command that is given `-z`."""
        return [os.fsdecode(field) for field in self.git(*arguments).split(b"\0") if field]

    def commit(self, name: str) -> str | None:
        """None if the name means no commit that is here."""
        verify = ("rev-parse", "--verify", "--quiet", "--end-of-options")
        return self.answer(*verify, f"{name}^{{commit}}")

    def empty_tree(self) -> str:
        return self.git("hash-object", "-t", "tree", "--stdin").decode().strip()

    def resolve(self, revision: str) -> str:
        """The commit that `--diff` names, or the empty tree where there was none yet."""
        base, from_merge_base = split_revision(revision)
        hint = "in a shallow clone, fetch it first"
        commit = self.commit(base)
        if commit is None:
            if NO_COMMIT.fullmatch(base) or self._is_unborn(base):
                return self.empty_tree()
            raise InputError(f"--diff: git knows no revision {base!r} here; {hint}")
        if from_merge_base and not (commit := self.answer("merge-base", commit, "HEAD")):
            raise InputError(f"--diff: {base!r} and HEAD share no history here; {hint}")
        return commit

    def _is_unborn(self, name: str) -> bool:
        """Whether it names the current branch, which has no commit yet."""
        branch = self.answer("symbolic-ref", "--quiet", "HEAD")
        return bool(branch) and (name in ("HEAD", "@") or branch in (name, f"refs/heads/{name}"))

    def blobs(self, keys: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Each key with its content. Those too large for a source file are left out."""
        wanted = "".join(f"{key}\n" for key in dict.fromkeys(keys)).encode()
        listing = self.git("cat-file", "--batch-check", feed=wanted).decode() if wanted else ""
        sizes = []
        for key, *_, size in map(str.split, listing.splitlines()):
            if not size.isdecimal():
                raise InputError(f"--diff: git lacks the object {key}", str(self.root))
            sizes += [(key, int(size))] * (int(size) <= MAX_FILE_BYTES)
        for start in range(0, len(sizes), _BLOBS_AT_ONCE):
            part = sizes[start : start + _BLOBS_AT_ONCE]
            wanted = "".join(f"{key}\n" for key, _ in part).encode()
            output, at = self.git("cat-file", "--batch", feed=wanted), 0
            for key, length in part:
                at = output.index(b"\n", at) + 1
                yield key, output[at : at + length]
                at += length + 1


def split_revision(revision: str) -> tuple[str, bool]:
    """Its name, and whether it is `NAME...`: where the current branch left that commit."""
    base, dots, tip = revision.partition("...")
    if ".." in base or tip not in ("", "HEAD"):
        raise InputError(
            f"--diff {revision}: name one revision, such as main, or main... for the point where "
            "this branch left it; the new side is always the working tree"
        )
    return base, bool(dots)


def repositories(files: Sequence[Path]) -> dict[Path, Repository]:
    """For each file's folder, the repository in which a revision's name is to be read.

    A submodule counts as a part of its superproject if the command runs there, or is given files
    of it too. git is asked once for each repository.
    """
    named = _named_by_environment()
    nearest = cache(repository_of)
    asked: dict[Path | None, Repository] = {}
    own: dict[Path, Repository] = {}
    for file in files:
        folder = file.resolve().parent
        if named and _belongs_to(named, folder, nearest(folder)):
            own[folder] = named
            continue
        if nearest(folder) not in asked:
            failure = f"--diff needs a git repository around {file.as_posix()} ({{git}})"
            top = Repository(folder).git("rev-parse", "--show-toplevel", failure=failure)
            asked[nearest(folder)] = Repository(_path(top))
        own[folder] = asked[nearest(folder)]
    meant = {nearest(Path.cwd().resolve()), *(each.root for each in own.values())}
    outermost = {each: _outermost(each, meant) for each in {*own.values()}}
    return {folder: outermost[each] for folder, each in own.items()}


def _path(output: bytes) -> Path:
    return Path(os.fsdecode(output.rstrip(b"\r\n"))).resolve()


def _named_by_environment() -> Repository | None:
    """The repository that `GIT_DIR` names, which is read from the working directory."""
    if "GIT_DIR" not in os.environ:
        return None
    try:
        asked = (["rev-parse", it] for it in ("--show-toplevel", "--absolute-git-dir"))
        return Repository(*(_path(_run(it, dict(os.environ), "", b"")) for it in asked))
    except GitRefused:
        return None


def _belongs_to(named: Repository, folder: Path, nearest: Path | None) -> bool:
    """`nearest` has the first `.git` above the folder. Without `GIT_WORK_TREE`, git only guesses
    that the working directory is the top, so a `.git` is the better sign."""
    if nearest is None:
        return folder.is_relative_to(named.root)
    is_named = "GIT_WORK_TREE" in os.environ and folder.is_relative_to(named.root)
    return is_named and named.root.is_relative_to(nearest)


def _outermost(repository: Repository, meant: set[Path | None]) -> Repository:
    found = inner = repository
    while any(each in meant for each in inner.root.parents):
        outer = inner.answer("rev-parse", "--show-superproject-working-tree")
        if outer is None:
            break
        inner = Repository(Path(outer).resolve())
        found = inner if inner.root in meant else found
    return found
