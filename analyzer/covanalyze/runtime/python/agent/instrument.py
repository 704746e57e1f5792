"""Putting probes into a module's syntax tree.

The copy exists only in memory and keeps every position, so tracebacks, `inspect` and `__file__`
are as they were. No operand is evaluated, and no truth taken, more or less often than before.
"""

from __future__ import annotations

import ast
import itertools
import sys
from types import CodeType
from typing import Any, TypeVar

from .probe import ENTER, LOCAL, Site

Place = tuple[int, int]
Plan = dict[str, Any]
_Node = TypeVar("_Node", bound=ast.AST)
_TEXT_TESTS = ("startswith", "endswith")


def instrumented(text: str, filename: str, plans: list[Plan]) -> tuple[CodeType, dict[int, Any]]:
    """The module's code and, for each plan, the sites (`s3`, `d1`) that could not be probed, with
    the name and first line of the outermost function that holds them."""
    tree = ast.parse(text, filename)
    lines = text.encode("utf-8", "surrogatepass").split(b"\n")
    starts = [0, 0, *itertools.accumulate(len(line) + 1 for line in lines)]
    kinds = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda
    functions = [node for node in ast.walk(tree) if isinstance(node, kinds)]
    definitions = [node for node in functions if not isinstance(node, ast.Lambda)]
    placed = {}
    for plan in sorted(plans, key=lambda each: each["span"][0]):  # a closure after its holder
        rewriter = _Rewriter(plan, starts)
        start, end = plan["span"]
        exact = [node for node in functions if rewriter.place(node) == (start, end)]
        inside = exact or [node for node in definitions if start <= rewriter.place(node)[0] < end]
        if inside:
            node = min(inside, key=rewriter.place)
            at = rewriter.place(node)[0]
            around = (each for each in definitions if at in range(*rewriter.place(each)))
            top = min(around, key=rewriter.place)
            line = min(each.lineno for each in [top, *top.decorator_list])
            rewriter.rewrite(node)
            placed[plan["id"]] = {"name": top.name, "line": line, "blind": rewriter.blind()}
    return compile(ast.fix_missing_locations(tree), filename, "exec", dont_inherit=True), placed


def _probe(method: str, *arguments: Any) -> ast.Call:
    nodes = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    call = ast.Call(ast.Attribute(ast.Name(LOCAL, ast.Load()), method, ast.Load()), nodes, [])
    return _at(call, nodes[-1])


def _at(new: _Node, old: ast.AST) -> _Node:
    """At the very start of `old`, so that a tracer, such as coverage.py, sees no new line."""
    if hasattr(old, "lineno"):
        line, column = old.lineno, old.col_offset  # type: ignore[attr-defined]
        vars(new).update(lineno=line, end_lineno=line, col_offset=column, end_col_offset=column)
    return new


def _note(event: str, at: ast.AST, method: str = "note") -> ast.stmt:
    return _at(ast.Expr(_probe(method, event)), at)


def _around(
    body: list[ast.stmt], manager: ast.expr, name: ast.expr | None, at: ast.AST
) -> ast.stmt:
    """Leaving a `with` would show a tracer its line again, so it gets none where Python allows."""
    node = _at(ast.With([ast.withitem(_at(manager, at), name and _at(name, at))], body), at)
    if sys.version_info >= (3, 11):  # noqa: UP036 (this runs in the user's interpreter)
        node.lineno = node.end_lineno = node.col_offset = node.end_col_offset = -1
    return node


class _Rewriter(ast.NodeTransformer):
    def __init__(self, plan: Plan, starts: list[int]) -> None:
        self.plan = plan
        self.starts = starts
        self.statements = {start: index for index, (start, _) in enumerate(plan["statements"])}
        self.leaves: dict[int, Site] = {}
        self.links: dict[int, list[Site]] = {}
        self.choices: dict[int, int] = {}
        self.placed: set[str] = set()

    def place(self, node: Any) -> Place:
        return (
            self.starts[node.lineno] + node.col_offset,
            self.starts[node.end_lineno] + node.end_col_offset,
        )

    def blind(self) -> list[str]:
        sites = [f"s{index}" for index in range(len(self.plan["statements"]))]
        sites += [f"d{index}" for index in range(len(self.plan["decisions"]))]
        return [site for site in sites if site not in self.placed]

    def _enter(self, taken: ast.arguments) -> ast.Call:
        """An input that is no parameter of this very function is reported as unknown."""
        own = {each.arg for each in ast.walk(taken) if isinstance(each, ast.arg)}
        values: list[ast.expr] = [
            ast.Name(name, ast.Load()) if name in own else ast.Constant(...)
            for name in self.plan["parameters"]
        ]
        arguments = [ast.Constant(self.plan["id"]), ast.Tuple(values, ast.Load())]
        return ast.Call(ast.Name(ENTER, ast.Load()), arguments, [])

    def rewrite(self, function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> None:
        enter = self._enter(function.args)
        if isinstance(function, ast.Lambda):
            self._locate(list(ast.walk(function.body)))
            taken = ast.arguments([], [ast.arg(LOCAL)], None, [], [], None, [])
            inner = ast.Lambda(taken, self.visit(function.body))
            run = ast.Call(ast.Attribute(enter, "run", ast.Load()), [inner], [])
            function.body = _at(run, function.body)
            return
        self._locate([node for statement in function.body for node in ast.walk(statement)])
        body = self._block(function.body)
        documented = ast.get_docstring(function, clean=False) is not None
        if documented:
            body = [each for each in body if each is not function.body[0]]
            body = body or [_at(ast.Pass(), function)]
        first = function.body[min(documented, len(function.body) - 1)]
        whole = _around(body, enter, ast.Name(LOCAL, ast.Store()), first)
        function.body = [*function.body[:documented], whole]

    def _locate(self, nodes: list[ast.AST]) -> None:
        """Find the node of each decision. One with a condition that is not found is left alone."""
        expressions = {self.place(node): node for node in nodes if isinstance(node, ast.expr)}
        chains = [node for node in nodes if isinstance(node, ast.Compare) and len(node.ops) > 1]
        for number, decision in enumerate(self.plan["decisions"]):
            if decision["kind"] in ("each", "switch", "try"):
                if (node := self._choice(decision, nodes)) is not None:
                    self.choices[id(node)] = number
                continue
            found = []
            for (start, end), flags, condition, names in decision["conditions"]:
                site: Site = number, flags, condition, tuple(names)
                found.append((self._link(chains, start, end), expressions.get((start, end)), site))
            if all(chain or leaf for chain, leaf, _ in found):
                for chain, leaf, site in found:
                    if chain:
                        self.links.setdefault(id(chain), []).append(site)
                    else:
                        self.leaves[id(leaf)] = site

    def _link(self, chains: list[ast.Compare], start: int, end: int) -> ast.Compare | None:
        """The chain, such as `a < b < c`, of which the span is two neighbouring operands."""
        for chain in chains:
            operands = [self.place(each) for each in [chain.left, *chain.comparators]]
            if sum(start <= first and last <= end for first, last in operands) == 2:
                return chain
        return None

    def _choice(self, decision: Plan, nodes: list[Any]) -> Any:
        """The node whose loop variable, first case or first handler starts where the decision's
        does, give or take a parenthesis."""
        start, end = decision["labels"][0] if decision["labels"] else decision["span"]
        if decision["kind"] == "each":
            heads = [(node.target, node) for node in nodes if hasattr(node, "iter")]
        elif decision["kind"] == "switch":
            heads = [(node.cases[0].pattern, node) for node in nodes if hasattr(node, "cases")]
        else:
            heads = [(node.handlers[0], node) for node in nodes if getattr(node, "handlers", None)]
        near = [
            pair
            for pair in heads
            if self.place(pair[0])[0] < end and start < self.place(pair[0])[1]
        ]
        return min(near, key=lambda pair: abs(self.place(pair[0])[0] - start))[1] if near else None

    def _block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        result = []
        for node in body:
            start = self.place(node)[0]
            index = self.statements.get(start)
            if index is None and getattr(node, "decorator_list", None):
                first = node.decorator_list[0].lineno  # type: ignore[attr-defined]
                index = self.statements.get(self.starts[first] + node.col_offset)
            if index is not None:
                self.placed.add(f"s{index}")
                result.append(_note(f"s{index}", node, "statement"))
            result.append(self.visit(node))
        return result

    def generic_visit(self, node: ast.AST) -> ast.AST:
        documented = []
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and ast.get_docstring(node):
            documented = node.body[:1]
        for name, child in ast.iter_fields(node):
            if isinstance(child, list) and child and isinstance(child[0], ast.stmt):
                setattr(node, name, self._block(child))
            elif isinstance(child, list):
                visit = self._tested if name == "ifs" else self.visit
                child[:] = [visit(each) if isinstance(each, ast.AST) else each for each in child]
            elif isinstance(child, ast.AST):
                visit = self._tested if name in ("test", "guard") else self.visit
                setattr(node, name, visit(child))
        if documented and documented[0] is not vars(node)["body"][0]:
            vars(node)["body"].reverse()  # a docstring that is all of a body has got a probe
        if id(node) in self.choices:
            self._probe_choice(node, self.choices[id(node)])
        return node

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr):
            return self._logic(node, "value")
        return self.generic_visit(node)

    def _tested(self, node: Any) -> ast.expr:
        return self._logic(node, "test")

    def _logic(self, node: ast.expr, use: str) -> ast.expr:
        """`use` is the probe for a condition in this place: `test`, `keep` or `value`."""
        if id(node) in self.leaves:
            site = self.leaves.pop(id(node))
            return self._condition(self._logic(node, "value"), site, use)
        if isinstance(node, ast.Compare) and len(self.links.get(id(node), ())) == len(node.ops):
            return self._chain(node, use)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self._tested(node.operand)
            return node
        if isinstance(node, ast.BoolOp):
            uses = _uses(use, len(node.values))
            node.values = [self._logic(each, uses.pop(0)) for each in node.values]
            return _probe("result", node) if use == "value" and self._probed(node) else node
        self.generic_visit(node)
        if isinstance(node, ast.Call) and not node.args and _is_name(node.func, "locals", "vars"):
            return _probe("own", node)
        return node

    @staticmethod
    def _probed(node: ast.expr) -> bool:
        return any(_is_name(each, LOCAL) for each in ast.walk(node))

    def _condition(self, node: ast.expr, site: Site, use: str) -> ast.expr:
        decision, _, number, _ = site
        self.placed.add(f"d{decision}")
        if self.plan["sides"] and isinstance(node, ast.Compare) and len(node.ops) == 1:
            if not isinstance(node.ops[0], (ast.Is, ast.IsNot)):
                node.left = _probe("hold", number, node.left)
                node.comparators = [_probe("against", number, node.comparators[0])]
        elif self.plan["sides"] and isinstance(node, ast.Call) and len(node.args) == 1:
            method, plain = node.func, not isinstance(node.args[0], ast.Starred)
            if plain and isinstance(method, ast.Attribute) and method.attr in _TEXT_TESTS:
                method.value = _probe("hold", number, method.value)
                node.args = [_probe("against", number, node.args[0])]
        return _probe(use, site, node)

    def _chain(self, node: ast.Compare, use: str) -> ast.expr:
        """`a < b < c` as `a < b and b < c`, with `b` evaluated once."""
        sites, left, links = self.links[id(node)], self.visit(node.left), []
        for index, link_use in enumerate(_uses(use, len(sites))):
            right, slot = self.visit(node.comparators[index]), -1 - sites[index][2]
            if index < len(sites) - 1:
                right = _probe("hold", slot, right)
            link = ast.copy_location(ast.Compare(left, [node.ops[index]], [right]), node)
            links.append(self._condition(link, sites[index], link_use))
            left = _probe("held", slot)
        whole = ast.copy_location(ast.BoolOp(ast.And(), links), node)
        return _probe("result", whole) if use == "value" else whole

    def _probe_choice(self, node: Any, number: int) -> None:
        outcomes = [f"o{number}:{n}" for n in range(self.plan["decisions"][number]["outcomes"])]
        if isinstance(node, ast.comprehension):
            if node.is_async:
                return
            node.ifs.insert(0, _probe("note", outcomes[0]))
            node.iter = _probe("each", outcomes[1], node.iter)
        elif isinstance(node, (ast.For, ast.AsyncFor)):
            node.body.insert(0, _note(outcomes[0], node))
            node.orelse.insert(0, _note(outcomes[1], node))
        else:
            arms = getattr(node, "cases", None) or node.handlers
            if len(outcomes) - len(arms) not in (0, 1):
                return
            for arm, outcome in zip(arms, outcomes):  # noqa: B905 (Python 3.9)
                arm.body.insert(0, _note(outcome, arm.body[0]))
            if hasattr(node, "handlers"):
                node.body = [_around(node.body, _probe("attempt", outcomes[-1]), None, node)]
            elif len(outcomes) > len(arms):
                last = arms[-1]
                if last.guard is not None or not _irrefutable(last.pattern):
                    arms.append(
                        ast.match_case(ast.MatchAs(), None, [_note(outcomes[-1], last.pattern)])
                    )
        self.placed.add(f"d{number}")


def _uses(use: str, operands: int) -> list[str]:
    """Python takes the truth of each operand of `and` or `or` but the last."""
    return ["test" if use == "test" else "keep"] * (operands - 1) + [use]


def _is_name(node: ast.AST, *names: str) -> bool:
    return isinstance(node, ast.Name) and node.id in names


def _irrefutable(pattern: ast.AST) -> bool:
    if isinstance(pattern, ast.MatchOr):
        return _irrefutable(pattern.patterns[-1])
    return isinstance(pattern, ast.MatchAs) and (
        pattern.pattern is None or _irrefutable(pattern.pattern)
    )
