"""The dictionaries that rows pass for a `TypedDict`."""

import ast
from dataclasses import replace

from covanalyze.ir.types import Type, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs import library_factories
from covanalyze.languages.python.library import STR
from covanalyze.languages.python.program.classes import UserClass


def is_typed_dict(cls: UserClass) -> bool:
    return "typing.TypedDict" in cls.outside_bases


def of_class(cls: UserClass) -> Type:
    keys = {name: cls.field_type(name) for name in cls.declared_fields}
    whole = library_factories.dict_with_keys(cls.name, keys)
    partial = any(each.arg == "total" for each in cls.node.keywords)
    partial |= "NotRequired" in ast.unparse(cls.node)
    held = guess(*dict.fromkeys(each for of in keys.values() for each in of.candidates))
    some = [library.dict_of(replace(STR, only=tuple(keys)), held)] if partial and keys else []
    return guess(whole, *some)
