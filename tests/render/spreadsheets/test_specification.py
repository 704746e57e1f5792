"""A specification shows the fields that matter, and an audit reads it back, edited or not."""

import contextlib
import csv
import io
import re

import openpyxl
import pytest

import covanalyze
from covanalyze.render.common.phrases import Phrasebook
from covanalyze.render.content.stubs import given_sentence
from covanalyze.render.spreadsheets.preconditions import read_preconditions
from support.command import run, run_json, write

SOURCES = {
    "shop/Shop.java": """package shop;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.*;

public class Shop {
    public enum Status { OPEN, CLOSED }
    public record Order(Long id, LocalDate orderedOn, BigDecimal total) {}
    public record Line(String sku, int count) {}
    public static class Ticket {
        private Status status = Status.OPEN;
        private long votes;
        public Status getStatus() { return status; }
        public void setStatus(Status status) { this.status = status; }
        public void setVotes(long votes) { this.votes = votes; }
    }
    public interface TicketRepository { Optional<Ticket> findById(long id); void save(Ticket t); }

    private final TicketRepository tickets;
    public Shop(TicketRepository tickets) { this.tickets = tickets; }

    public static BigDecimal shipping(Order order) {
        return order.total().compareTo(new BigDecimal("5000")) >= 0
            ? BigDecimal.ZERO : new BigDecimal("600");
    }
    public static int year(Order order) { return order.orderedOn().getYear(); }
    public static int items(List<Line> lines) {
        int sum = 0;
        for (Line line : lines) sum += line.count();
        return sum;
    }
    public static Line twice(Line line) { return new Line(line.sku(), 2 * line.count()); }
    public boolean close(long id) {
        Ticket ticket = tickets.findById(id).orElseThrow();
        if (ticket.getStatus() == Status.CLOSED) return false;
        ticket.setStatus(Status.CLOSED);
        tickets.save(ticket);
        return true;
    }
}
""",
    "till.py": """from dataclasses import dataclass
from datetime import date
from decimal import Decimal

@dataclass
class Customer:
    name: str
    is_member: bool = False

@dataclass
class Invoice:
    number: int
    customer: Customer
    total: Decimal
    due: date

def payable(invoice: Invoice) -> Decimal:
    if invoice.customer.is_member and invoice.due < date(2024, 11, 10):
        return invoice.total - 100
    return invoice.total

def first(source, options):
    options.pop("key", None)
    return next(source.rows(), None)

class Gate:
    def __init__(self):
        self._passed = 0
    def enter(self):
        self._passed += 1
    def is_full(self) -> bool:
        if self._passed >= 2:
            return True
        return False
""",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specification")
    write(folder, SOURCES)
    with contextlib.chdir(folder):
        return folder, covanalyze.analyze(".", "mcdc", jobs=1)


@pytest.fixture
def analysis(project, monkeypatch):
    monkeypatch.chdir(project[0])
    return project[1]


def rows_of(analysis, function=None, lang="en"):
    rows = csv.DictReader(io.StringIO(analysis.render("csv", lang=lang).decode("utf-8-sig")))
    return [row for row in rows if function in (None, row.get("Function") or row["関数"])]


def saved(folder, rows):
    with (folder / "t.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return folder / "t.csv"


def audited(table, *more, status=0):
    report = run_json(
        "audit", "statement", ".", "--cases", table, "--jobs", 1, *more, status=status
    )
    return [row for function in report["functions"] for row in function["existing"]]


def test_inputs_and_results_are_the_fields_that_matter(analysis):
    rows = rows_of(analysis, "Shop.shipping", "ja")
    assert all(re.fullmatch(r"order\.total = [\d.]+", row["入力値"]) for row in rows)
    assert [row["期待結果"] for row in rows] == ["0 を返す", "600 を返す"]
    sides = [row["テスト観点"].partition(";")[0] for row in rows]
    assert sides == ["order.total() が 5000 以上の場合", "order.total() が 5000 未満の場合"]


@pytest.mark.parametrize("format_name", ["markdown", "html"])
def test_a_document_has_no_packages_or_internal_labels(analysis, format_name):
    text = analysis.render(format_name)
    cells = re.findall(r"^\|.*|<td.*", text, re.M)
    assert [
        each for each in cells if re.search(r"java\.|part0|new Shop|Decimal\(\"\d\"", each)
    ] == []
    assert "invoice.customer.is_member" in text
    assert "invoice.number" not in text


def test_a_workbook_folds_its_code_away(analysis):
    sheet = openpyxl.load_workbook(io.BytesIO(analysis.render("xlsx")))["Shop.java"]
    assert [cell.value for cell in sheet[4][-2:]] == ["Inputs as code", "Preconditions as code"]
    assert sheet.column_dimensions["M"].hidden
    shown = [str(cell) for row in sheet.iter_rows(max_col=12, values_only=True) for cell in row]
    assert [each for each in shown if re.search(r"java\.|part0", each)] == []


def test_json_keeps_expressions(analysis):
    [shipping] = [it for it in analysis.to_dict()["functions"] if it["name"] == "Shop.shipping"]
    assert all(case["inputs"]["order"].startswith("new Shop.Order(") for case in shipping["cases"])


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_no_two_rows_of_a_function_have_one_objective(analysis, lang):
    rows = [list(row.values()) for row in rows_of(analysis, lang=lang)]
    assert len({(row[2], row[5]) for row in rows}) == len(rows)


def test_stubs_calls_and_set_up_read_as_sentences(analysis):
    english, japanese = (str(rows_of(analysis, lang=lang)) for lang in ("en", "ja"))
    for sentence in (
        "this.tickets.findById() returns Ticket {status = Status.OPEN}",
        "this.tickets.findById().status becomes Status.CLOSED",
        "calls this.tickets.save(this.tickets.findById())",
        "self.enter() has been called",
    ):
        assert sentence in english
    assert "this.tickets.findById() は Optional.empty を返す" in japanese


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_each_sentence_reads_back(lang):
    given = {
        "repo.get()": 'Order {note = "it returns; は"}',
        "repo.get() #2": "raises socket.timeout",
        "repo.get() #2.load()": "throws IOException",
        "jobs.each() calls back": "true",
        "jobs.each() calls back with #1": "2",
        "jobs.all() does not call back": "true",
        "LIMIT": "3",
    }
    cell = "\n".join(given_sentence(Phrasebook(lang), *each).plain for each in given.items())
    assert read_preconditions(f"{cell}\nLog in first") == given


def test_it_reads_back_as_the_same_rows_as_json(analysis, tmp_path):
    def rows(name, **style):
        content = analysis.render(name.partition(".")[2], lang="ja", **style)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        keys = ("verdict", "inputs", "given", "actual")
        return [[row[key] for key in keys] for row in audited(tmp_path / name)]

    exact = rows("t.json")
    assert [row[0] for row in exact] == ["passed"] * len(rows_of(analysis))
    assert rows("t.xlsx") == rows("t.xlsx", layout="decision-table") == exact


MEMBER = "invoice.customer.is_member = True; invoice.total = 250.50; invoice.due = "
CLOSED = "this.tickets.findById() returns Ticket {status = CLOSED}"
EDITS = [
    ("Shop.shipping", "order.total = 4,999.99", "", "returns 600", "passed"),
    ("Shop.shipping", "order.total = 7000", "", "returns 600", "failed"),
    ("Shop.shipping", "order = null", "", "throws NullPointerException", "passed"),
    ("Shop.year", "order.orderedOn = 1999/12/31", "", "returns 1999", "passed"),
    (
        "Shop.items",
        "lines = [Line {count = 4}, Line {count = 5}, Line {count = 6}]",
        "",
        "15",
        "passed",
    ),
    (
        "Shop.twice",
        "line.sku = b, c; line.count = 4",
        "",
        'Line {sku = "b, c", count = 8}',
        "passed",
    ),
    ("Shop.twice", "line.sku = null; line.count = 4", "", "Line {count = 8}", "passed"),
    ("Shop.twice", 'line.sku = "b"; line.count = 4', "", "Line {count = 8}", "failed"),
    ("Shop.close", "id = 7", CLOSED, "returns false; calls this.tickets.findById(7)", "passed"),
    ("Shop.close", "id = 7", CLOSED, "returns false; calls this.tickets.findById(8)", "failed"),
    ("Shop.close", "id = 7", "", "returns true", "unchecked"),
    ("payable", f"{MEMBER}2024-10-11", "", "returns 150.50", "passed"),
    ("payable", f"{MEMBER}2024-11-10", "", "returns 150.50", "failed"),
    ("payable", 'invoice.customer = Customer("Kim"); invoice.total = 3', "", "returns 3", "passed"),
    ("Gate.is_full", "self._passed = 9", "", "returns True", "passed"),
    ("Gate.is_full", "self.passed = 1", "", "returns False", "passed"),
]


@pytest.mark.parametrize("has_code", [True, False])
def test_what_a_tester_writes_in_the_visible_cells_counts(analysis, tmp_path, has_code):
    """Each row of the function is edited, as is a row that has no code to start from."""
    rows, verdicts = [], []
    for function, inputs, given, expected, verdict in EDITS:
        edit = {"Inputs": inputs, "Preconditions": given, "Expected result": expected}
        edit |= {} if has_code else {"Inputs as code": "", "Preconditions as code": ""}
        for row in rows_of(analysis, function)[: None if has_code else 1]:
            rows.append(row | edit | {"No": len(rows)})
            verdicts.append(verdict)
    read = {int(row["id"]): row["verdict"] for row in audited(saved(tmp_path, rows), status=1)}
    assert [(row["Inputs"], read[row["No"]]) for row in rows] == [
        (row["Inputs"], verdict) for row, verdict in zip(rows, verdicts, strict=True)
    ]


def test_an_added_row_starts_from_the_code_of_its_neighbours(analysis, tmp_path):
    rows = rows_of(analysis, "Gate.is_full") + rows_of(analysis, "Shop.close")
    added = {"Inputs": "id = 4", "Preconditions": CLOSED, "Expected result": "false", "No": "9"}
    rows.append(dict.fromkeys(rows[0], "") | added)
    verdicts = [row["verdict"] for row in audited(saved(tmp_path, rows))]
    assert verdicts == ["passed"] * len(rows)


def test_a_table_of_ones_own_may_have_a_column_for_a_field(analysis, tmp_path):
    rows = [{"order.total": "¥5,000", "Expected": "0"}, {"order.total": "1", "Expected": "600"}]
    found = audited(saved(tmp_path, rows), "--function", "shipping")
    assert [row["verdict"] for row in found] == ["passed"] * 2


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ("order.totl = 1", "order: it has no field 'totl'"),
        ("order.total = plenty", "order: total: "),
        ("order.orderedOn = 2024-02-30", "order: orderedOn: "),
    ],
)
def test_an_edit_that_makes_no_sense_is_a_fault(analysis, tmp_path, inputs, message):
    table = saved(tmp_path, [rows_of(analysis, "Shop.shipping")[0] | {"Inputs": inputs}])
    result = run("audit", "statement", ".", "--function", "shipping", "--cases", table, "--jobs", 1)
    assert result.exit_code == 2
    assert f"t.csv:2: case 1: {message}" in result.stderr


def test_a_table_with_code_is_replaced_unless_a_tester_has_written_in_it(analysis, tmp_path):
    command = ("branch", "shop", "--function", "year", "--jobs", 1, "-o", tmp_path / "t.csv")
    assert [run(*command).exit_code for _ in range(2)] == [0, 0]
    text = (tmp_path / "t.csv").read_text("utf-8")
    (tmp_path / "t.csv").write_text(text.replace(",,,,,", ",Pass,,,,"), "utf-8")
    assert run(*command).exit_code == 2
