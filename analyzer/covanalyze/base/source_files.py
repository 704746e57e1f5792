"""Which files are source, and in which language.

Beyond `.py` and `.java`, `identify` decides. pre-commit asks it too, so the hook is never handed a
file that we would refuse.
"""

import io
import os
import re
from pathlib import Path, PurePath

_BY_SUFFIX = {".py": "python", ".java": "java"}
SUFFIXES = tuple(_BY_SUFFIX)
# `identify` counts these as Python, though they are data and a debugger's commands.
_NOT_CODE = frozenset(["gyp", "pdbrc"])
# Ways to start Python that `identify` does not know.
_OTHER_INTERPRETERS = re.compile(r"pypy[\d.]*|uv")
_SHEBANG_BYTES = 1024


def language_of(path: Path) -> str | None:
    """None if it is no source file. It is opened only if its name does not tell."""
    if name_tells(path):
        return _by_name(path)
    try:
        if not os.path.isfile(path):
            return None
        with path.open("rb") as file:
            return _by_shebang(file.read(_SHEBANG_BYTES))
    except OSError:
        return None


def language_with(name: PurePath, content: bytes) -> str | None:
    """The same for a file that is not on disk."""
    return _by_name(name) if name_tells(name) else _by_shebang(content[:_SHEBANG_BYTES])


def name_tells(path: PurePath) -> bool:
    """Whether the name shows what kind of file it is, be that source or anything else."""
    return path.suffix.lower() in _BY_SUFFIX or bool(_tags(path))


def _tags(path: PurePath) -> set[str]:
    from identify import identify  # late, since most runs meet only `.py` and `.java`

    return identify.tags_from_filename(path.name)


def _by_name(path: PurePath) -> str | None:
    if known := _BY_SUFFIX.get(path.suffix.lower()):
        return known
    tags = _tags(path)
    return "python" if "python" in tags and not tags & _NOT_CODE else None


def _by_shebang(head: bytes) -> str | None:
    from identify import identify

    interpreter = next(iter(identify.parse_shebang(io.BytesIO(head))), "")
    is_other = _OTHER_INTERPRETERS.fullmatch(interpreter.rpartition("/")[2])
    return "python" if is_other or "python" in identify.tags_from_interpreter(interpreter) else None
