"""Source text as an `ast` tree, whichever Python it is written for.

tree-sitter reads newer syntax than the running interpreter does, and blocks that hold only a
comment. Its tree is rebuilt from the standard `ast` classes, so that CPython's own parser can judge
it in tests and the rest of the front end has typed nodes to match on.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import tree_sitter
import tree_sitter_python

from covanalyze.languages.python.syntax.nodes import Invalid, reject
from covanalyze.languages.python.syntax.statements import statements

_NOT_CODE = re.compile(
    rb"""\#[^\n]*|'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\""""
    rb"""|'(?:\\.|[^\\'\n])*'|"(?:\\.|[^\\"\n])*\"""",
    re.DOTALL,
)
_HEADER = re.compile(rb"^[ \t]*(?:async[ \t]+)?(def|class)[ \t]+([\w\x80-\xff]+)", re.MULTILINE)
_CONTINUES = re.compile(rb"[)\]}]|(?:else|elif|except|finally)\b")
_STARTS = re.compile(rb"@|(?:def|class|async|import)\b")
_LAZY_IMPORT = re.compile(rb"(?:^|[;:])[ \t]*(lazy[ \t]+)(import|from)\b", re.MULTILINE)
# CPython's own limit.
_DEEPEST_BRACKETS = 200


class Broken(NamedTuple):
    """A statement that was left out. `name` is set for a function or class, such as `A.f`."""

    name: str | None
    message: str
    line: int
    text: str


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))


def _reject_errors(root: tree_sitter.Node) -> None:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            reject(node)
        # The grammar lacks defaults for type parameters, which nothing here reads.
        ignored = node.child_by_field_name("type_parameters")
        pending += [each for each in reversed(node.children) if each.has_error and each != ignored]


def _masked(data: bytes) -> bytes:
    """The same length, with comments blank and each string one word on one line."""
    return _NOT_CODE.sub(
        lambda found: (b" " if found[0][:1] == b"#" else b"s") * len(found[0]), data
    )


def _without_lazy(data: bytes, masked: bytes) -> bytes:
    """The grammar lacks `lazy import`. It is read as `import`, with every name where it was."""
    plain = bytearray(data)
    for found in _LAZY_IMPORT.finditer(masked) if b"lazy" in masked else ():
        plain[found.start(1) : found.end()] = found[2] + b" " * len(found[1])
    return bytes(plain)


def _check_depth(data: bytes, masked: bytes) -> None:
    depth = 0
    for bracket in re.finditer(rb"[(\[{]|([)\]}])", masked):
        depth = max(depth - 1, 0) if bracket[1] else depth + 1
        if depth > _DEEPEST_BRACKETS:
            raise Invalid("too many nested brackets", data.count(b"\n", 0, bracket.start()) + 1)


def parse(data: bytes) -> ast.Module:
    """Raises `Invalid`."""
    masked = _masked(data)
    _check_depth(data, masked)
    data = _without_lazy(data, masked)
    root = _parser().parse(data).root_node
    try:
        _reject_errors(root)
        return ast.Module(statements(root), [])
    except RecursionError:
        raise Invalid("nested too deeply", 1) from None
    except UnicodeDecodeError:
        raise Invalid("invalid escape in a string", 1) from None
    except Invalid as error:
        # CPython knows better where an error is, and reads the little that the grammar cannot.
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(data.decode())
        except SyntaxError as exact:
            if root.has_error and exact.lineno:
                raise Invalid(
                    re.sub(r" \(detected.*| on line \d+", "", exact.msg), exact.lineno
                ) from None
        except (ValueError, RecursionError, MemoryError):
            pass
        raise error from None


def parse_expression(text: str) -> ast.expr:
    """Raises `Invalid`. Positions are those of `text.strip()`."""
    match parse(text.strip().encode(errors="replace")).body:
        case [ast.Expr(value)]:
            return value
    raise Invalid("expected an expression", 1)


def _chunks(masked: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Split a block into its statements, by indentation alone."""
    first, level, depth, joined = None, 0, 0, False
    for line in re.compile(rb"^([ \t]*)(\S[^\n]*)", re.MULTILINE).finditer(masked, start, end):
        indent, code = len(line[1]), line[2].rstrip()
        if first is None:
            first, level = line.start(), indent
        elif indent <= level and not joined and not _CONTINUES.match(code):  # noqa: SIM102
            if depth <= 0 or _STARTS.match(code):
                yield first, line.start()
                first, depth = line.start(), 0
        depth += sum(map(code.count, b"([{")) - sum(map(code.count, b")]}"))
        joined = code.endswith(b"\\") or (code.startswith(b"@") and indent <= level)
    if first is not None:
        yield first, end


def _mend(data: bytearray, masked: bytes, start: int, end: int, owner: str) -> Iterator[Broken]:
    """Blank the statements that do not parse, keeping every other byte where it is."""
    for first, last in _chunks(masked, start, end):
        header = _HEADER.search(masked, first, last)
        if header and header.start() > first and masked[first:last].lstrip()[:1] != b"@":
            header = None
        name = owner + header[2].decode(errors="replace") if header else None
        error = _error_in(bytes(data[first:last]))
        if error and header and header[1] == b"class":
            colon = re.compile(rb":[ \t]*\n").search(masked, header.end(), last)
            yield from _mend(data, masked, colon.end() if colon else last, last, f"{name}.")
            error = _error_in(bytes(data[first:last]))
        if error is None:
            continue
        text = bytes(data[first:last])
        line = min(error.line, text.rstrip().count(b"\n") + 1) + data.count(b"\n", 0, first)
        yield Broken(name, error.message, line, text.decode())
        data[first:last] = re.sub(rb"[^\n]", b" ", text)
        if header:  # the name stays bound, to something that cannot be evaluated
            indent = header[0][: len(header[0]) - len(header[0].lstrip())]
            stand_in = indent + header[2] + b"=0()"
            data[header.start() : header.start() + len(stand_in)] = stand_in


def _error_in(chunk: bytes) -> Invalid | None:
    indented = chunk[:1].isspace()
    try:
        parse(b"if 1:\n" * indented + chunk)
    except Invalid as error:
        return Invalid(error.message, max(error.line - indented, 1))
    return None


def parse_leniently(data: bytes) -> tuple[ast.Module, list[Broken]]:
    """The tree without its broken functions and statements. Raises `Invalid` if none is left."""
    try:
        return parse(data), []
    except Invalid as error:
        mended = bytearray(data)
        broken = list(_mend(mended, _masked(data), 0, len(data), ""))
        try:
            return parse(bytes(mended)), broken
        except Invalid:
            raise error from None
