"""Which classes a test mocks. What does work is mocked, and what holds values is built for real."""

import ast
import re

from covanalyze.languages.python.library import effects
from covanalyze.languages.python.program import data_classes, names
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.program.outside_classes import OutsideClass
from covanalyze.languages.python.program.values import Foreign
from covanalyze.languages.python.semantics import safety
from covanalyze.languages.python.source.project import Module
from covanalyze.languages.python.syntax.scopes import parameters_of

_WORKER = re.compile(
    r"(Adapter|Api|API|Backend|Broker|Bus|Cache|Client|Configuration|Connection|Controller|Dao"
    r"|DAO|Database|Db|DB|Dispatcher|Engine|Gateway|Handler|Helper|Mailer|Manager|Notifier|Provider"
    r"|Publisher|Queue|Repo|Repository|Sender|Service|Session|Storage|Store|Strategy"
    r"|UnitOfWork|UseCase)(Impl)?$"
)


def is_named(cls: UserClass | OutsideClass, listed: frozenset[str]) -> bool:
    """Whether `--mock` or `--real` lists it, by its name or by the end of its dotted name."""
    dotted = cls.dotted if isinstance(cls, OutsideClass) else f"{cls.module.name}.{cls.name}"
    return any(f".{dotted}".endswith(f".{each}") for each in listed)


def holds_data(cls: UserClass) -> bool:
    is_plain = cls.is_enum or cls.is_tuple or cls.container or cls.exception_bases
    return bool(is_plain) or data_classes.holds_data(cls)


def is_harmless(cls: UserClass) -> bool:
    return cls.analysis(safety.is_harmless_class)


def _takes_collaborator(cls: UserClass, seen: frozenset[UserClass]) -> bool:
    constructor = cls.method("__init__")
    taken = (
        [each.annotation for each in parameters_of(constructor.node.args)] if constructor else []
    )
    for node in (it for each in taken if each for it in ast.walk(each)):
        found = names.static(node)
        if isinstance(found, ClassValue) and _does_work(found.cls, seen | {cls}):
            return True
        if isinstance(found, Foreign) and (
            _WORKER.search(found.dotted) or effects.is_outside_package(found.dotted)
        ):
            return True
    return False


def _does_work(cls: UserClass, seen: frozenset[UserClass] = frozenset()) -> bool:
    if cls in seen or holds_data(cls):
        return False
    if "typing.Protocol" in cls.outside_bases and cls.is_abstract:
        return True
    if _WORKER.search(cls.simple_name) and (
        cls.is_abstract or not is_harmless(cls) or _is_only_declared(cls)
    ):
        return True
    return len(seen) < 4 and _takes_collaborator(cls, seen)


def _is_only_declared(cls: UserClass) -> bool:
    """Whether it has a method that leaves its work to a subclass."""
    methods = filter(None, (cls.method(name) for name in cls.attribute_names()))
    return any(
        "NotImplementedError" in ast.unparse(each.node.body[-1])
        for each in methods
        if isinstance(each.node.body[-1], ast.Raise)
    )


def is_mocked(cls: UserClass, user: Module | None) -> bool:
    """`user` is the file under test. From another file, any service is a collaborator."""
    project = cls.module.project
    if is_named(cls, project.mocked) or is_named(cls, project.real):
        return is_named(cls, project.mocked)
    is_service = cls.module is not user and _WORKER.search(cls.simple_name) is not None
    return (is_service and not holds_data(cls)) or cls.analysis(_does_work)


def may_be_mocked(cls: UserClass, user: Module | None) -> bool:
    """Whether rows fall back on a mock, where no real instance will do."""
    if is_named(cls, cls.module.project.real) or holds_data(cls) or cls.module is user:
        return False
    return not is_harmless(cls)
