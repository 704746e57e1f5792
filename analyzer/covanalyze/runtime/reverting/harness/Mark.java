/**
 * Notes which classes are on the stack when a marked statement is reached. command.py describes the file.
 *
 * <p>A copy under another name is appended to each source file. So it keeps to Java 7, imports nothing, and
 * leans on no simple name that the user's package could have taken.
 */
final class Mark {
    private static final java.lang.String FILE = null;
    /** Reading the stack is slow. After this many visits to a mark, one line says that anyone may reach it. */
    private static final int MOST_VISITS = 5000;
    private static final java.util.Map<java.lang.Integer, int[]> VISITS = new java.util.HashMap<>();
    private static final java.util.Set<java.lang.String> NOTED = new java.util.HashSet<>();

    private Mark() {}

    static synchronized void reach(int number) {
        if (!VISITS.containsKey(number)) {
            VISITS.put(number, new int[1]);
        }
        int[] visits = VISITS.get(number);
        if (visits[0] > MOST_VISITS) {
            return;
        }
        java.util.Set<java.lang.String> classes = new java.util.TreeSet<>();
        if (++visits[0] <= MOST_VISITS) {
            for (java.lang.StackTraceElement frame : new java.lang.Throwable().getStackTrace()) {
                classes.add("\"" + frame.getClassName() + "\"");
            }
        }
        java.lang.String line = "[" + number + ", " + classes + "]\n";
        if (NOTED.add(line)) {
            try (java.io.OutputStream file = new java.io.FileOutputStream(FILE, true)) {
                file.write(line.getBytes(java.nio.charset.StandardCharsets.UTF_8));
            } catch (java.io.IOException | java.lang.SecurityException error) {
                NOTED.remove(line);
            }
        }
    }
}
