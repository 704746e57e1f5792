"""How the tests of a method get `self`: the factories that they may use, and the calls of public
methods that then bring it into a state."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property, partial

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Class, Function, Parameter
from covanalyze.ir.set_up import Mutators, SetUpCall
from covanalyze.ir.types import Type, guess
from covanalyze.languages.python.inputs import annotations
from covanalyze.languages.python.inputs.factories import Bare, Concrete, Constructor, Factory
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def, called_names, callees
from covanalyze.languages.python.semantics import calls, objects, overriding
from covanalyze.languages.python.semantics.outside_bases import may_skip_constructor
from covanalyze.languages.python.syntax.scopes import parent
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes import concrete
from covanalyze.symbolic.values import Value

_MOST_MUTATORS = 8
# Methods of a field that are not worth taking for a change to it.
_QUERIES = words("copy count endswith format get index items join keys lower startswith values")


def _is_mixin(cls: UserClass) -> bool:
    """Whether its methods use attributes that only its subclasses have."""
    has = cls.attribute_names()
    lacking = {each.attr for each in cls.accesses()} - has
    methods = filter(None, map(cls.method, cls.variables))
    if len(cls.order) == 1 and any(
        "super" in called_names(it) for it in methods if not it.is_initializer
    ):
        return True
    return any(lacking & {*each.field_uses, *each.variables} for each in cls.subclasses)


def _completing(cls: UserClass) -> list[UserClass]:
    """Its subclasses that override a method which it calls, and which itself only raises."""
    called = filter(None, (cls.method(each.attr) for each in cls.accesses()))
    lacking = {it for it in called if it.is_only_declared and it.scope.all(ast.Raise)}
    return [
        each
        for each in cls.subclasses
        if any(each.method(it.simple_name) is not it for it in lacking)
    ]


def _can_be_followed(factory: Function, cls: UserClass) -> bool:
    """Whether, on the simplest arguments, the constructor gets as far as an object."""
    outcome = concrete.trial(cls.module.project.language, cls.type, factory).outcome
    return outcome is not None and not outcome.error and outcome.harmless


class _Receivers(Class):
    """A class as its own methods' tests build it."""

    def __init__(self, cls: UserClass, parameter: str) -> None:
        self.name = cls.name
        served = (
            sorted(cls.subclasses, key=lambda it: bool(it.subclasses))[:6] if _is_mixin(cls) else []
        )
        own = [*dict.fromkeys(one for each in [*served, cls] for one in each.factories)]
        if not any(each.factories for each in served):  # they extend a class from outside too
            own[:0] = [Bare(each, parameter) for each in served if may_skip_constructor(each)][:1]
        if not any(_can_be_followed(each, cls) for each in own[:3]):
            bare = [Bare(each, parameter) for each in [*served, cls] if may_skip_constructor(each)]
            constructor = cls.method("__init__")
            is_own = constructor is not None and constructor.module is cls.module
            own = [*own, *bare[:1]] if is_own else [*bare[:1], *own]
            own += [Concrete(cls)] if overriding.may_be_made_concrete(cls) else []
        own += [one for each in _completing(cls)[:3] for one in each.factories if one not in own]
        self.factories, self.fields = own, cls.fields


def receiver_type(cls: UserClass, parameter: str) -> Type:
    if cls.is_tuple or cls.is_enum:
        return annotations.of_class(cls)
    known = cls.receiver_types
    if parameter not in known:
        receivers = _Receivers(cls, parameter)
        wider = guess(
            replace(cls.type, cls=receivers), bound=cls.type if cls.is_understood else None
        )
        known[parameter] = (
            cls.type
            if receivers.factories == cls.factories and cls.factories
            else replace(wider, fixed=True)
        )
    return known[parameter]


class PublicMethod(Factory):
    """A method as a test calls it: by its name, and so through any decorators. For a property's
    setter, that is an assignment."""

    def __init__(self, cls: UserClass, function: Def) -> None:
        self.callee, self.function = cls, function
        self.name = function.simple_name
        self.is_setter = function.kind == "setter"

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        receiver, *others = (it for it in self.function.parameters if "star" not in it.role)
        if self.function.wrappers:  # a wrapper can tell that an argument is left out
            others = [replace(each, default=None) for each in others]
        return [replace(receiver, role="positional"), *others]

    @cached_property
    def callees(self) -> Sequence[Def]:
        return callees(self.function)

    def make(self, m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        if self.is_setter:
            return objects.set_attribute(m, args[0], self.name, args[1])
        return calls.call(m, objects.get_attribute(m, args[0], self.name), args[1:], keywords)


class Prepared(Factory):
    """A new object on which `steps` have then been called. It takes the arguments of them all."""

    def __init__(self, first: Constructor, steps: Sequence[PublicMethod]) -> None:
        self.first, self.steps = first, steps
        self.callee, self.name = first.callee, first.name

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        found = list(self.first.parameters)
        for number, step in enumerate(self.steps, 1):
            for each in step.parameters[1:]:
                found.append(replace(each, name=f"{step.name}_{number}_{each.name}"))
        return [replace(each, role="positional") for each in found]

    def slices(self) -> Iterator[tuple[PublicMethod, slice]]:
        """Each step, and where its arguments stand among all."""
        start = len(self.first.parameters)
        for step in self.steps:
            yield step, slice(start, start := start + len(step.parameters) - 1)

    def unprepared(self, datum: Datum) -> Datum:
        """The object as it is before the steps."""
        return replace(datum, items=datum.items[: len(self.first.parameters)], factory=self.first)

    def make(self, m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        def prepare(made: Value) -> Value:
            for step, where in self.slices():
                m.call(step, (made, *args[where]))
            return made

        return m.split(m.call(self.first, args[: len(self.first.parameters)]), prepare)


def after_calls(made: Datum, steps: Sequence[SetUpCall]) -> Datum:
    first, earlier = made.factory, list[PublicMethod]()
    if isinstance(first, Prepared):
        earlier, first = list(first.steps), first.first
    assert isinstance(first, Constructor)
    methods = [each.method for each in steps if isinstance(each.method, PublicMethod)]
    items = (*made.items, *(datum for each in steps for datum in each.arguments))
    return replace(made, items=items, factory=Prepared(first, [*earlier, *methods]))


def _public_method(cls: UserClass, name: str) -> PublicMethod | None:
    """One whose body a plain call runs to its end."""
    function = None if name.startswith("_") else cls.method(name)
    if function is None or function.kind not in ("method", "setter") or not function.receiver:
        return None
    is_deferred = function.is_async or function.is_generator
    if is_deferred or function.is_cached or function.module.is_dependency:
        return None
    return PublicMethod(cls, function)


def _may_change(use: ast.Attribute) -> bool:
    """Whether this use of a field looks like a change to it, or to something that it holds."""
    node: ast.AST = use
    while isinstance(above := parent(node), ast.Attribute | ast.Subscript) and above.value is node:
        node = above
    if not isinstance(getattr(node, "ctx", None), ast.Load):
        return True
    if isinstance(above, ast.Call) and above.func is node:
        return node is not use and getattr(node, "attr", "") not in _QUERIES
    # As in `heappush(self.queue, job)`, or `row = self.board[0]` before `row[1] = mark`.
    is_argument = isinstance(above, ast.Call) and isinstance(parent(above), ast.Expr)
    return is_argument or isinstance(above, ast.Assign)


def _uses(method: PublicMethod) -> list[ast.Attribute]:
    own = [each for each in method.callees if not each.is_initializer]
    return [node for each in own for node in each.scope.all(ast.Attribute)]


def mutators(made: Datum, fields: Set[str]) -> Mutators | None:
    """The methods that seem to change these fields, then those that may have to come before them:
    `ship` sets `shipped`, but only once `pay` has set `paid`."""
    if not isinstance(made.factory, Constructor):
        return None
    cls = made.factory.cls
    names = dict.fromkeys(name for each in cls.lineage for name in each.variables)
    methods = [method for name in names if (method := _public_method(cls, name))]
    uses = {method: _uses(method) for method in methods}

    def named(method: PublicMethod, nodes: Sequence[ast.Attribute]) -> set[str]:
        return {method.function.scope.mangled(node.attr) for node in nodes}

    changed = {it: named(it, [*filter(_may_change, uses[it])]) for it in methods}
    chosen = [method for method in methods if changed[method] & fields]
    reached = {name for method in chosen for name in changed[method] & fields}
    for method in chosen:  # which grows meanwhile
        read = named(method, uses[method]) & cls.fields.keys()
        chosen += [it for it in methods if it not in chosen and changed[it] & read]
    return Mutators(chosen[:_MOST_MUTATORS], reached, partial(after_calls, made))


def parse_set_up(
    node: ast.expr,
    read_object: Callable[[ast.expr], Datum],
    read_arguments: Callable[[ast.Call, Sequence[Parameter]], tuple[Datum, ...]],
) -> Datum | None:
    """`(game := Game(), game.move(0, 0))[0]`, as a report writes an object after set-up calls."""
    match node:
        case ast.Subscript(ast.Tuple([ast.NamedExpr(target, value), *rest]), ast.Constant(0)):
            made = read_object(value)
        case _:
            return None
    if not isinstance(made.factory, Constructor):
        return None
    steps = []
    for each in rest:
        match each:
            case ast.Call(ast.Attribute(ast.Name(target.id), name)):
                call, is_setter = each, False
            case ast.Call(ast.Name("setattr"), [ast.Name(target.id), ast.Constant(str(name)), new]):
                call, is_setter = ast.Call(each.func, [new], []), True
            case _:
                return None
        method = _public_method(made.factory.cls, name)
        if method is None or method.is_setter != is_setter:
            return None
        steps.append(SetUpCall(method, read_arguments(call, method.parameters[1:])))
    return after_calls(made, steps)
