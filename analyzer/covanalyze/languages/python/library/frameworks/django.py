"""Django, and Django REST framework. For models, see `semantics/data_models/`."""

from functools import partial

from covanalyze.languages.python.library.frameworks import facts, web
from covanalyze.languages.python.library.frameworks.facts import Arguments, ClassFacts
from covanalyze.languages.python.library.kinds import class_of, integer, is_ref, scalar
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Mock, Unmodelled

_ENCODED = (
    "datetime.date",
    "datetime.datetime",
    "datetime.timedelta",
    "decimal.Decimal",
    "uuid.UUID",
)
_DATABASE_ERRORS = words("Data Integrity Internal Operational Programming")
_RESPONSE = "django.http.HttpResponse"


def _response(usual: int, m: Machine, given: Arguments) -> Arguments:
    fields = {"status_code": web.status_code(m, given.get("status", integer(usual)))}
    content = given.get("content", NULL)
    if class_of(content) in (str, bytes) or isinstance(content, Mock):
        fields["content"] = web.encoded(m, content)
    elif "content" in given and content.type.kind != "object":  # an exception is shown as text
        raise Unmodelled("the content of a response")
    if "content_type" in given:
        web.text(m, given["content_type"])
    return fields


def _json(m: Machine, given: Arguments) -> Arguments:
    data = given.get("data", NULL)
    if not is_ref(data, "dict") and scalar(given.get("safe", NULL)) is not False:
        m.findings.needs(data, web.OBJECT)
        raise Unmodelled("a JsonResponse of something other than a dictionary")
    status = web.status_code(m, given.get("status", integer(200)))
    return {"status_code": status, "json:content": web.as_json(m, data, _ENCODED)}


def _redirect(status: int, m: Machine, given: Arguments) -> Arguments:
    address = web.location(m, "url", given.get("redirect_to", NULL))
    return {"status_code": integer(status), **address}


def _not_allowed(m: Machine, given: Arguments) -> Arguments:
    web.as_json(m, given.get("permitted_methods", NULL))
    return {"status_code": integer(405)}


def _invalid(m: Machine, given: Arguments) -> Arguments:
    """With a list or a dictionary it holds several errors, and has no `message` of its own."""
    message = given.get("message", NULL)
    if class_of(message) in (list, dict):
        return {}
    return {"message": web.text(m, message)} | ({"code": given["code"]} if "code" in given else {})


def _define_response(name: str, base: str, taken: tuple[str, ...], fields: facts.Fields) -> None:
    taken = (*taken, "headers") if "*" in taken else (*taken, "*", "headers")
    defined = ClassFacts(f"django.http.{name}", [base], taken, web.with_headers(fields))
    facts.define(defined, f"django.http.response.{name}")


_CONTENT = "content", "content_type", "status"
_define_response("HttpResponse", "object", _CONTENT, partial(_response, 200))
for _name, _status in (
    ("BadRequest", 400),
    ("Forbidden", 403),
    ("NotFound", 404),
    ("Gone", 410),
    ("ServerError", 500),
):
    _define_response(f"HttpResponse{_name}", _RESPONSE, _CONTENT, partial(_response, _status))
for _name, _status in (("Redirect", 302), ("PermanentRedirect", 301)):
    _define_response(
        f"HttpResponse{_name}", _RESPONSE, ("redirect_to",), partial(_redirect, _status)
    )
_define_response("HttpResponseNotAllowed", _RESPONSE, ("permitted_methods",), _not_allowed)
_define_response("JsonResponse", _RESPONSE, ("data", "*", "safe", "status"), _json)

facts.define(ClassFacts("django.http.Http404", ["Exception"]), "django.http.response.Http404")
for _name in (
    "BadRequest",
    "ImproperlyConfigured",
    "MultipleObjectsReturned",
    "ObjectDoesNotExist",
    "PermissionDenied",
    "SuspiciousOperation",
):
    facts.define(ClassFacts(f"django.core.exceptions.{_name}", ["Exception"]))
facts.define(
    ClassFacts(
        "django.core.exceptions.ValidationError",
        ["Exception"],
        ("message", "code", "params"),
        _invalid,
        ["invalid"],
    ),
    "django.forms.ValidationError",
)
for _name, _base in (
    ("Error", "Exception"),
    ("DatabaseError", "django.db.Error"),
    *((f"{kind}Error", "django.db.DatabaseError") for kind in _DATABASE_ERRORS),
):
    facts.define(ClassFacts(f"django.db.{_name}", [_base]), f"django.db.utils.{_name}")
# The exceptions that each model has of its own, with the class that they extend.
facts.NESTED_EXCEPTIONS |= {
    "DoesNotExist": "django.core.exceptions.ObjectDoesNotExist",
    "MultipleObjectsReturned": "django.core.exceptions.MultipleObjectsReturned",
}
facts.EXPRESSIONS |= {
    f"django.db.models.{name}"
    for name in words("Avg Case Count Exists F Max Min OuterRef Prefetch Q Sum Value When")
}
facts.CLOCKS.add("django.utils.timezone.now")
facts.VALUES |= web.status_constants("rest_framework.status")
facts.registering("django.contrib.admin", "action display")
facts.registering("django.dispatch", "receiver")
facts.registering("django.template.Library", "filter inclusion_tag simple_tag tag")
facts.registering("rest_framework.decorators", "action")
