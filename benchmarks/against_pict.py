"""Rows and counts of `covanalyze-pict` beside those of PICT, on seeded random models.

    python benchmarks/against_pict.py PICT [--models N] [--first N] [--only TEXT]

PICT is the path of its executable. Exits with 1 if we take more rows for the same combinations.
Where PICT's rows lack some that ours hold, as happens with sub-models, the sizes say nothing.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from covanalyze.pairwise.design import Designer, Settings
from covanalyze.pairwise.groups import required_groups
from covanalyze.pairwise.model import Dialect
from covanalyze.pairwise.pict import parse_pict
from covanalyze.pairwise.pict_count import combinations_as_in_pict
from covanalyze.pairwise.seeds import read_seeds


@dataclass(frozen=True)
class Kind:
    name: str
    parameters: tuple[int, int] = (3, 7)
    rules: int = 4
    negatives: bool = True
    submodels: bool = False
    seeds: bool = False


PICT_SECONDS = 10
KINDS = [
    Kind("rules", negatives=False),
    Kind("negative values", rules=0),
    Kind("rules and negative values"),
    Kind("the same, 8 to 14 parameters", parameters=(8, 14), rules=8),
    Kind("the same, with seed rows", seeds=True),
    Kind("sub-models and rules", negatives=False, submodels=True),
    Kind("sub-models, rules and negative values", submodels=True),
]
RULES = [
    *["IF {} THEN {};"] * 3,
    "IF {} AND {} THEN {};",
    "IF {} THEN {} ELSE {};",
    "IF {} THEN {} AND {};",
    "IF {} THEN {} OR {};",
]
COLUMNS = (
    "Models",
    "PICT's rows",
    "Our rows",
    "More rows",
    "More rows for more combinations",
    "Same count in /s",
)


def random_model(random: Random, kind: Kind) -> tuple[str, str, int]:
    """The model, its seed rows and the order."""
    columns = range(random.randint(*kind.parameters))
    values = [[str(n) for n in range(random.choice([1, *[2, 3, 4] * 6]))] for _ in columns]
    for own in values:
        if kind.negatives and random.random() < 0.4:
            own.extend(["~10", "~11"][: random.randint(1, 2)])
    lines = [f"P{column}: {', '.join(values[column])}" for column in columns]
    for _ in range(random.randint(1, 2) if kind.submodels else 0):
        members = random.sample(columns, random.randint(2, min(4, len(columns) - 1)))
        names = ", ".join(f"P{column}" for column in members)
        lines.append(f"{{{names}}} @ {random.randint(1, len(members))}")

    def term(column: int) -> str:
        if "~10" in values[column] and random.random() < 0.6:
            return f"Is{random.choice(['Positive', 'Positive', 'Negative'])}(P{column})"
        relation = random.choice(["=", "=", "<>", "<>", "<=", ">="])
        if random.random() < 0.1:
            return f"[P{column}] {relation} [P{random.choice([c for c in columns if c != column])}]"
        return f"[P{column}] {relation} {random.choice(values[column]).lstrip('~')}"

    for _ in range(kind.rules and random.randint(1, kind.rules)):
        lines.append(random.choice(RULES).format(*map(term, random.sample(columns, 3))))
    seeds = [[f"P{column}" for column in columns]] + [
        [random.choice(own) if random.random() < 0.7 else "" for own in values]
        for _ in range(random.randint(1, 5) if kind.seeds else 0)
    ]
    order = random.choice([1, 2, 2, 2, 2, 3]) if len(columns) < 6 else 2
    return "\n".join(lines) + "\n", "".join("\t".join(row) + "\n" for row in seeds), order


def held(rows: list[list[str]], groups: list[tuple[int, ...]]) -> set[tuple]:
    """Each combination in the rows, and again, marked, if it is in one with no negative value."""
    return {
        (mark, group, *(row[column] for column in group))
        for row in rows
        for mark in {"any row", "any row" if "~" in "".join(row) else "a positive row"}
        for group in groups
    }


def compare(pict: str, kind: Kind, number: int, folder: Path) -> Counter[str]:
    text, seed_rows, order = random_model(Random(f"{kind.name} {number}"), kind)
    (folder / "model.txt").write_text(text)
    (folder / "seeds.txt").write_text(seed_rows)
    command = [pict, "model.txt", f"/o:{order}", *["/e:seeds.txt"] * kind.seeds]
    run = partial(subprocess.check_output, cwd=folder, text=True, stderr=subprocess.DEVNULL)
    try:
        rows, counts = (run([*command, *more], timeout=PICT_SECONDS) for more in ([], ["/s"]))
    except subprocess.SubprocessError:  # PICT refuses the model, or does not finish
        return Counter()
    theirs = [line.split("\t") for line in rows.splitlines()[1:]]

    model = parse_pict(text, "model.txt", Dialect(strict=True))
    seeds = read_seeds(folder / "seeds.txt", model) if kind.seeds else []
    designer = Designer(model, Settings(order), seeds)
    ours = [list(case.levels) for case in designer.design(explain=False).cases]
    groups = required_groups(model, order)
    is_longer, is_same = len(ours) > len(theirs), held(ours, groups) <= held(theirs, groups)
    if is_longer and is_same:
        print(f"{kind.name} {number}: {len(ours)} rows, PICT {len(theirs)}", file=sys.stderr)
    count = combinations_as_in_pict(model, order, designer.rows)
    figures = [1, len(theirs), len(ours), is_longer and is_same, is_longer and not is_same]
    return Counter(dict(zip(COLUMNS, [*figures, count == int(counts.split()[1])], strict=True)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pict", type=Path)
    parser.add_argument("--models", type=int, default=200, help="of each kind")
    parser.add_argument("--first", type=int, default=0, help="the number of the first model")
    parser.add_argument("--only", default="", help="only kinds whose name holds this text")
    given = parser.parse_args()
    kinds = [kind for kind in KINDS if given.only in kind.name]
    if not kinds:
        parser.error(f"no kind's name holds {given.only!r}")

    print("| With |", " | ".join(COLUMNS), "|\n|---|" + "--:|" * len(COLUMNS))
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        for kind in kinds:
            total: Counter[str] = Counter()
            for number in range(given.first, given.first + given.models):
                total += compare(str(given.pict.absolute()), kind, number, Path(folder))
            print(f"| {kind.name} |", " | ".join(f"{total[c]:,}" for c in COLUMNS), "|", flush=True)
            missed |= not total["Models"] or bool(total["More rows"])
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
