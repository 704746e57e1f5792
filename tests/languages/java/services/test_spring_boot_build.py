"""A two-module Spring Boot and Lombok build, from its sources to `mvn test`, with no class path."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from covanalyze.base.settings import Settings
from covanalyze.languages.java.source.dependencies import dependencies_of
from support.command import ROOT, run, run_json
from support.junit import QUICK_JVM

pytestmark = pytest.mark.skipif(not shutil.which("mvn"), reason="needs Maven and a JDK 17")


def maven(folder, *arguments):
    options = " ".join([os.environ.get("MAVEN_OPTS", ""), *QUICK_JVM])
    done = subprocess.run(
        [shutil.which("mvn"), "--batch-mode", "--quiet", *arguments],
        cwd=folder,
        env=os.environ | {"MAVEN_OPTS": options},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
    )
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-2000:]


def test_generated_tests_pass_in_both_modules(tmp_path):
    """One test, since each step takes seconds and needs the one before."""
    shop = Path(shutil.copytree(ROOT / "fixtures/shop", tmp_path / "shop"))
    listing = "dependency:build-classpath", "-Dmdep.outputFile=target/class-path.txt"
    maven(shop, "-Dmaven.main.skip", "compile", *listing)

    for module in (shop / "domain", shop / "app"):
        mavens = (module / "target/class-path.txt").read_text().split(os.pathsep)
        found = dependencies_of(module / "src/main/java", Settings())
        assert found.class_path == [Path(each) for each in mavens if each.endswith(".jar")]
        assert not found.notices

    result = run("branch", shop, "--format", "junit", "-o", shop)
    assert result.exit_code == 0, result.stderr
    assert (shop / "domain/src/test/java/com/example/shop/domain/ProductBranchTest.java").exists()
    assert (shop / "app/src/test/java/com/example/shop/app/OrderServiceBranchTest.java").exists()

    texts = [each.read_text() for each in shop.glob("*/src/test/java/**/*Test.java")]
    tests = [test for text in texts for test in text.split("@Test\n")[1:]]
    checking = re.compile(r"\b(assert(?!DoesNotThrow)\w+|verify)\(")
    assert sum(not checking.search(test) for test in tests) <= 0.05 * len(tests)
    assert not any("NullPointerException" in test for test in tests)
    functions = run_json("branch", shop, "--exclude", "**/src/test/**")["functions"]
    goals = [goal for each in functions for goal in each["goals"]]
    checked = [it for it in goals if it["status"] == "covered" and it.get("checked", True)]
    assert len(checked) >= 0.95 * len(goals) > 30

    maven(shop, "test", f"-DargLine={' '.join(QUICK_JVM)}")
    for module in (shop / "domain", shop / "app"):
        reports = module.glob("target/surefire-reports/TEST-*.xml")
        suites = [ElementTree.parse(each).getroot().attrib for each in reports]
        assert sum(int(each["tests"]) for each in suites) >= 5
        assert sum(int(each["skipped"]) for each in suites) == 0
