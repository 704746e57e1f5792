"""Hints about a value's type, from how the code uses it."""

import ast
from dataclasses import replace
from typing import Any

from covanalyze.ir.types import BOOL, NONE, Type
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.inputs import annotations, library_factories
from covanalyze.languages.python.inputs.hints import (
    BY_CLASS,
    CHARACTER,
    NUMBER,
    SEQUENCE,
    Hint,
    like,
    weakened,
)
from covanalyze.languages.python.inputs.origins import OriginReader
from covanalyze.languages.python.inputs.signatures import (
    ITERATING,
    METHOD_OWNERS,
    TAKES,
    TEXT_METHODS,
    looked_up,
)
from covanalyze.languages.python.library import BYTES, DICT, FLOAT, INT, LIST, SET, STR, TUPLE
from covanalyze.languages.python.program import functions, names
from covanalyze.languages.python.program.types import COLLABORATOR, MOCK
from covanalyze.languages.python.syntax.scopes import (
    Variable,
    ancestors,
    end_of,
    is_called,
    parent,
    place,
    statement_of,
    steps_up,
    variable_of,
)


def _is_guarded(node: ast.AST, *errors: str) -> bool:
    """Whether it stands in a `try` that catches one of these."""
    for inner, above in steps_up(node):
        if isinstance(above, ast.Try) and inner in above.body:
            caught = (
                each
                for handler in above.handlers
                if handler.type
                for each in ast.walk(handler.type)
            )
            if any(getattr(each, "id", "") in errors for each in caught):
                return True
    return False


def tested_classes(node: ast.expr) -> tuple[Type, ...]:
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return tuple(each for item in node.elts for each in tested_classes(item))
    stored = names.static(node)
    if isinstance(stored, GlobalVariable):
        value = getattr(parent(stored.variable.bindings[0]), "value", None)
        if isinstance(value, ast.Tuple):
            return tuple(
                each for item in value.elts for each in annotations.declared(item).candidates
            )
    return tuple(
        each for each in annotations.declared(node).candidates if each.kind != "mock" or each.cls
    )


class UseReader(OriginReader):
    def of_variable(self, variable: Variable | None, after: Any = None) -> list[Hint]:
        """From its uses; those past a later assignment may concern another value."""
        return self.once(variable, lambda: self._used(variable, after)) if variable else []

    def _used(self, variable: Variable, after: Any) -> list[Hint]:
        later = [
            each
            for each in variable.bindings
            if variable.is_local
            and not isinstance(each, ast.arg)
            and each is not after
            and (after is None or place(each) > place(after))
        ]
        replaced = [
            statement_of(each) for each in later if not isinstance(parent(each), ast.AugAssign)
        ]
        limit = min(
            (end_of(each) for each in replaced if isinstance(each, ast.Assign | ast.AnnAssign)),
            default=None,
        )
        hints: list[Hint] = []
        for use in variable.uses[:40]:
            found = self.wanted(use)
            hints += weakened(found) if limit and place(use) > limit else found
        for binding in later:
            above = parent(binding)
            updated = isinstance(above, ast.AugAssign)
            hints += (
                self._operand(binding, above.op, above.value, None)
                if updated
                else weakened(self.assigned(binding))
            )
        return hints

    def of_target(self, target: ast.AST) -> list[Hint]:
        if isinstance(target, ast.Tuple | ast.List):
            parts = [self.of_target(each) for each in target.elts]
            if any(isinstance(each, ast.Starred) for each in target.elts):
                return [Hint("need", SEQUENCE, parts[0])]
            return [Hint("need", (TUPLE,), parts=parts)]
        if isinstance(target, ast.Attribute) and (cls := functions.class_of_receiver(target.value)):
            return self.of_field(cls, target.attr)
        return self.of_variable(variable_of(target), target)

    def of_field(self, cls: Any, name: str) -> list[Hint]:
        return self.once((cls, name, "uses"), lambda: self._field_used(cls, name))

    def _field_used(self, cls: Any, name: str) -> list[Hint]:
        hints: list[Hint] = []
        for use in cls.field_uses.get(name, ())[:40]:
            above = parent(use)
            if isinstance(above, ast.AugAssign) and above.target is use:
                hints += self._operand(use, above.op, above.value, None)
            elif isinstance(use.ctx, ast.Load):
                hints += self.wanted(use)
        return hints

    def wanted(self, node: ast.AST) -> list[Hint]:
        """From what stands around the expression: in `x + 1`, `x` should be a number."""
        above = parent(node)
        match above:
            case ast.Attribute():
                return self._attribute(above)
            case ast.Subscript(owner, key) if owner is node:
                return self._indexed(above, key)
            case ast.Subscript(owner):
                keys = [each for whole in self.made(owner) for each in whole.keys]
                return keys or [
                    Hint(
                        "weak" if not self.made(owner) else "need",
                        (INT, STR)[: 1 + (not self.made(owner))],
                    )
                ]
            case ast.Slice():
                return [Hint("need", (INT,))]
            case ast.BinOp(left, operator, right):
                return self._operand(node, operator, right if left is node else left, above)
            case ast.AugAssign(target, operator):
                return self._operand(node, operator, target, None)
            case ast.UnaryOp(operator) if not isinstance(operator, ast.Not):
                return [Hint("need", (INT,) if isinstance(operator, ast.Invert) else NUMBER)]
            case ast.Compare():
                return self._compared(node, above)
            case ast.Call(func) if func is node:
                return [
                    Hint(
                        "need",
                        (library_factories.CALLABLE, MOCK)
                        if len(above.args) == 1
                        and not above.keywords
                        and not isinstance(parent(above), ast.Expr | ast.Await)
                        else (MOCK,),
                    )
                ]
            case ast.Call() | ast.keyword():
                return self._argument(node, above if isinstance(above, ast.Call) else parent(above))
            case ast.For() | ast.comprehension() if above.iter is node:
                return [Hint("need", (*SEQUENCE, DICT, SET), self.of_target(above.target))]
            case ast.Starred() | ast.YieldFrom():
                return [Hint("need", SEQUENCE)]
            case ast.Assign(targets):
                return [each for target in targets for each in self.of_target(target)]
            case ast.AnnAssign(target, annotation):
                return like(annotations.declared(annotation)) + self.of_target(target)
            case ast.NamedExpr(target):
                return self.of_target(target) + self.wanted(above)
            case ast.BoolOp(_, values):
                others = [
                    each
                    for one in values
                    if one is not node and not isinstance(one, ast.Compare)
                    for each in self.made(one)
                ]
                return self.wanted(above) + weakened(
                    others if not isinstance(parent(above), ast.If | ast.While) else []
                )
            case ast.IfExp(test) | ast.Await(test) if test is not node or isinstance(
                above, ast.Await
            ):
                return self.wanted(above)
            case (
                ast.If()
                | ast.While()
                | ast.IfExp()
                | ast.UnaryOp()
                | ast.Assert()
                | ast.comprehension()
            ):
                return [Hint("weak", (BOOL,))]
            case ast.Tuple() | ast.List():
                return self._listed(node, above)
            case ast.Match(cases=cases):
                return [each for case in cases for each in self._matched(case.pattern)]
            case ast.FormattedValue(format_spec=spec):
                code = ast.unparse(spec)[-2:-1] if spec else ""
                return (
                    [Hint("need", NUMBER[:: -1 if code in "ef%" else 1])]
                    if code and code in "defxb%,"
                    else []
                )
            case ast.withitem():
                return [Hint("need", (MOCK,))]
            case ast.Return() | ast.Lambda():
                function = next(
                    each
                    for each in ancestors(node)
                    if hasattr(each, "args") and hasattr(each, "body")
                )
                return weakened(like(annotations.declared(getattr(function, "returns", None))))
        return []

    def _listed(self, node: ast.AST, display: ast.Tuple | ast.List) -> list[Hint]:
        index = display.elts.index(node)  # type: ignore[arg-type]
        found: list[Hint] = []
        for whole in self.wanted(display):
            found += whole.parts[index] if index < len(whole.parts) else whole.items
        return found

    def _attribute(self, access: ast.Attribute) -> list[Hint]:
        name, call = access.attr, parent(access)
        owners = tuple(of for real, of in METHOD_OWNERS if hasattr(real, name))
        if name == "decode":
            owners = (BYTES,)
        if call in getattr(parent(call), "decorator_list", ()):  # `@router.get("/")`
            return [Hint("need", (COLLABORATOR,))]
        if (
            not owners
            or not is_called(access)
            or (name == "get" and (call.keywords or not call.args))
        ):
            return [Hint("need", (), attribute=access)]
        first, result = self.made(call.args[0]) if call.args else [], self.wanted(call)
        if owners[0] is STR and hasattr(bytes, name) and any(BYTES in it.types for it in first):
            return [Hint("need", (BYTES,), attribute=access), Hint("like", (BYTES,))]
        hint = Hint("need", owners, attribute=access)
        if name in ("get", "pop", "setdefault") and call.args:
            held = result + [each for default in call.args[1:] for each in self.made(default)]
            key = getattr(call.args[0], "value", None)
            hint = replace(hint, items=held, keys=first, key=key if isinstance(key, str) else None)
        elif name == "items":
            pairs = [each.parts for whole in result for each in whole.items if len(each.parts) == 2]
            hint = replace(
                hint,
                keys=[h for pair in pairs for h in pair[0]],
                items=[h for pair in pairs for h in pair[1]],
            )
        elif name in ("keys", "values"):
            inner = [each for whole in result for each in whole.items]
            hint = replace(hint, keys=inner) if name == "keys" else replace(hint, items=inner)
        elif name in ("append", "add", "remove", "count", "index", "pop"):
            hint = replace(hint, items=first or (result if name == "pop" else ()))
        return (
            [hint, Hint("weak", (CHARACTER,))]
            if name.startswith("is") and STR in owners
            else [hint]
        )

    def _indexed(self, access: ast.Subscript, key: ast.expr) -> list[Hint]:
        changed = not isinstance(access.ctx, ast.Load)
        items = self.assigned(access) if changed else self.wanted(access)
        if isinstance(key, ast.Slice):
            return [
                Hint("need", (LIST,) if changed else SEQUENCE),
                *(
                    each
                    for each in items
                    if set(each.types) & set(SEQUENCE) or CHARACTER in each.types
                ),
            ]
        keys = self.made(key)
        if any(STR in each.types or CHARACTER in each.types for each in keys):
            text = getattr(key, "value", None)
            return [Hint("need", (DICT,), items, keys, key=text if isinstance(text, str) else None)]
        return [Hint("need", (LIST, DICT) if changed else (*SEQUENCE, DICT), items, keys)]

    def _operand(
        self, node: ast.AST, operator: ast.operator, other: ast.expr, whole: ast.AST | None
    ) -> list[Hint]:
        beside = [each for each in self.made(other) if NONE not in each.types]
        types = {of for each in beside for of in each.types}
        result = self.wanted(whole) if whole else []
        if isinstance(operator, ast.BitAnd | ast.BitOr | ast.BitXor | ast.LShift | ast.RShift):
            return [Hint("need", (SET,) if SET in types else (INT,))]
        if isinstance(operator, ast.Mod) and types & {STR, CHARACTER}:
            return [Hint("weak", NUMBER if "%d" in ast.unparse(other) else (STR, INT))]
        if isinstance(operator, ast.Mult) and types & {*SEQUENCE, CHARACTER}:
            return [Hint("need", (INT,))]
        if isinstance(operator, ast.Add | ast.Sub) and types - {*NUMBER, BOOL}:
            return [replace(each, strength="need") for each in beside[:1]]
        if isinstance(operator, ast.Add) and not types:
            return [*result, Hint("weak", (*NUMBER, STR, LIST))]
        fractional = FLOAT in types or isinstance(operator, ast.Div)
        whole_only = [
            each
            for each in result
            if each.types == (INT,)
            and each.strength == "need"
            and not isinstance(operator, ast.Div)
        ]
        return [
            Hint("need", (FLOAT, INT) if fractional and FLOAT in types else NUMBER),
            *whole_only[:1],
            *self._tolerated(node),
        ]

    def _tolerated(self, node: ast.AST) -> list[Hint]:
        return [Hint("test", (NONE,))] if _is_guarded(node, "TypeError") else []

    def _compared(self, node: ast.AST, comparison: ast.Compare) -> list[Hint]:
        operands, hints = [comparison.left, *comparison.comparators], list[Hint]()
        for left, operator, right in zip(operands, comparison.ops, operands[1:], strict=False):
            if node is not left and node is not right:
                continue
            other = right if node is left else left
            beside = self.made(other)
            if isinstance(operator, ast.In | ast.NotIn):
                if node is left:
                    text = [Hint("like", (CHARACTER,)) for each in beside if STR in each.types]
                    hints += text or [
                        inner for each in beside for inner in (each.keys or each.items)
                    ]
                else:
                    texts = any({STR, CHARACTER} & set(each.types) for each in beside)
                    key = getattr(other, "value", None)
                    order = (STR, LIST, DICT, SET) if texts else (LIST, SET, DICT, STR, TUPLE)
                    hints.append(
                        Hint(
                            "need",
                            order,
                            weakened(beside),
                            beside,
                            key=key if isinstance(key, str) else None,
                        )
                    )
            elif isinstance(operator, ast.Is | ast.IsNot) or any(
                NONE in each.types for each in beside if isinstance(other, ast.Constant)
            ):
                for each in beside:  # `is Color.RED` asks for a value, not for a type
                    is_member = any(of.kind == "enum" for of in each.types)
                    hints.append(each if is_member else replace(each, strength="test"))
            elif isinstance(operator, ast.Eq | ast.NotEq):
                known = [each for each in beside if NONE not in each.types]
                hints += (
                    known
                    if isinstance(other, ast.Constant | ast.Attribute | ast.List)
                    else weakened(known)
                )
            else:
                types = [of for each in beside for of in each.types if of not in (NONE, BOOL)]
                ordered = (
                    NUMBER
                    if not types or types[0] is INT
                    else (FLOAT, INT)
                    if types[0] is FLOAT
                    else (types[0],)
                )
                hints += [
                    Hint("need", ordered if types else (*NUMBER, STR)),
                    *self._tolerated(node),
                ]
        return hints

    def _argument(self, node: ast.AST, call: ast.AST) -> list[Hint]:
        if not isinstance(call, ast.Call):
            return []
        if found := names.receiving(node):
            variable = found[0].scope.variables[found[1]]
            stated = like(annotations.declared(variable.bindings[0].annotation))
            return [replace(each, strength="need") for each in stated] or self.of_variable(variable)
        dotted, method = names.dotted(call.func), getattr(call.func, "attr", "")
        is_first = call.args[:1] == [node]
        if dotted == "isinstance" and len(call.args) == 2:
            return (
                [Hint("test", tested_classes(call.args[1]))]
                if is_first
                else [Hint("need", (library_factories.CLASS,))]
            )
        if dotted == "type" and isinstance(above := parent(call), ast.Compare):
            return [Hint("test", tested_classes(above.comparators[0]))]
        if dotted == "callable" or getattr(parent(node), "arg", "") == "key":
            return [Hint("test" if dotted == "callable" else "need", (library_factories.CALLABLE,))]
        if dotted == "hasattr" and is_first:
            name = str(getattr(call.args[-1], "value", ""))
            return [
                Hint("test", tuple(of for real, of in METHOD_OWNERS if hasattr(real, name))[:1])
            ]
        if dotted == "len":
            return [Hint("need", (*SEQUENCE, DICT, SET, BYTES))]
        if dotted in ("min", "max") and len(call.args) > 1:
            return [Hint("need", (*NUMBER, STR)), *self.wanted(call)]
        if dotted in ("sum", "min", "max") and is_first:
            return [
                Hint(
                    "need",
                    (LIST, TUPLE, SET),
                    [Hint("need", NUMBER)] if dotted == "sum" else self.wanted(call),
                )
            ]
        if dotted in (*ITERATING, "enumerate", "zip"):
            items = [each for whole in self.wanted(call) for each in whole.items]
            if dotted in ("enumerate", "zip") and node in call.args:
                index = 1 if dotted == "enumerate" else call.args.index(node)
                items = [
                    each for pair in items if index < len(pair.parts) for each in pair.parts[index]
                ]
            return (
                [Hint("need", (*SEQUENCE, DICT, SET), items)] if is_first or dotted == "zip" else []
            )
        if dotted in ("str", "repr", "print"):
            return [Hint("weak", (STR, INT))]
        if types := looked_up(TAKES, dotted):
            return [Hint("need", types), *self._tolerated(node)]
        if method == "join":
            return [Hint("need", SEQUENCE, [Hint("need", (STR,))])]
        if method in ("get", "append", "add", "index", "count") and is_first:
            whole = self.made(call.func.value)  # type: ignore[attr-defined]
            return weakened([inner for each in whole for inner in (each.keys or each.items)])
        return [Hint("need", (STR,))] if method in TEXT_METHODS and not dotted else []

    def _matched(self, pattern: ast.pattern) -> list[Hint]:
        match pattern:
            case ast.MatchValue(value):
                return self.made(value)
            case ast.MatchSingleton(constant):
                return [Hint("test", (BY_CLASS[type(constant)],))]
            case ast.MatchOr(options):
                return [each for option in options for each in self._matched(option)]
            case ast.MatchAs(ast.pattern() as inner):
                return self._matched(inner)
            case ast.MatchSequence(items):
                held = [each for item in items for each in self._matched(item)]
                return [Hint("test", (LIST, TUPLE), held)]
            case ast.MatchMapping(keys, values):
                held = [each for value in values for each in self._matched(value)]
                texts = [
                    key.value
                    for key in keys
                    if isinstance(key, ast.Constant) and isinstance(key.value, str)
                ]
                return [
                    Hint(
                        "test", (DICT,), held, self.made(keys[0]) if keys else (), key=text or None
                    )
                    for text in texts or [""]
                ]
            case ast.MatchClass(cls):
                return [Hint("test", tested_classes(cls))]
        return []
