package covanalyze;

/**
 * Mockito, which is on the JVM's own class path and so is set up once for all rows. It cannot see the
 * user's classes from there, so no plug-in of theirs runs outside the fence.
 */
final class Mocks {
    private static final String LIMITATIONS = "(?s).*(annot mock|not initialize|does not support the creation).*";

    private boolean isTried;
    private Class<?> mockito;

    /** To be mocked. The first mock of a class costs far more than any other. */
    public abstract static class Sample {
        public abstract int size();
    }

    /** If this fails, so will the rows, each with Mockito's reason. */
    void start() {
        if (isTried) {
            return;
        }
        isTried = true;
        try {
            Class<?> found = Class.forName("org.mockito.Mockito");
            ((Sample) found.getMethod("mock", Class.class).invoke(null, Sample.class)).size();
            mockito = found;
        } catch (ReflectiveOperationException | LinkageError | RuntimeException unusable) {
            mockito = null;
        }
    }

    /** Inline mocks would keep their classes, and all of the same loading, in memory. */
    void release() {
        try {
            if (mockito != null) {
                Object framework = mockito.getMethod("framework").invoke(null);
                Class.forName("org.mockito.MockitoFramework").getMethod("clearInlineMocks").invoke(framework);
            }
        } catch (ReflectiveOperationException older) {
            mockito = null; // before Mockito 2.25
        }
    }

    /** Whether this Mockito cannot make a mock that one with other settings might. */
    static boolean isLimitation(Throwable error) {
        return String.valueOf(error.getMessage()).matches(LIMITATIONS);
    }
}
