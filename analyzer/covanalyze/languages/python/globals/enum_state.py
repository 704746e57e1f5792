"""Whether the attributes of an enum's members may have changed since the import made them."""

from covanalyze.languages.python.globals import changes, timing, writers
from covanalyze.languages.python.globals.contents import UNBOUNDED
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.syntax.scopes import ancestors, scope_of
from covanalyze.symbolic.machine import Machine


def has_state(cls: UserClass, name: str) -> bool:
    """Whether this attribute of a member may have changed since the member was made."""
    making = {each.node for name in ("__init__", "__new__") if (each := cls.method(name))}
    stores = cls.module.stores_to(name) if name in cls.field_uses else ()
    return any(not each.node or making.isdisjoint(ancestors(each.node)) for each in stores)


def may_have_changed(m: Machine, cls: UserClass, name: str) -> bool:
    """Whether the attribute may have changed: for a proof at any time, for a row during import."""
    if not (m.proving or m.supplier) or not has_state(cls, name):
        return False
    variable = scope_of(cls.node).variables.get(cls.simple_name)
    if m.proving or variable is None:
        return True
    own = (each.node for each in changes.touches(variable) if each.kind != "kept")
    stores = (
        each.node for each in cls.module.stores.by_name.get(name, ()) if each.target != "self"
    )
    return (
        any(map(timing.runs_on_import, own)) and any(map(timing.runs_on_import, stores))
    ) or writers.is_changed_on_import(variable, UNBOUNDED, fills=False)
