"""The bodies of a dependency's methods and static fields, for `program/compiled.py`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Cause
from covanalyze.ir.types import ANY
from covanalyze.languages.java.globals import initialization
from covanalyze.languages.java.library import effects
from covanalyze.languages.java.program import ir_types
from covanalyze.languages.java.program.classes import UserField
from covanalyze.languages.java.program.compiled import CompiledClass, CompiledMethod, Routine
from covanalyze.languages.java.program.functions import THIS, UserMethod
from covanalyze.languages.java.semantics import objects
from covanalyze.languages.java.semantics.bytecode import harm, operations
from covanalyze.languages.java.semantics.bytecode.frames import Frame, method_of
from covanalyze.languages.java.semantics.bytecode.statics import ClassInitializer
from covanalyze.languages.java.source import class_files
from covanalyze.languages.java.source.class_files import BadClassFile
from covanalyze.languages.java.source.declarations import split_descriptor
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import NULL, Ref, Unmodelled, Value


@contextmanager
def _unless_damaged(what: str) -> Iterator[None]:
    """Bytecode is not verified, so damage shows as an operand or a constant that is missing or
    of the wrong kind."""
    try:
        yield
    except (BadClassFile, LookupError, ValueError, AttributeError, StopIteration) as error:
        raise Unmodelled(what) from error


def _follow(m: Machine, function: CompiledMethod | Routine, values: Sequence[Value]) -> Value:
    member = function.member
    parameters, result = split_descriptor(member.descriptor)
    if not member.flags & class_files.STATIC:
        parameters = ["L", *parameters]
    initialization.note_dependency(m)
    with _unless_damaged(f"{function.name}()"):
        method = method_of(function.owner, member)
        if not method.listing.instructions:
            raise Unmodelled(method.name)
        local: list[Value] = []
        for value, descriptor in zip(values, parameters, strict=True):
            local += [operations.to_stack(m, value, descriptor)] * (1 + (descriptor in ("J", "D")))
        local += [NULL] * (method.listing.slots - len(local))
        return operations.from_stack(m, Frame(m, method).run(0, [], local), result)


def _stand_in(method: CompiledMethod) -> UserMethod | None:
    """The same static method among our own sources for library helpers, which proofs can use."""
    unit = method.unit.project.utility(method.owner.qualified) if method.static else None
    named = unit.classes[method.owner.simple].by_name.get(method.simple, ()) if unit else ()
    wanted = [each.erased.name for each in (*method.formal_types, method.result)]
    alike = (it for it in named if [t.erased.name for t in (*it.formal_types, it.result)] == wanted)
    return next((each for each in alike if each.node.get("body")), None)


class _Constructor:
    def __init__(self, method: CompiledMethod) -> None:
        self._method = method

    @cached_property
    def _is_opaque(self) -> bool:
        """Whether it takes nothing and is harmless, but cannot be followed: `new ObjectMapper()`.
        It is then taken to succeed, and to leave its class's fields unknown.

        An exception's is only presumed to be harmless. Those of JAX-RS fail without a provider.
        """
        method = self._method
        if method.formals or "java.lang.Throwable" in method.owner.ancestors:
            return False
        self._is_opaque = False  # what the trial itself sees
        m = method.unit.program.machine()
        try:
            _follow(m, method, [objects.allocate(m, method.owner)])
        except (Unsure, Unmodelled, Exhausted):
            return harm.are_harmless([method])
        except PathEnded:
            pass
        return False

    def run(self, m: Machine, *arguments: Value) -> Value:
        method = self._method
        this = m.state.locals.get(THIS) or objects.allocate(m, method.owner)
        if m.proving:
            _unknown(m, method, [this, *arguments])
        elif self._is_opaque and isinstance(this, Ref):
            initialization.note_dependency(m)
            known = m.read(this, Fields).known.items()
            kept = {key: it for key, it in known if key not in method.owner.instance_fields}
            rest = m.unknowns.name(Cause("unmodelled", method.use.text, m.line))
            m.write(this, Fields(kept, rest))
        else:
            _follow(m, method, [this, *arguments])
        return this


def _unknown(m: Machine, method: CompiledMethod, values: Sequence[Value]) -> Value:
    use = method.use
    m.trace.reaches_outside |= not use.effect.harmless
    if effects.overwrites_final_fields(use.name):
        m.trace.gap = Cause("unmodelled", use.text, m.line)
    return m.unknown(use.text, values, ir_types.declared_type(method.result) or ANY)


def method_body(function: CompiledMethod | Routine) -> ir.Body:
    method = function if isinstance(function, CompiledMethod) else None
    stand_in = method and _stand_in(method)
    # Our own `ResponseEntity` passes on no headers, and the real one would then show none.
    is_for_proofs = function.owner.qualified == "org.springframework.http.ResponseEntity"

    def run(m: Machine, *values: Value) -> Value:
        if stand_in and (m.proving or not is_for_proofs):
            return m.call(stand_in, values)
        if method and m.proving:
            return _unknown(m, method, values)
        return _follow(m, function, values)

    model = _Constructor(method).run if method and method.constructor else run
    return (ir.Return(ir.Op(model, tuple(map(ir.Load, function.locals_in)), 0), 0),)


def static_value(cls: CompiledClass, field: UserField) -> ir.Body:
    initializer = cls.analysis(ClassInitializer)

    def run(m: Machine) -> Value:
        with _unless_damaged(field.title):
            if field.node.kind == "enum_constant":
                return initializer.enum_constant(m, field)
            return initializer.value(m, field)

    return (ir.Return(ir.Op(run, (), 0), 0),)


def keeps_value(m: Machine, cls: CompiledClass, field: UserField) -> bool:
    with _unless_damaged(field.title):
        return cls.analysis(ClassInitializer).keeps_value(m, field)
