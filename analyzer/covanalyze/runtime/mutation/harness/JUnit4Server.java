package covanalyze;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.Result;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** For JUnit 4, and the tests of JUnit 3 that it runs. */
public final class JUnit4Server extends Server {
    public static void main(String[] arguments) throws Exception {
        new JUnit4Server().serve(arguments[0]);
    }

    @Override
    protected List<String> list(Class<?> tests) {
        return new ArrayList<>(namesIn(Request.aClass(tests).getRunner().getDescription(), new LinkedHashSet<>()));
    }

    /** The runs of a parameterized test, such as `adds[2]`, share one name. */
    private static Set<String> namesIn(Description node, Set<String> found) {
        if (node.isTest() && node.getMethodName() != null) {
            found.add(node.getClassName() + "#" + node.getMethodName().split("[\\[(]")[0]);
        }
        node.getChildren().forEach(child -> namesIn(child, found));
        return found;
    }

    @Override
    protected void run(Class<?> tests, List<String> names) {
        JUnitCore core = new JUnitCore();
        core.addListener(new RunListener() {
            @Override
            public void testAssumptionFailure(Failure failure) {
                finished -= failure.getDescription().isTest() ? 1 : 0;
            }
        });
        Result result = core.run(Request.aClass(tests).filterWith(new Filter() {
            @Override
            public boolean shouldRun(Description node) {
                return namesIn(node, new LinkedHashSet<>()).stream().anyMatch(names::contains);
            }

            @Override
            public String describe() {
                return names.toString();
            }
        }));
        failed = !result.wasSuccessful();
        finished += result.getRunCount();
    }
}
