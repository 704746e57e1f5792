"""`URI`, for ordinary texts and plainly malformed ones, and the encoding of forms in UTF-8."""

import re
from functools import partial
from urllib.parse import quote_plus, unquote, unquote_plus

from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.charsets import name_of
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.dispatch import each_option
from covanalyze.languages.java.library.factories import URIS
from covanalyze.languages.java.library.kinds import (
    ILLEGAL_ARGUMENT,
    Held,
    expect,
    plain_text,
    string,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.languages.java.syntax.literals import to_code_points
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import NULL, Opaque, Ref, Str, Unmodelled, Value

_BAD_ESCAPE = "%(?![0-9A-Fa-f]{2})"
_MALFORMED = re.compile(rf'^:|[\x00-\x20"<>\\^`{{|}}\x7f]|#.*#|^[^[]*{_BAD_ESCAPE}')
_CHAR = r"[\w.!~*'()$&+,;=:@%/-]"
_LABEL = "[A-Za-z0-9]+(?:-+[A-Za-z0-9]+)*"
_BYTE = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
# After a scheme comes an opaque part or a hierarchical one. Each group has a getter of its name.
_ORDINARY = re.compile(
    rf"""(?:(?P<Scheme>[A-Za-z][A-Za-z0-9+.-]*):(?=[^\#]) | (?![^/?\#]*:))
    (?P<SchemeSpecificPart>
        (?(Scheme)(?!/)|(?!)) (?:{_CHAR}|\?)+
      | (?: //(?P<Authority>
                (?:(?P<UserInfo>[\w.:-]+)@)?
                (?P<Host>{_BYTE}(?:\.{_BYTE}){{3}} | (?:{_LABEL}\.)*(?=[A-Za-z]){_LABEL})
                (?::(?P<Port>[0-9]{{1,5}}))?
            )(?=[/?\#]|$)
          | //(?=/) | (?!//))
        (?P<Path>{_CHAR}*) (?:\?(?P<Query>(?:{_CHAR}|\?)*))?
    )
    (?:\#(?P<Fragment>(?:{_CHAR}|\?)*))?""",
    re.ASCII | re.VERBOSE,
)


def _parse(error: str, m: Machine, source: Str) -> Value:
    written = plain_text(source)
    for sample in URIS[1:] if written == URIS[0] else (URIS[0], "a b"):
        m.suggest(written or None, sample)
    m.raise_if(bool(_MALFORMED.search(written)), error)
    m.require(bool(_ORDINARY.fullmatch(written)), "this URI")
    return Held(jdk("URI").type, written)


for _key, _error in (("new(String)", "URISyntaxException"), ("create", ILLEGAL_ARGUMENT)):
    model("URI", _key, (_error,))(partial(_parse, _error))


@model("URI", "toString toASCIIString", ())
def _text(m: Machine, this: Value) -> str:
    return str(expect(this, Held).payload)


def _raw(m: Machine, this: Value, part: str) -> str | None:
    found = _ORDINARY.fullmatch(_text(m, this))
    assert found is not None
    return found[part]


def _part(part: str, decodes: bool, m: Machine, this: Value) -> Value:
    raw = _raw(m, this, part)
    if raw is None:
        return NULL
    decoded = unquote(raw) if decodes else raw
    m.require(decoded.isascii(), "an escape beyond ASCII")
    return string(decoded)


for _name in _ORDINARY.groupindex.keys() - {"Port"}:
    model("URI", f"get{_name}")(partial(_part, _name, True))
    model("URI", f"getRaw{_name}")(partial(_part, _name, False))
model("URI URL", "getPort", ())(lambda m, this: int(_raw(m, this, "Port") or -1))
model("URI", "isAbsolute", ())(lambda m, this: _raw(m, this, "Scheme") is not None)
model("URI", "isOpaque", ())(lambda m, this: _raw(m, this, "Path") is None)
RECIPES["URI"] = lambda m, this: ("URI.create(String)", [string(_text(m, this))])


@model("URI", "equals", ())
def _equals(m: Machine, this: Value, other: Value) -> BoolTerm:
    def outline(uri: Value) -> str:
        """Equal URIs may differ in case, in an empty authority, and in zeros before a port."""
        return re.sub("[/0]", "", _text(m, uri).lower())

    def equal(one: Value) -> bool:
        if isinstance(one, Opaque) or (isinstance(one, Ref) and one.external):
            raise Unmodelled("a comparison with an unknown object")
        if one.type.cls is not this.type.cls or outline(one) != outline(this):
            return False
        m.require(_text(m, one) == _text(m, this), "URIs that are nearly alike")
        return True

    return each_option(other, equal)


@model("URL", "new(String)")
def _new_url(m: Machine, source: Str) -> Value:
    """It is never a row's value, since comparing two looks up their hosts."""
    written = plain_text(source)
    m.suggest(written or None, URIS[0])
    m.raise_if(":" not in written, "MalformedURLException")
    found = _ORDINARY.fullmatch(written) if not _MALFORMED.search(written) else None
    on_web = found and found["Scheme"] in ("http", "https") and found["Host"]
    m.require(bool(on_web), "this URL")
    return Held(jdk("URL").type, written)


@model("URI", "toURL")
def _to_url(m: Machine, this: Value) -> Value:
    m.raise_if(_raw(m, this, "Scheme") is None, ILLEGAL_ARGUMENT)
    return _new_url(m, string(_text(m, this)))


model("URL", "toString toExternalForm", ())(_text)
model("URL", "toURI")(lambda m, this: Held(jdk("URI").type, _text(m, this)))
for _getter, _name in {"Protocol": "Scheme", "Ref": "Fragment"}.items():
    model("URL", f"get{_getter}")(partial(_part, _name, False))
for _name in ("Authority", "UserInfo", "Host", "Path", "Query"):
    model("URL", f"get{_name}")(partial(_part, _name, False))


def _in_utf_8(m: Machine, source: Value, charset: Value) -> str:
    points = to_code_points(plain_text(source))
    m.require(name_of(charset) == "UTF-8" and not re.search("[\ud800-\udfff]", points), "this text")
    return points


_WITH_CHARSET = "{0}(String,String) {0}(String,Charset)"
_NO_CHARSET = "UnsupportedEncodingException"


@model("URLEncoder", _WITH_CHARSET.format("encode"), (_NO_CHARSET,))
def _encode(m: Machine, source: Value, charset: Value) -> str:
    return quote_plus(_in_utf_8(m, source, charset), safe="*").replace("~", "%7E")


@model("URLDecoder", _WITH_CHARSET.format("decode"), (_NO_CHARSET, ILLEGAL_ARGUMENT))
def _decode(m: Machine, source: Value, charset: Value) -> str:
    written = _in_utf_8(m, source, charset)
    m.suggest(written or None, "%")
    # Some JDKs read an escape with a sign, or with digits beyond ASCII.
    m.require(not re.search("%[+-]|%.?[^ -~]", written), "this escape")
    m.raise_if(bool(re.search(_BAD_ESCAPE, written)), ILLEGAL_ARGUMENT)
    decoded = unquote_plus(written)
    m.require("\ufffd" not in decoded, "malformed bytes")
    return decoded
