import re
import string
import tomllib
from html import unescape

import pytest
from markdown_it import MarkdownIt

import covanalyze
from covanalyze.criteria.options import CRITERIA
from support.command import ROOT, write
from support.reports import analysis

CALC = """
def calc_a(a: int):
    if a > 0:
        a -= 5
    if a > 0:
        a += 5
    return a
"""


def as_html(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)


def tables(markdown):
    """Each table as a reader sees it: rows of cell texts."""
    return [
        [
            [
                unescape(re.sub("<.*?>", "", cell.replace("<br>", " ")))
                for cell in re.findall(r"<t[hd](?: .*?)?>(.*?)</t[hd]>", row)
            ]
            for row in table.split("</tr>")[:-1]
        ]
        for table in re.findall("<table>.*?</table>", as_html(markdown), re.S)
    ]


def report_of(tmp_path, source, criterion="branch", lang="en", **options):
    write(tmp_path, {"m.py": source})
    return covanalyze.analyze(tmp_path / "m.py", criterion, **options).render(lang=lang)


def test_a_path_table_has_regions_results_and_the_conflict(tmp_path):
    markdown = report_of(tmp_path, CALC, "path")
    decisions, cases = tables(markdown)
    assert decisions[1:] == [["D1", "3", "a > 0"], ["D2", "5", "a > 0"]]
    assert cases[0][:4] == ["No", "a", "D1 a > 0", "D2 a > 0"]
    assert [row[2:6] for row in cases[1:]] == [
        ["T", "T", "a > 5", "a"],
        ["T", "F", "0 < a <= 5", "a - 5"],
        ["F", "F", "a <= 0", "a"],
    ]
    assert "**3 cases, the proved minimum**. 4 goals: 3 covered, 1 infeasible." in markdown
    assert "D1 F → D2 T" in markdown
    assert "`a > 0` is false (line 3); `a > 0` is true (line 5)" in markdown
    assert "what the code does today" in markdown


@pytest.mark.parametrize(
    ("reading", "skipped"), [("logical", {"(T)", "(F)"}), ("evaluated", {"–"})]
)
def test_a_skipped_condition_differs_from_a_decision_never_reached(tmp_path, reading, skipped):
    source = "def f(a: bool, b: bool, c: bool):\n  if a and b:\n    if c:\n      return 1\n"
    markdown = report_of(tmp_path, source, "mcc", conditions=reading)
    rows = [row for row in tables(markdown)[1][1:] if row[1] == "False"]
    assert {row[5] for row in rows} == skipped
    assert {row[7] for row in rows} == {"skip"}
    assert f"conditions: {reading}" in markdown


def test_each_mcdc_pair_names_rows_that_differ_in_that_condition_alone(tmp_path):
    source = "def f(a: bool, b: bool, c: bool):\n  return a or b or c\n"
    _, cases, pairs = tables(report_of(tmp_path, source, "mcdc"))
    assert len(pairs) == 4
    for at, (_, true, false) in enumerate(pairs[1:]):
        first, second = (cases[int(re.match(r"No (\d+)", one)[1])][1:4] for one in (true, false))
        assert (first.pop(at), second.pop(at)) == ("True", "False")
        assert first == second


def test_many_decisions_become_one_short_route(tmp_path):
    arms = "".join(f"    if x == {n}:\n        return {n}\n" for n in range(20))
    cases = tables(report_of(tmp_path, f"def f(x: int):\n{arms}"))[1]
    assert cases[0] == ["No", "x", "Route", "Test objective", "Expected result"]
    assert ["19", "D1–D19 F → D20 T", "x is 19", "returns 19"] in [row[1:] for row in cases]


def test_findings_come_before_the_details():
    markdown = analysis(".").render()
    top = markdown[: markdown.index("## Functions")]
    assert "## Dead code (3)" in top
    assert "`total >= 8000` is never true, so `fee = 100` (line 10) never runs" in top
    assert "FREE_DAY" not in top
    assert "Accepted: switched on for one day a year" in markdown
    assert markdown.count("<details>") == markdown.count("\n</details>") > 7


@pytest.mark.parametrize("layout", ["list", "decision-table"])
@pytest.mark.parametrize("lang", ["en", "ja"])
def test_source_text_stays_text(lang, layout):
    found = analysis("awkward.py")
    markdown = found.render(lang=lang, layout=layout)
    tags = set(re.findall(r"</?([\w!]+)", as_html(markdown)))
    assert not tags & {"script", "img", "b", "a", "s", "!"}
    assert "**" not in re.sub("<code.*?</code>", "", as_html(markdown), flags=re.S)
    cells = [cell for table in tables(markdown) for row in table for cell in row]
    cases = found.to_dict()["functions"][0]["cases"]
    assert cases
    for case in cases:
        assert case["inputs"]["text"] in cells
        assert any(case["expected"]["value"] in cell for cell in cells)


def test_a_decision_table_has_a_rule_in_each_column():
    found = analysis("Admission.java", "mcc", functions="fee", conditions="evaluated")
    [table] = tables(found.render(layout="decision-table"))
    rules = [
        dict(zip((row[2] for row in table), column, strict=True))
        for column in zip(*table, strict=True)
    ][3:]
    assert len(rules) == len(found.to_dict()["functions"][0]["cases"]) > 0
    for rule in rules:
        age = int(rule["age"])
        assert rule["age < 6"] == ("-" if age < 0 else "Y" if age < 6 else "N")
        assert rule["returns 0"] == ("X" if 0 <= age < 6 or age >= 65 else "-")


def test_max_bytes_drops_detail_in_order_and_says_so():
    found, lang = analysis("."), "ja"  # where bytes and characters differ
    whole = found.render(lang=lang)
    size = len(whole.encode())
    assert found.render(lang=lang, max_bytes=size) == whole
    signs = ["```mermaid", "| D1", "<details><summary><code>", "| `parcels`", "total >= 8000"]
    kept = []
    for limit in [*range(size - 1, 4000, -1500), *range(4000, 500, -400)]:
        markdown = found.render(lang=lang, max_bytes=limit)
        assert len(markdown.encode()) <= limit
        assert f"{limit:,}" in markdown
        assert markdown.count("<details>") == markdown.count("\n</details>")
        present = [sign in markdown for sign in signs]
        assert present == sorted(present)
        kept.append(sum(present))
    assert kept == sorted(kept, reverse=True)
    assert set(kept) >= {1, 3, 4}


@pytest.mark.parametrize("criterion", [*CRITERIA, "summary"])
def test_every_criterion_renders_in_every_format_and_language(criterion):
    found = analysis("Admission.java", criterion, functions="closingHour")
    for format_name in ("markdown", "html", "json", "sarif", "tsv"):
        english, japanese = (found.render(format_name, lang=lang) for lang in ("en", "ja"))
        assert "closingHour" in english
        assert re.search("[ぁ-んァ-ン一-龥]", japanese)
        assert not re.search("[ぁ-んァ-ン一-龥]", english)


@pytest.mark.parametrize("topic", ["source", "review"])
def test_the_catalogues_have_the_same_entries_and_values(topic):
    def fields(lang):
        path = ROOT / "analyzer/covanalyze/render/messages" / f"{topic}.{lang}.toml"
        return {
            key: {name for _, name, _, _ in string.Formatter().parse(text) if name}
            for key, text in tomllib.loads(path.read_text("utf-8")).items()
            if not key.endswith("_one")
        }

    assert fields("ja") == fields("en")


@pytest.mark.parametrize(
    ("body", "claim"),
    [
        ("return a\na += 1\nif a > 0:\n    a = 2\nreturn 3", "lines 3–6 never run"),
        (
            "if a != a:\n    if a > 1:\n        a = 1\n    return 2",
            "never true, so lines 3–5 never",
        ),
        ("if a != a: return 1", "never true, so return 1 (line 2) never runs"),
    ],
)
def test_code_that_is_dead_for_one_cause_is_one_finding(tmp_path, body, claim):
    write(tmp_path, {"m.py": "def f(a: int):\n    " + body.replace("\n", "\n    ")})
    [dead] = covanalyze.analyze(tmp_path).to_dict()["functions"][0]["dead"]
    assert claim in dead["message"]
