// The files of this folder stand in for everyday classes of common libraries, one file a library.
// Each class starts at its `package` line and is parsed on its own, when a name first leads to it.
//
// A method that is not listed is unknown. So list a name with every overload that could take the
// same arguments, or with one that behaves like them all, and list all of a class's supertypes.

package covanalyze;
// Values that no row can know, for where a library's versions differ.
public final class Unspecified {
    public static boolean flag() { return new Object().hashCode() > 0; }
    public static String text() { return new Object().toString(); }
    // Throws a NullPointerException whose message is not known.
    public static void refuseNull(Object value) { value.getClass(); }
    public static void mayRefuseNull(Object value) {
        if (value == null && flag()) {
            throw flag() ? new NullPointerException() : new IllegalArgumentException();
        }
    }
}
