"""Methods that a class leaves to its subclasses: abstract ones, and hooks that do nothing.

Neither has any code to test. A test stands in for the subclass by patching them on the class.
"""

import ast

from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.semantics import patches
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Unmodelled


def may_be_made_concrete(cls: UserClass) -> bool:
    """Whether its abstract methods are all that keeps a test from calling the class."""
    is_ordinary = cls.is_understood and not (cls.data_model or cls.is_enum or cls.is_tuple)
    is_ordinary &= not (cls.container or cls.exception_bases or cls.method("__new__"))
    return cls.is_abstract and is_ordinary and "typing.Protocol" not in cls.outside_bases


def _is_hook(method: Def) -> bool:
    """Whether it is public and does nothing, so that its only use is to be overridden."""
    is_plain = method.kind == "method" and not method.decorators and method.simple_name[0] != "_"
    return is_plain and all(
        isinstance(each, ast.Pass)
        or (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
        or (isinstance(each, ast.Return) and ast.unparse(each) in ("return", "return None"))
        for each in method.node.body
    )


def before_use(m: Machine, cls: UserClass, name: str) -> None:
    """The run is about to use the class's own method. For an abstract one it stops instead, and
    asks for a stub."""
    method = cls.method(name)
    if method is None or m.proving or m.supplier is None or not m.supplier.is_open:
        return
    label = patches.member_label(cls, name)
    # A special method is left alone: the test itself may come to call it, as by `==`.
    if method.is_abstract and method.is_only_declared and not name.startswith("__"):
        m.findings.to_stub.append(label)
        raise Unmodelled(f"{label}, which is abstract")
    if m.started and _is_hook(method):
        m.findings.hooks.add(label)
