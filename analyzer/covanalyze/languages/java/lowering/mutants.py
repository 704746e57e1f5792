"""The faults that can be planted in a method. Logging has none: it is no part of behaviour.

Each mutant's source still compiles, as far as the method's own text shows.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from covanalyze.ir import nodes as ir
from covanalyze.ir.mutants import Fault, Operator, Swaps
from covanalyze.ir.walk import walk
from covanalyze.languages.common.mutants import (
    COMPARISONS,
    NOTHING,
    Planter,
    other_junction,
    twin,
)
from covanalyze.languages.java import library
from covanalyze.languages.java.lowering import invocations
from covanalyze.languages.java.lowering.conversions import convert
from covanalyze.languages.java.lowering.frame import Note, Typed
from covanalyze.languages.java.lowering.operations import binary
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.functions import Lowered, UserMethod, Uses
from covanalyze.languages.java.program.types import STRING, StaticType
from covanalyze.languages.java.semantics import objects
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.values import Bool, Float, Int

_ARITHMETIC = {
    **{"+": "-", "-": "+", "*": "/", "/": "*", "%": "*"},
    **{"&": "|", "|": "&", "^": "|", "<<": ">>", ">>": "<<", ">>>": "<<"},
}
_ORDERINGS = ("<", "<=", ">", ">=")
# One more would not fit the type that such a number is most likely assigned to.
_GREATEST = (2**7 - 1, 2**15 - 1, 2**16 - 1, 2**31 - 1, 2**63 - 1)
_ZEROS = {"long": "0L", "float": "0f", "double": "0.0", "int": "0"}
# For a method's result type: the class and method that give an empty one.
_EMPTY = {
    "java.util.Optional": ("java.util.Optional", "empty"),
    "java.util.stream.Stream": ("java.util.stream.Stream", "empty"),
    "java.util.Collection": ("java.util.Collections", "emptyList"),
    **{f"java.util.{it}": ("java.util.Collections", f"empty{it}") for it in ("List", "Map", "Set")},
}
# A method of these that gives its receiver's own type adjusts a value, as `trim` and `plusDays` do.
_VALUES = re.compile(r"java\.(lang\.String|math\.Big\w+|time\.\w+)")
_ADJUSTING_STREAMS = ("distinct", "filter", "limit", "skip", "sorted")
_NOT_ADJUSTING = ("intern", "toString")
_UNWATCHED = re.compile(r"System\.err\.|[\w.]+\.printStackTrace\(\)")
_WRITES = ("assignment_expression", "update_expression")
_CALLS = ("method_invocation", "object_creation_expression")


def _with_nested(function: Lowered) -> Iterator[Lowered]:
    """It, its lambdas, and the methods of its local classes that have goals."""
    yield function
    inner = [it.function for it, _ in walk(function.body) if isinstance(it, ir.Nested)]
    for each in dict.fromkeys([*(it for it, _ in function.noted.lambdas), *inner]):
        if isinstance(each, Lowered):
            yield from _with_nested(each)


def _ancestors(node: Syntax) -> Iterator[Syntax]:
    above = node.parent
    while above:
        yield above
        above = above.parent


def _outside_parentheses(node: Syntax) -> Syntax | None:
    return next((it for it in _ancestors(node) if it.kind != "parenthesized_expression"), None)


def _binds(test: Syntax) -> bool:
    """Whether what follows it may rest on how it came out: on a pattern's variable, or on a
    variable that only one side assigns."""
    tests = test.descendants("instanceof_expression")
    has_pattern = any(each.get("name") or each.get("pattern") for each in tests)
    return has_pattern or any(test.descendants("assignment_expression"))


def _whole_test(node: Syntax) -> Syntax:
    logical = ("parenthesized_expression", "binary_expression", "unary_expression")
    while (above := node.parent) and above.kind in logical:
        node = above
    return node


def _is_constant_context(node: Syntax) -> bool:
    """A `final` local's value is copied to where it is used, and a label must stay distinct."""
    for above in _ancestors(node):
        if above.kind == "switch_label":
            return True
        if above.kind == "local_variable_declaration":
            return "final" in above.modifiers or above["type"].text.endswith("val")
        if above.kind in (*_CALLS, "block"):
            return False
    return False


def _is_assigned_earlier(name: Syntax) -> bool:
    """Whether a local of this name has a value from its declaration on."""
    scope = next(
        it for it in _ancestors(name) if it.kind.endswith("_declaration") and it.get("body")
    )
    declared = scope.descendants("variable_declarator")
    return all(each.get("value") for each in declared if each["name"].text == name.text)


class _Mutator(Planter):
    def __init__(self, method: UserMethod) -> None:
        functions = list(_with_nested(method))
        notes = [it for each in functions for it in each.noted.lowered if isinstance(it, Note)]
        unfolded = {old: new for each in functions for old, new in each.noted.unfolded.items()}
        super().__init__(method.node.source.data, [it.body for it in functions], unfolded)
        self._method = method
        self._notes = [each for each in notes if each.node.source is method.node.source]
        self._values = {
            each.node.span: each.value
            for each in self._notes
            if each.role == "value" and each.value and self.has(each.value.expr)
        }
        self._logs = [each.node.span for each in self._notes if each.role == "log"]

    def _only_logs(self, node: Syntax | None) -> bool:
        if node is None or node.kind == "block":
            return node is None or all(map(self._only_logs, node.children))
        if node.kind == "if_statement":
            return self._only_logs(node["consequence"]) and self._only_logs(node.get("alternative"))
        is_call = node.kind == "expression_statement"
        return is_call and bool(node.children[0].span in self._logs or _UNWATCHED.match(node.text))

    def run(self) -> None:
        statements = self._method.node.descendants("if_statement", "expression_statement")
        quiet = [*self._logs, *(each.span for each in statements if self._only_logs(each))]
        for note in self._notes:
            node = note.node
            if any(each.start <= node.start and node.end <= each.end for each in quiet):
                continue
            # What is lowered here must not count among the method's uses.
            uses, note.frame.uses = note.frame.uses, Uses()
            try:
                self._visit(note)
            finally:
                note.frame.uses = uses

    def _visit(self, note: Note) -> None:
        if note.role == "logic" and note.logic:
            self._logic(note.node, note.logic)
        elif note.role == "statement":
            self._drop(note)
        elif note.value is None or _is_constant_context(note.node):
            return
        elif note.role == "operator":
            self._operator(note, note.value)
        elif note.role == "result":
            self._result(note, note.value, note.operands[0])
        elif note.role == "value":
            self._value(note.node, note.value)

    def _value(self, node: Syntax, value: Typed) -> None:
        if node.kind in ("true", "false") or node.kind.endswith(
            ("_integer_literal", "point_literal")
        ):
            self._literal(node, value)
        elif node.kind == "unary_expression" and node["operator"].text == "-":
            inner = self._values.get(node["operand"].bare.span)
            if inner and inner.type == value.type and inner.constant is None:
                self.plant("negation", node.span, node["operand"].text, {value.expr: inner.expr})
        elif node.kind in _CALLS:
            self._adjustment(node, value)
            self._arguments(node)

    def _logic(self, node: Syntax, logic: ir.Logic) -> None:
        if _binds(_whole_test(node)) or _is_constant_context(node):
            return
        self.plant_outcomes(logic, node.span, ("|| true", "&& false"))
        above = _outside_parentheses(node)
        if isinstance(logic, ir.Junction):
            other, edits, link = other_junction(logic), [], node
            for _ in logic.operands[1:]:
                symbol = "&&" if other.operator == "and" else "||"
                edits.append((link["operator"].start, link["operator"].end, symbol))
                link = link["left"]
            self.plant_logic("logic", node.span, self.edited(node.span, edits), logic, other)
        elif isinstance(logic, ir.Not):
            self.plant_logic("negation", node.span, node["operand"].text, logic, logic.operand)
        elif node.kind != "binary_expression" and not (above and above.kind == "unary_expression"):
            is_tight = node.kind in (
                "identifier",
                "field_access",
                "array_access",
                "method_invocation",
            )
            text = f"!{node.text}" if is_tight else f"!({node.text})"
            self.plant_logic("negation", node.span, text, logic, ir.Not(logic))

    def _operator(self, note: Note, value: Typed) -> None:
        node, (left, right) = note.node, note.operands
        token = node.get("operator") or next(it for it in node.tokens if it.kind in ("++", "--"))
        symbol, is_comparison = token.text, token.text in COMPARISONS
        if node.kind != "binary_expression":
            symbol = symbol[:-1]
        if value.constant is not None or not value.type.primitive:
            return
        for other in COMPARISONS[symbol] if is_comparison else _ARITHMETIC.get(symbol, "").split():
            if other == "&" and any(it.kind == node.kind for it in node.children):
                continue  # it would bind more tightly than its operands' own operators
            ending = {"assignment_expression": "=", "update_expression": other}.get(node.kind, "")
            text = self.edited(node.span, [(token.start, token.end, other + ending)])
            made = binary(note.frame, other, left, right, node.line, note.keep).expr
            operator: Operator = "comparison" if is_comparison else "arithmetic"
            self.plant(operator, node.span, text, {value.expr: made})

    def _literal(self, node: Syntax, value: Typed) -> None:
        """A limit in an ordering comparison moves either way."""
        held, above = value.constant, _outside_parentheses(node)
        if isinstance(held, Bool):
            other = ir.Const(Bool(not held.term, held.type))
            self.plant("constant", node.span, str(not held.term).lower(), {value.expr: other})
        if not (isinstance(held, Int | Float) and isinstance(held.term, int | float)):
            return
        operator = above.get("operator") if above and above.kind == "binary_expression" else None
        for step in (1, -1) if operator and operator.text in _ORDERINGS else (1,):
            number = held.term + step
            is_exact = isinstance(held, Int) or (abs(number) < 2**24 and number % 0.125 == 0)
            is_exact |= not held.type.single and abs(number) < 1e15
            if is_exact and held.term >= 0 and not (step > 0 and held.term in _GREATEST):
                text = repr(number) + {"long": "L", "float": "f"}.get(held.type.name, "")
                other = ir.Const(type(held)(number, held.type))  # type: ignore[arg-type]
                self.plant("constant", node.span, text, {value.expr: other})

    def _empty_results(self, note: Note, type: StaticType) -> Iterator[tuple[str, ir.Expr]]:
        f, line, primitive = note.frame, note.node.line, type.primitive
        if primitive is library.BOOLEAN:
            for text in ("true", "false"):
                answer = Typed(ir.Const(Bool(text == "true", primitive)), types.BOOLEAN)
                yield text, convert(f, answer, type, line).expr
        elif primitive:
            own = types.PRIMITIVES[primitive.name]
            zero = Typed(ir.Const(objects.default_value(own)), own)
            yield _ZEROS.get(own.name, f"({own.name}) 0"), convert(f, zero, type, line).expr
        elif type == STRING:
            yield '""', ir.Const(library.string(""))
        elif type.kind == "class" and type.name in _EMPTY:
            owner, name = _EMPTY[type.name]
            made = invocations.call(f, types.jdk(owner), name, [], note.node, type)
            yield f"{owner}.{name}()", made.expr
        elif type.reference:
            yield "null", NOTHING

    def _result(self, note: Note, result: Typed, written: Typed) -> None:
        node = note.node
        is_literal = node.bare.kind in ("true", "false", "null_literal")
        if is_literal or node.bare.kind in ("lambda_expression", "method_reference"):
            return
        for text, other in self._empty_results(note, result.type):
            held = written.constant
            is_zero = isinstance(held, Int | Float) and not held.term
            if not (is_zero or isinstance(held, Bool) or text.endswith(node.text)):
                swaps: Swaps = {result.expr: ir.Do((twin(result.expr),), other)}
                self.plant("result", node.span, text, swaps)

    def _adjustment(self, node: Syntax, value: Typed) -> None:
        target = node.get("object") if node.kind == "method_invocation" else None
        receiver = target and self._values.get(target.bare.span)
        above = node.parent
        if not (target and receiver and above) or above.kind == "expression_statement":
            return
        name, owner = node["name"].text, value.type.name
        adjusts = _VALUES.fullmatch(owner) and name not in _NOT_ADJUSTING
        adjusts = adjusts or (owner.startswith("java.util.") and name in _ADJUSTING_STREAMS)
        if adjusts and receiver.type == value.type:
            self.plant("call", node.span, target.text, {value.expr: receiver.expr})

    def _arguments(self, node: Syntax) -> None:
        """The first two neighbours of one type. Any other pair might select another overload."""
        if node.text.startswith(("Math.m", "Objects.equals")):
            return
        for a, b in pairwise(node["arguments"].children):
            first, second = (self._values.get(each.bare.span) for each in (a, b))
            if not (first and second and a.text != b.text and first.type == second.type):
                continue
            if first.type.kind in ("class", "primitive") and not first.type.args:
                edits = [(a.start, a.end, b.text), (b.start, b.end, a.text)]
                swaps: Swaps = {first.expr: twin(second.expr), second.expr: twin(first.expr)}
                self.plant("arguments", node.span, self.edited(node.span, edits), swaps)
                return

    def _drop(self, note: Note) -> None:
        node, swaps = note.node, dict.fromkeys(note.statements, NOTHING)
        inner = node.children[0] if node.kind == "expression_statement" else node
        if inner.kind == "method_invocation":
            self.plant("call", node.span, "", swaps, is_statement=True)
        elif inner.kind in _WRITES and self._may_stay_unassigned(inner):
            value = inner.get("right")
            is_plain = inner.kind == "assignment_expression" and inner["operator"].text == "="
            kept = self._values.get(value.span) if value and value.kind in _CALLS else None
            if is_plain and value and kept:
                instead = dict.fromkeys(swaps, kept.expr)
                self.plant("assignment", node.span, f"{value.text};", instead, is_statement=True)
            else:
                self.plant("assignment", node.span, "", swaps, is_statement=True)
        elif node.kind in ("throw_statement", "break_statement", "continue_statement"):
            guard = (
                node.parent.parent if node.parent and node.parent.kind == "block" else node.parent
            )
            is_guarded = guard and guard.kind == "if_statement" and not guard.get("alternative")
            if guard and is_guarded and not _binds(guard["condition"]):
                self.plant("jump", node.span, "", swaps, is_statement=True)

    def _may_stay_unassigned(self, write: Syntax) -> bool:
        """As in `a = b = 0`, it may hold further assignments."""
        return all(map(self._is_optional, write.descendants(*_WRITES)))

    def _is_optional(self, write: Syntax) -> bool:
        if write.kind == "update_expression" or write["operator"].text != "=":
            return True
        target = write["left"].bare
        if target.kind == "identifier" and not _is_assigned_earlier(target):
            return False
        name = target.get("field") or target
        field = self._method.owner.find_field(name.text) if self._method.constructor else None
        return not getattr(field, "final", False)


def faults(method: UserMethod) -> list[Fault]:
    """May raise `Unsupported`."""
    if method.generated:
        return []
    mutator = _Mutator(method)
    mutator.run()
    return mutator.faults()
