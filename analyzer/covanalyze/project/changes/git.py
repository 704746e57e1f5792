"""What git knows: the files changed since a revision, and the sources as they were then."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from covanalyze.base.errors import InputError
from covanalyze.base.files import MAX_FILE_BYTES
from covanalyze.languages.language import SUFFIXES

_FILES_AT_ONCE = 500


def _git(folder: Path, *arguments: str, failure: str = "", feed: bytes = b"") -> bytes:
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, input=feed, capture_output=True)
    except OSError as error:
        raise InputError(f"--diff needs git, which cannot be run: {error.strerror}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise InputError(failure.replace("{git}", said) or f"git {arguments[0]} failed: {said}")
    return done.stdout


def _fields(output: bytes) -> list[str]:
    return [os.fsdecode(field) for field in output.split(b"\0") if field]


def _is_source(name: str) -> bool:
    path = PurePosixPath(name)
    return path.suffix.lower() in SUFFIXES and ".." not in path.parts and not path.is_absolute()


def repository_root(file: Path) -> Path:
    failure = f"--diff needs a git repository around {file.as_posix()} ({{git}})"
    found = _git(file.resolve().parent, "rev-parse", "--show-toplevel", failure=failure)
    return Path(os.fsdecode(found.rstrip(b"\r\n"))).resolve()


class Revision:
    """One commit. `A...` stands for where the current branch left A, as in a pull request."""

    def __init__(self, root: Path, name: str) -> None:
        self.root = root
        base, dots, tip = name.partition("...")
        if ".." in base or tip not in ("", "HEAD"):
            raise InputError(
                f"--diff {name}: name one revision, such as main, or main... for the point where "
                "this branch left it; the new side is always the working tree"
            )
        hint = "in a shallow clone, fetch it first"
        unknown = f"--diff: git knows no revision {base!r} here; {hint}"
        verify = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{base}^{{commit}}")
        commit = _git(root, *verify, failure=unknown)
        if dots:
            apart = f"--diff: {base!r} and HEAD share no history here; {hint}"
            commit = _git(root, "merge-base", commit.decode().strip(), "HEAD", failure=apart)
        self.commit = commit.decode().strip()

    def changed_files(self) -> list[tuple[str | None, str | None]]:
        """Each source file's old and new name, from the root. Uncommitted work counts."""
        arguments = ("diff", "--name-status", "--find-renames", "-z", self.commit, "--")
        fields = iter(_fields(_git(self.root, *arguments)))
        pairs: list[tuple[str | None, str | None]] = []
        for status in fields:
            old = next(fields)
            new = next(fields) if status[0] in "RC" else old
            before = old if status[0] not in "AC" and _is_source(old) else None
            pairs.append((before, new if status != "D" and _is_source(new) else None))
        untracked = _fields(_git(self.root, "ls-files", "--others", "--exclude-standard", "-z"))
        pairs += [(None, name) for name in untracked if _is_source(name)]
        return [pair for pair in pairs if any(pair)]

    def unpack(self, folder: Path) -> None:
        """Write every source file of the commit, since an old function calls old functions."""
        blobs = list(self._blobs())
        for start in range(0, len(blobs), _FILES_AT_ONCE):
            part = blobs[start : start + _FILES_AT_ONCE]
            wanted = "".join(f"{key}\n" for key, _, _ in part).encode()
            output, at = _git(self.root, "cat-file", "--batch", feed=wanted), 0
            for _, size, name in part:
                at = output.index(b"\n", at) + 1
                try:
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(output[at : at + size])
                except OSError as error:
                    raise InputError(f"cannot unpack the old {name}: {error.strerror}") from None
                at += size + 1

    def _blobs(self) -> Iterator[tuple[str, int, str]]:
        for entry in _fields(_git(self.root, "ls-tree", "-r", "--long", "-z", self.commit)):
            about, _, name = entry.partition("\t")
            mode, _, key, size = about.split()
            if mode.startswith("100") and _is_source(name) and int(size) <= MAX_FILE_BYTES:
                yield key, int(size), name
