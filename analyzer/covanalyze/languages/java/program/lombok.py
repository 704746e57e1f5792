"""What Lombok makes of a class, for the annotations and settings that are listed here.

Any other annotation of Lombok's, argument or key of `lombok.config` may rewrite the class in a way
that is not known. Its bodies are then not followed, so they give neither proofs nor rows.
`data_classes.py` writes out the members that Lombok adds.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from covanalyze.languages.java.source import annotations
from covanalyze.languages.java.source.annotations import Annotation
from covanalyze.languages.java.source.files import JavaFile
from covanalyze.languages.java.syntax.tree import CLASSES, Syntax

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
LOCKING = ("Synchronized", "Locked", "Locked.Read", "Locked.Write")
_LEVEL = r"([\w.]+\.)?(PUBLIC|MODULE|PROTECTED|PACKAGE|PRIVATE|NONE)"
_FLAG, _NAME, _ANYTHING = "true|false", r'"[\w$]*"', ".*"
_CONSTRUCTOR = {"access": _LEVEL, "staticName": _NAME, "onConstructor": _ANYTHING}
# By annotation, the arguments that are modelled and the values that each may have. None allows any:
# the annotation only adds members whose calls are unknown anyway.
_MODELLED: dict[str, Mapping[str, str] | None] = {
    "Getter": {"value": _LEVEL, "lazy": _FLAG, "onMethod": _ANYTHING},
    "Setter": {"value": _LEVEL, "onMethod": _ANYTHING, "onParam": _ANYTHING},
    "NoArgsConstructor": {**_CONSTRUCTOR, "force": _FLAG},
    "RequiredArgsConstructor": _CONSTRUCTOR,
    "AllArgsConstructor": _CONSTRUCTOR,
    "Data": {"staticConstructor": _NAME},
    "Value": {"staticConstructor": _NAME},
    "FieldDefaults": {"level": _LEVEL, "makeFinal": _FLAG},
    "Accessors": {"chain": _FLAG, "fluent": _FLAG, "makeFinal": _FLAG, "prefix": _ANYTHING},
    "Cleanup": {"value": _NAME},
    "ExtensionMethod": {"value": _ANYTHING, "suppressBaseMethods": _FLAG},
    **{
        name: {}
        for name in (
            *("NonNull", "NonFinal", "PackagePrivate", "UtilityClass", "Builder.Default"),
            *("Generated", "Tolerate", *LOCKING),
        )
    },
    **dict.fromkeys(
        (
            *("ToString", "ToString.Include", "ToString.Exclude", "EqualsAndHashCode"),
            *("EqualsAndHashCode.Include", "EqualsAndHashCode.Exclude", "SneakyThrows"),
            *("Builder", "SuperBuilder", "Singular", "Builder.ObtainVia", "Jacksonized"),
            *("With", "Wither", "WithBy", "Delegate", "StandardException", "FieldNameConstants"),
            *("FieldNameConstants.Include", "FieldNameConstants.Exclude", "CustomLog", *_LOGGERS),
        )
    ),
}
# The keys of `lombok.config`, in lower case, that are modelled or change no followed code.
_SETTINGS = re.compile(
    r"config\.stopbubbling|checkerframework|lombok\.("
    r"accessors\.(chain|fluent|makefinal|prefix|capitalization)|getter\.noisprefix"
    r"|fielddefaults\.default(final|private)|nonnull\.exceptiontype"
    r"|log\.(fieldname|fieldisstatic|custom\.declaration)|noargsconstructor\.extraprivate"
    r"|[\w.]*flagusage|add\w+|copy\w*annotations\w*|anyconstructor\.\w+|extern\.findbugs\.\w+"
    r"|(tostring|equalsandhashcode|singular|builder|fieldnameconstants)\.\w+)"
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
    if name == "Default" and "lombok.Builder" in own:
        return "Builder.Default"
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
    ) -> None:
        self._file = file
        self._node = node
        self._members = members
        self._outer = outer
        self._is_member = is_member
        self._read_settings = read_settings
        self.marks = marks(node, file) if node.kind in CLASSES else {}

    @property
    def settings(self) -> Mapping[str, str]:
        return self._read_settings(self._file.folder)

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
        fields = [marks(it, self._file) for it in self._members if it.kind == "field_declaration"]
        found = [what for each in (self.marks, *fields) for what in _unmodelled(each)]
        if self.marks or any(self._of_members):
            found += [
                f"`{it}` in lombok.config" for it in self.settings if not _SETTINGS.fullmatch(it)
            ]
        return next(iter(found), self._outer.unmodelled if self._outer else None)

    @cached_property
    def hides_methods(self) -> bool:
        """Whether it gets methods whose names are not worked out. They may override others."""
        if self.unmodelled or self.uses("Delegate", "Tolerate", "WithBy"):
            return True
        if not self.uses("Getter", "Setter", "Data", "Value", "With", "Wither"):
            return False
        renamed = ("accessors.prefix", "accessors.capitalization", "getter.noisprefix")
        if any(
            self.settings.get(f"lombok.{it}", "") not in ("", "false", "basic") for it in renamed
        ):
            return True
        return any("prefix" in self._accessors(each) for each in ({}, *self._of_members))

    def _accessors(self, own: Marks) -> dict[str, str]:
        outer, prefix = self._outer, "lombok.accessors."
        configured = {
            it: self.settings[prefix + it]
            for it in ("chain", "fluent")
            if self.settings.get(prefix + it)
        }
        around = outer._accessors({}) if outer else configured
        return {**around, **self.marks.get("Accessors", {}), **own.get("Accessors", {})}

    def accessor_style(self, field: Marks) -> tuple[bool, bool]:
        """Whether a field's accessors have its own name, and whether its setter returns `this`."""
        chosen = self._accessors(field)
        fluent = chosen.get("fluent", "false")
        return fluent == "true", chosen.get("chain", fluent) == "true"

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
            "Value" in self.marks
            or self.settings.get(f"lombok.fielddefaults.default{it}") == "true"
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
                return True
            if not any(map(_VALIDATION.fullmatch, names)):
                return None
        return False

    @property
    def null_exception(self) -> str | None:
        """What a null check throws. None if it is an `assert`, or is not known."""
        chosen = self.settings.get("lombok.nonnull.exceptiontype") or "nullpointerexception"
        return _NULL_EXCEPTIONS.get(chosen)

    @property
    def extension_classes(self) -> list[str]:
        """The names of those whose static methods may stand in for an object's own."""
        listed = self.marks.get("ExtensionMethod", {}).get("value", "")
        return re.findall(r"([\w$.]+)\s*\.\s*class\b", listed)

    def logger_type(self, field: str) -> str | None:
        """The type of the field of this name, if it is a logger that Lombok adds."""
        loggers = [type for name, type in _LOGGERS.items() if name in self.marks]
        named = loggers and field == (self.settings.get("lombok.log.fieldname") or "log")
        return loggers[0] if named else None

    @property
    def changes_behaviour(self) -> bool:
        """Whether the class, if it compiled without Lombok, could behave otherwise than with it."""
        file = self._file
        nodes = self._node.descendants("annotation", "marker_annotation")
        names = {short_name(annotations.of(it, file), file) for it in nodes}
        return bool(names - {None, "Getter", "Setter", "SneakyThrows", "Generated", *_LOGGERS})
