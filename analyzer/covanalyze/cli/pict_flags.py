"""PICT's spelling of the options, such as `/o:3`, read as PICT reads it."""

import re
import secrets

# The letter of each flag, and the option of `covanalyze pairwise` that it stands for.
OPTIONS = {
    "o": "--order",
    "d": "--value-separator",
    "a": "--alias-separator",
    "n": "--negative-prefix",
    "e": "--seed-rows",
    "r": "--random",
    "c": "--case-sensitive",
    "s": "--pict-stats",
    "f": "--pict-format",
}
SEPARATOR_NAMES = {"tab": "\t", "space": " "}
_NUMBER = re.compile(r"\s*\+?([0-9]{1,18})(\.[0-9]*)?\s*")


def read_flag(argument: str) -> tuple[str, str] | None:
    """The flag's letter and its value, which is empty for a switch. None if PICT would refuse it.

    PICT's hidden /p and /x give up coverage for speed, and its /v prints a log. We take them, and
    they change nothing.
    """
    if len(argument) < 2 or argument[0] not in "/-":
        return None
    letter, rest = argument[1].lower(), argument[2:]
    value = rest[1:] if rest.startswith(":") else ""
    number = int(found[1]) if (found := _NUMBER.fullmatch(value)) else 0
    match letter:
        case "c" | "s" | "p" | "v" | "x" if not rest:
            return letter, ""
        case "r" if not rest:
            return letter, "any"
        case "r" | "x" if value:
            return letter, str(number)
        case "o" if number or value == "max":
            return letter, str(number or value)
        case "d" | "a" if len(value) == 1 or value in SEPARATOR_NAMES:
            return letter, SEPARATOR_NAMES.get(value, value)
        case "n" if len(value) == 1:
            return letter, value
        case "e" if value:
            return letter, value
        case "f" if value in ("text", "json"):
            return letter, value
    return None


def random_seed(asked: str | None) -> int:
    """The seed for a value of /r or --random."""
    return secrets.randbelow(2**16) if asked == "any" else int(asked or 0)
