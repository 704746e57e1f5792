"""The types of the results that a row may give to a stub."""

import ast
from collections.abc import Callable, Hashable
from dataclasses import replace

from covanalyze.ir.program import Parameter
from covanalyze.ir.types import ANY, NONE, Type, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs import annotations, candidates, inference, library_factories
from covanalyze.languages.python.inputs.hints import BY_CLASS
from covanalyze.languages.python.inputs.signatures import DATE_PARTS, TAKES, looked_up
from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.program import names, queries
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.outside_classes import OutsideClass
from covanalyze.languages.python.program.types import COLLABORATOR, MOCK, mock_of
from covanalyze.languages.python.semantics.hooks import STAND_IN_ERROR
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic.cells import Items

_PLAIN = words("None Optional bool bytes float int str")
_UNKNOWN = guess(MOCK)
_BUILT_IN: dict[type, Type] = {
    **{real: of for real, of in BY_CLASS.items() if of is not NONE},
    list: library.list_of(_UNKNOWN),
    tuple: library.tuple_of_any_length(_UNKNOWN),
    set: library.set_of(guess(library.STR)),
    dict: library.dict_of(guess(library.STR), _UNKNOWN),
}
_ZONE = library_factories.made_by(
    "datetime.timezone", library_factories.LibraryFactory("datetime.timezone.utc", None)
)
ITERATOR = library_factories.made_by(
    "Iterator", library_factories.LibraryFactory("iter", [Parameter("items", _BUILT_IN[list])])
)


def _declared(annotation: ast.expr | None) -> Type:
    """Of a dependency's annotations only the plain ones are read, since others lead far afield."""
    if annotation and module_of(annotation).is_dependency:
        parts = (each for each in ast.walk(annotation) if isinstance(each, ast.Name | ast.Constant))
        if not all(
            getattr(each, "id", "None") in _PLAIN
            and not isinstance(getattr(each, "value", None), str)
            for each in parts
        ):
            return ANY
    return annotations.declared(annotation)


def _declared_result(function: Def) -> Type:
    return ANY if function.is_generator else _declared(function.node.returns)


def _declared_member(cls: UserClass, name: str) -> Type:
    if method := cls.method(name):
        return (
            _declared_result(method)
            if method.kind in ("property", "cached", "setter")
            else COLLABORATOR
        )
    if field := cls.declared_fields.get(name):
        return _declared(field.annotation)
    return cls.field_type(name) if name in cls.field_uses and not cls.module.is_dependency else ANY


def _from_framework(node: ast.AST) -> Type | None:
    """A query gives instances of its model. Rows fall back on what the result's uses suggest."""
    if isinstance(node, ast.Call) and names.dotted(node.func) in facts.CLOCKS:
        return replace(guess(library_factories.moment(0)), fixed=True)
    fetched = queries.fetched_by(node)
    made = annotations.of_class(fetched.cls).candidates[:1] if fetched else ()
    if fetched is None or not made or made[0].kind != "object":
        return None
    if fetched.is_list:
        return guess(library.list_of(guess(*made, MOCK)))
    is_tested = any(
        it.kind not in ("mock", "object") for it in inference.of_result(node).candidates
    )
    return guess(*made, MOCK, *[NONE] * (fetched.may_fail and is_tested))


def _within(effect: library.Effect, call: ast.Call) -> Type | None:
    """What a function of `random` can give, where the call's text says."""
    try:
        args = [ast.literal_eval(each) for each in call.args]
    except (ValueError, TypeError):
        return None
    if effect.name == "random.random":
        return replace(library.FLOAT, only=(0.5, 0.0, 0.01, 0.1, 0.25, 0.75, 0.9, 0.999))
    if not args or not all(type(each) is int for each in args) or call.keywords:
        return None
    if effect.name == "random.randint" and len(args) == 2:
        args[1] += 1
    elif effect.name not in ("random.randrange", "secrets.randbelow") or len(args) > 2:
        return None
    numbers = range(*args)
    return replace(library.INT, only=tuple(numbers)) if 0 < len(numbers[:1001]) <= 1000 else None


def _choices(call: ast.Call) -> Type | None:
    """What `random.choice` can give from a constant sequence of texts or integers."""
    try:
        items = list(ast.literal_eval(call.args[0]))
    except (ValueError, TypeError, IndexError):
        found = names.settled(call.args[0]) if call.args else None
        cell = getattr(found, "initial", None) or getattr(found, "items", None)
        held = cell.slots if isinstance(cell, Items) else ()
        items = list(getattr(found, "text", None) or map(library.kinds.scalar, held))
    for cls, of in ((str, library.STR), (int, library.INT)):
        if items and all(type(each) is cls for each in items):
            return replace(of, only=tuple(dict.fromkeys(items)))
    return None


class StubTypeProvider:
    """Implements `semantics.hooks.StubTypes`."""

    exception_class = library_factories.made_by(
        "type", library_factories.LibraryFactory(STAND_IN_ERROR, None)
    )

    def __init__(self) -> None:
        self._known: dict[Hashable, Type] = {}

    def _remembered(
        self, key: Hashable, node: ast.AST | None, declared: Callable[[], Type]
    ) -> Type:
        if key not in self._known:
            of = declared()
            of = inference.of_result(node, of) if node else of
            self._known[key] = of if of.candidates else guess(MOCK)
        return self._known[key]

    def of_use(self, node: ast.AST) -> Type:
        if node not in self._known and (known := _from_framework(node)):
            self._known[node] = known
        return self._remembered(node, node, lambda: ANY)

    def of_call(self, callee: Def | UserClass, node: ast.AST | None) -> Type:
        if isinstance(callee, UserClass):
            return (
                mock_of(callee)
                if callee.is_understood and not callee.method("__getattr__")
                else COLLABORATOR
            )
        return self._remembered((callee, node), node, lambda: _declared_result(callee))

    def of_member(self, cls: UserClass, name: str, node: ast.AST | None) -> Type:
        return self._remembered((cls, name, node), node, lambda: _declared_member(cls, name))

    def of_class(self, cls: UserClass | OutsideClass | type) -> Type | None:
        if isinstance(cls, UserClass):
            return next(iter(annotations.of_class(cls).candidates), None)
        if isinstance(cls, OutsideClass):
            return annotations.of_outside_class(cls).candidates[0]
        return _BUILT_IN.get(cls) or library_factories.library_type(
            library.kinds.name_of(cls).replace("Posix", "")
        )

    def having(self, attribute: str, is_called: bool) -> Type | None:
        return candidates.having(attribute, is_called)

    def taken_by(self, function: str, keyword: str = "") -> Type | None:
        if function.startswith("datetime."):
            if keyword in ("tz", "tzinfo") or function.endswith(".astimezone"):
                return _ZONE
            if function.endswith(".combine"):
                return library_factories.library_type(f"datetime.{keyword or 'date'}")
        if keyword:
            return library.INT if keyword in DATE_PARTS else None
        if function == "len":
            return library.STR
        if function == "next":
            return ITERATOR
        if function in ("dict", "copy.copy", "copy.deepcopy"):
            return _BUILT_IN[dict]
        return next(iter(looked_up(TAKES, function)), None)

    def of_effect(self, effect: library.Effect, call: ast.Call | None) -> Type | None:
        returns = effect.returns
        if (
            call
            and effect.name in ("random.choice", "secrets.choice")
            and (among := _choices(call))
        ):
            return guess(among)
        if returns is None or returns.kind == "any":
            return returns and ANY
        if returns.kind == "list" and returns.args[0].kind == "code":
            return guess(
                library.list_of(guess(library_factories.library_type(returns.args[0].name) or MOCK))
            )
        if returns.kind in ("mock", "code"):
            made = returns.kind == "code" and library_factories.library_type(returns.name)
            bound = library_factories.promised(returns.name)
            return (
                replace(guess(made, bound=bound), fixed=True) if made else guess(MOCK, bound=bound)
            )
        narrow = _within(effect, call) if call else None
        return guess(narrow, bound=returns) if narrow else returns

    def of_moment(self, offset: int | None) -> Type:
        return library_factories.moment(offset)
