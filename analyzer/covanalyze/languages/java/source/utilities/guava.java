// Guava.

package com.google.common.base;
import covanalyze.Unspecified;
public final class Strings {
    public static boolean isNullOrEmpty(String text) { return nullToEmpty(text).isEmpty(); }
    public static String nullToEmpty(String text) { return text != null ? text : ""; }
    public static String emptyToNull(String text) { return isNullOrEmpty(text) ? null : text; }
    public static String padStart(String text, int size, char filler) {
        return padding(text, size, filler) + text;
    }
    public static String padEnd(String text, int size, char filler) {
        return text + padding(text, size, filler);
    }
    private static String padding(String text, int size, char filler) {
        return text.length() < size ? ("" + filler).repeat(size - text.length()) : "";
    }
    // Each value takes the place of the next `%s`. Those left over follow in brackets.
    public static String lenientFormat(String template, Object... values) {
        Object[] given = values != null ? values : new Object[] {"(Object[])null"};
        String done = "", rest = "" + template, spare = null;
        for (Object value : given) {
            int at = rest.indexOf("%s");
            if (at < 0) {
                spare = (spare == null ? "" : spare + ", ") + shown(value);
            } else {
                done += rest.substring(0, at) + shown(value);
                rest = rest.substring(at + 2);
            }
        }
        return done + rest + (spare == null ? "" : " [" + spare + "]");
    }
    private static String shown(Object value) {
        try { return "" + value; } catch (Exception e) { return Unspecified.text(); }
    }
}

package com.google.common.base;
// The overloads for one to four values behave like those for any number.
public final class Preconditions {
    public static void checkArgument(boolean holds) {
        if (!holds) throw new IllegalArgumentException();
    }
    public static void checkArgument(boolean holds, Object message) {
        if (!holds) throw new IllegalArgumentException("" + message);
    }
    public static void checkArgument(boolean holds, String template, Object... values) {
        if (!holds) throw new IllegalArgumentException(Strings.lenientFormat(template, values));
    }
    public static void checkState(boolean holds) {
        if (!holds) throw new IllegalStateException();
    }
    public static void checkState(boolean holds, Object message) {
        if (!holds) throw new IllegalStateException("" + message);
    }
    public static void checkState(boolean holds, String template, Object... values) {
        if (!holds) throw new IllegalStateException(Strings.lenientFormat(template, values));
    }
    public static <T> T checkNotNull(T value) {
        if (value != null) return value;
        throw new NullPointerException();
    }
    public static <T> T checkNotNull(T value, Object message) {
        if (value != null) return value;
        throw new NullPointerException("" + message);
    }
    public static <T> T checkNotNull(T value, String template, Object... values) {
        if (value != null) return value;
        throw new NullPointerException(Strings.lenientFormat(template, values));
    }
}

package com.google.common.base;
public final class Objects {
    public static boolean equal(Object a, Object b) { return java.util.Objects.equals(a, b); }
    public static int hashCode(Object... values) { return java.util.Arrays.hashCode(values); }
}

package com.google.common.base;
import covanalyze.Unspecified;
public final class MoreObjects {
    public static <T> T firstNonNull(T first, T second) {
        if (first != null) return first;
        Unspecified.refuseNull(second);
        return second;
    }
}

package com.google.common.collect;
import java.util.*;
public final class Lists {
    public static <E> ArrayList<E> newArrayList() { return new ArrayList<E>(); }
    public static <E> ArrayList<E> newArrayList(E... items) {
        ArrayList<E> made = new ArrayList<E>();
        for (E item : items) made.add(item);
        return made;
    }
    public static <E> ArrayList<E> newArrayList(Iterable<? extends E> items) {
        if (items instanceof Collection) return new ArrayList<E>((Collection<E>) items);
        return newArrayList(items.iterator());
    }
    public static <E> ArrayList<E> newArrayList(Iterator<? extends E> items) {
        ArrayList<E> made = new ArrayList<E>();
        while (items.hasNext()) made.add(items.next());
        return made;
    }
    public static <E> LinkedList<E> newLinkedList() { return new LinkedList<E>(); }
    public static <E> LinkedList<E> newLinkedList(Iterable<? extends E> items) {
        return new LinkedList<E>(newArrayList(items));
    }
}

package com.google.common.collect;
import java.util.*;
public final class Sets {
    public static <E> HashSet<E> newHashSet() { return new HashSet<E>(); }
    public static <E> HashSet<E> newHashSet(E... items) {
        return new HashSet<E>(Lists.newArrayList(items));
    }
    public static <E> HashSet<E> newHashSet(Iterable<? extends E> items) {
        return new HashSet<E>(Lists.newArrayList(items));
    }
    public static <E> HashSet<E> newHashSet(Iterator<? extends E> items) {
        return new HashSet<E>(Lists.newArrayList(items));
    }
    public static <E> LinkedHashSet<E> newLinkedHashSet() { return new LinkedHashSet<E>(); }
    public static <E> LinkedHashSet<E> newLinkedHashSet(Iterable<? extends E> items) {
        return new LinkedHashSet<E>(Lists.newArrayList(items));
    }
    public static <E extends Comparable> TreeSet<E> newTreeSet() { return new TreeSet<E>(); }
}

package com.google.common.collect;
import java.util.*;
public final class Maps {
    public static <K, V> HashMap<K, V> newHashMap() { return new HashMap<K, V>(); }
    public static <K, V> HashMap<K, V> newHashMap(Map<? extends K, ? extends V> map) {
        return new HashMap<K, V>(map);
    }
    public static <K, V> LinkedHashMap<K, V> newLinkedHashMap() { return new LinkedHashMap<K, V>(); }
    public static <K, V> LinkedHashMap<K, V> newLinkedHashMap(Map<? extends K, ? extends V> map) {
        return new LinkedHashMap<K, V>(map);
    }
    public static <K extends Comparable, V> TreeMap<K, V> newTreeMap() { return new TreeMap<K, V>(); }
}
