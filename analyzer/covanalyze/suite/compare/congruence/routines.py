"""Whether two versions of a function do the same operations, and what to inline to show it."""

from collections.abc import Hashable, Iterator, Set

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Function
from covanalyze.suite.compare.congruence.graph import Graph
from covanalyze.suite.compare.congruence.running import outcome

Versions = tuple[u.Sources, u.Sources]
_MOST_ROUNDS = 5


def agreements(
    versions: Versions, old: Function, new: Function, affected: Set[str]
) -> Iterator[Set[str]]:
    """For each way in which their outcomes are equal, the names that they then still mention.

    First the helpers are inlined that the versions use unequally often. Then, since work may have
    moved between a function and its callees, so are the `affected` ones.
    """
    before, after, inline = _translated(versions, old, new, set())
    if before.signature != after.signature:
        return
    if _are_equal(before, after):
        yield before.mentions | after.mentions
    if any(name in affected and name not in inline for name in (*before.uses, *after.uses)):
        *deeper, _ = _translated(versions, old, new, inline | affected)
        is_new = [(it.uses, it.mentions) for it in deeper] != [
            (it.uses, it.mentions) for it in (before, after)
        ]
        if is_new and _are_equal(*deeper):
            yield deeper[0].mentions | deeper[1].mentions


def _translated(
    versions: Versions, old: Function, new: Function, inline: Set[str]
) -> tuple[u.Routine, u.Routine, Set[str]]:
    for _ in range(_MOST_ROUNDS):
        before = versions[0].translate(old, inline, versions[1])
        after = versions[1].translate(new, inline, versions[0])
        unequal = {name for name, _ in before.uses.items() ^ after.uses.items()}
        if unequal <= inline:
            break
        inline = inline | unequal
    return before, after, inline


def _are_equal(old: u.Routine, new: u.Routine) -> bool:
    if list(_shape(old)) == list(_shape(new)):
        return True
    graph = Graph()
    return outcome(graph, old.parameters, old.body) == outcome(graph, new.parameters, new.body)


def _shape(routine: u.Routine) -> Iterator[object]:
    """Equal for two routines that differ only in the names of their locals and blocks."""
    numbers: dict[Hashable, int] = {u.RETURN: 0, u.THROW: 1}

    def number(name: Hashable) -> int:
        return numbers.setdefault(name, len(numbers))

    yield [(number(name), sort) for name, sort in routine.parameters.items()]
    for node in u.walk(routine.body):
        yield type(node)
        match node:
            case u.Literal():
                yield node
            case u.Load(name) | u.Store(name) | u.Block(name) | u.Leave(name) | u.Catch(_, name):
                yield number(name)
            case u.Apply(operation, operands, reverse):
                yield operation, len(operands), reverse
            case u.Do(steps):
                yield len(steps)
            case u.Closure(key, parameters):
                yield key, [*map(number, parameters)]
            case u.Truth(_, detail) | u.NonNull(_, detail):
                yield detail
