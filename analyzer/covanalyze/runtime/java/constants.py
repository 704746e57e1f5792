"""Which Java expressions may be compile-time constants (JLS 15.29), judged from one file.

A name that the file does not declare is taken as a constant if it is written in capitals.
"""

from collections.abc import Sequence

from covanalyze.languages.java.syntax import Syntax

_OPERATIONS = (
    "binary_expression",
    "parenthesized_expression",
    "ternary_expression",
    "unary_expression",
)


class Constants:
    def __init__(self, root: Syntax) -> None:
        self._declared: dict[str, list[Syntax]] = {}
        for each in root.descendants("variable_declarator", "formal_parameter"):
            if name := each.get("name"):
                self._declared.setdefault(name.text, []).append(each)

    def holds(self, node: Syntax, visiting: frozenset[str] = frozenset()) -> bool:
        if node.kind in _OPERATIONS:
            return all(self.holds(each, visiting) for each in node.children)
        if node.kind == "cast_expression":
            return self.holds(node["value"], visiting)
        if node.kind not in ("identifier", "field_access"):
            literal = node.kind.endswith("_literal") or node.kind in ("true", "false")
            return literal and node.kind not in ("null_literal", "class_literal")
        name = node.text.rpartition(".")[2].strip()
        if name not in self._declared or name in visiting:
            return name.isupper() and name not in visiting
        return any(
            self._fixed(each, visiting | {name})
            for each in self._declared[name]
            if node.kind == "field_access" or _in_scope(each, node)
        )

    def _fixed(self, declarator: Syntax, visiting: frozenset[str]) -> bool:
        value, owner = declarator.get("value"), declarator.parent
        if value is None or owner is None:
            return False
        final = "final" in owner.modifiers or owner.kind == "constant_declaration"
        return final and self.holds(value, visiting)

    def must_stay(self, kind: str, conditions: Sequence[Syntax]) -> bool:
        """Whether the program may rely on this decision being a constant.

        Reachability does for a loop's test. So may a label or a narrowing assignment, for a value.
        """
        if not all(map(self.holds, conditions)):
            return False
        node: Syntax | None = conditions[0]
        while kind == "ternary" and node and node.kind != "ternary_expression":
            node = node.parent
        return kind in ("loop", "value") or (kind == "ternary" and bool(node and self.holds(node)))


def _in_scope(declarator: Syntax, use: Syntax) -> bool:
    scope = declarator.parent and declarator.parent.parent
    member = scope is not None and scope.kind.endswith(("_body", "_body_declarations"))
    return member or (scope is not None and scope.start <= use.start < scope.end)
