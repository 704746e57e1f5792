"""Python's type hints, of which many spellings mean one type."""

import ast
import re
from collections.abc import Hashable

# `typing` has these under a second name.
_ALIASES = {it.title(): it for it in ("list", "dict", "set", "tuple", "type")} | {
    "FrozenSet": "frozenset"
}
_GENERIC = re.compile(rf"\b({'|'.join(['Optional', 'Union', *_ALIASES])})\[")
_MODULES = ("typing", "t", "typing_extensions", "collections.abc", "abc")


def same_type(old: str, new: str) -> bool:
    """Such as `Optional[List["Order"]]` and `list[Order] | None`."""
    try:
        return _meaning(_parsed(old)) == _meaning(_parsed(new))
    except (SyntaxError, ValueError):
        return False


def same_alias(old: str, new: str) -> bool:
    """For the values of a variable, which need not be types at all."""
    return bool(_GENERIC.search(f"{old} {new}")) and same_type(old, new)


def _parsed(text: str) -> ast.expr:
    return ast.parse(text.strip(), mode="eval").body


def _meaning(node: ast.expr) -> Hashable:
    match node:
        case ast.Constant(str(quoted)):
            return _meaning(_parsed(quoted))
        case ast.BinOp(left, ast.BitOr(), right):
            return _union([left, right])
        case ast.Subscript(generic, inside):
            name, arguments = (
                _meaning(generic),
                inside.elts if isinstance(inside, ast.Tuple) else [inside],
            )
            if name in ("Optional", "Union"):
                return _union([*arguments, *[ast.Constant(None)] * (name == "Optional")])
            # What follows the type in `Annotated`, and all in `Literal`, is a value.
            count = {"Annotated": 1, "Literal": 0}.get(str(name), len(arguments))
            return name, *map(_meaning, arguments[:count]), *map(ast.dump, arguments[count:])
        case ast.List(items):
            return tuple(map(_meaning, items))
    module, _, name = ast.unparse(node).rpartition(".")
    return _ALIASES.get(name, name) if not module or module in _MODULES else ast.unparse(node)


def _union(members: list[ast.expr]) -> Hashable:
    """The order stays, since a validator such as pydantic's tries the members in turn."""
    found: list[Hashable] = []
    for meaning in map(_meaning, members):
        found += meaning[1:] if isinstance(meaning, tuple) and meaning[:1] == ("|",) else [meaning]
    return "|", *sorted(dict.fromkeys(found), key=lambda meaning: meaning == "None")
