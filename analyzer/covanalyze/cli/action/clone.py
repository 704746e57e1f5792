"""Fetching what a workflow's checkout lacks. By default that holds one commit, and no branch.

Only objects are fetched, so no branch or tag moves. A full clone stays full, and a shallow one only
gains history.
"""

import re
from collections.abc import Iterator

from covanalyze.base.errors import InputError
from covanalyze.project.changes.git import Repository

_SHA = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SHORT_SHA = re.compile(r"[0-9a-f]{4,39}")
_DEEPER = ("--deepen=16", "--deepen=256", "--deepen=4096", "--unshallow")
_ADVICE = (
    "If the checkout keeps no credentials (persist-credentials: false), give it the history with "
    "fetch-depth: 0"
)


class Clone:
    def __init__(self, repository: Repository, remote: str = "origin") -> None:
        self.repository = repository
        self.remote = remote

    def parents(self, commit: str) -> list[str]:
        """As the commit itself records them. To git, the oldest of a shallow clone have none."""
        header = self.repository.git("cat-file", "commit", commit).partition(b"\n\n")[0]
        return [each.decode() for each in re.findall(rb"^parent (\w+)$", header, re.MULTILINE)]

    def obtain(self, commit: str) -> str:
        if self.repository.commit(commit) is None:
            is_shallow = self.repository.answer("rev-parse", "--is-shallow-repository") == "true"
            self._fetch([commit], *["--depth=1"] * is_shallow)
        return commit

    def branch(self, name: str) -> str | None:
        """Where the branch is now. A runner that is used again may remember an earlier place."""
        tip = self._remote_tip(f"refs/heads/{name}")
        return self.obtain(tip) if tip else self.repository.commit(f"refs/remotes/origin/{name}")

    def find(self, revision: str) -> str:
        """The commit that `main`, `origin/main`, `v1.2`, `HEAD~2` or a SHA would be in a full clone
        that has every branch."""
        if found := self.repository.commit(revision):
            return found
        name = re.split(r"[~^]", revision)[0]
        start = self._named(name)
        if start or _SHORT_SHA.fullmatch(name):
            for _ in self._ever_deeper(start or "HEAD"):
                if found := self.repository.commit((start or name) + revision[len(name) :]):
                    return found
        raise InputError(f"diff: neither the checkout nor its remote has {revision!r}. {_ADVICE}")

    def merge_base(self, other: str) -> str | None:
        """Where HEAD left that commit. None if they share no history."""
        found = None
        for _ in self._ever_deeper(other, "HEAD"):
            found = self.repository.answer("merge-base", other, "HEAD")
            # Until all that came after it is here, a later one may be out of sight.
            if found and not self._edge(other, "HEAD", f"^{found}"):
                break
        return found

    def _named(self, name: str) -> str | None:
        if found := self.repository.commit(name) or self.repository.commit(f"origin/{name}"):
            return found
        if _SHA.fullmatch(name):
            return self.obtain(name)
        branch = re.sub(r"^((refs/)?remotes/)?origin/", "", name)
        refs = [branch, f"refs/{name}", f"refs/tags/{name}", f"refs/heads/{branch}"]
        tip = self._remote_tip(*refs)
        return tip and self.obtain(tip)

    def _remote_tip(self, *refs: str) -> str | None:
        """Of the first of these that the remote has. An annotated tag gives its commit."""
        wanted = [each for ref in refs for each in (f"{ref}^{{}}", ref)]
        listing = self.repository.answer("ls-remote", "--end-of-options", self.remote, *wanted)
        tips = {ref: tip for tip, ref in map(str.split, (listing or "").splitlines())}
        return next((tips[ref] for ref in wanted if ref in tips), None)

    def _edge(self, *commits: str) -> list[str]:
        """Those of their ancestors at which the history is cut off."""
        oldest = self.repository.git("rev-list", "--max-parents=0", *commits, "--").decode().split()
        return [each for each in oldest if self.parents(each)]

    def _ever_deeper(self, *commits: str) -> Iterator[None]:
        """Yields at once, and again after each fetch of more of their history."""
        yield
        for depth in _DEEPER:
            if not (edge := self._edge(*commits)):
                return
            self._fetch(edge, depth)
            yield

    def _fetch(self, commits: list[str], *options: str) -> None:
        only = ("--quiet", "--no-tags", "--no-recurse-submodules", "--end-of-options")
        failure = f"diff: cannot fetch {commits[0]} ({{git}}). {_ADVICE}"
        self.repository.git("fetch", *options, *only, self.remote, *commits, failure=failure)
