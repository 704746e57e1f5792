"""The library calls that are decisions: `filter`, and those that ask if an `Optional` is empty."""

from collections.abc import Sequence
from dataclasses import dataclass

from covanalyze.ir import nodes as ir
from covanalyze.languages.java.library import BOOLEAN
from covanalyze.languages.java.library.contents import NO_ELEMENT
from covanalyze.languages.java.lowering import decisions, invocations, lambdas, places
from covanalyze.languages.java.lowering.conversions import assigned
from covanalyze.languages.java.lowering.frame import Frame, Typed
from covanalyze.languages.java.lowering.marks import mark
from covanalyze.languages.java.program import overloads
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics import objects
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, TRUE, Bool, Value

_KINDS = ("", "Int", "Long", "Double")
# Each with the method that gives its value.
_OPTIONALS = {f"java.util.Optional{kind}": f"getAs{kind}" if kind else "get" for kind in _KINDS}
_FILTERED = ("java.util.Optional", *(f"java.util.stream.{kind}Stream" for kind in _KINDS))
_ASKING = ("orElse", "orElseGet", "orElseThrow", "ifPresent", "ifPresentOrElse")


@dataclass(frozen=True, slots=True, eq=False)
class PredicateDecision(ir.Decision):
    """A `filter` whose one condition is what a function answers. `interface` is that function's."""

    interface: str = ""


def invocation(f: Frame, node: Syntax, wanted: StaticType) -> Typed:
    """Any method call. All but the deciding ones are left to `invocations.py`."""
    name, written, target = node["name"].text, node["arguments"].children, node.get("object")
    if (
        name not in ("filter", *_ASKING)
        or target is None
        or target.kind == "this"
        or node.child("super")
        or not f.holds_goals
        or any(cls.lombok.extension_classes for cls in f.cls.enclosing())
    ):
        return invocations.invocation(f, node, wanted)
    receiver = places.receiver(f, target)
    if isinstance(receiver, Typed) and receiver.type.upper.cls:
        owner = receiver.type.upper.name
        if name == "filter" and owner in _FILTERED and len(written) == 1:
            predicate = _predicate(f, receiver.type, written[0])
            return invocations.call(f, receiver, name, [predicate], node, wanted)
        if name in _ASKING and owner in _OPTIONALS:
            return _ask(f, receiver, node, wanted)
    return invocations.call(f, receiver, name, written, node, wanted)


def _predicate(f: Frame, receiver: StaticType, node: Syntax) -> Typed:
    """The argument of `filter`, as a closure that decides."""
    signature = overloads.methods_of(receiver, "filter")[0]
    type = overloads.Inference(signature, receiver, False).apply(signature.parameters[0])
    bare = node.bare
    if bare.kind == "lambda_expression":
        body = bare["body"]
        if body.kind != "block":
            return lambdas.lower(f, bare, type, lambda _: _answer(f, body))[0]
        if [each.kind for each in body.children] == ["return_statement"]:
            only = body.children[0]
            return lambdas.lower(
                f, bare, type, lambda _: (mark(only), *_answer(f, only.children[0]))
            )[0]
    given = ir.Op(objects.non_null, (assigned(f, node, type).expr,), node.line)
    held = ir.Store(f.temporary(), given)
    text = bare.shown
    if bare.kind == "lambda_expression":
        text = f"{bare.shown_until(bare['body'].start)} {{…}}"

    def ask(arguments: Sequence[Typed]) -> ir.Body:
        test = invocations.call(f, Typed(ir.Load(held.name), type), "test", arguments, node)
        condition = ir.Condition(node.span, text, test.expr)
        decision = PredicateDecision("filter", node.span, text, condition, interface=type.name)
        return _returned(ir.Decide(decision), node.line)

    return lambdas.around(f, bare, type, held, ask)


def _answer(f: Frame, node: Syntax) -> ir.Body:
    return _returned(decisions.decide(f, node, "filter").expr, node.line)


def _returned(test: ir.Expr, line: int) -> ir.Body:
    passes, fails = (ir.Const(Bool(value, BOOLEAN)) for value in (True, False))
    return (ir.Return(ir.Choose(test, passes, fails), line),)


def _ask(f: Frame, receiver: Typed, node: Syntax, wanted: StaticType) -> Typed:
    """An `Optional` never changes, so it is asked before the arguments are evaluated."""
    name, written, line = node["name"], node["arguments"].children, node.line
    start = ir.Store(f.temporary(), receiver.expr)
    held = Typed(ir.Load(start.name), receiver.type)
    text = f"{node['object'].shown.replace(') .', ').')}.isPresent()"
    present = invocations.call(f, held, "isPresent", [], node).expr
    test = ir.Decide(
        ir.Decision("optional", name.span, text, ir.Condition(name.span, text, present))
    )
    check = ir.Op(objects.non_null, (held.expr,), line)
    call = invocations.call(f, held, name.text, written, node, wanted)
    if name.text in ("orElse", "ifPresentOrElse") or not all(map(_only_makes_a_function, written)):
        # A null receiver decides nothing. It fails in the call, after the arguments.
        ignored = (ir.Handler(ir.Const(TRUE), ()),)
        asked = ir.Try((check, ir.If(test, ())), f.temporary("caught"), ignored)
        return Typed(ir.Do((start, asked), call.expr), call.type)
    # The call stands on the one side that runs its function, which is where a graph shows that.
    if name.text == "ifPresent":
        return Typed(ir.Do((start, check, ir.If(test, (call.expr,))), ir.Const(NULL)), call.type)
    value = invocations.call(f, held, _OPTIONALS[receiver.type.upper.name], [], node).expr
    if_empty = call.expr
    if name.text == "orElseThrow":
        # With a supplier the call itself throws. Without, this `throw` is what the user asked for.
        error = ir.Throw(ir.Op(_no_value, (), line), name.line)
        if_empty = ir.Do((call.expr, error) if written else (error,), ir.Const(NULL))
    return Typed(ir.Do((start, check), ir.Choose(test, value, if_empty)), call.type)


def _only_makes_a_function(node: Syntax) -> bool:
    """Whether evaluating it can neither fail nor have an effect."""
    kind = node.bare.kind
    constructs = kind == "method_reference" and node.bare.tokens[-1].kind == "new"
    return constructs or kind == "lambda_expression"


def _no_value(m: Machine) -> Value:
    return m.language.exception(m, NO_ELEMENT, "No value present")
