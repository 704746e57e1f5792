"""Making an enum's members from the assignments in its body."""

import ast
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function
from covanalyze.languages.python import library
from covanalyze.languages.python.globals import constants
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.enum_classes import has_labels, is_flag, mixed_in
from covanalyze.languages.python.program.modules import program_of
from covanalyze.languages.python.program.routines import Computed
from covanalyze.languages.python.program.values import Readable
from covanalyze.languages.python.semantics import calls
from covanalyze.languages.python.syntax.scopes import opened_by, parent
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Tuple, Unmodelled, Value

_NOT_LITERAL = object()


class EnumMember(Readable):
    """`display` is the `label` of one of Django's choices, if no translation can change that."""

    def __init__(
        self, cls: UserClass, name: str, node: ast.expr, literal: Any, display: str | None
    ) -> None:
        self.cls, self.simple_name, self.node, self.literal = cls, name, node, literal
        self.display = display
        self.name = f"{cls.name}.{name}"
        self.scope = opened_by(cls.node)
        self._is_being_judged = False

    def _make(self, m: Machine, value: Value) -> Value:
        cls, base = self.cls, mixed_in(self.cls)
        custom = cls.method("__new__") or cls.method("_generate_next_value_")
        if custom or not cls.is_understood or (base and value.type.name != base):
            raise Unmodelled(self.name)
        known = {"$name": library.constant(self.simple_name), "$value": value}
        known |= {} if self.display is None else {"label": library.constant(self.display)}
        member = m.allocate(cls.type, Fields(known))
        if initializer := cls.method("__init__"):
            args = value.items.slots if isinstance(value, Tuple) else [value]
            calls.call(m, initializer.value, [member, *args], {})
        return member

    @cached_property
    def constant(self) -> bool:
        plain = isinstance(self.literal, int | float | str | bytes | None)
        if plain and not self.cls.method("__init__"):
            return True
        if self._is_being_judged:
            return False
        self._is_being_judged = True
        try:
            return constants.gives_fixed_value(self.cls.module, self.initializer)
        finally:
            self._is_being_judged = False

    @cached_property
    def initializer(self) -> Function:
        lowering = program_of(self.cls.module).lowering

        def lowered() -> ir.Expr:
            if self.literal is _NOT_LITERAL or isinstance(self.literal, list | dict | set | tuple):
                return ir.Op(self._make, (lowering.expression(self.node),), 0)
            return ir.Op(self._make, (ir.Const(library.constant(self.literal)),), 0)

        return Computed(self.name, lowered)


def _literal(cls: UserClass, name: str, node: ast.expr, earlier: Sequence[Any]) -> Any:
    if isinstance(node, ast.Call) and names.dotted(node.func) == "enum.auto":
        if "enum.StrEnum" in cls.outside_bases:
            return name.lower()
        if has_labels(cls) and mixed_in(cls) == "str":
            return name
        if not all(type(each) is int for each in earlier):
            return _NOT_LITERAL
        last = max(earlier, default=0)
        return 1 << last.bit_length() if is_flag(cls) else last + 1
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return _NOT_LITERAL


def _without_label(name: str, node: ast.expr) -> tuple[ast.expr, str | None]:
    """The value and the label of `DRAFT = "draft", "Draft"`."""
    if not isinstance(node, ast.Tuple) or len(node.elts) != 2:
        return node, name.replace("_", " ").title()
    value, label = node.elts
    if isinstance(label, ast.Call):  # taken for a translation
        return value, None
    is_text = isinstance(label, ast.Constant) and isinstance(label.value, str)
    return (value, getattr(label, "value", None)) if is_text else (node, None)


def members_of(cls: UserClass) -> dict[str, EnumMember]:
    """An alias maps to the same member as the name that it stands for."""
    found: dict[str, EnumMember] = {}
    for name, variable in cls.variables.items():
        statement = parent(variable.bindings[0]) if variable.bindings else None
        reserved = name != variable.name or (name[0] == name[-1] == "_" and len(name) > 2)
        node = getattr(statement, "value", None)
        if reserved or node is None or isinstance(node, ast.Lambda):
            continue
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            node, display = _without_label(name, node) if has_labels(cls) else (node, None)
            literal = _literal(cls, name, node, [each.literal for each in found.values()])
            same = (
                each
                for other, each in found.items()
                if getattr(node, "id", None) == other
                or each.node is node
                or (literal is not _NOT_LITERAL and each.literal == literal)
            )
            found[name] = next(same, None) or EnumMember(cls, name, node, literal, display)
    return found
