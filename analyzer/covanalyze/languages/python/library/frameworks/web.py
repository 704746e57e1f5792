"""What web frameworks have in common: status codes, headers and JSON bodies."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from http import HTTPStatus

from covanalyze.languages.python.library import bridge
from covanalyze.languages.python.library.frameworks.facts import Arguments, Fields, bound
from covanalyze.languages.python.library.kinds import (
    DICT,
    INT,
    LIST,
    STR,
    class_of,
    dict_of,
    integer,
    is_ref,
    scalar,
)
from covanalyze.symbolic.cells import Cell, Entries, Entry, Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Host, Int, Ref, Str, Tuple, Unmodelled, Value

OBJECT = dict_of(STR, STR)
STATUS = replace(INT, only=(200, 400, 404, 500))
_PLAIN_ADDRESS = re.compile(r"(https?://[\w.-]+(:\d+)?)?[\w/.~?=&#%+-]*", re.ASCII)
_TOKEN = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_PLAIN_HEADER = re.compile(r"([!-~]([ -~]*[!-~])?)?")
_SCALARS = (type(None), bool, int, float, str)


def status_constants(module: str) -> dict[str, Value]:
    """Names such as `HTTP_404_NOT_FOUND`, as Starlette and Django REST framework have them."""
    listed = {f"HTTP_{it.value}_{name}": it.value for name, it in HTTPStatus.__members__.items()}
    listed |= {"HTTP_413_CONTENT_TOO_LARGE": 413, "HTTP_422_UNPROCESSABLE_CONTENT": 422}
    listed |= {"HTTP_413_REQUEST_ENTITY_TOO_LARGE": 413, "HTTP_422_UNPROCESSABLE_ENTITY": 422}
    return {f"{module}.{name}": integer(code) for name, code in listed.items()}


def status_code(m: Machine, value: Value) -> Value:
    """The value, if it is surely a status that every framework accepts."""
    if isinstance(value, Host) and isinstance(value.payload, HTTPStatus):
        return integer(value.payload.value)
    if not isinstance(value, Int) or (m.concrete and scalar(value) not in set(HTTPStatus)):
        m.findings.needs(value, STATUS)
        raise Unmodelled("an unusual status")
    return value


def text(m: Machine, value: Value) -> Value:
    if not isinstance(value, Str) or class_of(value) is not str:
        m.findings.needs(value, STR)
        raise Unmodelled("a text that is not known")
    return value


def as_json(m: Machine, value: Value, also: tuple[str, ...] = ()) -> Value:
    """What parsing the value's JSON gives back.

    A part of one of the classes `also`, which the framework's encoder takes, is left unknown.
    """
    if not m.concrete:
        return value
    cell: Cell | None = value.items if isinstance(value, Tuple) else None
    cell = m.state.cell(value) if isinstance(value, Ref) and class_of(value) else cell
    if isinstance(cell, Items):
        return m.allocate(LIST, Items.of([as_json(m, each, also) for each in cell.slots]))
    if isinstance(cell, Entries) and is_ref(value, "dict"):
        entries = [Entry(True, text(m, it.key), as_json(m, it.value, also)) for it in cell.entries]
        return m.allocate(DICT, Entries(entries))
    if value.type.name in also:
        return m.unknown("its text in JSON", raises=(), pure=True)
    held = scalar(value)
    if type(held) not in _SCALARS or (isinstance(held, float) and not math.isfinite(held)):
        m.findings.needs(value, STR)
        raise Unmodelled("a value that may not go into JSON")
    return value


def encoded(m: Machine, content: Value) -> Value:
    """A body as it is sent: text in UTF-8, and bytes as they are."""
    if class_of(content) is bytes or not m.concrete:
        return content
    return bridge.call(m, "str.encode", str.encode, [text(m, content)])


def location(m: Machine, field: str, url: Value) -> dict[str, Value]:
    """The field that holds a redirect's address. No framework quotes or refuses a plain one."""
    address = scalar(text(m, url))
    if not m.concrete:
        return {}
    if not isinstance(address, str) or not _PLAIN_ADDRESS.fullmatch(address):
        raise Unmodelled("an address that may be refused")
    return {field: url}


def _plain(m: Machine, value: Value, pattern: re.Pattern[str]) -> Value:
    """The text, if no framework refuses or rewrites it in a header."""
    held = scalar(text(m, value))
    if m.concrete and not (isinstance(held, str) and pattern.fullmatch(held)):
        raise Unmodelled("a header that may be refused")
    return value


def header(m: Machine, name: Value, value: Value) -> dict[str, Value]:
    """The field that holds it. Those that a response's other fields depend on are left out."""
    known = scalar(_plain(m, name, _TOKEN))
    if not isinstance(known, str) or known.lower() in ("content-type", "location"):
        raise Unmodelled("a header that the framework sets too")
    return {f"header:{known.lower()}": _plain(m, value, _PLAIN_HEADER)}


def with_headers(fields: Fields) -> Fields:
    """For a constructor that also takes a dictionary of `headers`."""

    def made(m: Machine, given: Arguments) -> Arguments:
        found, listed = {**fields(m, given)}, given.get("headers", NULL)
        if listed is NULL or not m.concrete:
            return found
        if not isinstance(listed, Ref) or not is_ref(listed, "dict"):
            m.findings.needs(listed, OBJECT)
            raise Unmodelled("headers that are not known")
        for each in m.read(listed, Entries).entries:
            found |= header(m, each.key, each.value)
        return found

    return made


def set_header(m: Machine, response: Ref, name: Value, value: Value) -> Value:
    for field, held in header(m, name, value).items():
        m.set_field(response, field, held)
    return NULL


def set_cookie(m: Machine, args: Sequence[Value], keywords: Arguments) -> Value:
    """Also `delete_cookie`. Frameworks keep cookies in different ways, so no test checks them."""
    options = ("httponly", "max_age", "path", "samesite", "secure")
    given = {**bound(("key", "value", "*", *options), args, keywords)}
    _plain(m, given.pop("key", NULL), _TOKEN)
    if "value" in given:
        _plain(m, given.pop("value"), _PLAIN_HEADER)
    for name, value in given.items():
        allowed = {"samesite": ("lax", "strict", "none"), "path": ("/",)}.get(name)
        held = scalar(value)
        if not (str(held).lower() in allowed if allowed else class_of(value) in (bool, int)):
            m.findings.needs(value, STR if allowed else INT)
            raise Unmodelled(f"the {name} of a cookie")
    return NULL
