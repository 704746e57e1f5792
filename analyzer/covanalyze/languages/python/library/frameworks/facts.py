"""The tables in which a framework's file states its facts. All names are dotted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Unmodelled, Value

Arguments: TypeAlias = Mapping[str, Value]
Fields: TypeAlias = Callable[[Machine, Arguments], Arguments]


@dataclass(frozen=True)
class ClassFacts:
    """An exception or a response, which tests use for real.

    `parameters` are those of its constructor. `fields` turns the arguments that a call gave into
    the fields that a test checks, and may raise `Unmodelled`. A field named `json:body` is what the
    attribute `body` holds as JSON, and `header:location` is a header. A stub that raises the
    exception makes it with the arguments in `example`, or else by the class method in `made_by`.
    """

    name: str
    bases: Sequence[str]
    parameters: Sequence[str] = ()
    fields: Fields = lambda m, given: {}
    example: Sequence[int | str] = ()
    made_by: str = ""
    # Whether it has a constructor and a text of its own, of which nothing is known.
    is_custom: bool = False


CLASSES: dict[str, ClassFacts] = {}
# Exceptions that a base class gives each subclass, by their simple name, with what they extend.
NESTED_EXCEPTIONS: dict[str, str] = {}
# Constants, and functions whose models are `LibraryClosure`s.
VALUES: dict[str, Value] = {}
# Functions that only raise: for each, the class and the arguments of the exception, given its own.
RAISING: dict[str, Callable[[Sequence[Value], Arguments], tuple[str, Arguments]]] = {}
# For each package: a pattern for the paths of the stubs that stand for calls which never return.
ENDING: dict[str, str] = {"argparse": r"(.*[._])?parser[.](error|exit)"}
# Functions that read the clock, and give an aware datetime.
CLOCKS: set[str] = set()
# Names that declare data classes. Neither they nor what they add to a class reach outside.
DECLARING: set[str] = {"attrs.Factory", "attrs.define", "attrs.field"}
# Names that build a description of something, such as a query, and do nothing else.
EXPRESSIONS: set[str] = set()
# What the parts of an expression with these names take. The library refuses anything else.
OPERANDS: dict[str, Literal["expressions", "collection", "number", "text"]] = {}
# Decorators that register a function and give it back as it is. A method is named with its class.
REGISTERING: set[str] = set()
# Defaults that tell the framework where a parameter comes from, such as `Query(20)`. True if the
# first argument is then the real default.
MARKERS: dict[str, bool] = {}


def define(facts: ClassFacts, *aliases: str) -> None:
    CLASSES.update(dict.fromkeys([facts.name, *aliases], facts))


def hierarchy(module: str, below: Mapping[str, str], *aliases: str) -> None:
    """Exceptions of which only the bases are known: `below` has the subclasses of each class.

    `aliases` are other modules that export them.
    """
    own = {name for listed in below.values() for name in listed.split()}
    for name in sorted(own):
        bases = (base for base, listed in below.items() if name in listed.split())
        dotted = [f"{module}.{base}" if base in own else base for base in bases]
        known = ClassFacts(f"{module}.{name}", dotted, is_custom=True)
        define(known, *(f"{each}.{name}" for each in aliases))


def bound(parameters: Sequence[str], args: Sequence[Value], keywords: Arguments) -> Arguments:
    """A call's arguments by name. Parameters after a "*" are given only by name."""
    given = dict(zip(parameters, args, strict=False))
    if (
        len(args) > len(parameters)
        or "*" in given
        or not keywords.keys() <= set(parameters) - given.keys()
    ):
        raise Unmodelled("arguments that the framework may not take")
    return {**given, **keywords}


def is_module(dotted: str) -> bool:
    """Whether any fact is about a name directly inside this."""
    tables = CLASSES, VALUES, RAISING, EXPRESSIONS, MARKERS
    return any(name.rpartition(".")[0] == dotted for table in tables for name in table)


def registering(owner: str, members: str) -> None:
    REGISTERING.update(f"{owner}.{each}" for each in members.split())
