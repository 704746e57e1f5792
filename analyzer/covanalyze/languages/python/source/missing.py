"""The imports that the environment cannot satisfy: a package is not there, or cannot be read."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.languages.python.source.environment import is_standard
from covanalyze.languages.python.source.import_outline import ImportOutline

if TYPE_CHECKING:
    from covanalyze.languages.python.source.project import Module

# Code with one of these may make importable what the environment does not have.
_CHANGING_THE_SEARCH = re.compile(
    r"sys\.path\b|sys\.modules(\[.*\]\s*=(?!=)|\.setdefault|\.update)"
    r"|meta_path|addsitedir|install_as_"
)


class FailedImport(NamedTuple):
    """An import of `package`, at `file` and `line`. With no `error`, that is not installed."""

    package: str
    file: Path
    line: int
    error: InputError | None = None


def changes_the_search(text: str) -> bool:
    return _CHANGING_THE_SEARCH.search(text) is not None


def named_modules(statement: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, int]]:
    """The modules that the statement may load, each with its number of leading dots."""
    if isinstance(statement, ast.Import):
        yield from ((each.name, 0) for each in statement.names)
        return
    for name in ("", *(each.name for each in statement.names if each.name != "*")):
        yield ".".join(filter(None, [statement.module, name])), statement.level


def failure(module: "Module", dotted: str, file: Path, line: int) -> FailedImport | None:
    """For a name that no file of the project answers to. None unless the import surely fails."""
    environment, parts = module.environment, dotted.split(".")
    if environment is None or is_standard(dotted) or dotted.startswith("__"):
        return None
    if not environment.may_provide(parts[0]):
        is_the_projects = module.index.has_module(parts[0])  # on a path that the tests may add
        return None if is_the_projects else FailedImport(parts[0], file, line)
    is_in_namespace = False
    for name in (".".join(parts[:count]) for count in range(1, len(parts) + 1)):
        found = environment.locate(name)
        if found is None:  # a package with code of its own may supply a module by other means
            return FailedImport(name, file, line) if is_in_namespace else None
        is_in_namespace = not found.path.exists()
        has_source = found.path.suffix == ".py" and not is_in_namespace
        if has_source and (error := module.project.syntax_error(found.path)):
            return FailedImport(name, file, line, error)
    return None


def certain_failures(module: "Module", outline: ImportOutline) -> list[FailedImport]:
    """Those that end the module's own import: no `try`, `if` or function stands around them."""
    if module.environment is None:
        return []
    found, files = [], outline.loaded_for(module.path)
    for file in files:
        for statement in outline.file(file).node.body:
            is_import = isinstance(statement, ast.Import | ast.ImportFrom)
            for dotted, level in named_modules(statement) if is_import else ():
                if path := outline.locate(file, dotted, level):
                    files += [each for each in outline.loaded_for(path) if each not in files]
                elif not level and not outline.locate(file, dotted.partition(".")[0]):
                    found.append(failure(module, dotted, file, statement.lineno))
    failures = list(filter(None, found))
    texts = (outline.texts.get(each, "") for each in outline.files) if failures else ()
    return [] if any(map(changes_the_search, texts)) else failures


def own_failures(module: "Module") -> Iterator[FailedImport]:
    """Those of every import in the module's own file, whenever it runs."""
    imports = (it for it in ast.walk(module.tree) if isinstance(it, ast.Import | ast.ImportFrom))
    for statement in sorted(imports, key=lambda each: each.lineno) if module.environment else ():
        for dotted, level in named_modules(statement):
            top = dotted.partition(".")[0]
            if not (level or module.find(top) or module.is_private(top)):
                yield from filter(None, [failure(module, dotted, module.path, statement.lineno)])


def problem(error: InputError) -> str:
    """What is wrong with a dependency's file, and where, without this computer's folders."""
    place = ":".join(str(part) for part in (Path(error.file or "").name, error.line) if part)
    return f"{place}: {error.message}"
