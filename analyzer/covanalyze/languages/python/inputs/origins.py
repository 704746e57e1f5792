"""Hints about an expression's type, from how its value is made."""

import ast
from collections.abc import Callable, Hashable, Sequence

from covanalyze.ir.types import BOOL, Type
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.inputs import annotations, library_factories
from covanalyze.languages.python.inputs.hints import BY_CLASS, CHARACTER, Hint, like
from covanalyze.languages.python.inputs.signatures import GIVES, looked_up
from covanalyze.languages.python.library import DICT, FLOAT, INT, LIST, SET, STR, TUPLE
from covanalyze.languages.python.program import functions, names
from covanalyze.languages.python.syntax.scopes import parent, variable_of

_DISPLAYS = {ast.List: LIST, ast.Tuple: TUPLE, ast.Set: SET, ast.Dict: DICT, ast.JoinedStr: STR}
_DISPLAYS |= {ast.ListComp: LIST, ast.SetComp: SET, ast.DictComp: DICT, ast.Compare: BOOL}
_MOST_HINTS = 40


class OriginReader:
    """Make one for each question. It follows at most `deepest` variables, one from another."""

    def __init__(self, deepest: int = 6) -> None:
        self._room = deepest
        self._found: dict[Hashable, list[Hint]] = {}

    def once(self, key: Hashable, find: Callable[[], list[Hint]]) -> list[Hint]:
        if key not in self._found and self._room:
            self._found[key] = []  # the answer while it is being found
            self._room -= 1
            self._found[key] = [*dict.fromkeys(find())][:_MOST_HINTS]
            self._room += 1
        return list(self._found.get(key, ()))

    def made(self, node: ast.AST | None) -> list[Hint]:
        """From the expression itself: `[1]` is a list of ints, and `len(x)` an int."""
        types: tuple[Type, ...] = ()
        match node:
            case ast.Constant(value):
                one_character = isinstance(value, str) and len(value) == 1
                types = (
                    (CHARACTER,)
                    if one_character
                    else tuple(filter(None, [BY_CLASS.get(type(value))]))
                )
            case ast.List(items) | ast.Set(items) | ast.Tuple(items):
                each = [self.made(item) for item in items[:8]]
                parts = each if isinstance(node, ast.Tuple) and len(items) < 5 else ()
                return [
                    Hint(
                        "like",
                        (_DISPLAYS[type(node)],),
                        [h for one in each for h in one],
                        parts=parts,
                    )
                ]
            case ast.Dict(keys, values):
                held, named = (
                    [h for one in side[:8] for h in self.made(one)] for side in (values, keys)
                )
                return [Hint("like", (DICT,), held, named)]
            case ast.ListComp(item) | ast.SetComp(item):
                return [Hint("like", (_DISPLAYS[type(node)],), self.made(item))]
            case ast.UnaryOp(operator, operand):
                return (
                    [Hint("like", (BOOL,))] if isinstance(operator, ast.Not) else self.made(operand)
                )
            case ast.BinOp(left, operator, right):
                return (
                    [Hint("like", (FLOAT,))]
                    if isinstance(operator, ast.Div)
                    else self.made(left) or self.made(right)
                )
            case ast.IfExp(_, a, b) | ast.BoolOp(_, [a, *_, b]):
                return self.made(a) + self.made(b)
            case ast.Subscript(owner, key):
                whole = self.made(owner)
                inner = [
                    h
                    for each in whole
                    for h in (each.items or [Hint("like", (CHARACTER,))] * (STR in each.types))
                ]
                return whole if isinstance(key, ast.Slice) else inner
            case ast.Name() | ast.Attribute():
                return self._held_by(node)
            case ast.Call(func):
                if cls := names.class_named(func):
                    return like(annotations.of_class(cls))
                dotted, found = names.dotted(func), names.callee(node)
                if found and getattr(found[0].node, "returns", None):
                    return like(annotations.declared(found[0].node.returns))
                built = library_factories.library_type(
                    dotted.removesuffix(".now").removesuffix(".today")
                )
                types = looked_up(GIVES, dotted or getattr(func, "attr", "")) or (
                    (built,) if built else ()
                )
            case _:
                types = tuple(filter(None, [_DISPLAYS.get(type(node))]))
        return [Hint("like", types)] if types else []

    def _held_by(self, node: ast.Name | ast.Attribute) -> list[Hint]:
        found, variable = names.static(node), variable_of(node)
        owner = names.class_named(getattr(node, "value", None))
        if owner and owner.is_enum:
            return like(owner.type)
        if isinstance(found, GlobalVariable):
            variable = found.variable
        elif found is not None:
            known = getattr(found, "type", None)
            return like(known) if known in (INT, FLOAT, STR) else []
        elif isinstance(node, ast.Attribute) and (cls := functions.class_of_receiver(node.value)):
            variable = cls.variables.get(node.attr)
            if node.attr in cls.field_uses:
                return self._assigned_by((cls, node.attr), cls.field_uses[node.attr])
        return self._assigned_by(("made", variable), variable.bindings[:4]) if variable else []

    def _assigned_by(self, key: Hashable, bindings: Sequence[ast.AST]) -> list[Hint]:
        return self.once(key, lambda: [each for node in bindings for each in self.assigned(node)])

    def assigned(self, binding: ast.AST) -> list[Hint]:
        """What a binding puts into its variable or field."""
        above = parent(binding)
        if isinstance(binding, ast.arg):
            default = functions.defined_by(parent(above)).default_nodes.get(binding.arg)
            return like(annotations.declared(binding.annotation)) or self.made(default)
        if isinstance(getattr(binding, "ctx", None), ast.Load):
            return []
        if isinstance(above, ast.AnnAssign):
            return like(annotations.declared(above.annotation)) + self.made(above.value)
        if isinstance(above, ast.For | ast.comprehension):
            counts = isinstance(above.iter, ast.Call) and names.dotted(above.iter.func) == "range"
            return (
                [Hint("like", (INT,))]
                if counts
                else [h for each in self.made(above.iter) for h in each.items]
            )
        return (
            self.made(above.value)
            if isinstance(above, ast.Assign | ast.AugAssign | ast.NamedExpr)
            else []
        )
