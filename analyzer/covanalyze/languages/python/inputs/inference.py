"""The type of a parameter, a field, a global or a stub's result, from its annotation and hints."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from covanalyze.ir.program import Parameter
from covanalyze.ir.types import ANY, BOOL, NONE, Type, guess, union
from covanalyze.languages.python import library
from covanalyze.languages.python.globals.changes import mentions
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.inputs import (
    annotations,
    bounds,
    collaborators,
    examples,
    library_factories,
)
from covanalyze.languages.python.inputs.candidates import (
    BARE,
    choose,
    contents_of,
    family_of,
    filled,
    has_boolean_name,
    hashable,
)
from covanalyze.languages.python.inputs.hints import Hint, like, weakened
from covanalyze.languages.python.inputs.uses import UseReader
from covanalyze.languages.python.library import BYTES, DICT, FLOAT, INT, LIST, SET, STR, TUPLE
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.types import COLLABORATOR, MOCK
from covanalyze.languages.python.program.values import DeclaredVariable
from covanalyze.languages.python.syntax.scopes import Variable, parent, scope_of, variable_of

_MOST_BASES = 6
_MOST_READS = 6
_DOCUMENTED = r"(?::type {0}:|:param (?=[\w\[\], ]+ {0}:)|^\s*{0} ?(?:\(|: ))\s*`?(\w+)"
_WORDS = {"int": INT, "integer": INT, "float": FLOAT, "str": STR, "string": STR, "bool": BOOL}
_WORDS |= {"bytes": BYTES, "list": LIST, "dict": DICT, "set": SET, "tuple": TUPLE}


def _completed(declared: Type, hints: Sequence[Hint], name: str, depth: int = 0) -> Type:
    """The declared type, with guesses wherever it leaves the choice open."""
    if declared.kind == "any" and not declared.args:
        return guess(*choose(hints, name, depth))
    if declared.kind in ("any", "union"):
        return replace(
            declared, args=tuple(_completed(each, hints, name, depth) for each in declared.args)
        )
    if declared.kind not in BARE or declared.cls:
        return declared
    items, keys = contents_of(hints)
    sides = (
        [keys or [Hint("weak", (STR,))], items]
        if declared.kind == "dict"
        else [items] * len(declared.args)
    )
    args = [
        _completed(each, side, "", depth + 1)
        for each, side in zip(declared.args, sides, strict=True)
    ]
    if declared.kind in ("set", "dict") and declared.args[0] is ANY:
        args[0] = hashable(args[0].candidates)
    named = tuple(dict.fromkeys(each.key for each in hints if each.key is not None))
    if declared.kind == "dict" and named and STR in args[0].candidates:
        args[0] = replace(
            guess(replace(STR, only=named), *args[0].candidates, bound=declared.args[0]),
            name=args[0].name,
        )
    return replace(declared, args=tuple(args))


def _widened(declared: Type, more: Sequence[Type]) -> Type:
    """Rows try `more` too, so proofs must allow for them."""
    exact = [each for each in more if each.kind in ("none", "bool", "int", "float", "str", "enum")]
    wider = union(declared, *exact, *([ANY] if len(exact) < len(more) else []))
    return replace(guess(declared, *more, bound=wider), name=declared.name) if more else declared


def _holds_floats(of: Type) -> bool:
    return of is FLOAT or (of.cls is None and any(map(_holds_floats, of.args)))


def _with_ints(of: Type) -> Type:
    """The type with an int allowed wherever it declares a float, as type checkers allow."""
    if of is FLOAT:
        return _widened(of, [INT])
    if not _holds_floats(of):
        return of
    bound = of.bound and _with_ints(of.bound)
    return replace(of, args=tuple(map(_with_ints, of.args)), bound=bound)


def _ints_in_proofs(of: Type) -> Type:
    """Whatever rows try, a proof must allow for an int wherever a float is declared."""
    if of is FLOAT:
        return replace(FLOAT, bound=union(FLOAT, INT))
    if of.cls is not None:
        return of
    if of.kind == "any":
        return replace(of, bound=_ints_in_proofs(of.bound)) if of.bound else of
    return replace(of, args=tuple(map(_ints_in_proofs, of.args))) if of.args else of


def _tested_for(declared: Type, hints: Sequence[Hint]) -> list[Type]:
    """The other types that the function itself asks about, against its annotation."""
    own = {family_of(each) for each in declared.candidates}
    tests = [each for each in hints if each.strength == "test"]
    tested = {family_of(of): of for each in tests for of in each.types}
    unmet = [each for each in tests if own.isdisjoint(map(family_of, each.types))]
    others = dict.fromkeys(family_of(of) for each in unmet for of in each.types)
    more = [filled(of, hints, 1) for of in others]
    if (
        any(
            own - {NONE} <= {*map(family_of, each.types)} for each in tests if each.types != (NONE,)
        )
        and not more
    ):
        more = [of for of in (STR, INT, NONE) if of not in own and of not in tested][:1]
    return more[:3]


def _is_tested_for_a_marker(variable: Variable, declared: Type) -> bool:
    """As in `size is ...` or `size is Missing`, which show that the annotation leaves one out."""
    own = {family_of(each) for each in declared.candidates}
    for comparison in (it for it in map(parent, variable.uses) if isinstance(it, ast.Compare)):
        by_identity = isinstance(comparison.ops[0], ast.Is | ast.IsNot)
        sides = (comparison.left, *comparison.comparators)
        for side in (it for each in sides for it in getattr(each, "elts", [each])):
            if ast.unparse(side) in ("...", "Ellipsis", "NotImplemented"):
                return True
            if by_identity and names.static(side) is not None and side not in variable.uses:
                types = (of for hint in UseReader().made(side) for of in hint.types)
                if own.isdisjoint(map(family_of, types)):
                    return True
    return False


def _passed_on(keywords: Variable, depth: int = 0) -> list[tuple[Def, Parameter]]:
    """The parameters that `**kwargs` must fill in `super().__init__(**kwargs)` and the like."""
    for use in keywords.uses if depth < _MOST_BASES else ():
        call = parent(parent(use))
        is_spread = isinstance(parent(use), ast.keyword) and not getattr(parent(use), "arg", "")
        if not (is_spread and isinstance(call, ast.Call) and (found := names.callee(call))):
            continue
        if "super(" not in ast.unparse(call.func) or any(
            isinstance(each, ast.Starred) for each in call.args
        ):
            continue
        callee, bound = found
        needed = [
            (callee, it) for it in callee.plain[bound + len(call.args) :] if it.default is None
        ]
        if needed and needed[-1][1].role == "double_star":
            needed += _passed_on(callee.scope.variables[needed[-1][1].name], depth + 1)
        given = {each.arg for each in call.keywords}
        return [
            (owner, each)
            for owner, each in needed
            if each.role in ("positional", "keyword") and each.name not in given
        ]
    return []


def _needs_own_class(hints: Sequence[Hint]) -> bool:
    """Whether no built-in class would do, as for `schema` in `schema.model_validate(user)`."""
    return any(each.attribute and not hasattr(int, each.attribute.attr) for each in hints)


def typed(function: Def, plain: Parameter) -> Parameter:
    variable = function.scope.variables[plain.name]
    annotation = variable.bindings[0].annotation
    reader, declared = UseReader(), annotations.declared(annotation)
    hints = reader.of_variable(variable)
    if _holds_floats(declared) and (
        bounds.tells_ints_from_floats(function) or any(map(bounds.expects_int, variable.uses))
    ):
        declared = _with_ints(declared)
    if plain.role in ("star", "double_star"):
        is_star = plain.role == "star"
        whole = library.tuple_of_any_length(declared) if is_star else library.dict_of(STR, declared)
        whole = _ints_in_proofs(_completed(whole, hints, ""))
        if not is_star and (needed := _passed_on(variable)):
            keys = {
                each.name: guess(*typed(callee, each).type.candidates) for callee, each in needed
            }
            whole = guess(
                library_factories.dict_with_keys("dict", keys), bound=whole.bound or whole
            )
        return replace(plain, type=whole, annotated=annotation is not None)
    default = reader.made(function.default_nodes.get(plain.name))
    if declared.kind == "any" and not declared.args:
        documented = re.search(
            _DOCUMENTED.format(re.escape(plain.name)),
            examples.docstring(function.node),
            re.MULTILINE,
        )
        if documented and documented[1].lower() in _WORDS:
            hints.append(Hint("like", (_WORDS[documented[1].lower()],)))
        for argument, is_example in examples.arguments_for(function, plain.name):
            hints += (
                UseReader().made(argument) if is_example else weakened(UseReader().made(argument))
            )
        options = choose([*hints, *default], plain.name)
        if plain.default_text == "None" and len(options) > 1:  # leaving it out is the same
            options = [each for each in options if each is not NONE]
        if options and all(
            isinstance(it.cls, UserClass) and not it.cls.is_understood for it in options
        ):
            options.append(MOCK)  # a test may be unable to build one
        # `object`, `Any` and an annotation that is not understood allow any value at all.
        bound = None if annotation else bounds.of_unannotated(variable, options)
        return replace(plain, type=guess(*options, bound=bound), annotated=False)
    if declared.candidates[:1] == (library_factories.CLASS,) and _needs_own_class(hints):
        declared = guess(COLLABORATOR, *declared.candidates)
    of = _completed(declared, hints, plain.name)
    more = _tested_for(of, UseReader(deepest=1).of_variable(variable))
    more = [each for each in more if each is not NONE or plain.default_text != "None"]
    of = _widened(of, more)
    if _is_tested_for_a_marker(variable, of):
        of = replace(guess(*of.candidates, bound=union(of, ANY)), name=of.name)
    return replace(plain, type=_ints_in_proofs(of))


def _is_only_tested(node: ast.AST, seen: frozenset[ast.AST] = frozenset()) -> bool:
    """Whether the code uses nothing of this expression's value but its truth."""
    above = parent(node)
    if isinstance(above, ast.BoolOp):
        return _is_only_tested(above, seen)
    if isinstance(above, ast.Assign) and (variable := variable_of(above.targets[0])):
        uses = [each for each in variable.uses if each not in seen]
        return bool(uses) and all(_is_only_tested(each, seen | {*uses}) for each in uses)
    is_negated = isinstance(above, ast.UnaryOp) and isinstance(above.op, ast.Not)
    return is_negated or getattr(above, "test", None) is node or node in getattr(above, "ifs", ())


def _as_stubbed(of: Type) -> Type:
    """A stub's result of no known class is a mock, whose attributes are givens."""
    if isinstance(of.cls, library_factories.Namespace):
        return MOCK
    if (
        isinstance(of.cls, UserClass)
        and of.kind == "object"
        and not collaborators.holds_data(of.cls)
    ):
        return of if collaborators.is_harmless(of.cls) else MOCK
    return (
        replace(of, args=tuple(map(_as_stubbed, of.args)))
        if of.kind != "mock" and of.args and not of.cls
        else of
    )


def _same_reads(node: ast.AST) -> list[ast.Attribute]:
    """Where else its function reads this attribute, as `app.config` after `key in app.config`."""
    if not isinstance(node, ast.Attribute):
        return []
    others = (it for it in scope_of(node).all(ast.Attribute) if it.attr == node.attr)
    reads = (it for it in others if it is not node and isinstance(it.ctx, ast.Load))
    return [it for it in reads if ast.dump(it) == ast.dump(node)][:_MOST_READS]


def of_result(node: ast.AST, declared: Type = ANY) -> Type:
    """For a stub's result or a mock's attribute, which `node` gives."""
    hints = UseReader().wanted(node)
    for each in _same_reads(node):
        hints += [hint for hint in UseReader().wanted(each) if hint.strength == "need"]
    call = node.value if isinstance(node, ast.Await) else node
    name = getattr(getattr(call, "func", call), "attr", "")
    if declared.kind != "any" or declared.args:
        return _completed(declared, hints, name)
    stored = names.static(node)
    if isinstance(stored, GlobalVariable):
        hints += [each for binding in stored.assignments for each in UseReader().assigned(binding)]
    is_tested = any(each.types == (BOOL,) for each in hints)
    if not _is_only_tested(node) and not has_boolean_name(name):
        hints = [each for each in hints if each.types != (BOOL,) or each.strength != "weak"]
    options = [*dict.fromkeys(map(_as_stubbed, choose(hints, name, unknown=(MOCK,))))]
    may_be_none = is_tested and options[0].kind in ("object", "mock") and NONE not in options
    return guess(*options, *([NONE] if may_be_none else []))


def of_field(cls: UserClass, name: str) -> Type:
    """`UserClass.field_type` keeps the answer."""
    reader, field = UseReader(), cls.declared_fields.get(name)
    uses = cls.field_uses.get(name, ())
    assigned = [each for use in uses for each in reader.assigned(use)]
    assigned += reader.made(field.default) if field else []
    hints = assigned + reader.of_field(cls, name)
    for use in uses:  # a parameter that is stored is used as the field is
        hints += (
            UseReader().wanted(parent(use).value)
            if isinstance(parent(use), ast.Assign)
            and not assigned
            and isinstance(use.ctx, ast.Store)
            else []
        )
    declared = _completed(annotations.declared(field.annotation if field else None), hints, name)
    if field and _holds_floats(declared) and bounds.tells_ints_in_field(cls.module, name):
        declared = _with_ints(declared)
    # The class's own code may assign, or test for, more than it declares.
    own = {family_of(each) for each in declared.candidates}
    tested = [each for each in hints if each.strength == "test" and each.types == (NONE,)]
    stated = [family_of(of) for each in [*assigned, *tested] for of in each.types]
    divided = any(isinstance(getattr(parent(use), "op", None), ast.Div) for use in uses)
    divided &= not any(of.name in library.quantities.TYPES for of in own)
    more = [of for of in (NONE, FLOAT, STR) if of in stated or (of is FLOAT and divided)]
    is_open = declared.kind == "any" and declared.bound is None
    return _ints_in_proofs(
        declared if is_open else _widened(declared, [of for of in more if of not in own])
    )


def of_variable(stored: DeclaredVariable) -> Type:
    reader = UseReader()
    hints = [each for node in stored.assignments for each in reader.assigned(node)]
    hints += [each for use in mentions(stored.variable)[:40] for each in UseReader().wanted(use)]
    if (value := stored.imported_value) is not None:
        cls = value.type.cls
        declared = annotations.of_class(cls) if isinstance(cls, UserClass) else None
        if declared and len(stored.assignments) == 1:
            return guess(*declared.candidates)
        hints += like(declared or value.type) * 2
    return guess(*choose(hints, stored.variable.name))
