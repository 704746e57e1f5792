"""Saving a table, given as CSV text, the way a spreadsheet would."""

import csv
import io

import openpyxl


def as_csv(folder, text, name="t.csv"):
    """With a byte order mark and Windows line endings."""
    (folder / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return folder / name


def as_workbook(folder, text, merged="", formats=None, name="t.xlsx"):
    """`merged` lists ranges. `formats` maps a cell's address to its number and format code."""
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(text)):
        book.active.append([cell or None for cell in row])
    for reference in merged.split():
        book.active.merge_cells(reference)
    for address, (value, code) in (formats or {}).items():
        book.active[address] = value
        book.active[address].number_format = code
    book.save(folder / name)
    return folder / name


def saved(folder, text, merged=""):
    return as_workbook(folder, text, merged) if merged else as_csv(folder, text)


def notices(report):
    """Each notice's line, by its kind. Those about the whole table have none."""
    found = {}
    for notice in report["notices"]:
        found.setdefault(notice["kind"], []).append(notice["line"])
    return found
