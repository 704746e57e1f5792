"""What running either language takes: probe plans, child processes, and reading replies."""
