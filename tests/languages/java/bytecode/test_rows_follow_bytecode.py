"""Rows that follow the library in fixtures/bytecode, replayed on the JVM."""

import shutil
from typing import NamedTuple

import pytest

from covanalyze import analyze
from support.command import ROOT, write
from support.java_libraries import caller_of, class_files, write_jar
from support.junit import needs_junit, run_junit

pytestmark = needs_junit
FIXTURES = ROOT / "fixtures/bytecode"


class Replay(NamedTuple):
    functions: dict
    results: dict

    def named(self, prefix):
        found = {name: it for name, it in self.functions.items() if name.startswith(prefix)}
        assert found
        return found


@pytest.fixture(scope="module", params=[8, 17])
def replay(request, tmp_path_factory):
    """For Java 8, javac joins texts with a builder, and reaches private members by accessors."""
    folder, release = tmp_path_factory.mktemp("bytecode"), request.param
    library = [it for it in FIXTURES.glob("lib/*.java") if it.stem != "Recent" or release == 17]
    jar = write_jar(folder / "lib.jar", class_files(library, folder / "lib", release))
    app = shutil.copytree(FIXTURES / "app", folder / "src/app")
    write(app, {f"Calls{it.name}": caller_of(it) for it in library if it.stem != "Api"})
    analysis = analyze(app, classpath=str(jar), stubs=False, jobs=1)
    assert not analysis.errors
    results = run_junit(analysis.render("junit"), sorted(app.iterdir()), folder, [jar])
    return Replay({it["name"]: it for it in analysis.to_dict()["functions"]}, results)


def test_no_row_has_a_wrong_result(replay):
    assert replay.results["failed"] == []
    assert len(replay.results["passed"]) > len(replay.functions) / 2


def test_all_but_the_traps_have_a_known_result(replay):
    unknown = {
        name: [case["expected"] for case in it["cases"]]
        for name, it in replay.functions.items()
        if not name.startswith("CallsTraps.")
        if not it["cases"] or any(case["expected"]["kind"] == "unknown" for case in it["cases"])
    }
    assert unknown == {}


@pytest.mark.parametrize("name", ["steered", "catches", "generics", "onEnum"])
def test_the_search_finds_inputs_through_the_library(replay, name):
    assert {goal["status"] for goal in replay.functions[f"Caller.{name}"]["goals"]} == {"covered"}


def test_no_proof_rests_on_bytecode(replay):
    for name, function in replay.named("Caller.deadBy").items():
        assert sorted(goal["status"] for goal in function["goals"]) == ["covered", "unknown"], name


def test_a_proof_may_use_a_compile_time_constant(replay):
    goals = replay.functions["Caller.impossible"]["goals"]
    assert sorted(goal["status"] for goal in goals) == ["covered", "infeasible"]
