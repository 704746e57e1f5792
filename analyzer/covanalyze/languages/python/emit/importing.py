"""What a test file must do before it can import the project's modules."""

import os
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from covanalyze.languages.python.emit.python_script import PythonScript, SkipReason
from covanalyze.languages.python.source import optional_imports
from covanalyze.languages.python.source.environment import python_version, text_of
from covanalyze.languages.python.source.project import Module

# As `pyproject.toml`, `setup.cfg` and `setup.py` say that Python 3.10 or older will do.
_SUPPORTS_OLD_PYTHON = re.compile(
    r"""^\s*(requires-python|python_requires|python)\s*=[\s"'>=~^]*3\.(\d|10)\b""", re.MULTILINE
)


def has_utc_constant(module: Module) -> bool:
    """Whether each Python that may run the module's tests has `datetime.UTC`."""
    folders = [module.root, module.root.parent]
    files = (it / name for it in folders for name in ("pyproject.toml", "setup.cfg", "setup.py"))
    is_older = any(_SUPPORTS_OLD_PYTHON.search(text_of(each)) for each in files)
    return python_version(module.environment) >= (3, 11) and not is_older


def _is_importable(module: Module, root: Path, names: Collection[str]) -> bool:
    """Whether the environment finds these top-level modules there, as after `pip install -e`."""
    environment = module.environment
    return environment is not None and all(environment.imports_from(root, it) for it in names)


def with_import_plan(script: PythonScript, modules: Collection[Module]) -> PythonScript:
    """The script, with what it takes to import its modules without an outside effect.

    The first of `modules` is the one under test.
    """
    tested, plans = next(iter(modules)), [each.import_plan for each in modules]
    local = frozenset(name for each in plans for name in each.local_names)
    beside = [
        it
        for it in local
        if any((tested.root / it).with_suffix(end).exists() for end in ("", ".py"))
    ]
    needed = {tested.root: [tested.name.partition(".")[0], *beside]}
    settings = next(filter(None, (each.django for each in plans)), None)
    if settings:
        needed.setdefault(settings.root, []).append(settings.name.partition(".")[0])
    roots = (root for root, names in needed.items() if not _is_importable(tested, root, names))
    refused = next((each for each in plans if each.refused), None)
    skipped = refused.refused if refused else None
    reason = SkipReason(*refused.refusal) if refused and refused.refusal else None
    if tested.is_script:
        skipped = f"{tested.path.name} is a script, which a test cannot import"
        reason = SkipReason("script", tested.path.name)
    return replace(
        script,
        skipped=skipped,
        skip_reason=reason,
        import_stubs=tuple(sorted({name for each in plans for name in each.stubs})),
        modules=local,
        is_imported_first=plans[0].has_circle,
        search_path=tuple(Path(os.path.relpath(each, tested.root)).as_posix() for each in roots),
        django_settings=settings.name if settings else None,
        django_apps=()
        if settings
        else tuple({it: None for each in plans for it in each.django_apps}),
        hidden_modules=tuple(sorted({*optional_imports.accelerators(tested).values()})),
    )
