"""Reading plain values, as `suite/design/plain.py` writes them and as testers then edit them.

A plain value names only some fields. So it is read as a change to a datum that builds the object:
the one in the table's code, or else the simplest. What already agrees with it is left alone.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from covanalyze.base.errors import InputError
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.common.plain import NUMBER, Moment
from covanalyze.languages.language import Language
from covanalyze.suite.audit.cells import read_cell, tidied
from covanalyze.suite.audit.matching import is_record, same_scalar
from covanalyze.suite.design.plain import (
    OTHERS_ARE_EMPTY,
    PlainWriter,
    class_name,
    field_name,
    field_type,
)
from covanalyze.symbolic.modes.simplest import NoValue, made_by
from covanalyze.symbolic.modes.starting import as_built
from covanalyze.tables.source_text import bracketed, outside_literals, split

# An opening bracket -> the kinds of collection that it may stand for.
_COLLECTIONS = {"[": ("list", "array"), "(": ("tuple",), "{": ("dict", "set")}
_MOCK = re.compile(r"[mM]ock\(.*\)")
_PLAIN_NAME = re.compile(r"""(\w+\.)+\w+|[A-Z][A-Z\d_]*|".*"|true|false|null|[\w.]+\(.*\)""")


@dataclass
class Written:
    """A plain value, taken apart. A dictionary's `items` alternate keys and values."""

    text: str
    # For an object. Its class is empty if the row only names fields.
    cls: str | None = None
    fields: dict[str, "Written"] = field(default_factory=dict)
    # For a collection: the kinds that it may be of.
    kinds: tuple[str, ...] = ()
    items: list["Written"] = field(default_factory=list)

    @staticmethod
    def of(text: str, fields: Mapping[str, str] | None = None) -> "Written":
        """`fields` are by their paths, such as `customer.name`."""
        written = Written._parsed(text.strip())
        for path, value in sorted((fields or {}).items()):
            holder = written
            for name in path.split("."):
                if holder.cls is None:
                    holder.cls, holder.kinds, holder.items = "", (), []
                parent, holder.text = holder, ""
                holder = parent.fields.setdefault(name, Written(""))
            parent.fields[name] = Written._parsed(value)
        return written

    @staticmethod
    def _parsed(text: str) -> "Written":
        opening, parts = bracketed(text) or ("", [])
        if is_record(text):
            pairs = (each.partition("=") for each in parts if each != OTHERS_ARE_EMPTY)
            fields = {name.strip(): Written._parsed(value.strip()) for name, _, value in pairs}
            return Written(text, opening[:-1].strip(), fields)
        if opening not in _COLLECTIONS or (
            opening == "(" and "," not in outside_literals(text[1:-1])
        ):
            return Written(text)
        kinds = _COLLECTIONS[opening]
        if opening == "{" and parts:
            # The colon of a time has a digit on each side.
            entries = [split(each, r"(?<!\d):|:(?!\d\d)") for each in parts]
            is_dict = all(len(each) == 2 for each in entries)
            kinds = ("dict",) if is_dict else ("set",)
            parts = [it for each in entries for it in each] if is_dict else parts
        return Written(text, kinds=kinds, items=list(map(Written._parsed, parts)))

    @property
    def looks_plain(self) -> bool:
        scalar = NUMBER.fullmatch(self.text) or Moment.read(self.text)
        return bool(self.cls or self.kinds or scalar or _PLAIN_NAME.fullmatch(self.text))


def _bare(name: str) -> str:
    """A field's name as a constructor's parameter would have it."""
    return re.sub(r"^_\w+?__|^_+", "", field_name(name))


def held_field(held: Datum | None, name: str) -> tuple[str, Datum] | None:
    """The field that a row means, with its own name. A row may leave out leading underscores."""
    fields = held.fields if held else ()
    exact = (each for each in fields if field_name(each[0]) == name)
    return next(exact, None) or next((each for each in fields if _bare(each[0]) == name), None)


class Editor:
    """`made` is how a row builds a value, and `held` what that gives, as far as is known."""

    def __init__(self, language: Language, function: Function) -> None:
        self.language, self.function = language, function
        self._forms = language.plain
        self._writer = PlainWriter(language)

    def is_plain(self, text: str, declared: Type) -> bool:
        """Whether the text is better read as a plain value than refused as source text."""
        written, types = Written.of(text), declared.candidates
        is_held = any(self._forms.is_wrapper(each) or each.kind == "enum" for each in types)
        has_form = any(self._forms.source(each, self._number(text, each)) for each in types)
        return bool(written.cls or written.kinds or has_form or (is_held and written.looks_plain))

    @staticmethod
    def _number(text: str, type: Type) -> str:
        """`5,000` and `¥5000` as `5000`, also for a decimal."""
        number = tidied(
            text, [replace(type, kind="float")] if type.kind != "int" else [type], False
        )
        return number if NUMBER.fullmatch(number) else text

    def _scalar(self, text: str, like: Datum | None, declared: Type) -> Datum:
        """A value with no parts. It keeps the type of the one that it is `like`, if it can."""
        parse = partial(self.language.parse_typed, self.function)
        own = [like.type.plain] if like and like.type.kind not in ("none", "default", "any") else []
        for each in (*own, *declared.candidates):
            member = text.rpartition(".")[2]
            if each.kind == "enum" and each.cls and member in each.cls.members:
                return Datum(each, member)
            if each.kind != "str" and (
                source := self._forms.source(each, self._number(text, each))
            ):
                with suppress(InputError):
                    return parse(ANY if each.kind == "code" else each, source)
        if _MOCK.fullmatch(text):  # and not that text
            return parse(declared, text)
        types = [*own, *declared.candidates] if declared is ANY else declared.candidates
        return read_cell(self.language, partial(parse, declared), text, types, declared.is_guess)

    def unmet(self, written: Written, held: Datum, declared: Type) -> Iterator[list[str]]:
        """The path of each part that does not hold what is written."""
        shown = self._writer.text(held, True)
        if written.text == shown or held.type is ANY or not (written.text or written.fields):
            return
        if self._forms.is_wrapper(held.type) and held.items:
            yield from self.unmet(written, held.items[0], self._wrapped(declared, held)[1])
        elif written.cls is not None:
            if not self._forms.is_record(held) or written.cls not in ("", class_name(held.type)):
                yield []
                return
            for name, part in written.fields.items():
                found = held_field(held, name)
                inner = (
                    self.unmet(part, found[1], field_type(held.type, found[0])) if found else [[]]
                )
                yield from ([name, *path] for path in inner)
        elif written.kinds:
            yield from [[]] * (not self._holds_items(written, held, declared))
        elif not same_scalar(written.text, shown):
            try:
                made = self._scalar(written.text, held, declared)
                built = as_built(self.language, made) if self._forms.is_record(held) else None
                value = self._writer.text(built or made, True)
            except InputError:
                value = ""
            yield from [[]] * (value != shown and not same_scalar(value, shown))

    def _holds_items(self, written: Written, held: Datum, declared: Type) -> bool:
        if held.type.kind not in written.kinds or len(held.items) != len(written.items):
            return False
        type, width = self._collection(written, held, declared), 1 + (held.type.kind == "dict")

        def agree(ours: int, theirs: int) -> bool:
            pairs = ((written.items[ours + at], held.items[theirs + at], at) for at in range(width))
            return not any(
                True
                for it, own, at in pairs
                for _ in self.unmet(it, own, _item_type(type, ours + at))
            )

        starts = range(0, len(held.items), width)
        if held.type.kind in ("set", "dict"):
            return all(any(agree(at, other) for other in (at, *starts)) for at in starts)
        return all(agree(at, at) for at in starts)

    def _wrapped(self, declared: Type, like: Datum | None) -> tuple[Datum | None, Type]:
        """A wrapper that takes one item, and the type of that item."""
        for each in declared.candidates:
            for factory in each.cls.factories if each.cls and self._forms.is_wrapper(each) else ():
                if len(factory.parameters) == 1:
                    return Datum(each, factory=factory), factory.parameters[0].type
        is_full = like is not None and self._forms.is_wrapper(like.type) and like.items
        return (like if is_full else None), ANY

    @staticmethod
    def _collection(written: Written, like: Datum | None, declared: Type) -> Type:
        types = [each for each in declared.candidates if each.kind in written.kinds]
        if like and like.type.kind in written.kinds:
            return replace(like.type, args=types[0].args) if types else like.type
        # A constructor may take any collection, and keep it as a set.
        types = types or [
            it for it in declared.candidates if it.kind == "list" and "set" in written.kinds
        ]
        return types[0].plain if types else ANY

    def edited(
        self, written: Written, made: Datum | None, held: Datum | None, declared: Type
    ) -> Datum:
        """A field that nothing in `made` can set is passed over: see `unmet`."""
        like = held or made
        if made and like and next(self.unmet(written, like, declared), None) is None:
            return made
        wrapper, inner = self._wrapped(declared, made)
        is_absent = wrapper and (
            written.text == "null" or self._forms.source(wrapper.type, written.text)
        )
        if wrapper and not is_absent:
            own = [it.items[0] if it and it.items else None for it in (made, held)]
            return replace(wrapper, items=(self.edited(written, own[0], own[1], inner),))
        if written.cls is not None:
            return self._object(written, made, held, declared)
        for each in (made, held) if written.kinds else ():
            if (type := self._collection(written, each, declared)) is not ANY:
                return self._items(written, type, made, held)
        return self._scalar(written.text, like, declared)

    def _items(self, written: Written, type: Type, made: Datum | None, held: Datum | None) -> Datum:
        """A further item starts as a copy of the last."""
        old = made.items if made and made.type.kind == type.kind else ()
        width = 1 + (type.kind == "dict")
        known = held.items if held and len(held.items) == len(old) and type.kind != "set" else ()
        items = []
        for at, each in enumerate(written.items):
            own = at if at < len(old) else len(old) - width + at % width
            before = (old[own] if old else None), (known[own] if known else None)
            items.append(self.edited(each, *before, _item_type(type, at)))
        return Datum(type, items=tuple(items))

    def new_object(self, written: Written, declared: Type) -> Datum:
        """The simplest, from the factory that takes the most of the fields written."""
        wanted = set(map(_bare, written.fields))
        ways = [
            (each, factory)
            for each in declared.candidates
            if each.kind == "object" and each.cls and written.cls in ("", class_name(each))
            for factory in each.cls.factories
        ]
        ways.sort(key=lambda way: -len(wanted & {_bare(it.name) for it in way[1].parameters}))
        for type, factory in ways:
            with suppress(NoValue):
                return made_by(type, factory, 0)
        what = written.cls or f"object with a field {next(iter(written.fields), '')!r}"
        raise InputError(f"no {what} can be built here: write the value as source code")

    def _object(
        self, written: Written, made: Datum | None, held: Datum | None, declared: Type
    ) -> Datum:
        if not (made and made.factory and written.cls in ("", class_name(made.type))):
            made, held = self.new_object(written, declared), None
        for name, part in written.fields.items():
            assert made.factory is not None
            key, own = held_field(held, name) or (name, None)
            if own and next(self.unmet(part, own, field_type(made.type, key)), None) is None:
                continue
            factory, items = made.factory, list[Datum | None](made.items)
            names = [_bare(each.name) for each in factory.parameters]
            if _bare(name) in names:
                at = names.index(_bare(name))
            elif setting := self._forms.with_field(made, key):
                factory, at = setting
                items.insert(at, None)
            else:
                continue
            try:
                items[at] = self.edited(part, items[at], own, factory.parameters[at].type)
            except InputError as error:
                raise InputError(f"{name}: {error.message}") from None
            made = replace(made, factory=factory, items=tuple(filter(None, items)))
        return made


def _item_type(collection: Type, at: int) -> Type:
    args: Sequence[Type] = collection.args
    return args[at % len(args)] if args else ANY
