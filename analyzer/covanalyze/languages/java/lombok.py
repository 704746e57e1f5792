"""What Lombok makes of a class, for the annotations and settings that are listed here.

Any other annotation of Lombok's, argument or key of `lombok.config` may rewrite the class in a way
that is not known. Its bodies are then not followed, so they give neither proofs nor rows.
`implicit.py` writes out the members that Lombok adds.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from covanalyze.languages.java import annotations
from covanalyze.languages.java.annotations import Annotation
from covanalyze.languages.java.syntax import Syntax

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass
    from covanalyze.languages.java.project import Unit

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


def read_settings(folder: Path) -> dict[str, str]:
    """Those of each `lombok.config` in and above the folder, in lower case but for a field's name.
    A line that is not understood stands as a key."""
    path = folder / "lombok.config"
    own: dict[str, str] = {}
    try:
        lines = path.read_text("utf-8-sig", "replace").splitlines() if path.is_file() else []
    except OSError:
        lines = ["a file that cannot be read"]
    for line in filter(None, (line.strip() for line in lines if not line.lstrip().startswith("#"))):
        key, _, value = (part.strip() for part in line.partition("="))
        key = key.rstrip("+- ").lower().removeprefix("clear ").strip()
        own[key] = value if key == "lombok.log.fieldname" else value.lower()
    if own.get("config.stopbubbling") == "true" or folder.parent == folder:
        return own
    return read_settings(folder.parent) | own


def short_name(annotation: Annotation, unit: "Unit") -> str | None:
    """None unless it is Lombok's."""
    name = annotation.name
    if name.startswith("lombok."):
        return re.sub(r"^([a-z]\w*\.)+", "", name)
    own = [each for each in unit.wildcards if each.split(".")[0] == "lombok"]
    if not own or name[0].islower() or unit.may_declare(name.partition(".")[0]):
        return None
    if name == "Default" and "lombok.Builder" in own:
        return "Builder.Default"
    known = name in _MODELLED or name == "Helper"
    return name if known or own == unit.wildcards else None


def marks(declaration: Syntax, unit: "Unit") -> Marks:
    found = {}
    for each in annotations.on(declaration, unit) if "lombok" in unit.text else ():
        if name := short_name(each, unit):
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


def check(declaration: Syntax, unit: "Unit") -> str | None:
    """What is not modelled among the annotations of a method or a local variable."""
    return next(_unmodelled(marks(declaration, unit)), None)


def level(arguments: Mapping[str, str], key: str) -> str | None:
    """An `AccessLevel` as a keyword, which is empty for a package. None for `NONE`."""
    word = arguments.get(key, "PUBLIC").rpartition(".")[2].lower()
    return None if word == "none" else word if word in _VISIBILITIES else ""


class Lombok:
    def __init__(self, cls: "UserClass") -> None:
        self._cls = cls
        self.marks = {} if cls.snippet or cls.base else marks(cls.node, cls.unit)

    @property
    def settings(self) -> Mapping[str, str]:
        return self._cls.unit.project.lombok_settings(self._cls.unit.folder)

    @cached_property
    def _of_members(self) -> list[Marks]:
        cls = self._cls
        declared = [*cls.components, *cls.declarations] if "lombok" in cls.unit.text else []
        return [marks(it, cls.unit) for it in declared if not it.kind.endswith("class_declaration")]

    def uses(self, *names: str) -> bool:
        """Whether the class or one of its members has one of these annotations."""
        return any(name in each for each in (self.marks, *self._of_members) for name in names)

    @cached_property
    def unmodelled(self) -> str | None:
        """What may rewrite the whole class, or one around it, in a way that is not known."""
        cls = self._cls
        fields = [marks(it, cls.unit) for it in cls.declarations if it.kind == "field_declaration"]
        found = [what for each in (self.marks, *fields) for what in _unmodelled(each)]
        if self.marks or any(self._of_members):
            found += [
                f"`{it}` in lombok.config" for it in self.settings if not _SETTINGS.fullmatch(it)
            ]
        return next(iter(found), cls.outer.lombok.unmodelled if cls.outer else None)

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
        outer, prefix = self._cls.outer, "lombok.accessors."
        configured = {
            it: self.settings[prefix + it]
            for it in ("chain", "fluent")
            if self.settings.get(prefix + it)
        }
        around = outer.lombok._accessors({}) if outer else configured
        return {**around, **self.marks.get("Accessors", {}), **own.get("Accessors", {})}

    def accessor_style(self, field: Marks) -> tuple[bool, bool]:
        """Whether a field's accessors have its own name, and whether its setter returns `this`."""
        chosen = self._accessors(field)
        fluent = chosen.get("fluent", "false")
        return fluent == "true", chosen.get("chain", fluent) == "true"

    def class_modifiers(self, written: frozenset[str]) -> frozenset[str]:
        outer = self._cls.outer
        if (
            outer
            and not (self._cls.site or self._cls.base)
            and "UtilityClass" in outer.lombok.marks
        ):
            written |= {"static"}
        final = {"Value", "UtilityClass"} & self.marks.keys() and "NonFinal" not in self.marks
        return written | {"final"} if final else written

    def field_modifiers(self, written: frozenset[str], own: Marks) -> frozenset[str]:
        if "UtilityClass" in self.marks:
            written |= {"static"}
        if "static" in written or self._cls.snippet:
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
        unit = self._cls.unit
        for each in annotations.on(declaration, unit):
            if not re.search(r"(?i)\bno[nt]null$", each.name):
                continue
            names = [each.name, *(f"{package}.{each.name}" for package in unit.wildcards)]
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
        types = [type for name, type in _LOGGERS.items() if name in self.marks]
        named = types and field == (self.settings.get("lombok.log.fieldname") or "log")
        return types[0] if named else None

    @property
    def changes_behaviour(self) -> bool:
        """Whether the class, if it compiled without Lombok, could behave otherwise than with it."""
        unit = self._cls.unit
        nodes = self._cls.node.descendants("annotation", "marker_annotation")
        names = {short_name(annotations.of(it, unit), unit) for it in nodes}
        return bool(names - {None, "Getter", "Setter", "SneakyThrows", "Generated", *_LOGGERS})
