"""The text operations that both languages share, on symbolic text, against Python's own."""

import random

import pytest

from covanalyze.languages.java.library.kinds import STRING
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.rewrite import Assignment
from covanalyze.symbolic.text import char_classes, editing, integer_text, searching
from covanalyze.symbolic.values import Str
from support.jdk_oracle import Run

SPACE = char_classes.CharClass(lambda point: chr(point).isspace())

# Each takes the machine, three texts and a small number. The second text is never empty.
OPERATIONS = {
    "find": (
        lambda m, a, b, c, n: searching.find(m, a, c, terms.absolute(n)),
        lambda a, b, c, n: a.find(c, abs(n)),
    ),
    "rfind": (
        lambda m, a, b, c, n: searching.find(m, a, c, last=True),
        lambda a, b, c, n: a.rfind(c),
    ),
    "count": (lambda m, a, b, c, n: searching.count(m, a, c), lambda a, b, c, n: a.count(c)),
    "compare": (
        lambda m, a, b, c, n: terms.lt(searching.compare(m, a, c), 0),
        lambda a, b, c, n: a < c,
    ),
    "replace": (editing.replace, str.replace),
    "insert": (
        lambda m, a, b, c, n: editing.replace(m, a, c, b, n),
        lambda a, b, c, n: a.replace(c, b, n),
    ),
    "split": (lambda m, a, b, c, n: editing.split(m, a, b, n), lambda a, b, c, n: a.split(b, n)),
    "words": (lambda m, a, b, c, n: editing.words(m, a, SPACE), lambda a, b, c, n: a.split()),
    "strip": (
        lambda m, a, b, c, n: editing.strip(m, a, char_classes.one_of(b)),
        lambda a, b, c, n: a.strip(b),
    ),
    "lstrip": (
        lambda m, a, b, c, n: editing.strip(m, a, SPACE, right=False),
        lambda a, b, c, n: a.lstrip(),
    ),
    "join": (
        lambda m, a, b, c, n: editing.join(m, c, Items.of([a, b])),
        lambda a, b, c, n: c.join([a, b]),
    ),
    "repeat": (lambda m, a, b, c, n: editing.repeat(m, c, n), lambda a, b, c, n: c * n),
    "reverse": (lambda m, a, b, c, n: editing.reverse(m, a), lambda a, b, c, n: a[::-1]),
    "from_int": (
        lambda m, a, b, c, n: integer_text.from_int(m, terms.mul(n, 37), STRING, 16),
        lambda a, b, c, n: f"{n * 37:x}",
    ),
}


def evaluated(model, result):
    if isinstance(result, Items):
        return [evaluated(model, slot) for slot in result.slots[: model.value(result.length)]]
    if isinstance(result, Str):
        return "".join(
            chr(model.value(char)) for char in result.chars[: model.value(result.length)]
        )
    return model.value(result)


@pytest.mark.parametrize("name", OPERATIONS)
def test_agrees_with_python(name):
    operation, real = OPERATIONS[name]
    m, draw = Run([], "find").m, random.Random(name)
    number = terms.int_var("n", -1, 3)
    texts = [
        Str.closed(
            terms.int_var(f"{each}.length", least, most),
            [terms.int_var(f"{each}.{at}", 0, 0xFFFF) for at in range(most)],
            STRING,
        )
        for each, least, most in (("a", 0, 5), ("b", 1, 2), ("c", 0, 2))
    ]
    result = operation(m, *texts, number)
    for _ in range(60):
        given = {number: draw.randint(-1, 3)}
        for text in texts:
            given[text.length] = draw.randint(text.length.low, text.length.high)
            given |= {char: ord(draw.choice("aab \u3000")) for char in text.chars}
        model = Assignment(given)
        plain = [evaluated(model, text) for text in texts]
        expected = real(*plain, given[number])
        assert evaluated(model, result) == expected
        concrete = operation(m, *[Str.of(each, STRING) for each in plain], given[number])
        assert evaluated(model, concrete) == expected
