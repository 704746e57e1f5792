"""A `.pyi` file as a module. It declares what a compiled module has, but not what that does."""

import ast

from covanalyze.languages.python.syntax.scopes import Definition


class Compiled(ast.stmt):
    """The body of a function that has no source. Like any unknown statement, it is not lowered."""

    _fields = ()


def hide_behaviour(tree: ast.Module) -> None:
    """Keep `def f(): ...` from being taken for a function that returns None, and a class for one
    that has only the members listed. Each class gets a metaclass of which nothing is known."""
    for node in list(ast.walk(tree)):
        if isinstance(node, Definition):
            node.body = [ast.copy_location(Compiled(), node)]
        elif isinstance(node, ast.ClassDef):
            unknown = ast.copy_location(ast.Constant(...), node)
            node.keywords = [ast.copy_location(ast.keyword("metaclass", unknown), node)]
