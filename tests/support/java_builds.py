"""Small Maven and Gradle builds, and the stores of libraries that they use."""

import hashlib

from covanalyze.base.settings import Settings
from covanalyze.languages.java.source.dependencies import dependencies_of
from covanalyze.render.common.notices import lines
from support.command import write

_VARIABLES = "MAVEN_OPTS MAVEN_ARGS GRADLE_USER_HOME GRADLE_RO_DEP_CACHE XDG_CACHE_HOME"


def tags(**texts):
    return "".join(f"<{name}>{text}</{name}>" for name, text in texts.items())


def named(coordinates):
    """`a:1` is the artifact `a` of the group `org.x`, in version 1."""
    artifact, _, version = coordinates.partition(":")
    return tags(groupId="org.x", artifactId=artifact) + (tags(version=version) if version else "")


def dependency(coordinates, without=None, **more):
    excluded = tags(exclusions=tags(exclusion=named(without))) if without else ""
    return tags(dependency=named(coordinates) + tags(**more) + excluded)


def uses(*dependencies):
    return tags(dependencies="".join(d if "<" in d else dependency(d) for d in dependencies))


def manages(*dependencies):
    return tags(dependencyManagement=uses(*dependencies))


def bom(coordinates):
    return dependency(coordinates, type="pom", scope="import")


def parent(coordinates, **more):
    return tags(parent=named(coordinates) + tags(**more))


def modules(*folders):
    return tags(modules="".join(tags(module=each) for each in folders))


def pom(coordinates, *parts):
    return tags(project=named(coordinates) + "".join(parts))


class Computer:
    """A home folder with no libraries yet, and a folder for a project."""

    def __init__(self, folder, monkeypatch):
        self.home, self.project = folder / "home", folder / "project"
        self.repository = self.home / ".m2/repository"
        self.cache = self.home / ".gradle/caches/modules-2/files-2.1"
        (self.project / ".git").mkdir(parents=True)
        for name in ("HOME", "USERPROFILE", "MAVEN_HOME"):
            monkeypatch.setenv(name, str(self.home))
        for name in _VARIABLES.split():
            monkeypatch.delenv(name, raising=False)

    def install(self, coordinates, *parts, jars=("",)):
        """Into Maven's repository. `jars` has what follows the version in each jar's name."""
        artifact, version = coordinates.split(":")
        start = f"org/x/{artifact}/{version}/{artifact}-{version}"
        files = {f"{start}{each}.jar": "" for each in jars}
        write(self.repository, {f"{start}.pom": pom(coordinates, *parts), **files})

    def download(self, coordinates, *parts, group="org.x", files=None):
        """Into Gradle's cache. `files` take the place of the jar."""
        artifact, version = coordinates.split(":")
        files = {f"{artifact}-{version}.jar": ""} if files is None else files
        for name, text in {f"{artifact}-{version}.pom": pom(coordinates, *parts), **files}.items():
            checksum = hashlib.sha1(name.encode()).hexdigest()
            write(self.cache, {f"{group}/{artifact}/{version}/{checksum}/{name}": text})

    def write(self, files):
        write(self.project, files)

    def sources(self, *roots):
        self.write({f"{root}/p/A.java": "package p;\nclass A {}\n" for root in roots})

    def found(self, root="src/main/java", **settings):
        return dependencies_of(self.project / root, Settings(**settings))

    def jars(self, root="src/main/java", **settings):
        return " ".join(each.stem for each in self.found(root, **settings).class_path)

    def roots(self, root="src/main/java", **settings):
        """Those after the root itself."""
        first, *others = self.found(root, **settings).source_roots
        assert first == self.project / root
        return [each.relative_to(self.project).as_posix() for each in others]

    def notices(self, root="src/main/java", **settings):
        notices = self.found(root, **settings).notices
        assert len(lines(notices, "ja")) == len(notices)
        return lines(notices, "en")
