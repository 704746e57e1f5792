"""Reading `lombok.config` files."""

from pathlib import Path


def read_settings(folder: Path) -> dict[str, str]:
    """Those of each `lombok.config` in and above the folder, by their keys in lower case.

    Each item of a list ends with a line break. A line that is not understood stands as a key.
    """
    settings: dict[str, str] = {}
    for key, operator, value in _instructions(folder):
        if operator == "=":
            settings[key] = value
        else:
            others = [each for each in settings.get(key, "").splitlines() if each != value]
            settings[key] = "".join(f"{it}\n" for it in others + [value] * (operator == "+="))
    return settings


def _instructions(folder: Path) -> list[tuple[str, str, str]]:
    """Each key, operator and value, those of the outermost folder first."""
    path = folder / "lombok.config"
    try:
        lines = path.read_text("utf-8-sig", "replace").splitlines() if path.is_file() else []
    except OSError:
        lines = ["a file that cannot be read"]
    own = []
    for line in filter(None, (line.strip() for line in lines if not line.lstrip().startswith("#"))):
        key, _, value = (part.strip() for part in line.partition("="))
        operator = f"{key[-1]}=" if key.endswith(("+", "-")) else "="
        own.append((key.rstrip("+- ").lower().removeprefix("clear ").strip(), operator, value))
    stops = any(key == "config.stopbubbling" and it.lower() == "true" for key, _, it in own)
    return own if stops or folder.parent == folder else _instructions(folder.parent) + own
