"""Which of the users of the changes are compared, and what each function depends on."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import count, zip_longest
from typing import Literal, NamedTuple

from covanalyze.languages.language import Certainty
from covanalyze.project.changes.callers import CERTAINTIES, FOLLOWED, Callers
from covanalyze.project.changes.definitions import Definition
from covanalyze.project.changes.index import folders_apart

Reason = Literal["limit", "mocked", "unresolved"]


class Route(NamedTuple):
    """How a function comes to a `change`: by way of these unchanged definitions, its own callee
    first. It is as certain as its least certain step."""

    change: Definition
    steps: tuple[Definition, ...]
    certainty: Certainty
    # Whether its first step is in the function's heading, or in that of its class.
    is_declared: bool = False

    @property
    def through(self) -> list[Definition]:
        return [each for each in self.steps if each.is_callable]


class Routes:
    """The best route to each change from each definition that uses it."""

    def __init__(self, callers: Callers, changes: Sequence[Definition]) -> None:
        self._callers, self._changes = callers, set(changes)
        self.to = {each: self._to(each) for each in changes}
        self.of: dict[Definition, list[Route]] = defaultdict(list)
        for routes in self.to.values():
            for user, route in routes.items():
                self.of[user].append(route)

    def _to(self, change: Definition) -> dict[Definition, Route]:
        found: dict[Definition, Route] = {}
        order = count()
        waiting = [((0, 0, next(order)), change, Route(change, (), "sure"))]
        while waiting:
            _, target, route = heappop(waiting)
            if target in found:
                continue
            found[target] = route
            if target is not change and (
                target in self._changes or route.certainty not in FOLLOWED
            ):
                continue
            steps = () if target is change else (target, *route.steps)
            for user, how in self._callers.users.get(target, {}).items():
                certainty = max(how, route.certainty, key=CERTAINTIES.index)
                rank = CERTAINTIES.index(certainty), len(steps), next(order)
                heappush(waiting, (rank, user, Route(change, steps, certainty, how == "declared")))
        del found[change]
        return found

    def followed(self, user: Definition) -> list[Route]:
        return [each for each in self.of.get(user, ()) if each.certainty in FOLLOWED]

    def dependencies(self, user: Definition) -> list[Definition]:
        """The changes that it uses, those that they use, and so on. It may be one itself."""
        found = [user]
        for each in found:
            found += [it.change for it in self.followed(each) if it.change not in found]
        return [each for each in found if each in self._changes]

    def _nearest_first(self, change: Definition) -> list[Definition]:
        """Its unchanged users that a report could have. A private function that leads to another
        is left to that one, unless it is the first that can show the change."""
        routes = {user: it for user, it in self.to[change].items() if user.is_callable}
        passed = {step for it in routes.values() if it.certainty in FOLLOWED for step in it.through}

        def is_wanted(user: Definition) -> bool:
            is_first = not (change.is_callable or routes[user].through)
            return user not in self._changes and (
                user.visibility != "private" or user not in passed or is_first
            )

        def distance(user: Definition) -> tuple[object, ...]:
            route, file, home = routes[user], user.origin.file, change.origin.file
            near = len(route.through), file != home, folders_apart(file, home)
            rank = CERTAINTIES.index(route.certainty), user.visibility == "private"
            return *rank, *near, file, user.span.start

        return sorted(filter(is_wanted, routes), key=distance)

    def in_turn(self) -> Iterator[Definition]:
        """Each change's nearest user, then each one's second, and so on. A public function shows
        its own change, so the others go first."""
        changes = sorted(self.to, key=lambda it: it.is_callable and it.visibility == "public")
        turns = zip_longest(*map(self._nearest_first, changes))
        return iter(dict.fromkeys(each for turn in turns for each in turn if each))


class Skipped(NamedTuple):
    user: Definition
    changes: Sequence[Definition]
    reason: Reason


def choose(
    routes: Routes,
    unread: Mapping[Definition, Sequence[Definition]],
    is_wanted: Callable[[Definition], bool],
    most: int,
) -> tuple[list[Definition], list[Skipped]]:
    """The unchanged functions to compare, and those that are not."""
    chosen: list[Definition] = []
    skipped: dict[Definition, Skipped] = {}
    for user in filter(is_wanted, routes.in_turn()):
        followed = routes.followed(user)
        if followed and len(chosen) < most:
            chosen.append(user)
            continue
        is_mocked = any(each.certainty == "mocked" for each in routes.of[user])
        reason: Reason = "limit" if followed else "mocked" if is_mocked else "unresolved"
        skipped[user] = Skipped(user, [it.change for it in followed or routes.of[user]], reason)
    for target, users in unread.items():
        changes = [target] if target in routes.to else [it.change for it in routes.followed(target)]
        for user in users:
            if user not in routes.of and (is_wanted(user) or user.visibility != "public"):
                skipped.setdefault(user, Skipped(user, changes, "unresolved"))
    return chosen, list(skipped.values())
