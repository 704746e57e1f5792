"""Reading `lombok.config` files."""

from pathlib import Path


def read_settings(folder: Path) -> dict[str, str]:
    """Those of each `lombok.config` in and above the folder, in lower case but for a field's name.
    A line that is not understood stands as a key."""
    path = folder / "lombok.config"
    own: dict[str, str] = {}
    try:
        lines = path.read_text("utf-8-sig", "replace").splitlines() if path.is_file() else []
    except OSError:
        lines = ["a file that cannot be read"]
    for line in filter(None, (line.strip() for line in lines if not line.lstrip().startswith("#"))):
        key, _, value = (part.strip() for part in line.partition("="))
        key = key.rstrip("+- ").lower().removeprefix("clear ").strip()
        own[key] = value if key == "lombok.log.fieldname" else value.lower()
    if own.get("config.stopbubbling") == "true" or folder.parent == folder:
        return own
    return read_settings(folder.parent) | own
