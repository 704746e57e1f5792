"""Which of the project's definitions a piece of code uses, for `--diff` to find callers by."""
