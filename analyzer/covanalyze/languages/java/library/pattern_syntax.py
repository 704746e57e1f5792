"""Java's regular expressions, rewritten in the syntax of Python's `re`.

Every character class becomes explicit ranges and every flag is applied here, so that nothing rests
on the two dialects agreeing. What they would match differently is `Unmodelled`.
"""

import re
import string
from functools import lru_cache
from typing import NamedTuple, NoReturn

from covanalyze.languages.java.library.registry import Thrown
from covanalyze.symbolic.values import Unmodelled

UNIX_LINES, CASE_INSENSITIVE, COMMENTS, MULTILINE, LITERAL, DOTALL, UNICODE_CASE = (
    1,
    2,
    4,
    8,
    16,
    32,
    64,
)
LINE_ENDS = "\n\r\x85\u2028\u2029"
_INLINE = {"i": CASE_INSENSITIVE, "m": MULTILINE, "s": DOTALL, "u": UNICODE_CASE}
_EVERYTHING = (1 << 0x10000) - 1


def _set(chars: str) -> int:
    """A set of UTF-16 units, as the bits of an integer."""
    return sum(1 << ord(char) for char in set(chars))


def _span(low: int, high: int) -> int:
    return (1 << high + 1) - (1 << low)


_UPPER, _LOWER = _set(string.ascii_uppercase), _set(string.ascii_lowercase)
_DIGIT, _SPACE, _PUNCT = _set(string.digits), _set(" \t\n\x0b\f\r"), _set(string.punctuation)
_ESCAPED_SETS = {
    "d": _DIGIT,
    "s": _SPACE,
    "w": _UPPER | _LOWER | _DIGIT | _set("_"),
    "h": _set(" \t\xa0\u1680\u180e\u202f\u205f\u3000") | _span(0x2000, 0x200A),
    "v": _set(f"\x0b\f{LINE_ENDS}"),
}
_PROPERTIES = {
    "Lower": _LOWER,
    "Upper": _UPPER,
    "ASCII": _span(0, 127),
    "Alpha": _UPPER | _LOWER,
    "Digit": _DIGIT,
    "Alnum": _UPPER | _LOWER | _DIGIT,
    "Punct": _PUNCT,
    "Graph": _span(33, 126),
    "Print": _span(32, 126),
    "Blank": _set(" \t"),
    "Cntrl": _span(0, 31) | _set("\x7f"),
    "XDigit": _set(string.hexdigits),
    "Space": _SPACE,
    "InBasicLatin": _span(0, 127),
    "InCombiningDiacriticalMarks": _span(0x300, 0x36F),
    "InHiragana": _span(0x3040, 0x309F),
    "InKatakana": _span(0x30A0, 0x30FF),
    "InCJKUnifiedIdeographs": _span(0x4E00, 0x9FFF),
    "InHalfwidthAndFullwidthForms": _span(0xFF00, 0xFFEF),
}
# Of these only the ASCII members are listed.
_UNICODE_PROPERTIES = {
    **dict.fromkeys(
        ("L", "IsL", "IsAlphabetic", "IsLetter", "IsLatin", "javaLetter"), _UPPER | _LOWER
    ),
    **dict.fromkeys(("Lu", "IsUppercase", "javaUpperCase"), _UPPER),
    **dict.fromkeys(("Ll", "IsLowercase", "javaLowerCase"), _LOWER),
    **dict.fromkeys(("N", "Nd", "IsDigit", "javaDigit"), _DIGIT),
    **dict.fromkeys(("M", "Mn", "IsHan", "IsHiragana", "IsKatakana"), 0),
    **dict.fromkeys(("Z", "Zs"), _set(" ")),
    "javaWhitespace": _span(9, 13) | _span(28, 32),
    "P": _PUNCT & ~_set("$+<=>^`|~"),
}
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "a": "\a", "e": "\x1b"}
_NUMBERED = re.compile(r"x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|0([0-3][0-7]{2}|[0-7]{1,2})")
_QUANTIFIER = re.compile(r"(?:[*+?]|\{([0-9]{1,4})(?:,([0-9]{0,4}))?\})[?+]?")
_GROUP = re.compile(r"\?(?:<([a-zA-Z][a-zA-Z0-9]*)>|([=!>]|<[=!])|([imsu]*)(?:-([imsu]+))?([:)]))")


class Translation(NamedTuple):
    """`needs_ascii`: right only for ASCII text. `run` is the one class, with `+` if `repeated`,
    that the whole pattern consists of; `literal` is the one text that it matches."""

    source: str
    groups: int
    names: tuple[tuple[str, int], ...]
    needs_ascii: bool
    run: tuple[tuple[int, int], ...] | None
    repeated: bool
    literal: str | None
    # Whether both dialects capture the same, besides matching the same.
    captures_agree: bool


def _ranges(members: int) -> tuple[tuple[int, int], ...]:
    return tuple((run.start(), run.end() - 1) for run in re.finditer("1+", bin(members)[:1:-1]))


def _unparse(members: int) -> str:
    negated = bool(members >> 0xFFFF)
    ranges = _ranges(_EVERYTHING & ~members if negated else members)
    if not ranges:
        return r"[\x00-\uffff]" if negated else "(?!)"
    if not negated and members.bit_count() == 1:
        return rf"\u{ranges[0][0]:04x}"
    return "[" + "^" * negated + "".join(rf"\u{low:04x}-\u{high:04x}" for low, high in ranges) + "]"


class _Parser:
    def __init__(self, source: str, flags: int, one_line: bool) -> None:
        def quote(found: re.Match[str]) -> str:
            return (
                found[0]
                if found[1] is None
                else "".join(rf"\u{ord(char):04x}" for char in found[1])
            )

        self.text = re.sub(r"\\Q(.*?)(?:\\E|\Z)|\\.", quote, source, flags=re.DOTALL)
        self.at = 0
        self.flags = flags
        self.one_line = one_line
        self.groups = 0
        self.names: dict[str, int] = {}
        self.needs_ascii = False
        self.unreliable = False
        self.captures_matter = False
        # Each atom that is a set, with its quantifier; None for anything else.
        self.atoms: list[tuple[int, str] | None] = []

    def malformed(self) -> NoReturn:
        raise Thrown("PatternSyntaxException")

    def take(self, prefix: str) -> bool:
        found = self.text.startswith(prefix, self.at)
        self.at += len(prefix) * found
        return found

    def read(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found

    def char(self) -> str:
        if self.at >= len(self.text):
            self.malformed()
        self.at += 1
        return self.text[self.at - 1]

    def alternatives(self) -> tuple[str, bool]:
        """The translation, and whether it can match empty text."""
        translated, any_empty, empty = "", False, True
        while self.at < len(self.text) and self.text[self.at] != ")":
            if self.take("|"):
                self.atoms.append(None)
                translated, any_empty, empty = translated + "|", any_empty or empty, True
                continue
            groups = self.groups
            atom, may_be_empty = self.atom()
            repeat = self.read(_QUANTIFIER)
            self.atoms.append(
                (atom, repeat[0] if repeat else "") if isinstance(atom, int) else None
            )
            translated += _unparse(atom) if isinstance(atom, int) else atom
            if repeat:
                opening = atom[:2] if isinstance(atom, str) else ""
                # The two keep different captures from repetitions that were given up.
                nested = self.groups - groups > (0 if opening == "(?" else 1)
                loops = repeat[0][0] != "?" or repeat[0] == "?+"
                if may_be_empty and (loops or not opening.startswith("(")):
                    raise Unmodelled("this repetition in a regular expression")
                # Python 3.11 has faults in possessive repetition of a group.
                if isinstance(atom, str) and repeat[0][1:].endswith("+"):
                    raise Unmodelled("this repetition in a regular expression")
                if repeat[2] and int(repeat[2]) < int(repeat[1]):
                    self.malformed()
                self.unreliable = self.unreliable or (nested and loops)
                translated += repeat[0]
                may_be_empty = may_be_empty or repeat[0][0] in "*?" or int(repeat[1] or 1) == 0
            empty = empty and may_be_empty
        return translated, any_empty or empty

    def atom(self) -> tuple[int | str, bool]:
        char = self.char()
        if char == "(":
            return self.group()
        if char == "[":
            return self.bracket(), False
        if char == ".":
            return _EVERYTHING & ~_set("" if self.flags & DOTALL else LINE_ENDS), False
        if char in "^$":
            return self.anchor(char, bool(self.flags & MULTILINE)), True
        if char in "*+?":
            self.malformed()
        if char == "{":
            raise Unmodelled("this repetition in a regular expression")
        if char != "\\":
            return self.cased(_set(char)), False
        for letter, anchor in (
            ("A", r"\A"),
            ("z", r"\Z"),
            ("Z", self.anchor("$", False)),
            ("b", r"\b"),
            ("B", r"(?!\b)"),
        ):
            if self.take(letter):
                self.needs_ascii |= letter in "bB"
                return anchor, True
        if self.take("R"):
            return rf"(?:\r\n|{_unparse(_ESCAPED_SETS['v'])})", False
        if (
            (back := self.read(re.compile("[1-9](?![0-9])")))
            and int(back[0]) <= self.groups
            and not self.flags & CASE_INSENSITIVE
        ):
            self.captures_matter = True
            return rf"(?:\{back[0]})", True
        if back:
            raise Unmodelled("this back reference")
        return self.cased(self.escape()), False

    def anchor(self, char: str, multiline: bool) -> str:
        ends, inside_pair = _unparse(_set(LINE_ENDS)), r"(?!(?<=\r)\n)"
        if char == "^":
            return rf"(?:(?:\A|(?<={ends}){inside_pair})(?!\Z))" if multiline else r"\A"
        if self.one_line:
            return r"\Z"
        return (
            rf"(?:{inside_pair}(?={ends}|\Z))"
            if multiline
            else rf"(?:{inside_pair}(?=(?:\r\n|{ends})?\Z))"
        )

    def group(self) -> tuple[str, bool]:
        outer, opening = self.flags, "("
        special = self.read(_GROUP)
        if special is None and self.take("?"):
            raise Unmodelled("this group in a regular expression")
        if special is None or special[1]:
            self.groups += 1
            if special and self.names.setdefault(special[1], self.groups) != self.groups:
                self.malformed()
        else:
            opening = f"(?{special[2] or ':'}"
            self.flags |= sum({_INLINE[letter] for letter in special[3] or ""})
            self.flags &= ~sum({_INLINE[letter] for letter in special[4] or ""})
            if special[5] == ")":
                return "", True
        groups = self.groups
        inside, empty = self.alternatives()
        if not self.take(")"):
            self.malformed()
        self.flags = outer
        looks = special is not None and special[2] is not None
        self.unreliable = self.unreliable or (looks and self.groups > groups)
        return f"{opening}{inside})", empty or (looks and opening != "(?>")

    def cased(self, members: int) -> int:
        if not self.flags & CASE_INSENSITIVE:
            return members
        if self.flags & UNICODE_CASE:
            self.needs_ascii = True
            if not self.text.isascii() or "\\u" in self.text:
                raise Unmodelled("Unicode case in a regular expression")
        return members | (members & _UPPER) << 32 | (members & _LOWER) >> 32

    def escape(self) -> int:
        if numbered := self.read(_NUMBERED):
            point = int(numbered[3], 8) if numbered[3] else int(numbered[1] or numbered[2], 16)
            if 0xD800 <= point <= 0xDFFF:
                raise Unmodelled("a surrogate in a regular expression")
            return 1 << point
        char = self.char()
        if not (char.isascii() and char.isalnum()) or char in _CONTROLS:
            return _set(_CONTROLS.get(char, char))
        members = _ESCAPED_SETS.get(char.lower())
        if char in "pP" and (named := self.read(re.compile(r"\{(\w+)\}|([A-Z])"))):
            name = named[1] or named[2]
            self.needs_ascii |= name in _UNICODE_PROPERTIES
            members = (
                None
                if self.flags & CASE_INSENSITIVE
                else _PROPERTIES.get(name, _UNICODE_PROPERTIES.get(name))
            )
        if members is None:
            raise Unmodelled(f"\\{char} in a regular expression")
        return _EVERYTHING & ~members if char.isupper() else members

    def bracket(self) -> int:
        """What `^` does to a nested class changed in JDK 9."""
        negated, members, first = self.take("^"), 0, self.at
        while self.at == first or not self.take("]"):
            if self.text.startswith(("[", "&&"), self.at) and (
                negated or self.text.startswith("&&", first)
            ):
                raise Unmodelled("this class in a regular expression")
            if self.take("["):
                members |= self.bracket()
            elif self.take("&&"):
                right = self.bracket() if self.take("[") else None
                if right is None or not self.take("]"):
                    raise Unmodelled("this class in a regular expression")
                return members & right
            else:
                members |= self.cased(self.member())
        return _EVERYTHING & ~members if negated else members

    def member(self) -> int:
        low = self.escape() if self.take("\\") else _set(self.char())
        if (
            low.bit_count() != 1
            or self.text.startswith(("-]", "-["), self.at)
            or not self.take("-")
        ):
            return low
        high = self.escape() if self.take("\\") else _set(self.char())
        if high.bit_count() != 1:
            raise Unmodelled("this range in a regular expression")
        if high < low:
            self.malformed()
        return _span(low.bit_length() - 1, high.bit_length() - 1)


@lru_cache(maxsize=256)
def translate(source: str, flags: int, one_line: bool = True) -> Translation:
    """With `one_line`, for text without line ends. Raises `Thrown` for a malformed pattern."""
    supported = CASE_INSENSITIVE | MULTILINE | LITERAL | DOTALL | UNICODE_CASE
    if (
        flags & ~supported
        or len(source) > 5000
        or source.count("(") > 90
        or re.search("[\ud800-\udfff]", source)
    ):
        raise Unmodelled("this regular expression")
    if flags & LITERAL:
        source = "".join(rf"\u{ord(char):04x}" for char in source)
    parser = _Parser(source, flags, one_line)
    translated, _ = parser.alternatives()
    if parser.at < len(parser.text):
        parser.malformed()
    if parser.unreliable and parser.captures_matter:
        raise Unmodelled("this back reference")
    try:
        re.compile(translated)
    except (re.error, RecursionError, OverflowError):
        raise Unmodelled("this regular expression") from None
    atoms = [atom for atom in parser.atoms if atom]
    simple = len(atoms) == len(parser.atoms)
    run = atoms[0] if simple and len(atoms) == 1 and atoms[0][1] in ("", "+") else None
    literal = (
        simple
        and atoms
        and all(members.bit_count() == 1 and not repeat for members, repeat in atoms)
    )
    return Translation(
        translated,
        parser.groups,
        tuple(parser.names.items()),
        parser.needs_ascii,
        _ranges(run[0]) if run else None,
        bool(run and run[1]),
        "".join(chr(members.bit_length() - 1) for members, _ in atoms) if literal else None,
        not parser.unreliable,
    )
