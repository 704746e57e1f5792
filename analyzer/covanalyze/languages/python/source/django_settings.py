"""Finding a Django project's settings, without which most of its modules cannot be imported."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from covanalyze.languages.python.source.environment import locate, text_of
from covanalyze.languages.python.source.index import INSTALLED, Index

# What the tests are configured with comes before what the site runs with.
BASIC_APPS = ("django.contrib.contenttypes", "django.contrib.auth")
_NAMING_FILES = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg", "manage.py")
_NAMED = re.compile(
    r"""^[^#;\n]*(?:DJANGO_SETTINGS_MODULE["']?\]?\s*[,=:]|--ds[= ])\s*["']?([\w.]+)""",
    re.MULTILINE,
)
_LISTING_APPS = re.compile(r"^INSTALLED_APPS\b[^=\n]*=", re.MULTILINE)


class DjangoSettings(NamedTuple):
    """The module `name`, in the file `path`, is imported from the folder `root`."""

    name: str
    path: Path
    root: Path


def needs_django(packages: Iterable[str]) -> bool:
    """Whether one of these top-level packages is Django, or is built on it."""
    return any(each.startswith(("django", "rest_framework")) for each in packages)


def apps_among(files: Iterable[Path], root: Path) -> list[str]:
    """The packages that hold these files, and have models or an app's configuration."""
    folders = {each.parent for each in files if each.is_relative_to(root)}
    return [
        ".".join(each.relative_to(root).parts)
        for each in sorted(folders - {root})
        if any((each / name).exists() for name in ("models.py", "models", "apps.py"))
    ]


def find(source: Path, roots: list[Path], index: Index) -> DjangoSettings | None:
    """Those that a file around the source names, the nearest first; else the only `settings.py`."""
    if roots[0].name in INSTALLED:
        return None
    around = [each for each in source.parents if each.is_relative_to(index.folder)]
    for file in (folder / name for name in _NAMING_FILES for folder in around):
        for name in _NAMED.findall(text_of(file)):
            found = locate(name, [file.parent, file.parent / "src", *roots])
            if found and found.path.is_file():
                return DjangoSettings(name, *found)
    candidates = list(_settings_files(index))
    return candidates[0] if len(candidates) == 1 else None


def _settings_files(index: Index) -> Iterator[DjangoSettings]:
    for path, text in index.mentioning("INSTALLED_APPS").items():
        if path.name == "settings.py" and _LISTING_APPS.search(text):
            root = next(each for each in path.parents if not (each / "__init__.py").is_file())
            yield DjangoSettings(".".join(path.relative_to(root).with_suffix("").parts), path, root)
