"""Flask and Werkzeug. `request`, `g`, `current_app` and all that needs them are stubbed."""

from collections.abc import Sequence
from functools import partial

from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.library.frameworks.facts import Arguments, ClassFacts
from covanalyze.languages.python.library.kinds import integer, scalar
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Unmodelled, Value

_BASE = "werkzeug.exceptions.HTTPException"
_ERRORS = {
    400: "BadRequest",
    401: "Unauthorized",
    403: "Forbidden",
    404: "NotFound",
    406: "NotAcceptable",
    408: "RequestTimeout",
    409: "Conflict",
    410: "Gone",
    412: "PreconditionFailed",
    413: "RequestEntityTooLarge",
    415: "UnsupportedMediaType",
    422: "UnprocessableEntity",
    429: "TooManyRequests",
    500: "InternalServerError",
    501: "NotImplemented",
    502: "BadGateway",
    503: "ServiceUnavailable",
    504: "GatewayTimeout",
}


def _error(code: int, m: Machine, given: Arguments) -> Arguments:
    description = given.get("description", NULL)
    return {"code": integer(code)} | ({} if description is NULL else {"description": description})


def _abort(args: Sequence[Value], keywords: Arguments) -> tuple[str, Arguments]:
    given = dict(facts.bound(("code", "description"), args, keywords))
    code = given.pop("code", NULL)
    number = getattr(code, "payload", scalar(code))
    if not isinstance(number, int) or number not in _ERRORS:
        raise Unmodelled("abort()")
    return f"werkzeug.exceptions.{_ERRORS[number]}", given


facts.define(ClassFacts(_BASE, ["Exception"]))
for _code, _name in _ERRORS.items():
    _fields = partial(_error, _code)
    facts.define(ClassFacts(f"werkzeug.exceptions.{_name}", [_BASE], ("description",), _fields))
facts.RAISING["flask.abort"] = _abort
facts.ENDING["flask"] = r"(flask[.])?abort"
_HANDLERS = (
    "after_request before_request context_processor delete errorhandler get patch post put route "
    "teardown_request"
)
facts.registering("flask.Flask", f"{_HANDLERS} teardown_appcontext template_filter")
facts.registering("flask.Blueprint", f"{_HANDLERS} app_errorhandler before_app_request")
