import java.io.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;

/** Runs one chain of JDK calls a line, and prints how it ended and every value that it made. */
public class Oracle {
    static class Mistyped extends Error {}

    static final Map<String, Executable> FOUND = new HashMap<>();

    public static void main(String[] arguments) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        PrintWriter out = new PrintWriter(System.out);
        for (String line; (line = in.readLine()) != null; ) {
            List<Object> values = new ArrayList<>();
            String ending = "returns";
            try {
                for (String step : line.split(";")) {
                    values.add(run(step.split(" "), values));
                }
            } catch (Mistyped | VirtualMachineError e) {
                ending = "skip";
            } catch (Throwable e) {
                ending = e.getClass().getSimpleName() + ":" + show(e.getMessage());
            }
            out.println(ending + "\t" + values.stream().map(Oracle::safely).collect(Collectors.joining("\t")));
        }
        out.flush();
    }

    static Object run(String[] words, List<Object> values) throws Throwable {
        Object[] given = words[0].equals("call") || words[0].equals("array")
            ? Stream.of(words).skip(2).map(w -> values.get(Integer.parseInt(w))).toArray() : null;
        switch (words[0]) {
            case "null": return null;
            case "boolean": return words[1].equals("1");
            case "byte": return Byte.valueOf(words[1]);
            case "short": return Short.valueOf(words[1]);
            case "int": return Integer.valueOf(words[1]);
            case "long": return Long.valueOf(words[1]);
            case "char": return (char) Integer.parseInt(words[1]);
            case "float": return (float) Double.longBitsToDouble(Long.parseLong(words[1]));
            case "double": return Double.longBitsToDouble(Long.parseLong(words[1]));
            case "String": return Stream.of(words).skip(1).map(w -> "" + (char) Integer.parseInt(w)).collect(Collectors.joining());
            case "field": return type(words[1]).getField(words[2]).get(null);
            case "call": return call(words[1], given);
            case "array":
                Object array = Array.newInstance(type(words[1]), given.length);
                for (int i = 0; i < given.length; i++) {
                    Array.set(array, i, given[i]);
                }
                return array;
            default:
                return Proxy.newProxyInstance(null, new Class<?>[] {type(words[1])}, (self, method, args) -> {
                    if (method.isDefault()) {
                        return InvocationHandler.invokeDefault(self, method, args);
                    }
                    if (method.getDeclaringClass() == Object.class) {
                        throw new Mistyped();
                    }
                    Object result = call(words[2], args == null ? new Object[0] : args);
                    Class<?> wanted = method.getReturnType();
                    return wanted == long.class ? (Object) ((Number) result).longValue()
                        : wanted == double.class ? (Object) ((Number) result).doubleValue() : result;
                });
        }
    }

    static Class<?> type(String name) throws Exception {
        if (name.endsWith("[]")) {
            return type(name.substring(0, name.length() - 2)).arrayType();
        }
        for (Class<?> each : List.of(boolean.class, byte.class, short.class, char.class, int.class, long.class, float.class, double.class)) {
            if (each.getName().equals(name)) {
                return each;
            }
        }
        return Class.forName(name);
    }

    /** The signature is the class, the method and the parameter types, with commas between. */
    static Object call(String signature, Object[] given) throws Throwable {
        if (!FOUND.containsKey(signature)) {
            String[] words = signature.split(",");
            Class<?>[] types = new Class<?>[words.length - 2];
            for (int i = 0; i < types.length; i++) {
                types[i] = type(words[i + 2]);
            }
            Class<?> owner = type(words[0]);
            try {
                FOUND.put(signature, words[1].equals("new") ? owner.getConstructor(types) : owner.getMethod(words[1], types));
            } catch (NoSuchMethodException e) {
                throw new Mistyped();
            }
        }
        if (waits(FOUND.get(signature).getName(), given)) {
            throw new Mistyped();
        }
        try {
            if (FOUND.get(signature) instanceof Method method) {
                return Modifier.isStatic(method.getModifiers()) ? method.invoke(null, given)
                    : method.invoke(given[0], Arrays.copyOfRange(given, 1, given.length));
            }
            return ((Constructor<?>) FOUND.get(signature)).newInstance(given);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        } catch (IllegalArgumentException | ReflectiveOperationException e) {
            throw new Mistyped();
        }
    }

    /** Whether the call would wait for another thread. */
    static boolean waits(String name, Object[] given) {
        Object target = given.length == 0 ? null : given[0];
        if (target instanceof BlockingQueue<?> queue) {
            return name.startsWith("take") && queue.isEmpty() || name.startsWith("put") && queue.remainingCapacity() == 0;
        }
        if (target instanceof Semaphore permits && name.startsWith("acquire")) {
            return permits.availablePermits() < (given.length > 1 ? (int) given[1] : 1);
        }
        return target instanceof CountDownLatch latch && name.equals("await") && latch.getCount() > 0
            || target instanceof Future<?> future && name.matches("get|join") && !future.isDone();
    }

    static String safely(Object value) {
        try {
            return show(value);
        } catch (RuntimeException | VirtualMachineError e) {
            return "?";
        }
    }

    static String show(Object value) {
        if (value == null || value instanceof Boolean) {
            return "" + value;
        }
        if (value instanceof String text) {
            return "'" + text.chars().mapToObj(c -> c > 32 && c < 127 ? "" + (char) c : "<" + c + ">").collect(Collectors.joining()) + "'";
        }
        if (value instanceof Character c) {
            return "Character:" + (int) c;
        }
        String name = value.getClass().getSimpleName();
        if (value instanceof Double || value instanceof Float) {
            return name + ":" + Double.doubleToLongBits(((Number) value).doubleValue());
        }
        if (value.getClass().isArray()) {
            return name + shown(IntStream.range(0, Array.getLength(value)).mapToObj(i -> Array.get(value, i)), false);
        }
        if (value instanceof Map<?, ?> map) {
            return shown(map.entrySet().stream(), true);
        }
        if (value instanceof Collection<?> items) {
            return shown(new ArrayList<>(items).stream(), !(value instanceof List || value instanceof Deque));
        }
        if (value instanceof Map.Entry<?, ?> entry) {
            return show(entry.getKey()) + "=" + show(entry.getValue());
        }
        if (value instanceof Byte || value instanceof Short || value instanceof Integer || value instanceof Long) {
            return name + ":" + value;
        }
        return Proxy.isProxyClass(value.getClass()) ? "?" : show(value instanceof Enum<?> e ? e.name() : value.toString());
    }

    static String shown(Stream<?> items, boolean sorted) {
        Stream<String> texts = items.map(Oracle::show);
        return (sorted ? texts.sorted() : texts).collect(Collectors.joining(",", "[", "]"));
    }
}
