"""The commit that the Action compares with: the one before the change that started the workflow."""

import os
from collections.abc import Sequence
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.cli.action import workflow
from covanalyze.cli.action.clone import Clone
from covanalyze.cli.action.workflow import Event
from covanalyze.project.changes.git import NO_COMMIT, Repository, repositories, split_revision
from covanalyze.project.changes.trees import AbsentCommit, TreeDiff

_NOTHING = "0" * 40


def choose_base(wanted: str, event: Event, paths: Sequence[Path]) -> str | None:
    """What `--diff` gets for the input `diff`, once it is fetched. None for a whole report."""
    # The event's own SHAs are often not what the change started from, so they stand for the event.
    is_push = event.name == "push" and wanted in ("event", event["before"])
    is_automatic = wanted in ("pull-request", "event", event["pull_request.base.sha"])
    is_proposal = event["pull_request.base.sha"] or event["merge_group.base_sha"]
    if not wanted or (is_automatic and not (is_proposal or is_push)):
        return None
    repository = _repository(paths)
    clone = Clone(repository, _remote(repository, event))
    if is_push:
        base = _of_push(clone, event)
    elif is_automatic and event["merge_group.base_sha"]:
        base = clone.obtain(event["merge_group.base_sha"])
    elif is_automatic:
        base = _of_pull_request(clone, event)
    else:
        base = _named(clone, event, wanted)
    if base == _NOTHING:
        return base
    _fetch_submodules(repository, base)
    return repository.answer("rev-parse", "--short=12", base)


def _repository(paths: Sequence[Path]) -> Repository:
    """The workflow may have put its checkout in a folder."""
    probes = [path / "_" if os.path.isdir(path) else path for path in paths if os.path.exists(path)]
    return next(iter(repositories(probes or [Path("_")]).values()))


def _remote(repository: Repository, event: Event) -> str:
    """In a checkout of a fork, `origin` has the fork's own idea of the base branch."""
    fork, home = (event[f"pull_request.{side}.repo.full_name"] for side in ("head", "base"))
    origin = (repository.answer("remote", "get-url", "origin") or "").removesuffix(".git")
    is_fork = fork and fork != home and origin.endswith((f"/{fork}", f":{fork}"))
    return (is_fork and event["pull_request.base.repo.clone_url"]) or "origin"


def _of_pull_request(clone: Clone, event: Event) -> str:
    """`base.sha` may be older than what the checkout has of the base branch. Comparing with it
    would blame the pull request for other people's changes."""
    head, proposed = clone.repository.resolve("HEAD"), event["pull_request.head.sha"]
    parents = clone.parents(head)
    if parents[1:] == [proposed]:  # GitHub's merge of the two
        return clone.obtain(parents[0])
    is_foreign = head != proposed and not event["pull_request.merged"]
    if is_foreign and event.name == "pull_request_target":
        _refuse_if(head == workflow.variable("GITHUB_SHA"))
    recorded = event["pull_request.base.sha"]
    base = _merge_base(clone, clone.branch(event["pull_request.base.ref"]) or recorded)
    if base != head:
        return base
    _refuse_if(is_foreign)
    return _merge_base(clone, recorded)  # it has been merged since


def _refuse_if(lacks_the_change: bool) -> None:
    if lacks_the_change:
        raise InputError(
            "the checkout does not hold the pull request, so there is no change to report. Give "
            "actions/checkout `ref: ${{ github.event.pull_request.head.sha }}`"
        )


def _of_push(clone: Clone, event: Event) -> str:
    """A branch that is new or rewritten has no earlier tip that it builds on."""
    is_rewritten = event["forced"] and not _is_default_branch(event)
    if is_rewritten or NO_COMMIT.fullmatch(event["before"]):
        return _start_of_branch(clone, event)
    return clone.obtain(event["before"])


def _is_default_branch(event: Event) -> bool:
    return event["ref"] == f"refs/heads/{event['repository.default_branch']}"


def _start_of_branch(clone: Clone, event: Event) -> str:
    """Where it left the default branch. On that branch's own first push, everything is new."""
    default = event["repository.default_branch"]
    tip = clone.branch(default) if default and not _is_default_branch(event) else None
    return (tip and clone.merge_base(tip)) or _NOTHING


def _named(clone: Clone, event: Event, revision: str) -> str:
    name, from_merge_base = split_revision(revision)
    if NO_COMMIT.fullmatch(name):
        return _start_of_branch(clone, event)
    commit = clone.find(name)
    return _merge_base(clone, commit) if from_merge_base else commit


def _merge_base(clone: Clone, other: str) -> str:
    if found := clone.merge_base(clone.obtain(other)):
        return found
    raise InputError(f"diff: {other} and HEAD share no history")


def _fetch_submodules(repository: Repository, base: str) -> None:
    """Their old commits. Each one that is fetched may show a submodule of its own."""
    fetched: set[tuple[Repository, str]] = set()
    while os.path.exists(repository.root / ".gitmodules"):
        try:
            TreeDiff(repository, base)
            return
        except AbsentCommit as absent:
            if (absent.submodule, absent.commit) in fetched:
                raise
            fetched.add((absent.submodule, Clone(absent.submodule).obtain(absent.commit)))
