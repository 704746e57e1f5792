"""The data classes of frameworks: the generated tests pass against the real libraries."""

import re
import shutil

import pytest

from covanalyze.base.settings import Settings
from covanalyze.languages.python.inputs.field_types import narrowed
from covanalyze.languages.python.language import create
from covanalyze.languages.python.library import FLOAT, INT, STR
from covanalyze.languages.python.program import data_classes
from covanalyze.languages.python.program.classes import FromOutside, defined_by
from covanalyze.languages.python.semantics.safety import is_harmless_class
from covanalyze.suite.places import fits
from covanalyze.symbolic.modes.simplest import simplest
from support.command import ROOT, run, run_json, write
from support.generated import run_pytest

FIXTURES = ROOT / "fixtures" / "data_models"
DJANGO_SETUP = """
import django, django.conf
apps = ["django.contrib.auth", "django.contrib.contenttypes", "shop"]
django.conf.settings.configure(INSTALLED_APPS=apps)
django.setup()
"""
# For each fixture: how many of its goals no valid value reaches, and text that its tests must have.
EXPECTED = {
    "with_pydantic.py": (1, "Item(sku=", "price=Decimal(", "pytest.raises(ValidationError)"),
    "with_attrs.py": (0, "Cart(items=6)", "== Money(cents=8, ", '"level": '),
    "with_sqlalchemy.py": (0, "account=Account(", "Captain()"),
    "shop/models.py": (0, "Book(author=Author(", 'status="live"'),
}


def test_generated_tests_pass_against_the_real_frameworks(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "project"))
    written = {"conftest.py": DJANGO_SETUP}
    for index, (name, (unreachable, *wanted)) in enumerate(EXPECTED.items()):
        result = run("branch", name, "--jobs", 1, "--format", "pytest")
        text = written[f"test_{index}.py"] = result.stdout
        assert "infeasible" not in result.stderr and "error" not in result.stderr
        assert re.findall(r"(\d+) unknown", result.stderr) == [str(unreachable)] * bool(unreachable)
        assert [each for each in wanted if each not in text] == []
        assert "Mock" not in text and "raises(AttributeError" not in text
        known = re.findall(r"(?s)def test_known_.*?\n\n", text)
        assert len(known) == (FIXTURES / name).read_text().count("def known_")
        assert [each for each in known if "Nothing is asserted" in each] == []
    write(tmp_path / "project", written)
    done = run_pytest(tmp_path / "project")
    assert done.returncode == 0, done.stdout


def test_a_test_imports_what_a_relationship_names(tmp_path, monkeypatch):
    header = """
from typing import TYPE_CHECKING
from sqlalchemy import ForeignKey
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship
"""
    files = {
        "parents.py": f"""{header}
if TYPE_CHECKING:
    from children import Child
class Base(DeclarativeBase): pass
class Parent(Base):
    __tablename__ = "parents"
    id: Mapped[int] = mapped_column(primary_key=True)
    children: Mapped[list["Child"]] = relationship()
    def is_saved(self):
        return 0 if self.id is None else 1
""",
        "children.py": f"""{header}
from parents import Base
class Child(Base):
    __tablename__ = "children"
    id: Mapped[int] = mapped_column(ForeignKey("parents.id"), primary_key=True)
""",
    }
    write(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"test_it.py": run("branch", "parents.py", "--format", "pytest").stdout})
    assert "2 passed" in run_pytest(tmp_path).stdout


def test_a_framework_is_known_by_its_names_alone(tmp_path):
    source = """
from flask_sqlalchemy import SQLAlchemy
from pydantic import EmailStr
from sqlmodel import Field, SQLModel
db = SQLAlchemy()
class Post(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    likes = db.Column(db.Integer, nullable=False)
class Hero(SQLModel, table=True):
    id: int | None = Field(default=None, primary_key=True)
    email: EmailStr
    age: int = Field(ge=18)
def f(post: Post, hero: Hero):
    return 1 if post.likes > hero.age else 0
"""
    write(tmp_path, {"app.py": source})
    text = run("branch", tmp_path / "app.py", "--format", "pytest").stdout
    assert "Post(likes=19)" in text and 'Hero(email="user@example.com", age=18)' in text


def test_no_proof_relies_on_validation(tmp_path):
    source = """
import attrs, pydantic, typing
@typing.final
class Item(pydantic.BaseModel, frozen=True):
    count: int = pydantic.Field(gt=0)
@typing.final
@attrs.frozen
class Box:
    count: int = attrs.field(validator=attrs.validators.gt(0))
def f(item: Item, box: Box):
    if item.count < 0 or item.count is None:  # after `model_construct`
        return 1
    if box.count < 0:  # after `attrs.validators.set_disabled`
        return 2
"""
    write(tmp_path, {"app.py": source})
    goals = run_json("branch", tmp_path / "app.py")["functions"][0]["goals"]
    assert sorted(each["status"] for each in goals) == ["covered"] * 2 + ["unknown"] * 2


def owner_of(path, method):
    functions = create(Settings()).read(path).functions
    return next(each for each in functions if each.name == method).function.owner


@pytest.mark.parametrize(
    "name, method, members",
    [
        ("shop/models.py", "Book.publish", "save objects DoesNotExist loan_set pages"),
        ("with_sqlalchemy.py", "Account.withdraw", "balance entries query metadata __table__"),
        ("with_pydantic.py", "Span.width", "model_dump_json model_construct"),
    ],
)
def test_what_only_the_framework_has_comes_from_outside(name, method, members):
    cls = owner_of(FIXTURES / name, method)
    assert data_classes.holds_data(cls)
    for member in members.split():
        with pytest.raises(FromOutside):
            cls.lookup(member)


@pytest.mark.parametrize(
    "declaration",
    [
        "class A(pydantic_settings.BaseSettings):",
        "class A(vendor.Mixin, pydantic.BaseModel):",
        "class A(pydantic.BaseModel):\n    if vendor.NEW:\n        x: int = 0",
        "@marked\nclass A:",
        "class A:",
    ],
)
def test_other_classes_hold_no_data(tmp_path, declaration):
    source = f"""
import pydantic, pydantic_settings, typing, vendor
@typing.dataclass_transform()
def marked(cls):
    return vendor.convert(cls)
{declaration}
    def f(self): pass
"""
    write(tmp_path, {"app.py": source})
    module = create(Settings()).read(tmp_path / "app.py").functions[0].module
    node = module.tree.body[-1]
    assert not data_classes.holds_data(defined_by(node))


@pytest.mark.parametrize(
    "of, limits, first, refused",
    [
        (INT, {"gt": 0, "le": 100}, 1, 101),
        (INT, {"ge": 7, "multiple_of": 5}, 10, 11),
        (FLOAT, {"gt": 0, "lt": 1}, 0.5, 1.0),
        (STR, {"min_length": 2, "max_length": 3}, "aa", "abcd"),
        (STR, {"pattern": "^x+$", "min_length": 2}, "xx", "x"),
    ],
)
def test_a_narrowed_type_has_only_valid_values(of, limits, first, refused):
    found = narrowed(of, limits)
    assert simplest(found).value == first and found.bound is of
    assert not any(fits(each, refused) for each in found.candidates)


@pytest.mark.parametrize(
    "base, field, is_harmless",
    [
        ("pydantic.BaseModel", "pydantic.Field(gt=0)", True),
        ("pydantic.BaseModel", "pydantic.Field(default_factory=input)", False),
        ("sqlalchemy.orm.DeclarativeBase", "sqlalchemy.orm.mapped_column()", True),
        ("django.db.models.Model", "0", False),
    ],
)
def test_a_model_is_harmless_unless_it_can_reach_outside(tmp_path, base, field, is_harmless):
    source = f"""
import django.db.models, pydantic, sqlalchemy.orm
class Item({base}):
    size: int = {field}
    def f(self): return self.size
"""
    write(tmp_path, {"app.py": source})
    assert is_harmless_class(owner_of(tmp_path / "app.py", "Item.f")) is is_harmless
