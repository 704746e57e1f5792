"""Long Java statements are broken into lines, and mean what they did."""

import re

import pytest

from covanalyze.render.test_code.junit_wrapping import WIDTH, wrapped

NAME = "aVariableWithAVeryLongName"
MANY = ", ".join([NAME] * 5)
STATEMENTS = [
    f"Result result = service.run({MANY});",
    f"when(mock.find({MANY})).thenReturn(new ArrayList<>(List.of({MANY}))).thenReturn(null);",
    f"assertEquals(new HashMap<>() {{{{ put({NAME}, 1); put(\"}}; (\", ')'); "
    f"put(3, {NAME}); }}}}, it);",
    f"when(mock.find({NAME}, {NAME})).thenReturn(new HashMap<>() {{{{ put(1, 2); }}}});",
    f"doAnswer(call -> {{ check({MANY}); return null; }}).when(mock).write(any());",
    f"int[][] table = new int[][] {{{{{', '.join(['1000'] * 40)}}}, {{}}}};",
    f"Base it = new Base({NAME}) {{ public int a() {{ return {NAME}; }} "
    "public void b(int p0) {} };",
    'assertEquals("' + 'a \\"word\\", \\\\ \\u200b ' * 20 + '", error.getMessage());',
]


def _tokens(code):
    joined = re.sub(r'"\n *\+ "', "", code)
    return re.findall(r""""(?:\\.|[^"\\\n])*"|'.'|\w+|->|\S""", joined)


@pytest.mark.parametrize("statement", STATEMENTS)
def test_only_white_space_changes(statement):
    lines = wrapped(statement, " " * 8)
    assert len(lines) > 1 and max(map(len, lines)) <= WIDTH
    assert _tokens("\n".join(lines)) == _tokens(statement)


@pytest.mark.parametrize(
    "statement, written",
    [
        ("A a = ((A) b.get(0));", "A a = (A) b.get(0);"),
        ("same(((A) b), ((A) c));", "same((A) b, (A) c);"),
        ("((A) b).run(((A) c).d);", "((A) b).run(((A) c).d);"),
        ("take((A) b);", "take((A) b);"),
        ("take((Long) (-1L), () -> ((A) b));", "take((Long) (-1L), () -> ((A) b));"),
    ],
)
def test_a_cast_keeps_the_brackets_that_it_needs(statement, written):
    assert wrapped(statement, "") == [written]
