"""Where a file seems to change the contents of a module's or a class's variable.

This tells which statements of the import give the variable its value, and whether a row must set
it. No proof rests on it.
"""

import ast
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from covanalyze.languages.python.globals import timing
from covanalyze.languages.python.program import classes, names
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    Variable,
    bound_name,
    is_linked,
    opened_by,
    parent,
    scope_of,
    statement_of,
    steps_up,
    variable_of,
)
from covanalyze.languages.python.syntax.words import words

MUTATORS = words(
    "append extend insert remove pop popitem clear sort reverse add discard update setdefault "
    "appendleft popleft extendleft rotate move_to_end subtract difference_update "
    "intersection_update symmetric_difference_update __setitem__ __delitem__"
)
_MUTATING_FUNCTIONS = words(
    "setattr delattr next random.shuffle heapq.heappush heapq.heappop heapq.heapify "
    "heapq.heapreplace heapq.heappushpop bisect.insort bisect.insort_left bisect.insort_right "
    "operator.setitem operator.delitem operator.iadd operator.iconcat operator.ior"
)
# Calls that only read, with how far down their result reaches: 1 is an item, 0 a copy, and -1 a
# sequence of tuples of items. None holds nothing of the argument.
_READING_METHODS: dict[str, int | None] = {
    "get": 1,
    "items": -1,
    **dict.fromkeys(words("keys values copy union difference intersection"), 0),
    **dict.fromkeys(words("index count issubset issuperset isdisjoint join format")),
}
_READING_FUNCTIONS: dict[str, int | None] = {
    **dict.fromkeys(words("min max"), 1),
    **dict.fromkeys(words("enumerate zip"), -1),
    **dict.fromkeys(words("list tuple set frozenset dict sorted reversed iter sum"), 0),
    **dict.fromkeys(words("len any all bool str repr print isinstance bisect.bisect")),
    **dict.fromkeys(words("bisect.bisect_left bisect.bisect_right")),
}
_SEEING_LOCALS = words("eval exec locals vars")
_DEEPEST = 4
# Statements that give a value another name for their body.
BINDING = ast.For | ast.Match | ast.With


class Touch(NamedTuple):
    """One use of a variable, at `node`, that may affect its contents.

    `depth` counts the items or fields from the variable to the part concerned: in
    `TABLE["a"].append(1)`, depth 1 is "changed". A part is "called" if a method of unknown effect
    is called on it, and "kept" if it is stored or passed to where it cannot be followed.
    """

    kind: Literal["changed", "called", "kept"]
    depth: int
    node: Any

    @property
    def may_act(self) -> bool:
        """Whether the use may itself change the value. Storing it does not, nor does passing it
        to a call that is made for its result.
        """
        return self.kind != "kept" or isinstance(statement_of(self.node), ast.Expr | BINDING)


class _Follower:
    """Follows a variable's value from each use, through aliases and calls, and notes each touch.

    `depth` says how far inside the value an expression lies. The parts less deep than `floor` are
    fresh copies: after `copy = list(TABLE)` the floor is 1, so `copy.append(1)` is no touch and
    `copy[0].append(1)` is one.
    """

    def __init__(self, fills: bool) -> None:
        # Whether the value is or holds a `defaultdict`, which a look-up changes.
        self._fills = fills
        self.touches: list[Touch] = []
        self._seen: set[tuple[Variable, int, int]] = set()
        self._origin: Any = None
        self._latest: Any = None

    def start(self, use: ast.AST) -> None:
        self._origin = use
        self._seen.clear()
        self.follow(use, 0, 0)

    def note(self, kind: Literal["changed", "called", "kept"], depth: int, floor: int) -> None:
        if depth >= floor or kind == "kept":
            self.touches.append(Touch(kind, max(depth, floor), self._origin))
        on_import = kind == "kept" and timing.runs_on_import(statement_of(self._origin))
        if on_import and (path := _path_to_change(self._latest)):
            nodes = dict.fromkeys([self._origin, *path])
            self.touches += [Touch("changed", max(depth, floor), each) for each in nodes]

    def assigned(self, target: ast.AST, depth: int, floor: int) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for item in target.elts:
                starred = isinstance(item, ast.Starred)
                self.assigned(item, depth + (not starred), floor)
        elif variable := variable_of(target):
            self.alias(variable, depth, floor)
        else:
            self.note("kept", depth, floor)

    def alias(self, variable: Variable, depth: int, floor: int) -> None:
        by_name = (each.id in _SEEING_LOCALS for each in variable.scope.all(ast.Name))
        if not variable.is_local or abs(depth) > _DEEPEST or any(by_name):
            self.note("kept", depth, floor)
        scope = scope_of(self._origin).function
        key = variable, depth, floor
        if key in self._seen or abs(depth) > _DEEPEST:
            return
        self._seen.add(key)
        origin = self._origin
        for use in variable.uses:
            if not variable.is_local or variable.scope.function is scope:
                self._origin = use
            self.follow(use, depth, floor)
        if any(isinstance(parent(each), ast.AugAssign) for each in variable.bindings):
            self.note("changed", depth, floor)
        self._origin = origin

    def read(self, call: ast.Call, reach: int | None, depth: int, floor: int) -> None:
        if reach is not None:
            self.follow(call, depth + reach, max(floor, depth + 1))

    def follow(self, node: ast.AST, depth: int, floor: int) -> None:
        self._latest, above = node, parent(node)
        match above:
            case _ if node in (getattr(above, "annotation", None), getattr(above, "returns", None)):
                pass
            case ast.Subscript() | ast.Attribute() if above.value is node:
                self.reached_into(above, depth, floor)
            case ast.Call() | ast.keyword():
                self.passed(node, depth, floor)
            case ast.For() | ast.comprehension() if above.iter is node:
                self.assigned(above.target, depth + 1, floor)
            case ast.Assign(targets):
                for target in targets:
                    self.assigned(target, depth, floor)
            case ast.AnnAssign() | ast.NamedExpr():
                self.assigned(above.target, depth, floor)
                if isinstance(above, ast.NamedExpr):
                    self.follow(above, depth, floor)
            case ast.IfExp() | ast.BoolOp():
                self.follow(above, depth, floor)
            case ast.BinOp() | ast.AugAssign() | ast.Starred():
                self.note("kept", depth + 1, floor)
            case ast.Compare() | ast.UnaryOp() | ast.FormattedValue() | ast.Subscript():
                pass
            case ast.If() | ast.While() | ast.Assert() | ast.Expr() | ast.comprehension():
                pass
            case _:
                self.note("kept", depth, floor)

    def reached_into(self, access: ast.Subscript | ast.Attribute, depth: int, floor: int) -> None:
        call = parent(access)
        if not isinstance(access.ctx, ast.Load):
            self.note("changed", depth, floor)
        elif isinstance(access, ast.Subscript) and isinstance(access.slice, ast.Slice):
            self.follow(access, depth, max(floor, depth + 1))
        elif isinstance(access, ast.Attribute) and access.attr == "__dict__":
            self.follow(access, depth, floor)  # its items are the object's own fields
        elif not (isinstance(access, ast.Attribute) and getattr(call, "func", None) is access):
            if getattr(access, "attr", None) in MUTATORS or _is_acting_property(access):
                self.note("changed", depth, floor)
            elif isinstance(access, ast.Subscript) and self._fills:
                self.note("called", depth, floor)
            self.follow(access, depth + 1, floor)
        elif _may_write(access, self._origin) or (
            # A method that reads is not called as a statement, so this one only has the same name.
            access.attr in _READING_METHODS and isinstance(parent(call), ast.Expr)
        ):
            self.note("changed", depth, floor)
        elif access.attr in _READING_METHODS:
            self.read(call, _READING_METHODS[access.attr], depth, floor)
        else:
            self.note("changed" if access.attr in MUTATORS else "called", depth, floor)
            self.note("kept", depth + 1, floor)

    def passed(self, node: ast.AST, depth: int, floor: int) -> None:
        call = parent(node) if isinstance(parent(node), ast.Call) else parent(parent(node))
        if not isinstance(call, ast.Call) or call.func is node:
            self.note("called", depth, floor)
        elif (name := names.dotted(call.func)) in _READING_FUNCTIONS:
            self.read(call, _READING_FUNCTIONS[name], depth, floor)
            for key in (each.value for each in call.keywords if each.arg == "key"):
                self.shown_to(key, depth + 1, floor)
        elif call.args[:1] == [node] and _changes_first_argument(call.func):
            self.note("changed", depth, floor)
        elif found := names.receiving(node):
            self.alias(found[0].scope.variables[found[1]], depth, floor)
        elif not _only_reads_arguments(call.func):
            self.note("kept", depth, floor)

    def shown_to(self, function: ast.expr, depth: int, floor: int) -> None:
        if isinstance(function, ast.Lambda):
            for variable in opened_by(function).variables.values():
                self.alias(variable, depth, floor)
        elif names.dotted(function) not in _READING_FUNCTIONS:
            self.note("kept", depth, floor)


def _parameters(function: ast.AST) -> Iterator[Variable]:
    variables = opened_by(function).variables.values()
    return (it for it in variables if any(isinstance(each, ast.arg) for each in it.bindings))


def _possible_holders(node: ast.AST) -> Iterator[Variable]:
    """The variables that may hold the node's value, or a part of it, after its statement."""
    statement = statement_of(node)
    match statement:
        case ast.For(target):
            parts: list[Any] = [target, statement.iter]
        case ast.With(items):
            parts = [*items]
        case ast.Match(subject, cases):
            parts = [subject, *(each.pattern for each in cases)]
        case ast.FunctionDef() | ast.AsyncFunctionDef():  # as a default
            parts = []
            yield from _parameters(statement)
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Expr():
            parts = [statement]
        case _:
            parts = []
    for each in (it for part in parts for it in ast.walk(part) if is_linked(it)):
        if (name := bound_name(each)) and (bound := scope_of(each).lookup(name)):
            yield bound
        for called in getattr(variable_of(each), "bindings", ()):
            if isinstance(called, Definition):
                yield from _parameters(called)


def _is_changed_through(use: ast.AST) -> bool:
    """As in `use.a["b"] = 1`, `use().append(1)` or `setattr(use.a, key, 1)`."""
    for inner, above in steps_up(use):
        if isinstance(above, ast.Attribute | ast.Subscript) and above.value is inner:
            if not isinstance(above.ctx, ast.Load):
                return True
            if isinstance(above, ast.Attribute) and (
                above.attr in MUTATORS or _may_write(above, use)
            ):
                return True
        elif isinstance(above, ast.Call) and above.func is not inner:
            return above.args[:1] == [inner] and _changes_first_argument(above.func)
        elif not isinstance(above, ast.Call):
            return isinstance(above, ast.Expr) and inner is not use
    return False


def _changes_first_argument(callee: ast.expr) -> bool:
    owner, _, method = ast.unparse(callee).rpartition(".")
    on_a_class = owner in ("dict", "list", "object", "set") and method in {*MUTATORS, "__setattr__"}
    return on_a_class or names.dotted(callee) in _MUTATING_FUNCTIONS


def _path_to_change(kept: ast.AST) -> list[ast.AST]:
    """Where the import goes on with a value that `_Follower` has lost track of, if it seems to
    change it on the way. Any name that a statement with the value binds is taken to hold it."""
    path = [kept]
    seen: set[Variable] = set()
    for node in path:
        for holder in _possible_holders(node):
            if holder not in seen:
                seen.add(holder)
                uses = (it for it in holder.uses if it not in path)
                path += [
                    it for it in uses if holder.is_local or timing.runs_on_import(statement_of(it))
                ]
    return path if any(map(_is_changed_through, path[1:])) else []


def _may_write(access: ast.Attribute, origin: ast.AST) -> bool:
    """Whether it may call a method of the user's that changes something, whatever its name."""
    bindings = getattr(variable_of(origin), "bindings", ()) if access.value is origin else ()
    made = [getattr(parent(each), "value", None) for each in bindings]
    if made and all(isinstance(each, ast.Dict | ast.List | ast.Set | ast.Tuple) for each in made):
        return False
    return any(
        isinstance(node, ast.Attribute | ast.Subscript)
        and (not isinstance(node.ctx, ast.Load) or getattr(node, "attr", "") in MUTATORS)
        for method in classes.methods_named(access.attr, module_of(access))
        for node in method.scope.nodes
    )


def _is_acting_property(access: ast.Subscript | ast.Attribute) -> bool:
    """Whether the import reads this attribute, and that may change something."""
    if not isinstance(access, ast.Attribute) or not timing.runs_on_import(access):
        return False
    return isinstance(parent(access), ast.Expr) or _may_write(access, access.value)


def _only_reads_arguments(callee: ast.expr) -> bool:
    match callee:
        case ast.Attribute(attr="issubset" | "issuperset" | "isdisjoint"):
            return True
        case ast.Attribute(ast.Constant(), "join" | "format" | "index" | "count"):
            return True
    return False


def mentions(variable: Variable) -> list[ast.expr]:
    """The expressions that may denote it. For a class's variable, any attribute of that name."""
    scope = variable.scope
    if not isinstance(scope.node, ast.ClassDef):
        return list(variable.uses)
    return [*variable.uses, *module_of(scope).attributes.get(scope.mangled(variable.name), ())]


def touches(variable: Variable, fills: bool = False) -> list[Touch]:
    return touches_at(mentions(variable), fills)


def touches_at(uses: Iterable[ast.expr], fills: bool) -> list[Touch]:
    follower = _Follower(fills)
    for use in uses:
        if isinstance(getattr(use, "ctx", ast.Load()), ast.Load):
            follower.start(use)
        elif isinstance(parent(use), ast.AugAssign):  # `self.items += more` extends the shared list
            follower.touches.append(Touch("changed", 0, use))
    return follower.touches
