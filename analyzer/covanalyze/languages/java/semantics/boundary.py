"""Calls that leave the file under test. Each is followed; if that fails, the next run stubs it.

What to stub depends on the call. For a static method or a constructor, it is the call's class. For
a method of an input, it is that input, which becomes a mock. For a method of any other object, it
is the call that gave the object.
"""

from collections.abc import Sequence

from covanalyze.ir.program import Function
from covanalyze.languages.java.program import roles, visibility
from covanalyze.languages.java.program.functions import THIS, Lowered, UserMethod
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.refinement import Replacement
from covanalyze.symbolic.signals import Unsure
from covanalyze.symbolic.values import Ref, Value


def _is_tested(function: Function, method: UserMethod) -> bool:
    tested = method.unit.program.tested
    nodes = function.nodes if isinstance(function, Lowered) else ()
    return bool(nodes and tested and nodes[0].source is tested.source)


def is_in_dependency(m: Machine) -> bool:
    """Whether the running code is a dependency's."""
    running = m.stack[-1] if m.stack else None
    return isinstance(running, Lowered) and running.owner is not None and running.owner.is_library


def can_replace(method: UserMethod) -> bool:
    """Whether a test can stub this static method or constructor."""
    tested, owner = method.unit.program.tested, method.owner
    if (
        tested is None
        or method.stub_name is None
        or owner.enum
        or owner.inner
        or owner.is_stand_in
        or roles.is_kept_real(owner)
    ):
        return False
    if "java.lang.Throwable" in owner.ancestors and method.constructor:
        return False
    return visibility.is_visible(method.modifiers, owner, tested.package)


def _remedy(m: Machine, method: UserMethod, this: Value | None) -> str | Replacement | None:
    """A name to stub, or an input to replace."""
    if not method.has_receiver:
        is_chained = this is not None and (
            this.type.cls is not method.owner or _is_chained(m, method)
        )
        return method.stub_name if can_replace(method) and not is_chained else None
    return m.findings.mocking(this) or m.findings.patchable.get(this) if this else None


def _is_chained(m: Machine, constructor: UserMethod) -> bool:
    caller = m.stack[-1]
    return (
        isinstance(caller, UserMethod) and caller.constructor and caller.owner is constructor.owner
    )


def _note_result(m: Machine, method: UserMethod, this: Value | None, result: Value) -> None:
    findings = m.findings
    if not isinstance(result, Ref) or result.shared or result in findings.sources:
        return
    remedy = _remedy(m, method, this)
    if isinstance(remedy, str):
        findings.patchable.setdefault(result, remedy)
    elif remedy:
        findings.holders.setdefault(result, remedy)


def follow(
    m: Machine, method: UserMethod, arguments: Sequence[Value], made: Value | None = None
) -> Value:
    """`made` is the object that a constructor runs on."""
    held = None if made is None else {THIS: made}
    caller = m.stack[-1] if m.stack else None
    is_inside = (
        isinstance(caller, Lowered)
        and caller.owner is not None
        and (caller.owner.is_library or caller.owner.unit is method.unit)
    )
    if is_inside or caller is None or not (m.concrete and m.supplier) or _is_tested(method, method):
        return m.call(method, arguments, held)
    findings, is_own = m.findings, _is_tested(caller, method)
    this = arguments[0] if method.has_receiver else made
    remedy, alternatives = _remedy(m, method, this), len(findings.alternatives)
    if is_own and isinstance(remedy, str) and not method.has_receiver:
        m.followed.setdefault(remedy, False)
    m.stubbable += bool(remedy)
    try:
        result = m.call(method, arguments, held)
    except Unsure as stop:
        if remedy and not findings.is_settled and stop.cause not in findings.unknowable:
            findings.to_stub = [remedy] if isinstance(remedy, str) else []
            findings.repairs = [] if isinstance(remedy, str) else [remedy]
        findings.is_settled |= is_own and bool(findings.to_stub or findings.repairs)
        raise
    finally:
        m.stubbable -= bool(remedy)
    if is_own and isinstance(remedy, str) and not method.has_receiver:
        m.followed[remedy] = True
    elif is_own and isinstance(remedy, Replacement) and len(findings.alternatives) == alternatives:
        findings.last_resorts += [remedy] * (method.result.kind != "void")
    _note_result(m, method, this, result)
    return result
