package covanalyze;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * One activation of an instrumented method. runtime/plan.py defines the events, and agent/probe.py
 * is the same thing for Python.
 *
 * <p>For an audit, this class is appended to each instrumented file and compiled by the user's own
 * build. So it keeps to Java 7, raises no lint warning, and has no class name inside a string.
 */
public final class Probe {
    /** Where an audit's records go. Null when rows are run one by one. */
    private static final String FOLDER = null;

    private static final int FIRST = 1;
    private static final int ENDS_IF_TRUE = 2;
    private static final int ENDS_IF_FALSE = 4;
    private static final int SKIPS_IF_TRUE = 8;
    private static final int SKIPS_IF_FALSE = 16;
    private static final int SKIPS_IN_A_CALL = 16;
    private static final int SKIPS = 2000;
    private static final int VARIABLE_PARTS = 100;
    private static final int ORDERED_EVENTS = 2000;
    private static final int OPERAND_PARTS = 40;
    private static final int ARGUMENT_PARTS = 200;
    private static final int TEXT_PAIRS = 4;
    private static final int BANDS = 16;
    private static final int DEEPEST = 12;
    private static final int DESCRIBED_CALLS = 100;
    private static final int RECORDS = 1500;
    private static final String UNKNOWN = "{\"kind\":\"unknown\"}";
    /** Library classes whose text tells two instances apart. */
    private static final String SHOWN_AS_TEXT = "java[.](lang[.]StringBu.*|io[.]StringWriter|math[.]Big.*"
            + "|time[.][A-Z][a-z][A-Za-z]*|util[.](Locale|regex[.]Pattern|Optional(Int|Long|Double)"
            + "|concurrent[.]atomic[.]Atomic(Int.*r|Long|Boolean)))";
    private static final String FILE = FOLDER == null ? null : FOLDER + UUID.randomUUID() + ".jsonl";
    private static final Map<Integer, Seen> SEEN = new HashMap<>();

    /** Told of each call when rows are run one by one. */
    static Watcher watcher;
    /** Set to end a row that has run for too long. */
    static volatile boolean cancelled;

    interface Watcher {
        void entered(Probe call);

        void left(Probe call);
    }

    /** The values of the conditions that have run so far in one evaluation. */
    private static final class Trail {
        final String event;
        Trail ifTrue;
        Trail ifFalse;

        Trail(String event) {
            this.event = event;
        }

        Trail then(boolean value) {
            Trail next = value ? ifTrue : ifFalse;
            if (next == null) {
                next = new Trail(event + (value ? 'T' : 'F'));
                if (value) {
                    ifTrue = next;
                } else {
                    ifFalse = next;
                }
            }
            return next;
        }
    }

    /** A value of a primitive type, as opposed to its box. */
    private static final class Primitive {
        final Object value;

        Primitive(Object value) {
            this.value = value;
        }
    }

    /** What is known of one method over all its calls. */
    private static final class Seen {
        int calls;
        Trail[] starts;
        int[] skips;
        final Set<Object> events = new HashSet<>();
        final Set<Long> routes = new HashSet<>();
        final Set<Long> records = new HashSet<>();
    }

    final int function;
    final Object[] arguments;
    String before;
    boolean raised;

    private final Seen seen;
    private final List<String> events = new ArrayList<>();
    private final Set<String> later = new LinkedHashSet<>();
    private final List<String> skips = new ArrayList<>();
    private final int[] skipsHere;
    private final Trail[] pending;
    private final boolean[] selecting;
    private Map<Integer, Object> held;
    private Map<Integer, Object[]> sides;
    private String last = "";
    private int matchDecision = -1;
    private int matchFlags;
    private int matchCondition;
    private Object[] matchVariables;
    private boolean ended;

    private Probe(int function, Seen seen, Object[] arguments) {
        this.function = function;
        this.seen = seen;
        this.arguments = arguments;
        pending = new Trail[seen.starts.length];
        selecting = new boolean[pending.length];
        skipsHere = new int[seen.skips.length];
    }

    public static Probe enter(int function, int decisions, int conditions, Object[] arguments) {
        Seen seen;
        boolean early;
        synchronized (SEEN) {
            seen = SEEN.get(function);
            if (seen == null) {
                seen = new Seen();
                seen.skips = new int[conditions];
                seen.starts = new Trail[decisions];
                for (int index = 0; index < decisions; index++) {
                    seen.starts[index] = new Trail("d" + index + ":");
                }
                SEEN.put(function, seen);
            }
            early = seen.calls < DESCRIBED_CALLS;
            seen.calls += early ? 1 : 0;
        }
        Probe call = new Probe(function, seen, arguments);
        if (watcher != null) {
            watcher.entered(call);
        } else if (early) {
            call.before = call.describeArguments(ARGUMENT_PARTS);
        }
        return call;
    }

    public void raised() {
        raised = true;
    }

    public synchronized void leave() {
        try {
            abandon(0, pending.length - 1);
        } finally {
            ended = true;
            finish();
        }
    }

    public synchronized void note(String event) {
        if (cancelled) {
            throw new IllegalMonitorStateException("cancelled");
        }
        settle();
        if (events.size() < ORDERED_EVENTS && !ended) {
            events.add(event);
        } else if (later.add(event) && ended && watcher == null) {
            finish(); // a lambda that outlives the call
        }
    }

    public void statement(String event) {
        last = event;
        note(event);
    }

    /** An exception cut short those of the decisions from first to last that are under way. */
    private synchronized void abandon(int first, int last) {
        settle();
        for (int index = last; index >= first; index--) {
            if (pending[index] != null) {
                note(pending[index].event);
                pending[index] = null;
            }
        }
    }

    /** The body of a try is over. */
    public void attempted(int decision, String nothingCaught) {
        if (!selecting[decision]) {
            note(nothingCaught);
        }
        selecting[decision] = false;
    }

    public void failed(int decision, int first, int last) {
        selecting[decision] = true;
        abandon(first, last);
    }

    /** Whether an Optional, or a primitive twin, holds a value. Java 7 cannot name those classes. */
    public <T> T present(int decision, int flags, T optional) {
        if (optional != null) {
            try {
                test(decision, flags, (Boolean) optional.getClass().getMethod("isPresent").invoke(optional));
            } catch (ReflectiveOperationException error) {
                throw new IllegalStateException(error);
            }
        }
        return optional;
    }

    /** "variables" alternates the names and the values of those that later conditions read. */
    public synchronized boolean test(int decision, int flags, boolean value, int condition, Object[] variables) {
        settle();
        boolean early = seen.skips[condition] < SKIPS;
        boolean room = skipsHere[condition] < (early ? SKIPS_IN_A_CALL : 1);
        if (room && (flags & (value ? SKIPS_IF_TRUE : SKIPS_IF_FALSE)) != 0) {
            skipsHere[condition]++;
            seen.skips[condition] += early ? 1 : 0;
            StringBuilder kept = new StringBuilder();
            for (int index = 0; index < variables.length; index += 2) {
                kept.append(index == 0 ? "" : ",").append(quote((String) variables[index]));
                kept.append(':').append(describe(variables[index + 1], VARIABLE_PARTS, early));
            }
            skips.add("[" + events.size() + "," + condition + ",{" + kept + "}]");
        }
        return test(decision, flags, value);
    }

    public Object variable(boolean value) {
        return new Primitive(value);
    }

    public Object variable(byte value) {
        return new Primitive(value);
    }

    public Object variable(short value) {
        return new Primitive(value);
    }

    public Object variable(char value) {
        return new Primitive(value);
    }

    public Object variable(int value) {
        return new Primitive(value);
    }

    public Object variable(long value) {
        return new Primitive(value);
    }

    public Object variable(float value) {
        return new Primitive(value);
    }

    public Object variable(double value) {
        return new Primitive(value);
    }

    public Object variable(Object value) {
        return value;
    }

    public synchronized boolean test(int decision, int flags, boolean value) {
        settle();
        Trail trail = pending[decision];
        if (trail != null && (flags & FIRST) != 0) {
            note(trail.event);
            trail = null;
        }
        trail = (trail == null ? seen.starts[decision] : trail).then(value);
        boolean ends = (flags & (value ? ENDS_IF_TRUE : ENDS_IF_FALSE)) != 0;
        pending[decision] = ends ? null : trail;
        if (ends) {
            note(trail.event);
        }
        return value;
    }

    /**
     * A pattern must stay a plain operand of "and" for its bindings to be in scope. So it is taken
     * to have failed unless the next probe is matched().
     */
    public synchronized <T> T matching(int decision, int flags, T value, int condition, Object[] variables) {
        settle();
        matchCondition = condition;
        matchVariables = variables;
        matchDecision = decision;
        matchFlags = flags;
        return value;
    }

    public synchronized boolean matched() {
        int decision = matchDecision;
        matchDecision = -1;
        return decision < 0 || test(decision, matchFlags, true, matchCondition, matchVariables);
    }

    private void settle() {
        int decision = matchDecision;
        if (decision >= 0) {
            matchDecision = -1;
            test(decision, matchFlags, false, matchCondition, matchVariables);
        }
    }

    public int select(int decision, int value) {
        selecting[decision] = true;
        return value;
    }

    public <T> T select(int decision, T value) {
        selecting[decision] = true;
        return value;
    }

    /** Counts only for the label that was jumped to, and not for those fallen through. */
    public void label(int decision, String event) {
        if (selecting[decision]) {
            selecting[decision] = false;
            note(event);
        }
    }

    // An operand's probe has its type, so that promotion and identity are as they were. A condition
    // number below zero is the left operand of condition ~number.

    public boolean side(int condition, boolean value) {
        return value;
    }

    public char side(int condition, char value) {
        keep(condition, value);
        return value;
    }

    public int side(int condition, int value) {
        keep(condition, value);
        return value;
    }

    public long side(int condition, long value) {
        keep(condition, value);
        return value;
    }

    public float side(int condition, float value) {
        keep(condition, value);
        return value;
    }

    public double side(int condition, double value) {
        keep(condition, value);
        return value;
    }

    public <T> T side(int condition, T value) {
        keep(condition, value);
        return value;
    }

    /** Keeps a comparison's operands: of numbers, the closest pair at each small distance. */
    private synchronized void keep(int condition, Object right) {
        if (held == null) {
            held = new HashMap<>();
            sides = new LinkedHashMap<>();
        }
        if (condition < 0) {
            held.put(~condition, right);
            return;
        }
        Object left = held.get(condition);
        Number a = number(left);
        Number b = number(right);
        if (a != null && b != null) {
            double gap = a.doubleValue() - b.doubleValue();
            if (a instanceof Long && b instanceof Long && Math.abs(gap) < 1e18) {
                gap = a.longValue() - b.longValue();
            }
            int band = (int) Math.min(Math.abs(gap), 3) + (gap > 0 ? 8 : gap < 0 ? 12 : 4);
            Object[] best = sides.get(condition * BANDS + band);
            if (!Double.isNaN(gap) && (best == null || Math.abs(gap) < (Double) best[0])) {
                sides.put(condition * BANDS + band, new Object[] {Math.abs(gap), left, right});
            }
        } else if (left instanceof String && right instanceof String) {
            for (int key = condition * BANDS; key < condition * BANDS + TEXT_PAIRS; key++) {
                if (!sides.containsKey(key)) {
                    sides.put(key, new Object[] {0.0, left, right});
                    break;
                }
            }
        }
    }

    private static Number number(Object value) {
        if (value instanceof Character) {
            return Long.valueOf((Character) value);
        }
        if (value instanceof Double || value instanceof Float) {
            return (Number) value;
        }
        boolean whole = value instanceof Integer || value instanceof Long;
        if (whole || value instanceof Short || value instanceof Byte) {
            return Long.valueOf(((Number) value).longValue());
        }
        return null;
    }

    private void finish() {
        if (watcher != null) {
            watcher.left(this);
            return;
        }
        long route = raised ? 1 : 0;
        for (String event : events) {
            route = route * 1000003L + event.hashCode();
        }
        route = route * 1000003L + later.hashCode();
        Set<Integer> bands = sides == null ? Collections.<Integer>emptySet() : sides.keySet();
        synchronized (seen) {
            boolean wanted = !(seen.events.containsAll(events) && seen.events.containsAll(later));
            wanted |= !seen.events.containsAll(bands);
            wanted |= seen.routes.size() < RECORDS && seen.routes.add(route);
            if (!wanted && seen.records.size() >= RECORDS) {
                return;
            }
            if (seen.records.add(route * 1000003L + skips.hashCode()) || wanted) {
                try (OutputStream file = new FileOutputStream(FILE, true)) {
                    file.write((record() + "\n").getBytes("US-ASCII"));
                } catch (IOException | SecurityException error) {
                    return; // the suite's own result comes first
                }
                seen.events.addAll(events);
                seen.events.addAll(later);
                seen.events.addAll(bands);
            }
        }
    }

    synchronized String record() {
        List<String> pairs = new ArrayList<>();
        if (sides != null) {
            for (Map.Entry<Integer, Object[]> entry : sides.entrySet()) {
                String left = describe(entry.getValue()[1], OPERAND_PARTS, true);
                String right = describe(entry.getValue()[2], OPERAND_PARTS, true);
                pairs.add(Arrays.<Object>asList(entry.getKey() / BANDS, left, right).toString());
            }
        }
        return "{\"function\":" + function + ",\"events\":" + quoteAll(events)
                + ",\"later\":" + quoteAll(later) + ",\"last\":" + quote(last)
                + ",\"raised\":" + raised + ",\"before\":" + before + ",\"sides\":" + pairs
                + ",\"skips\":" + skips + "}";
    }

    String describeArguments(int parts) {
        List<String> trees = new ArrayList<>();
        for (Object argument : arguments) {
            trees.add(describe(argument, parts, true));
        }
        return trees.toString();
    }

    /**
     * The value as a JSON tree (see runtime/values.py). Whatever lies past so many parts is
     * unknown; without "mutable", so is what can change.
     */
    static String describe(Object value, int parts, boolean mutable) {
        try {
            return tree(value, new int[] {parts, 10 * parts}, mutable ? DEEPEST : 0);
        } catch (RuntimeException | IllegalAccessException | LinkageError | StackOverflowError e) {
            return UNKNOWN;
        }
    }

    private static String tree(Object value, int[] left, int depth) throws IllegalAccessException {
        if (--left[0] < 0) {
            return UNKNOWN;
        }
        if (value == null) {
            return "{\"kind\":\"none\"}";
        }
        if (value instanceof Primitive) {
            return "{\"primitive\":true," + tree(((Primitive) value).value, left, depth).substring(1);
        }
        Class<?> type = value instanceof Enum ? ((Enum<?>) value).getDeclaringClass() : value.getClass();
        String name = type.getCanonicalName() == null ? type.getName() : type.getCanonicalName();
        String head = "{\"type\":" + quote(name) + ",\"kind\":";
        Number number = number(value);
        if (number instanceof Long) {
            return head + "\"int\",\"value\":" + quote(Long.toString(number.longValue(), 16)) + "}";
        }
        if (number != null) {
            return head + "\"float\",\"value\":" + quote(Double.toHexString(number.doubleValue())) + "}";
        }
        if (value instanceof Boolean) {
            return head + "\"bool\",\"value\":" + value + "}";
        }
        if (value instanceof Enum) {
            return head + "\"enum\",\"value\":" + quote(((Enum<?>) value).name()) + "}";
        }
        if (value instanceof String) {
            return text(head + "\"str\"", (String) value, left[1]);
        }
        if (depth == 0) {
            return head + "\"unknown\"}";
        }
        if (type.isArray()) {
            List<Object> items = new ArrayList<>();
            for (int index = 0; index < Array.getLength(value) && index <= left[0]; index++) {
                items.add(typed(Array.get(value, index), type.getComponentType()));
            }
            return items(head + "\"array\"", items, left, depth);
        }
        if (type.getClassLoader() == null) {
            return library(head, value, left, depth);
        }
        StringBuilder fields = new StringBuilder();
        for (Class<?> owner = type; owner.getSuperclass() != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (Modifier.isStatic(field.getModifiers()) || field.isSynthetic()) {
                    continue;
                }
                if (owner.getClassLoader() == null) {
                    fields.append(fields.length() == 0 ? "" : ",").append("\"$library\":" + UNKNOWN);
                    break;
                }
                field.setAccessible(true);
                fields.append(fields.length() == 0 ? "" : ",").append(quote(field.getName()));
                fields.append(':').append(tree(typed(field.get(value), field.getType()), left, depth - 1));
            }
        }
        return head + "\"object\",\"fields\":{" + fields + "}}";
    }

    private static Object typed(Object value, Class<?> declared) {
        return declared.isPrimitive() ? new Primitive(value) : value;
    }

    /** A view such as an unmodifiable list may wrap the user's code, which an audit must not run. */
    private static String library(String head, Object value, int[] left, int depth)
            throws IllegalAccessException {
        String name = value.getClass().getName();
        if (name.matches(SHOWN_AS_TEXT)) {
            return text(head + "\"text\"", value.toString(), left[1]);
        }
        if (name.equals("java.util.Optional")) {
            try {
                Object held = value.getClass().getMethod("orElse", Object.class).invoke(value, (Object) null);
                return items(head + "\"tuple\"", Collections.singletonList(held), left, depth);
            } catch (ReflectiveOperationException error) {
                return UNKNOWN;
            }
        }
        boolean owns = name.indexOf('$') < 0 || name.contains("Immutable") || name.contains("Arrays$");
        if (name.startsWith("java.util.") && (owns || watcher != null)) {
            if (value instanceof Map && ((Map<?, ?>) value).size() <= left[0]) {
                List<Object> items = new ArrayList<>();
                for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                    items.add(entry.getKey());
                    items.add(entry.getValue());
                }
                return items(head + "\"dict\"", items, left, depth);
            }
            if ((value instanceof List || value instanceof Set) && ((Collection<?>) value).size() <= left[0]) {
                String kind = value instanceof List ? "\"list\"" : "\"set\"";
                return items(head + kind, (Collection<?>) value, left, depth);
            }
        }
        return head + "\"unknown\"}";
    }

    private static String items(String head, Collection<?> items, int[] left, int depth)
            throws IllegalAccessException {
        if (items.size() > left[0]) {
            return UNKNOWN;
        }
        List<String> trees = new ArrayList<>();
        for (Object item : items) {
            trees.add(tree(item, left, depth - 1));
        }
        return head + ",\"items\":" + trees + "}";
    }

    private static String text(String head, String text, int longest) {
        if (text.length() > longest) {
            return UNKNOWN;
        }
        int[] units = new int[text.length()];
        for (int index = 0; index < units.length; index++) {
            units[index] = text.charAt(index);
        }
        return head + ",\"value\":" + Arrays.toString(units) + "}";
    }

    static String quoteAll(Collection<String> texts) {
        List<String> quoted = new ArrayList<>();
        for (String text : texts) {
            quoted.add(quote(text));
        }
        return quoted.toString();
    }

    static String quote(String text) {
        if (text == null) {
            return "null";
        }
        StringBuilder quoted = new StringBuilder("\"");
        for (char unit : text.toCharArray()) {
            if (unit < ' ' || unit > '~' || unit == '"' || unit == '\\') {
                quoted.append('\\').append('u').append(Integer.toHexString(0x10000 + unit).substring(1));
            } else {
                quoted.append(unit);
            }
        }
        return quoted.append('"').toString();
    }
}
