"""The functions of a module as a test calls them."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum, Given
from covanalyze.ir.program import Function, Parameter, Unsupported
from covanalyze.ir.types import ANY, NONE, Type, guess, union
from covanalyze.ir.walk import walk
from covanalyze.languages.python import library
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.inputs import (
    examples,
    library_factories,
    markers,
    model_factories,
    receivers,
)
from covanalyze.languages.python.library import coroutines
from covanalyze.languages.python.program import data_classes, functions, names
from covanalyze.languages.python.program.bindings import is_only_for_typing, under_main_guard
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.names import Meaning
from covanalyze.languages.python.program.routines import Closure, SourceFunction
from covanalyze.languages.python.program.values import Foreign
from covanalyze.languages.python.semantics import (
    calls,
    generators,
    instances,
    objects,
    overriding,
    safety,
    stubs,
)
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    Scope,
    Variable,
    opened_by,
    parent,
    scope_of,
)
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.partial_results import YIELDED
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.values import NULL, Unmodelled, Value

_NO_DECORATOR = library_factories.made_by("decorator", library_factories.IDENTITY)
# A test takes this many items from a generator that has no end.
ITEMS_TAKEN = 5
# One more input of a context manager: what the test's `with` block raises.
BLOCK = "with_block"


class EntryPoint(SourceFunction):
    """A function as a test calls it.

    `__init__` is called through its class, and a class method on it, so rows give neither a
    receiver: that parameter is `implied`. Unless `direct`, its name denotes a decorator's wrapper.
    Rows then call the function behind the wrapper, and a given says so. The `target` is the
    function whose body has the goals: the same one, unless that is a closure which it hands out.
    """

    def __init__(self, function: Def, direct: bool) -> None:
        self.function = self.target = function
        self.is_async = function.is_async
        self.direct = direct
        self.module = function.module
        self.name, self.span = function.name, function.span
        self.signature = function.kind if function.kind in ("setter", "deleter") else ""
        self.implied = (
            function.receiver if function.is_initializer or function.kind == "class" else None
        )
        if function.simple_name == "__new__" and function.owner and function.plain:
            self.implied = function.plain[0].name

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        taken = (each for each in self.function.parameters if each.name != self.implied)
        found = [markers.applied(self.function, each) for each in taken]
        owner = self.function.owner
        if owner and found and found[0].role == "receiver":
            of = model_factories.not_yet_validated(self.function)
            found[0] = replace(found[0], type=of or receivers.receiver_type(owner, found[0].name))
        return [*found, *self._block]

    @cached_property
    def _block(self) -> Sequence[Parameter]:
        """For a context manager that has handlers around its `yield`, the input `BLOCK`."""
        try:
            body = self.target.body if self.target.is_context_manager else ()
        except Unsupported:
            return []
        errors = [
            Type("raise", name)
            for node, _ in walk(body)
            if isinstance(node, ir.Try)
            and any(isinstance(it, ir.Yield) for it, _ in walk(node.body))
            for handler in node.handlers
            for name in handler.names
            if name not in ("StopIteration", "StopAsyncIteration")
        ]
        of = union(NONE, *errors)
        return (
            [Parameter(BLOCK, guess(*of.candidates), "keyword", annotated=False)] if errors else []
        )

    @cached_property
    def returns(self) -> Type | None:
        return None if self.signature else ANY

    @cached_property
    def examples(self) -> Sequence[tuple[Datum, ...]]:
        return examples.rows(self.function, self.parameters)

    @cached_property
    def convention(self) -> str:
        return self.function.convention

    @property
    def markers(self) -> str:
        return self.function.markers

    @property
    def as_callee(self) -> Function:
        return self.target

    @cached_property
    def as_called(self) -> Function:
        plain = self.direct and not self.function.is_context_manager
        return self if plain or self.function.kind != "method" else _Wrapped(self)

    @cached_property
    def through_decorators(self) -> Function | None:
        function = self.function
        called = (each.func if isinstance(each, ast.Call) else each for each in function.wrappers)
        if self.direct or any(isinstance(names.static(each), Foreign) for each in called):
            return None
        if function.kind not in ("function", "method") or self.implied or function.is_generator:
            return None
        variable = scope_of(function.node).lookup(function.simple_name)
        wrapper = _value_of(variable) if variable else None
        if not (isinstance(wrapper, Closure) and isinstance(wrapper.function, Def)):
            return None
        return None if function.returns_lazily else Decorated(self, wrapper)

    @cached_property
    def made_class(self) -> UserClass | None:
        """The class through which `__init__` is called."""
        owner = self.function.owner
        options = [owner, *owner.subclasses] if owner else []
        usable = [
            each
            for each in options
            if not (each.is_abstract or each.is_enum or each.method("__new__"))
        ]
        usable += filter(overriding.may_be_made_concrete, options[:1])
        return next((each for each in usable if each.method("__init__") is self.function), None)

    @cached_property
    def callees(self) -> Sequence[Def]:
        return functions.callees(self.function)

    @cached_property
    def harmless(self) -> bool:
        made: list[UserClass] = []
        pending = [each.type for each in self.parameters]
        seen: set[Type] = set()
        for of in pending:
            if of.name.startswith("pathlib.Path"):
                return False
            if of not in seen:
                seen.add(of)
                ways = of.cls.factories if of.cls else ()
                pending += [*of.args, *(each.type for way in ways for each in way.parameters)]
                owners = [of.cls, *(getattr(way, "callee", None) for way in ways)]
                made += [each for each in owners if isinstance(each, UserClass)]
        others = [each for each in dict.fromkeys(made) if each is not self.function.owner]
        return safety.is_harmless(self.function, others)

    @cached_property
    def _may_meet_finalizer(self) -> bool:
        """Whether an argument, or an object that the function is handed, may have one."""
        meanings = map(names.meaning, self.module.scope.variables.values())
        in_sight = (each.cls for each in meanings if isinstance(each, ClassValue))
        return "weakref" in self.module.text or any(each.method("__del__") for each in in_sight)

    def _implied_value(self, m: Machine) -> Value:
        owner, cls = self.function.owner, self.made_class
        assert owner is not None
        if not self.function.is_initializer:
            return m.unknown("the class", raises=(), pure=True) if m.proving else owner.value
        if m.proving:
            return m.unknowns.fresh(owner.type if owner.is_understood else ANY, "self")
        if cls is None:
            raise PathEnded
        return instances.allocate(m, cls) if cls.is_understood else instances.unbuilt(m, cls)

    def _begin(self, m: Machine) -> None:
        function = self.function
        self.module.project.analysed = self.module
        if m.proving:
            m.trace.reaches_outside |= not self.harmless
            m.finalizable += [function.value] if self._may_meet_finalizer else []
            return
        if not self.direct and m.supplier:
            label = " ".join(f"@{self.module.source(each)}" for each in function.wrappers)
            stub = stubs.Stub("decorator", self.name)
            m.supplier.given(
                m, Given(label or f"the wrapper of {self.name}", "stub", _NO_DECORATOR, stub)
            )
        self._check_arguments(m)

    def _check_arguments(self, m: Machine) -> None:
        function = self.target
        for each in function.plain:
            value = m.state.locals.get(each.name, NULL)
            if function.is_cached and each.role != "double_star":
                library.keys.check_hashable(m, value)
            if each.role == "double_star" and m.concrete:
                try:
                    keywords = library.spread_keywords(m, value)
                except Unmodelled:
                    raise PathEnded from None
                if keywords.keys() & set(function.locals_in):
                    raise PathEnded

    def _consumer(self, m: Machine) -> Value:
        """It does with the items what the test does: see `emit/callees.py`."""
        target = self.target
        if target.is_context_manager:
            return generators.WithBlock(m, m.state.locals[BLOCK] if self._block else NULL)
        limit = ITEMS_TAKEN if target.is_endless and not target.is_async else None
        consumer = generators.Consumer(m, limit) if target.is_generator else generators.Draining(m)
        if m.concrete and not target.is_endless and len(m.stack) == 1:
            m.variables[YIELDED] = consumer.items
        return consumer

    def _consumed(self) -> ir.Body:
        """The target's body, with all that the test does to run it to its end."""
        target, line = self.target, self.span.line
        if not (target.is_generator or target.returns_lazily):
            return target.body
        start = ir.Store(generators.CONSUMER, ir.Op(self._consumer, (), line))
        if not target.is_endless:
            return start, *target.body
        result = ir.Return(ir.Op(generators.returning, (ir.Const(NULL),), line), line)
        handler = ir.Handler(ir.Op(generators.is_closing, (ir.Load("$closed"),), line), (result,))
        return start, ir.Try(target.body, "$closed", (handler,))

    @cached_property
    def body(self) -> ir.Body:
        line = self.span.line
        implied = (
            [ir.Store(self.implied, ir.Op(self._implied_value, (), line))] if self.implied else []
        )
        return ir.Op(self._begin, (), line), *implied, *self._consumed()


def is_literal(default: ast.expr) -> bool:
    return isinstance(getattr(default, "operand", default), ast.Constant)


def required(parameter: Parameter) -> Parameter:
    """The parameter as one that every row gives. Its default may be of any type, so a proof then
    assumes nothing of it."""
    of = replace(guess(*parameter.type.candidates), name=parameter.type.name)
    return replace(parameter, type=of, default=None, default_text="", annotated=False)


class Decorated(EntryPoint):
    """A function called by its name, and so through its decorators, with the goals of its body.

    The wrapper can tell how an argument is passed, so a test leaves none out, and passes by
    position whatever it can. A proof lets the wrapper either call the body or not.
    """

    def __init__(self, entry: EntryPoint, wrapper: Closure) -> None:
        super().__init__(entry.function, direct=True)
        self.decorated = entry.function
        self._wrapper = wrapper
        defaults = entry.function.default_nodes
        self.parameters = [
            required(each) if each.default and not is_literal(defaults[each.name]) else each
            for each in entry.parameters
        ]

    @cached_property
    def examples(self) -> Sequence[tuple[Datum, ...]]:
        return EntryPoint(self.function, False).examples if not self.function.default_nodes else ()

    @cached_property
    def callees(self) -> Sequence[Def]:
        assert isinstance(self._wrapper.function, Def)
        both = [*functions.callees(self.function), *functions.callees(self._wrapper.function)]
        return list(dict.fromkeys(both))

    def _call(self, m: Machine, *values: Value) -> Value:
        placed: list[Value] = []
        named: dict[str, Value] = {}
        for each, value in zip(self.parameters, values, strict=True):
            if each.role == "keyword":
                named[each.name] = value
            elif each.role == "double_star":
                named |= library.spread_keywords(m, value)
            else:
                placed += library.spread(m, value) if each.role == "star" else [value]
        if m.proving:
            return m.unknown("its decorators", values)
        result = calls.call(m, self._wrapper, placed, named)
        return coroutines.awaited(m, result) if self.is_async else result

    def _goes_through(self, m: Machine) -> Value:
        return library.kinds.boolean(m.unknown_truth("turned away") if m.proving else True)

    @cached_property
    def body(self) -> ir.Body:
        loads, line = tuple(ir.Load(each.name) for each in self.parameters), self.span.line
        call = ir.Return(ir.Op(self._call, loads, line), line)
        either = ir.If(ir.Op(self._goes_through, (), line), (call,), self.function.body)
        return ir.Op(self._begin, (), line), either


class _Wrapped(EntryPoint):
    """A method called by its name, and so through its decorators."""

    def __init__(self, entry: EntryPoint) -> None:
        super().__init__(entry.function, direct=True)
        self.parameters = [each for each in entry.parameters if "star" not in each.role]

    def _call(self, m: Machine, receiver: Value, *values: Value) -> Value:
        pairs = list(zip(self.parameters[1:], values, strict=True))
        placed = [value for each, value in pairs if each.role != "keyword"]
        named = {each.name: value for each, value in pairs if each.role == "keyword"}
        name = self.function.scope.mangled(self.function.simple_name)
        return calls.call(m, objects.get_attribute(m, receiver, name), placed, named)

    @cached_property
    def body(self) -> ir.Body:
        loads, line = tuple(ir.Load(each.name) for each in self.parameters), self.span.line
        if self.function.is_async or self.function.is_generator:
            raise Unsupported("a decorated coroutine or generator", line)
        return (ir.Return(ir.Op(self._call, loads, line), line),)


def _value_of(variable: Variable) -> Meaning:
    found = names.meaning(variable)
    return found.imported_value if isinstance(found, GlobalVariable) else found


def _is_only_declared(function: Def) -> bool:
    protocol = function.owner is not None and "typing.Protocol" in function.owner.outside_bases
    return function.has_decorator("typing.overload") or (
        function.is_only_declared and (protocol or function.is_abstract)
    )


def _only_passes_on(value: Meaning, function: Def) -> bool:
    """Whether it is a wrapper that at most warns or logs, and then returns the function's call."""
    if not isinstance(value, Closure) or not isinstance(value.function, Def):
        return False
    wrapper = value.function
    if [each.role for each in wrapper.plain] != ["star", "double_star"] or wrapper.is_async:
        return False
    *before, last = wrapper.node.body if isinstance(wrapper.node.body, list) else [None]
    for each in before:
        called = getattr(getattr(each, "value", None), "func", None)
        notice = getattr(called, "attr", "") in ("warn", "warning", "info", "debug")
        if not isinstance(each, ast.Expr) or not (notice or isinstance(each.value, ast.Constant)):
            return False
    spread = "(*{}, **{})".format(*wrapper.locals_in)
    inner = [name for name, held in value.captured.items() if held is function.value]
    return last is not None and any(ast.unparse(last) == f"return {n}{spread}" for n in inner)


def _has_rival(defs: Sequence[Def]) -> bool:
    """Whether it is one of several definitions, as under `if` and `else`."""
    conditional = parent(defs[-1].node) is not scope_of(defs[-1].node).node
    return conditional and sum(not each.has_decorator("typing.overload") for each in defs) > 1


def _listed(scope: Scope) -> Iterator[EntryPoint]:
    for variable in scope.variables.values():
        if is_only_for_typing(variable):
            continue
        own = [each for each in variable.bindings if not under_main_guard(each)]
        defs = [
            functions.defined_by(each)
            for each in own
            if isinstance(each, Definition) and opened_by(each).outer is scope
            if not data_classes.is_sql_expression(each)
        ]
        if defs and defs[-1].kind in ("setter", "deleter"):
            yield from (
                EntryPoint(each, not each.wrappers) for each in defs if not _is_only_declared(each)
            )
        elif defs:
            value = _value_of(variable)
            live = next(
                (each for each in defs if isinstance(value, Closure) and value.function is each),
                None,
            )
            live = defs[-1] if _only_passes_on(value, defs[-1]) else live
            # Of several definitions, one that an import may not even reach is left out.
            if not _is_only_declared(live or defs[-1]) and (live or not _has_rival(defs)):
                yield EntryPoint(live or defs[-1], direct=live is not None)
        elif any(isinstance(each, ast.ClassDef) for each in own):
            value = _value_of(variable)
            if isinstance(value, ClassValue) and value.cls.node in own:
                yield from _listed(opened_by(value.cls.node))


def listed_in(scope: Scope) -> list[EntryPoint]:
    return sorted(_listed(scope), key=lambda each: each.span.start)
