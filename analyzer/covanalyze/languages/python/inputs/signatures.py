"""What the library's functions and methods roughly take and give, for guessing types."""

from covanalyze.ir.types import BOOL, Type
from covanalyze.languages.python.inputs.hints import CHARACTER, NUMBER
from covanalyze.languages.python.library import BYTES, DICT, FLOAT, INT, LIST, SET, STR, TUPLE
from covanalyze.languages.python.syntax.words import words


def looked_up(table: dict[str, tuple[Type, ...]], dotted: str) -> tuple[Type, ...]:
    """The entry for the name, or else for the nearest module around it: `math` for `math.sin`."""
    while dotted and dotted not in table:
        dotted = dotted.rpartition(".")[0]
    return table.get(dotted, ())


def _table(rows: dict[str, tuple[Type, ...]]) -> dict[str, tuple[Type, ...]]:
    return {name: types for listed, types in rows.items() for name in listed.split()}


METHOD_OWNERS = (str, STR), (list, LIST), (dict, DICT), (set, SET), (int, INT), (float, FLOAT)
# The keywords of `datetime`'s classes and methods that take a whole number.
DATE_PARTS = words("day days hour hours microsecond minute minutes month second seconds weeks year")
# What a library's function, or any function of a module, takes.
TAKES = _table(
    {
        "range chr bin hex oct datetime calendar math.gcd math.lcm math.factorial math.isqrt "
        "math.comb math.perm random.randint random.randrange": (INT,),
        "abs divmod pow fractions decimal": NUMBER,
        "round math colorsys time.sleep": (FLOAT, INT),
        "int": (INT, STR, FLOAT),
        "float": (FLOAT, INT, STR),
        "ord": (CHARACTER,),
        "re os open pathlib unicodedata textwrap json.loads urllib.parse html shlex fnmatch uuid "
        "ipaddress datetime.datetime.strptime datetime.date.fromisoformat shutil string "
        "datetime.datetime.fromisoformat": (STR,),
        "base64 binascii hashlib zlib struct.unpack": (BYTES,),
    }
)
ITERATING = ("list", "tuple", "sorted", "reversed", "set", "frozenset", "iter", "any", "all")
TEXT_METHODS = words(
    "match fullmatch search findall finditer sub split startswith endswith replace strip lstrip "
    "rstrip find partition"
)


# What a library's function, or a method of this name, gives.
GIVES = _table(
    {
        "len int ord math.floor math.ceil round sum abs count find index rfind": (INT,),
        "float math time.time": (FLOAT,),
        "str repr chr input format join lower upper strip lstrip rstrip replace decode title": (
            STR,
        ),
        "list sorted split splitlines range": (LIST,),
        "dict": (DICT,),
        "set frozenset": (SET,),
        "tuple": (TUPLE,),
        "bool isinstance": (BOOL,),
        "bytes encode": (BYTES,),
    }
)
