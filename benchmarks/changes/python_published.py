"""The functions of a Python file that differ a little in a neighbouring release."""

import ast
from collections.abc import Iterator

from edits import Edit, Site, is_small
from python_source import Function, PythonSource, is_docstring, names, parameters


def sites(text: str, neighbours_text: str) -> Iterator[Site]:
    """Each puts the neighbour's function in place of ours, with what it needs from its file."""
    ours, theirs = PythonSource(text), PythonSource(neighbours_text)
    for name, function in ours.functions.items():
        other = theirs.functions.get(name)
        # With other parameters, its callers would have to change too.
        fits = other and parameters(other) == parameters(function)
        if fits and is_small(_code(function), _code(other)):
            replaced = ours.lines(function)._replace(text=theirs.lines(other).text)
            yield Site("published", name, (replaced, *_needed(ours, theirs, name)))


def _code(function: Function) -> list[str]:
    """Its defaults and statements, without comments, docstring or layout."""
    defaults = filter(None, [*function.args.defaults, *function.args.kw_defaults])
    body = (it for it in function.body if not is_docstring(it))
    return "\n".join(map(ast.unparse, [*defaults, *body])).splitlines()


def _definitions(source: PythonSource) -> dict[str, ast.stmt]:
    """Each global with the statement that binds it. An import is cut down to that one name."""
    found: dict[str, ast.stmt] = {}
    waiting = list(source.tree.body)
    for node in waiting:
        if isinstance(node, Function | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                alone = type(node)(**vars(node) | {"names": [alias]})
                found[alias.asname or alias.name.partition(".")[0]] = alone
        elif isinstance(node, ast.If | ast.Try):
            waiting += node.body
        else:
            found |= dict.fromkeys((it.id for it in names(node, ast.Store)), node)
    return found


def _needed(ours: PythonSource, theirs: PythonSource, name: str) -> Iterator[Edit]:
    """The globals and the methods that the neighbour's function uses, and that we lack."""
    own = _definitions(ours)
    lacking = {key: it for key, it in _definitions(theirs).items() if key not in own}
    owner = name.rpartition(".")[0]
    methods = {key: it for key, it in theirs.functions.items() if key not in ours.functions}
    found: list[ast.stmt] = [theirs.functions[name]]
    for node in found:
        found += filter(None, (lacking.pop(it.id, None) for it in names(node)))
        attributes = (it.attr for it in ast.walk(node) if isinstance(it, ast.Attribute))
        found += filter(None, (methods.pop(f"{owner}.{it}", None) for it in attributes))
    function, added = ours.functions[name], sorted(found[1:], key=lambda it: it.lineno)
    members = [it for it in added if it in theirs.functions.values() and it.col_offset]
    if others := "".join(f"{ast.unparse(it)}\n" for it in added if it not in members):
        yield ours.insert_before(ours.outermost(function), f"{others}\n\n")
    if members:
        end = ours.lines(function).end
        yield Edit(end, end, "".join(f"\n{theirs.lines(it).text}" for it in members))
