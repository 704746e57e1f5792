"""The JDK, as far as the Java front end needs it. No JDK is needed at run time.

Values
    A primitive is a `Bool`, `Int` or `Float` whose type is one of `PRIMITIVES`. A boxed value is
    the same class of value with the type `BOXES[name]`: it has no identity, and `box` and `unbox`
    only change the type. A `String` is a `Str` of type `STRING`, one UTF-16 unit to a character
    (`string` splits a Python text that way). An array is a `Ref` to `Items` whose type comes from
    `array_of`. An enum constant is a `Ref` with the fields `$name` and `$ordinal`. An exception is
    a `Ref` with `$message` (null, a text, or absent when not known) and `$cause`. Any other JDK
    object is private to this package; its `type.cls` is a `JdkClass`.

Static typing
    `find_class("java.util.Map.Entry")` gives a `JdkClass`, with its `type_parameters`, direct
    `supertypes`, `constructors`, `methods(name)` and `static_field(name)`. Every public overload is
    listed, whether modelled or not. Signatures are made of `TypeName`s.

Calls
    Pass every call that resolves to a JDK `JdkMember` to `caller(member)`, an `Op` model. It takes
    the receiver first, each argument already converted to its parameter's type, variable arguments
    packed in an array. It checks the receiver for null, dispatches on its run-time class (to user
    code too), and falls back on a typed unknown. Stub the call instead if `member.outside`.
    `initialize` stands for `super(...)` in a class that extends a JDK class, and
    `caller(member, virtual=False)` for `super.method(...)`. `read_field` gives a static field.

Calling back
    `m.language` must implement `UserCode`.

Every function here takes unions and opaque values, and none raises `Unmodelled` unless it says so.
"""

from covanalyze.languages.java.library.catalog import (
    JdkClass,
    JdkMember,
    StaticField,
    TypeName,
    find_class,
)
from covanalyze.languages.java.library.data import describe, observed, unparse
from covanalyze.languages.java.library.dispatch import (
    FieldAccess,
    UserCode,
    caller,
    is_instance,
    read_field,
)
from covanalyze.languages.java.library.input_types import input_type
from covanalyze.languages.java.library.kinds import (
    BOOLEAN,
    BOXES,
    BYTE,
    CHAR,
    CONTENTS,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    PRIMITIVES,
    SHORT,
    STRING,
    UNBOXED,
    array_of,
    box,
    string,
    unbox,
)
from covanalyze.languages.java.library.protocols import (
    VALUE_BASED,
    class_literal,
    equals,
    exception,
    has_next,
    hash_code,
    identical,
    iterator,
    next_item,
    to_text,
)
from covanalyze.languages.java.library.subclasses import initialize

__all__ = [
    "BOOLEAN",
    "BOXES",
    "BYTE",
    "CHAR",
    "CONTENTS",
    "DOUBLE",
    "FLOAT",
    "INT",
    "LONG",
    "PRIMITIVES",
    "SHORT",
    "STRING",
    "UNBOXED",
    "VALUE_BASED",
    "FieldAccess",
    "JdkClass",
    "JdkMember",
    "StaticField",
    "TypeName",
    "UserCode",
    "array_of",
    "box",
    "caller",
    "class_literal",
    "describe",
    "equals",
    "exception",
    "find_class",
    "has_next",
    "hash_code",
    "identical",
    "initialize",
    "input_type",
    "is_instance",
    "iterator",
    "next_item",
    "observed",
    "read_field",
    "string",
    "to_text",
    "unbox",
    "unparse",
]
