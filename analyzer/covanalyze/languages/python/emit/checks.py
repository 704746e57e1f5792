"""The assertions with which a test checks a result, and what the call has changed."""

import keyword
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal

from covanalyze.ir.data import Change, Datum
from covanalyze.ir.types import ANY
from covanalyze.languages.python import library
from covanalyze.languages.python.emit.builder import ScriptBuilder
from covanalyze.languages.python.emit.unparsing import quoted, visible_fields
from covanalyze.languages.python.program import data_classes
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.closures import CLOSURE
from covanalyze.languages.python.program.types import ITERATOR
from covanalyze.languages.python.semantics import data_objects


def contains(datum: Datum, test: Callable[[Datum], bool]) -> bool:
    inner = [*datum.items, *(held for _, held in datum.fields)]
    return test(datum) or any(contains(each, test) for each in inner)


def needs_parts(datum: Datum) -> bool:
    """Whether a test must check it part by part, because `==` with its text would not do."""
    cls = datum.type.cls
    if datum.type is CLOSURE:
        return True
    if datum.type.kind != "object":
        return datum.type is ITERATOR or (datum.type.kind == "float" and datum.value != datum.value)
    if isinstance(cls, UserClass) and (model := cls.data_model):
        held = {name for name, _ in datum.fields}
        return not (model.is_rebuilt_by_its_fields and held == model.annotations.keys())
    if not isinstance(cls, UserClass) or not (
        data_classes.option(cls, "eq") and data_classes.option(cls, "init")
    ):
        return True
    custom = any(
        cls.method(name)
        for name in ("__init__", "__post_init__", "__eq__", "__new__", "__setattr__")
    )
    taken = [each.name for each in data_objects.plain_parameters(cls)]
    return custom or not sorted(taken) == sorted(name for name, _ in datum.fields) == sorted(
        data_classes.fields_of(cls, "compare")
    )


def _without_hints(datum: Datum) -> Datum:
    return Datum(ANY) if datum.type is ANY else datum


def as_checked(datum: Datum) -> Datum:
    """See `Language.as_checked`. `Decimal("1.0")` equals `Decimal("1.00")`, and 1 too."""
    if datum.type.name == "decimal.Decimal" and (found := re.search("'(.*)'", str(datum.value))):
        return Datum(library.FLOAT, Decimal(found[1].replace("sNaN", "NaN")))
    if not contains(datum, needs_parts):  # `==` has `mock.ANY` for each part that is not known
        items, fields = map(_without_hints, datum.items), datum.fields
        fields = tuple((name, _without_hints(held)) for name, held in fields)
        datum = replace(datum, items=tuple(items), fields=fields)
    shown = [each for each in datum.fields if each[0] == "$value" or each[0][0] != "$"]
    return replace(datum, fields=tuple(shown)) if datum.fields else datum


def field_of(builder: ScriptBuilder, owner: str, name: str) -> str:
    """The expression that reads it. For `json:` and `header:`, see `facts.ClassFacts`."""
    if name.isidentifier() and not keyword.iskeyword(name):
        return f"{owner}.{name}"
    way, _, rest = name.partition(":")
    if way == "json":
        return f"{builder.library_name('json.loads')}({owner}.{rest})"
    if way == "header":
        return f"{owner}.headers[{quoted(rest)}]"
    return f"getattr({owner}, {quoted(name)})"


def assertions(builder: ScriptBuilder, actual: str, datum: Datum) -> Iterator[str]:
    kind = datum.type.kind
    if datum.is_not_null or datum.is_positive:
        yield f"assert {actual} {'is not None' if datum.is_not_null else '> 0'}"
    elif not contains(datum, needs_parts):
        same = kind in ("none", "bool", "enum", "mock")
        yield f"assert {actual} {'is' if same else '=='} {builder.unparse(datum)}"
    elif datum.type is ITERATOR and not contains(datum.items[0], needs_parts):
        yield from assertions(builder, f"list({actual})", datum.items[0])
    elif datum.type is ITERATOR:
        yield f"assert len(list({actual})) == {len(datum.items[0].items)}"
    elif datum.type is CLOSURE:
        yield f"assert callable({actual})"
    elif kind == "float":
        yield f"assert {builder.library_name('math.isnan')}({actual})"
    elif kind == "object":
        yield f"assert isinstance({actual}, {builder.type_name(datum.type)})"
        for held in (held for name, held in datum.fields if name == "$value"):
            plain = f"{held.type.kind}.copy({actual})"  # whatever the subclass overrides
            if isinstance(cls := datum.type.cls, UserClass) and not cls.method("__iter__"):
                yield from assertions(builder, plain, held)
        for name, held in visible_fields(datum):
            yield from assertions(builder, field_of(builder, actual, name), held)
    else:
        width = 2 if kind == "dict" else 1
        yield f"assert len({actual}) == {len(datum.items) // width}"
        for index in range(0, len(datum.items) * (kind != "set"), width):
            key = datum.items[index]
            if kind != "dict":
                yield from assertions(builder, f"{actual}[{index}]", key)
            elif not contains(key, needs_parts):
                yield from assertions(
                    builder, f"{actual}[{builder.unparse(key)}]", datum.items[index + 1]
                )


def changed(builder: ScriptBuilder, change: Change, texts: Mapping[str, str]) -> Iterator[str]:
    place = builder.place_of(change.target) if change.target else texts[change.name]
    return assertions(builder, place + (f".{change.field}" if change.field else ""), change.value)
