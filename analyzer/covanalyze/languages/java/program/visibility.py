"""Which of the project's classes and members a test may name."""

from covanalyze.languages.java.program.classes import UserClass


def is_visible(modifiers: frozenset[str], owner: UserClass, package: str) -> bool:
    """Whether a test in `package` may name this member of `owner`."""
    allowed = "public" in modifiers or ("private" not in modifiers and _is_in(owner, package))
    return allowed and can_name(owner, package)


def can_name(cls: UserClass, package: str) -> bool:
    if cls.site or cls.base:
        return False
    if cls.outer:
        return is_visible(cls.modifiers, cls.outer, package)
    return "public" in cls.modifiers or _is_in(cls, package)


def _is_in(cls: UserClass, package: str) -> bool:
    """A jar may seal its packages."""
    return cls.package == package and not cls.is_library
