"""Running a whole function: on one row, to find rows, or to prove."""
