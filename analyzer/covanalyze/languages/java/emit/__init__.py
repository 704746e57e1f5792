"""Values and tests as Java source, and whether a test is safe to run."""
