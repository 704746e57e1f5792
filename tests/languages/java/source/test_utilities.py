"""Our stand-ins for library classes, compared with the real jars on the JVM."""

import os
import random
from collections import Counter
from pathlib import Path

import pytest

from covanalyze.ir.data import Inputs
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.source import project
from covanalyze.languages.language import open_language
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes.concrete import run
from support.command import run_json, write
from support.jars import jars, needs_maven
from support.junit import QUICK_JVM, compile_java, run_tool

LIBRARIES = (
    "org.springframework:spring-web:6.1.14",
    "org.apache.commons:commons-lang3:3.14.0",
    "org.apache.commons:commons-collections4:4.4",
    "com.google.guava:guava:33.3.1-jre",
)
CALLS_A_METHOD = int(os.environ.get("COVANALYZE_UTILITY_CALLS", "12"))

_TEXTS = ["", " ", "a", "A", "ab", " a\\t", "aXa.b/c", "abab", "12", "-7", "a,,b,", "YES", "é%s"]
TEXTS = [f'"{text}"' for text in _TEXTS]
LISTS = ["new ArrayList<String>()", 'list("a")', 'list("b", "a")', 'list("c", null)']
ARRAYS = ["new String[0]", 'new String[] {"a", " "}', 'new String[] {"", null}']
MAPS = ["new HashMap<String, String>()", 'Collections.singletonMap("a", "b")']
# By the erased type of a parameter: its arguments. One of a reference type may also be null.
ARGUMENTS = {
    "boolean": ["true", "false"],
    "char": ["'a'", "'0'"],
    "int": ["-9", "-1", "0", "1", "2", "5", "97"],
    "long": ["0L", "-3L"],
    "double": ["0.5"],
    "Boolean": ["Boolean.TRUE", "Boolean.FALSE"],
    "String": TEXTS,
    "CharSequence": [*TEXTS, 'new StringBuilder("ab")'],
    "Object": ['""', '"a"', '"a"', "(Object) 1", "(Object) new int[0]", *LISTS[:2], *MAPS],
    "Object[]": ARRAYS,
    "CharSequence[]": ARRAYS,
    **dict.fromkeys(("Iterable", "Collection", "List"), LISTS),
    "Iterator": ['list("b", "a").iterator()'],
    "Map": MAPS,
    "Supplier": ['() -> "supplied"'],
}
# What only a call written by hand reaches.
CALLS = [
    'com.google.common.base.Preconditions.checkArgument(false, "%s of %s", 1, 2L)',
    'com.google.common.base.Preconditions.checkState(false, "%s%%s", \'c\', null, "x", 4, 5)',
    'com.google.common.base.Preconditions.checkNotNull(null, "none", "a")',
    "org.apache.commons.lang3.Validate.isTrue(false, \"%s\", 'c')",
    'org.apache.commons.lang3.Validate.notNull(null, "%d of %s", 1, "a")',
    'org.apache.commons.lang3.StringUtils.equalsAny("b", "a", "b")',
    "org.apache.commons.lang3.ArrayUtils.isEmpty(new int[0])",
    'org.apache.commons.lang3.ArrayUtils.isNotEmpty(new String[] {""})',
    "org.apache.commons.lang3.ArrayUtils.getLength(null)",
    "org.apache.commons.lang3.math.NumberUtils.LONG_MINUS_ONE",
    "org.springframework.util.ObjectUtils.isEmpty(Optional.empty())",
    "org.springframework.util.ObjectUtils.nullSafeEquals(new int[] {1}, new int[] {1})",
    "org.springframework.util.ObjectUtils.nullSafeEquals(new int[1][1], new int[1][1])",
    "every()",
    "HttpStatus.valueOf(302)",
    "HttpStatus.valueOf(299)",
    'HttpStatus.valueOf("GONE").series().value()',
    "HttpStatus.resolve(1)",
    "HttpStatusCode.valueOf(299).is2xxSuccessful()",
    "HttpStatusCode.valueOf(600).isError()",
    "HttpStatusCode.valueOf(404) == HttpStatus.NOT_FOUND",
    *(
        f"response({made})"
        for made in [
            'ResponseEntity.ok("a")',
            "ResponseEntity.ok().build()",
            'ResponseEntity.ok().header("a", "b").body(1)',
            'ResponseEntity.status(299).body("a")',
            "ResponseEntity.status(HttpStatus.CONFLICT).build()",
            "ResponseEntity.created(null).build()",
            'ResponseEntity.noContent().header("a").build()',
            "ResponseEntity.notFound().build()",
            "ResponseEntity.accepted().build()",
            'ResponseEntity.badRequest().body("a")',
            "ResponseEntity.unprocessableEntity().build()",
            "ResponseEntity.internalServerError().build()",
            "ResponseEntity.of(Optional.empty())",
            'ResponseEntity.of(Optional.of("a"))',
            "new ResponseEntity<>(HttpStatus.GONE)",
            'new ResponseEntity<>("a", HttpStatus.CREATED)',
            "new ResponseEntity<>(null, HttpStatus.CREATED)",
            'new ResponseEntity<>("a", null, 201)',
        ]
    ),
    'new ResponseStatusException(HttpStatus.GONE, "why").getMessage()',
    "new ResponseStatusException(HttpStatus.GONE).getReason()",
    'new ResponseStatusException(404, "why", new Error("e")).getCause().getMessage()',
    'new ResponseStatusException(404, "why", null).getStatusCode()',
]
SOURCE = """import java.util.*;
import java.util.function.Supplier;
import org.springframework.http.*;
import org.springframework.web.server.ResponseStatusException;

public class Calls {
    static List<String> list(String... items) { return new ArrayList<>(Arrays.asList(items)); }
    static String response(ResponseEntity<?> it) {
        return it.getStatusCode() + " " + it.hasBody() + it.getBody();
    }
    static String every() {
        String text = "";
        for (HttpStatus it : HttpStatus.values()) {
            text += it + it.getReasonPhrase() + it.series() + it.isError() + it.is3xxRedirection();
        }
        return text;
    }
    static String shown(Object value) {
        if (value instanceof HashSet<?> set && !(set instanceof LinkedHashSet)) {
            return "set of " + set.size() + set.contains("a");
        }
        return value instanceof Object[] items ? Arrays.toString(items) : "" + value;
    }
    static String thrown(RuntimeException e) {
        return e instanceof NullPointerException ? "null pointer"
            : e instanceof IllegalFormatException ? "format"
            : (e instanceof IllegalStateException ? "state: " : "other: ") + e.getMessage();
    }
    %s
}
class Main {
    public static void main(String[] count) throws Exception {
        for (int at = 0; at < Integer.parseInt(count[0]); at++) {
            String text = (String) Calls.class.getDeclaredMethod("call" + at).invoke(null);
            System.out.println(HexFormat.of().formatHex(text.getBytes("UTF-8")));
        }
    }
}
"""


def helpers():
    """The public static methods of the classes that hold nothing else."""
    program = open_language("java").program
    unit = program.read(Path("A.java"), "class A {}")
    for name in project._utilities():
        cls = program.find_class(name, unit)
        assert isinstance(cls, UserClass)
        assert not any(cls.unit.source.error_offsets()), name
        methods = [it for it in cls.own_methods if not it.generated and not it.private]
        if cls.simple not in ("ArrayUtils", "Unspecified") and all(it.static for it in methods):
            yield from methods


def seeded_calls(method):
    chance = random.Random(method.signature)

    def argument(type):
        name = type.erased.simple
        name = "String" if type.variable and name == "Object" else name
        if type.reference and chance.random() < 0.15:
            return f"({name}) null"
        return chance.choice(ARGUMENTS[name])

    start = f"{method.owner.qualified}.{method.simple}"
    calls = (", ".join(map(argument, method.formal_types)) for _ in range(CALLS_A_METHOD))
    return [f"{start}({arguments})" for arguments in dict.fromkeys(calls)]


def probe(at, call, is_void):
    body = f'{call}; return "done";' if is_void else f"return shown({call});"
    guarded = f"try {{ {body} }} catch (RuntimeException e) {{ return thrown(e); }}"
    return f"static String call{at}() {{ {guarded} }}"


@needs_maven
def test_stand_ins_agree_with_the_real_libraries(tmp_path):
    # Each call, with what it is a call of and whether that is void.
    calls = [
        (call, f"{method.owner.qualified}.{method.signature}", method.result.kind == "void")
        for method in helpers()
        for call in seeded_calls(method)
    ]
    calls += [(call, call, any(it in call for it in ("checkA", "checkS", "isT"))) for call in CALLS]
    probes = (probe(at, call, is_void) for at, (call, _, is_void) in enumerate(calls))
    write(tmp_path, {"Calls.java": SOURCE % "\n".join(probes)})
    libraries, classes = jars(*LIBRARIES), tmp_path / "classes"
    compile_java([tmp_path / "Calls.java"], classes, libraries)
    path = os.pathsep.join(map(str, [classes, *libraries]))
    printed = run_tool("java", *QUICK_JVM, "-cp", path, "Main", str(len(calls)))
    real = [bytes.fromhex(line).decode() for line in printed.splitlines()]

    language = open_language("java")
    functions = language.read(tmp_path / "Calls.java").functions
    functions = [each for each in functions if each.simple.startswith("call")]
    wrong, known = [], Counter()
    for (call, called, _), function, expected in zip(calls, functions, real, strict=True):
        outcome = run(language, function, Inputs(()), Limits()).outcome
        if outcome and outcome.kind != "unknown":
            known[called] += 1
            if outcome.value is None or outcome.value.value != expected:
                wrong.append((call, outcome.value and outcome.value.value, expected))
    assert not wrong, wrong
    never_known = {called for _, called, _ in calls} - known.keys()
    assert not never_known, sorted(never_known)


@pytest.mark.parametrize("base", ["repository.CrudRepository", "jpa.repository.JpaRepository"])
def test_a_repository_has_typed_results_without_jars(tmp_path, base):
    text = f"""record User(int age) {{}}
        interface Users extends org.springframework.data.{base}<User, Long> {{}}
        class A {{
            static int f(Users users) {{ return users.findById(1L).get().age() > 17 ? 1 : 0; }}
        }}"""
    write(tmp_path, {"A.java": text})
    (function,) = run_json("branch", tmp_path / "A.java")["functions"]
    assert {case["expected"]["value"] for case in function["cases"]} == {"0", "1"}
