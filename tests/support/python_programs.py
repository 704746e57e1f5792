"""Seeded random Python functions, and checking the analysis of each against CPython."""

import math
import random
from collections import Counter
from contextlib import suppress
from itertools import product
from pathlib import Path

from covanalyze.criteria.options import Options
from covanalyze.languages.language import open_language
from covanalyze.suite.design.pipeline import design
from support.python_replay import loaded, refute, replay

# In a template, a capital letter in braces is an expression of that type.
_SCALAR = {
    "I": "({I} + {I})|({I} - {I})|({I} * {n})|({I} // {I})|({I} % {I})|({I} % {p})|({I} // {n})|"
    "(-{I})|abs({I})|min({I}, {I})|max({I}, {I})|({I} if {B} else {I})|({I} or {I})|({I} and {I})|"
    "({I} & {p})|({I} >> {p})|({I} ^ {I})|int({B})|({B} + {I})|helper({I})|LIMIT|int({F})",
    "F": "({F} + {F})|({F} - {I})|({F} * 2)|({I} / {p})|(-{F})|abs({F})|max({F}, {F})",
    "B": "({I} < {I})|({I} <= {n})|({I} > {n})|({I} == {I})|({I} != {n})|({I} >= {I})|"
    "({n} < {I} <= {I})|({B} and {B})|({B} or {B})|(not {B})|(not {I})|({I} in (1, 2, {I}))|"
    "({F} < {F})|({F} >= {n})|({F} != {F})|({I} < {F})|((k := {I}) > {n})",
}
_COLLECTIONS = {
    "I": "len({S})|len({L})|{L}[{I}]|{L}[-1]|sum({L})|{S}.find({S})|{S}.count({c})|int({S})|"
    "ord({S}[0])|{L}.count({I})|max({L})|sum(e for e in {L} if e > {n})|TABLE.get({S}, {I})|"
    "next((e for e in {L} if e % 2), {n})",
    "S": "({S} + {S})|{S}[{I}:]|{S}[:{n}]|{S}[{I}]|{S}.upper()|{S}.strip()|str({I})|{S}[::-1]|"
    "{S}.replace({c}, {S})|f'{{{I}}}-'|({S} or {S})|{c}.join([{S}, {S}])|{S}.split({c})[0]",
    "L": "({L} + [{I}])|{L}[{n}:]|[{I}, {I}]|sorted({L})|[e + 1 for e in {L} if e != {n}]|"
    "list(range({I} % 4))|{L}[::-1]",
    "B": "({S} == {S})|({S} in {S})|{S}.startswith({S})|{S}.isdigit()|({I} in {L})|(not {L})|"
    "(not {S})|({S} < {S})|any(e > {n} for e in {L})|all(e for e in {L})|({L} == {L})|"
    "{S}.endswith({c})|({S} in TABLE)",
}
_STATEMENTS = "a = {I}|b = {I}|a += {I}|b -= {n}|k = {I}|a, b = b, {I}|x = {F}|f = {B}"
_MORE_STATEMENTS = (
    "s = {S}|s += {c}|u = {L}|u.append({I})|v.append({I})|u[{I}] = {I}|a = u.pop()|v = u|"
    "u += [{I}]|del v[0]|a, *v = {L}"
)
_LEAVING = "return {I}|return {B}|return a, b|raise ValueError('bad')|raise KeyError({I})"
# For each kind of nested function: its header, its last lines, and the ways to use it. `{G}` is its
# name. A use that ends in a colon gets a block.
_NESTED = (
    (
        "def {G}(e):",
        "return {I}|return e + {I}",
        "a = {G}({I})|b = {G}(a) + {G}(b)|a = {G}(1) if {B} else b|b = sum(map({G}, (a, b)))|"
        "LATER.append({G})|a = max((a, b), key={G})",
    ),
    (
        "def {G}():",
        "yield {I}|yield from (a, {I})|yield from counted({I})",
        "for k in {G}():|b = sum({G}())|a = next({G}(), 0)|"
        "i = {G}();a = next(i, 0);b += 1;k = next(i, 1);i.close()|"
        "i = {G}();next(i, 0);b = i.throw(KeyError(a));i.close()|"
        "i = {G}();next(i, 0);a = i.send(b);b += len(list(i))",
    ),
    (
        "@contextlib.contextmanager;def {G}():",
        "yield {I}|try:;    yield a;finally:;    b += 1|"
        "try:;    yield b;except KeyError:;    a = 0",
        "with {G}() as k:",
    ),
    ("async def {G}():", "return {I}|return await later({I})", "b = asyncio.run({G}())"),
    ("async def {G}():", "yield {I}|yield await later({I})", "a = asyncio.run(total({G}()))"),
)
_DEFERRED = (
    "i = ({I} for e in (a, b, 1) if {B});a += 1;b = next(i, 0);k = sum(i)|"
    "h = lambda e: {I} if {B} else e;a = h({I});b = h(a)|"
    "b = len(list(filter(lambda e: e > {I} or {B}, (a, b))))"
)
_NESTED_PRELUDE = """import asyncio
import contextlib

LATER = []


def counted(n):
    try:
        yield n
        yield 10 // n
    except KeyError:
        yield -1


async def later(n):
    return 6 // n


async def total(items):
    return sum([item async for item in items])


"""
_NAMES = {"I": "aabbk", "F": "x", "B": "f", "S": "sst", "L": "uuv"}
_PRELUDE = """LIMIT = 7
TABLE = {"a": 1, "ab": 2}


def helper(n):
    return n - 3 if n > 2 else 2 * n


"""
_VALUES = {
    "I": (-100, -7, -3, -2, -1, 0, 0, 1, 1, 2, 3, 4, 5, 6, 7, 8, 10, 13, 100, True),
    "F": (-2.5, -1.0, -0.0, 0.0, 0.5, 1.0, 3.0, 7.5, 1e300, math.inf, -math.inf, math.nan),
    "B": (False, True),
    "S": ("", "a", "b", "ab", "aa", "A", " a ", "1", "-2", "12", "a,b", "ß", "３"),
}


class _Writer:
    def __init__(self, seed, collections, nested):
        self.nested = nested
        self.defined = 0
        # What a statement may also be in the function that is being written.
        self.pauses = ""
        self.random = random.Random(seed)
        self.collections = collections

    def fill(self, templates, depth):
        parts = self.random.choice(templates.split("|")).replace("{{{I}}}", "\0{I}\1").split("{")
        filled = [self.part(each[0], depth) + each[2:] for each in parts[1:]]
        return "".join([parts[0], *filled]).replace("\0", "{(").replace("\1", ")}")

    def part(self, kind, depth):
        rng = self.random
        if kind in "npc":
            texts = ('"a"', '"b"', '","', '" "', '"1"')
            return {"n": f"({rng.randint(-3, 8)})", "p": str(rng.randint(1, 5))}.get(
                kind
            ) or rng.choice(texts)
        if depth <= 0 or (kind != "B" and rng.random() < 0.45):
            literal = {"I": "n", "S": "c"}.get(kind)
            return (
                self.part(literal, 0)
                if literal and rng.random() < 0.25
                else rng.choice(_NAMES[kind])
            )
        rich = self.collections and kind in _COLLECTIONS and (kind in "SL" or rng.random() < 0.6)
        return self.fill((_COLLECTIONS if rich else _SCALAR)[kind], depth - 1)

    def block(self, depth, in_loop=False):
        lines = [
            line
            for _ in range(self.random.randint(1, 2))
            for line in self.statement(depth, in_loop)
        ]
        if depth < 2 and self.random.random() < 0.3:
            lines.append(self.fill(_LEAVING + "|break|continue|break|continue" * in_loop, 1))
        return [f"    {line}" for line in lines]

    def closure(self, in_loop):
        if self.random.random() < 0.2:
            return self.fill(_DEFERRED, 2).split(";")
        self.defined += 1
        head, last, use = (
            each.replace("{G}", f"g{self.defined}") for each in self.random.choice(_NESTED)
        )
        is_generator = last.startswith("yield") and head[0] != "@"
        self.pauses = last + "|k = yield a;k = k or 0" if is_generator else ""
        body = self.block(1) + self.block(1)
        if is_generator and head.startswith("async"):
            body = [line.replace("return ", "return  # ") for line in body]
        self.pauses = ""
        ending = ["nonlocal a, b, x, f, k, n", *self.fill(last, 1).split(";")]
        first, *ending = (f"    {line}" for line in ending)
        used = self.fill(use, 1).split(";")
        block = self.block(1, in_loop or used[0].startswith("for")) if used[0][-1] == ":" else []
        return [*head.split(";"), first, *body, *ending, *used, *block]

    def statement(self, depth, in_loop):
        rng, kind = self.random, self.random.random()

        def clause(head, loop=in_loop):
            return [self.fill(head, 2), *self.block(depth - 1, loop)]

        def perhaps(head, share):
            return clause(head) if rng.random() < share else []

        if self.pauses and rng.random() < 0.3:
            return self.fill(self.pauses, 1).split(";")
        if self.nested and depth > 1 and rng.random() < 0.6:
            return self.closure(in_loop)
        if depth <= 0 or kind < 0.25:
            return [
                self.fill(
                    _MORE_STATEMENTS if self.collections and rng.random() < 0.6 else _STATEMENTS, 2
                )
            ]
        if kind < 0.68:
            return clause("if {B}:") + perhaps("elif {B}:", 0.3) + perhaps("else:", 0.4)
        if kind < 0.78:
            heads = (
                "for k in range({I} % 4):|for k in (1, {I}):"
                + "|for k in list({L}):|for t in s:" * self.collections
            )
            return clause(heads, True) + perhaps("else:", 0.2)
        if kind < 0.83:
            head, *body = clause("while n < {p} and {B}:", True)
            return [head, "    n += 1", *body]
        if kind < 0.93:
            caught = "except ZeroDivisionError:|except (ValueError, LookupError):|except KeyError:"
            return (
                clause("try:") + clause(caught) + perhaps("else:", 0.2) + perhaps("finally:", 0.25)
            )
        if kind < 0.96:
            return [self.fill("assert {B}", 2)]
        cases = (
            clause("case 0:|case 2:") + clause("case k if {B}:|case -1:") + perhaps("case _:", 0.5)
        )
        return [self.fill("match {I}:", 1), *(f"    {line}" for line in cases)]


def program(seed, collections, nested=False):
    """Its source, and the kind of each parameter. One in four has no annotations."""
    writer = _Writer(seed, collections, nested)
    parameters = {"a": "int", "b": "int", "x": "float", "f": "bool"}
    parameters |= (
        {"s": "str", "t": "str", "u": "list[int]", "v": "list[int]"} if collections else {}
    )
    bare = "ab" if seed % 4 == 3 and not collections else ""
    head = ", ".join(name if name in bare else f"{name}: {of}" for name, of in parameters.items())
    body = [
        "    k = n = 0",
        *writer.block(2),
        *writer.block(2),
        f"    return {writer.fill('a, b|{I}', 1)}",
    ]
    kinds = [
        "IF" if name in bare else next(k for k in _NAMES if name in _NAMES[k])
        for name in parameters
    ]
    prelude = _NESTED_PRELUDE * nested + _PRELUDE
    return prelude + "\n".join([f"def subject({head}):", *body, ""]), kinds


def argument_lists(kinds, rng):
    for _ in range(400):
        values = [
            [rng.choice(_VALUES["I"]) for _ in range(rng.randint(0, 4))]
            if kind == "L"
            else rng.choice(_VALUES[rng.choice(kind)])
            for kind in kinds
        ]
        yield [*values[:-1], values[-2]] if kinds[-1] == "L" and rng.random() < 0.2 else values


def _then_calling_closures(module):
    """`subject`, followed by calls of the closures that it has let escape."""
    subject = module.subject

    def call(*arguments):
        module.LATER.clear()
        try:
            subject(*arguments)
        finally:
            for closure, value in product(module.LATER, (-3, 0, 7)):
                with module._probe, suppress(Exception):
                    closure(value)

    return call


def check(seed, collections, timeout=2, nested=False):
    """Counts the goals by status, the rows replayed and the proofs judged.

    Raises `AssertionError` on a wrong result, a wrong route or a false `infeasible`.
    """
    text, kinds = program(seed, collections, nested)
    language = open_language("python")
    source = language.read(Path(__file__).parent / "nowhere" / "generated.py", text)
    assert not source.errors, source.errors
    options = Options("branch", timeout=timeout, scripts=True)
    report = design(language, source, source.functions[-1], options, "generated.py")
    counts = Counter(goal.status for goal in report.tables[0].goals)
    with loaded(text, report) as module:
        counts["rows"] = replay(module, report)
        module.subject = _then_calling_closures(module) if nested else module.subject
        counts["proofs"] = refute(module, report, argument_lists(kinds, random.Random(seed)))
    return counts
