"""Where Java code can expect another thread to have run. Only proofs allow for that.

These are a volatile read, a lock, and a call on an object made for several threads. A call that has
no model, such as `wait`, `sleep` or `join`, lets anything change already.
"""

import re

from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.library.kinds import Forwarder
from covanalyze.languages.java.program.classes import UserField
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics.operators import OpModel
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Ref, Value, options

_SYNCHRONIZED = ("Vector", "Stack", "Hashtable", "Properties", "StringBuffer")
_MADE_FOR_THREADS = re.compile(
    rf"Concurrent|CopyOnWrite|Blocking|\.synchronized[A-Z]|\b({'|'.join(_SYNCHRONIZED)})\b"
)


def interfere(m: Machine) -> None:
    m.interfere()


def enter_method(m: Machine) -> None:
    """A `synchronized` method takes its lock. The one under analysis starts from any state."""
    if not m.recording:
        m.interfere()


def _is_for_threads(cls: object) -> bool:
    if not isinstance(cls, JdkClass) or cls.kind == "enum":
        return False
    return cls.package.startswith("java.util.concurrent") or cls.name in _SYNCHRONIZED


def _holds_object_for_threads(field: UserField) -> bool:
    """Whether its file gives it one, whatever it is declared as."""
    if not isinstance(field.declared.cls, JdkClass) or field.declared.cls.kind == "final":
        return False
    assigned = re.findall(rf"\b{re.escape(field.name)}\s*=(?!=)([^;]*)", field.owner.unit.text)
    return any(map(_MADE_FOR_THREADS.search, assigned))


def reading(field: UserField, read: OpModel) -> OpModel:
    """The model `read`, with what reading this field means for threads."""
    volatile, shared = "volatile" in field.modifiers, _holds_object_for_threads(field)

    def run(m: Machine, *operands: Value) -> Value:
        if volatile:
            m.interfere()
        value = read(m, *operands)
        if shared and m.proving:
            found = (one for _, one in options(value) if isinstance(one, Ref))
            m.variables |= {("for threads", ref): ref for ref in found}
        return value

    return run if volatile or shared else read


def calling(receiver: StaticType, call: OpModel) -> OpModel:
    """The model of a JDK method, which takes a receiver of this static type first."""
    declared = _is_for_threads(receiver.upper.cls)

    def run(m: Machine, this: Value, *arguments: Value) -> Value:
        if m.proving and (declared or any(_is_shared(m, one) for _, one in options(this))):
            m.interfere()
        return call(m, this, *arguments)

    return run


def _is_shared(m: Machine, value: Value) -> bool:
    known = isinstance(value, Forwarder) or _is_for_threads(value.type.cls)
    return known or ("for threads", value) in m.variables


def holds_monitor(call: Syntax, file_text: str) -> bool:
    """Whether the source shows that the call's receiver is locked: the call stands in a block or
    method that is `synchronized` on it, and nothing assigns it a second time."""
    target = call.get("object")
    lock, node = (target.text if target else "this"), call.parent
    if not re.fullmatch(r"(this\.)?\w+", lock):
        return False
    stores = rf"\b{re.escape(lock.removeprefix('this.'))}\s*=(?!=)"
    while node and node.kind not in ("lambda_expression", "class_body"):
        if node.kind == "synchronized_statement" and node.children[0].bare.text == lock:
            return len(re.findall(stores, file_text)) < 2 and not re.search(stores, node.text)
        if node.kind == "method_declaration" and (modifiers := node.child("modifiers")):
            return lock == "this" and "synchronized" in (it.kind for it in modifiers.tokens)
        node = node.parent
    return False


def notifying(call: OpModel) -> OpModel:
    """`notify` or `notifyAll` on an object that is locked. In a test, no other thread waits."""
    return lambda m, this: call(m, this) if m.proving else NULL
