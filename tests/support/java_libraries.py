"""A library of our own as a jar, and source code that calls it."""

import re
import zipfile

from support.junit import QUICK_JVM, run_tool

_WITHOUT_PARAMETERS = re.compile(r"^    public static (\S+) (\w+)\(\)", re.MULTILINE)


def class_files(sources, folder, release=17):
    """Each class file's bytes, by its name in a jar."""
    flags = [f"-J{flag}" for flag in QUICK_JVM]
    options = ["--release", str(release), "-encoding", "UTF-8", "-proc:none", "-g", "-d", folder]
    run_tool("javac", *flags, *options, *sources)
    found = sorted(folder.rglob("*.class"))
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in found}


def write_jar(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as jar:
        for name, data in files.items():
            jar.writestr(name, data)
    return path


def caller_of(source):
    """A class `CallsX` that passes on each public static method of `lib.X` with no parameters."""
    methods = _WITHOUT_PARAMETERS.findall(source.read_text("utf-8"))
    lines = [
        f"static {type} {name}() {{ return {source.stem}.{name}(); }}" for type, name in methods
    ]
    imports = f"import java.util.*; import lib.{source.stem}; import lib.{source.stem}.*;"
    return "\n".join([f"package app; {imports}", f"class Calls{source.stem} {{", *lines, "}"])
