"""FastAPI and Starlette."""

from collections.abc import Sequence
from functools import partial
from http import HTTPStatus

from covanalyze.languages.python.library.calls import LibraryClosure
from covanalyze.languages.python.library.frameworks import facts, web
from covanalyze.languages.python.library.frameworks.facts import Arguments, ClassFacts
from covanalyze.languages.python.library.kinds import integer, scalar, string
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Unmodelled, Value


def _error(m: Machine, given: Arguments) -> Arguments:
    if "status_code" not in given:
        raise Unmodelled("an HTTPException without a status")
    status, detail = web.status_code(m, given["status_code"]), given.get("detail", NULL)
    fields = {"status_code": status}
    if detail is not NULL:
        fields["detail"] = detail
    elif m.concrete and scalar(status) in (400, 401, 403, 404, 405, 409, 500):
        # Python has reworded some of the other phrases.
        fields["detail"] = string(HTTPStatus(scalar(status)).phrase)
    return fields | ({"headers": given["headers"]} if "headers" in given else {})


def _json(m: Machine, given: Arguments) -> Arguments:
    if "content" not in given:
        raise Unmodelled("a JSONResponse without content")
    status = web.status_code(m, given.get("status_code", integer(200)))
    return {"status_code": status, "json:body": web.as_json(m, given["content"])}


def _text(m: Machine, given: Arguments) -> Arguments:
    content = given.get("content", NULL)
    body = {} if content is NULL else {"body": web.encoded(m, content)}
    return {"status_code": web.status_code(m, given.get("status_code", integer(200))), **body}


def _redirect(m: Machine, given: Arguments) -> Arguments:
    status = web.status_code(m, given.get("status_code", integer(307)))
    return {"status_code": status, **web.location(m, "header:location", given.get("url", NULL))}


def _marker(name: str, m: Machine, args: Sequence[Value], keywords: Arguments) -> Value:
    """Only the framework looks inside one."""
    return m.unknown(f"{name}()", raises=(), pure=True)


_TAKEN = "status_code", "detail", "headers"
_BASE = "starlette.exceptions.HTTPException"
facts.define(ClassFacts(_BASE, ["Exception"], _TAKEN, _error, [400]))
facts.define(
    ClassFacts("fastapi.HTTPException", [_BASE], _TAKEN, _error, [400]),
    "fastapi.exceptions.HTTPException",
)
_RESPONSE = "starlette.responses.Response"
for _name, _taken, _fields in (
    ("Response", ("content", "status_code"), _text),
    ("HTMLResponse", ("content", "status_code"), _text),
    ("PlainTextResponse", ("content", "status_code"), _text),
    ("JSONResponse", ("content", "status_code"), _json),
    ("RedirectResponse", ("url", "status_code"), _redirect),
):
    _bases = ["object" if _name == "Response" else _RESPONSE]
    facts.define(
        ClassFacts(
            f"starlette.responses.{_name}", _bases, (*_taken, "headers"), web.with_headers(_fields)
        ),
        f"fastapi.responses.{_name}",
    )
facts.CLASSES["fastapi.Response"] = facts.CLASSES[_RESPONSE]
facts.VALUES |= web.status_constants("fastapi.status") | web.status_constants("starlette.status")
facts.MARKERS |= {f"fastapi.{name}": False for name in ("Depends", "Security")}
facts.MARKERS |= {
    f"fastapi.{name}": True
    for name in ("Body", "Cookie", "File", "Form", "Header", "Path", "Query")
}
for _name in facts.MARKERS:
    facts.VALUES[_name] = LibraryClosure(partial(_marker, _name))
_ROUTES = "api_route delete get head on_event options patch post put trace websocket"
facts.registering("fastapi.APIRouter", _ROUTES)
facts.registering("fastapi.FastAPI", f"{_ROUTES} exception_handler middleware")
