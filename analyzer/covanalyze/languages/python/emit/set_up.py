"""An object on which set-up calls have been made, as Python source."""

import builtins
import keyword
from collections.abc import Iterator, Sequence
from typing import Protocol

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Parameter
from covanalyze.languages.python.inputs.receivers import Prepared, PublicMethod
from covanalyze.languages.python.program.functions import Def


class _Unparser(Protocol):
    def unparse(self, datum: Datum, path: str = "") -> str: ...

    def arguments(
        self,
        parameters: Sequence[Parameter],
        data: Sequence[Datum],
        texts: Sequence[str],
        positional_only: int,
    ) -> list[str]: ...


def _steps(out: _Unparser, datum: Datum, path: str) -> Iterator[tuple[PublicMethod, str]]:
    """Each method with the text of its arguments."""
    factory = datum.factory
    assert isinstance(factory, Prepared)
    for step, where in factory.slices():
        items = datum.items[where]
        texts = [
            each.default_text
            if item.type.kind == "default"
            else out.unparse(item, f"{path}.{each.name}")
            for each, item in zip(factory.parameters[where], items, strict=True)
        ]
        only = step.function.positional_only - 1
        yield step, ", ".join(out.arguments(step.parameters[1:], items, texts, only))


def expression(out: _Unparser, datum: Datum, path: str, made: str, name: str) -> str:
    """`(game := Game(), game.move(0, 0))[0]`, for a report. `made` is the constructor's call."""
    assert isinstance(datum.factory, Prepared)
    taken = datum.factory.first.cls.module.scope.variables
    while name in taken or keyword.iskeyword(name) or hasattr(builtins, name):
        name += "_"
    calls = (
        f'setattr({name}, "{step.name}", {text})'
        if step.is_setter
        else f"{name}.{step.name}({text})"
        for step, text in _steps(out, datum, path)
    )
    return f"({', '.join([f'{name} := {made}', *calls])})[0]"


def statements(out: _Unparser, datum: Datum, path: str, name: str) -> list[str]:
    """The calls on the variable `name`, for a test."""
    return [
        f"{name}.{step.name} = {text}" if step.is_setter else f"{name}.{step.name}({text})"
        for step, text in _steps(out, datum, path)
    ]


def callees(arguments: Sequence[Datum]) -> list[Def]:
    """The functions that the set-up calls on these arguments may run."""
    factories = [each.factory for each in arguments if isinstance(each.factory, Prepared)]
    return [callee for each in factories for step in each.steps for callee in step.callees]
