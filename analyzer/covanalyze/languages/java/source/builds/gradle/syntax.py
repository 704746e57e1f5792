"""As much of Groovy's and Kotlin's syntax as declarations use.

Every statement and expression is a chain of steps. `api(libs.guava) { ... }` is one step with an
argument and a block, and that argument is a chain of two steps. Nothing is a syntax error: what
does not fit gives steps that nobody understands.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

# The names of steps that are no calls. An operator's step has its right side as its argument.
TEXT, TEMPLATE, LIST, GROUP = "'", '"', "[", "("
_OPERATORS = ("=", "+=", "+", "?:")
_DECLARING = ("def", "val", "var", "final", "const", "private", "String")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_DEEPEST = 50
_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/|\\\n)
      | (?P<text>'''.*?'''|'(?:\\.|[^'\\\n])*')
      | (?P<template>"{3}.*?"{3}|"(?:\\.|\$\{[^{}\n]*\}|[^"\\\n])*+")
      | (?P<name>[0-9][\w.]*|\w+|`[^`\n]*`)
      | (?P<symbol>[=!+]=|\?[:.]|\S|\n)""",
    re.DOTALL | re.VERBOSE,
)

Chain: TypeAlias = list["Step"]


@dataclass
class Step:
    """`arguments` are those with no name. `text` is what stands in a string."""

    name: str
    line: int
    text: str = ""
    arguments: list[Chain] = field(default_factory=list)
    named: dict[str, Chain] = field(default_factory=dict)
    block: list[Chain] = field(default_factory=list)
    is_call: bool = False


class _Token(NamedTuple):
    """The `kind` of a symbol is the symbol. A bracket holds all up to its end as `inner`."""

    kind: str
    text: str
    line: int
    inner: list["_Token"]


def parse(text: str) -> list[Chain]:
    return _statements(_tokens(text))


def _tokens(text: str) -> list[_Token]:
    opened, line, at = [_Token("", "", 1, [])], 1, 0
    for match in _TOKEN.finditer(text):
        line, at = line + text.count("\n", at, match.start()), match.start()
        kind, word = match.lastgroup or "", match[0]
        if kind in ("text", "template"):
            quotes = 3 if len(word) > 5 and word[:3] == word[0] * 3 else 1
            kind, word = word[0], word[quotes:-quotes]
        elif kind == "symbol":
            kind = "." if word == "?." else word
        if kind == _CLOSERS.get(opened[-1].kind):
            opened.pop()
        elif kind != "comment":
            opened[-1].inner.append(token := _Token(kind, word.strip("`"), line, []))
            if kind in _CLOSERS and len(opened) < _DEEPEST:
                opened.append(token)
    return opened[0].inner


def _statements(tokens: list[_Token]) -> list[Chain]:
    return [chain for line in _lines(tokens) if (chain := _chain(_without_declaration(line)))]


def _lines(tokens: list[_Token]) -> Iterator[list[_Token]]:
    """A statement goes on after a comma or an operator, and before a dot or a brace."""
    line: list[_Token] = []
    ended = False
    for token in tokens:
        if token.kind == "\n":
            ended = bool(line) and line[-1].kind not in (",", ".", ":", *_OPERATORS)
            continue
        if token.kind == ";" or (ended and token.kind not in (".", "{", "?:")):
            yield line
            line = []
        ended = False
        line += [token] * (token.kind != ";")
    yield line


def _without_declaration(line: list[_Token]) -> list[_Token]:
    """`val a: String = b` and `val a by extra(b)` become assignments. Others have no value."""
    words = [each.text if each.kind in ("name", "=") else "" for each in line]
    start = next((at for at, word in enumerate(words) if word not in _DECLARING), 0)
    if start == 0:
        return line
    name = line[start]
    if "=" in words:
        return [name, *line[words.index("=") :]]
    if words[-3:-1] == ["by", "extra"]:
        return [name, _Token("=", "=", name.line, []), *line[-1].inner]
    return []


def _chain(tokens: list[_Token], depth: int = 0) -> Chain:
    steps: Chain = []
    after_dot = False
    for at, token in enumerate(tokens):
        last, kind = steps[-1] if steps else None, token.kind
        if kind in (".", "!", "\n") or depth > _DEEPEST:
            after_dot = kind == "."
            continue
        if kind in _OPERATORS:
            return [*steps, Step(kind, token.line, "", [_chain(tokens[at + 1 :], depth + 1)])]
        if kind == "name" and token.text == "as":
            break
        is_bare = last and last.name.isidentifier() and not last.is_call and not after_dot
        if last and is_bare and kind in ("name", TEXT, TEMPLATE):
            _take_arguments(last, tokens[at:], depth + 1)  # Groovy's call with no parentheses
            break
        if last and kind == "{":
            last.block, last.is_call = _statements(token.inner), True
        elif last and kind == "(" and not last.is_call:
            _take_arguments(last, token.inner, depth + 1)
        elif kind in (LIST, GROUP):
            steps.append(Step("get" if last else kind, token.line))
            _take_arguments(steps[-1], token.inner, depth + 1)
        else:
            steps.append(Step(token.text if kind == "name" else kind, token.line, token.text))
        after_dot = False
    return steps


def _take_arguments(step: Step, tokens: list[_Token], depth: int) -> None:
    step.is_call = True
    parts: list[list[_Token]] = [[]]
    for token in tokens:
        if token.kind == ",":
            parts.append([])
        elif token.kind != "\n":
            parts[-1].append(token)
    for part in filter(None, parts):
        if part[0].kind == "{":
            step.block = _statements(part[0].inner)
        elif len(part) > 2 and part[1].text in (":", "=", "to"):
            step.named[part[0].text] = _chain(part[2:], depth)
        else:
            step.arguments.append(_chain(part, depth))
