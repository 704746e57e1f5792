"""A call with an outside effect, as the effect table hands it to the front end."""

from typing import NamedTuple

from covanalyze.ir.types import Type
from covanalyze.languages.python.library.catalog import names


class Effect(NamedTuple):
    """A call that rows stub. `returns` is None if it gives nothing. One of kind "code" names a
    class, and `ANY` leaves the guess to the caller."""

    name: str
    returns: Type | None

    @property
    def follows_arguments(self) -> bool:
        """Whether `returns` holds only for arguments that are texts: bytes give bytes."""
        return self.name in _FOLLOWING


_FOLLOWING = names(
    {
        "gettext": "dgettext gettext ngettext pgettext",
        "glob": "glob",
        "os": "listdir readlink",
        "os.path": "abspath expanduser expandvars realpath relpath",
        "random": "triangular uniform",
        "shutil": "copy copy2 copyfile copytree move which",
        "tempfile": "mkdtemp",
    }
)
