"""The dependencies of a Gradle project, found without Gradle."""

import json

import pytest

from support.java_builds import manages, tags, uses

CATALOG = """
[versions]
a = "1"
[libraries]
my-a = { module = "org.x:a", version.ref = "a" }
long = { group = "org.x", name = "a", version = { strictly = "1" } }
[bundles]
all = ["my-a"]
"""


@pytest.mark.parametrize(
    "script",
    [
        "dependencies { implementation 'org.x:a:1' }",
        '\ufeffdependencies {\r\n  api("org.x:a:1") // api("org.x:a:2")\r\n}\r\n',
        "dependencies { /* api 'org.x:a:2' */ compile group: 'org.x',\n name: 'a', version: '1' }",
        'dependencies { testImplementation(group = "org.x", name = "a", version = "1") }',
        'dependencies { "compileOnly"("org.x", "a", "1") }',
        'dependencies { add("api", "org.x:a:1"); annotationProcessor("org.x:a:2") }',
        "dependencies { implementation(\n['org.x:a:1'],\n) }",
        "ext { v = '1' }\ndependencies { api \"org.x:a:$v\" }",
        "ext.v = [a: '1']\ndependencies { api \"org.x:a:${v.a}\", \"org.x:a:${v['a']}\" }",
        "ext { set('v', '1') }\ndependencies { api 'org.x:a:' + rootProject.ext.v }",
        "def v = findProperty('none') ?: '1'\ndependencies { api \"org.x:a:$v\" }",
        'extra["v"] = "1"\ndependencies { api("org.x:a:${property("v")}") }',
        'val v by extra("1")\ndependencies { api("org.x:a:$v") }',
        'val saved: String by project\ndependencies { api("org.x:a:$saved") }',
        'apply from: "$rootDir/gradle/more.gradle"\ndependencies { api deps.a }',
        "dependencies { api libs.my.a }",
        "dependencies { api(libs.bundles.all) }",
        "dependencies { api(libs.long); api('org.x:a:2') }",
        'dependencies { api("org.x:a:${libs.versions.a.get()}") }',
        "dependencies { api 'org.x:a:[1,2)' }",
        "dependencies { api 'org.x:a'\n constraints { api 'org.x:a:1' } }",
        "dependencies { api('org.x:a') { version { strictly '1' } } }",
        "dependencies.api 'org.x:a:2'\nconfigurations.all { resolutionStrategy.force 'org.x:a:1' }",
        "buildscript { dependencies { classpath 'org.x:a:2' } }\ndependencies.api 'org.x:a:1'",
        "plugins { id 'shop.base' }",
    ],
)
def test_ways_to_declare_a_library(computer, script):
    computer.download("a:1")
    computer.download("a:2")
    computer.write(
        {
            "build.gradle": script,
            "gradle.properties": "# saved = 2\nsaved = 1\n",
            "gradle/libs.versions.toml": CATALOG,
            "gradle/more.gradle": "ext.deps = [a: 'org.x:a:1']",
            "buildSrc/src/main/kotlin/shop.base.gradle.kts": "dependencies { api(libs.my.a) }",
        }
    )
    assert (computer.jars(), computer.notices()) == ("a-1", [])


def test_the_highest_version_wins_in_either_store(computer):
    computer.download("a:1", uses("only-of-loser:1"))
    computer.download("a:1.10")
    computer.install("b:1", uses("a:1.10", "a-never-fetched:1"))
    computer.write(
        {
            "build.gradle": """dependencies {
                api 'org.x:a:1'
                api('org.x:b:1') { exclude module: 'a-never-fetched' }
            }"""
        }
    )
    assert (computer.jars(), computer.notices()) == ("a-1.10 b-1", [])


@pytest.mark.parametrize(
    "script",
    [
        "dependencies { api('org.x:a:1') { transitive = false } }",
        "dependencies { api 'org.x:a:1@jar' }",
        "configurations.all { exclude group: 'org.x', module: 'b' }\ndependencies.api 'org.x:a:1'",
        'configurations { api { exclude(module = "b") } }\ndependencies.api("org.x:a:1")',
    ],
)
def test_exclusions(computer, script):
    computer.download("a:1", uses("b:1"))
    computer.write({"build.gradle": script})
    assert (computer.jars(), computer.notices()) == ("a-1", [])


BOOT = "id 'org.springframework.boot' version '3.0'"
MANAGEMENT = "id 'io.spring.dependency-management' version '1.1'"
BOOT_BOM = "org.springframework.boot:spring-boot-dependencies:3.0"


@pytest.mark.parametrize(
    ("script", "jars"),
    [
        (f"dependencies {{ api platform('{BOOT_BOM}') }}", "a-1 b-3"),
        (f"dependencies {{ api enforcedPlatform('{BOOT_BOM}') }}", "a-1 b-2"),
        (f"dependencyManagement {{ imports {{ mavenBom '{BOOT_BOM}' }} }}", "a-1 b-2"),
        (f"plugins {{ {BOOT}\n{MANAGEMENT} }}", "a-1 b-2"),
        (f"plugins {{ {BOOT}\n{MANAGEMENT} }}\next['b.version'] = '1'", "a-1 b-1"),
        (
            'plugins { id("org.springframework.boot") version "3.0" apply false }\n'
            "dependencies { api(platform(SpringBootPlugin.BOM_COORDINATES)) }",
            "a-1 b-3",
        ),
    ],
)
def test_boms(computer, script, jars):
    for each in ("a:2", "b:1", "b:2", "b:3"):
        computer.download(each)
    computer.download("a:1", uses("b:3"))
    for version, a in (("3.0", "a:1"), ("3.1", "a:2")):
        stated = tags(properties=tags(**{"b.version": 2})), manages(a, "b:${b.version}")
        name, group = f"spring-boot-dependencies:{version}", "org.springframework.boot"
        computer.download(name, *stated, group=group, files={})
    computer.write({"build.gradle": script + "\ndependencies { api 'org.x:a' }"})
    assert (computer.jars(), computer.notices()) == (jars, [])


def test_a_module_file_outranks_the_pom(computer):
    def variant(usage, **more):
        return {"attributes": {"org.gradle.usage": usage}, **more}

    elsewhere = {"available-at": {"group": "org.x", "module": "a-jvm", "version": "1"}}
    own = {"files": [{"name": "other-name.jar", "url": "a-jvm-1.jar"}]}
    needs = [{"group": "org.x", "module": "b", "version": {"requires": "1"}}]
    outer = [variant("java-api", **elsewhere), variant("kotlin-api", dependencies=[{}])]
    inner = [variant("java-api", **own), variant("java-runtime", dependencies=needs, **own)]
    computer.download(
        "a:1", uses("unused:1"), files={"a-1.module": json.dumps({"variants": outer})}
    )
    files = {"a-jvm-1.module": json.dumps({"variants": inner}), "other-name.jar": ""}
    computer.download("a-jvm:1", files=files)
    computer.download("b:1", files={"b-1.module": "{", "b-1.jar": ""})
    computer.write({"build.gradle": "dependencies { api 'org.x:a:1' }"})
    assert computer.jars() == "other-name b-1"
    (notice,) = computer.notices()
    assert "b-1.module cannot be read" in notice


def test_projects(computer):
    for each in ("all:1", "passed:1", "kept:1", "only:1"):
        computer.download(each)
    computer.write(
        {
            "settings.gradle": """
                include 'app', ':libs:my-core',
                    'util', 'unused'
                project(':util').projectDir = file('shared/utilities')""",
            "build.gradle": """
                ext.v = '1'
                subprojects { dependencies { testImplementation "org.x:all:$v" } }
                project(':app') {
                    dependencies { api "org.x:only:$v"; api projects.libs.myCore }
                }""",
            "libs/my-core/build.gradle.kts": """dependencies {
                implementation(project(path = ":util"))
                implementation("org.x:passed:$v")
                compileOnly("org.x:kept:1")
            }""",
            "shared/utilities/build.gradle": "sourceSets { main { java { srcDirs = ['code'] } } }",
        }
    )
    generated = "libs/my-core/build/generated/source/proto/main/java"
    roots = ["libs/my-core/src/main/java", generated, "shared/utilities/code"]
    computer.sources("app/src/main/java", "unused/src/main/java", *roots)
    assert computer.roots("app/src/main/java") == roots
    assert computer.jars("app/src/main/java") == "all-1 only-1 passed-1"


def test_files(computer):
    script = """dependencies {
        implementation files('one.jar', "$projectDir/gone.jar")
        implementation fileTree(dir: 'libs', include: ['*.jar'], exclude: 'old-*')
        implementation(fileTree("more") { include("**/b*.jar") })
    }"""
    jars = ["one.jar", "libs/a.jar", "libs/old-a.jar", "more/x/b.jar", "more/c.jar"]
    computer.write({"build.gradle": script, **dict.fromkeys(jars, "")})
    assert computer.jars() == "one a b"
    assert "(1): gone.jar" in computer.notices()[0]


def test_what_only_running_would_show_is_named(computer):
    computer.download("a:1")
    script = 'dependencies {\n api pick()\n api "org.x:a:${latest()}"\n api "org.x:gone:1"\n}'
    computer.write({"settings.gradle": "", "app/build.gradle": script})
    computer.sources("other/src/main/java")
    assert computer.jars("app/src/main/java") == "a-1"
    assert computer.roots("app/src/main/java") == ["other/src/main/java"]
    missing, computed = computer.notices("app/src/main/java")
    assert "(1): org.x:gone:1" in missing
    assert "app/build.gradle:2, app/build.gradle:3" in computed


@pytest.mark.parametrize(
    "text",
    ["}}) 'open", "(" * 5000, "a " * 5000, "a = " * 5000, "\0", "apply from: 'build.gradle'"],
    ids=range(6),
)
def test_a_script_that_makes_no_sense_costs_only_the_rest_of_itself(computer, text):
    computer.download("a:1")
    script = f"dependencies {{ api 'org.x:a:1' }}\n{text}"
    computer.write({"build.gradle": script, "gradle/libs.versions.toml": "[libraries]\na = 1"})
    assert computer.jars() == "a-1"
    assert "gradle/libs.versions.toml cannot be read" in computer.notices()[0]
