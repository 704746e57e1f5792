"""Rows as Java classes, and values as the words that `Runner.java` reads.

To spare the compiler during a search, a row is split into a shape and its values. The shape reads
them from an array, so one class serves every row that differs only in numbers, texts and arrays.
"""

from collections.abc import Iterable
from dataclasses import replace

from covanalyze.ir.data import Datum, Inputs
from covanalyze.languages.java.emit.scripts import JavaScript
from covanalyze.languages.java.emit.unparsing import Verbatim
from covanalyze.languages.java.library import PRIMITIVES, UNBOXED

_LETTERS = {"boolean": "Z", "byte": "B", "short": "S", "char": "C", "int": "I", "long": "J"}
_LETTERS |= {"float": "F", "double": "D"}
_ASSERTIONS = "org.junit.jupiter.api.Assertions"
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def word(value: str | bool | int | float | Iterable[str]) -> str:
    """An argument of a command."""
    if isinstance(value, str):
        return "T" + value.encode("utf-16-be", "surrogatepass").hex()
    if isinstance(value, int | float):
        return (
            f"{'Z' if isinstance(value, bool) else 'I' if isinstance(value, int) else 'D'}{+value}"
        )
    items = [word(each) for each in value]
    return " ".join([f"[Ljava.lang.String; {len(items)}", *items])


def _descriptor(name: str) -> str | None:
    if name.endswith("[]"):
        element = _descriptor(name[:-2])
        return element and f"[{element}"
    known = name == "String" or name in UNBOXED
    return f"Ljava.lang.{name};" if known else _LETTERS.get(name)


def _words(datum: Datum) -> str | None:
    """None unless it is made of primitives, boxes, strings and arrays of them."""
    type = datum.type
    if type.kind == "none":
        return "N"
    if _descriptor(type.name) is None or datum.factory or type.kind == "code":
        return None
    if type.kind == "array":
        items = [each for item in datum.items if (each := _words(item))]
        head = f"{_descriptor(type.name)} {len(items)}"
        return " ".join([head, *items]) if len(items) == len(datum.items) else None
    if type.kind == "str":
        return word(datum.value)
    text = repr(+datum.value)
    return _LETTERS[UNBOXED.get(type.name, type).name] + _NOT_FINITE.get(text, text)


def split(inputs: Inputs) -> tuple[Inputs, list[str]]:
    """The shape, and the values that it reads."""
    values: list[str] = []

    def shape(datum: Datum) -> Datum:
        words = None if datum.type.kind == "none" else _words(datum)
        if words is None:
            return replace(datum, items=tuple(map(shape, datum.items)))
        values.append(words)
        name = UNBOXED.get(datum.type.name, datum.type).name
        written = name if name.rstrip("[]") in PRIMITIVES else f"java.lang.{name}"
        return Datum(datum.type, Verbatim(f"(({written}) $row.inputs[{len(values) - 1}])"))

    # A stub's results stay in the shape: a mock may be built where the array is out of scope.
    return inputs._replace(arguments=tuple(map(shape, inputs.arguments))), values


def row_class(package: str, name: str, script: JavaScript, reference: str | None) -> str:
    """It does what the row's test does, in the same order, and reports to `$row`."""

    def checked(*declarations: str) -> list[str]:
        failed = (
            f"}} catch (java.lang.Throwable $failure) {{ $row.failed($failure, {name}.class); }}"
        )
        return ["try {", *declarations, *script.checks, failed] if script.checks else []

    if script.void:
        returns = [f"{script.call};", "$row.returned(null);"]
    elif script.raises or not script.checks:
        returns = [f"$row.returned({script.call});"]
    else:
        returns = [f"{script.result_type} result = {script.call};", "$row.returned(result);"]
    error = f"{script.raises} error = ({script.raises}) $thrown;"
    imports = [
        _import(each).replace(_ASSERTIONS, "covanalyze.Assertions") for each in script.imports
    ]
    lines = [
        f"package {package};" if package else "",
        *(each for each in imports if "org.junit." not in each),
        f"public class {name} {{",
        *script.helpers,
        "public static void run(covanalyze.Runner.Row $row) throws java.lang.Throwable {",
        *(each.statement for each in sorted(script.initialized)),
        *script.prelude,
        f"try ({'; '.join(script.contexts)}) {{" if script.contexts else "{",
        *script.arrange,
        "$row.begin();",
        "try {",
        *returns,
        *(() if script.raises else checked()),
        "} catch (java.lang.Throwable $thrown) {",
        "$row.threw($thrown);",
        *(checked(error) if script.raises else ()),
        "} finally {",
        *script.restore,
        "}}",
        f"$row.reference({reference});" if reference else "",
        "}}",
    ]
    return "\n".join(lines)


def _import(text: str) -> str:
    return text if text.startswith("import ") else f"import {text};"
