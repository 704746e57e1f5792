"""Checking the verdicts on the mutants of random programs against CPython and the JVM.

Each mutant's source is really run. One that is called equivalent must behave as the original does
on hundreds of inputs, and one that is called caught must not, on the row that is named for it.
"""

import copy
import random
import signal
from collections import Counter
from pathlib import Path

from covanalyze.criteria.options import Options
from covanalyze.languages.language import open_language
from covanalyze.suite.design.pipeline import design
from support import python_programs
from support.java_programs import LITERALS, Program
from support.junit import QUICK_JVM, compile_java, run_tool

_INPUTS = 300
# Of a Java program's caught mutants, so many are compiled.
_MOST_CAUGHT = 8
_COMPARE = """
import java.lang.reflect.*;
import java.util.*;

public class Compare {
    static boolean after(Object ignored) { return true; }

    static Object[] behaviour(String name, Object[] given) throws Exception {
        Object[] arguments = given.clone();
        for (int at = 0; at < given.length; at++) {
            if (given[at] instanceof int[] array) arguments[at] = array.clone();
        }
        for (Method method : Class.forName(name).getDeclaredMethods()) {
            if (!method.getName().equals("f")) continue;
            try {
                return new Object[] {method.invoke(null, arguments), arguments};
            } catch (InvocationTargetException error) {
                return new Object[] {error.getCause().getClass(), arguments};
            }
        }
        throw new AssertionError(name);
    }

    static void on(String original, String mutant, int times, Object[]... pools) throws Exception {
        Random random = new Random(1);
        String verdict = "same";
        while (times-- > 0 && verdict.equals("same")) {
            Object[] given = new Object[pools.length];
            Arrays.setAll(given, at -> pools[at][random.nextInt(pools[at].length)]);
            if (!Arrays.deepEquals(behaviour(original, given), behaviour(mutant, given))) {
                verdict = "differs on " + Arrays.deepToString(given);
            }
        }
        System.out.println(mutant + " " + verdict);
    }

    public static void main(String[] names) throws Exception {
        for (String name : names) Class.forName(name).getDeclaredMethod("check").invoke(null);
    }
}
"""


def _table(language, path, text, seconds):
    front_end = open_language(language)
    source = front_end.read(path, text)
    options = Options("mutation", timeout=seconds)
    return design(front_end, source, source.functions[-1], options, path.name).tables[0]


def _spliced(text, mutant, new):
    data = text.encode()
    return (data[: mutant.span.start] + new.encode() + data[mutant.span.end :]).decode()


def python_source(text, mutant):
    if mutant.is_statement:
        return _spliced(text, mutant, mutant.replacement or "pass")
    if mutant.operator == "result":
        return _spliced(text, mutant, f"(({mutant.original}), {mutant.replacement})[1]")
    return _spliced(text, mutant, f"({mutant.replacement})")


def java_source(text, mutant):
    new = mutant.replacement
    if mutant.is_statement:
        return _spliced(text, mutant, new or "{}")
    if mutant.operator == "result":
        return _spliced(text, mutant, f"(Compare.after({mutant.original}) ? {new} : {new})")
    is_step = mutant.operator == "arithmetic" and _is_write(mutant.original)
    return _spliced(text, mutant, new if is_step else f"({new})")


def _is_write(text):
    """Such an expression may stand as a statement, and then takes no parentheses."""
    words = text.split()
    return "++" in words[0] or "--" in words[0] or (words[1:] and words[1].endswith("="))


def _behaviour(module, arguments):
    def give_up(*_):
        raise TimeoutError

    arguments = copy.deepcopy(arguments)
    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, 1)
    try:
        return repr((module["subject"](*arguments), arguments))
    except Exception as error:
        return repr((type(error), arguments))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _loaded(text):
    module = {}
    exec(text, module)
    return module


def check_python(seed, seconds=2):
    """Odd seeds use strings and lists. Gives the faults found, and counts of the verdicts."""
    text, kinds = python_programs.program(seed // 2, seed % 2 == 1)
    table = _table("python", Path(__file__).parent / "nowhere" / "generated.py", text, seconds)
    original, faults = _loaded(text), []
    for goal in (each for each in table.goals if each.mutant):
        mutant = _loaded(python_source(text, goal.mutant))
        for case in (each for each in table.cases if each.id in goal.cases and not each.given):
            arguments = [eval(each, original) for each in case.inputs.values()]
            is_explicit = case.expected.message or case.expected.error_fields
            if not is_explicit and _behaviour(original, arguments) == _behaviour(mutant, arguments):
                faults.append(f"not caught: {goal.label} by {case.inputs}\n{text}")
        lists = python_programs.argument_lists(kinds, random.Random(seed))
        for arguments in lists if goal.status == "infeasible" else ():
            if _behaviour(original, arguments) != _behaviour(mutant, arguments):
                faults.append(f"not equivalent: {goal.label} on {arguments}\n{text}")
                break
    return faults, Counter(goal.status for goal in table.goals if goal.mutant)


def _java_checks(program, table):
    """For each mutant to check: its class's name, its goal, and the statement that runs it."""
    every = ", ".join(
        f"new Object[] {{{', '.join(_pool(type))}}}" for type, _ in program.parameters
    )
    caught = [it for it in table.goals if it.mutant and it.cases]
    caught = random.Random(1).sample(caught, min(len(caught), _MOST_CAUGHT))
    proved = [it for it in table.goals if it.mutant and it.status == "infeasible"]
    for number, goal in enumerate([*caught, *proved]):
        name, pools, times = f"{program.name}m{number}", every, _INPUTS
        if goal.cases:
            case = table.cases[goal.cases[0] - 1]
            if case.given or case.expected.message:
                continue
            values = (f"({type}) ({case.inputs[each]})" for type, each in program.parameters)
            pools, times = ", ".join(f"new Object[] {{{each}}}" for each in values), 1
        yield name, goal, f'Compare.on("{program.name}", "{name}", {times}, {pools});'


def _pool(type):
    values = LITERALS[type] + ["null"] * (type in ("String", "int[]"))
    return [f"({type}) ({each})" for each in values]


def check_java(seeds, folder, seconds=2):
    """Odd seeds use strings and arrays. Gives the faults found, and counts of the verdicts."""
    files, claims, counts, runners = {"Compare": _COMPARE}, {}, Counter(), []
    for seed in seeds:
        program = Program(seed, data=seed % 2)
        table = _table("java", Path(f"{program.name}.java"), program.source, seconds)
        counts.update(goal.status for goal in table.goals if goal.mutant)
        files[program.name], lines = program.source, []
        for name, goal, line in _java_checks(program, table):
            files[name] = java_source(program.source, goal.mutant).replace(program.name, name)
            claims[name] = goal, program
            lines.append(line)
        runners.append(runner := f"{program.name}Check")
        files[runner] = (
            f"class {runner} {{ static void check() throws Exception {{ {' '.join(lines)} }} }}"
        )
    for name, text in files.items():
        (folder / f"{name}.java").write_text(text, "utf-8")
    compile_java([folder / f"{name}.java" for name in files], folder)
    output = run_tool("java", *QUICK_JVM, "-cp", folder, "Compare", *runners)
    seen = dict(line.split(" ", 1) for line in output.split("\n") if line.split(" ")[0] in claims)
    faults = [
        f"{goal.status}, but the JVM says {seen[name]}: {goal.label}\n{program.source}"
        for name, (goal, program) in claims.items()
        if (seen[name] == "same") != (goal.status == "infeasible")
    ]
    return faults, counts
