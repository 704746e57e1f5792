"""Seeded random Java projects whose methods branch on static fields.

As in `python_projects`, a field has at most one writer, drawn in four parts: how it names the
field, the aliases that it passes it through, the change, and the place where it stands. Methods
also run while the fields' class is still being initialized. Reflection never touches a private or
final field.

The methods that are judged carry marks: `¶` before a statement, `⟦` and `⟧` around a decision, and
`⟪` and `⟫` around the body.
"""

import re
import textwrap
from collections import defaultdict
from typing import NamedTuple

from support.templates import Writer, fill

# Each class's source root and package, under the project's own.
_MAIN = "core/src/main/java"
PLACES = {
    **dict.fromkeys(("State", "Rules", "Actions", "Plugin", "Child", "Box"), (_MAIN, "app")),
    "Admin": (_MAIN, "admin"),
    "Tool": ("tools/src/main/java", "tools"),
    "Setup": ("core/src/test/java", "app"),
}


class Kind(NamedTuple):
    """`read` gives `$v` until something changes. `changes` alter the object in place."""

    type: str
    value: str
    read: str
    changes: str = ""


_LIST = "$o.add(0, $v)|$o.set(0, $v)|$o.replaceAll(each -> $v)|Collections.fill($o, $v)"
_ARRAY = "$o[0] = $v|$o[0] += $v|Arrays.fill($o, $v)|System.arraycopy(new int[] {$v}, 0, $o, 0, 1)"
_BOX = "$o.n = $v|$o.size()|$o.get($v)"
IMMUTABLE = [
    *[Kind("int", "$v", "$N")] * 3,
    Kind("int", 'Integer.parseInt("$v")', "$N"),
    Kind("long", "${v}L", "(int) $N"),
    Kind("Integer", "$v", "$N.intValue()"),
    Kind("String", '"x".repeat($v)', "$N.length()"),
    Kind("String", '"$v"', "($N.charAt(0) - '0')"),
    Kind("List<Integer>", "List.of($v)", "(int) $N.get(0)"),
    Kind("Map<String, Integer>", 'Map.of("k", $v)', '(int) $N.get("k")'),
    Kind("Box.Point", "new Box.Point($v)", "$N.x()"),
    Kind("IntSupplier", "() -> $v", "$N.getAsInt()"),
]
MUTABLE = [
    *[Kind("int[]", "new int[] {$v}", "$N[0]", _ARRAY)] * 2,
    Kind("int[][]", "new int[][] {{$v}}", "$N[0][0]", "$o[0][0] = $v|$o.clone()[0][0] = $v"),
    Kind("Integer[]", "new Integer[] {$v}", "(int) $N[0]", "Arrays.asList($o).set(0, $v)"),
    Kind("List<Integer>", "new ArrayList<>(List.of($v))", "(int) $N.get(0)", _LIST),
    Kind("List<Integer>", "Arrays.asList($v)", "(int) $N.get(0)", "$o.set(0, $v)"),
    Kind("List<Integer>", "new ArrayList<>()", "($N.size() + $v)", "$o.listIterator().add($v)"),
    Kind("List<Integer>", "Stream.of($v).collect(Collectors.toList())", "(int) $N.get(0)", _LIST),
    Kind("List<int[]>", "List.<int[]>of(new int[] {$v})", "$N.get(0)[0]", "$o.get(0)[0] = $v"),
    Kind("List<Box>", "List.of(new Box($v))", "$N.get(0).n", "$o.forEach(Box::size)"),
    Kind(
        "Map<String, Integer>",
        'new HashMap<>(Map.of("k", $v))',
        '$N.getOrDefault("k", 9).intValue()',
        '$o.put("k", $v)|$o.merge("k", $v, Integer::sum)|$o.keySet().clear()|'
        "$o.entrySet().iterator().next().setValue($v)",
    ),
    Kind("StringBuilder", 'new StringBuilder("x".repeat($v))', "$N.length()", '$o.append("xxxxx")'),
    Kind("AtomicInteger", "new AtomicInteger($v)", "$N.get()", "$o.set($v)|$o.getAndAdd($v)"),
    Kind("Box", "new Box($v)", "$N.n", _BOX),
    Kind("Box", "new Box($v)", "$N.peek()", _BOX),
    Kind("Box.Cells", "new Box.Cells(new int[] {$v})", "$N.all()[0]", "$o.all()[0] = $v"),
    Kind("Optional<Box>", "Optional.of(new Box($v))", "$N.get().n", "$o.ifPresent(Box::size)"),
]
# A second field, which the readers use, shares its object with `$N`: type, value and read.
VIEWS = {
    "List<Integer>": [
        ("List<Integer>", "Collections.unmodifiableList($N)"),
        ("List<Integer>", "$N"),
    ],
    "Map<String, Integer>": [("Map<String, Integer>", "Collections.unmodifiableMap($N)")],
    "int[]": [("int[]", "$N")],
    "Box": [("Box", "$N")],
}
# `$m` are the modifiers. Then how the field is named from its class.
DECLARATIONS = [
    *[("$m $T $N = $value;", "$N")] * 5,
    ("$m $T $N;\nstatic { $N = $value; }", "$N"),
    ("$m $T $N = make$N();\nprivate static $T make$N() { return $value; }", "$N"),
    ("public static final class In$N {\n    $m $T $N = $value;\n}", "In$N.$N"),
    ("public enum In$N {\n    ONE;\n    $own $T $N = $value;\n}", "In$N.ONE.$N"),
    (
        "public static final class In$N {\n    $own $T $N = $value;\n}\n"
        "public static final In$N THE_$N = new In$N();",
        "THE_$N.$N",
    ),
]
STORES = ["$o = $new;", "$o = $new;", "Objects.hashCode($o = $new);"]
INT_STORES = ["$o += $new;", "$o++;", "for (int i = 0; i < 5; i++, ++$o) { }"]
_TRY = "try { %s; } catch (Throwable e) { throw new AssertionError(e); }"
HANDLES = [
    _TRY % 'MethodHandles.lookup().findStaticVarHandle(State.class, "$N", int.class).set($new)',
    _TRY % 'MethodHandles.lookup().findStaticSetter(State.class, "$N", int.class).invoke($new)',
]
REFLECTION = _TRY % 'State.class.getDeclaredField("$N").setInt(null, $new)'
ALIASES = [
    ("$T $x = $o;\n$body", "$x"),
    ("var $x = Objects.requireNonNull($o);\n$body", "$x"),
    ("Object $x = $o;\n$body", "(($T) $x)"),
    ("for ($T $x : Collections.singleton($o)) {\n    $body\n}", "$x"),
    ("Optional.of($o).ifPresent($x -> {\n    $body\n});", "$x"),
    ("Consumer<$T> to$x = $x -> {\n    $body\n};\nto$x.accept($o);", "$x"),
    ("Supplier<$T> $x = () -> $o;\n$body", "$x.get()"),
    ("Object[] $x = {$o};\n$body", "(($T) $x[0])"),
    ("new Object() {\n    void to($T $x) {\n        $body\n    }\n}.to($o);", "$x"),
]
# The members of a class, and the call that makes the change later.
CALLED = [
    *[("public static void $x() {\n    $body\n}", "$C.$x()")] * 3,
    ("public void $x() {\n    $body\n}", "new $C().$x()"),
    ("public static final Runnable $x = () -> {\n    $body\n};", "$C.$x.run()"),
    ("public static class $x {\n    public $x() {\n        $body\n    }\n}", "new $C.$x()"),
    ("public static class $x {\n    {\n        $body\n    }\n}", "new $C.$x()"),
    (
        "public static class $x {\n    static {\n        $body\n    }\n"
        "    public static void load() { }\n}",
        "$C.$x.load()",
    ),
    (
        "private static void on$x() {\n    $body\n}\n"
        "public static void $x() { Box.HOOKS.add($C::on$x); Box.fire(); Box.HOOKS.clear(); }",
        "$C.$x()",
    ),
]

# `$R` and `$S` read fields whose first values are `$v` and `$w`. `$call` runs some writer.
TESTS = (
    "$R == $v;$R != $v;$R > $v;$R > 4;$R < $v;$R > $v && a > 0;a > 2 || $R != $v;$R + a % 3 > 6;"
    "$R - $S != $v - $w;$R > $v || $S > $w;a > $R && a < $v;a > 3 && a < 2"
)
_ADD = "{\n    ¶total += $bit;\n}"
STEPS = [
    *[f"¶if (⟦$test⟧) {_ADD}"] * 4,
    "¶if (⟦$test⟧) {\n    ¶return -$bit;\n}",
    f"¶if (⟦$test⟧) {_ADD} else if (⟦$other⟧) {{\n    ¶total -= $bit;\n}} else {{\n    ¶a++;\n}}",
    "¶if (⟦$test⟧) {\n    ¶if (⟦$other⟧) {\n        ¶throw new IllegalStateException();\n    }\n}",
    "¶total += ⟦$test⟧ ? $bit : 0;",
    "¶for (int i = 0; ⟦i < $R⟧; i++) {\n    ¶total++;\n}",
    "¶switch ($R) {\n    case $v: ¶total += $bit; ¶break;\n    default: ¶total -= $bit;\n}",
    *[f"¶int before$bit = $R;\n¶$call;\n¶if (⟦$R != before$bit⟧) {_ADD}"] * 3,
]
IS_NULL = "¶if (⟦$F == null⟧) {\n    ¶return -$bit;\n}"
CALLBACK = f"¶int before = $R;\n¶callback.run();\n¶if (⟦$R != before⟧) {_ADD}"
BOX = f"¶int before = $R;\n¶box.size();\n¶if (⟦$R != before⟧) {_ADD}"

_BOX_MEMBERS = """public record Point(int x) { }
public record Cells(int[] all) { }
public static final List<Runnable> HOOKS = new ArrayList<>();
public static void fire() { for (Runnable hook : HOOKS) hook.run(); }
public int n;
public Box(int n) { this.n = n; }
public int peek() { return n; }
public int size() { return n += 5; }
public int get(int to) { return n = to; }"""
_LIBRARY = {
    "java.lang.invoke": "MethodHandles",
    "java.util": "ArrayList Arrays Collections HashMap List Map Objects Optional",
    "java.util.concurrent.atomic": "AtomicInteger",
    "java.util.function": "Consumer IntSupplier Supplier",
    "java.util.stream": "Collectors Stream",
}


def unmarked(text):
    return re.sub("[¶⟦⟧⟪⟫]", "", text)


class Field(NamedTuple):
    """`path` names it from `State`. The readers use `seen`: the same field, or a view of it."""

    name: str
    kind: Kind
    first: int
    access: str
    final: bool
    path: str
    seen: str


class Project(Writer):
    """`actions` are Java statements, and `calls` are too, given `int a` and `Runnable action`."""

    def __init__(self, seed):
        super().__init__(seed)
        self.package = f"p{seed}"
        self.members, self.static_imports = defaultdict(list), defaultdict(dict)
        self.members["Box"].append(_BOX_MEMBERS)
        self.actions, self.calls, self.writers = [], [], []
        self.fields = []
        for _ in range(5):
            self.declare()
        declarations = len(self.members["State"])
        for field in self.fields:
            if (field.kind.changes or not field.final) and self.chance(0.75):
                self.writer(field)
        early = [call for field in self.fields if (call := self.reader(field))]
        for call in early:  # it may find later fields still null
            block = f"static {{\n    try {{ {call}; }} catch (RuntimeException e) {{ }}\n}}"
            self.members["State"].insert(self.random.randint(0, declarations), block)
        self.marked = {self.path_of(name): self.text_of(name) for name in self.classes()}
        self.files = {path: unmarked(text) for path, text in self.marked.items()} | self.poms()
        self.analysed = [self.path_of("State"), self.path_of("Rules")]

    def declare(self):
        kind, name = self.pick(self.pick((IMMUTABLE, MUTABLE))), self.fresh("V")
        access, final = self.pick(("private", "private", "", "public")), self.chance(0.5)
        first = self.random.randint(0, 3)
        declaration, path = self.pick(DECLARATIONS)
        own = " ".join(
            filter(None, [access, "final" if final else self.pick(("", "", "volatile"))])
        )
        static = own.replace(access, f"{access} static ", 1).replace("  ", " ").strip()
        values = {"N": name, "T": kind.type, "value": kind.value, "v": first}
        text = fill(declaration, m=static, own=own, **values)
        seen = path = fill(path, N=name)
        if kind.changes and kind.type in VIEWS and self.chance(0.3):
            type, value = self.pick(VIEWS[kind.type])
            seen = f"SEEN_{name}"
            text += f"\n{access} static final {type} {seen} = {fill(value, N=path)};"
        self.members["State"].append(text)
        self.fields.append(Field(name, kind, first, access, final, path, seen))

    def can_see(self, cls, field):
        same_package = field.access == "" and PLACES[cls][1] == "app"
        return cls == "State" or field.access == "public" or same_package

    def named(self, cls, path, plainly=False):
        """An expression, in this class, for a member of `State`."""
        head = path.partition(".")[0]
        forms = ["State.", "State.", f"{self.package}.app.State.", "Child.", ""]
        forms += ["new State().", "((State) null)."] * (not plainly and not head.startswith("In"))
        form = self.pick(["", "", "State."] if cls == "State" else forms)
        if not form and cls not in ("State", "Child"):
            self.static_imports[cls][self.pick((head, "*"))] = None
        return form + path

    def through_aliases(self, held, type, change, depth):
        if not depth:
            return fill(change, o=held)
        (lines, inner), name = self.pick(ALIASES), self.fresh("it")
        body = self.through_aliases(fill(inner, x=name, T=type), type, change, depth - 1)
        return fill(lines, x=name, o=held, T=type, body=body)

    def change(self, field, cls, in_place):
        kind, number = field.kind, self.random.randint(5, 8)
        if in_place:
            if self.can_see(cls, field):
                held = self.named(cls, field.path)
            else:
                getter = f"public static {kind.type} get{field.name}() {{ return {field.path}; }}"
                self.members["State"].append(getter)
                held = f"State.get{field.name}()"
            change = fill(self.pick(kind.changes.split("|")), v=number) + ";"
            return self.through_aliases(held, kind.type, change, self.pick((0, 0, 1, 1, 2)))
        stores = STORES + INT_STORES * (kind.type == "int")
        if kind.type == "int" and field.path == field.name:
            stores = stores + HANDLES * 2 + [REFLECTION] * (field.access != "private")
        held = self.named(cls, field.path)
        return fill(self.pick(stores), o=held, N=field.name, new=kind.value, v=number)

    def writer(self, field):
        in_place = field.kind.changes and (field.final or self.chance(0.7))
        classes = [each for each in (*PLACES, "State") if each not in ("Box", "Rules")]
        cls = self.pick([each for each in classes if in_place or self.can_see(each, field)])
        body, name = self.change(field, cls, in_place), self.fresh("Change")
        if cls == "Plugin":
            members, call = "static {\n    $body\n}\npublic static void $x() { }", "Plugin.$x()"
        elif cls == "State" and self.chance(0.3):
            members, call = "static {\n    $body\n}", ""
        else:
            members, call = self.pick(CALLED)
        self.members[cls].append(fill(members, x=name, C=cls, body=body))
        if call:
            self.actions.append(fill(call, x=name, C=cls))
            self.writers += self.actions[-1:] * (PLACES[cls] == PLACES["State"])

    def read(self, field, cls):
        return fill(field.kind.read, N=self.named(cls, field.seen, plainly=True), v=field.first)

    def step(self, template, field, cls, bit):
        other = self.pick([each for each in self.fields if self.can_see(cls, each)])
        tests = {key: self.pick(TESTS.split(";")) for key in ("test", "other")}
        text = fill(template, **tests, v=field.first, w=other.first, bit=bit)
        reads = {"R": self.read(field, cls), "S": self.read(other, cls)}
        call = self.pick(self.writers or ["Box.fire()"])
        return fill(text, **reads, F=self.named(cls, field.seen, plainly=True), call=call)

    def reader(self, field):
        """Gives a call for `State` to make while it is initialized, or None."""
        cls = self.pick(("State", "Rules")) if self.can_see("Rules", field) else "State"
        other = self.pick([each for each in self.fields if self.can_see(cls, each)])
        steps = [(self.pick(STEPS), field), (self.pick(STEPS), other)]
        name, parameters, arguments = self.fresh("check"), "int a", "a"
        if self.chance(0.1):
            parameters, arguments = "int a, Runnable callback", "a, action"
            steps[1] = CALLBACK, field
        elif field.kind.type == "Box" and field.access == "public":
            parameters, arguments = "int a, Box box", f"a, State.{field.path}"
            steps[1] = BOX, field
        early = arguments == "a" and self.chance(0.3)
        if field.kind.type not in ("int", "long") and self.chance(0.8 if early else 0.2):
            steps.insert(0, (IS_NULL, field))
        lines = [self.step(step, read, cls, 10**at) for at, (step, read) in enumerate(steps)]
        body = "\n".join(["¶int total = 0;", *lines, "¶return total;"])
        static = self.chance(0.8)
        head = f"public {'static ' * static}int {name}({parameters}) {{⟪\n    $body\n⟫}}"
        self.members[cls].append(fill(head, body=body))
        callee = f"{cls}.{name}" if static else f"new {cls}().{name}"
        self.calls.append(f"{callee}({arguments})")
        only_reads = not any("$call" in step for step, _ in steps)
        return f"{callee}(1)" if early and only_reads else None

    def classes(self):
        return dict.fromkeys(["State", "Rules", "Child", *self.members])

    def path_of(self, cls):
        root, package = PLACES[cls]
        return f"{root}/{self.package}/{package}/{cls}.java"

    def text_of(self, cls):
        body = textwrap.indent("\n\n".join(self.members[cls]), "    ")
        imports = [
            f"import {package}.{name};"
            for package, names in _LIBRARY.items()
            for name in names.split()
            if re.search(rf"\b{name}\b", body)
        ]
        imports += [f"import {self.package}.app.*;"] * (PLACES[cls][1] != "app")
        imports += [
            f"import static {self.package}.app.State.{n};" for n in self.static_imports[cls]
        ]
        head = (
            f"public {'final ' * (cls != 'State')}class {cls}{' extends State' * (cls == 'Child')}"
        )
        lines = [f"package {self.package}.{PLACES[cls][1]};", *imports, "", f"{head} {{", body, "}"]
        return "\n".join(lines) + "\n"

    def poms(self):
        modules = "<modules><module>core</module><module>tools</module></modules>"
        return {
            f"{folder}pom.xml": f"<project>{'' if folder else modules}</project>\n"
            for folder in ("", "core/", "tools/")
        }
