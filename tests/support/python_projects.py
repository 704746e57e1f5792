"""Seeded random Python projects whose functions branch on module and class variables.

A variable has at most one writer, so that a way of writing which the analysis misses is not hidden
by one that it sees. The writer is drawn in four parts: how it names the variable, the aliases that
it passes it through, the change itself, and the place where it stands. Nothing replaces a function
or a class.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from support.templates import Writer, fill

STATE, RULES, ACTIONS = "app/state.py", "app/rules.py", "app/actions.py"
PACKAGE, PLUGIN = "app/__init__.py", "app/plugin.py"
SCRIPTS = ("scripts/tool.py", "manage.py", "tests/conftest.py", "tools/deep/setup_dev.py")


class Kind(NamedTuple):
    """`read` gives `$v` until something changes. A change `.name` is a store to that attribute."""

    value: str
    read: str
    changes: str = ""
    declaration: str = "$N = $value"


_LIST = "$o.append($v)|$o.extend([$v])|$o.insert(9, $v)|$o[:] = [$v] * 9|list.append($o, $v)"
_CLASS = "class $N:\n    "
IMMUTABLE = [
    Kind("$v", "$N"),
    Kind("$v", "$N", declaration="$N: int = $value"),
    Kind("$v", "$N", declaration="$N, _ = $value, 0"),
    Kind("$v or None", "($N or 0)"),
    Kind("'x' * $v", "len($N)"),
    Kind("($v, 'a')", "$N[0]"),
    Kind("frozenset({$v})", "max($N)"),
    Kind("Pair($v, 0)", "$N.left"),
    Kind("Frozen($v)", "$N.held"),
    Kind("Level($v)", "$N.value"),
    Kind("", "$N.of_$N", ".of_$N", _CLASS + "of_$N = $v"),
    Kind("", "$N().of_$N", ".of_$N", _CLASS + "of_$N = $v"),
    Kind("", "$N.of_$N", "$o.tune($v)|$o().tune($v)", _CLASS + "of_$N = $v\n\n"
         "    @classmethod\n    def tune(cls, to):\n        cls.of_$N = to"),
]  # fmt: skip
MUTABLE = [
    Kind("[$v]", "$N[-1]", _LIST + "|$o[0] = $v|$o[0] += $v"),
    Kind("[0] * $v", "len($N)", _LIST),
    Kind("{'k': $v}", "$N['k']", "$o['k'] = $v|$o.update(k=$v)|$o.__setitem__('k', $v)"),
    Kind("{}", "$N.get('k', $v)", "$o.setdefault('k', $v)|$o['k'] = $v"),
    Kind("{$v}", "max($N)", "$o.add($v)|$o.update([$v])"),
    Kind("([$v], 0)", "$N[0][-1]", "$o[0].append($v)|$o[0][0] = $v"),
    Kind("Pair([$v], 0)", "$N.left[0]", "$o.left[0] = $v|$o[0].insert(0, $v)"),
    Kind("Frozen([$v])", "$N.held[0]", "$o.held[0] = $v"),
    Kind("Frozen($v)", "$N.held", "object.__setattr__($o, 'held', $v)"),
    Kind("Box($v)", "$N.n", ".n|$o.count()|$o.get($v)|$o.size"),
    Kind("Box($v)", "$N.peek()", ".n|$o.count()"),
    Kind("types.SimpleNamespace(n=$v)", "$N.n", ".n"),
    Kind("collections.deque([$v])", "$N[0]", "$o.appendleft($v)"),
    Kind("collections.defaultdict(int)", "(len($N) + $v)", "$o[$v] += 1"),
    Kind("bytearray([$v])", "$N[0]", "$o[0] = $v"),
    Kind("counter($v)", "$N(0)", "$o($v)"),
    Kind("", "$N()", "$o($v)", "def $N(add=0, seen=[$v]):\n    seen[0] += add\n    return seen[0]"),
    Kind("", "$N.items[-1]", "$o.items.append($v)|$o().items.append($v)", _CLASS + "items = [$v]"),
    Kind("", "$N.ONE.n", "$o.ONE.n = $v|$o(1).n = $v", "class $N(enum.Enum):\n    ONE = 1\n\n"
         "    def __init__(self, _):\n        self.n = $v"),
]  # fmt: skip
# Two names for one object: the writer has `$N`, and the readers have `SEEN_$N`.
SHARED = [
    Kind("[$v]", "SEEN_$N[-1]", _LIST, "$N = SEEN_$N = $value"),
    Kind("[$v]", "SEEN_$N[0][-1]", _LIST, "$N = $value\nSEEN_$N = ($N,)"),
    Kind("Box($v)", "SEEN_$N.n", ".n|$o.count()", "SEEN_$N = $value\n$N = SEEN_$N"),
    Kind(
        "{1: $v}", "SEEN_$N[1]", "$o[1] = $v", "$N = $value\nSEEN_$N = types.MappingProxyType($N)"
    ),
    Kind("{1: $v}", "SEEN_$N(1)", "$o[1] = $v", "$N = $value\nSEEN_$N = $N.get"),
]

# An import, and then the expression for the module.
MODULES = [
    ("from app import state", "state"),
    ("import app.state", "app.state"),
    ("import app.state as $x", "$x"),
    ("from app import state as $x", "$x"),
    ("import sys, app", "sys.modules['app.state']"),
    ("import importlib", "importlib.import_module('app.state')"),
]
# The same for a variable's object, besides an attribute of the module.
OBJECTS = [
    ("from app.state import $N", "$N"),
    ("from app.state import $N as $x", "$x"),
    ("from app import $N", "$N"),
    ("from app.state import *", "$N"),
    ("from app import state", "getattr(state, '$N')"),
]
STORES = [
    *["$o.$name = $new"] * 5,
    "$o.$name, _ = $new, 0",
    "for $o.$name in [$new]:\n    pass",
    "with contextlib.nullcontext($new) as $o.$name:\n    pass",
    "setattr($o, '$name', $new)",
    "for key, value in {'$name': $new}.items():\n    setattr($o, key, value)",
    "setattr($o, '$name'[:1] + '$name'[1:], $new)",
]
MODULE_STORES = ["vars($o)['$name'] = $new", "$o.__dict__.update($name=$new)"]
OWN_STORES = [
    *["global $N\n$N = $new"] * 3,
    "global $N\nfor $N in [$new]:\n    pass",
    "global $N\n[($N := each) for each in [$new]]",
    "globals()['$N'] = $new",
    "globals().update($N=$new)",
]
# The lines, and what stands for the object inside them.
ALIASES = [
    ("$x = $o\n$body", "$x"),
    ("for $x in ($o,):\n    $body", "$x"),
    ("for _, $x in enumerate([$o]):\n    $body", "$x"),
    ("$x = {'it': $o}\n$body", "$x['it']"),
    ("$x = types.SimpleNamespace(it=$o)\n$body", "$x.it"),
    ("with contextlib.nullcontext($o) as $x:\n    $body", "$x"),
    ("match $o:\n    case $x:\n        $body", "$x"),
    ("def apply_$x($x):\n    $body\napply_$x($o)", "$x"),
    ("def apply_$x($x=$o):\n    $body\napply_$x()", "$x"),
    ("def apply_$x($x):\n    $body\nlist(map(apply_$x, [$o]))", "$x"),
    ("def apply_$x($x):\n    $body\nfunctools.partial(apply_$x, $o)()", "$x"),
    ("$x = lambda: $o\n$body", "$x()"),
]
# The lines, and the call that makes the change later. With none, importing the file makes it.
CALLED = [
    *[("def $x():\n    $body", "$x()")] * 3,
    ("class $x:\n    def index(self):\n        $body", "$x().index()"),
    ("class $x:\n    def __init__(self):\n        $body", "$x()"),
    ("class $x:\n    @property\n    def ready(self):\n        $body", "$x().ready"),
    ("class $x:\n    def __enter__(self):\n        $body", "$x().__enter__()"),
    ("def $x():\n    $body\n    yield", "$x().__next__()"),
    ("def $x():\n    $body\n\n\nHOOKS.append($x)", "fire()"),
]
ON_IMPORT = [
    *["$body"] * 3,
    "def $x():\n    $body\n\n\n$x()",
    "def $x(function):\n    $body\n    return function\n\n\n@$x\ndef marked_$x():\n    pass",
    "class $x:\n    def __init_subclass__(cls):\n        $body\n\n\nclass Sub_$x($x):\n    pass",
]

# `$R` and `$S` read variables whose first values are `$v` and `$w`. `$call` runs some writer.
TESTS = (
    "$R == $v|$R != $v|$R > $v|$R > 4|$R <= $v|$R|$R > $v and a > 0|a > 2 or $R != $v|$R + a > 4|"
    "$R - $S != $v - $w|$R > $v or $S > $w|a > $R and a < $v|$R in (0, 1, 2, 3)|a > 3 and a < 2"
)
STEPS = [
    *["if $test:\n    total += $bit"] * 4,
    "if $test:\n    return -$bit",
    "if $test:\n    total += $bit\nelif $other:\n    total -= $bit\nelse:\n    a += 1",
    "if $test:\n    if $other:\n        raise ValueError(total)",
    "total += $bit if $test else 0",
    "for _ in range($R):\n    total += 1\nif total > $v + $bit:\n    a = 0",
    *["before = $R\n$call\nif $R != before:\n    total += $bit"] * 2,
    "if $R == $v:\n    $call\n    if $R != $v:\n        total += $bit",
]
CALLBACK = "before = $R\ncallback()\nif $R != before:\n    total += $bit"
BOX = "before = $R\nbox.count()\nif $R != before:\n    total += $bit"
CLOSURE = (
    "seen = []\nHOOKS.append(lambda: seen.append(1))\nfire()\nHOOKS.pop()\n"
    "if seen:\n    total += $bit"
)

_LIBRARY = ("collections", "contextlib", "dataclasses", "enum", "functools", "types", "typing")
_SUPPORT = {
    "Pair": "class Pair(typing.NamedTuple):\n    left: object\n    right: int",
    "Frozen": "@dataclasses.dataclass(frozen=True)\nclass Frozen:\n    held: object",
    "Level": "class Level(enum.Enum):\n" + "\n".join(f"    L{n} = {n}" for n in range(9)),
    "counter": """def counter(n):
    def step(by):
        nonlocal n
        n += by
        return n

    return step""",
    "Box": """class Box:
    def __init__(self, n: int):
        self.n = n

    def peek(self):
        return self.n

    def count(self):
        self.n += 5

    def get(self, default: int):
        self.n = default

    @property
    def size(self):
        self.n += 5""",
    "HOOKS|fire": "HOOKS = []\n\n\ndef fire():\n    for hook in HOOKS:\n        hook()",
}


class Variable(NamedTuple):
    name: str
    kind: Kind
    first: int


class Project(Writer):
    """`actions` and `calls` are what a sequence is made of: Python code, to be run with `app`
    imported. `run(path)` runs a script. In a call, `$a` is a number and `$action` an action."""

    analysed = (STATE, RULES, ACTIONS)

    def __init__(self, seed):
        super().__init__(seed)
        self.imports = defaultdict(dict)
        self.parts = defaultdict(list)
        self.last_in_state = []
        self.actions, self.calls, self.writers = [], [], []
        self.variables = []
        for _ in range(5):
            self.declare()
        for variable in self.variables:
            if self.chance(0.65):
                self.writer(variable)
        for variable in self.variables:
            self.reader(variable)
        self.files = self.assemble()

    def declare(self):
        kind = self.pick(self.pick([IMMUTABLE] * 4 + [MUTABLE] * 3 + [SHARED]))
        variable = Variable(self.fresh("V"), kind, self.random.randint(0, 3))
        if self.variables and self.chance(0.1):  # it is computed from an earlier one
            earlier = self.pick(self.variables)
            kind = Kind(f"{self.read(earlier, STATE)} + $v - {earlier.first}", "$N")
            variable = variable._replace(kind=kind)
        text = fill(kind.declaration, N=variable.name, value=kind.value, v=variable.first)
        self.parts[STATE].append(text)
        self.variables.append(variable)

    def imported(self, file, forms, name=""):
        line, expression = self.pick(forms)
        values = {"N": name, "x": self.fresh("alias")}
        self.imports[file][fill(line, **values)] = None
        if line == "from app import $N":
            self.imports[PACKAGE][f"from .state import {name}"] = None
        return fill(expression, **values)

    def named(self, file, name, plainly=False):
        """An expression, in this file, for the object that the name has in `state`."""
        if file == STATE:
            return name
        if file == PACKAGE:
            return self.imported(file, OBJECTS[:2], name)
        if self.chance(0.5):
            return self.imported(file, OBJECTS[:4] if plainly else OBJECTS, name)
        return f"{self.imported(file, MODULES[:4] if plainly else MODULES)}.{name}"

    def read(self, variable, file):
        text = fill(variable.kind.read, N=variable.name, v=variable.first)
        return re.sub(r"\b(SEEN_)?V\d+", lambda m: self.named(file, m[0], plainly=True), text)

    def through_aliases(self, held, change, depth):
        if not depth:
            return fill(change, o=held)
        lines, inner = self.pick(ALIASES)
        name = self.fresh("it")
        body = self.through_aliases(fill(inner, x=name), change, depth - 1)
        return fill(lines, x=name, o=held, body=body)

    def change(self, variable, file, in_function):
        name, kind, number = variable.name, variable.kind, self.random.randint(5, 8)
        if kind.changes and (not kind.value or self.chance(0.85)):
            held, change = self.named(file, name), self.pick(kind.changes.split("|"))
            if change.startswith("."):
                change = fill(self.pick(STORES), name=change[1:], new=number)
        else:
            new = re.sub(
                r"\b(Pair|Frozen|Level|Box|counter|V\d+|SEEN_V\d+)\b",
                lambda m: self.named(file, m[0], plainly=True),
                kind.value,
            )
            if file == STATE:
                own = self.pick(OWN_STORES) if in_function else "$N = $new"
                return fill(own, N=name, new=new, v=number)
            held = self.imported(file, MODULES[:1] if file == PACKAGE else MODULES)
            change = fill(self.pick(STORES + MODULE_STORES), name=name, new=new)
        change = fill(change, N=name, v=number)
        return self.through_aliases(held, change, self.pick((0, 0, 1, 1, 2)))

    def writer(self, variable):
        name = self.fresh("change")
        if self.chance(0.5):
            file, (lines, call) = self.pick((STATE, ACTIONS)), self.pick(CALLED)
            lines = lines.replace("HOOKS", self.named(file, "HOOKS")) if "HOOKS" in lines else lines
            self.parts[file].append(fill(lines, x=name, body=self.change(variable, file, True)))
            home = "state" if file == STATE or call == "fire()" else "actions"
            self.writers.append((home, fill(call, x=name)))
            load = "import app.actions; " * (file == ACTIONS)
            self.actions.append(f"{load}app.{home}.{fill(call, x=name)}")
            return
        file = self.pick((STATE, PACKAGE, PLUGIN, PLUGIN, *self.random.sample(SCRIPTS, 3)))
        lines = self.pick(ON_IMPORT + ["if __name__ == '__main__':\n    $body"] * (file in SCRIPTS))
        text = fill(lines, x=name, body=self.change(variable, file, lines != "$body"))
        (self.last_in_state if file == STATE else self.parts[file]).append(text)
        if file == PLUGIN:
            self.actions.append("import app.plugin")
            self.writers.append(("plugin", ""))
        elif file in SCRIPTS:
            self.actions.append(f"run({file!r})")

    def writer_call(self, file):
        home, call = self.pick(self.writers or [("state", "fire()")])
        if home == "plugin":
            return "from app import plugin"
        if home == "actions":
            return f"from app import actions; actions.{call}"
        name = re.match(r"\w+", call)[0]
        return self.named(file, name, plainly=True) + call.removeprefix(name)

    def step(self, template, variable, file, bit):
        other = self.pick(self.variables)
        tests = {key: self.pick(TESTS.split("|")) for key in ("test", "other")}
        text = fill(template, **tests, v=variable.first, w=other.first, bit=bit)
        text = re.sub(r"\b(HOOKS|fire)\b", lambda m: self.named(file, m[0], plainly=True), text)
        reads = {"R": self.read(variable, file), "S": "$S" in text and self.read(other, file)}
        return fill(text, **reads, call="$call" in text and self.writer_call(file))

    def reader(self, variable):
        file, name = self.pick((STATE, RULES)), self.fresh("check")
        steps = [(self.pick(STEPS), variable), (self.pick(STEPS), self.pick(self.variables))]
        parameters, arguments, extra = "a: int", "$a", self.random.random()
        if extra < 0.15:
            parameters += ", callback: typing.Callable[[], object]"
            arguments += ", lambda: exec($action, globals())"
            steps[1] = CALLBACK, variable
        elif extra < 0.6 and variable.kind.value.startswith("Box"):
            parameters += f", box: {self.named(file, 'Box', plainly=True)}"
            arguments += f", app.state.{variable.name}"
            steps[1] = BOX, variable
        elif extra > 0.95:
            steps[1] = CLOSURE, variable
        lines = [self.step(step, read, file, 10**at) for at, (step, read) in enumerate(steps)]
        body = "\n".join(["total = 0", *lines, "return total"])
        if self.chance(0.25):
            head = f"class Of_{name}:\n    def {name}(self, {parameters}):\n        $body"
            name = f"Of_{name}().{name}"
        else:
            head = f"def {name}({parameters}):\n    $body"
        self.parts[file].append(fill(head, body=body))
        load = "import app.rules; " * (file == RULES)
        self.calls.append(f"{load}app.{file[4:-3]}.{name}({arguments})")
        plain = parameters == "a: int" and not re.search("import|raise", body)
        if file == STATE and plain and self.chance(0.3):  # it also runs on import
            self.last_in_state.insert(0, f"EARLY{self.fresh('_')} = {name}(1)")

    def assemble(self):
        self.parts[STATE] += self.last_in_state
        self.imports[PACKAGE]["from . import state"] = None
        used = "\n".join(part for parts in self.parts.values() for part in parts)
        used += "\n".join(line for lines in self.imports.values() for line in lines)
        support = [text for names, text in _SUPPORT.items() if re.search(rf"\b({names})\b", used)]
        self.parts[STATE][:0] = support
        files = {"pyproject.toml": '[project]\nname = "app"\n'}
        for file in dict.fromkeys([PACKAGE, *self.analysed, *self.parts]):
            text = "\n\n\n".join(self.parts[file])
            modules = [each for each in _LIBRARY if f"{each}." in text]
            head = [*(f"import {each}" for each in modules), *self.imports[file]]
            files[file] = "\n".join([*head, "", "", text]).strip() + "\n"
        return files
