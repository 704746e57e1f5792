"""Making an exception by its name, as the evaluator and stubs do."""

import ast

from covanalyze.languages.python import library
from covanalyze.languages.python.program import foreign_names, names, outside_classes
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.program.outside_classes import OutsideClass, outside_class
from covanalyze.languages.python.semantics import foreign, instances
from covanalyze.languages.python.source.project import Module, module_of, per_module
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import TRUE, Ref, Str, Value

# Exceptions of the standard library whose constructors take arguments, and keep them as fields.
_EXAMPLES: dict[str, tuple[int | str, ...]] = {
    "json.JSONDecodeError": ("Expecting value", "", 0),
    "subprocess.CalledProcessError": (1, "command"),
    "subprocess.TimeoutExpired": ("command", 1),
    "urllib.error.URLError": ("unreachable",),
}


@per_module
def _looked_into(module: Module) -> list[outside_classes.Ancestor]:
    """The classes whose handlers read a field of the exception. Rows then choose its value."""
    found: list[ast.expr] = []
    for handler in ast.walk(module.tree):
        if isinstance(handler, ast.ExceptHandler) and handler.name and handler.type:
            reads = (it for it in ast.walk(handler) if isinstance(it, ast.Attribute))
            own = (it.attr for it in reads if getattr(it.value, "id", None) == handler.name)
            if not all(hasattr(BaseException, name) for name in own):
                found += getattr(handler.type, "elts", [handler.type])
    dotted = map(foreign_names.dotted_path, found)
    uses = foreign_names.class_uses(module)
    return [outside_class(module, name).identity for name in dotted if name in uses]


def example_of(cls: UserClass | OutsideClass | type) -> tuple[int | str, ...] | None:
    """The arguments with which a test makes the exception that a stub raises.

    None if no call is known to work. The test then skips the constructor.
    """
    if isinstance(cls, OutsideClass):
        if cls.identity in _looked_into(cls.home):
            return None
        if cls.facts and cls.facts.parameters:
            return tuple(cls.facts.example)
        return () if foreign.has_plain_constructor(cls) else None
    if isinstance(cls, UserClass):
        is_custom = any(map(cls.method, ("__init__", "__new__", "__str__")))
        is_plain = cls.is_understood and not is_custom and len(cls.exception_bases) == 1
        return example_of(cls.exception_bases[0]) if is_plain else None
    if (name := library.kinds.name_of(cls)) in _EXAMPLES:
        return _EXAMPLES[name]
    is_plain = cls.__module__ == "builtins" and not issubclass(
        cls, UnicodeError | BaseExceptionGroup
    )
    return () if is_plain else None


class Exceptions:
    """The standard library's classes have their dotted names. Any other is `Class@module`."""

    def __init__(self) -> None:
        self._classes: dict[str, UserClass | OutsideClass] = {}

    def _name(self, cls: UserClass | OutsideClass) -> str:
        home = cls.module.name if isinstance(cls, UserClass) else cls.dotted
        self._classes.setdefault(name := f"{cls.name}@{home}", cls)
        return name

    def learn(self, module: Module, name: str) -> bool:
        """Finds the class by its name alone. False if there is none."""
        simple, _, home = name.partition("@")
        if home and name not in self._classes:
            owner = module if home == module.name else module.find(home)
            found = names.global_meaning(owner, simple) if owner else None
            if isinstance(found, ClassValue):
                self._name(found.cls)
            elif owner is None and not module.find(home.partition(".")[0]):
                self._name(outside_class(module, home))
        return not home or name in self._classes

    def named(self, name: str) -> UserClass | OutsideClass | type:
        return self._classes.get(name) or library.exception_class(name) or Exception

    def caught_by(self, node: ast.expr | None) -> list[str]:
        """The exceptions that a stub can raise for a handler.

        "?" is among them if the handler may catch anything, as far as a proof can tell.
        """
        if isinstance(node, ast.Tuple):
            return [name for each in node.elts for name in self.caught_by(each)]
        found = names.static(node)
        if isinstance(found, ClassValue):
            is_known = found.cls.exception_bases and found.cls.is_understood
            return [self._name(found.cls), *([] if is_known else ["?"])]
        name = foreign_names.dotted_path(node) if node else "Exception"
        if node is None or (name and library.exception_class(name)):
            return [name]
        owner = names.class_named(getattr(node, "value", None))
        if owner and (nested := outside_classes.nested_exception(owner, getattr(node, "attr", ""))):
            return [self._name(nested), "?"]
        is_named = name in foreign_names.class_uses(module_of(node))
        return [self._name(outside_class(module_of(node), name)), "?"] if is_named else ["?"]

    def new(self, m: Machine, name: str, message: Str | str | None) -> Value:
        cls = self._classes.get(name)
        if cls is None:
            is_from_stub = any(each.type.kind == "raise" for each in m.operands)
            if is_from_stub and (given := example_of(real := self.named(name))) is not None:
                assert isinstance(real, type)
                if given:
                    held = {**vars(error := real(*given)), "$message": str(error)}
                    fields = {key: library.constant(value) for key, value in held.items()}
                    return m.allocate(library.kinds.type_for(real, "object"), Fields(fields))
                return library.call(m, library.namespace.named_class(real), (), {})
            return library.exception(m, name, message)
        example = example_of(cls)
        if isinstance(cls, OutsideClass):
            if example is None:
                text = {} if cls.facts and cls.facts.made_by else {"$message": library.constant("")}
                return m.allocate(cls.type, Fields({foreign.UNBUILT: TRUE, **text}))
            return foreign.instantiate(m, cls, [*map(library.constant, example)], {})
        made = instances.unbuilt(m, cls)
        if example is not None and isinstance(made, Ref):
            m.write(made, Fields(library.exception_fields(m, cls.exception_bases[0], ())))
        return made
