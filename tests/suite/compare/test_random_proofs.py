"""Random edits to random functions: whatever is proved the same does the same on CPython."""

import ast
import random
import zlib

import pytest

from covanalyze.ir.program import Unsupported
from covanalyze.languages.language import open_language
from covanalyze.suite.compare.congruence.routines import agreements

EXPRESSIONS = (
    *("o.m(E)", "o.n()", "o.k(E, E)", "E.x", "o.y", "E[0]", "[]", "[E]", "(E + E)", "(E == E)"),
    *("(E and E)", "(E or E)", "(not E)", "(E is None)", "(E if E else E)", "(E < E)"),
    *("[c for c in o.all() if E]", "o.call(lambda: E)", "(n * 2 - 1)", "(n > 1)"),
)
STATEMENTS = (
    *("V = E", "V = E", "o.m(E)", "o.k(V, V)", "o.y = E", "V += E", "V = V", "n = n + 1"),
    *("if E:\nB", "if E:\nB\nelse:\nB", "if E:\n    return E", "for V in o.all():\nL"),
    *("while o.more():\nL", "try:\nB\nexcept KeyError:\nB", "try:\nB\nfinally:\nB", "with o:\nB"),
)


def expression(rng, depth):
    if depth == 0 or rng.random() < 0.4:
        return rng.choice(["a", "b", "c", "a", "b", "None", "(1)"])
    first, *rest = rng.choice(EXPRESSIONS).split("E")
    return first + "".join(expression(rng, depth - 1) + each for each in rest)


def block(rng, depth, in_loop=False):
    lines = []
    for _ in range(rng.randint(1, 3) if depth < 2 else 4):
        choices = STATEMENTS if depth else STATEMENTS[:8]
        jumps = ("if E:\n    break", "if E:\n    continue") * in_loop
        for line in rng.choice(choices + jumps).split("\n"):
            if line in "BL":
                lines += block(rng, depth - 1, in_loop or line == "L")
                continue
            first, *rest = line.replace("KeyE", "Key_").split("E")
            line = first + "".join(expression(rng, 2) + each for each in rest)
            first, *rest = line.replace("Key_", "KeyE").split("V")
            lines.append(first + "".join(rng.choice("abc") + each for each in rest))
    return [f"    {each}" for each in lines]


def edit(rng, function):
    """One that keeps the behaviour in some places, and changes it in others."""
    parts = ("body", "orelse", "finalbody")
    lists = [getattr(node, part, None) for node in ast.walk(function) for part in parts]
    body = rng.choice([each for each in lists if isinstance(each, list) and each])
    at = rng.randrange(len(body))
    statement, inner = body[at], getattr(body[at], "body", None)
    read = [it for it in ast.walk(statement) if isinstance(it, ast.expr) and is_read(it)]
    match rng.randrange(7):
        case 0:
            body[at : at + 2] = body[at : at + 2][::-1]
        case 1:
            body[at] = ast.Pass()
        case 2 if inner and len(inner) > 1:
            is_last = rng.randrange(2)
            body.insert(at + is_last, inner.pop(-is_last))
        case 3 if read:
            name = rng.choice(read)
            if isinstance(name, ast.Name) and name.id in "abc":
                name.id = rng.choice("abc")
        case 4 if isinstance(statement, ast.If):
            statement.test = ast.UnaryOp(ast.Not(), statement.test)
            statement.body, statement.orelse = statement.orelse or [ast.Pass()], statement.body
        case _ if read:
            name, text = f"t{rng.randrange(99)}", ast.unparse(rng.choice(read))
            rewritten = Extracting(text, name).visit(statement)
            body[at : at + 1] = ast.parse(f"{name} = ({text})").body[0], rewritten


def is_read(node):
    is_method = isinstance(node, ast.Attribute) and node.attr not in "xy"
    return not is_method and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


class Extracting(ast.NodeTransformer):
    def __init__(self, text, name):
        self.text, self.name = text, name

    def visit(self, node):
        is_it = isinstance(node, ast.expr) and is_read(node) and ast.unparse(node) == self.text
        return ast.Name(self.name, ast.Load()) if is_it else self.generic_visit(node)


class World:
    """Each answer depends on all the calls so far, so a read that is moved across one shows."""

    def __init__(self, seed):
        self.calls, self.lists = [seed], []

    def choose(self, question, options):
        return options[zlib.crc32(repr((self.calls, question)).encode()) % len(options)]

    def answer(self, question):
        return self.choose(question, [None, 0, 1, 2, "s", (3,), Thing(self, "p"), Thing(self, "q")])

    def shown(self, value):
        if not isinstance(value, list):
            return getattr(value, "name", None) or repr(value)
        self.lists.append(value)
        return [each is value for each in self.lists].index(True), [*map(self.shown, value)]

    def act(self, name, *arguments):
        self.calls.append((name, *map(self.shown, arguments)))
        if error := self.choose("fails", [KeyError, OSError, *[None] * 12]):
            raise error
        return self.answer("result")


class Thing:
    def __init__(self, world, name):
        vars(self).update(world=world, name=name)

    def __getattr__(self, name):
        if name in "xy":
            return self.world.answer((self.name, name))
        return lambda *arguments: self.world.act(name, *arguments)

    def __setattr__(self, name, value):
        self.world.act("set", value)

    def __eq__(self, other):
        return self.name == getattr(other, "name", None)

    def __enter__(self):
        self.world.act("enter")

    def __exit__(self, kind, *_):
        return self.world.act("exit", kind)

    def all(self):
        return [self.world.act("all"), self.world.answer("second")][: len(self.world.calls) % 3]

    def more(self):
        return self.world.act("more") and len(self.world.calls) < 40

    def call(self, function):
        return self.world.act("call", function())


def behaviour(code, seed):
    world, names = World(seed), {}
    exec(code, names)
    arguments = [world.answer("a"), world.answer("b"), world.choose("c", [[], [1], None])]
    try:
        ending = world.shown(names["f"](Thing(world, "o"), *arguments, seed % 4))
    except Exception as error:
        ending = type(error)
    return ending, world.calls, world.shown(arguments[2])


def proved_pairs(folder, seeds):
    language = open_language("python")

    def read(name, text):
        function = language.read(folder / name / "m.py", text).functions[0]
        return function, language.sources(function)

    for seed in seeds:
        rng = random.Random(seed)
        old = ast.unparse(ast.parse("\n".join(["def f(o, a, b, c, n: int):", *block(rng, 2)])))
        before, was = read("old", old)
        for _ in range(6):
            tree = ast.parse(old)
            edit(rng, tree.body[0])
            new = ast.unparse(tree)
            try:
                compile(new, "m.py", "exec")
                after, now = read("new", new)
                if new != old and any(True for _ in agreements((was, now), before, after, set())):
                    yield old, new
            except (SyntaxError, Unsupported):
                continue


def check(old, new):
    before, after = (compile(each, "m.py", "exec") for each in (old, new))
    for seed in range(40):
        assert behaviour(before, seed) == behaviour(after, seed), f"{seed}\n{old}\n\n{new}"


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_what_is_proved_the_same_does_the_same(tmp_path):
    pairs = list(proved_pairs(tmp_path, range(30)))
    assert len(pairs) > 25
    for old, new in pairs:
        check(old, new)
