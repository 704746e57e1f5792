"""Calling any value: following the user's code, stubbing outside effects, or asking the library."""

import json
from collections.abc import Mapping, Sequence
from functools import partial

from covanalyze.languages.python import library
from covanalyze.languages.python.library import coroutines
from covanalyze.languages.python.program import outside_classes
from covanalyze.languages.python.program.classes import ClassValue, Super, UserClass
from covanalyze.languages.python.program.routines import Bound, Closure, Selected
from covanalyze.languages.python.program.types import MOCK, Intercepted
from covanalyze.languages.python.program.values import Unfollowed
from covanalyze.languages.python.semantics import (
    data_objects,
    enums,
    foreign,
    instances,
    mocks,
    objects,
    outside_bases,
    patches,
    stubs,
    subtyping,
)
from covanalyze.languages.python.semantics.following import follow
from covanalyze.languages.python.semantics.hooks import stub_types_of
from covanalyze.languages.python.semantics.sites import CallSite
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Mock, Ref, Str, Tuple, Union, Unmodelled, Value

Keywords = Mapping[str, Value]


def _allocate(m: Machine, cls: UserClass, args: Sequence[Value]) -> Value:
    if cls.is_abstract:
        m.fail("TypeError")
    instance = instances.allocate(m, cls)
    _set_exception_arguments(m, instance, cls, args)
    return instance


def _set_exception_arguments(
    m: Machine, instance: Ref, cls: UserClass, args: Sequence[Value]
) -> None:
    if cls.exception_bases:
        known = {**m.read(instance, Fields).known}
        known.pop("$message", None)
        known |= library.exception_fields(m, cls.exception_bases[0], args)
        if cls.method("__str__") or len(cls.exception_bases) > 1:
            known.pop("$message", None)
        m.write(instance, Fields(known))


def inherited(
    cls: UserClass, name: str, m: Machine, args: Sequence[Value], keywords: Keywords
) -> Value:
    """A method of `object` or of a built-in exception. `args` start with the receiver."""
    if cls.container and name != "__new__" and args and (held := instances.underlying(m, args[0])):
        if name == "__init__":
            made = library.call(m, library.builtin(cls.container) or NULL, args[1:], keywords)
            if cls.container == "list":
                library.call_method(m, held, "clear", (), {})
            return library.call_method(
                m, held, "extend" if cls.container == "list" else "update", [made], {}
            )
        if not (name == "__getitem__" and cls.method("__missing__")) and name != "__setattr__":
            return library.call_method(m, held, name, args[1:], keywords)
    if args and not keywords:
        receiver, *rest = args
        if name == "__new__" and isinstance(receiver, ClassValue) and not cls.is_tuple:
            return _allocate(m, receiver.cls, rest)
        if name == "__init__" and cls.exception_bases and isinstance(receiver, Ref):
            base = cls.exception_bases[0]
            choosy = issubclass(base, OSError | SyntaxError) and len(rest) > 1
            choosy |= issubclass(base, UnicodeError) and base is not UnicodeError
            if base.__module__ == "builtins" and not choosy:
                _set_exception_arguments(m, receiver, cls, rest)
                return NULL
        elif name == "__init__":
            return m.fail("TypeError") if rest else NULL
        elif name == "__setattr__":
            return _object_setattr(m, *args)
    raise Unmodelled(f"{cls.name}.{name}")


def _may_build(m: Machine, cls: UserClass) -> bool:
    """Whether a row can make an instance of a class that extends one from outside."""
    if not patches.is_for_a_row(m) or "?" in cls.outside_bases:
        return False
    if outside_bases.has_own_way_of_calling(cls) or outside_bases.has_own_new(cls):
        return False
    is_wanted = cls.module is stubs.file_under_test(m) or outside_classes.is_exception(cls)
    return (is_wanted or not m.started) and outside_bases.may_skip_constructor(cls)


def instantiate(m: Machine, cls: UserClass, args: Sequence[Value], keywords: Keywords) -> Value:
    if not cls.is_understood and _may_build(m, cls):
        instance = instances.unbuilt(m, cls)
        call(m, objects.initializer(m, instance, cls), args, keywords)
        return instance
    if not cls.is_understood or (cls.is_enum and (keywords or len(args) != 1)):
        raise Unmodelled(f"{cls.name}()")
    if m.proving and not (cls.is_enum or cls.is_exact):
        m.finalizable += [cls.value] if cls.method("__del__") else []
        raise Unmodelled(f"{cls.name}()")
    if cls.is_enum:
        return m.split(args[0], partial(enums.with_value, m, cls))
    if cls.lookup("__new__"):
        made = call_method(m, cls.value, "__new__", [cls.value, *args], keywords)
    elif cls.is_tuple:
        return data_objects.new_tuple(m, cls, args, keywords)
    else:
        made = _allocate(m, cls, args)

    def initialize(instance: Value) -> Value:
        actual = instances.class_of(instance)
        if library.kinds.is_opaque(instance):
            return m.unknown(f"{cls.name}()", [instance, *args, *keywords.values()])
        if actual and cls in actual.lineage and actual.lookup("__init__"):
            call_method(m, instance, "__init__", args, keywords)
        elif not cls.lookup("__new__"):
            if keywords and not cls.exception_bases and not cls.container:
                m.fail("TypeError")
            inherited(cls, "__init__", m, [instance, *args], keywords)
        return instance

    return m.split(made, initialize)


def _object_setattr(m: Machine, *args: Value) -> Value:
    if len(args) != 3 or not (name := getattr(args[1], "text", None) or "").isidentifier():
        raise Unmodelled("object.__setattr__")
    return objects.set_attribute(m, args[0], name, args[2], frozen_too=True)


def _about_own_values(
    m: Machine, name: str | None, args: Sequence[Value], keywords: Keywords
) -> Value | None:
    """The library's functions that only make sense of the user's classes."""
    first = args[0]
    cls = instances.class_of(first)
    if name == "super" and isinstance(first, ClassValue) and len(args) == 2:
        return m.split(args[1], lambda receiver: Super(first.cls, receiver))
    if name == "dataclasses.replace" and len(args) == 1:
        return data_objects.replaced(m, first, keywords)
    if name == "callable" and len(args) == 1 and not instances.may_be_subclass(first):
        return library.constant(
            cls.lookup("__call__") is not None
            if cls
            else isinstance(first, Closure | Bound | ClassValue | Mock)
        )
    if name == "issubclass" and isinstance(first, ClassValue) and len(args) == 2:
        bases = args[1].items.slots if isinstance(args[1], Tuple) else [args[1]]
        return library.constant(any(subtyping.is_subclass(first.cls, base) for base in bases))
    if name == "copy.copy" and cls and isinstance(first, Ref) and not first.external:
        custom = any(
            cls.lookup(each) for each in ("__copy__", "__reduce__", "__getstate__", "__new__")
        )
        if not (custom or cls.is_enum or cls.exception_bases or cls.container):
            return m.allocate(first.type, m.read(first, Fields))
    return None


def call(
    m: Machine,
    callee: Value,
    args: Sequence[Value],
    keywords: Keywords,
    site: CallSite | None = None,
) -> Value:
    if site and not isinstance(callee, Mock) and (label := patches.stub_label(m, callee)):
        return patches.follow_or_stub(
            m,
            label,
            callee,
            [*args, *keywords.values()],
            partial(_call, m, callee, args, keywords, site),
        )
    return _call(m, callee, args, keywords, site)


def _call(
    m: Machine, callee: Value, args: Sequence[Value], keywords: Keywords, site: CallSite | None
) -> Value:
    if isinstance(callee, Closure):
        return follow(m, callee, args, keywords, site)
    if isinstance(callee, Bound):
        return _call(m, callee.function, [callee.receiver, *args], keywords, site)
    if isinstance(callee, Selected):
        return call_method(m, callee.receiver, callee.name, args, keywords, site)
    if isinstance(callee, ClassValue):
        return instantiate(m, callee.cls, args, keywords)
    if isinstance(callee, Union):
        return m.split(callee, lambda one: call(m, one, args, keywords, site))
    if isinstance(callee, Mock):
        return mocks.call(m, callee, args, keywords, site)
    if callee is foreign.EXPRESSION:
        return foreign.build_expression(m, [*args, *keywords.values()])
    if outside := outside_classes.class_denoted(callee):
        return foreign.instantiate(m, outside, args, keywords)
    if isinstance(callee, Unfollowed):
        raise Unmodelled(f"{callee.payload}()")
    _refuse_to_await(m, callee, site)
    if not library.owns(callee):
        cls = instances.class_of(callee)
        if cls and not instances.may_be_subclass(callee) and not cls.lookup("__call__"):
            m.fail("TypeError")
        return call_method(m, callee, "__call__", args, keywords)
    if site and (effect := library.effect_of(callee) or stubs.unlisted_effect(m, callee, site)):
        return stubs.call_library(m, site, effect, args, keywords)
    if site and len(args) > 1 and isinstance(args[0], Mock) and not keywords:
        own = mocks.inspected(m, library.dotted_name(callee), args, site)
        if own is not None:
            return own
    if args and not library.owns(args[0]):
        own = _about_own_values(m, library.dotted_name(callee), args, keywords)
        if own is not None:
            return own
    if site and args and m.concrete and library.dotted_name(callee) == "json.loads":
        _suggest_json(m, args[0], site.keys_read)
    _refine_arguments(m, library.dotted_name(callee) or "", args, keywords)
    return _awaitable(m, callee, library.call(m, callee, args, keywords), site)


def _awaitable(m: Machine, source: Value, result: Value, site: CallSite | None) -> Value:
    """Of the library's functions, only those of `asyncio` complete by themselves when awaited."""
    if not (site and site.awaited) or m.proving or coroutines.is_coroutine(result):
        return result
    if (library.dotted_name(source) or source.type.name).startswith(("asyncio.", "anext")):
        return result
    m.findings.needs(source, MOCK)
    raise Unmodelled("await")


def _suggest_json(m: Machine, text: Value, keys: Sequence[str]) -> None:
    """No change of a character at a time gets from any text to an object with these keys."""
    if keys and isinstance(text, Str) and text.text is not None:
        for value in ("a", 1):
            m.suggest(text.text, json.dumps(dict.fromkeys(keys, value)))


def _refuse_to_await(m: Machine, called: Value, site: CallSite | None) -> None:
    """Neither a row's lambda nor a method of its dictionary gives anything to wait for."""
    if site and site.awaited and called in m.findings.sources and library.owns(called):
        m.findings.needs(called, MOCK)
        m.findings.is_ill_typed = True
        raise Unmodelled("await")


def _refine_arguments(m: Machine, function: str, args: Sequence[Value], keywords: Keywords) -> None:
    """A mock is of no use to a function of the library that takes a number or a text."""
    for name, value in [*(("", each) for each in args), *keywords.items()]:
        if mocks.is_undecided(m, value) and (wanted := stub_types_of(m).taken_by(function, name)):
            m.findings.needs(value, wanted)
            raise Unmodelled(f"{function}()")


def call_method(
    m: Machine,
    receiver: Value,
    name: str,
    args: Sequence[Value],
    keywords: Keywords,
    site: CallSite | None = None,
) -> Value:
    if isinstance(receiver, Union) and not all(map(library.owns, receiver.parts())):
        return m.split(receiver, lambda one: call_method(m, one, name, args, keywords, site))
    if isinstance(receiver, Mock):
        return mocks.call_method(m, receiver, name, args, keywords, site)
    if isinstance(of := receiver.type, Intercepted) and not keywords and name in of.methods:
        return of.methods[name](m, receiver, args)
    if not library.owns(receiver):
        return call(m, objects.get_attribute(m, receiver, name), args, keywords, site)
    _refuse_to_await(m, receiver, site)
    if dotted := library.dotted_name(receiver):
        if (dotted, name) == ("object", "__setattr__"):
            return _object_setattr(m, *args)
        first = args[0] if args else NULL
        cls = first.cls if isinstance(first, ClassValue) else instances.class_of(first)
        if (
            cls
            and (name in ("__init__", "__new__") or dotted == cls.container)
            and dotted in ("object", *cls.outside_bases)
            and cls.is_understood
        ):
            return inherited(cls, name, m, args, keywords)
        return call(m, library.get_attribute(m, receiver, name), args, keywords, site)
    if receiver.type.name.startswith("datetime."):
        _refine_arguments(m, f"{receiver.type.name}.{name}", args, keywords)
    return _awaitable(m, receiver, library.call_method(m, receiver, name, args, keywords), site)


def as_raised(m: Machine, value: Value) -> Value:
    def one(each: Value) -> Value:
        each = instantiate(m, each.cls, (), {}) if isinstance(each, ClassValue) else each
        cls = instances.class_of(each)
        if outside := outside_classes.class_denoted(each):
            return foreign.instantiate(m, outside, (), {})
        if foreign.class_of(each) or (cls and not m.proving and outside_classes.is_exception(cls)):
            return each
        if library.owns(each) or (cls and cls.exception_bases):
            return library.as_raised(m, each) if cls is None else each
        raise Unmodelled(f"raising a {each.type.name}")

    return m.split(value, one)
