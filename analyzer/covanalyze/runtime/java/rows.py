"""Rows as Java classes, and values as the words that `Runner.java` reads.

To spare the compiler during a search, a row is split into a shape and its values. The shape reads
them from an array, so one class serves every row that differs only in numbers, texts and arrays.
"""

from collections.abc import Iterable
from dataclasses import replace

from covanalyze.ir.data import Datum, Inputs
from covanalyze.languages.java.emit.unparsing import Verbatim
from covanalyze.languages.java.library import PRIMITIVES, UNBOXED
from covanalyze.languages.language import Script

_LETTERS = {"boolean": "Z", "byte": "B", "short": "S", "char": "C", "int": "I", "long": "J"}
_LETTERS |= {"float": "F", "double": "D"}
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


def row_class(package: str, name: str, script: Script, reference: str | None) -> str:
    ending = (
        f"{script.call}; $row.returned(null);" if script.void else f"$row.returned({script.call});"
    )
    call = f"$row.begin(); try {{ {ending} }} catch (java.lang.Throwable $e) {{ $row.threw($e); }}"
    if script.contexts:
        call = f"try ({'; '.join(script.contexts)}) {{ {call} }}"
    lines = [
        f"package {package};" if package else "",
        *(_import(each) for each in script.imports if "org.junit" not in each),
        f"public class {name} {{",
        *script.helpers,
        "public static void run(covanalyze.Runner.Row $row) throws java.lang.Throwable {",
        *script.arrange,
        f"try {{ {call} }} finally {{",
        *script.restore,
        "}",
        f"$row.reference({reference});" if reference else "",
        "}}",
    ]
    return "\n".join(lines)


def _import(text: str) -> str:
    return text if text.startswith("import ") else f"import {text};"
