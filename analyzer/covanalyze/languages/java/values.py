"""Reading what a user writes beside the source: values and preconditions."""

import html
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from covanalyze.base.errors import InputError
from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function, Unsupported
from covanalyze.ir.types import Type
from covanalyze.ir.walk import walk
from covanalyze.languages.java import (
    bodies,
    conversions,
    expressions,
    factories,
    inputs,
    library,
    methods,
    overloads,
    project,
    statics,
    unconstructed,
    variables,
)
from covanalyze.languages.java.classes import UserClass
from covanalyze.languages.java.frame import Frame
from covanalyze.languages.java.library.kinds import to_units
from covanalyze.languages.java.methods import Method
from covanalyze.languages.java.statics import Static
from covanalyze.languages.java.syntax import Source, Syntax
from covanalyze.symbolic.control import interpreter
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import Ref, Unmodelled, Value

_FAILURES = (PathEnded, Unsure, Exhausted, Unmodelled, Unsupported)
_MOST_EXAMPLES = 30


def _parse(text: str) -> Syntax | None:
    root = Source(f"class C {{ Object x = {text}\n; }}").root
    if root.error_line or len(root.children) != 1:
        return None
    members = root.children[0]["body"].children
    declarators = members[0].all("declarator") if len(members) == 1 else []
    return declarators[0].get("value") if len(declarators) == 1 else None


def _undefined(f: Frame, node: Syntax) -> str | None:
    """The first simple name in the expression that means nothing here."""
    known = {"java", f.unit.package.partition(".")[0]}
    for each in node.descendants("lambda_expression", "instanceof_expression"):
        bound = each.get("parameters") or each.get("name")
        known.update(name.text for name in (bound.descendants("identifier") if bound else ()))
    members = {
        (each.get("field") or each.get("name") or each.tokens[-1]).start
        for each in node.descendants("field_access", "method_invocation", "method_reference")
    }
    free = (it.text for it in node.descendants("identifier") if it.start not in members)
    names = (name for name in free if name not in known and not f.find_type(name))
    return next((name for name in names if not variables.find_variable(f, name, 0)), None)


def condition(method: Method, text: str) -> ir.Expr:
    node = _parse(text)
    if node is None:
        raise InputError(f"--assume {text!r} is not a Java expression")
    f = bodies.method_frame(method)
    if name := _undefined(f, node):
        raise LookupError(name)
    try:
        value = expressions.lower(f, node, statics.BOOLEAN)
    except Unsupported as error:
        raise InputError(f"--assume {text!r}: {error.what} is not supported") from None
    if not method.has_receiver and _loads_this(value.expr):
        raise LookupError("this")
    if value.type.kind != "unknown" and value.type.primitive is not library.BOOLEAN:
        raise InputError(f"--assume {text!r} is not a condition: its type is {value.type.simple}")
    return conversions.convert(f, value, statics.BOOLEAN, method.span.line).expr


def _loads_this(expr: ir.Expr) -> bool:
    return any(isinstance(it, ir.Load) and it.name == methods.THIS for it, _ in walk((expr,)))


class Recorder(Interpreter):
    """Remembers the call that made each object, since that is how a row holds one."""

    made: dict[Value, Datum]

    def call(
        self,
        function: Function,
        arguments: Sequence[Value],
        captured: dict[str, Value] | None = None,
    ) -> Value:
        if self.stack or not isinstance(function, Method) or function.has_receiver:
            return super().call(function, arguments, captured)
        items = tuple(snapshot(self, each) for each in arguments)
        result = super().call(function, arguments, captured)
        if isinstance(result, Ref) and result.type.kind == "object":
            self.made[result] = Datum(result.type, items=items, factory=function)
        return result


def parse_value(method: Method, parameter: str | None, text: str) -> Datum:
    declared = dict(zip(method.formal_names, method.formal_types, strict=True))
    declared[methods.THIS] = statics.of_class(method.owner)
    if method.owner.outer:
        declared[methods.OUTER] = statics.of_class(method.owner.outer)
    if parameter is not None and parameter not in method.locals_in:
        raise InputError(f"{method.name} has no parameter {parameter!r}")
    type = method.result if parameter is None else declared[parameter]
    return _parse_as(method, type, text, as_input=parameter is not None)


def parse_typed(method: Method, type: Type, text: str) -> Datum:
    own = next((each for each in type.candidates if each.kind not in ("none", "raise")), type)
    static = statics.PRIMITIVES.get(own.name) or inputs.static_of(own)
    return _parse_as(method, static, text, as_input=True)


def _parse_as(method: Method, type: Static, text: str, as_input: bool) -> Datum:
    f = Frame(method.owner, method, static=True)
    cls, word = type.upper.cls, text.strip()
    if cls and word in cls.members:
        return Datum(cls.type, word)
    if type.primitive is library.BOOLEAN:
        word = word.lower()  # as a spreadsheet writes it
    node = _parse(word)
    takes_text = type.name in (statics.STRING.name, "java.lang.CharSequence")
    if takes_text and not _is_expression(f, node):
        return Datum(library.STRING, to_units(text))
    if node is None:
        raise InputError(f"{text!r} is not a Java expression")
    try:
        return _datum(f, node, type, as_input)
    except _FAILURES:
        raise InputError(f"cannot work out the value of {text!r}") from None


def _is_expression(f: Frame, node: Syntax | None) -> bool:
    """Whether a table's cell holds Java, and not just a text that was written with no quotes."""
    if node is None or _undefined(f, node):
        return False
    kinds = ("null_literal", "object_creation_expression", "method_invocation", "field_access")
    return node.kind in kinds or node.text.startswith('"')


def _datum(f: Frame, node: Syntax, type: Static, as_input: bool) -> Datum:
    if node.kind == "object_creation_expression" and (body := node.child("class_body")):
        return _prepared(f, node, body, type)
    if node.kind == "method_invocation" and not node.get("object"):
        parts = node["arguments"].children
        named = project.named_type(node["name"].text, f).cls
        if isinstance(named, UserClass) and not as_input:
            return _fields(f, named, parts)
        if node["name"].text == unconstructed.NAME and as_input:
            return _unconstructed(f, parts)
        mocks = [each for each in inputs.input_type(type).candidates if each.kind == "mock"]
        if node["name"].text == "mock" and mocks:
            return Datum(mocks[0])
    value = expressions.lower(f, node, type)
    source, wanted = value.type, type.primitive
    widens = (
        wanted
        and source.primitive
        and (
            conversions.fits(value, wanted)
            or statics.is_subtype(
                statics.PRIMITIVES[source.primitive.name], statics.PRIMITIVES[wanted.name]
            )
        )
    )
    if wanted and widens:
        value = conversions.convert(f, value, statics.PRIMITIVES[wanted.name], node.line)
    elif statics.is_subtype(source.boxed, type.erased) is False:
        raise InputError(f"{node.text!r} is not of type {type.simple}")
    m = Recorder(f.unit.project.semantics, "concrete", Limits())
    m.made = {}
    result = interpreter.evaluate(m, conversions.convert(f, value, type, node.line).expr)
    if as_input:
        for ref, field in f.unit.project.constants.items():
            if isinstance(ref.type.cls, UserClass) and ref.type.kind == "object":
                m.made.setdefault(ref, Datum(ref.type, factory=factories.Constant(field)))
    else:
        m.made.clear()
    return snapshot(m, result)


def _prepared(f: Frame, node: Syntax, body: Syntax, type: Static) -> Datum:
    """`new C(...) {{ step(...); }}`, as a report writes an object that steps have changed."""
    head = _parse(node.source.text(node.start, body.start))
    first = _datum(f, head, type, as_input=True) if head else None
    lines = body.children[0].children if [it.kind for it in body.children] == ["block"] else []
    calls = [it.children[0] for it in lines if it.kind == "expression_statement"]
    if not (first and isinstance(first.factory, Method) and calls and len(calls) == len(lines)):
        raise Unmodelled
    steps, items, own = [], list(first.items), first.factory.result
    for call in calls:
        if call.kind != "method_invocation" or call.get("object"):
            raise Unmodelled
        parts = call["arguments"].children
        types = [expressions.lower(f, part).type for part in parts]
        chosen = overloads.choose(overloads.methods_of(own, call["name"].text), own, types)
        if not (chosen and not chosen[1] and isinstance(step := chosen[0].target, Method)):
            raise Unmodelled
        steps.append(step)
        items += [_datum(f, *pair, True) for pair in zip(parts, step.formal_types, strict=True)]
    return Datum(first.type, items=tuple(items), factory=factories.Prepared(first.factory, steps))


def _unconstructed(f: Frame, parts: Sequence[Syntax]) -> Datum:
    """`unconstructed(C.class, "field", value, ...)`."""
    is_literal = len(parts) % 2 == 1 and parts[0].kind == "class_literal"
    cls = f.resolve(parts[0].children[0]).cls if is_literal else None
    names = [part.text.strip('"') for part in parts[1::2]]
    if not (isinstance(cls, UserClass) and cls.defies_construction):
        raise Unmodelled
    if not cls.instance_fields.keys() >= set(names):
        raise Unmodelled
    fields = [cls.instance_fields[name] for name in names]
    pairs = zip(parts[2::2], fields, strict=True)
    items = tuple(_datum(f, part, field.declared, True) for part, field in pairs)
    return Datum(cls.type, items=items, factory=unconstructed.Unconstructed(cls, fields))


def examples(method: Method) -> Iterator[tuple[Datum, ...]]:
    """The calls of a static method that its own documentation shows."""
    comment = method.node.comment_above if not method.has_receiver else ""
    call = rf"""\b{re.escape(method.simple)}\((?:"(?:\\.|[^"\\\n])*"|'.'|[^()\n"])*\)"""
    f = Frame(method.owner, method, static=True)
    for text in list(dict.fromkeys(re.findall(call, html.unescape(comment))))[:_MOST_EXAMPLES]:
        node = _parse(text)
        parts = node["arguments"].children if node and node.get("arguments") else []
        if (
            node
            and len(parts) == len(method.formals) == len(method.parameters)
            and not _undefined(f, node)
        ):
            with suppress(InputError, *_FAILURES):
                pairs = zip(parts, method.formal_types, strict=True)
                yield tuple(_datum(f, part, type, as_input=True) for part, type in pairs)


def _fields(f: Frame, cls: UserClass, parts: Sequence[Syntax]) -> Datum:
    """A result written as `Name(field=value)`."""
    fields = []
    for part in parts:
        name = part["left"].text if part.kind == "assignment_expression" else ""
        if name not in cls.instance_fields:
            raise InputError(f"{part.text!r} does not give a field of {cls.name}")
        fields.append((name, _datum(f, part["right"], cls.instance_fields[name].declared, False)))
    return Datum(cls.type, fields=tuple(fields))
