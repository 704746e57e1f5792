"""Running a row of a table, whose givens are text. Which it needs shows only as it runs."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Set
from dataclasses import replace
from functools import partial

from covanalyze.ir.data import Datum, Given, Inputs
from covanalyze.ir.program import Global
from covanalyze.ir.types import NONE
from covanalyze.suite.audit import numbered_paths
from covanalyze.suite.audit.slots import Slot
from covanalyze.suite.design.givens import implies, is_entered
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.concrete import Run
from covanalyze.symbolic.modes.loading import RowSupplier
from covanalyze.symbolic.modes.simplest import simplest
from covanalyze.symbolic.outside import STUB_RESULTS, stub_called
from covanalyze.symbolic.refinement import PLAIN_MOCK
from covanalyze.symbolic.values import Value

# Whatever the code does with a table's mock, it stays one.
_MOCK = Datum(PLAIN_MOCK)
# The parameter types in `out.write[byte[], int]()`, which tell an overload from the others.
_OVERLOAD = re.compile(r"\[(?:[^\W\d][\w$.]*+(?:\[\])*(?:, )?)*\](?=\()")


def _numbered(stub: str, call: int) -> str:
    return f"{stub}()" + (f" #{call + 1}" if call else "")


class TableSupplier(RowSupplier):
    """Gives one run what the table has, and what `suite/design/givens.py` leaves out of a table.

    `read` makes a datum of a cell. The names in `patched` are stubbed, real or not.
    """

    def __init__(
        self,
        inputs: Inputs,
        cells: Mapping[str, Slot],
        read: Callable[[Given, Slot], Datum],
        patched: Set[str],
        is_open: bool,
    ) -> None:
        super().__init__(dict(inputs.given), is_open)
        self._cells, self._read, self._patched = cells, read, patched
        self._calls: Counter[str] = Counter()
        # The names, as the run has them, of all that the table had an answer for.
        self.answered: set[str] = set()

    def stubs(self, name: str) -> bool:
        is_call = "(" in name and not {name, _OVERLOAD.sub("", name)}.isdisjoint(self._cells)
        return is_call or name in self._patched or super().stubs(name)

    def given(self, m: Machine, given: Given) -> Value:
        asked = given.name
        given, cell = self._in_table(given)
        if cell is not None:
            self.answered |= {asked, cell}
        if given not in self.offered and (datum := self._datum(m, given, cell)):
            self.offered[given] = datum
            if paths := numbered_paths.renaming(datum, given.name, self._cells):
                cells = self._cells.items()
                self._cells = {numbered_paths.renamed(name, paths): it for name, it in cells}
        return super().given(m, given)

    def _in_table(self, given: Given) -> tuple[Given, str | None]:
        """The given as the table has it, and the name of its cell."""
        stub = stub_called(given)
        if stub is None or (given.key and given.name in self._cells):
            # A global's label may start with its module's name, which a table can do without.
            names = [given.name, *([given.target.name] if isinstance(given.target, Global) else [])]
            return given, next((name for name in names if name in self._cells), None)
        # A table may list results in turn, whatever the keys: `os.getenv()`, `os.getenv() #2`.
        # It may do so for all overloads together, as where their class was out of sight.
        is_apart = _numbered(stub, 0) in self._cells
        listed = stub if is_apart else _OVERLOAD.sub("", f"{stub}(")[:-1]
        call = max(min(self._calls[listed], STUB_RESULTS - 1), given.call)
        earlier = (_numbered(listed, each) for each in reversed(range(call + 1)))
        cell = next((name for name in earlier if name in self._cells), None)
        if cell is None:
            return given, None
        if listed != stub and _numbered(listed, 1) not in self._cells:
            return given, cell
        if given.key or self._calls[listed] or listed != stub:
            self._calls[listed] = call + 1
        return replace(given, name=_numbered(stub, call), call=call, key=()), cell

    def _datum(self, m: Machine, given: Given, cell: str | None) -> Datum | None:
        if cell is not None:
            return self._read(given, self._cells[cell])
        if given.name in self._patched or implies(self._cells, given.name):
            typed = (Datum(each) for each in given.type.candidates if each.kind == "mock")
            return _MOCK if m.language.plain_mock else next(typed, None)
        if is_entered(given):
            return simplest(given.type)
        return Datum(NONE) if given.is_command and NONE in given.type.candidates else None


def _holders(cell: str) -> list[str]:
    """The names that a test might patch to give this, the longest first: the least that will do."""
    parts = cell.removeprefix("str(").partition("(")[0].rstrip(")").split(".")
    return [".".join(parts[:count]) for count in range(len(parts), 0, -1)]


class Replay:
    """A table does not say which names are patched, so trial runs find that out.

    Those make up what the table lacks. The run that counts makes up nothing.
    """

    def __init__(
        self,
        run: Callable[[RowSupplier], Run],
        inputs: Inputs,
        cells: Mapping[str, Slot],
        read: Callable[[Given, Slot], Datum],
    ) -> None:
        self._run, self._cells = run, cells
        self._supplier = partial(TableSupplier, inputs, cells, read)
        self._preset = {given.name for given, _ in inputs.given}

    def _trial(self, patched: Set[str]) -> tuple[set[str], set[str]]:
        """The cells that the run used, and the names that it needed stubbed to use them."""
        supplier = self._supplier(patched, is_open=True)
        stubs = [
            given.name for given, _ in self._run(supplier).inputs.given if given.kind == "stub"
        ]
        answered = supplier.answered
        needed = {name for name in stubs if name in answered or implies(answered, name)}
        return answered | self._preset, needed

    def run(self) -> Run:
        used, patched = self._trial(set()) if self._cells else (set(), set())
        for cell in self._cells:
            for name in () if cell in used else _holders(cell):
                now_used, needed = self._trial(patched | {name})
                if cell in now_used:
                    used, patched = now_used, patched | needed
                    break
        return self._run(self._supplier(patched, is_open=False))
