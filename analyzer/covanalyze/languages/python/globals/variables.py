"""Variables of modules and classes: their value after import, and how far that can be relied on.

- One that functions change is a `given` of each row that reads it, if a test can write its value.
- Any other holds, in rows, the value that importing its module leaves.
- Proofs use that value only on the evidence that `constants` asks for.
"""

import ast
import re
from functools import cached_property

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function
from covanalyze.ir.types import ANY, Type, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.globals import changes, constants, initialization, timing, writers
from covanalyze.languages.python.globals.contents import (
    UNBOUNDED,
    holds_defaultdict,
    is_plain_data,
    mutability,
)
from covanalyze.languages.python.globals.import_run import ImportedValue
from covanalyze.languages.python.program import classes, functions, names
from covanalyze.languages.python.program.bindings import stores_through_module
from covanalyze.languages.python.program.modules import program_of
from covanalyze.languages.python.program.routines import Computed
from covanalyze.languages.python.program.types import MOCK
from covanalyze.languages.python.program.values import DeclaredVariable
from covanalyze.languages.python.source import optional_imports
from covanalyze.languages.python.source.project import Module, module_of
from covanalyze.languages.python.syntax.scopes import (
    Variable,
    ancestors,
    opened_by,
    parent,
    scope_of,
    statement_of,
    variable_of,
)
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, UNBOUND, Unmodelled, Value

_CALLS_TRIED_ALONE = 8
_COLLABORATORS = re.compile(
    r"(^|_)(cache|client|conn(ection)?|database|db|log(ger)?|queue|repo(sitory)?|session|store)$"
)


def _is_argument(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Call) for each in ancestors(node))


def _feeds_a_loop_that_stores(node: ast.AST) -> bool:
    """As `A` does in `for _, each in enumerate([A]): each.size = 1`."""
    loop = statement_of(node)
    return isinstance(loop, ast.For) and any(
        isinstance(each, ast.Attribute | ast.Subscript) and not isinstance(each.ctx, ast.Load)
        for each in ast.walk(loop)
    )


def _goes_into_changed_variable(node: ast.AST) -> bool:
    """As `A` does in `B = {"key": A}`, if the import goes on with `B["key"].append(1)`."""
    targets = getattr(statement_of(node), "targets", ())
    holders = (names.static(each) for each in targets if isinstance(each, ast.Name))
    return any(
        each.kind == "changed" and timing.runs_on_import(each.node)
        for holder in holders
        if isinstance(holder, GlobalVariable)
        for each in holder.all_touches
    )


class GlobalVariable(DeclaredVariable):
    """A variable that is not just the name of one function, class or import."""

    fixed_in_rows = False

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.scope = variable.scope
        self.module = module_of(self.scope)
        self.attribute = self.scope.mangled(variable.name)
        self.name = ".".join([*functions.enclosing_classes(self.scope), self.attribute])
        # The key in `Machine.variables` of where it is kept while its module is being imported.
        self.during_import = (self, "import")
        # Known once it has been evaluated: the nodes of `handed_on` that could be followed.
        self.followed: list[ast.AST] = []
        self._is_left_to_unseen_code = self._is_being_judged = False
        self._with_opaque_parts: ImportedValue | None = None

    @cached_property
    def assignments(self) -> list[ast.AST]:
        taken = (each for each in self.variable.bindings if not optional_imports.is_skipped(each))
        return [*taken, *writers.through_class(self.scope, self.variable.name)]

    @cached_property
    def all_touches(self) -> list[changes.Touch]:
        return changes.touches(self.variable)

    @cached_property
    def _first(self) -> ImportedValue | None:
        """The value that its assignments alone give it."""
        return initialization.value_after(self, self.assignments)

    @property
    def first_value(self) -> Value | None:
        return self._first.value if self._first else None

    @property
    def _wholly_known_first_value(self) -> Value | None:
        return None if self._first and self._first.unknowns else self.first_value

    @cached_property
    def _touches(self) -> list[changes.Touch]:
        """Those that reach something mutable."""
        first, depth = self.first_value, self._depth
        found = self.all_touches
        if first is not None and holds_defaultdict(first):
            found = changes.touches(self.variable, fills=True)
        grows = any(each.kind == "changed" and each.depth < depth for each in found)
        return [each for each in found if each.depth < depth + grows]

    @property
    def exposed_at(self) -> list[ast.AST]:
        """As `changed_at`, with the nodes that let a mutable part out of sight."""
        stores = self.module.stores.by_name.get(self.attribute, ())
        others = (each.node for each in stores if each.target != "self")
        return [*self.assignments, *others, *(each.node for each in self._touches)]

    @cached_property
    def changed_at(self) -> list[ast.AST]:
        """The nodes that assign it, or may change its contents."""
        return [*self.assignments, *(each.node for each in self._touches if each.kind != "kept")]

    @cached_property
    def is_overwritten(self) -> bool:
        """Whether the import may replace its value in a way that cannot be followed."""
        last = self.variable.bindings[-1]
        settles = parent(statement_of(last)) is self.scope.node
        whole = [] if self.scope.outer else self.module.stores.own_namespace
        return names.may_be_overridden_unseen(self.variable) or any(
            timing.runs_on_import(each)
            if isinstance(parent(each), ast.Assign) and parent(each).value is each  # kept for later
            else timing.runs_after(each, last if settles else self.variable.bindings[0])
            for each in (*whole, *stores_through_module(self.variable))
        )

    @cached_property
    def _is_stored_later(self) -> bool:
        return any(map(timing.may_run_later, stores_through_module(self.variable)))

    @cached_property
    def _is_rebound_unseen(self) -> bool:
        rebound = self.is_overwritten or self._is_stored_later
        return rebound or writers.is_rebound_elsewhere(self.variable)

    @cached_property
    def _sharing(self) -> list["GlobalVariable"]:
        """Itself, and the variables that may share an object with it, as after `A = B = []`."""
        kept = (each.node for each in self._touches if each.kind == "kept")
        outside_functions = (each for each in kept if scope_of(each) is self.scope)
        statements = map(statement_of, [*self.variable.bindings, *outside_functions])
        mentioned = (
            it for each in statements if isinstance(each, ast.Assign) for it in ast.walk(each)
        )
        found = (names.meaning(it) for it in map(variable_of, mentioned) if it and not it.is_local)
        others = (each for each in found if isinstance(each, GlobalVariable) and each._depth)
        return list(dict.fromkeys([self, *others])) if self._depth else []

    @cached_property
    def _depth(self) -> int:
        first = self.first_value
        return UNBOUNDED if first is None else mutability(first)

    @cached_property
    def _is_changed_by_other_imports(self) -> bool:
        return any(
            writers.is_changed_on_import(each.variable, each._depth, holds_defaultdict(first))
            for each in self._sharing
            if (first := each.first_value) is not None
        )

    @cached_property
    def changes_elsewhere(self) -> bool:
        """Whether it changes at some place that is not among `changed_at`."""
        return (
            self._is_rebound_unseen
            or (self._depth > 0 and writers.is_changed_elsewhere(self.variable))
            or self._is_changed_by_other_imports
        )

    @cached_property
    def _changes_later(self) -> bool:
        changing = [each.node for each in self._touches if each.kind == "changed"]
        if self.changes_elsewhere or any(map(timing.may_run_later, [*self.assignments, *changing])):
            return True
        origins = [names.imported(each) for each in self.assignments if isinstance(each, ast.alias)]
        return any(isinstance(each, GlobalVariable) and each.is_given for each in origins)

    @cached_property
    def _is_filled_elsewhere(self) -> bool:
        """Such as a registry: its contents depend on which files have been imported."""
        changing = (each.node for each in self._touches if each.kind == "changed")
        if self._is_rebound_unseen and writers.is_rebound_on_import(self.variable):
            return True
        return self._is_changed_by_other_imports or (
            self._changes_later
            and writers.is_called_on_import(self.variable, timing.entry_names(changing))
        )

    @cached_property
    def _is_filled_unseen(self) -> bool:
        """As by the statement `vendor.fill(TABLE)`. Only working out its value shows that."""
        return bool(self.handed_on and self.value_in_rows) and self._is_left_to_unseen_code

    @cached_property
    def _is_collaborator(self) -> bool:
        """Such as `db = connect()`: made by a call that cannot be followed, and only talked to."""
        made = getattr(parent(self.variable.bindings[0]), "value", None)
        if not isinstance(made, ast.Call) or self._wholly_known_first_value is not None:
            return False
        uses = [each for each in changes.mentions(self.variable) if timing.may_run_later(each)]
        if not all(isinstance(parent(each), ast.Attribute) for each in uses):
            return False
        callee = names.static(made.func)
        reaching = isinstance(callee, Value) and library.effect_of(callee) is not None
        named = _COLLABORATORS.search(self.variable.name.lower()) is not None
        return reaching or named or library.effects.is_outside_package(names.dotted(made.func))

    @cached_property
    def is_given(self) -> bool:
        self.is_given = False  # the answer while this is being worked out
        if self._is_collaborator or not (self._changes_later or self._is_filled_unseen):
            return self._is_collaborator
        value = self._wholly_known_first_value if self.is_overwritten else self.imported_value
        rebound = any(map(timing.may_run_later, self.assignments)) or self.changes_elsewhere
        rebound |= self._is_filled_unseen
        if value is None:
            return rebound
        # A test rebinds the name, which an alias made on import would not see.
        aliased = any(
            (each.kind, each.depth) == ("kept", 0) and not timing.may_run_later(each.node)
            for each in self._touches
        )
        return is_plain_data(value) and (rebound or not aliased)

    @property
    def is_steady(self) -> bool:
        later = any(map(timing.may_run_later, self.assignments))
        return not later and not self._is_stored_later

    @cached_property
    def constant(self) -> bool:
        first, *others = self.variable.bindings
        if self._is_being_judged or others or scope_of(first) is not self.scope:
            return False
        value = self.imported_value
        if value is None or mutability(value) or names.may_be_overridden(self.variable):
            return False
        owner = classes.defined_by(self.scope.node)
        bases = [each.node for each in owner.lineage[1:] if each.is_statement] if owner else []
        self._is_being_judged = True
        try:
            return (
                constants.gives_fixed_value(self.module, initialization.binding_of(self))
                and constants.is_never_stored(self.variable)
                and not any(constants.is_open_to_computed_names(opened_by(it)) for it in bases)
            )
        finally:
            self._is_being_judged = False

    @cached_property
    def label(self) -> str:
        module = self.module
        home = module.project.analysed or module
        namesake = home.scope.variables.get(self.name.partition(".")[0])
        is_taken = (
            namesake is not None and not self.scope.outer and names.meaning(namesake) is not self
        )
        is_first = not is_taken and program_of(module).labelled.setdefault(self.name, self) is self
        return self.name if module is home or is_first else f"{module.name}.{self.name}"

    @cached_property
    def doubt(self) -> str:
        gap = self.module.index.gap
        return f"{self.name} ({gap})" if gap else self.name

    @cached_property
    def type(self) -> Type:
        """Only a guess: in a proof it may hold anything."""
        if self._is_collaborator:
            return guess(MOCK)
        return program_of(self.module).types.of_variable(self) if self.is_given else ANY

    @cached_property
    def handed_on(self) -> list[changes.Touch]:
        """Where the import puts it, or a part of it, into a call or into something that changes."""
        return [
            each
            for each in self.all_touches
            if each.kind == "kept" and timing.runs_on_import(each.node)
            if _is_argument(each.node)
            or _goes_into_changed_variable(each.node)
            or isinstance(statement_of(each.node), changes.BINDING)
        ]

    def _value_after_import(self) -> ImportedValue | None:
        """Its value, after as many of the calls in `handed_on` as can be followed.

        A call that cannot be followed is taken to leave the value as it is, if that call is made
        for its result, as `click.Choice(NAMES)` is.
        """
        handed = list(dict.fromkeys(each.node for each in self.handed_on if each in self._touches))
        self.followed = list(filter(_goes_into_changed_variable, handed))
        value = initialization.value_after(self, [*self.changed_at, *self.followed])
        calls = [each for each in handed if each not in self.followed]
        groups = [*([each] for each in calls[:_CALLS_TRIED_ALONE]), calls[_CALLS_TRIED_ALONE:]]
        for group in filter(None, groups) if value is not None else ():
            later = initialization.value_after(self, [*self.changed_at, *self.followed, *group])
            if later is not None:
                self.followed, value = [*self.followed, *group], later
        self._is_left_to_unseen_code = any(
            (each.may_act or _feeds_a_loop_that_stores(each.node))
            and each.node in calls
            and each.node not in self.followed
            for each in self.handed_on
        )
        return value

    @cached_property
    def initializer(self) -> Function | None:
        def final(m: Machine) -> Value:
            found = self._value_after_import()
            by_name = writers.is_set_by_name(self.scope, self.attribute)
            if found is None or by_name or self.is_overwritten:
                raise Unmodelled(self.name)
            if found.unknowns:
                self._with_opaque_parts = found
                raise Unmodelled(self.name)
            return found.value

        return Computed(self.name, lambda: ir.Op(final, (), 0))

    @property
    def value_in_rows(self) -> ImportedValue | None:
        """As `imported_value`, but some parts may be opaque, such as one entry of a table."""
        whole = self.imported_value
        return self._with_opaque_parts if whole is None else ImportedValue(whole, {})

    def _changes_after(self, statement: ast.stmt | None) -> bool:
        """Whether this statement of an import sees another value than the one after the import."""
        if statement is None or module_of(statement) is not self.module:
            return False
        top = self.module.scope
        changing = (it for each in self.changed_at for it in timing.triggers(top, each, set()))
        return any(each.lineno > (statement.end_lineno or 0) for each in changing)

    def read(self, m: Machine) -> Value:
        if holder := m.variables.get(self.during_import):
            value = m.field(holder, self.name)
            if value is UNBOUND:
                value = library.builtin(self.variable.name) or m.fail("NameError")
            return value
        if self.scope.outer and self._changes_after(getattr(m, "statement", None)):
            raise Unmodelled(f"{self.name}, which the import changes later")
        if m.late_imports and (self.changes_elsewhere or self._is_filled_elsewhere):
            raise Unmodelled(f"{self.name}, which an import in the call may change")
        if m.proving or (m.supplier and self.is_given):
            return m.read_global(self)
        found = self.value_in_rows
        if found and found.unknowns and self._changes_later:
            found = None
        if found is None or self._is_filled_elsewhere or (m.supplier and self._is_filled_unseen):
            return m.unknown(self.name, raises=(), pure=True)
        return found.read(m)

    def read_copy(self, m: Machine, holder: Module) -> Value:
        """Read the name that `holder` got by `from module import name`.

        That is this variable's value only while neither name has been rebound.
        """
        if holder is self.module:
            return self.read(m)
        if m.proving:
            is_same = self.constant and not constants.is_open_to_computed_names(holder.scope)
        else:
            overwritten = any(map(timing.runs_on_import, holder.stores.own_namespace))
            is_same = not overwritten and not (m.supplier and self.is_given)
        name = f"{holder.name}.{self.name}"
        return self.read(m) if is_same else m.unknown(name, raises=(), pure=True)

    def write(self, m: Machine, value: Value) -> Value:
        if holder := m.variables.get(self.during_import):
            m.set_field(holder, self.name, value)
        elif m.proving or (m.supplier and self.is_given):
            m.write_global(self, value)
        else:
            raise Unmodelled(f"a change to {self.name}")
        return NULL
