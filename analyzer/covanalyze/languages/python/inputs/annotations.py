"""Annotations as types. What an annotation leaves open is `ANY`, or a guess with no bound."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from covanalyze.ir.types import ANY, BOOL, NONE, Type, guess, union
from covanalyze.languages.python import library
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.inputs import collaborators, library_factories
from covanalyze.languages.python.library import BYTES, FLOAT, INT, STR
from covanalyze.languages.python.program import (
    classes,
    data_classes,
    enum_classes,
    foreign_names,
    names,
)
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.program.outside_classes import OutsideClass, outside_class
from covanalyze.languages.python.program.types import COLLABORATOR, MOCK, mock_of
from covanalyze.languages.python.program.values import Foreign
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.syntax import parsing
from covanalyze.languages.python.syntax.nodes import Invalid
from covanalyze.languages.python.syntax.scopes import graft, parent, scope_of

_EXACT = {"int": INT, "float": FLOAT, "bool": BOOL, "str": STR, "Text": STR, "LiteralString": STR}
_EXACT |= {"bytes": BYTES, "AnyStr": union(STR, BYTES), "NoneType": NONE}
_ROUGHLY: dict[str, Sequence[Type]] = {
    "SupportsInt": (INT, FLOAT),
    "SupportsIndex": (INT,),
    "SupportsFloat": (FLOAT, INT),
    "complex": (INT, FLOAT),
    **{f"numbers.{name}": (INT, FLOAT) for name in ("Number", "Complex", "Real")},
    **{f"numbers.{name}": (INT,) for name in ("Rational", "Integral")},
    "ByteString": (BYTES,),
    "Buffer": (BYTES,),
    "os.PathLike": (STR,),
    "Callable": (library_factories.CALLABLE, MOCK),
    "type": (library_factories.CLASS,),
    "Type": (library_factories.CLASS,),
}
_OPEN = ("Any", "object", "Hashable")
_WRAPPERS = ("Annotated", "Final", "ClassVar", "Required", "NotRequired", "dataclasses.InitVar")
_LIKE_A_LIST = (
    "Sequence",
    "MutableSequence",
    "Iterable",
    "Collection",
    "Container",
    "Sized",
    "Reversible",
)
_LIKE_A_DICT = ("Mapping", "MutableMapping")
_LIKE_A_SET = ("AbstractSet", "MutableSet", "collections.abc.Set")
_DEEPEST = 8


def short_name(node: ast.expr) -> str:
    dotted = names.dotted(node)
    if dotted != "collections.abc.Set":
        dotted = dotted.removeprefix("collections.abc.")
    return dotted.removeprefix("typing.").removeprefix("types.")


def placed(text: str, at: ast.expr) -> ast.expr | None:
    """A quoted annotation, to be resolved as if it stood at `at`."""
    try:
        tree = parsing.parse_expression(text)
    except Invalid:
        return None
    graft(tree, scope_of(at), above=at)
    for node in ast.walk(tree):
        if isinstance(node, ast.expr):
            node.lineno = at.lineno
    return tree


def _either(options: Sequence[Type]) -> Type:
    flat = [each for one in options for each in (one.args if one.kind == "union" else [one])]
    return union(*sorted(flat, key=lambda each: each is NONE))


def _literal(values: Sequence[ast.expr]) -> Type:
    found: dict[Type, list[bool | int | str]] = {}
    for node in values:
        try:
            value = ast.literal_eval(node)
        except (ValueError, TypeError):
            owner = names.class_named(getattr(node, "value", None))
            return guess(owner.type) if owner and owner.is_enum else ANY
        of = {int: INT, bool: BOOL, str: STR, type(None): NONE}.get(type(value))
        if of is None:
            return ANY
        found.setdefault(of, []).append(value)
    return _either(
        [of if of is NONE else replace(of, only=tuple(only)) for of, only in found.items()]
    )


def of_class(cls: UserClass) -> Type:
    if cls.is_tuple:
        items = tuple(cls.field_type(name) for name in data_classes.fields_of(cls))
        return replace(cls.type, args=items)
    if cls.is_enum:
        return cls.type if enum_classes.is_closed(cls) and cls.members else _roughly(cls.type)
    if library_factories.is_typed_dict(cls):
        return replace(library_factories.typed_dict(cls), fixed=True)
    user, bound = cls.module.project.analysed, cls.type if cls.is_understood else None
    is_protocol = "typing.Protocol" in cls.outside_bases and cls.is_abstract
    if collaborators.is_mocked(cls, user):
        return replace(_roughly(mock_of(cls), bound=None if is_protocol else bound), name=cls.name)
    options = [
        each.type for each in (cls, *cls.subclasses) if not each.is_abstract and each.factories
    ]
    if not cls.is_understood and not cls.is_abstract and not cls.factories:
        options = []
    if not options or cls.is_abstract or collaborators.may_be_mocked(cls, user):
        options.append(mock_of(cls))
    if options == [cls.type] and cls.is_understood:
        return cls.type
    return replace(_roughly(*options, bound=bound), name=cls.name)


def of_outside_class(cls: OutsideClass) -> Type:
    """A small class of plain values is built for real, and any other is mocked."""
    project = cls.home.project
    found = foreign_names.followable(cls.home, cls.dotted)
    real = found.cls if isinstance(found, ClassValue) else None
    real = cls.declared if collaborators.is_named(cls, project.real) else real
    if (
        real
        and not collaborators.is_named(cls, project.mocked)
        and (real.is_enum or collaborators.is_harmless(real))
    ):
        return _roughly(*of_class(real).candidates)
    return _roughly(mock_of(cls))


def _roughly(*options: Type, bound: Type | None = None) -> Type:
    """What rows try for a declared type. Proofs assume only `bound`."""
    return replace(guess(*options, bound=bound), fixed=True)


def _generic(name: str, args: Sequence[ast.expr], depth: int) -> Type | None:
    if name == "Literal":
        return _literal(args)
    inner = [declared(each, depth + 1) for each in args]
    first, second = [*inner, ANY, ANY][:2]
    if name in _WRAPPERS:
        return first
    if name in ("Optional", "Union") and inner:
        return _either([*inner, NONE] if name == "Optional" else inner)
    if name in ("tuple", "Tuple"):
        if not args or getattr(args[-1], "value", None) is ...:
            return library.tuple_of_any_length(first)
        return (
            ANY if any(isinstance(each, ast.Starred) for each in args) else library.tuple_of(*inner)
        )
    if name in ("list", "List", *_LIKE_A_LIST):
        made = library.list_of(first)
    elif name in ("dict", "Dict", *_LIKE_A_DICT):
        made = library.dict_of(first, second)
    elif name in ("set", "Set", *_LIKE_A_SET):
        made = library.set_of(first)
    elif name in ("frozenset", "FrozenSet"):
        made = library.frozenset_of(first)
    else:
        return None
    return _roughly(made) if name in (*_LIKE_A_LIST, *_LIKE_A_DICT, *_LIKE_A_SET) else made


def _aliased(stored: GlobalVariable, depth: int) -> Type:
    """A type alias, a `NewType` or a `TypeVar`."""
    first = stored.variable.bindings[0]
    if cls := classes.defined_by(first):
        return guess(*of_class(cls).candidates)
    value = getattr(parent(first), "value", None)
    found = declared(value, depth + 1)
    if isinstance(value, ast.Call):
        bounds = [each.value for each in value.keywords if each.arg == "bound"]
        options = [declared(each, depth + 1) for each in [*value.args[1:], *bounds]]
        known = short_name(value.func) in ("NewType", "TypeVar") and options
        found = _either(options) if known else ANY
    return found if len(stored.variable.bindings) == 1 else guess(*found.candidates)


def declared(node: ast.expr | None, depth: int = 0) -> Type:
    if node is None or depth > _DEEPEST:
        return ANY
    match node:
        case ast.Constant(None):
            return NONE
        case ast.Constant(str() as text):
            return declared(placed(text, node), depth + 1)
        case ast.BinOp(left, ast.BitOr(), right):
            return _either([declared(left, depth), declared(right, depth)])
    base, args = node, []
    if isinstance(node, ast.Subscript):
        base = node.value
        args = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    found, name = names.static(base), short_name(base)
    owner = classes.defined_by(scope_of(node).node) if name == "Self" else None
    if owner is not None:
        return of_class(owner)
    if isinstance(found, ClassValue):
        return of_class(found.cls)
    if isinstance(found, GlobalVariable) and not name:
        return _aliased(found, depth)
    if name in _EXACT:
        return _EXACT[name]
    if name in ("type", "Type") and args and names.class_named(args[0]):
        return guess(COLLABORATOR, library_factories.CLASS)
    if name in _ROUGHLY:
        return (
            guess(*_ROUGHLY[name])
            if name in ("Callable", "type", "Type")
            else _roughly(*_ROUGHLY[name])
        )
    if generic := _generic(name, args, depth):
        return generic
    made = library_factories.declared(names.dotted(base), module_of(node).text)
    if made and name not in _OPEN:
        return replace(made, fixed=True)
    if isinstance(found, Foreign) and not found.is_private:
        cls = outside_class(module_of(node), found.dotted)
        if cls.declared:
            return replace(of_outside_class(cls), name=name)
    is_collaborator = isinstance(found, Foreign) or name.endswith(("IO", "Logger", "Connection"))
    return replace(guess(MOCK), name=name) if is_collaborator else ANY
