"""Django's models. `Model(**fields)` needs no database."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from covanalyze.languages.python import library
from covanalyze.languages.python.library.kinds import MISSING
from covanalyze.languages.python.program import enum_classes, names
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.program.data_model import AddedMember
from covanalyze.languages.python.program.names import definition
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.semantics import calls, objects
from covanalyze.languages.python.semantics.data_models import shapes
from covanalyze.languages.python.semantics.data_models.base import (
    OMITTED,
    Argument,
    Keywords,
    ModelField,
    given_or,
    hidden,
    hide,
    is_varying,
    model_of,
    model_of_class,
    namespace,
    store,
)
from covanalyze.languages.python.semantics.data_models.declarations import (
    arguments_of,
    constant,
    flag,
    keywords_of,
    mentions,
    name_in,
)
from covanalyze.languages.python.semantics.data_models.generated_classes import some_hash
from covanalyze.languages.python.semantics.data_models.limits import give_up, holds, insist
from covanalyze.languages.python.semantics.data_models.orm import OrmModel
from covanalyze.languages.python.semantics.data_models.shapes import Shape, instance
from covanalyze.languages.python.semantics.enum_members import EnumMember
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import FALSE, NULL, TRUE, UNBOUND, Ref, Unmodelled, Value

_KEY = instance("int", ge=1)
_TEXTS = ("CharField", "EmailField", "FilePathField", "SlugField", "TextField", "URLField")
_SHAPES = {
    **dict.fromkeys(_TEXTS, instance("str")),
    **{f"{size}AutoField": _KEY for size in ("", "Big", "Small")},
    **{f"{size}IntegerField": instance("int") for size in ("", "Big", "Small")},
    **{f"Positive{size}IntegerField": instance("int", ge=0) for size in ("", "Big", "Small")},
    "BooleanField": instance("bool"),
    "DateField": instance(shapes.DATE),
    "DateTimeField": instance(shapes.DATETIME, zoned=True),
    "DecimalField": instance(shapes.DECIMAL),
    "DurationField": instance("datetime.timedelta"),
    "FloatField": instance("float"),
    "GenericIPAddressField": shapes.one_of([library.constant("192.0.2.1")]),
    "JSONField": shapes.JSON,
    "TimeField": instance("datetime.time"),
    "UUIDField": instance("uuid.UUID"),
}
_LONGEST_CHAIN = 2
_RELATIONS = ("ForeignKey", "OneToOneField")
_VALIDATORS = {"MinValueValidator": "ge", "MaxValueValidator": "le"}
_METHODS = words(
    "adelete arefresh_from_db asave check clean clean_fields delete from_db full_clean "
    "get_constraints get_deferred_fields refresh_from_db save save_base serializable_value "
    "validate_constraints validate_unique"
)
_SPECIAL_METHODS = ("__copy__", "__getstate__", "__reduce__", "__repr__")


@dataclass(eq=False)
class _Field(ModelField):
    """`kind` is the name of its class. A relation leads `to` a model, and `owner` declares it.
    Its column, such as `author_id`, is a field too, which names that `relation`."""

    kind: str = ""
    to: ast.expr | None = None
    owner: UserClass | None = None
    relation: str = ""

    @property
    def is_null(self) -> bool:
        return flag(self.options.get("null"))


def _meta(cls: UserClass, option: str) -> bool:
    inner = names.meaning(cls.variables["Meta"]) if "Meta" in cls.variables else None
    return isinstance(inner, ClassValue) and constant(inner.cls.assigned(option)) is True


def _pairs(node: ast.expr) -> Any:
    """What `choices=` holds, with `MISSING` for each part that is not known."""
    is_listing = isinstance(node, ast.Attribute) and node.attr == "choices"
    cls = names.class_named(getattr(node, "value", None) if is_listing else node)
    if cls and enum_classes.has_labels(cls):
        members = (each for each in cls.members.values() if isinstance(each, EnumMember))
        return [(_value_of(each), each.display or MISSING) for each in members]
    if isinstance(node, ast.Dict):
        return [*zip(map(constant, node.keys), map(constant, node.values), strict=True)]
    if isinstance(node, ast.List | ast.Tuple):
        return [_pairs(each) if hasattr(each, "elts") else constant(each) for each in node.elts]
    found = constant(node)
    return [*found.items()] if isinstance(found, dict) else found


def _value_of(member: EnumMember) -> Any:
    return member.literal if type(member.literal) in (str, int) else constant(member.node)


def _choices(field: ModelField) -> dict[Any, Any]:
    """The label of each value, or `MISSING` if it may be translated. Empty if not all are known."""
    node = field.options.get("choices")
    pairs = _pairs(definition(node)) if node else None
    found = {}
    for each in pairs if isinstance(pairs, list | tuple) else ():
        match each:
            case (str() | int() as value, label) if label is MISSING or isinstance(label, str):
                found[value] = label
            case _:  # a group of choices, say
                return {}
    return found


class Model(OrmModel):
    bases = ("django.db.models.Model", "django.db.models.base.Model")

    @cached_property
    def own_fields(self) -> Mapping[str, _Field]:
        found: dict[str, _Field] = {}
        for name, (owner, _, value) in self.declarations.items():
            kind, options, placed = (
                name_in("django", value),
                keywords_of(value),
                arguments_of(value),
            )
            is_known = not options.keys() & {"**", "db_default", "to_field", "parent_link"}
            is_known &= isinstance(value, ast.Call) and self._declares_fields(owner)
            if kind in _RELATIONS and is_known:
                to = options.get("to") or next(iter(placed), None)
                found[name] = _Field(name, None, None, None, options, kind, to, owner)
                default, column = options.get("default"), f"{name}_id"
                found[column] = _Field(column, None, default, None, options, "", to, owner, name)
            elif kind in _SHAPES and is_known and len(placed) < 2:
                found[name] = _Field(name, None, options.get("default"), None, options, kind)
        keyed = any("primary_key" in keywords_of(value) for *_, value in self.declarations.values())
        return found if keyed or "id" in found else {"id": _Field("id", kind="AutoField"), **found}

    def _declares_fields(self, owner: UserClass) -> bool:
        """A field in a mixin that is no model stays an ordinary attribute."""
        return owner.data_model is not None

    def read_fields(self) -> Mapping[str, ModelField]:
        return self.own_fields

    @property
    def is_abstract(self) -> bool:
        return _meta(self.cls, "abstract")

    @cached_property
    def _tables(self) -> list[UserClass]:
        """The classes among its lineage that have a table."""
        models = (each for each in self.cls.lineage if each.data_model)
        return [each for each in models if not (_meta(each, "abstract") or _meta(each, "proxy"))]

    @cached_property
    def primary_key(self) -> str:
        keys = [name for name, each in self.own_fields.items() if "primary_key" in each.options]
        keyed = any("primary_key" in keywords_of(value) for *_, value in self.declarations.values())
        is_odd = keys and not flag(self.own_fields[keys[-1]].options["primary_key"])
        if len(self._tables) != 1 or (keyed and not keys) or is_odd or "pk" in self.declarations:
            raise Unmodelled(f"the primary key of {self.cls.name}")
        return keys[-1] if keys else "id"

    def _target(self, each: _Field) -> "Model | None":
        """The model that a relation leads to, if it is in sight."""
        cls, named = names.class_named(each.to), getattr(each.to, "value", None)
        if isinstance(named, str) and each.owner:
            found = names.global_meaning(each.owner.module, named) if "." not in named else None
            own = self.cls if _meta(each.owner, "abstract") else each.owner
            cls = own if named == "self" else found.cls if isinstance(found, ClassValue) else None
        model = model_of_class(cls) if cls else None
        return model if isinstance(model, Model) else None

    # What rows pass

    def _shape(self, each: _Field) -> Shape:
        if each.relation:
            return _KEY
        shape = _SHAPES[each.kind]
        if choices := _choices(each):
            return shapes.one_of([*map(library.constant, choices)])
        sizes = ("max_length",) if each.kind in _TEXTS else ("max_digits", "decimal_places")
        limits = {key: constant(each.options.get(key)) for key in sizes}
        for node in getattr(each.options.get("validators"), "elts", ()):
            if (key := _VALIDATORS.get(name_in("django", node))) and arguments_of(node):
                limits[key] = constant(arguments_of(node)[0])
        return shape.limited(
            {k: v for k, v in limits.items() if v is not None and v is not MISSING}
        )

    def _is_required(self, each: _Field) -> bool:
        if each.default:
            return not self.has_known_default(each)
        if each.kind in _TEXTS:
            return "choices" in each.options and not (
                each.is_null or flag(each.options.get("blank"))
            )
        if each.options.keys() & {"auto_now", "auto_now_add"}:
            return mentions(self.cls, each.name)
        return not (each.is_null or each.relation or each.kind.endswith("AutoField"))

    def _wants(self, each: _Field) -> "Model | None":
        """The target of a relation that cannot be empty, and that the model's own file uses."""
        is_used = each.kind in _RELATIONS and not each.is_null and mentions(self.cls, each.name)
        return self._target(each) if is_used else None

    def _needs(self, each: _Field) -> bool:
        """Whether rows always give the related instance. A long chain could not be built."""
        found = [*filter(None, [self._wants(each)])]
        is_wanted = bool(found)
        for _ in range(_LONGEST_CHAIN):
            found = [it for one in found for it in map(one._wants, one.own_fields.values()) if it]
        return is_wanted and not found

    def arguments(self) -> Sequence[Argument]:
        if self.is_abstract:
            raise Unmodelled(f"{self.cls.name}()")
        found = []
        for name, each in self.own_fields.items():
            target = self._target(each) if each.to else None
            if each.kind in _RELATIONS and target:
                found.append(
                    Argument(name, name, Shape("class", cls=target.cls), self._needs(each))
                )
            elif each.kind not in _RELATIONS and not target:
                found.append(Argument(name, name, self._shape(each), self._is_required(each)))
        return found

    # At run time

    def default(self, m: Machine, each: ModelField) -> Value:
        assert isinstance(each, _Field)
        if each.default is None:
            return library.constant("") if each.kind in _TEXTS and not each.is_null else NULL
        if is_varying(each.default):
            return super().default(m, ModelField(each.name, factory=each.default))
        value = self.value(m, each.default)
        is_named = isinstance(value, library.kinds.Named)
        insist(m, not library.kinds.is_opaque(value), f"the default of {each.name}")
        return (
            calls.call(m, value, (), {})
            if is_named or isinstance(value, Closure | ClassValue)
            else value
        )

    def _initialize(self, m: Machine, made: Ref, args: Sequence[Value], given: Keywords) -> Value:
        others = [key for key in given if key not in self.fields]
        is_plain = all(key == "pk" or self.cls.has_property(key) for key in others)
        signals = any(
            word in it.module.text for it in self.cls.lineage for word in ("pre_init", "post_init")
        )
        insist(m, is_plain and not args and not signals, f"{self.cls.name}()")

        hide(m, made, "_state", namespace(m, "ModelState", {"adding": TRUE}))

        def assign(name: str, value: Value) -> None:
            objects.set_attribute(m, made, name, value)

        def column(each: _Field, related: Value) -> None:
            if related is not OMITTED:
                assign(each.relation, related)
                return
            default = partial(self.default, m, each)
            assign(each.name, given_or(m, given.get(each.name, OMITTED), default))

        for each in self.own_fields.values():
            insist(m, each.relation not in given or each.name not in given, f"{self.cls.name}()")
            if each.kind not in _RELATIONS:
                m.split(given.get(each.relation, OMITTED), partial(column, each))
        for key in others:
            assign(key, given[key])
        return NULL

    def read(self, m: Machine, instance: Ref, name: str) -> Value:
        if name == "pk":
            return objects.get_attribute(m, instance, self.primary_key)
        if name == "_state":
            return m.field(hidden(m, instance), name)
        each = self.own_fields.get(name)
        held = super().read(m, instance, name)
        if each is None or each.kind not in _RELATIONS or not each.is_null:
            return held

        def unless_loaded(one: Value) -> Value:
            """With a key, only the database has the related instance."""
            if one is not UNBOUND:
                return one
            key = objects.get_attribute(m, instance, f"{name}_id")
            return m.branch(holds(m, "is", key, NULL), lambda: NULL, lambda: UNBOUND)

        return m.split(held, unless_loaded)

    def _relate(self, m: Machine, instance: Ref, each: _Field, related: Value) -> None:
        model, target = model_of(related), self._target(each)
        key: Value = NULL
        if related is not NULL:
            named = str(getattr(each.to, "value", "")).rpartition(".")[2]
            if not isinstance(model, Model) or not (
                target.cls in model.cls.lineage if target else model.cls.name == named
            ):
                give_up(m, f"an assignment to .{each.name}")
            key = objects.get_attribute(m, related, model.primary_key)
        store(m, instance, f"{each.name}_id", key)
        if related is NULL:
            hide(m, instance, each.name, UNBOUND)
        else:
            m.set_field(instance, each.name, related)

    def set(self, m: Machine, instance: Ref, name: str, new: Value, forced: bool) -> bool:
        name = self.primary_key if name == "pk" else name
        insist(m, name not in self.left_outside, f"an assignment to .{name}")
        each = self.own_fields.get(name)
        if each and each.kind in _RELATIONS:
            m.split(new, partial(self._relate, m, instance, each))
        elif each and each.relation:  # another key drops the related instance
            is_kept = m.split(
                m.field(instance, name),
                lambda old: (
                    FALSE if old is UNBOUND else library.kinds.boolean(holds(m, "==", old, new))
                ),
            )
            m.branch(
                library.kinds.term_of(is_kept),
                lambda: None,
                lambda: hide(m, instance, each.relation, UNBOUND),
            )
            store(m, instance, name, new)
        elif each:
            store(m, instance, name, new)
        return each is not None

    def _equals(self, m: Machine, a: Value, args: Sequence[Value], _: object) -> Value:
        def one(b: Value) -> Value:
            other = model_of(b)
            is_unseen = library.kinds.is_opaque(b) or not getattr(b.type.cls, "is_understood", True)
            insist(m, not is_unseen and b.type.kind != "mock", f"comparing a {self.cls.name}")
            if not isinstance(other, Model):
                return library.kinds.NOT_IMPLEMENTED
            if other._tables != self._tables:
                return FALSE
            own, theirs = (objects.get_attribute(m, each, "pk") for each in (a, b))
            same = partial(library.constant, a is b)
            return m.branch(
                holds(m, "is", own, NULL), same, partial(library.comparison("=="), m, own, theirs)
            )

        return m.split(args[0], one)

    def _hash(self, m: Machine, instance: Value, *_: object) -> Value:
        unsaved = holds(m, "is", objects.get_attribute(m, instance, "pk"), NULL)
        m.raise_if(self.cls.method("__eq__") is not None or unsaved, "TypeError")
        return some_hash(m, instance)

    def _text(self, m: Machine, instance: Value, *_: object) -> Value:
        key = library.format_value(m, objects.get_attribute(m, instance, "pk"), "s", None)
        start = library.constant(f"{self.cls.simple_name} object (")
        return library.join_text(m, start, key, library.constant(")"))

    def _display(
        self, name: str, labels: Mapping[Any, str], m: Machine, instance: Value, *_: object
    ) -> Value:
        value = objects.get_attribute(m, instance, name)
        pairs = (library.constant(it) for pair in labels.items() for it in pair)
        return library.call_method(m, library.new_dict(m, *pairs), "get", [value, value], {})

    def added_by_base(self, name: str) -> AddedMember | None:
        methods = {
            "__init__": self._initialize,
            "__eq__": self._equals,
            "__hash__": self._hash,
            "__str__": self._text,
        }
        if name in methods:
            return self.member(name, methods[name])  # type: ignore[arg-type]
        shown = self.own_fields.get(name.removeprefix("get_").removesuffix("_display"))
        if shown and name == f"get_{shown.name}_display":
            labels = _choices(shown)
            if labels and MISSING not in labels.values():
                return self.member(name, partial(self._display, shown.name, labels))
        return self.unmodelled(name) if name in _SPECIAL_METHODS else None

    def base_has(self, name: str) -> bool:
        return name in _METHODS
