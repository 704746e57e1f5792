"""Running Java on the user's JDK. `harness/` holds what runs inside the JVM."""
