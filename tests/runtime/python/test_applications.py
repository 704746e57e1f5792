"""`--run` on code that has collaborators and libraries. The generated tests are run too."""

import pytest

from support.command import run_json, write
from support.environments import make_environment, run_generated
from support.running import by_name

# The analysis cannot follow a call through `eval`, so it stubs all of these.
LIBRARY = """
import os, time
def slug(text): return eval("'-' + text.lower()")
def stamp(text): return eval("text + str(time.time() > 0)")
def lookup(text): return eval("text + str(os.path.exists(os.sep))")
def announce(text): eval("text")
"""
SERVICE = """
from typing import Protocol
from words import announce, lookup, slug, stamp

class Store(Protocol):
    def save(self, name: str) -> int: ...

def parsed(store: Store, title: str): return store.save(slug(title))
def timed(store: Store, title: str): return store.save(stamp(title))
def filed(store: Store, title: str): return store.save(lookup(title))
def told(title: str): announce(title)
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"pyproject.toml": ""})
    make_environment(tmp_path / ".venv", {"words.py": LIBRARY})
    return tmp_path


def cases_of(file):
    report = run_json("branch", file, "--run", "--jobs", "1")
    return {name: function["cases"] for name, function in by_name(report).items()}


def test_only_a_harmless_library_function_loses_its_stub(project):
    write(project, {"service.py": SERVICE})
    assert '"service.slug"' in run_generated(project, "service.py")[0]
    text, _ = run_generated(project, "service.py", "--run")
    assert '"service.slug"' not in text
    assert 'store.save.assert_called_once_with("-title")' in text
    assert all(f'"service.{name}"' in text for name in ("stamp", "lookup", "announce"))


def test_a_wrong_call_or_field_is_reported_and_corrected(project):
    # The analysis takes it that nothing is monkey-patched.
    source = """
import importlib
importlib.import_module("builtins").__dict__["abs"] = lambda n: 41
class Refused(Exception):
    def __init__(self, code): self.code = code
    def __str__(self): return "refused"
def notify(mailer, n: int): mailer.send(abs(n))
def refuse(n: int): raise Refused(abs(n))
"""
    write(project, {"patched.py": source})
    found = cases_of("patched.py")
    assert "mailer.send.assert_called_once_with(3)" in found["notify"][0]["disagreement"]
    assert "code == 3" in found["refuse"][0]["disagreement"]
    text, _ = run_generated(project, "patched.py", "--run")
    assert "mailer.send.assert_called_once_with(41)" in text
    assert "raised.value.code == 41" in text


def test_refusals_closures_and_aware_times_are_confirmed(project):
    source = """
import functools
from datetime import datetime, timezone
def guarded(function):
    @functools.wraps(function)
    def wrapper(role: str):
        if role != "admin":
            raise PermissionError(role)
        return function(role)
    return wrapper
@guarded
def delete(role: str): return role + "!"
def epoch(): return datetime(1970, 1, 1, tzinfo=timezone.utc)
"""
    write(project, {"admin.py": source})
    found = cases_of("admin.py")
    assert {case["expected"]["kind"] for case in found["delete"]} == {"returns", "raises"}
    cases = [case for each in found.values() for case in each]
    assert [case for case in cases if not case["confirmed"] or "disagreement" in case] == []


def test_a_result_from_the_run_comes_with_its_calls(project):
    source = """
import difflib
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column
class Base(DeclarativeBase): pass
class Post(Base):
    __tablename__ = "post"
    title: Mapped[str] = mapped_column(primary_key=True)
def publish(session: Session):
    post = Post(title=difflib.get_close_matches("ab", ["abc"])[0])
    session.add(post)
    return post
"""
    write(project, {"blog.py": source})
    text, _ = run_generated(project, "blog.py", "--run")
    assert 'result.title == "abc"' in text
    assert "session.add.assert_called_once_with(" in text
