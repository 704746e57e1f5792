"""Reading and writing the user's files."""

import os
import shutil
from pathlib import Path

from covanalyze.base.charsets import python_codec
from covanalyze.base.errors import InputError

MAX_FILE_BYTES = 20_000_000


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror}", str(path)) from None
    if len(data) > limit:
        raise InputError(f"larger than the limit of {limit:,} bytes", str(path))
    return data


def read_text(path: Path, encoding: str | None = None) -> str:
    """The file's text, with no byte order mark and with every line ending as a line feed."""
    encoding = encoding or "utf-8"
    data = read_bytes(path)
    try:
        text = data.decode(python_codec(encoding))
    except UnicodeDecodeError as error:
        raise InputError(
            f"not valid {encoding}: name the file's encoding with --encoding, "
            "such as --encoding cp932 for Shift-JIS or --encoding utf-16",
            str(path),
            data.count(b"\n", 0, error.start) + 1,
        ) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def replace_file(path: Path, data: bytes) -> None:
    """Write the file whole or not at all."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe cannot be renamed over
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".covanalyze-{os.urandom(8).hex()}.tmp")
        try:
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write: {error.strerror}", str(path)) from None
