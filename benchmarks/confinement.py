"""Running third-party code with no network and a read-only disk. Needs Linux with bubblewrap."""

from collections.abc import Iterable
from pathlib import Path

_SANDBOX = "bwrap --unshare-all --die-with-parent --new-session --ro-bind / / --dev /dev"
_SANDBOX += " --proc /proc --tmpfs /run --tmpfs /tmp"


def confined(readable: Iterable[Path], writable: Path, cwd: Path) -> list[str | Path]:
    """The words to put before a command. `/tmp` is empty but for the folders given here."""
    mounts = [word for folder in readable for word in ("--ro-bind", folder, folder)]
    return [*_SANDBOX.split(), *mounts, "--bind", writable, writable, "--chdir", cwd]
