// What the most used null, blank and argument checks of common libraries do, for projects that have
// them only as jars. Each class stands after its package. A method that is not here is unknown, so
// a name must be listed with every overload of that arity, or with one that behaves like them all.

package org.apache.commons.lang3;
public final class StringUtils {
    public static final String EMPTY = "";
    public static final String SPACE = " ";
    public static int length(CharSequence text) { return text == null ? 0 : text.length(); }
    public static boolean isEmpty(CharSequence text) { return length(text) == 0; }
    public static boolean isNotEmpty(CharSequence text) { return length(text) > 0; }
    public static boolean isBlank(CharSequence text) { return !isNotBlank(text); }
    public static boolean isNotBlank(CharSequence text) {
        return length(text) > 0 && !text.toString().isBlank();
    }
    public static boolean isNumeric(CharSequence text) {
        int at = 0;
        while (at < length(text) && Character.isDigit(text.charAt(at))) at++;
        return at > 0 && at == length(text);
    }
    public static boolean equals(CharSequence a, CharSequence b) {
        return a == null || b == null ? a == null && b == null : a.toString().equals(b.toString());
    }
    public static String defaultString(String text) { return text != null ? text : ""; }
    public static String trim(String text) { return text != null ? text.trim() : null; }
    public static String trimToEmpty(String text) { return defaultString(text).trim(); }
}

package org.apache.commons.lang3;
public final class ArrayUtils {
    public static int getLength(Object array) {
        return array != null ? java.lang.reflect.Array.getLength(array) : 0;
    }
    public static boolean isEmpty(Object array) { return getLength(array) < 1; }
    public static boolean isNotEmpty(Object array) { return getLength(array) > 0; }
}

package com.google.common.base;
public final class Strings {
    public static boolean isNullOrEmpty(String text) { return nullToEmpty(text).isEmpty(); }
    public static String nullToEmpty(String text) { return text != null ? text : ""; }
    public static String emptyToNull(String text) { return isNullOrEmpty(text) ? null : text; }
}

package com.google.common.base;
public final class Preconditions {
    public static void checkArgument(boolean holds) {
        if (!holds) throw new IllegalArgumentException();
    }
    public static void checkArgument(boolean holds, Object message) {
        if (!holds) throw new IllegalArgumentException("" + message);
    }
    public static void checkState(boolean holds) {
        if (!holds) throw new IllegalStateException();
    }
    public static void checkState(boolean holds, Object message) {
        if (!holds) throw new IllegalStateException("" + message);
    }
    public static <T> T checkNotNull(T value) {
        if (value != null) return value;
        throw new NullPointerException();
    }
    public static <T> T checkNotNull(T value, Object message) {
        if (value != null) return value;
        throw new NullPointerException("" + message);
    }
}
