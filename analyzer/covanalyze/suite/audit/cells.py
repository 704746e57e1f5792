"""One value as a cell holds it: source text, a spreadsheet's number, or text with no quotes."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal

from covanalyze.base.errors import InputError
from covanalyze.ir.data import Datum
from covanalyze.ir.types import Type
from covanalyze.languages.language import Language
from covanalyze.suite.places import scalar

NUMBERS = ("bool", "int", "float")
_NUMBER = re.compile(r"[-+]?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?")
# A decimal comma, an accountant's negative, and points that may part thousands.
_DOUBTFUL = re.compile(r"[-+]?[\d.]+,(\d{1,2}|\d{4,})|\(\d[\d,.]*\)")
# As Excel saves a formatted number in CSV: `8%`, `¥1,000`, `▲500円`.
_FORMATTED = re.compile(r"([-▲△])?[¥\\$€£]? ?(\d[\d,.]*) ?([%円€])?")
_DOTTED = re.compile(r"[-+]?\d{1,3}(\.\d{3})+")
_NOT_FINITE = re.compile(r"\s*[-+]?(nan|inf|infinity)\s*", re.I)


def tidied(text: str, types: Sequence[Type], octal: bool) -> str:
    """A spreadsheet's number or truth value as source code: `1,000` gives `1000`, `8%` `0.08`.

    `octal` is for a language in which a leading zero has a meaning.
    """
    plain = unicodedata.normalize("NFKC", text).strip().replace("\u2212", "-")
    if plain in ("TRUE", "FALSE", "true", "false"):
        return plain.capitalize()
    kinds = {each.kind for each in types}
    if "tuple" in kinds or not kinds & set(NUMBERS):
        return text
    only_whole = "float" not in kinds
    if formatted := _FORMATTED.fullmatch(plain):
        minus, digits, unit = formatted.groups()
        plain = "-" * bool(minus) + digits
        if unit == "%" and _NUMBER.fullmatch(plain):
            plain = f"{Decimal(plain.replace(',', '')) / 100:f}"
    doubtful = _DOUBTFUL.fullmatch(plain) or (only_whole and _DOTTED.fullmatch(plain))
    if doubtful:
        raise InputError(f"{text!r} could be more than one number: write it as -1234.5 is written")
    if not _NUMBER.fullmatch(plain):
        return text
    if not octal or re.fullmatch(r"[-+]?0+[89]\d*", plain):
        plain = re.sub(r"^([-+]?)0+(?=\d)", r"\1", plain)
    return re.sub(r"\.0+$" if only_whole else "$", "", plain.replace(",", ""))


def read_cell(
    language: Language,
    parse: Callable[[str], Datum],
    text: str,
    types: Sequence[Type],
    is_guess: bool = False,
) -> Datum:
    """An expression or else, where text is wanted, the text itself with no quotes.

    Where the `types` are only a guess, a collection or a mock is not taken for text.
    """
    texts = [scalar(each, text) for each in types if each.kind == "str" and each.high != 0xFF]
    bare = next(filter(None, texts), None)
    floats = [each for each in types if each.kind == "float"]
    if floats and _NOT_FINITE.fullmatch(text):
        return Datum(floats[0], float(text))
    try:
        source = text if bare else tidied(text, types, language.name == "java")
        datum = parse(source)
    except InputError:
        if bare is None:
            raise
        return bare
    kinds = {each.kind for each in types} | {"none"}
    kinds |= set(NUMBERS) if kinds & set(NUMBERS) else set()
    kinds |= {"list", "tuple", "set", "dict", "mock"} if is_guess else set()
    return bare if bare and datum.type.kind not in kinds else datum
