"""The order in which a test must have classes initialized.

A class that is used first has its superclasses initialized before its own static fields are set
(JLS 12.4.2). A superclass that reads one of those fields then sees null, and keeps it. Programs
avoid that by using the superclass first, and rows assume so.
"""

from functools import cache

from covanalyze.languages.java.classes import UserClass
from covanalyze.languages.java.constants import reached_names


@cache
def needed_before(cls: UserClass) -> list[UserClass]:
    """The superclasses whose static initializers use this class or one between, topmost first."""
    chain = cls.superclasses
    stateful = [each for each in chain if any(it.static for it in each.own_fields.values())]
    return [
        above
        for at, above in reversed(list(enumerate(chain)))
        if any(
            each.simple in _used_while_initialized(above) for each in chain[:at] if each in stateful
        )
    ]


@cache
def _used_while_initialized(cls: UserClass) -> set[str]:
    nodes = [node for node in cls.declarations if node.kind == "static_initializer"]
    nodes += [field.node for field in cls.own_fields.values() if field.static]
    names = reached_names(cls, nodes)
    nodes += [method.node for method in cls.own_methods if method.simple in names]
    return names | {it.text for node in nodes for it in node.descendants("type_identifier")}
