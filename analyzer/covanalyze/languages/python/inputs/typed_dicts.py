"""The dictionaries that rows pass for a `TypedDict`."""

from dataclasses import replace

from covanalyze.ir.types import Type, guess
from covanalyze.languages.python.inputs import library_factories
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.semantics.data_models.typed_dicts import TypedDictClass

_MOST_OPTIONAL = 6


def is_typed_dict(cls: UserClass) -> bool:
    return isinstance(cls.data_model, TypedDictClass)


def of_class(cls: UserClass) -> Type:
    """With the required keys, with all keys, and with one of the others present or missing."""
    assert isinstance(cls.data_model, TypedDictClass)
    every, required = [*cls.data_model.fields], cls.data_model.required
    optional = [name for name in every if name not in required][:_MOST_OPTIONAL]
    choices = [required, every]
    choices += [[it for it in every if it in required or it == name] for name in optional]
    choices += [[it for it in every if it != name] for name in optional]
    made = (
        library_factories.dict_with_keys(cls.name, {name: cls.field_type(name) for name in keys})
        for keys in dict.fromkeys(map(tuple, choices))
    )
    return replace(guess(*made), name=cls.name)
