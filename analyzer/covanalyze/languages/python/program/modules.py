"""The project as a program: its modules as values, and the hooks to the later rooms."""

from covanalyze.base.settings import Settings
from covanalyze.ir.program import Global
from covanalyze.ir.types import Type
from covanalyze.languages.python.program import hooks
from covanalyze.languages.python.program.values import Foreign, Readable
from covanalyze.languages.python.source.project import Module, Project, per_module
from covanalyze.languages.python.syntax.scopes import Variable
from covanalyze.symbolic.machine import Semantics
from covanalyze.symbolic.values import Value


class Program(Project):
    """`language.py` passes in the hooks, which the later rooms implement."""

    def __init__(
        self,
        language: Semantics,
        settings: Settings,
        *,
        globals: hooks.Globals,
        generated: hooks.GeneratedMembers,
        lowering: hooks.Lowering,
        types: hooks.InputTypes,
    ) -> None:
        super().__init__(language, settings)
        self.globals = globals
        self.generated = generated
        self.lowering = lowering
        self.types = types
        # What `names.meaning` has found for each variable. None also while it is looking.
        self.meanings: dict[Variable, Value | Readable | Foreign | None] = {}
        # The variable of another module that each unqualified name stands for in rows.
        self.labelled: dict[str, Global] = {}


def program_of(module: Module) -> Program:
    assert isinstance(module.project, Program)
    return module.project


class ModuleValue(Value):
    __slots__ = ("module",)
    type = Type("code", "module")

    def __init__(self, module: Module) -> None:
        self.module = module


@per_module
def module_value(module: Module) -> ModuleValue:
    """Values are compared by identity, so each module has just one."""
    return ModuleValue(module)
