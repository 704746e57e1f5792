"""Maven and Gradle builds, read from their files: modules, source roots and jars."""
