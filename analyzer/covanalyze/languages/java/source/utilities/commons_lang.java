// Apache Commons Lang 3.

package org.apache.commons.lang3;
import java.util.*;
public final class StringUtils {
    public static final String EMPTY = "";
    public static final String SPACE = " ";
    public static final String LF = "\n";
    public static final String CR = "\r";
    public static final int INDEX_NOT_FOUND = -1;

    public static int length(CharSequence text) { return text == null ? 0 : text.length(); }
    public static boolean isEmpty(CharSequence text) { return length(text) == 0; }
    public static boolean isNotEmpty(CharSequence text) { return length(text) > 0; }
    public static boolean isBlank(CharSequence text) { return !isNotBlank(text); }
    public static boolean isNotBlank(CharSequence text) {
        return length(text) > 0 && !text.toString().isBlank();
    }
    public static boolean isAnyEmpty(CharSequence... texts) {
        if (texts != null) for (CharSequence text : texts) if (isEmpty(text)) return true;
        return false;
    }
    public static boolean isAnyBlank(CharSequence... texts) {
        if (texts != null) for (CharSequence text : texts) if (isBlank(text)) return true;
        return false;
    }
    public static boolean isNoneEmpty(CharSequence... texts) { return !isAnyEmpty(texts); }
    public static boolean isNoneBlank(CharSequence... texts) { return !isAnyBlank(texts); }
    public static boolean isAllEmpty(CharSequence... texts) {
        if (texts != null) for (CharSequence text : texts) if (isNotEmpty(text)) return false;
        return true;
    }
    public static boolean isAllBlank(CharSequence... texts) {
        if (texts != null) for (CharSequence text : texts) if (isNotBlank(text)) return false;
        return true;
    }
    public static boolean isNumeric(CharSequence text) {
        int at = 0;
        while (at < length(text) && Character.isDigit(text.charAt(at))) at++;
        return at > 0 && at == length(text);
    }
    public static boolean isAlpha(CharSequence text) {
        int at = 0;
        while (at < length(text) && Character.isLetter(text.charAt(at))) at++;
        return at > 0 && at == length(text);
    }
    public static boolean isAlphanumeric(CharSequence text) {
        int at = 0;
        while (at < length(text) && Character.isLetterOrDigit(text.charAt(at))) at++;
        return at > 0 && at == length(text);
    }

    public static boolean equals(CharSequence a, CharSequence b) {
        return a == null || b == null ? a == null && b == null : a.toString().equals(b.toString());
    }
    public static boolean equalsIgnoreCase(CharSequence a, CharSequence b) {
        if (a == null || b == null) return a == null && b == null;
        return a.toString().equalsIgnoreCase(b.toString());
    }
    public static boolean equalsAny(CharSequence text, CharSequence... others) {
        if (others != null) for (CharSequence other : others) if (equals(text, other)) return true;
        return false;
    }
    public static boolean equalsAnyIgnoreCase(CharSequence text, CharSequence... others) {
        if (others == null) return false;
        for (CharSequence other : others) if (equalsIgnoreCase(text, other)) return true;
        return false;
    }
    public static boolean contains(CharSequence text, CharSequence part) {
        return text != null && part != null && text.toString().contains(part.toString());
    }
    public static boolean contains(CharSequence text, int character) {
        return text != null && text.toString().indexOf(character) >= 0;
    }
    public static boolean containsIgnoreCase(CharSequence text, CharSequence part) {
        if (text == null || part == null) return false;
        for (int at = text.length() - part.length(); at >= 0; at--) {
            if (matchesAt(text, at, part)) return true;
        }
        return false;
    }
    public static boolean startsWith(CharSequence text, CharSequence part) {
        if (text == null || part == null) return text == null && part == null;
        return text.toString().startsWith(part.toString());
    }
    public static boolean endsWith(CharSequence text, CharSequence part) {
        if (text == null || part == null) return text == null && part == null;
        return text.toString().endsWith(part.toString());
    }
    public static boolean startsWithIgnoreCase(CharSequence text, CharSequence part) {
        if (text == null || part == null) return text == null && part == null;
        return matchesAt(text, 0, part);
    }
    public static boolean endsWithIgnoreCase(CharSequence text, CharSequence part) {
        if (text == null || part == null) return text == null && part == null;
        return matchesAt(text, text.length() - part.length(), part);
    }
    private static boolean matchesAt(CharSequence text, int at, CharSequence part) {
        return text.toString().regionMatches(true, at, part.toString(), 0, part.length());
    }

    public static String defaultString(String text) { return text != null ? text : ""; }
    public static String defaultString(String text, String instead) {
        return text != null ? text : instead;
    }
    public static <T extends CharSequence> T defaultIfEmpty(T text, T instead) {
        return isEmpty(text) ? instead : text;
    }
    public static <T extends CharSequence> T defaultIfBlank(T text, T instead) {
        return isBlank(text) ? instead : text;
    }
    public static String trim(String text) { return text != null ? text.trim() : null; }
    public static String trimToEmpty(String text) { return defaultString(text).trim(); }
    public static String trimToNull(String text) { return orNull(trimToEmpty(text)); }
    public static String strip(String text) { return text != null ? text.strip() : null; }
    public static String stripToEmpty(String text) { return defaultString(text).strip(); }
    public static String stripToNull(String text) { return orNull(stripToEmpty(text)); }
    private static String orNull(String text) { return text.isEmpty() ? null : text; }
    public static String deleteWhitespace(String text) {
        if (text == null) return null;
        String kept = "";
        for (char each : text.toCharArray()) if (!Character.isWhitespace(each)) kept += each;
        return kept;
    }
    public static String upperCase(String text) { return text != null ? text.toUpperCase() : null; }
    public static String lowerCase(String text) { return text != null ? text.toLowerCase() : null; }
    public static String capitalize(String text) {
        return isEmpty(text) ? text : withFirst(text, Character.toTitleCase(text.codePointAt(0)));
    }
    public static String uncapitalize(String text) {
        return isEmpty(text) ? text : withFirst(text, Character.toLowerCase(text.codePointAt(0)));
    }
    private static String withFirst(String text, int first) {
        String rest = text.substring(Character.charCount(text.codePointAt(0)));
        return new StringBuilder().appendCodePoint(first).append(rest).toString();
    }

    public static String substring(String text, int start) {
        return substring(text, start, length(text));
    }
    public static String substring(String text, int start, int end) {
        if (text == null) return null;
        int from = position(text, start), to = position(text, end);
        return from < to ? text.substring(from, to) : "";
    }
    // A negative index counts from the end.
    private static int position(String text, int index) {
        return index < 0 ? Math.max(0, text.length() + index) : Math.min(index, text.length());
    }
    public static String left(String text, int count) {
        return substring(text, 0, Math.max(0, count));
    }
    public static String right(String text, int count) {
        return count > 0 ? substring(text, -count) : substring(text, 0, 0);
    }
    public static String substringBefore(String text, String mark) {
        int at = text == null || mark == null ? -1 : text.indexOf(mark);
        return at < 0 ? text : text.substring(0, at);
    }
    public static String substringBeforeLast(String text, String mark) {
        int at = text == null || mark == null ? -1 : text.lastIndexOf(mark);
        return at < 0 ? text : text.substring(0, at);
    }
    public static String substringAfter(String text, String mark) {
        if (text == null) return null;
        int at = mark == null ? -1 : text.indexOf(mark);
        return at < 0 ? "" : text.substring(at + mark.length());
    }
    public static String substringAfterLast(String text, String mark) {
        if (text == null) return null;
        int at = mark == null ? -1 : text.lastIndexOf(mark);
        return at < 0 ? "" : text.substring(at + mark.length());
    }
    public static String removeStart(String text, String part) {
        return part != null && startsWith(text, part) ? text.substring(part.length()) : text;
    }
    public static String removeEnd(String text, String part) {
        if (part == null || !endsWith(text, part)) return text;
        return text.substring(0, text.length() - part.length());
    }
    public static String remove(String text, String part) { return replace(text, part, ""); }
    public static String remove(String text, char part) { return replace(text, "" + part, ""); }
    public static String replace(String text, String part, String instead) {
        if (text == null || isEmpty(part) || instead == null) return text;
        return text.replace(part, instead);
    }

    public static String repeat(String text, int count) {
        return text != null ? text.repeat(Math.max(0, count)) : null;
    }
    public static String repeat(char character, int count) { return repeat("" + character, count); }
    public static String leftPad(String text, int size) { return leftPad(text, size, " "); }
    public static String leftPad(String text, int size, char filler) {
        return leftPad(text, size, "" + filler);
    }
    public static String leftPad(String text, int size, String filler) {
        return text != null ? padding(size - text.length(), filler) + text : null;
    }
    public static String rightPad(String text, int size) { return rightPad(text, size, " "); }
    public static String rightPad(String text, int size, char filler) {
        return rightPad(text, size, "" + filler);
    }
    public static String rightPad(String text, int size, String filler) {
        return text != null ? text + padding(size - text.length(), filler) : null;
    }
    private static String padding(int count, String filler) {
        if (count <= 0) return "";
        String unit = isEmpty(filler) ? " " : filler;
        return unit.repeat(count / unit.length()) + unit.substring(0, count % unit.length());
    }
    public static String join(Iterable<?> items, String separator) {
        if (items == null) return null;
        StringJoiner joined = new StringJoiner(defaultString(separator));
        for (Object item : items) joined.add(item == null ? "" : item.toString());
        return joined.toString();
    }
    public static String join(Object[] items, String separator) {
        return items != null ? join(Arrays.asList(items), separator) : null;
    }
}

package org.apache.commons.lang3;
public final class ArrayUtils {
    public static int getLength(Object array) {
        return array != null ? java.lang.reflect.Array.getLength(array) : 0;
    }
    public static boolean isEmpty(Object array) { return getLength(array) < 1; }
    public static boolean isNotEmpty(Object array) { return getLength(array) > 0; }
}

package org.apache.commons.lang3;
import covanalyze.Unspecified;
import java.util.*;
public final class ObjectUtils {
    public static boolean isEmpty(Object value) {
        if (value == null) return true;
        if (value instanceof CharSequence text) return text.length() == 0;
        if (value instanceof Collection<?> items) return items.isEmpty();
        if (value instanceof Map<?, ?> map) return map.isEmpty();
        if (value instanceof Optional<?> maybe) return !maybe.isPresent() && Unspecified.flag();
        return value.getClass().isArray() && ArrayUtils.getLength(value) == 0;
    }
    public static boolean isNotEmpty(Object value) { return !isEmpty(value); }
    public static <T> T defaultIfNull(T value, T instead) { return value != null ? value : instead; }
    public static <T> T firstNonNull(T... values) {
        if (values != null) for (T value : values) if (value != null) return value;
        return null;
    }
    public static boolean anyNotNull(Object... values) { return firstNonNull(values) != null; }
    public static boolean allNull(Object... values) { return !anyNotNull(values); }
    public static boolean anyNull(Object... values) {
        if (values != null) for (Object value : values) if (value == null) return true;
        return values == null;
    }
    public static boolean allNotNull(Object... values) { return !anyNull(values); }
    public static boolean notEqual(Object a, Object b) {
        return a == null || b == null ? a != null || b != null : !Objects.equals(a, b);
    }
}

package org.apache.commons.lang3;
public final class BooleanUtils {
    public static boolean isTrue(Boolean flag) { return flag != null && flag; }
    public static boolean isFalse(Boolean flag) { return flag != null && !flag; }
    public static boolean isNotTrue(Boolean flag) { return !isTrue(flag); }
    public static boolean isNotFalse(Boolean flag) { return !isFalse(flag); }
    public static Boolean negate(Boolean flag) {
        return flag != null ? Boolean.valueOf(!flag) : null;
    }
    public static boolean toBoolean(Boolean flag) { return isTrue(flag); }
    public static boolean toBoolean(int number) { return number != 0; }
    public static boolean toBoolean(String text) {
        return text != null && text.matches("1|[yYtT]|[oO][nN]|[yY][eE][sS]|[tT][rR][uU][eE]");
    }
    public static boolean toBooleanDefaultIfNull(Boolean flag, boolean instead) {
        return flag != null ? flag.booleanValue() : instead;
    }
    public static int toInteger(boolean flag) { return flag ? 1 : 0; }
}

package org.apache.commons.lang3.math;
import org.apache.commons.lang3.StringUtils;
public final class NumberUtils {
    public static final Integer INTEGER_ZERO = 0, INTEGER_ONE = 1, INTEGER_MINUS_ONE = -1;
    public static final Long LONG_ZERO = 0L, LONG_ONE = 1L, LONG_MINUS_ONE = -1L;

    public static boolean isDigits(String text) { return StringUtils.isNumeric(text); }
    public static int toInt(String text) { return toInt(text, 0); }
    public static int toInt(String text, int instead) {
        try { return Integer.parseInt(text); } catch (NumberFormatException e) { return instead; }
    }
    public static long toLong(String text) { return toLong(text, 0L); }
    public static long toLong(String text, long instead) {
        try { return Long.parseLong(text); } catch (NumberFormatException e) { return instead; }
    }
    public static double toDouble(String text) { return toDouble(text, 0.0); }
    public static double toDouble(String text, double instead) {
        if (text == null) return instead;
        try { return Double.parseDouble(text); } catch (NumberFormatException e) { return instead; }
    }
}

package org.apache.commons.lang3;
import covanalyze.Unspecified;
import java.util.*;
public final class Validate {
    public static void isTrue(boolean holds) { isTrue(holds, "The validated expression is false"); }
    public static void isTrue(boolean holds, String message, Object... values) {
        if (!holds) throw new IllegalArgumentException(filled(message, values));
    }
    // These two overloads widen their number, which shows in the message.
    public static void isTrue(boolean holds, String message, long value) {
        if (!holds) throw new IllegalArgumentException(String.format(message, value));
    }
    public static void isTrue(boolean holds, String message, double value) {
        if (!holds) throw new IllegalArgumentException(String.format(message, value));
    }
    public static void validState(boolean holds) {
        validState(holds, "The validated state is false");
    }
    public static void validState(boolean holds, String message, Object... values) {
        if (!holds) throw new IllegalStateException(filled(message, values));
    }
    public static <T> T notNull(T value) { return notNull(value, "The validated object is null"); }
    public static <T> T notNull(T value, String message, Object... values) {
        if (value == null) throw new NullPointerException(filled(message, values));
        return value;
    }
    public static <T extends CharSequence> T notBlank(T text) {
        return notBlank(text, "The validated character sequence is blank");
    }
    public static <T extends CharSequence> T notBlank(T text, String message, Object... values) {
        isTrue(StringUtils.isNotBlank(notNull(text, message, values)), message, values);
        return text;
    }
    public static <T extends CharSequence> T notEmpty(T text) {
        return notEmpty(text, "The validated character sequence is empty");
    }
    public static <T extends CharSequence> T notEmpty(T text, String message, Object... values) {
        notNull(text, message, values);
        isTrue(text.length() > 0, message, values);
        return text;
    }
    public static <T extends Collection<?>> T notEmpty(T items) {
        return notEmpty(items, "The validated collection is empty");
    }
    public static <T extends Collection<?>> T notEmpty(T items, String message, Object... values) {
        notNull(items, message, values);
        isTrue(!items.isEmpty(), message, values);
        return items;
    }
    public static <T extends Map<?, ?>> T notEmpty(T map) {
        return notEmpty(map, "The validated map is empty");
    }
    public static <T extends Map<?, ?>> T notEmpty(T map, String message, Object... values) {
        notNull(map, message, values);
        isTrue(!map.isEmpty(), message, values);
        return map;
    }
    // Only older versions take a message without values for a format.
    private static String filled(String message, Object[] values) {
        boolean bare = values == null || values.length == 0;
        if (bare && message != null && message.indexOf('%') < 0) return message;
        return bare && Unspecified.flag() ? message : String.format(message, values);
    }
}
