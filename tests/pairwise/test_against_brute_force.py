"""Designs for random constrained models, compared with an enumeration of every row."""

from dataclasses import replace
from itertools import combinations, product
from random import Random

import pytest

from covanalyze.base.errors import InputError
from covanalyze.pairwise.design import Designer, Settings
from covanalyze.pairwise.pict import parse_pict
from covanalyze.pairwise.seeds import read_seeds
from support.random_models import can_cover, is_positive, random_model, tuples_of

EFFORT = 0.02


def design_of(model, order, seeds_file=None, mixed_strength=False, **options):
    parsed = parse_pict(model.text, "model.pict")
    seeds = read_seeds(seeds_file, parsed) if seeds_file else []
    return Designer(parsed, Settings(order, EFFORT, 0, mixed_strength), seeds).design(**options)


def satisfiable_model(random, **options):
    while not (model := random_model(random, **options)).valid_rows():
        pass
    return model


def rows_of(design):
    return [tuple(case.levels) for case in design.cases]


def held(rows, groups):
    return {cells for row in rows for cells in tuples_of(row, groups)}


def assert_complete(model, rows, groups):
    valid = model.valid_rows()
    assert set(rows) <= set(valid)
    assert held(rows, groups) == held(valid, groups)
    assert held(filter(is_positive, rows), groups) == held(filter(is_positive, valid), groups)


def numbered(combination):
    return {(int(name[1:]), label) for name, label in combination}


def allows(rows, cells):
    return any(cells <= set(enumerate(row)) for row in rows)


@pytest.mark.parametrize("seed", range(80))
def test_rows_counts_and_reasons(seed):
    random = Random(seed)
    model = random_model(random)
    order = min(random.choice([1, 2, 2, 2, 3]), len(model.values))
    valid, groups = model.valid_rows(), model.groups(order)
    if not valid:
        with pytest.raises(InputError, match="no row satisfies"):
            design_of(model, order)
        return
    design = design_of(model, order)
    assert_complete(model, rows_of(design), groups)
    assert len(set(rows_of(design))) == len(design.cases) >= design.lower_bound
    assert not design.undecided

    impossible = {
        cells
        for cells in held(product(*model.values), groups)
        if sum(label.startswith("~") for _, label in cells) <= 1
    }
    impossible -= held(valid, groups)
    assert (design.possible, design.impossible) == (len(held(valid, groups)), len(impossible))
    listed = [numbered(exclusion.levels) for exclusion in design.exclusions]
    assert all(any(cells <= set(each) for cells in listed) for each in impossible)
    for exclusion, cells in zip(design.exclusions, listed, strict=True):
        assert all(allows(valid, cells - {cell}) for cell in cells)
        rules = [model.rule_at(reason.line) for reason in exclusion.reasons]
        assert not allows(model.valid_rows(rules, exclusion.negative_limit), cells)
        for fewer in combinations(rules, len(rules) - 1) if rules else ():
            assert allows(model.valid_rows(fewer, exclusion.negative_limit), cells)

    if design.next_order:
        wider = model.groups(order + 1)
        covered = held(filter(is_positive, rows_of(design)), wider)
        share = len(covered) / len(held(filter(is_positive, valid), wider))
        assert design.next_order.share == pytest.approx(share)


@pytest.mark.parametrize("seed", range(100, 115))
def test_the_order_of_the_rules_changes_nothing(seed):
    model = satisfiable_model(Random(seed))
    backwards = replace(model, rules=model.rules[::-1])
    assert rows_of(design_of(backwards, 2)) == rows_of(design_of(model, 2)) != []


@pytest.mark.parametrize("seed", range(200, 230))
def test_no_suite_is_smaller_than_the_lower_bound(seed):
    random = Random(seed)
    while len((model := satisfiable_model(random)).valid_rows()) > 16:
        pass
    needs = {}
    for row in sorted(model.valid_rows(), key=is_positive, reverse=True):
        for cells in tuples_of(row, model.groups(2)):
            masked = not is_positive(row) and any(map(is_positive, needs.get(cells, ())))
            needs.setdefault(cells, set()).update([] if masked else [row])
    assert not can_cover(list(needs.values()), design_of(model, 2).lower_bound - 1)


@pytest.mark.parametrize("seed", range(300, 330))
def test_seed_rows_are_kept_extended_and_measured(seed, tmp_path):
    random = Random(seed)
    model = satisfiable_model(random)
    valid, groups = model.valid_rows(), model.groups(2)
    given = [
        [random.choice(labels) if random.random() < 0.8 else "" for labels in model.values]
        for _ in range(random.randint(1, 6))
    ]
    header = [f"P{column}" for column in range(len(model.values))]
    file = tmp_path / "seeds.tsv"
    file.write_text("".join("\t".join(row) + "\n" for row in [header, *given]))
    cells = [{cell for cell in enumerate(row) if cell[1]} for row in given]
    kept = [each for each in cells if each and allows(valid, each)]

    design = design_of(model, 2, file, suite=True)
    rows = rows_of(design)
    assert_complete(model, rows, groups)
    assert design.suite.rows == len(kept) <= design.lower_bound <= len(rows)
    assert all(allows([row], each) for row, each in zip(rows, kept, strict=False))

    unmasked = held(filter(is_positive, valid), groups)
    covered = {
        pair
        for each in kept
        for pair in combinations(sorted(each), 2)
        if pair not in unmasked or is_positive(label for _, label in each)
    }
    missing = {tuple(sorted(numbered(each))) for each in design.suite.missing}
    assert (design.suite.covered, missing) == (len(covered), held(valid, groups) - covered)


@pytest.mark.parametrize("mixed_strength", [False, True])
@pytest.mark.parametrize("seed", range(400, 420))
def test_sub_models(seed, mixed_strength):
    random = Random(seed)
    model = satisfiable_model(random)
    groups, lines = model.groups(2), []
    for _ in range(random.randint(1, 2)):
        members = random.sample(range(len(model.values)), random.randint(2, len(model.values)))
        order = random.randint(2, len(members))
        lines.append(f"{{{', '.join(f'P{column}' for column in members)}}} @ {order}")
        groups += combinations(sorted(members), order)
    design = design_of(replace(model, submodel="\n".join(lines)), 2, None, mixed_strength)
    assert_complete(model, rows_of(design), groups)
    assert design.lower_bound <= len(design.cases)
