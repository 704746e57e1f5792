"""Where the header of a factor table is, and which way the table runs, if no heading says so.

Any word can name a factor, so this goes by shape, by what is a number, and by common names.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from covanalyze.tables import Row, conventions
from covanalyze.tables.header import MOST_TITLE_ROWS, Header, is_merged_down
from covanalyze.tables.reading import Reading, excerpt

_FACTOR_NAME = re.compile(
    r"(.+ )?(os|browser|language|lang|locale|device|platform|version|size|colou?r|type|mode|role|"
    r"format|method|network|database|db|cpu|ram|memory|protocol|resolution|plan|country|region|"
    r"currency|payment|orientation|encoding|quantity|age|gender|status)s?|"
    r".*(ブラウザー?|言語|端末|機種|バージョン|サイズ|種別|種類|区分|モード|権限|方法|方式|形式|回線|"
    r"解像度|プラン|地域|通貨|用紙|向き|部数|数量|年齢|性別|有無)|色"
)
_GROUP_NAME = re.compile(
    r".*(環境|設定|条件|入力|項目|因子|情報|属性|構成)|"
    r"(.+ )?(environment|setting|condition|input|factor|parameter|configuration|client|server)s?"
)
_SAY_WHICH = (
    "For a factor on each row, put a header `Factor, Levels` above them. "
    "For a factor in each column, number the rows in a first column headed `No.`"
)


def find_factor_header(reading: Reading) -> Header:
    """Below the titles and authors, and with the lower row of a header that has groups."""
    rows = reading.table.rows
    width = max(len(row.used) for row in rows)
    start = 0
    while start < min(len(rows) - 1, MOST_TITLE_ROWS) and (
        count := _title_rows(reading, start, width)
    ):
        start += count
    stop = start + 1
    while stop < len(rows) - 1 and _heads_groups(reading, rows[stop - 1], rows[stop]):
        stop += 1
    return Header(_joined(rows[start:stop]), start, stop)


def _names(texts: Sequence[str]) -> int:
    """How many are common names of factors."""
    return sum(bool(_FACTOR_NAME.fullmatch(conventions.key(text))) for text in texts)


def _mostly_names(texts: Sequence[str]) -> bool:
    return 2 * _names(texts) >= len(texts) > 0


def _title_rows(reading: Reading, at: int, width: int) -> int:
    """How many rows from this one are surely above the header."""
    rows = reading.table.rows
    row, below = rows[at], rows[at + 1]
    first, *rest = row.filled
    if conventions.is_footnote(first) or any(map(conventions.is_document_fact, row.filled)):
        return 1
    if width == 1:
        return int(conventions.is_title(first) and not _names([first]))
    if not rest:
        return 1
    is_narrow = len(row.used) < max(len(each.used) for each in rows[at : at + MOST_TITLE_ROWS])
    if conventions.labels_document(first) and _is_label_and_value(reading, at, is_narrow):
        return 1
    if _names(row.filled):
        return 0
    if is_narrow and conventions.is_title(first):
        return 1
    gaps = (n for n in range(at + 1, min(len(rows) - 1, MOST_TITLE_ROWS)) if rows[n].after_gap)
    if end := next(gaps, 0):  # a block of its own: for stamps, or narrower than the table
        is_stamps = all(map(conventions.labels_document, row.filled)) and end == at + 2
        if is_stamps or all(len(each.used) < len(rows[end].used) for each in rows[at:end]):
            return end - at
    return int(is_narrow and len(rest) == 1 and _is_pair(row) and _mostly_names(below.filled))


def _is_pair(row: Row) -> bool:
    return row.used[1] == row.used[0] + 1 and not row.details


def _is_label_and_value(reading: Reading, at: int, is_narrow: bool) -> bool:
    """Whether a row that starts with a word such as `Author` or `Version` is no header."""
    rows = reading.table.rows
    row, below = rows[at], rows[at + 1]
    labels, values = row.filled[::2], row.filled[1::2]
    label = labels[0]
    if len(labels) != len(values) or not all(map(conventions.labels_document, labels)):
        return False
    if _names(values) or any(map(conventions.labels_document, values)):
        return False
    is_authorship = any(map(conventions.labels_authorship, labels))
    under_title = at > 0 and not row.after_gap
    is_above_names = _mostly_names(below.filled) and (
        is_authorship or not any(map(str.islower, below.filled))
    )
    if (
        is_narrow
        or _has_date(row)
        or re.fullmatch(r"v?[\d.]+版?", conventions.key(values[0]))
        or _is_about_document(below, is_authorship and len(labels) == 1)
        or ((is_authorship or under_title) and (below.after_gap or is_above_names))
        or (at > 0 and label.startswith("作成"))
    ):
        return True
    if is_authorship and len(labels) == 1 and (under_title or label.startswith("作成")):
        raise reading.refusal(
            f"{excerpt(row.filled)!r} may say who wrote the table, or be its header. Leave an "
            f"empty row below it, or if {label!r} is a factor, move it to another column",
            row.line,
        )
    return False


def _is_about_document(row: Row, under_author: bool) -> bool:
    """Whether the row goes on with a heading block. Levels such as `updated` look the same."""
    first = row.filled[0]
    if any(map(conventions.is_document_fact, row.filled)):
        return True
    if len(row.used) == 1:
        return under_author
    is_surely = under_author or (conventions.labels_authorship(first) and not first.islower())
    return conventions.labels_document(first) and (is_surely or _has_date(row))


def _has_date(row: Row) -> bool:
    return any(map(conventions.is_date, row.filled[1:]))


def _heads_groups(reading: Reading, upper: Row, lower: Row) -> bool:
    """Whether the upper row names groups of factors, such as `Environment` over OS and Browser."""
    if is_merged_down(upper, lower):
        return True
    names = lower.filled
    # The columns into which a heading reaches from the left: merged, repeated or left blank.
    reached = [
        column
        for left, column in pairwise(lower.used)
        if upper.text(column) in ("", upper.text(left)) and column > upper.used[0]
    ]
    if not reached or any(conventions.as_number(name) is not None for name in names):
        return False
    groups = [upper.text(max(n for n in upper.used if n <= column)) for column in reached]
    if _mostly_names(names) and _names(names) > _names(upper.filled):
        return True
    if not _names(groups) and all(_GROUP_NAME.fullmatch(conventions.key(g)) for g in groups):
        return True
    if all(upper.is_own(column) for column in reached):
        return False
    if _names(groups) and not _names(names):
        raise reading.refusal(
            f"{groups[0]!r} is merged over several columns: it may be one factor, or a group of "
            "the factors below it. Give each factor one column, or a row under `Factor, Levels`",
            upper.line,
        )
    return True


def _joined(rows: Sequence[Row]) -> Row:
    """The lowest heading of each column. One that stands twice takes its group's name too."""
    if len(rows) == 1:
        return rows[0]
    width = max(len(row.cells) for row in rows)
    cells = [
        next((row for row in reversed(rows) if row.text(column)), rows[-1]).cell(column)
        for column in range(width)
    ]
    own = [cell.value for cell in cells if cell.origin[1] == cell.column]
    texts, group = [], ""
    for cell in cells:
        group = rows[-2].text(cell.column) or group
        is_twice = cell.value and cell.value != group and own.count(cell.value) > 1
        texts.append(f"{group} {cell.value}" if is_twice else cell.text)
    row = Row(rows[-1].line, texts)
    for cell in cells:
        row = row.with_cell(cell) if cell.origin[1] != cell.column or cell.fault else row
    return row


def runs_across(reading: Reading, grid: Sequence[Sequence[str]], line: int) -> bool:
    """Whether each row of the grid is a factor. Unless something speaks for that, a column is."""
    grid = [["" if conventions.is_dash(text) else text for text in row] for row in grid]
    columns = list(zip(*grid, strict=True))
    top, side = [text for text in grid[0][1:] if text], list(columns[0][1:])
    if len(columns) < 3 or not side or not all(side) or any(map(_has_gap, grid)):
        return False
    # Under `Sort`, `size` and `type` are levels.
    peers = [text for text in side if not text.islower() or grid[0][0].islower()]
    by_names = _sign(_names(peers) / len(side) - _names(top) / max(len(top), 1), 0.5)
    by_types = _sign(_mixed(columns) - _mixed(grid), 1)
    by_shape = any(map(_has_gap, columns))
    numbers_on_top = any(conventions.as_number(text) is not None for text in top)
    if by_names < 0 or (by_types < 0 and not by_names) or (_names(top) and by_names < 1):
        return False
    # In a table of rows, any row that is shorter than a later one leaves a gap.
    lengths = [sum(map(bool, row)) for row in grid]
    short_rows = sum(length < max(lengths[at:]) for at, length in enumerate(lengths[:100]))
    signs = (by_names > 0) + (by_types > 0) + by_shape + numbers_on_top
    if signs > 1 or (short_rows > 1 and not grid[0][-1]):
        return True
    if by_names > 0 or by_shape:
        first_row, first_column = excerpt(filter(None, grid[0])), excerpt(columns[0])
        message = (
            f"the factors may be {first_row!r} along the top or {first_column!r} down the side"
        )
        raise reading.refusal(f"{message}. {_SAY_WHICH}", line)
    return False


def _sign(difference: float, least: float) -> int:
    return (difference >= least) - (difference <= -least)


def _mixed(factors: Sequence[Sequence[str]]) -> int:
    """How many of these, each a name and its levels, have both numbers and words for levels."""
    return sum(
        len({conventions.as_number(level) is None for level in levels if level}) > 1
        for _, *levels in factors
    )


def _has_gap(texts: Sequence[str]) -> bool:
    return "" in texts and any(texts[texts.index("") :])
