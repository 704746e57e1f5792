"""Jars from the repositories that Maven is set up to use."""

import os
import subprocess
import sys
from pathlib import Path

TOOLS = {
    "junit": "org.junit.platform:junit-platform-console-standalone:1.10.2:",
    "jacoco": "org.jacoco:org.jacoco.cli:0.8.12:nodeps",
    "agent": "org.jacoco:org.jacoco.agent:0.8.12:runtime",
}


def _maven(folder: Path, body: str, *arguments: str) -> None:
    (folder / "pom.xml").write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>corpus</groupId>"
        f"<artifactId>corpus</artifactId><version>1</version>{body}</project>"
    )
    command = ["mvn", "-q", "-B", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"Maven could not fetch the jars:\n{done.stdout}")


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
    plugin = (
        "<build><plugins><plugin><artifactId>maven-dependency-plugin</artifactId><configuration>"
        f"<outputDirectory>.</outputDirectory><artifactItems>{items}</artifactItems>"
        "</configuration></plugin></plugins></build>"
    )
    _maven(folder, plugin, "dependency:copy")


def class_path(folder: Path, coordinates: list[str]) -> list[Path]:
    """The jars of each `group:artifact:version[:classifier]`, and of all that it depends on."""
    listing = folder / "class-path.txt"
    if not listing.exists():
        tags = ("groupId", "artifactId", "version", "classifier")
        parts = (zip(tags, each.split(":"), strict=False) for each in coordinates)
        items = ("".join(f"<{tag}>{it}</{tag}>" for tag, it in each) for each in parts)
        folder.mkdir(parents=True, exist_ok=True)
        listed = "".join(f"<dependency>{each}</dependency>" for each in items)
        body = f"<dependencies>{listed}</dependencies>"
        _maven(folder, body, "dependency:build-classpath", f"-Dmdep.outputFile={listing.name}")
    return [Path(each) for each in listing.read_text().split(os.pathsep)]
