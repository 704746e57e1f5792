"""How each user comes to each change, and which users are the nearest."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from covanalyze.languages.language import Certainty
from covanalyze.project.changes.callers import CERTAINTIES, FOLLOWED, Callers
from covanalyze.project.changes.definitions import Definition
from covanalyze.project.changes.index import folders_apart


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

    def changes(self, user: Definition) -> list[Definition]:
        return [each.change for each in self.of.get(user, ())]

    def dependencies(self, user: Definition) -> list[Definition]:
        """The changes that it uses, those that they use, and so on. It may be one itself."""
        found = [user]
        for each in found:
            found += [it.change for it in self.followed(each) if it.change not in found]
        return [each for each in found if each in self._changes]

    def nearest_first(self, change: Definition, with_private: bool) -> list[Definition]:
        """Its unchanged users that a report could have, and of two as near the shorter first.

        A private function that leads to another is left to that one, unless it is the first that
        can show the change, or `with_private` is set.
        """
        routes = {user: it for user, it in self.to[change].items() if user.is_callable}
        passed = {step for it in routes.values() if it.certainty in FOLLOWED for step in it.through}

        def is_wanted(user: Definition) -> bool:
            is_first = not (change.is_callable or routes[user].through)
            return user not in self._changes and (
                user.visibility != "private" or user not in passed or is_first or with_private
            )

        def distance(user: Definition) -> tuple[object, ...]:
            route, file, home = routes[user], user.origin.file, change.origin.file
            near = len(route.through), file != home, folders_apart(file, home)
            rank = CERTAINTIES.index(route.certainty), user.visibility == "private"
            return *rank, *near, user.lines, file, user.span.start

        return sorted(filter(is_wanted, routes), key=distance)
