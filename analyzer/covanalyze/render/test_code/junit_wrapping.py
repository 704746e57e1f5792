"""Breaking a generated Java statement into lines that fit the page.

Lines break only between tokens, or at a space in a text, so the meaning cannot change.
"""

import re
from dataclasses import dataclass, field
from typing import TypeAlias

WIDTH = 100
_BLOCK, _CONTINUATION = " " * 4, " " * 8
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w$]+| = |.""", re.DOTALL)
_CLOSING = {"(": ")", "{": "}"}
# Items that are no longer than this share their lines.
_SHORT_ITEM = 16


@dataclass
class _Group:
    """What stands in a pair of brackets."""

    opening: str
    parts: "_Parts" = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.opening}{_text(self.parts)}{_CLOSING[self.opening]}"

    @property
    def is_block(self) -> bool:
        """Braces around statements or members have a space inside, and an array's have none."""
        return self.opening == "{" and self.parts[:1] == [" "]


_Parts: TypeAlias = list[str | _Group]


def _text(parts: _Parts) -> str:
    return "".join(map(str, parts))


def _parsed(code: str) -> _Parts:
    open_groups = [_Group("(")]
    for token in _TOKEN.findall(code):
        if token in _CLOSING:
            open_groups[-1].parts.append(group := _Group(token))
            open_groups.append(group)
        elif token in ")}" and len(open_groups) > 1:
            open_groups.pop()
        else:
            open_groups[-1].parts.append(token)
    return open_groups[0].parts


def _without_spare_brackets(parts: _Parts) -> _Parts:
    """A cast needs none where it is a whole argument, or all that is assigned."""
    kept: _Parts = []
    for at, part in enumerate(parts):
        if isinstance(part, str):
            kept.append(part)
            continue
        inner = _without_spare_brackets(part.parts)
        starts = at == 0 or parts[at - 1] == " = " or parts[max(at - 2, 0) : at] == [",", " "]
        ends = parts[at + 1 : at + 2] in ([], [","], [";"])
        is_cast = part.opening == "(" and len(inner) > 2 and inner[1] == " "
        is_cast = is_cast and isinstance(inner[0], _Group)
        kept += inner if is_cast and starts and ends else [_Group(part.opening, inner)]
    return kept


def _trimmed(parts: _Parts) -> _Parts:
    filled = [at for at, part in enumerate(parts) if part != " "]
    return parts[filled[0] : filled[-1] + 1] if filled else []


def _split(parts: _Parts, cuts: list[int]) -> list[_Parts]:
    pieces = (parts[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
    return [each for each in map(_trimmed, pieces) if each]


def _items(group: _Group) -> list[_Parts]:
    """Each with the comma or semicolon that ends it."""
    cuts, angles = [], 0
    for at, part in enumerate(group.parts):
        angles = max(0, angles + (part == "<") - (part == ">"))
        if group.is_block:
            is_member = isinstance(part, _Group) and group.parts[at + 1 : at + 2] == [" "]
            is_end = part == ";" or (is_member and str(part)[0] == "{")
        else:
            is_end = part == "," and not angles
        cuts += [at + 1] * is_end
    return _split(group.parts, cuts)


def _has_block(part: str | _Group) -> bool:
    return isinstance(part, _Group) and (part.is_block or any(map(_has_block, part.parts)))


def _lines(parts: _Parts, indent: str, head: str = "", tail: str = "") -> list[str]:
    """`head` and `tail` stand on the first and the last line."""
    whole = f"{indent}{head}{_text(parts)}{tail}"
    has_block = any(map(_has_block, parts))
    if len(whole) <= WIDTH:
        return [whole]
    further = indent + _CONTINUATION
    if " = " in parts and not has_block:
        at = parts.index(" = ")
        if len(value := f"{further}{_text(parts[at + 1 :])}{tail}") <= WIDTH:
            return [f"{indent}{head}{_text(parts[:at])} =", value]
    groups = [at for at, part in enumerate(parts) if isinstance(part, _Group) and part.parts]
    links = [
        at + 1 for at, it in enumerate(parts[:-1]) if parts[at + 1] == "." and str(it)[-1] == ")"
    ]
    # A chain stays whole around a block, if all that comes before the block fits on one line.
    if links and not (has_block and 0 <= whole.find("{ ") < WIDTH):
        first, *middle, last = _split(parts, links)
        lines = _lines(first, indent, head)
        lines += (line for each in middle for line in _lines(each, further))
        return [*lines, *_lines(last, further, tail=tail)]
    if not groups:
        return _broken_text(parts, indent, head, tail) or [whole]
    at = max(groups, key=lambda it: (_has_block(parts[it]), len(str(parts[it]))))
    group = parts[at]
    assert isinstance(group, _Group)
    head += _text(parts[:at]) + group.opening
    return _opened(group, indent, head, _CLOSING[group.opening] + _text(parts[at + 1 :]) + tail)


def _opened(group: _Group, indent: str, head: str, tail: str) -> list[str]:
    """`head` ends in the group's opening bracket, and `tail` starts with its closing one."""
    items, further = _items(group), indent + _CONTINUATION
    if group.is_block:
        inner = [line for each in items for line in _lines(each, indent + _BLOCK)]
        return [indent + head, *inner, indent + tail]
    if len(items) == 1 and _has_block(group):
        return _lines(items[0], indent, head, tail)
    if len(together := f"{further}{_text(group.parts)}{tail}") <= WIDTH:
        return [indent + head, together]
    *start, last = items[0]
    is_call = isinstance(last, _Group) and all(isinstance(each, str) for each in start)
    if len(items) == 1 and is_call and len(indent + head + _text(start)) < WIDTH:
        return _lines(items[0], indent, head, tail)  # as in `new ArrayList<>(List.of(`
    if all(len(_text(each)) <= _SHORT_ITEM for each in items):
        words = [*map(_text, items[:-1]), _text(items[-1]) + tail]
        return [indent + head, *(further + it for it in _filled(words, " ", WIDTH - len(further)))]
    lines = [line for each in items[:-1] for line in _lines(each, further)]
    return [indent + head, *lines, *_lines(items[-1], further, tail=tail)]


def _filled(words: list[str], joint: str, room: int) -> list[str]:
    lines = words[:1]
    for word in words[1:]:
        if len(lines[-1] + joint + word) <= room:
            lines[-1] += joint + word
        else:
            lines.append(word)
    return lines


def _broken_text(parts: _Parts, indent: str, head: str, tail: str) -> list[str]:
    """A text that is a whole argument, as a sum of shorter ones."""
    literal, *rest = map(str, parts)
    if head or literal[0] != '"' or rest not in ([], [","]):
        return []
    words = re.split(r"(?<= )(?=[^ ])", literal[1:-1])
    first, *others = _filled(words, "", WIDTH - len(indent) - len('+ "",') - len(tail))
    lines = [f'{indent}"{first}"', *(f'{indent}+ "{each}"' for each in others)]
    return [*lines[:-1], lines[-1] + "".join(rest) + tail]


def wrapped(code: str, indent: str, head: str = "", tail: str = "") -> list[str]:
    """`code` is a statement, or some other piece whose brackets are balanced."""
    return _lines(_without_spare_brackets(_parsed(code)), indent, head, tail) if code else [""]
