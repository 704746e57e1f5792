"""What the text of a class shows without any name being resolved."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from covanalyze.ir.program import Class
from covanalyze.languages.python.program.bindings import is_only_for_typing
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.source.stores import AttributeStore
from covanalyze.languages.python.syntax.scopes import Variable, ancestors, opened_by, parent


class ClassBody(Class):
    """`node` is a `class` statement, or a call that makes a class, such as `namedtuple(...)`."""

    def __init__(self, node: Any, simple_name: str) -> None:
        self.node = node
        self.module = module_of(node)
        self.simple_name = simple_name
        self.is_statement = isinstance(node, ast.ClassDef)

    @cached_property
    def variables(self) -> Mapping[str, Variable]:
        if not self.is_statement:
            return {}
        scope = opened_by(self.node)
        return {
            scope.mangled(name): each
            for name, each in scope.variables.items()
            if not is_only_for_typing(each)
        }

    @property
    def decorators(self) -> list[ast.expr]:
        return self.node.decorator_list if self.is_statement else []

    @property
    def keywords(self) -> dict[str | None, ast.expr]:
        """Those of its `class` statement, such as `metaclass`."""
        return {each.arg: each.value for each in self.node.keywords}

    def assigned(self, name: str) -> ast.expr | None:
        """The expression that its own body assigns to the name last."""
        bindings = self.variables[name].bindings if name in self.variables else ()
        statement = parent(bindings[-1]) if bindings else None
        return statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else None

    def declarations(self) -> Iterator[tuple[str, ast.expr | None, ast.expr | None]]:
        """The name, annotation and value of each plain assignment in its body, in order."""
        for each in self.node.body if self.is_statement else ():
            match each:
                case ast.AnnAssign(ast.Name(name), annotation, value):
                    yield opened_by(self.node).mangled(name), annotation, value
                case ast.Assign([ast.Name(name)], value):
                    yield opened_by(self.node).mangled(name), None, value

    @property
    def declares_plainly(self) -> bool:
        """Whether `declarations` has each assignment of its body: none is under an `if`, say."""
        bound = (it for each in self.variables.values() for it in each.bindings)
        statements = (parent(each) for each in bound if isinstance(each, ast.Name))
        return all(
            parent(each) is self.node and len(getattr(each, "targets", ())) < 2
            for each in statements
        )

    @property
    def listed_slots(self) -> list[str] | None:
        """The names in its own `__slots__`. None if that is no literal."""
        try:
            listed = ast.literal_eval(self.assigned("__slots__") or "()")
            listed = [listed] if isinstance(listed, str) else listed
            return [*map(opened_by(self.node).mangled, listed)]
        except (ValueError, TypeError, AttributeError):
            return None

    def has_forced_store(self, fields: Iterable[str]) -> bool:
        """Whether `object.__setattr__` or the like sets one of these outside a constructor."""
        forced = (it for name in fields for it in self.module.stores_to(name) if it.forced)
        return not all(each.target == "self" and _is_in_constructor(each) for each in forced)


def _is_in_constructor(store: AttributeStore) -> bool:
    around = (getattr(each, "name", "") for each in ancestors(store.node))
    return any(name in ("__init__", "__new__", "__post_init__") for name in around)
