"""SQLAlchemy's declarative classes, also under Flask-SQLAlchemy.

An instance that no session holds needs no database. A column that was not set reads None, since
defaults apply only at a flush.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from covanalyze.languages.python import library
from covanalyze.languages.python.library.kinds import MISSING
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.data_model import AddedMember
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.names import definition
from covanalyze.languages.python.semantics import calls, objects
from covanalyze.languages.python.semantics.data_models import mappers, shapes
from covanalyze.languages.python.semantics.data_models.base import (
    OMITTED,
    Argument,
    Keywords,
    ModelField,
    model_of_class,
    store,
)
from covanalyze.languages.python.semantics.data_models.declarations import (
    arguments_of,
    constant,
    decorated,
    flag,
    generic_name,
    keywords_of,
    mentions,
    name_in,
    unquoted,
)
from covanalyze.languages.python.semantics.data_models.generated_classes import GeneratedClass
from covanalyze.languages.python.semantics.data_models.limits import give_up, insist
from covanalyze.languages.python.semantics.data_models.relationships import Relationship
from covanalyze.languages.python.semantics.data_models.shapes import Shape, instance
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, UNBOUND, Ref, Unmodelled, Value

_AS_DATACLASS = "sqlalchemy.orm.MappedAsDataclass"
_COLUMNS = ("Column", "mapped_column")
_TYPES = {
    "biginteger bigint integer int smallinteger smallint": instance("int"),
    "boolean": instance("bool"),
    "char nchar nvarchar string text unicode unicodetext varchar": instance("str"),
    "date": instance(shapes.DATE),
    "datetime timestamp": instance(shapes.DATETIME),
    "decimal numeric": instance(shapes.DECIMAL),
    "double float real": instance("float"),
    "interval": instance("datetime.timedelta"),
    "json jsonb": shapes.JSON,
    "blob bytea largebinary": instance("bytes"),
    "time": instance("datetime.time"),
    "uuid": instance("uuid.UUID"),
}
_SHAPES = {name: shape for listed, shape in _TYPES.items() for name in listed.split()}
_PLAIN_RELATIONSHIP = words(
    "argument back_populates backref cascade default default_factory doc foreign_keys info init "
    "innerjoin lazy order_by overlaps passive_deletes passive_updates post_update primaryjoin "
    "remote_side repr secondary secondaryjoin uselist"
)
_PLAIN_LOADING = (None, True, False, "select", "selectin", "joined", "subquery", "immediate")
_LISTENER = re.compile(r"listen(s_for)?\([^)]*[\"'](append|init|remove|set)[\"']")


def _mapped(annotation: ast.expr | None) -> ast.expr | None:
    """The type in `Mapped[...]`."""
    inner = arguments_of(unquoted(annotation)) if annotation else []
    return inner[0] if inner and generic_name(annotation) == "Mapped" else None


def _shape_of_type(node: ast.expr) -> Shape | None:
    """Of a column type, such as `String(30)`. None if the node is something else."""
    name, given, named = name_in("sqlalchemy", node).lower(), arguments_of(node), keywords_of(node)
    if name == "enum" and given:
        cls, texts = names.class_named(given[0]), [*map(constant, given)]
        is_listed = all(isinstance(each, str) for each in texts)
        return (
            Shape("class", cls=cls)
            if cls
            else shapes.one_of([*map(library.constant, texts)])
            if is_listed
            else None
        )
    shape = _SHAPES.get(name)
    sizes = [*(constant(each) for each in given), None, None]
    if shape is None or MISSING in sizes:
        return shape
    if shape.name == "str":
        limits = {"max_length": constant(named.get("length"), sizes[0])}
    elif shape.name == shapes.DECIMAL and "asdecimal" in named:
        return shape if constant(named["asdecimal"]) is True else instance("float")
    elif shape.name == shapes.DECIMAL:
        limits = {"decimal_places": constant(named.get("scale"), sizes[1])}
    else:
        limits = {"zoned": constant(named.get("timezone"), sizes[0])}
    return shape.limited({key: it for key, it in limits.items() if isinstance(it, int)})


class _Column(ModelField):
    """`calls` are those of `mapped_column` or `Column`, in `Annotated[...]` and as its value."""

    calls: Sequence[ast.expr] = ()

    @property
    def placed(self) -> list[ast.expr]:
        return [definition(it) for each in self.calls for it in arguments_of(each)]

    @property
    def is_foreign_key(self) -> bool:
        return any(name_in("sqlalchemy", each) == "ForeignKey" for each in self.placed)


class Model(mappers.MappedClass, GeneratedClass):
    bases = (
        "sqlalchemy.orm.DeclarativeBase",
        "sqlalchemy.ext.asyncio.AsyncAttrs",
        _AS_DATACLASS,
    )

    def __init__(self, cls: UserClass) -> None:
        options = {k: v for each in cls.lineage[::-1] for k, v in keywords_of(each.node).items()}
        super().__init__(cls, options if _AS_DATACLASS in cls.outside_bases else None)

    def is_column(self, name: str) -> bool:
        return name in self.fields

    def read_fields(self) -> Mapping[str, ModelField]:
        found: dict[str, ModelField] = {}
        for name, (_, annotation, value) in self.declarations.items():
            kind, inner = name_in("sqlalchemy", value), _mapped(annotation)
            if kind == "deferred" and arguments_of(value):
                value = arguments_of(value)[0]
                kind = name_in("sqlalchemy", value)
            options = keywords_of(value)
            # Only a dataclass has defaults before a flush.
            default, factory = (
                options.get(key) if self.options is not None else None
                for key in ("default", "default_factory")
            )
            if kind == "relationship":
                is_plain = options.keys() <= {*_PLAIN_RELATIONSHIP}
                is_listed = generic_name(inner).lower() not in ("set", "dict") and (
                    inner or not annotation or "Mapped" not in generic_name(annotation)
                )
                if is_plain and is_listed and constant(options.get("lazy")) in _PLAIN_LOADING:
                    found[name] = ModelField(name, inner, default, factory, options)
            elif kind in _COLUMNS or (inner and value is None):
                notes = shapes.metadata(inner) if inner else []
                made = [each for each in (*notes, value) if name_in("sqlalchemy", each) in _COLUMNS]
                options = {key: node for each in made for key, node in keywords_of(each).items()}
                found[name] = column = _Column(name, inner, default, factory, options)
                column.calls = [*filter(None, made)]
        return found

    def unseen(self) -> Iterator[str]:
        yield from super().unseen()
        for method, decorator in decorated(self.cls):
            if "declared_attr" in ast.unparse(decorator):
                yield method.simple_name

    @cached_property
    def _validators(self) -> Mapping[str, Def]:
        found: dict[str, Def] = {}
        for method, decorator in decorated(self.cls):
            if name_in("sqlalchemy", decorator) == "validates":
                listed = [*map(constant, arguments_of(decorator))]
                if (
                    keywords_of(decorator)
                    or method.wrappers
                    or not all(isinstance(self.fields.get(it), _Column) for it in listed)
                ):
                    raise Unmodelled(f"the validator {method.name}")
                found |= dict.fromkeys(listed, method)
        return found

    @cached_property
    def _discriminator(self) -> Mapping[str, ast.expr]:
        """The column that tells subclasses apart, with the value that an instance starts with."""
        found: dict[object, ast.expr] = {}
        for each in reversed(self.cls.lineage):
            settings = each.assigned("__mapper_args__")
            found.pop("polymorphic_identity", None)
            if isinstance(settings, ast.Dict) and None not in settings.keys:
                found |= zip(map(constant, settings.keys), settings.values, strict=True)
            elif "__mapper_args__" in each.variables and "polymorphic" in each.module.text:
                raise Unmodelled(f"{each.name}.__mapper_args__")
        if (column := found.get("polymorphic_on")) is None:
            return {}
        name = column.id if isinstance(column, ast.Name) else constant(column)
        if (
            name not in self.fields
            or name in self._validators
            or self.options is not None
            or "polymorphic_identity" not in found
        ):
            raise Unmodelled(f"{self.cls.name}.__mapper_args__")
        return {name: found["polymorphic_identity"]}

    # Relationships

    def _points_to(self, other: "Model") -> bool:
        """Whether one of its columns is a foreign key to the other's table."""
        tables = {constant(each.assigned("__tablename__")) for each in other.cls.lineage}
        tables.add(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", other.cls.simple_name).lower())
        columns = (each for each in self.fields.values() if isinstance(each, _Column))
        keys = (
            it
            for each in columns
            for it in each.placed
            if name_in("sqlalchemy", it) == "ForeignKey"
        )
        return any(
            names.class_named(getattr(it, "value", None)) is other.cls
            or str(constant(it)).split(".")[-2:][0] in tables
            for key in keys
            for it in arguments_of(key)[:1]
        )

    def _is_list(self, each: ModelField, target: "Model") -> bool:
        if "uselist" in each.options:
            return flag(each.options["uselist"])
        if each.annotation:
            return generic_name(each.annotation).lower() == "list"
        if "secondary" in each.options or target is self:
            return "remote_side" not in each.options
        if self._points_to(target) == target._points_to(self):
            raise Unmodelled(f"the direction of {self.cls.name}.{each.name}")
        return target._points_to(self)

    @cached_property
    def relationships(self) -> Mapping[str, Relationship]:
        found = {}
        for name, cls in mappers.targets(self.cls, self.cls.module).items():
            each, target = self.fields.get(name), model_of_class(cls)
            if each is None:
                continue
            if not isinstance(target, Model):
                raise Unmodelled(f"{self.cls.name}.{name}")
            own = Relationship(name, cls, self._is_list(each, target))
            if back := constant(each.options.get("back_populates")):
                other = target.fields.get(back)
                if other is None or constant(other.options.get("back_populates")) != name:
                    found[name] = replace(own, is_modelled=False)
                    continue
                own = own.facing(Relationship(back, self.cls, target._is_list(other, self)))
            elif "backref" in each.options:
                node = each.options["backref"]
                is_single = constant(keywords_of(node).get("uselist")) is False
                is_list = not is_single and ("secondary" in each.options or not own.is_list)
                own = own.facing(
                    Relationship(f"other end of {name}", self.cls, is_list, is_declared=False)
                )
            found[name] = own
        return found

    # What rows pass

    def _column_shape(self, each: _Column) -> Shape:
        typed = [*each.placed, *filter(None, [each.options.get("type_")])]
        stored = next(filter(None, map(_shape_of_type, typed)), None)
        if each.annotation is None:
            return stored or (instance("int") if each.is_foreign_key else shapes.ANY)
        declared = shapes.ShapeReader(self.cls).read(each.annotation)
        kept = [it for it in declared.options if it.kind not in ("none", "unknown")]
        limited = [
            it.limited(stored.limits) if stored and stored.name == it.name else it for it in kept
        ]
        return shapes.either(limited) if limited else stored or shapes.ANY

    def _is_required(self, each: _Column) -> bool:
        """Whether rows fill it. Keys, and times that a flush fills in, they give only if used."""
        declared = each.annotation and shapes.ShapeReader(self.cls).read(each.annotation)
        is_key = flag(each.options.get("primary_key"))
        may_be_null = declared.is_optional if declared else not is_key
        if flag(each.options.get("nullable"), may_be_null):
            return False
        shape = self._column_shape(each)
        is_filled = each.options.keys() & {"default", "insert_default", "server_default"}
        if is_key and (is_filled or shape.name == "int"):
            return False
        is_detail = is_filled and shape.name in (shapes.DATETIME, "uuid.UUID")
        return mentions(self.cls, each.name) if is_detail or each.is_foreign_key else True

    @cached_property
    def _is_plainly_mapped(self) -> bool:
        """Raises `Unmodelled` for a validator or a relationship that keeps it from being so."""
        is_abstract = flag(self.cls.assigned("__abstract__")) or not self.fields
        listens = any(_LISTENER.search(each.module.text) for each in self.cls.lineage)
        if is_abstract or listens or self.bases[0] not in self.cls.outside_bases:
            return False
        if mappers.missing_modules(self.cls.module) is None:
            return False
        _ = self._validators, self._discriminator, self.relationships
        declared = self.declarations.items() if self.options is not None else ()
        annotated = (name for name, (_, it, _) in declared if it and generic_name(it) != "ClassVar")
        return all(name in self.fields for name in annotated)

    def check(self) -> None:
        if not self._is_plainly_mapped:
            raise Unmodelled(f"{self.cls.name}()")

    def arguments(self) -> Sequence[Argument]:
        self.check()
        found = []
        for name, each in self.fields.items():
            is_required = self.options is not None and not self.has_known_default(each)
            if name in self._discriminator or (
                self.options is not None and not self.is_taken(each)
            ):
                continue
            if isinstance(each, _Column):
                is_required |= self.options is None and self._is_required(each)
                found.append(Argument(name, name, self._column_shape(each), is_required))
            elif (link := self.relationships[name]).is_modelled or is_required:
                one = Shape("class", cls=link.target)
                shape = Shape("list", args=(one,)) if link.is_list else one
                opposite = link.opposite.name if link.opposite else ""
                found.append(Argument(name, name, shape, is_required, opposite))
        return found

    # At run time

    def fill(self, m: Machine, instance: Ref, given: Keywords) -> None:
        def assign(name: str, value: Value) -> None:
            each = self.fields.get(name)
            if value is OMITTED and each and each.has_default:
                value = self.default(m, each)
                # Versions differ in whether a plain default is assigned, and so validated.
                insist(m, name not in self._validators, f"the default of {name}")
                value = OMITTED if value is NULL else value
            if value is not OMITTED:
                objects.set_attribute(m, instance, name, value)

        for name in given if self.options is None else self.fields:
            m.split(given.get(name, OMITTED), partial(assign, name))

    def initialize(
        self, m: Machine, instance: Ref, args: Sequence[Value], named: Keywords
    ) -> Value:
        self.insist_on_imports(m)
        if self.options is not None:
            return super().initialize(m, instance, args, named)
        self.check()
        is_known = all(name in self.fields or self._is_plain_property(name) for name in named)
        insist(m, is_known and not args, f"{self.cls.name}()")
        self.fill(m, instance, named)
        return NULL

    def _is_plain_property(self, name: str) -> bool:
        """The constructor first reads each keyword off the class, which runs a hybrid's getter."""
        hybrids = (it for it, mark in decorated(self.cls) if name_in("sqlalchemy", mark))
        getter = next((each for each in hybrids if each.simple_name == name), None)
        is_simple = (
            getter is None
            or re.fullmatch(r"return \w+\.\w+", ast.unparse(getter.node.body)) is not None
        )
        return self.cls.has_property(name) and is_simple

    def is_keyword_only(self, each: ModelField) -> bool:
        return flag(each.options.get("kw_only"), self.option("kw_only"))

    def added_by_base(self, name: str) -> AddedMember | None:
        if name == "__init__":
            return self.member(name, self.initialize)
        return self.unmodelled(name) if name in ("__copy__", "__deepcopy__") else None

    @property
    def is_rebuilt_by_its_fields(self) -> bool:
        return False

    def read(self, m: Machine, instance: Ref, name: str) -> Value:
        if name not in self.fields:
            insist(m, not name.startswith("_sa_"), f".{name}")
            return UNBOUND
        self.check()
        if link := self.relationships.get(name):
            return link.read(m, instance)
        unset = self.value(m, self._discriminator[name]) if name in self._discriminator else NULL
        return m.split(super().read(m, instance, name), lambda it: unset if it is UNBOUND else it)

    def set(self, m: Machine, instance: Ref, name: str, new: Value, forced: bool) -> bool:
        self.check()
        if name in self.left_outside:
            give_up(m, f"an assignment to .{name}")
        if link := self.relationships.get(name):
            m.split(new, partial(link.assign, m, instance))
        elif name in self.fields:
            if validator := self._validators.get(name):
                new = calls.call(m, validator.value, [instance, library.constant(name), new], {})
            store(m, instance, name, new)
        return name in self.fields
