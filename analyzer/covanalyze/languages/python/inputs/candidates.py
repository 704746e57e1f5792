"""Weighing the hints about a value, to rank the types that rows try for it."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from covanalyze.ir.types import BOOL, NONE, Type, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs import annotations, library_factories
from covanalyze.languages.python.inputs.hints import CHARACTER, Hint, like
from covanalyze.languages.python.inputs.uses import UseReader
from covanalyze.languages.python.library import DICT, FLOAT, INT, LIST, SET, STR, TUPLE
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import ClassValue
from covanalyze.languages.python.program.types import ANYTHING, MOCK
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.syntax.scopes import is_called
from covanalyze.languages.python.syntax.words import words

BARE = {"list": LIST, "dict": DICT, "set": SET, "tuple": TUPLE}
_MOST_CANDIDATES = 6
_DEEPEST = 3
_BY_NAME = (
    (r"(is|has|use|allow|should|can)_.*|flag|force|verbose|enabled?|strict|debug", (BOOL,)),
    (r"s|.*(text|str|string|name|word|line|path|url|msg|message|title|prefix|suffix|sep)", (STR,)),
    (r"[ijkmn]|.*(num|number|count|size|index|width|length|age|year)", (INT,)),
)
_DATE_ATTRIBUTES = {
    "datetime.date": "year month day weekday isoweekday isoformat strftime toordinal replace",
    "datetime.datetime": "year month day weekday isoformat strftime replace date hour minute "
    "second tzinfo microsecond",
    "datetime.timedelta": "days seconds microseconds total_seconds",
    "re.Pattern": "match fullmatch search findall finditer sub pattern",
    "pathlib.PurePath": "suffix stem parent parts with_suffix",
}


_OF_MOMENTS = words("astimezone isoformat isoweekday strftime timetuple tzinfo utcoffset")
_TELLING_METHODS = {
    **dict.fromkeys(
        words(
            "capitalize casefold endswith isalnum isalpha isdigit lower lstrip removeprefix "
            "removesuffix rfind rpartition rsplit rstrip split splitlines startswith strip upper"
        ),
        STR,
    ),
    **dict.fromkeys(words("append extend"), library.list_of(guess(MOCK))),
    **dict.fromkeys(words("items keys setdefault"), library.dict_of(guess(STR), guess(MOCK))),
}


def family_of(of: Type) -> Type:
    """Types that differ only in their contents are one candidate."""
    if of.kind in BARE and of.cls is None and not of.name.startswith("frozenset"):
        return BARE[of.kind]
    return STR if of is CHARACTER else FLOAT if of.kind == "float" else of.plain


def contents_of(hints: Sequence[Hint]) -> tuple[list[Hint], list[Hint]]:
    """What the hints say of its items, and of its keys."""
    items = [each for hint in hints for each in hint.items]
    keys = [each for hint in hints for each in hint.keys]
    for of in (of for hint in hints for of in hint.types if family_of(of) in BARE.values()):
        items += [each for arg in of.args[of.kind == "dict" :] for each in like(arg)]
        keys += like(of.args[0]) if of.kind == "dict" else []
    return items, keys


def _by_attributes(hints: Sequence[Hint], depth: int) -> Type:
    """The object that has the attributes used, some of which no built-in type has."""
    accesses = [hint.attribute for hint in hints if hint.attribute]
    wanted = {each.attr for each in accesses}
    module = module_of(accesses[0])
    for variable in module.scope.variables.values():
        found = names.meaning(variable) if len(variable.bindings) == 1 else None
        cls = found.cls if isinstance(found, ClassValue) else None
        if cls and cls.is_understood and not cls.is_abstract:
            has = cls.attribute_names()
            if wanted <= has | ({"name", "value"} if cls.is_enum else set()) and wanted & has:
                return annotations.of_class(cls).candidates[0]
    zoned = library_factories.speaks_of_zones(module.text)
    for dotted, listed in _DATE_ATTRIBUTES.items():
        if wanted <= set(listed.split()) and (
            made := library_factories.library_type(dotted, zoned)
        ):
            return made
    if any(is_called(each) or each.attr[:2] == "__" for each in accesses):
        return MOCK
    if depth >= _DEEPEST:
        return MOCK
    uses = {
        name: [
            h
            for each in accesses
            if each.attr == name
            for h in (
                UseReader().wanted(each)
                if isinstance(each.ctx, ast.Load)
                else UseReader().assigned(each)
            )
        ]
        for name in dict.fromkeys(each.attr for each in accesses)
    }
    return library_factories.Namespace(
        {name: guess(*choose(found, name, depth + 1)) for name, found in uses.items()}
    ).type


def _ranked(hints: Sequence[Hint]) -> list[Type]:
    score: dict[Type, float] = {}
    for hint in hints:
        weight = {"need": 1, "like": 2, "test": 0.5, "weak": 0.3}[hint.strength]
        for rank, of in enumerate(dict.fromkeys(map(family_of, hint.types))):
            lonely = hint.types == (BOOL,) and hint.strength == "weak"
            score[of] = score.get(of, 0) + weight / (1 + rank / 4) / len(hint.types) ** 0.5 / (
                1 + 9 * lonely
            )
    items, _ = contents_of(hints)
    if STR in score and items:
        inner = _ranked(items)
        if any(CHARACTER in each.types for each in items) and STR in inner[:2]:
            score[STR] += 3
        elif inner and not any(each.types[:1] == (STR,) for each in hints):
            del score[STR]
    return sorted(score, key=lambda of: (of is NONE, -score[of]))


def _families(hints: Sequence[Hint]) -> list[Type]:
    ranked = _ranked(hints)
    needs, likes, tests = (
        [
            {*map(family_of, each.types)}
            for each in hints
            if each.strength == strength and each.types
        ]
        for strength in ("need", "like", "test")
    )
    fits = {of: sum(of in need for need in needs) for of in ranked}
    best = [of for of in ranked if needs and fits[of] == max(fits.values())]
    known, tested = {of for each in likes for of in each}, {of for each in tests for of in each}
    if known & set(best) and INT not in best:
        best = [of for of in best if of in known]
    best = [of for of in best if of is not TUPLE or best[0] is TUPLE]
    chosen = {
        *best[: 2 if best[:1] != [STR] else 1],
        *tested,
        *(of for of in known if not needs or fits.get(of) or of is NONE),
    }
    for need in needs if tested - {NONE} else ():  # each branch of a type test has its own needs
        chosen |= set() if need & chosen else {*[of for of in ranked if of in need][:1]}
    if not chosen - tested - {NONE}:
        other = [of for of in ranked if of not in tested and of is not NONE]
        chosen |= {*other[: 1 + (other[:2] in ([INT, FLOAT], [FLOAT, INT], [STR, INT]))]}
    found = [of for of in ranked if of in chosen]
    if not chosen - tested - {NONE}:
        found.insert(
            len(chosen - {NONE}),
            next(
                (
                    of
                    for of in (INT, STR, LIST)
                    if of not in tested and not (of is INT and FLOAT in tested)
                ),
                NONE,
            ),
        )
    return list(dict.fromkeys(found))


def filled(family: Type, hints: Sequence[Hint], depth: int) -> Type:
    if family not in BARE.values():
        return family
    items, keys = contents_of(hints)
    item = guess(*choose(items, "", depth + 1)) if depth < _DEEPEST else guess(INT)
    if family is TUPLE:
        shapes = [each.parts for each in hints if each.parts]
        shapes += [
            [*map(like, of.args)] for each in hints for of in each.types if of.fixed and not of.cls
        ]
        if shapes and depth < _DEEPEST:
            parts = (
                [h for shape in shapes if at < len(shape) for h in shape[at]]
                for at in range(len(shapes[0]))
            )
            return library.tuple_of(*(guess(*choose(each, "", depth + 1)) for each in parts))
        return library.tuple_of_any_length(item)
    if family is LIST:
        return library.list_of(item)
    if family is SET:
        return library.set_of(hashable(item.candidates))
    named = tuple(dict.fromkeys(each.key for each in hints if each.key is not None))
    key = hashable(choose(keys or [Hint("weak", (STR,))], "", _DEEPEST))
    if named:  # each key may hold a type of its own
        own = (
            choose([h for each in hints if each.key == name for h in each.items], name, depth + 1)
            for name in named
        )
        item = (
            guess(*dict.fromkeys(of for each in own for of in each)) if depth < _DEEPEST else item
        )
        key = guess(replace(STR, only=named), *key.candidates)
    return library.dict_of(key, item)


def _records(found: Sequence[Type], hints: Sequence[Hint], depth: int) -> list[Type]:
    """A dictionary with every key that the code names, each holding what the code wants of it."""
    named = dict.fromkeys(each.key for each in hints if each.key is not None)
    if found[0].kind != "dict" or len(named) < 2 or depth >= _DEEPEST:
        return []
    held = {key: [h for each in hints if each.key == key for h in each.items] for key in named}
    return [
        library_factories.dict_with_keys(
            "dict", {key: guess(*choose(own, key, depth + 1)) for key, own in held.items()}
        )
    ]


def hashable(options: Sequence[Type]) -> Type:
    return guess(*[of for of in options if of.kind in ("bool", "int", "str", "enum")] or [INT])


def has_boolean_name(name: str) -> bool:
    return re.fullmatch(_BY_NAME[0][0], name.lower()) is not None


def having(attribute: str, is_called: bool) -> Type | None:
    """The type of plain value that this attribute gives away, since few other objects have it."""
    if attribute in _OF_MOMENTS:
        return library_factories.moment(0 if attribute == "astimezone" else None)
    if attribute == "total_seconds":
        return library_factories.library_type("datetime.timedelta")
    return _TELLING_METHODS.get(attribute) if is_called else None


def choose(
    hints: Sequence[Hint], name: str = "", depth: int = 0, unknown: Sequence[Type] = ANYTHING.args
) -> list[Type]:
    """The types to try, the likeliest first. `unknown` are those for want of any hint."""
    leaning = [types for pattern, types in _BY_NAME if re.fullmatch(pattern, name.lower())]
    hints = [*hints, *(Hint("weak", types) for types in leaning[:1])]
    unusual = [each for each in hints if each.attribute and not each.types]
    objects = any(
        of.kind in ("object", "enum") or of.cls
        for each in hints
        for of in each.types
        if each.strength != "weak"
    )
    if unusual and not objects:
        made = _by_attributes(
            [each for each in hints if each.strength != "weak"]
            if any(each.strength != "weak" for each in unusual)
            else unusual,
            depth,
        )
        rest = [each for each in hints if not each.attribute]
        hints = [
            Hint(unusual[0].strength, (made,)),
            *(
                each
                if each.strength == "test" or NONE in each.types
                else replace(each, strength="weak")
                for each in rest
            ),
        ]
    if not any(each.types for each in hints):
        return list(unknown)
    if unknown is not ANYTHING.args and all(each.types in ((NONE,), ()) for each in hints):
        return [*unknown, NONE]
    found = [filled(each, hints, depth) for each in _families(hints)[:_MOST_CANDIDATES]]
    if depth and NONE in found and found[0].kind == "object":  # a chain's simplest value ends
        found.sort(key=lambda each: each is not NONE)
    return [*_records(found, hints, depth), *found]
