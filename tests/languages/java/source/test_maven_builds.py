"""The dependencies of a Maven module, found without Maven."""

from itertools import pairwise

import pytest

from covanalyze.languages.java.source.builds.common import versions
from support.command import write
from support.java_builds import bom, dependency, manages, modules, parent, pom, tags, uses


def install(computer, *libraries):
    for each in libraries:
        computer.install(each)


def test_the_nearest_version_wins_and_then_the_first(computer):
    install(computer, "c:1", "c:2", "d:1", "d:2", "only-of-loser:1")
    computer.install("a:1", uses("b:1", "d:1"))
    computer.install("b:1", uses("c:2"))
    computer.install("c:2", uses("only-of-loser:1"))
    computer.install("e:1", uses("c:1", "d:2"))
    computer.write({"pom.xml": pom("app:1", uses("a:1", "e:1"))})
    assert computer.jars() == "a-1 b-1 d-1 e-1 c-1"
    assert computer.notices() == []


def test_every_scope_of_the_module_counts_but_not_a_librarys_own(computer):
    install(computer, "t:1", "p:1", "o:1", "r:1")
    own = [
        dependency("t:1", scope="test"),
        dependency("p:1", scope="provided"),
        dependency("o:1", optional="true"),
        dependency("r:1", scope="runtime"),
    ]
    computer.install("a:1", uses(*own))
    computer.write({"pom.xml": pom("app:1", uses(*own))})
    assert computer.jars() == "t-1 p-1 o-1 r-1"
    computer.write({"pom.xml": pom("app:1", uses("a:1"))})
    assert computer.jars() == "a-1 r-1"


@pytest.mark.parametrize(("excluded", "left"), [("c", "a-1 b-1"), ("*", "a-1")])
def test_an_exclusion_holds_at_any_depth(computer, excluded, left):
    computer.install("a:1", uses("b:1"))
    computer.install("b:1", uses("c:1"))
    computer.write({"pom.xml": pom("app:1", uses(dependency("a:1", without=excluded)))})
    assert (computer.jars(), computer.notices()) == (left, [])


def test_management_comes_from_parents_then_from_boms_in_order(computer):
    install(computer, "b:2", "c:3", "d:4")
    computer.install("a:5", uses("d:1"))
    computer.install("first:1", manages("a:9", "b:2"), jars=())
    computer.install("second:1", manages("b:9", "c:${project.version}", "d:4"), jars=())
    computer.install("third:3", manages("c:${project.version}"), jars=())
    managed = manages(bom("first:1"), bom("third:3"), bom("second:1"), "a:${a.version}")
    computer.install("base:1", tags(properties=tags(**{"a.version": 1})), managed, jars=())
    overriding = tags(properties=tags(**{"a.version": 5}))
    computer.write({"pom.xml": pom("app:1", parent("base:1"), overriding, uses("a", "b", "c"))})
    assert (computer.jars(), computer.notices()) == ("a-5 d-4 b-2 c-3", [])


def test_types_classifiers_and_the_system_scope(computer):
    computer.install("a:1", jars=("", "-linux", "-tests"))
    computer.install("list:1", uses("b:1"), jars=())
    computer.install("web:1", uses("inside:1"), jars=())
    computer.install("b:1")
    listed = uses(
        dependency("a:1", classifier="linux"),
        dependency("a:1", type="test-jar"),
        dependency("list:1", type="pom"),
        dependency("web:1", type="war"),
        dependency("s:1", scope="system", systemPath="${project.basedir}/lib/vendor.jar"),
    )
    computer.write({"pom.xml": pom("app:1", listed), "lib/vendor.jar": ""})
    assert (computer.jars(), computer.notices()) == ("a-1-linux a-1-tests b-1 vendor", [])


def test_ranges_snapshots_and_relocation(computer):
    install(computer, "a:1.9", "a:1.10", "a:2.0", "new:1", "c:1", "c:3")
    computer.install("a:1.11", jars=())
    computer.install("s:1-SNAPSHOT", uses("c:[2,)"), jars=())
    deployed = ["20240101.120000-1", "20240102.120000-2"]
    write(computer.repository, {f"org/x/s/1-SNAPSHOT/s-1-{each}.jar": "" for each in deployed})
    moved = tags(distributionManagement=tags(relocation=tags(artifactId="new")))
    computer.install("old:1", moved, jars=())
    computer.write({"pom.xml": pom("app:1", uses("a:[1,2)", "c:1", "s:1-SNAPSHOT", "old:1"))})
    assert computer.jars() == "a-1.10 c-3 s-1-20240102.120000-2 new-1"


def test_the_order_of_versions():
    rising = "1-alpha-1 1.0-b2 1.0-M3 1.0-RC1 1.0-SNAPSHOT 1.0 1.0-sp1 1.0-jre 1.0.1 1.2 1.10"
    assert all(a < b for a, b in pairwise(map(versions.order, rising.split())))
    assert versions.order("1.0.0.Final") == versions.order("1")
    allowed = [each for each in "01234" if versions.allows("(,1),[2],(3,)", each)]
    assert allowed == ["0", "2", "4"]


@pytest.mark.parametrize(
    ("activation", "options", "jars"),
    [
        (tags(property=tags(name="fast")), "", "usual-1"),
        (tags(property=tags(name="fast")), "-Dfast", "other-1"),
        (tags(property=tags(name="!fast")), "", "other-1"),
        (tags(property=tags(name="db", value="h2")), "--define db=h2", "other-1"),
        (tags(jdk="[1.8,)"), "", "other-1"),
        (tags(jdk="1.4"), "", "usual-1"),
        (tags(os=tags(family="!z/os")), "", "other-1"),
        (tags(file=tags(exists="${basedir}/pom.xml")), "", "other-1"),
        ("", "# -Pusual\n-P other\n", "other-1"),
        ("", "-P!usual", ""),
    ],
)
def test_profiles(computer, activation, options, jars):
    install(computer, "usual:1", "other:1")
    usual = tags(id="usual", activation=tags(activeByDefault="true")) + uses("usual:1")
    other = tags(id="other", activation=activation) + uses("other:1")
    profiles = tags(profiles=tags(profile=usual) + tags(profile=other))
    computer.write({"pom.xml": pom("app:1", profiles), ".mvn/maven.config": options})
    assert computer.jars() == jars


@pytest.mark.parametrize("way", ["settings", "config", "environment"])
def test_a_local_repository_elsewhere(computer, monkeypatch, way):
    computer.repository = computer.home / "else where"
    computer.install("a:1")
    computer.write({"pom.xml": pom("app:1", uses("a:1"))})
    option = f'-Dmaven.repo.local="{computer.repository}"'
    if way == "settings":
        settings = tags(settings=tags(localRepository="${user.home}/else where"))
        write(computer.home, {".m2/settings.xml": settings})
    elif way == "config":
        computer.write({".mvn/maven.config": option})
    else:
        monkeypatch.setenv("MAVEN_OPTS", f"-Xmx1g {option}")
    assert computer.jars() == "a-1"


def test_sibling_modules_are_sources_at_any_depth(computer):
    install(computer, "lib:1", "released:1", "core:7")
    top, own = parent("top:${revision}"), "${project.version}"
    computer.write(
        {
            ".mvn/maven.config": "-Drevision=7",
            "pom.xml": pom("top:${revision}", modules("apps", "libs/core", "util", "released")),
            "apps/pom.xml": pom("apps", top, modules("web")),
            "apps/web/pom.xml": pom("web", parent("apps:7"), uses(f"core:{own}", "released:1")),
            "libs/core/pom.xml": pom("core", top, uses(f"util:{own}", "lib:1")),
            "util/pom.xml": pom("util", top, tags(build=tags(sourceDirectory="code"))),
            "released/pom.xml": pom("released", top),
        }
    )
    generated = ["util/target/generated-sources/api/src/main/java"]
    roots = ["apps/web/src/main/java", "libs/core/src/main/java", "util/code", *generated]
    computer.sources(*roots, "released/src/main/java")
    assert computer.roots(roots[0]) == roots[1:]
    assert computer.roots("apps/web/src/test/java") == roots
    assert (computer.jars(roots[0]), computer.notices(roots[0])) == ("lib-1 released-1", [])


def test_a_parent_beside_its_modules(computer):
    beside = parent("top:1", relativePath="../top/pom.xml")
    computer.write(
        {
            "top/pom.xml": pom("top:1", modules("../a", "../b")),
            "a/pom.xml": pom("a", beside, uses("b:1")),
            "b/pom.xml": pom("b", beside),
        }
    )
    computer.sources("b/src/main/java")
    assert computer.roots("a/src/main/java") == ["b/src/main/java"]


@pytest.mark.parametrize(
    ("declared", "codec"),
    [("UTF-8", "utf-8-sig"), ("Shift_JIS", "cp932"), ("UTF-16", "utf-16"), ("UTF-8", "cp932")],
)
@pytest.mark.parametrize(
    "opening", ['<project xmlns="urn:pom">', "<project xmlns='urn:pom' xsi:schemaLocation='a'>"]
)
def test_a_pom_as_people_save_it(computer, declared, codec, opening):
    computer.install("a:1", tags(name="S&oslash;ren"))
    body = pom("app:1", tags(name="受注①表"), uses("a:\r\n 1\r\n")).replace("<project>", opening)
    text = f'<?xml version="1.0" encoding="{declared}"?>\r\n{body}\r\n'
    (computer.project / "pom.xml").write_bytes(text.encode(codec))
    assert (computer.jars(), computer.notices()) == ("a-1", [])


def test_what_is_missing_or_broken_costs_only_itself(computer):
    install(computer, "a:1", "torn:1")
    write(computer.repository, {"org/x/torn/1/torn-1.pom": "<html><body>Not found"})
    computer.write({"pom.xml": pom("app:1", uses("gone:1", "torn:1", "a:1", "b:${none}"))})
    assert computer.jars() == "torn-1 a-1"
    broken, missing = computer.notices()
    assert broken.startswith("pom.xml: The downloaded torn-1.pom cannot be read")
    assert "(2): org.x:gone:1, org.x:b:${none}. Fetch them with `mvn test-compile`" in missing


def test_a_module_that_is_not_understood_sees_those_beside_it(computer):
    computer.write({"pom.xml": pom("top:1"), "a/pom.xml": "<project>\n<dependencies></project>"})
    computer.sources("b/src/main/java")
    assert computer.roots("a/src/main/java") == ["b/src/main/java"]
    (notice,) = computer.notices("a/src/main/java")
    assert notice.startswith("pom.xml:2: a/pom.xml cannot be read (mismatched tag)")


def test_circles_end(computer):
    computer.install("a:1", parent("a:1"), manages(bom("a:1")), uses("b:1"))
    computer.install("b:1", uses("a:1"))
    growing = tags(properties=tags(x="${y}${y}", y="${x}${x}"))
    computer.write({"pom.xml": pom("app:1", modules("."), growing, uses("a:1", "c:${x}"))})
    assert computer.jars() == "a-1 b-1"
    assert len(computer.notices()[0]) < 500
