"""Who most likely changes a module's or a class's variable, other than through its own name.

This decides what rows start from: the value after import, or a `given`. No proof rests on it.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from covanalyze.base import clock
from covanalyze.languages.python.globals import changes, timing
from covanalyze.languages.python.program.bindings import owner_name
from covanalyze.languages.python.source import import_outline
from covanalyze.languages.python.source.index import quick_parse
from covanalyze.languages.python.source.project import Module, module_of
from covanalyze.languages.python.source.stores import AttributeStore, last_name
from covanalyze.languages.python.syntax.scopes import Scope, Variable, ancestors, parent

_ASSIGNED = r"\s*(?:[-+*/%|&^]|//)?=(?!=)"


def _reaches_class(store: AttributeStore, scope: Scope) -> bool:
    """Whether a store in the class's own file seems to go into the class."""
    if store.target != "other":
        return store.target == "class"
    return store.owner == scope.node.name or timing.runs_on_import(store.node)


def through_class(scope: Scope, name: str) -> list[ast.Attribute]:
    """The assignments such as `Config.name = 1` in the class's own file. Empty for a module."""
    found = module_of(scope).stores.by_name.get(scope.mangled(name), ()) if scope.outer else ()
    return [each.node for each in found if not each.forced and _reaches_class(each, scope)]


def is_set_by_name(scope: Scope, name: str) -> bool:
    """Whether a call of `setattr` in its own file seems to assign this attribute of the class."""
    if not isinstance(scope.node, ast.ClassDef):
        return False
    stores = module_of(scope).stores
    named = [each for each in stores.by_name.get(name, ()) if each.forced]
    return any(
        scope.node in ancestors(each.node)
        if each.target == "class"
        else scope.node.name in (each.owner, *stores.held) and _reaches_class(each, scope)
        for each in (*named, *stores.computed)
    )


def _other_files(variable: Variable, word: str) -> Iterator[tuple[Path, str]]:
    """The path and text of the project's other files that have the word, tests aside."""
    module = module_of(variable.scope)
    for path, text in module.index.mentioning(word).items():
        if path != module.path and not module.index.is_test(path):
            yield path, text


def _importers(variable: Variable, words: Sequence[str]) -> dict[Path, str]:
    """The other files that have one of the words, and seem to import from its module or package."""
    parts = [*module_of(variable.scope).name.split(".")[-2:], "from . "]
    found = (each for word in words for each in _other_files(variable, word))
    return {path: text for path, text in found if any(part in text for part in parts)}


@clock.stopped()
def is_rebound_elsewhere(variable: Variable) -> bool:
    """Whether another file, or a function that did not parse, seems to assign it."""
    scope, module, name = variable.scope, module_of(variable.scope), variable.name
    own, index = owner_name(scope), module.index
    if any(
        re.search(rf"\bglobal\b.*\b{name}\b|^{name}{_ASSIGNED}", it.text) for it in module.broken
    ):
        return True
    near = {path for path, text in _other_files(variable, name) if own in text}
    owners = (own, "", "cls") if scope.outer else (own, "")
    for path, store in index.stores(name, near.__contains__):
        if store.target == "self" or not store.node:
            continue
        if store.owner in owners or name.isupper() or index.holds(path, own):
            return True
    return index.is_set_by_name(own, module.path)


@clock.stopped()
def is_changed_elsewhere(variable: Variable) -> bool:
    """Whether another file, or a function that did not parse, seems to change its contents.

    Those are searched as text.
    """
    module, mutators = module_of(variable.scope), "|".join(sorted(changes.MUTATORS))
    altered = rf"(?:(?:\[[^\n]*\]|\.\w+)+{_ASSIGNED}|(?:\[[^\n]*\]|\.\w+)*\.(?:{mutators})\()"
    if any(re.search(rf"\b{variable.name}{altered}", each.text) for each in module.broken):
        return True
    for name in [variable.name] if variable.scope.outer else module.index.names_for(variable.name):
        imported = rf"\bimport (?:\([^)]*|.*)(?:\b{name}\b|\*)"
        for _, text in _other_files(variable, name):
            for found in re.finditer(rf"{name}(?<!\w{name})(?<!\bself\.{name}){altered}", text):
                if text[found.start() - 1 : found.start()] == "." or re.search(imported, text):
                    return True
    return False


def _mentions(other: Module, variable: Variable, name: str) -> Iterator[ast.expr]:
    yield from other.attributes.get(name, ())
    nodes = list(ast.walk(other.tree))
    for call in (each for each in nodes if isinstance(each, ast.Call)):
        named = [getattr(each, "value", None) for each in call.args[1:2]]
        if last_name(call.func) == "getattr" and named == [name]:
            yield call
    aliases = [each for each in nodes if isinstance(each, ast.alias)]
    local = {each.asname or name for each in aliases if each.name in (name, "*")}
    for node in ast.walk(other.tree) if variable.scope.outer is None else ():
        if isinstance(node, ast.Name) and node.id in local:
            yield node


def _is_run(node: ast.AST) -> bool:
    """Whether it is called, also as a decorator or by making a subclass."""
    above = parent(node)
    listed = [*getattr(above, "decorator_list", ()), *getattr(above, "bases", ())]
    return getattr(above, "func", None) is node or node in listed


def _names_used_on_import(tree: ast.Module) -> set[str]:
    """At its top level, and in those of its own definitions that are named there."""
    used = {*map(last_name, import_outline.executed(tree.body))}
    waiting = list(tree.body)
    while named := [each for each in waiting if _defined_names(each) & used]:
        waiting = [each for each in waiting if each not in named]
        used.update(last_name(node) for each in named for node in ast.walk(each))
    return used


def _defined_names(statement: ast.stmt) -> set[str]:
    names = [getattr(statement, "name", ""), *map(last_name, getattr(statement, "targets", ()))]
    return set(filter(None, names))


def _run_on_import(variable: Variable, words: Sequence[str]) -> Iterator[Module]:
    """The other files whose import may evaluate one of these names."""
    module = module_of(variable.scope)
    tested = module.project.analysed or module
    for path, text in _importers(variable, words).items():
        used = tested.import_plan.names_used.get(path)
        if used is None and (tree := quick_parse(text)):
            used = _names_used_on_import(tree)
        is_quoted = any(re.search(rf"(attr\(.*|\[)[\"']{word}[\"']", text) for word in words)
        if used is None or is_quoted or not used.isdisjoint(words):
            yield from filter(None, [module.project.at(path.with_suffix(""), module.root)])


@clock.stopped()
def is_changed_on_import(variable: Variable, depth: int, fills: bool) -> bool:
    """Whether importing another file may change a part that lies less than `depth` deep."""
    index = module_of(variable.scope).index
    words = [variable.name] if variable.scope.outer else index.names_for(variable.name)
    return any(
        each.depth < depth and each.may_act and timing.runs_on_import(each.node)
        for other in _run_on_import(variable, words)
        for word in words
        for each in changes.touches_at(_mentions(other, variable, word), fills)
    )


@clock.stopped()
def is_rebound_on_import(variable: Variable) -> bool:
    """Whether importing another file may give it a new value."""
    module = module_of(variable.scope)
    return is_rebound_elsewhere(variable) and (
        any(_run_on_import(variable, [variable.name]))
        or module.index.is_set_by_name(owner_name(variable.scope), module.path)
    )


@clock.stopped()
def is_called_on_import(variable: Variable, entries: set[str]) -> bool:
    """Whether importing another file calls one of these functions, which change the variable."""
    return any(
        last_name(node) in entries and _is_run(node) and timing.runs_on_import(node)
        for other in _run_on_import(variable, sorted(entries))
        for node in ast.walk(other.tree)
    )
