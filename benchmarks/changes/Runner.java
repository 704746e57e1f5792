import java.io.BufferedReader;
import java.io.File;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/**
 * Compiles and tests many versions of one application, so that a JVM starts only once.
 *
 * <p>Each line of input is a request, with tabs between its words, and gets one line in answer.
 * PATH is a class path that is added to this JVM's own. Classes are written to its first entry.
 *
 * <pre>
 * compile PATH OPTION FILE...   passed, or failed and why
 * test PATH CLASS               passed, skipped, or failed and why
 * </pre>
 */
public final class Runner {
    private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
    private static final StandardJavaFileManager FILES =
            JAVAC.getStandardFileManager(null, null, StandardCharsets.UTF_8);

    public static void main(String[] args) throws Exception {
        var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var answers = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        System.setIn(InputStream.nullInputStream());
        System.setOut(System.err);
        for (String line; (line = requests.readLine()) != null; ) {
            String[] words = line.split("\t");
            String answer;
            try {
                answer = words[0].equals("compile")
                        ? compile(entries(words[1]), words[2], Arrays.copyOfRange(words, 3, words.length))
                        : test(entries(words[1]), words[2]);
            } catch (Exception | LinkageError error) {
                answer = "failed " + error;
            }
            answers.println(answer.replaceAll("\\s+", " "));
        }
        Runtime.getRuntime().halt(0); // a test may have left a thread behind
    }

    private static List<File> entries(String path) {
        return Arrays.stream(path.split(File.pathSeparator)).map(File::new).toList();
    }

    private static String compile(List<File> path, String option, String[] files) throws Exception {
        var whole = new ArrayList<>(path);
        whole.addAll(entries(System.getProperty("java.class.path")));
        path.get(0).mkdirs();
        FILES.setLocation(StandardLocation.CLASS_OUTPUT, path.subList(0, 1));
        FILES.setLocation(StandardLocation.CLASS_PATH, whole);
        FILES.setLocation(StandardLocation.SOURCE_PATH, List.of());
        var said = new StringWriter();
        var options = List.of("-g", "-nowarn", option);
        var task = JAVAC.getTask(said, FILES, null, options, null, FILES.getJavaFileObjects(files));
        return task.call() ? "passed" : "failed " + said;
    }

    /** A new class loader gives the application's static fields their first values again. */
    private static String test(List<File> path, String name) throws Exception {
        var urls = new ArrayList<URL>();
        for (File entry : path) {
            urls.add(entry.toURI().toURL());
        }
        var loader = new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getSystemClassLoader());
        Thread.currentThread().setContextClassLoader(loader);
        var request = LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClass(loader.loadClass(name)))
                .configurationParameter("junit.jupiter.execution.timeout.default", "30s")
                .build();
        var listener = new SummaryGeneratingListener();
        LauncherFactory.create().execute(request, listener);
        var summary = listener.getSummary();
        if (!summary.getFailures().isEmpty()) {
            return "failed " + summary.getFailures().get(0).getException();
        }
        return summary.getTestsSucceededCount() > 0 ? "passed" : "skipped";
    }
}
