"""SQLAlchemy. A statement is only a description: the session that runs it is the collaborator."""

from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.syntax.words import words

_CORE = words(
    "and_ asc between bindparam case cast column delete desc distinct exists extract false func "
    "insert literal literal_column not_ null or_ select table text true tuple_ union union_all "
    "update"
)
_LOADERS = words("aliased contains_eager defer joinedload load_only selectinload subqueryload")

for _module in ("sqlalchemy", "sqlalchemy.sql", "sqlalchemy.future", "sqlmodel"):
    facts.EXPRESSIONS |= {f"{_module}.{name}" for name in _CORE}
facts.EXPRESSIONS |= {f"sqlalchemy.orm.{name}" for name in _LOADERS} | {"sqlmodel.col"}
