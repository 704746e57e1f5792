"""The places in a Python file where a bug can be planted."""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from edits import Edit, Site, counterparts
from python_source import Function, PythonSource, names, parameters, working_code

_MISTAKEN = counterparts(
    "startswith/endswith lower/upper strip/rstrip split/rsplit append/extend keys/values "
    "commit/flush add/discard filter/exclude first/last"
)
# Swapping their arguments changes nothing, or fails at the first run.
_NOT_SWAPPED = {"min", "max", "isinstance", "issubclass", "getattr", "hasattr", "super", "cast"}
_BY_ONE = {ast.Lt: ("<", "<="), ast.LtE: ("<=", "<"), ast.Gt: (">", ">="), ast.GtE: (">=", ">")}
# These say what kind of member it is. Nobody removes one by mistake and gets far.
_STRUCTURAL = re.compile(r"property|staticmethod|classmethod|abstract|overload|override|setter")

_Found = Iterator[tuple[str, Edit]]


def sites(text: str) -> Iterator[Site]:
    source = PythonSource(text)
    called = defaultdict(set)
    for node in working_code(source.tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            called[_shape(node)].add(node.func.attr)
    for name, function in source.functions.items():
        found = [*_in_heading(source, function), *_dropped(source, function)]
        for node in working_code(function):
            found += _in_expression(source, node)
            if isinstance(node, ast.Call):
                found += _in_call(source, node, called)
        yield from (Site(kind, name, (edit,)) for kind, edit in found)


def _shape(call: ast.Call) -> tuple:
    """Calls of one shape could be mistaken for one another."""
    return ast.unparse(call.func.value), len(call.args), *(it.arg for it in call.keywords)


def _wrong(value: object) -> str | None:
    if isinstance(value, bool):
        return repr(not value)
    return repr(value + 1) if isinstance(value, int | float) else None


def _in_heading(source: PythonSource, function: Function) -> _Found:
    for decorator in function.decorator_list:
        if not _STRUCTURAL.search(ast.unparse(decorator)):
            yield "removed-decorator", source.lines(decorator)._replace(text="")
    arguments, read = function.args, {it.id for it in names(function, ast.Load)}
    positional = zip(reversed(arguments.args), reversed(arguments.defaults), strict=False)
    by_keyword = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    for parameter, default in [*positional, *by_keyword]:
        wrong = isinstance(default, ast.Constant) and _wrong(default.value)
        if wrong and parameter.arg in read:
            yield "changed-default", source.replace(default, wrong)


def _dropped(source: PythonSource, function: Function) -> _Found:
    """An assignment to a local is dropped only if the local has had a value before."""
    for node in working_code(function):
        match node:
            case ast.Expr(value=ast.Call() | ast.Await()):
                yield "dropped-call", source.replace(node, "pass")
            case ast.AugAssign() | ast.Assign(targets=[ast.Attribute() | ast.Subscript()]):
                yield "dropped-assignment", source.replace(node, "pass")
            case ast.Assign(targets=[ast.Name(id=name)]):
                before = (it for it in function.body if it.end_lineno < node.lineno)
                assigned = (it for it in before if isinstance(it, ast.Assign | ast.AnnAssign))
                bound = {it.id for each in assigned for it in names(each, ast.Store)}
                if name in bound or name in parameters(function):
                    yield "dropped-assignment", source.replace(node, "pass")


def _in_call(source: PythonSource, call: ast.Call, called: dict[tuple, set[str]]) -> _Found:
    if ast.unparse(call.func).rpartition(".")[2] not in _NOT_SWAPPED:
        for first, second in pairwise(call.args):
            left, right = source.text(first), source.text(second)
            if left != right and "*" not in (left[0], right[0]):
                between = source.data[source.end(first) : source.start(second)].decode()
                swapped = Edit(source.start(first), source.end(second), right + between + left)
                yield "swapped-arguments", swapped
    if isinstance(call.func, ast.Attribute):
        method, end = call.func.attr, source.end(call.func)
        others = sorted(called[_shape(call)] - {method})
        if other := _MISTAKEN.get(method) or next(iter(others), None):
            yield "other-method", Edit(end - len(method), end, other)


def _in_expression(source: PythonSource, node: ast.AST) -> _Found:
    match node:
        case ast.Constant(value=value) if wrong := _wrong(value):
            yield "wrong-constant", source.replace(node, wrong)
        case ast.BinOp(op=ast.Mult() | ast.Div(), right=ast.Constant(value=int(factor)) as right):
            yield "wrong-constant", source.replace(right, repr(factor * 10))
        case ast.If(test=test) | ast.IfExp(test=test):
            is_negated = isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not)
            opposite = f"({source.text(test.operand)})" if is_negated else None
            yield (
                "negated-condition",
                source.replace(test, opposite or f"not ({source.text(test)})"),
            )
        case ast.Compare(left=left, ops=[operator, *_]) if type(operator) in _BY_ONE:
            old, new = _BY_ONE[type(operator)]
            start = source.data.index(old.encode(), source.end(left))
            yield "off-by-one", Edit(start, start + len(old), new)
        case ast.Raise(exc=ast.Call(func=ast.Name() | ast.Attribute() as raised, keywords=[])):
            name = ast.unparse(raised).rpartition(".")[2]
            if name[0].isupper() or hasattr(builtins, name):
                other = "RuntimeError" if name == "ValueError" else "ValueError"
                yield "wrong-exception", source.replace(raised, other)
