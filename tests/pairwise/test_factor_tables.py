"""Tables of factors and of seed rows, as people write them."""

import io
import json

import openpyxl
import pytest

from support.command import run, run_json
from support.tables import as_csv, as_workbook, notices, saved

CLEAN = {"OS": ["Win", "Mac", "Linux"], "言語": ["日本語", "英語"]}
TABLE = "OS,言語\nWin,日本語\nMac,英語\nLinux,"


def factors(path):
    report = run_json("pairwise", path, "--effort", "0")
    return {each["name"]: each["values"] for each in report["parameters"]}, notices(report)


@pytest.mark.parametrize(
    ("text", "merged", "kind", "lines"),
    [
        ("因子水準表,\n作成者,品質保証部\n作成日,2024/4/1\n,\n" + TABLE, "", "title", [1, 2, 3]),
        ("因子水準表,作成者：品質保証部\n" + TABLE, "", "title", [1]),
        ("Plan\nAuthor,QA\nDate,2024-01-02\n" + TABLE, "", "title", [1, 2, 3]),
        ("承認,作成\n山田,佐藤\n\n" + TABLE, "", "title", [1, 2]),
        ("Title,\n" + TABLE, "A1:B1", "title", [1]),
        ("環境,\n" + TABLE, "", "title", [1]),
        (TABLE + "－", "", "fillers", [4]),
        (TABLE + "〃", "", "ditto", [4]),
        (TABLE + "同上", "", "ditto", [4]),
        (TABLE, "B3:B4", "factor_columns", [None]),
        (TABLE.replace("\n", "\n---,---\n", 1), "", "fillers", [2]),
        (TABLE + "\n,\n※IEは対象外,", "", "footnote", [6]),
        (TABLE + "\nIEは対象外とする。", "", "footnote", [5]),
        (TABLE + "\n\nIEは対象外", "", "footnote", [6]),
        (TABLE + "\nNote: no IE", "", "footnote", [5]),
        (TABLE + "\n\nIE is out of scope.", "", "footnote", [6]),
        (TABLE + "\n\n凡例\n○,対象", "", "footnote", [6, 7]),
        (TABLE + "※未定", "", "footnote_cells", [4]),
        (TABLE.replace("Mac", "Mac ※1") + "\n※1 14以降", "", "references", [3]),
        (TABLE + "\n水準数,3", "", "total", [5]),
        (TABLE + "\nTotal,2", "", "total", [5]),
        ("OS,言語,備考\nWin,日本語,主要\nMac,英語,\nLinux,,要確認", "", "remarks", [1]),
        ("OS,言語,Comment\nWin,日本語,main\nMac,英語,\nLinux,,", "", "remarks", [1]),
        ("No.,OS,言語\n1,Win,日本語\n2,Mac,英語\n3,Linux,", "", "numbering", [1]),
        (
            "因子,OS,言語\n水準1,Win,日本語\n水準2,Mac,英語\n水準3,Linux\nRemarks,a,b",
            "",
            "footnote",
            [5],
        ),
        ("OS, 言語\nWin , 日本語\nMac, 英語\nLinux, ", "", "factor_columns", [None]),
        (
            "OS,,言語,\nWin,,日本語,\nMac,,英語,\nLinux",
            "A1:B1 A2:B2 C1:D1 C2:D2",
            "factor_columns",
            [None],
        ),
        (
            "因子,水準,,\n,1,2,3\nOS,Win,Mac,Linux\n言語,日本語,英語,",
            "A1:A2 B1:D1",
            "two_row_header",
            [1],
        ),
        ("因子,水準,,\n,1,2,3\nOS,Win,Mac,Linux\n言語,日本語,英語,-", "", "two_row_header", [1]),
        (",水準,,\n因子,1,2,3\nOS,Win,Mac,Linux\n言語,日本語,英語,", "", "factor_rows", [None]),
        ("因子,水準,備考\nOS,Win,a\n〃,Mac\n↑,Linux\n言語,日本語\n,英語", "A5:A6", "columns", [1]),
    ],
)
def test_what_surrounds_the_levels_is_left_out_and_named(tmp_path, text, merged, kind, lines):
    found, told = factors(saved(tmp_path, text, merged))
    assert (found, told[kind]) == (CLEAN, lines)


@pytest.mark.parametrize("merged", ["", "A1:B1"])
def test_groups_above_the_factors(tmp_path, merged):
    found, told = factors(saved(tmp_path, "環境,,設定\n甲,乙,丙\na,b,c\nd,e,f", merged))
    assert (list(found), told["two_row_header"]) == (["甲", "乙", "丙"], [1])


def test_a_name_in_two_groups_takes_the_groups_name(tmp_path):
    path = as_workbook(tmp_path, "Client,,Server,\nOS,CPU,OS,RAM\na,b,c,d", "A1:B1 C1:D1")
    assert list(factors(path)[0]) == ["Client OS", "CPU", "Server OS", "RAM"]


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ("Op,N\n+,1\n-,2\n,3", ["+", "-"]),
        ("A,B\n+,+\n-,-", ["+", "-"]),
        ("Flag,N\n-,1\non,2", ["-", "on"]),
        ("Flag,N\non,1\n-,2\n,3", ["on", "-"]),
        ("Factor,Level\nFlag,on\n,-\nN,1\n,2\n,3", ["on", "-"]),
        ("Kind,N\nPart,10\nSub,15\nTotal,20", ["Part", "Sub", "Total"]),
        ("集計,表示\n平均,表\n合計,図", ["平均", "合計"]),
        ("Glob,N\n*.txt,1\n*,\n#fff,\nNote,", ["*.txt", "*", "#fff", "Note"]),
        ("Date,Sort,Project\nold,size,a\nnew,type,b", ["old", "new"]),
        ("Factor,Level 1,Level 2\nCount,0,1\nOS,a,b", ["0", "1"]),
        ("Agg,N\navg,0\nsum,1\ncount,2", ["avg", "sum", "count"]),
        ("Field,OS\nname,a\nvalue,b", ["name", "value"]),
        ("Key,N\n↓,1\n↑,2", ["↓", "↑"]),
        ("Comment,Title\nshort,a\nlong,b", ["short", "long"]),
        ("Author,Genre\nSato,SF\nKato,Crime", ["Sato", "Kato"]),
        ("Version,OS\n\n1,Win\n2,Mac", ["1", "2"]),
        ('Factor,Values\nSize,"1,000, 2,000"\nN,"100,200"', ["1,000", "2,000"]),
        (
            "Browser,Size,Rate\nChrome,1000,\nFirefox,2500,1.25\nEdge,30,",
            ["Chrome", "Firefox", "Edge"],
        ),
        ("OS,Win,Mac,Linux\nBits,32,64,\nLang,en,ja,fr", ["Win", "Mac", "Linux"]),
    ],
)
def test_a_level_that_only_looks_like_something_else_is_kept(tmp_path, text, levels):
    assert next(iter(factors(as_csv(tmp_path, text))[0].values())) == levels


@pytest.mark.parametrize(
    ("text", "merged", "message"),
    [
        ("A,a1,a2\nB,b1,\nC,c1,c2", "", ":1: the factors may be 'A, a1, a2' along the top or"),
        ("OS,Win,Mac\nブラウザ,Edge,Safari\n言語,日,英", "", "'OS, ブラウザ, 言語' down the side"),
        ("作成者,山田\n甲,乙\na,b", "", ":1: '作成者, 山田' may say who wrote the table"),
        ("OS,,甲\nWin,Mac,a\nBSD,AIX,b", "A1:B1", ":1: 'OS' is merged over several columns"),
        ("OS,,言語\nWin,Edge,日\nMac,Safari,英", "", "no factor's name stands above 'Edge' in B2"),
        ("A,B\n〃,1", "", ":2: '〃' in A2 repeats the cell above it, which has no value"),
    ],
)
def test_two_likely_readings_are_refused(tmp_path, text, merged, message):
    result = run("pairwise", saved(tmp_path, text, merged))
    assert result.exit_code == 2
    assert message in result.stderr


def test_too_many_levels_are_refused(tmp_path):
    text = "A,B\n" + "".join(f"v{n},x\n" for n in range(10_200))
    assert "'A' has more than the limit of 10,000" in run("pairwise", as_csv(tmp_path, text)).stderr


@pytest.mark.parametrize(
    ("lang", "said"),
    [
        ("en", ["a factor in each column", "a note: ※ *IE*"]),
        ("ja", ["各列を", "除きました: ※ *IE*"]),
    ],
)
@pytest.mark.parametrize("format_name", ["markdown", "json", "xlsx", "csv", "tsv"])
def test_every_format_says_how_the_table_was_read(tmp_path, format_name, lang, said):
    path = as_csv(tmp_path, TABLE + "\n※ *IE*")
    result = run("pairwise", path, "--format", format_name, "--lang", lang)
    if format_name == "xlsx":
        text = str(
            list(openpyxl.load_workbook(io.BytesIO(result.stdout_bytes)).worksheets[-1].values)
        )
    else:
        text = result.stderr if format_name in ("csv", "tsv") else result.stdout
    said = [each.replace("*", "\\*") for each in said] if format_name == "markdown" else said
    assert [each for each in said if each not in text] == []


@pytest.fixture
def model(tmp_path):
    return as_csv(tmp_path, "Kind: Part, Total, 〃\nSize: 1000, 2, -\n", "m.pict")


def seeds(model, table):
    report = run_json("pairwise", model, "--seed-rows", table, "--measure")
    return [tuple(case["inputs"].values()) for case in report["cases"]], notices(report)


def test_seed_rows_as_people_write_them(tmp_path, model):
    text = 'Suite\n入力,,備考\nKind,Size,\nPart,"1,000",new\n同上,2\n－,2\n合計,3\n※ draft'
    rows, told = seeds(model, as_csv(tmp_path, text))
    assert rows == [("Part", "1000"), ("Part", "2"), ("", "2")]
    assert told.keys() >= {"title", "columns", "ditto", "blank_dashes", "total", "footnote"}


def test_a_seed_that_the_model_has_is_never_a_filler_a_ditto_or_a_total(tmp_path, model):
    rows = [("Part", "2"), ("Total", "2"), ("〃", "-")]
    assert seeds(model, as_csv(tmp_path, "Kind,Size\nPart,2\nTotal,2\n〃,-")) == (rows, {})


def test_merged_and_formatted_seeds(tmp_path, model):
    table = as_workbook(tmp_path, "Kind,Size\nPart,\n,2", "A2:A3", {"B2": (1000, '0"円"')})
    assert seeds(model, table)[0] == [("Part", "1000"), ("Part", "2")]


def test_a_value_that_the_model_lacks_is_in_the_report_and_warned_of_once(tmp_path, model):
    table = as_csv(tmp_path, "Kind,Size\nPart,9")
    assert "has no value '9'" in run("pairwise", model, "--seed-rows", table).stdout
    assert run("pairwise", model, "--seed-rows", table, "--format", "tsv").stderr.count("'9'") == 1


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_our_own_rows_read_back_whole(tmp_path, suffix):
    model = as_csv(tmp_path, "備考: ※a, 合計, 〃, Note: b\nNo: -, 同上, 1, No\n", "m.pict")
    table = tmp_path / f"rows{suffix}"
    assert run("pairwise", model, "-o", table).exit_code == 0
    written = json.loads(run("pairwise", model, "--format", "json").stdout)["cases"]
    assert seeds(model, table)[0] == [tuple(case["inputs"].values()) for case in written]


def test_a_suite_with_a_footnote_is_not_taken_for_ours_and_replaced(tmp_path, model):
    table = tmp_path / "rows.csv"
    run("pairwise", model, "-o", table)
    table.write_bytes(table.read_bytes() + "※ checked by Kim\r\n".encode())
    assert run("pairwise", model, "-o", table).exit_code == 2
    assert "Kim" in table.read_text("utf-8")
