"""Seeded random Java methods, and a comparison of their analysis with what the JVM does.

A program is written once, with its conditions and decisions between ⟦ and ⟧ and a ¶ before each
statement. Without the marks it is the source analysed. With probes in their place it reports the
route that it takes. An `Optional` that a call asks stands between ⟦ and ⟫.
"""

import random
import re
from collections import Counter
from pathlib import Path

from covanalyze.criteria.options import Options
from covanalyze.ir.data import Inputs
from covanalyze.languages.language import open_language
from covanalyze.suite.design.pipeline import design
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes.concrete import run
from support.junit import QUICK_JVM, compile_java, run_tool

INTEGERS = ("int", "int", "int", "long", "short", "byte", "char")
LITERALS = {
    "int": "0 1 2 3 5 7 10 31 32 100 255 -1 -2 -7 65536 0x7fffffff 0x80000000",
    "long": "0L 1L 3L -1L 64L 4294967296L Long.MAX_VALUE Long.MIN_VALUE",
    "short": "(short)0 (short)-1 (short)300 Short.MAX_VALUE",
    "byte": "(byte)0 (byte)5 (byte)-128 (byte)127",
    "char": r"'a' 'z' '0' '\0' '\uffff'",
    "float": "0f 0.1f -2.5f 16777216f Float.NaN Float.MAX_VALUE",
    "double": "0.0 -0.0 0.5 1.0 -1.5 1e10 1e300 Double.NaN Double.NEGATIVE_INFINITY",
    "boolean": "true false",
    "Integer": "0 1 -5 1000 null",
    "String": '"" "a" "ab" "abc" "12" "b,a" "あ"',
    "int[]": "new~int[]{} new~int[]{0} new~int[]{3,-1} new~int[]{1,2,3,4}",
}
LITERALS = {type: [w.replace("~", " ") for w in text.split()] for type, text in LITERALS.items()}
_GUESSES = 8

_PROBE = """
import java.lang.reflect.*;
import java.util.*;
import java.util.function.IntPredicate;

public class Probe {
    static Set<String> seen = new TreeSet<>();
    static void at(int line) { seen.add("s" + line); }
    static boolean is(String id, boolean it) { seen.add(id + (it ? "T" : "F")); return it; }
    static IntPredicate is(String id, IntPredicate it) { return n -> is(id, it.test(n)); }
    static OptionalInt is(String id, OptionalInt it) { is(id, it.isPresent()); return it; }
    static <T> Optional<T> is(String id, Optional<T> it) { is(id, it.isPresent()); return it; }

    static void row(String id, java.util.concurrent.Callable<Object> call, Object expected) {
        seen.clear();
        String ending;
        try {
            ending = Objects.deepEquals(call.call(), expected) ? "returns" : "differs";
        } catch (Exception e) {
            ending = e.getClass().getSimpleName();
        }
        System.out.println(id + " " + ending + " " + String.join(" ", seen));
    }

    static void explore(String id, Class<?> owner, Object[]... pools) throws Exception {
        seen.clear();
        Random random = new Random(1);
        for (Method method : owner.getDeclaredMethods()) {
            for (int n = 0; n < 1000 && method.getName().equals("f"); n++) {
                Object[] values = new Object[pools.length];
                for (int i = 0; i < values.length; i++) {
                    Object value = pools[i][random.nextInt(pools[i].length)];
                    if (value instanceof Integer && n % 2 == 0) value = random.nextInt(41) - 20;
                    if (value instanceof Long && n % 3 == 0) value = random.nextLong() >> n;
                    if (value instanceof int[]) value = ((int[]) value).clone();
                    values[i] = i > 0 && n % 5 == 0 && value instanceof int[]
                        && values[i - 1] instanceof int[] ? values[i - 1] : value;
                }
                try { method.invoke(null, values); } catch (InvocationTargetException e) { }
            }
        }
        System.out.println(id + " explored " + String.join(" ", seen));
    }

    public static void main(String[] names) throws Exception {
        for (String name : names) Class.forName(name).getDeclaredMethod("check").invoke(null);
    }
}
"""


class Program:
    """`data` adds strings, arrays and boxes to the scalars."""

    def __init__(self, seed, data):
        self.random = random.Random(seed)
        self.data = data
        self.name = f"P{seed}"
        self.numbers = INTEGERS + (("double", "float") if self.chance(0.25) else ())
        kinds = (*self.numbers, "boolean", *(("String", "int[]") * 3 + ("Integer",)) * data)
        self.parameters = [(self.pick(kinds), f"p{n}") for n in range(self.pick((1, 2, 2, 3)))]
        self.variables = list(self.parameters)
        self.count = 0
        self.loops = []
        self.result = self.pick((*self.numbers, "boolean", *("String", "int[]") * data))
        header = ", ".join(f"{type} {name}" for type, name in self.parameters)
        body = [*self.statements(2, 4), f"¶return {self.value(self.result)};"]
        self.marked = "\n".join(
            [
                f"class {self.name} {{",
                "static final int K = 3 * 4;",
                "static int half(int x) { return x < 0 ? -x / 2 : x >> 1; }",
                "static long half(long x) { return x % 2 == 0 ? x / 2 : 3 * x; }",
                f"static {self.result} f({header}) {{",
                *body,
                "}\n}",
            ]
        )
        self.source = re.sub("[⟦⟧⟫¶]", "", self.marked)

    def chance(self, share):
        return self.random.random() < share

    def pick(self, options):
        return self.random.choice(options)

    def variable(self, *types):
        names = [name for type, name in self.variables if type in types]
        return self.pick(names) if names else None

    def number(self, depth=2, types=None):
        """Of any of the types, or of what they promote to."""
        types = types or self.numbers
        if depth == 0 or self.chance(0.25):
            name = self.variable(*types, "Integer") if self.chance(0.7) else None
            return name or self.pick(("K", *[f"({self.pick(LITERALS[self.pick(types)])})"] * 9))

        def inner(kinds=types):
            return self.number(depth - 1, kinds)

        def whole():
            return inner([each for each in types if each in INTEGERS])

        forms = [
            lambda: f"({inner()} {self.pick('++--*/%')} {inner()})",
            lambda: f"({inner()} {self.pick('+-*/%')} {self.pick((2, 3, 10))})",
            lambda: f"({whole()} {self.pick(('&', '|', '^', '<<', '>>', '>>>'))} {whole()})",
            lambda: f"(({self.pick(types)}) +{self.number(depth - 1)})",
            lambda: self.pick((f"(-{inner()})", f"(~{whole()})", f"half(+{whole()})")),
            lambda: f"({self.decision(0)} ? {inner()} : {inner()})",
            lambda: f"Math.{self.pick(('min', 'max'))}(+{inner()}, +{inner()})",
            lambda: f"({self.step(types)})",
        ]
        if self.data:
            forms += [
                lambda: f"{self.text(depth - 1)}.length()",
                lambda: f"{self.text(depth - 1)}.indexOf({self.text(0)})",
                lambda: f"(+{self.text(0)}.charAt({self.index()}))",
                lambda: f"{self.array()}.length",
                lambda: f"{self.array()}[{self.index()}]",
            ]
        return self.pick(forms)()

    def step(self, types):
        name = self.variable(*types)
        return self.pick((f"{name}++", f"--{name}")) if name and name[0] != "i" else "1"

    def index(self):
        return self.pick(("0", "1", self.variable("int") or "2"))

    def array(self):
        return self.variable("int[]") or f"({self.pick(LITERALS['int[]'])})"

    def text(self, depth):
        if depth == 0 or self.chance(0.4):
            return (self.chance(0.8) and self.variable("String")) or self.pick(LITERALS["String"])
        inner = self.text(depth - 1)
        return self.pick(
            [
                lambda: f"({inner} + {self.text(0)})",
                lambda: f"({inner} + {self.number(1, INTEGERS)})",
                lambda: f"{inner}.substring({self.index()})",
                lambda: f"{inner}.trim()",
            ]
        )()

    def condition(self):
        if self.chance(0.15) and (name := self.variable("boolean")):
            return name
        if self.data and self.chance(0.3):
            method = self.pick(("equals", "startsWith", "contains"))
            nullable = self.variable("String", "int[]", "Integer")
            if nullable and self.chance(0.3):
                return f"{nullable} == null"
            return f"{self.text(1)}.{method}({self.text(0)})"
        operator = self.pick(("<", "<=", ">", ">=", "==", "!="))
        left = self.variable(*self.numbers) if self.chance(0.5) else None
        return f"{left or '+' + self.number(1)} {operator} {self.number(self.pick((0, 0, 1)))}"

    def decision(self, depth=2):
        def logic(depth):
            if depth == 0 or self.chance(0.5):
                return f"⟦{self.condition()}⟧"
            negated = "!" * self.chance(0.2)
            return f"{negated}(⟦{logic(depth - 1)} {self.pick(('&&', '||'))} {logic(depth - 1)}⟧)"

        return f"⟦{logic(depth)}⟧"

    def value(self, type):
        if type == "boolean":
            return self.decision(1)
        if type == "String":
            return self.text(2)
        if type == "int[]":
            return self.pick((self.array(), f"new int[{self.index()} % 4]"))
        return f"({'int' if type == 'Integer' else type}) +{self.number()}"

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def statements(self, depth, most=2, local=()):
        self.variables += local
        return [line for _ in range(self.random.randint(1, most)) for line in self.statement(depth)]

    def block(self, depth, local=()):
        before = list(self.variables)
        lines = self.statements(depth - 1, local=local)
        self.variables = before
        return lines

    def statement(self, depth):
        simple = [self.declaration, self.assignment, self.assignment, self.jump]
        nested = [self.branches] * 4 + [self.loop, self.loop, self.switch, self.attempt]
        return self.pick(simple + nested * (depth > 0))(depth)

    def declaration(self, depth):
        type = self.pick((*self.numbers, "boolean", *("String", "int[]") * self.data))
        line = f"¶{type} {(name := self.fresh('v'))} = {self.value(type)};"
        self.variables.append((type, name))
        return [line]

    def assignment(self, depth):
        type, name = self.pick([each for each in self.variables if each[1][0] != "i"])
        if type == "int[]" and self.chance(0.8):
            type, name = "int", f"{name}[{self.index()}]"
        if type in INTEGERS and self.chance(0.3):
            operator = self.pick(("&", "^", "<<", ">>>"))
            return [f"¶{name} {operator}= {self.number(1, INTEGERS)};"]
        if type in self.numbers and self.chance(0.6):
            return [f"¶{name} {self.pick('++-*/%')}= {self.number(1)};"]
        return [f"¶{name} = {self.value(type)};"]

    def jump(self, depth):
        ways = [f"return {self.value(self.result)}", "throw new IllegalStateException()"]
        ways += [f"{kind} {label}" for label in self.loops for kind in ("break", "continue")]
        return [f"¶if ({self.decision()}) {{", f"¶{self.pick(ways)};", "}"]

    def branches(self, depth):
        lines = [f"¶if ({self.decision()}) {{", *self.block(depth)]
        return [*lines, *(["} else {", *self.block(depth)] if self.chance(0.5) else ()), "}"]

    def loop(self, depth):
        name, label = self.fresh("i"), self.fresh("L")
        bound = self.pick(("3", f"{self.number(0, INTEGERS)} % 7"))
        head, tail = f"for (int {name} = 0; ⟦{name} < {bound}⟧; {name}++) {{", "}"
        if self.data and self.chance(0.4):
            head = f"for (int {name} : {self.array()}) {{"
        elif self.chance(0.3):
            test = f"⟦⟦++{name} < 5⟧ && ({self.decision(0)})⟧"
            head, tail = self.pick(((f"while ({test}) {{", "}"), ("do {", f"}} while ({test});")))
        self.loops.append(label)
        lines = [f"¶{label}: {head}", *self.block(depth, [("int", name)]), tail]
        self.loops.pop()
        return lines if head.startswith("for") else [f"¶int {name} = 0;", *lines]

    def switch(self, depth):
        lines, arrows = [f"¶switch ((int) +{self.number(1)}) {{"], self.chance(0.4)
        labels = ["case 0", "case 1, 2", "case -1", "case K", "default"]
        for label in self.random.sample(labels, self.pick((2, 3))):
            lines += [f"{label}{' ->' if arrows else ':'} {{", *self.block(depth)]
            lines += ["¶break;", "}"] if self.chance(0.5) else ["}"]
        return [*lines, "}"]

    def attempt(self, depth):
        caught = self.pick(("Arithmetic", "Runtime", "IllegalState", "NullPointer"))
        lines = ["¶try {", *self.block(depth), f"}} catch ({caught}Exception {self.fresh('e')}) {{"]
        lines += self.block(depth)
        return [*lines, *(["} finally {", *self.block(depth)] if self.chance(0.3) else ()), "}"]

    def probed(self):
        """The source with probes. A probe's id is the byte range of what it wraps."""
        parts, opened, offset, line = [], [], 0, 1
        pieces = re.split("([⟦⟧⟫¶])", self.marked)
        for piece, following in zip(pieces, [*pieces[1:], ""], strict=True):
            if piece == "⟦":
                opened.append((len(parts), offset))
                parts.append("")
            elif piece in ("⟧", "⟫"):
                (at, start), end = opened.pop(), offset
                if piece == "⟫":  # its decision stands at the name of the method that follows
                    start, end = offset + 1, offset + following.index("(")
                parts[at] = f'Probe.is("{start}-{end}", '
                parts.append(")")
            elif piece == "¶":
                parts.append(f"Probe.at({line}); ")
            else:
                parts.append(piece)
                offset, line = offset + len(piece.encode()), line + piece.count("\n")
        return "".join(parts).removesuffix("}")


def _probe(span, value):
    return f"{span.start}-{span.end}{'T' if value else 'F'}"


class _Claims:
    """What the analysis says of one program, and the Java that checks it."""

    def __init__(self, program, seconds):
        self.program = program
        language = open_language("java")
        source = language.read(Path(f"{program.name}.java"), program.source)
        function = source.functions[-1]
        options = Options("cdc", "evaluated", timeout=seconds)
        self.report = design(language, source, function, options, program.name)
        (self.table,) = self.report.tables
        self.rows, self.calls = {}, []
        for case in self.table.cases + self.table.can_also_raise:
            ending = case.expected
            route = self._route(case) if case.id else None
            self._add(case.inputs | case.given, ending.kind, ending.value, ending.changes, route)
        for _ in range(_GUESSES):
            texts = {name: program.pick(LITERALS[type]) for type, name in program.parameters}
            values = tuple(language.parse_value(function, *pair) for pair in texts.items())
            if outcome := run(language, function, Inputs(values), Limits()).outcome:
                value = language.unparse(outcome.value) if outcome.value else None
                self._add(texts, outcome.kind, outcome.error.name if outcome.error else value)

    def _route(self, case):
        taken = {f"s{self.report.statements[index].span.line}" for index in case.statements}
        for step in case.steps:
            leaves = self.report.decisions[step.decision].conditions
            pairs = zip(leaves, step.marks, strict=True)
            taken |= {_probe(leaf.span, mark == "T") for leaf, mark in pairs if mark in "TF"}
        return taken

    def _add(self, values, kind, value, changes=(), route=None):
        if kind == "unknown":
            return
        program, name = self.program, f"{self.program.name}#{len(self.rows)}"
        self.rows[name] = ("returns" if kind == "returns" else value), route, values
        setup = " ".join(f"{type} {each} = {values[each]};" for type, each in program.parameters)
        call = f"f({', '.join(each for _, each in program.parameters)})"
        after = "".join(f", {each}" for each, _ in changes)
        wanted = ", ".join([value, *(new for _, new in changes)]) if kind == "returns" else ""
        self.calls.append(
            f'{{ {setup} Probe.row("{name}", () -> new Object[] {{{call}{after}}},'
            f" new Object[] {{{wanted}}}); }}"
        )

    def java(self):
        name = self.program.name
        pools = []
        for type, _ in self.program.parameters:
            values = LITERALS[type] + ["null"] * (type in ("String", "int[]"))
            pools.append(f"new Object[] {{{', '.join(values)}}}")
        explore = f'Probe.explore("{name}", {name}.class, new Object[][] {{{", ".join(pools)}}});'
        body = "\n".join([*self.calls, explore])
        return f"{self.program.probed()}static void check() throws Exception {{\n{body}\n}}}}"

    def faults(self, seen):
        known = {f"s{each.span.line}" for each in self.report.statements}
        probed = set(re.findall(r'is\("(\d+-\d+)"', self.program.probed()))
        for leaf in (leaf for each in self.report.decisions for leaf in each.conditions):
            both = {_probe(leaf.span, True), _probe(leaf.span, False)}
            known |= both if f"{leaf.span.start}-{leaf.span.end}" in probed else set()
        reached = set(seen[self.program.name][1:])
        if not reached & known:
            yield "nothing compared", "no call reached a statement of the report"
        for name, (ending, route, values) in self.rows.items():
            actual, *marks = seen[name]
            reached.update(marks)
            if actual != ending:
                yield "wrong result", f"{values}: {ending}, but the JVM says {actual}"
            elif route is not None and (wrong := (route ^ set(marks)) & known):
                yield "wrong route", f"{values}: {sorted(wrong)}"
        for probe, goal in self.proofs().items():
            if probe in reached:
                yield "false infeasible", f"line {goal.line}: {goal.label}"

    def proofs(self):
        """The infeasible goals that a probe watches, by its id."""
        dead = (goal for goal in self.table.goals + self.table.dead if goal.status == "infeasible")
        watched = set(re.findall(r'Probe\.(?:is\("|at\()([\d-]+)', self.program.probed()))
        probes = {self._probe_of(goal) or "": goal for goal in dead}
        return {probe: goal for probe, goal in probes.items() if probe.strip("sTF") in watched}

    def _probe_of(self, goal):
        if goal.kind == "statement":
            return f"s{goal.line}"
        decision = self.report.decisions[goal.decision]
        if goal.kind == "condition":
            return _probe(decision.conditions[goal.condition].span, goal.value)
        return _probe(decision.span, goal.steps[0].outcome == 0) if decision.conditions else None


def compare_with_jvm(seeds, folder, seconds=2, kind=Program):
    """Odd seeds use strings and arrays. Gives the faults found, and counts of what was checked."""
    every = [_Claims(kind(seed, data=seed % 2), seconds) for seed in seeds]
    files = {f"{each.program.name}.java": each.java() for each in every} | {"Probe.java": _PROBE}
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    compile_java([folder / name for name in files], folder)
    output = run_tool("java", *QUICK_JVM, "-cp", folder, "Probe", *(e.program.name for e in every))
    seen = {name: rest for name, *rest in map(str.split, output.splitlines())}
    faults = [
        f"{kind} in {each.program.name}: {detail}\n{each.program.source}"
        for each in every
        for kind, detail in each.faults(seen)
    ]
    counts = Counter(goal.status for each in every for goal in each.table.goals)
    counts["runs"] = sum(len(each.rows) for each in every)
    counts["routes"] = sum(bool(route) for each in every for _, route, _ in each.rows.values())
    counts["proofs"] = sum(len(each.proofs()) for each in every)
    return faults, counts
