"""Which classes do work and so are mocked, which hold data, and what a framework injects.

Annotations are known by their simple names, which Spring, Jakarta, Guice and their kin share.
"""

import re
from collections.abc import Set

from covanalyze.languages.java.library import effects
from covanalyze.languages.java.program import visibility
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.compiled import CompiledClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.library_uses import is_plain
from covanalyze.languages.java.source import annotations
from covanalyze.languages.java.syntax.tree import Syntax

_COMPONENTS = frozenset(
    """Component Service Repository Controller RestController Configuration ControllerAdvice
    RestControllerAdvice Named Singleton ApplicationScoped RequestScoped SessionScoped Dependent
    Stateless Stateful MessageDriven Mapper FeignClient Dao""".split()  # noqa: SIM905
)
_INJECTED = frozenset(
    """Autowired Inject Resource EJB PersistenceContext PersistenceUnit Context
    RestClient""".split()  # noqa: SIM905
)
# A field with one of these gets a value from the configuration.
_CONFIGURED = frozenset({"Value", "ConfigProperty"})
_STORED = frozenset({"Entity", "Embeddable", "MappedSuperclass", "Document", "Table"})
_DATA = _STORED | {"ConfigurationProperties", "Data", "Value", "Builder"}
_WORKERS = re.compile(
    r"\w(Service|Repository|Dao|DAO|Gateway|Template|Facade|Publisher|Sender|Executor|Scheduler"
    r"|Connection|DataSource|Manager|Client|Mapper|Controller)(Impl)?$"
)
_HOLDERS = (
    *("java.lang.Throwable", "java.lang.Record", "java.util.Map", "java.util.Collection"),
    "org.springframework.http.HttpEntity",
)
_SETTER = re.compile(r"set[A-Z]")
_ASKS_LEVEL = re.compile(r"\.is(\w+Enabled|Loggable)\(")


def _marks(declaration: Syntax) -> set[str]:
    return {each[1:] for each in declaration.modifiers if each[0] == "@"}


def _marks_of(cls: UserClass) -> Set[str]:
    if isinstance(cls, CompiledClass):
        return {each.rpartition(".")[2] for each in cls.file.annotations}
    return _marks(cls.node) if cls.node.get("name") else set()


def _is_named(cls: UserClass, names: Set[str]) -> bool:
    return any(f".{cls.qualified}".endswith(f".{each}") for each in names)


def is_always_mocked(cls: UserClass) -> bool:
    return _is_named(cls, cls.unit.program.settings.mocked)


def is_kept_real(cls: UserClass) -> bool:
    return _is_named(cls, cls.unit.program.settings.real)


def is_tested(cls: UserClass) -> bool:
    """Whether it stands in the file under test."""
    return cls.unit is cls.unit.program.tested


def tested_package(cls: UserClass) -> str:
    return (cls.unit.program.tested or cls.unit).package


def can_be_mocked(cls: UserClass) -> bool:
    if cls.enum or cls.kind == "record" or "sealed" in cls.modifiers or is_kept_real(cls):
        return False
    is_error = "java.lang.Throwable" in cls.ancestors
    return not is_error and visibility.can_name(cls, tested_package(cls))


def is_configured(field: UserField) -> bool:
    return bool(_marks(field.declaration) & _CONFIGURED)


def is_injected(field: UserField) -> bool:
    """Whether a framework fills it in, directly or through its setter."""
    if field.static or field.final:
        return False
    setters = field.owner.by_name.get(f"set{field.name[:1].upper()}{field.name[1:]}", ())
    marked = (_marks(node) for node in (field.declaration, *(each.node for each in setters)))
    return any(each & (_INJECTED | _CONFIGURED) for each in marked)


def is_always_set(field: UserField) -> bool:
    """Whether each row sets it: it is injected, or is a logger whose level the code asks for."""
    is_logger = not field.static and effects.LOGGERS.fullmatch(field.declared.name)
    tested = field.owner.unit.program.tested
    texts = (field.owner.node.text, tested.text if tested else "")
    return bool(is_logger and any(map(_ASKS_LEVEL.search, texts))) or is_injected(field)


def configured_default(declaration: Syntax, cls: UserClass) -> str | None:
    """What `@Value("${limit:100}")` falls back on."""
    for each in annotations.on(declaration, cls.unit):
        written = each.arguments.get("value")
        if written and (found := re.fullmatch(r'"\$\{[^:{}]+:([^{}\\]*)\}"', written.text)):
            return found[1]
    return None


def may_be_absent(declaration: Syntax, name: str, cls: UserClass) -> bool:
    """Whether the code allows for what is injected under this name to be null."""
    listed = declaration.child("modifiers")
    if listed and re.search(r"required\s*=\s*false|@Nullable\b", listed.text):
        return True
    name = re.escape(name)
    tests = (
        rf"\b{name}\s*[!=]=\s*null|null\s*[!=]=\s*(this\.)?{name}\b|[nN]ull(able)?\(\s*{name}\s*\)"
    )
    return bool(re.search(tests, cls.unit.text))


def is_component(cls: UserClass) -> bool:
    """Whether a container makes its instances."""
    if _marks_of(cls) & _COMPONENTS:
        return "ConfigurationProperties" not in _marks_of(cls)
    return not cls.compiled and any(_marks(each) & _INJECTED for each in cls.declarations)


def is_injecting(constructor: UserMethod) -> bool:
    """Whether it is the one that a container calls."""
    others = constructor.owner.constructors
    marked = [each for each in others if _marks(each.node) & _INJECTED]
    return constructor in marked if marked else len(others) == 1 and is_component(constructor.owner)


def finishes_set_up(method: UserMethod) -> bool:
    """Whether a container calls it once all is injected."""
    named = method.simple == "afterPropertiesSet" or "PostConstruct" in _marks(method.node)
    return named and not method.formals


def is_stored(cls: UserClass) -> bool:
    """Whether a persistence framework fills in its fields."""
    return any(_marks_of(each) & _STORED for each in cls.superclasses)


def is_declared_data(cls: UserClass) -> bool:
    return cls.kind in ("enum", "record") or bool(_marks_of(cls) & _DATA)


def has_setters(cls: UserClass) -> bool:
    names = (name for each in cls.superclasses for name in each.by_name)
    return any(map(_SETTER.match, names))


def _holds_data(cls: UserClass) -> bool:
    """For a dependency's class: a bean, a value, an exception or a collection."""
    if any(name in cls.ancestors for name in _HOLDERS):
        return True
    fields = cls.instance_fields.values()
    is_open = has_setters(cls) or any("public" in it.modifiers and not it.final for it in fields)
    if is_open and any(not it.formals for it in cls.constructors if not it.private):
        return True
    equals = (it for each in cls.superclasses for it in each.by_name.get("equals", ()))
    makers = (it for it in cls.own_methods if it.result.cls is cls and not it.has_receiver)
    return any(len(each.formals) == 1 for each in equals) and any(map(_is_easy, makers))


def _is_easy(factory: UserMethod) -> bool:
    """Whether it is public, and takes a few plain values."""
    taken = factory.formal_types
    return "public" in factory.modifiers and len(taken) <= 3 and all(map(is_plain, taken))


def is_collaborator(cls: UserClass) -> bool:
    """Whether rows pass a mock for it, and never a real one."""
    if not can_be_mocked(cls):
        return False
    if is_always_mocked(cls) or is_component(cls):
        return True
    if is_declared_data(cls):
        return False
    is_worker = bool(_WORKERS.search(cls.simple))
    if not cls.compiled:
        return is_worker and cls.kind == "interface" and not is_tested(cls)
    return cls.abstract or is_worker or not _holds_data(cls)


def is_likely_collaborator(cls: UserClass) -> bool:
    """Whether rows try a mock for it first."""
    if is_tested(cls) or is_declared_data(cls) or not can_be_mocked(cls):
        return False
    return cls.kind == "interface" or bool(_WORKERS.search(cls.simple))
