"""A progress bar on standard error, if that is a terminal and the run takes a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from covanalyze.project.analysis import Progress, Watcher

QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_FRAMES = 0.1
_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress_bar() -> Iterator["Watcher | None"]:
    with ExitStack() as stack:
        yield _Bar(stack).show if sys.stderr.isatty() else None


@contextmanager
def counter(
    in_words: Callable[[int, int], str], say: Callable[[str], None]
) -> Iterator[Callable[[int, int], None]]:
    """For long work that says how much of how much is done. A log gets a line now and then."""
    from covanalyze.project.analysis import Progress

    due = time.monotonic() + _SECONDS_BETWEEN_LINES
    with progress_bar() as bar:

        def show(done: int, total: int) -> None:
            nonlocal due
            if bar:
                bar(Progress(done, total, in_words(done, total)))
            elif time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_BETWEEN_LINES
                say(in_words(done, total))

        yield show


class _Bar:
    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.due = time.monotonic() + QUIET_SECONDS
        self.display: Any = None

    def show(self, progress: "Progress") -> None:
        if time.monotonic() < self.due:
            return
        self.due = time.monotonic() + _SECONDS_BETWEEN_FRAMES
        if self.display is None:
            self.display = self.stack.enter_context(_display())
            self.display.add_task("", total=progress.total)
        [task] = self.display.task_ids
        self.display.update(
            task, completed=progress.files, description=progress.label, refresh=True
        )


def _display() -> Any:
    from rich import progress
    from rich.console import Console

    # No thread redraws it, and no stream is redirected, because workers are forked meanwhile.
    return progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
