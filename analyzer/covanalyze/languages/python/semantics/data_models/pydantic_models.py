"""pydantic 2: `BaseModel`, its dataclasses, and SQLModel's classes."""

import ast
from collections.abc import Mapping, Sequence
from functools import cached_property, partial

from covanalyze.languages.python import library
from covanalyze.languages.python.library.exceptions import recovering
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.program.data_model import AddedMember
from covanalyze.languages.python.program.functions import Def, callees
from covanalyze.languages.python.program.routines import dict_of_names
from covanalyze.languages.python.semantics import calls, instances, objects
from covanalyze.languages.python.semantics.data_models import pydantic_declarations as declared
from covanalyze.languages.python.semantics.data_models.base import (
    OMITTED,
    Argument,
    Keywords,
    ModelField,
    given_or,
    hidden,
    hide,
    model_of,
    store,
)
from covanalyze.languages.python.semantics.data_models.declarations import (
    flag,
    keywords_of,
    name_in,
)
from covanalyze.languages.python.semantics.data_models.generated_classes import (
    GeneratedClass,
    equal_fields,
    some_hash,
)
from covanalyze.languages.python.semantics.data_models.limits import give_up, insist
from covanalyze.languages.python.semantics.data_models.pydantic_dumping import (
    dump,
    is_set,
    set_mark,
)
from covanalyze.languages.python.semantics.data_models.pydantic_fields import (
    Validated,
    accepted,
    refuse,
)
from covanalyze.languages.python.semantics.data_models.pydantic_validation import (
    INVALID,
    if_valid,
    refusing,
)
from covanalyze.languages.python.semantics.data_models.shapes import Shape
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Entry, Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import FALSE, NULL, TRUE, Ref, Unmodelled, Value, options

_OLDER_METHODS = words(
    "construct copy from_orm json parse_file parse_obj parse_raw schema schema_json "
    "update_forward_refs validate"
)
_SPECIAL_METHODS = words(
    "__class_getitem__ __copy__ __deepcopy__ __delattr__ __getstate__ __iter__ __replace__ "
    "__repr__ __setattr__ __str__"
)


class Model(Validated):
    bases = ("pydantic.BaseModel", "pydantic.main.BaseModel", "sqlmodel.SQLModel")
    dumps = True

    def read_fields(self) -> Mapping[str, ModelField]:
        own = (it for each in reversed(self.cls.lineage) for it in declared.annotated_names(each))
        return {each[0]: declared.declared_field(*each) for each in own}

    @cached_property
    def private(self) -> Mapping[str, ModelField]:
        own = (declared.private_attributes(each) for each in reversed(self.cls.lineage))
        return {it.name: it for each in own for it in each}

    @property
    def is_abstract(self) -> bool:
        methods = (self.cls.method(name) for each in self.cls.lineage for name in each.variables)
        return any(each and each.has_decorator("abc.abstractmethod") for each in methods)

    def takes_over(self, name: str) -> bool:
        return name in self.fields or name in self.private or name == "model_config"

    def _check(self) -> None:
        hooks = ("__get_pydantic_core_schema__", "__setattr__", "__getattr__")
        if self.config.get("table") or any(map(self.cls.method, hooks)):
            raise Unmodelled(f"{self.cls.name}()")

    def arguments(self) -> Sequence[Argument]:
        self._check()
        self.validators_of("", "before")  # raises if one is not modelled
        return [
            Argument(name, self.keys[name][-1], self.shapes[name], not self.has_known_default(each))
            for name, each in self.fields.items()
        ]

    def validated_later(self, method: Def) -> Sequence[str]:
        if not self.is_whole_validator(method) and method.simple_name != "model_post_init":
            return ()
        is_guarded = self.config.get("frozen") or self.config.get("validate_assignment")
        # An assignment marks its field as set, which a row's given does not.
        code = " ".join(ast.unparse(each.node) for each in callees(method))
        minds_set = "fields_set" in code or "exclude_unset" in code
        if is_guarded or minds_set:
            return ()
        free = (name for name, each in self.fields.items() if "frozen" not in each.options)
        return [*filter(self.is_unchecked, free)]

    # Making an instance

    def _fill(self, m: Machine, instance: Ref, given: Keywords, values: Keywords) -> Value:
        for name, value in values.items():
            store(m, instance, name, value)
            absent = (on for on, each in options(given.get(name, OMITTED)) if each is OMITTED)
            hide(
                m, instance, set_mark(name), library.kinds.boolean(terms.not_(terms.any_of(absent)))
            )
        for name, each in self.private.items():
            if each.has_default:
                store(m, instance, name, self.default(m, each))

        def post_init() -> Value:
            calls.call_method(m, instance, "model_post_init", [NULL], {})
            return instance

        made = refusing(m, post_init) if self.cls.method("model_post_init") else instance
        return if_valid(m, made, partial(self.validate_whole, m))

    def _from_keys(self, m: Machine, instance: Ref, data: Keywords) -> Value:
        self._check()
        found = {name: [key for key in keys if key in data] for name, keys in self.keys.items()}
        has_extra = bool(data.keys() - {keys[0] for keys in found.values() if keys})
        extra = self.config.get("extra", "ignore") if has_extra else "ignore"
        insist(m, extra in ("forbid", "ignore"), "an extra field")
        given = {name: data[keys[0]] for name, keys in found.items() if keys}
        then = partial(self._fill, m, instance, given)
        return self.validate_fields(m, given, then if extra == "ignore" else lambda _: INVALID)

    def _from_attributes(self, m: Machine, instance: Ref, source: Value) -> Value:
        def read(key: str) -> Value:
            get = partial(objects.get_attribute, m, source, key)
            held = recovering(
                m, lambda: recovering(m, get, AttributeError, OMITTED), Exception, INVALID
            )
            return m.split(held, lambda one: give_up(m, f".{key}") if one is INVALID else one)

        self._check()
        given = {}
        for name, (first, *others) in self.keys.items():
            given[name] = read(first)
            for key in others:
                given[name] = given_or(m, given[name], partial(read, key))
        return self.validate_fields(m, given, partial(self._fill, m, instance, given))

    def _from_data(self, m: Machine, instance: Ref, by_attributes: bool, data: Value) -> Value:
        if library.kinds.class_of(data) is dict:
            return self._from_keys(m, instance, library.spread_keywords(m, data))
        if library.kinds.class_of(data) in (type(None), bool, int, float):
            return INVALID
        is_object = isinstance(data, Ref) and data.type.cls and model_of(data) is not self
        if not (by_attributes and is_object) or getattr(data.type.cls, "container", None):
            give_up(m, f"a {self.cls.name} from a {data.type.name}")
        return self._from_attributes(m, instance, data)

    def _validated(
        self, m: Machine, instance: Ref, data: Value, by_attributes: bool = False
    ) -> Value:
        for each in self.validators_of("", "before"):
            data = if_valid(m, data, partial(self.run, m, each, "", {}))
        fill = partial(self._from_data, m, instance, by_attributes)
        return if_valid(m, data, lambda valid: m.split(valid, fill))

    def _initialize(
        self, m: Machine, instance: Ref, args: Sequence[Value], data: Keywords
    ) -> Value:
        if args:
            m.fail("TypeError")
        accepted(m, self._validated(m, instance, dict_of_names(m, data)))
        return NULL

    def from_value(self, m: Machine, value: Value, by_attributes: bool = False) -> Value:
        cls = instances.class_of(value)
        if cls and self.cls in cls.lineage:  # only the validators of the whole run again
            return self.validate_whole(m, value)
        is_custom = self.cls.method("__init__") or self.cls.method("__new__") or self.is_abstract
        insist(m, not is_custom and not self.config.get("strict"), f"{self.cls.name}()")
        by_attributes |= bool(self.config.get("from_attributes"))
        by_attributes |= "sqlmodel.SQLModel" in self.cls.outside_bases
        return self._validated(m, instances.allocate(m, self.cls), value, by_attributes)

    def _model_validate(
        self, m: Machine, cls: Value, args: Sequence[Value], named: Keywords
    ) -> Value:
        is_plain = len(args) == 1 and named.keys() <= {"from_attributes"}
        insist(
            m, is_plain and isinstance(cls, ClassValue) and cls.cls is self.cls, "model_validate()"
        )
        insist(m, named.get("from_attributes", TRUE) is TRUE, "model_validate()")
        return accepted(m, m.split(args[0], lambda one: self.from_value(m, one, bool(named))))

    # Using one

    def _copy(self, m: Machine, instance: Ref, args: Sequence[Value], named: Keywords) -> Value:
        insist(m, not args and named.keys() <= {"update"}, "model_copy()")
        made = m.allocate(instance.type, m.read(instance, Fields))
        m.write(hidden(m, made), m.read(hidden(m, instance), Fields))

        def update(name: str, value: Value) -> None:
            insist(m, name in self.fields, "model_copy()")
            self._put(m, made, name, value)

        changes = named.get("update", NULL)
        if changes is not NULL:
            if not isinstance(changes, Ref) or library.kinds.class_of(changes) is not dict:
                give_up(m, "model_copy()")
            for present, key, value in m.read(changes, Entries).entries:
                m.branch(present, partial(update, library.kinds.fixed(key, str), value))
        return made

    def _put(self, m: Machine, instance: Ref, name: str, value: Value) -> None:
        store(m, instance, name, value)
        hide(m, instance, set_mark(name), TRUE)

    def _equals(self, m: Machine, a: Value, args: Sequence[Value], _: object) -> Value:
        def one(b: Value) -> Value:
            if model_of(b) is not self and isinstance(model_of(b), Model):
                return FALSE
            return equal_fields(m, "==", a, b, [*self.private, *self.fields])

        return m.split(args[0], one)

    def _hash(self, m: Machine, instance: Value, *_: object) -> Value:
        if not self.config.get("frozen"):
            m.fail("TypeError")
        for name in self.fields:
            library.keys.check_hashable(m, objects.get_attribute(m, instance, name))
        return some_hash(m, instance)

    def added_by_base(self, name: str) -> AddedMember | None:
        methods = {
            "__eq__": self._equals,
            "__hash__": self._hash,
            "__init__": self._initialize,
            "dict": dump,
            "model_copy": self._copy,
            "model_dump": dump,
            "model_post_init": lambda *_: NULL,
        }
        if name in methods:
            return self.member(name, methods[name])  # type: ignore[arg-type]
        if name == "model_validate":
            return self.member(name, self._model_validate, "class")
        return self.unmodelled(name) if name in _SPECIAL_METHODS else None

    def base_has(self, name: str) -> bool:
        is_own = name.startswith(("model_", "sqlmodel_")) or name in _OLDER_METHODS
        return is_own and name not in self.fields

    def read(self, m: Machine, instance: Ref, name: str) -> Value:
        if name == "model_fields_set":
            keys = [
                Entry(is_set(m, instance, it), library.constant(it), NULL) for it in self.fields
            ]
            return m.allocate(library.SET, Entries(keys))
        return (
            m.field(hidden(m, instance), name)
            if name in self.private
            else super().read(m, instance, name)
        )

    def is_settable(self, name: str) -> bool:
        return name in self.private

    def set(self, m: Machine, instance: Ref, name: str, new: Value, forced: bool) -> bool:
        each = self.fields.get(name)
        if name in self.private or (each and forced):
            store(m, instance, name, new)
            return True
        if each is None:
            is_plain = self.cls.has_property(name) and not self.config.get("frozen")
            insist(m, is_plain, f"an assignment to .{name}")
            return False
        if flag(each.options.get("frozen")) or self.config.get("frozen"):
            refuse(m)
        if not self.config.get("validate_assignment"):
            self._put(m, instance, name, new)
            return True
        is_simple = not self.validators_of("", "before") and not any(
            it.extra for it in self.validators
        )
        insist(m, is_simple, f"an assignment to .{name}")
        self._put(m, instance, name, accepted(m, self.validate_field(m, name, {}, new)))
        accepted(m, self.validate_whole(m, instance))
        return True


class PydanticDataclass(Validated, GeneratedClass):
    bases = ("pydantic.dataclasses.dataclass",)

    def __init__(self, cls: UserClass) -> None:
        own = (each for each in cls.decorators if name_in("pydantic", each) == "dataclass")
        super().__init__(cls, next(map(keywords_of, own), None))

    def own_fields(self) -> Sequence[ModelField]:
        return [declared.declared_field(*each) for each in declared.annotated_names(self.cls)]

    def check(self) -> None:
        super().check()
        aliased = any(keys != [name] for name, keys in self.keys.items())
        unusual = any(declared.private_attributes(self.cls)) or self.validators_of("", "before")
        if (
            aliased
            or unusual
            or self.cls.method("__init__")
            or not all(map(self.is_taken, self.fields.values()))
        ):
            raise Unmodelled(f"{self.cls.name}()")

    def shape(self, each: ModelField) -> Shape:
        return self.shapes[each.name]

    def refuse_arguments(self, m: Machine) -> None:
        give_up(m, f"{self.cls.name}()")

    def initialize(
        self, m: Machine, instance: Ref, args: Sequence[Value], named: Keywords
    ) -> Value:
        def post_init() -> Value:
            if self.cls.method(self.post_init):
                calls.call_method(m, instance, self.post_init, (), {})
            return instance

        def fill(values: Keywords) -> Value:
            for name, value in values.items():
                store(m, instance, name, value)
            return if_valid(m, refusing(m, post_init), partial(self.validate_whole, m))

        accepted(m, self.validate_fields(m, self.bind(m, args, named), fill))
        return NULL

    def from_value(self, m: Machine, value: Value) -> Value | None:
        insist(m, not self.validators_of("", "after"), f"validating a {self.cls.name}")
        return None

    @property
    def is_rebuilt_by_its_fields(self) -> bool:
        return False

    def set(self, m: Machine, instance: Ref, name: str, new: Value, forced: bool) -> bool:
        guarded = self.config.get("validate_assignment") or self.config.get("frozen")
        insist(m, forced or not guarded, f"an assignment to .{name}")
        return super().set(m, instance, name, new, forced)
