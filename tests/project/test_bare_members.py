"""Bare getters and constructors are in reports, and not in test files."""

import re

import pytest

from covanalyze.languages.language import language_name, open_language
from support.command import names, run, run_json, write

PYTHON = """
import functools
LIMIT = 3
def wrap(f): return lambda *a: f(*a) + 1

class Unpacks:
    def __init__(self, name, size=1):
        "Doc."
        self._name = name
        self.size: int = size
        self.items, = [[]]
class Plain:
    def __init__(self, name):  # bare
        self._name = name
        self.count: int = -1
        self.items = []
        self.seen = set()
        self.limit = LIMIT
    @property
    def name(self):  # bare
        "Doc."
        return self._name
    def get_count(self):  # bare
        return self.count
    def through_property(self):
        return self.name
    def of_other(self, other):
        return other.count
    def deeper(self):
        return self._name.first
    def constant(self):
        return 3
    @wrap
    def wrapped(self):
        return self.count
    @functools.cached_property
    def once(self):
        return self.count
    def set_count(self, count):
        self.count = count
class Copies:
    def __init__(self, items):
        self.items = list(items)
class Reads:
    def __init__(self, settings):
        self.size = settings.SIZE
class Extends(Plain):
    def __init__(self):
        super().__init__("x")
class Checked:
    def __init__(self, age):
        self.age = age
    @property
    def age(self):  # bare
        return self._age
    @age.setter
    def age(self, age):
        self._age = max(age, 0)
class Hooked:
    def __init__(self, age):
        self.age = age
    def __setattr__(self, name, value):
        pass
def function(self):
    return self.name
"""
JAVA = """
import java.util.*;
class Plain {
    static final int LIMIT = 3;
    int count; String name; List<String> items; Object other; Plain next;
    private Plain() {}  // bare
    Plain(String name) {  // bare
        super();
        this.name = name; // a comment
        count = -1;
        count = Plain.LIMIT;
        items = new ArrayList<>();
        other = null;
    }
    Plain(int count) { this.count += count; }
    Plain(long count) { this.count = (int) count; }
    Plain(List<String> items) { this.items = new ArrayList<>(items); }
    Plain(Plain from) { from.count = 1; }
    Plain(char c) { this("c"); }
    Plain(byte b) { other = new Random(); }
    Plain(short count) { count = count; }
    int getCount() { return count; }  // bare
    String name() { /* why */ return this.name; }  // bare
    int same(int count) { return count; }
    int deeper() { return next.count; }
    int constant() { return 3; }
    Plain self() { return this; }
    void nothing() { return; }
    void setCount(int count) { this.count = count; }
    static class Block {
        int size;
        { size = 2 * LIMIT; }
        Block() {}
    }
    static class Failure extends RuntimeException {
        Failure(String message) { super(message); }
    }
}
"""


@pytest.mark.parametrize(
    "name, text", [("plain.py", PYTHON), ("Plain.java", JAVA)], ids=["py", "java"]
)
def test_only_what_returns_a_field_or_assigns_is_bare(tmp_path, name, text):
    write(tmp_path, {name: text})
    language = open_language(language_name(tmp_path / name))
    source = language.read(tmp_path / name)
    marked = [at for at, line in enumerate(text.split("\n"), 1) if line.endswith(" bare")]
    assert [each.span.line for each in source.functions if language.is_bare(each)] == marked


BOXES = {
    "pytest": (
        "box.py",
        "class Box:\n"
        "    def __init__(self, size: int): self.size = size\n"
        "    def width(self): return self.size\n"
        "    def twice(self): return 2 * self.size\n",
    ),
    "junit": (
        "Box.java",
        "class Box { int size; Box(int size) { this.size = size; }\n"
        "int width() { return size; } int twice() { return 2 * size; } }",
    ),
}


@pytest.mark.parametrize("format_name", BOXES)
def test_they_get_tests_only_when_named(tmp_path, format_name):
    name, text = BOXES[format_name]
    write(tmp_path, {name: text})
    command = "branch", tmp_path / name
    tests = run(*command, "--format", format_name).stdout
    assert len(re.findall(r"def test_|@Test", tests)) == 1
    assert ".twice()" in tests
    assert ".width()" in run(*command, "--format", format_name, "--function", "width").stdout
    assert len(names(run_json(*command))) == 3


def test_a_file_with_nothing_else_says_why_it_has_no_tests(tmp_path):
    write(tmp_path, {"Id.java": "class Id { int id; int id() { return id; } }"})
    result = run("branch", tmp_path, "--format", "junit", "-o", tmp_path / "out")
    assert (result.exit_code, list(tmp_path.glob("out/*"))) == (0, [])
    assert "unless --function names them" in result.stderr
