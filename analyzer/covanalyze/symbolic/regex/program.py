"""A regular expression in Python's syntax, as a program for a backtracking matcher.

No cycle of the program matches empty text, so every run ends and the outcome from one instruction
at one position can be worked out once.
"""

import re
import warnings
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple

from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.text.char_classes import CharClass, CharTest
from covanalyze.symbolic.values import Unmodelled

# The standard library's own parser, so that a pattern means here just what it means there.
_parser: Any = import_module("re._parser")
_compiler: Any = import_module("re._compiler")

SINGLE_CHARACTERS = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
_MOST_INSTRUCTIONS = 20_000


class Instruction(NamedTuple):
    """By `op`, with `then` the instruction that follows:

    - char: one character passes the test `arg`. save: the position goes into slot `arg`.
    - either: try `then`, and failing that `other`. if: `then` if group `arg` is set, else `other`.
    - at: `arg` is an anchor's name, whether it works line by line, and the test for word letters.
    - look: `arg` is a start, how far behind it is tried, and whether it must match.
    - atomic: the first match from `arg` is final. again: `arg` is a group, and whether case is
      ignored. Both go on to `other` if they took no text.
    - end: a match. fail: none.
    """

    op: str
    arg: Any = None
    then: int = 0
    other: int = 0


END, FAIL = 0, 1


class MatcherProgram(NamedTuple):
    instructions: list[Instruction]
    start: int


def combined_flags(flags: int, added: int, removed: int) -> int:
    return int(_compiler._combine_flags(flags, added, removed))


class Pattern:
    def __init__(self, real: re.Pattern[Any]) -> None:
        self.real = real
        self._programs: dict[int, MatcherProgram] = {}
        self._tests: dict[tuple[str, int], CharTest] = {}

    @cached_property
    def tree(self) -> Any:
        with warnings.catch_warnings(action="ignore"):
            return _parser.parse(self.real.pattern, self.real.flags)

    @property
    def repeats_group_possessively(self) -> bool:
        return self.real.groups > 0 and _has_group(self.tree, possessed=False)

    def program(self, length: int) -> MatcherProgram:
        """A program that is right for texts no longer than this."""
        room = 1 << max(length, 31).bit_length()
        if room not in self._programs:
            builder = _Builder(self, room)
            start = builder.sequence(self.tree, self.real.flags, END)
            self._programs[room] = MatcherProgram(builder.instructions, start)
        return self._programs[room]

    def test(self, op: Any, arg: Any, flags: int) -> CharTest:
        """For a node of the tree that takes one character."""
        key = f"{op}{arg}", flags
        if key not in self._tests:
            self._tests[key] = _character_test(op, arg, flags)
        return self._tests[key]

    def word_test(self, flags: int) -> CharTest:
        op, arg = _parser.parse(r"\w")[0]
        return self.test(op, arg, flags & ~re.IGNORECASE)


def _has_group(tree: Any, possessed: bool) -> bool:
    """Whether a capturing group lies under a possessive repeat."""
    for op, arg in tree:
        if possessed and op.name == "SUBPATTERN" and arg[0]:
            return True
        parts = arg[1] if op.name == "BRANCH" else arg if isinstance(arg, tuple) else [arg]
        inner = (part for part in parts if isinstance(part, _parser.SubPattern))
        if any(_has_group(part, possessed or op.name == "POSSESSIVE_REPEAT") for part in inner):
            return True
    return False


def _character_test(op: Any, arg: Any, flags: int) -> CharTest:
    state = _parser.State()
    state.flags = flags & ~re.LOCALE
    alone = _compiler.compile(_parser.SubPattern(state, [(op, arg)]), state.flags)
    by_matching = CharClass(lambda code: alone.match(chr(code)) is not None)
    members = arg if op.name == "IN" else [(_parser.LITERAL, arg)]
    negated = op.name == "NOT_LITERAL" or (op.name == "IN" and members[0][0].name == "NEGATE")
    if op.name == "ANY":
        return lambda char: bool(flags & re.DOTALL) or terms.ne(char, ord("\n"))
    if flags & re.IGNORECASE or any(kind.name == "CATEGORY" for kind, _ in members):
        return by_matching
    spans = [(a, a) if kind.name == "LITERAL" else a for kind, a in members if a is not None]

    def test(char: IntTerm) -> BoolTerm:
        if not isinstance(char, Node):
            return by_matching(char)
        listed = terms.any_of(
            terms.eq(char, low) if low == high else terms.between(low, char, high)
            for low, high in spans
        )
        return terms.not_(listed) if negated else listed

    return test


class _Builder:
    """Builds from the end backwards: each method gives the start of code that goes on to `then`."""

    def __init__(self, pattern: Pattern, room: int) -> None:
        self._pattern, self._room = pattern, room
        self.instructions = [Instruction("end"), Instruction("fail")]

    def _add(self, op: str, arg: Any = None, then: int = 0, other: int = 0) -> int:
        if len(self.instructions) > _MOST_INSTRUCTIONS:
            raise Unmodelled("a very large regular expression")
        self.instructions.append(Instruction(op, arg, then, other))
        return len(self.instructions) - 1

    def sequence(self, nodes: Any, flags: int, then: int) -> int:
        for op, arg in reversed(list(nodes)):
            then = self._node(op, arg, flags, then)
        return then

    def _node(self, op: Any, arg: Any, flags: int, then: int) -> int:
        name = op.name
        if name in SINGLE_CHARACTERS:
            return self._add("char", self._pattern.test(op, arg, flags), then)
        if name == "SUBPATTERN":
            group, added, removed, body = arg
            inner = combined_flags(flags, added, removed)
            if group is None:
                return self.sequence(body, inner, then)
            start = self.sequence(body, inner, self._add("save", 2 * group + 1, then))
            return self._add("save", 2 * group, start)
        if name == "BRANCH":
            start = self.sequence(arg[1][-1], flags, then)
            for option in arg[1][-2::-1]:
                start = self._add("either", None, self.sequence(option, flags, then), start)
            return start
        if name == "POSSESSIVE_REPEAT":
            return self._add("atomic", self._repeat(arg, flags, END, True), then, then)
        if name in REPEATS:
            return self._repeat(arg, flags, then, name == "MAX_REPEAT")
        if name == "ATOMIC_GROUP":
            return self._add("atomic", self.sequence(arg, flags, END), then, then)
        if name == "AT":
            anchor = arg.name, bool(flags & re.MULTILINE), self._pattern.word_test(flags)
            return self._add("at", anchor, then)
        if name in ("ASSERT", "ASSERT_NOT"):
            behind = arg[1].getwidth()[0] if arg[0] < 0 else 0
            look = self.sequence(arg[1], flags, END), behind, name == "ASSERT"
            return self._add("look", look, then)
        if name == "GROUPREF":
            return self._add("again", (arg, bool(flags & re.IGNORECASE)), then, then)
        if name == "GROUPREF_EXISTS":
            yes, no = (self.sequence(side or (), flags, then) for side in arg[1:])
            return self._add("if", arg[0], yes, no)
        if name == "FAILURE":
            return FAIL
        raise Unmodelled("this regular expression")

    def _repeat(self, arg: Any, flags: int, then: int, greedy: bool) -> int:
        least, most, body = arg
        may_be_empty = body.getwidth()[0] == 0
        if least > self._room and not may_be_empty:
            return FAIL
        if least > _MOST_INSTRUCTIONS:
            raise Unmodelled("a very large regular expression")

        def optional(after: int) -> Instruction:
            first = len(self.instructions)
            start = self.sequence(body, flags, after)
            if may_be_empty:  # a turn that takes no text is the last
                start = self._until_first_character(start, first, {after: then})
            return Instruction("either", None, *((start, then) if greedy else (then, start)))

        if most - least > self._room:
            start = self._add("fail")
            self.instructions[start] = optional(start)
        else:
            start = then
            for _ in range(most - least):
                start = self._add(*optional(start))
        for _ in range(least):
            start = self.sequence(body, flags, start)
        return start

    def _until_first_character(self, at: int, first: int, copies: dict[int, int]) -> int:
        """A copy of the code from `at`, which rejoins the original once it has taken text."""
        if at not in copies:
            op, arg, then, other = self.instructions[at]
            if at < first or op in ("char", "fail"):
                return at
            if op not in ("atomic", "again"):
                then = self._until_first_character(then, first, copies)
            if op in ("either", "if", "atomic", "again"):
                other = self._until_first_character(other, first, copies)
            copies[at] = self._add(op, arg, then, other)
        return copies[at]


def at_anchor(
    anchor: tuple[str, bool, CharTest], chars: Any, length: IntTerm, position: int
) -> BoolTerm:
    """`chars` has a term for every position that the text could have."""
    name, by_line, is_word = anchor
    at_end = terms.eq(length, position)

    def holds(index: int, test: CharTest) -> BoolTerm:
        return 0 <= index < len(chars) and terms.and_(terms.lt(index, length), test(chars[index]))

    def is_newline(char: IntTerm) -> BoolTerm:
        return terms.eq(char, ord("\n"))

    if name.startswith("AT_BEGINNING"):
        return position == 0 or (
            by_line and name == "AT_BEGINNING" and holds(position - 1, is_newline)
        )
    if name == "AT_END":
        last = by_line or terms.eq(length, position + 1)
        return terms.or_(at_end, terms.and_(last, holds(position, is_newline)))
    if name == "AT_END_STRING":
        return at_end
    inside = terms.iff(holds(position - 1, is_word), holds(position, is_word))
    if name == "AT_BOUNDARY":
        return terms.not_(inside)
    return terms.and_(inside, _INSIDE_EMPTY_TEXT or terms.gt(length, 0))


# Python 3.14 changed this.
_INSIDE_EMPTY_TEXT = re.search(r"\B", "") is not None
