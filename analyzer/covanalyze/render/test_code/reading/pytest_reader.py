"""The calls and expectations in a pytest file that covanalyze wrote."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from covanalyze.render.test_code.reading.expectations import (
    RAISES,
    RETURNS,
    CheckedCall,
    Reading,
    substituted,
    tokens,
)

_SINGLY_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'((?:\\.|[^'\\])*)'""")
_NEW_MOCK = re.compile(r"mock\.(?:create_autospec|\w*Mock)\(")
_PATCH = re.compile(
    r'mock\.patch(?:\.object)?\((?:\w+, )?"(?:[\w.]+\.)?(\w+)", (\w+|mock\.\w+\(\))[,)]'
)
# What checks call in order to look at a value.
_LOOKING = re.compile(r"len|callable|getattr|list|math\.isnan|json\.loads|\w+\.copy")
_PRINTED = ("capsys.readouterr().out", "output.getvalue()")


def read(text: str) -> list[CheckedCall]:
    """Raises `SyntaxError` or `ValueError` for what is no Python."""
    tree = _InOneOrder().visit(ast.parse(text.replace("datetime.timezone.utc", "datetime.UTC")))
    functions = {each.name: each for each in tree.body if isinstance(each, ast.FunctionDef)}
    lines = re.split(r"\r\n?|\n", text)
    return [
        call
        for name, function in functions.items()
        if name.startswith("test")
        for values in _parameter_sets(function)
        for call in _Test(function, values, functions, _origins(tree.body), lines).calls()
    ]


class _InOneOrder(ast.NodeTransformer):
    """Two sets, or lists of keyword arguments, that differ only in their order are equal."""

    def visit_Set(self, node: ast.Set) -> ast.AST:
        self.generic_visit(node)
        node.elts.sort(key=ast.unparse)
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        self.generic_visit(node)
        for each in getattr(node.test, "comparators", ()):
            _sort_entries(each)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if getattr(node.func, "attr", "").startswith("assert_"):
            _sort_entries(node)
        elif ast.unparse(node.func) == "pytest.param":
            _sort_entries(node.args[-1])
        return node


def _sort_entries(expected: ast.AST) -> None:
    """Only in an expected value: the order of an input's entries may matter to the code."""
    for node in reversed([*ast.walk(expected)]):
        if isinstance(node, ast.Dict) and all(node.keys):
            entries = sorted(zip(node.keys, node.values, strict=True), key=lambda it: _text(it[0]))
            node.keys, node.values = [key for key, _ in entries], [value for _, value in entries]
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("_with", "mock.call")):
            node.keywords.sort(key=lambda each: each.arg or "")


def _text(node: ast.AST | None) -> str:
    """On one line, and with the double quotes that the file has."""

    def requoted(found: re.Match[str]) -> str:
        return found[0] if found[1] is None or '"' in found[1] else f'"{found[1]}"'

    return _SINGLY_QUOTED.sub(requoted, ast.unparse(node)) if node else ""


def _origins(statements: Sequence[ast.stmt]) -> dict[str, str]:
    """The module that each name is imported from."""
    blocks = (each.body if isinstance(each, ast.With) else [each] for each in statements)
    return {
        alias.asname or alias.name: each.module or ""
        for block in blocks
        for each in block
        if isinstance(each, ast.ImportFrom)
        for alias in each.names
    }


def _parameter_sets(function: ast.FunctionDef) -> Iterator[dict[str, str]]:
    for each in function.decorator_list:
        match each:
            case ast.Call(ast.Attribute(attr="parametrize"), [_, ast.List(rows)]):
                names = [argument.arg for argument in function.args.args]
                for row in rows:
                    yield dict(zip(names, map(_text, getattr(row, "args", ())), strict=False))
                return
    yield {}


class _Test:
    def __init__(
        self,
        function: ast.FunctionDef,
        values: Mapping[str, str],
        functions: Mapping[str, ast.FunctionDef],
        origins: Mapping[str, str],
        lines: Sequence[str],
    ) -> None:
        self._function, self._functions, self._lines = function, functions, lines
        self._origins = {**origins, **_origins(function.body)}
        self._reading = Reading(function.name)
        self._has_asserted = False
        self._fixtures: set[str] = set()
        self._constructed: dict[str, str] = {}
        # A patch's mock is known by the name that it replaces, be it a fixture or a variable.
        self._patches = {
            found[2]: found[1]
            for node in ast.walk(function)
            if isinstance(node, ast.Call) and (found := _PATCH.match(_text(node)))
            if any(_NEW_MOCK.match(it) for it in self._assigned(found[2]))
        }
        self._names = {**values, **self._patches, "UTC": "datetime.UTC"}

    def _assigned(self, name: str) -> Iterator[str]:
        for node in ast.walk(self._function):
            if isinstance(node, ast.Assign) and _text(node.targets[0]) == name:
                yield _text(node.value)

    def _of(self, node: ast.AST | None) -> str:
        return substituted(_text(node), self._names)

    def calls(self) -> Iterator[CheckedCall]:
        for each in self._function.decorator_list:
            if not _text(each).startswith("pytest."):
                self._reading.arrange(_text(each))
        self._use_fixtures(self._function)
        self._block(self._function.body, RETURNS)
        return self._reading.calls()

    def _use_fixtures(self, function: ast.FunctionDef) -> None:
        for name in sorted(each.arg for each in function.args.args):
            fixture = self._functions.get(name)
            if fixture is None or name in self._fixtures or name in self._names:
                continue
            self._fixtures.add(name)
            self._use_fixtures(fixture)
            first = fixture.body[0]
            if isinstance(first, ast.With):
                target = re.search(r'(\w+)"', _text(first.items[0]))
                self._names[name] = target[1] if target else name
            else:
                self._declare(name, self._of(getattr(first, "value", None)), can_be_inlined=False)

    def _declare(self, name: str, value: str, can_be_inlined: bool = True) -> None:
        self._constructed[name] = value
        self._reading.declare(name, value, can_be_inlined and not _NEW_MOCK.match(value))

    def _act(self, call: ast.expr, outcome: str | None) -> None:
        text = self._of(call)
        names = tokens(substituted(text, self._constructed))
        origin = next((self._origins[it] for it in names if it in self._origins), "")
        self._reading.act(text, outcome, origin)
        self._has_asserted = False

    def _block(self, statements: Sequence[ast.stmt], outcome: str | None) -> None:
        """`outcome` is that of a call which is made here."""
        for each in statements:
            match each:
                case ast.Expr(ast.Constant()) | ast.Import() | ast.ImportFrom():
                    pass
                case ast.Try():
                    self._block(each.body, outcome)
                case ast.With():
                    self._with(each, outcome)
                case ast.Assert(test):
                    self._assertion(test, not self._lines[each.lineno - 2].strip())
                case ast.Assign([ast.Name("result" | "_")], value):
                    self._act(value, outcome)
                case ast.Assign([ast.Name(name)], value):
                    self._assignment(name, value)
                case ast.Expr(ast.Call() as call):
                    self._call(call, outcome)
                case _:
                    self._reading.arrange(self._of(each))

    def _assignment(self, name: str, value: ast.expr) -> None:
        if name not in self._patches:
            self._declare(name, self._of(value))
            return
        for each in getattr(value, "keywords", ()):
            if each.arg != "instance":
                self._reading.arrange(f"{self._patches[name]}.{each.arg} = {self._of(each.value)}")

    def _with(self, statement: ast.With, outcome: str | None) -> None:
        message = None
        for item in (each.context_expr for each in statement.items):
            match item:
                case ast.Call(ast.Attribute(ast.Name("pytest"), "raises"), [error], keywords):
                    outcome = RAISES + self._of(error)
                    message = next((getattr(it.value, "value", None) for it in keywords), None)
                case ast.Call(ast.Attribute(ast.Name("contextlib"), kind)):
                    outcome = None if kind == "suppress" else outcome
                case _:
                    self._patch(item)
        self._block(statement.body, outcome)
        if isinstance(message, str) and self._reading.has_acted:
            plain = re.sub(r"\\(.)", r"\1", message.removeprefix("^").removesuffix("$"))
            self._reading.check("str(raised.value)", _text(ast.Constant(plain)))

    def _patch(self, patch: ast.expr) -> None:
        """That a name is a mock says nothing of the inputs. What the mock gives does."""
        found = _PATCH.match(_text(patch))
        if not (found and found[2] in self._patches):
            self._reading.arrange(self._of(patch))

    def _call(self, call: ast.Call, outcome: str | None) -> None:
        method = getattr(call.func, "attr", "")
        owner = self._of(getattr(call.func, "value", None))
        if method.startswith("assert_") and self._reading.has_acted:
            made = [] if method == "assert_not_called" else [call]
            self._check_calls(owner, made)
        elif owner == "patches":
            self._patch(call.args[0])
        elif owner == "monkeypatch":
            self._reading.arrange(self._of(call))
        elif getattr(call.func, "id", "") in ("take", "stay") and self._origins == {}:
            # A step of a model's test: the adapter, the event and its data, then what is expected.
            sent = ", ".join(map(self._of, call.args[1:3]))
            ending = ", ".join(map(self._of, [*call.args[3:], *call.keywords]))
            self._reading.act(f"send({sent})", ending)
        else:
            self._act(call, outcome)

    def _check_calls(self, mock: str, calls: Sequence[ast.expr]) -> None:
        listed = (
            ", ".join(map(self._of, [*each.args, *each.keywords]))
            for each in calls
            if isinstance(each, ast.Call)
        )
        self._reading.check(f"{mock}()", f"[{', '.join(f'({each})' for each in listed)}]")

    def _assertion(self, test: ast.expr, starts_paragraph: bool) -> None:
        match test:
            case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
                subject, value = left, self._of(right)
            case ast.Compare(left, [ast.IsNot()], [right]):
                subject, value = left, f"not {self._of(right)}"
            case ast.Call(ast.Name("isinstance"), [subject, cls]):
                value = f"{self._of(cls)}(…)"
            case _:
                subject, value = test, "True"
        text, reading = self._of(subject), self._reading
        calls = (each for each in ast.walk(subject) if isinstance(each, ast.Call))
        may_act = text not in _PRINTED and not all(
            _LOOKING.fullmatch(_text(it.func)) for it in calls
        )
        # In a test of several steps, each paragraph starts with a step: maybe reading a property.
        if not reading.has_acted or may_act or (starts_paragraph and self._has_asserted):
            self._act(subject, value)
        elif made := re.fullmatch(r"(.*)\.call_args_list(\[\d+:\])?", text):
            self._check_calls(made[1], getattr(getattr(test, "comparators", [test])[0], "elts", ()))
        elif text != "raised.type":
            reading.check("stdout" if text in _PRINTED else text, value)
        self._has_asserted = True
