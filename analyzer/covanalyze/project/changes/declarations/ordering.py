"""The statements of a Python module or class that have changed places, where that can matter."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations, zip_longest

from tree_sitter import Node

from covanalyze.project.changes.declarations.code import is_filler, shown
from covanalyze.project.changes.declarations.model import line_of
from covanalyze.project.common.syntax import children, field_text, text_of
from covanalyze.suite.results import Edit

_LONGEST_NAME = 40
_ROUTE = re.compile(r"""@([\w.]+)\(\s*(?:path ?= ?)?["'](/[^"']*)["']""")
# The functions that have one of these decorators run in the order in which they are defined.
_CHAINED = re.compile(r"@[\w.]*(?:middleware|before_\w+|after_\w+|validator|receiver|on_event)\b")
_PLACEHOLDER = re.compile(r"[{<]")


class _Step:
    """One statement, as far as it runs when the module is imported."""

    def __init__(self, whole: Node) -> None:
        self.whole = whole
        inner = children(whole)[0] if whole.type == "expression_statement" else whole
        self.node = whole.child_by_field_name("definition") or inner
        self.is_definition = self.node.type.endswith("_definition")
        self.is_import = "import" in self.node.type
        # The name that it binds, if that is all that it is there for.
        field = "name" if self.is_definition else "left"
        is_binding = self.is_definition or self.node.type == "assignment"
        self.bound = field_text(self.node, field) if is_binding else ""
        self.is_command = not (self.bound.isidentifier() or self.is_import)
        source = field_text(self.node, "module_name")
        self.name = self.bound or (f"from {source}" if source else shown(whole))

    @cached_property
    def _evaluated(self) -> list[Node]:
        """Without the bodies of functions, and the types, which may be evaluated later."""
        found, stack = [], [self.whole]
        while stack:
            found.append(node := stack.pop())
            skipped = [node.child_by_field_name(it) for it in ("name", "attribute")]
            if node.type in ("function_definition", "lambda"):
                skipped.append(node.child_by_field_name("body"))
            elif node.type == "assignment" and field_text(node, "left").isidentifier():
                skipped.append(node.child_by_field_name("left"))
            stack += [it for it in children(node) if it.type != "type" and it not in skipped]
        return found

    @cached_property
    def reads(self) -> set[str]:
        names = () if self.is_import else self._evaluated
        return {text_of(each) for each in names if each.type == "identifier"}

    @cached_property
    def depends_on_state(self) -> bool:
        """As `os.getenv("KEY")` does on `load_dotenv()`. So may any module that is imported."""
        if self.node.type == "function_definition":
            return False
        return self.is_import or any(it.type in ("call", "subscript") for it in self._evaluated)

    @cached_property
    def is_wildcard(self) -> bool:
        return any(each.type == "wildcard_import" for each in self.node.children)

    @cached_property
    def decorators(self) -> list[str]:
        return [text_of(each) for each in children(self.whole) if each.type == "decorator"]

    @cached_property
    def routes(self) -> list[tuple[str, str]]:
        return [(it[1], it[2]) for it in map(_ROUTE.match, self.decorators) if it]

    @cached_property
    def chains(self) -> set[str]:
        return {it[0] for it in map(_CHAINED.match, self.decorators) if it}


def _may_overlap(one: str, other: str) -> bool:
    """Whether a request may fit both paths, so that the first one takes it."""
    for ours, theirs in zip_longest(one.split("/"), other.split("/")):
        if ours is None or theirs is None:
            return False
        if "path" in ours + theirs and _PLACEHOLDER.search(ours + theirs):  # it takes slashes too
            return True
        if ours != theirs and not _PLACEHOLDER.search(ours + theirs):
            return False
    return True


def _bears_on(one: _Step, other: _Step) -> bool:
    if one.bound in other.reads or not one.chains.isdisjoint(other.chains):
        return True
    if one.is_wildcard:
        return other.is_wildcard or bool(other.bound)
    if one.is_command:
        is_registered = bool(other.decorators) and not one.reads.isdisjoint(other.reads)
        return is_registered or other.depends_on_state
    return any(
        method == its_method and _may_overlap(path, its_path)
        for method, path in one.routes
        for its_method, its_path in other.routes
    )


def _steps(block: Node) -> dict[tuple[str, int], _Step]:
    """By name, and by the number of earlier namesakes."""
    found, counts = {}, Counter[str]()
    for step in (_Step(each) for each in children(block) if not is_filler(each)):
        found[step.name, counts[step.name]] = step
        counts[step.name] += 1
    return found


def _cut(step: _Step) -> str:
    return step.name[:_LONGEST_NAME] + "…" * (len(step.name) > _LONGEST_NAME)


def exchanges(old: Node, new: Node, owner: str = "") -> Iterator[tuple[int, str, Edit]]:
    """For the block and each class in it, the first such pair: its line, class and edit."""
    before, after = _steps(old), _steps(new)
    ranks = {key: at for at, key in enumerate(before)}
    shared = [(ranks[key], step) for key, step in after.items() if key in before]
    is_sorted = [at for at, _ in shared] == sorted(at for at, _ in shared)
    for (rank, one), (its_rank, other) in combinations(() if is_sorted else shared, 2):
        if rank > its_rank and (_bears_on(one, other) or _bears_on(other, one)):
            first, second = _cut(one), _cut(other)
            edit = Edit("order", f"{second}, {first}", f"{first}, {second}")
            yield line_of(one.whole), owner, edit
            break
    for key, step in after.items():
        if key in before and before[key].node.type == step.node.type == "class_definition":
            bodies = (children(each.node)[-1] for each in (before[key], step))
            yield from exchanges(next(bodies), next(bodies), f"{owner}.{step.name}".lstrip("."))
