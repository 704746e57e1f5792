"""Making the code in lambdas, local classes and anonymous classes goals of the method around it.

`symbolic/control/closures.py` says how such code is recorded and proved. A lambda captures the fact
that it is to be recorded. An instance of a local class carries it in a hidden field, which each of
its methods looks at first.
"""

from collections.abc import Sequence
from contextlib import suppress

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Cause
from covanalyze.ir.program import Unsupported
from covanalyze.ir.walk import walk
from covanalyze.languages.java.lowering import places
from covanalyze.languages.java.lowering.frame import Frame
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import THIS, Lowered, UserMethod, Uses
from covanalyze.languages.java.program.types import StaticType
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.control.calls import RECORDED, record_from_here
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, TRUE, Ref, Value

# The models of hash tables call these more often than the JDK does.
_CALLED_BY_MODELS = (("equals", 1), ("hashCode", 0))


def _has_goals(body: ir.Body) -> bool:
    return any(isinstance(it, ir.Mark | ir.Decide | ir.Switch | ir.Nested) for it, _ in walk(body))


def leads_to_goals(body: ir.Body, uses: Uses) -> bool:
    """Whether a lambda must be recorded: for its own goals, or for those of what it creates."""
    return _has_goals(body) or any(cls.site for cls in uses.created)


def any_primitives(
    m: Machine, cause: Cause, names: Sequence[str], declared: Sequence[StaticType]
) -> dict[str, Value]:
    """Any values for the parameters of primitive type. A lambda's other types are inferred, which
    no proof relies on."""
    return {
        name: m.unknowns.fresh(type.primitive, m.unknowns.name(cause))
        for name, type in zip(names, declared, strict=True)
        if type.kind == "primitive" and type.primitive
    }


def carried(f: Frame, cls: UserClass, line: int) -> dict[str, ir.Expr]:
    """The hidden fields in which an instance keeps the locals and the objects around it."""
    hidden: dict[str, ir.Expr] = {}
    for each in cls.superclasses:
        hidden |= {places.capture_key(it): places.captured(f, it, line) for it in each.captures}
        if each.site and each.inner and each.outer:
            hidden[each.outer_key] = places.instance(f, each.outer, line)
    return hidden


def _is_recorded(cls: UserClass, method: UserMethod | None) -> bool:
    """Static code, and so a local record or enum, has no tie to one call of the method around it.
    With no `method`, this is about the class's initializers."""
    if cls.site is None or cls.kind != "class":
        return False
    return method is None or not (
        method.static
        or method.generated
        or (method.simple, len(method.formals)) in _CALLED_BY_MODELS
    )


def recording_mark(m: Machine, cls: UserClass) -> list[tuple[str, Value]]:
    """One more hidden field for a new instance, if the method under analysis is making it."""
    return [(RECORDED, TRUE)] if cls.site and m.recording and not m.proving else []


def _enter(m: Machine, this: Value) -> None:
    if not m.proving and isinstance(this, Ref) and RECORDED in m.read(this, Fields).known:
        record_from_here(m)


def entry(cls: UserClass, method: UserMethod | None = None) -> ir.Body:
    """What the method's body, or else the class's initializers, must begin with."""
    return (ir.Op(_enter, (ir.Load(THIS),), cls.node.line),) if _is_recorded(cls, method) else ()


def declare(f: Frame, cls: UserClass) -> ir.Body:
    """Stands where the class is declared. A member that cannot be lowered has no goals."""
    if not (f.holds_goals and _is_recorded(cls, None)):
        return ()
    found = []
    for member in (cls.initializers, *(it for it in cls.own_methods if _is_recorded(cls, it))):
        with suppress(Unsupported):
            if _has_goals(member.body):
                found.append(_nested(cls, member, carried(f, cls, cls.node.line)))
    return tuple(found)


def _nested(cls: UserClass, member: Lowered, hidden: dict[str, ir.Expr]) -> ir.Nested:
    def any_call(m: Machine, cause: Cause, *values: Value) -> dict[str, Value]:
        """The receiver may be in any state, and of a subclass."""
        fields = Fields(dict(zip(hidden, values, strict=True)), m.unknowns.name(cause))
        held: dict[str, Value] = {THIS: m.unknowns.external(cls.type, fields)}
        if isinstance(member, UserMethod):
            held |= any_primitives(m, cause, member.formal_names, member.formal_types)
        return held

    return ir.Nested(member, (), lambda *_: NULL, tuple(hidden.values()), any_call)
