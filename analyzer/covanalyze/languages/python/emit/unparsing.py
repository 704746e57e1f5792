"""Values as Python expressions."""

import ast
import keyword
import math
import re
from collections.abc import Sequence

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.python import library
from covanalyze.languages.python.emit import set_up
from covanalyze.languages.python.inputs import factories, library_factories, measured_factories
from covanalyze.languages.python.inputs.receivers import Prepared
from covanalyze.languages.python.program import data_classes, names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.outside_classes import OutsideClass
from covanalyze.languages.python.program.types import FUNCTION, ITERATOR
from covanalyze.languages.python.semantics import outside_bases, overriding
from covanalyze.languages.python.source.project import Module
from covanalyze.languages.python.syntax.scopes import bound_name
from covanalyze.symbolic.values import Value

# `int` refuses to read more decimal digits than a limit that can be set as low as 640.
_MOST_DECIMAL_BITS = 2_000
_MEASURED_CLASS = re.compile(r"\b(?:datetime|decimal|zoneinfo)\.\w+")


def quoted(text: str | bytes) -> str:
    written = repr(text)
    if isinstance(text, str) and "\u3000" in text:
        # Between two words the full-width space is plain to see, and Japanese names have one.
        written = re.sub(r"(?<=[^\x00-\x7f])\\u3000(?=[^\\ '\"])", "\u3000", written)
    start = written.index(written[-1])
    inner = written[start + 1 : -1]
    return written if '"' in inner else f'{written[:start]}"{inner}"'


def _number(value: int | float) -> str:
    if isinstance(value, float):
        return repr(value) if math.isfinite(value) else f'float("{value}")'
    if value.bit_length() > 64:
        for base, exponent in (
            (10, round(math.log10(abs(value)))),
            (2, value.bit_length() - 1),
            (2, value.bit_length()),
        ):
            rest = value - (-1 if value < 0 else 1) * base**exponent
            if abs(rest) < 10:
                power = f"-({base}**{exponent})" if value < 0 else f"{base}**{exponent}"
                return f"{power} {'-' if rest < 0 else '+'} {abs(rest)}" if rest else power
    return hex(value) if value.bit_length() > _MOST_DECIMAL_BITS else str(value)


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def variable_like(name: str, is_instance: bool = False) -> str:
    """`HTTPClient` gives `http_client_class`, or for one of its instances `http_client`."""
    words = snake_case(re.sub(r"(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", "_", name)).replace(".", "_")
    is_class = not is_instance and re.match(r"_*[A-Z].*[a-z]", name)
    return words.strip("_") + "_class" * bool(is_class)


def visible_fields(datum: Datum) -> list[tuple[str, Datum]]:
    return [(name, held) for name, held in datum.fields if not name.startswith("$")]


class Unparser:
    """Names are written as the source's own module would. A test's unparser imports them."""

    def __init__(self, home: Module | None = None) -> None:
        self.home = home

    def user_class(self, cls: UserClass) -> str:
        return cls.name

    def library_name(self, dotted: str) -> str:
        """`Decimal` for `decimal.Decimal`, if that is what the module calls it."""
        for alias in self.home.scope.all(ast.alias) if self.home and "." in dotted else ():
            found = names.imported(alias) if alias.name != "*" else None
            known = library.dotted_name(found) if isinstance(found, Value) else None
            if known and f"{dotted}.".startswith(f"{known}."):
                return f"{bound_name(alias)}{dotted.removeprefix(known)}"
        return dotted

    def outside_class(self, cls: OutsideClass) -> str:
        return cls.name

    def function(self, function: Def) -> str:
        return function.name

    def mock(self, path: str, of: Type) -> str:
        return f"Mock(spec={of.cls.name})" if of.cls else "Mock()"

    def input(self, path: str) -> str:
        """The object that the row has at this path."""
        return path

    def anything(self) -> str:
        return "ANY"

    def type_name(self, of: Type) -> str:
        if isinstance(of.cls, OutsideClass):
            return self.outside_class(of.cls)
        return (
            self.user_class(of.cls) if isinstance(of.cls, UserClass) else self.library_name(of.name)
        )

    def arguments(
        self,
        parameters: Sequence[Parameter],
        data: Sequence[Datum],
        texts: Sequence[str],
        positional_only: int = 0,
        by_keyword: bool = False,
    ) -> list[str]:
        """`texts` are the data unparsed. For an argument left out, that is its default's text."""
        rows = list(zip(parameters, data, texts, strict=True))
        must_be_placed = [
            index
            for index, (each, datum, _) in enumerate(rows)
            if datum.type.kind != "default"
            and (index < positional_only or (each.role == "star" and datum.items))
        ]
        found = []
        for index, (each, datum, text) in enumerate(rows):
            placed = index <= max(must_be_placed, default=-1)
            if each.role in ("star", "double_star"):
                found += [("*" if each.role == "star" else "**") + text] if datum.items else []
            elif datum.type.kind == "default" and not placed:
                by_keyword = True
            else:
                named = each.role == "keyword" or (by_keyword and not placed)
                found.append(f"{each.name}={text}" if named else text)
        return found

    def measured(self, source: str) -> str:
        """The source of a decimal or a time, which may name several classes."""
        source = measured_factories.tidied(source)
        return _MEASURED_CLASS.sub(lambda found: self.library_name(found[0]), source)

    def prepared(self, datum: Datum, path: str, made: str) -> str:
        """An object after its set-up calls. `made` is its constructor's call."""
        name = snake_case(datum.type.name.rpartition(".")[2])
        return set_up.expression(self, datum, path, made, name)

    def constructor(self, cls: UserClass) -> str:
        """What to call for an instance."""
        name = self.user_class(cls)
        return f"{factories.CONCRETE}({name})" if overriding.may_be_made_concrete(cls) else name

    def bare(self, cls: UserClass, name: str) -> str:
        """An instance on which no constructor has run."""
        return f"{'object' if outside_bases.has_own_new(cls) else name}.__new__({name})"

    def _made(self, datum: Datum, path: str) -> str:
        factory = datum.factory
        assert isinstance(factory, factories.Factory)
        if isinstance(factory, measured_factories.SourceFactory):
            return self.measured(factory.source(datum))
        if isinstance(factory, Prepared):
            return self.prepared(datum, path, self._made(factory.unprepared(datum), path))
        is_own = isinstance(factory.callee, UserClass)
        if isinstance(factory, library_factories.DictLiteral):
            entries = zip(factory.locals_in, datum.items, strict=True)
            listed = (
                f"{quoted(key)}: {self.unparse(held, f'{path}.{key}')}" for key, held in entries
            )
            return f"{{{', '.join(listed)}}}"
        if isinstance(factory, library_factories.LibraryFactory) and not factory.is_call:
            return factory.name if " " in factory.name else self.library_name(factory.name)
        callee = (
            self.constructor(factory.callee)
            if isinstance(factory.callee, UserClass)
            else self.library_name(factory.callee)
        )
        if isinstance(factory, factories.Bare):
            return self.bare(factory.cls, callee)
        pairs = zip(factory.parameters, datum.items, strict=True)
        texts = [
            each.default_text
            if item.type.kind == "default"
            else self.unparse(item, f"{path}.{each.name}")
            for each, item in pairs
        ]
        by_keyword = is_own and not getattr(factory.callee, "exception_bases", ())
        args = self.arguments(
            factory.parameters, datum.items, texts, factory.positional_only, by_keyword
        )
        return f"{callee}({', '.join(args)})"

    def _collection(self, datum: Datum, path: str) -> str:
        of = datum.type
        items = [self.unparse(each, f"{path}[{index}]") for index, each in enumerate(datum.items)]
        if isinstance(of.cls, UserClass):
            named = zip(data_classes.fields_of(of.cls), items, strict=True)
            return (
                f"{self.user_class(of.cls)}({', '.join(f'{name}={item}' for name, item in named)})"
            )
        if of.kind == "dict":
            return (
                "{"
                + ", ".join(
                    f"{key}: {value}" for key, value in zip(items[::2], items[1::2], strict=True)
                )
                + "}"
            )
        listed = ", ".join(items)
        if of.kind == "tuple":
            return f"({listed},)" if len(items) == 1 else f"({listed})"
        if of.kind == "list":
            return f"[{listed}]"
        if of.name.startswith("frozenset"):
            return f"frozenset({{{listed}}})" if items else "frozenset()"
        return f"{{{listed}}}" if items else "set()"

    def unparse(self, datum: Datum, path: str = "") -> str:
        """`path` is the expression that reaches it, as the evaluator names mocks."""
        of, value = datum.type, datum.value
        match of.kind:
            case "none" | "bool":
                return str(value if value is None else bool(value))
            case "int" | "float":
                return _number(float(value) if of.kind == "float" else value)
            case "str":
                return quoted(value.encode("latin-1") if of.name == "bytes" else value)
            case "enum":
                plain = value.isidentifier() and not keyword.iskeyword(value)
                return self.type_name(of) + (f".{value}" if plain else f"[{quoted(value)}]")
            case "mock":
                return self.mock(value or path, of)
            case "input":
                return self.input(value)
            case "any":
                return self.anything()
            case "code" if of is FUNCTION:
                return self.function(value)
            case "code" if of is ITERATOR:
                return f"iter({self.unparse(datum.items[0])})"
            case "code" if not of.cls and _MEASURED_CLASS.match(of.name):
                return self.measured(value)
            case "code":
                named = self.type_name(of)
                return named if of.cls else re.sub(rf"^{re.escape(of.name)}(?=\()", named, value)
            case "raise":
                return f"raises {of.name.partition('@')[0]}"
            case "default":
                return "default"
            case "object" if datum.factory:
                return self._made(datum, path)
            case "object":
                fields = (
                    f"{name.rpartition(':')[2]}={self.unparse(held)}"
                    for name, held in visible_fields(datum)
                )
                contents = [self.unparse(held) for name, held in datum.fields if name == "$value"]
                return f"{self.type_name(of)}({', '.join([*contents, *fields])})"
        return self._collection(datum, path)
