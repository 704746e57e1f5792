"""Making and copying instances of data classes."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Parameter
from covanalyze.languages.python import library
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.data_classes import DeclaredField, data_fields, fields_of
from covanalyze.languages.python.program.modules import program_of
from covanalyze.languages.python.program.routines import GeneratedRoutine, dict_of_names
from covanalyze.languages.python.semantics import calls, objects
from covanalyze.languages.python.source.project import module_of
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Ref, Tuple, Unmodelled, Value


def default_of(field: DeclaredField) -> tuple[ir.Expr | None, str]:
    """The expression that gives a field its default, and that expression's text."""
    if factory := field.options.get("default_factory"):
        callee = program_of(module_of(factory)).lowering.expression(factory)
        made = ir.Op(lambda m, value: calls.call(m, value, (), {}), (callee,), 0)
        return made, f"{ast.unparse(factory)}()"
    if field.default is None:
        return None, ""
    globals_ = program_of(module_of(field.default)).globals
    return globals_.default(field.default), ast.unparse(field.default)


def plain_parameters(cls: UserClass) -> list[Parameter]:
    taken = [(name, field) for name, field in data_fields(cls).items() if field.has("init")]
    return [
        Parameter(
            name,
            role="keyword" if field.keyword_only else "positional",
            default=default,
            default_text=text,
        )
        for name, field in sorted(taken, key=lambda pair: pair[1].keyword_only)
        for default, text in [default_of(field)]
    ]


def parameters(cls: UserClass) -> list[Parameter]:
    return [replace(each, type=cls.field_type(each.name)) for each in plain_parameters(cls)]


def new_tuple(
    m: Machine, cls: UserClass, args: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    if cls.tuple_constructor is None:
        cls.tuple_constructor = GeneratedRoutine(cls.name, library.new_tuple, plain_parameters(cls))
    return Tuple(Items.of(cls.tuple_constructor.bind(m, args, keywords, {})), cls.type)


def replaced(m: Machine, instance: Value, changes: Mapping[str, Value]) -> Value:
    """`dataclasses.replace`, and a named tuple's `_replace`."""
    cls = instance.type.cls
    if not isinstance(cls, UserClass) or (isinstance(instance, Ref) and instance.external):
        raise Unmodelled("replace")
    fields = fields_of(cls, "init")
    if not fields or not changes.keys() <= set(fields) or len(fields) < len(plain_parameters(cls)):
        raise Unmodelled("replace")
    kept = {
        name: objects.get_attribute(m, instance, name) for name in fields if name not in changes
    }
    return calls.call(m, cls.value, (), {**kept, **changes})


def as_dict(m: Machine, instance: Value, cls: UserClass) -> Value:
    held = {name: objects.get_attribute(m, instance, name) for name in fields_of(cls)}
    return dict_of_names(m, held)
