"""Python's built-in types and standard library, for the front end.

Every function that takes `m` first is a model for an `Op`, or can be wrapped into one. Each accepts
any value: a union, an opaque, or one of the front end's own. The library hands whatever it does
not own (`owns`) back through `hooks.Objects`, which `m.language` implements. The language must
also have `Proxy` as its `proxy`.

Types (`kinds`)
    NONE BOOL INT FLOAT STR BYTES LIST TUPLE DICT SET FROZENSET
    list_of(t), set_of(t), frozenset_of(t), dict_of(k, v), tuple_of(*ts), tuple_of_any_length(t)
    A `Tuple` whose type has a `cls` (a named tuple) is a tuple here, once `Objects.special` has
    declined. `Int` is never a bool, so a parameter declared `int` that is tested for being one
    must be given as a union; so too `float`, which admits an int.

Values
    constant(x) -> Value                  None, a bool, number, text, bytes, `...` or tuple of them
    new_list(m, *items), new_tuple(m, *items), new_set(m, *items), new_dict(m, k1, v1, k2, v2...)
    new_slice(m, start, stop, step)       NULL for a part left out
    new_iterator(m, iterable)             `iter(x)`; also a generator that has been run into a list
    owns(value) -> bool                   False for a user's object, class or function, and a mock
    describe(m, value) -> Datum | None    for `Semantics.describe`. A "code" datum has source text
                                          in `value`, and in `type.name` the dotted name of its
                                          class: import the module that this starts with, if any

Names, resolved while lowering
    builtin(name) -> Value | None
    module(dotted) -> Value | None        None unless it belongs to the standard library
    member(value, name) -> Value | None   a module's or class's attribute, where that is constant
    dotted_name(value) -> str | None      "os.path.join", "len", "functools.wraps"
    real_class(value) -> type | None      the class that a value such as `int` or `KeyError` is
    effect_of(callee) -> Effect | None    a call with an outside effect: stub it with `m.stub`,
                                          giving `.returns`; `.name` is its dotted name

Operators: each of these gives the model for one symbol
    binary("+") -> (m, a, b)              + - * / // % ** << >> & | ^ @
    in_place("+") -> (m, a, b)            `a += b`; gives the value to assign
    unary("-") -> (m, a)                  - + ~
    comparison("<") -> (m, a, b)          == != < <= > >= is, "is not", in, "not in". Gives any
                                          value: apply `truth` for a condition
    truth(m, value) -> Bool
    get_item(m, a, key), set_item(m, a, key, value), delete_item(m, a, key)    keys may be slices
    length(m, value)

Iteration. Keep `cursor`, `position` and `next` in temporaries:
    cursor = begin(m, iterable); position = START
    loop while has_item(m, next := step(m, cursor, position)):
        target = item_of(m, next); position = following(m, position); ...
    begin_unordered(m, iterable)          for a loop whose outcome no order could change; `begin`
                                          gives up on a set of several members
    unpack(m, value, count, star=None) -> Tuple    `count` targets, of which number `star` takes a
                                          list; read the result with `get_item`
    spread(m, value) -> list[Value]       `*value` in a call. `Unmodelled` unless the count is fixed
    spread_keywords(m, value) -> dict[str, Value]    `**value`, likewise
    Displays and comprehensions grow through `call_method`: append, extend, add, update.

Text
    format_value(m, value, conversion, spec) -> Value    one f-string field. `conversion` is "",
                                          "r", "s" or "a"; `spec` is a value, or None
    join_text(m, *parts) -> Value         the f-string

Attributes and calls, on a callee or receiver that the library owns, or an opaque one
    get_attribute(m, value, name), set_attribute(m, value, name, new)
    call(m, callee, args, keywords), call_method(m, receiver, name, args, keywords)

Classes and exceptions
    instance_of(m, value, classes) -> Bool    `isinstance`, and the test of an `except`
    exception(m, name, message)           for `Semantics.exception`. The type's name is "KeyError",
                                          or dotted outside the builtins: "json.JSONDecodeError"
    exception_class(name) -> type | None  the real class of that name
    exception_fields(m, base, args) -> dict[str, Value]    `args` and `$message`, for an instance
                                          of a user's subclass of the real class `base`
    as_raised(m, value) -> Value          the operand of `raise`: a built-in class is instantiated
    match_sequence(m, value) -> Bool, match_mapping(m, value) -> Bool    the type tests of patterns
"""

from importlib import import_module

from covanalyze.ir.types import BOOL, NONE
from covanalyze.languages.python.library import times
from covanalyze.languages.python.library.attributes import get_attribute, set_attribute
from covanalyze.languages.python.library.bridge import constant
from covanalyze.languages.python.library.calls import as_raised, call, call_method
from covanalyze.languages.python.library.classes import instance_of, match_mapping, match_sequence
from covanalyze.languages.python.library.comparing import truth
from covanalyze.languages.python.library.draining import spread, spread_keywords, unpack
from covanalyze.languages.python.library.effects import effect_of
from covanalyze.languages.python.library.exception_arguments import exception_fields
from covanalyze.languages.python.library.exceptions import exception, exception_class
from covanalyze.languages.python.library.formatting import format_value, join_text
from covanalyze.languages.python.library.iteration import (
    START,
    begin,
    begin_unordered,
    following,
    has_item,
    item_of,
    new_iterator,
    step,
)
from covanalyze.languages.python.library.keys import new_dict
from covanalyze.languages.python.library.kinds import (
    BYTES,
    DICT,
    FLOAT,
    FROZENSET,
    INT,
    LIST,
    SET,
    STR,
    TUPLE,
    dict_of,
    frozenset_of,
    list_of,
    owns,
    set_of,
    tuple_of,
    tuple_of_any_length,
)
from covanalyze.languages.python.library.lengths import length
from covanalyze.languages.python.library.named_values import builtin, member
from covanalyze.languages.python.library.namespace import dotted_name, module, real_class
from covanalyze.languages.python.library.operators import binary, comparison, in_place, unary
from covanalyze.languages.python.library.outside_calls import Effect
from covanalyze.languages.python.library.proxies import Proxy
from covanalyze.languages.python.library.results import describe
from covanalyze.languages.python.library.sequences import new_list, new_tuple
from covanalyze.languages.python.library.sets import new_set
from covanalyze.languages.python.library.subscripts import (
    delete_item,
    get_item,
    new_slice,
    set_item,
)

# These only register models.
for _name in (
    "counters",
    "functions",
    "iterators",
    "logs",
    "mathematics",
    "patterns",
    "scalars",
    "sorting",
    "streams",
    "strings",
    "utilities",
):
    import_module(f"{__name__}.{_name}")

__all__ = [
    "BOOL",
    "BYTES",
    "DICT",
    "FLOAT",
    "FROZENSET",
    "INT",
    "LIST",
    "NONE",
    "SET",
    "START",
    "STR",
    "TUPLE",
    "Effect",
    "Proxy",
    "as_raised",
    "begin",
    "begin_unordered",
    "binary",
    "builtin",
    "call",
    "call_method",
    "comparison",
    "constant",
    "delete_item",
    "describe",
    "dict_of",
    "dotted_name",
    "effect_of",
    "exception",
    "exception_class",
    "exception_fields",
    "following",
    "format_value",
    "frozenset_of",
    "get_attribute",
    "get_item",
    "has_item",
    "in_place",
    "instance_of",
    "item_of",
    "join_text",
    "length",
    "list_of",
    "match_mapping",
    "match_sequence",
    "member",
    "module",
    "new_dict",
    "new_iterator",
    "new_list",
    "new_set",
    "new_slice",
    "new_tuple",
    "owns",
    "real_class",
    "set_attribute",
    "set_item",
    "set_of",
    "spread",
    "spread_keywords",
    "step",
    "times",
    "truth",
    "tuple_of",
    "tuple_of_any_length",
    "unary",
    "unpack",
]
