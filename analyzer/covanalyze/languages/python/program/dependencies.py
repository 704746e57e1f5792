"""What a name from outside the project denotes in the installed sources, which are only read.

`names.static` leaves such a name `Foreign`, since frameworks are recognised by their names. Whoever
needs more than the name asks here. Only the files that the look-up passes through are parsed.
"""

from covanalyze.languages.python import library
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.modules import module_value
from covanalyze.languages.python.program.names import Meaning
from covanalyze.languages.python.program.values import DeclaredVariable, Foreign
from covanalyze.languages.python.source.environment import is_standard
from covanalyze.languages.python.source.project import Module, per_module
from covanalyze.symbolic.values import Value


def is_installed(module: Module, dotted: str) -> bool | None:
    """Whether the top-level package of this name is there. None if no environment was found."""
    if is_standard(dotted):
        return True
    environment = module.environment
    return environment.may_provide(dotted.partition(".")[0]) if environment else None


@per_module
def _declarations(module: Module) -> dict[str, Meaning]:
    return {}


def declaration(module: Module, dotted: str) -> Meaning:
    """What the dotted name denotes, where `module` imports it. None if that is not known.

    It is never `Foreign`: a name that one package takes from another is followed there. The
    standard library is read too, where `library/` does not know the module.
    """
    known = _declarations(module)
    if dotted not in known:
        known[dotted] = None  # packages may take a name from one another in a circle
        try:
            known[dotted] = _look_up(module, dotted.split("."))
        except RecursionError:
            known[dotted] = None
    return known[dotted]


def _look_up(module: Module, parts: list[str]) -> Meaning:
    """Starts in the innermost module that the name shows, so the packages around it stay unread.

    The last part is always looked up as a member, as `from package import name` does.
    """
    for count in range(max(len(parts) - 1, 1), 0, -1):
        found = _module(module, ".".join(parts[:count]))
        for name in parts[count:]:
            found = _followed(module, _member(module, found, name))
        if found is not None:
            return found
    return None


def _is_only_named(found: Meaning) -> bool:
    """Whether it is in the standard library, and `library/` knows no more than that."""
    return isinstance(found, library.kinds.Named) and found.real is library.kinds.MISSING


def _module(module: Module, dotted: str) -> Meaning:
    known = library.module(dotted)
    if known and not _is_only_named(known):
        return known
    found = module.project.installed(dotted, module)
    return module_value(found) if found else None


def _member(module: Module, owner: Meaning, name: str) -> Meaning:
    found = names.member(owner, name)
    package = library.dotted_name(owner) if isinstance(owner, Value) else None
    if found is None and package:  # such as `http.server`, of which `library/` knows only `http`
        return _module(module, f"{package}.{name}")
    return found


def _followed(module: Module, found: Meaning) -> Meaning:
    if isinstance(found, DeclaredVariable):
        return _followed(module, alias) if (alias := names.aliased(found)) else found
    if isinstance(found, Foreign):
        return None if found.is_private else declaration(module, found.dotted)
    if isinstance(found, Value) and _is_only_named(found):
        return declaration(module, library.dotted_name(found) or "")
    return found
