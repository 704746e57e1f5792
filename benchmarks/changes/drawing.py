"""Drawing the changes of a run. covanalyze has no say in it."""

import hashlib
import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import java_bugs
import java_published
import java_refactorings
import python_bugs
import python_published
import python_refactorings
from applications import Application
from edits import BUGS, DECLARATIONS, REFACTORINGS, Change, Site, edited
from runtimes import CPython, Jvm, runtime

_SITES = {
    "python": (python_bugs.sites, python_refactorings.sites),
    "java": (java_bugs.sites, java_refactorings.sites),
}
_PUBLISHED_SITES = {"python": python_published.sites, "java": java_published.sites}
_PUBLISHED = 21
# An application is passed over once this many of its sites in a row have not built.
_ATTEMPTS = 25
_IN_A_PULL_REQUEST = ((BUGS, 3), (REFACTORINGS, 2))

_Runtimes = dict[str, CPython | Jvm]


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _building(
    application: Application, sites: Sequence[tuple[str, Site]], runtimes: _Runtimes
) -> Iterator[Change]:
    failures = 0
    for file, site in sites:
        old = application.sources[file]
        new = {file: edited(old, site.edits)}
        if runtimes[application.name].builds(new).state == "passed":
            name, failures = f"{application.name}-{site.kind}-{_digest(new)[:4]}", 0
            yield Change(name, application.name, site.kind, site.function, {file: old}, new)
        elif (failures := failures + 1) == _ATTEMPTS:
            return


def _planted(applications: Sequence[Application], runtimes: _Runtimes, seed: int) -> list[Change]:
    """The applications take turns. Within one, all sites of a kind are equally likely."""
    supplies = {}
    for application in applications:
        by_kind = defaultdict(list)
        for file, text in application.sources.items():
            for site in (it for find in _SITES[application.language] for it in find(text)):
                by_kind[site.kind].append((file, site))
        for kind, sites in by_kind.items():
            random.Random(f"{seed} {application.name} {kind}").shuffle(sites)
            supplies[application.name, kind] = _building(application, sites, runtimes)
    turns = cycle(random.Random(seed).sample([it.name for it in applications], len(applications)))
    changes: list[Change] = []
    for kind, number in (BUGS | DECLARATIONS | REFACTORINGS).items():
        asked = islice(turns, number * len(applications))
        offers = (next(supplies.get((name, kind), iter(())), None) for name in asked)
        changes += islice(filter(None, offers), number)
    return changes


def _published(applications: Sequence[Application], runtimes: _Runtimes) -> list[Change]:
    """The applications take turns. Within one, the functions come by the hash of their names."""
    supplies = []
    for application in applications:
        ours, theirs = application.sources, application.neighbouring_sources
        find = _PUBLISHED_SITES[application.language]
        differing = (file for file in ours if theirs.get(file, ours[file]) != ours[file])
        sites = [(file, site) for file in differing for site in find(ours[file], theirs[file])]
        sites.sort(key=lambda it: _digest(it[0], it[1].function))
        supplies.append(_building(application, sites, runtimes))
    offers = (next(it, None) for _ in range(_PUBLISHED) for it in supplies)
    # The neighbour is the earlier release.
    return [replace(it, old=it.new, new=it.old) for it in islice(filter(None, offers), _PUBLISHED)]


def _pull_request(application: Application, changes: Sequence[Change]) -> Change:
    """Several of the application's changes at once, each in a file of its own."""
    old: dict[str, str] = {}
    new: dict[str, str] = {}
    own = sorted((it for it in changes if it.application == application.name), key=_hashed)
    for kinds, number in _IN_A_PULL_REQUEST:
        apart = (it for it in own if it.kind in kinds and old.keys().isdisjoint(it.old))
        for change in islice(apart, number):
            old |= change.old
            new |= change.new
    name = application.name
    return Change(f"{name}-pull-request", name, "pull-request", "", old, new)


def _hashed(change: Change) -> str:
    return _digest(change.name)


def _kept(
    applications: Sequence[Application], label: str, find: Callable[[_Runtimes], list[Change]]
) -> list[Change]:
    """Building each candidate is slow, so a draw is stored until the code that makes it changes."""
    here = Path(__file__).parent
    patterns = ("drawing.py", "edits.py", "applications.*", f"{applications[0].language}_*.py")
    code = [file.read_text("utf-8") for it in patterns for file in sorted(here.glob(it))]
    stored = applications[0].home.with_name("draws") / f"{label}-{_digest(code)[:12]}.json"
    if not stored.exists():
        stored.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=stored.parent) as scratch, ExitStack() as stack:
            opened = {it.name: runtime(it, Path(scratch, it.name)) for it in applications}
            changes = find({name: stack.enter_context(closing(it)) for name, it in opened.items()})
            Path(scratch, "draw").write_text(json.dumps([*map(asdict, changes)]), "utf-8")
            Path(scratch, "draw").replace(stored)
    return [Change(**each) for each in json.loads(stored.read_text("utf-8"))]


def draw(applications: Sequence[Application], seed: int) -> list[Change]:
    """`applications` are all those of one language."""
    planted = _kept(applications, f"seed-{seed}", lambda it: _planted(applications, it, seed))
    published = _kept(applications, "published", lambda it: _published(applications, it))
    return [*planted, *published, *(_pull_request(it, planted) for it in applications)]
