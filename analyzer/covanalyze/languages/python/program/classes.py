"""The user's classes: their bases, members and fields."""

import ast
import builtins
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from typing import Any, NamedTuple

from covanalyze.ir.program import Class, Field, Function, Global
from covanalyze.ir.types import ANY, NONE, Type, guess
from covanalyze.languages.common.analyses import Analyzed
from covanalyze.languages.python import library
from covanalyze.languages.python.program import data_classes, functions, names
from covanalyze.languages.python.program.bases import (
    CONTAINERS,
    EMPTY_BASES,
    ENUM_BASES,
    TYPED_DICT,
    is_inert,
    linearize,
)
from covanalyze.languages.python.program.class_bodies import ClassBody
from covanalyze.languages.python.program.data_model import AddedMember, DataModel
from covanalyze.languages.python.program.modules import program_of
from covanalyze.languages.python.program.routines import Closure, Routine
from covanalyze.languages.python.program.values import DeclaredVariable, Readable
from covanalyze.languages.python.source.project import Module, module_of, per_module
from covanalyze.languages.python.syntax.scopes import Definition, parent, scope_of
from covanalyze.symbolic.values import Unmodelled, Value

# Assigning one of these changes an object's class, or all its fields at once.
SWAPPABLE = ("__class__", "__dict__")


class ClassMember(NamedTuple):
    """What a class body binds to a name. `kind` is "data" unless a `def` made it."""

    kind: str
    meaning: "names.Meaning"
    owner: "UserClass"
    setter: "names.Meaning" = None


class FromOutside(Unmodelled):
    """Looking up `name` in `cls` came to `base`, a class from outside that may have it."""

    def __init__(self, cls: "UserClass", name: str, base: str) -> None:
        super().__init__(f"{cls.name}.{name}, which may be inherited from outside")
        self.cls, self.name, self.base = cls, name, base


class UserClass(ClassBody, Analyzed):
    """A `class` statement, or a call of `namedtuple` or `TypedDict`."""

    def __init__(self, node: Any, name: str) -> None:
        super().__init__(node, name)
        self.name = ".".join([*functions.enclosing_classes(scope_of(node)), name])
        self.value = ClassValue(self)
        self._data_models = program_of(self.module).generated.data_models
        self._found: dict[str, ClassMember | None] = {}
        self._field_types: dict[str, Type] = {}
        # Later rooms work these out on first use: `semantics/data_objects.py` and
        # `inputs/receivers.py`, in that order.
        self.tuple_constructor: Routine | None = None
        self.receiver_types: dict[str, Type] = {}

    @cached_property
    def _bases(self) -> list["UserClass | str"]:
        """A base that is not the user's is its dotted name, or "?"."""
        self._bases = ["?"]  # the answer for a class that inherits from itself
        found: list[UserClass | str] = [TYPED_DICT] * data_classes.is_typed_dict_call(self.node)
        for base in self.node.bases if self.is_statement else ():
            base = base.value if isinstance(base, ast.Subscript) else base
            value = names.settled(base)
            if isinstance(value, ClassValue):
                found.append(value.cls)
            elif data_classes.is_named_tuple_call(base):
                found.append(UserClass(base, self.simple_name))
            elif made := self._data_models.base(base):
                found.append(made if isinstance(made, str) else as_user_class(made))
            else:
                known = library.dotted_name(value) if isinstance(value, Value) else None
                found.append(known or names.dotted(base) or "?")
        return found

    @cached_property
    def order(self) -> list["UserClass | str"]:
        """The method resolution order."""
        self.order = [self, "?"]  # the answer for a class that inherits from itself
        lines: list[list[UserClass | str]] = [
            base.order if isinstance(base, UserClass) else [base] for base in self._bases
        ]
        merged = linearize([*lines, self._bases])
        if merged is None:
            return [self, "?"]
        # A metaclass or a decorator counts as a last base, since it may add anything.
        metaclass = self.keywords.get("metaclass")
        applied = [each for each in self.decorators if not data_classes.is_plain_decorator(each)]
        applied += [metaclass] if metaclass and names.dotted(metaclass) != "abc.ABCMeta" else []
        last = dict.fromkeys(self._data_models.applied_by(each) or "?" for each in applied)
        return [self, *(each for each in merged if each == "?" or each not in last), *last]

    @cached_property
    def data_model(self) -> DataModel | None:
        """What pydantic, attrs, an ORM or the like makes of it."""
        plain = all(base in EMPTY_BASES for base in self.outside_bases)
        return None if plain and len(self.lineage) == 1 else self._data_models.of(self)

    @cached_property
    def lineage(self) -> list["UserClass"]:
        """The user's classes that it is or extends, in resolution order."""
        return [each for each in self.order if isinstance(each, UserClass)]

    @property
    def lasting_name(self) -> str:
        return f"{self.module.name}.{self.name}"

    @property
    def callable_names(self) -> Set[str]:
        public = (it for each in self.lineage for it in each.variables if not it.startswith("_"))
        return {*(each.simple_name for each in self.lineage), *public}

    @cached_property
    def outside_bases(self) -> list[str]:
        """The dotted names of its other bases. "?" stands for one that may do anything."""
        return [each for each in self.order if isinstance(each, str)]

    def decorator(self, name: str) -> ast.expr | None:
        return next((it for it in self.decorators if functions.decorator_name(it) == name), None)

    @cached_property
    def exception_bases(self) -> list[type]:
        return [real for name in self.outside_bases if (real := library.exception_class(name))]

    @cached_property
    def is_enum(self) -> bool:
        return any(name in ENUM_BASES for name in self.outside_bases)

    @property
    def _extends_tuple(self) -> bool:
        by_call = any(data_classes.is_named_tuple_call(each.node) for each in self.lineage)
        return by_call or "typing.NamedTuple" in self.outside_bases

    @cached_property
    def is_tuple(self) -> bool:
        return self._extends_tuple and not self.is_enum

    @cached_property
    def is_plain(self) -> bool:
        """Whether no metaclass or decorator can have replaced what its body says."""
        return all(self._is_understood(base) or is_inert(base) for base in self.outside_bases)

    @cached_property
    def container(self) -> str | None:
        """The built-in collection that it extends. An instance holds one in its field `$value`."""
        return next((name for name in self.outside_bases if name in CONTAINERS), None)

    @cached_property
    def is_frozen(self) -> bool:
        return self.is_enum or any(data_classes.option(each, "frozen") for each in self.lineage)

    def _is_understood(self, base: str) -> bool:
        if base in EMPTY_BASES or base in CONTAINERS or library.exception_class(base):
            return True
        if self.data_model:
            return base in self.data_model.bases
        plain_enum = self.is_enum and not self._extends_tuple
        return plain_enum and (base in ENUM_BASES or base in ("int", "str", "float"))

    @cached_property
    def is_understood(self) -> bool:
        """Whether all that it inherits is known."""
        return all(map(self._is_understood, self.outside_bases))

    @cached_property
    def is_exact(self) -> bool:
        """Whether a proof may rely on the state and the class of its instances. A finalizer, or a
        store to `__class__` or `__dict__`, changes them in ways that are not modelled."""
        if not self.is_understood or self.data_model or self.method("__del__"):
            return False
        own = {each.attr for each in self.accesses() if not isinstance(each.ctx, ast.Load)}
        swaps = (it for name in SWAPPABLE for it in self.module.stores_to(name))
        return own.isdisjoint(SWAPPABLE) and all(each.target == "self" for each in swaps)

    @property
    def equals_no_literal(self) -> bool:
        has_own = any("__eq__" in each.variables for each in self.lineage)
        return self.is_understood and not (
            has_own or self.is_enum or self.container or self.is_tuple
        )

    @cached_property
    def is_forced_open(self) -> bool:
        """Whether code may get past a frozen class to a field, as `object.__setattr__` does."""
        return not self.is_enum and self.has_forced_store(self.fields)

    @cached_property
    def is_abstract(self) -> bool:
        if "typing.Protocol" in self._bases or (self.data_model and self.data_model.is_abstract):
            return True
        checked = "abc.ABC" in self.outside_bases or any(
            each.is_statement and each.node.keywords for each in self.lineage
        )
        methods = (self.method(name) for each in self.lineage for name in each.variables)
        return checked and any(each and each.is_abstract for each in methods)

    @cached_property
    def type(self) -> Type:
        if self.is_tuple:  # only inputs need the types of its items
            return Type("tuple", self.name, fixed=True, cls=self)
        return Type("enum" if self.is_enum else "object", self.name, cls=self)

    @cached_property
    def subclasses(self) -> list["UserClass"]:
        """Its subclasses in its own module."""
        found = (defined_by(node) for node in self.module.scope.all(ast.ClassDef))
        return [each for each in found if each and self in each.lineage[1:]]

    def _own(self, name: str) -> ClassMember | None:
        variable = self.variables.get(name)
        if variable is None or not variable.bindings or data_classes.is_only_a_field(self, name):
            return None
        if name in self.all_members:
            return ClassMember("data", self.all_members[name], self)
        defs = [
            functions.defined_by(each) for each in variable.bindings if isinstance(each, Definition)
        ]
        for_rows = [each for each in defs if not data_classes.is_sql_expression(each.node)]
        if for_rows and (for_rows != defs or defs[-1].kind in ("setter", "deleter")):
            defs = for_rows
            getter, setter = (
                [each for each in defs if each.kind == kind] for kind in ("property", "setter")
            )
            plain = getter and not any(each.wrappers for each in defs)
            if plain:
                return ClassMember(
                    "property", getter[-1].value, self, setter[-1].value if setter else None
                )
            return ClassMember("property", None, self)
        meaning = names.meaning(variable)
        if isinstance(variable.bindings[-1], Definition):
            return ClassMember(defs[-1].kind, meaning, self)
        return self._property_call(meaning) or ClassMember("data", meaning, self)

    def _generated(self, name: str) -> ClassMember | None:
        kind = data_classes.generated_method(self, name)
        if kind is None:
            return None
        method = program_of(self.module).generated.method(self, name, kind)
        return ClassMember("method", method.value, self)

    def _property_call(self, meaning: "names.Meaning") -> ClassMember | None:
        """`name = property(getter, setter)`, of functions that are defined by `def`."""
        if not isinstance(meaning, DeclaredVariable) or len(meaning.assignments) != 1:
            return None
        match parent(meaning.assignments[0]):
            case ast.Assign(value=ast.Call(factory, given, keywords)) as assign if (
                parent(assign) is self.node
                and names.dotted(factory) == "property"
                and self.is_plain
            ):
                parts = dict(zip(("fget", "fset"), given, strict=False))
                parts |= {each.arg or "fset": each.value for each in keywords}
                getter, setter = (names.static(parts.get(role)) for role in ("fget", "fset"))
                unset = "fset" not in parts or getattr(parts["fset"], "value", ...) is None
                if isinstance(getter, Closure) and (unset or isinstance(setter, Closure)):
                    return ClassMember("property", getter, self, setter)
        return None

    def lookup(self, name: str, after: "UserClass | None" = None) -> ClassMember | None:
        """None if no class of the user's has it. `FromOutside` if an unknown base might."""
        if after is None and name in self._found:
            return self._found[name]
        found = self._search(name, self.order[self.order.index(after) + 1 if after else 0 :])
        if found and found.kind == "data" and not self.is_plain:
            found = found if _is_definition(found.meaning) else found._replace(meaning=None)
        if after is None:
            self._found[name] = found
        return found

    def _search(self, name: str, order: Sequence["UserClass | str"]) -> ClassMember | None:
        model = self.data_model
        for each in order:
            added: AddedMember | None = None
            if isinstance(each, UserClass):
                in_force = not (model and model.takes_over(name))
                if in_force and (found := each._own(name) or each._generated(name)):
                    return found
                added = each.data_model.added_by_decorator(name) if each.data_model else None
            elif each in CONTAINERS and name != "__new__" and name in vars(getattr(builtins, each)):
                return None
            elif not self._is_understood(each):
                raise FromOutside(self, name, each)
            elif model and each in model.bases:
                added = model.added_by_base(name)
                if added is None and model.base_has(name):
                    raise FromOutside(self, name, each)
            if added:
                return ClassMember(added.kind, added.routine.value, self)
        if model and model.may_add(name):
            raise FromOutside(
                self, name, next(it for it in self.outside_bases if it in model.bases)
            )
        return None

    def method(self, name: str) -> "functions.Def | None":
        """The nearest `def` of that name, whatever its decorators."""
        for each in self.lineage:
            if variable := each.variables.get(name):
                defs = [node for node in variable.bindings if isinstance(node, Definition)]
                return functions.defined_by(defs[-1]) if defs else None
        return None

    def has_property(self, name: str) -> bool:
        """Whether the nearest binding of that name is a property, which outranks a field."""
        owner = next((each for each in self.lineage if name in each.variables), None)
        member = owner._own(name) if owner else None
        return member is not None and member.kind == "property"

    def static_member(self, name: str) -> "names.Meaning":
        """`Class.name`, where no descriptor gets in the way."""
        try:
            member = self.lookup(name)
        except Unmodelled:
            return None
        if member is None or member.kind not in ("data", "static", "method"):
            return None
        return member.meaning if _is_definition(member.meaning) else None

    @cached_property
    def all_members(self) -> Mapping[str, Readable]:
        """An enum's constants, aliases included."""
        return program_of(self.module).generated.enum_members(self) if self.is_enum else {}

    @cached_property
    def members(self) -> Mapping[str, Global]:
        first = {each: name for name, each in reversed([*self.all_members.items()])}
        return {name: each for name, each in self.all_members.items() if first[each] == name}

    @cached_property
    def _slots(self) -> set[str] | None:
        """None if its instances have a dictionary."""
        if self.exception_bases or any("__slots__" not in each.variables for each in self.lineage):
            return None
        listed = ((each, each.listed_slots) for each in self.lineage)
        found = {it for each, own in listed for it in (each.field_uses if own is None else own)}
        return None if "__dict__" in found else found

    def has_room_for(self, name: str) -> bool:
        """Whether `__slots__` lets an instance hold this attribute."""
        slots = self._slots
        return slots is None or name in (slots if self.is_understood else self.field_uses)

    def accesses(self) -> Iterator[ast.Attribute]:
        """Every `self.name` in its methods, inherited ones too."""
        for cls in reversed(self.lineage):
            for variable in cls.variables.values():
                for node in variable.bindings:
                    method = functions.defined_by(node) if isinstance(node, Definition) else None
                    if method and method.receiver and method.kind != "class":
                        uses = map(parent, method.scope.variables[method.receiver].uses)
                        yield from (each for each in uses if isinstance(each, ast.Attribute))

    @cached_property
    def declared_fields(self) -> Mapping[str, "data_classes.DeclaredField"]:
        """The fields that class bodies declare, inherited ones first."""
        if self.data_model:
            declared = self.data_model.annotations.items()
            return {name: data_classes.bare_field(annotation) for name, annotation in declared}
        found = [data_classes.own_fields(each) for each in reversed(self.lineage)]
        return {name: field for each in found for name, field in each.items()}

    @cached_property
    def field_uses(self) -> Mapping[str, list[ast.Attribute]]:
        """For each instance field, where its methods use it."""
        found: dict[str, list[ast.Attribute]] = {name: [] for name in self.declared_fields}
        for access in self.accesses():
            found.setdefault(access.attr, []).append(access)
        return {
            name: uses
            for name, uses in found.items()
            if not self.method(name)
            and name not in SWAPPABLE
            and (
                name in self.declared_fields
                or any(isinstance(each.ctx, ast.Store) for each in uses)
            )
        }

    def attribute_names(self) -> set[str]:
        """Of its fields, and of all that its own body and its bases' bodies bind."""
        return {*self.field_uses, *(name for each in self.lineage for name in each.variables)}

    def field_type(self, name: str) -> Type:
        if name not in self._field_types:
            self._field_types[name] = guess(NONE)  # the answer for a tuple that holds itself
            self._field_types[name] = program_of(self.module).types.of_field(self, name)
        return self._field_types[name]

    @cached_property
    def fields(self) -> Mapping[str, Field]:
        if self.is_enum or self.is_tuple:
            return {}
        guarded = self.is_frozen or self.method("__setattr__") is not None
        if model := self.data_model:
            settable = [name for name in self.field_uses if model.is_settable(name) and not guarded]
            return {name: Field(ANY, settable=False) for name in self.field_uses} | {
                name: Field(guess(*self.field_type(name).candidates)) for name in settable
            }
        return {
            name: Field(self.field_type(name), self.is_frozen, not guarded)
            for name in self.field_uses
        }

    @cached_property
    def factories(self) -> Sequence[Function]:
        return program_of(self.module).types.factories(self)

    @cached_property
    def stand_in(self) -> Type | None:
        return program_of(self.module).types.stand_in(self)


class ClassValue(Value):
    __slots__ = ("cls",)
    type = Type("code", "class")

    def __init__(self, cls: UserClass) -> None:
        self.cls = cls


class Super(Value):
    """What `super()` gives in a method of `after`."""

    __slots__ = ("after", "receiver")
    type = Type("code", "super()")

    def __init__(self, after: UserClass, receiver: Value) -> None:
        self.after = after
        self.receiver = receiver

    def parts(self) -> Iterable[Value]:
        return [self.receiver]


def _is_definition(meaning: "names.Meaning") -> bool:
    """Whether it is a function, a class or an enum's member, and not what some variable holds."""
    is_enum_member = isinstance(meaning, Readable) and not isinstance(meaning, DeclaredVariable)
    return is_enum_member or isinstance(meaning, Closure | ClassValue)


@per_module
def _classes(module: Module) -> dict[ast.AST, UserClass | None]:
    return {}


def defined_by(node: ast.AST) -> UserClass | None:
    """The class that a binding outside any function makes."""
    known = _classes(module_of(node))
    if node not in known:
        made, above = None, parent(node)
        if isinstance(node, ast.ClassDef):
            made = UserClass(node, node.name)
        elif (
            isinstance(node, ast.Name)
            and isinstance(above, ast.Assign)
            and data_classes.is_class_call(above.value)
        ):
            made = UserClass(above.value, node.id)
        known[node] = made
    return known[node]


def as_user_class(cls: Class) -> UserClass:
    assert isinstance(cls, UserClass)
    return cls


@per_module
def visible_in(module: Module) -> list[UserClass]:
    variables = module.scope.variables.values()
    meanings = (names.meaning(each) for each in variables if each.name.lstrip("_")[:1].isupper())
    return [each.cls for each in meanings if isinstance(each, ClassValue)]


def methods_named(name: str, module: Module) -> Iterator["functions.Def"]:
    """In the classes that the module defines or imports."""
    return (method for cls in visible_in(module) if (method := cls.method(name)))
