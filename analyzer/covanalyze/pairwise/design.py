"""From a model to a checked design."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from random import Random

from covanalyze.arrays.oracle import Cells, Conflict, Row
from covanalyze.arrays.reach import IncidentalCoverage, reach
from covanalyze.arrays.validity import Validity
from covanalyze.base.errors import InputError
from covanalyze.base.files import read_text
from covanalyze.pairwise.constraints import Constraints
from covanalyze.pairwise.factor_table import read_factor_table
from covanalyze.pairwise.groups import required_groups
from covanalyze.pairwise.limits import refuse_too_large
from covanalyze.pairwise.model import UNDETERMINED, Dialect, Model, Rule
from covanalyze.pairwise.pict import parse_pict
from covanalyze.pairwise.planner import Planner, positive_space, whole_space
from covanalyze.pairwise.result import Case, Combination, Design, Exclusion, Factor, Reason, Suite
from covanalyze.pairwise.seeds import Seed
from covanalyze.pairwise.tally import Tally, tally
from covanalyze.tables import TABLE_SUFFIXES


@dataclass(frozen=True, slots=True)
class Settings:
    order: int | None = None  # 2, if there are two parameters
    effort: float = 1
    random_seed: int = 0
    mixed_strength: bool = False


class Contradiction(InputError):
    """No row satisfies the rules."""


def read_model(path: Path, encoding: str | None = None, dialect: Dialect | None = None) -> Model:
    if path.suffix.lower() in (*TABLE_SUFFIXES, ".xls", ".ods"):
        return read_factor_table(path, encoding, dialect or Dialect())
    return parse_pict(read_text(path, encoding), str(path), dialect)


class Designer:
    """Builds the rows, and checks them before anyone can see them."""

    def __init__(self, model: Model, settings: Settings, seeds: Sequence[Seed] = ()) -> None:
        self.model = model
        self.order = settings.order or min(2, len(model.inputs))
        if self.order > len(model.inputs):
            message = f"the order, {self.order}, is more than the number of parameters"
            raise InputError(f"{message}, {len(model.inputs)}", model.file)
        refuse_too_large(model, self.order, not settings.mixed_strength)
        self.warnings = list(model.warnings)
        self._negatives = set(model.negatives)
        self._constraints = Constraints(model)
        self._whole = Validity(model.sizes, whole_space(self._constraints), Random(0))
        self._refuse_contradiction()
        self._groups = required_groups(model, self.order)
        self._seeds, starts = self._admit(seeds)
        if model.dialect.strict:
            self._seeds, starts = self._admit(self._without_repeats(self._seeds))
        planner = Planner(
            self._constraints,
            self._groups,
            self.order,
            not settings.mixed_strength,
            settings.effort,
            settings.random_seed,
        )
        self._plan = planner.plan(starts)
        self.rows: list[Row] = self._plan.array.rows
        self._tally = self._check()
        # Where the rules force some negative value on a seed, another choice might need less.
        forced = sum(seed.cells != start for seed, start in zip(self._seeds, starts, strict=True))
        self._lower_bound = max(self._plan.array.lower_bound - forced, len(self._seeds), 1)

    def design(self, *, explain: bool = True, suite: bool = False, measure: bool = False) -> Design:
        """Without `explain` it leaves out what only a full report shows, and is quicker."""
        array = self._plan.array
        shown = [seed.cells for seed in self._seeds] if measure else self._whole_rows()
        exclusions = [self._exclusion(c) for c in array.impossible if explain or len(c) == 1]
        warnings = self.warnings + [self._never_used(e) for e in exclusions if len(e.levels) == 1]
        if array.undecided:
            count = len(array.undecided)
            warnings.append(f"{self.model.file}: {count} combinations could not be decided")
        design = Design(
            source=self.model.file,
            order=self.order,
            factors=[
                Factor(each.name, [self.model.label(column, n) for n in range(len(each.values))])
                for column, each in enumerate(self.model.parameters)
            ],
            combinations=prod(len(self.model.parameters[c].values) for c in self.model.inputs),
            cases=self._cases(shown),
            lower_bound=self._lower_bound,
            possible=self._tally.covered,
            impossible=self._tally.excluded,
            exclusions=exclusions,
            undecided=[self._named(cells) for cells in self._tally.missing],
            next_order=self._next_order(shown) if explain else None,
            mixed_orders=any(len(group) != self.order for group in self._groups),
            measured=measure,
            warnings=warnings,
            notices=self.model.notices,
        )
        if not suite and not measure:
            return design
        own = self._count([seed.cells for seed in self._seeds])
        undecided = set(self._tally.missing)
        missing = [self._named(cells) for cells in own.missing if cells not in undecided]
        added = len(self.rows) - len(self._seeds)
        return replace(design, suite=Suite(len(self._seeds), own.covered, added, missing))

    def _refuse_contradiction(self) -> None:
        found = self._whole.witness(())
        if isinstance(found, Conflict) and not found.proved:
            raise InputError(
                "the solver cannot tell if any row satisfies the rules", self.model.file
            )
        if isinstance(found, Conflict):
            blamed = self._constraints.blame(())
            lines = [f"\n  {_quote(rule)}" for rule in blamed]
            first = next((rule.line for rule in blamed if rule), None)
            message = "the rules contradict each other: no row satisfies"
            raise Contradiction(message + "".join(lines), self.model.file, first, first and 1)

    def _admit(self, seeds: Sequence[Seed]) -> tuple[list[Seed], list[Cells]]:
        """The seeds that fit a valid row, and their cells with any negative value they need."""
        positive = positive_space(self._constraints)
        admitted, starts = [], []
        for seed in seeds:
            row = self._whole.witness(seed.cells)
            if isinstance(row, Conflict):
                blamed = self._constraints.blame(row.cells) if row.proved else []
                why = "; ".join(map(_quote, blamed)) or "rules that the solver could not decide"
                self.warnings.append(f"{seed.file}:{seed.line}: the row is left out for {why}")
                continue
            cells = seed.cells
            extra = self._negatives.intersection(enumerate(row)) - set(cells)
            if extra and (
                0 in positive.sizes
                or isinstance(positive.complete(positive.inward(cells)), Conflict)
            ):
                cells = tuple(sorted({*cells, *extra}))
            admitted.append(seed)
            starts.append(cells)
        return admitted, starts

    def _without_repeats(self, seeds: Sequence[Seed]) -> list[Seed]:
        """PICT drops a seed that another holds, unless the other adds a negative value."""
        distinct: dict[frozenset[tuple[int, int]], Seed] = {}
        for seed in seeds:
            distinct.setdefault(frozenset(seed.cells), seed)
        return [
            seed
            for cells, seed in distinct.items()
            if len(cells) == len(self.model.parameters)
            or not any(
                cells < more and self._negatives.isdisjoint(more - cells) for more in distinct
            )
        ]

    def _whole_rows(self) -> list[Cells]:
        return [tuple(enumerate(row)) for row in self.rows]

    def _count(self, rows: Sequence[Cells]) -> Tally:
        impossible, excused = self._plan.array.impossible, self._plan.needs_a_negative
        return tally(self.model.sizes, self._groups, rows, impossible, self._negatives, excused)

    def _check(self) -> Tally:
        rows = self._whole_rows()
        counted = self._count(rows)
        faults = {
            "a row breaks a rule": any(self._constraints.broken_by(dict(row)) for row in rows),
            "a row holds two negative values": any(
                len(self._negatives.intersection(row)) > 1 for row in rows
            ),
            "a combination is missing": not set(counted.missing) <= set(self._plan.array.undecided),
            "a seed row was changed": any(
                not set(seed.cells) <= set(rows[place]) for place, seed in enumerate(self._seeds)
            ),
        }
        for fault, found in faults.items():
            if found:
                message = f"the design failed its own check ({fault}): please report this fault"
                raise InputError(message, self.model.file)
        return counted

    def _cases(self, rows: Sequence[Cells]) -> list[Case]:
        """Aliases take turns, as in PICT, but a seed keeps the one that it came with."""
        turns: Counter[tuple[int, int]] = Counter()
        cases = []
        for place, row in enumerate(rows):
            seeded = place < len(self._seeds)
            labels = {cell[0]: self.model.label(*cell, turns[cell]) for cell in row}
            labels |= self._seeds[place].labels if seeded else {}
            labels |= dict.fromkeys(self._open_results(row), UNDETERMINED)
            turns.update(row)
            levels = [labels.get(column, "") for column in range(len(self.model.parameters))]
            cases.append(Case(levels, not self._negatives.isdisjoint(row), seeded))
        return cases

    def _open_results(self, row: Cells) -> Iterator[int]:
        """The result columns that the row's inputs do not fix."""
        parameters = self.model.parameters
        inputs = [cell for cell in row if not parameters[cell[0]].result]
        for column, value in row:
            if parameters[column].result:
                others = [(column, v) for v in range(len(parameters[column].values)) if v != value]
                answers = (self._whole.witness(tuple(sorted([*inputs, each]))) for each in others)
                if not all(isinstance(answer, Conflict) and answer.proved for answer in answers):
                    yield column

    def _next_order(self, rows: Sequence[Cells]) -> IncidentalCoverage | None:
        space = positive_space(self._constraints)
        if 0 in space.sizes:
            return None
        positive = [space.inward(row) for row in rows if self._negatives.isdisjoint(row)]
        return reach(space.sizes, self.model.inputs, self.order + 1, positive, space)

    def _named(self, cells: Cells) -> Combination:
        return tuple((self.model.parameters[c].name, self.model.label(c, v)) for c, v in cells)

    def _exclusion(self, cells: Cells) -> Exclusion:
        blamed = self._constraints.blame(cells)
        reasons = [Reason(rule.line, rule.text) for rule in blamed if rule]
        return Exclusion(self._named(cells), reasons, None in blamed)

    def _never_used(self, exclusion: Exclusion) -> str:
        [(name, level)] = exclusion.levels
        causes = [f"the rule on line {reason.line}" for reason in exclusion.reasons]
        causes += [_quote(None)] * exclusion.negative_limit
        return f"{self.model.file}: {name} = {level} can never be used: see {', '.join(causes)}"


def _quote(rule: Rule | None) -> str:
    return f"line {rule.line}: {rule.text}" if rule else "the limit of one negative value a row"
