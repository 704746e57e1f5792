"""tree-sitter's expressions as `ast` nodes."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from tree_sitter import Node

from covanalyze.languages.python.syntax import literals
from covanalyze.languages.python.syntax.nodes import (
    Invalid,
    at,
    inside,
    name_of,
    part,
    python_2,
    reject,
    tokens,
)

# Each operator with how tightly it binds. The grammar's own ranking of `&` and `^` is not Python's.
BINARY: dict[str, tuple[type[ast.operator], int]] = {
    "|": (ast.BitOr, 1),
    "^": (ast.BitXor, 2),
    "&": (ast.BitAnd, 3),
    "<<": (ast.LShift, 4),
    ">>": (ast.RShift, 4),
    "+": (ast.Add, 5),
    "-": (ast.Sub, 5),
    "*": (ast.Mult, 6),
    "/": (ast.Div, 6),
    "//": (ast.FloorDiv, 6),
    "%": (ast.Mod, 6),
    "@": (ast.MatMult, 6),
    "**": (ast.Pow, 7),
}
UNARY: dict[str, type[ast.unaryop]] = {"-": ast.USub, "+": ast.UAdd, "~": ast.Invert}
COMPARISONS: dict[str, type[ast.cmpop]] = {
    "==": ast.Eq,
    "!=": ast.NotEq,
    "<": ast.Lt,
    "<=": ast.LtE,
    ">": ast.Gt,
    ">=": ast.GtE,
    "is": ast.Is,
    "is not": ast.IsNot,
    "in": ast.In,
    "not in": ast.NotIn,
}
_LOAD = ast.Load()


def expression(node: Node) -> ast.expr:
    return (_RULES.get(node.type) or reject(node))(node)


def optional(node: Node | None) -> ast.expr | None:
    return None if node is None else expression(node)


def listed(node: Node, items: Sequence[Node], comma: bool) -> ast.expr:
    """One expression, or a tuple of several."""
    if len(items) == 1 and not comma:
        return expression(items[0])
    made = ast.Tuple([expression(item) for item in items], _LOAD)
    return at(items[0], made, items[-1]) if items else at(node, made)


def has_comma(node: Node) -> bool:
    return any(child.type == "," for child in node.children)


def stored(target: ast.expr, context: ast.expr_context | None = None) -> ast.expr:
    """The expression as something assigned to, or deleted."""
    if not isinstance(
        target, ast.Name | ast.Attribute | ast.Subscript | ast.Starred | ast.Tuple | ast.List
    ):
        raise Invalid("cannot assign to this expression", target.lineno)
    target.ctx = context or ast.Store()
    if isinstance(target, ast.Starred):
        stored(target.value, context)
    for item in getattr(target, "elts", ()):
        stored(item, context)
    return target


def _starred_first(node: Node, first: ast.expr, make: Callable[[ast.expr], ast.expr]) -> ast.expr:
    """The grammar may read `*a.b` as `(*a).b`."""
    if isinstance(first, ast.Starred):
        inner = at(node, make(first.value))
        inner.col_offset = first.value.col_offset
        return at(node, ast.Starred(inner, _LOAD))
    return at(node, make(first))


def _binary(node: Node) -> ast.expr:
    """Operands and operators are read as a flat row, and ranked here."""
    row: list[Node] = []
    pending = [node]
    while pending:
        item = pending.pop()
        if item.type == "binary_operator" and (item is node or part(item, "operator").type != "**"):
            pending += tokens(item)[::-1]
        else:
            row.append(item)
    first = expression(row[0])
    operands = [(first.value if isinstance(first, ast.Starred) else first, row[0], row[0])]
    waiting: list[str] = []

    def reduce(rank: int) -> None:
        while waiting and BINARY[waiting[-1]][1] >= rank:
            (right, _, end), (left, start, _) = operands.pop(), operands.pop()
            made = ast.BinOp(left, BINARY[waiting.pop()][0](), right)
            operands.append((at(start, made, end), start, end))

    for operator, operand in zip(row[1::2], row[2::2], strict=True):
        reduce(BINARY[operator.type][1])
        waiting.append(operator.type)
        operands.append((expression(operand), operand, operand))
    reduce(0)
    whole = operands[0][0]
    return at(node, ast.Starred(whole, _LOAD)) if isinstance(first, ast.Starred) else whole


def _boolean(node: Node) -> ast.expr:
    operator, left = part(node, "operator").type, node
    later: list[ast.expr] = []
    while left.type == "boolean_operator" and part(left, "operator").type == operator:
        later.append(expression(part(left, "right")))
        left = part(left, "left")
    kind = ast.And() if operator == "and" else ast.Or()
    return _starred_first(node, expression(left), lambda a: ast.BoolOp(kind, [a, *later[::-1]]))


def _comparison(node: Node) -> ast.expr:
    row = tokens(node)
    if any(token.type == "<>" for token in row):
        python_2(node, "`<>`")
    operators = [COMPARISONS[token.type]() for token in row[1::2]]
    return at(node, ast.Compare(expression(row[0]), operators, [*map(expression, row[2::2])]))


def _conditional(node: Node) -> ast.expr:
    body, test, orelse = inside(node)
    if body.type == "named_expression":  # the grammar reads `(x := a) if b else c`
        value = ast.IfExp(expression(test), expression(part(body, "value")), expression(orelse))
        return _named(body, at(part(body, "value"), value, node), node)
    return _starred_first(
        node, expression(body), lambda a: ast.IfExp(expression(test), a, expression(orelse))
    )


def _named(node: Node, value: ast.expr, last: Node | None = None) -> ast.expr:
    name = part(node, "name")
    return at(node, ast.NamedExpr(at(name, ast.Name(name_of(name), ast.Store())), value), last)


def arguments(node: Node) -> tuple[list[ast.expr], list[ast.keyword]]:
    if node.type == "generator_expression":
        return [expression(node)], []
    positional: list[ast.expr] = []
    keywords: list[ast.keyword] = []
    for item in inside(node):
        if item.type == "keyword_argument":
            name, value = name_of(part(item, "name")), expression(part(item, "value"))
            keywords.append(at(item, ast.keyword(name, value)))
        elif item.type == "dictionary_splat":
            keywords.append(at(item, ast.keyword(None, expression(inside(item)[0]))))
        else:
            positional.append(expression(item))
            if keywords and not isinstance(positional[-1], ast.Starred):
                reject(item, "positional argument follows keyword argument")
    return positional, keywords


def _call(node: Node) -> ast.expr:
    given = arguments(part(node, "arguments"))
    return _starred_first(node, expression(part(node, "function")), lambda a: ast.Call(a, *given))


def _attribute(node: Node) -> ast.expr:
    owner, name = inside(node)
    return _starred_first(node, expression(owner), lambda a: ast.Attribute(a, name_of(name), _LOAD))


def _subscript(node: Node) -> ast.expr:
    owner, *keys = inside(node)
    holder = keys[0] if node.type == "generic_type" else node
    key = listed(node, keys if holder is node else inside(holder), has_comma(holder))
    if isinstance(key, ast.Starred):
        key = ast.copy_location(ast.Tuple([key], _LOAD), key)
    return _starred_first(node, expression(owner), lambda a: ast.Subscript(a, key, _LOAD))


def _slice(node: Node) -> ast.expr:
    bounds: list[ast.expr | None] = [None, None, None]
    index = 0
    for token in tokens(node):
        if token.type == ":":
            index += 1
        else:
            bounds[index] = expression(token)
    return at(node, ast.Slice(bounds[0], bounds[1], bounds[2]))


def _dictionary(node: Node) -> ast.expr:
    pairs = [inside(item) for item in inside(node)]
    keys = [expression(pair[0]) if len(pair) == 2 else None for pair in pairs]
    return at(node, ast.Dict(keys, [expression(pair[-1]) for pair in pairs]))


def _comprehension(node: Node) -> ast.expr:
    body, *rest = inside(node)
    clauses: list[ast.comprehension] = []
    for clause in rest:
        if clause.type == "if_clause":
            clauses[-1].ifs.append(expression(inside(clause)[0]))
            continue
        if has_comma(clause):
            reject(clause, "a generator expression must be parenthesized")
        target, source = stored(expression(part(clause, "left"))), expression(part(clause, "right"))
        clauses.append(ast.comprehension(target, source, [], clause.children[0].type == "async"))
    if node.type == "dictionary_comprehension":
        key, value = map(expression, inside(body))
        return at(node, ast.DictComp(key, value, clauses))
    kinds = {"list_comprehension": ast.ListComp, "set_comprehension": ast.SetComp}
    made: ast.expr = kinds.get(node.type, ast.GeneratorExp)(expression(body), clauses)
    return at(node, made)


def parameters(node: Node | None) -> ast.arguments:
    made = ast.arguments([], [], None, [], [], None, [])
    keyword_only = False
    for item in inside(node) if node else ():
        if item.type == "positional_separator":
            made.posonlyargs, made.args = made.args, []
            continue
        if item.type == "keyword_separator":
            keyword_only = True
            continue
        head = inside(item)[0] if item.type.endswith("parameter") else item
        if head.type == "tuple_pattern":
            python_2(head, "a tuple as a parameter")
        name = head if head.type == "identifier" else inside(head)[0]
        argument = at(name, ast.arg(name_of(name), optional(item.child_by_field_name("type"))))
        default = optional(item.child_by_field_name("value"))
        if head.type == "list_splat_pattern":
            made.vararg, keyword_only = argument, True
        elif head.type == "dictionary_splat_pattern":
            made.kwarg = argument
        elif keyword_only:
            made.kwonlyargs.append(argument)
            made.kw_defaults.append(default)
        else:
            made.args.append(argument)
            if default:
                made.defaults.append(default)
            elif made.defaults:
                reject(item, "a parameter without a default follows one with a default")
    return made


def _lambda(node: Node) -> ast.expr:
    taken = parameters(node.child_by_field_name("parameters"))
    return at(node, ast.Lambda(taken, expression(part(node, "body"))))


def _yield(node: Node) -> ast.expr:
    value = optional(next(iter(inside(node)), None))
    if value and any(child.type == "from" for child in node.children):
        return at(node, ast.YieldFrom(value))
    return at(node, ast.Yield(value))


def _await(node: Node) -> ast.expr:
    value = expression(inside(node)[0])
    if isinstance(value, ast.BinOp) and inside(node)[0].type == "binary_operator":
        value.left = ast.copy_location(ast.Await(value.left), value.left)  # `await a ** b`
        return at(node, value)
    return at(node, ast.Await(value))


def _unary(node: Node) -> ast.expr:
    operator = ast.Not if node.type == "not_operator" else UNARY[part(node, "operator").type]
    return at(node, ast.UnaryOp(operator(), expression(part(node, "argument"))))


def _tuple(node: Node) -> ast.expr:
    items = [*map(expression, inside(node))]
    return (
        items[0] if len(items) == 1 and not has_comma(node) else at(node, ast.Tuple(items, _LOAD))
    )


def _union_type(node: Node) -> ast.expr:
    left, right = map(expression, inside(node))
    return at(node, ast.BinOp(left, ast.BitOr(), right))


def _constant(value: Any) -> Callable[[Node], ast.expr]:
    return lambda node: at(node, ast.Constant(value))


_GROUPS: dict[str, Callable[[Node], ast.expr]] = {
    "identifier": lambda node: at(node, ast.Name(name_of(node), _LOAD)),
    "integer float": lambda node: at(node, ast.Constant(literals.literal(node))),
    "true": _constant(True),
    "false": _constant(False),
    "none": _constant(None),
    "ellipsis": _constant(...),
    "string concatenated_string": lambda node: literals.string(node),
    "binary_operator": _binary,
    "boolean_operator": _boolean,
    "comparison_operator": _comparison,
    "unary_operator not_operator": _unary,
    "conditional_expression": _conditional,
    "named_expression": lambda node: _named(node, expression(part(node, "value"))),
    "call": _call,
    "attribute member_type": _attribute,
    "subscript generic_type": _subscript,
    "slice": _slice,
    "union_type": _union_type,
    "parenthesized_expression parenthesized_list_splat type as_pattern_target constrained_type": (
        lambda node: expression(inside(node)[0])
    ),
    "tuple tuple_pattern expression_list pattern_list": _tuple,
    "list list_pattern": lambda node: at(node, ast.List([*map(expression, inside(node))], _LOAD)),
    "set": lambda node: at(node, ast.Set([*map(expression, inside(node))])),
    "dictionary": _dictionary,
    "list_splat list_splat_pattern splat_type": (
        lambda node: at(node, ast.Starred(expression(inside(node)[0]), _LOAD))
    ),
    "list_comprehension set_comprehension dictionary_comprehension generator_expression": (
        _comprehension
    ),
    "lambda": _lambda,
    "yield": _yield,
    "await": _await,
}
_RULES = {kind: rule for kinds, rule in _GROUPS.items() for kind in kinds.split()}
