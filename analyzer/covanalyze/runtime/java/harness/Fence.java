package covanalyze;

import java.io.File;
import java.io.IOException;

/**
 * Stops a row just before it ends the JVM or has an effect outside the temporary folder. This
 * guards against accidents with made-up inputs, and does not contain hostile code.
 */
@SuppressWarnings("removal")
final class Fence extends SecurityManager {
    private static Thread runner;
    static volatile String breach;
    static boolean installed;
    private final String scratch;

    private Fence(String scratch) {
        this.scratch = scratch;
    }

    /** Only the calling thread is left free. It compiles and sets Mockito up, and runs no row. */
    static void install(String scratch) {
        runner = Thread.currentThread();
        try {
            System.setSecurityManager(new Fence(scratch));
            installed = true;
        } catch (UnsupportedOperationException removed) {
            // Java 24 and later: an exit still costs only its row, and a new JVM.
        }
    }

    /** A row may hand its work to any thread, such as one of the common pool. */
    private static boolean isRow() {
        return Thread.currentThread() != runner;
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
        } catch (RuntimeException mocked) {
            return true; // the row has replaced File, so the path cannot be judged
        }
    }
}
