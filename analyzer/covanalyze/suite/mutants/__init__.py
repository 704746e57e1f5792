"""Running a function's mutants on rows, and looking for rows that tell them from the function."""
