"""The methods of `str` and `bytes`, for symbolic text. Constant text goes to the real method."""

from collections.abc import Callable
from functools import partial

from covanalyze.ir.types import Type
from covanalyze.languages.python.library import (
    bridge,
    draining,
    iteration,
    lengths,
    protocols,
    sequences,
)
from covanalyze.languages.python.library.kinds import (
    BYTES,
    MISSING,
    STR,
    boolean,
    class_of,
    fixed,
    integer,
    is_opaque,
    owns,
    scalar,
    tuple_from,
    whole,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Items, Rest
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.text import char_classes, editing, searching
from covanalyze.symbolic.text.char_classes import CharClass, CharTest
from covanalyze.symbolic.values import NULL, Str, Tuple, Union, Unmodelled, Value, options

_ALL = integer(-1)
_TESTS = [
    f"is{name}"
    for name in (
        "alnum",
        "alpha",
        "decimal",
        "digit",
        "lower",
        "numeric",
        "printable",
        "space",
        "upper",
    )
]


def _character_class(name: str) -> CharClass:
    test = getattr(str, name)
    return CharClass(lambda code: test(chr(code)))


def _byte_class(name: str) -> CharClass:
    test = getattr(bytes, name, None)
    return CharClass(lambda code: code < 128 and test is not None and test(bytes([code])))


_CLASSES = {
    "str": {name: _character_class(name) for name in _TESTS},
    "bytes": {name: _byte_class(name) for name in _TESTS},
}


def _both(*names: str) -> list[str]:
    return [f"{owner}.{name}" for owner in ("str", "bytes") for name in names]


def _is(held: Str, name: str) -> CharTest:
    return _CLASSES[held.type.name][name]


def _like(m: Machine, held: Str, given: Value) -> Str:
    """An argument that must be text of the receiver's type."""
    given = protocols.underlying(m, given) or given
    if isinstance(given, Str) and given.type.name == held.type.name:
        return given
    if held.type.name == "bytes" or is_opaque(given) or not owns(given):
        raise Unmodelled("an argument that is not text")
    m.fail("TypeError")


def _literal(held: Str, literal: str) -> Str:
    return Str.of(literal, held.type)


def _register_test(name: str) -> None:
    @model(*_both(name))
    def every(m: Machine, held: Str, /) -> Value:
        filled = name == "isprintable" or terms.gt(held.length, 0)
        return boolean(terms.and_(filled, char_classes.every(m, held, _is(held, name))))


def _register_case_test(name: str, opposite: str) -> None:
    @model(*_both(name))
    def cased(m: Machine, held: Str, /) -> Value:
        char_classes.require_ascii(m, held)  # beyond it there is title case too
        others = char_classes.some(m, held, _is(held, opposite))
        return boolean(terms.and_(char_classes.some(m, held, _is(held, name)), terms.not_(others)))


for _name in _TESTS:
    _register_test(_name)
_register_case_test("islower", "isupper")
_register_case_test("isupper", "islower")


@model(*_both("isascii"))
def _isascii(m: Machine, held: Str, /) -> Value:
    return boolean(char_classes.every(m, held, char_classes.is_ascii))


@model("str.isidentifier")
def _isidentifier(m: Machine, held: Str, /) -> Value:
    char_classes.require_ascii(m, held)
    word = char_classes.every(
        m, held, lambda c: terms.or_(_is(held, "isalnum")(c), terms.eq(c, 95))
    )
    starts_well = terms.not_(terms.between(48, text.char_at(m, held, 0), 57))
    return boolean(terms.all_of([terms.gt(held.length, 0), starts_well, word]))


def _recased(m: Machine, held: Str, upper: Callable[[int, BoolTerm], BoolTerm]) -> Str:
    """`upper` is given each position, and whether a letter stands before it."""
    chars = held.chars
    char_classes.require_ascii(m, held)
    follows = [False, *map(_CLASSES["bytes"]["isalpha"], (terms.clamp(c, 0, 127) for c in chars))]
    changed = [
        terms.ite(upper(at, follows[at]), char_classes.ascii_upper(c), char_classes.ascii_lower(c))
        for at, c in enumerate(chars)
    ]
    return Str.closed(held.length, changed, held.type)


_CASINGS: dict[str, Callable[[int, BoolTerm], BoolTerm]] = {
    "capitalize": lambda at, _: at == 0,
    "casefold": lambda at, _: False,
    "lower": lambda at, _: False,
    "title": lambda _, after_letter: terms.not_(after_letter),
    "upper": lambda at, _: True,
}


def _register_casing(name: str) -> None:
    @model(*_both(name))
    def recase(m: Machine, held: Str, /) -> Value:
        try:
            return _recased(m, held, _CASINGS[name])
        except Unmodelled:  # a letter may become several, but none vanishes
            result = m.unknown(f"{name}()", [held], held.type, (), pure=True)
            assert isinstance(result, Str)
            longer = terms.maximum(result.length, held.length)
            length = terms.ite(terms.eq(held.length, 0), 0, longer)
            return Str(held.type, length, name=result.name)


for _name in _CASINGS:
    _register_casing(_name)


@model(*_both("swapcase"))
def _swapcase(m: Machine, held: Str, /) -> Value:
    return _recased(m, held, lambda at, _: terms.between(97, held.chars[at], 122))


@model(*_both("istitle"))
def _istitle(m: Machine, held: Str, /) -> Value:
    unchanged = text.equal(m, held, _recased(m, held, _CASINGS["title"]))
    return boolean(terms.and_(unchanged, char_classes.some(m, held, _is(held, "isalpha"))))


def _limits(held: Str, start: Value, stop: Value) -> tuple[IntTerm, IntTerm]:
    """Unlike a slice's, the start may lie past the end."""
    first = 0 if start is NULL else whole(start)
    first = terms.ite(terms.lt(first, 0), sequences.boundary(first, held.length), first)
    return first, held.length if stop is NULL else sequences.boundary(whole(stop), held.length)


def _affixed(
    at_end: bool, m: Machine, held: Str, affix: Value, start: Value = NULL, stop: Value = NULL, /
) -> Value:
    first, last = _limits(held, start, stop)
    choices = lists.present(affix.items) if isinstance(affix, Tuple) else [(True, affix)]
    if isinstance(affix, Tuple) and not all(isinstance(each, Str) for _, each in choices):
        raise Unmodelled("a tuple that holds more than text")
    found: BoolTerm = False
    for exists, choice in choices:
        part = _like(m, held, choice)
        fits = terms.le(terms.add(first, part.length), last)
        at = terms.sub(last, part.length) if at_end else first
        found = terms.or_(found, terms.all_of([exists, fits, text.occurs_at(m, held, part, at)]))
    return boolean(found)


model(*_both("startswith"))(partial(_affixed, False))
model(*_both("endswith"))(partial(_affixed, True))


def _found(
    last: bool,
    strict: bool,
    m: Machine,
    held: Str,
    part: Value,
    start: Value = NULL,
    stop: Value = NULL,
    /,
) -> Value:
    index = searching.find(m, held, _like(m, held, part), *_limits(held, start, stop), last)
    m.raise_if(strict and terms.lt(index, 0), "ValueError")
    return integer(terms.maximum(index, 0) if strict else index)


model(*_both("find"))(partial(_found, False, False))
model(*_both("rfind"))(partial(_found, True, False))
model(*_both("index"))(partial(_found, False, True))
model(*_both("rindex"))(partial(_found, True, True))


@model(*_both("count"))
def _count(m: Machine, held: Str, part: Value, /) -> Value:
    return integer(searching.count(m, held, _like(m, held, part)))


def _stripped(left: bool, right: bool, m: Machine, held: Str, chars: Value = NULL, /) -> Value:
    test = _is(held, "isspace") if chars is NULL else char_classes.one_of(_like(m, held, chars))
    return editing.strip(m, held, test, left, right)


model(*_both("strip"))(partial(_stripped, True, True))
model(*_both("lstrip"))(partial(_stripped, True, False))
model(*_both("rstrip"))(partial(_stripped, False, True))


@model(*_both("removeprefix"))
def _removeprefix(m: Machine, held: Str, prefix: Value, /) -> Value:
    part = _like(m, held, prefix)
    start = terms.ite(searching.starts_with(m, held, part), part.length, 0)
    return text.window(m, held, start, held.length)


@model(*_both("removesuffix"))
def _removesuffix(m: Machine, held: Str, suffix: Value, /) -> Value:
    part = _like(m, held, suffix)
    cut = terms.ite(searching.ends_with(m, held, part), part.length, 0)
    return text.window(m, held, 0, terms.sub(held.length, cut))


@model(*_both("replace"))
def _replace(m: Machine, held: Str, old: Value, new: Value, count: Value = _ALL, /) -> Value:
    lengths.check_index_size(m, whole(count))
    return editing.replace(m, held, _like(m, held, old), _like(m, held, new), whole(count))


def _open_pieces(m: Machine, held: Str, least: IntTerm, most: IntTerm) -> Items:
    name = m.unknowns.name(m.trace.cause_of(held.name) if held.name else None)
    count = terms.maximum(terms.minimum(m.unknowns.size(name), most), least)
    return Items(count, (), Rest(name, held.type))


def _pieces(m: Machine, held: Str, separator: Value, most: IntTerm) -> Items:
    if separator is NULL:
        if held.name:
            return _open_pieces(m, held, 0, held.length)
        words = editing.words(m, held, _is(held, "isspace"))
        m.require(terms.or_(terms.lt(most, 0), terms.le(words.length, most)), "split()")
        return words
    part = _like(m, held, separator)
    m.raise_if(terms.eq(part.length, 0), "ValueError")
    if not (held.name or part.name):
        return editing.split(m, held, part, most)
    cuts = terms.and_(searching.contains(m, held, part), terms.ne(most, 0))
    limit = terms.add(terms.ite(terms.lt(most, 0), held.length, most), 1)
    return _open_pieces(m, held, terms.ite(cuts, 2, 1), terms.ite(cuts, limit, 1))


@model(*_both("split"))
def _split(m: Machine, held: Str, /, sep: Value = NULL, maxsplit: Value = _ALL) -> Value:
    lengths.check_index_size(m, whole(maxsplit))
    return sequences.list_from(m, _pieces(m, held, sep, whole(maxsplit)))


@model(*_both("rsplit"))
def _rsplit(m: Machine, held: Str, /, sep: Value = NULL, maxsplit: Value = _ALL) -> Value:
    if held.name:
        return _split(m, held, sep, maxsplit)
    lengths.check_index_size(m, whole(maxsplit))
    mirrored = sep if sep is NULL else editing.reverse(m, _like(m, held, sep))
    pieces = _pieces(m, editing.reverse(m, held), mirrored, whole(maxsplit))
    slots = [editing.reverse(m, editing.flattened(m, piece)) for piece in pieces.slots]
    return sequences.list_from(m, lists.reverse(m, Items(pieces.length, slots)))


@model(*_both("splitlines"))
def _splitlines(m: Machine, held: Str, /) -> Value:
    plain = char_classes.every(
        m, held, lambda c: terms.or_(terms.eq(c, 10), terms.between(32, c, 126))
    )
    m.require(plain, "splitlines()")
    lines = editing.split(m, held, _literal(held, "\n"))
    ends_line = terms.or_(
        terms.eq(held.length, 0), searching.ends_with(m, held, _literal(held, "\n"))
    )
    return sequences.list_from(
        m, Items(terms.sub(lines.length, terms.ite(ends_line, 1, 0)), lines.slots)
    )


def _partitioned(last: bool, m: Machine, held: Str, separator: Value, /) -> Value:
    part = _like(m, held, separator)
    m.raise_if(terms.eq(part.length, 0), "ValueError")
    index = searching.find(m, held, part, last=last)
    missing = terms.lt(index, 0)
    start = terms.ite(missing, 0 if last else held.length, terms.maximum(index, 0))
    size = terms.ite(missing, 0, part.length)
    return tuple_from(
        text.window(m, held, 0, start),
        text.window(m, part, 0, size),
        text.window(m, held, terms.add(start, size), held.length),
    )


model(*_both("partition"))(partial(_partitioned, False))
model(*_both("rpartition"))(partial(_partitioned, True))


@model(*_both("join"))
def _join(m: Machine, separator: Str, source: Value, /) -> Value:
    items = draining.drain(m, source)
    if items.rest:
        if items.rest.type.name != separator.type.name or items.rest.type.kind != "str":
            raise Unmodelled("join()")
        return editing.join(m, separator, items)
    wanted = class_of(separator)
    slots = [protocols.underlying(m, slot) or slot for slot in items.slots]
    if type(items.length) is int and MISSING not in map(scalar, [separator, *slots]):
        assert wanted is not None
        return bridge.call(m, "join", getattr(wanted, "join"), [separator, tuple_from(*slots)])  # noqa: B009
    texts = []
    for (exists, _), slot in zip(lists.present(items), slots, strict=True):
        kinds = [(guard, one) for guard, one in options(slot) if class_of(one) is wanted]
        others = [(guard, one) for guard, one in options(slot) if class_of(one) is not wanted]
        if any(class_of(one) in (None, bytearray) for _, one in others):
            raise Unmodelled("join()")
        m.raise_if(terms.and_(exists, terms.any_of(guard for guard, _ in others)), "TypeError")
        texts.append(Union(kinds) if kinds else separator)
    return editing.join(m, separator, Items(items.length, texts))


def _fill(m: Machine, held: Str, width: Value, fill: Value | None) -> Str:
    lengths.check_index_size(m, whole(width))
    mark = _like(m, held, fill) if fill else _literal(held, " ")
    m.raise_if(terms.ne(mark.length, 1), "TypeError")
    return Str.closed(1, [text.char_at(m, mark, 0)], held.type)


def _justified(
    left: bool, m: Machine, held: Str, width: Value, fill: Value | None = None, /
) -> Value:
    return editing.pad(m, held, whole(width), _fill(m, held, width, fill), left)


model(*_both("rjust"))(partial(_justified, True))
model(*_both("ljust"))(partial(_justified, False))


@model(*_both("center"))
def _center(m: Machine, held: Str, width: Value, fill: Value | None = None, /) -> Value:
    mark = _fill(m, held, width, fill)
    room = terms.maximum(terms.sub(whole(width), held.length), 0)
    both_odd = terms.mul(terms.floor_mod(room, 2), terms.floor_mod(whole(width), 2))
    before = editing.repeat(m, mark, terms.add(terms.floor_div(room, 2), both_odd))
    return editing.pad(m, text.concat(m, before, held), whole(width), mark, left=False)


@model(*_both("zfill"))
def _zfill(m: Machine, held: Str, width: Value, /) -> Value:
    zero = _fill(m, held, width, _literal(held, "0"))
    lead = text.char_at(m, held, 0)
    signed = terms.and_(terms.gt(held.length, 0), terms.or_(terms.eq(lead, 43), terms.eq(lead, 45)))
    cut = terms.ite(signed, 1, 0)
    rest = text.window(m, held, cut, held.length)
    padded = editing.pad(m, rest, terms.sub(whole(width), cut), zero, left=True)
    return text.concat(m, text.window(m, held, 0, cut), padded)


_ASCII_LIKE = ("ascii", "latin-1", "latin1", "utf-8", "utf8")


def _recoded(
    to: Type, m: Machine, held: Str, /, encoding: Value | None = None, errors: Value | None = None
) -> Value:
    name = fixed(encoding, str).lower() if encoding else "utf-8"
    if name not in _ASCII_LIKE or (errors and not fixed(errors, str)):
        raise Unmodelled("an encoding")
    char_classes.require_ascii(m, held)
    return Str.closed(held.length, [terms.clamp(char, 0, 127) for char in held.chars], to)


model("str.encode")(partial(_recoded, BYTES))
model("bytes.decode")(partial(_recoded, STR))


@model("str.translate")
def _translate(m: Machine, held: Str, table: Value, /) -> Value:
    real = bridge.lower(m, table)
    if held.text is not None or not isinstance(real, dict) or len(real) > 100:
        raise Unmodelled("translate()")
    images = {
        key: chr(key).translate(real)
        for key in real
        if type(key) is int
        and 0 <= key < 0x110000
        and (isinstance(real[key], str | None) or real[key] in range(0x110000))
    }
    if len(images) < len(real) or any(len(image) > 1 for image in images.values()):
        raise Unmodelled("translate()")
    candidates = []
    for there, char in char_classes.present(held):
        changed = char
        m.spend(len(images) // 4)
        for key, image in images.items():
            there = there if image else terms.and_(there, terms.ne(char, key))
            changed = terms.ite(terms.eq(char, key), ord(image), changed) if image else changed
        candidates.append((there, changed))
    if all(images.values()):
        return Str.closed(held.length, [char for _, char in candidates], STR)
    return editing.kept(m, held, candidates)


@model("bytes")
def _bytes(m: Machine, source: Value, /) -> Value:
    if isinstance(source, Str) and class_of(source) is bytes:
        return source
    if class_of(source) not in (list, tuple, bytearray) and not iteration.is_iterator(source):
        raise Unmodelled("bytes()")
    items = draining.drain(m, source)
    codes = [whole(slot) for slot in items.slots]
    for (exists, _), code in zip(lists.present(items), codes, strict=True):
        m.raise_if(terms.and_(exists, terms.not_(terms.between(0, code, 255))), "ValueError")
    return Str.closed(items.length, [terms.clamp(code, 0, 255) for code in codes], BYTES)
