"""Whether another file of the project may change a variable, so that no proof can rely on it."""

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from covanalyze.languages.python import changes, names, startup
from covanalyze.languages.python.reflection import Reflection
from covanalyze.languages.python.scopes import Variable, parent
from covanalyze.languages.python.values import ClassValue, Foreign, ModuleValue

if TYPE_CHECKING:
    from covanalyze.languages.python.project import Module

# A variable that more files than this mention is not worth parsing them all for.
_MOST_FILES = 40
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from\s+\S+\s+)?import\s(?:\s*\([^)]*|.*)")
_BY_NAME = ("setattr", "delattr", "vars")


def _may_own(node: ast.expr, variable: Variable) -> bool:
    """Whether the expression may be the variable's module or class."""
    found = names.static(node)
    if isinstance(found, ModuleValue):
        return variable.scope.outer is None
    if isinstance(found, ClassValue):
        return any(each.node is variable.scope.node for each in found.cls.lineage)
    return isinstance(found, Foreign)


def _rebinds(other: "Module", variable: Variable) -> bool:
    for node in ast.walk(other.tree):
        match node:
            case ast.Attribute(owner, variable.name, ast.Store() | ast.Del()):
                pass
            case ast.Call(ast.Name("setattr" | "delattr"), [owner, key, *_]):
                if isinstance(key, ast.Constant) and key.value != variable.name:
                    continue
            case ast.Call(ast.Name("vars"), [owner]) | ast.Attribute(owner, "__dict__"):
                pass
            case _:
                continue
        if _may_own(owner, variable):
            return True
    writes = () if variable.scope.outer else Reflection(other, variable.scope.module).writes
    return any(each.name in (None, variable.name) for each in writes)


def _mentions(other: "Module", variable: Variable) -> Iterator[ast.expr]:
    yield from other.attributes.get(variable.name, ())
    aliases = [each for each in ast.walk(other.tree) if isinstance(each, ast.alias)]
    local = {each.asname or variable.name for each in aliases if each.name in (variable.name, "*")}
    for node in ast.walk(other.tree) if variable.scope.outer is None else ():
        if isinstance(node, ast.Name) and node.id in local:
            yield node


def _holds_module(text: str, variable: Variable) -> bool:
    """Whether the file seems to use the variable's module for more than reading its attributes."""
    stem = re.escape(variable.scope.module.name.rpartition(".")[2])
    if variable.scope.outer or not re.search(rf"import\s(?:\s*\([^)]*|.*)\b{stem}\b", text):
        return bool(re.search(rf"modules\[\W[\w.]*\b{stem}\W\]", text))
    aliases = "|".join([stem, *re.findall(rf"\b{stem} as (\w+)", text)])
    return bool(re.search(rf"\b(?:{aliases})\b(?!\.(?!__))", _IMPORT.sub("", text)))


def may_change(variable: Variable, depth: int, fills: bool) -> bool:
    """`depth` is the value's `mutability`, and `fills` whether it holds a `defaultdict`."""
    module = variable.scope.module
    owner = getattr(variable.scope.node, "name", module.name.rpartition(".")[2])
    name = re.escape(variable.name)
    # Each pattern starts with a literal, which `re` finds far faster than a word boundary.
    patterns = [rf"{name}\b(?<!\w{name})" if depth else rf"\.{name}\b"]
    patterns += [rf"{call}\(\s*[\w.]*\b{re.escape(owner)}\b" for call in _BY_NAME]
    paths = [
        path
        for path, text in module.importers.items()
        if path != module.path
        and (owner in text or (variable.scope.outer is None and variable.name.isupper()))
        and (any(re.search(each, text) for each in patterns) or _holds_module(text, variable))
    ]
    if len(paths) > _MOST_FILES:
        return True
    for path in paths:
        other = module.project.at(path.with_suffix(""), module.root)
        if other is None or _rebinds(other, variable):
            return True
        uses = list(_mentions(other, variable)) if depth else []
        if any(not isinstance(getattr(use, "ctx", None), ast.Load) for use in uses):
            return True
        if any(each.depth < depth for each in changes.touches_at(uses, fills)):
            return True
    return False


def _is_run(node: ast.AST) -> bool:
    """Whether it is called, also as a decorator or by making a subclass."""
    above = parent(node)
    listed = [*getattr(above, "decorator_list", ()), *getattr(above, "bases", ())]
    return getattr(above, "func", None) is node or node in listed


def change_on_import(variable: Variable, entries: set[str]) -> bool:
    """Whether importing another file changes its contents, itself or by calling an entry."""
    module = variable.scope.module
    stem = module.name.rpartition(".")[2]
    for path, text in module.importers.items():
        named = [each for each in (variable.name, *entries) if each in text]
        if path == module.path or stem not in text or not named:
            continue
        other = module.project.at(path.with_suffix(""), module.root)
        if other is None:
            continue
        touches = changes.touches_at(_mentions(other, variable), fills=False)
        nodes = [each.node for each in touches if each.kind == "changed"]
        nodes += [
            node
            for node in ast.walk(other.tree)
            if (getattr(node, "id", None) or getattr(node, "attr", None)) in entries
            and _is_run(node)
        ]
        if any(map(startup.runs_on_import, nodes)):
            return True
    return False
