"""Models that need the user's classes, or a test around them: the JVM runs the tests written."""

import pytest

from support.java_idioms import Idioms
from support.junit import needs_junit

pytestmark = needs_junit

IMPORTS = (
    "import java.lang.ref.*; import java.net.*; import java.time.*; import java.time.format.*;"
)


def probe(parameters, body, members=""):
    return (
        f"class A {{ {members} static Object probe({parameters}) throws Exception {{ {body} }} }}"
    )


# In each, a row reaches "hit", and every row has a result.
KNOWN = {
    "model_map": probe(
        "String key",
        'var map = new Model().with("a", 1); if (map.containsKey(key)) return "hit"; return map;',
        """static class Model extends LinkedHashMap<String, Object> {
            Model with(String name, Object value) { super.put(name, value); return this; } }""",
    ),
    "array_of_an_interface": probe(
        "int n",
        """Step[] steps = List.of(new Go(n), new Go(2)).toArray(new Step[0]);
        Arrays.fill(steps, 1, 2, new Go(3));
        if (Stream.of(steps).toArray(Step[]::new)[0].size() == 5) return "hit"; return steps;""",
        "interface Step { int size(); } record Go(int size) implements Step {}",
    ),
    "log_level_and_more": probe(
        "int n",
        """if (LOG.isLoggable(java.util.logging.Level.FINE) && n > 1) LOG.fine("large");
        if (n == 5) return "hit"; return n;""",
        'static final java.util.logging.Logger LOG = java.util.logging.Logger.getLogger("a");',
    ),
    "double_braces": probe(
        "String key",
        'if (CODES.getOrDefault(key, 0) == 2) return "hit"; return new TreeMap<>(CODES);',
        """private static final Map<String, Integer> CODES = Collections.unmodifiableMap(
            new HashMap<String, Integer>() {{ put("a", 1); put("b", 2); }});""",
    ),
    "iterated_subclass": probe(
        "int n",
        """var list = new ArrayList<Integer>() {{ add(n); add(2); }}; int sum = 0;
        for (int each : list) sum += each; if (sum == 9) return "hit"; return list;""",
    ),
    "least_recently_used": probe(
        "int n",
        """var cache = new LinkedHashMap<Integer, Integer>(4, 0.75f, true) {
            protected boolean removeEldestEntry(Map.Entry e) { return size() > 2; }
        };
        cache.put(1, 1); cache.put(2, 2); cache.get(n); cache.put(3, 3);
        if (cache.containsKey(1)) return "hit"; return cache.size();""",
    ),
    "abstract_list": probe(
        "int n",
        """List<Integer> list = new AbstractList<>() {
            public Integer get(int at) { return at * 2; } public int size() { return 3; } };
        if (list.contains(n + 7)) return "hit";
        try { list.add(1); } catch (UnsupportedOperationException e) { return list.toString(); }
        return null;""",
    ),
    "abstract_map": probe(
        "String key",
        """Map<String, Integer> map = new AbstractMap<>() {
            public Set<Entry<String, Integer>> entrySet() { return Set.of(Map.entry("a", 1)); } };
        if (map.get(key) != null) return "hit"; return map.size() + map.toString();""",
    ),
    "properties": probe(
        "Properties given",
        """var all = new Properties(given); all.setProperty("own", "1");
        if ("on".equals(all.getProperty("mode"))) return "hit"; return all;""",
    ),
    "static_properties": probe(
        "String key",
        'if (ALL.getProperty(key) != null) return "hit"; ALL.put("k", "v"); return ALL.size();',
        "static final Properties ALL = new Properties();",
    ),
    "queue": probe(
        "BlockingQueue<String> queue, CopyOnWriteArrayList<String> seen",
        """queue.put("last"); seen.add(queue.take());
        if (seen.size() > 1 && !queue.isEmpty()) return "hit"; return queue;""",
    ),
    "thread_local": probe(
        "int n",
        """var local = new ThreadLocal<Integer>() {
            protected Integer initialValue() { return 4; } };
        System.err.println(Thread.currentThread().getName());
        if (local.get() == n) return "hit"; local.set(n); return local.get();""",
    ),
    "monitor": probe(
        "int n",
        'synchronized (LOCK) { LOCK.notifyAll(); if (n > 3) return "hit"; } return n;',
        "private static final Object LOCK = new Object();",
    ),
    "future": probe(
        "CompletableFuture<Integer> given",
        """var later = given.thenApply(n -> 10 / n).exceptionally(error -> -1);
        if (later.join() == -1) return "hit"; return later;""",
    ),
    "atomic": probe(
        "AtomicReference<String> held",
        'if (held.updateAndGet(it -> it + "b").equals("ab")) return "hit"; return held;',
    ),
    "classes": probe(
        "Object value",
        """if (Comparable.class.isInstance(value) && Face.class.isAssignableFrom(Kind.class)) {
            return "hit"; }
        return new A().getClass().getName() + Face.class + Kind.class.getEnumConstants()[1];""",
        "interface Face {} enum Kind implements Face { X, Y }",
    ),
    "cause": probe(
        "int n",
        """var error = new IOException("a"); error.initCause(new IllegalStateException("b"));
        error.printStackTrace(new PrintWriter(new StringWriter()));
        if (n > 0) return "hit"; return error.getCause().getMessage();""",
    ),
    "parsed_date": probe(
        "String text",
        """var day = LocalDate.parse(text, DateTimeFormatter.ofPattern("yyyyMMdd"));
        if (day.getDayOfMonth() == 21) return "hit"; return day.atStartOfDay(ZoneId.of("UTC"));""",
    ),
    "month_end": probe(
        "LocalDate day",
        """if (day.equals(day.with(java.time.temporal.TemporalAdjusters.lastDayOfMonth()))) {
            return "hit"; }
        return day.format(DateTimeFormatter.BASIC_ISO_DATE);""",
    ),
    "clock": probe(
        "Clock clock, OffsetDateTime due",
        """if (LocalDate.now(clock).getDayOfWeek() == DayOfWeek.SUNDAY
            && due.toInstant().isAfter(clock.instant())) return "hit";
        return List.of(Date.from(Instant.now(clock)), due, new java.sql.Date(clock.millis()));""",
    ),
    "calendar": probe(
        "Calendar calendar",
        """calendar.set(Calendar.DAY_OF_MONTH, 31); calendar.add(Calendar.MONTH, 1);
        new java.text.SimpleDateFormat("yyyy").format(calendar.getTime());
        if (calendar.get(Calendar.DAY_OF_MONTH) == 29) return "hit"; return calendar.getTime();""",
    ),
    "lines": probe(
        "BufferedReader reader",
        """try (reader) { if ("end".equals(reader.readLine())) return "hit"; }
        return new Copy().clone();""",
        """static class Copy implements Cloneable { int n = 2;
            public Object clone() throws CloneNotSupportedException { return super.clone(); } }""",
    ),
    "ids": probe(
        "UUID a, UUID b, URI uri",
        """if (!a.equals(b) && uri.getPort() > 0) return "hit";
        return List.of(a, uri, new File("a", "b"), java.nio.file.Path.of("a").resolve("b"));""",
    ),
    "any_order": probe(
        "String text",
        """if (WORDS.stream().anyMatch(text::startsWith)) return "hit";
        return WORDS.stream().map(String::toUpperCase).sorted().toList()
            + "" + WORDS.stream().mapToInt(String::length).sum()
            + new TreeMap<>(WORDS.stream().collect(Collectors.toMap(it -> it, String::length)));""",
        'static final Set<String> WORDS = Set.of("bb", "a", "ccc");',
    ),
}
# In each, "hit" comes after something that is not sure.
WORDS = 'var words = new HashSet<>(List.of("a", "b")); '
UNKNOWN = {
    name: probe("", f'{body} return "hit";', members)
    for name, (body, members) in {
        "first_in_hash_order": (WORDS + "words.stream().findFirst();", ""),
        "skipped": (WORDS + "words.stream().skip(1).collect(Collectors.toSet());", ""),
        "side_effect": (
            WORDS + "var log = new ArrayList<>(); words.stream().allMatch(log::add);",
            "",
        ),
        "tie": (WORDS + "words.stream().max(Comparator.comparingInt(String::length));", ""),
        "sorted_tie": (
            WORDS + "words.stream().sorted(Comparator.comparingInt(String::length)).toList();",
            "",
        ),
        "parallel_effect": (
            "var all = new ArrayList<>(); List.of(1, 2).parallelStream().map(all::add).toList();",
            "",
        ),
        "override_called_back": (
            """new HashSet<String>() { public boolean add(String it) { return false; } }
                .addAll(List.of("a"));""",
            "",
        ),
        "shared_thread_local": (
            "LOCAL.get();",
            "static final ThreadLocal<String> LOCAL = new ThreadLocal<>();",
        ),
        "unlocked": ("new Object().notify();", ""),
        "wrong_element": (
            "List.<Object>of(new Stop()).toArray(new Go[0]);",
            "record Go() {} record Stop() {}",
        ),
        "weak": ("new WeakReference<>(new Object()).get();", ""),
        "never_done": ("new CompletableFuture<String>().join();", ""),
        "empty_queue": ("new LinkedBlockingQueue<String>().take();", ""),
    }.items()
}


@pytest.fixture(scope="module")
def idioms(tmp_path_factory):
    return Idioms(tmp_path_factory.mktemp("library"), KNOWN | UNKNOWN, IMPORTS)


@pytest.mark.parametrize("name", KNOWN)
def test_rows_go_through(idioms, name):
    assert idioms.marked(name)[0] == "covered"
    assert "unknown" not in [case.expected.kind for case in idioms.cases(name)]


@pytest.mark.parametrize("name", UNKNOWN)
def test_rows_stop_at_what_is_not_sure(idioms, name):
    assert idioms.marked(name)[0] == "unknown"


def test_the_tests_pass_and_none_waits(idioms):
    assert idioms.run_tests()["failed"] == []
