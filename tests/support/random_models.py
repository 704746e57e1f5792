"""Random PICT models, each with its rules as Python functions, and their solution by brute force.

Nothing here uses the package's own parser, evaluator or counting.
"""

import operator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product

RELATIONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
WORDS = ["ant", "Ape", "bee", "BAT", "cat"]
NUMBERS = ["-2", "0", "0.5", "1", "3", "10"]


def meaning(label):
    bare = label.removeprefix("~")
    return Fraction(bare) if bare in NUMBERS else bare.lower()


def tuples_of(row, groups):
    return {tuple((column, row[column]) for column in group) for group in groups}


def is_positive(labels):
    return not any(label.startswith("~") for label in labels)


def can_cover(needs, rows_left):
    """`needs` holds, for each tuple still to cover, the rows that would do."""
    if not needs or not rows_left:
        return not needs
    return any(
        can_cover([need for need in needs if row not in need], rows_left - 1)
        for row in min(needs, key=len)
    )


@dataclass
class RandomModel:
    """A row is a tuple of labels. The parameters are P0, P1, ... and each rule has one line."""

    values: list[list[str]]
    rules: list[tuple[str, object]]
    submodel: str = ""

    @property
    def text(self):
        head = [f"P{column}: {', '.join(labels)}" for column, labels in enumerate(self.values)]
        return "\n".join([*head, self.submodel, *(text for text, _ in self.rules)]) + "\n"

    def rule_at(self, line):
        return self.rules[line - len(self.values) - 2]

    def valid_rows(self, rules=None, negative_limit=True):
        return [
            row
            for row in product(*self.values)
            if not negative_limit or sum(label.startswith("~") for label in row) <= 1
            if all(holds(row) for _, holds in (self.rules if rules is None else rules))
        ]

    def groups(self, order):
        return list(combinations(range(len(self.values)), order))


def random_model(random, *, negatives=True, arithmetic=True):
    values = []
    for _ in range(random.randint(2, 5)):
        labels = random.sample(random.choice([WORDS, NUMBERS]), random.choice([1, 2, 2, 3, 3, 4]))
        values.append(["~" * (negatives and random.random() < 0.15) + each for each in labels])
    maker = _RuleMaker(random, values, arithmetic)
    return RandomModel(values, [maker.rule() for _ in range(random.randint(0, 4))])


class _RuleMaker:
    def __init__(self, random, values, arithmetic):
        self.random = random
        self.values = values
        self.arithmetic = arithmetic

    def rule(self):
        (a, test), (b, then), (c, other) = (self.condition(2) for _ in range(3))
        return self.random.choices(
            [
                (f"IF {a} THEN {b};", lambda row: not test(row) or then(row)),
                (f"if {a} then {b} else {c};", lambda row: (then if test(row) else other)(row)),
                (f"{a} OR {b};", lambda row: test(row) or then(row)),
            ],
            [6, 1, 1],
        )[0]

    def condition(self, depth):
        if not depth or self.random.random() < 0.65:
            return self.term()
        (a, first), (b, second), (c, third) = (self.condition(depth - 1) for _ in range(3))
        return self.random.choice(
            [
                (f"NOT ({a})", lambda row: not first(row)),
                (f"({a} AND {b})", lambda row: first(row) and second(row)),
                (f"({a} OR {b})", lambda row: first(row) or second(row)),
                (f"({a} OR NOT {b} AND {c})", lambda r: first(r) or (not second(r) and third(r))),
            ]
        )

    def term(self):
        random = self.random
        column = random.randrange(len(self.values))
        numeric = self.numeric(column)
        symbol = random.choice(["=", "=", "<>", *RELATIONS])
        relation = RELATIONS[symbol]
        labels = [random.choice(self.values[column]).removeprefix("~") for _ in range(2)]
        written = [label if numeric else f'"{label.swapcase()}"' for label in labels]
        constants = [meaning(label) for label in labels]
        other = random.choice([c for c in range(len(self.values)) if self.numeric(c) == numeric])

        def own(row):
            return meaning(row[column])

        name = f"[P{column}]"
        kinds = [(f"{name} {symbol} {written[0]}", lambda r: relation(own(r), constants[0]))] * 3
        kinds.append((f"{name} IN {{{', '.join(written)}}}", lambda row: own(row) in constants))
        if other != column:
            text = f"{name} {symbol} [p{other}]"
            kinds.append((text, lambda row: relation(own(row), meaning(row[other]))))
        if not numeric:
            kinds.append((f'{name} LIKE "?a*"', lambda row: own(row)[1] == "a"))
        elif self.arithmetic:
            sign, combine = random.choice([*ARITHMETIC.items(), ("%", operator.mod)])

            def computed(row):
                right = meaning(row[other])
                defined = right or sign not in "/%"
                return bool(defined) and relation(1 + combine(own(row), right), constants[0])

            kinds.append((f"1 + {name} {sign} [P{other}] {symbol} {written[0]}", computed))
        return random.choice(kinds)

    def numeric(self, column):
        return isinstance(meaning(self.values[column][0]), Fraction)
