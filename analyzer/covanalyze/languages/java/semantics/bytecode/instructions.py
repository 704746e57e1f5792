"""Decoding a method's bytecode (JVMS chapter 6)."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from covanalyze.languages.java.source.class_files import BadClassFile, Member

_TESTS = ("eq", "ne", "lt", "ge", "gt", "le")


class Instruction(NamedTuple):
    """`at` is its offset, as are the targets of jumps.

    The forms of one operation share a name. Every load of a local is `load`, with its slot as the
    `operand`, and every store is `store`. `const` has a descriptor and a value.
    """

    at: int
    name: str
    operand: Any = None


def _forms() -> Iterator[tuple[str, str, Any]]:
    """In the order of the opcodes: the name, the layout of the operand, and any implicit one."""
    yield from (("nop", "", None), ("aconst_null", "", None))
    for kind, values in {"I": range(-1, 6), "J": (0, 1), "F": (0, 1, 2), "D": (0, 1)}.items():
        yield from (("const", "", (kind, value)) for value in values)
    yield from (("push", "b", None), ("push", "h", None), ("ldc", "B", None))
    yield from [("ldc", "H", None)] * 2
    for name in ("load", "store"):
        yield from [(name, "B", None)] * 5
        yield from ((name, "", slot) for _ in "IJFDL" for slot in range(4))
        yield from ((f"array_{name}", "", kind) for kind in "IJFDLBCS")
    plain = ["pop", "pop2", "dup", "dup_x1", "dup_x2", "dup2", "dup2_x1", "dup2_x2", "swap"]
    yield from ((name, "", None) for name in plain)
    yield from (("binary", "", (operator, kind)) for operator in "+-*/%" for kind in "IJFD")
    yield from (("negate", "", kind) for kind in "IJFD")
    bitwise = ("<<", ">>", ">>>", "&", "|", "^")
    yield from (("binary", "", (operator, kind)) for operator in bitwise for kind in "IJ")
    yield "iinc", "Bb", None
    yield from (("convert", "", (a, b)) for a in "IJFD" for b in "IJFD" if a != b)
    yield from (("convert", "", ("I", kind)) for kind in "BCS")
    # The operand's second part is the result if either side is NaN.
    yield from (("compare", "", it) for it in (("J", 0), ("F", -1), ("F", 1), ("D", -1), ("D", 1)))
    yield from ((f"if{test}", "h", None) for test in _TESTS)
    yield from ((f"if_icmp{test}", "h", None) for test in _TESTS)
    yield from ((name, "h", None) for name in ("if_acmpeq", "if_acmpne", "goto", "jsr"))
    yield from (("ret", "B", None), ("tableswitch", "", None), ("lookupswitch", "", None))
    yield from [("return", "", True)] * 5
    yield "return", "", False
    members = ["getstatic", "putstatic", "getfield", "putfield"]
    members += ["invokevirtual", "invokespecial", "invokestatic"]
    yield from ((name, "H", None) for name in members)
    yield from (("invokevirtual", "Hxx", None), ("invokedynamic", "Hxx", None))
    yield from (("new", "H", None), ("newarray", "B", None), ("anewarray", "H", None))
    yield from (("arraylength", "", None), ("athrow", "", None))
    yield from (("checkcast", "H", None), ("instanceof", "H", None))
    yield from [("monitor", "", None)] * 2
    yield from (("wide", "", None), ("multianewarray", "HB", None))
    yield from (("ifnull", "h", None), ("ifnonnull", "h", None))
    yield from (("goto", "i", None), ("jsr", "i", None))


_FORMS = [(name, struct.Struct(f">{layout}"), implicit) for name, layout, implicit in _forms()]
_WIDE = {"iinc": struct.Struct(">Hh")}
_SLOT = struct.Struct(">H")


def _switch(code: bytes, at: int, name: str) -> tuple[Instruction, int]:
    """The operand is the default target, and the other targets by value."""
    start = at + 4 - at % 4
    default, first = struct.unpack_from(">ii", code, start)
    if name == "tableswitch":
        count = struct.unpack_from(">i", code, start + 8)[0] - first + 1
        pairs = list(enumerate(struct.unpack_from(f">{count}i", code, start + 12), first))
        end = start + 12 + 4 * count
    else:
        end = start + 8 + 8 * max(first, 0)
        pairs = list(struct.iter_unpack(">ii", code[start + 8 : end]))
    targets = {value: at + offset for value, offset in pairs}
    return Instruction(at, "switch", (at + default, targets)), end


def _decoded(code: bytes) -> Iterator[Instruction]:
    at = 0
    while at < len(code):
        name, layout, operand = _FORMS[code[at]]
        start = at + 1
        if name.endswith("switch"):
            instruction, at = _switch(code, at, name)
            yield instruction
            continue
        if name == "wide":
            name = _FORMS[code[start]][0]
            layout, start = _WIDE.get(name, _SLOT), start + 1
        if layout.size:
            parts = layout.unpack_from(code, start)
            operand = parts if len(parts) > 1 else parts[0]
        if name.startswith(("if", "goto")):
            operand += at
        elif name == "push":
            name, operand = "const", ("I", operand)
        yield Instruction(at, name, operand)
        at = start + layout.size


class Listing:
    """A method's instructions. Raises `BadClassFile`."""

    def __init__(self, method: Member) -> None:
        code = method.code
        try:
            self.instructions: Sequence[Instruction] = [
                *_decoded(code.instructions if code else b"")
            ]
        except (IndexError, struct.error):
            raise BadClassFile("it is damaged") from None
        self.slots = code.slots if code else 0
        self.handlers = code.handlers if code else ()
        # By offset.
        self.index: Mapping[int, int] = {it.at: n for n, it in enumerate(self.instructions)}


def targets(instruction: Instruction) -> list[int]:
    """Where it may jump to."""
    if instruction.name == "switch":
        return [instruction.operand[0], *instruction.operand[1].values()]
    return [instruction.operand] if instruction.name.startswith(("if", "goto")) else []
