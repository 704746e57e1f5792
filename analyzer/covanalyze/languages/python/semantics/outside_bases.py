"""In rows: instances of a class that extends one from outside the project.

That base's code is not followed. What an instance inherits from it is a given, which the test
patches, and its constructor is a stub.
"""

import ast
import inspect
import re
from collections.abc import Mapping, Sequence
from functools import partial

from covanalyze.ir.data import Given
from covanalyze.languages.python import library
from covanalyze.languages.python.program import names, outside_classes
from covanalyze.languages.python.program.classes import ClassMember, FromOutside, UserClass
from covanalyze.languages.python.program.outside_classes import outside_class
from covanalyze.languages.python.program.types import CELL, COLLABORATOR
from covanalyze.languages.python.semantics import foreign, patches, stubs
from covanalyze.languages.python.syntax.scopes import parent
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, TRUE, Mock, Ref, Unmodelled, Value

# The field that marks an instance on which some constructor has not run.
PARTLY_BUILT = "$partly built"
# The key in `Machine.variables` that is set once a row has used the real `super`.
_REAL_SUPER = "real super"
# Their instances need what their own constructors set up.
_NEED_THEIR_CONSTRUCTOR = (
    "django.db.models.Model",
    "pydantic",
    "sqlalchemy",
    "sqlmodel",
    "torch",
    "typing.Typed",
)
# The flag of a class, such as `str`, whose attributes cannot be patched.
_IMMUTABLE = 1 << 8


def may_skip_constructor(cls: UserClass) -> bool:
    """Whether `__new__` alone gives an instance whose attributes can be assigned."""
    if (
        cls.is_abstract
        or cls.container
        or cls.is_enum
        or cls.data_model
        or cls.method("__new__")
        or cls.method("__del__")
    ):
        return False
    if any(base.startswith(_NEED_THEIR_CONSTRUCTOR) for base in cls.outside_bases):
        return False
    if cls.is_understood:
        return True
    defined: set[str] = set()
    for each in outside_classes.ancestors(cls):
        if isinstance(each, UserClass):
            methods = (each.method(name) for name in each.variables.keys() - defined)
            if any(it and it.has_decorator("abc.abstractmethod") for it in methods):
                return False
            if each.module.is_dependency and {"__del__", "__setattr__"} & each.variables.keys():
                return False
            defined |= each.variables.keys()
        elif isinstance(each, type):
            is_value = each.__flags__ & _IMMUTABLE and not issubclass(each, BaseException)
            if (is_value and each is not object and each.__module__ != "typing") or getattr(
                each, "__abstractmethods__", set()
            ) - defined:
                return False
            defined |= vars(each).keys()
    return not (has_own_new(cls) and outside_classes.is_exception(cls))


def has_own_new(cls: UserClass) -> bool:
    """Whether a base from outside has a `__new__`, which may give any object, as in WTForms."""
    bodies = (each for each in outside_classes.ancestors(cls) if isinstance(each, UserClass))
    return any("__new__" in each.variables for each in bodies if each not in cls.lineage)


def base_member(cls: UserClass, name: str) -> UserClass | type | bool:
    """The class from outside that has this attribute. Else whether one that is not seen may."""
    known = outside_classes.ancestors(cls)
    for each in known:
        if isinstance(each, UserClass) and each not in cls.lineage and name in each.variables:
            return each
        if isinstance(each, type) and each is not object and name in vars(each):
            return each
    return any(isinstance(each, str) for each in known)


def lookup(
    m: Machine, cls: UserClass, name: str, after: UserClass | None = None
) -> ClassMember | None:
    """As `UserClass.lookup`. Rows go on past a base whose source shows that it has no such name."""
    try:
        return cls.lookup(name, after)
    except FromOutside as error:
        if not patches.is_for_a_row(m) or error.base == "?" or base_member(cls, name):
            raise
        later = cls.lineage[cls.lineage.index(after) + 1 if after else 0 :]
        owner = next((each for each in later if name in each.variables), None)
        if owner is None and not name.startswith("__"):
            raise  # a constructor or a metaclass may set it
        return owner.lookup(name) if owner else None


def is_assignable(cls: UserClass, name: str) -> bool:
    """Whether no base from outside has a property or the like of that name."""
    owner = base_member(cls, name)
    if isinstance(owner, UserClass):
        method, bindings = owner.method(name), owner.variables[name].bindings
        if method:
            return method.kind in ("method", "class", "static") and not method.wrappers
        return not any(isinstance(getattr(parent(it), "value", None), ast.Call) for it in bindings)
    if isinstance(owner, type):
        return not inspect.isdatadescriptor(vars(owner)[name])
    return not owner


def _initialize(
    base: outside_classes.OutsideClass,
    instance: Ref,
    m: Machine,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
) -> Value:
    known = {**m.read(instance, Fields).known, **foreign.fields_for(m, base, args, keywords)}
    cls = instance.type.cls
    if isinstance(cls, UserClass) and cls.method("__str__"):
        known.pop("$message", None)
    m.write(instance, Fields(known))
    return NULL


def of_base(m: Machine, error: FromOutside, instance: Value | None, node: ast.AST | None) -> Value:
    """`super().name` or an inherited constructor, which only the base from outside can have."""
    cls, name = error.cls, error.name
    if error.base == "?" or not patches.is_for_a_row(m):
        raise error
    home = next(each for each in reversed(cls.lineage) if error.base in each.outside_bases).module
    later = cls.outside_bases[cls.outside_bases.index(error.base) :]
    bases = [outside_class(home, each) for each in later if each != "?"]
    may_have = (
        it for it in bases if "?" in it.ancestors or outside_classes.has_member(it.ancestors, name)
    )
    base = next(may_have, bases[0])
    if name == "__init__" and isinstance(instance, Ref):
        if outside_classes.is_exception(cls):
            return library.calls.LibraryClosure(partial(_initialize, base, instance), instance)
        m.set_field(instance, PARTLY_BUILT, TRUE)
    real = library.namespace.real_object(base.dotted)
    if (isinstance(real, type) and real.__flags__ & _IMMUTABLE) or name == "__new__":
        raise Unmodelled(f"{error.base}.{name}")
    return patches.patched_member(m, base, name, node)


def of_missing_base(m: Machine, after: UserClass, cls: UserClass, name: str) -> Value | None:
    """The mock that `super()` gives in a mixin, whose next base only its users choose.

    The test patches `super` in the whole module, so the row may use no base that is there.
    """
    home = after.module
    if not (m.supplier and patches.is_for_a_row(m) and home is stubs.file_under_test(m)):
        return None
    later = cls.lineage[cls.lineage.index(after) + 1 :]
    is_there = hasattr(object, name) or any(name in each.variables for each in later)
    is_there |= any(
        not each.startswith(("abc.", "object", "typing.Generic")) for each in cls.outside_bases
    )
    if is_there or not cls.is_understood or cls.data_model:
        if m.supplier.stubs("super"):
            raise Unmodelled(f"super().{name}")
        m.variables[_REAL_SUPER] = Ref(CELL, -1, Fields({}))
        return None
    if _REAL_SUPER in m.variables or not re.search("Mixin|Base", after.name):
        raise Unmodelled(f"super().{name}")
    stub = stubs.Stub("value", f"{home.name}.super", may_be_missing=True)
    patched = m.supplier.given(m, Given("super", "stub", COLLABORATOR, stub))
    if not isinstance(patched, Mock):
        raise Unmodelled(f"super().{name}")
    return stubs.call(m, "super", stubs.Stub("call", patched.path), (), {}, COLLABORATOR, False)


def has_own_way_of_calling(cls: UserClass) -> bool:
    """Whether a metaclass in sight has a `__call__`, which may look at anything in the class."""
    bodies = (each for each in outside_classes.ancestors(cls) if isinstance(each, UserClass))
    metaclasses = (names.class_named(each.keywords.get("metaclass")) for each in bodies)
    return any(
        each and any("__call__" in it.variables for it in each.lineage) for each in metaclasses
    )
