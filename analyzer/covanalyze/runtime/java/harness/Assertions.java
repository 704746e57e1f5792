package covanalyze;

import java.util.Iterator;
import java.util.Objects;

/**
 * Stands in for JUnit 5's class of this name, so that a row's assertions run with or without JUnit.
 * It has what generated tests use.
 */
public final class Assertions {
    public interface Executable {
        void execute() throws Throwable;
    }

    public static void assertTrue(boolean condition) {
        if (!condition) {
            throw new AssertionError();
        }
    }

    public static void assertFalse(boolean condition) { assertTrue(!condition); }
    public static void assertNull(Object actual) { assertTrue(actual == null); }
    public static void assertNotNull(Object actual) { assertTrue(actual != null); }
    public static void assertSame(Object expected, Object actual) { assertTrue(expected == actual); }
    public static void assertNotSame(Object other, Object actual) { assertTrue(other != actual); }
    public static void assertArrayEquals(Object expected, Object actual) { assertTrue(Objects.deepEquals(expected, actual)); }

    public static <T> T assertInstanceOf(Class<T> type, Object actual) {
        assertTrue(type.isInstance(actual));
        return type.cast(actual);
    }

    public static void assertIterableEquals(Iterable<?> expected, Iterable<?> actual) {
        Iterator<?> items = actual.iterator();
        for (Object item : expected) {
            assertTrue(items.hasNext());
            equal(item, items.next());
        }
        assertFalse(items.hasNext());
    }

    public static <T extends Throwable> T assertThrows(Class<T> type, Executable action) {
        try {
            action.execute();
        } catch (Throwable error) {
            return assertInstanceOf(type, error);
        }
        throw new AssertionError();
    }

    private static void equal(Object expected, Object actual) {
        assertTrue(expected == null ? actual == null : expected.equals(actual));
    }

    // The overloads are JUnit's, so that the compiler widens and boxes the arguments in the same way.
    public static void assertEquals(Object expected, Object actual) { equal(expected, actual); }
    public static void assertEquals(byte expected, byte actual) { equal(expected, actual); }
    public static void assertEquals(byte expected, Byte actual) { equal(expected, actual); }
    public static void assertEquals(Byte expected, byte actual) { equal(expected, actual); }
    public static void assertEquals(Byte expected, Byte actual) { equal(expected, actual); }
    public static void assertEquals(short expected, short actual) { equal(expected, actual); }
    public static void assertEquals(short expected, Short actual) { equal(expected, actual); }
    public static void assertEquals(Short expected, short actual) { equal(expected, actual); }
    public static void assertEquals(Short expected, Short actual) { equal(expected, actual); }
    public static void assertEquals(char expected, char actual) { equal(expected, actual); }
    public static void assertEquals(char expected, Character actual) { equal(expected, actual); }
    public static void assertEquals(Character expected, char actual) { equal(expected, actual); }
    public static void assertEquals(Character expected, Character actual) { equal(expected, actual); }
    public static void assertEquals(int expected, int actual) { equal(expected, actual); }
    public static void assertEquals(int expected, Integer actual) { equal(expected, actual); }
    public static void assertEquals(Integer expected, int actual) { equal(expected, actual); }
    public static void assertEquals(Integer expected, Integer actual) { equal(expected, actual); }
    public static void assertEquals(long expected, long actual) { equal(expected, actual); }
    public static void assertEquals(long expected, Long actual) { equal(expected, actual); }
    public static void assertEquals(Long expected, long actual) { equal(expected, actual); }
    public static void assertEquals(Long expected, Long actual) { equal(expected, actual); }
    public static void assertEquals(float expected, float actual) { equal(expected, actual); }
    public static void assertEquals(float expected, Float actual) { equal(expected, actual); }
    public static void assertEquals(Float expected, float actual) { equal(expected, actual); }
    public static void assertEquals(Float expected, Float actual) { equal(expected, actual); }
    public static void assertEquals(double expected, double actual) { equal(expected, actual); }
    public static void assertEquals(double expected, Double actual) { equal(expected, actual); }
    public static void assertEquals(Double expected, double actual) { equal(expected, actual); }
    public static void assertEquals(Double expected, Double actual) { equal(expected, actual); }
}
