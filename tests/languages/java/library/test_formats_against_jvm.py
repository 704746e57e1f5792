"""Dates and URIs are read as the JVM reads them, also with a character changed."""

import random

from covanalyze.languages.java.library import date_formats, date_patterns
from covanalyze.languages.java.library.catalog import member
from covanalyze.symbolic.values import Unmodelled
from support import jdk_oracle
from support.jdk_texts import DATE_PATTERNS, DATES, PARSED, WRITTEN

pytestmark = jdk_oracle.needs_jdk
COUNT = 800


def call(signature, *arguments):
    return ("call", member(signature), list(arguments))


def changed(draw, text, alphabet):
    at, kind = draw.randint(0, len(text)), draw.randrange(4)
    return text[:at] + draw.choice(alphabet) * (kind % 2) + text[at + kind // 2 :]


def judge(chains):
    found = [
        (jdk_oracle.disagreement(jdk_oracle.Run(chain, "concrete"), real), chain)
        for chain, real in zip(chains, jdk_oracle.on_jvm(chains), strict=True)
    ]
    assert [f"{wrong}: {jdk_oracle.unparse(chain)}" for wrong, chain in found if wrong] == []
    assert sum(wrong is None for wrong, _ in found) > len(found) / 2


def date_chain(draw):
    if draw.random() < 0.4:
        name = draw.choice(list(date_formats._ISO))
        steps, tokens = [("null",), ("field", "DateTimeFormatter", name)], date_formats._ISO[name]
    else:
        pattern = draw.choice(DATE_PATTERNS)
        steps, tokens = [("String", pattern), call("DateTimeFormatter.ofPattern(String)", 0)], ()
    try:
        texts = date_patterns.samples(tokens or date_patterns.tokens(steps[0][1]))
    except (Unmodelled, KeyError):
        texts = DATES
    text = changed(draw, draw.choice(draw.choice([texts, texts, DATES])), "0012349-+:.Z")
    cls = draw.choice(PARSED)
    return [
        *steps,
        ("String", text),
        call(f"{cls}.parse(CharSequence,DateTimeFormatter)", 2, 1),
        call("DateTimeFormatter.format(TemporalAccessor)", 1, 3),
    ]


def test_dates():
    draw = random.Random(1)
    judge([date_chain(draw) for _ in range(COUNT)])


def test_uris():
    draw = random.Random(1)
    parts = ("Scheme", "SchemeSpecificPart", "Authority", "UserInfo", "Host", "Port", "Path")
    getters = [call(f"URI.get{part}()", 1) for part in (*parts, "Query", "Fragment")]
    texts = (changed(draw, draw.choice(WRITTEN["URI"]), "a1:/?#@.-%[_") for _ in range(COUNT))
    judge([[("String", text), call("URI.create(String)", 0), *getters] for text in texts])
