"""A row's collaborators and stubbed calls, as Mockito sets them up."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from covanalyze.ir.data import Datum, Given, StubCall
from covanalyze.ir.types import NONE
from covanalyze.languages.java.emit import throwing
from covanalyze.languages.java.emit.matchers import UNKNOWN, Callee, is_stable
from covanalyze.languages.java.emit.type_names import Blocked
from covanalyze.languages.java.emit.writer import SIMPLE, ScriptWriter, short_name
from covanalyze.languages.java.library import JdkClass, JdkMember, effects
from covanalyze.languages.java.program import ir_types, missing, overloads, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import Declared, StaticType
from covanalyze.languages.java.program.units import CompilationUnit, JavaProgram
from covanalyze.languages.java.semantics import errors
from covanalyze.languages.java.semantics.stubs import (
    CONSTRUCTION,
    INTERRUPT,
    STATICS,
    Stub,
    is_builder,
)
from covanalyze.languages.java.syntax.literals import write_text

# A mock's path, or a class for its static methods.
Holder = str | Declared


class Maker(NamedTuple):
    """A method of the test class that calls a constructor. Its `body` is one statement."""

    head: str
    body: str
    has_raw_type: bool


@dataclass
class StubbedMethod:
    """All that a row has to do with one method of one holder.

    `calls` are in order, those made while the arguments are built first. There are none if the
    row's run did not get to its end.
    """

    stub: Stub
    results: dict[str, tuple[Given, Datum]] = field(default_factory=dict)
    calls: list[StubCall] = field(default_factory=list)
    is_set_up: bool = False
    # If it calls back: the given that says so, and then one for each value that it passes.
    passed: list[tuple[Given, Datum]] = field(default_factory=list)
    # Whether the stubbing tells its calls apart by all their arguments.
    is_exact: bool = False

    def add(self, given: Given, datum: Datum) -> None:
        """In a test of several steps, a given of one name may come up in each."""
        if not given.target.callback:
            is_again = given.name in self.results
            self.results[given.name + f" {given.call}" * is_again] = given, datum
        elif not (earlier := [it for own, it in self.passed if own.name == given.name]):
            self.passed.append((given, datum))
        elif earlier != [datum]:
            raise Blocked(f"{given.name} cannot differ from step to step")

    @property
    def needs_stubbing(self) -> bool:
        """A mock does nothing by itself, which is all that most commands need."""
        results = self.results.values()
        return bool(self.passed) or any(
            not _is_dropped(it) or datum.type != NONE for it, datum in results
        )


def _is_dropped(given: Given) -> bool:
    """Whether the call gives nothing, or nothing that the code uses."""
    first = given.type.args[0] if given.type.kind == "union" else given.type
    return first == NONE and all(it.kind in ("none", "raise") for it in given.type.candidates)


def holder_of(stub: Stub) -> Holder:
    assert stub.mock is not None or stub.signature is not None
    return stub.signature.owner if stub.mock is None and stub.signature else stub.mock or ""


def is_setting(given: Given) -> bool:
    """Whether it is for a system property, an environment variable or the default locale."""
    called = given.target.signature if given.kind == "stub" else None
    if called is None or not called.static:
        return False
    if called.owner.qualified == "java.util.Locale":
        return bool(given.target.replaceable)
    return bool(given.key) and called.owner.qualified == "java.lang.System"


def _key(stub: Stub) -> tuple[object, ...]:
    """The same for a method and one that overrides it."""
    called = stub.signature
    if called is None:
        return (stub.name,)
    rivals = overloads.methods_of(types.own_type(called.owner), called.name)
    is_overloaded = sum(len(each.parameters) == len(called.parameters) for each in rivals) > 1
    return stub.name, *(each.erased.name * is_overloaded for each in called.parameters)


def _is_same(a: str, b: str, data: Mapping[str, Datum]) -> bool:
    """Whether no code could tell the two results apart."""
    return a == b or (data[a] == data[b] and is_stable(data[a]))


def _has_wildcard(called: Signature) -> bool:
    """Whether `thenReturn` might not take a value of the type that the call site has."""
    target, own = called.target, {each.variable for each in called.variables}

    def mentions(type: StaticType) -> bool:
        return type.variable in own or any(map(mentions, type.args))

    if isinstance(target, UserMethod):
        return "?" in target.node["type"].text or mentions(called.result)
    return bool(called.result.args) or called.result.kind == "variable"


class MockingWriter(ScriptWriter):
    """Unless the `calls` are all of the row's, its stubs match any arguments."""

    def __init__(
        self,
        unit: CompilationUnit,
        given: Sequence[tuple[Given, Datum]],
        calls: Sequence[StubCall] = (),
        knows_calls: bool = False,
        set_up_calls: Sequence[StubCall] = (),
        kept: Set[str] = frozenset(),
        watched: Set[str] = frozenset(),
    ) -> None:
        """The test asks something of the mocks at the `watched` paths, even if none is called."""
        answers = Counter(call.answer for call in (*set_up_calls, *calls))
        super().__init__(
            unit, {*kept, *(name for name, count in answers.items() if name and count > 1)}
        )
        self.contexts: list[str] = []
        self.methods: dict[Holder, dict[tuple[object, ...], StubbedMethod]] = {}
        # For each class that is replaced: the variable of its `MockedStatic`.
        self.statics: dict[Declared, str] = {}
        # For the path of the objects of a class whose constructors are replaced: the mock to which
        # they pass their calls, which is not the very object.
        self.delegates: dict[str, tuple[str, StaticType]] = {}
        self.replaced: list[Declared] = []
        self.needs_inline_mocks = False
        # By path: the fields of the test class that hold a mock, with their types.
        self.fields: Mapping[str, tuple[str, StaticType]] = {}
        # The paths of those among them on which the row makes no call, as `unused` would check.
        self.idle: list[str] = []
        # For a constructor: which of those fields it takes, by the place of each parameter.
        # A `Maker` passes them, and takes only the other arguments.
        self.makers: Mapping[UserMethod, Mapping[int, str]] = {}
        self.maker: Maker | None = None
        self._knows_calls = knows_calls
        self._watched = watched
        wholes = (it for it, _ in given if it.kind == "stub" and it.target.name[0] == "$")
        self._wholes = list({it.name: it.target for it in wholes}.values())
        self._waiting: list[tuple[str, StaticType, StubbedMethod]] = []
        self._set: set[Holder] = set()
        for each, datum in sorted(given, key=lambda pair: pair[0].call):
            if each.kind == "stub" and each.target.name[0] != "$" and not is_setting(each):
                self._method(each.target).add(each, datum)
        results = {each.name: (each, datum) for each, datum in given}
        for call in (*set_up_calls, *calls):
            if call.target.name == INTERRUPT:
                continue
            method = self._method(call.target)
            method.calls.append(call)
            method.is_set_up |= len(method.calls) <= sum(
                it.name == call.name for it in set_up_calls
            )
            if call.answer in results:
                method.results[call.answer] = results[call.answer]

    def _method(self, stub: Stub) -> StubbedMethod:
        own = self.methods.setdefault(holder_of(stub), {})
        return own.setdefault(_key(stub), StubbedMethod(stub))

    def _of(self, holder: Holder) -> list[StubbedMethod]:
        self._set.add(holder)
        return list(self.methods.get(holder, {}).values())

    # Making mocks

    def replace_classes(self) -> None:
        """Fills in `contexts`, inside which static methods and constructors are stubs."""
        opened = []
        for whole in (each for each in self._wholes if each.name == CONSTRUCTION):
            assert whole.signature is not None
            opened.append(self._replace_construction(whole))
        owners = [it.signature.owner for it in self._wholes if it.name == STATICS and it.signature]
        owners += [each for each in self.methods if isinstance(each, JdkClass)]
        opened += map(self._replace_statics, owners)
        self.needs_inline_mocks |= bool(opened)
        self.declares_objects = any(isinstance(each, JdkClass) for each in owners)
        for each in opened:
            self._stub_all(*each)

    def _in_prelude(self, type: str, hint: str, value: str) -> str:
        name = self.variable(hint)
        self.prelude.append(f"{type} {name} = {value};")
        return name

    def _answers(
        self, type: StaticType, methods: Sequence[StubbedMethod], otherwise: str
    ) -> str | None:
        """A variable for an answer that goes by the method's name, if any of them needs one."""
        if not any(self._goes_by_name(type, each) for each in methods):
            return None
        self.need("stubs")
        return self._in_prelude(
            "Stubs", f"{short_name(type)} stubs", f"new Stubs({self.mockito(otherwise)})"
        )

    def _open(self, kind: str, type: StaticType, hint: str, opening: str) -> str:
        name = self.variable(hint)
        argument = self.type_name(type) if kind == "MockedStatic" else "?"
        self.contexts.append(f"{self.mockito_class(kind)}<{argument}> {name} = {opening}")
        assert type.cls is not None
        self.replaced.append(type.cls)
        return name

    def _replace_construction(self, whole: Stub) -> "_Opened":
        assert whole.signature is not None
        cls = whole.signature.owner
        path = f"new {cls.label if isinstance(cls, UserClass) else cls.name}()"
        type, methods = types.of_class(cls), self._of(path)
        literal, name, answers = self.class_literal(type), "", None
        opening = f"{self.mockito('mockConstruction')}({literal})"
        if methods or is_builder(cls) or not self._knows_calls:
            made, answers = self.new_mock(type, methods)
            name = self._in_prelude(self.type_name(type), short_name(type), made)
            self.delegates[path] = name, type
            delegate = f"{self.mockito('delegatesTo', 'AdditionalAnswers')}({name})"
            opening = f"{self.mockito('mockConstructionWithAnswer')}({literal}, {delegate})"
        self._open("MockedConstruction", type, f"new {short_name(type)}", opening)
        return name, type, methods, answers

    def _replace_statics(self, cls: Declared) -> "_Opened":
        """The JDK keeps its other static methods, since all code relies on them."""
        type, methods = types.of_class(cls), self._of(cls)
        for each in methods:
            if not each.stub.replaceable:
                raise Blocked(f"{next(iter(each.results))} cannot be replaced in a test")
        self.check_reflection(cls)
        otherwise = "CALLS_REAL_METHODS" if isinstance(cls, JdkClass) else None
        answers = self._answers(type, methods, otherwise or "RETURNS_DEFAULTS")
        listed = [self.class_literal(type), answers or (otherwise and self.mockito(otherwise))]
        opening = f"{self.mockito('mockStatic')}({', '.join(filter(None, listed))})"
        self.statics[cls] = self._open("MockedStatic", type, f"mocked {short_name(type)}", opening)
        return self.statics[cls], type, methods, answers

    def new_mock(
        self, type: StaticType, methods: Sequence[StubbedMethod]
    ) -> tuple[str, str | None]:
        """The expression that makes it, and the variable of its answer if it needs one."""
        self.check_reflection(type.cls)
        if isinstance(type.cls, UserClass) and (name := missing.above_members(type.cls)):
            raise Blocked(f"{type.simple} needs {name}, which is not on the class path")
        otherwise = "RETURNS_SELF" if is_builder(type.cls) else None
        answers = self._answers(type, methods, otherwise or "RETURNS_DEFAULTS")
        listed = [self.class_literal(type), answers or (otherwise and self.mockito(otherwise))]
        targets = (each.stub.signature and each.stub.signature.target for each in methods)
        self.needs_inline_mocks |= bool(type.cls and is_final(type.cls)) or any(
            isinstance(each, UserMethod) and "final" in each.modifiers for each in targets
        )
        return f"{self.mockito('mock')}({', '.join(filter(None, listed))})", answers

    def mock(self, datum: Datum, path: str) -> str:
        path = datum.value or path
        if path not in self.places:
            type, methods = ir_types.static_of(datum.type), self._of(path)
            is_unused = not (self.methods or self._wholes or path in self._watched)
            is_unused &= not effects.LOGGERS.fullmatch(type.name)  # rows do not list its calls
            is_unused &= bool(type.cls and type.cls.kind == "interface")
            shared, answers = self.fields.get(path), None
            if shared and shared[1].erased == type and self._is_plain_mock(type, methods):
                self.new_mock(type, methods)  # for its checks
                self.idle += [path] * is_unused
                self.places[path] = name, type = shared
            else:
                if is_unused:
                    self.need("unused")
                    made = f"unused({self.type_name(type)}.class)"
                else:
                    made, answers = self.new_mock(type, methods)
                name = self.declare(type, self.hint(type, path), made)
                self.places[path] = name, type
            self.mocks.add(path)
            self._stub_all(name, type, methods, answers)
        return self.places[path][0]

    def made(self, factory: UserMethod, items: Sequence[Datum], path: str) -> str:
        if (fixed := self.makers.get(factory)) is None or not self.can_call(factory):
            return super().made(factory, items, path)
        pairs = zip(factory.locals_in, items, strict=True)
        texts = [self.value(item, f"{path}.{name}") for name, item in pairs]
        whole = self.call(factory, texts, items)
        if any(texts[at] != name for at, name in fixed.items()):
            return whole
        passed = (
            self.argument(texts[at], items[at], type, exact=False)
            for at, type in enumerate(factory.formal_types)
            if at not in fixed
        )
        return f"{self._maker(factory, fixed)}({', '.join(passed)})"

    def _maker(self, constructor: UserMethod, fixed: Mapping[int, str]) -> str:
        """Gives its name. Each argument has its parameter's own type, and so picks the overload."""
        made, names = self.type_name(constructor.result), dict(fixed)
        declared = []
        for at, node in enumerate(constructor.formals):
            if at not in fixed:
                name, type = constructor.formal_names[at], constructor.formal_types[at]
                names[at] = name + "$" * (name in fixed.values())
                written = self.declared_name(type.erased if "?" in node.text else type)
                declared.append(f"{written} {names[at]}")
        name, throws = f"new{short_name(constructor.result)}", throwing.of_member(constructor)
        head = f"private {made} {name}({', '.join(declared)})" + f" throws {throws}" * bool(throws)
        body = f"return new {made}({', '.join(names[at] for at in sorted(names))});"
        self.maker = Maker(head, body, self.has_raw_type(declared))
        return name

    def _is_plain_mock(self, type: StaticType, methods: Sequence[StubbedMethod]) -> bool:
        """Whether it needs no answer of its own, so that `@Mock` makes it."""
        return not any(self._goes_by_name(type, each) for each in methods)

    def names_method(self, type: StaticType, stub: Stub) -> None:
        """To stub or verify a method, a test writes a call of it."""
        called = stub.signature
        self.may_throw(throwing.of_member(called and called.target))
        if called:
            self.may_throw(throwing.of_call(type, called.name, len(called.parameters)))

    # Stubbing

    def _goes_by_name(self, type: StaticType, method: StubbedMethod) -> bool:
        """Whether it needs results, and no test can name it."""
        alike = self.methods[holder_of(method.stub)].values()
        return method.needs_stubbing and any(
            not self.can_name_call(type, each)
            for each in alike
            if each.stub.name == method.stub.name
        )

    def can_name_call(self, type: StaticType, method: StubbedMethod) -> bool:
        called = method.stub.signature
        if called is None:
            return False
        member = called.target
        if (
            isinstance(member, JdkMember)
            and member.static
            and (member.effect is not effects.READS or member.parameters)
        ):
            return False
        return Callee(self, type, called).can_be_named(method.calls if self._knows_calls else ())

    def _stub_all(
        self, name: str, type: StaticType, methods: Sequence[StubbedMethod], answers: str | None
    ) -> None:
        """Each waits for the objects that its arguments name, unless building those calls it."""
        by_name = [each for each in methods if self._goes_by_name(type, each)]
        for stub_name in dict.fromkeys(each.stub.name for each in by_name):
            for given, datum in self._in_turn([it for it in by_name if it.stub.name == stub_name]):
                verb = "fails" if datum.type.kind == "raise" else "gives"
                self.statements.append(
                    f'{answers}.{verb}("{stub_name}", {self._answer(given, datum)});'
                )
        for method in methods:
            if method.needs_stubbing and not any(method is each for each in by_name):
                if method.is_set_up or not self._knows_calls:
                    self._stub(name, type, method, self._results(method))
                else:
                    self._waiting.append((name, type, method))

    def _in_turn(self, methods: Sequence[StubbedMethod]) -> list[tuple[Given, Datum]]:
        results = {name: pair for each in methods for name, pair in each.results.items()}
        if (
            len(methods) > 1
            or methods[0].passed
            or (not self._knows_calls and any(it.key for it, _ in results.values()))
        ):
            raise Blocked(f"{next(iter(results))} cannot be replaced in a test")
        answers = [
            call.answer for call in methods[0].calls if call.answer and self._knows_calls
        ] or list(results)
        return [results[name] for name in answers]

    def _answer(self, given: Given, datum: Datum) -> str:
        if datum.type.kind != "raise":
            return self.value(datum, given.name)
        if (made := errors.exception_of(self.unit.program, datum)) is None:
            raise Blocked(f"{datum.type.name.rpartition('.')[2]} cannot be made by a test")
        return self.value(made, given.name)

    def _results(self, method: StubbedMethod) -> dict[str, str]:
        texts = {name: self._answer(*pair) for name, pair in method.results.items()}
        for given, datum in method.passed[1:]:
            texts[given.name] = self._lasting(datum, self.value(datum, given.name))
        if method.passed:
            texts |= {
                name: self._lasting(it, texts[name]) for name, (_, it) in method.results.items()
            }
        return texts

    def _lasting(self, datum: Datum, text: str) -> str:
        """Inside an answer, an expression would make a new object for each call."""
        if datum.type.kind in (*SIMPLE, "mock", "raise"):
            return text
        return self.declare(type := self.type_for(datum), self.hint(type, ""), text)

    def _calling_back(self, method: StubbedMethod, texts: Mapping[str, str], result: str) -> str:
        """An answer that calls the lambda. Its raw type takes values of any class."""
        (first, _), *values = method.passed
        called, (at, functional, passes_on) = first.target.signature, first.target.callback
        invocation = self.variable("call")
        lambda_ = f"(({self.type_name(called.parameters[at])}) {invocation}.getArgument({at}))"
        call = f"{lambda_}.{functional.name}({', '.join(texts[it.name] for it, _ in values)})"
        if passes_on:
            return f"{invocation} -> {call}"
        if result == "null" and called.result.kind == "primitive":
            result = f"{self.mockito('RETURNS_DEFAULTS')}.answer({invocation})"
        return f"{invocation} -> {{ {call}; return {result}; }}"

    def finish_stubs(self) -> None:
        """Once the arguments are built. A result may be a mock with stubs of its own."""
        built = []
        while self._waiting:
            name, type, method = self._waiting.pop(0)
            built.append((name, type, method, self._results(method)))
        for each in built:
            self._stub(*each)
        for holder, methods in self.methods.items():
            if holder not in self._set and (
                names := [it for each in methods.values() for it in each.results]
            ):
                raise Blocked(f"{names[0]} cannot be replaced in a test")

    def _cases(self, callee: Callee, method: StubbedMethod) -> Iterator[tuple[str, list[str]]]:
        """Each list of arguments to stub, with the names of its results in turn."""
        calls = [call for call in method.calls if call.answer and self._knows_calls]
        if not calls:
            declared = callee.parameters(len(callee.called.parameters))
            if plain := [name for name, (given, _) in method.results.items() if not given.key]:
                yield (
                    callee.listed([*map(callee.anything, declared)], [UNKNOWN] * len(declared)),
                    plain,
                )
            keys = {name: given.key for name, (given, _) in method.results.items() if given.key}
            for key in dict.fromkeys(keys.values()):
                yield ", ".join(map(write_text, key)), [it for it in keys if keys[it] == key]
            return
        rows = [callee.spread(call) for call in calls]
        differ = any(row != rows[0] for row in rows)
        exact = [
            [callee.equal_to(it, differ) if is_stable(it) else None for it in row] for row in rows
        ]
        method.is_exact = all(map(all, exact))
        cases: dict[str, list[str]] = {}
        for call, row, own in zip(calls, rows, exact, strict=True):
            columns = zip(own, zip(*exact, strict=True), callee.parameters(len(row)), strict=True)
            matchers = [
                it if it and (method.is_exact or len(set(column)) == 1) else callee.anything(type)
                for it, column, type in columns
            ]
            cases.setdefault(callee.listed(matchers, row), []).append(call.answer)
        yield from cases.items()

    def _stub(
        self, name: str, type: StaticType, method: StubbedMethod, texts: dict[str, str]
    ) -> None:
        called = method.stub.signature
        assert called is not None
        if not called.static:
            self.names_method(type, method.stub)
        data = {key: datum for key, (_, datum) in method.results.items()}
        is_dropped = any(_is_dropped(given) for given, _ in method.results.values())
        # `when` makes the call, which would use up a result that an earlier stubbing has.
        is_plain = not (
            is_dropped
            or method.passed
            or _has_wildcard(called)
            or any(given.target.is_erased for given, _ in method.results.values())
            or any(map(self.is_untyped, data.values()))
        ) and (self._knows_calls or not any(given.key for given, _ in method.results.values()))
        for listed, answers in self._cases(Callee(self, type, called), method):
            while len(answers) > 1 and _is_same(answers[-2], answers[-1], data):
                answers = answers[:-1]
            prefix = "then" if is_plain or called.static else "do"
            steps = [
                f"{prefix}Answer({self._calling_back(method, texts, texts[each])})"
                if method.passed and data[each].type.kind != "raise"
                else self._step(prefix, called, data[each], texts[each], is_dropped)
                for each in answers
            ]
            call = f"{called.name}({listed})"
            if called.static:
                head = f"{name}.when(() -> {self.type_name(type)}.{call})"
            elif is_plain:
                head = f"{self.mockito('when')}({name}.{call})"
            else:
                self.mockito(steps[0].partition("(")[0])
                self.statements.append(f"{'.'.join(steps)}.when({name}).{call};")
                continue
            self.statements.append(f"{'.'.join([head, *steps])};")

    def _step(
        self, prefix: str, called: Signature, datum: Datum, text: str, is_dropped: bool
    ) -> str:
        if datum.type.kind == "raise":
            return f"{prefix}Throw({text})"
        if called.result.kind == "void" and prefix == "do":
            return "doNothing()"
        if is_dropped and datum.type.kind == "none":
            return f"{prefix}Answer({self.mockito('RETURNS_DEFAULTS')})"
        return f"{prefix}Return({text})"


# The variable of a mock or replaced class, its type, its methods, and the variable of its answer.
_Opened = tuple[str, StaticType, Sequence[StubbedMethod], str | None]


def is_final(cls: Declared) -> bool:
    return cls.kind == "final" if isinstance(cls, JdkClass) else "final" in cls.modifiers


def mockito_has(program: JavaProgram, cls: str, method: str = "") -> bool:
    """Whether the Mockito on the class path has this class, and this method in it."""
    found = program.compiled.find(f"org/mockito/{cls}")
    return found is not None and (not method or method in found.by_name)


def lacks_inline_mocks(unit: CompilationUnit) -> str | None:
    """Why the project's Mockito cannot mock a static method, a constructor or anything final."""
    names = [each.name for each in unit.program.dependencies.class_path]
    is_old = any(re.match(r"mockito-(core|all)-[1-4]\.", name) for name in names)
    is_inline = any(name.startswith("mockito-inline") for name in names)
    switch = (
        unit.root.parent.parent / "test/resources/mockito-extensions/org.mockito.plugins.MockMaker"
    )
    if is_old and not (is_inline or switch.is_file()):
        return "it needs Mockito 5 or mockito-inline, to mock what is static or final"
    return None
