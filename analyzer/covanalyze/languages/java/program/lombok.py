"""What Lombok makes of a class, for the annotations and settings that are listed here.

Any other annotation of Lombok's, argument or key of `lombok.config` may rewrite the class in a way
that is not known. Its bodies are then not followed, so they give neither proofs nor rows.
`data_classes/` writes out the members that Lombok adds.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from covanalyze.languages.java.source import annotations
from covanalyze.languages.java.source.annotations import Annotation
from covanalyze.languages.java.source.files import JavaFile
from covanalyze.languages.java.syntax.tree import CLASSES, METHODS, Syntax

# The Lombok annotations on a declaration, without their package, each with its arguments.
Marks = Mapping[str, Mapping[str, str]]

# By annotation, the type of the logger that it adds. None for one that is out of sight.
_LOGGERS = {
    "Slf4j": "org.slf4j.Logger",
    "XSlf4j": "org.slf4j.ext.XLogger",
    "Log": "java.util.logging.Logger",
    "Log4j": "org.apache.log4j.Logger",
    "Log4j2": "org.apache.logging.log4j.Logger",
    "CommonsLog": "org.apache.commons.logging.Log",
    "JBossLog": "org.jboss.logging.Logger",
    "Flogger": "com.google.common.flogger.FluentLogger",
}
# What a logger of `@CustomLog` is taken for, unless it is one of the above.
_ANY_LOGGER = _LOGGERS["Slf4j"]
# What that logger may be called, where the `lombok.config` that names it is out of sight.
_LOGGER_NAMES = ("log", "LOG", "logger", "LOGGER")
# Since this version, Lombok marks what it writes as generated unless it is told not to.
_MARKS_SINCE = (1, 18, 34)
# Since this version, it knows Jakarta's `@Nonnull`.
_JAKARTA_SINCE = (1, 18, 28)
LOCKING = ("Synchronized", "Locked", "Locked.Read", "Locked.Write")
_LEVEL = r"([\w.]+\.)?(PUBLIC|MODULE|PROTECTED|PACKAGE|PRIVATE|NONE)"
_FLAG, _NAME, _ANYTHING = "true|false", r'"[\w$]*"', ".*"
_CONSTRUCTOR = {"access": _LEVEL, "staticName": _NAME, "onConstructor": _ANYTHING}
_NAMES, _RANK = rf"{_NAME}|\{{\s*({_NAME}\s*,?\s*)*\}}", r"-? ?(0|[1-9]\d*)"
_CHOICE_OF_FIELDS = {
    **dict.fromkeys(("callSuper", "doNotUseGetters", "onlyExplicitlyIncluded"), _FLAG),
    **dict.fromkeys(("of", "exclude"), _NAMES),
}
_BUILDER = {
    **dict.fromkeys(("builderMethodName", "buildMethodName", "setterPrefix"), _NAME),
    "toBuilder": _FLAG,
}
_WITH = {"value": _LEVEL, "onMethod": _ANYTHING, "onParam": _ANYTHING}
# By annotation, the arguments that are modelled and the values that each may have. None allows any:
# they change no code that is followed.
_MODELLED: dict[str, Mapping[str, str] | None] = {
    "Getter": {"value": _LEVEL, "lazy": _FLAG, "onMethod": _ANYTHING},
    **dict.fromkeys(("Setter", "With", "Wither"), _WITH),
    "NoArgsConstructor": {**_CONSTRUCTOR, "force": _FLAG},
    "RequiredArgsConstructor": _CONSTRUCTOR,
    "AllArgsConstructor": _CONSTRUCTOR,
    "Data": {"staticConstructor": _NAME},
    "Value": {"staticConstructor": _NAME},
    "FieldDefaults": {"level": _LEVEL, "makeFinal": _FLAG},
    "Accessors": {"chain": _FLAG, "fluent": _FLAG, "makeFinal": _FLAG, "prefix": _NAMES},
    "Cleanup": {"value": _NAME},
    "ExtensionMethod": {"value": _ANYTHING, "suppressBaseMethods": _FLAG},
    "ToString": {**_CHOICE_OF_FIELDS, "includeFieldNames": _FLAG},
    "ToString.Include": {"rank": _RANK, "name": r'"[^"\\]*"'},
    "EqualsAndHashCode": {
        **_CHOICE_OF_FIELDS,
        "cacheStrategy": r"([\w.]+\.)?(NEVER|LAZY)",
        "onParam": _ANYTHING,
    },
    "EqualsAndHashCode.Include": {"rank": _RANK, "replaces": _NAME},
    "Builder": {**_BUILDER, "builderClassName": r'"[\w$*]*"', "access": _LEVEL},
    "SuperBuilder": _BUILDER,
    "Builder.ObtainVia": {"field": _NAME, "method": _NAME, "isStatic": _FLAG},
    "Singular": {"value": _NAME, "ignoreNullCollections": _FLAG},
    "StandardException": {"access": _LEVEL},
    "Delegate": {"types": _ANYTHING, "excludes": _ANYTHING},
    "FieldNameConstants": {
        **dict.fromkeys(("asEnum", "onlyExplicitlyIncluded"), _FLAG),
        "level": _LEVEL,
        "innerTypeName": _NAME,
    },
    **{
        name: {}
        for name in (
            *("NonNull", "NonFinal", "PackagePrivate", "UtilityClass", "Builder.Default"),
            *("Generated", "Tolerate", "ToString.Exclude", "EqualsAndHashCode.Exclude"),
            *("FieldNameConstants.Include", "FieldNameConstants.Exclude", *LOCKING),
        )
    },
    **dict.fromkeys(("SneakyThrows", "Jacksonized", "WithBy", "CustomLog", *_LOGGERS)),
}
# On a method or its parameter, these add members to the class or change those that are added.
_SHAPING = frozenset(
    {"Builder", "Builder.ObtainVia", "Singular", "ToString.Include", "EqualsAndHashCode.Include"}
)
# The keys of `lombok.config`, in lower case, that are modelled or change no followed code.
_SETTINGS = re.compile(
    r"config\.stopbubbling|checkerframework|lombok\.("
    r"accessors\.(chain|fluent|makefinal|prefix|capitalization)|getter\.noisprefix"
    r"|fielddefaults\.default(final|private)|nonnull\.exceptiontype"
    r"|log\.(fieldname|fieldisstatic|custom\.declaration)|noargsconstructor\.extraprivate"
    r"|[\w.]*flagusage|add\w+|copy\w*annotations\w*|anyconstructor\.\w+|extern\.findbugs\.\w+"
    r"|(tostring|equalsandhashcode)\.(callsuper|donotusegetters)|builder\.classname"
    r"|tostring\.(includefieldnames|onlyexplicitlyincluded)|singular\.(useguava|auto)"
    r"|fieldnameconstants\.(innertypename|uppercase))"
)
_NULL_EXCEPTIONS = {
    **dict.fromkeys(("nullpointerexception", "jdk", "guava"), "NullPointerException"),
    "illegalargumentexception": "IllegalArgumentException",
}
# Lombok takes these for its own `@NonNull` in the members that it writes.
_NON_NULL = re.compile(
    r"(lombok|org\.springframework\.lang|androidx?\.(support\.)?annotation"
    r"|org\.jspecify\.annotations|edu\.umd\.cs\.findbugs\.annotations"
    r"|org\.checkerframework\.checker\.nullness\.qual)\.NonNull"
    r"|(javax|jakarta)\.annotation\.Nonnull|org\.jetbrains\.annotations\.NotNull"
)
_VALIDATION = re.compile(r"(javax|jakarta)\.validation\.constraints(\.NotNull)?")
_VISIBILITIES = frozenset({"public", "protected", "private"})


def short_name(annotation: Annotation, file: JavaFile) -> str | None:
    """None unless it is Lombok's."""
    name = annotation.name
    if name.startswith("lombok."):
        return re.sub(r"^([a-z]\w*\.)+", "", name)
    own = [each for each in file.wildcards if each.split(".")[0] == "lombok"]
    if not own or name[0].islower() or file.may_declare(name.partition(".")[0]):
        return None
    for outer in (each.rpartition(".")[2] for each in own):  # as `import lombok.Builder.*` does
        if f"{outer}.{name}" in _MODELLED:
            return f"{outer}.{name}"
    known = name in _MODELLED or name == "Helper"
    return name if known or own == file.wildcards else None


def marks(declaration: Syntax, file: JavaFile) -> Marks:
    found = {}
    for each in annotations.on(declaration, file) if "lombok" in file.text else ():
        if name := short_name(each, file):
            found[name] = {key.rstrip("_"): it.shown for key, it in each.arguments.items()}
    return found


def _unmodelled(found: Marks) -> Iterator[str]:
    for name, arguments in found.items():
        allowed = _MODELLED.get(name, {})
        if name not in _MODELLED:
            yield f"Lombok's @{name}"
        for key, value in arguments.items() if allowed is not None else ():
            if not re.fullmatch((allowed or {}).get(key, "(?!)"), value):
                yield f"Lombok's @{name}({key} = {value})"


def check(declaration: Syntax, file: JavaFile) -> str | None:
    """What is not modelled among the annotations of a method or a local variable."""
    return next(_unmodelled(marks(declaration, file)), None)


def level(arguments: Mapping[str, str], key: str) -> str | None:
    """An `AccessLevel` as a keyword, which is empty for a package. None for `NONE`."""
    word = arguments.get(key, "PUBLIC").rpartition(".")[2].lower()
    return None if word == "none" else word if word in _VISIBILITIES else ""


def text(arguments: Mapping[str, str], key: str, default: str = "") -> str:
    """A string argument. An empty one stands for the default."""
    return arguments.get(key, "").strip('"') or default


def texts(value: str) -> list[str]:
    """Those of an argument that is one string or an array of them."""
    return re.findall(r'"([^"]*)"', value)


def class_names(value: str) -> list[str]:
    """Those of an argument that is one class literal or an array of them."""
    return re.findall(r"([\w$.]+)\s*\.\s*class\b", value)


def version_among(class_path: Sequence[Path]) -> tuple[int, ...] | None:
    """Lombok's version, if the name of a jar shows it."""
    names = (re.fullmatch(r"lombok-(\d+)\.(\d+)\.(\d+)\.jar", it.name) for it in class_path)
    return next((tuple(map(int, found.groups())) for found in names if found), None)


class AccessorStyle(NamedTuple):
    """Whether a field's accessors have its own name, its setter returns `this`, and they are
    final."""

    fluent: bool
    chain: bool
    final: bool


class Lombok:
    """What Lombok's annotations say about one class.

    `members` are its record components and declarations. `outer` is for the class around it, of
    which a local or anonymous class is no member.
    """

    def __init__(
        self,
        file: JavaFile,
        node: Syntax,
        members: Sequence[Syntax],
        outer: "Lombok | None",
        is_member: bool,
        read_settings: Callable[[Path], Mapping[str, str]],
        read_version: Callable[[], tuple[int, ...] | None] = lambda: None,
    ) -> None:
        self._file = file
        self._node = node
        self._members = members
        self._outer = outer
        self._is_member = is_member
        self._read_settings = read_settings
        self._read_version = read_version
        self.marks = marks(node, file) if node.kind in CLASSES else {}

    @property
    def settings(self) -> Mapping[str, str]:
        return self._read_settings(self._file.folder)

    def setting(self, key: str) -> str:
        """The value in `lombok.config` of a key without its `lombok.`. Empty if there is none."""
        return self.settings.get(f"lombok.{key.lower()}", "")

    def is_on(self, key: str, default: bool = False) -> bool:
        return (self.setting(key).lower() or str(default).lower()) == "true"

    @property
    def version(self) -> tuple[int, ...] | None:
        return self._read_version()

    def is_older_than(self, version: tuple[int, ...]) -> bool:
        """A Lombok whose version is not known is taken to be no older."""
        return (self.version or version) < version

    @property
    def marks_as_generated(self) -> bool:
        """Whether its members are known to get `@lombok.Generated`, which coverage tools skip."""
        by_default = (self.version or ()) >= _MARKS_SINCE
        return self.is_on("addLombokGeneratedAnnotation", by_default)

    def cause(self, *names: str, on: Syntax | None = None) -> Syntax:
        """The first of these annotations on a member, or else on the class, or else its name."""
        for declaration in filter(None, (on, self._node) if names else ()):
            found = {
                short_name(it, self._file): it for it in annotations.on(declaration, self._file)
            }
            if name := next((name for name in names if name in found), None):
                return found[name].node
        return self._node.get("name") or self._node

    @cached_property
    def _of_members(self) -> list[Marks]:
        declared = self._members if "lombok" in self._file.text else []
        return [
            marks(it, self._file) for it in declared if not it.kind.endswith("class_declaration")
        ]

    def uses(self, *names: str) -> bool:
        """Whether the class or one of its members has one of these annotations."""
        return any(name in each for each in (self.marks, *self._of_members) for name in names)

    @cached_property
    def unmodelled(self) -> str | None:
        """What may rewrite the whole class, or one around it, in a way that is not known."""
        shaping = [self.marks, *self._shaping_marks()] if "lombok" in self._file.text else []
        found = [what for each in shaping for what in _unmodelled(each)]
        values = [value for each in shaping for it in each.values() for value in it.values()]
        if self._file.private and any(re.search(r'"|\d', value) for value in values):
            found.append("the arguments of Lombok's annotations in a git-ignored file")
        if self.marks.get("FieldNameConstants", {}).get("asEnum") == "true" and any(
            it.kind in CLASSES and it["name"].text == self.constants_name for it in self._members
        ):
            found.append("Lombok's @FieldNameConstants with an enum that is partly written")
        if self.marks or any(self._of_members):
            found += [
                f"`{it}` in lombok.config" for it in self.settings if not _SETTINGS.fullmatch(it)
            ]
        return next(iter(found), self._outer.unmodelled if self._outer else None)

    def _shaping_marks(self) -> Iterator[Marks]:
        for member in self._members:
            if member.kind in ("field_declaration", "formal_parameter"):
                yield marks(member, self._file)
            elif member.kind in METHODS:
                listed = member.get("parameters")
                for node in (member, *(listed.children if listed else ())):
                    yield {k: v for k, v in marks(node, self._file).items() if k in _SHAPING}

    @property
    def hides_methods(self) -> bool:
        """Whether it gets methods whose names are not worked out. They may override others."""
        return bool(self.unmodelled) or self.uses("WithBy")

    def _accessors(self, own: Marks) -> dict[str, str]:
        """The arguments of `@Accessors` that are in force for a field with these annotations."""
        if self._outer:
            around = self._outer._accessors({})
        else:
            flags = ("chain", "fluent", "makeFinal")
            around = {it: self.setting(f"accessors.{it}").lower() for it in flags}
            listed = self.setting("accessors.prefix").splitlines()
            around["prefix"] = ", ".join(f'"{each}"' for each in listed)
        return {**around, **self.marks.get("Accessors", {}), **own.get("Accessors", {})}

    def accessor_style(self, field: Marks) -> AccessorStyle:
        chosen = self._accessors(field)
        flags = chosen["fluent"], chosen["chain"] or chosen["fluent"], chosen["makeFinal"]
        return AccessorStyle(*(flag == "true" for flag in flags))

    def without_prefix(self, name: str, field: Marks) -> str | None:
        """A field's name as its accessors have it. None if it has none of the listed prefixes."""
        for prefix in texts(self._accessors(field)["prefix"]) or [""]:
            rest = name.removeprefix(prefix)
            if not prefix:
                return name
            if rest and rest != name and not (prefix[-1].isalpha() and rest[0].islower()):
                return rest[0].lower() + rest[1:]
        return None

    def joined(self, verb: str, name: str) -> str:
        """`get` and `age` as `getAge`."""
        kept = (
            self.setting("accessors.capitalization").lower() == "beanspec" and name[1:2].isupper()
        )
        return verb + (name if kept or not verb else name[:1].upper() + name[1:])

    def builder_name(self, built: str, pattern: str = "") -> str:
        return (pattern or self.setting("builder.className") or "*Builder").replace("*", built)

    @property
    def constants_name(self) -> str:
        """That of the class which `@FieldNameConstants` adds."""
        configured = self.setting("fieldNameConstants.innerTypeName") or "Fields"
        return text(self.marks.get("FieldNameConstants", {}), "innerTypeName", configured)

    def class_modifiers(self, written: frozenset[str]) -> frozenset[str]:
        outer = self._outer
        if outer and self._is_member and "UtilityClass" in outer.marks:
            written |= {"static"}
        final = {"Value", "UtilityClass"} & self.marks.keys() and "NonFinal" not in self.marks
        return written | {"final"} if final else written

    def field_modifiers(self, written: frozenset[str], own: Marks) -> frozenset[str]:
        if "UtilityClass" in self.marks:
            written |= {"static"}
        if "static" in written or self._node.kind == "program":
            return written
        defaults = self.marks.get("FieldDefaults", {})
        final, visibility = (
            "Value" in self.marks or self.is_on(f"fieldDefaults.default{it}")
            for it in ("final", "private")
        )
        if defaults.get("makeFinal", str(final).lower()) == "true" and "NonFinal" not in own:
            written |= {"final"}
        chosen = level(defaults, "level") if "level" in defaults else "private" * visibility
        if chosen and not written & _VISIBILITIES and "PackagePrivate" not in own:
            written |= {chosen}
        return written

    def checks_null(self, declaration: Syntax) -> bool | None:
        """Whether the members that Lombok writes for a field refuse null. None if that depends on
        an annotation that only some versions of Lombok know."""
        file = self._file
        for each in annotations.on(declaration, file):
            if not re.search(r"(?i)\bno[nt]null$", each.name):
                continue
            names = [each.name, *(f"{package}.{each.name}" for package in file.wildcards)]
            if any(map(_NON_NULL.fullmatch, names)):
                newer = "jakarta.annotation.Nonnull" in names
                return None if newer and self.is_older_than(_JAKARTA_SINCE) else True
            if not any(map(_VALIDATION.fullmatch, names)):
                return None
        return False

    @property
    def null_exception(self) -> str | None:
        """What a null check throws. None if it is an `assert`, or is not known."""
        chosen = self.setting("nonNull.exceptionType").lower() or "nullpointerexception"
        return _NULL_EXCEPTIONS.get(chosen)

    @property
    def branches_on_null(self) -> bool:
        """Whether a null check is an `if`, and not a call of a library's method."""
        return self.setting("nonNull.exceptionType").lower() not in ("jdk", "guava")

    @property
    def extension_classes(self) -> list[str]:
        """The names of those whose static methods may stand in for an object's own."""
        return class_names(self.marks.get("ExtensionMethod", {}).get("value", ""))

    def logger_type(self, field: str) -> str | None:
        """The type of the field of this name, if it is a logger that Lombok adds."""
        loggers = [type for name, type in _LOGGERS.items() if name in self.marks]
        if "CustomLog" in self.marks:
            declared = self.setting("log.custom.declaration")
            if not declared:
                return _ANY_LOGGER if field in _LOGGER_NAMES and self._is_free(field) else None
            type = declared.split()[0]
            loggers.append(type if type in _LOGGERS.values() else _ANY_LOGGER)
        named = loggers and field == (self.setting("log.fieldName") or "log")
        return loggers[0] if named else None

    def _is_free(self, name: str) -> bool:
        """Whether the file neither declares nor imports a variable of this name."""
        parents = (each.parent for each in self._file.source.occurrences(name))
        declared = any(it and it.kind == "variable_declarator" for it in parents)
        return not declared and name not in self._file.static_imports

    @property
    def changes_behaviour(self) -> bool:
        """Whether the class, if it compiled without Lombok, could behave otherwise than with it."""
        file = self._file
        nodes = self._node.descendants("annotation", "marker_annotation")
        names = {short_name(annotations.of(it, file), file) for it in nodes}
        return bool(names - {None, "Getter", "Setter", "SneakyThrows", "Generated", *_LOGGERS})
