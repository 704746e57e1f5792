"""Python's values as a specification writes them. Most are plain as they are."""

import re
from collections.abc import Sequence

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function
from covanalyze.ir.types import Type
from covanalyze.languages.common.plain import NUMBER, Moment
from covanalyze.languages.language import SetUpStep
from covanalyze.languages.python.inputs.receivers import Prepared

_DECIMAL = re.compile(r'(?:\w+\.)?Decimal\("(-?\d+(?:\.\d+)?)"\)')
_MOMENT = re.compile(r"(?:\w+\.)?(date|datetime|time)\((\d+(?:, \d+){0,5})\)")


class PythonForms:
    def text(self, source: str) -> str:
        if number := _DECIMAL.fullmatch(source):
            return number[1]
        found = _MOMENT.fullmatch(source)
        parts = tuple(map(int, found[2].split(","))) if found else ()
        if found and found[1] == "time" and len(parts) <= 3:
            return Moment(time=parts).text
        if found and found[1] != "time" and len(parts) >= 3:
            return Moment(parts[:3], parts[3:] or (0,) * (found[1] == "datetime")).text
        return source

    def source(self, type: Type, text: str) -> str | None:
        if type.name == "decimal.Decimal" and NUMBER.fullmatch(text):
            return f'decimal.Decimal("{text}")'
        if not (moment := Moment.read(text)):
            return None
        fits = {
            "datetime.date": not moment.time,
            "datetime.datetime": bool(moment.date),
            "datetime.time": not moment.date,
        }
        return f"{type.name}({moment.numbers})" if fits.get(type.name) else None

    def path(self, text: str) -> str:
        return text

    def is_record(self, datum: Datum) -> bool:
        return (
            datum.type.kind == "object" and not datum.factory and "$value" not in dict(datum.fields)
        )

    def is_wrapper(self, type: Type) -> bool:
        return False

    def set_up_steps(self, made: Datum) -> Sequence[SetUpStep]:
        steps = made.factory.slices() if isinstance(made.factory, Prepared) else ()
        return [SetUpStep(step.name, made.items[at]) for step, at in steps if not step.is_setter]

    def with_field(self, made: Datum, name: str) -> tuple[Function, int] | None:
        return None
