"""Variables of installed packages. No test sets one, and no proof relies on one.

The package's other files are not read, so a row uses the value only if it looks settled.
"""

from functools import cached_property

from covanalyze.ir.program import Function
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.symbolic.cells import Entries, Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Ref, Value


def _is_empty(value: Value) -> bool:
    cell = value.initial if isinstance(value, Ref) else None
    return isinstance(cell, Entries | Items) and not any(True for _ in cell.parts())


class InstalledVariable(GlobalVariable):
    @cached_property
    def is_given(self) -> bool:
        return False

    @cached_property
    def constant(self) -> bool:
        return False

    @cached_property
    def initializer(self) -> Function | None:
        return None if self.module.is_type_stub else super().initializer

    @cached_property
    def _is_set_by_the_project(self) -> bool:
        """As by `vendor.api_key = key`."""
        user = self.module.project.analysed
        stores = user.stores_to(self.attribute) if user and not self.scope.outer else ()
        return any(each.target == "other" for each in stores)

    @cached_property
    def _is_unsettled(self) -> bool:
        """An empty collection, or a module's None, is most likely there for others to fill."""
        value = self.value_in_rows.value if self.value_in_rows else None
        if value is None or self._changes_later or self._is_filled_unseen:
            return True
        is_placeholder = _is_empty(value) or (value is NULL and not self.scope.outer)
        return is_placeholder or self._is_set_by_the_project

    def read(self, m: Machine) -> Value:
        if self.during_import in m.variables or not (m.proving or self._is_unsettled):
            return super().read(m)
        return m.unknown(f"{self.module.name}.{self.name}", raises=(), pure=True)
