"""Jars from the repositories that Maven is set up to use."""

import subprocess
import sys
from pathlib import Path

TOOLS = {
    "junit": "org.junit.platform:junit-platform-console-standalone:1.10.2:",
    "jacoco": "org.jacoco:org.jacoco.cli:0.8.12:nodeps",
    "agent": "org.jacoco:org.jacoco.agent:0.8.12:runtime",
}


def fetch_jars(folder: Path, wanted: dict[str, str]) -> None:
    """Saves each `group:artifact:version:classifier` as NAME.jar, without its dependencies."""
    if all((folder / f"{name}.jar").exists() for name in wanted):
        return
    tags = ("groupId", "artifactId", "version", "classifier", "destFileName")
    items = "".join(
        "<artifactItem>"
        + "".join(f"<{t}>{v}</{t}>" for t, v in zip(tags, values, strict=True) if v)
        + "</artifactItem>"
        for values in ([*where.split(":"), f"{name}.jar"] for name, where in wanted.items())
    )
    (folder / "pom.xml").write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>corpus</groupId>"
        "<artifactId>corpus</artifactId><version>1</version><build><plugins><plugin>"
        "<artifactId>maven-dependency-plugin</artifactId><configuration>"
        f"<outputDirectory>.</outputDirectory><artifactItems>{items}</artifactItems>"
        "</configuration></plugin></plugins></build></project>"
    )
    command = ["mvn", "-q", "-B", "dependency:copy"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"Maven could not fetch the jars:\n{done.stdout}")
