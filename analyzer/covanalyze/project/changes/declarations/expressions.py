"""The smallest parts in which two versions of an expression or statement differ."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from tree_sitter import Node

from covanalyze.base.excerpts import around_difference
from covanalyze.project.changes.declarations.code import bare, fingerprint, parts, shown
from covanalyze.project.changes.declarations.pairing import by_keys, in_order, with_replacement
from covanalyze.project.common.syntax import descendants, field_text
from covanalyze.suite.results import Edit

# Code of up to this length is easier to read whole.
_SHORT = 40
_ARGUMENTS = ("argument_list", "annotation_argument_list", "tuple", "type_parameter", "subscript")
_COLLECTIONS = (
    "list",
    "set",
    "dictionary",
    "array_initializer",
    "element_value_array_initializer",
    "block",
    "constructor_body",
)
# A node's type, and the field that has its key.
_KEYED = {"keyword_argument": "name", "pair": "key", "element_value_pair": "key"}


class _Item(NamedTuple):
    """An argument, element or statement. That of `Map.of` has two `nodes`."""

    nodes: tuple[Node, ...]
    key: Node | None
    value: Node

    @property
    def text(self) -> str:
        return ", ".join(map(shown, self.nodes))

    @property
    def fingerprint(self) -> bytes:
        return fingerprint(self.nodes)


def edits(old: Node | None, new: Node | None, within: str = "") -> list[Edit]:
    """Each has the part "value"."""
    if old is None or new is None:
        return [Edit("value", old and shown(old), new and shown(new), within)] if old or new else []
    found = narrowed(old, new, within)
    return [replaced(old, new, within)] if found is None else found


def replaced(old: Node, new: Node, within: str = "") -> Edit:
    exact = shown(old) == shown(new)
    was, now = (shown(bare(it), exact=exact) for it in (old, new))
    return Edit("value", *around_difference(was, now, _SHORT), within)


def narrowed(old: Node, new: Node, within: str) -> list[Edit] | None:
    """The edits to the lists inside them. None if they are better shown whole."""
    old, new = bare(old), bare(new)
    if fingerprint(old) == fingerprint(new):
        return []
    if old.type != new.type:
        return None
    if old.type in (*_ARGUMENTS, *_COLLECTIONS):
        ours, theirs = _items(old), _items(new)
        is_long = max(len(shown(old)), len(shown(new))) > _SHORT
        is_keyed = any(item.key for item in (*ours, *theirs)) or any(
            it.type in _KEYED for each in (old, new) for it in descendants(each)
        )
        grows = old.type not in _ARGUMENTS and len(ours) != len(theirs)
        return _list_edits(old, new, within) if is_long or is_keyed or grows else None
    if not parts(old) or len(parts(old)) != len(parts(new)):
        return None
    found = []
    for was, now in zip(parts(old), parts(new), strict=True):
        inner = narrowed(was, now, within)
        if inner is None:
            return None
        found += inner
    return found


def _items(node: Node) -> list[_Item]:
    nodes = [part for part in parts(node) if part.is_named]
    call = node.parent
    is_map = (
        call and field_text(call, "name") == "of" and field_text(call, "object").endswith("Map")
    )
    if is_map and len(nodes) % 2 == 0:
        return [_Item((key, it), key, it) for key, it in zip(nodes[::2], nodes[1::2], strict=True)]
    return [
        _Item((it,), it.child_by_field_name(_KEYED[it.type]), parts(it)[-1])
        if it.type in _KEYED
        else _Item((it,), None, it)
        for it in nodes
    ]


def _list_edits(old: Node, new: Node, within: str) -> list[Edit]:
    ours, theirs = _items(old), _items(new)
    if sorted(it.fingerprint for it in ours) == sorted(it.fingerprint for it in theirs):
        was, now = ([it.fingerprint for it in items if not it.key] for items in (ours, theirs))
        matters = old.type == "dictionary" or (was != now and old.type != "set")
        return [replaced(old, new, within)._replace(part="order")] * matters
    keyed, plain = (
        [[it for it in items if bool(it.key) == has_key] for items in (ours, theirs)]
        for has_key in (True, False)
    )
    pairs = [
        pair
        for gone, come in in_order(plain[0], plain[1], lambda it: it.fingerprint)
        for pair in _partners(gone, come)
    ]
    pairs += with_replacement(by_keys(keyed[0], keyed[1], lambda it: fingerprint(it.key)))
    return [edit for pair in pairs for edit in _item_edits(*pair, within, old.type)]


def _partners(gone: list[_Item], come: list[_Item]) -> list[tuple[_Item | None, _Item | None]]:
    """Where rows of a table are both edited and added, those that start alike belong together."""
    if len(gone) == len(come):
        return list(zip_longest(gone, come))
    return by_keys(gone, come, lambda item: item.text.partition(",")[0].partition("=")[0])


def _item_edits(old: _Item | None, new: _Item | None, within: str, holder: str) -> Iterator[Edit]:
    if old is None or new is None:
        yield Edit("value", old and old.text, new and new.text, within)
        return
    if old.fingerprint == new.fingerprint:
        return
    if fingerprint(old.key) != fingerprint(new.key):
        yield Edit("value", old.text, new.text, within)
        return
    is_short = max(len(old.text), len(new.text)) <= _SHORT
    label = shown(new.key) if new.key else ""
    if not label and holder in (*_COLLECTIONS, "tuple"):
        label = new.text[: _SHORT // 2].rstrip() + "…"
    path = " › ".join(filter(None, [within, label]))
    found = None if is_short and label else narrowed(old.value, new.value, path)
    if found is not None:
        yield from found
    elif is_short and old.text != new.text:
        yield Edit("value", old.text, new.text, within)
    else:
        yield replaced(old.value, new.value, path if new.key else within)
