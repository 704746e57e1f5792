package judge;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.*;
import java.util.function.Consumer;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.*;
import org.junit.platform.launcher.core.*;

/**
 * Runs sequences of calls on random projects, and their generated tests. java_sequences.py writes
 * its orders and reads what it prints. Each order gets a new class loader, so fresh static fields.
 */
public final class Sequences {
    private static final Map<String, Set<String>> reached = new TreeMap<>();
    /** For each method, the marks of its latest call. An earlier one came from an initializer. */
    private static final Map<String, Set<String>> latest = new TreeMap<>();
    private static final Deque<Set<String>> calls = new ArrayDeque<>();

    public static void enter() { calls.push(new TreeSet<>()); }

    public static void at(String mark) { calls.peek().add(mark); }

    public static boolean is(String mark, boolean value) {
        at(mark + (value ? "T" : "F"));
        return value;
    }

    public static void leave(String method) {
        latest.put(method, calls.peek());
        reached.computeIfAbsent(method, key -> new TreeSet<>()).addAll(calls.pop());
    }

    /** Loads the projects' classes itself, and leaves this class and JUnit to its parent. */
    private static final class Fresh extends URLClassLoader {
        Fresh(String classes) throws Exception {
            super(new URL[] {Path.of(classes).toUri().toURL()}, Sequences.class.getClassLoader());
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.matches("p\\d+\\..*")) return super.loadClass(name, resolve);
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }

    private static void print(Object... fields) {
        StringJoiner line = new StringJoiner("\t");
        for (Object field : fields) line.add(String.valueOf(field).replaceAll("\\s", " "));
        System.out.println(line);
    }

    /** A step is `call:a:action`, each a number. */
    @SuppressWarnings("unchecked")
    private static void explore(int order, Class<?> driver, List<String> steps) throws Exception {
        var run = (Consumer<int[]>) driver.getConstructor().newInstance();
        for (int done = 1; done <= steps.size(); done++) {
            int[] step = Arrays.stream(steps.get(done - 1).split(":")).mapToInt(Integer::parseInt).toArray();
            reached.clear();
            try {
                run.accept(step);
            } catch (IllegalStateException expected) {
                // The only exception that the projects throw.
            }
            for (var each : reached.entrySet()) {
                print(order, done, each.getKey(), String.join(" ", each.getValue()));
            }
        }
    }

    /** A test is `class#method#judged method`. */
    private static void replay(int order, Launcher launcher, ClassLoader loader, List<String> tests)
            throws Exception {
        for (int index = 0; index < tests.size(); index++) {
            String[] test = tests.get(index).split("#");
            var selector = DiscoverySelectors.selectMethod(loader.loadClass(test[0]), test[1]);
            String[] failure = {"the test did not run"};
            latest.clear();
            launcher.execute(
                LauncherDiscoveryRequestBuilder.request().selectors(selector).build(),
                new TestExecutionListener() {
                    public void executionFinished(TestIdentifier id, TestExecutionResult result) {
                        if (id.isTest()) failure[0] = result.getThrowable().map(String::valueOf).orElse("");
                    }
                });
            print(order, index, failure[0], String.join(" ", latest.getOrDefault(test[2], Set.of())));
        }
    }

    public static void main(String[] args) throws Exception {
        Launcher launcher = LauncherFactory.create();
        List<String> orders = java.nio.file.Files.readAllLines(Path.of(args[1]));
        for (int order = 0; order < orders.size(); order++) {
            List<String> words = List.of(orders.get(order).split(" "));
            List<String> rest = words.subList(1, words.size());
            try (Fresh loader = new Fresh(args[0])) {
                Thread.currentThread().setContextClassLoader(loader);
                if (words.get(0).equals("replay")) replay(order, launcher, loader, rest);
                else explore(order, loader.loadClass(words.get(0)), rest);
            }
        }
    }
}
