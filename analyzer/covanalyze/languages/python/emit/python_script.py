"""A script, with what a pytest file needs to know in order to write it as a person would."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from covanalyze.languages.language import Script

# What `restore` has for the patches that `arrange` starts.
STOP_PATCHES = "mock.patch.stopall()"


class Fixture(NamedTuple):
    """A pytest fixture that can do some of a script's work. The script is whole without it.

    Its `name` follows from what it gives, and never from which other tests there are. That keeps an
    edit to one function from renaming anything in the tests of another. By `kind`, it gives:

    - receiver: the object under test. collaborator: a mock that it is built with.
    - maker: a patch through which the constructor gets a collaborator that it makes itself.
    - argument: a mock that the call takes. patch: a mock in place of a name of the project's.
    - builtin: what pytest's own fixture of that name does.
    """

    kind: Literal["receiver", "collaborator", "maker", "argument", "patch", "builtin"]
    name: str
    # Each statement or context that it takes over, with what the test has instead, if anything.
    replaces: tuple[tuple[str, str], ...]
    # What the script calls the thing that it gives.
    variable: str = ""
    body: tuple[str, ...] = ()
    # The fixtures that must be set up before it.
    needs: tuple[str, ...] = ()


class SkipReason(NamedTuple):
    """`skipped` in parts and without its line, for any language. `subject` is a module or a method.

    The import of the module is too `deep` to follow, `calls` the `detail`, or needs that package,
    which is `missing` or `unreadable`. The method may be `deleted` on import. A `script` cannot
    be imported at all.
    """

    kind: Literal["deep", "calls", "missing", "unreadable", "deleted", "script"]
    subject: str
    detail: str = ""


@dataclass(frozen=True)
class PythonScript(Script):
    fixtures: tuple[Fixture, ...] = ()
    # The patches that `arrange` starts, each in a statement `patch.start()`.
    started: tuple[str, ...] = ()
    # Whether `checks` would see something else once the patches have ended.
    checks_need_patches: bool = False
    # Whether the function has no `return` with a value, so that its `None` tells nothing.
    is_procedure: bool = False
    # Of a row with an unknown result: whether the call is known to return.
    returns_normally: bool = False
    skip_reason: SkipReason | None = None
