"""A class file's declarations as Java source, so that they are resolved like any other class.

Each member stands on a line of its own, and a method's body is empty. Each class is named by a
single identifier, from which `binary_name` gets its name back.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from covanalyze.languages.java.source import class_files as files
from covanalyze.languages.java.source.class_files import BadClassFile, ClassFile, Member
from covanalyze.languages.java.syntax import literals

_SLASH = "_$_"
PRIMITIVES = {"Z": "boolean", "B": "byte", "C": "char", "S": "short", "I": "int", "J": "long"}
PRIMITIVES |= {"F": "float", "D": "double", "V": "void"}
_KEYWORDS = {
    files.PUBLIC: "public",
    files.PRIVATE: "private",
    files.PROTECTED: "protected",
    files.STATIC: "static",
    files.FINAL: "final",
    files.ABSTRACT: "abstract",
}
_IDENTIFIER = re.compile(r"(?!\d)[\w$]+")
_NAME = re.compile(r"[^;<.:]+")
_DESCRIPTOR = re.compile(r"\[*(?:L[^;]+;|[ZBCSIJFDV])")


class Declaration(NamedTuple):
    text: str
    # By line number.
    members: dict[int, Member]


def binary_name(identifier: str) -> str | None:
    """None for the name of a type variable."""
    return identifier.replace(_SLASH, "/")[1:] if identifier.startswith(_SLASH) else None


def split_descriptor(descriptor: str) -> tuple[list[str], str]:
    """A method's parameters and result."""
    *parameters, result = _DESCRIPTOR.findall(descriptor)
    return parameters, result


class _Signature:
    """Reads a descriptor or generic signature (JVMS 4.7.9.1) from left to right."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0

    def _skip(self, mark: str) -> bool:
        found = self._text.startswith(mark, self._at)
        self._at += found
        return found

    def _name(self) -> str:
        found = _NAME.match(self._text, self._at)
        if found is None:
            raise BadClassFile("it is damaged")
        self._at = found.end()
        return found[0]

    def type(self) -> str:
        self._at += 1
        match self._text[self._at - 1 : self._at]:
            case "[":
                return f"{self.type()}[]"
            case "*":
                return "?"
            case "+":
                return f"? extends {self.type()}"
            case "-":
                return f"? super {self.type()}"
            case "T":
                name = self._name()
                self._skip(";")
                return name
            case "L":
                return self._class_type()
            case letter if letter in PRIMITIVES:
                return PRIMITIVES[letter]
        raise BadClassFile("it is damaged")

    def _class_type(self) -> str:
        name, arguments = self._name(), self._until("<", ">")
        while self._skip("."):
            name, arguments = f"{name}${self._name()}", self._until("<", ">")
        self._skip(";")
        return _identifier(name) + (f"<{', '.join(arguments)}>" if arguments else "")

    def _until(self, opening: str, closing: str) -> list[str]:
        found = []
        if self._skip(opening):
            while not self._skip(closing):
                found.append(self.type())
        return found

    def variables(self) -> str:
        found = []
        if self._skip("<"):
            while not self._skip(">"):
                name, bounds = self._name(), []
                while self._skip(":"):
                    self._skip(":")  # it has no class as a bound, only interfaces
                    bounds.append(self.type())
                found.append(f"{name} extends {' & '.join(bounds)}")
        return f"<{', '.join(found)}>" if found else ""

    def parameters(self) -> list[str]:
        return self._until("(", ")")

    def rest(self) -> Iterator[str]:
        while self._at < len(self._text):
            yield self.type()


def _identifier(binary: str) -> str:
    return f"/{binary}".replace("/", _SLASH)


def _modifiers(flags: int) -> str:
    return " ".join(word for flag, word in _KEYWORDS.items() if flags & flag)


def _literal(value: int | float | str, descriptor: str) -> str:
    if isinstance(value, str):
        return literals.write_text(value)
    if isinstance(value, float):
        written = literals.write_float(value, descriptor == "F")
        return re.sub(r"\b(?=Float|Double)", _identifier("java/lang/"), written)
    if descriptor == "Z":
        return str(bool(value)).lower()
    return f"{value}L" if descriptor == "J" else f"({PRIMITIVES[descriptor]}) ({value})"


def _field(field: Member) -> str:
    type = _Signature(field.signature or field.descriptor).type()
    value = field.constant
    constant = "" if value is None else f" = {_literal(value, field.descriptor)}"
    return f"{_modifiers(field.flags)} {type} {field.name}{constant};"


def _parameter_names(method: Member) -> Iterator[str]:
    """A row names an object's parts after its factory's parameters. No other names are needed."""
    is_factory = method.name == "<init>" or method.descriptor.endswith(f")L{method.file.name};")
    known = method.code.names if is_factory and method.code else {}
    slot = 0 if method.flags & files.STATIC else 1
    for at, each in enumerate(split_descriptor(method.descriptor)[0]):
        name = known.get(slot, "")
        yield name if _IDENTIFIER.fullmatch(name) else f"part{at}"
        slot += 2 if each in ("J", "D") else 1


def _method(method: Member, class_name: str) -> str:
    names = list(_parameter_names(method))
    # A constructor's signature leaves out the parameters that the compiler has added.
    for text in filter(None, (method.signature, method.descriptor)):
        signature = _Signature(text)
        variables, types, result = signature.variables(), signature.parameters(), signature.type()
        if len(types) == len(names):
            break
    if method.flags & files.VARARGS and types:
        types[-1] = f"{types[-1].removesuffix('[]')}..."
    listed = ", ".join(f"{type} {name}" for type, name in zip(types, names, strict=False))
    head = class_name if method.name == "<init>" else f"{result} {method.name}"
    throws = f" throws {', '.join(map(_identifier, method.throws))}" if method.throws else ""
    body = ";" if method.flags & files.ABSTRACT else " {}"
    return f"{_modifiers(method.flags)} {variables} {head}({listed}){throws}{body}"


def is_enum(file: ClassFile) -> bool:
    return file.superclass == "java/lang/Enum"


def _header(file: ClassFile, name: str) -> str:
    nesting = file.member_classes.get(file.name)
    # An inner class is declared static, as its constructors take the outer object explicitly.
    flags = nesting.flags | files.STATIC if nesting else file.flags
    erased = "".join(f"L{each};" for each in (file.superclass, *file.interfaces))
    signature = _Signature(file.signature or erased)
    variables, (above, *interfaces) = signature.variables(), signature.rest()
    sealed, listed = " sealed" * file.is_sealed, ", ".join(interfaces)
    if file.flags & files.INTERFACE:
        head = f"{_modifiers(flags & ~files.ABSTRACT)}{sealed} interface {name}{variables}"
        return f"{head} extends {listed}" if listed else head
    head = f"{_modifiers(flags)}{sealed} class {name}{variables} extends {above}"
    if is_enum(file):
        head = f"{_modifiers(flags & ~files.ABSTRACT)} enum {name}"
    return f"{head} implements {listed}" if listed else head


def _is_declared(method: Member) -> bool:
    """Whether source code could call it."""
    if method.name == "<init>":
        return not (method.flags & files.SYNTHETIC or method.file.flags & files.ENUM)
    return not method.flags & files.SYNTHETIC and bool(_IDENTIFIER.fullmatch(method.name))


def declaration(file: ClassFile) -> Declaration:
    """Raises `BadClassFile`."""
    name = file.name.rpartition("/")[2]
    if nesting := file.member_classes.get(file.name):
        name = nesting.name
    constants: Sequence[Member] = [each for each in file.fields if each.flags & files.ENUM]
    head = f"{_header(file, name)} {{ {', '.join(each.name for each in constants)};"
    fields = [it for it in file.fields if it not in constants and _IDENTIFIER.fullmatch(it.name)]
    if len({each.name for each in file.fields}) < len(file.fields):
        raise BadClassFile("two of its fields have one name")
    lines = {each: _field(each) for each in fields}
    lines |= {each: _method(each, name) for each in file.methods.values() if _is_declared(each)}
    text = "\n".join([head, *lines.values(), "}"])
    return Declaration(text, dict(enumerate(lines, 2)))
