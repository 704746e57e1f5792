"""Runs chains of JDK calls (see `jdk_calls`) on the JVM and through the models, to compare them."""

import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from covanalyze.languages.java import library
from covanalyze.languages.java.library import contents, dispatch, kinds
from covanalyze.languages.java.library.catalog import jdk, named
from covanalyze.languages.java.library.iterators import Walker
from covanalyze.languages.java.library.protocols import ClassObject
from covanalyze.languages.java.library.registry import bare
from covanalyze.symbolic import floats, inexact, terms
from covanalyze.symbolic.cells import Entries, Entry, Fields, Items, Rest
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.rewrite import Rewriter
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.unknowns import constant
from covanalyze.symbolic.values import (
    NULL,
    Bool,
    Float,
    Host,
    Int,
    Opaque,
    Ref,
    Str,
    Union,
    Unmodelled,
    options,
)

# A search takes the likeliest result of these for the real one.
INEXACT = [
    "pow",
    "exp",
    "expm1",
    "log",
    "log10",
    "log1p",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "atan2",
    "sinh",
    "cosh",
    "tanh",
    "cbrt",
    "hypot",
]
needs_jdk = pytest.mark.skipif(not shutil.which("javac"), reason="the JVM is the judge")


def _binary(name):
    bare_name = name.rstrip("[]")
    cls = named(bare_name)
    return f"{cls.binary_name}{name[len(bare_name) :]}" if cls else name


def _signature(method):
    return ",".join([_binary(method.owner.name), method.name, *map(_binary, method.erased)])


def _bits(real):
    return 0x7FF8 << 48 if real != real else struct.unpack("<q", struct.pack("<d", real))[0]


def _words(kind, *rest):
    if kind == "call":
        return [_signature(rest[0]), *rest[1]]
    if kind == "array":
        return [_binary(rest[0]), *rest[1]]
    if kind == "field":
        return [_binary(rest[0]), rest[1]]
    if kind == "lambda":
        return [_binary(rest[0].name), _signature(rest[1])]
    if kind == "String":
        return map(ord, rest[0])
    return [_bits(each) if isinstance(each, float) else int(each) for each in rest]


def on_jvm(chains):
    """For each chain, how it ended and then each of its values."""
    lines = [
        ";".join(" ".join(map(str, [step[0], *_words(*step)])) for step in steps)
        for steps in chains
    ]
    command = [
        "java",
        "-Xmx200m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-XX:-OmitStackTraceInFastThrow",
        "-Duser.language=en",
        str(Path(__file__).with_name("Oracle.java")),
    ]
    done = subprocess.run(
        command, input="\n".join(lines), capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stderr
    return [line.split("\t") for line in done.stdout.splitlines()]


class _Language:
    """Its only user values are method references."""

    unbound_error = plain_mock = None
    longest = (1 << 31) - 1
    exception = staticmethod(library.exception)
    describe = staticmethod(library.describe)

    def invoke(self, m, receiver, name, arguments):
        interface, method = receiver.payload
        return _call(m, method, arguments) if name == interface.functional.name else None

    def jdk_supertypes(self, value):
        return [value.payload[0]]

    def is_initializing(self, m):
        return False


def _call(m, method, values):
    declared = method.erased if method.static else ("this", *method.erased)
    pairs = zip(values, declared, strict=True)
    return dispatch.caller(method)(m, *[_passed(m, value, name) for value, name in pairs])


def _passed(m, value, name):
    return (
        kinds.unbox(m, value, kinds.PRIMITIVES[name])
        if name in kinds.PRIMITIVES
        else kinds.box(value)
    )


class Run:
    """One chain in one mode. A symbolic run has variables for inputs, and knows their values.

    With `unbounded`, texts and arrays are open, as a proof's inputs are. The first
    `constants` steps are never symbolic.
    """

    def __init__(self, steps, mode, random=None, unbounded=False, constants=0):
        self.m = Interpreter(_Language(), mode, Limits(steps=200_000))
        self.random, self.unbounded, self.constants = random, unbounded, constants
        self.given, self.values = {}, []
        self.ending = None
        self.is_inexact = any(step[0] == "call" and step[1].name in INEXACT for step in steps)
        try:
            for step in steps:
                self.values.append(self._step(*step))
            self.ending = self.m.state
        except PathEnded:
            pass
        except (Unsure, Exhausted):
            self.m.throws.clear()
            self.gave_up = True
        self.evaluate = Rewriter(lambda variable: self.given.get(variable, variable))

    gave_up = False

    def _variable(self, type, value):
        name = f"v{len(self.given)}"
        if type.kind == "int":
            term = terms.int_var(name, type.low, type.high)
        else:
            term = terms.bool_var(name) if type.kind == "bool" else floats.var(name)
        self.given[term] = value
        return floats.to_single(term) if type.single else term

    def _length(self, length, spare):
        term = terms.int_var(
            f"v{len(self.given)}", 0, _Language.longest if self.unbounded else length + spare
        )
        if isinstance(term, Node):
            self.given[term] = length
        return term

    def _step(self, kind, *rest):
        m = self.m
        symbolic = (
            not m.concrete and len(self.values) >= self.constants and self.random.random() < 0.7
        )
        if kind == "null":
            return NULL
        if kind == "field":
            return dispatch.read_field(m, jdk(rest[0]).static_field(rest[1]))
        if kind == "lambda":
            return Host(rest)
        if kind == "call":
            return _call(m, rest[0], [self.values[at] for at in rest[1]])
        if kind == "array":
            element = kinds.PRIMITIVES.get(rest[0])
            slots = [_passed(m, self.values[at], rest[0]) for at in rest[1]]
            type = kinds.array_of(element or kinds.OBJECTS.args[0], rest[0])
            if symbolic and self.unbounded:
                return m.allocate(
                    type,
                    Items(self._length(len(slots), 0), (), Rest(m.unknowns.name(), type.args[0])),
                )
            return m.allocate(
                type,
                Items(self._length(len(slots), 1), slots + slots[:1])
                if symbolic and slots
                else Items.of(slots),
            )
        type = kinds.PRIMITIVES.get(kind, kinds.STRING)
        if not symbolic:
            return constant(type, rest[0])
        if kind != "String":
            return {"bool": Bool, "int": Int, "float": Float}[type.kind](
                self._variable(type, rest[0]), type
            )
        if self.unbounded:
            return Str(type, self._length(len(rest[0]), 0), name=m.unknowns.name())
        garbage = self.random.choice(["", "a", ", "])
        chars = [self._variable(kinds.CHAR, ord(char)) for char in rest[0] + garbage]
        return Str.closed(self._length(len(rest[0]), len(garbage)), chars, type)

    def endings(self):
        """Each way that it may have ended for these inputs: state, certainty and exception."""
        ways = [(self.ending, True, None)] if self.ending else []
        ways += [
            (state, guard, error)
            for state, thrown in self.m.throws
            for guard, error in options(thrown)
        ]
        tested = [
            (state, self.evaluate(terms.and_(state.path.guard, guard)), error)
            for state, guard, error in ways
        ]
        return [way for way in tested if way[1] is not False]

    def show(self, state, value):
        """As the oracle shows it, or None if it is not known."""
        reader = Interpreter(_Language(), "concrete", Limits(steps=200_000))
        if self.m.concrete:
            reader.variables = self.m.variables
            reader.state.heap.update(state.heap)
        try:
            return _show(
                reader, value if self.m.concrete else self._concrete(reader, state, value, {})
            )
        except (Unmodelled, Unsure, PathEnded, RecursionError):
            return None

    def _known(self, term):
        value = self.evaluate(term)
        if isinstance(value, Node):
            raise Unmodelled
        return value

    def _concrete(self, reader, state, value, seen):
        def copy(part):
            return self._concrete(reader, state, part, seen)

        if isinstance(value, Union):
            return copy(next(one for guard, one in value.options if self._known(guard)))
        if isinstance(value, Bool | Int | Float):
            return type(value)(self._known(value.term), value.type)
        if isinstance(value, Str):
            length = self._known(value.length)
            return Str.of(
                "".join(chr(self._known(char)) for char in value.chars[:length]), value.type
            )
        if isinstance(value, contents.View) and value.payload == "part":
            raise Unmodelled
        if isinstance(value, ClassObject | Walker):
            return value
        if isinstance(value, kinds.Held):
            payload = (
                tuple(map(self._known, value.payload))
                if type(value.payload) is tuple
                else value.payload
            )
            return type(value)(value.type, payload, [copy(part) for part in value.values])
        cell = state.cell(value) if isinstance(value, Ref) and value not in seen else None
        seen[value] = None
        if isinstance(cell, Items):
            reader.state.heap[value] = Items.of(
                [copy(slot) for slot in cell.slots[: self._known(cell.length)]]
            )
        elif isinstance(cell, Entries):
            held = [each for each in cell.entries if self._known(each.present)]
            reader.state.heap[value] = Entries(
                [Entry(True, copy(each.key), copy(each.value)) for each in held]
            )
        elif isinstance(cell, Fields):
            if cell.rest:
                raise Unmodelled
            reader.state.heap[value] = Fields(
                {name: copy(part) for name, part in cell.known.items()}
            )
        return value


def _show(m, value):
    if value is NULL:
        return "null"
    if isinstance(value, Str):
        return "'" + "".join(c if " " < c < "\x7f" else f"<{ord(c)}>" for c in bare(m, value)) + "'"
    cls = dispatch.class_of(value)
    if cls is None or isinstance(value, Opaque):
        raise Unmodelled
    if cls.name in kinds.UNBOXED:
        plain = bare(m, value)
        return (
            str(plain).lower()
            if cls.name == "Boolean"
            else f"{cls.name}:{_bits(plain) if isinstance(value, Float) else plain}"
        )
    if value.type.kind == "array" or "Collection" in cls.ancestors or "Map" in cls.ancestors:
        listed = contents.view("Set", "entries", value) if "Map" in cls.ancestors else value
        shown = [
            _show(m, item)
            for item in kinds.plain_slots(contents.each_item(m, listed, ordered=False))
        ]
        if value.type.kind == "array":
            return f"{value.type.name.rpartition('.')[2]}[{','.join(shown)}]"
        ordered = "List" in cls.ancestors or "Deque" in cls.ancestors
        return f"[{','.join(shown if ordered else sorted(shown))}]"
    if "Map.Entry" in cls.ancestors:
        return "=".join(
            _show(m, dispatch.send(m, f"Map.Entry.get{part}()", value)) for part in ("Key", "Value")
        )
    return _show(m, m.field(value, "$name") if cls.kind == "enum" else library.to_text(m, value))


def disagreement(run, real):
    """What the JVM contradicts. None if the run is right, and "" if it is not sure."""
    ending, *values = real
    name, _, message = ending.partition(":")
    ways = run.endings()
    if name == "skip" or run.gave_up or (not ways and run.m.mode == "find"):
        return ""
    alike = [
        (state, sure, error)
        for state, sure, error in ways
        if isinstance(error, Opaque) or name == (error.type.name if error else "returns")
    ]
    if not alike:
        # A search does not count the changes to a collection.
        uncounted = name == "ConcurrentModificationException"
        guessed = run.m.mode == "find" and (run.m.trace.causes or uncounted)
        return (
            ""
            if guessed
            else f"ends in {[error and error.type.name for _, _, error in ways]}, not {name}"
        )
    state, sure, error = alike[0]
    if run.m.mode == "find" and run.is_inexact:
        return ""
    if len(alike) > 1 or isinstance(error, Opaque) or (run.m.mode == "find" and run.m.trace.causes):
        return ""
    known = state.cell(error).known if error else {}
    pairs = [(known["$message"], message)] if "$message" in known else []
    for value, expected in pairs + list(zip(run.values, values, strict=False)):
        shown = run.show(state, value)
        choices = inexact.possible(run.m, value.term) if isinstance(value, Float) else None
        if choices and int(expected.partition(":")[2]) not in map(_bits, choices):
            return f"gives one of {choices}, not {expected}"
        if shown is not None and expected != "?" and shown != expected:
            return f"gives {shown}, not {expected}"
        if (
            isinstance(value, Int)
            and value.type.name == "int"
            and run.evaluate(terms.eq(value.term, int(expected.partition(":")[2]))) is False
        ):
            return f"rules out {expected}"
        if (
            isinstance(value, Str)
            and expected.isascii()
            and "<" not in expected
            and expected[0] == "'"
            and run.evaluate(terms.eq(value.length, len(expected) - 2)) is False
        ):
            return f"rules out the length of {expected}"
    return None if sure is True else ""


def unparse(steps):
    """The chain, for a person to read."""

    def one(kind, *rest):
        if kind in ("call", "lambda"):
            method = rest[kind == "lambda"]
            return f"{method.owner.name}.{method.key}{rest[1] if kind == 'call' else '::'}"
        return " ".join(map(ascii, rest)) or kind

    return "; ".join(f"#{at}={one(*step)}" for at, step in enumerate(steps))
