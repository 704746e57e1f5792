package covanalyze;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.TimeZone;

/**
 * Runs the tests that it is asked for. servers.py describes the questions and answers.
 *
 * <p>Libraries are loaded once. The project's own classes are loaded afresh for each run, so static state starts
 * anew, and a mutant is on while they are initialized.
 */
public abstract class Server {
    /** Read by each copy of Switch.java as it is loaded. */
    public static int active;
    public static int[] hits;

    /** Of the tests that are being run. */
    protected volatile boolean failed;
    protected volatile int finished;

    private final PrintStream answers = new PrintStream(new FileOutputStream(FileDescriptor.out));
    private final List<URL> own = new ArrayList<>();
    private final List<String> classes = new ArrayList<>();

    /** The tests of a class and of those nested in it, each as `package.Class#method`. */
    protected abstract List<String> list(Class<?> tests) throws Exception;

    /** Runs these, which are all of one top-level class, together. */
    protected abstract void run(Class<?> tests, List<String> names) throws Exception;

    /** The file has a kind, a name and a value for each setting, each ended by a zero. */
    protected void serve(String settings) throws Exception {
        String[] parts = new String(Files.readAllBytes(Paths.get(settings)), StandardCharsets.UTF_8).split("\0", -1);
        for (int at = 0; at + 2 < parts.length; at += 3) {
            String kind = parts[at], name = parts[at + 1];
            if (kind.equals("own")) {
                own.add(new File(name).toURI().toURL());
            } else if (kind.equals("class")) {
                classes.add(name);
            } else if (kind.equals("mutants")) {
                hits = new int[Integer.parseInt(name)];
            } else if (name.equals("java.class.path") || System.getProperty(name) == null) {
                System.setProperty(name, parts[at + 2]);
            }
        }
        BufferedReader questions = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
        Properties properties = (Properties) System.getProperties().clone();
        Locale locale = Locale.getDefault();
        TimeZone zone = TimeZone.getDefault();
        try {
            for (String line; (line = questions.readLine()) != null; ) {
                // A test that fails may not have put back what it changed.
                System.setProperties((Properties) properties.clone());
                Locale.setDefault(locale);
                TimeZone.setDefault(zone);
                silence();
                ClassLoader libraries = ClassLoader.getSystemClassLoader();
                try (URLClassLoader loader = new URLClassLoader(own.toArray(new URL[0]), libraries)) {
                    Thread.currentThread().setContextClassLoader(loader);
                    answer(line.split(" "), loader);
                }
            }
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    private void answer(String[] words, ClassLoader loader) throws Exception {
        Arrays.fill(hits, 0);
        active = Integer.parseInt(words[1]);
        if (words[0].equals("list")) {
            StringJoiner names = new StringJoiner(",");
            for (String name : classes) {
                list(loader.loadClass(name)).forEach(test -> names.add(quoted(test)));
            }
            say("\"tests\":[" + names + "],\"hits\":{}");
            return;
        }
        for (int at = 2; at < words.length; at++) {
            List<String> names = Arrays.asList(URLDecoder.decode(words[at], "UTF-8").split("\n"));
            long start = System.nanoTime();
            failed = false;
            finished = 0;
            try {
                run(loader.loadClass(names.get(0).split("[$#]")[0]), names);
            } catch (Exception | LinkageError | VirtualMachineError | AssertionError error) {
                failed = true;
            }
            Thread.interrupted();
            say("\"failed\":" + failed + ",\"count\":" + finished + ",\"seconds\":" + (System.nanoTime() - start) / 1e9
                    + ",\"hits\":" + takeHits());
            if (failed && words[0].equals("try")) {
                break;
            }
        }
        say("\"done\":true");
    }

    private static String takeHits() {
        StringJoiner found = new StringJoiner(",", "{", "}");
        for (int number = 0; number < hits.length; number++) {
            if (hits[number] != 0) {
                found.add("\"" + number + "\":" + hits[number]);
                hits[number] = 0;
            }
        }
        return found.toString();
    }

    private static String quoted(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char each : text.toCharArray()) {
            boolean plain = each >= ' ' && each <= '~' && each != '"' && each != '\\';
            json.append(plain ? String.valueOf(each) : String.format("\\u%04x", (int) each));
        }
        return json + "\"";
    }

    private void say(String fields) {
        answers.print("\n{\"covanalyze\":true," + fields + "}\n");
        answers.flush();
    }

    private static void silence() {
        OutputStream nowhere = new OutputStream() {
            @Override
            public void write(int each) {}

            @Override
            public void write(byte[] bytes, int from, int length) {}
        };
        System.setIn(new ByteArrayInputStream(new byte[0]));
        System.setOut(new PrintStream(nowhere));
        System.setErr(new PrintStream(nowhere));
    }
}
