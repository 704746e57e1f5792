"""Test design from source code and models. Only the names here are public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from covanalyze.api import Analysis, analyze, design_states
    from covanalyze.base.errors import InputError
    from covanalyze.pairwise.parametrize import pairwise_rows

__all__ = ["Analysis", "InputError", "analyze", "design_states", "pairwise_rows"]

# Importing the package loads none of these, so that the command starts quickly.
_HOMES = {"InputError": "base.errors", "pairwise_rows": "pairwise.parametrize"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return list(__all__)
