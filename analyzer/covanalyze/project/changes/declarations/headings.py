"""How two versions of one declaration differ, apart from its body and its members."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from covanalyze.base.excerpts import around_difference
from covanalyze.project.changes.declarations.code import fingerprint, shown
from covanalyze.project.changes.declarations.expressions import edits
from covanalyze.project.changes.declarations.hints import same_alias, same_type
from covanalyze.project.changes.declarations.model import Declaration
from covanalyze.project.changes.declarations.pairing import by_keys, with_replacement
from covanalyze.suite.results import Edit, Part

_ROOM_FOR_ORDER = 40
# These do not read the types of the function.
_PLAIN_DECORATORS = ("@staticmethod", "@classmethod", "@property", "@abstractmethod")


def heading_edits(old: Declaration, new: Declaration, is_decorated: bool = False) -> list[Edit]:
    """For a parameter, `is_decorated` is said of its function."""
    # Python applies decorators and searches bases in order. To Java, neither order matters.
    is_python = new.language == "python"
    is_decorated |= any(_head(it) not in _PLAIN_DECORATORS for it in new.decorators)
    value: Part = "default" if new.kind in ("parameter", "function") else "value"
    if new.kind == "variable" and old.value and new.value:
        value = "hint" if same_alias(shown(old.value), shown(new.value)) else value
    return [
        *_listed("decorator", old.decorators, new.decorators),
        *(_order(old.decorators, new.decorators) if is_python else ()),
        *_modifiers(old.modifiers, new.modifiers),
        *_as("type", edits(old.type_parameters, new.type_parameters)),
        *_types(old, new, is_decorated),
        *_as(value, edits(old.value, new.value)),
        *_parameters(old.parameters, new.parameters, is_decorated),
        *_listed("throws", old.throws, new.throws),
        *_listed("base", old.bases, new.bases),
        *(_order(old.bases, new.bases) if is_python else ()),
    ]


def reordered(old: Sequence[str], new: Sequence[str], within: str = "") -> Iterator[Edit]:
    """If the names that both versions have do not stand in the same order."""
    shared = set(old) & set(new)
    was, now = (", ".join(dict.fromkeys(it for it in own if it in shared)) for own in (old, new))
    if was != now:
        yield Edit("order", *around_difference(was, now, _ROOM_FOR_ORDER), within)


def _as(part: Part, found: list[Edit]) -> Iterator[Edit]:
    return (edit._replace(part=part) if edit.part == "value" else edit for edit in found)


def _types(old: Declaration, new: Declaration, is_decorated: bool) -> Iterator[Edit]:
    part: Part = "returns" if new.kind == "function" else "type"
    if new.language == "python" and new.type:
        is_read = is_decorated or new.kind == "field"
        if same_type(shown(old.type), shown(new.type)) if old.type else not is_read:
            part = "hint"
    for edit in edits(old.type, new.type):
        # One inside a type, as in `Annotated[int, Field(gt=0)]`, is shown as any other.
        is_constraint = re.match(r"\w+ ?=", edit.old or edit.new or "")
        yield from [edit] if is_constraint else _as(part, [edit])


def _head(node: Node) -> str:
    """A decorator or type without its arguments."""
    return re.split(r"[(\[<=]", shown(node), maxsplit=1)[0].strip()


def _listed(part: Part, old: Sequence[Node], new: Sequence[Node]) -> Iterator[Edit]:
    pairs = by_keys(old, new, fingerprint, _head)
    pairs = pairs if part == "decorator" else with_replacement(pairs)
    for was, now in sorted(pairs, key=lambda pair: pair[1] is not None):
        found = edits(was, now)
        if was and now and part == "decorator":
            head = _head(now)
            found = [it if _is_whole(it, head) else _inside(it, head) for it in found]
        yield from _as(part, found)


def _is_whole(edit: Edit, head: str) -> bool:
    return (edit.old or "").startswith(head) and (edit.new or "").startswith(head)


def _inside(edit: Edit, holder: str) -> Edit:
    return edit._replace(within=" › ".join(filter(None, [holder, edit.within])))


def _order(old: Sequence[Node], new: Sequence[Node]) -> Iterator[Edit]:
    return reordered(list(map(_head, old)), list(map(_head, new)))


def _modifiers(old: Sequence[str], new: Sequence[str]) -> Iterator[Edit]:
    was, now = (
        " ".join(it for it in own if it not in other) for own, other in [(old, new), (new, old)]
    )
    if was or now:
        yield Edit("modifier", was or None, now or None)


def _parameters(
    old: Sequence[Declaration], new: Sequence[Declaration], is_decorated: bool
) -> Iterator[Edit]:
    names = {it.name for it in old} & {it.name for it in new}

    def place(each: Declaration) -> object:
        """One that is gone, and a new one in its position, are one parameter with a new name."""
        own = old if each in old else new
        type = fingerprint(each.type if each.language == "java" else None)
        return (
            (own.index(each), type) if each.name.isidentifier() and each.name not in names else each
        )

    for was, now in by_keys(old, new, lambda it: it.name, place):
        if was is None or now is None:
            yield Edit("parameter", was.text if was else None, now.text if now else None)
            continue
        if was.name != now.name:
            yield Edit("parameter", was.name, now.name)
        yield from (_inside(edit, now.name) for edit in heading_edits(was, now, is_decorated))
    yield from reordered([it.name for it in old], [it.name for it in new])
