"""Running a routine on all paths at once, with its operations uninterpreted.

The *world* is one more value: an action takes it and gives the next. So the world in which a
routine ends names every call that it has made, with its arguments and in order. Each operation that
may fail does so on an unknown of its own.

Where nothing can catch a failure, it is noted and the path goes on regardless from the next action.
The condition of a path then need not list all that has not failed on it, which would make it large.
What really happens is the ending with the earliest world, and equal outcomes agree on that.

A loop runs once, from an unknown state that stands for the start of any iteration. Each unknown is
named after the value that its variable has before the loop, and what the iteration hands on to the
next is part of the outcome. Two loops with equal outcomes are therefore equal by induction.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Unsupported
from covanalyze.suite.compare.congruence import arithmetic
from covanalyze.suite.compare.congruence.graph import Graph, Node, Value
from covanalyze.suite.compare.congruence.guards import ALWAYS, NEVER, Guard, not_

_NEGATION = "the opposite"
_UNBOUND_ERROR = "an unassigned local"


class _State(NamedTuple):
    guard: Guard
    world: Value
    locals: Mapping[Hashable, Value]
    # Where no uncaught failure has been noted in this world.
    unfailed: Guard = ALWAYS


class _Exit(NamedTuple):
    """A path that is on its way to the end of a block, or to a handler."""

    label: Hashable
    state: _State
    value: Value


class _Variable(NamedTuple):
    """The key of a loop's unknown. `rank` sets apart those that start with the same value."""

    rank: int
    may_be_unbound: bool


class _Carried(NamedTuple):
    """A variable of a loop: its unknown, its first value, and the next under `repeats`."""

    unknown: Value
    first: Value
    next: Value
    repeats: Guard


class _Birth(NamedTuple):
    guard: Guard
    world: Value
    contents: Value


def outcome(
    graph: Graph, parameters: Mapping[Hashable, u.Sort | None], body: u.Expr
) -> frozenset[tuple[Node, Guard]]:
    """Equal for two bodies only if they behave the same. May raise `TooLarge` or `Unsupported`."""
    return _Run(graph, parameters).outcome(body)


def _captured(closure: u.Closure) -> list[Hashable]:
    """In the order of their first use, which renaming them does not change."""
    loaded: dict[Hashable, None] = {}
    own: set[Hashable] = set()
    for node in u.walk(closure):
        if isinstance(node, u.Load):
            loaded[node.name] = None
        elif isinstance(node, u.Closure):
            own.update(node.parameters)
        elif isinstance(node, u.Store | u.Catch):
            own.add(node.name if isinstance(node, u.Store) else node.caught)
    return [name for name in loaded if name not in own]


def _sort(value: Value) -> u.Sort | None:
    sorts = {node.sort for node in value}
    return sorts.pop() if len(sorts) == 1 else None


def _is_immutable(value: Value) -> bool:
    return all(node.sort and node.sort.is_immutable for node in value)


class _Run:
    def __init__(self, graph: Graph, parameters: Mapping[Hashable, u.Sort | None]) -> None:
        self._graph, self._guards = graph, graph.guards
        self._null, self._unbound = self._literal(u.NULL), self._literal(u.UNBOUND)
        given = {
            name: self._known({graph.leaf(("parameter", at, sort), sort): ALWAYS}, sort)
            for at, (name, sort) in enumerate(parameters.items())
        }
        self._state = _State(ALWAYS, {graph.leaf("the world"): ALWAYS}, given)
        # The world at the start of the innermost loop's iteration, or else of the run.
        self._iteration = self._state.world
        self._exits: list[_Exit] = []
        self._facts: dict[Node, Guard] = {}
        self._carried: list[_Carried] = []
        self._loaded: set[Node] = set()
        # How many `try` statements are open.
        self._tries = 0
        # Where each node has been dereferenced, and so is not null.
        self._checked: dict[Node, Guard] = {}
        self._births: dict[Node, list[_Birth]] = {}

    def outcome(self, body: u.Expr) -> frozenset[tuple[Node, Guard]]:
        self._run(u.do(body, u.Leave(u.RETURN)))
        for label, state, value in self._exits:
            self._note(label, [value, state.world], self._guards.and_(state.guard, state.unfailed))
        # A variable that nothing reads need not be the same in both versions.
        left = self._carried
        while live := [each for each in left if not self._loaded.isdisjoint(each.unknown)]:
            left = [each for each in left if self._loaded.isdisjoint(each.unknown)]
            for each in live:
                self._loaded.update(each.first, each.next)
                self._note("next value", [each.next, each.unknown], each.repeats)
        return frozenset(self._facts.items())

    def _note(self, what: Hashable, values: Sequence[Value], guard: Guard) -> None:
        for node, own in self._graph.apply(("outcome", what), values, guard).items():
            holds = self._guards.and_(guard, own)
            self._facts[node] = self._guards.or_(self._facts.get(node, NEVER), holds)

    # Control flow

    def _run(self, node: u.Expr, by_value: bool = False) -> Value:
        """With `by_value`, nothing will depend on which object the result is."""
        if self._state.guard == NEVER:
            return {}
        match node:
            case u.Load(name):
                return self._load(name)
            case u.Apply():
                return self._apply(node, by_value)
            case u.Literal():
                return self._literal(node)
            case u.Do(steps):
                return [self._null, *map(self._run, steps)][-1]
            case u.Store(name, value):
                return self._store(name, self._run(value))
            case u.Truth(value, reads):
                tested = self._contents(self._run(value, by_value=True))
                return self._graph.boolean(self._truth(tested, reads))
            case u.Not(value):
                return self._opposite(self._run(value))
            case u.IsNull(value):
                return self._graph.boolean(self._is_null(self._run(value)))
            case u.NonNull(value, error):
                return self._non_null(self._run(value), error)
            case u.Closure():
                return self._closure(node)
            case u.Choose():
                return self._choose(node)
            case u.Leave(label, value):
                self._leave(label, self._run(value))
            case u.Block(label, body):
                left = self._collect(body, label)
                return self._join([_Exit(label, self._state, self._null), *left])
            case u.Repeat(body):
                self._repeat(body)
            case u.Catch():
                self._catch(node)
            case u.Finally(body, cleanup):
                self._finally(body, cleanup)
        return self._null

    def _narrowed(self, condition: Guard) -> _State:
        return self._state._replace(guard=self._guards.and_(self._state.guard, condition))

    def _leave(self, label: Hashable, value: Value, condition: Guard = ALWAYS) -> None:
        if (state := self._narrowed(condition)).guard != NEVER:
            self._exits.append(_Exit(label, state, value))
            self._state = self._narrowed(not_(condition))

    def _collect(self, body: u.Expr, label: Hashable | None) -> list[_Exit]:
        """Runs the body, and takes its exits with this label. None takes them all."""
        start = len(self._exits)
        self._run(body)
        made = self._exits[start:]
        self._exits[start:] = [each for each in made if label not in (None, each.label)]
        return [each for each in made if label in (None, each.label)]

    def _join(self, paths: Iterable[_Exit]) -> Value:
        """Goes on with all these paths, and gives their value."""
        live = [each for each in paths if each.state.guard != NEVER]
        states, either = [each.state for each in live], self._graph.either
        names = dict.fromkeys(name for each in states for name in each.locals)
        self._state = _State(
            self._guards.any_of(each.guard for each in states),
            either((each.guard, each.world) for each in states),
            {
                name: either((each.guard, each.locals.get(name, self._unbound)) for each in states)
                for name in names
            },
            self._unfailed(states),
        )
        return either((each.state.guard, each.value) for each in live)

    def _unfailed(self, states: Sequence[_State]) -> Guard:
        if len({each.unfailed for each in states}) == 1:
            return states[0].unfailed
        return self._guards.any_of(self._guards.and_(it.guard, it.unfailed) for it in states)

    def _attempt(self, body: u.Expr, label: Hashable | None) -> list[_Exit]:
        self._tries += 1
        exits = self._collect(body, label)
        self._tries -= 1
        return exits

    def _from(self, state: _State, node: u.Expr) -> _Exit:
        self._state = state
        value = self._run(node)
        return _Exit(None, self._state, value)

    def _choose(self, node: u.Choose) -> Value:
        holds = self._truth(self._run(node.test), reads=False)
        yes, no = self._narrowed(holds), self._narrowed(not_(holds))
        return self._join([self._from(yes, node.if_true), self._from(no, node.if_false)])

    def _catch(self, node: u.Catch) -> None:
        thrown = self._attempt(node.body, u.THROW)
        passed = self._from(self._state, node.orelse)
        self._store(node.caught, self._join(thrown))
        self._join([passed, self._from(self._state, node.handler)])

    def _finally(self, body: u.Expr, cleanup: u.Expr) -> None:
        exits = self._attempt(body, None)
        passed = self._from(self._state, cleanup)
        for label in dict.fromkeys(each.label for each in exits):
            value = self._join(each for each in exits if each.label == label)
            self._run(cleanup)
            self._leave(label, value)
        self._state = passed.state

    def _repeat(self, body: u.Expr) -> None:
        guard, world, before, _ = self._state
        outer, self._iteration = self._iteration, self._graph.apply("loop", [world], guard)
        stores = [each for each in u.walk(body) if isinstance(each, u.Store)]
        firsts = {it.name: self._graph.under(guard, self._held(it.name)) for it in stores}
        deleted = {each.name for each in stores if each.value is u.UNBOUND}
        indexes: dict[Node, int] = {}
        unknowns = {}
        for name, first in firsts.items():
            index = 1 + max(indexes.get(node, 0) for node in first)
            indexes.update(dict.fromkeys(first, index))
            key = _Variable(index, name in deleted or self._is_unbound(first) != NEVER)
            unknowns[name] = self._graph.apply(key, [first, self._iteration], guard)
        self._state = _State(guard, self._iteration, {**before, **unknowns})
        self._run(body)
        repeats = self._guards.and_(self._state.guard, self._state.unfailed)
        self._note("next world", [self._state.world, self._iteration], repeats)
        self._carried += (
            _Carried(unknown, firsts[name], self._held(name), repeats)
            for name, unknown in unknowns.items()
        )
        self._state, self._iteration = self._narrowed(NEVER), outer

    # Locals

    def _held(self, name: Hashable) -> Value:
        return self._state.locals.get(name, self._unbound)

    def _store(self, name: Hashable, value: Value) -> Value:
        self._state = self._state._replace(locals={**self._state.locals, name: value})
        return value

    def _peek(self, name: Hashable) -> Value:
        value = self._graph.under(self._state.guard, self._held(name))
        self._loaded.update(value)
        return value

    def _load(self, name: Hashable) -> Value:
        value = self._peek(name)
        self._fail(_UNBOUND_ERROR, self._is_unbound(value), may_recur=True)
        if self._state.guard == NEVER:  # it may be a variable of a function further out
            raise Unsupported("a local that is never assigned", 0)
        return value

    def _is_unbound(self, value: Value) -> Guard:
        return self._guards.any_of(
            self._guards.and_(guard, self._guards.unknown("unbound", node))
            if node not in self._unbound
            else guard
            for node, guard in value.items()
            if node in self._unbound
            or (isinstance(node.key, _Variable) and node.key.may_be_unbound)
        )

    # Operations

    def _literal(self, literal: u.Literal) -> Value:
        return {self._graph.leaf(literal, literal.sort): ALWAYS}

    def _unknown(self, question: str, value: Value) -> Guard:
        and_, unknown = self._guards.and_, partial(self._guards.unknown, question)
        return self._guards.any_of(and_(guard, unknown(node)) for node, guard in value.items())

    def _known(self, value: Value, sort: u.Sort | None) -> Value:
        return self._graph.boolean(self._unknown("true", value)) if sort is u.Sort.BOOL else value

    def _fail(
        self, error: str, condition: Guard, result: Value | None = None, may_recur: bool = False
    ) -> None:
        """`result` is that of the operation that fails. If the same failure `may_recur` in a later
        world, the path must not go on."""
        failing = self._narrowed(condition)
        if failing.guard == NEVER:
            return
        origin = result if result and error == u.OWN_ERROR else failing.world
        thrown = self._graph.apply(("error", error), [origin], failing.guard)
        if self._tries or may_recur:
            self._leave(u.THROW, thrown, condition)
        else:
            self._exits.append(_Exit(u.THROW, failing, thrown))
            unfailed = self._guards.and_(failing.unfailed, not_(condition))
            self._state = self._state._replace(unfailed=unfailed)

    def _references(self, value: Value, outer: Guard = ALWAYS) -> Iterator[tuple[Node, Guard]]:
        """Its nodes, without the conversions that keep null."""
        for node, guard in value.items():
            both = self._guards.and_(outer, guard)
            if isinstance(node.key, u.Operation) and node.key.keeps_null:
                yield from self._references(node.operands[0], both)
            else:
                yield node, both

    def _is_null(self, value: Value) -> Guard:
        guards, path = self._guards, self._state.guard

        def of(node: Node) -> Guard:
            if isinstance(node.key, u.Literal) or node.sort is u.Sort.OBJECT:
                return ALWAYS if node in self._null else NEVER
            unchecked = not_(self._checked.get(node, NEVER))
            if (doubtful := guards.and_(path, unchecked)) == NEVER:
                return NEVER
            is_null = guards.unknown("null", node)
            return is_null if doubtful == path else guards.and_(is_null, unchecked)

        return guards.any_of(
            guards.and_(guard, of(node)) for node, guard in self._references(value)
        )

    def _non_null(self, value: Value, error: str) -> Value:
        doubtful = {node: g for node, g in value.items() if node.sort is None or node in self._null}
        self._fail(error, self._is_null(doubtful))
        for node, guard in self._references(doubtful, self._state.guard):
            self._checked[node] = self._guards.or_(self._checked.get(node, NEVER), guard)
        return value

    def _truth(self, value: Value, reads: bool) -> Guard:
        def of(node: Node, guard: Guard) -> Guard:
            if isinstance(node.key, u.Literal) and node.key.sort is not u.Sort.FLOAT:
                return ALWAYS if node.key.value else NEVER
            if node.key == _NEGATION:
                return not_(self._truth(node.operands[0], reads=False))
            tested: Value = {node: ALWAYS}
            present = not_(self._is_null(tested))
            if reads and not _is_immutable(tested):
                reached = self._guards.and_(self._state.guard, guard)
                tested = self._graph.apply("truth", [tested, self._state.world], reached)
            return self._guards.and_(present, self._unknown("true", tested))

        return self._guards.any_of(self._guards.and_(g, of(node, g)) for node, g in value.items())

    def _opposite(self, value: Value) -> Value:
        if value.keys() <= {self._graph.true, self._graph.false}:
            return self._graph.boolean(value.get(self._graph.false, NEVER))
        return self._graph.apply(_NEGATION, [value], self._state.guard, u.Sort.FIXED)

    def _apply(self, node: u.Apply, by_value: bool) -> Value:
        graph, chosen = self._graph, node.operation
        # The operations among which a front end chooses by sorts are all alike in `by_value`.
        usual = chosen if isinstance(chosen, u.Operation) else chosen([None] * len(node.operands))
        operands = [self._run(each, usual.by_value) for each in node.operands]
        if usual.null_error:
            self._non_null(operands[0], usual.null_error)
        if (guard := self._state.guard) == NEVER:
            return {}
        operands = [graph.under(guard, each) for each in operands[:: -1 if node.reverse else 1]]
        operands = list(map(self._contents, operands)) if usual.by_value else operands
        operation = chosen if isinstance(chosen, u.Operation) else chosen([*map(_sort, operands)])
        if operation.integers and (exact := arithmetic.computed(graph, operation, *operands)):
            return exact
        is_fixed = operation.by_value and all(map(_is_immutable, operands))
        acts = operation.effect is u.Effect.ACTS
        if in_world := acts or (operation.effect is u.Effect.READS and not is_fixed):
            operands.append(self._state.world)
        result = graph.apply(operation, operands, guard, operation.sort, operation.commutes)
        if acts:
            self._state = self._state._replace(world=result, unfailed=ALWAYS)
        if operation.fails:
            self._fail(operation.fails, self._unknown("fails", result), result, not in_world)
        if operation.allocates and not by_value:
            return self._allocate(result, operation.sort, self._state.world)
        return self._known(result, operation.sort)

    def _closure(self, node: u.Closure) -> Value:
        captured = _captured(node)
        behaviour = outcome(self._graph, dict.fromkeys([*node.parameters, *captured]), node.body)
        key = "closure", node.key, len(node.parameters), behaviour
        made = self._graph.apply(key, [*map(self._peek, captured)], self._state.guard)
        # Functions are compared by identity, so in no world does one stand for its contents.
        return self._allocate(made, u.Sort.OBJECT, world={})

    # The identity of new objects

    def _allocate(self, contents: Value, sort: u.Sort | None, world: Value) -> Value:
        """The first object with these contents that this iteration has not made yet."""
        guards, left, found = self._guards, self._state.guard, []
        for index in count():
            if left == NEVER:
                break
            made = self._graph.apply(("object", index), [contents, self._iteration], left, sort)
            for node, guard in made.items():
                births = self._births.setdefault(node, [])
                taken = guards.any_of(each.guard for each in births)
                if (free := guards.and_(guards.and_(left, guard), not_(taken))) != NEVER:
                    births.append(_Birth(free, world, contents))
                    found.append((free, {node: ALWAYS}))
                    left = guards.and_(left, not_(free))
        return self._graph.either(found)

    def _contents(self, value: Value) -> Value:
        """An object stands for what it was made of, as long as no action can have changed it."""
        guards, found = self._guards, []
        for node in value.keys() & self._births.keys():
            for guard, world, contents in self._births[node]:
                unchanged = guards.and_(guard, self._graph.equal(world, self._state.world))
                found.append((self._narrowed(guards.and_(value[node], unchanged)).guard, contents))
        if not found:
            return value
        others = self._narrowed(not_(guards.any_of(guard for guard, _ in found))).guard
        return self._graph.either([*found, (others, value)])
