"""The parts of a script's set-up that pytest fixtures can take over."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from covanalyze.ir.data import Datum, Inputs, Outcome
from covanalyze.ir.program import Parameter
from covanalyze.languages.python.emit.builder import ScriptBuilder
from covanalyze.languages.python.emit.checks import contains
from covanalyze.languages.python.emit.mocks import StubWriter
from covanalyze.languages.python.emit.python_script import Fixture
from covanalyze.languages.python.emit.unparsing import quoted, variable_like
from covanalyze.languages.python.inputs.factories import Constructor
from covanalyze.languages.python.inputs.receivers import Prepared
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.semantics.stubs import Stub
from covanalyze.languages.python.source.project import Module
from covanalyze.languages.python.syntax.words import words

# pytest and its common plugins have fixtures of these names, and act on tests that ask for them.
_OF_PYTEST = words(
    "app benchmark browser cache caplog capfd celery client config context cov db event_loop faker "
    "freezer live_server mailoutbox mocker page recwarn request rf settings snapshot subtests"
)


def offered(
    builder: ScriptBuilder, stubs: StubWriter, inputs: Inputs, outcome: Outcome
) -> tuple[Fixture, ...]:
    """Call it once the script is complete."""
    patches = dict(_patches(builder, stubs))
    found, makers = [], []
    # The stubs that building the arguments uses, and that no fixture puts in place.
    unmet = set(outcome.set_up_stubs)
    for names, instance, maker in _makers(builder, inputs, patches):
        if names <= unmet:
            unmet -= names
            found.append(instance)
            makers.append(maker)
    found += makers
    found += [
        it for it in patches.values() if it.variable not in {each.variable for each in makers}
    ]
    is_known = outcome.is_set_up_stubbed == bool(outcome.set_up_stubs)
    can_come_first = is_known and not (unmet or builder.saving or builder.clears_caches)
    for parameter, datum in zip(builder.entry.parameters, inputs.arguments, strict=True):
        if datum.type.kind == "mock":
            found += filter(None, [_mock(builder, datum.value or parameter.name, "argument")])
        elif parameter.role == "receiver":
            made = datum.factory.unprepared(datum) if isinstance(datum.factory, Prepared) else datum
            found += _for_receiver(builder, parameter.name, made, makers, can_come_first)
    # One fixture gives one object, and an object comes from one fixture.
    names_used = Counter(each.name for each in found)
    variables_used = Counter(each.variable for each in found)
    kept = [it for it in found if names_used[it.name] == variables_used[it.variable] == 1]
    return *kept, *_monkeypatch(builder)


def _removing(*lines: str) -> tuple[tuple[str, str], ...]:
    return tuple((line, "") for line in lines)


def _mock(
    builder: ScriptBuilder, path: str, kind: Literal["argument", "collaborator"], untyped: str = ""
) -> Fixture | None:
    """A mock of a class is named for that class. Any other needs the name `untyped`."""
    made = builder.mocks.creations.get(path)
    if made is None or made.is_async or not (made.class_name or untyped):
        return None
    name = (
        f"mock_{variable_like(made.class_name, is_instance=True)}" if made.class_name else untyped
    )
    body = [f"return {made.expression}"]
    if made.poses_as:
        body = [*made._replace(variable="instance").statements, "return instance"]
    return Fixture(kind, name, _removing(*made.statements), made.variable, tuple(body))


def _for_receiver(
    builder: ScriptBuilder, path: str, datum: Datum, makers: Sequence[Fixture], can_come_first: bool
) -> Iterator[Fixture]:
    """Its collaborators; and the object itself, if it is built from nothing else."""
    factory = datum.factory
    if not isinstance(factory, Constructor):
        return
    pairs = zip(factory.parameters, datum.items, strict=True)
    passed = [(each, item) for each, item in pairs if not _is_left_out(each, item)]
    mocks = {}
    for each, item in passed:
        place = item.value or f"{path}.{each.name}" if item.type.kind == "mock" else ""
        if fixture := _mock(builder, place, "collaborator", f"fake_{each.name.lower()}"):
            mocks[each.name] = fixture
    yield from mocks.values()
    needs = tuple(each.name for each in (*mocks.values(), *makers))
    # Another function's rows may guess another class for a parameter that declares none.
    is_settled = all(each.type.is_guess == (item.type.cls is None) for each, item in passed)
    if not (can_come_first and is_settled and needs and len(mocks) == len(passed)):
        return
    name = variable_like(datum.type.name, is_instance=True)
    if optional := [each.name for each, _ in passed if each.default is not None]:
        name += f"_with_{'_and_'.join(optional)}"
    if name in _OF_PYTEST or name.startswith(("test", "setup", "teardown", "pytest")):
        name = f"the_{name}"
    while not builder.is_free(name):
        name += "_under_test"
    texts = [
        mocks[each.name].name if each.name in mocks else each.default_text
        for each in factory.parameters
    ]
    arguments = builder.arguments(
        factory.parameters, datum.items, texts, factory.positional_only, by_keyword=True
    )
    body = f"return {builder.constructor(factory.cls)}({', '.join(arguments)})"
    variable = builder.input(path)
    line = next(each for each in builder.arrange if each.startswith(f"{variable} = "))
    yield Fixture("receiver", name, _removing(line), variable, (body,), needs)


def _is_left_out(parameter: Parameter, item: Datum) -> bool:
    is_starred = parameter.role in ("star", "double_star")
    return item.type.kind == "default" or (is_starred and not item.items)


def _makers(
    builder: ScriptBuilder, inputs: Inputs, patches: Mapping[str, Fixture]
) -> Iterator[tuple[set[str], Fixture, Fixture]]:
    """For each patched class whose call gives one mock, as in `self.client = Client()`: the names
    of its givens, the fixture for that mock, and a patch that gives it."""
    given = {each.name: each.target for each, _ in inputs.given if isinstance(each.target, Stub)}
    for name, stub in given.items():
        patch = patches.get(stub.path) if stub.kind == "value" else None
        instance = _mock(builder, f"{name}()", "collaborator")
        if patch is None or instance is None or not patch.name.endswith("_class"):
            continue
        if (line := f"{patch.variable}.return_value = {instance.variable}") in builder.arrange:
            *opening, ending = patch.body
            body = *opening, f"    patched.return_value = {instance.name}", ending
            maker = Fixture(
                "maker",
                f"{patch.name.removesuffix('_class')}_constructor",
                (*patch.replaces, *_removing(line)),
                patch.variable,
                body,
                (instance.name,),
            )
            yield {name, f"{name}()"}, instance, maker


def _patches(builder: ScriptBuilder, stubs: StubWriter) -> Iterator[tuple[str, Fixture]]:
    """By their paths, and only for the project's own names. A fixture's patch still holds while
    pytest reports on the test, and pytest needs the real library."""
    if builder.imports_late:  # those imports must run with the real names
        return
    tested = builder.entry.module
    by_variable = {each.variable: each for each in builder.mocks.creations.values()}
    for path, (patch, variable) in stubs.patched_names.items():
        home, _, attribute = path.rpartition(".")
        module = tested if home == tested.name else tested.find(home)
        made = by_variable.get(variable)
        leads_to_another = any(f'"{path}.' in it for it in (*builder.contexts, *stubs.started))
        if made is None or module is None or module.is_dependency or leads_to_another:
            continue
        owner = "" if module is tested else f"{home.rpartition('.')[2].lower()}_"
        name = f"patched_{'async_' * made.is_async}{owner}{_name_among(attribute, module)}"
        before, _, after = patch.rpartition(f", {variable}")
        posing = [f"    {it}" for it in made._replace(variable="patched").statements[1:]]
        body = f"with {before}, {made.expression}{after} as patched:", *posing, "    yield patched"
        lines = _removing(*made.statements, patch, f"{patch}.start()")
        yield path, Fixture("patch", name, lines, variable, body)


def _name_among(variable: str, module: Module) -> str:
    """In lower case and without underscores around it, unless the module has that name too."""
    name = variable_like(variable)
    return variable if name != variable and name in module.scope.variables else name


def _monkeypatch(builder: ScriptBuilder) -> Iterator[Fixture]:
    replaces: list[tuple[str, str]] = []
    for place, saved, value in builder.globals_set:
        owner, _, name = place.rpartition(".")
        replaces += [
            (f"{saved} = {place}", ""),
            (f"{place} = {value}", f"monkeypatch.setattr({owner}, {quoted(name)}, {value})"),
            (f"{place} = {saved}", ""),
        ]
    if replaces:
        yield Fixture("builtin", "monkeypatch", tuple(replaces))


def capsys(
    builder: ScriptBuilder, inputs: Inputs, printed: str, redirection: str, check: str
) -> Sequence[Fixture]:
    """It captures from the start of the test, so the set-up must leave the stream alone."""
    data = [*inputs.arguments, *(datum for _, datum in inputs.given)]
    if (
        builder.imports_late
        or any("sys.stdout" in each or "stdout=" in each for each in builder.contexts)
        or any(contains(each, _may_use_the_stream) for each in data)
        or printed != printed.encode("utf-8", "replace").decode()
    ):
        return []
    captured = f"assert capsys.readouterr().out == {quoted(printed)}"
    return [Fixture("builtin", "capsys", ((redirection, ""), (check, captured)))]


def _may_use_the_stream(datum: Datum) -> bool:
    """Whether building it may print, or keep `sys.stdout` for later."""
    if not isinstance(cls := getattr(datum.factory, "callee", None), UserClass):
        return False
    methods = filter(None, map(cls.method, ("__init__", "__post_init__", "__new__")))
    return (
        isinstance(datum.factory, Prepared)
        or cls.data_model is not None
        or any("stdout" in each.module.source(each.node) for each in cls.lineage)
        or any(each.scope.all(ast.Call) for each in methods)
    )
