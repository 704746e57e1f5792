"""Running a row of a table, whose givens are text. Which it needs shows only as it runs."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Set
from dataclasses import replace

from covanalyze.ir.data import Datum, Given, Inputs
from covanalyze.ir.program import Global
from covanalyze.ir.types import NONE, Type
from covanalyze.suite.design.givens import implies, is_command, is_entered
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.concrete import Run
from covanalyze.symbolic.modes.loading import RowSupplier
from covanalyze.symbolic.modes.simplest import simplest
from covanalyze.symbolic.outside import STUB_RESULTS
from covanalyze.symbolic.values import Value

# Whatever the code does with a table's mock, it stays one.
_MOCK = Datum(Type("mock", "Mock", fixed=True))


def _numbered(stub: str, call: int) -> str:
    return f"{stub}()" + (f" #{call + 1}" if call else "")


def stub_called(given: Given) -> str | None:
    """For the result of a call: the name of what is called."""
    key = ", ".join(json.dumps(each, ensure_ascii=False) for each in given.key)
    ending = f"({key})" if key else _numbered("", given.call)
    is_call = given.kind == "stub" and given.name.endswith(ending)
    return given.name.removesuffix(ending) if is_call else None


class TableSupplier(RowSupplier):
    """Gives one run what the table has, and what `suite/design/givens.py` leaves out of a table.

    `read` makes a datum of a cell. The names in `patched` hold mocks, though no cell says so.
    """

    def __init__(
        self,
        inputs: Inputs,
        cells: Mapping[str, str],
        read: Callable[[Given, str], Datum],
        patched: Set[str],
        is_open: bool,
    ) -> None:
        super().__init__(dict(inputs.given), is_open)
        self._cells, self._read, self._patched = cells, read, patched
        self._calls: Counter[str] = Counter()
        # The names, as the run has them, of all that the table had an answer for.
        self.answered: set[str] = set()

    def stubs(self, name: str) -> bool:
        return name in self._cells or name in self._patched or super().stubs(name)

    def given(self, m: Machine, given: Given) -> Value:
        asked = given.name
        given, cell = self._in_table(given)
        if cell is not None:
            self.answered |= {asked, cell}
        if given not in self.offered and (datum := self._datum(given, cell)):
            self.offered[given] = datum
        return super().given(m, given)

    def _in_table(self, given: Given) -> tuple[Given, str | None]:
        """The given as the table has it, and the name of its cell."""
        stub = stub_called(given)
        if stub is None or (given.key and given.name in self._cells):
            # A global's label may start with its module's name, which a table can do without.
            names = [given.name, *([given.target.name] if isinstance(given.target, Global) else [])]
            return given, next((name for name in names if name in self._cells), None)
        # A table may list results in turn, whatever the keys: `os.getenv()`, `os.getenv() #2`.
        call = max(min(self._calls[stub], STUB_RESULTS - 1), given.call)
        earlier = (_numbered(stub, each) for each in reversed(range(call + 1)))
        cell = next((name for name in earlier if name in self._cells), None)
        if cell is None:
            return given, None
        if given.key or self._calls[stub]:
            self._calls[stub] = call + 1
        name = _numbered(stub, call)
        if name != cell and is_command(given) and given.type == NONE:
            cell = None
        return replace(given, name=name, call=call, key=()), cell

    def _datum(self, given: Given, cell: str | None) -> Datum | None:
        if cell is not None:
            return self._read(given, self._cells[cell])
        if given.name in self._patched or implies(self._cells, given.name):
            return _MOCK
        if is_entered(given):
            return simplest(given.type)
        return Datum(NONE) if is_command(given) and NONE in given.type.candidates else None


def _more_patches(run: Run, supplier: TableSupplier, cells: Mapping[str, str]) -> set[str]:
    """The names that must hold mocks for the table's givens to be used."""
    mocks = (given.name for given, datum in run.inputs.given if datum.type.kind == "mock")
    found = {name for name in mocks if implies(supplier.answered, name)}
    unused = cells.keys() - supplier.answered
    real = {*run.followed, *run.findings.patchable.values(), *run.findings.to_stub}
    for cell in unused:
        # The least that will do: `orders.fetch` rather than all of `orders`.
        holders = [name for name in real if implies([cell], name)]
        called = [name for name in holders if cell.startswith(f"{name}(")]
        found |= set(called or sorted(holders, key=len)[-1:])
    return found


def replay(
    run: Callable[[RowSupplier], Run],
    inputs: Inputs,
    cells: Mapping[str, str],
    read: Callable[[Given, str], Datum],
) -> Run:
    """Runs that make up what the table lacks find what it patches. The last makes nothing up."""
    patched: set[str] = set()
    while cells:
        supplier = TableSupplier(inputs, cells, read, patched, is_open=True)
        more = _more_patches(run(supplier), supplier, cells) - patched
        if not more:
            break
        patched |= more
    return run(TableSupplier(inputs, cells, read, patched, is_open=False))
