/**
 * Says whether a mutant is on, and notes that it was reached. build.py describes the files.
 *
 * <p>A copy under another name is appended to each source file. So it keeps to Java 7, imports nothing, and
 * leans on no simple name that the user's package could have taken.
 */
final class Switch {
    private static final java.lang.String FOLDER = null;
    private static final int FIRST = 0, LAST = 0;
    private static final int COUNTING = -1;
    private static final java.lang.String JVM = "jvm-" + java.lang.Long.toHexString(java.lang.System.nanoTime());
    /** Server.java's count for each mutant, if that runs the tests. */
    private static final int[] HITS = (int[]) ofServer("hits");
    private static final int ACTIVE = HITS == null ? active() : (java.lang.Integer) ofServer("active");
    private static final boolean[] NOTED = new boolean[LAST - FIRST + 1];

    static {
        if (HITS == null && ACTIVE == COUNTING) {
            describeJvm();
        }
    }

    private Switch() {}

    static boolean on(int number) {
        if (ACTIVE != COUNTING && ACTIVE != number) {
            return false;
        }
        if (HITS != null) {
            HITS[number] += HITS[number] < java.lang.Integer.MAX_VALUE ? 1 : 0;
        } else if (!NOTED[number - FIRST]) {
            NOTED[number - FIRST] = append("reached", JVM + " " + number + "\n");
        }
        return ACTIVE == number;
    }

    static <T> T second(java.lang.Object first, T second) { return second; }
    static <T> T same(T value) { return value; }
    static boolean same(boolean value) { return value; }
    static byte same(byte value) { return value; }
    static short same(short value) { return value; }
    static char same(char value) { return value; }
    static int same(int value) { return value; }
    static long same(long value) { return value; }
    static float same(float value) { return value; }
    static double same(double value) { return value; }

    private static java.lang.Object ofServer(java.lang.String field) {
        try {
            return java.lang.Class.forName("covanalyze.Server").getField(field).get(null);
        } catch (java.lang.ReflectiveOperationException absent) {
            return null;
        }
    }

    private static int active() {
        try (java.io.RandomAccessFile file = new java.io.RandomAccessFile(FOLDER + "active", "r")) {
            return java.lang.Integer.parseInt(file.readLine());
        } catch (java.io.IOException error) {
            throw new java.lang.IllegalStateException(error);
        }
    }

    private static boolean append(java.lang.String name, java.lang.String text) {
        try (java.io.OutputStream file = new java.io.FileOutputStream(FOLDER + name, true)) {
            file.write(text.getBytes(java.nio.charset.StandardCharsets.UTF_8));
            return true;
        } catch (java.io.IOException | java.lang.SecurityException error) {
            return false;
        }
    }

    /** What it takes to start another JVM like this one: a kind, a name and a value, each ended by a zero. */
    private static void describeJvm() {
        java.lang.StringBuilder text = new java.lang.StringBuilder();
        try {
            for (java.lang.String name : java.lang.System.getProperties().stringPropertyNames()) {
                text.append("property\0" + name + "\0" + java.lang.System.getProperty(name) + "\0");
            }
            for (java.util.Map.Entry<java.lang.String, java.lang.String> each : java.lang.System.getenv().entrySet()) {
                text.append("variable\0" + each.getKey() + "\0" + each.getValue() + "\0");
            }
            java.lang.ClassLoader loader = java.lang.Thread.currentThread().getContextClassLoader();
            for (java.net.URL each : java.util.Collections.list(loader.getResources("META-INF/MANIFEST.MF"))) {
                text.append("jar\0" + each + "\0\0");
            }
            // By reflection, since the user's module may not require java.management.
            java.lang.Object runtime = java.lang.Class.forName("java.lang.management.ManagementFactory")
                    .getMethod("getRuntimeMXBean").invoke(null);
            java.lang.Object options = java.lang.Class.forName("java.lang.management.RuntimeMXBean")
                    .getMethod("getInputArguments").invoke(runtime);
            for (java.lang.Object each : (java.util.List<?>) options) {
                text.append("option\0" + each + "\0\0");
            }
            text.append(Switch.class.desiredAssertionStatus() ? "option\0-ea\0\0" : "");
        } catch (java.io.IOException | java.lang.ReflectiveOperationException | java.lang.RuntimeException error) {
            return; // the whole command is then run for each mutant
        }
        append(JVM, text.toString());
    }
}
