"""Arguments, configuration, workers and progress."""
