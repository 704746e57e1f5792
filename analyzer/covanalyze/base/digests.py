"""The digest by which a file shows that covanalyze wrote it, and that nobody has edited it since.

Text carries it in a comment on its last line, and a workbook in its keywords.
"""

import hashlib
import io
import re
import warnings
from typing import Any, NamedTuple, overload

_COMMENTS = {
    "markdown": "\n[//]: # ({})\n",  # an unused link: hidden even where HTML is shown as text
    "html": "<!-- {} -->\n",
    "svg": "<!-- {} -->\n",
    "pytest": "\n\n# {}\n",
    "junit": "\n// {}\n",
    "dot": "// {}\n",
    "mermaid": "%% {}\n",
}
_STAMP = "Written by {}. Digest: {}"
_FOUND = re.compile(r"\W*Written by ([\w ()]+)\. Digest: (\w{16})(?: -->|\))?")
_PROPERTIES = "docProps/core.xml"
COVANALYZE = "covanalyze"


class Stamp(NamedTuple):
    writer: str
    is_edited: bool


@overload
def stamped(content: str, format_name: str, writer: str = ...) -> str: ...
@overload
def stamped(content: bytes, format_name: str, writer: str = ...) -> bytes: ...
def stamped(content: str | bytes, format_name: str, writer: str = COVANALYZE) -> str | bytes:
    """JSON, SARIF, CSV and TSV have no room for a comment, and stay as they are."""
    if isinstance(content, bytes):
        return _stamped_workbook(content, writer) if format_name == "xlsx" else content
    if format_name not in _COMMENTS:
        return content
    digest = _digest(writer, _lines(content.encode("utf-8", "backslashreplace")))
    return content + _COMMENTS[format_name].format(_STAMP.format(writer, digest))


def read_stamp(data: bytes) -> Stamp | None:
    if data.startswith(b"PK"):
        return _workbook_stamp(data)
    lines = _lines(data)
    for at in reversed(range(len(lines))):
        if b"Digest" in lines[at] and (found := _FOUND.fullmatch(lines[at].decode("latin-1"))):
            others = _lines(b"\n".join(lines[:at] + lines[at + 1 :]))
            return Stamp(found[1], found[2] != _digest(found[1], others))
    return None


def is_generated(data: bytes) -> bool:
    """Whether a source file holds our own tests and nothing else. Those are no part of the program,
    and an analysis that heeded them would give another answer once it had been written down."""
    stamp = read_stamp(data) if b"Written by covanalyze" in data[-200:] else None
    return stamp is not None and not stamp.is_edited


def _lines(data: bytes) -> list[bytes]:
    """Without what git and editors change by themselves: line endings, a byte order mark, and
    blanks at the end of a line or of the file."""
    return [line.rstrip() for line in data.removeprefix(b"\xef\xbb\xbf").rstrip().splitlines()]


def _digest(writer: str, parts: list[bytes]) -> str:
    return hashlib.sha256(b"\n".join([writer.encode(), *parts])).hexdigest()[:16]


def _stamped_workbook(data: bytes, writer: str) -> bytes:
    import zipfile

    stamp = _STAMP.format(writer, _digest(writer, _workbook_content(data)[1]))
    end, result = b"</cp:coreProperties>", io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as plain, zipfile.ZipFile(result, "w") as archive:
        for entry in plain.infolist():
            part = plain.read(entry)
            if entry.filename == _PROPERTIES:
                part = part.replace(end, f"<cp:keywords>{stamp}</cp:keywords>".encode() + end)
            archive.writestr(entry, part)
    return result.getvalue()


def _workbook_stamp(data: bytes) -> Stamp | None:
    try:
        keywords, content = _workbook_content(data)
    except Exception:  # what is no workbook surfaces as any error of zip, XML or openpyxl
        return None
    found = _FOUND.fullmatch(keywords)
    return Stamp(found[1], found[2] != _digest(found[1], content)) if found else None


def _workbook_content(data: bytes) -> tuple[str, list[bytes]]:
    """Its keywords, and all that a person can put into it. Saving it again changes none of that."""
    import zipfile

    import openpyxl

    # A sheet's comments, pictures and links are parts of their own, which it refers to.
    names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    content: list[object] = [any(re.fullmatch(r"xl/worksheets/_rels/.+", name) for name in names)]
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True)
        content.append(book.sheetnames)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs record a wrong size
            cells = (cell for row in sheet.iter_rows() for cell in row if cell.fill is not None)
            content += [(sheet.title, *held) for held in map(_held, cells) if any(held[1:])]
    return book.properties.keywords or "", [ascii(each).encode() for each in content]


def _held(cell: Any) -> tuple[object, ...]:
    """Testers also mark a case by colouring it, or by striking it out."""
    fill = cell.fill.fgColor.value if getattr(cell.fill, "patternType", None) else None
    if cell.value is None:
        return cell.coordinate, fill
    colour = cell.font.color.value if cell.font.color else 1
    is_black = colour in (1, "FF000000")  # by the theme, or by its parts
    return cell.coordinate, fill, str(cell.value), cell.font.strike or False, is_black or colour
