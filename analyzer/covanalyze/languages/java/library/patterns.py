"""`Pattern`, `Matcher`, and the methods of `String` that take a regular expression."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.dispatch import send
from covanalyze.languages.java.library.functions import native
from covanalyze.languages.java.library.kinds import (
    ILLEGAL_ARGUMENT,
    INT,
    STRING,
    STRINGS,
    Held,
    expect,
    number,
    plain_int,
    plain_text,
    string,
)
from covanalyze.languages.java.library.objects import OUT_OF_BOUNDS, check_range
from covanalyze.languages.java.library.pattern_syntax import LINE_ENDS, Translation, translate
from covanalyze.languages.java.library.registry import Thrown, model, plain
from covanalyze.languages.java.library.strings import content
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.regex import matching
from covanalyze.symbolic.text import char_classes, editing, searching
from covanalyze.symbolic.values import NULL, Int, Ref, Str, Unmodelled, Value

Spans = Sequence[tuple[IntTerm, IntTerm]]
_SYNTAX = ("PatternSyntaxException",)
_NO_MATCH = "IllegalStateException"
_LIMBO = -2
_UNUSUAL = re.compile(f"[{LINE_ENDS}]")


@model("Pattern", "compile", raises=(*_SYNTAX, ILLEGAL_ARGUMENT))
def _compile(m: Machine, source: Str, flags: Int | None = None) -> Value:
    payload = plain_text(source), plain_int(flags) if flags else 0
    translate(*payload)
    return Held(jdk("Pattern").type, payload)


def _source(pattern: Value) -> tuple[str, int]:
    """A `String` method takes the pattern as text."""
    return (plain_text(pattern), 0) if isinstance(pattern, Str) else expect(pattern, Held).payload


model("Pattern", "pattern toString")(lambda m, this: _source(this)[0])
RECIPES["Pattern"] = lambda m, this: (
    "Pattern.compile(String,int)",
    [string(_source(this)[0]), Int(_source(this)[1], INT)],
)
plain("Pattern", "quote", raises=())(
    lambda source: "\\Q" + source.replace("\\E", "\\E\\\\E\\Q") + "\\E"
)
plain("Matcher", "quoteReplacement", raises=())(lambda source: re.sub(r"([\\$])", r"\\\1", source))


def _is_usual(char: IntTerm) -> BoolTerm:
    return terms.and_(
        char_classes.is_ascii(char), terms.and_(terms.ne(char, 10), terms.ne(char, 13))
    )


def _for_text(m: Machine, pattern: Value, subject: Str) -> Translation:
    """Java reads a surrogate pair as one character, which a text of units cannot show."""
    translation = translate(*_source(pattern))
    if subject.text is None:
        m.require(char_classes.every(m, subject, _is_usual), "a match in unknown text")
    elif translation.literal is None and not subject.text.isascii():
        pairs = re.search("[\ud800-\udfff]", subject.text)
        m.require(not (translation.needs_ascii or pairs), "this pattern on text beyond ASCII")
    if subject.text is not None and _UNUSUAL.search(subject.text):
        return translate(*_source(pattern), one_line=False)
    return translation


def _find(m: Machine, pattern: Value, subject: Str, how: str, start: IntTerm = 0) -> matching.Found:
    compiled = matching.compiled(_for_text(m, pattern, subject).source, re.ASCII)
    return matching.find(m, compiled, subject, how, start)  # type: ignore[arg-type]


def _matches(m: Machine, pattern: Value, subject: Value) -> BoolTerm:
    return _find(m, pattern, content(m, subject), "fullmatch").matched


model("Pattern", "matches", _SYNTAX)(_matches)
model("String", "matches", _SYNTAX)(lambda m, this, pattern: _matches(m, pattern, this))
model("Pattern", "asMatchPredicate")(
    lambda m, this: native(
        "Predicate",
        lambda m, subject: send(
            m, "Matcher.matches()", send(m, "Pattern.matcher(CharSequence)", this, subject)
        ),
    )
)
model("Pattern", "asPredicate")(
    lambda m, this: native(
        "Predicate",
        lambda m, subject: send(
            m, "Matcher.find()", send(m, "Pattern.matcher(CharSequence)", this, subject)
        ),
    )
)


def _all_matches(m: Machine, pattern: Value, subject: Str) -> Iterator[re.Match[str]]:
    """After an empty match Java looks one character on, where Python would look again."""
    source = plain_text(subject)
    compiled = matching.compiled(_for_text(m, pattern, subject).source, re.ASCII)
    matching.guard(m, compiled, source)
    at = 0
    while at <= len(source) and (found := compiled.real.search(source, at)):
        m.spend(1)
        yield found
        at = found.end() + (found.end() == found.start())


def _in_run(translation: Translation, char: IntTerm) -> BoolTerm:
    return terms.any_of(terms.between(low, char, high) for low, high in translation.run or ())


def _runs_as(m: Machine, translation: Translation, subject: Str, marker: Str) -> Str:
    """For a pattern of one class: the text with each match replaced."""
    candidates: list[tuple[BoolTerm, IntTerm]] = []
    before: BoolTerm = False
    for there, char in char_classes.present(subject):
        inside = _in_run(translation, char)
        starts = terms.and_(inside, terms.not_(translation.repeated and before))
        if terms.eq(marker.length, 1) is True:
            candidates.append(
                (
                    terms.and_(there, terms.or_(starts, terms.not_(inside))),
                    terms.ite(inside, marker.chars[0], char),
                )
            )
        else:
            candidates += [
                (terms.all_of([there, starts, has]), one)
                for has, one in char_classes.present(marker)
            ]
            candidates.append((terms.and_(there, terms.not_(inside)), char))
        before = inside
    return editing.kept(m, subject, candidates)


def _pieces(m: Machine, pattern: Value, subject: Str, limit: int) -> Items:
    if subject.text is None:
        translation = _for_text(m, pattern, subject)
        if translation.literal:
            return editing.split(m, subject, string(translation.literal), limit - 1)
        if translation.run is None or limit > 0:
            raise Unmodelled("splitting unknown text")
        return editing.split(m, _runs_as(m, translation, subject, string("\n")), string("\n"))
    literal = translate(*_source(pattern)).literal
    if literal:
        return editing.split(m, subject, string(literal), limit - 1)
    pieces: list[str] = []
    done = 0
    for found in _all_matches(m, pattern, subject):
        if len(pieces) == limit - 1:
            break
        if found.end():
            pieces.append(subject.text[done : found.start()])
            done = found.end()
    return Items.of([Str.of(piece, STRING) for piece in (*pieces, subject.text[done:])])


def _split(m: Machine, pattern: Value, subject: Value, limit: Int | None = None) -> Value:
    most = plain_int(limit) if limit else 0
    pieces = _pieces(m, pattern, content(m, subject), max(most, 0))
    if most == 0:
        filled = [
            terms.and_(there, terms.gt(editing.flattened(m, piece).length, 0))
            for there, piece in lists.present(pieces)
        ]
        kept = terms.add(searching.first(filled, last=True), 1)
        pieces = Items(terms.ite(terms.eq(pieces.length, 1), 1, kept), pieces.slots)
    return m.allocate(STRINGS, pieces)


model("Pattern", "split", _SYNTAX)(_split)
model("String", "split", _SYNTAX)(lambda m, this, pattern, *limit: _split(m, pattern, this, *limit))


def _expanded(translation: Translation, template: str, subject: str, spans: Spans) -> str:
    def expand(found: re.Match[str]) -> str:
        escaped, name, digits = found.groups()
        if escaped is not None:
            return escaped
        if not digits and name not in dict(translation.names):
            raise Thrown(ILLEGAL_ARGUMENT)
        # A number takes as many digits as still name a group.
        count = 1
        while digits and count < len(digits) and int(digits[: count + 1]) <= translation.groups:
            count += 1
        group = int(digits[:count]) if digits else dict(translation.names)[name]
        if group > translation.groups:
            raise Thrown(OUT_OF_BOUNDS)
        if group and not translation.captures_agree:
            raise Unmodelled("a group inside a repetition")
        start, end = map(plain_int, spans[group])
        return subject[start:end] + (digits or "")[count:]

    return re.sub(r"\\(.)|\$\{([a-zA-Z0-9]+)\}|\$([0-9]+)|[\\$]", expand, template, flags=re.DOTALL)


def _replace(once: bool, m: Machine, subject: Str, pattern: Value, new: Value) -> Str:
    if new is NULL or pattern is NULL:
        raise Unmodelled("a null replacement")
    translation = _for_text(m, pattern, subject)
    if subject.text is None:
        template = plain_text(new)
        if not set(template) & set("\\$") and translation.literal:
            return editing.replace(
                m, subject, string(translation.literal), string(template), 1 if once else -1
            )
        if set(template) & set("\\$") or once or translation.run is None:
            raise Unmodelled("replacing in unknown text")
        return _runs_as(m, translation, subject, string(template))
    result, done = "", 0
    for found in _all_matches(m, pattern, subject):
        result += subject.text[done : found.start()] + _expanded(
            translation, plain_text(new), subject.text, found.regs
        )
        done = found.end()
        m.spend(len(result) // 1000)
        if once:
            break
    return string(result + subject.text[done:])


_REPLACING = (*_SYNTAX, ILLEGAL_ARGUMENT, OUT_OF_BOUNDS, "NullPointerException")
model("String", "replaceAll", _REPLACING, nulls=True)(partial(_replace, False))
model("String", "replaceFirst", _REPLACING, nulls=True)(partial(_replace, True))


# A matcher's `$from` is where `find` goes on, and `$start0` is -1 unless it has a match.
def _state(pattern: Value, spans: Spans | None = None) -> dict[str, Value]:
    spans = spans or [(-1, -1)] * (translate(*_source(pattern)).groups + 1)
    return {
        f"${side}{group}": Int(end, INT)
        for group, span in enumerate(spans)
        for side, end in zip(("start", "end"), span, strict=True)
    }


def _fresh(pattern: Value, subject: Value) -> Fields:
    if not isinstance(subject, Str):
        raise Unmodelled("a matcher over text that can change")
    return Fields(
        {
            "$pattern": pattern,
            "$text": subject,
            "$from": Int(0, INT),
            "$appended": Int(0, INT),
            **_state(pattern),
        }
    )


model("Pattern", "matcher")(
    lambda m, this, subject: m.allocate(jdk("Matcher").type, _fresh(this, subject))
)
model("Matcher", "pattern")(lambda m, this: m.field(this, "$pattern"))
model("Matcher", "groupCount")(lambda m, this: _translation(m, this).groups)


def _translation(m: Machine, this: Ref) -> Translation:
    return translate(*_source(expect(m.field(this, "$pattern"), Held)))


def _subject(m: Machine, this: Ref) -> Str:
    return editing.flattened(m, m.field(this, "$text"))


@model("Matcher", "reset")
def _reset(m: Machine, this: Ref, subject: Value | None = None) -> Value:
    m.write(this, _fresh(expect(m.field(this, "$pattern"), Held), subject or _subject(m, this)))
    return this


def _attempt(how: str, m: Machine, this: Ref, start: Int | None = None) -> BoolTerm:
    pattern, subject = expect(m.field(this, "$pattern"), Held), _subject(m, this)
    if start is not None:
        check_range(m, 0, start.term, subject.length)
        _reset(m, this)
    resume = number(m.field(this, "$from"))
    at = start.term if start else resume if how == "search" else 0
    m.require(terms.ge(at, 0), "a search after a failed match")
    found = _find(m, pattern, subject, how, terms.minimum(at, subject.length))
    matched = terms.and_(terms.le(at, subject.length), found.matched)
    if matched is False:
        state = _state(pattern)
    else:
        state = _state(
            pattern,
            [(terms.ite(matched, a, -1), terms.ite(matched, b, -1)) for a, b in found.spans],
        )
    first, last = number(state["$start0"]), number(state["$end0"])
    after = terms.add(last, terms.ite(terms.eq(first, last), 1, 0))
    # Where it goes on after a failure is not specified, unless it had not moved.
    stuck = terms.ite(terms.eq(resume, 0), 0, -1) if start is None else -1
    # Looking past the end leaves the matcher neither with a match nor without one.
    state["$start0"] = Int(terms.ite(terms.gt(at, subject.length), _LIMBO, first), INT)
    state["$from"] = Int(terms.ite(matched, after, stuck), INT)
    m.write(this, Fields({**m.read(this, Fields).known, **state}))
    return matched


model("Matcher", "matches")(partial(_attempt, "fullmatch"))
model("Matcher", "lookingAt")(partial(_attempt, "match"))
model("Matcher", "find")(partial(_attempt, "search"))


def _span(m: Machine, this: Ref, group: Value | None) -> tuple[IntTerm, IntTerm]:
    translation = _translation(m, this)
    first = number(m.field(this, "$start0"))
    m.require(terms.ne(first, _LIMBO), "a group after the last match")
    m.raise_if(terms.lt(first, 0), _NO_MATCH)
    if isinstance(group, Str):
        index = dict(translation.names).get(plain_text(group), -1)
        m.raise_if(index < 0, ILLEGAL_ARGUMENT)
    else:
        index = plain_int(group) if group else 0
        m.raise_if(not 0 <= index <= translation.groups, OUT_OF_BOUNDS)
    if index and not translation.captures_agree:
        raise Unmodelled("a group inside a repetition")
    return number(m.field(this, f"$start{index}")), number(m.field(this, f"$end{index}"))


model("Matcher", "start")(lambda m, this, group=None: _span(m, this, group)[0])
model("Matcher", "end")(lambda m, this, group=None: _span(m, this, group)[1])


@model("Matcher", "group")
def _group(m: Machine, this: Ref, group: Value | None = None) -> Value:
    start, end = _span(m, this, group)
    return m.branch(
        terms.ge(start, 0), lambda: text.window(m, _subject(m, this), terms.maximum(start, 0), end)
    )


def _replace_matches(once: bool, m: Machine, this: Ref, new: Str) -> Str:
    """It is left in a state that nothing here needs to know."""
    result = _replace(once, m, _subject(m, this), expect(m.field(this, "$pattern"), Held), new)
    known = m.read(this, Fields).known
    m.write(this, Fields({name: known[name] for name in ("$pattern", "$text") if name in known}))
    return result


model("Matcher", "replaceAll(String)", nulls=True)(partial(_replace_matches, False))
model("Matcher", "replaceFirst(String)")(partial(_replace_matches, True))


@model("Matcher", "appendReplacement")
def _append_replacement(m: Machine, this: Ref, builder: Value, new: Str) -> Value:
    start, end = _span(m, this, None)
    translation, subject = _translation(m, this), plain_text(_subject(m, this))
    spans = [
        (number(m.field(this, f"$start{n}")), number(m.field(this, f"$end{n}")))
        for n in range(translation.groups + 1)
    ]
    done = plain_int(m.field(this, "$appended"))
    m.require(terms.le(done, start), "a match that is replaced twice")
    added = subject[done : plain_int(start)] + _expanded(
        translation, plain_text(new), subject, spans
    )
    send(m, "Appendable.append(CharSequence)", builder, string(added))
    m.set_field(this, "$appended", Int(end, INT))
    return this


@model("Matcher", "appendTail")
def _append_tail(m: Machine, this: Ref, builder: Value) -> Value:
    subject = _subject(m, this)
    tail = text.window(m, subject, number(m.field(this, "$appended")), subject.length)
    return send(m, "Appendable.append(CharSequence)", builder, tail)
