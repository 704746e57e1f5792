"""The text models whose arguments need generators of their own, judged by the JVM."""

import random
import struct

import pytest

from covanalyze.languages.java.library.catalog import member
from covanalyze.symbolic import floats
from support import jdk_oracle

pytestmark = jdk_oracle.needs_jdk

ATOMS = [
    *"aaabbA1 ,.^$",
    r"\d",
    r"\w",
    r"\W",
    r"\s",
    r"\b",
    r"\B",
    r"\Z",
    r"\z",
    r"\R",
    r"\1",
    r"\.",
    r"\Qa.\E",
    r"\p{Alpha}",
    r"\p{L}",
    r"\x61",
    "[ab]",
    "[^a]",
    "[a-c1]",
    "[]a]",
    "[a-]",
    r"[\d,]",
    "[a[1]]",
    "[a-z&&[^b]]",
    "(?i)",
    "(?m)",
    "(?s)",
    "]",
    "}",
]
GROUPS = ["(", "(", "(", "(?:", "(?<n>", "(?=", "(?!", "(?<=", "(?>", "(?i:"]
REPEATS = ["", "", "", "", "", "*", "+", "?", "*?", "+?", "++", "{2}", "{1,2}", "{0,}"]


def pattern(draw, depth=0):
    def atom():
        if depth < 2 and draw.random() < 0.25:
            return f"{draw.choice(GROUPS)}{pattern(draw, depth + 1)})"
        return draw.choice(ATOMS)

    if draw.random() < 0.2:
        return atom() + draw.choice(["", "+"])
    options = range(draw.choice([1, 1, 1, 2]))
    return "|".join(
        "".join(atom() + draw.choice(REPEATS) for _ in range(draw.randint(1, 3))) for _ in options
    )


def call(signature, *arguments):
    return ("call", member(signature), list(arguments))


def regular(draw):
    source = pattern(draw)
    if draw.random() < 0.1:
        cut = draw.randrange(len(source))
        source = source[:cut] + source[cut + 1 :]
    subject = "".join(
        draw.choices("aaabbA1 ,.\n\ré"[: draw.choice([10, 13])], k=draw.randint(0, 5))
    )
    given = [
        ("String", source),
        ("String", draw.choice(["-", "", "[$0]", "$1", "${n}"])),
        ("int", draw.choice([-1, 0, 1, 2])),
        ("String", subject),
    ]
    matcher = [call("Pattern.compile(String)", 0), call("Pattern.matcher(CharSequence)", 4, 3)]
    return given + draw.choice(
        [
            [call("String.matches(String)", 3, 0)],
            [call("String.split(String,int)", 3, 0, 2)],
            [call("String.replaceAll(String,String)", 3, 0, 1)],
            [*matcher, *[call("Matcher.find()", 5), call("Matcher.group(int)", 5, 2)] * 2],
        ]
    )


def character(draw):
    point = draw.choice([draw.randrange(0x600), draw.randrange(0x10000), draw.randrange(0x20000)])
    names = draw.sample(
        [
            "isDigit",
            "isLetter",
            "isUpperCase",
            "isLowerCase",
            "isWhitespace",
            "isAlphabetic",
            "isJavaIdentifierPart",
            "toUpperCase",
            "toLowerCase",
            "toTitleCase",
            "getType",
            "getNumericValue",
        ],
        4,
    )
    return [
        ("int", point),
        *[call(f"Character.{name}(int)", 0) for name in names],
        call("Character.toString(int)", 0),
        call(f"String.to{draw.choice(['Upper', 'Lower'])}Case()", 5),
    ]


def real(draw):
    value = draw.choice(
        [
            draw.random() * 10.0 ** draw.randint(-12, 20),
            round(draw.uniform(-1000, 1000), draw.randint(0, 4)),
            float(f"{draw.randint(1, 99)}e{draw.randint(-12, 24)}"),
            2.0 ** draw.randint(-40, 64),
            struct.unpack("<d", draw.randbytes(8))[0],
        ]
    )
    kind = draw.choice(["double", "float"])
    box = kind.title()
    return [
        (kind, floats.to_single(value) if kind == "float" else value),
        call(f"{box}.toString({kind})", 0),
        ("String", repr(value)),
        call(f"{box}.parse{box}(String)", 2),
        ("field", "Locale", "ROOT"),
        ("String", draw.choice(["%f", "%.2f", "%,.1f", "%09.3f", "%.0f", "%e", "%+.2E"])),
        ("array", "Object", [0]),
        call("String.format(Locale,String,Object[])", 4, 5, 6),
    ]


@pytest.fixture(scope="module")
def cases():
    draw = random.Random(1)
    chains = [(make, make(draw)) for make in (regular, character, real) for _ in range(1200)]
    results = jdk_oracle.on_jvm([chain for _, chain in chains])
    return [(make, chain, result) for (make, chain), result in zip(chains, results, strict=True)]


@pytest.mark.parametrize(
    ("kind", "mode", "every"),
    [
        (regular, "concrete", 1),
        (regular, "find", 4),
        (character, "concrete", 1),
        (real, "concrete", 1),
    ],
)
def test_agrees_with_the_jvm(cases, kind, mode, every):
    draw = random.Random(2)
    found = [
        (jdk_oracle.disagreement(jdk_oracle.Run(chain, mode, draw, constants=3), result), chain)
        for make, chain, result in cases[::every]
        if make is kind
    ]
    assert not [f"{wrong}: {jdk_oracle.unparse(chain)}" for wrong, chain in found if wrong]
    assert sum(wrong is None for wrong, _ in found) > len(found) / 4
