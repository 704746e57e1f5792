"""The calls and expectations in a JUnit class that covanalyze wrote."""

import re
from collections.abc import Iterator, Mapping, Sequence

from covanalyze.languages.java.syntax.tree import Syntax, SyntaxTree
from covanalyze.render.test_code.reading.expectations import (
    RAISES,
    RETURNS,
    CheckedCall,
    Reading,
    substituted,
    tokens,
)

_LITERAL_OR_GAP = re.compile(
    r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<=\()\s+|\s+(?=[.)])|(\s+)"""
)
_ESCAPE = re.compile(r"\\\\|\\u((?!00[0-9]|[dD][89a-fA-F])[0-9a-fA-F]{4})")
_WITH_A_VALUE = ("assertEquals", "assertSame", "assertArrayEquals")
_IMPLIED = {
    "assertTrue": "true",
    "assertFalse": "false",
    "assertNull": "null",
    "assertNotNull": "not null",
}
_STUBBING = re.compile(r"(\w+\.)?when\(|do[A-Z]\w+\(.*\)\.when\(|lenient\(\)")


def read(text: str) -> list[CheckedCall]:
    """Raises `ValueError` for what is no Java."""
    tree = SyntaxTree(text)
    if any(True for _ in tree.error_offsets()):
        raise ValueError("not Java")
    package = re.search(r"^package ([\w.$]+);", text, re.MULTILINE)
    return [
        call
        for cls in tree.root.descendants("class_declaration")
        for call in _Class(cls, package[1] if package else "", text.encode()).calls()
    ]


def _text(node: Syntax | None) -> str:
    """On one line, and the same whether or not the file's encoding needed escapes."""
    flat = _LITERAL_OR_GAP.sub(
        lambda it: " " if it[1] else it[0].strip(), node.text if node else ""
    )
    return _ESCAPE.sub(lambda it: chr(int(it[1], 16)) if it[1] else it[0], flat)


def _parts(node: Syntax | None) -> list[Syntax]:
    return node.children if node else []


def _arguments(call: Syntax | None) -> list[Syntax]:
    return _parts(call.get("arguments")) if call else []


def _of_lambda(node: Syntax) -> Syntax:
    """The expression that it evaluates."""
    body = node.get("body") or node
    if body.kind == "block" and _parts(body):
        statement = _parts(body)[0]
        declarator = statement.get("declarator")
        return (declarator.get("value") if declarator else _parts(statement)[0]) or body
    return body


class _Class:
    def __init__(self, node: Syntax, package: str, data: bytes) -> None:
        self.package, self.data = package, data
        self._members = _parts(node.get("body"))
        self._methods = {
            _text(each.get("name")): each
            for each in self._members
            if each.kind == "method_declaration"
        }

    def calls(self) -> Iterator[CheckedCall]:
        for name, method in self._methods.items():
            if method.modifiers & {"@Test", "@ParameterizedTest"}:
                for values in self._parameter_sets(method):
                    yield from _Test(self, name, values).calls(method)

    def _parameter_sets(self, method: Syntax) -> Iterator[dict[str, str]]:
        names = [_text(each.get("name")) for each in _parts(method.get("parameters"))]
        source = re.search(r'MethodSource\("([^"]+)"', method.text)
        if not names:
            yield {}
        elif source and (table := self._methods.get(source[1])):
            rows = next(iter(table.descendants("array_initializer")), None)
            for row in _parts(rows):
                yield dict(zip(names, map(_text, _arguments(row)), strict=False))

    def shared_set_up(self, test: Syntax) -> list[str]:
        """The fields, and the statements that run before each test, which concern this one."""
        fields = {
            _text(declarator.get("name")): _text(each)
            for each in self._members
            if each.kind == "field_declaration" and (declarator := each.get("declarator"))
        }
        used = fields.keys() & tokens(_text(test.get("body")))
        before = (each for each in self._methods.values() if "@BeforeEach" in each.modifiers)
        statements = (_text(it) for each in before for it in _parts(each.get("body")))
        own = [each for each in statements if tokens(each)[:1] in [[it] for it in used]]
        return [*(fields[name] for name in sorted(used) if "Mock" not in fields[name]), *own]


class _Test:
    def __init__(self, cls: _Class, name: str, values: Mapping[str, str]) -> None:
        self._class, self._values, self._reading = cls, values, Reading(name)
        # For each method of a mock, the calls that are verified since the latest act.
        self._verified: dict[str, list[str]] = {}

    def calls(self, method: Syntax) -> Iterator[CheckedCall]:
        for each in self._class.shared_set_up(method):
            self._reading.arrange(each)
        self._block(_parts(method.get("body")), RETURNS)
        self._check_calls()
        return self._reading.calls()

    def _of(self, node: Syntax | None) -> str:
        return substituted(_text(node), self._values)

    def _act(self, call: Syntax, outcome: str | None) -> None:
        self._check_calls()
        self._reading.act(self._of(call), outcome, self._class.package)

    def _block(self, statements: Sequence[Syntax], outcome: str | None) -> None:
        for each in statements:
            declarator = each.get("declarator")
            if each.kind.startswith("try_"):
                for resource in _parts(each.get("resources")):
                    self._reading.arrange(self._of(resource))
                is_caught = any(it.kind == "catch_clause" for it in each.children)
                self._block(_parts(each.get("body")), None if is_caught else outcome)
            elif declarator and (value := declarator.get("value")):
                self._declaration(_text(declarator.get("name")), value, outcome)
            elif each.kind == "expression_statement":
                self._expression(_parts(each)[0], outcome)
            else:
                self._reading.arrange(self._of(each))

    def _declaration(self, name: str, value: Syntax, outcome: str | None) -> None:
        text = self._of(value)
        if _text(value.get("name")) == "assertThrows":
            self._expression(value, outcome)
        elif name in ("result", "ignored"):
            self._act(value, outcome)
        elif "ArgumentCaptor.forClass(" not in text:
            self._reading.declare(name, text, can_be_inlined=not text.startswith("mock("))

    def _expression(self, node: Syntax, outcome: str | None) -> None:
        text, name, arguments = self._of(node), _text(node.get("name")), _arguments(node)
        if name == "assertThrows":
            error = self._of(arguments[0]).removesuffix(".class")
            self._act(_of_lambda(arguments[1]), RAISES + error)
        elif name == "assertDoesNotThrow":
            self._act(_of_lambda(arguments[0]), RETURNS)
        elif name in _WITH_A_VALUE:
            self._assertion(node, arguments[1], self._of(arguments[0]))
        elif name in _IMPLIED:
            self._assertion(node, arguments[0], _IMPLIED[name])
        elif self._reading.has_acted and self._verification(node):
            pass
        elif node.kind == "assignment_expression" or _STUBBING.match(text):
            self._reading.arrange(text)
        else:
            self._act(node, outcome)

    def _assertion(self, statement: Syntax, subject: Syntax, value: str) -> None:
        text, reading = self._of(subject), self._reading
        may_act = "(" in text and not {"result", "error"} & {*tokens(text)}
        before = self._class.data[max(statement.start - 200, 0) : statement.start]
        starts_paragraph = re.search(rb"\n\s*\n\s*$", before)
        if not reading.has_acted or (may_act and starts_paragraph and reading.has_checked):
            self._act(subject, value)
        else:
            reading.check(text, value, may_act)

    def _verification(self, node: Syntax) -> bool:
        """Takes note of it, if that is what the expression is."""
        name, owner = _text(node.get("name")), node.get("object")
        if re.fullmatch("verifyNo(More)?Interactions", name):
            self._reading.check(f"{self._of(_arguments(node)[0])}.*()", "[]")
            return True
        if name == "verify" and owner:  # a static method
            action, *mode = _arguments(node)
            call = _of_lambda(action)
            mock = self._of(call.get("object"))
        elif owner and _text(owner.get("name")) == "verify":
            target, *mode = _arguments(owner)
            call, mock = node, self._of(target)
        else:
            return False
        times = ", ".join(map(self._of, mode))
        passed = re.sub(r"[\w$]+\.capture\(\)", "…", ", ".join(map(self._of, _arguments(call))))
        made = self._verified.setdefault(f"{mock}.{_text(call.get('name'))}()", [])
        if count := re.fullmatch(r"times\((\d)\)|never\(\)|", times):
            made += [f"({passed})"] * int(count[1] or not times)
        else:
            made.append(f"({passed}) {times}")
        return True

    def _check_calls(self) -> None:
        for subject, made in self._verified.items():  # Mockito verifies them in any order
            self._reading.check(subject, f"[{', '.join(sorted(made))}]")
        self._verified = {}
