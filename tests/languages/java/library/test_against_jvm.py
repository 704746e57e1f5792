"""Every model is called with seeded arguments, in each mode, and the JVM judges what it claims."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from covanalyze.languages.java.library import catalog, dispatch
from support import jdk_calls, jdk_oracle

pytestmark = jdk_oracle.needs_jdk

CLASSES = [
    *("Math", "Integer", "Long", "Short", "Byte", "Double", "Float", "Boolean", "Character"),
    *("String", "Objects", "Arrays", "Collections", "System", "Array", "Normalizer"),
    *("Month", "DayOfWeek", "ChronoUnit", "TimeUnit"),
    *("URLEncoder", "URLDecoder", "MessageFormat"),
    *jdk_calls.SOURCES,
]


@pytest.fixture(scope="module")
def cases():
    draw = random.Random(1)
    chains = [chain for name in CLASSES for chain in jdk_calls.chains(draw, name, 3)]
    pairs = zip(chains, jdk_oracle.on_jvm(chains), strict=True)
    return [(chain, real) for chain, real in pairs if real[0] != "skip"]


@pytest.mark.parametrize(
    ("mode", "unbounded", "every", "least_known"),
    [
        ("concrete", False, 1, 0.85),
        ("find", False, 3, 0.67),
        ("prove", False, 4, 0.6),
        ("prove", True, 3, 0.55),
    ],
)
def test_models_agree_with_the_jvm(cases, mode, unbounded, every, least_known):
    draw, wrong, known = random.Random(2), [], Counter()
    for chain, real in cases[::every]:
        found = jdk_oracle.disagreement(jdk_oracle.Run(chain, mode, draw, unbounded), real)
        known[found is None] += 1
        if found:
            wrong.append(f"{found}: {jdk_oracle.unparse(chain)}")
    assert not wrong
    assert known[True] / known.total() > least_known


def test_every_exception_is_built_as_on_the_jvm():
    draw, chains = random.Random(3), []
    for cls in map(catalog.jdk, catalog._sections()):
        usable = "Throwable" in cls.ancestors and cls.kind != "abstract"
        for constructor in cls.constructors if usable else ():
            for name in ("getMessage()", "getCause()", "toString()", "initCause(Throwable)"):
                chain = jdk_calls.Chain(draw)
                with suppress(jdk_calls.Undrawable):
                    chain.call(catalog.member(f"Throwable.{name}"), chain.call(constructor))
                    chains.append(chain.steps)
    judged = [
        (jdk_oracle.disagreement(jdk_oracle.Run(chain, "concrete"), real), chain)
        for chain, real in zip(chains, jdk_oracle.on_jvm(chains), strict=True)
    ]
    assert [f"{found}: {jdk_oracle.unparse(chain)}" for found, chain in judged if found] == []


def test_a_pure_method_throws_only_what_its_model_declares(cases):
    """A proof trusts `raises` wherever the model itself gives up."""
    undeclared, checked = [], 0
    for chain, (ending, *values) in cases:
        error = ending.partition(":")[0]
        if error in ("returns", "NullPointerException") or chain[len(values)][0] != "call":
            continue
        _, method, arguments = chain[len(values)]
        found = dispatch.find_model((method.owner,), method)
        if found and found.raises is not None and "null" not in [values[at] for at in arguments]:
            checked += 1
            if error not in found.raises:
                undeclared.append(f"{error}: {jdk_oracle.unparse(chain)}")
    assert not undeclared
    assert checked > 100
