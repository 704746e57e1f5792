"""Lowering lambdas and method references. A lambda's decisions are goals of its method."""

from collections.abc import Callable, Container, Sequence

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Cause
from covanalyze.ir.types import Type
from covanalyze.languages.java.lowering import (
    constructors,
    conversions,
    invocations,
    library_calls,
    nested_goals,
    places,
)
from covanalyze.languages.java.lowering.conversions import convert
from covanalyze.languages.java.lowering.frame import Frame, Typed, operation
from covanalyze.languages.java.lowering.resolution import lambda_formals
from covanalyze.languages.java.program import overloads, types
from covanalyze.languages.java.program.functions import THIS, Synthetic, Uses
from covanalyze.languages.java.program.names import formal_name, formal_type
from covanalyze.languages.java.program.types import UNKNOWN, StaticType
from covanalyze.languages.java.semantics import arrays, objects, unknowns
from covanalyze.languages.java.semantics.closures import Closure
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value

# Lowers a closure's body, given its parameters.
BodyOf = Callable[[Sequence[Typed]], ir.Body]


def _lowest(type: StaticType) -> StaticType:
    """A lambda for `? super X` takes an `X`."""
    return type.variable.lower if type.variable and type.variable.lower else type


def lower(
    f: Frame, node: Syntax, wanted: StaticType, body: BodyOf | None = None
) -> tuple[Typed, StaticType]:
    """The closure, and the type of what its body gives. `body` replaces a lambda's own."""
    if node.kind == "lambda_expression":
        return _closure(f, node, wanted, (), body or (lambda _: _written_body(f, node["body"])))
    before: list[ir.Store] = []
    bound = _receiver(f, node, before)
    if overloads.functional_method(wanted):
        return _closure(
            f,
            node,
            wanted,
            before,
            lambda arguments: _finish(f, _referenced(f, node, bound, arguments), node),
            written=False,
        )
    kept = _captured(f, node, before, f.taken)
    _note_unresolved(f, node, bound)

    def hand_over(m: Machine) -> Value:
        """What it would be called with is out of sight. Unseen code gets all that it holds."""
        return unknowns.unknown_call(node.shown)(m, *_held(m, kept).values())

    return Typed(ir.Do(tuple(before), ir.Op(hand_over, (), node.line)), wanted), UNKNOWN


def around(f: Frame, node: Syntax, wanted: StaticType, held: ir.Store, body: BodyOf) -> Typed:
    """A closure that nobody wrote. It calls the function `node`, which `held` evaluates once."""
    return _closure(f, node, wanted, [held], body, written=False)[0]


def _closure(
    f: Frame,
    node: Syntax,
    wanted: StaticType,
    before: Sequence[ir.Store],
    body_of: BodyOf,
    written: bool = True,
) -> tuple[Typed, StaticType]:
    """Its parameters are the lambda's if it is `written`. Otherwise they have no names."""
    method, line = overloads.functional_method(wanted), node.line
    takes, gives = list[StaticType](), UNKNOWN
    if method:
        bindings = types.bindings_for(wanted, method.owner)
        takes = [_lowest(types.substitute(each, bindings)) for each in method.parameters]
        gives = types.substitute(method.result, bindings)
    outside, saved = f.taken, (f.targets, f.result, f.returned, f.uses, f.staged)
    f.targets, f.result, f.returned = [], gives, []
    # It may run after the class's initialization, when a field that is not final has changed.
    f.staged = {field: local for field, local in f.staged.items() if field.final}
    f.uses = uses = Uses()
    try:
        with f.scope():
            if written:
                names, takes = _declare_formals(f, node, takes)
            else:
                names = [f.temporary() for _ in takes]
            body = body_of([Typed(ir.Load(n), type) for n, type in zip(names, takes, strict=True)])
        result = conversions.joined_type([Typed(ir.Const(None), it.boxed) for it in f.returned])
    finally:
        f.targets, f.result, f.returned, f.uses, f.staged = saved
    function = Synthetic("lambda", line, lambda _: body, names)
    function.noted, function.nodes = uses, [node]
    f.uses.lambdas.append((function, wanted))
    type = Type("object", "lambda", cls=wanted.upper.cls if method else None)
    kept = _captured(f, node, before, outside)
    typed = (each for each in enumerate(takes) if each[1].kind in ("class", "array"))
    casts = [(at, objects.erased_result(each)) for at, each in typed]

    def close(m: Machine, captured: dict[str, Value]) -> Value:
        return Closure(type, function, captured, takes, gives, casts)

    def any_call(m: Machine, cause: Cause) -> dict[str, Value]:
        return nested_goals.any_primitives(m, cause, names, takes)

    made: ir.Expr = ir.Op(lambda m: close(m, _held(m, kept)), (), line)
    if f.holds_goals and nested_goals.leads_to_goals(body, uses):
        made = ir.Nested(function, tuple(map(ir.Load, kept)), close, any_call=any_call)
    return Typed(ir.Do(tuple(before), made), wanted), result


def _note_unresolved(f: Frame, node: Syntax, owner: Typed | StaticType) -> None:
    """A method reference of unknown type may mean any method of its name."""
    name, type = node.tokens[-1].text, owner.type if isinstance(owner, Typed) else owner
    library_calls.note(f, type, name, [Typed(ir.Const(None), UNKNOWN)], node.shown)


def _captured(
    f: Frame, node: Syntax, before: Sequence[ir.Store], outside: Container[str]
) -> list[str]:
    mentioned = {each.text for each in node.descendants("identifier", "type_identifier")}
    captures = [local.name for name, local in f.names.items() if name in mentioned]
    captures += [
        each.name for name in f.types if name in mentioned for each in f.types[name].captures
    ]
    captures += [step.name for step in before]
    captures += [local.name for local in f.staged.values()]
    return [name for name in (THIS, *captures) if name in outside]


def _held(m: Machine, names: Sequence[str]) -> dict[str, Value]:
    return {name: m.state.locals[name] for name in names if name in m.state.locals}


def _declare_formals(
    f: Frame, node: Syntax, given: list[StaticType]
) -> tuple[list[str], list[StaticType]]:
    names, takes = [], []
    for index, formal in enumerate(lambda_formals(node)):
        type, name = given[index] if index < len(given) else UNKNOWN, formal.text
        if formal.kind in ("formal_parameter", "spread_parameter"):
            written, name = formal_type(formal, f), formal_name(formal)
            type = type if written == UNKNOWN else written
        names.append(f.declare(name, type).name)
        takes.append(type)
    return names, takes


def _written_body(f: Frame, body: Syntax) -> ir.Body:
    if body.kind == "block":
        return f.block(body)
    return _finish(f, f.expression(body, f.result), body)


def _finish(f: Frame, value: Typed, node: Syntax) -> ir.Body:
    if "void" in (f.result.kind, value.type.kind):
        return (value.expr,)
    return (conversions.returning(f, node, value),)


def _receiver(f: Frame, node: Syntax, before: list[ir.Store]) -> Typed | StaticType:
    """What stands before `::`. An object is evaluated once, when the reference is."""
    first = node.children[0]
    if first.kind == "super":
        return places.superclass(f, node)
    if first.kind.endswith(("_type", "type_identifier")):
        return f.resolve(first)
    found = places.meaning(f, first)
    if isinstance(found, StaticType):
        return found
    value = places.value_of(first, found)
    before.append(
        ir.Store(held := f.temporary(), ir.Op(objects.non_null, (value.expr,), node.line))
    )
    return Typed(ir.Load(held), value.type)


def _referenced(
    f: Frame, node: Syntax, owner: Typed | StaticType, arguments: Sequence[Typed]
) -> Typed:
    name, line = node.tokens[-1].text, node.line
    if isinstance(owner, Typed):
        virtual = node.children[0].kind != "super"
        return invocations.call(f, owner, name, arguments, node, f.result, virtual)
    if name == "new":
        if owner.kind != "array":
            return constructors.construct(
                f, owner, arguments, node, f.result, diamond=not owner.args
            )
        sizes = [convert(f, each, types.INT, line) for each in arguments]
        return operation(arrays.create(owner), sizes, owner, line)
    candidates = overloads.methods_of(owner, name)
    static_types = [each.type for each in arguments]
    static = overloads.choose([each for each in candidates if each.static], owner, static_types)
    unbound = [each for each in candidates if not each.static]
    on_first = (
        bool(static_types) and types.is_subtype(static_types[0].boxed, owner.erased) is not False
    )
    if on_first and overloads.choose(unbound, owner, static_types[1:]):
        if static and not overloads.is_applicable(static[0], owner, static_types):
            static = None
        if static is None:
            type = types.view(static_types[0], owner.name) or owner
            return invocations.call(
                f, convert(f, arguments[0], type, line), name, arguments[1:], node
            )
    return invocations.call(f, owner, name, arguments, node, f.result)
