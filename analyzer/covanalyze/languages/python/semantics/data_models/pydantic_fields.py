"""Validating all the fields of a pydantic model or dataclass."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NoReturn

from covanalyze.languages.python import library
from covanalyze.languages.python.globals.contents import mutability
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.modules import program_of
from covanalyze.languages.python.program.outside_classes import outside_class
from covanalyze.languages.python.semantics import calls, foreign, stubs
from covanalyze.languages.python.semantics.data_models import pydantic_declarations as declared
from covanalyze.languages.python.semantics.data_models.base import (
    OMITTED,
    FrameworkModel,
    Keywords,
    ModelField,
    model_of_class,
    namespace,
)
from covanalyze.languages.python.semantics.data_models.declarations import constant, flag
from covanalyze.languages.python.semantics.data_models.limits import (
    give_up,
    insist,
    is_building_a_row,
)
from covanalyze.languages.python.semantics.data_models.pydantic_declarations import Validator
from covanalyze.languages.python.semantics.data_models.pydantic_validation import (
    INVALID,
    Validation,
    if_valid,
    is_invalid,
    refusing,
    valid_part,
)
from covanalyze.languages.python.semantics.data_models.shapes import Shape
from covanalyze.languages.python.source.project import module_of
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Entry, Fields
from covanalyze.symbolic.control import running
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import TRUE, Ref, Unmodelled, Value


def refuse(m: Machine) -> NoReturn:
    cls = outside_class(stubs.file_under_test(m), "pydantic.ValidationError")
    m.throw(m.allocate(cls.type, Fields({foreign.UNBUILT: TRUE})), implicit=False)


def accepted(m: Machine, value: Value) -> Value:
    """The value. Where it is `INVALID`, `ValidationError` is raised."""
    m.branch(is_invalid(value), lambda: refuse(m))
    return valid_part(value)


class Validated(FrameworkModel):
    validates = True
    # Whether it has `model_dump`.
    dumps = False

    @cached_property
    def config(self) -> Mapping[str, Any]:
        return declared.settings(self.cls)

    @cached_property
    def validators(self) -> Sequence[Validator]:
        return [*declared.validators(self.cls)]

    @cached_property
    def shapes(self) -> Mapping[str, Shape]:
        return {name: declared.shape_of(self.cls, each) for name, each in self.fields.items()}

    @cached_property
    def _validation(self) -> Validation:
        return Validation(self.config, self.call, _nested)

    def alias(self, each: ModelField, role: str = "validation_alias") -> str:
        node = each.options.get(role) or each.options.get("alias")
        if node is None:
            generator = self.config["alias_generator"]
            return declared.generated_alias(generator, each.name) if generator else each.name
        if not isinstance(alias := constant(node), str):
            raise Unmodelled(f"the alias of {each.name}")
        return alias

    @cached_property
    def keys(self) -> Mapping[str, Sequence[str]]:
        """For each field, the keywords that give it, in the order in which they are looked for."""
        by_name = self.config.get("populate_by_name") or self.config.get("validate_by_name")
        return {
            name: [*dict.fromkeys([self.alias(each), *[name] * bool(by_name)])]
            for name, each in self.fields.items()
        }

    def validators_of(self, name: str, mode: str) -> list[Validator]:
        """In the order in which they run. The name "" stands for the whole model."""
        found = [
            each
            for each in self.validators
            if each.mode == mode and ({name, "*"} & {*each.fields} if name else not each.fields)
        ]
        return found[::-1] if mode == "before" else found

    def default(self, m: Machine, each: ModelField) -> Value:
        """Each instance gets a copy of a mutable default."""
        value = super().default(m, each)
        if each.default is None or not mutability(value):
            return value
        fresh = program_of(module_of(each.default)).lowering.expression(each.default)
        value = running.evaluate(m, fresh)
        is_plain = library.kinds.class_of(value) in (list, dict, set)
        if isinstance(value, Ref) and value.shared and is_plain and mutability(value) == 1:
            return library.call_method(m, value, "copy", (), {})
        return value

    def run(
        self, m: Machine, validator: Validator, name: str, earlier: Keywords, value: Value
    ) -> Value:
        """`earlier` has the fields that were validated before the field `name`."""
        args = [self.cls.value, value] if validator.method.kind == "class" else [value]
        if validator.extra:
            entries = [
                Entry(terms.not_(is_invalid(held)), library.constant(key), valid_part(held))
                for key, held in earlier.items()
            ]
            data = m.allocate(library.DICT, Entries(entries))
            known = {"data": data, "field_name": library.constant(name)} if name else {}
            info = namespace(m, "ValidationInfo", {**known, "context": library.constant(None)})
            args.append(data if validator.extra == "values" else info)
        return refusing(m, lambda: calls.call(m, validator.method.value, args, {}))

    def validate_field(self, m: Machine, name: str, earlier: Keywords, value: Value) -> Value:
        for each in self.validators_of(name, "before"):
            value = if_valid(m, value, partial(self.run, m, each, name, earlier))
        value = if_valid(m, value, partial(self._validation.of, m, self.shapes[name]))
        for each in self.validators_of(name, "after"):
            value = if_valid(m, value, partial(self.run, m, each, name, earlier))
        return value

    def _field(self, m: Machine, each: ModelField, earlier: Keywords, given: Value) -> Value:
        if given is not OMITTED:
            return self.validate_field(m, each.name, earlier, given)
        if not each.has_default:  # version 1 gives an optional field the default None
            insist(m, not self.shapes[each.name].is_optional, f"leaving out {each.name}")
            return INVALID
        own = (it for mode in ("before", "after") for it in self.validators_of(each.name, mode))
        is_checked = any(it.always for it in own) or bool(self.config.get("validate_default"))
        value = self.default(m, each)
        if flag(each.options.get("validate_default"), is_checked):
            return self.validate_field(m, each.name, earlier, value)
        return value

    def validate_fields(
        self, m: Machine, given: Keywords, then: Callable[[Keywords], Value]
    ) -> Value:
        """`given` is by the fields' names. Gives `INVALID`, or `then` of the validated fields."""
        found: dict[str, Value] = {}
        for name, each in self.fields.items():
            value = m.split(given.get(name, OMITTED), partial(self._field, m, each, found))
            # While a row's arguments are built, it does not matter how that fails.
            found[name] = accepted(m, value) if is_building_a_row(m) else value
        return m.branch(
            terms.any_of(map(is_invalid, found.values())),
            lambda: INVALID,
            lambda: then({name: valid_part(value) for name, value in found.items()}),
        )

    def validate_whole(self, m: Machine, instance: Value) -> Value:
        def same(validator: Validator, _: Value) -> Value:
            result = self.run(m, validator, "", {}, instance)
            kept = m.split(
                result,
                lambda one: (
                    one if one in (instance, INVALID) else give_up(m, validator.method.name)
                ),
            )
            return kept

        result = instance
        for each in self.validators_of("", "after"):
            result = if_valid(m, result, partial(same, each))
        return result

    def is_unchecked(self, name: str) -> bool:
        """Whether every value of the field's type is valid."""
        shape = self.shapes[name]
        is_plain = all(
            each.kind in ("instance", "none", "class", "literal") for each in shape.options
        )
        hooks = self.validators_of(name, "before") + self.validators_of(name, "after")
        return is_plain and not (hooks or shape.before or shape.after)

    def is_whole_validator(self, method: Def) -> bool:
        return any(each.method is method for each in self.validators_of("", "after"))

    def from_value(self, m: Machine, value: Value) -> Value | None:
        """What a field of this type makes of the value. None if it only takes an instance."""
        return None


def _nested(m: Machine, cls: UserClass, value: Value) -> Value | None:
    model = model_of_class(cls)
    return model.from_value(m, value) if isinstance(model, Validated) else None
