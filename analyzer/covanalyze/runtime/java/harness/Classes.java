package covanalyze;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Enumeration;

/** One loading of the user's classes and libraries, with static state of its own. */
final class Classes extends URLClassLoader {
    final Sources used;

    /** The first entry is the folder of the classes that were compiled from source. */
    Classes(URL[] classpath) {
        super(classpath, Classes.class.getClassLoader());
        used = new Sources(new File(URI.create(classpath[0].toString())).getPath());
        setDefaultAssertionStatus(true);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        Class<?> found = super.findClass(name);
        used.classes.add(name);
        return found;
    }

    @Override
    public URL findResource(String name) {
        used.resource(name);
        return super.findResource(name);
    }

    @Override
    public Enumeration<URL> findResources(String name) throws IOException {
        used.resource(name);
        return super.findResources(name);
    }
}
