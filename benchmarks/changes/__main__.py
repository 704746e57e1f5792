"""Score `--diff` on small changes to real applications.

    python benchmarks/changes [python] [java] [--seed 1] [--only WORD] [--quick] [--keep] [--list]
                              [--folder DIR] [--out DIR]

The changes are planted bugs, refactorings, and differences between two published versions. Each
witness is replayed, confined, on both versions. It needs Linux with bubblewrap, git, pip, a JDK and
Maven, and exits 1 on a wrong result. docs/evidence.md has the method.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from difflib import unified_diff
from pathlib import Path

sys.path.insert(1, str(Path(__file__).parents[1]))

from applications import Application, applications
from drawing import draw
from edits import Change
from replaying import replay
from reviewing import review
from runtimes import runtime
from scoring import Result, figures, judge, line, truth

LANGUAGES = ("python", "java")


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("languages", nargs="*", metavar="python|java")
    add("--seed", type=int, default=1, help="of the planted bugs and the refactorings")
    add(
        "--only",
        action="append",
        metavar="WORD",
        help="a part of a change's name, such as its application or kind; or differs or same",
    )
    add("--quick", action="store_true", help="name only the changed file, and replay nothing")
    add("--keep", action="store_true", help="keep each change's repository, for its command.sh")
    add("--list", action="store_true", help="only print the changes")
    home = Path(tempfile.gettempdir(), "covanalyze-changes")
    add("--folder", type=Path, default=home, help=f"for the applications [{home}]")
    add("--out", type=Path, help="for the results [results, in that folder]")
    options = parser.parse_args()
    if not set(options.languages) <= set(LANGUAGES):
        parser.error("a language is python or java")
    options.folder = options.folder.resolve()
    options.out = (options.out or options.folder / "results").resolve()
    return options


def is_chosen(change: Change, options: argparse.Namespace) -> bool:
    if truth(change) == "left_out" and not options.list:
        return False
    if options.only:
        return any(it in change.name or it == truth(change) for it in options.only)
    return not (options.quick and change.kind == "pull-request")


def show(change: Change) -> None:
    print(f"\n{change.name}: {truth(change)}, {change.function}")
    for file, new in change.new.items():
        lines = unified_diff(
            change.old[file].splitlines(), new.splitlines(), file, file, lineterm=""
        )
        print(*list(lines)[1:], sep="\n")


def run(
    application: Application, changes: Sequence[Change], options: argparse.Namespace
) -> Iterator[Result]:
    with closing(runtime(application, options.out / f"{application.name}-runtime")) as real:
        for change in changes:
            folder = options.out / change.name
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            found = review(application, change, folder, options.quick)
            is_replayed = found.report and not options.quick and change.kind != "pull-request"
            replays = replay(found.report, change, folder, real) if is_replayed else []
            result = judge(application.language, change, found, replays)
            print(line(result), flush=True)
            if not options.keep:
                shutil.rmtree(folder / "repository")
            yield result


def main() -> int:
    options, everything = read_options(), []
    for language in options.languages or LANGUAGES:
        own = applications(language, options.folder)
        for application in own:
            application.install()
        changes = [it for it in draw(own, options.seed) if is_chosen(it, options)]
        if options.list:
            for change in changes:
                show(change)
        elif changes:
            parts = ((it, [one for one in changes if one.application == it.name]) for it in own)
            results = [result for it, part in parts for result in run(it, part, options)]
            totals = dict(figures(results))
            data = {"seed": options.seed, "quick": options.quick, "figures": totals}
            text = json.dumps(data | {"changes": [*map(asdict, results)]}, indent=2)
            (options.out / f"{language}.json").write_text(text + "\n", "utf-8")
            print(f"\n{language}", *(f"{name:48}{it}" for name, it in totals.items()), "", sep="\n")
            everything += results
    if not (everything or options.list):
        sys.exit("no change has such a name")
    return int(any(it.faults for it in everything))


if __name__ == "__main__":
    sys.exit(main())
