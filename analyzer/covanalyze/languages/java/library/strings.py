"""`String` and `CharSequence`. What a builder shares with them is registered here for it too."""

from functools import partial

from covanalyze.languages.java.library import characters, protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.characters import WHITESPACE, is_high, is_low, paired
from covanalyze.languages.java.library.dispatch import class_of, each_option, is_instance, send
from covanalyze.languages.java.library.kinds import (
    CHAR,
    CHARS,
    ILLEGAL_ARGUMENT,
    INT,
    NULL_POINTER,
    STRING,
    Held,
    array_items,
    expect,
    number,
    string,
    truth,
    wrapped,
)
from covanalyze.languages.java.library.objects import check_index, check_range
from covanalyze.languages.java.library.registry import FIELDS, model
from covanalyze.languages.java.syntax.literals import to_code_points
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Items, Rest
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.text import char_classes, editing, searching
from covanalyze.symbolic.values import NULL, Int, Opaque, Ref, Str, Unmodelled, Value

TEXTS = "String StringBuilder StringBuffer"
BAD_INDEX = "StringIndexOutOfBoundsException"
# Where the specification says only this much, JDK versions throw different subclasses.
SOME_BAD_INDEX = "IndexOutOfBoundsException"
EMPTY = string("")


def content(m: Machine, value: Value) -> Str:
    """The characters of any `CharSequence`."""
    if isinstance(value, Str):
        return value
    if isinstance(value, Ref) and class_of(value) and value.type.name in TEXTS.split():
        return editing.flattened(m, m.field(value, "$text"))
    return editing.flattened(m, send(m, "Object.toString()", value))


def require_range(m: Machine, start: IntTerm, stop: IntTerm, length: IntTerm) -> None:
    """For a method whose exception is not the same class in every JDK."""
    inside = terms.and_(terms.between(0, start, stop), terms.le(stop, length))
    m.require(inside, "an index out of bounds")


def from_chars(m: Machine, items: Items) -> Str:
    if items.rest:
        return text.opened(m, Str(STRING, 0, name=items.rest.name), items.length)
    m.spend(len(items.slots) // 20)
    return Str.closed(items.length, [number(slot) for slot in items.slots], STRING)


def to_chars(m: Machine, source: Str) -> Items:
    if source.name:
        return Items(source.length, (), Rest(m.unknowns.name(m.trace.cause_of(source.name)), CHAR))
    m.spend(len(source.chars) // 20)
    return Items(source.length, [Int(char, CHAR) for char in source.chars])


def char_range(m: Machine, array: Value, start: Int, count: Int, error: str = BAD_INDEX) -> Str:
    whole = from_chars(m, array_items(m, array))
    stop = terms.add(start.term, count.term)
    check_range(m, start.term, stop, whole.length, error)
    return text.window(m, whole, start.term, stop)


model("String", "new()")(lambda m: EMPTY)
model("String", "new(String) new(StringBuilder) new(StringBuffer) intern")(content)
model(TEXTS, "toString")(content)
model("String", "new(char[]) valueOf(char[]) copyValueOf(char[])")(
    lambda m, array: from_chars(m, array_items(m, array))
)
model("String", "new(char[],int,int) valueOf(char[],int,int) copyValueOf(char[],int,int)")(
    char_range
)
model("String", "valueOf")(protocols.to_text)
model(TEXTS, "length")(lambda m, this: content(m, this).length)
model(TEXTS, "isEmpty")(lambda m, this: terms.eq(content(m, this).length, 0))
model("String", "toCharArray")(lambda m, this: m.allocate(CHARS, to_chars(m, this)))
model("String", "concat")(text.concat)
model("String", "startsWith(String)")(searching.starts_with)
model("String", "startsWith(String,int)")(
    lambda m, this, part, at: text.occurs_at(m, this, part, at.term)
)
model("String", "endsWith")(searching.ends_with)
model("String", "contains")(lambda m, this, part: searching.contains(m, this, content(m, part)))
model("String", "contentEquals")(lambda m, this, other: text.equal(m, this, content(m, other)))
model("String", "isBlank")(lambda m, this: char_classes.every(m, this, WHITESPACE))
model("String", "strip")(lambda m, this: editing.strip(m, this, WHITESPACE))
model("String", "stripLeading")(lambda m, this: editing.strip(m, this, WHITESPACE, right=False))
model("String", "stripTrailing")(lambda m, this: editing.strip(m, this, WHITESPACE, left=False))
model("String", "trim")(lambda m, this: editing.strip(m, this, _is_trimmed))
model("String", "transform")(
    lambda m, this, change: send(m, "Function.apply(Object)", change, this)
)


def _is_trimmed(char: IntTerm) -> BoolTerm:
    return terms.le(char, 32)


@model("String", "new(int[],int,int)")
def _from_code_points(m: Machine, array: Value, start: Int, count: Int) -> Str:
    items, stop = array_items(m, array), terms.add(start.term, count.term)
    check_range(m, start.term, stop, items.length, BAD_INDEX)
    result = EMPTY
    for there, point in lists.present(lists.window(m, items, start.term, stop)):
        valid = terms.between(0, number(point), characters.LAST)
        m.raise_if(terms.and_(there, terms.not_(valid)), ILLEGAL_ARGUMENT)
        longer = text.concat(m, result, characters.units_of(number(point)))
        result = editing.either(m, there, longer, result)
    return result


@model(TEXTS, "charAt")
def _char_at(m: Machine, this: Value, index: Int) -> IntTerm:
    source = content(m, this)
    check_index(m, index.term, source.length, BAD_INDEX)
    return text.char_at(m, source, index.term)


def _joined(m: Machine, source: Str, index: IntTerm, alone: IntTerm) -> IntTerm:
    """The code point of the pair that starts at `index`, if there is one."""
    high, low = text.char_at(m, source, index), text.char_at(m, source, terms.add(index, 1))
    inside = terms.between(0, index, terms.sub(source.length, 2))
    pair = terms.clamp(paired(high, low), 0x10000, characters.LAST)
    return terms.ite(terms.all_of([inside, is_high(high), is_low(low)]), pair, alone)


@model(TEXTS, "codePointAt")
@model("Character", "codePointAt(CharSequence,int)")
def _code_point_at(m: Machine, this: Value, index: Int) -> IntTerm:
    return _joined(m, content(m, this), index.term, _char_at(m, this, index))


@model("Character", "codePointAt(char[],int) codePointAt(char[],int,int)")
def _code_point_in(m: Machine, array: Value, index: Int, limit: Int | None = None) -> IntTerm:
    source = from_chars(m, array_items(m, array))
    if limit is not None:
        require_range(m, terms.add(index.term, 1), limit.term, source.length)
        m.require(terms.ge(index.term, 0), "an index out of bounds")
        source = text.window(m, source, 0, limit.term)
    check_index(m, index.term, source.length, "ArrayIndexOutOfBoundsException")
    return _code_point_at(m, source, index)


@model(TEXTS, "codePointBefore")
@model("Character", "codePointBefore(CharSequence,int)")
def _code_point_before(m: Machine, this: Value, index: Int) -> IntTerm:
    last = _char_at(m, this, Int(terms.sub(index.term, 1), INT))
    return _joined(m, content(m, this), terms.sub(index.term, 2), last)


def code_points(m: Machine, source: Str) -> Items:
    chars = char_classes.present(source)
    starts = [
        (
            terms.and_(
                there, terms.not_(at > 0 and terms.and_(is_high(chars[at - 1][1]), is_low(char)))
            ),
            Int(_joined(m, source, at, char), INT),
        )
        for at, (there, char) in enumerate(chars)
    ]
    return lists.compact(starts)


@model(TEXTS, "codePointCount", raises=(SOME_BAD_INDEX,))
@model("Character", "codePointCount(CharSequence,int,int)", raises=(SOME_BAD_INDEX,))
def _code_point_count(m: Machine, this: Value, start: Int, stop: Int) -> IntTerm:
    source = content(m, this)
    check_range(m, start.term, stop.term, source.length, SOME_BAD_INDEX)
    return code_points(m, text.window(m, source, start.term, stop.term)).length


@model(TEXTS, "substring subSequence")
def _substring(m: Machine, this: Value, start: Int, stop: Int | None = None) -> Str:
    source = content(m, this)
    end = source.length if stop is None else stop.term
    check_range(m, start.term, end, source.length, BAD_INDEX)
    return text.window(m, source, start.term, end)


@model(TEXTS, "getChars")
def _get_chars(m: Machine, this: Value, start: Int, stop: Int, target: Value, at: Int) -> None:
    source = content(m, this)
    count = terms.sub(stop.term, start.term)
    require_range(m, start.term, stop.term, source.length)
    require_range(m, at.term, terms.add(at.term, count), array_items(m, target).length)
    copy = m.allocate(CHARS, to_chars(m, source))
    send(
        m,
        "System.arraycopy(Object,int,Object,int,int)",
        copy,
        start,
        target,
        at,
        Int(wrapped(count), INT),
    )


@model("String", "equals")
def _equals(m: Machine, this: Str, other: Value) -> BoolTerm:
    def equal(one: Value) -> BoolTerm:
        if isinstance(one, Opaque):
            held = m.unknowns.remembered((one.name, STRING.name), STRING, one.name)
            return terms.and_(is_instance(m, one, jdk("String")), equal(held))
        if one is NULL:
            m.suggest(None, this.text) if this.text is not None else None
        return isinstance(one, Str) and text.equal(m, this, one)

    return each_option(other, equal)


def _folded(m: Machine, source: Str) -> Str:
    """Since JDK 16, comparisons that ignore case fold whole code points; before, single units."""
    if source.text is not None and source.text.isascii():
        return Str.of(source.text.lower(), STRING)
    if source.text is None:
        char_classes.require_ascii(m, source)
        return char_classes.mapped(m, source, char_classes.ascii_lower)
    if any(is_high(char) for char in source.chars):
        raise Unmodelled("the case of a surrogate pair")
    return char_classes.mapped(
        m, source, lambda char: characters.to_lower(characters.to_upper(char))
    )


@model("String", "equalsIgnoreCase", raises=(), nulls=True)
def _equals_ignoring_case(m: Machine, this: Str, other: Value) -> BoolTerm:
    if not isinstance(other, Str):
        return False
    if this.name or other.name:
        key = ("folded", frozenset(map(searching.identity, (this, other))))
        alike = terms.or_(text.equal(m, this, other), m.unknown_truth(key, this.name or other.name))
        return terms.and_(terms.eq(this.length, other.length), alike)
    if this.text is not None and other.text is not None:
        m.suggest(this.text, other.text)
        m.suggest(other.text, this.text)
    return text.equal(m, _folded(m, this), _folded(m, other))


@model("String", "regionMatches", raises=(NULL_POINTER,), nulls=True)
def _region_matches(m: Machine, this: Str, *rest: Value) -> BoolTerm:
    *ignore_case, start, other, other_start, count = rest
    other = expect(other, Str)
    size, regions, inside = terms.maximum(number(count), 0), [], []
    for source, at in ((this, number(start)), (other, number(other_start))):
        inside.append(terms.between(0, at, terms.sub(source.length, number(count))))
        begin = terms.minimum(terms.maximum(at, 0), source.length)
        regions.append(
            text.window(m, source, begin, terms.minimum(terms.add(begin, size), source.length))
        )
    if terms.all_of(inside) is False:
        return False
    folds = truth(ignore_case[0]) if ignore_case else False
    loose = folds is not False and _equals_ignoring_case(m, regions[0], regions[1])
    return terms.and_(terms.all_of(inside), terms.choose(folds, loose, text.equal(m, *regions)))


@model(TEXTS, "compareTo")
def _compare_to(m: Machine, this: Value, other: Value) -> Value:
    def compare(one: Value) -> Value:
        theirs = content(m, protocols.same_class(m, this, one))
        return Int(wrapped(searching.compare(m, content(m, this), theirs)), INT)

    return m.split(other, compare)


@model("CharSequence", "compare")
def _compare_sequences(m: Machine, a: Value, b: Value) -> IntTerm:
    return searching.compare(m, content(m, a), content(m, b))


@model("String", "compareToIgnoreCase", raises=())
def _compare_ignoring_case(m: Machine, this: Str, other: Str) -> IntTerm:
    return searching.compare(m, _folded(m, this), _folded(m, other))


@model("String", "hashCode", raises=())
def _hash(m: Machine, this: Str) -> IntTerm:
    m.spend(len(this.chars) // 4)
    result: IntTerm = 0
    for there, char in char_classes.present(this):
        result = terms.ite(there, wrapped(terms.add(terms.mul(result, 31), char)), result)
    return result


def _sought(part: Value) -> tuple[BoolTerm, Str]:
    if isinstance(part, Str):
        return True, part
    point = number(part)
    return terms.between(0, point, characters.LAST), characters.units_of(point)


@model(TEXTS, "indexOf")
def _index_of(m: Machine, this: Value, part: Value, start: Int | None = None) -> IntTerm:
    source, (valid, sought) = content(m, this), _sought(part)
    at = terms.minimum(start.term, source.length) if start else 0
    return terms.ite(valid, searching.find(m, source, sought, at), -1)


@model(TEXTS, "lastIndexOf")
def _last_index_of(m: Machine, this: Value, part: Value, start: Int | None = None) -> IntTerm:
    source, (valid, sought) = content(m, this), _sought(part)
    stop = terms.add(start.term, sought.length) if start else None
    return terms.ite(valid, searching.find(m, source, sought, 0, stop, last=True), -1)


@model("String", "replace", raises=())
def _replace(m: Machine, this: Str, old: Value, new: Value) -> Str:
    pair = [
        Str.closed(1, [each.term], STRING) if isinstance(each, Int) else content(m, each)
        for each in (old, new)
    ]
    return editing.replace(m, this, pair[0], pair[1])


@model("String", "repeat")
def _repeat(m: Machine, this: Str, times: Int) -> Str:
    m.raise_if(terms.lt(times.term, 0), ILLEGAL_ARGUMENT)
    m.raise_if(
        m.proving and terms.gt(terms.mul(this.length, times.term), m.language.longest),
        "OutOfMemoryError",
    )
    return editing.repeat(m, this, times.term)


def _with_case(m: Machine, this: Str, locale: Value | None, upper: bool) -> Str:
    """The default locale is taken to be none of Turkish, Azerbaijani and Lithuanian."""
    if locale is not None:
        expect(locale, Held)
    if this.text is None or this.text.isascii():
        if this.text:
            m.suggest(this.text.upper() if upper else this.text.lower(), this.text.swapcase())
        return char_classes.with_case(m, this, upper)
    points = to_code_points(this.text)
    # Java finds the end of a word, where sigma has another form, in a way of its own.
    if not upper and "Σ" in points:
        raise Unmodelled("a final sigma")
    for char in points:
        characters.stable(ord(char))
    return string(points.upper() if upper else points.lower())


model("String", "toUpperCase", raises=())(
    lambda m, this, locale=None: _with_case(m, this, locale, True)
)
model("String", "toLowerCase", raises=())(
    lambda m, this, locale=None: _with_case(m, this, locale, False)
)


@model("String", "join")
def join(m: Machine, separator: Value, parts: Value) -> Str:
    from covanalyze.languages.java.library.contents import each_item

    return joined(m, content(m, separator), each_item(m, parts))


def joined(m: Machine, separator: Str, items: Items) -> Str:
    """Each item's text, as string conversion gives it."""
    if items.rest:
        if (
            not all(
                each.kind in ("str", "none", "int", "float", "bool")
                for each in items.rest.type.candidates
            )
            or items.rest.type.kind == "any"
        ):
            raise Unmodelled("the text of unknown objects")
        return editing.join(m, separator, items)
    texts = [
        m.branch(there, partial(protocols.to_text, m, item), lambda: EMPTY)
        for there, item in lists.present(items)
    ]
    return editing.join(m, separator, Items(items.length, texts))


def enclosed(m: Machine, before: str, inside: Str, after: str) -> Str:
    return text.concat(m, text.concat(m, string(before), inside), string(after))


def _ignoring_case(m: Machine) -> Value:
    from covanalyze.languages.java.library.functions import native

    return native("Comparator", lambda m, a, b: send(m, "String.compareToIgnoreCase(String)", a, b))


FIELDS["String.CASE_INSENSITIVE_ORDER"] = _ignoring_case
