"""What `import module` brings into scope (JLS 7.5.5), as far as the JDK's classes are listed."""

import re
from collections.abc import Iterable, Set

from covanalyze.languages.java.library.catalog import named
from covanalyze.languages.java.syntax.tree import SyntaxTree

BASE = "java.base"
# The module that exports a package. The first pattern that fits counts.
_EXPORTERS = {
    r"java\.util\.logging": "java.logging",
    r"java\.util\.prefs": "java.prefs",
    r"java\.net\.http": "java.net.http",
    r"javax?\.sql": "java.sql",
    r"java\.(io|lang|math|net|nio|security|text|time|util)(\..*)?|javax\.(crypto|net).*": BASE,
}
# The modules that importing one imports too.
_TRANSITIVE = {"java.se": set(_EXPORTERS.values()), "java.sql": {"java.logging"}}
# An import on demand hides a module's class of the same name. These may not be listed.
_RIVALS = {"java.sql": ("Array", "Date"), "java.awt": ("List",)}


def is_compact(source: SyntaxTree) -> bool:
    """Whether it is a program with no class around its `main`, which imports `java.base`."""
    parts = source.root.children
    return any(it.kind == "method_declaration" and it["name"].text == "main" for it in parts)


def packages_used(source: SyntaxTree) -> list[str]:
    """The packages of the imported modules from which the file names a class."""
    imported = {*source.modules, *([BASE] if is_compact(source) else ())}
    if not imported:
        return []
    imported = imported.union(*(_TRANSITIVE.get(each, ()) for each in imported))
    names = {each.text for each in source.root.descendants("identifier", "type_identifier")}
    packages = {cls.package for name in names if (cls := named(name))} - {"java.lang"}
    return sorted(each for each in packages if _is_exported(each, imported))


def _is_exported(package: str, modules: Set[str]) -> bool:
    exporters = (it for pattern, it in _EXPORTERS.items() if re.fullmatch(pattern, package))
    return next(exporters, None) in modules


def rivals(wildcards: Iterable[str]) -> dict[str, str]:
    """The classes of these packages that hide one of `java.base`, by simple name."""
    return {name: f"{each}.{name}" for each in wildcards for name in _RIVALS.get(each, ())}
