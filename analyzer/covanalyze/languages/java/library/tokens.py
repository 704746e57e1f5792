"""Small aids to parsing text: `StringTokenizer`, `ParsePosition` and `Normalizer`."""

import unicodedata

from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.contents import NO_ELEMENT
from covanalyze.languages.java.library.kinds import INT, expect, non_null, number, string
from covanalyze.languages.java.library.registry import bare, model
from covanalyze.languages.java.library.strings import content
from covanalyze.languages.java.syntax.literals import to_code_points
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.text import char_classes, editing
from covanalyze.symbolic.values import FALSE, Bool, Int, Ref, Str, Tuple, Unmodelled, Value

_WHITESPACE = string(" \t\n\r\f")


@model("StringTokenizer", "new", nulls=True)
def _new_tokenizer(
    m: Machine, source: Value, delimiters: Value = _WHITESPACE, keep: Bool = FALSE
) -> Value:
    non_null(m, source)
    source, delimiters = expect(source, Str), expect(delimiters, Str)
    m.require(
        terms.not_(char_classes.some(m, delimiters, lambda char: terms.ge(char, 0xD800))),
        "these delimiters",
    )
    m.require(terms.not_(keep.term), "delimiters as tokens")
    if source.text is not None and delimiters.text:
        m.suggest(source.text, f"{source.text}{delimiters.text[0]}a")
    tokens = editing.words(m, source, char_classes.one_of(delimiters))
    type = jdk("StringTokenizer").type
    return m.allocate(type, Fields({"$items": Tuple(tokens, type), "$index": Int(0, INT)}))


def _position(m: Machine, this: Ref) -> tuple[Items, IntTerm]:
    return expect(m.field(this, "$items"), Tuple).items, number(m.field(this, "$index"))


@model("StringTokenizer", "countTokens")
def _remaining(m: Machine, this: Ref) -> IntTerm:
    tokens, index = _position(m, this)
    return terms.sub(tokens.length, index)


model("StringTokenizer", "hasMoreTokens hasMoreElements")(
    lambda m, this: terms.gt(_remaining(m, this), 0)
)


@model("StringTokenizer", "nextToken() nextElement")
def _next_token(m: Machine, this: Ref) -> Value:
    tokens, index = _position(m, this)
    m.raise_if(terms.ge(index, tokens.length), NO_ELEMENT)
    m.set_field(this, "$index", Int(terms.add(index, 1), INT))
    return lists.at(m, tokens, index)


@model("ParsePosition", "new")
def _new_position(m: Machine, index: Int) -> Value:
    return m.allocate(jdk("ParsePosition").type, Fields({"$index": index, "$last": Int(-1, INT)}))


def _exact(this: Ref) -> Ref:
    if this.external:
        raise Unmodelled("a method that a subclass may override")
    return this


for _name, _field in (("Index", "$index"), ("ErrorIndex", "$last")):
    model("ParsePosition", f"get{_name}")(
        lambda m, this, field=_field: m.field(_exact(this), field)
    )
    model("ParsePosition", f"set{_name}")(
        lambda m, this, index, field=_field: m.set_field(_exact(this), field, index)
    )


@model("Normalizer", "normalize", raises=())
def _normalize(m: Machine, source: Value, form: Value) -> Str:
    """Unicode never changes how a character that it has assigned is normalized."""
    held = content(m, source)
    if held.text is None:
        char_classes.require_ascii(m, held)
        return held
    points = to_code_points(held.text)
    m.require(
        all(unicodedata.ucd_3_2_0.category(char) != "Cn" for char in points), "a recent character"
    )
    return string(unicodedata.normalize(bare(m, form), points))
