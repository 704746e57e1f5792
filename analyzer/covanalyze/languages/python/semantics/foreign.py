"""What rows do with names from other packages: exceptions, responses, queries and constants."""

import ast
from collections.abc import Mapping, Sequence
from functools import cached_property, partial

from covanalyze.ir.types import Type, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.library.frameworks import facts, web
from covanalyze.languages.python.program import foreign_names, outside_classes
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.program.outside_classes import OutsideClass, outside_class
from covanalyze.languages.python.program.types import Intercepted
from covanalyze.languages.python.program.values import Foreign, Unfollowed
from covanalyze.languages.python.semantics import mocks, patches
from covanalyze.languages.python.source.project import Module
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.refinement import with_contents
from covanalyze.symbolic.values import NULL, Host, Mock, Ref, Unmodelled, Value

# A query or a part of one. Whatever is done with it gives another, and nothing branches on it.
EXPRESSION = Host("expression", Type("code", "query"))
# The field that marks an exception whose attributes are all to be found on its class.
UNBUILT = "$unbuilt"
_OPERAND_TYPES: dict[str, tuple[Type, tuple[type, ...]]] = {
    "collection": (library.list_of(guess(library.INT)), (list, set, tuple)),
    "number": (library.INT, (int, type(None))),
    "text": (library.STR, (str,)),
}


def build_expression(m: Machine, args: Sequence[Value]) -> Value:
    """The real library gets the arguments, and may refuse a mock."""
    for value in with_contents(args, m.state):
        if isinstance(value, Mock):
            m.findings.needs(value, library.INT)
            raise Unmodelled("a mock in a query")
    return EXPRESSION


def _build_checked(
    name: str, m: Machine, args: Sequence[Value], keywords: facts.Arguments
) -> Value:
    wanted = facts.OPERANDS[name]
    of, classes = _OPERAND_TYPES.get(wanted, (None, ()))

    def check(value: Value) -> None:
        is_expression = value is EXPRESSION or isinstance(value, ClassValue)
        if not is_expression and library.kinds.class_of(value) not in classes:
            if of:
                m.findings.needs(value, of)
            raise Unmodelled(f"an argument of {name}() in a query")

    for each in args:
        m.split(each, check)
    return build_expression(m, [*args, *keywords.values()])


def expression_part(name: str) -> Value:
    """A function or a method that builds expressions, or an attribute of one."""
    is_checked = name in facts.OPERANDS
    return library.calls.LibraryClosure(partial(_build_checked, name)) if is_checked else EXPRESSION


def expression_operator(m: Machine, name: str, args: Sequence[Value]) -> Value | None:
    if name in (
        "__bool__",
        "__len__",
        "__iter__",
        "__contains__",
        "__str__",
        "__repr__",
        "__format__",
    ):
        raise Unmodelled("the value of a query")
    if name in ("__lt__", "__le__", "__gt__", "__ge__"):
        for each in args:  # only `==` and `!=` may compare with None, True or False
            m.split(each, lambda one: m.assume(one.type.kind not in ("none", "bool")))
    return None if name == "__hash__" else build_expression(m, args)


def _raise(
    home: Module, dotted: str, m: Machine, args: Sequence[Value], keywords: facts.Arguments
) -> Value:
    name, given = facts.RAISING[dotted](args, keywords)
    m.throw(instantiate(m, outside_class(home, name), (), given), implicit=False)


def known_value(home: Module, dotted: str) -> Value | None:
    """What the name is in a row, if a framework's facts or the module's own use of it tell."""
    if dotted in facts.VALUES:
        return facts.VALUES[dotted]
    if dotted in facts.EXPRESSIONS:
        return expression_part(dotted.rpartition(".")[2])
    if dotted in facts.RAISING:
        return library.calls.LibraryClosure(partial(_raise, home, dotted))
    is_raised = foreign_names.class_uses(home).get(dotted)
    if dotted in facts.CLASSES or is_raised:
        return outside_class(home, dotted).value
    if is_raised is None:
        return None
    return foreign_names.followable(home, dotted) or outside_class(home, dotted).value


def is_exception(cls: OutsideClass) -> bool:
    return foreign_names.class_uses(cls.home).get(cls.dotted) or outside_classes.is_exception(cls)


def has_plain_constructor(cls: OutsideClass) -> bool:
    """Whether it is an exception that adds nothing to a built-in one's constructor and text."""
    known = cls.ancestors
    own = (it for it in known if isinstance(it, UserClass))
    customised = any({"__init__", "__new__", "__str__"} & each.variables.keys() for each in own)
    named = (facts.CLASSES.get(each) for each in known if isinstance(each, str))
    customised |= any(it and (it.parameters or it.is_custom) for it in named)
    return "?" not in known and not customised


def fields_for(
    m: Machine, cls: OutsideClass, args: Sequence[Value], keywords: facts.Arguments
) -> dict[str, Value]:
    """The fields that its constructor sets, as far as they are known."""
    if cls.facts and cls.facts.parameters:
        return {**cls.facts.fields(m, facts.bound(cls.facts.parameters, args, keywords))}
    if not is_exception(cls):
        raise Unmodelled(f"{cls.dotted}()")
    if has_plain_constructor(cls) and not keywords:
        base = next(each for each in cls.ancestors if isinstance(each, type))
        return library.exception_fields(m, base, args)
    for value in (*args, *keywords.values()):  # the real constructor may look at them
        if mocks.is_undecided(m, value):
            m.findings.needs(value, library.STR)
            raise Unmodelled(f"{cls.dotted}()")
    return {}


def instantiate(
    m: Machine, cls: OutsideClass, args: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    return m.allocate(cls.type, Fields(fields_for(m, cls, args, keywords)))


def class_of(value: Value) -> OutsideClass | None:
    cls = value.type.cls
    return cls if isinstance(cls, OutsideClass) and isinstance(value, Ref) else None


def _is_response(m: Machine, instance: Ref, cls: OutsideClass) -> bool:
    return "status_code" in m.read(instance, Fields).known and not is_exception(cls)


def _set_in_headers(m: Machine, headers: Ref, args: Sequence[Value]) -> Value:
    return m.split_all([m.field(headers, "$response"), *args], partial(web.set_header, m))


_HEADERS = Intercepted("code", "headers", methods={"__setitem__": _set_in_headers})


def attribute(
    m: Machine, instance: Ref, cls: OutsideClass, name: str, node: ast.AST | None
) -> Value:
    """One that is not among the known fields. Where no constructor that the test runs can have set
    it on the instance, the row gives it, and the test patches the class."""
    if _is_response(m, instance, cls) and name in ("set_cookie", "delete_cookie"):
        return library.calls.LibraryClosure(web.set_cookie)
    if _is_response(m, instance, cls) and name == "headers":
        return m.allocate(_HEADERS, Fields({"$response": instance}))
    is_bare = UNBUILT in m.read(instance, Fields).known
    if not is_bare or hasattr(BaseException, name):
        raise Unmodelled(f"{cls.name}.{name}")
    return patches.patched_member(m, cls, name, node)


def class_attribute(m: Machine, cls: OutsideClass, name: str) -> Value:
    """Of a class that must stay real, since the module tests for it. A method that is called on
    the class itself, as in `Spec.from_lines(…)`, is patched there."""
    source = cls.declared
    method = source.method(name) if source and not source.module.is_type_stub else None
    if method is None or method.kind not in ("class", "static") or name.startswith("__"):
        raise Unmodelled(f"{cls.name}.{name}")
    return patches.patched_member(m, cls, name, None)


def _set_header(m: Machine, response: Ref, name: Value, value: Value) -> Value:
    """Django's `response[name] = value`, which makes the value text and refuses line breaks."""
    for each in (name, value):
        if mocks.is_undecided(m, each):
            m.findings.needs(each, library.STR)
    key, text = library.kinds.scalar(name), library.kinds.scalar(value)
    is_plain = f"{key}{text}".isascii() and f"{key}{text}".isprintable()
    if not (is_plain and {type(key), type(text)} <= {str, int, type(None)}):
        raise Unmodelled("a header of a response")
    m.set_field(response, f"header:{str(key).lower()}", library.constant(str(text)))
    return NULL


def special(
    m: Machine, instance: Ref, cls: OutsideClass, name: str, args: Sequence[Value]
) -> Value | None:
    if name == "__setitem__" and cls.dotted.startswith("django.http."):
        return _set_header(m, instance, *args)
    if name == "__str__" and (message := m.read(instance, Fields).known.get("$message")):
        return message
    if name in ("__str__", "__repr__") and is_exception(cls):
        return m.unknown(f"the text of a {cls.name}", [instance], library.STR, (), pure=True)
    if name in ("__format__", "__eq__", "__ne__", "__hash__", "__bool__", "__len__"):
        return None
    raise Unmodelled(f"{name} of a {cls.name}")


class ForeignName:
    """Reads a name from another package. Rows go down the ladder: the facts about a framework, the
    installed source, and last a stub."""

    def __init__(
        self, home: Module, meaning: Foreign, patchable: patches.GlobalName, model: Value | None
    ) -> None:
        self._model = model
        self._home, self._dotted, self._patchable = home, meaning.dotted, patchable

    @cached_property
    def _known(self) -> Value | None:
        return self._model or known_value(self._home, self._dotted)

    @cached_property
    def _real(self) -> Value:
        found = self._known or foreign_names.followable(self._home, self._dotted)
        return found or Unfollowed(self._dotted)

    def read(self, m: Machine) -> Value:
        if m.proving:
            return m.unknown(self._dotted, raises=(), pure=True)
        cls = self._known and outside_classes.class_denoted(self._known)
        if self._known and (
            self._dotted in foreign_names.class_uses(self._home) or (cls and is_exception(cls))
        ):
            return self._known
        return self._patchable.read(lambda m: self._real, m)
