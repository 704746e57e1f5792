package covanalyze;

import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.regex.Pattern;

/**
 * What the rows have drawn on since their classes were last loaded afresh. A static field may keep
 * any of it from one row to the next. sources.py decides what may be reported.
 */
final class Sources {
    static volatile Sources current;

    private static final Pattern JDK = Pattern.compile("(javax?|jdk|sun|com[.]sun)[.].*");
    private static final Pattern GIVES_SETTINGS = Pattern.compile("java[.]lang[.](System|Boolean|Integer|Long)");
    // These configure themselves from files and settings, which reach no result.
    private static final Pattern TOOLS = Pattern.compile("(org[.]slf4j|ch[.]qos[.]logback|org[.]mockito"
            + "|org[.]apache[.](logging|log4j|commons[.]logging)|org[.]jboss[.]logging|net[.]bytebuddy"
            + "|java[.]util[.]logging)[.].*");
    private static final String JDK_HOME = System.getProperty("java.home");

    final Set<String> classes = new ConcurrentSkipListSet<>();
    private final Set<String> resources = new ConcurrentSkipListSet<>();
    private final Set<String> files = new ConcurrentSkipListSet<>();
    private volatile boolean settings;
    private final String compiled;

    /** `compiled` is the folder of the classes that were compiled from source. */
    Sources(String compiled) {
        this.compiled = compiled;
    }

    void resource(String name) {
        if (!isForTool(new Throwable().getStackTrace())) {
            resources.add(name);
        }
    }

    void file(String path) {
        boolean code = path.endsWith(".class") || path.endsWith(".jar") || path.startsWith(JDK_HOME);
        if (!code && !isForTool(new Throwable().getStackTrace())) {
            files.add(path);
        }
    }

    /** An environment variable or a system property is being read. The JDK's own reads do not
     * count, nor do those by which a library sets itself up. */
    void setting() {
        StackTraceElement[] stack = new Throwable().getStackTrace();
        int at = 0;
        while (at < stack.length && !GIVES_SETTINGS.matcher(stack[at].getClassName()).matches()) {
            at++;
        }
        while (at < stack.length && GIVES_SETTINGS.matcher(stack[at].getClassName()).matches()) {
            at++;
        }
        if (at == stack.length || JDK.matcher(stack[at].getClassName()).matches() || isForTool(stack)) {
            return;
        }
        for (; at < stack.length && !isCompiledHere(stack[at].getClassName()); at++) {
            if (stack[at].getMethodName().equals("<clinit>")) {
                return;
            }
        }
        settings = true;
    }

    private boolean isCompiledHere(String name) {
        return new java.io.File(compiled, name.replace('.', '/') + ".class").exists();
    }

    /** Whether the nearest caller outside the JDK is a tool. */
    private static boolean isForTool(StackTraceElement[] stack) {
        for (StackTraceElement frame : stack) {
            String name = frame.getClassName();
            if (TOOLS.matcher(name).matches()) {
                return true;
            }
            if (!JDK.matcher(name).matches() && !name.startsWith("covanalyze.")) {
                return false;
            }
        }
        return false;
    }

    /** As members of a JSON object. */
    @Override
    public String toString() {
        return "\"classes\":" + Probe.quoteAll(classes) + ",\"resources\":" + Probe.quoteAll(resources)
                + ",\"files\":" + Probe.quoteAll(files) + ",\"settings\":" + settings;
    }
}
