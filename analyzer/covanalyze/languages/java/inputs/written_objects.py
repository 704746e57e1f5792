"""Reading an input that is written as the way to make it, as `emit/unparsing.py` writes one.

Such an expression is taken apart and not run, since running it may need the row's stubs.
"""

from collections.abc import Callable, Iterator, Sequence

from covanalyze.base.errors import InputError
from covanalyze.ir.data import Datum
from covanalyze.ir.types import Type
from covanalyze.languages.java.inputs import factories, preparing, unconstructed
from covanalyze.languages.java.inputs.preparing import PreparedFactory, Step
from covanalyze.languages.java.lowering import expressions
from covanalyze.languages.java.lowering.frame import Frame
from covanalyze.languages.java.program import ir_types, overloads, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import OUTER, UserMethod
from covanalyze.languages.java.program.names import member_class, named_type
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import OBJECT, StaticType
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.values import Unmodelled

_CALL, _CREATION = "method_invocation", "object_creation_expression"
# What reports call as if it were a function.
_HELPERS = ("mock", preparing.INJECT, preparing.PREPARE, unconstructed.NAME)


def _helper(node: Syntax) -> str | None:
    is_bare_call = node.kind == _CALL and not node.get("object")
    return node["name"].text if is_bare_call and node["name"].text in _HELPERS else None


def _arguments(call: Syntax) -> list[Syntax]:
    return call["arguments"].children


def _chain(call: Syntax) -> list[Syntax]:
    """The calls of `a.b().c()`, in the order that they are made."""
    inner = call.get("object")
    return [*_chain(inner), call] if inner and inner.kind == _CALL else [call]


def _calls_in(block: Syntax) -> list[Syntax]:
    lines = block.children if block.kind == "block" else []
    calls = [each.children[0] for each in lines if each.kind == "expression_statement"]
    if not calls or len(calls) < len(lines) or any(each.kind != _CALL for each in calls):
        raise Unmodelled
    return calls


class ObjectReader:
    """`read` gives the datum for any expression, where a value of some type is wanted.

    Unless it `runs_factories`, every call of one of the project's factories is taken apart too.
    """

    def __init__(
        self, f: Frame, read: Callable[[Syntax, StaticType], Datum], runs_factories: bool
    ) -> None:
        self._f, self._read, self._runs_factories = f, read, runs_factories

    def _class_called(self, node: Syntax) -> UserClass | None:
        """The project's class whose constructor or static method starts the expression."""
        cls = None
        if node.kind == _CREATION and (outer := self._outer(node)):
            holder = self._type_of(outer).cls
            cls = holder and member_class(holder, node["type"].text.partition("<")[0])
        elif node.kind == _CREATION:
            cls = self._f.resolve(node["type"]).cls
        elif node.kind == _CALL and (owner := _chain(node)[0].get("object")):
            is_name = owner.kind in ("identifier", "field_access")
            cls = named_type(owner.text, self._f).cls if is_name else None
        return cls if isinstance(cls, UserClass) else None

    @staticmethod
    def _outer(creation: Syntax) -> Syntax | None:
        """The `a` of `a.new B()`."""
        return None if creation.tokens[0].text == "new" else creation.children[0]

    def _is_builder(self, node: Syntax) -> bool:
        calls = _chain(node) if node.kind == _CALL else []
        is_finished = len(calls) > 1 and node["name"].text == "build" and not _arguments(node)
        return is_finished and self._class_called(node) is not None

    def _is_factory_call(self, node: Syntax) -> bool:
        """Whether it calls one of the project's constructors, or a static method that gives an
        object of the project's."""
        cls = self._class_called(node)
        if cls is None or node.kind == _CREATION:
            return cls is not None
        named = overloads.methods_of(types.own_type(cls), node["name"].text)
        results = [each.result.cls for each in named if each.static]
        return len(_chain(node)) == 1 and any(
            isinstance(each, UserClass) and not each.enum for each in results
        )

    def cannot_run(self, node: Syntax) -> bool:
        """Whether this expression, and not just a part of it, has to be taken apart."""
        has_body = node.kind == _CREATION and node.child("class_body") is not None
        if has_body or _helper(node) or self._is_builder(node):
            return True
        return self._is_factory_call(node) and (not self._runs_factories or any(self.parts(node)))

    def parts(self, node: Syntax) -> Iterator[Syntax]:
        """The outermost expressions inside this one that cannot be run."""
        for child in node.children:
            yield from [child] if self.cannot_run(child) else self.parts(child)

    def datum(self, node: Syntax, wanted: StaticType) -> Datum:
        """For an expression that `cannot_run`. Raises `Unmodelled` if it is amiss."""
        helper = _helper(node)
        if helper == "mock":
            return self._mock(_arguments(node), wanted)
        if helper == unconstructed.NAME:
            return self._unconstructed(_arguments(node))
        if helper:
            return self._finished(helper, _arguments(node), wanted)
        if self._is_builder(node):
            return self._built(node)
        body = node.child("class_body") if node.kind == _CREATION else None
        if body is None:
            return self._made(node)
        if [each.kind for each in body.children] != ["block"]:
            return self._extended(node, body)
        calls = _calls_in(body.children[0])
        if any(each.get("object") for each in calls):
            raise Unmodelled
        if self._class_called(node):
            return self._after_calls(self._made(node), calls)
        return self._filled(node, calls)

    def _type_of(self, node: Syntax) -> StaticType:
        node = node.bare
        if node.kind == "cast_expression":
            return self._f.resolve(node["type"])
        if self.cannot_run(node) or any(self.parts(node)):
            return ir_types.static_of(self._read(node, OBJECT).type)
        return expressions.lower(self._f, node).type

    def _method(self, named: Sequence[Signature], holder: StaticType, call: Syntax) -> UserMethod:
        """The overload that the call means. It has an array for any variable arguments."""
        parts = _arguments(call)
        fitting = [each for each in named if len(each.parameters) == len(parts)]
        if len(fitting) > 1:
            chosen = overloads.choose(fitting, holder, [self._type_of(each) for each in parts])
            fitting = [chosen[0]] if chosen and not chosen[1] else []
        if not (fitting and isinstance(fitting[0].target, UserMethod)):
            raise Unmodelled
        return fitting[0].target

    def _called(self, holder: StaticType, call: Syntax) -> UserMethod:
        return self._method(overloads.methods_of(holder, call["name"].text), holder, call)

    def _values(self, method: UserMethod, call: Syntax) -> list[Datum]:
        pairs = zip(_arguments(call), method.formal_types, strict=True)
        return [self._read(part, declared.erased) for part, declared in pairs]

    def _class_named(self, literal: Syntax) -> StaticType:
        if literal.kind != "class_literal":
            raise Unmodelled
        return self._f.resolve(literal.children[0])

    def _mock(self, parts: Sequence[Syntax], wanted: StaticType) -> Datum:
        """`mock(C.class)`, or `mock()` for the class that is wanted."""
        named = self._class_named(parts[0]) if parts else wanted.erased
        if named.kind not in ("class", "foreign") or named.primitive or named == types.STRING:
            raise Unmodelled
        for each in ir_types.input_type(named).candidates:
            if each.kind == "mock" and each.cls is named.cls:
                return Datum(each)
        return Datum(Type("mock", named.cls.name if named.cls else named.name, cls=named.cls))

    def _made(self, node: Syntax) -> Datum:
        """`new C(...)`, `outer.new C(...)` or `C.of(...)`."""
        cls = self._class_called(node)
        if cls is None:
            raise Unmodelled
        own = types.own_type(cls)
        if node.kind == _CALL:
            factory, outer = self._called(own, node), None
        else:
            factory, outer = self._method(overloads.constructors(cls), own, node), self._outer(node)
        made = factory.result.cls
        if factory.has_receiver or not isinstance(made, UserClass):
            raise Unmodelled
        if (OUTER in factory.locals_in) != bool(outer) or (factory.constructor and cls.abstract):
            raise Unmodelled
        items = [*([self._read(outer, OBJECT)] if outer else []), *self._values(factory, node)]
        return Datum(made.type, items=tuple(items), factory=factory)

    def _after(self, made: Datum, steps: Sequence[Step], values: Sequence[Datum]) -> Datum:
        base, cls = made.factory, self._class_of(made)
        assert base is not None
        if isinstance(base, PreparedFactory) and not base.finish:
            steps, base = [*base.steps, *steps], base.base
        factory = preparing.after(cls, base, steps)
        return Datum(made.type, items=(*made.items, *values), factory=factory)

    @staticmethod
    def _class_of(made: Datum) -> UserClass:
        cls = ir_types.class_of(made.type)
        if not (made.factory and isinstance(cls, UserClass)):
            raise Unmodelled
        return cls

    def _after_calls(self, made: Datum, calls: Sequence[Syntax]) -> Datum:
        own = types.own_type(self._class_of(made))
        steps = [self._called(own, each) for each in calls]
        if not all(each.has_receiver for each in steps):
            raise Unmodelled
        values = [it for pair in zip(steps, calls, strict=True) for it in self._values(*pair)]
        return self._after(made, steps, values)

    def _fields(
        self, cls: UserClass, parts: Sequence[Syntax]
    ) -> tuple[list[UserField], list[Datum]]:
        """From `"field", value, ...`."""
        if len(parts) % 2:
            raise Unmodelled
        known = {each.name: each for each in cls.instance_fields.values()}
        names = [each.text.strip('"') for each in parts[::2]]
        if missing := next((name for name in names if name not in known), None):
            raise InputError(f"{cls.name} has no field {missing!r}")
        fields = [known[name] for name in names]
        pairs = zip(parts[1::2], fields, strict=True)
        return fields, [self._read(part, field.declared.erased) for part, field in pairs]

    def _finished(self, helper: str, parts: Sequence[Syntax], wanted: StaticType) -> Datum:
        """`inject(object, "field", value, ...)` or `prepare(object, it -> { it.step(...); })`."""
        if len(parts) < 2:
            raise Unmodelled
        made = self._read(parts[0], wanted)
        if helper == preparing.INJECT:
            return self._after(made, *self._fields(self._class_of(made), parts[1:]))
        if len(parts) > 2 or parts[1].kind != "lambda_expression":
            raise Unmodelled
        name, body = parts[1]["parameters"].text.strip("()"), parts[1]["body"]
        calls = [body] if body.kind == _CALL else _calls_in(body)
        if not all((receiver := it.get("object")) and receiver.text == name for it in calls):
            raise Unmodelled
        return self._after_calls(made, calls)

    def _built(self, node: Syntax) -> Datum:
        """`C.builder().step(...).build()`."""
        cls, (first, *calls, last) = self._class_called(node), _chain(node)
        assert cls is not None
        start = self._called(types.own_type(cls), first)
        if start.has_receiver:
            raise Unmodelled
        steps = [self._called(start.result, each) for each in calls]
        pairs = zip([start, *steps], [first, *calls], strict=True)
        items = tuple(it for pair in pairs for it in self._values(*pair))
        factory = preparing.after(cls, start, steps, self._called(start.result, last))
        return Datum(cls.type, items=items, factory=factory)

    def _unconstructed(self, parts: Sequence[Syntax]) -> Datum:
        """`unconstructed(C.class, "field", value, ...)`."""
        cls = self._class_named(parts[0]).cls if parts else None
        if not (isinstance(cls, UserClass) and unconstructed.is_possible(cls)):
            raise Unmodelled
        fields, values = self._fields(cls, parts[1:])
        factory = unconstructed.UnconstructedFactory(cls, fields)
        return Datum(cls.type, items=tuple(values), factory=factory)

    def _extended(self, node: Syntax, body: Syntax) -> Datum:
        """`new C(...) { public int size() { return 1; } }`, for an abstract class."""
        cls = self._class_called(node)
        variants = factories.extended(cls) if cls else []
        if not (cls and variants and variants[0].cls):
            raise Unmodelled
        first = None
        if cls.kind != "interface":
            first = self._method(overloads.constructors(cls), types.own_type(cls), node)
        usual = variants[0].cls.factories[0]
        assert isinstance(usual, factories.SubclassFactory)
        names = [each["name"].text for each in body.children if each.kind == "method_declaration"]
        if names != [each.name for each in usual.abstract] or len(names) < len(body.children):
            raise Unmodelled
        items = self._values(first, node) if first else []
        for signature, member in zip(usual.abstract, body.children, strict=True):
            lines = member["body"].children
            if signature in usual.valued:
                if [each.kind for each in lines] != ["return_statement"] or not lines[0].children:
                    raise Unmodelled
                result = usual.seen(cls, signature, signature.result)
                items.append(self._read(lines[0].children[0], result.erased))
            elif lines and isinstance(signature.target, UserMethod):
                raise Unmodelled
        factory = factories.SubclassFactory(cls, first, usual.abstract)
        return Datum(variants[0], items=tuple(items), factory=factory)

    def _filled(self, node: Syntax, calls: Sequence[Syntax]) -> Datum:
        """`new HashMap<>() {{ put(key, value); }}` or `new Stack<>() {{ addAll(items); }}`."""
        named = self._f.resolve(node["type"]).erased
        own = [each for each in ir_types.input_type(named).candidates if each.cls is named.cls]
        if not own or _arguments(node):
            raise Unmodelled
        items: list[Datum] = []
        for call in calls:
            values = [self._read(each, OBJECT) for each in _arguments(call)]
            shape = own[0].kind, call["name"].text, len(values)
            if shape not in (("dict", "put", 2), ("list", "addAll", 1)):
                raise Unmodelled
            items += values if shape[0] == "dict" else values[0].items
        return Datum(own[0].plain, items=tuple(items))
