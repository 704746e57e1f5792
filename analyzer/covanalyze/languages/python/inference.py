"""Choosing the types that rows try for a parameter, a field, a global or a stub's result."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from covanalyze.ir.program import Parameter
from covanalyze.ir.types import ANY, BOOL, NONE, Type, guess, union
from covanalyze.languages.python import (
    annotations,
    bounds,
    classes,
    examples,
    library,
    names,
    recipes,
    records,
)
from covanalyze.languages.python.changes import mentions
from covanalyze.languages.python.hints import CHARACTER, Hint, like, weakened
from covanalyze.languages.python.library import BYTES, DICT, FLOAT, INT, LIST, SET, STR, TUPLE
from covanalyze.languages.python.scopes import Variable, parent, scope_of
from covanalyze.languages.python.uses import Reader, is_called
from covanalyze.languages.python.values import ClassValue

if TYPE_CHECKING:
    from covanalyze.languages.python.functions import Def
    from covanalyze.languages.python.variables import Stored

ANYTHING = guess(INT, STR)
_BARE = {"list": LIST, "dict": DICT, "set": SET, "tuple": TUPLE}
_MOST_CANDIDATES = 6
_DEEPEST = 3
_BY_NAME = (
    (r"(is|has|use|allow|should|can)_.*|flag|force|verbose|enabled?|strict|debug", (BOOL,)),
    (r"s|.*(text|str|string|name|word|line|path|url|msg|message|title|prefix|suffix|sep)", (STR,)),
    (r"[ijkmn]|.*(num|number|count|size|index|width|length|age|year)", (INT,)),
)
_DOCUMENTED = r"(?::type {0}:|:param (?=[\w\[\], ]+ {0}:)|^\s*{0} ?(?:\(|: ))\s*`?(\w+)"
_WORDS = {"int": INT, "integer": INT, "float": FLOAT, "str": STR, "string": STR, "bool": BOOL}
_WORDS |= {"bytes": BYTES, "list": LIST, "dict": DICT, "set": SET, "tuple": TUPLE}
_DATE_ATTRIBUTES = {
    "datetime.date": "year month day weekday isoweekday isoformat strftime toordinal replace",
    "datetime.datetime": "year month day weekday isoformat strftime replace date hour minute "
    "second tzinfo microsecond",
    "datetime.timedelta": "days seconds microseconds total_seconds",
    "re.Pattern": "match fullmatch search findall finditer sub pattern",
    "pathlib.PurePath": "suffix stem parent parts with_suffix",
}


def _family(of: Type) -> Type:
    """Types that differ only in their contents are one candidate."""
    if of.kind in _BARE and of.cls is None and not of.name.startswith("frozenset"):
        return _BARE[of.kind]
    return STR if of is CHARACTER else FLOAT if of.kind == "float" else of.plain


def _contents(hints: Sequence[Hint]) -> tuple[list[Hint], list[Hint]]:
    """What the hints say of its items, and of its keys."""
    items = [each for hint in hints for each in hint.items]
    keys = [each for hint in hints for each in hint.keys]
    for of in (of for hint in hints for of in hint.types if _family(of) in _BARE.values()):
        items += [each for arg in of.args[of.kind == "dict" :] for each in like(arg)]
        keys += like(of.args[0]) if of.kind == "dict" else []
    return items, keys


def _by_attributes(hints: Sequence[Hint], depth: int) -> Type:
    """The object that has the attributes used, some of which no built-in type has."""
    accesses = [hint.attribute for hint in hints if hint.attribute]
    wanted = {each.attr for each in accesses}
    module = scope_of(accesses[0]).module
    for variable in module.scope.variables.values():
        found = names.meaning(variable) if len(variable.bindings) == 1 else None
        cls = found.cls if isinstance(found, ClassValue) else None
        if cls and cls.is_understood and not cls.is_abstract:
            has = {*cls.field_uses, *(name for each in cls.lineage for name in each.variables)}
            if wanted <= has | ({"name", "value"} if cls.is_enum else set()) and wanted & has:
                return annotations.of_class(cls).candidates[0]
    zoned = recipes.speaks_of_zones(module.text)
    for dotted, listed in _DATE_ATTRIBUTES.items():
        if wanted <= set(listed.split()) and (made := recipes.library_type(dotted, zoned)):
            return made
    if any(is_called(each) or each.attr[:2] == "__" for each in accesses):
        return recipes.MOCK
    if depth >= _DEEPEST:
        return NONE
    uses = {
        name: [
            h
            for each in accesses
            if each.attr == name
            for h in (
                Reader().wanted(each) if isinstance(each.ctx, ast.Load) else Reader().assigned(each)
            )
        ]
        for name in dict.fromkeys(each.attr for each in accesses)
    }
    return recipes.Namespace(
        {name: guess(*choose(found, name, depth + 1)) for name, found in uses.items()}
    ).type


def _ranked(hints: Sequence[Hint]) -> list[Type]:
    score: dict[Type, float] = {}
    for hint in hints:
        weight = {"need": 1, "like": 2, "test": 0.5, "weak": 0.3}[hint.strength]
        for rank, of in enumerate(dict.fromkeys(map(_family, hint.types))):
            lonely = hint.types == (BOOL,) and hint.strength == "weak"
            score[of] = score.get(of, 0) + weight / (1 + rank / 4) / len(hint.types) ** 0.5 / (
                1 + 9 * lonely
            )
    items, _ = _contents(hints)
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
        [{*map(_family, each.types)} for each in hints if each.strength == strength and each.types]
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


def _filled(family: Type, hints: Sequence[Hint], depth: int) -> Type:
    if family not in _BARE.values():
        return family
    items, keys = _contents(hints)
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
        return library.set_of(_hashable(item.candidates))
    named = tuple(dict.fromkeys(each.key for each in hints if each.key is not None))
    key = _hashable(choose(keys or [Hint("weak", (STR,))], "", _DEEPEST))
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
        recipes.record(
            "dict", {key: guess(*choose(own, key, depth + 1)) for key, own in held.items()}
        )
    ]


def _hashable(options: Sequence[Type]) -> Type:
    return guess(*[of for of in options if of.kind in ("bool", "int", "str", "enum")] or [INT])


def choose(hints: Sequence[Hint], name: str = "", depth: int = 0) -> list[Type]:
    """The types to try, the likeliest first. There is at least one."""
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
        return list(ANYTHING.args)
    found = [_filled(each, hints, depth) for each in _families(hints)[:_MOST_CANDIDATES]]
    if depth and NONE in found and found[0].kind == "object":  # a chain's simplest value ends
        found.sort(key=lambda each: each is not NONE)
    return [*_records(found, hints, depth), *found]


def _completed(declared: Type, hints: Sequence[Hint], name: str, depth: int = 0) -> Type:
    """The declared type, with guesses wherever it leaves the choice open."""
    if declared.kind == "any" and not declared.args:
        return guess(*choose(hints, name, depth))
    if declared.kind in ("any", "union"):
        return replace(
            declared, args=tuple(_completed(each, hints, name, depth) for each in declared.args)
        )
    if declared.kind not in _BARE or declared.cls:
        return declared
    items, keys = _contents(hints)
    sides = (
        [keys or [Hint("weak", (STR,))], items]
        if declared.kind == "dict"
        else [items] * len(declared.args)
    )
    args = [
        _completed(each, side, "", depth + 1)
        for each, side in zip(declared.args, sides, strict=True)
    ]
    if declared.kind in ("set", "dict") and declared.args[0] is ANY:
        args[0] = _hashable(args[0].candidates)
    named = tuple(dict.fromkeys(each.key for each in hints if each.key is not None))
    if declared.kind == "dict" and named and STR in args[0].candidates:
        args[0] = replace(
            guess(replace(STR, only=named), *args[0].candidates, bound=declared.args[0]),
            name=args[0].name,
        )
    return replace(declared, args=tuple(args))


def _widened(declared: Type, more: Sequence[Type]) -> Type:
    """Rows try `more` too, so proofs must allow for them."""
    exact = [each for each in more if each.kind in ("none", "bool", "int", "float", "str", "enum")]
    wider = union(declared, *exact, *([ANY] if len(exact) < len(more) else []))
    return replace(guess(declared, *more, bound=wider), name=declared.name) if more else declared


def _holds_floats(of: Type) -> bool:
    return of is FLOAT or (of.cls is None and any(map(_holds_floats, of.args)))


def _with_ints(of: Type) -> Type:
    """The type with an int allowed wherever it declares a float, as type checkers allow."""
    if of is FLOAT:
        return _widened(of, [INT])
    if not _holds_floats(of):
        return of
    bound = of.bound and _with_ints(of.bound)
    return replace(of, args=tuple(map(_with_ints, of.args)), bound=bound)


def _ints_in_proofs(of: Type) -> Type:
    """Whatever rows try, a proof must allow for an int wherever a float is declared."""
    if of is FLOAT:
        return replace(FLOAT, bound=union(FLOAT, INT))
    if of.cls is not None:
        return of
    if of.kind == "any":
        return replace(of, bound=_ints_in_proofs(of.bound)) if of.bound else of
    return replace(of, args=tuple(map(_ints_in_proofs, of.args))) if of.args else of


def _tested_for(declared: Type, hints: Sequence[Hint]) -> list[Type]:
    """The other types that the function itself asks about, against its annotation."""
    own = {_family(each) for each in declared.candidates}
    tests = [each for each in hints if each.strength == "test"]
    tested = {_family(of): of for each in tests for of in each.types}
    unmet = [each for each in tests if own.isdisjoint(map(_family, each.types))]
    others = dict.fromkeys(_family(of) for each in unmet for of in each.types)
    more = [_filled(of, hints, 1) for of in others]
    if (
        any(own - {NONE} <= {*map(_family, each.types)} for each in tests if each.types != (NONE,))
        and not more
    ):
        more = [of for of in (STR, INT, NONE) if of not in own and of not in tested][:1]
    return more[:3]


def _is_tested_for_a_marker(variable: Variable, declared: Type) -> bool:
    """As in `size is ...` or `size is Missing`, which show that the annotation leaves one out."""
    own = {_family(each) for each in declared.candidates}
    for comparison in (it for it in map(parent, variable.uses) if isinstance(it, ast.Compare)):
        by_identity = isinstance(comparison.ops[0], ast.Is | ast.IsNot)
        sides = (comparison.left, *comparison.comparators)
        for side in (it for each in sides for it in getattr(each, "elts", [each])):
            if ast.unparse(side) in ("...", "Ellipsis", "NotImplemented"):
                return True
            if by_identity and names.static(side) is not None and side not in variable.uses:
                types = (of for hint in Reader().made(side) for of in hint.types)
                if own.isdisjoint(map(_family, types)):
                    return True
    return False


def typed(function: "Def", plain: Parameter) -> Parameter:
    variable = function.scope.variables[plain.name]
    annotation = variable.bindings[0].annotation
    reader, declared = Reader(), annotations.declared(annotation)
    hints = reader.of_variable(variable)
    if _holds_floats(declared) and (
        bounds.tells_ints_from_floats(function) or any(map(bounds.expects_int, variable.uses))
    ):
        declared = _with_ints(declared)
    if plain.role in ("star", "double_star"):
        is_star = plain.role == "star"
        whole = library.tuple_of_any_length(declared) if is_star else library.dict_of(STR, declared)
        whole = _ints_in_proofs(_completed(whole, hints, ""))
        return replace(plain, type=whole, annotated=annotation is not None)
    default = reader.made(function.default_nodes.get(plain.name))
    if declared.kind == "any" and not declared.args:
        documented = re.search(
            _DOCUMENTED.format(re.escape(plain.name)),
            examples.docstring(function.node),
            re.MULTILINE,
        )
        if documented and documented[1].lower() in _WORDS:
            hints.append(Hint("like", (_WORDS[documented[1].lower()],)))
        for argument, is_example in examples.arguments_for(function, plain.name):
            hints += Reader().made(argument) if is_example else weakened(Reader().made(argument))
        options = choose([*hints, *default], plain.name)
        if plain.default_text == "None" and len(options) > 1:  # leaving it out is the same
            options = [each for each in options if each is not NONE]
        # `object`, `Any` and an annotation that is not understood allow any value at all.
        bound = None if annotation else bounds.of_unannotated(variable, options)
        return replace(plain, type=guess(*options, bound=bound), annotated=False)
    of = _completed(declared, hints, plain.name)
    more = _tested_for(of, Reader(deepest=1).of_variable(variable))
    more = [each for each in more if each is not NONE or plain.default_text != "None"]
    of = _widened(of, more)
    if _is_tested_for_a_marker(variable, of):
        of = replace(guess(*of.candidates, bound=union(of, ANY)), name=of.name)
    return replace(plain, type=_ints_in_proofs(of))


def of_result(node: ast.AST) -> Type:
    hints = Reader().wanted(node)
    if any(each.attribute and is_called(each.attribute) and not each.types for each in hints):
        return guess(recipes.MOCK, *([NONE] if any(NONE in each.types for each in hints) else []))
    options = choose(hints, getattr(node, "attr", ""))
    is_tested = any(each.types == (BOOL,) for each in hints)
    return guess(*options, *([NONE] if is_tested and options[0].kind in ("object", "mock") else []))


def of_field(cls: "classes.UserClass", name: str) -> Type:
    known: dict[str, Type] = vars(cls).setdefault("field_types", {})
    if name not in known:
        known[name] = guess(NONE)  # for a tuple that holds itself
        reader, field = Reader(), records.declared(cls).get(name)
        uses = cls.field_uses.get(name, ())
        assigned = [each for use in uses for each in reader.assigned(use)]
        assigned += reader.made(field.default) if field else []
        hints = assigned + reader.of_field(cls, name)
        for use in uses:  # a parameter that is stored is used as the field is
            hints += (
                Reader().wanted(parent(use).value)
                if isinstance(parent(use), ast.Assign)
                and not assigned
                and isinstance(use.ctx, ast.Store)
                else []
            )
        declared = _completed(
            annotations.declared(field.annotation if field else None), hints, name
        )
        if field and _holds_floats(declared) and bounds.tells_ints_in_field(cls.module, name):
            declared = _with_ints(declared)
        # The class's own code may assign, or test for, more than it declares.
        own = {_family(each) for each in declared.candidates}
        tested = [each for each in hints if each.strength == "test" and each.types == (NONE,)]
        stated = [_family(of) for each in [*assigned, *tested] for of in each.types]
        divided = any(isinstance(getattr(parent(use), "op", None), ast.Div) for use in uses)
        more = [of for of in (NONE, FLOAT, STR) if of in stated or (of is FLOAT and divided)]
        is_open = declared.kind == "any" and declared.bound is None
        known[name] = _ints_in_proofs(
            declared if is_open else _widened(declared, [of for of in more if of not in own])
        )
    return known[name]


def of_variable(stored: "Stored") -> Type:
    reader = Reader()
    hints = [each for node in stored.assignments for each in reader.assigned(node)]
    hints += [each for use in mentions(stored.variable)[:40] for each in Reader().wanted(use)]
    if (value := stored.imported_value) is not None:
        cls = value.type.cls
        declared = annotations.of_class(cls) if isinstance(cls, classes.UserClass) else None
        if declared and len(stored.assignments) == 1:
            return guess(*declared.candidates)
        hints += like(declared or value.type) * 2
    return guess(*choose(hints, stored.variable.name))
