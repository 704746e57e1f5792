"""Pydantic. For its models, see `semantics/data_models/`."""

from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.library.frameworks.facts import ClassFacts

facts.define(
    ClassFacts(
        "pydantic.ValidationError",
        ["ValueError"],
        made_by='from_exception_data("Model", [])',
        is_custom=True,
    ),
    "pydantic_core.ValidationError",
)
