"""Classes of characters, and changing case.

A test of a symbolic character is exact: the solver sees the ASCII part as ranges, and tries the
real predicate on the rest.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import groupby
from typing import TypeAlias

from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BOOL, BoolTerm, IntTerm, Node
from covanalyze.symbolic.values import Str

CharTest: TypeAlias = Callable[[IntTerm], BoolTerm]
ASCII = 128


class CharClass:
    """A `CharTest` made from a predicate on code points. Make each one once, at module level."""

    def __init__(self, predicate: Callable[[int], bool]) -> None:
        self.predicate = predicate

    @cached_property
    def ranges(self) -> list[tuple[int, int]]:
        """Its ASCII members."""
        runs = [list(run) for inside, run in groupby(range(ASCII), self.predicate) if inside]
        return [(run[0], run[-1]) for run in runs]

    def __call__(self, char: IntTerm) -> BoolTerm:
        if not isinstance(char, Node):
            return self.predicate(char)
        listed = terms.any_of(terms.between(low, char, high) for low, high in self.ranges)
        beyond = terms.ge(char, ASCII)
        if beyond is False:
            return listed
        return terms.or_(listed, terms.and_(beyond, terms.computed(self.predicate, BOOL, [char])))


def one_of(chars: Str) -> CharTest:
    """Membership in a concrete or closed text."""
    held = present(chars)
    return lambda char: terms.any_of(terms.and_(there, terms.eq(char, one)) for there, one in held)


def present(text: Str) -> list[tuple[BoolTerm, IntTerm]]:
    """Each position's character, with the condition under which the text reaches it."""
    return [(terms.lt(index, text.length), char) for index, char in enumerate(text.chars)]


def every(m: Machine, text: Str, test: CharTest) -> BoolTerm:
    """True for empty text. For open text, `test` must be the same object each time to be known
    as the same question."""
    if text.name is not None:
        unknown = m.unknown_truth(("every", text.name, test), text.name)
        return terms.or_(terms.eq(text.length, 0), unknown)
    m.spend(len(text.chars) // 4)
    return terms.all_of(terms.implies(there, test(char)) for there, char in present(text))


def some(m: Machine, text: Str, test: CharTest) -> BoolTerm:
    if text.name is not None:
        unknown = m.unknown_truth(("some", text.name, test), text.name)
        return terms.and_(terms.gt(text.length, 0), unknown)
    m.spend(len(text.chars) // 4)
    return terms.any_of(terms.and_(there, test(char)) for there, char in present(text))


def is_ascii(char: IntTerm) -> BoolTerm:
    return terms.lt(char, ASCII)


def require_ascii(m: Machine, text: Str) -> None:
    """For a model that is exact on ASCII alone. Raises `Unmodelled` unless it is only a search."""
    m.require(every(m, text, is_ascii), "text beyond ASCII")


def ascii_upper(char: IntTerm) -> IntTerm:
    return terms.ite(terms.between(97, char, 122), terms.clamp(terms.sub(char, 32), 65, 90), char)


def ascii_lower(char: IntTerm) -> IntTerm:
    return terms.ite(terms.between(65, char, 90), terms.clamp(terms.add(char, 32), 97, 122), char)


def mapped(m: Machine, text: Str, change: Callable[[IntTerm], IntTerm]) -> Str:
    """Each character changed. Raises `Unmodelled` for open text."""
    m.spend(len(text.chars) // 4)
    return Str.closed(text.length, [change(char) for char in text.chars], text.type)


def with_case(m: Machine, text: Str, upper: bool) -> Str:
    """Unicode's full case mapping, in which a text can grow. Symbolic text must be ASCII."""
    if text.text is not None:
        return Str.of(text.text.upper() if upper else text.text.lower(), text.type)
    require_ascii(m, text)
    return mapped(m, text, ascii_upper if upper else ascii_lower)
