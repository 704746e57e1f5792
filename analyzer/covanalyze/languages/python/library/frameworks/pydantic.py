"""Pydantic. For its models, see `semantics/data_models/`."""

from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.library.frameworks.facts import ClassFacts
from covanalyze.languages.python.syntax.words import words

facts.define(
    ClassFacts(
        "pydantic.ValidationError",
        ["ValueError"],
        made_by='from_exception_data("Model", [])',
        is_custom=True,
    ),
    "pydantic_core.ValidationError",
)
facts.DECLARING |= {
    f"pydantic.{name}"
    for name in words(
        "BaseModel ConfigDict Field PrivateAttr computed_field field_serializer "
        "field_validator model_validator"
    )
}
