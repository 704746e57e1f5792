"""What a name means where it stands, and reading and writing what it denotes."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.java import library
from covanalyze.languages.java.globals import access
from covanalyze.languages.java.library import JdkClass, StaticField
from covanalyze.languages.java.library.effects import UNLISTED, effect_of
from covanalyze.languages.java.lowering.conversions import convert
from covanalyze.languages.java.lowering.frame import Frame, Note, Typed
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.library_uses import LibraryUse
from covanalyze.languages.java.program.names import Local, member_class, named_type
from covanalyze.languages.java.program.types import UNKNOWN, StaticType
from covanalyze.languages.java.semantics import arrays, logs, objects, threads, unknowns
from covanalyze.languages.java.semantics.fields import read_field, write_field
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Value


class Lvalue(NamedTuple):
    """A variable. `read` and `write` take its evaluated `operands`, and `write` the value too."""

    type: StaticType
    operands: tuple[ir.Expr, ...]
    read: Callable[..., ir.Expr]
    write: Callable[..., ir.Expr]
    constant: Value | None = None
    # Whether it may be a compile-time constant although its value is not known.
    may_be_constant: bool = False

    @property
    def value(self) -> Typed:
        return Typed(self.read(*self.operands), self.type, self.constant)


# A variable, any other value, a class, or the beginning of a qualified name.
Meaning = Lvalue | Typed | StaticType | str


def _through(model: Callable[..., Value], line: int) -> Callable[..., ir.Expr]:
    return lambda *operands: ir.Op(model, operands, line)


def _then(first: Callable[..., Value], second: Callable[..., Value]) -> Callable[..., Value]:
    return lambda m, *operands: second(m, first(m, *operands))


def _unassignable(what: str, line: int) -> Callable[..., ir.Expr]:
    return _through(unknowns.unknown_call(what), line)


def of_local(local: Local) -> Lvalue:
    load = ir.Load(local.name) if local.constant is None else ir.Const(local.constant)
    return Lvalue(
        local.type,
        (),
        lambda: load,
        lambda value: ir.Store(local.name, value),
        local.constant,
        local.may_be_constant,
    )


def instance(f: Frame, wanted: UserClass, line: int) -> ir.Expr:
    """`Wanted.this`."""
    expr: ir.Expr = ir.Load("this")
    for cls in f.cls.enclosing():
        if cls is wanted or cls.outer is None:
            break
        read = read_field(cls, cls.outer_key, types.of_class(cls.outer))
        expr = ir.Op(read, (expr,), line)
    return expr


def capture_key(local: Local) -> str:
    return f"$captured {local.class_name} {local.name}"


def captured(f: Frame, local: Local, line: int) -> ir.Expr:
    """The value of a local that may belong to a method further out, or be unassigned."""
    if local.frame is f:
        return ir.Op(lambda m: m.state.locals.get(local.name, NULL), (), line)
    holder = next((cls for cls in f.cls.enclosing() if local in cls.captures), None)
    if holder is None:
        raise Unsupported("a class that captures through another", line)
    read = read_field(holder, capture_key(local), local.type)
    return ir.Op(read, (instance(f, holder, line),), line)


def _named_constant(name: str) -> Callable[[Machine, Value], Value]:
    def read(m: Machine, value: Value) -> Value:
        m.trace.constants.append(name)
        return value

    return read


def of_field(
    f: Frame, field: UserField | StaticField, owner: Typed | None, line: int
) -> Lvalue | Typed:
    if isinstance(field, StaticField):
        type = types.from_name(field.type, {})
        if field.constant is not None:
            return Typed(ir.Const(field.constant), type, field.constant)
        name = f"{field.owner.qualified}.{field.name}"
        if field.owner.name == "System":
            f.uses.library.append(LibraryUse(effect_of(name), name, f"System.{field.name}"))
        value = ir.Op(partial(library.read_field, field=field), (), line)
        # The catalog gives the values of primitive constants only.
        return Typed(value, type, may_be_constant=type == types.STRING)
    if not field.owner.compiled:
        f.uses.fields.append(field)
    elif field.static:
        f.uses.dependencies.append(field.owner)
    if field in f.staged:
        return of_local(f.staged[field])
    known, possible = field.compile_time if field.final else (None, False)
    if known is not None and (field.static or not owner):
        named = ir.Op(_named_constant(field.title), (ir.Const(known),), line)
        return Typed(named, field.declared, known)
    if field.static:
        read = _through(threads.reading(field, access.reader(field)), line)
        write = _storing(f, field, access.writer(field), line)
        return Lvalue(field.declared, (), read, write, may_be_constant=possible)
    holder = owner or _implicit_owner(f, field, line)
    type = types.substitute(field.declared, types.bindings_for(holder.type, field.owner))
    reader = threads.reading(field, read_field(field.owner, field.key, field.declared))
    if field.declared.kind == "variable" and type.cls and type.name != field.declared.erased.name:
        reader = _then(reader, objects.erased_result(type))
    writer = write_field(field.owner, field.key)
    read, write = _through(reader, line), _storing(f, field, writer, line)
    return Lvalue(type, (holder.expr,), read, write, may_be_constant=possible and not owner)


def _storing(
    f: Frame, field: UserField, model: Callable[..., Value], line: int
) -> Callable[..., ir.Expr]:
    def write(*operands: ir.Expr) -> ir.Expr:
        of_this = isinstance(operands[0], ir.Load) and operands[0].name == "this"
        constructing = f.around is f.cls or (
            isinstance(f.around, UserMethod) and f.around.constructor
        )
        if field.owner.compiled and field.static:
            f.uses.library.append(LibraryUse(UNLISTED, "", field.title))
        elif field.static or not (of_this and constructing):
            f.uses.stored.append(field)
        return ir.Op(model, operands, line)

    return write


def _implicit_owner(f: Frame, field: UserField, line: int) -> Typed:
    cls = next(each for each in f.cls.enclosing() if each.find_field(field.name) is field)
    return Typed(instance(f, cls, line), types.own_type(cls))


def find_field(type: StaticType, name: str) -> UserField | StaticField | None:
    cls = type.upper.cls
    if isinstance(cls, UserClass):
        return cls.find_field(name) or cls.find_field(name, private=True)
    return cls.static_field(name) if isinstance(cls, JdkClass) else None


def find_variable(f: Frame, name: str, line: int) -> Lvalue | Typed | None:
    if name in f.names:
        return of_local(f.names[name])
    for cls in f.cls.enclosing():
        if logger := cls.lombok.logger_type(name):
            type = types.jdk(logger)
            return Typed(ir.Op(logs.logger(type), (), line), type)
        if field := cls.find_field(name):
            return of_field(f, field, None, line)
        if cls.site and (local := cls.site.names.get(name)):
            value = captured(f, local, line)
            return Typed(value, local.type, local.constant, may_be_constant=local.may_be_constant)
    for owner in f.unit.static_owners(name):
        if (field := find_field(owner, name)) and (isinstance(field, StaticField) or field.static):
            return of_field(f, field, None, line)
    return None


def _out_of_sight(node: Syntax, *owners: ir.Expr) -> Lvalue:
    read = _through(unknowns.unknown_value(node.shown), node.line)
    write = _unassignable(node.shown, node.line)
    return Lvalue(UNKNOWN, owners, read, write, may_be_constant=not owners)


def _is_class_like(name: str) -> bool:
    return name[0].isupper() and not name.isupper()


def meaning(f: Frame, node: Syntax) -> Meaning:
    node = node.bare
    if node.kind == "array_access":
        return _element(f, node)
    if node.kind not in ("identifier", "field_access"):
        return f.expression(node)
    found = _simple_name(f, node) if node.kind == "identifier" else _member(f, node)
    if isinstance(found, Lvalue | Typed) and found.constant is None and not found.may_be_constant:
        f.variable_names.add(node.span)
    return found


def _simple_name(f: Frame, node: Syntax) -> Meaning:
    name = node.text
    found = find_variable(f, name, node.line) or f.find_type(name)
    return found or (StaticType("foreign", name) if _is_class_like(name) else name)


def value_of(node: Syntax, found: Meaning) -> Typed:
    if isinstance(found, Typed):
        return found
    return (found if isinstance(found, Lvalue) else _out_of_sight(node)).value


def place(f: Frame, node: Syntax) -> Lvalue:
    found = meaning(f, node)
    if isinstance(found, Typed):  # such as `System.out`, or broken code
        return Lvalue(found.type, (), lambda: found.expr, _unassignable(node.shown, node.line))
    return found if isinstance(found, Lvalue) else _out_of_sight(node)


def superclass(f: Frame, node: Syntax) -> Typed:
    """`super` or `Name.super` as a receiver. `node` is the call or access that contains it."""
    cls, line = f.cls, node.line
    first = node.children[0]
    if first.kind != "super":
        named = named_type(first.shown, f)
        if named.cls and named.cls.kind == "interface":
            return Typed(ir.Load("this"), types.view(types.own_type(cls), named.name) or named)
        cls = next((each for each in f.cls.enclosing() if each is named.cls), cls)
    return Typed(instance(f, cls, line), cls.supertypes[0])


def _member(f: Frame, node: Syntax) -> Meaning:
    name, line = node["field"].text, node.line
    if name == "this":
        cls = named_type(node["object"].shown, f).cls
        outer = next((each for each in f.cls.enclosing() if each is cls), f.cls)
        return Typed(instance(f, outer, line), types.own_type(outer))
    owner = superclass(f, node) if node.child("super") else meaning(f, node["object"])
    if isinstance(owner, str):
        qualified = f"{owner}.{name}"
        type = f.unit.qualified_type(qualified)
        return type if type.cls or _is_class_like(name) else qualified
    if isinstance(owner, StaticType):
        if field := find_field(owner, name):
            return of_field(f, field, None, line)
        inner = owner.cls and member_class(owner.cls, name)
        if inner or _is_class_like(name):
            return types.of_class(inner) if inner else StaticType("foreign", f"{owner.name}.{name}")
        return _out_of_sight(node)
    holder = value_of(node["object"], owner)
    if holder.type.upper.kind == "array":
        return Typed(ir.Op(arrays.length(holder.type), (holder.expr,), line), types.INT)
    field = find_field(holder.type, name)
    if field is None:
        return _out_of_sight(node, holder.expr)
    found = of_field(f, field, holder, line)
    if not (isinstance(field, StaticField) or field.static):
        return found
    if isinstance(found, Typed):  # a static field through an instance, which is still evaluated
        return Typed(ir.Do((holder.expr,), found.expr), found.type)
    read, write = found.read, found.write
    return Lvalue(
        found.type,
        (holder.expr,),
        lambda first: ir.Do((first,), read()),
        lambda first, value: ir.Do((first,), write(value)),
    )


def _element(f: Frame, node: Syntax) -> Lvalue:
    array, line = f.expression(node["array"]), node.line
    index = convert(f, f.expression(node["index"], types.INT), types.INT, line)
    type, operands = array.type.upper, (array.expr, index.expr)
    if type.kind != "array":
        unknown = _unassignable(node.shown, line)
        return Lvalue(UNKNOWN, operands, unknown, unknown)
    read, write = _through(arrays.load(type), line), _through(arrays.store(type), line)
    return Lvalue(type.element, operands, read, write)


def receiver(f: Frame, node: Syntax) -> Typed | StaticType:
    """What stands before the dot of a call: an object, or a class."""
    found = meaning(f, node)
    if isinstance(found, StaticType):
        return found
    value = value_of(node, found)
    if isinstance(found, Lvalue):  # any other expression has been noted as it was lowered
        f.note(Note("value", f, node.bare, value))
    return value
