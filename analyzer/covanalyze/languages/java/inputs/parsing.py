"""Reading what a user writes beside the source: values and preconditions."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from covanalyze.base.errors import InputError
from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function, Unsupported
from covanalyze.ir.types import ANY, NONE, Type
from covanalyze.ir.walk import walk
from covanalyze.languages.java import library
from covanalyze.languages.java.inputs import factories
from covanalyze.languages.java.inputs.written_objects import ObjectReader
from covanalyze.languages.java.library.factories import Factory
from covanalyze.languages.java.lowering import bodies, conversions, expressions, places
from covanalyze.languages.java.lowering.bodies import BodyFrame
from covanalyze.languages.java.lowering.frame import Frame
from covanalyze.languages.java.program import class_literals, ir_types, overloads, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import OUTER, THIS, UserMethod
from covanalyze.languages.java.program.names import named_type
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics import errors
from covanalyze.languages.java.syntax.literals import to_units
from covanalyze.languages.java.syntax.tree import Syntax, SyntaxTree
from covanalyze.symbolic.control import running
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import Mock, Ref, Unmodelled, Value
from covanalyze.tables.source_text import OTHERS_ARE_DEFAULTS

FAILURES = (PathEnded, Unsure, Exhausted, Unmodelled, Unsupported)


def parse_expression(text: str) -> Syntax | None:
    root = SyntaxTree(f"class C {{ Object x = {text}\n; }}").root
    if root.error_line or len(root.children) != 1:
        return None
    members = root.children[0]["body"].children
    declarators = members[0].all("declarator") if len(members) == 1 else []
    return declarators[0].get("value") if len(declarators) == 1 else None


def undefined_name(f: Frame, node: Syntax) -> str | None:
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
    return next((name for name in names if not places.find_variable(f, name, 0)), None)


def condition(method: UserMethod, text: str) -> ir.Expr:
    node = parse_expression(text)
    if node is None:
        raise InputError(f"--assume {text!r} is not a Java expression")
    f = bodies.method_frame(method)
    if name := undefined_name(f, node):
        raise LookupError(name)
    try:
        value = expressions.lower(f, node, types.BOOLEAN)
    except Unsupported as error:
        raise InputError(f"--assume {text!r}: {error.what} is not supported") from None
    if not method.has_receiver and _loads_this(value.expr):
        raise LookupError("this")
    if value.type.kind != "unknown" and value.type.primitive is not library.BOOLEAN:
        raise InputError(f"--assume {text!r} is not a condition: its type is {value.type.simple}")
    return conversions.convert(f, value, types.BOOLEAN, method.span.line).expr


def _loads_this(expr: ir.Expr) -> bool:
    return any(isinstance(it, ir.Load) and it.name == THIS for it, _ in walk((expr,)))


class Recorder(Interpreter):
    """Remembers the call that made each object, since that is how a row holds one."""

    made: dict[Value, Datum]

    def call(
        self,
        function: Function,
        arguments: Sequence[Value],
        captured: dict[str, Value] | None = None,
    ) -> Value:
        if self.stack or not isinstance(function, UserMethod) or function.has_receiver:
            return super().call(function, arguments, captured)
        items = tuple(snapshot(self, each) for each in arguments)
        result = super().call(function, arguments, captured)
        if isinstance(result, Ref) and result.type.kind == "object":
            # A test declares it as the method does, although it may be of a subclass.
            declared = None if function.constructor else function.result.cls
            type = declared.type if isinstance(declared, UserClass) else result.type
            self.made[result] = Datum(type, items=items, factory=function)
        return result


def parse_value(method: UserMethod, parameter: str | None, text: str) -> Datum:
    declared = dict(zip(method.formal_names, method.formal_types, strict=True))
    declared[THIS] = types.of_class(method.owner)
    if method.owner.outer:
        declared[OUTER] = types.of_class(method.owner.outer)
    if parameter is not None and parameter not in method.locals_in:
        raise InputError(f"{method.name} has no parameter {parameter!r}")
    type = method.result if parameter is None else declared[parameter]
    return _parse_as(method, type, text, as_input=parameter is not None)


def _parse_failure(method: UserMethod, type: Type, text: str) -> Datum:
    """`throws SQLException("gone", "08S01", 0)`."""
    call = parse_expression(text.strip().removeprefix("throws "))
    parts = call["arguments"].children if call and call.get("arguments") else []
    for form in errors.forms(method.unit.program, type):
        if form.factory and len(form.items) == len(parts):
            pairs = zip(form.factory.parameters, parts, strict=True)
            items = (parse_typed(method, each.type, part.text) for each, part in pairs)
            return replace(form, items=tuple(items))
    raise InputError(f"cannot work out the exception in {text!r}")


def parse_typed(method: UserMethod, type: Type, text: str) -> Datum:
    if type.kind == "raise":
        return _parse_failure(method, type, text)
    if type is ANY:
        return _parse_as(method, types.OBJECT, text, as_input=True)
    declared = type.args[0] if type.kind == "union" else type  # then what a stub may throw
    if declared.kind == "any":  # rows try only some of its subtypes
        with suppress(InputError):
            return _parse_as(method, ir_types.static_of(declared), text, as_input=True)
    own = next((each for each in type.candidates if each.kind not in ("none", "raise")), type)
    static = types.PRIMITIVES.get(own.name) or ir_types.static_of(own)
    return _parse_as(method, static, text, as_input=True)


def _parse_as(method: UserMethod, type: StaticType, text: str, as_input: bool) -> Datum:
    f = BodyFrame(method.owner, method, static=True)
    cls, word = type.upper.cls, text.strip()
    if cls and word in cls.members:
        return Datum(cls.type, word)
    if type.primitive is library.BOOLEAN:
        word = word.lower()  # as a spreadsheet writes it
    node = parse_expression(word)
    takes_text = type.name in (types.STRING.name, "java.lang.CharSequence")
    if takes_text and not _is_expression(f, node):
        return Datum(library.STRING, to_units(text))
    if node is None:
        raise InputError(f"{text!r} is not a Java expression")
    try:
        return to_datum(f, node, type, as_input)
    except FAILURES:
        raise InputError(f"cannot work out the value of {text!r}") from None


def _is_expression(f: Frame, node: Syntax | None) -> bool:
    """Whether a table's cell holds Java, and not just a text that was written with no quotes."""
    if node is None or undefined_name(f, node):
        return False
    kinds = ("null_literal", "object_creation_expression", "method_invocation", "field_access")
    return node.kind in kinds or node.text.startswith('"')


def to_datum(f: Frame, node: Syntax, type: StaticType, as_input: bool) -> Datum:
    if node.kind == "method_invocation" and not as_input:
        named = named_type(node.source.text(node.start, node["name"].end), f).cls
        if isinstance(named, UserClass):
            return _fields(f, named, node["arguments"].children)
    try:
        return _read(f, node, type, as_input, runs_factories=True)
    except (Unsure, Exhausted, Unmodelled):
        if not as_input:
            raise
        # A constructor may need stubs, which only the row has.
        return _read(f, node, type, as_input, runs_factories=False)


def _read(f: Frame, node: Syntax, type: StaticType, as_input: bool, runs_factories: bool) -> Datum:
    def inner(part: Syntax, wanted: StaticType) -> Datum:
        return _read(f, part, wanted, True, runs_factories)

    reader, bare = ObjectReader(f, inner, runs_factories), node.bare
    if as_input and bare.kind == "class_literal" and type.erased.name == "java.lang.Class":
        return class_literals.datum_of(f.resolve(bare.children[0]))
    if as_input and (constant := _constant_lambda(bare, type, inner)):
        return constant
    if reader.cannot_run(bare):
        datum = reader.datum(bare, type)
        if types.is_subtype(ir_types.static_of(datum.type), type.erased) is False:
            raise InputError(f"{node.text!r} is not of type {type.simple}")
        return datum
    # As in `List.of(mock(Repo.class))`, which is run as `List.of($0)`.
    text, start, held = "", node.start, {}
    for number, part in enumerate(reader.parts(node)):
        held[f"${number}"] = reader.datum(part, types.OBJECT)
        text, start = f"{text}{node.source.text(start, part.start)}${number}", part.end
    rest = parse_expression(text + node.source.text(start, node.end)) if held else node
    if rest is None:
        raise Unmodelled
    try:
        with f.scope():
            return _evaluated(f, rest, type, as_input, held)
    except Unmodelled:
        if as_input and (made := _as_rows_write(f, node, type, inner)):
            return made
        raise


def _as_rows_write(
    f: Frame, node: Syntax, type: StaticType, read: Callable[[Syntax, StaticType], Datum]
) -> Datum | None:
    """An object of the JDK that is no value, such as a reader, an iterator or an exception.

    Its state does not tell how it was made, so the text is matched with its class's factories.
    """
    with f.scope():
        own = expressions.lower(f, node, type).type
    options = (it for each in (type, own) for it in ir_types.input_type(each).candidates)
    for made in options:
        for factory in made.cls.factories if made.kind == "object" and made.cls else ():
            if not isinstance(factory, Factory) or len(factory.parameters) > 1:
                continue
            owner = rf"(?:[\w.]+\.)?{re.escape(factory.owner.qualified.rpartition('.')[2])}"
            pattern = re.escape(factory.template).replace(r"\{\}", "{}").format(owner, "(.+)")
            if found := re.fullmatch(pattern, node.text, re.DOTALL):
                parts = [*filter(None, map(parse_expression, found.groups()))]
                wanted = [ir_types.static_of(each.type) for each in factory.parameters]
                if len(parts) == len(wanted):
                    return Datum(made, items=tuple(map(read, parts, wanted)), factory=factory)
    return None


def _constant_lambda(
    node: Syntax, type: StaticType, read: Callable[[Syntax, StaticType], Datum]
) -> Datum | None:
    """A lambda as rows write one: it does nothing, or always gives one value."""
    while node.kind == "cast_expression":
        node = node["value"].bare
    if node.kind != "lambda_expression" or not (method := overloads.functional_method(type)):
        return None
    made, body = ir_types.input_type(type).candidates[0], node["body"]
    factory = next(iter(made.cls.factories), None) if made.kind == "object" and made.cls else None
    if not (isinstance(factory, Factory) and "->" in factory.template):
        return None
    if body.kind == "block":
        return None if body.children or factory.parameters else Datum(made, factory=factory)
    if not factory.parameters:
        return None
    gives = types.substitute(method.result, types.bindings_for(type, method.owner))
    return Datum(made, items=(read(body, gives),), factory=factory)


def _evaluated(
    f: Frame, node: Syntax, type: StaticType, as_input: bool, held: Mapping[str, Datum]
) -> Datum:
    """`held` has the variables in the expression. While it runs, a mock stands for each."""
    m = Recorder(f.unit.program.semantics, "concrete", Limits())
    m.made = {}
    for name, datum in held.items():
        static = ir_types.static_of(datum.type)
        mock = Mock(name, Type("mock", datum.type.name, cls=static.cls))
        m.made[mock] = datum
        running.evaluate(m, ir.Store(f.declare(name, static).name, ir.Const(mock)))
    value = expressions.lower(f, node, type)
    source, wanted = value.type, type.primitive
    widens = (
        wanted
        and source.primitive
        and (
            conversions.fits(value, wanted)
            or types.is_subtype(
                types.PRIMITIVES[source.primitive.name], types.PRIMITIVES[wanted.name]
            )
        )
    )
    if wanted and widens:
        value = conversions.convert(f, value, types.PRIMITIVES[wanted.name], node.line)
    elif types.is_subtype(source.boxed, type.erased) is False:
        raise InputError(f"{node.text!r} is not of type {type.simple}")
    result = running.evaluate(m, conversions.convert(f, value, type, node.line).expr)
    if as_input:
        for ref, field in f.unit.program.named_objects.items():
            if isinstance(ref.type.cls, UserClass) and ref.type.kind == "object":
                m.made.setdefault(ref, Datum(ref.type, factory=factories.constant(field)))
    else:
        m.made = {key: it for key, it in m.made.items() if isinstance(key, Mock)}
    return snapshot(m, result)


def _default(type: StaticType) -> Datum:
    primitive = type.primitive if type.kind == "primitive" else None
    return Datum(primitive, 0) if primitive else Datum(NONE)


def _fields(f: Frame, cls: UserClass, parts: Sequence[Syntax]) -> Datum:
    """A result written as `Name(field=value)`."""
    fields: list[tuple[str, Datum]] = []
    for part in parts:
        if part.text == OTHERS_ARE_DEFAULTS:
            others = (it for it in cls.instance_fields.items() if it[0] not in dict(fields))
            fields += [(key, _default(it.declared)) for key, it in others if key[0] != "$"]
            continue
        name = part["left"].text if part.kind == "assignment_expression" else ""
        if name not in cls.instance_fields:
            raise InputError(f"{part.text!r} does not give a field of {cls.name}")
        fields.append((name, to_datum(f, part["right"], cls.instance_fields[name].declared, False)))
    return Datum(cls.type, fields=tuple(fields))
