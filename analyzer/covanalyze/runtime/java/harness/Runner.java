package covanalyze;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/**
 * The warm JVM: compiles sources and runs rows. It keeps to Java 8.
 *
 * <p>A request is a line of words: a command, then values as rows.py encodes them. A reply is
 * a line of JSON.
 */
public final class Runner {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final long STACK_BYTES = 1 << 20;

    /** The CPU seconds that a row gets on top, for loading its classes and for making its mocks. */
    private static final double TO_LOAD = 2;
    private static final double TO_MOCK = 5;

    /** Why the current row shows nothing, if it came to code that did not compile. */
    private static volatile String lacking;

    private final Compiler compiler = new Compiler();
    private final Mocks mocks = new Mocks();
    private URL[] classpath;
    /** The classes for rows in the mode "shared", and those for all others. Null until needed. */
    private Classes shared;
    private Classes latest;

    public static void main(String[] arguments) throws Exception {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, "US-ASCII"));
        PrintStream replies = System.out;
        System.setIn(new ByteArrayInputStream(new byte[0]));
        System.setOut(System.err);
        Sources.current = new Sources(""); // so that the fence need not load that class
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
                return compiler.compile((String) values.get(0), (String) values.get(1),
                        (String[]) values.get(2), (String[]) values.get(3), (String[]) values.get(4));
            case "open":
                classpath = new URL[values.size()];
                for (int index = 0; index < classpath.length; index++) {
                    classpath[index] = new File((String) values.get(index)).toURI().toURL();
                }
                return "{}";
            default:
                String mode = (String) values.get(2);
                Object[] inputs = values.subList(5, values.size()).toArray();
                Row row = new Row((Integer) values.get(1), !mode.equals("guess"), inputs);
                Classes classes = classesFor(mode);
                Sources.current = classes.used;
                String reply = run(classes, (String) values.get(0), row, (Double) values.get(3), (Boolean) values.get(4));
                return "{\"fenced\":" + Fence.installed + "," + classes.used + "," + reply.substring(1);
        }
    }

    /** For a method whose body did not compile to throw. The row is lost even if it catches that. */
    public static LinkageError missing(String method) {
        lacking = method + " does not compile without its libraries";
        return new LinkageError(lacking);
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

    private Classes classesFor(String mode) throws IOException {
        if (mode.equals("shared")) {
            return shared = shared == null ? new Classes(classpath) : shared;
        }
        if (mode.equals("fresh")) {
            forget(latest);
        }
        return latest = latest == null ? new Classes(classpath) : latest;
    }

    /** The next row in their mode gets the classes afresh, with their static state. */
    private void forget(Classes classes) throws IOException {
        if (classes != null) {
            classes.close();
            mocks.release();
            shared = classes == shared ? null : shared;
            latest = classes == latest ? null : latest;
        }
    }

    private String run(Classes classes, String name, Row row, double seconds, boolean mocking) throws Exception {
        if (mocking) {
            mocks.start();
        }
        double forCall = 1e9 * (classes.used.classes.isEmpty() ? seconds + TO_LOAD : seconds);
        double forSetUp = forCall + (mocking ? 1e9 * TO_MOCK : 0);
        Thread thread = new Thread(null, () -> row.run(classes, name), "row", STACK_BYTES);
        thread.setContextClassLoader(classes);
        thread.setDaemon(true);
        Probe.watcher = row;
        Probe.cancelled = false;
        Fence.breach = null;
        lacking = null;
        PrintStream out = System.out;
        System.setOut(new PrintStream(row.printed, true, "UTF-8"));
        long start = System.nanoTime();
        thread.start();
        do {
            thread.join(10);
        } while (thread.isAlive()
                && THREADS.getThreadCpuTime(thread.getId()) < row.setUpNanos + (row.isCalling ? forCall : forSetUp)
                && System.nanoTime() - start < 1e9 + 3 * (row.setUpNanos + (row.isCalling ? forCall : forSetUp)));
        System.setOut(out);
        if (thread.isAlive()) {
            // Mockito outlives the row, and may have been stopped halfway through making a mock.
            boolean restart = (mocking && !row.isCalling) | !stop(thread);
            forget(classes);
            return "{\"lost\":\"it did not end in time\",\"slow\":true,\"restart\":" + restart + "}";
        }
        String breach = Fence.breach;
        if (breach == null && lacking == null && row.fault == null) {
            return row.reply;
        }
        if (breach != null || lacking != null || row.isBroken) {
            forget(classes); // a class may have failed to initialize
        }
        if (breach != null) {
            return "{\"lost\":" + Probe.quote(breach) + "}";
        }
        return "{\"lost\":" + Probe.quote(lacking != null ? lacking : row.fault)
                + ",\"harmless\":" + !row.isExhausted + ",\"fails\":" + (row.fails && lacking == null) + "}";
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
        private static final int LONGEST_REASON = 300;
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
        private volatile boolean isCalling;
        private volatile long setUpNanos;
        /** Whether a class failed to load; whether memory or stack ran out; whether the set-up threw. */
        private boolean isBroken;
        private boolean isExhausted;
        private boolean fails;

        Row(int function, boolean detailed, Object[] inputs) {
            this.function = function;
            this.detailed = detailed;
            this.inputs = inputs;
        }

        void run(Classes classes, String name) {
            try {
                classes.loadClass(name).getMethod("run", Row.class).invoke(null, this);
            } catch (Throwable wrapper) {
                Throwable error = wrapper instanceof InvocationTargetException ? wrapper.getCause() : wrapper;
                if (!isLostTo(error)) {
                    fault = "the row could not be set up: " + brief(error);
                    fails = setUpNanos == 0 && !Mocks.isLimitation(error);
                }
            }
        }

        /** Whether the error tells of this JVM or its class path, and so nothing of the row. */
        private boolean isLostTo(Throwable error) {
            isExhausted = error instanceof VirtualMachineError;
            if (isExhausted || error instanceof LinkageError || error instanceof ClassNotFoundException && setUpNanos == 0) {
                Throwable root = error.getCause() == null ? error : error.getCause();
                fault = (isExhausted ? "it ran out of memory or stack: " : "a class failed to load: ") + brief(root);
                isBroken = true;
            }
            return isBroken;
        }

        private static String brief(Throwable error) {
            String text = error.toString().replaceAll("\\s+", " ").trim();
            return text.length() > LONGEST_REASON ? text.substring(0, LONGEST_REASON) + "..." : text;
        }

        public void begin() {
            call = null;
            printed.reset();
            setUpNanos = Math.max(1, THREADS.getCurrentThreadCpuTime());
            isCalling = true;
        }

        /** One of the test's assertions threw. Gives its line in the row's class. */
        public void failed(Throwable error, Class<?> rowClass) {
            boolean isVerdict = error instanceof AssertionError;
            if (reply == null || (!isVerdict && isLostTo(error))) {
                return;
            }
            int line = 0;
            for (StackTraceElement frame : error.getStackTrace()) {
                line = frame.getClassName().equals(rowClass.getName()) ? frame.getLineNumber() : line;
            }
            reply = "{\"failed\":" + line + "," + reply.substring(1);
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
            isCalling = false;
            end("\"returns\":" + Probe.describe(value, PARTS, true), "its body did not run");
        }

        /** What the analysis expects, where only the JVM can build it. */
        public void reference(Object value) {
            if (reply != null) {
                reply = "{\"reference\":" + Probe.describe(value, PARTS, true) + "," + reply.substring(1);
            }
        }

        public void threw(Throwable error) throws IOException {
            isCalling = false;
            if (isLostTo(error)) {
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
}
