"""What a name means where it stands, and reading and assigning what it denotes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Unsupported
from covanalyze.ir.uninterpreted import Effect, Operation, Sort
from covanalyze.languages.common.comparing import Translation
from covanalyze.languages.java.comparing import evidence, operations
from covanalyze.languages.java.comparing.operations import NULL_ERROR, Operand, type_key
from covanalyze.languages.java.library import StaticField
from covanalyze.languages.java.lowering.frame import Note, Typed
from covanalyze.languages.java.lowering.places import find_field
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import THIS, UserMethod, Uses
from covanalyze.languages.java.program.names import member_class, resolve
from covanalyze.languages.java.program.types import UNKNOWN, StaticType
from covanalyze.languages.java.syntax.tree import Syntax


class Local(NamedTuple):
    name: Hashable
    type: StaticType


class Place(NamedTuple):
    """A variable. `read` takes its evaluated `operands`, and `write` the value too."""

    type: StaticType
    operands: tuple[u.Expr, ...]
    read: Callable[..., u.Expr]
    write: Callable[..., u.Expr]

    @property
    def value(self) -> Operand:
        return Operand(self.read(*self.operands), self.type)


# A variable, any other value, a class, or the beginning of a qualified name.
Meaning = Place | Operand | StaticType | str


def _lowered(uses: Uses) -> Iterator[tuple[tuple[int, int, str], Typed]]:
    for note in uses.lowered:
        if isinstance(note, Note) and note.role == "value" and note.value:
            yield (note.node.start, note.node.end, note.node.kind), note.value
    for closure, _ in uses.lambdas:
        yield from _lowered(closure.noted)


def _through(read: Operation, type: StaticType, *operands: u.Expr) -> Place:
    write = Operation(("assign", read.key), Effect.ACTS, read.fails, read.null_error)
    read = read._replace(sort=read.sort or operations.sort_of(type))
    return Place(type, operands, lambda *it: u.Apply(read, it), lambda *it: u.Apply(write, it))


def _acts_unnamed(cls: UserClass) -> bool:
    """Whether its declaration bears on code that merely holds an instance. What an enum's constants
    hold is no input, and a generated `equals` or `toString` changes with the class's fields."""
    generated = {each.simple for each in cls.own_methods if each.generated}
    return bool(cls.enum or cls.hides_methods or generated & {"equals", "toString"})


class Places(ABC):
    """One method's body. It takes the types of calls, and constants, from what lowering noted."""

    def __init__(self, method: UserMethod, shared: Translation, project: evidence.Evidence) -> None:
        self.method, self.cls, self.unit = method, method.owner, method.unit
        self.shared = shared
        self.evidence = project
        if method.generated or self.unit.private:
            raise Unsupported("code that is out of sight", method.span.line)
        _ = method.body
        self._typed = dict(_lowered(method.noted))
        seen = (*method.formal_types, *(each.type for each in self._typed.values()))
        classes = (it.cls for each in seen for it in (each, *each.args))
        shared.mentions.update(
            it.simple for it in classes if isinstance(it, UserClass) and _acts_unnamed(it)
        )
        self.locals: dict[str, Local] = {}
        root = shared.stack[0]
        self._is_constructing = isinstance(root, UserMethod) and root.constructor

    @abstractmethod
    def value(self, node: Syntax) -> Operand: ...

    def lowered(self, node: Syntax) -> Typed | None:
        return self._typed.get((node.start, node.end, node.kind))

    def type_of(self, node: Syntax) -> StaticType:
        found = self.lowered(node)
        return found.type if found else UNKNOWN

    def resolve(self, node: Syntax) -> StaticType:
        return resolve(node, self.method)

    @contextmanager
    def scope(self) -> Iterator[None]:
        outer, self.locals = self.locals, dict(self.locals)
        yield
        self.locals = outer

    def declare(self, name: str, type: StaticType) -> Local:
        self.locals[name] = Local(self.shared.temporary(), type)
        return self.locals[name]

    def this(self, cls: UserClass | None = None) -> Operand:
        """`Outer.this`, or without a class `this`."""
        cls, found = cls or self.cls, u.Load(THIS)
        outer = u.apply(Operation(("outer", cls.qualified), sort=Sort.OBJECT), found)
        return Operand(found if cls is self.cls else outer, types.own_type(cls))

    def imports_of(self, name: str) -> Hashable:
        """Those that may bring in a member of this name."""
        imported = self.unit.static_imports
        return frozenset(imported.get(name) or imported.get("*", []))

    def mention_members(self, cls: object) -> None:
        """Unseen code that gets an instance may call what is not private."""
        if isinstance(cls, UserClass):
            self.shared.mentions.update(cls.callable_names)

    def meaning(self, node: Syntax) -> Meaning:
        node = node.bare
        known = self.lowered(node)
        if known and (constant := operations.constant(known.constant, known.type)):
            return constant
        if node.kind == "identifier":
            return self._simple_name(node.text)
        if node.kind == "field_access":
            return self._member(node)
        if node.kind != "array_access":
            return self.value(node)
        array, index = self.value(node["array"]), self.value(node["index"])
        item = Operation("item", Effect.READS, u.OWN_ERROR)
        return _through(
            item, array.type.element, array.expr, operations.converted(index, types.INT).expr
        )

    def place(self, node: Syntax) -> Place:
        found = self.meaning(node)
        if isinstance(found, Operand):
            raise Unsupported("this assignment", node.line)
        return found if isinstance(found, Place) else self._out_of_sight(found)

    def value_of(self, found: Meaning) -> Operand:
        if isinstance(found, Operand):
            return found
        return (found if isinstance(found, Place) else self._out_of_sight(found)).value

    def _out_of_sight(self, found: StaticType | str) -> Place:
        """A field that is inherited from an unseen class, or imported from one."""
        name = found if isinstance(found, str) else found.name
        self.shared.mentions.update(name.split("."))
        key = "name", name, self.cls.qualified, self.imports_of(name.partition(".")[0])
        may_be_null = "." in name and not name.rpartition(".")[2].isupper()
        return _through(Operation(key, Effect.READS, NULL_ERROR if may_be_null else None), UNKNOWN)

    def _simple_name(self, name: str) -> Meaning:
        if local := self.locals.get(name):
            return Place(
                local.type, (), lambda: u.Load(local.name), lambda it: u.Store(local.name, it)
            )
        for cls in self.cls.enclosing():
            if logger := cls.lombok.logger_type(name):
                return Operand(u.apply(Operation(("logger", cls.qualified))), types.jdk(logger))
            if field := cls.find_field(name):
                return self.field(field, self.this(cls))
        for owner in self.unit.static_owners(name):
            if (field := find_field(owner, name)) and getattr(field, "static", True):
                return self.field(field, None)
        is_class_like = name[0].isupper() and not name.isupper()
        return self.method.find_type(name) or (
            StaticType("foreign", name) if is_class_like else name
        )

    def _member(self, node: Syntax) -> Meaning:
        name, written = node["field"].text, node["object"]
        if node.child("super"):
            raise Unsupported("a field of `super`", node.line)
        owner = self.meaning(written)
        if name == "this":
            named = [it for it in self.cls.enclosing() if it is getattr(owner, "cls", None)]
            if not named:
                raise Unsupported(node.shown, node.line)
            return self.this(named[0])
        if isinstance(owner, str):
            type = self.unit.qualified_type(f"{owner}.{name}")
            return type if type.cls else type.name
        if isinstance(owner, StaticType):
            if field := find_field(owner, name):
                return self.field(field, None)
            inner = owner.cls and member_class(owner.cls, name)
            return types.of_class(inner) if inner else f"{owner.name}.{name}"
        holder = self.value_of(owner)
        if holder.type.upper.kind == "array":
            return Operand(
                u.apply(Operation("length", null_error=NULL_ERROR), holder.expr), types.INT
            )
        field = find_field(holder.type, name)
        if isinstance(field, UserField) and not field.static:
            return self.field(field, holder)
        self.shared.mentions.add(name)
        read = Operation(("field", name), Effect.READS, NULL_ERROR)
        return _through(read, UNKNOWN, holder.expr)

    def field(self, field: UserField | StaticField, holder: Operand | None) -> Place | Operand:
        if isinstance(field, StaticField):
            key = "static", field.owner.qualified, field.name
            # `System.setOut` assigns a final field.
            effect = Effect.READS if field.owner.name == "System" else Effect.PURE
            return _through(Operation(key, effect), types.from_name(field.type, {}))
        known = field.compile_time.value if field.static else None
        if constant := operations.constant(known, field.declared):
            return constant
        self.shared.mentions.add(field.name)
        is_stable = evidence.is_stable(field) and (field.static or not self._is_constructing)
        effect = Effect.PURE if is_stable else Effect.READS
        effect = Effect.ACTS if "volatile" in field.modifiers else effect
        read = Operation((field.owner.qualified, field.name, type_key(field.declared)), effect)
        if field.static or holder is None:
            sort = Sort.OBJECT if field.node.kind == "enum_constant" else None
            return _through(read._replace(sort=sort), field.declared)
        type = types.substitute(field.declared, types.bindings_for(holder.type, field.owner))
        return _through(read._replace(null_error=NULL_ERROR), type, holder.expr)
