"""The text of a JUnit 5 class: its imports, its shared set-up, its tests and their helpers."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from covanalyze.languages.java.emit.fixtures import Fixture
from covanalyze.languages.java.emit.mocks import Maker
from covanalyze.languages.java.emit.scripts import JavaScript
from covanalyze.languages.java.emit.throwing import Throws
from covanalyze.languages.java.emit.type_names import Initialized
from covanalyze.languages.java.syntax.literals import to_units, write_text
from covanalyze.render.common.phrases import shorten
from covanalyze.render.common.templating import messages
from covanalyze.render.test_code.junit_wrapping import WIDTH, wrapped

JUPITER = "org.junit.jupiter"
INDENT = " " * 4
_UNCHECKED = '@SuppressWarnings({"rawtypes", "unchecked"})'


@dataclass(frozen=True)
class Comment:
    text: str


@dataclass(frozen=True)
class Try:
    """`ending` is a `catch` or `finally` clause, with its body."""

    body: Sequence["Statement"]
    resources: Sequence[str] = ()
    ending: tuple[str, Sequence["Statement"]] | None = None


# An empty text is a blank line.
Statement = str | Comment | Try


def literal(text: str) -> str:
    return write_text(to_units(text))


def comment(text: str, indent: str = INDENT, hanging: str = "") -> list[str]:
    """The compiler reads Unicode escapes even in comments."""
    safe, start = shorten(text, 300).replace("\\u", "\\ u"), f"{indent}// {hanging}"
    return textwrap.wrap(
        safe,
        WIDTH,
        initial_indent=start,
        subsequent_indent=start + hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )


def paragraphs(*groups: Sequence[Statement]) -> list[Statement]:
    """With a blank line between those that are not empty."""
    return [each for group in groups if group for each in ("", *group)][1:]


def _laid_out(statements: Iterable[Statement], indent: str) -> Iterator[str]:
    for each in statements:
        if isinstance(each, str):
            yield from wrapped(each, indent)
        elif isinstance(each, Comment):
            yield from comment(each.text, indent)
        else:
            yield from _opening(each.resources, indent)
            yield from _laid_out(each.body, indent + INDENT)
            if each.ending:
                yield f"{indent}}} {each.ending[0]} {{"
                yield from _laid_out(each.ending[1], indent + INDENT)
            yield f"{indent}}}"


def _opening(resources: Sequence[str], indent: str) -> Iterator[str]:
    if not resources:
        yield f"{indent}try {{"
    for at, each in enumerate(resources):
        tail = ";" if at + 1 < len(resources) else ") {"
        first, *rest = wrapped(each, indent + INDENT * 2, tail=tail)
        yield from [first if at else f"{indent}try ({first.lstrip()}", *rest]


class JUnitClass:
    """`scripts` are all that it may come to use, and `source` is that of the class under test."""

    def __init__(self, source: str, scripts: Sequence[JavaScript], lang: str) -> None:
        self.say = messages("junit", lang)
        written = [(it.call, *it.prelude, *it.contexts, *it.arrange, *it.checks) for it in scripts]
        # All the text in which one of the project's classes may be named.
        self._code = "\n".join([source, *(line for lines in written for line in lines)])
        self._hidden = {name for each in scripts for name in each.hidden}
        self.imports: set[str] = set()
        self._members: list[str] = []
        self._helpers: set[str] = set()
        self._initialized: set[Initialized] = set()
        self._fixture: Fixture | None = None
        self._maker: Maker | None = None

    def name_of(self, qualified: str) -> str:
        """The class by its simple name, unless the project may have a class of that name."""
        simple = qualified.rpartition(".")[2]
        used = rf"(?<![\w@]){simple}\b(?=[.<\[(]|\s+\w+\s*[=;,)(]|\s*\{{)"
        if re.search(used, self._code):
            return qualified
        self.imports.add(f"import {qualified};")
        return simple

    def annotation(self, name: str) -> str:
        return f"@{self.name_of(f'{JUPITER}.api.{name}')}"

    def assertion(self, name: str) -> str:
        self.imports.add(f"import static {JUPITER}.api.Assertions.{name};")
        return name

    def add(self, lines: Iterable[str]) -> None:
        """A member, already indented."""
        self._members.append("\n".join(lines))

    def method(
        self, annotations: Sequence[str], head: str, body: Sequence[Statement], throws: Throws = ""
    ) -> list[str]:
        clause = f" throws {self._of_java_lang(throws)}" if throws else ""
        return [
            *(INDENT + each for each in annotations),
            *wrapped(head, INDENT, tail=f"{clause} {{"),
            *_laid_out(body, INDENT * 2),
            f"{INDENT}}}",
        ]

    def _of_java_lang(self, name: str) -> str:
        return f"java.lang.{name}" if name in self._hidden else name

    def add_test(
        self,
        name: str,
        title: str,
        body: Sequence[Statement],
        script: JavaScript | None,
        skipped: str | None,
    ) -> None:
        """`script` is the one that the body's statements are from."""
        head = [self.annotation("Test"), f"{self.annotation('DisplayName')}({literal(title)})"]
        throws: Throws = script.throws if script else ""
        if skipped:
            reason = literal(self._translated(skipped))
            head.append(f"{self.annotation('Disabled')}({reason})")
        if script:
            self.imports.update(script.imports)
            self._helpers.update(script.helpers)
            head += [_UNCHECKED] * script.has_raw_type
            if not skipped:
                self._share(script)
            elif script.initialized:  # which might do harm, and so is not for the other tests
                body, throws = (
                    [*self._initializing(script.initialized), *body],
                    throws or "Exception",
                )
        self.add(self.method(head, f"void {name}()", body, throws))

    def _translated(self, reason: str) -> str:
        """The front end gives its reasons in English."""
        for key, english in messages("junit", "en").entries.items():
            pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", re.escape(english))
            if key.startswith("skip_") and (found := re.fullmatch(pattern, reason)):
                return self.say(key, **found.groupdict())
        return self.say("disabled", reason=reason)

    def _share(self, script: JavaScript) -> None:
        """A class's fixtures differ only in whether they have the receiver."""
        self._initialized |= script.initialized
        self._maker = self._maker or script.maker
        if script.fixture and not (self._fixture and self._fixture.receiver):
            self._fixture = script.fixture

    def _initializing(self, classes: Iterable[Initialized]) -> list[Statement]:
        statements = dict.fromkeys(each.statement for each in sorted(classes))
        return [Comment(self.say("initialize")), *statements]

    def _fields(self, fixture: Fixture) -> Iterator[list[str]]:
        mock = f"@{self.name_of('org.mockito.Mock')}"
        marks = {True: f'@SuppressWarnings("rawtypes") {mock}', False: mock}
        yield [f"{INDENT}{marks[it in fixture.raw]} private {it};" for it in fixture.mocks]
        if fixture.receiver:
            injected = "" if fixture.set_up else f"@{self.name_of('org.mockito.InjectMocks')} "
            yield [f"{INDENT}{injected}private {fixture.receiver};"]
        if fixture.opener == "openMocks":
            yield [f"{INDENT}private {self._of_java_lang('AutoCloseable')} {_opened(fixture)};"]

    def _life_cycle(self, fixture: Fixture) -> Iterator[list[str]]:
        body: list[Statement] = [*fixture.set_up]
        warnings = ["unchecked"] * bool(fixture.raw and fixture.set_up)
        if fixture.opener != "extension":
            call = f"{self.name_of('org.mockito.MockitoAnnotations')}.{fixture.opener}(this);"
            if fixture.opener == "openMocks":
                body.insert(0, f"{_opened(fixture)} = {call}")
            else:
                body[:0] = [Comment(self.say("init_mocks")), call]
                warnings.append("deprecation")
        if body:
            listed = ", ".join(map(literal, warnings))
            head = [f"@SuppressWarnings({f'{{{listed}}}' if warnings[1:] else listed})"]
            head = [self.annotation("BeforeEach"), *head * bool(warnings)]
            yield self.method(head, "void setUp()", body, fixture.throws)
        if fixture.opener == "openMocks":
            closing = [f"{_opened(fixture)}.close();"]
            yield self.method(
                [self.annotation("AfterEach")], "void tearDown()", closing, "Exception"
            )

    def _set_up(self) -> Iterator[list[str]]:
        fixture = self._fixture
        if fixture:
            self.imports.update(fixture.imports)
            self._helpers.update(fixture.helpers)
            self._initialized |= fixture.initialized
            yield from self._fields(fixture)
        if self._initialized:
            head, body = [self.annotation("BeforeAll")], self._initializing(self._initialized)
            yield self.method(head, "static void initializeClasses()", body, "Exception")
        if fixture:
            yield from self._life_cycle(fixture)
        if maker := self._maker:
            yield self.method([_UNCHECKED] * maker.has_raw_type, maker.head, [maker.body])

    def _extension(self) -> list[str]:
        if not (self._fixture and self._fixture.opener == "extension"):
            return []
        extension, settings, strictness = (
            self.name_of(f"org.mockito.{each}")
            for each in (
                "junit.jupiter.MockitoExtension",
                "junit.jupiter.MockitoSettings",
                "quality.Strictness",
            )
        )
        return [
            *comment(self.say("lenient"), ""),
            f"{self.annotation('extension.ExtendWith')}({extension}.class)",
            f"@{settings}(strictness = {strictness}.LENIENT)",
        ]

    def _helper(self, text: str) -> str:
        worded = re.sub(r"// \{(\w+)\}", lambda key: f"// {self.say(key[1])}", text)
        return textwrap.indent(worded, INDENT)

    def text(self, heading: Sequence[str], package: str, name: str) -> str:
        members = [*map("\n".join, self._set_up()), *self._members]
        members += map(self._helper, sorted(self._helpers, key=_first_member))
        code = "\n".join([*self._extension(), f"class {name} {{", "\n\n".join(members), "}"])
        words = {*re.findall(r"[\w$]+", code), "*"}
        imports = sorted(
            each
            for each in self.imports
            if each.removesuffix(";").rpartition(".")[2].strip() in words or " module " in each
        )
        statics = [each for each in imports if each.startswith("import static ")]
        parts = [
            "\n".join(line for each in heading for line in comment(each, "")),
            f"package {package};" if package else "",
            "\n".join(statics),
            "\n".join(each for each in imports if each not in statics),
            code,
        ]
        return "\n\n".join(filter(None, parts)) + "\n"


def _opened(fixture: Fixture) -> str:
    """The name of the field that holds what `openMocks` gives."""
    taken = {each.rpartition(" ")[2] for each in (*fixture.mocks, fixture.receiver or "")}
    return "mocks" if "mocks" not in taken else "mocks$"


def _first_member(helper: str) -> str:
    """Helpers stand in an order of their own, whichever test was the first to need them."""
    return re.sub(r"(?m)^//.*\n", "", helper)
