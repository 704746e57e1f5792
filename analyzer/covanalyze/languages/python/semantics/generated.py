"""What the methods that a decorator or a named tuple adds to a class do when they are called."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from covanalyze.ir.program import Class, Parameter
from covanalyze.languages.python import library
from covanalyze.languages.python.program.classes import UserClass, as_user_class
from covanalyze.languages.python.program.data_classes import (
    ORDERINGS,
    data_fields,
    defined_orderings,
    fields_of,
    is_only_for_init,
)
from covanalyze.languages.python.program.data_model import DataModels
from covanalyze.languages.python.program.hooks import MethodKind
from covanalyze.languages.python.program.routines import GeneratedRoutine, Routine
from covanalyze.languages.python.program.values import Readable
from covanalyze.languages.python.semantics import calls, objects
from covanalyze.languages.python.semantics.data_objects import default_of, plain_parameters
from covanalyze.languages.python.semantics.enum_members import members_of
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Unmodelled, Value


def _initializer(cls: UserClass) -> Routine:
    plain, fields = plain_parameters(cls), data_fields(cls)
    others = {name: default_of(each)[0] for name, each in fields.items() if not each.has("init")}
    made = {name: default for name, default in others.items() if default}

    def initialize(m: Machine, instance: Value, *values: Value) -> Value:
        given = dict(zip([*(each.name for each in plain), *made], values, strict=True))
        for name in fields_of(cls):
            if name in given:
                objects.set_attribute(m, instance, name, given[name], frozen_too=True)
        if cls.lookup("__post_init__"):
            passed = [given[name] for name, each in fields.items() if is_only_for_init(each)]
            calls.call_method(m, instance, "__post_init__", passed, {})
        return NULL

    hidden = [Parameter(f"${name}", role="keyword", default=each) for name, each in made.items()]
    return GeneratedRoutine(
        f"{cls.name}.__init__", initialize, [Parameter("$self"), *plain, *hidden]
    )


def _values(m: Machine, instance: Value, fields: Sequence[str]) -> Value:
    return library.new_tuple(m, *(objects.get_attribute(m, instance, name) for name in fields))


def _compare(cls: UserClass, symbol: str, m: Machine, a: Value, b: Value) -> Value:
    def one(a: Value, b: Value) -> Value:
        if any(
            library.kinds.is_opaque(each) or getattr(each, "external", False) for each in (a, b)
        ):
            raise Unmodelled(f"comparing a {cls.name}")
        if a.type.cls is not b.type.cls:
            return library.kinds.NOT_IMPLEMENTED
        fields = fields_of(cls, "compare")
        result: Value = library.comparison(symbol)(m, _values(m, a, fields), _values(m, b, fields))
        return result

    return m.split_all([a, b], one)


def _shown(cls: UserClass, m: Machine, instance: Value) -> Value:
    actual = instance.type.cls
    if actual is None or getattr(instance, "external", False):
        raise Unmodelled(f"repr of a {cls.name}")
    name = actual.name.rpartition(".")[2] if cls.is_tuple else actual.name
    if actual is cls and not cls.is_statement:
        name = str(getattr(cls.node.args[0], "value", name))
    parts = [library.constant(f"{name}(")]
    for index, field in enumerate(fields_of(cls, "repr")):
        value = objects.get_attribute(m, instance, field)
        parts += [
            library.constant(", " * bool(index) + f"{field}="),
            library.format_value(m, value, "r", None),
        ]
    return library.join_text(m, *parts, library.constant(")"))


def _derived_ordering(root: str, name: str, m: Machine, a: Value, b: Value) -> Value:
    """What `functools.total_ordering` makes of the one ordering that a class defines."""
    same_way, same_strictness = root[2] == name[2], root[3] == name[3]

    def from_result(result: Value) -> Value:
        if result is library.kinds.NOT_IMPLEMENTED:
            return result
        holds = library.kinds.term_of(library.truth(m, result))
        strict = root[3] == "t"
        if not same_way and not same_strictness:
            return m.branch(holds, lambda: library.constant(False), lambda: library.constant(True))
        equality = partial(library.comparison("==" if name[3] == "e" else "!="), m, a, b)
        decided = partial(library.constant, same_way == strict)
        return m.branch(holds, decided, equality) if strict else m.branch(holds, equality, decided)

    return m.split(calls.call_method(m, a, root, [b], {}), from_result)


class MemberGenerator:
    """Implements `program.hooks.GeneratedMembers`."""

    def __init__(self, data_models: DataModels) -> None:
        self.data_models = data_models

    def method(self, cls: Class, name: str, kind: MethodKind) -> Routine:
        cls = as_user_class(cls)
        if kind == "init":
            return _initializer(cls)
        model: Callable[..., Value]
        if kind == "repr":
            model = partial(_shown, cls)
        elif kind == "derived ordering":
            model = partial(_derived_ordering, defined_orderings(cls)[0], name)
        else:
            model = partial(_compare, cls, "==" if kind == "eq" else ORDERINGS[name])
        taken = ["self"] if kind == "repr" else ["self", "other"]
        return GeneratedRoutine(f"{cls.name}.{name}", model, [*map(Parameter, taken)])

    def enum_members(self, cls: Class) -> Mapping[str, Readable]:
        return members_of(as_user_class(cls))
