"""The members that Lombok writes: each probe's result is known, and the real Lombok agrees."""

from support.java_idioms import Idioms
from support.junit import LOMBOK, needs_junit, needs_lombok

IMPORTS = "import lombok.*; " + "".join(
    f"import lombok.experimental.{name}; "
    for name in [
        "Accessors",
        "Delegate",
        "ExtensionMethod",
        "FieldNameConstants",
        "StandardException",
        "SuperBuilder",
        "Tolerate",
    ]
)


def showing(classes, *values, steps="", config=None):
    """`probe` runs the steps, and gives the values as one text."""
    shown = ' + "|" + '.join(f"({value})" for value in values)
    text = f"""class A {{
        static String probe() throws Exception {{ {steps} return "" + {shown}; }}
        static String thrown(Runnable step) {{
            try {{ step.run(); return "none"; }}
            catch (NullPointerException e) {{ return "null"; }}
            catch (UnsupportedOperationException e) {{ return "unsupported"; }}
        }}
    }}
    {classes}"""
    return {"A.java": text} | ({"../lombok.config": config} if config else {})


PLURALS = {
    "entries": "entry",
    "statuses": "status",
    "orderStatuses": "orderStatus",
    "aliases": "alias",
    "children": "child",
    "boxes": "box",
    "addresses": "address",
    "matches": "match",
    "prices": "price",
    "userRoles": "userRole",
    "heroes": "hero",
    "objectives": "objective",
    "ids": "id",
}
BUILDERS = {
    "plain": showing(
        "@Builder @ToString class B<T> { T a; int b = 5; final int c = 2; static int d; int[] e;"
        ' @Builder.Default long f = 3; @Builder.Default String g = "g"; }',
        'B.<String>builder().a("x").build().a.length()',
        "B.builder().f(0).e(new int[] {1}).build()",
        "B.builder().g(null).b(2)",
    ),
    "named": showing(
        '@Builder(builderMethodName = "a", buildMethodName = "done", builderClassName = "Maker",'
        ' setterPrefix = "with", toBuilder = true) @Value class B { int x; boolean isOn; }',
        "m.withX(1).withIsOn(true).done().toBuilder().withX(2).done()",
        "m",
        steps="B.Maker m = B.a();",
    ),
    "configured_name": showing(
        "@Builder class B { int x; }", "new B.Make().x(1)", config="lombok.builder.className=Make"
    ),
    "on_members": showing(
        "@ToString class B { int sum; @Builder(toBuilder = true) B(int sum,"
        ' @Builder.ObtainVia(method = "one") int more) { this.sum = sum + more; }'
        " int one() { return 1; }"
        ' @Builder(builderMethodName = "text") static String join(String a, int... b) {'
        " return a + b.length; }"
        ' @Builder(builderMethodName = "adding") void add(int n) { sum += n; } }',
        "b",
        "b.toBuilder().build()",
        'B.text().a("x").b(new int[2]).build()',
        "B.text()",
        steps="B b = B.builder().sum(1).more(2).build(); b.adding().n(4).build();",
    ),
    "of_record": showing(
        "@Builder(toBuilder = true) @With record B(int x, @Singular List<String> tags) {}"
        " record C(int x) { @Builder C { x++; } }",
        'B.builder().x(1).tag("a").build().toBuilder().tag("b").build().withX(2)',
        "C.builder().x(1).build()",
    ),
    "partly_written": showing(
        "@Builder @ToString class B { int x; int y; String z; static class BBuilder {"
        " private int y = 7; BBuilder x(long twice) { x = 2 * (int) twice; return this; }"
        ' @Tolerate BBuilder z(int n) { return z("#" + n); } } }',
        "B.builder().x(2).z(3).build()",
        'B.builder().z("z")',
    ),
    "singular": showing(
        "@Builder(toBuilder = true) @ToString class B { @Singular List<? extends Number> items;"
        ' @Singular Set<String> keys; @Singular("put") Map<String, Integer> map;'
        " @Singular(ignoreNullCollections = true) Collection<String> names; }",
        "B.builder().build()",
        'B.builder().item(1).key("a").put("a", 1).names(null).build()',
        "many",
        'many.toBuilder().clearItems().clearMap().map(Map.of("c", 3)).name("n")',
        "thrown(() -> B.builder().keys(null))",
        'thrown(() -> many.keys.add(""))',
        steps='B many = B.builder().items(List.of(2, 1)).key("b").key("a").key("b")'
        '.put("b", 1).put("a", 2).put("b", 3).build();',
    ),
    "sorted": showing(
        "@Builder @ToString class B { @Singular SortedSet<String> keys;"
        " @Singular SortedMap<String, Integer> counts; }",
        'B.builder().key("b").key("a").count("b", 1).count("a", 2).build()',
    ),
    "plurals": showing(
        "@Builder class B {" + "".join(f"@Singular List<Integer> {it};" for it in PLURALS) + "}",
        "B.builder()" + "".join(f".{one}(1)" for one in PLURALS.values()),
    ),
    "non_null": showing(
        "@Builder @With class B { @NonNull String s; }",
        "thrown(() -> B.builder().s(null))",
        "thrown(() -> B.builder().build())",
        'thrown(() -> new B("").withS(null))',
    ),
    "default_without_builder": showing("class B { @Builder.Default int x = 2; }", "new B().x"),
    "inherited": showing(
        "@SuperBuilder(toBuilder = true) @ToString abstract class P<T> { T a;"
        " @Builder.Default int n = 2; @Singular List<String> tags; }"
        " @SuperBuilder(toBuilder = true) @ToString(callSuper = true) class Q extends P<String> {"
        " @NonNull private String z; }"
        " @SuperBuilder(toBuilder = true) class D extends Q { int d; }",
        'Q.builder().a("a").z("z").tag("t").build()',
        'b.n(3).z("y").build().a.length()',
        "b",
        'c.toBuilder().tag("u").build() instanceof D',
        'c.toBuilder().tag("u")',
        "thrown(() -> Q.builder().build())",
        steps='Q.QBuilder<?, ?> b = Q.builder().a("abc"); Q c = D.builder().z("").d(1).build();',
    ),
    "super_partly_written": showing(
        '@SuperBuilder(setterPrefix = "set") @ToString class P { int x;'
        " abstract static class PBuilder<C extends P, B extends PBuilder<C, B>> {"
        " B twice(int n) { x = 2 * n; return self(); } } }",
        "P.builder().setX(1).twice(2).build()",
    ),
}
_ALL_TYPES = (
    "String s; Integer boxed; int[] flat; String[] deep; int[][] grid; long l; double d; float f;"
    " boolean b; char c; byte y; transient int t; static int n; int $own;"
)
_FILLED = (
    'B b = new B(); b.s = "x"; b.boxed = 3; b.flat = new int[] {1}; b.deep = new String[] {"a"};'
    " b.l = -5; b.d = 1.5; b.f = 2; b.b = true; b.c = 'c'; b.y = -1; b.t = 4;"
)
OBJECT_METHODS = {
    "all_types": showing(
        f"@Data class B {{ {_ALL_TYPES} }}",
        *("b", "b.hashCode()", "new B().hashCode()", "b.equals(new B())", "b.equals(b)"),
        *("new B().equals(c)", 'b.equals("")', "b.equals(null)"),
        steps=f"{_FILLED} B c = new B(); c.t = 1; c.$own = 1;",
    ),
    "floats": showing(
        "@Value class B { double d; }",
        "new B(Double.NaN).equals(new B(Double.NaN))",
        "new B(0.0).equals(new B(-0.0))",
    ),
    "subclasses": showing(
        "@Data class B { int x; } @Data class C extends B { int y; } class D extends B {}"
        " @EqualsAndHashCode(callSuper = true) @ToString(callSuper = true) class E extends B {}",
        *("new B().equals(new C())", "new B().equals(new D())", "c.equals(new C())"),
        *("e.equals(new E())", "e.hashCode()", "e"),
        steps="C c = new C(); c.x = 1; E e = new E(); e.x = 1;",
    ),
    "chosen": showing(
        '@ToString(of = {"b", "n"}, includeFieldNames = false) @EqualsAndHashCode(exclude = "a")'
        " class B { int a = 1, b = 2; static int n; }"
        " @ToString(onlyExplicitlyIncluded = true) @EqualsAndHashCode class C { int a = 1;"
        ' @ToString.Include(name = "the b") @EqualsAndHashCode.Exclude int b = 2;'
        " @ToString.Include(rank = 1) @EqualsAndHashCode.Include(rank = -1) int c() { return 3; }"
        ' @EqualsAndHashCode.Include(replaces = "a") String d() { return "d"; } }'
        " @ToString class D { int a; @ToString.Exclude int b; int c;"
        " @ToString.Include int a() { return 7; } @ToString static class E {} }",
        *("new B()", "new B().hashCode()", "new C()", "new C().hashCode()", "new D()", "new D.E()"),
    ),
    "getters": showing(
        '@ToString @EqualsAndHashCode class B { int a; String getA() { return "a"; }'
        " boolean isOn; boolean getOn() { return true; } int url; int getURL() { return 1; } }"
        " @ToString(doNotUseGetters = true) class C { int a; int getA() { return 1; } }"
        " @Data class D { int a; } class E extends D { public int getA() { return 5; } }",
        *("new B()", "new B().hashCode()", "new C()", "new E()"),
    ),
    "configured": showing(
        "@Data class B { int a; public int getA() { return 1; } } @Data class C extends B {int c;}",
        *("new C()", "new C().hashCode()"),
        config="lombok.toString.callSuper = CALL\nlombok.equalsAndHashCode.callSuper = call\n"
        "lombok.toString.doNotUseGetters = true\nlombok.toString.includeFieldNames = false",
    ),
    "cached": showing(
        "@EqualsAndHashCode(cacheStrategy = EqualsAndHashCode.CacheStrategy.LAZY)"
        " class B { int a; }",
        *("b.hashCode()", "b.a++", "b.hashCode()"),
        steps="B b = new B();",
    ),
    "own_methods": showing(
        "@Data class B { int a; boolean equals(B b) { return false; } }"
        " @Data class C { int a; @Tolerate boolean equals(C c) { return false; }"
        " @Tolerate void setA(String s) { a = 9; } }",
        *("new B().equals((Object) new B())", "new C().equals((Object) new C())", "c"),
        steps="C c = new C(); c.setA(1);",
    ),
    "enums": showing(
        "@ToString enum B { X; int a; } @ToString enum C { Y }",
        *("B.X", "C.Y", "new Local()"),
        steps="@ToString class Local {}",
    ),
}
OTHERS = {
    "withers": showing(
        "@With @Value class B { int a; boolean isOn; final int c = 1; }",
        *("b.withA(1) == b", "b.withA(2).withOn(true)"),
        steps="B b = new B(1, false);",
    ),
    "prefixes": showing(
        '@Data @Builder @With @FieldNameConstants @Accessors(prefix = {"m", "_"})'
        " class B { int mAge; int _size; int mile; }",
        *("b", "b.withAge(4).getAge()", "b.getSize()", "B.builder()", "B.Fields.mAge"),
        steps="B b = B.builder().age(1).size(2).mile(3).build(); b.setSize(5);",
    ),
    "configured_prefixes": showing(
        "@Data class B { int fAge; int uRL; boolean fIsOn; }",
        *("new B().getAge()", "new B().getuRL()", "new B().getIsOn()"),
        config="lombok.accessors.prefix += u\nlombok.accessors.prefix += f\n"
        "lombok.accessors.prefix -= u\nlombok.accessors.prefix +=\n"
        "lombok.accessors.capitalization = beanspec\nlombok.getter.noIsPrefix = true",
    ),
    "exceptions": showing(
        "@StandardException class B extends RuntimeException {}"
        ' @StandardException class C extends Exception { C(String s) { super(s + "!"); } }',
        *("new B().getMessage()", 'new B("b").getCause()', "new C().getMessage()"),
        'new C("c").getMessage()',
    ),
    "field_names": showing(
        "@FieldNameConstants class B { int firstName; static int n; }"
        ' @FieldNameConstants(asEnum = true, innerTypeName = "Of") class C { int a;'
        " transient int t; @FieldNameConstants.Exclude int b; int c; }",
        *("B.Fields.firstName", "Arrays.toString(C.Of.values())"),
    ),
    "upper_names": showing(
        "@FieldNameConstants class B { int firstName; }",
        "B.Fields.FIRST_NAME",
        config="lombok.fieldNameConstants.uppercase = true",
    ),
    "delegates": showing(
        "interface Own { int b(); } class C<T> { T held; public T a(T t, int... n) { return t; }"
        " public int b() { return 1; } public <U> U c(List<? super U> l, U u) { return u; } }"
        " class Base { public int b() { return 2; } }"
        " class B extends Base { @Delegate(excludes = Own.class) C<String> c = new C<>(); }",
        *('new B().a("x", 1).length()', "new B().b()", "new B().c(null, 3)"),
    ),
    "extensions": showing(
        "class X { public static <T> T or(T a, T b) { return a == null ? b : a; }"
        " public static int length(Integer n) { return -1; } }"
        " @ExtensionMethod({X.class, Arrays.class}) class B { static String f(String s, int[] a) {"
        ' a.sort(); return s.or("none") + "ab".length() + a[0]; } }',
        "B.f(null, new int[] {2, 1})",
    ),
    "custom_log": showing(
        "class L { static L of(Class<?> c) { return new L(); } void info(String s) {} }"
        ' @CustomLog class B { static int f() { LOG.info("f"); return 1; } }',
        "B.f()",
        config="lombok.log.custom.declaration = custom_log.L custom_log.L.of(TYPE)\n"
        "lombok.log.fieldName = LOG",
    ),
    "forced": showing(
        "@Builder @Value @NoArgsConstructor(force = true) @AllArgsConstructor class B { int a;"
        " @NonNull String s; @Builder.Default int d = 4; }",
        "new B()",
    ),
}


@needs_junit
@needs_lombok
def test_results_are_known_and_the_real_lombok_agrees(tmp_path):
    probes = BUILDERS | OBJECT_METHODS | OTHERS
    idioms = Idioms(tmp_path, probes, IMPORTS)
    results = idioms.run_tests([LOMBOK])
    assert results["failed"] == []
    cases = {name: idioms.cases(name)[0] for name in probes}
    assert {name: case.expected for name, case in cases.items() if not case.checked} == {}
    assert len(results["passed"]) == len(probes)
