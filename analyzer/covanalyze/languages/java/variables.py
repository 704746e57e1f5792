"""What a name means where it stands, and reading and writing what it denotes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.java import (
    arrays,
    classes,
    expressions,
    logs,
    objects,
    project,
    statics,
    threads,
)
from covanalyze.languages.java.conversions import convert
from covanalyze.languages.java.frame import Frame, Local, Typed
from covanalyze.languages.java.library import StaticField
from covanalyze.languages.java.library.effects import effect_of
from covanalyze.languages.java.statics import UNKNOWN, Static
from covanalyze.languages.java.syntax import Syntax
from covanalyze.languages.java.uses import LibraryUse
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Value

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass, UserField


class Place(NamedTuple):
    """A variable. `read` and `write` take its evaluated `operands`, and `write` the value too."""

    type: Static
    operands: tuple[ir.Expr, ...]
    read: Callable[..., ir.Expr]
    write: Callable[..., ir.Expr]
    constant: Value | None = None

    @property
    def value(self) -> Typed:
        return Typed(self.read(*self.operands), self.type, self.constant)


# A variable, any other value, a class, or the beginning of a qualified name.
Meaning = Place | Typed | Static | str


def _through(model: Callable[..., Value], line: int) -> Callable[..., ir.Expr]:
    return lambda *operands: ir.Op(model, operands, line)


def _unassignable(what: str, line: int) -> Callable[..., ir.Expr]:
    return _through(objects.unknown_call(what), line)


def of_local(local: Local) -> Place:
    load = ir.Load(local.name) if local.constant is None else ir.Const(local.constant)
    return Place(
        local.type, (), lambda: load, lambda value: ir.Store(local.name, value), local.constant
    )


def instance(f: Frame, wanted: "UserClass", line: int) -> ir.Expr:
    """`Wanted.this`."""
    expr: ir.Expr = ir.Load("this")
    for cls in f.enclosing():
        if cls is wanted or cls.outer is None:
            break
        read = objects.read_field(cls, cls.outer_key, statics.of_class(cls.outer))
        expr = ir.Op(read, (expr,), line)
    return expr


def capture_key(local: Local) -> str:
    return f"$captured {local.frame.cls.qualified} {local.name}"


def captured(f: Frame, local: Local, line: int) -> ir.Expr:
    """The value of a local that may belong to a method further out, or be unassigned."""
    if local.frame is f:
        return ir.Op(lambda m: m.state.locals.get(local.name, NULL), (), line)
    holder = next((cls for cls in f.enclosing() if local in cls.captures), None)
    if holder is None:
        raise Unsupported("a class that captures through another", line)
    read = objects.read_field(holder, capture_key(local), local.type)
    return ir.Op(read, (instance(f, holder, line),), line)


def _named_constant(name: str) -> Callable[[Machine, Value], Value]:
    def read(m: Machine, value: Value) -> Value:
        m.trace.constants.append(name)
        return value

    return read


def of_field(
    f: Frame, field: "UserField | StaticField", owner: Typed | None, line: int
) -> Place | Typed:
    if isinstance(field, StaticField):
        type = statics.from_name(field.type, {})
        if field.constant is not None:
            return Typed(ir.Const(field.constant), type, field.constant)
        name = f"{field.owner.qualified}.{field.name}"
        if field.owner.name == "System":
            f.uses.library.append(LibraryUse(effect_of(name), name, f"System.{field.name}"))
        return Typed(ir.Op(field.read, (), line), type)
    f.uses.fields.append(field)
    if field in f.staged:
        return of_local(f.staged[field])
    variable = field.variable
    if field.final and (value := variable.literal) is not None and (field.static or not owner):
        named = ir.Op(_named_constant(variable.name), (ir.Const(value),), line)
        return Typed(named, field.declared, value)
    if field.static:
        read = _through(threads.reading(field, variable.read), line)
        return Place(field.declared, (), read, _storing(f, field, variable.write, line))
    holder = owner or _implicit_owner(f, field, line)
    type = statics.substitute(field.declared, statics.bindings_for(holder.type, field.owner))
    reader = threads.reading(field, objects.read_field(field.owner, field.key, field.declared))
    writer = objects.write_field(field.owner, field.key)
    return Place(type, (holder.expr,), _through(reader, line), _storing(f, field, writer, line))


def _storing(
    f: Frame, field: "UserField", model: Callable[..., Value], line: int
) -> Callable[..., ir.Expr]:
    def write(*operands: ir.Expr) -> ir.Expr:
        of_this = isinstance(operands[0], ir.Load) and operands[0].name == "this"
        constructing = f.around is f.cls or getattr(f.around, "constructor", False)
        if field.static or not (of_this and constructing):
            f.uses.stored.append(field)
        return ir.Op(model, operands, line)

    return write


def _implicit_owner(f: Frame, field: "UserField", line: int) -> Typed:
    cls = next(each for each in f.enclosing() if each.find_field(field.name) is field)
    return Typed(instance(f, cls, line), statics.own_type(cls))


def find_field(type: Static, name: str) -> "UserField | StaticField | None":
    cls = type.upper.cls
    if isinstance(cls, classes.UserClass):
        return cls.find_field(name) or cls.find_field(name, private=True)
    return cls.static_field(name) if cls else None


def find_variable(f: Frame, name: str, line: int) -> Place | Typed | None:
    if name in f.names:
        return of_local(f.names[name])
    for cls in f.enclosing():
        if logger := cls.lombok.logger_type(name):
            type = statics.jdk(logger)
            return Typed(ir.Op(logs.logger(type), (), line), type)
        if field := cls.find_field(name):
            return of_field(f, field, None, line)
        if cls.site and (local := cls.site.names.get(name)):
            return Typed(captured(f, local, line), local.type, local.constant)
    for owner in f.unit.static_owners(name):
        if (field := find_field(owner, name)) and (isinstance(field, StaticField) or field.static):
            return of_field(f, field, None, line)
    return None


def _out_of_sight(node: Syntax, *owners: ir.Expr) -> Place:
    read = _through(objects.unknown_value(node.shown), node.line)
    return Place(UNKNOWN, owners, read, _unassignable(node.shown, node.line))


def _is_class_like(name: str) -> bool:
    return name[0].isupper() and not name.isupper()


def meaning(f: Frame, node: Syntax) -> Meaning:
    node = node.bare
    if node.kind == "identifier":
        name = node.text
        found = find_variable(f, name, node.line) or f.find_type(name)
        return found or (Static("foreign", name) if _is_class_like(name) else name)
    if node.kind == "field_access":
        return _member(f, node)
    if node.kind == "array_access":
        return _element(f, node)
    return expressions.lower(f, node)


def value_of(node: Syntax, found: Meaning) -> Typed:
    if isinstance(found, Typed):
        return found
    return (found if isinstance(found, Place) else _out_of_sight(node)).value


def place(f: Frame, node: Syntax) -> Place:
    found = meaning(f, node)
    if isinstance(found, Typed):  # such as `System.out`, or broken code
        return Place(found.type, (), lambda: found.expr, _unassignable(node.shown, node.line))
    return found if isinstance(found, Place) else _out_of_sight(node)


def superclass(f: Frame, node: Syntax) -> Typed:
    """`super` or `Name.super` as a receiver. `node` is the call or access that contains it."""
    cls, line = f.cls, node.line
    first = node.children[0]
    if first.kind != "super":
        named = project.named_type(first.shown, f)
        if named.cls and named.cls.kind == "interface":
            return Typed(ir.Load("this"), statics.view(statics.own_type(cls), named.name) or named)
        cls = next((each for each in f.enclosing() if each is named.cls), cls)
    return Typed(instance(f, cls, line), cls.supertypes[0])


def _member(f: Frame, node: Syntax) -> Meaning:
    name, line = node["field"].text, node.line
    if name == "this":
        cls = project.named_type(node["object"].shown, f).cls
        outer = next((each for each in f.enclosing() if each is cls), f.cls)
        return Typed(instance(f, outer, line), statics.own_type(outer))
    owner = superclass(f, node) if node.child("super") else meaning(f, node["object"])
    if isinstance(owner, str):
        qualified = f"{owner}.{name}"
        type = f.unit.qualified_type(qualified)
        return type if type.cls or _is_class_like(name) else qualified
    if isinstance(owner, Static):
        if field := find_field(owner, name):
            return of_field(f, field, None, line)
        inner = owner.cls and project.member_class(owner.cls, name)
        if inner or _is_class_like(name):
            return statics.of_class(inner) if inner else Static("foreign", f"{owner.name}.{name}")
        return _out_of_sight(node)
    holder = value_of(node["object"], owner)
    if holder.type.upper.kind == "array":
        return Typed(ir.Op(arrays.length(holder.type), (holder.expr,), line), statics.INT)
    field = find_field(holder.type, name)
    if field is None:
        return _out_of_sight(node, holder.expr)
    found = of_field(f, field, holder, line)
    if not (isinstance(field, StaticField) or field.static):
        return found
    if isinstance(found, Typed):  # a static field through an instance, which is still evaluated
        return Typed(ir.Do((holder.expr,), found.expr), found.type)
    read, write = found.read, found.write
    return Place(
        found.type,
        (holder.expr,),
        lambda first: ir.Do((first,), read()),
        lambda first, value: ir.Do((first,), write(value)),
    )


def _element(f: Frame, node: Syntax) -> Place:
    array, line = expressions.lower(f, node["array"]), node.line
    index = convert(f, expressions.lower(f, node["index"], statics.INT), statics.INT, line)
    type, operands = array.type.upper, (array.expr, index.expr)
    if type.kind != "array":
        unknown = _unassignable(node.shown, line)
        return Place(UNKNOWN, operands, unknown, unknown)
    read, write = _through(arrays.load(type), line), _through(arrays.store(type), line)
    return Place(type.element, operands, read, write)
