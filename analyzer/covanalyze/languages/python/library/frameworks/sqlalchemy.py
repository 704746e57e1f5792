"""SQLAlchemy. A statement is only a description: the session that runs it is the collaborator."""

from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.syntax.words import words

_CORE = words(
    "and_ asc between bindparam case cast column delete desc distinct exists extract false func "
    "insert literal literal_column not_ null or_ select table text true tuple_ union union_all "
    "update"
)
_LOADERS = words("aliased contains_eager defer joinedload load_only selectinload subqueryload")
_COLUMN_PARTS = words(
    "BigInteger Boolean Column Date DateTime Enum Float ForeignKey Index Integer JSON Numeric "
    "String Text UniqueConstraint"
)

for _module in ("sqlalchemy", "sqlalchemy.sql", "sqlalchemy.future", "sqlmodel"):
    facts.EXPRESSIONS |= {f"{_module}.{name}" for name in _CORE}
facts.EXPRESSIONS |= {f"sqlalchemy.orm.{name}" for name in _LOADERS} | {"sqlmodel.col"}
facts.EXPRESSIONS.add("sqlalchemy.Table")
facts.OPERANDS |= dict.fromkeys(
    [
        *words("and_ cast delete filter having insert join not_ options or_ select update where"),
        *_LOADERS,
    ],
    "expressions",
)
facts.OPERANDS |= dict.fromkeys(words("asc desc group_by order_by"), "text")
facts.OPERANDS |= dict.fromkeys(words("in_ not_in notin_"), "collection")
facts.OPERANDS |= dict.fromkeys(words("limit offset"), "number")
facts.OPERANDS |= dict.fromkeys(words("label text"), "text")
facts.hierarchy(
    "sqlalchemy.exc",
    {
        "Exception": "SQLAlchemyError",
        "SQLAlchemyError": "ArgumentError InvalidRequestError StatementError TimeoutError",
        "InvalidRequestError": "MultipleResultsFound NoResultFound PendingRollbackError",
        "StatementError": "DBAPIError",
        "DBAPIError": "DatabaseError InterfaceError",
        "DatabaseError": "DataError IntegrityError InternalError OperationalError ProgrammingError",
    },
    "sqlalchemy.orm.exc",
)
facts.DECLARING |= {
    f"sqlalchemy.orm.{name}" for name in words("DeclarativeBase mapped_column relationship")
} | {f"sqlalchemy.{name}" for name in _COLUMN_PARTS}
