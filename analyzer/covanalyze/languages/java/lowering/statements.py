"""Lowering statements. A new form of statement gets a case in `_statement`."""

from collections.abc import Callable, Sequence

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.java import library
from covanalyze.languages.java.lowering import (
    constructors,
    conversions,
    decisions,
    exceptions,
    expressions,
    invocations,
    log_guards,
    nested_goals,
    places,
    switches,
)
from covanalyze.languages.java.lowering.constant_expressions import may_be_constant
from covanalyze.languages.java.lowering.conversions import convert
from covanalyze.languages.java.lowering.frame import Frame, Note, Typed
from covanalyze.languages.java.lowering.marks import mark
from covanalyze.languages.java.program import lombok, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.names import dimensions
from covanalyze.languages.java.program.types import UNKNOWN
from covanalyze.languages.java.semantics import arrays, objects, operators, threads, unknowns
from covanalyze.languages.java.syntax.tree import CLASSES, COMMENTS, Syntax
from covanalyze.symbolic.values import FALSE, Int

_LOOPS = ("while_statement", "do_statement", "for_statement", "enhanced_for_statement")
_JUMPS = tuple(f"{kind}_statement" for kind in ("return", "throw", "break", "continue", "yield"))


def block(f: Frame, node: Syntax) -> ir.Body:
    inside = node.children
    if not inside and (comment := node.child(*COMMENTS)):
        return (mark(comment),)
    with f.scope():
        return sequence(f, inside)


def sequence(f: Frame, nodes: Sequence[Syntax]) -> ir.Body:
    steps: list[ir.Stmt] = []
    for at, node in enumerate(nodes):
        steps += _statement(f, node)
        declares = node.kind == "local_variable_declaration"
        if declares and (cleanup := lombok.marks(node, f.unit).get("Cleanup")) is not None:
            return (*steps, _cleaned_up(f, node, cleanup.get("value", "close"), nodes[at + 1 :]))
    return tuple(steps)


def _cleaned_up(f: Frame, declaration: Syntax, method: str, rest: Sequence[Syntax]) -> ir.Stmt:
    """Lombok's `@Cleanup` calls the method once the rest of the block has run, unless on null."""
    line, (first, *others) = declaration.line, declaration.all("declarator")
    if others or (declaration.parent and declaration.parent.kind.startswith("switch")):
        raise Unsupported("this use of Lombok's @Cleanup", line)
    held = places.of_local(f.names[first["name"].text]).value
    close = invocations.call(f, held, method.strip('"'), [], declaration, types.VOID).expr
    cleanup = ir.If(ir.Op(objects.null_test, (held.expr,), line), (), (close,))
    return ir.Try(sequence(f, rest), f.temporary("caught"), cleanup=(cleanup,))


def nested(f: Frame, node: Syntax, bindings: decisions.PatternBindings | None = None) -> ir.Body:
    with f.scope(bindings):
        return _statement(f, node)


def _statement(f: Frame, node: Syntax, names: tuple[str, ...] = ()) -> ir.Body:
    """`names` are the labels that stand before it."""
    kind, line = node.kind, node.line
    if kind == "labeled_statement":
        label, *inner = node.children
        return _statement(f, inner[0], (*names, label.text)) if inner else ()
    if kind in _LOOPS:
        with f.scope(), f.target("loop", names) as target:
            lowered, after = _loop(f, node, target.label)
        _bind_after(f, after, lambda: not any(node.descendants("break_statement")))
        return mark(node, node["body"]), *lowered
    if kind == "expression_statement" and node.children[0].kind == "switch_expression":
        kind, node = "switch_expression", node.children[0]
    if kind == "switch_expression":
        return mark(node, node["body"]), *switches.statement(f, node, names)
    if names:
        with f.target("block", names) as target:
            return (ir.Labelled(target.label, _statement(f, node)),)
    if chained := constructors.chained(node):
        return mark(node), *constructors.explicit_constructor(f, chained)
    match kind:
        case "expression_statement":
            return _simple(f, node, expressions.effect(f, node.children[0]))
        case "local_variable_declaration":
            stores = _declaration(f, node)
            return (mark(node), *stores) if stores else ()
        case "block":
            return block(f, node)
        case "if_statement":
            return _if(f, node)
        case "return_statement":
            return mark(node), _return(f, node)
        case "break_statement" | "continue_statement":
            return _simple(f, node, _jump(f, node))
        case "yield_statement":
            target = next((each for each in f.targets[::-1] if each.kind == "yield"), None)  # type: ignore[assignment]
            if target:
                return mark(node), *switches.yielded(f, target, node.children[0])
        case "throw_statement":
            return _simple(f, node, exceptions.throw(f, node))
        case "assert_statement":
            return mark(node), exceptions.assertion(f, node)
        case "try_statement" | "try_with_resources_statement":
            return mark(node, node["body"]), *exceptions.attempt(f, node)
        case "synchronized_statement":
            lock = ir.Op(objects.non_null, (expressions.lower(f, node.children[0]).expr,), line)
            others = ir.Op(threads.interfere, (), line)
            return mark(node, node["body"]), lock, others, *block(f, node["body"]), others
        case ";":
            return ()
        case _ if kind in CLASSES:
            if what := lombok.check(node, f.unit):  # such as @Helper, which rewrites this method
                raise Unsupported(what, line)
            f.types[node["name"].text] = cls = UserClass(node, f.unit, f.cls, f.site())
            return nested_goals.declare(f, cls)
    raise Unsupported(kind.replace("_", " "), line)


def _simple(f: Frame, node: Syntax, lowered: ir.Stmt) -> ir.Body:
    f.note(Note("statement", f, node, statements=(lowered,)))
    return mark(node), lowered


def _declaration(f: Frame, node: Syntax) -> list[ir.Stmt]:
    if what := lombok.check(node, f.unit):
        raise Unsupported(what, node.line)
    base, stores = f.resolve(node["type"]), []
    for each in node.all("declarator"):
        type = types.array(base, dimensions(each.get("dimensions")))
        local = f.declare(each["name"].text, type)
        if written := each.get("value"):
            value = expressions.lower(f, written, type)
            if base == UNKNOWN:
                local.type = value.type
            else:
                value = convert(f, value, type, each.line)
            final = "final" in node.modifiers or node["type"].text.endswith("val")
            local.constant = value.constant if final else None
            local.may_be_constant = final and may_be_constant(written, f.variable_names)
            stores.append(ir.Store(local.name, value.expr))
    return list(stores)


def _leaves(node: Syntax | None) -> bool:
    """Whether the statement surely cannot complete normally."""
    if node is None:
        return False
    if node.kind == "if_statement":
        return _leaves(node["consequence"]) and _leaves(node.get("alternative"))
    if node.kind == "block":
        return any(map(_leaves, node.children[-1:]))
    return node.kind in _JUMPS


def _bind_after(f: Frame, bindings: decisions.PatternBindings, certain: Callable[[], bool]) -> None:
    """Brings pattern variables into scope, as after `if (!(o instanceof A a)) return;`.

    Where that is not `certain`, a name is still bound unless it already means something else.
    """
    for name, local in bindings.items():
        if certain() or places.find_variable(f, name, 0) is None:
            f.names[name] = local


def _if(f: Frame, node: Syntax) -> ir.Body:
    if log_guards.is_fixed_level(f, node):
        return mark(node, node["consequence"]), log_guards.lower(f, node)
    test = decisions.decide(f, node["condition"], "if")
    first, second = node["consequence"], node.get("alternative")
    if_true = nested(f, first, test.when_true)
    if_false = nested(f, second, test.when_false) if second else ()
    _bind_after(f, test.when_false, lambda: _leaves(first))
    _bind_after(f, test.when_true, lambda: _leaves(second))
    return mark(node, first), ir.If(test.expr, if_true, if_false)


def _return(f: Frame, node: Syntax) -> ir.Stmt:
    if not node.children:
        if f.targets and f.targets[0].kind == "constructor":
            return ir.Jump("break", f.targets[0].label)
        return ir.Return(None, node.line)
    return returned(f, node.children[0])


def returned(f: Frame, node: Syntax) -> ir.Stmt:
    value = expressions.lower(f, node, f.result)
    return conversions.returning(f, node, value)


def _jump(f: Frame, node: Syntax) -> ir.Stmt:
    leaves = node.kind == "break_statement"
    kinds = ("loop", "switch") if leaves else ("loop",)
    for target in f.targets[::-1]:
        if node.children[0].text in target.names if node.children else target.kind in kinds:
            return ir.Jump("break" if leaves else "continue", target.label)
    raise Unsupported(f"`{node.shown}` with nowhere to go", node.line)


def _loop(f: Frame, node: Syntax, label: str) -> tuple[ir.Body, decisions.PatternBindings]:
    if node.kind == "enhanced_for_statement":
        return _for_each(f, node, label), {}
    start: list[ir.Stmt] = []
    for each in node.all("init"):
        declares = each.kind == "local_variable_declaration"
        start += _declaration(f, each) if declares else [expressions.effect(f, each)]
    written = node.get("condition")
    literal = written.bare.kind if written else "true"
    test = decisions.Decided(ir.Const(FALSE))
    if written and literal not in ("true", "false"):
        test = decisions.decide(f, written, "loop")
    test_first = node.kind != "do_statement"
    with f.scope(test.when_true if test_first else None):
        body = nested(f, node["body"])
        step = tuple(expressions.effect(f, each) for each in node.all("update"))
    checked = None if literal == "true" else test.expr
    loop = ir.Loop(label, node.line, checked, body, step, test_first=test_first)
    return (*start, loop), test.when_false


def _for_each(f: Frame, node: Syntax, label: str) -> ir.Body:
    line, source = node.line, expressions.lower(f, node["value"])
    type, held = source.type.upper, f.temporary()
    over = ir.Load(held)
    step: ir.Body = ()
    if type.kind == "array":
        index = f.temporary()
        at, add = ir.Load(index), operators.binary("+", library.INT)
        start: ir.Body = (
            ir.Store(held, ir.Op(objects.non_null, (source.expr,), line)),
            ir.Store(index, ir.Const(Int(0, library.INT))),
        )
        length = ir.Op(arrays.length(type), (over,), line)
        more = ir.Op(operators.binary("<", library.INT), (at, length), line)
        item = Typed(ir.Op(arrays.load(type), (over, at), line), type.element)
        step = (ir.Store(index, ir.Op(add, (at, ir.Const(Int(1, library.INT))), line)),)
    else:
        iterable = types.view(source.type, "java.lang.Iterable")
        opening = library.iterator if iterable else unknowns.unknown_call(node["value"].shown)
        f.uses.hand_over([source.type])
        start = (ir.Store(held, ir.Op(opening, (source.expr,), line)),)
        more = ir.Op(library.has_next, (over,), line)
        element = iterable.args[0] if iterable and iterable.args else UNKNOWN
        item = Typed(ir.Op(library.next_item, (over,), line), element)
    declared = types.array(f.resolve(node["type"]), dimensions(node.get("dimensions")))
    declared = item.type if declared == UNKNOWN else declared
    local = f.declare(node["name"].text, declared)
    span = node.source.span(node["type"].start, node["value"].end)
    text = f"{node['name'].text} : {node['value'].shown}"
    decision = ir.Decision("each", span, text, ir.Condition(span, text, more))
    body = ir.Store(local.name, convert(f, item, declared, line).expr), *nested(f, node["body"])
    return *start, ir.Loop(label, line, ir.Decide(decision), body, step)
