"""The arguments of a stubbed or verified call, as Mockito matches them."""

from collections.abc import Sequence
from typing import NamedTuple

from covanalyze.ir.data import Datum, StubCall
from covanalyze.ir.types import ANY
from covanalyze.languages.java.emit.type_names import Blocked
from covanalyze.languages.java.emit.writer import SIMPLE, ScriptWriter
from covanalyze.languages.java.library import JdkClass, JdkMember
from covanalyze.languages.java.program import ir_types, overloads, types
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.signatures import Signature, same_parameters
from covanalyze.languages.java.program.types import StaticType

UNKNOWN = Datum(ANY)
# Besides `java.time` and `java.math`: the classes whose objects compare by value and never change.
_VALUES = ("Optional", "UUID", "URI", "Locale")


class Matcher(NamedTuple):
    """`value` stands for it where no argument of the call needs a matcher."""

    text: str
    value: str | None = None


def is_stable(datum: Datum) -> bool:
    """Whether it was at the call what it is at the end, when rows take their snapshots."""
    kind, cls = datum.type.kind, datum.type.cls
    if kind in (*SIMPLE, "input", "code"):
        return True
    if not (isinstance(cls, JdkClass) and datum.factory):
        return False
    is_value = cls.package in ("java.time", "java.math") or cls.name in _VALUES
    return is_value and all(it.type.kind != "input" and is_stable(it) for it in datum.items)


class Callee:
    """One method of a mock, or a static one, as a test names it. `holder` is the mock's type."""

    def __init__(self, out: ScriptWriter, holder: StaticType, called: Signature) -> None:
        self._out = out
        self._holder = holder
        self.called = called
        bindings = types.bindings_for(holder, called.owner)
        self._declared = [types.substitute(each, bindings).erased for each in called.parameters]

    def _is_overloaded(self, count: int) -> bool:
        others = sum(
            each.takes(count) for each in overloads.methods_of(self._holder, self.called.name)
        )
        return others > 1 or not (self._holder.cls and types.in_sight(self._holder.cls))

    def can_be_named(self, calls: Sequence[StubCall]) -> bool:
        """Whether a test can write these calls of it, or any call if there are none."""
        target, called = self.called.target, self.called
        if isinstance(target, UserMethod) and not self._out.can_call(
            target, None if called.static else self._holder
        ):
            return False
        if isinstance(target, JdkMember) and target.name in ("clone", "finalize"):
            return False
        if not all(map(self._out.can_name, self._declared)):
            return False
        if not called.varargs:
            return True
        if not calls or any(call.arguments[-1].type.kind != "array" for call in calls):
            return False
        count, *others = {len(self.spread(call)) for call in calls}
        every = overloads.methods_of(self._holder, called.name)
        chosen = overloads.choose(every, self._holder, self.parameters(count))
        return (
            not others
            and chosen is not None
            and chosen[1]
            and same_parameters(self._holder, chosen[0], called)
        )

    def spread(self, call: StubCall) -> Sequence[Datum]:
        """Mockito matches variable arguments one by one."""
        if self.called.varargs:
            return (*call.arguments[:-1], *call.arguments[-1].items)
        return call.arguments

    def is_spread(self, at: int) -> bool:
        """Whether the argument at this place is one of the variable ones."""
        return self.called.varargs and at >= len(self._declared) - 1

    def parameters(self, count: int) -> Sequence[StaticType]:
        if not self.called.varargs:
            return self._declared
        return [
            *self._declared[:-1],
            *[self._declared[-1].element] * (count + 1 - len(self._declared)),
        ]

    def _static(self, name: str) -> str:
        return self._out.mockito(name, "ArgumentMatchers")

    def anything(self, declared: StaticType) -> Matcher:
        name = f"any{declared.name.capitalize()}" if declared.kind == "primitive" else "any"
        return Matcher(f"{self._static(name)}()")

    def equal_to(self, datum: Datum, by_identity: bool) -> Matcher | None:
        """None if the test has no expression for it."""
        if datum.type.kind == "input":
            if (place := self._out.places.get(datum.value)) is None:
                return None
            is_real = by_identity and datum.value not in self._out.mocks
            return Matcher(
                f"{'same' if is_real else 'eq'}({place[0]})", None if is_real else place[0]
            )
        if datum.type.kind == "none":
            return Matcher("isNull()", "null")
        try:
            text = self._out.value(datum)
        except Blocked:
            return None
        return Matcher(f"eq({text})", text)

    def listed(self, matchers: Sequence[Matcher], data: Sequence[Datum]) -> str:
        """Where the method is overloaded, each has its parameter's own type."""
        is_plain = all(each.value for each in matchers)
        is_overloaded = self._is_overloaded(len(matchers))
        texts = []
        for at, (matcher, datum, declared) in enumerate(
            zip(matchers, data, self.parameters(len(matchers)), strict=True)
        ):
            text = matcher.value or "" if is_plain else matcher.text
            if not is_plain and text.partition("(")[0] in ("eq", "same", "isNull"):
                self._static(text.partition("(")[0])
            is_spread = self.is_spread(at)
            own = self._type_of(matcher, datum)
            is_vague = (
                own is None or own.erased != declared or datum.type.kind in ("bool", "int", "float")
            )
            needs_cast = is_vague and (
                is_overloaded or (is_spread and (own is None or own.kind == "array"))
            )
            if own and datum.type.kind == "input":
                # The variable of an object whose class is private has some wider type.
                needs_cast |= not types.is_subtype(own.erased, declared)
            if declared.kind != "primitive" and needs_cast:
                text = (
                    f"({self._out.type_name(declared)}) {f'({text})' if text[0] == '-' else text}"
                )
            texts.append(text)
        return ", ".join(texts)

    def _type_of(self, matcher: Matcher, datum: Datum) -> StaticType | None:
        if not matcher.text.startswith(("eq(", "same(")):
            return None
        if datum.type.kind == "input":
            return self._out.places[datum.value][1]
        return ir_types.static_of(datum.type)
