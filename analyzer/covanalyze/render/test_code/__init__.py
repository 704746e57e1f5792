"""Rows as pytest and JUnit files. A front end's `emit/` gives each test's statements."""
