package covanalyze;

import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** For JUnit 5 and later. */
public final class PlatformServer extends Server implements TestExecutionListener {
    /** For each top-level class and each test in it: the unique ids, which outlast a class loader. */
    private final Map<String, Map<String, List<String>>> ids = new HashMap<>();
    private Launcher launcher;

    public static void main(String[] arguments) throws Exception {
        new PlatformServer().serve(arguments[0]);
    }

    @Override
    protected List<String> list(Class<?> tests) {
        return new ArrayList<>(idsIn(tests).keySet());
    }

    private Map<String, List<String>> idsIn(Class<?> tests) {
        launcher = launcher == null ? LauncherFactory.create() : launcher;
        return ids.computeIfAbsent(tests.getName(), name -> {
            Map<String, List<String>> found = new LinkedHashMap<>();
            TestPlan plan = launcher.discover(
                    LauncherDiscoveryRequestBuilder.request().selectors(selectors(tests, new ArrayList<>())).build());
            plan.getRoots().forEach(root -> collect(plan, root, found));
            return found;
        });
    }

    /** A static nested class is a test class of its own. */
    private static List<DiscoverySelector> selectors(Class<?> tests, List<DiscoverySelector> found) {
        found.add(DiscoverySelectors.selectClass(tests));
        for (Class<?> inner : tests.getDeclaredClasses()) {
            if (Modifier.isStatic(inner.getModifiers())) {
                selectors(inner, found);
            }
        }
        return found;
    }

    private static void collect(TestPlan plan, TestIdentifier node, Map<String, List<String>> found) {
        TestSource source = node.getSource().orElse(null);
        if (source instanceof MethodSource) {
            String name = ((MethodSource) source).getClassName() + "#" + ((MethodSource) source).getMethodName();
            found.computeIfAbsent(name, key -> new ArrayList<>()).add(node.getUniqueId());
        } else {
            plan.getChildren(node).forEach(child -> collect(plan, child, found));
        }
    }

    @Override
    protected void run(Class<?> tests, List<String> names) {
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
        for (String name : names) {
            idsIn(tests).get(name).forEach(id -> request.selectors(DiscoverySelectors.selectUniqueId(id)));
        }
        launcher.execute(request.build(), this);
    }

    @Override
    public synchronized void executionFinished(TestIdentifier node, TestExecutionResult result) {
        failed |= result.getStatus() == TestExecutionResult.Status.FAILED;
        finished += node.isTest() && result.getStatus() == TestExecutionResult.Status.SUCCESSFUL ? 1 : 0;
    }
}
