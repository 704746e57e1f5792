"""A model: parameters, their values, and the rules on combining them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from fractions import Fraction
from functools import cached_property

from covanalyze.base.errors import InputError
from covanalyze.base.notices import Notice
from covanalyze.pairwise.formulas import Formula, Number, plainest

MAX_PARAMETERS = 1_000
MAX_VALUES = 10_000  # of one parameter
UNDETERMINED = "?"  # stands for a result that the rules leave open

_NUMBER = re.compile(r"[+-]?([0-9]{1,99}(\.[0-9]{0,99})?|\.[0-9]{1,99})([eE][+-]?[0-9]{1,3})?")
_HEXADECIMAL = re.compile(r"[+-]?0[xX][0-9a-fA-F]{1,99}")


def as_number(text: str) -> Number | None:
    """Exactly, so that 0.1 + 0.2 = 0.3 holds in a rule."""
    if _HEXADECIMAL.fullmatch(text):
        return int(text, 16)
    return plainest(Fraction(text)) if _NUMBER.fullmatch(text) else None


def suggestion(name: str, known: Iterable[str]) -> str:
    """Words to end a message with, if `name` looks like a slip for a known one."""
    by_lower = {each.lower(): each for each in known}
    near = get_close_matches(name.lower(), by_lower, n=1)
    return f"; did you mean {by_lower[near[0]]!r}?" if near else ""


class UnknownParameter(InputError):
    """A rule or a sub-model names a parameter that the model lacks."""


@dataclass(frozen=True, slots=True)
class Dialect:
    """What PICT's flags /d, /a, /n and /c set, and whether to follow PICT to the letter."""

    value_separator: str = ","
    alias_separator: str = "|"
    negative_prefix: str = "~"
    case_sensitive: bool = False
    # Accept only what PICT does, and pass over what it passes over, such as a rule that names an
    # unknown parameter. Otherwise that is an error, and our additions to the language are allowed.
    strict: bool = False

    def key(self, text: str) -> str:
        """What names and values are compared by."""
        text = unicodedata.normalize("NFC", text)
        return text if self.case_sensitive else text.lower()


@dataclass(frozen=True, slots=True)
class ParameterValue:
    """Rules see only the first name. No name includes the negative prefix."""

    names: tuple[str, ...]
    negative: bool = False
    weight: int = 1


@dataclass(frozen=True)
class Parameter:
    name: str
    values: tuple[ParameterValue, ...]
    order: int | None = None
    # PICT's `$Name`: an expected result, which the rules derive and which is not combined.
    result: bool = False

    @cached_property
    def numbers(self) -> tuple[Number, ...] | None:
        """The values, if all of them are numbers."""
        numbers = [as_number(value.names[0]) for value in self.values]
        return None if None in numbers else tuple(n for n in numbers if n is not None)


@dataclass(frozen=True, slots=True)
class SubModel:
    columns: tuple[int, ...]  # ascending
    order: int | None


@dataclass(frozen=True, slots=True)
class Rule:
    line: int
    text: str
    formula: Formula


@dataclass(slots=True)
class Model:
    """A column is a parameter's place in `parameters`; a row holds places in their `values`."""

    file: str
    dialect: Dialect = field(default_factory=Dialect)
    parameters: list[Parameter] = field(default_factory=list)
    submodels: list[SubModel] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    _columns: dict[str, int] = field(default_factory=dict)

    @property
    def sizes(self) -> list[int]:
        return [len(parameter.values) for parameter in self.parameters]

    @property
    def inputs(self) -> list[int]:
        """The columns that are combined."""
        return [column for column, each in enumerate(self.parameters) if not each.result]

    @property
    def negatives(self) -> list[tuple[int, int]]:
        """The (column, value) of each negative value."""
        return [
            (column, place)
            for column, parameter in enumerate(self.parameters)
            for place, value in enumerate(parameter.values)
            if value.negative
        ]

    @property
    def bundled(self) -> set[int]:
        """The columns that are in a sub-model."""
        return {column for submodel in self.submodels for column in submodel.columns}

    def orders(self, general: int) -> list[int]:
        """Each parameter's order, or 0. Beside sub-models, PICT heeds no parameter's own."""
        heeded = not (self.dialect.strict and self.submodels)
        return [0 if p.result else (heeded and p.order) or general for p in self.parameters]

    def add(self, parameter: Parameter, line: int | None, column: int | None = None) -> None:
        self.refuse_past_parameters(len(self.parameters) + 1, line)
        if self.find(parameter.name) is not None:
            problem = f"the parameter {parameter.name!r} is defined twice"
        elif not parameter.values:
            problem = f"the parameter {parameter.name!r} has no values"
        elif len(parameter.values) > MAX_VALUES:
            problem = f"{parameter.name!r} has more than the limit of {MAX_VALUES:,} values"
        elif parameter.result and any(value.negative for value in parameter.values):
            problem = f"{parameter.name!r} is a result, which cannot have a negative value"
        elif self.dialect.strict and all(value.negative for value in parameter.values):
            problem = f"the parameter {parameter.name!r} has only negative values"
        else:
            self._columns[self.dialect.key(parameter.name)] = len(self.parameters)
            self.parameters.append(parameter)
            return
        raise InputError(problem, self.file, line, column)

    def refuse_past_parameters(self, count: int, line: int | None) -> None:
        if count > MAX_PARAMETERS:
            message = f"more than the limit of {MAX_PARAMETERS:,} parameters"
            raise InputError(message, self.file, line)

    def find(self, name: str) -> int | None:
        return self._columns.get(self.dialect.key(name.strip()))

    def require(self, name: str, line: int | None, column: int | None) -> int:
        found = self.find(name)
        if found is None:
            hint = suggestion(name, (parameter.name for parameter in self.parameters))
            message = f"unknown parameter {name.strip()!r}{hint}"
            raise UnknownParameter(message, self.file, line, column)
        return found

    @contextmanager
    def skipping_unknown(self, what: str) -> Iterator[None]:
        """In the strict dialect, an unknown parameter only ends the block, with a warning."""
        try:
            yield
        except UnknownParameter as error:
            if not self.dialect.strict:
                raise
            self.warn(f"this {what} is left out: {error.message}", error.line, error.column)

    def label(self, column: int, place: int, turn: int = 0) -> str:
        """The value as it is printed, under the alias whose turn it is."""
        value = self.parameters[column].values[place]
        return self.dialect.negative_prefix * value.negative + value.names[turn % len(value.names)]

    def warn(self, message: str, line: int | None = None, column: int | None = None) -> None:
        self.warnings.append(str(InputError(message, self.file, line, column)))
