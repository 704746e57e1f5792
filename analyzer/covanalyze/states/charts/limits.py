"""How large a model may be."""

from covanalyze.base.errors import InputError

MAX_TRANSITIONS = 100_000
MAX_CELLS = 1_000_000
MAX_COMBINATIONS = 10_000  # of the states in one composite state's concurrent regions
MAX_DEPTH = 100
MAX_LABEL_CHARACTERS = 1_000
MAX_TEXT_CHARACTERS = 20_000  # of a description, or of a label with its markup


def check_transitions(count: int) -> None:
    if count > MAX_TRANSITIONS:
        raise InputError(f"more transitions than the limit of {MAX_TRANSITIONS:,}")


def check_cells(states: int, events: int) -> None:
    if states * events > MAX_CELLS:
        raise InputError(f"the state table would pass the limit of {MAX_CELLS:,} cells")


def check_depth(depth: int, line: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"states are nested more than {MAX_DEPTH} deep", line=line)


def check_label(text: str, line: int | None, most: int = MAX_LABEL_CHARACTERS) -> None:
    if len(text) > most:
        raise InputError(f"a label is longer than the limit of {most:,} characters", line=line)
