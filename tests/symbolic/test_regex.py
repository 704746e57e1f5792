"""The symbolic matcher, the guard and the samples, against the `re` module."""

import re
from random import Random

import pytest

from covanalyze.languages.python.library import STR
from covanalyze.symbolic import terms
from covanalyze.symbolic.regex import cost
from covanalyze.symbolic.regex import matching as regex
from covanalyze.symbolic.regex.sampling import samples
from covanalyze.symbolic.rewrite import Assignment
from covanalyze.symbolic.values import Str, Unmodelled
from support.python_library import machine

ATOMS = ["a", "b", "a", "b", ".", "[ab]", "[^a]", r"\d", r"\w", r"\s", "[a-cあ-ん]", "A", "", "\n"]
ANCHORS = ["^", "$", r"\b", r"\B", r"\A", r"\Z", "(?<=a)", "(?<!b)"]
REPEATS = ["*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{0,3}?", "{2,}", "{0,99}"]
ROOM = 5


def random_pattern(random, depth=3):
    choice = random.randrange(10) if depth else 0
    inner = lambda: random_pattern(random, depth - 1)  # noqa: E731
    if choice < 2:
        return random.choice(ATOMS + ANCHORS[:2] if choice == 0 else ANCHORS + ATOMS)
    if choice < 5:
        return inner() + inner()
    if choice == 5:
        return f"(?:{inner()}|{inner()})"
    if choice == 6:
        return f"({inner()})"
    if choice == 7:
        plain = inner().replace("(?:", "\0").replace("(", "(?:").replace("(?:?", "(?")
        return random.choice(["(?=", "(?!", "(?>", "(?i:"]) + plain.replace("\0", "(?:") + ")"
    return f"{random.choice(['(', '(?:'])}{inner()}){random.choice(REPEATS)}"


@pytest.mark.parametrize("seed", range(8))
def test_symbolic_matching_finds_the_real_match_and_groups(seed):
    random = Random(seed)
    length = terms.int_var("length", 0, ROOM)
    chars = [terms.int_var(f"char{at}", 0, STR.high) for at in range(ROOM)]
    matched = 0
    for _ in range(30):
        flags = random.choice([0, 0, re.M, re.S, re.I, re.A])
        pattern = regex.compiled(random_pattern(random), flags)
        how, start = random.choice(["match", "fullmatch", "search"]), random.choice([0, 0, 1])
        found = regex.find(machine("prove"), pattern, Str.closed(length, chars, STR), how, start)
        for _ in range(8):
            padded = "".join(random.choices("aaabbbA1 \nい３", k=ROOM))
            text = padded[: random.randint(start, ROOM)]
            model = Assignment(
                {length: len(text), **dict(zip(chars, map(ord, padded), strict=True))}
            )
            real = getattr(pattern.real, how)(text, start)
            assert model.value(found.matched) == (real is not None), (pattern.real, how, text)
            if real:
                matched += 1
                spans = [tuple(map(model.value, span)) for span in found.spans]
                assert spans == list(real.regs), (pattern.real, how, text)
    assert matched > 20


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"(a+)+$", "a" * 40 + "b"),
        (r"(a|a)*c", "a" * 60),
        (r"(?:()*a)*c", "a" * 60),
        (r"(a?){40}a{40}", "a" * 40),
        (r"(\w+\s?)*\1$", "word " * 20 + "!"),
        (r"a*a*a*a*a*a*b", "a" * 500),
        (r"(?=(a+)+b)", "a" * 50),
    ],
)
def test_a_pattern_that_backtracks_without_end_is_refused(source, text):
    with pytest.raises(Unmodelled, match="backtracks"):
        regex.find(machine("concrete"), regex.compiled(source), Str.of(text, STR), "search")


@pytest.mark.parametrize(
    ("source", "text"),
    [(r"(a+)+$", "a" * 40), (r"^(\w+\.)*\w+@(\w+\.)+\w+$", "first.last@mail.example.com")],
)
def test_a_risky_pattern_runs_where_it_ends_soon(source, text):
    found = regex.find(machine("concrete"), regex.compiled(source), Str.of(text, STR), "search")
    assert found.spans[0] == (0, len(text))


def test_the_rehearsal_backtracks_to_the_real_match():
    random, matched = Random(0), 0
    for _ in range(300):
        pattern = regex.compiled(f"({random_pattern(random)})" + random.choice(["", r"\1", "b"]))
        text = "".join(random.choices("aabb1 ", k=random.randint(0, 6)))
        rehearsal = cost.Rehearsal(pattern, text)
        found = rehearsal.run(rehearsal.start, 0, (-1,) * (2 * pattern.real.groups + 2))
        real = pattern.real.match(text)
        assert (found and found[0]) == (real and real.end()), (pattern.real, text)
        matched += real is not None
    assert matched > 20


@pytest.mark.parametrize(
    "source",
    [
        r"^\d{3}-\d{4}$",
        r"^[\w.+-]+@[a-z\d-]+(\.[a-z]{2,})+$",
        r"^(?=.*\d)(?=.*[A-Z]).{8,}$",
        r"^[ァ-ヶー]+$",
        r"^(?P<quote>['\"]).*(?P=quote)$",
        r"(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$",
        rb"^\x89PNG\r\n",
    ],
)
def test_samples_match_and_fail(source):
    pattern = regex.compiled(source)
    matching, failing = samples(pattern)
    encode = (lambda text: text.encode("latin-1")) if isinstance(source, bytes) else str
    assert matching and all(pattern.real.search(encode(text)) for text in matching)
    assert failing and not any(pattern.real.search(encode(text)) for text in failing)


def test_samples_set_each_optional_group():
    pattern = regex.compiled(r"^(\d+)(?:\.(\d+))?(rc)?$")
    shapes = {tuple(map(bool, pattern.real.match(text).groups())) for text in samples(pattern)[0]}
    assert len(shapes) == 4
