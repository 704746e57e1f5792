"""The members that the compiler adds to a record or an enum."""

from collections.abc import Iterator

from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.data_classes.writing import Member, Written, field_type


def members(cls: UserClass, own: Written) -> Iterator[Member]:
    if cls.kind in ("record", "enum"):
        for text in _of_record(cls, own) if cls.kind == "record" else _of_enum(cls):
            yield Member(cls.node["name"], text)


def _of_record(cls: UserClass, own: Written) -> Iterator[str]:
    fields = cls.instance_fields.values()
    taken = [
        (None if it.constructor else it.simple, [each.erased.name for each in it.formal_types])
        for it in own.every
    ]
    for field in fields:
        if (field.name, []) not in taken:
            yield f"public {field_type(field)} {field.name}() {{ return this.{field.name}; }}"
    if ("equals", ["java.lang.Object"]) not in taken:
        same = [f"java.util.Objects.equals(this.{it.name}, that.{it.name})" for it in fields]
        test = " && ".join([f"o instanceof {cls.simple} that", *same])
        yield f"public boolean equals(Object o) {{ return {test}; }}"
    if ("toString", []) not in taken:
        parts = ' + ", " + '.join(f'"{it.name}=" + this.{it.name}' for it in fields) or '""'
        yield f'public String toString() {{ return "{cls.simple}[" + {parts} + "]"; }}'
    if ("hashCode", []) not in taken:
        yield "public native int hashCode();"  # its result is not specified
    if (None, [field.declared.erased.name for field in fields]) not in taken:
        yield f"public {cls.simple} {{}}"


def _of_enum(cls: UserClass) -> Iterator[str]:
    name = cls.simple
    yield f"public static {name}[] values() {{ return new {name}[] {{{', '.join(cls.members)}}}; }}"
    arms = "".join(f'case "{each}": return {name}.{each};' for each in cls.members)
    yield (
        f"public static {name} valueOf(String $name) {{ switch ($name) {{ {arms} }}"
        f' throw new IllegalArgumentException("No enum constant {cls.qualified}." + $name); }}'
    )
