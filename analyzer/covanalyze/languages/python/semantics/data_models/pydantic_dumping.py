"""`model_dump`."""

from collections.abc import Collection
from typing import NamedTuple

from covanalyze.languages.python import library
from covanalyze.languages.python.library.comparing import is_true
from covanalyze.languages.python.library.kinds import class_of, fixed
from covanalyze.languages.python.semantics import instances, objects
from covanalyze.languages.python.semantics.data_models import shapes
from covanalyze.languages.python.semantics.data_models.base import Keywords, hidden, model_of
from covanalyze.languages.python.semantics.data_models.declarations import (
    decorated,
    flag,
    keywords_of,
    name_in,
)
from covanalyze.languages.python.semantics.data_models.limits import give_up, holds, insist
from covanalyze.languages.python.semantics.data_models.pydantic_fields import Validated
from covanalyze.languages.python.semantics.data_models.pydantic_validation import SECRET, URL
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Entry, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import NULL, UNBOUND, Ref, Tuple, Value

_SWITCHES = ("by_alias", "exclude_none", "exclude_unset")
_WHAT = "model_dump()"


def set_mark(name: str) -> str:
    """The hidden field that says whether the field is in `model_fields_set`."""
    return f"{name} is set"


def is_set(m: Machine, instance: Ref, name: str) -> BoolTerm:
    mark = m.field(hidden(m, instance), set_mark(name))
    insist(m, mark is not UNBOUND, _WHAT)
    return is_true(m, mark)


class _Dump(NamedTuple):
    by_alias: bool
    exclude_none: bool
    exclude_unset: bool
    as_json: bool

    def model(
        self,
        m: Machine,
        instance: Value,
        include: Collection[str] | None = None,
        exclude: Collection[str] = (),
    ) -> Value:
        model = model_of(instance)
        if not isinstance(model, Validated) or not isinstance(instance, Ref) or not model.dumps:
            give_up(m, _WHAT)
        computed = []
        for method, decorator in decorated(model.cls):
            name = name_in("pydantic", decorator)
            if name == "computed_field":
                aliased = self.by_alias and model.config["alias_generator"]
                insist(m, not (keywords_of(decorator) or aliased), _WHAT)
                computed.append(method.simple_name)
            insist(m, not name.endswith("serializer"), _WHAT)
        entries = []
        for name in (*model.fields, *computed):
            field = model.fields.get(name)
            is_wanted = (include is None or name in include) and name not in exclude
            if not is_wanted or (field and flag(field.options.get("exclude"))):
                continue
            value = objects.get_attribute(m, instance, name)
            present = terms.and_(
                is_set(m, instance, name) if field and self.exclude_unset else True,
                holds(m, "is not", value, NULL) if self.exclude_none else True,
            )
            key = model.alias(field, "serialization_alias") if field and self.by_alias else name
            dumped = self._where(m, present, model.shapes.get(name, shapes.UNKNOWN), value)
            entries.append(Entry(present, library.constant(key), dumped))
        return m.allocate(library.DICT, Entries(entries))

    def _where(self, m: Machine, exists: BoolTerm, shape: shapes.Shape, value: Value) -> Value:
        return m.branch(
            exists, lambda: m.split(value, lambda one: self._one(m, shape, one)), lambda: value
        )

    def _one(self, m: Machine, shape: shapes.Shape, value: Value) -> Value:
        real, cls = class_of(value), instances.class_of(value)
        if cls and cls.is_enum:
            return (
                self._where(m, True, shapes.ANY, objects.get_attribute(m, value, "value"))
                if self.as_json
                else value
            )
        if cls:  # an instance of a subclass is dumped with the declared class's fields only
            insist(m, any(each.cls is cls or each.kind == "any" for each in shape.options), _WHAT)
            return self.model(m, value)
        own = next((it for it in shape.options if real and it.kind == real.__name__), None)
        inner = own.args[-1] if own and not own.limits.get("fixed") else shape
        if real in (list, tuple):
            items = library.draining.drain(m, value)
            slots = [self._where(m, exists, inner, each) for exists, each in lists.present(items)]
            items = Items(items.length, slots)
            is_tuple = real is tuple and not self.as_json
            return Tuple(items, value.type) if is_tuple else m.allocate(library.LIST, items)
        if real is dict and isinstance(value, Ref):
            held = m.read(value, Entries).entries
            insist(m, all(class_of(each.key) is str for each in held), _WHAT)
            entries = [Entry(on, key, self._where(m, on, inner, each)) for on, key, each in held]
            return m.allocate(library.DICT, Entries(entries))
        if real in (type(None), bool, int, str):
            return value
        is_kept = value.type.name in (SECRET, URL)
        is_kept |= real is not None and not isinstance(value, Ref | Tuple)
        insist(m, is_kept and not self.as_json, _WHAT)
        return value


def _names(m: Machine, given: Value) -> Collection[str] | None:
    if given is NULL:
        return None
    insist(m, class_of(given) in (set, frozenset, list), _WHAT)
    names: Collection[str] = library.bridge.lower(m, given, unordered=True)
    return names


def dump(m: Machine, instance: Value, args: object, keywords: Keywords) -> Value:
    insist(m, not args and keywords.keys() <= {*_SWITCHES, "exclude", "include", "mode"}, _WHAT)
    by_alias, exclude_none, exclude_unset = (
        name in keywords and fixed(keywords[name], bool) for name in _SWITCHES
    )
    as_json = "mode" in keywords and fixed(keywords["mode"], str) == "json"
    include, exclude = (_names(m, keywords.get(name, NULL)) for name in ("include", "exclude"))
    how = _Dump(by_alias, exclude_none, exclude_unset, as_json)
    return how.model(m, instance, include, exclude or ())
