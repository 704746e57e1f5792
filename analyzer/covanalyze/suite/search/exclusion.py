"""Terms that plainly exclude each other, which takes no solver to see."""

from functools import cached_property

from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.state import conjuncts


class Literals:
    """What a term implies, and the negation of each."""

    def __init__(self, term: BoolTerm) -> None:
        self.held = frozenset(conjuncts(term))

    @cached_property
    def denied(self) -> frozenset[BoolTerm]:
        return frozenset(map(terms.not_, self.held))


def at_least_two(options: list[BoolTerm]) -> BoolTerm:
    one: BoolTerm = False
    two: BoolTerm = False
    for option in reversed(options):  # so that the arms of a chain cancel
        one, two = terms.or_(one, option), terms.or_(two, terms.and_(one, option))
    return two
