"""A workbook's cells are read as a spreadsheet shows them."""

import datetime

import openpyxl
import pytest
import xlsxwriter
from openpyxl.styles import Font

from covanalyze.tables import read_tables
from covanalyze.tables.number_formats import shown
from support.command import run, run_json
from support.tables import as_workbook, notices

APRIL = datetime.datetime(2024, 4, 1)


# LibreOffice 7.4 shows the same, but for the last three.
@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (7, "000", "007"),
        (0.08, "0%", "8%"),
        (0.08, "0.0%", "8.0%"),
        (2.675, "0.00", "2.68"),
        (-0.004, "0.00", "0.00"),
        (1.5, "0.0#", "1.5"),
        (1234567, "#,##0", "1,234,567"),
        (1234567, '0.0,,"M"', "1.2M"),
        (1234567, "000-0000", "123-4567"),
        (1234567, "0.00E+00", "1.23E+06"),
        (9.999, "0.00E+00", "1.00E+01"),
        (0.08, "##0.0E+0", "80.0E-3"),
        (1.5, "# ?/?", "1 1/2"),
        (-1234.567, '#,##0;"▲"#,##0', "▲1,235"),
        (-1234.567, "#,##0_);(#,##0)", "(1,235)"),
        (7, '"¥"#,##0;[Red]"¥"\\-#,##0', "¥7"),
        (7, "[$€-407] #,##0.00", "€ 7.00"),
        (7, '[<100]0"s";0"L"', "7s"),
        (7, 'General"個"', "7個"),
        (7, "@", "7"),
        (0, '"Yes";"Yes";"No"', "No"),
        (APRIL, "yyyy/m/d", "2024/4/1"),
        (APRIL, "d-mmm-yy", "1-Apr-24"),
        (APRIL, '[$-411]ggge"年"m"月"d"日"', "令和6年4月1日"),
        (APRIL, "[$-411]m/d(aaa)", "4/1(月)"),
        (datetime.time(9, 30), "h:mm AM/PM", "9:30 AM"),
        (datetime.time(9, 30), "mm:ss", "30:00"),
        (APRIL, "mm-dd-yy", "2024-04-01"),
        (0, '#,##0;(#,##0);"-"', "0"),
        (7, ";;;", "7"),
    ],
)
def test_number_formats(value, code, text):
    assert shown(value, code)[0] == text


def levels(path):
    report = run_json("pairwise", path)
    return [each["values"] for each in report["parameters"]], notices(report)


def test_levels_are_as_shown_and_lost_digits_are_mentioned(tmp_path):
    formats = {"A2": (7, "000"), "A3": (0.08, "0%"), "B2": (0.125, "0.00")}
    found, told = levels(as_workbook(tmp_path, "A,B\n,\n,x", formats=formats))
    assert (found, told["rounded"]) == ([["007", "8%"], ["0.13", "x"]], [2])


def test_a_date_format_that_japanese_excel_names_only_by_number(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet().write("A1", 45383, book.add_format({"num_format": 31}))
    assert read_tables(tmp_path / "t.xlsx")[0].rows[0].cells == ["2024年4月1日"]


def with_formula(folder, value, calculated=False):
    with xlsxwriter.Workbook(folder / "t.xlsx") as book:
        book.calc_on_load = not calculated
        sheet = book.add_worksheet()
        for line, row in enumerate([["Size", "OS"], [10, "Win"], [None, "Mac"]]):
            sheet.write_row(line, 0, row)
        sheet.write_formula("A3", "=A2+1", None, value)
    return folder / "t.xlsx"


def test_a_formula_counts_as_its_saved_value(tmp_path):
    assert levels(with_formula(tmp_path, 11))[0][0] == ["10", "11"]
    assert levels(with_formula(tmp_path, 0, calculated=True))[0][0] == ["10", "0"]


def test_a_formula_with_no_value_is_refused_by_its_cell(tmp_path):
    for make, cause in [
        (lambda: as_workbook(tmp_path, "Size,OS\n10,Win\n=A2+1,Mac"), "whose value is not saved"),
        (lambda: with_formula(tmp_path, 0), "whose value is not saved"),
        (lambda: with_formula(tmp_path, "#REF!"), "which ends in #REF!"),
    ]:
        result = run("pairwise", make())
        assert result.exit_code == 2
        assert f"t.xlsx:3: the cell A3 holds the formula =A2+1, {cause}" in result.stderr


def test_a_formula_that_is_left_out_needs_no_value(tmp_path):
    text = "No.,Size,OS\n=ROW()-1,10,Win\n=ROW()-1,20,Mac\nTotal,=SUM(B2:B3),"
    assert levels(as_workbook(tmp_path, text))[0] == [["10", "20"], ["Win", "Mac"]]


def test_what_is_hidden_or_struck_through_is_mentioned(tmp_path):
    path = as_workbook(tmp_path, "A,B\n1,x\n2,y\n3,z")
    book = openpyxl.load_workbook(path)
    book.active.row_dimensions[3].hidden = True
    book.active["B4"].font = Font(strike=True)
    book.create_sheet("Old").append(["C", "D"])
    book["Old"].sheet_state = "hidden"
    book.save(path)
    found, told = levels(path)
    assert found == [["1", "2", "3"], ["x", "y", "z"]]
    assert (told["hidden"], told["struck"], told["only_sheet"]) == ([3], [4], [None])


def test_a_list_of_revisions_is_not_the_table(tmp_path):
    path = as_workbook(tmp_path, "版,作成日,作成者\n1,2024/4/1,山田\n2,2024/5/1,佐藤")
    book = openpyxl.load_workbook(path)
    sheet = book.create_sheet("因子")
    for row in ["A", "B"], [1, "x"], [2, "y"]:
        sheet.append(row)
    book.save(path)
    assert levels(path)[0] == [["1", "2"], ["x", "y"]]


def test_a_windows_line_break_and_a_range_merged_to_the_sheets_edge(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:XFD1", "Title", book.add_format())
        sheet.write_row("A2", ["a\r\nb", "c"])
    rows = read_tables(tmp_path / "t.xlsx")[0].rows
    assert [row.filled for row in rows] == [["Title"], ["a\nb", "c"]]
