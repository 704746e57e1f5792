"""What a proof may take for granted about a parameter beyond its annotation, or without one."""

import ast
from collections.abc import Sequence

from covanalyze.ir.types import BOOL, NONE, Type, union
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.library import BYTES, FLOAT, INT, STR
from covanalyze.languages.python.program import functions, names
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.source.project import Module
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    Variable,
    ancestors,
    end_of,
    is_called,
    parent,
    place,
    scope_of,
    statement_of,
    steps_up,
    variable_of,
)
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic.values import Float, Int

_ORDERINGS = ast.Lt | ast.LtE | ast.Gt | ast.GtE
_ARITHMETIC = ("abs", "min", "max", "round", "divmod", "pow", "range", "print")
_REVEALING = ("isinstance", "type", "str", "repr", "format", "hasattr", "getattr")
_REVEALING_ERRORS = ("AttributeError", "OverflowError", "TypeError")
_TEXT_METHODS = words(
    "casefold endswith isalnum isalpha isdecimal isdigit islower isnumeric isspace isupper lower "
    "lstrip rstrip splitlines startswith strip upper zfill"
)


def _is_number(node: ast.AST, seen: frozenset[Variable]) -> bool:
    """Whether it is surely a real number."""
    match node:
        case ast.Constant(value):
            return isinstance(value, int | float)
        case ast.UnaryOp(ast.USub() | ast.UAdd(), operand):
            return _is_number(operand, seen)
        case ast.BinOp(left, operator, right):
            return (
                not isinstance(operator, ast.Pow)
                and _is_number(left, seen)
                and _is_number(right, seen)
            )
        case ast.Call(func):
            return names.dotted(func) in ("len", "int", "float", "ord")
    variable = variable_of(node)
    if variable and variable.is_local:
        first = variable.bindings[0] if len(variable.bindings) == 1 else None
        if not isinstance(first, ast.arg) or variable in seen:
            return False
        declared = names.dotted(first.annotation) in ("int", "float")
        return declared or (first.annotation is None and _extra_types(variable, seen) == ())
    found = names.static(node)
    steady = isinstance(found, GlobalVariable) and found.constant
    return steady and isinstance(found.imported_value, Int | Float)  # type: ignore[union-attr]


def _forces_number(use: ast.AST, seen: frozenset[Variable]) -> bool:
    """Whether, among the built-in values, only an int, a bool or a float gets past this use."""
    above = parent(use)
    if isinstance(above, ast.Compare):
        operands = [above.left, *above.comparators]
        return any(
            isinstance(operator, _ORDERINGS) and _is_number(right if left is use else left, seen)
            for left, operator, right in zip(operands, above.ops, operands[1:], strict=False)
            if use is left or use is right
        )
    if isinstance(above, ast.BinOp):
        other = above.right if above.left is use else above.left
        if isinstance(above.op, ast.FloorDiv | ast.LShift | ast.RShift):
            return True
        if isinstance(above.op, ast.Mod) and above.right is use:
            return _is_number(other, seen)
        keeps_kind = isinstance(above.op, ast.Add | ast.Sub | ast.Mult | ast.Div | ast.Mod)
        return (
            keeps_kind
            and (_is_number(other, seen) or isinstance(above.op, ast.Div))
            and _forces_number(above, seen)
        )
    return isinstance(above, ast.Call) and use in above.args and names.dotted(above.func) == "range"


def _runs_first(use: ast.AST, variable: Variable) -> bool:
    """Whether every call evaluates it before anything is decided."""
    for inner, above in steps_up(use):
        if above is variable.scope.node:
            earlier = above.body[: above.body.index(inner)] if isinstance(above.body, list) else []
            simple = ast.Assign | ast.AugAssign | ast.Expr | ast.AnnAssign
            deciding = ast.Compare | ast.BoolOp | ast.IfExp | ast.comprehension
            return all(
                isinstance(each, simple)
                and not any(isinstance(node, deciding) for node in ast.walk(each))
                for each in earlier
            )
        first = getattr(above, "test", None) or getattr(above, "values", [None])[0]
        plain = isinstance(above, ast.BinOp | ast.UnaryOp | ast.Return | ast.Assign)
        if not (
            plain
            or inner is first
            or (isinstance(above, ast.Compare) and inner in (above.left, above.comparators[0]))
        ):
            return False
    return False


def _also_admits(use: ast.AST, seen: frozenset[Variable]) -> tuple[Type, ...] | None:
    """The types besides numbers that this use could tell from every number.

    `x is None` admits None, and `x < 1` nothing more. The result is None if there is no saying.
    """
    above = parent(use)
    match above:
        case ast.Compare(left, operators, comparators):
            others = [each for each in (left, *comparators) if each is not use]
            if all(isinstance(each, _ORDERINGS) for each in operators):
                return ()
            if isinstance(operators[0], ast.Is | ast.IsNot):
                return (NONE,) if ast.unparse(others[0]) == "None" else None
            listed = [one for each in others for one in getattr(each, "elts", [each])]
            return (
                ()
                if all(_is_number(each, seen) or _is_open_parameter(each) for each in listed)
                else None
            )
        case ast.BinOp(left, _, right):
            other = right if left is use else left
            return (
                None
                if isinstance(other, ast.List | ast.JoinedStr)
                or isinstance(getattr(other, "value", 0), str)
                else ()
            )
        case ast.UnaryOp(ast.Not()) | ast.If() | ast.While() | ast.Assert():
            return NONE, STR
        case ast.UnaryOp() | ast.AugAssign() | ast.Return():
            return ()
        case ast.Call(func):
            name = names.dotted(func)
            return () if name in _ARITHMETIC or name.startswith("math.") else None
    return (
        ()
        if isinstance(statement_of(use), ast.Return | ast.Raise)
        and isinstance(above, ast.Tuple | ast.FormattedValue)
        else None
    )


def _is_open_parameter(node: ast.AST) -> bool:
    variable = variable_of(node)
    first = variable.bindings[0] if variable and variable.bindings else None
    return isinstance(first, ast.arg) and first.annotation is None


def _extra_types(variable: Variable, seen: frozenset[Variable]) -> tuple[Type, ...] | None:
    """None unless the function's operations are defined only for numbers, and these types."""
    seen |= {variable}
    rebound = [
        statement_of(each)
        for each in variable.bindings[1:]
        if not isinstance(parent(each), ast.AugAssign)
    ]
    if variable.captors or len(seen) > 4:
        return None
    limit = min(
        (end_of(each) if isinstance(each, ast.Assign) else place(each) for each in rebound),
        default=None,
    )
    forcing = [
        use
        for use in variable.uses
        if (limit is None or place(use) < limit) and _forces_number(use, seen)
    ]
    if not forcing or any(
        isinstance(above, ast.Try | ast.With) for use in variable.uses for above in ancestors(use)
    ):
        return None
    if any(_runs_first(use, variable) for use in forcing):
        return ()
    admitted = [_also_admits(use, seen) for use in variable.uses]
    return (
        None
        if None in admitted
        else tuple(dict.fromkeys(of for each in admitted for of in each or ()))
    )


def _is_text_method(access: ast.AST) -> bool:
    """Names such as `find` and `replace` are too common on other objects to count."""
    called = is_called(access)
    return called and getattr(access, "attr", "") in _TEXT_METHODS


def _sees_only_scalars(use: ast.AST, is_text: bool) -> bool:
    """Whether, to this use, every built-in value is like some number, text, bytes or None."""
    above = parent(use)
    match above:
        case ast.Compare(left, [operator], [right]):
            other = right if left is use else left
            listed = (
                isinstance(operator, ast.In | ast.NotIn)
                and isinstance(other, ast.Tuple | ast.List)
                and left is use
            )
            constants = all(
                isinstance(each, ast.Constant)
                for each in (getattr(other, "elts", []) if listed else [other])
            )
            return constants and (
                is_text or listed or isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot)
            )
        case ast.BoolOp():
            return isinstance(
                parent(above), ast.If | ast.While | ast.BoolOp
            ) and _sees_only_scalars(above, is_text)
        case ast.If() | ast.While() | ast.Assert() | ast.Return() | ast.UnaryOp(ast.Not()):
            return True
        case ast.Call(func):
            return is_text and names.dotted(func) == "len"
        case ast.Subscript(owner):
            return is_text and owner is use
    return _is_text_method(above)


def of_unannotated(variable: Variable, tried: Sequence[Type]) -> Type | None:
    """The built-in types that a proof need consider for it, or None for any value at all."""
    extra = _extra_types(variable, frozenset())
    if extra is None:
        is_text = any(_is_text_method(parent(use)) for use in variable.uses)
        guarded = (is_text and variable.scope.all(ast.Try)) or any(
            isinstance(parent(each), ast.AugAssign) for each in variable.bindings
        )
        if (
            guarded
            or not variable.uses
            or not all(_sees_only_scalars(use, is_text) for use in variable.uses)
        ):
            return None
        extra = STR, BYTES, NONE
    bound = union(INT, FLOAT, BOOL, *extra)
    return bound if all(each in bound.args for each in tried) else None


def expects_int(use: ast.AST) -> bool:
    """Whether this use takes a number only as an int, or shows that an int is expected."""
    match above := parent(use):
        case ast.BinOp(left, ast.Mult(), right) if any(
            isinstance(each, ast.List | ast.Tuple) or isinstance(getattr(each, "value", 0), str)
            for each in (left, right)
        ):
            return True
        case ast.BinOp(_, operator):
            bitwise = ast.LShift | ast.RShift | ast.BitAnd | ast.BitOr | ast.BitXor
            return isinstance(operator, bitwise) or expects_int(above)
        case ast.Call(func):
            return names.dotted(func) in ("range", "chr", "bin", "hex", "oct", "float")
    return isinstance(above, ast.Slice) or getattr(above, "slice", None) is use


def tells_ints_from_floats(function: Def) -> bool:
    """A parameter declared `float` admits an int, which matters only to code that can see it."""
    for each in functions.callees(function):
        for node in each.scope.nodes:
            shown = isinstance(node, ast.FormattedValue) and not isinstance(
                statement_of(node), ast.Return | ast.Raise | ast.Expr
            )
            if (
                shown
                or isinstance(node, ast.MatchClass)
                or (
                    isinstance(node, ast.Name)
                    and node.id in (*_REVEALING, *_REVEALING_ERRORS)
                    and not isinstance(statement_of(node), ast.Raise)
                )
            ):
                return True
    return False


def tells_ints_in_field(module: Module, name: str) -> bool:
    uses = module.attributes.get(name, ())
    readers = dict.fromkeys(scope_of(use).function.node for use in uses)
    return any(map(expects_int, uses)) or any(
        tells_ints_from_floats(functions.defined_by(each))
        for each in readers
        if isinstance(each, Definition)
    )
