"""The names of all that may lead to a change. No proof may take them to be unchanged.

This goes by name alone, through the whole repository, and so finds too many.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from covanalyze.project.changes.definitions import PYTHON_CONSTRUCTORS, Definition
from covanalyze.project.changes.index import Index, accessors

# Once this much has been parsed, what is still to be followed is taken to lead anywhere.
_MOST_CHARACTERS = 1_000_000
# Operators, loops and library code call these with no name in the text. A proof takes it that any
# code may, so their users need not be found.
_UNNAMED = {
    "python": re.compile(r"__\w+__"),
    "java": re.compile(r"equals|hashCode|toString|compareTo"),
}
_DEFINED = {
    "python": re.compile(
        r"\b(?:def|class|as)[ \t]+(\w+)|(?:^|\bself\.)(\w+)[ \t]*[:=]|^[ \t]+(\w+)[ \t]*(?::| =)",
        re.MULTILINE,
    ),
    "java": re.compile(r"[\w>\]](?<!return)(?<!\bnew)(?<!else)(?<!->)\s+([\w$]+)\s*[(=;,{<]"),
}
_OWN_CLASS = frozenset({"cls", "type", "__class__"})


@dataclass
class Influence:
    """Definitions by their numbers: the `names` of each, and the `users` that may refer to it.

    The users of those that are `open` were not looked for: `everything` in the project may be one.
    """

    changed: list[int] = field(default_factory=list)
    names: list[frozenset[str]] = field(default_factory=list)
    users: dict[int, list[int]] = field(default_factory=dict)
    open: set[int] = field(default_factory=set)
    everything: frozenset[str] = frozenset()

    def affected(self, besides: int | None = None) -> frozenset[str]:
        """`besides` is the function to be proved the same.

        What leads to a change only through that function is left out. If it is the same given
        that those calls are, then it is the same outright, by induction on the depth of calls.
        """
        found = [each for each in self.changed if each != besides]
        seen = {*found, besides}
        for each in found:
            fresh = [it for it in self.users.get(each, ()) if it not in seen]
            seen.update(fresh)
            found += fresh
        names = frozenset().union(*(self.names[each] for each in found))
        return names if self.open.isdisjoint(found) else names | self.everything


def influence(
    index: Index, changed: Sequence[Definition]
) -> tuple[Influence, dict[Definition, int]]:
    """With the number of each definition that has one."""
    found, numbers = Influence(), dict[Definition, int]()
    waiting: deque[Definition] = deque()

    def number(definition: Definition) -> int:
        if definition not in numbers:
            numbers[definition] = len(numbers)
            found.names.append(_names(definition, index))
            waiting.append(definition)
        return numbers[definition]

    found.changed = [number(each) for each in changed]
    parsed = 0
    while waiting:
        target = waiting.popleft()
        own = numbers[target]
        # A subclass calls `__init__` too, but its heading names the class.
        names = found.names[own].difference(PYTHON_CONSTRUCTORS)
        files = index.files_in_reach(target, names)
        size = sum(len(index.texts[each]) for each in files if not index.is_parsed(each))
        if _is_called_unnamed(target):
            continue
        if parsed + size > _MOST_CHARACTERS:
            found.open.add(own)
            continue
        parsed += size
        users = (it for file in files for it in _users(index, file, target, names))
        found.users[own] = [number(each) for each in dict.fromkeys(users) if each is not target]
    if found.open:
        found.everything = _everything(index)
    return found, numbers


def _is_called_unnamed(target: Definition) -> bool:
    is_special = _UNNAMED[target.origin.language].fullmatch(target.simple) is not None
    return is_special and target.kind == "function" and not target.is_constructor


def _names(definition: Definition, index: Index) -> frozenset[str]:
    names = {definition.simple}
    file = definition.origin.file
    is_called_back = definition.may_override and definition.visibility != "private"
    if definition.is_constructor or definition.is_field or is_called_back:
        names.add(definition.class_name)
    if definition.origin.language == "java" and definition.kind == "variable":
        names |= accessors(definition.simple) if "lombok" in index.texts.get(file, "") else set()
    if definition.simple == "*" and file in index.texts:  # it may bind any name that the file uses
        names.update(*(each.mentions.names for each in index.definitions(file).all))
    return frozenset(names)


def _users(
    index: Index, file: Path, target: Definition, names: frozenset[str]
) -> Iterator[Definition]:
    definitions = index.definitions(file)
    is_home = file == target.origin.file
    if is_home and target.kind == "class":
        yield from (each for each in definitions.all if each.is_member_of(target))
    if target.origin.language == "java":
        yield from (each for each in index.mentioning(file, names) if each.kind != "import")
    elif is_home:
        is_made = target.is_constructor or target.is_field
        yield from index.mentioning(file, names | _OWN_CLASS if is_made else names)
    else:
        # In another module, a name comes after a dot, or through an import, which is a user too.
        has_wildcard = definitions.find("", "*", "import") is not None
        for each in index.mentioning(file, names):
            is_imported = has_wildcard or each.kind == "import" or each.has_import
            if is_imported or not names.isdisjoint(each.mentions.members):
                yield each


def _everything(index: Index) -> frozenset[str]:
    pattern, names = _DEFINED[index.language.name], set()
    for text in index.texts.values():
        found = {"".join(each) for each in pattern.findall(text)}
        names |= found
        if "import lombok" in text:
            names.update(*map(accessors, found))
    return frozenset(names)
