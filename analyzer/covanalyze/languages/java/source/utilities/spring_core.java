// The helpers of Spring Framework's core.

package org.springframework.util;
import java.util.*;
public final class StringUtils {
    public static boolean isEmpty(Object value) { return value == null || "".equals(value); }
    public static boolean hasLength(CharSequence text) { return text != null && text.length() > 0; }
    public static boolean hasLength(String text) { return text != null && !text.isEmpty(); }
    public static boolean hasText(CharSequence text) {
        return hasLength(text) && !text.toString().isBlank();
    }
    public static boolean hasText(String text) { return hasLength(text) && !text.isBlank(); }
    public static boolean containsWhitespace(CharSequence text) {
        for (int at = 0; text != null && at < text.length(); at++) {
            if (Character.isWhitespace(text.charAt(at))) return true;
        }
        return false;
    }
    public static boolean containsWhitespace(String text) {
        return containsWhitespace((CharSequence) text);
    }
    public static String trimWhitespace(String text) { return text != null ? text.strip() : null; }
    public static String trimAllWhitespace(String text) {
        if (text == null) return null;
        String kept = "";
        for (char each : text.toCharArray()) if (!Character.isWhitespace(each)) kept += each;
        return kept;
    }
    public static boolean startsWithIgnoreCase(String text, String part) {
        return text != null && part != null && text.regionMatches(true, 0, part, 0, part.length());
    }
    public static boolean endsWithIgnoreCase(String text, String part) {
        if (text == null || part == null) return false;
        return text.regionMatches(true, text.length() - part.length(), part, 0, part.length());
    }
    public static String replace(String text, String part, String instead) {
        if (text == null || !hasLength(part) || instead == null) return text;
        return text.replace(part, instead);
    }
    public static String delete(String text, String part) { return replace(text, part, ""); }
    public static int countOccurrencesOf(String text, String part) {
        if (text == null || !hasLength(part)) return 0;
        return (text.length() - delete(text, part).length()) / part.length();
    }
    public static String capitalize(String text) {
        return hasLength(text) ? Character.toUpperCase(text.charAt(0)) + text.substring(1) : text;
    }
    public static String uncapitalize(String text) {
        return hasLength(text) ? Character.toLowerCase(text.charAt(0)) + text.substring(1) : text;
    }
    public static String getFilenameExtension(String path) {
        int dot = path != null ? path.lastIndexOf('.') : -1;
        return dot < 0 || path.lastIndexOf('/') > dot ? null : path.substring(dot + 1);
    }
    public static String collectionToDelimitedString(Collection<?> items, String separator) {
        if (items == null || items.isEmpty()) return "";
        StringJoiner joined = new StringJoiner(separator);
        for (Object item : items) joined.add("" + item);
        return joined.toString();
    }
    public static String collectionToCommaDelimitedString(Collection<?> items) {
        return collectionToDelimitedString(items, ",");
    }
    public static String[] commaDelimitedListToStringArray(String text) {
        return hasLength(text) ? text.split(",", -1) : new String[0];
    }
    public static Set<String> commaDelimitedListToSet(String text) {
        return new LinkedHashSet<String>(Arrays.asList(commaDelimitedListToStringArray(text)));
    }
}

package org.springframework.util;
import covanalyze.Unspecified;
import java.util.*;
public final class CollectionUtils {
    public static boolean isEmpty(Collection<?> items) { return items == null || items.isEmpty(); }
    public static boolean isEmpty(Map<?, ?> map) { return map == null || map.isEmpty(); }
    // Some versions take a match that is null for none.
    public static boolean containsAny(Collection<?> items, Collection<?> sought) {
        if (isEmpty(items) || isEmpty(sought)) return false;
        for (Object item : sought) if (items.contains(item)) return item != null || Unspecified.flag();
        return false;
    }
    public static <T> T firstElement(List<T> items) { return isEmpty(items) ? null : items.get(0); }
    public static <T> T lastElement(List<T> items) {
        return isEmpty(items) ? null : items.get(items.size() - 1);
    }
}

package org.springframework.util;
import java.util.*;
public final class ObjectUtils {
    public static boolean isArray(Object value) { return value != null && value.getClass().isArray(); }
    public static boolean isEmpty(Object[] items) { return items == null || items.length == 0; }
    public static boolean isEmpty(Object value) {
        if (value == null) return true;
        if (value instanceof Optional<?> maybe) return !maybe.isPresent();
        if (value instanceof CharSequence text) return text.length() == 0;
        if (value instanceof Collection<?> items) return items.isEmpty();
        if (value instanceof Map<?, ?> map) return map.isEmpty();
        return isArray(value) && java.lang.reflect.Array.getLength(value) == 0;
    }
    public static boolean nullSafeEquals(Object a, Object b) {
        if (a == null || b == null) return a == null && b == null;
        if (a instanceof Object[] ours) return b instanceof Object[] theirs && Arrays.equals(ours, theirs);
        return Objects.deepEquals(a, b);
    }
    public static boolean containsElement(Object[] items, Object sought) {
        if (items != null) for (Object item : items) if (nullSafeEquals(item, sought)) return true;
        return false;
    }
}

package org.springframework.util;
import java.util.*;
import java.util.function.Supplier;
public final class Assert {
    public static void state(boolean holds, String message) {
        if (!holds) throw new IllegalStateException(message);
    }
    public static void state(boolean holds, Supplier<String> message) {
        if (!holds) throw new IllegalStateException(supplied(message));
    }
    public static void isTrue(boolean holds, String message) {
        if (!holds) throw refusal(message);
    }
    public static void isTrue(boolean holds, Supplier<String> message) {
        if (!holds) throw refusal(supplied(message));
    }
    public static void isNull(Object value, String message) {
        if (value != null) throw refusal(message);
    }
    public static void isNull(Object value, Supplier<String> message) {
        if (value != null) throw refusal(supplied(message));
    }
    public static void notNull(Object value, String message) {
        if (value == null) throw refusal(message);
    }
    public static void notNull(Object value, Supplier<String> message) {
        if (value == null) throw refusal(supplied(message));
    }
    public static void hasLength(String text, String message) {
        if (!StringUtils.hasLength(text)) throw refusal(message);
    }
    public static void hasLength(String text, Supplier<String> message) {
        if (!StringUtils.hasLength(text)) throw refusal(supplied(message));
    }
    public static void hasText(String text, String message) {
        if (!StringUtils.hasText(text)) throw refusal(message);
    }
    public static void hasText(String text, Supplier<String> message) {
        if (!StringUtils.hasText(text)) throw refusal(supplied(message));
    }
    public static void notEmpty(Object[] items, String message) {
        if (ObjectUtils.isEmpty(items)) throw refusal(message);
    }
    public static void notEmpty(Object[] items, Supplier<String> message) {
        if (ObjectUtils.isEmpty(items)) throw refusal(supplied(message));
    }
    public static void notEmpty(Collection<?> items, String message) {
        if (CollectionUtils.isEmpty(items)) throw refusal(message);
    }
    public static void notEmpty(Collection<?> items, Supplier<String> message) {
        if (CollectionUtils.isEmpty(items)) throw refusal(supplied(message));
    }
    public static void notEmpty(Map<?, ?> map, String message) {
        if (CollectionUtils.isEmpty(map)) throw refusal(message);
    }
    public static void notEmpty(Map<?, ?> map, Supplier<String> message) {
        if (CollectionUtils.isEmpty(map)) throw refusal(supplied(message));
    }
    public static void noNullElements(Object[] items, String message) {
        if (items != null && hasNull(Arrays.asList(items))) throw refusal(message);
    }
    public static void noNullElements(Object[] items, Supplier<String> message) {
        if (items != null && hasNull(Arrays.asList(items))) throw refusal(supplied(message));
    }
    public static void noNullElements(Collection<?> items, String message) {
        if (items != null && hasNull(items)) throw refusal(message);
    }
    public static void noNullElements(Collection<?> items, Supplier<String> message) {
        if (items != null && hasNull(items)) throw refusal(supplied(message));
    }
    private static boolean hasNull(Collection<?> items) {
        for (Object item : items) if (item == null) return true;
        return false;
    }
    private static String supplied(Supplier<String> message) {
        return message != null ? message.get() : null;
    }
    private static RuntimeException refusal(String message) {
        return new IllegalArgumentException(message);
    }
}
