"""How the user wants a report to look."""

from dataclasses import dataclass

LANGUAGES = ("en", "ja")
LAYOUTS = ("list", "decision-table")


@dataclass(frozen=True)
class Style:
    format: str = "markdown"
    lang: str = "en"
    layout: str = "list"
    max_bytes: int | None = None
    # A terminal cannot unfold anything, nor draw Mermaid.
    terminal: bool = False
    # pytest: a file for each module, as JUnit has one for each class.
    file_each: bool = False
