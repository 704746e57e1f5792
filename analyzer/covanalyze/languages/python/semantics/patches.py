"""Names and class attributes that a test may patch, and the choice between following and stubbing.

A call out of the file under test is followed if it can be. If it cannot, the run asks for the name
to be stubbed, and from then on reading that name gives a mock, as it does in the test.
"""

import ast
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from covanalyze.ir.data import Given
from covanalyze.ir.types import Type
from covanalyze.languages.python import library
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.program import foreign_names, names, outside_classes
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.outside_classes import OutsideClass
from covanalyze.languages.python.program.routines import Bound, Closure
from covanalyze.languages.python.program.types import CELL, COLLABORATOR, CONTENT
from covanalyze.languages.python.program.values import Unfollowed
from covanalyze.languages.python.semantics import mocks, safety, stubs
from covanalyze.languages.python.semantics.hooks import stub_types_of
from covanalyze.languages.python.semantics.stubs import Stub, file_under_test
from covanalyze.languages.python.source.project import Module, module_of
from covanalyze.languages.python.syntax.scopes import is_called, parent, statement_of, variable_of
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.refinement import with_contents
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import NULL, UNBOUND, Mock, Opaque, Ref, Str, Unmodelled, Value

# A call out of the file that takes more steps than this is stubbed.
_MOST_STEPS = 1_500
_COLLECTIONS = ("dict", "list", "set", "tuple")


def is_for_a_row(m: Machine) -> bool:
    """Proofs and imports stub nothing."""
    return m.supplier is not None and not m.proving


def may_add_stub(m: Machine) -> bool:
    return not m.proving and m.supplier is not None and m.supplier.is_open and not m.stubbable


def is_unknown(value: Value) -> bool:
    is_open_text = isinstance(value, Str) and value.name is not None
    return isinstance(value, Opaque | Unfollowed) or is_open_text


def source_of(value: Value | None) -> Def | UserClass | None:
    """The function or the class that calling the value runs."""
    if isinstance(value, Bound):
        return source_of(value.function)
    if isinstance(value, Closure):
        return value.function if isinstance(value.function, Def) else None
    return value.cls if isinstance(value, ClassValue) else None


def _patched(m: Machine, label: str, stub: Stub, of: Type, real: Def | UserClass | None) -> Value:
    assert m.supplier is not None
    value = m.supplier.given(m, Given(label, "stub", COLLABORATOR if real else of, stub))
    return mocks.Patched(value, real, None) if real and isinstance(value, Mock) else value


def _is_written(m: Machine, variable: object) -> bool:
    holder = m.variables.get(variable)
    return holder is not None and holder in m.state.heap


class GlobalName:
    """A name in a module's namespace, where `node` reads it.

    `holder` is that module, or the dotted name of one from outside. `real` is what the name
    denotes, if that is a function or a class. `home` is where its code stands, decorated or not.
    """

    def __init__(
        self,
        holder: Module | str,
        name: str,
        node: ast.AST,
        real: Def | UserClass | None = None,
        home: Module | None = None,
    ) -> None:
        self._home = home
        self._holder, self._name, self._node, self._real = holder, name, node, real
        module = holder if isinstance(holder, str) else holder.name
        self._qualified = f"{module.rpartition('.')[2]}.{name}"
        self._path = f"{module}.{name}"

    def label(self, m: Machine) -> str:
        """What a row calls it."""
        return (
            self._name
            if self._holder is file_under_test(m) and not self._is_copy
            else self._qualified
        )

    @cached_property
    def _is_copy(self) -> bool:
        """Whether it has the name of another module's variable, which a row may give as well."""
        stored = names.static(self._node)
        return (
            isinstance(stored, GlobalVariable)
            and stored.module is not self._holder
            and stored.is_given
        )

    @cached_property
    def _kept(self) -> tuple[tuple[str, OutsideClass], ...]:
        dotted = names.dotted(self._node)
        return stubs.kept_under(module_of(self._node), dotted) if dotted else ()

    @cached_property
    def _stub(self) -> Stub:
        variable = variable_of(self._node)
        is_optional = bool(variable and not variable.is_local) and any(
            parent(statement_of(each)) is not module_of(each).tree
            for each in getattr(variable, "bindings", ())
        )
        return Stub("value", self._path, kept=self._kept, may_be_missing=is_optional)

    def patched(self, m: Machine) -> Value:
        stub = self._stub
        if not is_called(self._node):
            return _patched(m, self.label(m), stub, stub_types_of(m).of_use(self._node), self._real)
        value = _patched(m, self.label(m), stub, COLLABORATOR, None)
        spare = stub if self._is_only_called else None
        return mocks.Patched(value, self._real, spare) if isinstance(value, Mock) else value

    @cached_property
    def _is_only_called(self) -> bool:
        """Whether patching it changes nothing for a row that does not call it."""
        variable = variable_of(self._node)
        return bool(variable and not variable.is_local and all(map(is_called, variable.uses)))

    def _is_own_data(self, m: Machine) -> bool:
        """Whether the file under test itself makes the value, which no guess would then match."""
        stored = names.static(self._node)
        if not isinstance(stored, GlobalVariable) or stored.module is not file_under_test(m):
            return False
        is_broken = any(each.name == stored.name for each in stored.module.broken)
        return is_broken or (stored.first_value is not None and not is_unknown(stored.first_value))

    @cached_property
    def _variable(self) -> GlobalVariable | None:
        stored = names.static(self._node)
        is_here = isinstance(stored, GlobalVariable) and stored.module is self._holder
        return stored if isinstance(stored, GlobalVariable) and is_here else None

    def _is_reassigned(self, m: Machine) -> bool:
        """Whether the call has assigned the variable, over any patch."""
        return self._variable is not None and _is_written(m, self._variable)

    def read(self, real: Callable[[Machine], Value], m: Machine) -> Value:
        """What the row has put there. Else the real value, unless that is not known."""
        if m.proving or m.supplier is None or self._home is file_under_test(m):
            return real(m)
        label = self.label(m)
        if self._is_reassigned(m):
            return real(m)
        if m.supplier.stubs(label):
            return self.patched(m)
        value = real(m)
        if not may_add_stub(m):
            return value
        if is_unknown(value):
            return value if self._is_own_data(m) else self.patched(m)
        source = source_of(value)
        is_own = source is not None and source.module is file_under_test(m)
        is_data = (
            library.kinds.scalar(value) is not library.kinds.MISSING
            or value.type.kind in _COLLECTIONS
        )
        if not is_own and not is_data:
            m.findings.patchable[value] = label
        return value


class LibraryName(GlobalName):
    """Such as `sys.path`. The test runner needs it too, so only one module sees the patch."""

    def __init__(self, holder: Module, node: ast.Attribute) -> None:
        self._module_name = ast.unparse(node.value)
        super().__init__(holder, self._module_name, node)
        self._attribute = node.attr

    def label(self, m: Machine) -> str:
        return f"{super().label(m)}.{self._attribute}"

    def _holder_of_writes(self, m: Machine) -> Ref:
        return m.variables.setdefault(("written", self.label(m)), Ref(CELL, -1, Fields({})))

    def read(self, real: Callable[[Machine], Value], m: Machine) -> Value:
        if not is_for_a_row(m):
            return real(m)
        usual = partial(super().read, real, m)
        written = m.field(self._holder_of_writes(m), CONTENT)
        return m.split(written, lambda held: usual() if held is UNBOUND else held)

    def write(self, m: Machine, value: Value) -> Value:
        if not is_for_a_row(m):
            raise Unmodelled(f"an assignment to .{self._attribute}")
        if m.supplier and not m.supplier.stubs(self.label(m)):
            stubs.refuse_inside_callee(m, self.label(m))
        self.patched(m)
        m.set_field(self._holder_of_writes(m), CONTENT, value)
        return NULL

    @cached_property
    def _stub(self) -> Stub:
        return Stub("value", self._path, self._attribute)


def logger_factory(func: ast.expr) -> GlobalName | None:
    """If it is `logging.getLogger`: how a test can patch that for the calling module alone."""
    module = module_of(func)
    root = func.value if isinstance(func, ast.Attribute) else func
    variable = variable_of(root)
    if names.dotted(func) != "logging.getLogger" or not variable or variable.is_local:
        return None
    if isinstance(func, ast.Name):
        return GlobalName(module.home, func.id, func)
    assert isinstance(func, ast.Attribute)
    return LibraryName(module.home, func) if foreign_names.is_plain_module(root) else None


def get_logger(m: Machine, name: GlobalName, real: Value, call: Callable[[Value], Value]) -> Value:
    """The logger is real, unless the code does more with it than to log."""
    label = name.label(m)
    if m.supplier and m.supplier.stubs(label):
        return m.split(name.patched(m), call)
    logger = call(real)
    if may_add_stub(m):
        m.findings.patchable[logger] = label
    return logger


def member_label(cls: UserClass | OutsideClass, name: str) -> str:
    return f"{cls.name}.{name}"


def patched_member(
    m: Machine, cls: UserClass | OutsideClass, name: str, node: ast.AST | None
) -> Value:
    """An attribute that the test sets on the class. A mock there is not bound to an instance."""
    label, types = member_label(cls, name), stub_types_of(m)
    if m.supplier is None or m.proving:
        raise Unmodelled(label)
    if not m.supplier.stubs(label):
        stubs.refuse_inside_callee(m, label)
    method = cls.method(name) if isinstance(cls, UserClass) else None
    bodies = (
        [each for each in cls.lineage if name in each.variables]
        if isinstance(cls, UserClass)
        else []
    )
    if not method and any(_is_written(m, names.meaning(it.variables[name])) for it in bodies):
        raise Unmodelled(f"{label}, which the call has assigned")
    if method and method.kind in ("property", "cached"):
        method = None
    of = COLLABORATOR if node is None or method else types.of_use(node)
    if node is not None and isinstance(cls, UserClass) and not method:
        of = types.of_member(cls, name, node)
    return _patched(m, label, Stub("member", label, name, owner=cls), of, method)


def is_model_field(cls: UserClass | OutsideClass, name: str) -> bool:
    """Whether it is a field of a data class, which each instance keeps for itself."""
    bodies = cls.lineage if isinstance(cls, UserClass) and cls.data_model else ()
    bindings = (
        it for each in bodies if name in each.variables for it in each.variables[name].bindings
    )
    made = (getattr(getattr(parent(each), "value", None), "func", None) for each in bindings)
    return any(each and ast.unparse(each).endswith("Field") for each in made)


def is_patched_field(m: Machine, cls: UserClass, name: str) -> bool:
    is_patched = is_for_a_row(m) and m.supplier and m.supplier.stubs(member_label(cls, name))
    return bool(is_patched) and is_model_field(cls, name)


def member_if_patched(
    m: Machine, lineage: Sequence[UserClass], name: str, node: ast.AST | None
) -> Value | None:
    """The attribute, if the row has patched it in the first of these classes to have it."""
    for cls in lineage if m.supplier and not m.proving else ():
        if m.supplier and m.supplier.stubs(member_label(cls, name)):
            return patched_member(m, cls, name, node)
        if name in cls.variables:
            break
    return None


def stub_label(m: Machine, callee: Value) -> str | None:
    """The name under which a row can stub this callee. None for the file under test's own code."""
    source = source_of(callee)
    if not may_add_stub(m) or (source is not None and source.module is file_under_test(m)):
        return None
    patchable = m.findings.patchable
    if isinstance(source, UserClass) and outside_classes.is_exception(source):
        return None  # a handler may need the real class
    if callee in patchable or not isinstance(source, Def):
        return patchable.get(callee)
    if isinstance(callee, Bound) and callee.receiver in patchable and source.module.is_dependency:
        return patchable[callee.receiver]
    if source.owner is None or (source.module.is_dependency and source.simple_name[0] == "_"):
        return None
    return member_label(source.owner, source.scope.mangled(source.simple_name))


def follow_or_stub(
    m: Machine, label: str, callee: Value, args: Sequence[Value], follow: Callable[[], Value]
) -> Value:
    """Follow a call out of the file. If that fails, later runs stub it."""
    source, start = source_of(callee), m.steps
    is_dependency = source is not None and source.module.is_dependency
    m.followed[label] = False
    m.stubbable += 1
    try:
        # A generator's body runs later, when nothing could be stubbed in its place.
        if isinstance(source, Def) and source.is_generator and not _is_harmless(source):
            raise Unmodelled(f"{label}()")
        if is_dependency and isinstance(source, Def) and not all(map(library.owns, args)):
            raise Unmodelled(f"{label}()")  # a test should not spell out what it does with them
        given = [*args, *callee.parts()]
        if (
            isinstance(source, Def)
            and any(isinstance(it, Mock) for it in given)
            and not _is_harmless(source)
        ):
            raise Unmodelled(f"{label}()")  # it would come to its effect by way of the mock
        result = follow()
    except PathEnded:
        m.findings.to_stub += [label] if is_dependency and m.concrete else []
        m.findings.is_ill_typed |= is_dependency and m.concrete  # it has refused a guess
        raise
    except (Unsure, Unmodelled):
        m.findings.to_stub.append(label)
        raise
    except Exhausted:
        m.findings.to_stub += [label] if m.steps - start > _MOST_STEPS else []
        raise
    finally:
        m.stubbable -= 1
    m.followed[label] = True
    if m.concrete and any(map(is_unknown, with_contents([result], m.state))):
        m.findings.to_stub.append(label)
    elif isinstance(result, Ref) and result not in m.findings.sources:
        m.findings.patchable.setdefault(result, label)
    return result


def _is_harmless(function: Def) -> bool:
    known = function.module.analysis(_harmless_functions)
    if function not in known:
        known[function] = safety.is_harmless(function, ())
    return known[function]


def _harmless_functions(module: Module) -> dict[Def, bool]:
    return {}
