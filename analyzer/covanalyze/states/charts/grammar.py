"""The parsers of the grammars that state machines are written in."""

from functools import cache
from importlib.resources import files

from lark import Lark


@cache
def parser(name: str, *starts: str) -> Lark:
    text = files("covanalyze.states.charts").joinpath(f"{name}.lark").read_text("utf-8")
    return Lark(text, parser="lalr", start=list(starts or ["start"]))
