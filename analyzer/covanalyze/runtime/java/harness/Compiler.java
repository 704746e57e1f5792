package covanalyze;

import java.io.File;
import java.io.IOException;
import java.io.StringWriter;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import javax.annotation.processing.Processor;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.ForwardingJavaFileObject;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** The warm javac. No annotation processor runs in it but Lombok's. */
final class Compiler {
    private static final String LOMBOK = "lombok.launch.AnnotationProcessorHider$AnnotationProcessor";

    private final JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    private StandardJavaFileManager files;
    private ClassLoader lombok;

    /**
     * `lombokJar` is empty if Lombok is not to run. `originals` has, for each of `sources`, the user's
     * file that it is a copy of, or else itself.
     */
    String compile(String encoding, String lombokJar, String[] options, String[] sources, String[] originals) {
        if (files == null) {
            files = javac.getStandardFileManager(null, Locale.ROOT, Charset.forName(encoding));
        }
        // A source root with a module declaration is compiled as plain classes.
        JavaFileManager plain = new ForwardingJavaFileManager<JavaFileManager>(files) {
            @Override
            public JavaFileObject getJavaFileForInput(Location where, String name, JavaFileObject.Kind kind)
                    throws IOException {
                boolean hidden = where == StandardLocation.SOURCE_PATH && name.equals("module-info");
                return hidden ? null : super.getJavaFileForInput(where, name, kind);
            }
        };
        List<JavaFileObject> units = new ArrayList<>();
        for (int at = 0; at < sources.length; at++) {
            JavaFileObject unit = files.getJavaFileObjects(sources[at]).iterator().next();
            units.add(lombokJar.isEmpty() || originals[at].equals(sources[at]) ? unit : placed(unit, originals[at]));
        }
        DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
        boolean done;
        try {
            JavaCompiler.CompilationTask task =
                    javac.getTask(new StringWriter(), plain, found, Arrays.asList(options), null, units);
            if (!lombokJar.isEmpty()) {
                task.setProcessors(Collections.singleton(processor(lombokJar)));
            }
            done = task.call();
        } catch (Exception | LinkageError | VirtualMachineError error) {
            return "{\"crash\":" + Probe.quote(String.valueOf(error.getCause() == null ? error : error.getCause())) + "}";
        }
        List<String> errors = new ArrayList<>();
        for (Diagnostic<? extends JavaFileObject> each : found.getDiagnostics()) {
            if (!done && each.getKind() == Diagnostic.Kind.ERROR) {
                String file = each.getSource() == null ? "" : each.getSource().getName();
                errors.add("[" + Probe.quote(file) + "," + each.getLineNumber() + "," + each.getPosition()
                        + "," + Probe.quote(each.getMessage(Locale.ROOT)) + "," + Probe.quote(each.getCode()) + "]");
            }
        }
        return "{\"done\":" + done + ",\"errors\":" + errors + "}";
    }

    /** Lombok looks for lombok.config from a file's address upwards, so a copy has its original's. */
    private static JavaFileObject placed(JavaFileObject copy, String original) {
        return new ForwardingJavaFileObject<JavaFileObject>(copy) {
            @Override
            public URI toUri() {
                return new File(original).toURI();
            }
        };
    }

    /** Its classes are loaded once: that takes longer than most compilations. */
    private Processor processor(String jar) throws IOException, ReflectiveOperationException {
        if (lombok == null) {
            lombok = new URLClassLoader(new URL[] {new File(jar).toURI().toURL()}, javac.getClass().getClassLoader());
        }
        return (Processor) lombok.loadClass(LOMBOK).getConstructor().newInstance();
    }
}
