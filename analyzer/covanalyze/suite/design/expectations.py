"""What a row expects, as source text."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from covanalyze.ir.data import Datum, Outcome, StubCall
from covanalyze.ir.types import INPUT
from covanalyze.languages.language import Language
from covanalyze.suite.results import Expected


def _with_mocks_named(datum: Datum) -> Datum:
    # The path of an item has its position, which in a dictionary would be misread as its key.
    if datum.type.kind == "mock" and datum.value and "[" not in datum.value:
        return Datum(INPUT, datum.value)
    fields = tuple((name, _with_mocks_named(held)) for name, held in datum.fields)
    return replace(datum, items=tuple(map(_with_mocks_named, datum.items)), fields=fields)


def result_text(language: Language, datum: Datum) -> str:
    """A mock in a result is shown by where it came from, such as `repo.get()`."""
    # Java's front end has no text yet for an object of the row's own.
    return language.unparse(datum if language.name == "java" else _with_mocks_named(datum))


def _call_text(call: StubCall, text: Callable[[Datum], str]) -> str:
    arguments = [*map(text, call.arguments), *(f"{name}={text(it)}" for name, it in call.keywords)]
    return f"{call.name}({', '.join(arguments)})"


def expected_of(
    language: Language, outcome: Outcome, text: Callable[[Datum], str] | None = None
) -> Expected:
    """`text` writes a value, where that is not to be source text."""
    text = text or partial(result_text, language)
    value = text(outcome.value) if outcome.value else None
    changes = (
        (f"{name}.{field}" if field else name, text(datum))
        for name, field, datum, *_ in outcome.changes
        if datum.type.kind != "any"
    )
    return Expected(
        outcome.kind,
        outcome.error.name if outcome.error else value,
        outcome.message,
        outcome.implicit,
        outcome.line,
        tuple(changes),
        outcome.printed,
        outcome.cause,
        outcome.harmless,
        tuple((name, text(datum)) for name, datum in outcome.error_fields),
        tuple(_call_text(call, text) for call in outcome.calls),
    )
