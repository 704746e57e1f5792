"""Judging the inputs of one method's rows. See `symbolic.machine.Validator`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

from covanalyze.ir.validity import Breach, Broken, Edge
from covanalyze.languages.java.inputs.validation import checking, edges, measures, reading, trials
from covanalyze.languages.java.inputs.validation.checking import Check
from covanalyze.languages.java.inputs.validation.constraints import Rules
from covanalyze.languages.java.inputs.validation.mending import Mender
from covanalyze.languages.java.program import ir_types
from covanalyze.languages.java.program.functions import OUTER, THIS, UserMethod
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.refinement import Source
from covanalyze.symbolic.values import Ref, Value, options


def _broken(failures: Sequence[Check]) -> tuple[Broken, ...]:
    return tuple(Broken(it.subject, it.constraint.text, it.certain) for it in failures)


def _wishes(m: Machine, checks: Iterator[Check]) -> list[BoolTerm]:
    """What the solver cannot change, such as a property that it does not set, is left out."""
    changeable = (each.holds for each in checks if not isinstance(each.holds, bool))
    return [terms.implies(m.state.path.guard, each) for each in changeable]


def _properties(value: Value) -> Sequence[reading.Property]:
    is_object = isinstance(value, Ref) and value.type.kind == "object"
    return reading.properties(ir_types.class_of(value.type)) if is_object else ()


def _path(m: Machine, value: Value, sources: Mapping[Value, Source]) -> str:
    """A source's own path names the parameters of factories, which need not be like the fields."""
    root = sources[value].root
    found = {it: each.path for it, each in sources.items() if each.root == root and not each.steps}
    waiting = list(found)
    for holder in waiting:
        for suffix, part in measures.parts(m, holder):
            if part not in found:
                found[part] = found[holder] + suffix
                waiting.append(part)
    return found.get(value, sources[value].path)


def _is_of_receiver(path: str) -> bool:
    """The receiver's own methods are what brings it into a valid state, so it need not be."""
    return path.partition(".")[0] in (THIS, OUTER) and "(" not in path


class BeanValidator:
    def __init__(self, method: UserMethod) -> None:
        self._method = method
        self._mender = Mender(method.unit.program.semantics)
        # The receiver comes first among the parameters, if there is one.
        self._first = len(method.parameters) - len(method.formals)
        self._rules = [reading.declared(node, method.owner) for node in method.formals]

    def _parameters(self) -> Iterator[tuple[int, str, Rules]]:
        for at, rules in enumerate(self._rules, self._first):
            if rules:
                yield at, self._method.parameters[at].name, rules

    @cached_property
    def _limited(self) -> list[edges.Limited]:
        method = self._method
        listed = zip(method.formal_names, self._rules, method.formal_types, strict=True)
        return [
            each
            for at, (name, rules, static) in enumerate(listed, self._first)
            for each in edges.limited(name, at, (), rules, static)
        ]

    def _of_object(
        self, m: Machine, value: Value, sources: Mapping[Value, Source]
    ) -> Iterator[Breach]:
        source = sources[value]
        for property in _properties(value):
            found = trials.read(m, value, property)
            if found and (failures := checking.failures(found[0], property.rules, found[1])):
                subject = f"{_path(m, value, sources)}.{property.name}"
                failures = [it._replace(subject=subject + it.subject) for it in failures]
                mend = partial(self._mender.mended, property)
                yield Breach(_broken(failures), source.root, source.steps, mend)

    def judge_arguments(self, m: Machine, arguments: Mapping[str, Value]) -> None:
        for at, name, rules in self._parameters():
            if failures := checking.failures(m, rules, arguments[name], name):
                types = self._method.parameters[at].type.candidates
                mend = partial(self._mender.valid, rules, types=types)
                m.trace.breaches.append(Breach(_broken(failures), at, (), mend))
        for value, source in m.findings.sources.items():
            if isinstance(source.root, int) and source.root >= self._first:
                m.trace.breaches += self._of_object(m, value, m.findings.sources)
        for place in self._limited:
            label = place.label_in(m, arguments[self._method.parameters[place.root].name])
            m.trace.edges |= {label: place.subject} if label else {}

    def judge_stubs(self, m: Machine) -> None:
        for value, source in m.findings.sources.items():
            if (
                not isinstance(source.root, int)
                and source.root.kind == "stub"
                and _properties(value)
            ):
                # A machine with an empty heap sees what a stub gave as it was at first.
                m.trace.breaches += self._of_object(
                    trials.machine(m.language), value, m.findings.sources
                )

    def wishes_for_arguments(self, m: Machine, arguments: Mapping[str, Value]) -> list[BoolTerm]:
        listed = (
            checking.checks(m, rules, arguments[it], it) for _, it, rules in self._parameters()
        )
        return [each for checks in listed for each in _wishes(m, checks)]

    def wishes_for_object(self, m: Machine, made: Value, path: str) -> list[BoolTerm]:
        found: list[BoolTerm] = []
        for guard, value in () if _is_of_receiver(path) else options(made):
            for property in _properties(value):
                if held := trials.read(m, value, property):
                    wishes = _wishes(m, checking.checks(m, property.rules, held[1], path))
                    found += [terms.implies(guard, each) for each in wishes]
        return found

    def edges(self, three_value: bool) -> list[Edge]:
        found: list[Edge] = []
        for place in self._limited:
            types = self._method.parameters[place.root].type.candidates
            line = self._method.formals[place.root - self._first].line
            found += edges.edges(self._mender, place, types, line, three_value)
        return found
