// Apache Commons Collections 4.

package org.apache.commons.collections4;
import covanalyze.Unspecified;
import java.util.*;
public final class CollectionUtils {
    public static boolean isEmpty(Collection<?> items) { return items == null || items.isEmpty(); }
    public static boolean isNotEmpty(Collection<?> items) { return !isEmpty(items); }
    public static <T> Collection<T> emptyIfNull(Collection<T> items) {
        return items != null ? items : Collections.<T>emptyList();
    }
    public static <T> boolean addIgnoreNull(Collection<T> items, T item) {
        Unspecified.refuseNull(items);
        return item != null && items.add(item);
    }
    // The smaller is looked up in the larger, whose idea of equality counts.
    public static boolean containsAny(Collection<?> a, Collection<?> b) {
        boolean smaller = a.size() < b.size();
        Collection<?> asked = smaller ? b : a, sought = smaller ? a : b;
        for (Object item : sought) if (asked.contains(item)) return true;
        return false;
    }
}

package org.apache.commons.collections4;
import java.util.*;
public final class ListUtils {
    public static <T> List<T> emptyIfNull(List<T> items) {
        return items != null ? items : Collections.<T>emptyList();
    }
    public static <T> List<T> defaultIfNull(List<T> items, List<T> instead) {
        return items != null ? items : instead;
    }
    public static <E> List<E> union(List<? extends E> first, List<? extends E> second) {
        List<E> both = new ArrayList<E>(first);
        both.addAll(second);
        return both;
    }
}

package org.apache.commons.collections4;
import java.util.*;
public final class MapUtils {
    public static boolean isEmpty(Map<?, ?> map) { return map == null || map.isEmpty(); }
    public static boolean isNotEmpty(Map<?, ?> map) { return !isEmpty(map); }
    public static <K, V> Map<K, V> emptyIfNull(Map<K, V> map) {
        return map != null ? map : Collections.<K, V>emptyMap();
    }
    public static <K, V> V getObject(Map<? super K, V> map, K key) {
        return map != null ? map.get(key) : null;
    }
    public static <K, V> V getObject(Map<K, V> map, K key, V instead) {
        V found = map != null ? map.get(key) : null;
        return found != null ? found : instead;
    }
    public static <K> String getString(Map<? super K, ?> map, K key) {
        Object found = map != null ? map.get(key) : null;
        return found != null ? found.toString() : null;
    }
    public static <K> String getString(Map<? super K, ?> map, K key, String instead) {
        String found = getString(map, key);
        return found != null ? found : instead;
    }
}
