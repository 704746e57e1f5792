"""Gradle builds. Their scripts are programs, of which the usual declarations are read."""
