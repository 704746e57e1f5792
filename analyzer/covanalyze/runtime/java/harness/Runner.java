package covanalyze;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Array;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/**
 * The warm JVM: compiles sources and runs rows. It keeps to Java 8.
 *
 * <p>A request is a line of words: a command, then values as java_rows.py encodes them. A reply is
 * a line of JSON.
 */
public final class Runner {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final long STACK_BYTES = 1 << 20;

    /** The folder of the classes that were compiled from source, which is first on the class path. */
    static volatile String compiled;

    private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    private StandardJavaFileManager files;
    private URL[] classpath;
    private URLClassLoader loader;
    private boolean cold;

    public static void main(String[] arguments) throws Exception {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, "US-ASCII"));
        PrintStream replies = System.out;
        System.setIn(new ByteArrayInputStream(new byte[0]));
        System.setOut(System.err);
        Sources.current = new Sources(); // so that the fence need not load that class
        Fence.install(new File(System.getProperty("java.io.tmpdir")).getCanonicalPath() + File.separator);
        Runner runner = new Runner();
        for (String line; (line = requests.readLine()) != null; ) {
            Iterator<String> words = Arrays.asList(line.split(" ")).iterator();
            String command = words.next();
            List<Object> values = new ArrayList<>();
            while (words.hasNext()) {
                values.add(read(words));
            }
            replies.println(runner.answer(command, values));
            replies.flush();
        }
        Runtime.getRuntime().halt(0);
    }

    private String answer(String command, List<Object> values) throws Exception {
        switch (command) {
            case "compile":
                return compile((String) values.get(0), (String[]) values.get(1), (String[]) values.get(2));
            case "open":
                classpath = new URL[values.size()];
                for (int index = 0; index < classpath.length; index++) {
                    classpath[index] = new File((String) values.get(index)).toURI().toURL();
                }
                compiled = values.isEmpty() ? null : (String) values.get(0);
                forgetClasses();
                return "{}";
            default:
                Object[] inputs = values.subList(4, values.size()).toArray();
                Row row = new Row((Integer) values.get(1), !values.get(2).equals("guess"), inputs);
                if (values.get(2).equals("fresh")) {
                    forgetClasses();
                }
                Sources used = Sources.current;
                String reply = run((String) values.get(0), row, (Double) values.get(3));
                return "{\"fenced\":" + Fence.installed + "," + used + "," + reply.substring(1);
        }
    }

    private static Object read(Iterator<String> words) throws ClassNotFoundException {
        String tag = words.next();
        String rest = tag.substring(1);
        switch (tag.charAt(0)) {
            case 'Z': return rest.equals("1");
            case 'B': return Byte.valueOf(rest);
            case 'S': return Short.valueOf(rest);
            case 'C': return (char) Integer.parseInt(rest);
            case 'I': return Integer.valueOf(rest);
            case 'J': return Long.valueOf(rest);
            case 'F': return (float) Double.parseDouble(rest);
            case 'D': return Double.valueOf(rest);
            case 'T':
                StringBuilder text = new StringBuilder();
                for (int at = 0; at < rest.length(); at += 4) {
                    text.append((char) Integer.parseInt(rest.substring(at, at + 4), 16));
                }
                return text.length() < 1000 ? text.toString().intern() : text.toString(); // as a literal is
            case '[':
                int length = Integer.parseInt(words.next());
                Object array = Array.newInstance(Class.forName(tag).getComponentType(), length);
                for (int index = 0; index < length; index++) {
                    Array.set(array, index, read(words));
                }
                return array;
            default:
                return null;
        }
    }

    private String compile(String encoding, String[] options, String[] sources) {
        if (files == null) {
            files = compiler.getStandardFileManager(null, Locale.ROOT, Charset.forName(encoding));
        }
        // A source root with a module declaration is compiled as plain classes.
        JavaFileManager plain = new ForwardingJavaFileManager<JavaFileManager>(files) {
            @Override
            public JavaFileObject getJavaFileForInput(Location where, String name, JavaFileObject.Kind kind)
                    throws IOException {
                boolean hidden = where == StandardLocation.SOURCE_PATH && name.equals("module-info");
                return hidden ? null : super.getJavaFileForInput(where, name, kind);
            }
        };
        DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
        Iterable<? extends JavaFileObject> units = files.getJavaFileObjects(sources);
        boolean done = compiler.getTask(new StringWriter(), plain, found, Arrays.asList(options), null, units).call();
        List<String> errors = new ArrayList<>();
        for (Diagnostic<? extends JavaFileObject> each : found.getDiagnostics()) {
            if (!done && each.getKind() == Diagnostic.Kind.ERROR) {
                String file = each.getSource() == null ? "" : each.getSource().getName();
                errors.add("[" + Probe.quote(file) + "," + each.getLineNumber() + "," + each.getPosition()
                        + "," + Probe.quote(each.getMessage(Locale.ROOT)) + "]");
            }
        }
        return "{\"done\":" + done + ",\"errors\":" + errors + "}";
    }

    /** The next row gets the classes afresh, with their static state. */
    private void forgetClasses() throws IOException {
        if (loader != null) {
            loader.close();
        }
        Sources used = Sources.current = new Sources();
        loader = new URLClassLoader(classpath, Runner.class.getClassLoader()) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                Class<?> found = super.findClass(name);
                used.classes.add(name);
                return found;
            }

            @Override
            public URL findResource(String name) {
                used.resource(name);
                return super.findResource(name);
            }

            @Override
            public Enumeration<URL> findResources(String name) throws IOException {
                used.resource(name);
                return super.findResources(name);
            }
        };
        loader.setDefaultAssertionStatus(true);
        cold = true;
    }

    private String run(String name, Row row, double seconds) throws Exception {
        double allowed = 1e9 * (cold ? seconds + 2 : seconds);
        cold = false;
        Class<?> rowClass = loader.loadClass(name);
        Thread thread = new Thread(Fence.ROWS, () -> row.run(rowClass), "row", STACK_BYTES);
        thread.setContextClassLoader(loader);
        thread.setDaemon(true);
        Probe.watcher = row;
        Probe.cancelled = false;
        Fence.breach = null;
        PrintStream out = System.out;
        System.setOut(new PrintStream(row.printed, true, "UTF-8"));
        long start = System.nanoTime();
        thread.start();
        do {
            thread.join(10);
        } while (thread.isAlive()
                && THREADS.getThreadCpuTime(thread.getId()) < allowed
                && System.nanoTime() - start < 1e9 + 3 * allowed);
        System.setOut(out);
        if (thread.isAlive()) {
            boolean stopped = stop(thread);
            forgetClasses();
            return "{\"lost\":\"it did not end in time\",\"slow\":true,\"restart\":" + !stopped + "}";
        }
        if (Fence.breach != null || row.fault != null) {
            forgetClasses(); // a class may have failed to initialize
            return "{\"lost\":" + Probe.quote(Fence.breach != null ? Fence.breach : row.fault) + "}";
        }
        return row.reply;
    }

    @SuppressWarnings({"deprecation", "removal"})
    private static boolean stop(Thread thread) throws InterruptedException {
        Probe.cancelled = true;
        thread.interrupt();
        thread.join(20);
        try {
            Thread.class.getMethod("stop").invoke(thread);
        } catch (ReflectiveOperationException unsupported) {
            return !thread.isAlive(); // from Java 20 on, only a new JVM will do
        }
        thread.join(1000);
        return !thread.isAlive();
    }

    /** One run. The generated code reads `inputs`, and reports how the call ended. */
    public static final class Row implements Probe.Watcher {
        private static final int PARTS = 2000;
        private static final int LONGEST_TEXT = 10_000;
        private static final String THROWN_BY_THE_JVM = "java[.]lang[.](NullPointer|Arithmetic|ClassCast"
                + "|ArrayIndexOutOfBounds|ArrayStore|NegativeArraySize)Exception";

        public final Object[] inputs;
        private final int function;
        private final boolean detailed;
        private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
        private Probe call;
        private int depth;
        private String reply;
        private String fault;

        Row(int function, boolean detailed, Object[] inputs) {
            this.function = function;
            this.detailed = detailed;
            this.inputs = inputs;
        }

        void run(Class<?> rowClass) {
            try {
                rowClass.getMethod("run", Row.class).invoke(null, this);
            } catch (Throwable error) {
                fault = "the row could not be set up: " + (error.getCause() == null ? error : error.getCause());
            }
        }

        public void begin() {
            call = null;
            printed.reset();
        }

        /** A route leaves out the calls that a method makes to itself. Building the arguments may
         * call it too, but does so first. */
        @Override
        public synchronized void entered(Probe entering) {
            if (entering.function == function && depth++ == 0) {
                call = entering;
                call.before = detailed ? call.describeArguments(PARTS) : null;
            }
        }

        @Override
        public synchronized void left(Probe leaving) {
            depth -= leaving.function == function ? 1 : 0;
        }

        public void returned(Object value) throws IOException {
            end("\"returns\":" + Probe.describe(value, PARTS, true), "its body did not run");
        }

        /** What the analysis expects, where only the JVM can build it. */
        public void reference(Object value) {
            if (reply != null) {
                reply = "{\"reference\":" + Probe.describe(value, PARTS, true) + "," + reply.substring(1);
            }
        }

        public void threw(Throwable error) throws IOException {
            if (error instanceof VirtualMachineError || error instanceof LinkageError) {
                Throwable root = error.getCause() == null ? error : error.getCause();
                fault = (error instanceof LinkageError ? "a class failed to load: " : "it ran out of memory or stack: ") + root;
                return;
            }
            List<String> classes = new ArrayList<>();
            for (Class<?> type = error.getClass(); type != Object.class; type = type.getSuperclass()) {
                String name = type.getCanonicalName();
                classes.add(Probe.quoteAll(Arrays.asList("", name == null ? type.getName() : name)));
            }
            call = call != null && call.raised ? call : null;
            String message = Probe.quote(cut(error.getMessage()));
            String rest = ",\"message\":" + message + ",\"explicit\":" + isExplicit(error) + "}";
            end("\"raises\":{\"classes\":" + classes + rest, error.toString());
        }

        /** Whether a throw statement of the user's seems to have made it. */
        private static boolean isExplicit(Throwable error) {
            StackTraceElement[] frames = error.getStackTrace();
            boolean byLibrary = frames.length == 0 || frames[0].getClassName().matches("(javax?|jdk|sun)[.].*");
            return !byLibrary && !error.getClass().getName().matches(THROWN_BY_THE_JVM);
        }

        private void end(String result, String otherwise) throws IOException {
            if (call == null) {
                fault = "the method was not reached: " + cut(otherwise);
                return;
            }
            String after = detailed ? ",\"after\":" + call.describeArguments(PARTS) : "";
            String text = printed.toString("UTF-8").replace(System.lineSeparator(), "\n");
            reply = "{\"call\":" + call.record() + "," + result + after + ",\"printed\":" + Probe.quote(cut(text)) + "}";
        }

        private static String cut(String text) {
            return text == null || text.length() <= LONGEST_TEXT ? text : text.substring(0, LONGEST_TEXT);
        }
    }

    /**
     * Stops a row just before it ends the JVM or has an effect outside the temporary folder. This
     * guards against accidents with made-up inputs, and does not contain hostile code.
     */
    @SuppressWarnings("removal")
    private static final class Fence extends SecurityManager {
        static final ThreadGroup ROWS = new ThreadGroup("rows");
        static volatile String breach;
        static boolean installed;
        private final String scratch;

        private Fence(String scratch) {
            this.scratch = scratch;
        }

        static void install(String scratch) {
            try {
                System.setSecurityManager(new Fence(scratch));
                installed = true;
            } catch (UnsupportedOperationException removed) {
                // Java 24 and later: an exit still costs only its row, and a new JVM.
            }
        }

        private static boolean isRow() {
            return ROWS.parentOf(Thread.currentThread().getThreadGroup());
        }

        private static void refuse(String why) {
            if (isRow()) {
                breach = why;
                throw new SecurityException(why);
            }
        }

        @Override
        public void checkPermission(java.security.Permission wanted, Object context) {
            checkPermission(wanted);
        }

        @Override
        public void checkPermission(java.security.Permission wanted) {
            String name = wanted.getName();
            if (wanted instanceof RuntimePermission && name.startsWith("exitVM")) {
                refuse("it would have ended the JVM");
            } else if (wanted instanceof java.net.SocketPermission
                    || (wanted instanceof java.io.FilePermission && changesOutside(name, wanted.getActions()))) {
                refuse("it would have reached outside (" + wanted.getActions() + " " + name + ")");
            } else if (wanted instanceof java.io.FilePermission && isRow()) {
                Sources.current.file(name);
            } else if ((wanted instanceof java.util.PropertyPermission || name.startsWith("getenv.")) && isRow()) {
                Sources.current.setting();
            }
        }

        private boolean changesOutside(String path, String actions) {
            if (actions.contains("execute")) {
                return true;
            }
            try {
                boolean changes = actions.contains("write") || actions.contains("delete");
                return changes && !new File(path).getCanonicalPath().startsWith(scratch);
            } catch (IOException invalid) {
                return false; // the operation itself then fails
            }
        }
    }
}
