"""What a report tells the user about the dependencies of one file."""

from collections.abc import Iterator

from covanalyze.base.notices import Notice
from covanalyze.languages.python.source import missing
from covanalyze.languages.python.source.project import Module


def about_dependencies(module: Module) -> Iterator[Notice]:
    """One for each package that is missing or broken. Ask once the module has been analysed, since
    a file deep inside a package is read only if something needs it."""
    if module.environment is None:
        return
    failed: dict[str, missing.FailedImport] = {}
    certain = module.import_plan.failures
    for each in (*certain, *missing.own_failures(module)):
        failed.setdefault(each.package, each)
    for name, error in module.project.unreadable.items():
        failed.setdefault(name, missing.FailedImport(name, module.path, 0, error))
    for each in failed.values():
        kind = ("unreadable" if each.error else "missing") + "_needed" * (each in certain)
        details: dict[str, str | int] = {
            "package": each.package,
            "environment": module.environment.folder.name,
            "problem": missing.problem(each.error) if each.error else "",
        }
        yield Notice("dependencies", kind, details, each.line or None, str(each.file))
