"""What is said of two versions of a file, from their syntax alone."""

from pathlib import Path

import pytest

from covanalyze.project.changes.declarations.files import Text, file_changes
from covanalyze.project.changes.declarations.moves import with_moves
from covanalyze.render.common.phrases import Phrasebook
from covanalyze.render.content.code_changes import describe_change

RATES = "".join(f'    "R{n}": {n},\n' for n in range(40))
ROWS = "".join(
    f'    Rate(code="R{n}", percent={n}, label="the rate number {n}"),\n' for n in range(9)
)
PYTHON = f'''\
"""Orders."""
import json
from decimal import Decimal
from shop.money import round_up

LIMIT = 10
FREE_FROM = Decimal("50.00")
HOSTS = ["a", "b"]
RATES = {{
{RATES}}}
ROWS = [
{ROWS}]
router = APIRouter(prefix="/admin", dependencies=[Depends(auth)])
app.include_router(orders, prefix="/v1", dependencies=[Depends(staff)])
app.add_middleware(Cors)
app.add_middleware(Gzip)
if DEBUG:
    LEVEL = 1

    def trace(depth=1): ...

class Status(Enum):
    NEW = 1
    PAID = 2

@dataclass(frozen=True)
class Point:
    x: int
    y: int = 0

class Item(Audited, BaseModel):
    quantity: int = Field(le=100, ge=1)
    price: Annotated[int, Field(gt=0)]
    name = Column(String(50), nullable=False)
    owner = models.ForeignKey(User, on_delete=models.PROTECT)

    @abstractmethod
    def total(self, tax: bool) -> int: ...

@app.get("/count", dependencies=[Depends(auth)])
@login_required
def count(n: int, size: int = 20, user=Depends(current)) -> int:
    return round_up(json.loads(f"{{n}}"), Decimal(1))

def create_app():
    @app.route("/")
    @staff_only
    def index():
        return "hi"
    app.include_router(users, dependencies=[Depends(admin)])
'''
JAVA = """\
package shop;
import java.util.*;
import javax.transaction.Transactional;

@Service
public class Shop extends Base implements Closeable, Sized {
    static final int LIMIT = 10, OTHER = 2;
    static final Map<String, Integer> RATES = Map.of("JP", 10, "US", 7, "DE", 19);
    @NotNull @Size(max = 50) private String name;
    static { register("shop"); }
    enum Status { NEW(1), PAID(2); Status(int code) {} }
    record Line(@Min(1) int count, String sku) {}
    interface Orders {
        @Query("select o from Order o where o.customer.id = :id and o.status = 'PAID' "
            + "order by o.created desc, o.id")
        List<Order> paid(@Param("id") long id);
        void purge();
    }
    @Transactional @PreAuthorize("hasRole('ADMIN')")
    public int pay(@Positive int yen, String... notes) throws IOException { return yen; }
    public int pay(long yen) { return 0; }
}
"""


def said(before, after, suffix=".py", names=("Shop", "Shop")):
    old, new = (
        None if text is None else Text(Path(name + suffix), text)
        for name, text in zip(names, (before, after), strict=True)
    )
    found = file_changes(old, new, "file", "python" if suffix == ".py" else "java")
    say = Phrasebook("en", "review")
    return " | ".join(describe_change(it.change, say, whole=True).plain for it in with_moves(found))


def edited(source, old, new):
    assert old in source
    return said(source, source.replace(old, new, 1), ".py" if source is PYTHON else ".java")


OUTSIDE = "code outside any function: "


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("LIMIT = 10", "LIMIT = 11", "LIMIT: 10 → 11"),
        ("LIMIT = 10", "LIMIT = (10,)", "LIMIT: 10 → (10,)"),
        ("LIMIT = 10\n", "", "LIMIT = 10 removed"),
        ('"50.00"', '"75.00"', 'FREE_FROM: Decimal("50.00") → Decimal("75.00")'),
        ('"a", "b"', '"a", "b", "*"', 'HOSTS: "*" added'),
        ('"R17": 17', '"R17": 71', 'RATES: "R17": 17 → "R17": 71'),
        ('    "R17": 17,\n', "", 'RATES: "R17": 17 removed'),
        ("percent=4", "percent=5", 'ROWS: percent=4 → percent=5 in Rate(code="R4", perc…'),
        (
            ", dependencies=[Depends(auth)])\napp",
            ")\napp",
            "router: dependencies=[Depends(auth)] removed",
        ),
        (
            "[Depends(staff)]",
            "[]",
            "app.include_router(orders): dependencies=[Depends(staff)] → dependencies=[]",
        ),
        ("app.add_middleware(Cors)\n", "", OUTSIDE + "app.add_middleware(Cors) removed"),
        (
            "LEVEL = 1",
            "LEVEL = 2",
            OUTSIDE + "if DEBUG: LEVEL = 1 def trace(depth… → if DEBUG: LEVEL = 2 def trace(depth…",
        ),
        ("depth=1", "depth=2", "trace: default 1 → 2 for depth"),
        ("PAID = 2", "PAID = 3", "Status.PAID: 2 → 3"),
        ("PAID = 2", "PAID = 2\n    VOID = 3", "Status: VOID = 3 added"),
        ("NEW = 1\n    PAID = 2", "PAID = 2\n    NEW = 1", "Status: order NEW, PAID → PAID, NEW"),
        ("frozen=True", "frozen=False", "Point: frozen=True → frozen=False in @dataclass"),
        ("y: int = 0", "y: float", "Point.y: type int → float; 0 removed"),
        ("Audited, BaseModel", "BaseModel", "Item: base Audited removed"),
        (
            "Audited, BaseModel",
            "BaseModel, Audited",
            "Item: order Audited, BaseModel → BaseModel, Audited",
        ),
        ("le=100", "le=5", "Item.quantity: le=100 → le=5"),
        ("gt=0", "ge=0", "Item.price: gt=0 → ge=0"),
        ("String(50)", "String(20)", "Item.name: String(50) → String(20)"),
        ("PROTECT", "CASCADE", "Item.owner: on_delete=models.PROTECT → on_delete=models.CASCADE"),
        ("tax: bool) -> int", "tax: bool) -> float", "Item.total: return type int → float"),
        ("@login_required\n", "", "count: @login_required removed"),
        (
            '"/count", dependencies=[Depends(auth)]',
            '"/count"',
            "count: dependencies=[Depends(auth)] removed from @app.get",
        ),
        ("= 20", "= 50", "count: default 20 → 50 for size"),
        ("Depends(current)", "None", "count: default Depends(current) → None for user"),
        ("def count(n: int,", "async def count(m: int,", "count: parameter n → m; async added"),
        ("n: int, size", "n: int, *, size", "count: parameter * added"),
        ("    @staff_only\n", "", "create_app.index: @staff_only removed"),
        ("shop.money", "shop.legacy", "imports differ: shop.money.round_up → shop.legacy.round_up"),
        ("import json", "import ujson as json", "imports differ: json → ujson"),
        ("import json", "import json, shop.signals", "imports differ: shop.signals added"),
        ("import json", "import json\nfrom x import Enum", "imports differ: x.Enum added"),
        ("LIMIT = 10", "LIMIT = (", "one of its versions could not be parsed"),
    ],
)
def test_python(old, new, expected):
    assert edited(PYTHON, old, new) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("@Service\n", "", "Shop: @Service removed"),
        ("public class", "final class", "Shop: public → final"),
        ("extends Base", "extends Other", "Shop: base Base → Other"),
        ("OTHER = 2", "OTHER = 3", "Shop.OTHER: 2 → 3"),
        ('"US", 7', '"US", 8', 'Shop.RATES: "US", 7 → "US", 8'),
        ("max = 50", "max = 20", "Shop.name: max = 50 → max = 20 in @Size"),
        ("@NotNull ", "", "Shop.name: @NotNull removed"),
        (
            'register("shop")',
            'register("store")',
            "Shop: " + OUTSIDE + 'static { register("shop"); } → static { register("store"); }',
        ),
        ("PAID(2)", "PAID(3)", "Shop.Status.PAID: (2) → (3)"),
        ("NEW(1), PAID(2)", "PAID(2), NEW(1)", "Shop.Status: order NEW, PAID → PAID, NEW"),
        ("@Min(1)", "@Min(0)", "Shop.Line.count: @Min(1) → @Min(0)"),
        ("String sku", "String sku, int price", "Shop.Line: int price added"),
        (
            "'PAID'",
            "'NEW'",
            """Shop.Orders.paid: ….status = 'PAID' " + "… → ….status = 'NEW' " + "… in @Query""",
        ),
        ("void purge();", "", "Shop.Orders: void purge() removed"),
        (
            "@Transactional @PreAuthorize(\"hasRole('ADMIN')\")",
            "",
            "Shop.pay: @Transactional removed; @PreAuthorize(\"hasRole('ADMIN')\") removed",
        ),
        ("@Positive ", "", "Shop.pay: @Positive removed from yen"),
        (" throws IOException", "", "Shop.pay: throws IOException removed"),
        (
            "public int pay(long",
            "synchronized long pay(long",
            "Shop.pay: public → synchronized; return type int → long",
        ),
        (
            "javax.",
            "jakarta.",
            "imports differ: javax.transaction.Transactional → jakarta.transaction.Transactional",
        ),
        (
            "import java.util.*;",
            "import java.util.*; import io.vavr.List;",
            "imports differ: io.vavr.List added",
        ),
        ("package shop", "package store", "package: renamed shop → store"),
    ],
)
def test_java(old, new, expected):
    assert edited(JAVA, old, new) == expected


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (PYTHON, '"""Orders."""', "# Orders"),
        (PYTHON, '["a", "b"]', "[\n  'a',  # first\n  '''b''',\n]"),
        (PYTHON, 'f"{n}"', "f'{n}'"),
        (PYTHON, "LIMIT = 10", "LIMIT = (\n  1_0\n)"),
        (PYTHON, '"/admin"', '"/ad" "min"'),
        (PYTHON, "le=100, ge=1", "ge=1, le=100,"),
        (
            PYTHON,
            "(n: int, size: int = 20, user=Depends(current))",
            "(\nn:int,size:int=20,user=Depends(current),\n)",
        ),
        (
            PYTHON,
            "import json\nfrom decimal import Decimal",
            "from decimal import Decimal\nimport os, json",
        ),
        (JAVA, "java.util.*;", "java.util.List; import java.util.Map;"),
        (JAVA, "@NotNull @Size(max = 50)", "@Size( max=50 ) /* why */ @NotNull"),
        (JAVA, "public int pay(long", "@Override public int pay(final long"),
        (JAVA, "Closeable, Sized", "Sized, Closeable"),
        (JAVA, "PAID(2);", "PAID(2),;"),
        (JAVA, '\' "\n            + "order', "' order"),
    ],
    ids=lambda text: text[:20],
)
def test_how_code_is_written_is_no_change(source, old, new):
    assert edited(source, old, new) == ""


def test_the_order_of_calls_that_configure_is_a_change():
    calls = "app.add_middleware(Cors)\n", "app.add_middleware(Gzip)\n"
    assert edited(PYTHON, "".join(calls), "".join(calls[::-1])).startswith(OUTSIDE + "order ")


def route(path, name):
    return f'@app.get("{path}")\ndef {name}(): ...\n'


@pytest.mark.parametrize(
    ("one", "other", "matters"),
    [
        (route("/users/me", "me"), route("/users/{id}", "user"), True),
        (route("/users/me", "me"), route("/orders/{id}", "order"), False),
        (route("/a/b", "b"), route("/{rest:path}", "rest"), True),
        (route("/a", "a"), "main.include_router(app)\n", True),
        ("@app.before_request\ndef a(): ...\n", "@app.before_request\ndef b(): ...\n", True),
        ("load_dotenv()\n", "KEY = os.getenv('KEY')\n", True),
        ("load_dotenv()\n", "from shop import settings\n", True),
        ("load_dotenv()\n", "LIMIT = 1\n", False),
        ("RATE = 5\n", "TAX = RATE * 2\n", True),
        ("RATE = 5\n", "def tax(): return RATE\n", False),
        ("from a import *\n", "from b import *\n", True),
        ("from a import x\n", "from b import y\n", False),
    ],
)
def test_statements_that_change_places(one, other, matters):
    found = said(one + other, other + one)
    assert found.startswith(OUTSIDE + "order ") if matters else not found


@pytest.mark.parametrize(
    ("use", "matters"),
    [
        ("def f(n: Decimal) -> Decimal: ...", False),
        ("def f(n): return Decimal(n)", True),
        ("class Item(BaseModel):\n    price: Decimal", True),
        ("@app.get('/')\ndef f(n: Decimal): ...", True),
    ],
)
def test_an_import_that_is_left_to_type_checkers(use, matters):
    before = f"from __future__ import annotations\nfrom decimal import Decimal\n{use}\n"
    found = said(before, before.replace("from decimal", "if TYPE_CHECKING:\n    from decimal"))
    assert found.endswith("decimal.Decimal if TYPE_CHECKING") if matters else not found


def test_a_router_that_is_included_inside_a_function():
    found = edited(PYTHON, "users, dependencies=[Depends(admin)]", "users")
    assert "app.include_router(users): dependencies=[Depends(admin)] removed" in found


def test_an_inner_class_that_configures_shows_its_fields():
    before = "class Order(Model):\n    total = 1\n"
    found = said(before, before + "    class Meta:\n        ordering = ['id']\n")
    assert "Order.Meta: ordering = ['id'] added" in found


def test_a_java_class_is_renamed_with_its_file():
    before = 'class Gate { Gate() {} static Gate ONE = new Gate(); String name = "Gate"; }'
    after = before.replace("Gate", "Door").replace('"Door"', '"Gate"')
    assert said(before, after, ".java", ("Gate", "Door")) == "Door: renamed Gate → Door"


def test_a_new_or_deleted_file_is_one_change():
    assert said(None, "LIMIT = 1\nsetup()\n") == "file added"
    assert said("LIMIT = 1\n", None) == "file removed"
    assert said(None, '"""A package."""\n') == ""


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("def f(a: Optional[List['X']]): ...", "def f(a: None | list[X]): ...", "hint"),
        ("def f(a: t.Union[int, str, None]): ...", "def f(a: int | str | None): ...", "hint"),
        ("Key = Union[int, str]", "Key = int | str", "hint"),
        ("KEY = 'name'", "KEY = name", "value"),
        ("def f(a): ...", "def f(a: int): ...", "hint"),
        ("@app.get\ndef f(a): ...", "@app.get\ndef f(a: int): ...", "type"),
        ("class C:\n a = 1", "class C:\n a: int = 1", "type"),
        ("def f(a: int | str): ...", "def f(a: str | int): ...", "type"),
        ("def f(a: Literal['List']): ...", "def f(a: Literal['list']): ...", "type"),
        ("def f(a: Optional[int]): ...", "def f(a: int): ...", "type"),
    ],
)
def test_a_type_that_means_what_it_did_is_only_a_hint(old, new, part):
    (found,) = file_changes(Text(Path("m.py"), old), Text(Path("m.py"), new), "m.py", "python")
    assert [edit.part for edit in found.change.edits] == [part]


def test_what_moves_to_another_file_is_compared_with_what_it_was():
    item = "@frozen\nclass Item:\n    count: int = Field(le=100)\n"
    before, after = Text(Path("a.py"), f"LIMIT = 1\n{item}"), Text(Path("a.py"), "")
    other = Text(Path("b.py"), f"# 商品\n\n{item.replace('100', '5')}LIMIT = 1\nOTHER = 2\n")
    found = [
        *file_changes(before, after, "a.py", "python"),
        *file_changes(None, other, "b.py", "python"),
    ]
    say = Phrasebook("en", "review")
    assert [
        (it.change.line, describe_change(it.change, say).plain) for it in with_moves(found)
    ] == [
        (1, "b.py added"),
        (4, "Item: moved a.py → b.py"),
        (5, "Item.count: le=100 → le=5"),
        (6, "LIMIT: moved a.py → b.py"),
    ]
