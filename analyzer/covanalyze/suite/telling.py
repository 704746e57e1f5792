"""Whether a test that expects one outcome fails on another. Where that is in doubt, it does not."""

from collections.abc import Iterator
from functools import partial

from covanalyze.ir.data import Datum, Outcome, StubCall
from covanalyze.languages.language import Language

NUMBERS = ("bool", "int", "float")
# A row's own objects, which are known by their paths.
_NAMED = ("input", "mock")
SCALARS = ("none", "str", *NUMBERS)
_LITERALS = (*SCALARS, "dict", "list", "set", "tuple")
# A test that expects one of these is content with many other exceptions.
_GENERAL_ERRORS = ("BaseException", "Exception", "RuntimeException", "Throwable")


def shows(language: Language, expected: Datum, actual: Datum) -> bool:
    """Whether an assertion of the `expected` value fails on the `actual` one."""
    if expected == actual or actual.type.kind == "any":
        return False
    if expected.type.kind == "any":
        is_low = actual.type.kind == "int" and actual.value <= 0
        is_null = actual.type.kind == "none"
        return (expected.is_not_null and is_null) or (expected.is_positive and is_low)
    paths = [it.value if it.type.kind in _NAMED else it.origin for it in (expected, actual)]
    if all(paths):
        return paths[0] != paths[1]
    for one, other in (expected, actual), (actual, expected):
        if (one.equals_no_literal or one.type.kind == "mock") and other.type.kind in _LITERALS:
            return True
    expected, actual = language.as_checked(expected), language.as_checked(actual, whole=True)
    kinds = {expected.type.kind, actual.type.kind}
    if kinds.issubset(NUMBERS):  # `1 == 1.0 == True`, and NaN is checked as such
        a, b = expected.value, actual.value
        return bool(a != b and (a == a or b == b))
    if len(kinds) > 1:  # an enum's member may equal a text, and an input its copy
        return "none" in kinds or kinds.isdisjoint((*_NAMED, "enum", "code"))
    if kinds == {"object"} and expected.type.name != actual.type.name:
        return True
    if expected.value != actual.value or len(expected.items) != len(actual.items):
        return True
    return any(shows(language, *pair) for pair in _parts(expected, actual))


def _parts(expected: Datum, actual: Datum) -> Iterator[tuple[Datum, Datum]]:
    """Those that a test compares with each other. The order of a set or a map does not count."""
    kind = expected.type.kind
    if kind in ("set", "dict"):
        width = 2 if kind == "dict" else 1
        held = dict(zip(actual.items[::width], actual.items[width - 1 :: width], strict=True))
        strangers = [key for key in held if key not in expected.items[::width]]
        for key, value in zip(
            expected.items[::width], expected.items[width - 1 :: width], strict=True
        ):
            if key in held:
                yield value, held[key]
            elif strangers and key.type.kind in SCALARS:
                yield key, strangers[0]
    else:
        yield from zip(expected.items, actual.items, strict=True)
    fields = dict(actual.fields)
    yield from ((held, fields[name]) for name, held in expected.fields if name in fields)


def _call_shows(language: Language, expected: StubCall, actual: StubCall) -> bool:
    keywords = dict(actual.keywords)
    if (
        len(expected.arguments) != len(actual.arguments)
        or keywords.keys() != dict(expected.keywords).keys()
    ):
        return True
    pairs = [*zip(expected.arguments, actual.arguments, strict=True)]
    pairs += [(value, keywords[name]) for name, value in expected.keywords]
    return any(shows(language, *pair) for pair in pairs)


def differing_calls(language: Language, expected: Outcome, actual: Outcome) -> Iterator[StubCall]:
    """The first call of each stub that the other run calls more or less often, or with other
    arguments. No test checks the order between two stubs."""
    for name in dict.fromkeys(call.name for call in expected.calls):
        ours, theirs = ([it for it in each.calls if it.name == name] for each in (expected, actual))
        if len(ours) != len(theirs) or any(map(partial(_call_shows, language), ours, theirs)):
            yield ours[0]


def _ending_shows(language: Language, expected: Outcome, actual: Outcome) -> bool:
    if "raises" in (expected.kind, actual.kind) and expected.kind != actual.kind:
        return True
    if expected.error and actual.error:
        fields = dict(actual.error_fields)
        is_other = expected.error.name != actual.error.name
        return (
            (is_other and expected.error.name not in _GENERAL_ERRORS)
            or bool(expected.message and actual.message not in (None, expected.message))
            or any(shows(language, it, fields.get(name, it)) for name, it in expected.error_fields)
        )
    if actual.value is None:
        return False
    if expected.value is None:
        return expected.is_not_null and actual.value.type.kind == "none"
    held = {name for name, _ in actual.value.fields}
    lacks = any(name not in held for name, _ in language.as_checked(expected.value).fields)
    return (lacks and actual.value.type.kind == "object") or shows(
        language, expected.value, actual.value
    )


def outcome_shows(language: Language, expected: Outcome, actual: Outcome) -> bool:
    """Calls aside. Both are those of runs that came to their end."""
    written = {change[:2]: change.value for change in actual.changes}
    return (
        _ending_shows(language, expected, actual)
        or (expected.printed not in ("", actual.printed) and not actual.prints_unknown)
        or any(
            change[:2] not in written or shows(language, change.value, written[change[:2]])
            for change in expected.changes
            if change[:2] not in actual.unsure
        )
    )
