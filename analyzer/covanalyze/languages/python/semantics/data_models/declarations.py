"""Reading the expressions with which a class body declares its fields."""

import ast
from collections.abc import Iterator
from typing import Any

from covanalyze.languages.python import library
from covanalyze.languages.python.globals.defaults import DefaultValue
from covanalyze.languages.python.library.kinds import MISSING
from covanalyze.languages.python.program import functions, names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.names import definition
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.syntax import parsing
from covanalyze.languages.python.syntax.nodes import Invalid
from covanalyze.languages.python.syntax.scopes import Definition, graft, scope_of
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine
from covanalyze.symbolic.values import Unmodelled, Value


def flask_database(node: ast.expr) -> ast.Call | None:
    """The call of `SQLAlchemy()` that made the `db` of `db.Column`."""
    made = definition(node.value) if isinstance(node, ast.Attribute) else None
    is_call = (
        isinstance(made, ast.Call) and names.dotted(made.func) == "flask_sqlalchemy.SQLAlchemy"
    )
    return made if is_call and isinstance(made, ast.Call) else None


def library_name(node: ast.expr | None) -> tuple[str, str]:
    """The package and the last name of what it denotes or calls. Most have several import paths."""
    node = node.func if isinstance(node, ast.Call) else node
    if isinstance(node, ast.Attribute) and flask_database(node):
        return "sqlalchemy", node.attr
    dotted = names.dotted(node)
    package = dotted.partition(".")[0]
    return "attrs" if package == "attr" else package, dotted.rpartition(".")[2]


def name_in(package: str, node: ast.expr | None) -> str:
    """The last name of what it denotes or calls, if that is the package's. Else ""."""
    found, name = library_name(node)
    return name if found == package else ""


def keywords_of(node: ast.expr | None) -> dict[str, ast.expr]:
    """Of a call. `**more` has the key "**"."""
    return {each.arg or "**": each.value for each in getattr(node, "keywords", ())}


def arguments_of(node: ast.expr | None) -> list[ast.expr]:
    """The positional arguments of a call, or what stands in the brackets of a subscript."""
    if isinstance(node, ast.Subscript):
        return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    return node.args if isinstance(node, ast.Call) else []


def unquoted(node: ast.expr) -> ast.expr:
    """A quoted annotation as an expression that stands where the text did."""
    if not isinstance(node, ast.Constant) or not isinstance(node.value, str):
        return node
    try:
        tree = parsing.parse_expression(node.value)
    except Invalid:
        return node
    graft(tree, scope_of(node), above=node)
    for each in ast.walk(tree):
        if isinstance(each, ast.expr):
            each.lineno = node.lineno
    return tree


def generic_name(annotation: ast.expr | None) -> str:
    """`ClassVar` for `typing.ClassVar[int]`, quoted or not."""
    node = annotation and unquoted(annotation)
    return library_name(node.value if isinstance(node, ast.Subscript) else node)[1]


def scratch_machine(node: ast.AST) -> Machine:
    return Interpreter(module_of(node).project.language, "concrete", Limits())


def imported_value(node: ast.expr) -> Value:
    """What it gave on import. Raises `Unmodelled` if only a real import could tell."""
    value = DefaultValue(node).imported_value
    if value is None:
        raise Unmodelled(ast.unparse(node))
    return value


def constant(node: ast.expr | None, absent: Any = None) -> Any:
    """Its value as a Python object, or `MISSING` if that is not known."""
    if node is None or isinstance(node, ast.Constant):
        return absent if node is None else node.value
    try:
        return library.bridge.lower(scratch_machine(node), imported_value(node), unordered=True)
    except Unmodelled:
        return MISSING


def flag(node: ast.expr | None, absent: bool = False) -> bool:
    """An option such as `null=True`. Raises `Unmodelled` if its value is not known."""
    value = constant(node)
    if value is MISSING:
        raise Unmodelled(ast.unparse(node or ast.Pass()))
    return absent if value is None else bool(value)


def decorated(cls: UserClass) -> Iterator[tuple[Def, ast.expr]]:
    """Each decorator of each method that is in force in the class, inherited methods first."""
    every = (name for each in reversed(cls.lineage) for name in each.variables)
    for name in dict.fromkeys(every):
        nearest = next(each.variables[name] for each in cls.lineage if name in each.variables)
        for node in nearest.bindings:
            if isinstance(node, Definition):
                yield from ((functions.defined_by(node), each) for each in node.decorator_list)


def mentions(cls: UserClass, attribute: str) -> bool:
    """Whether the file of the class, or of a base, has `.attribute` anywhere."""
    return any(attribute in each.module.attributes for each in cls.lineage)
