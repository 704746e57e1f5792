"""Evaluates one Python expression through the library models, and judges it by CPython's result.

A variable's first letter gives its type: see `KINDS`. `symbolic` builds the terms once and then
evaluates them for each sample, so a sample costs little.
"""

import ast
import importlib
import math
import sys
import warnings
from copy import deepcopy
from random import Random
from typing import NamedTuple

from covanalyze.ir.types import ANY, BOOL, NONE, union
from covanalyze.languages.python import library
from covanalyze.languages.python.library import bridge, calls, draining, iteration, kinds
from covanalyze.solver.session import Solver
from covanalyze.symbolic import floats, terms, text
from covanalyze.symbolic.cells import Entries, Entry, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.rewrite import Rewriter
from covanalyze.symbolic.signals import PathEnded, Unsure
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Ref, Str, Tuple, Union, Unmodelled

INT, STR = library.INT, library.STR
KINDS = {
    "i": INT,
    "n": INT,  # a small one
    "f": library.FLOAT,
    "p": BOOL,
    "s": STR,
    "b": library.BYTES,
    "l": library.list_of(INT),
    "w": library.list_of(STR),
    "t": library.tuple_of_any_length(INT),
    "d": library.dict_of(INT, INT),
    "e": library.set_of(INT),
    "u": union(INT, STR, NONE),
}
ROOM = 4
_INTEGERS = [*range(-3, 8), 10, 97, 255, 256, -100, 1250, 2**53 + 1, -(2**63), 10**30, 10**400]
_FLOATS = [0.0, -0.0, 0.5, 1.0, -1.5, 2.5, 3.0, -7.25, 0.1, 1e16, 1e308, 5e-324]
_FLOATS += [math.inf, -math.inf, math.nan]
_ALPHABETS = ["ab", "a,", "aB ", "01-", "12.+_ ", "aZ1 \n,", "aß３é\u3000İǅ²\x1c"]


def sample(letter, random):
    size = random.randint(0, ROOM)
    small = [random.randint(-1, 3) for _ in range(size)]
    if letter in "sb":
        alphabet = random.choice(_ALPHABETS)
        chars = "".join(random.choices(alphabet, k=size))
        return chars if letter == "s" else chars.encode()[:ROOM]
    if letter == "w":
        return [sample("s", random)[:2] for _ in range(size)]
    if letter == "u":
        return random.choice([None, sample("n", random), sample("s", random)])
    if letter in "infp":
        pool = {"i": _INTEGERS, "n": range(-5, 6), "f": _FLOATS, "p": [False, True]}[letter]
        return random.choice(pool)
    keyed = {key: random.randint(0, 2) for key in small}
    return {"l": small, "t": tuple(small), "d": keyed, "e": set(small)}[letter]


class _Language:
    unbound_error = "UnboundLocalError"
    plain_mock = None
    longest = sys.maxsize
    exception = staticmethod(library.exception)
    describe = staticmethod(library.describe)
    proxy = library.Proxy

    def ill_typed(self, m, error):
        pass

    def lacks(self, m, mapping, key, is_needed):
        pass

    def mentions(self, m, word):
        return False


def machine(mode):
    return Interpreter(_Language(), mode, Limits(steps=10_000 if mode == "concrete" else 200_000))


_SYMBOLS = dict(
    zip(
        [
            "Add",
            "Sub",
            "Mult",
            "Div",
            "FloorDiv",
            "Mod",
            "Pow",
            "LShift",
            "RShift",
            "BitAnd",
            "BitOr",
            "BitXor",
            "USub",
            "UAdd",
            "Invert",
            "Eq",
            "NotEq",
            "Lt",
            "LtE",
            "Gt",
            "GtE",
            "Is",
            "IsNot",
            "In",
            "NotIn",
        ],
        [
            "+",
            "-",
            "*",
            "/",
            "//",
            "%",
            "**",
            "<<",
            ">>",
            "&",
            "|",
            "^",
            "-",
            "+",
            "~",
            "==",
            "!=",
            "<",
            "<=",
            ">",
            ">=",
            "is",
            "is not",
            "in",
            "not in",
        ],
        strict=True,
    )
)


class _Evaluator:
    """Just enough of a front end. Its statements are assignments and `del`."""

    def __init__(self, m, names):
        self.m, self.names = m, names

    def __call__(self, node):
        return NULL if node is None else getattr(self, type(node).__name__)(node)

    def op(self, model, *args):
        try:
            return model(self.m, *args) or NULL
        except Unmodelled as error:
            held = [part for arg in args for part in (arg if type(arg) is list else [arg])]
            return self.m.unknown(str(error), [x for x in held if hasattr(x, "parts")])

    def Module(self, node):
        return [self(statement) for statement in node.body][-1]

    def Expr(self, node):
        return self(node.value)

    def assign(self, target, value):
        if isinstance(target, ast.Name):
            self.names[target.id] = value
        elif isinstance(target, ast.Subscript):
            self.op(library.set_item, self(target.value), self(target.slice), value)
        else:
            stars = [at for at, each in enumerate(target.elts) if isinstance(each, ast.Starred)]
            parts = self.op(library.unpack, value, len(target.elts), *stars)
            for at, each in enumerate(target.elts):
                part = self.op(library.get_item, parts, library.constant(at))
                self.assign(each.value if at in stars else each, part)
        return NULL

    def Assign(self, node):
        return self.assign(node.targets[0], self(node.value))

    def AugAssign(self, node):
        model = library.in_place(_SYMBOLS[type(node.op).__name__])
        return self.assign(node.target, self.op(model, self(node.target), self(node.value)))

    def Delete(self, node):
        target = node.targets[0]
        return self.op(library.delete_item, self(target.value), self(target.slice))

    def Constant(self, node):
        return library.constant(node.value)

    def Name(self, node):
        return self.names.get(node.id) or library.builtin(node.id) or library.module(node.id)

    def Attribute(self, node):
        return self.op(library.get_attribute, self(node.value), node.attr)

    def BinOp(self, node):
        model = library.binary(_SYMBOLS[type(node.op).__name__])
        return self.op(model, self(node.left), self(node.right))

    def UnaryOp(self, node):
        if isinstance(node.op, ast.Not):
            return Bool(terms.not_(library.truth(self.m, self(node.operand)).term))
        return self.op(library.unary(_SYMBOLS[type(node.op).__name__]), self(node.operand))

    def Compare(self, node):
        model = library.comparison(_SYMBOLS[type(node.ops[0]).__name__])
        return self.op(model, self(node.left), self(node.comparators[0]))

    def Subscript(self, node):
        return self.op(library.get_item, self(node.value), self(node.slice))

    def Slice(self, node):
        return self.op(library.new_slice, *map(self, (node.lower, node.upper, node.step)))

    def List(self, node):
        return self.op(library.new_list, *map(self, node.elts))

    def Tuple(self, node):
        return self.op(library.new_tuple, *map(self, node.elts))

    def Set(self, node):
        return self.op(library.new_set, *map(self, node.elts))

    def Dict(self, node):
        pairs = zip(node.keys, node.values, strict=True)
        return self.op(library.new_dict, *[self(part) for pair in pairs for part in pair])

    def JoinedStr(self, node):
        return self.op(library.join_text, *map(self, node.values))

    def FormattedValue(self, node):
        conversion = "" if node.conversion < 0 else chr(node.conversion)
        spec = node.format_spec and self(node.format_spec)
        return self.op(library.format_value, self(node.value), conversion, spec)

    def Lambda(self, node):
        def run(m, args, keywords):
            given = {each.arg: arg for each, arg in zip(node.args.args, args, strict=True)}
            return _Evaluator(m, self.names | given)(node.body)

        return calls.LibraryClosure(run, *self.names.values())

    def Call(self, node):
        callee = self(node.func)
        args = [self(arg) for arg in node.args]
        keywords = {each.arg: self(each.value) for each in node.keywords}
        return self.op(library.call, callee, args, keywords)


def variables(source):
    read = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    return sorted(name for name in read if name[0] in KINDS and name[1:] in ("", "2", "3"))


class Ending(NamedTuple):
    """A way out. `value` holds the result and then each argument, or is the exception."""

    state: object
    value: object
    raised: bool


def evaluate(m, source, arguments):
    endings = []
    try:
        result = _Evaluator(m, dict(arguments))(ast.parse(source))
        endings.append(Ending(m.state, kinds.tuple_from(result, *arguments.values()), False))
    except PathEnded:
        pass
    return endings + [Ending(state, error, True) for state, error in m.throws]


class _Modules(dict):
    def __missing__(self, name):
        if name not in sys.stdlib_module_names:
            raise KeyError(name)
        for inner in {"urllib": ["parse"], "collections": ["abc"], "email": ["utils"]}.get(
            name, []
        ):
            importlib.import_module(f"{name}.{inner}")
        return importlib.import_module(name)


def really(source, arguments):
    """CPython's result followed by the arguments as it leaves them, or the exception."""
    given = deepcopy(arguments)
    *statements, last = ast.parse(source).body
    modules = _Modules()
    names = {n.id for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Name)}
    scope = {name: modules[name] for name in names & sys.stdlib_module_names} | given
    try:
        with warnings.catch_warnings(action="ignore"):
            exec(compile(ast.Module(statements, []), "<case>", "exec"), scope)
            return eval(
                compile(ast.Expression(last.value), "<case>", "eval"), scope
            ), *given.values()
    except Exception as error:
        return error


def admits(m, value, real, known=lambda term: term):
    """The condition under which the value is this object. `known` puts the inputs into a term."""
    if isinstance(value, Union):
        live = [(guard, one) for guard, one in value.options if known(guard) is not False]
        return terms.any_of(terms.and_(known(g), admits(m, one, real, known)) for g, one in live)
    if kinds.is_opaque(value):
        return m.unknown_truth("opaque")
    cls = kinds.class_of(value)
    if cls is not type(real) and not (isinstance(value, Tuple) and isinstance(real, tuple)):
        return False
    if isinstance(value, Bool):
        return terms.iff(known(value.term), real)
    if isinstance(value, Int):
        return terms.eq(known(value.term), real)
    if isinstance(value, Float):
        term = known(value.term)
        same_sign = terms.iff(floats.is_negative(term), floats.is_negative(real))
        return floats.is_nan(term) if real != real else terms.and_(floats.eq(term, real), same_sign)
    if isinstance(value, Str):
        codes = real if isinstance(real, bytes) else [*map(ord, real)]
        same = [terms.eq(known(text.char_at(m, value, at)), code) for at, code in enumerate(codes)]
        return terms.all_of([terms.eq(known(value.length), len(real)), *same])
    if isinstance(value, Tuple) or kinds.is_ref(value, "list"):
        return _admits_items(m, draining.drain(m, value), list(real), known)
    if isinstance(value, Ref) and isinstance(cell := m.state.cell(value), Entries):
        size = terms.eq(known(cell.size), len(real))
        if cell.rest:
            return size
        if isinstance(real, dict):
            items = iteration.entries_listed(m, value, "items")
            return _admits_items(m, items, list(real.items()), known)
        held = [entry for entry in cell.entries if known(entry.present) is not False]
        found = (
            terms.any_of(terms.and_(known(e.present), admits(m, e.key, key, known)) for e in held)
            for key in real
        )
        return terms.all_of([size, *found])
    if isinstance(real, BaseException) or value is NULL:
        return True
    return repr(getattr(value, "real", None) or bridge.lower(m, value)) == repr(real)


def _admits_items(m, items, real, known):
    same = terms.eq(known(items.length), len(real))
    if same is False:
        return False
    each = (admits(m, lists.at(m, items, at), item, known) for at, item in enumerate(real))
    return terms.all_of([same, *each])


def _agrees(m, endings, real, known=lambda term: term):
    """Where some way out is taken at all, and where the real one is."""
    taken, right = False, False
    for state, value, raised in endings:
        guard = known(state.path.guard)
        taken = terms.or_(taken, guard)
        if guard is not False and raised == isinstance(real, Exception):
            m.state = state
            right = terms.or_(right, terms.and_(guard, admits(m, value, real, known)))
    return taken, right


def concretely(source, arguments):
    """True or False if the models give a known result, by whether it is right. Else None."""
    m = machine("concrete")
    try:
        endings = evaluate(
            m, source, {k: bridge.lift(m, deepcopy(v)) for k, v in arguments.items()}
        )
    except Unsure:
        return None
    right = _agrees(m, endings, really(source, arguments))[1]
    return None if isinstance(right, Node) else right


def _closed(m, type, name):
    """A value of bounded size, and a function from a sample to the values of its variables."""
    if type.kind in ("int", "float", "bool"):
        value = m.unknowns.fresh(type, name)
        return value, lambda real: {value.term: real}
    if type.kind == "union":
        number, bind_number = _closed(m, INT, f"{name}.int")
        held, bind_text = _closed(m, STR, f"{name}.str")
        tag = terms.int_var(f"{name}.tag", 0, 2)
        value = select(terms.eq(tag, 0), number, select(terms.eq(tag, 1), held, NULL))
        return (
            value,
            lambda real: (
                {tag: [int, str, real.__class__].index(real.__class__)}
                | bind_number(real if isinstance(real, int) else 0)
                | bind_text(real if isinstance(real, str) else "")
            ),
        )
    room = 2 if "[" in name and type.kind == "str" else ROOM
    length = terms.int_var(f"{name}.length", 0, room)
    if type.kind == "str":
        chars = [terms.int_var(f"{name}[{at}]", 0, type.high) for at in range(room)]
        return (
            Str.closed(length, chars, type),
            lambda real: (
                {length: len(real)}
                | dict(
                    zip(
                        chars,
                        [*(real if isinstance(real, bytes) else map(ord, real)), *b"xxxx"],
                        strict=False,
                    )
                )
            ),
        )
    width = 2 if type.kind == "dict" else 1
    parts = [_closed(m, type.args[0], f"{name}[{at}]") for at in range(room * width)]
    slots = [value for value, _ in parts]

    def bind(real):
        flat = [x for pair in real.items() for x in pair] if width == 2 else list(real)
        flat += ["x" if type.args[0] is STR else 1] * len(parts)
        pairs = zip(parts, flat, strict=False)
        return {length: len(real)} | {k: v for (_, each), x in pairs for k, v in each(x).items()}

    if type.kind == "tuple":
        return Tuple(Items(length, slots), type), bind
    if type.kind == "list":
        return m.allocate(type, Items(length, slots)), bind
    values = slots[1::2] if width == 2 else [NULL] * room
    entries = [Entry(terms.lt(n, length), slots[n * width], values[n]) for n in range(room)]
    return m.allocate(type, Entries(entries)), bind


def _substitution(values):
    return Rewriter(lambda variable: values.get(variable, variable))


def searching(source, samples):
    """For each sample: as `concretely`, by the terms that the search for rows would build."""
    m = machine("find")
    made = {name: _closed(m, KINDS[name[0]], name) for name in variables(source)}
    endings = evaluate(m, source, {name: value for name, (value, _) in made.items()})
    for arguments in samples:
        values = {
            k: v for name, (_, bind) in made.items() for k, v in bind(arguments[name]).items()
        }
        taken, right = _agrees(m, endings, really(source, arguments), _substitution(values))
        yield None if taken is not True or isinstance(right, Node) else right


def proving(source, samples, form):
    """For each sample, whether a proof allows for the real result.

    The arguments are `closed`, `open`, or `opaque`.
    """
    m = machine("prove")
    names = variables(source)
    made = {name: _closed(m, KINDS[name[0]], name) for name in names} if form == "closed" else {}
    types = {name: ANY if form == "opaque" else KINDS[name[0]] for name in names}
    given = {n: made[n][0] if made else m.unknowns.fresh(types[n], n) for n in names}
    before = m.state.fork()
    endings = evaluate(m, source, given)
    for arguments in samples:
        m.state = before
        values = {
            k: v for name, (_, bind) in made.items() for k, v in bind(arguments[name]).items()
        }
        values |= {
            v.term: arguments[n] for n, v in given.items() if isinstance(v, Int | Float | Bool)
        }
        known = _substitution(values)
        linked = terms.all_of(admits(m, given[n], arguments[n], known) for n in names)
        right = terms.and_(linked, _agrees(m, endings, really(source, arguments), known)[1])
        yield right if not isinstance(right, Node) else not Solver().check([right], 0.2).unsat


def samples_for(source, count):
    random = Random(source)
    names = variables(source)
    return [{name: sample(name[0], random) for name in names} for _ in range(count if names else 1)]
