"""Having ruff sort the imports of generated pytest files, and format them."""

import json
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from covanalyze.base.errors import InputError

# With no source folder, no import is sorted by what happens to lie around the file.
_SETTINGS = ("--isolated", "--no-cache", "--config", "src=[]")
# These fixes would write what only Python 3.11 and later understand.
_UNFIXABLE = "UP017,UP041"


def tidied(texts: Sequence[str]) -> list[str]:
    """Each text as `ruff check` and `ruff format` accept it with their defaults.

    No configuration is read. A finding that has no safe fix, as a default value that the source
    wrote may give, is switched off for its file.
    """
    if not texts:
        return []
    try:
        with tempfile.TemporaryDirectory(prefix="covanalyze-") as folder:
            return _tidied_in(Path(folder), texts)
    except OSError as error:
        raise InputError(f"cannot format the tests with ruff: {error.strerror or error}") from None


def _tidied_in(folder: Path, texts: Sequence[str]) -> list[str]:
    files = [folder / f"test_{number}.py" for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_bytes(text.encode("utf-8", "backslashreplace"))
    fixing = ("--fix", "--unfixable", _UNFIXABLE, "--exit-zero", "--output-format", "json")
    left: defaultdict[str, set[str]] = defaultdict(set)
    for finding in json.loads(_ruff(folder, "check", *fixing)):
        left[Path(finding["filename"]).name].add(finding["code"])
    _ruff(folder, "format")
    return [_excusing(left[file.name], file.read_bytes().decode()) for file in files]


def _excusing(codes: set[str], text: str) -> str:
    return f"# ruff: noqa: {', '.join(sorted(codes))}\n{text}" if codes else text


def _ruff(folder: Path, command: str, *options: str) -> bytes:
    from ruff import find_ruff_bin

    environment = {name: it for name, it in os.environ.items() if not name.startswith("RUFF_")}
    # The temporary folder may lie in a repository that ignores it.
    line = [find_ruff_bin(), command, *_SETTINGS, "--no-respect-gitignore", *options, "."]
    done = subprocess.run(
        line, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    if done.returncode:
        said = done.stderr.decode("utf-8", "replace").strip()
        raise InputError(f"cannot format the tests with ruff: {said or done.returncode}")
    return done.stdout
