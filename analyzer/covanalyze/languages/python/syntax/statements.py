"""tree-sitter's statements as `ast` nodes, with the checks that its grammar leaves out."""

import ast
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tree_sitter import Node

from covanalyze.languages.python.syntax import patterns
from covanalyze.languages.python.syntax.expressions import (
    BINARY,
    arguments,
    expression,
    has_comma,
    listed,
    optional,
    parameters,
    stored,
)
from covanalyze.languages.python.syntax.nodes import (
    at,
    inside,
    name_of,
    part,
    python_2,
    reject,
    tokens,
)

_Placed = TypeVar("_Placed", bound=ast.stmt | ast.ExceptHandler)
_MISALIGNED = "the indentation matches no enclosing block"


def _aligned(items: Sequence[Node], column: int) -> None:
    row = -1
    for item in items:
        if item.start_point[0] != row and item.start_point[1] != column:
            reject(item, _MISALIGNED)
        row = item.end_point[0]


def statements(node: Node) -> list[ast.stmt]:
    items = inside(node)
    if items:
        _aligned(items, 0 if node.type == "module" else items[0].start_point[1])
    return [_RULES.get(item.type, _expression)(item) for item in items]


def _body(owner: Node) -> list[ast.stmt]:
    """A block that holds only a comment is one statement, which does nothing."""
    block = next(child for child in owner.children if child.type == "block")
    if body := statements(block):
        return body
    after = block.next_sibling
    climbing: Node | None = owner
    while after is None and climbing is not None:
        after, climbing = climbing.next_sibling, climbing.parent
    near = [*block.children, block.prev_sibling, after]
    comment = next((each for each in near if each and each.type == "comment"), None)
    return [at(comment or reject(owner, "expected an indented block"), ast.Pass())]


def _clauses(node: Node, *kinds: str) -> list[Node]:
    found = [child for child in node.named_children if child.type in kinds]
    _aligned(found, node.start_point[1])
    return found


def _clause_body(node: Node, kind: str) -> list[ast.stmt]:
    return [each for clause in _clauses(node, kind) for each in _body(clause)]


def _compound(node: Node, made: _Placed, *bodies: Sequence[Any]) -> _Placed:
    """Place a statement so that it ends with its last part, not with the comments after it."""
    last = next(body for body in reversed(bodies) if body)[-1]
    at(node, made)
    made.end_lineno, made.end_col_offset = last.end_lineno, last.end_col_offset
    return made


def _is_async(node: Node) -> bool:
    return node.children[0].type == "async"


def _if(node: Node) -> ast.stmt:
    orelse = _clause_body(node, "else_clause")
    for clause in reversed([node, *_clauses(node, "elif_clause")]):
        body = _body(clause)
        made = ast.If(expression(part(clause, "condition")), body, orelse)
        orelse = [_compound(clause, made, body, orelse)]
    return orelse[0]


def _loop(node: Node) -> ast.stmt:
    body, orelse = _body(node), _clause_body(node, "else_clause")
    made: ast.stmt
    if node.type == "while_statement":
        made = ast.While(expression(part(node, "condition")), body, orelse)
    else:
        target, source = stored(expression(part(node, "left"))), expression(part(node, "right"))
        made = (ast.AsyncFor if _is_async(node) else ast.For)(target, source, body, orelse)
    return _compound(node, made, body, orelse)


def _aliased(node: Node) -> tuple[ast.expr, ast.expr | None]:
    """`value as target`. The grammar attaches the `as` to the value's last operand."""
    while node.type in ("parenthesized_expression", "tuple") and len(inside(node)) == 1:
        if inside(node)[0].type != "as_pattern":
            break
        node = inside(node)[0]
    if node.type == "as_pattern":
        return expression(inside(node)[0]), stored(expression(part(node, "alias")))
    if node.type == "conditional_expression":
        body, test, last = inside(node)
        orelse, target = _aliased(last)
        return at(node, ast.IfExp(expression(test), expression(body), orelse)), target
    return expression(node), None


def _several_classes(handler: Node) -> ast.expr:
    """`except A, B`. Python 2 bound the exception to `B`, so that must look like a class."""
    items = inside(handler)[:-1]
    if items[-1].type == "as_pattern":
        reject(handler, "several exception types must be parenthesized before `as`")
    if len(items) == 2 and items[1].type == "identifier" and name_of(items[1]).islower():
        reject(handler, "several exception types must be parenthesized (`except A, e` is Python 2)")
    return at(items[0], ast.Tuple([*map(expression, items)], ast.Load()), items[-1])


def _handler(node: Node) -> ast.ExceptHandler:
    head = inside(node)[0]
    caught: ast.expr | None
    if has_comma(node):
        caught, target = _several_classes(node), None
    else:
        caught, target = (None, None) if head.type == "block" else _aliased(head)
    body = _body(node)
    name = target.id if isinstance(target, ast.Name) else None
    return _compound(node, ast.ExceptHandler(caught, name, body), body)


def _try(node: Node) -> ast.stmt:
    clauses = _clauses(node, "except_clause")
    handlers = [*map(_handler, clauses)]
    orelse, cleanup = _clause_body(node, "else_clause"), _clause_body(node, "finally_clause")
    if not (handlers or cleanup):
        reject(node, "expected an `except` or `finally` block")
    grouped = any(token.type in ("*", "except*") for each in clauses for token in each.children)
    made = (ast.TryStar if grouped else ast.Try)(_body(node), handlers, orelse, cleanup)
    return _compound(node, made, handlers, orelse, cleanup)


def _with(node: Node) -> ast.stmt:
    items = [ast.withitem(*_aliased(part(item, "value"))) for item in inside(inside(node)[0])]
    body = _body(node)
    made: ast.stmt = (ast.AsyncWith if _is_async(node) else ast.With)(items, body)
    return _compound(node, made, body)


def _match(node: Node) -> ast.stmt:
    cases = []
    for clause in inside(part(node, "body")):
        items = [item for item in inside(clause) if item.type == "case_pattern"]
        guard = clause.child_by_field_name("guard")
        test = expression(inside(guard)[0]) if guard else None
        cases.append(ast.match_case(patterns.sequence(clause, items), test, _body(clause)))
    if not cases:
        reject(node, "expected a `case`")
    subject = listed(node, node.children_by_field_name("subject"), has_comma(node))
    return _compound(node, ast.Match(subject, cases), cases[-1].body)


def _definition(node: Node) -> ast.stmt:
    decorators: list[ast.expr] = []
    if node.type == "decorated_definition":
        _aligned(inside(node), node.start_point[1])
        decorators = [expression(inside(each)[0]) for each in inside(node)[:-1]]
        node = part(node, "definition")
    fields: dict[str, Any] = {"name": name_of(part(node, "name")), "body": _body(node)}
    kind: type[ast.stmt]
    if node.type == "class_definition":
        bases = node.child_by_field_name("superclasses")
        kind = ast.ClassDef
        fields["bases"], fields["keywords"] = arguments(bases) if bases else ([], [])
    else:
        kind = ast.AsyncFunctionDef if _is_async(node) else ast.FunctionDef
        fields["args"] = parameters(part(node, "parameters"))
        fields["returns"] = optional(node.child_by_field_name("return_type"))
    fields["decorator_list"] = decorators
    return _compound(node, kind(**fields), fields["body"])


def _assignment(node: Node) -> ast.stmt:
    first: Any = stored(expression(part(node, "left")))
    if node.type == "augmented_assignment":
        if isinstance(first, ast.Tuple | ast.List | ast.Starred):
            reject(node, "cannot assign to this expression")
        operator = BINARY[part(node, "operator").type[:-1]][0]()
        return at(node, ast.AugAssign(first, operator, expression(part(node, "right"))))
    if declared := node.child_by_field_name("type"):
        value = optional(node.child_by_field_name("right"))
        simple = int(part(node, "left").type == "identifier")
        return at(node, ast.AnnAssign(first, expression(declared), value, simple))
    targets, right = [first], part(node, "right")
    while right.type == "assignment":
        targets.append(stored(expression(part(right, "left"))))
        right = part(right, "right")
    return at(node, ast.Assign(targets, expression(right)))


def _expression(node: Node) -> ast.stmt:
    if node.type != "expression_statement":
        return at(node, ast.Expr(expression(node)))
    items = inside(node)
    if items[0].type in ("assignment", "augmented_assignment"):
        return _assignment(items[0])
    return at(node, ast.Expr(listed(node, items, has_comma(node))))


def _type_alias(node: Node) -> ast.stmt:
    """`type X = ...`, which is also how the grammar reads `type(x).name = ...`."""
    left, right = map(expression, inside(node))
    holder: Any = None
    first = left
    while isinstance(first, ast.Attribute | ast.Subscript):
        holder, first = first, first.value
    head = inside(node)[0]
    if holder and (head.text or b"").startswith(b"("):
        holder.value = at(node, ast.Call(at(node, ast.Name("type", ast.Load())), [first], []), head)
        first = left
    return at(node, ast.Assign([stored(first)], right))


def _dotted(node: Node) -> str:
    return "".join(name_of(node).split())


def _import(node: Node) -> ast.stmt:
    names = [
        at(item, ast.alias(_dotted(part(item, "name")), name_of(part(item, "alias"))))
        if item.type == "aliased_import"
        else at(item, ast.alias(_dotted(item)))
        for item in node.children_by_field_name("name")
    ]
    if node.type == "import_statement":
        return at(node, ast.Import(names))
    source = node.child_by_field_name("module_name")
    dotted = _dotted(source) if source else "__future__"
    module = dotted.lstrip(".")
    names = names or [at(node, ast.alias("*"))]
    return at(node, ast.ImportFrom(module or None, names, len(dotted) - len(module)))


def _raise(node: Node) -> ast.stmt:
    items = inside(node)
    if items and items[0].type == "expression_list":
        python_2(node, "`raise Error, message`")
    return at(node, ast.Raise(*[*map(expression, items), None, None][:2]))


def _delete(node: Node) -> ast.stmt:
    (first,) = inside(node)
    items = inside(first) if first.type == "expression_list" else [first]
    return at(node, ast.Delete([stored(expression(item), ast.Del()) for item in items]))


def _assert(node: Node) -> ast.stmt:
    test, *message = map(expression, inside(node))
    return at(node, ast.Assert(test, message[0] if message else None))


_RULES: dict[str, Callable[[Node], ast.stmt]] = {
    "assignment": _assignment,
    "augmented_assignment": _assignment,
    "if_statement": _if,
    "while_statement": _loop,
    "for_statement": _loop,
    "try_statement": _try,
    "with_statement": _with,
    "match_statement": _match,
    "function_definition": _definition,
    "class_definition": _definition,
    "decorated_definition": _definition,
    "import_statement": _import,
    "import_from_statement": _import,
    "future_import_statement": _import,
    "type_alias_statement": _type_alias,
    "raise_statement": _raise,
    "delete_statement": _delete,
    "assert_statement": _assert,
    "return_statement": lambda node: at(node, ast.Return(optional([*inside(node), None][0]))),
    "pass_statement": lambda node: at(node, ast.Pass()),
    "break_statement": lambda node: at(node, ast.Break()),
    "continue_statement": lambda node: at(node, ast.Continue()),
    "global_statement": lambda node: at(node, ast.Global([*map(name_of, inside(node))])),
    "nonlocal_statement": lambda node: at(node, ast.Nonlocal([*map(name_of, inside(node))])),
    "print_statement": lambda node: python_2(node, "`print` without brackets"),
    "exec_statement": lambda node: python_2(node, f"`{tokens(node)[0].type}` without brackets"),
}
