"""Seeded random methods, followed as bytecode, give what they give on the JVM."""

from pathlib import Path

from covanalyze.base.settings import Settings
from covanalyze.ir.data import Inputs
from covanalyze.languages.language import open_language
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes.concrete import run
from support.java_lambdas import LambdaProgram
from support.java_libraries import class_files, write_jar
from support.java_programs import LITERALS, Program
from support.junit import QUICK_JVM, compile_java, needs_jdk, run_tool

_GUESSES = 8
_CHECK = """
static void check(String call, java.util.concurrent.Callable<Object> it,
        Object result, String error) {
    try {
        if (error != null | !java.util.Objects.deepEquals(it.call(), result))
            System.out.println(call);
    } catch (Exception e) {
        if (!e.getClass().getSimpleName().equals(error)) System.out.println(call + " throws " + e);
    }
}"""


def _checks(program, language, folder):
    """A statement for each guessed call whose outcome the interpreter knows."""
    header = ", ".join(f"{type} {name}" for type, name in program.parameters)
    call = f"{program.name}.f({', '.join(name for _, name in program.parameters)})"
    text = f"class Calls {{ static {program.result} f({header}) {{ return {call}; }} }}"
    (function,) = language.read(Path(folder, f"Calls{program.name}.java"), text).functions
    for number in range(_GUESSES):
        texts = {name: program.pick(LITERALS[type]) for type, name in program.parameters}
        values = tuple(language.parse_value(function, *pair) for pair in texts.items())
        outcome = run(language, function, Inputs(values), Limits()).outcome
        if outcome and outcome.kind != "unknown":
            result = "null" if outcome.error else language.unparse(outcome.value)
            error = f'"{outcome.error.name}"' if outcome.error else "null"
            setup = " ".join(f"{type} {name} = {texts[name]};" for type, name in program.parameters)
            label = f'"{program.name}, guess {number}"'
            yield f"{{ {setup} check({label}, () -> {call}, {result}, {error}); }}"


@needs_jdk
def test_results_and_exceptions_are_those_of_the_jvm(tmp_path):
    kinds = (Program, Program, LambdaProgram)
    programs = [kinds[seed % 3](seed, data=seed % 2) for seed in range(24)]
    (tmp_path / "lib").mkdir()
    for each in programs:
        (tmp_path / f"lib/{each.name}.java").write_text(each.source, "utf-8")
    files = class_files(tmp_path.glob("lib/*"), tmp_path / "classes")
    jar = write_jar(tmp_path / "lib.jar", files)
    language = open_language("java", Settings(classpath=str(jar)))
    checks = [[*_checks(each, language, tmp_path / "src")] for each in programs]
    assert sum(map(len, checks)) > 0.8 * _GUESSES * len(programs)

    methods = [f"static void run{n}() {{ {' '.join(each)} }}" for n, each in enumerate(checks)]
    calls = " ".join(f"run{n}();" for n in range(len(checks)))
    main = f"public static void main(String[] all) {{ {calls} }}"
    (tmp_path / "Main.java").write_text(
        "\n".join(["class Main {", _CHECK, *methods, main, "}"]), "utf-8"
    )
    compile_java([tmp_path / "Main.java"], tmp_path / "classes")
    assert run_tool("java", *QUICK_JVM, "-cp", tmp_path / "classes", "Main") == ""
