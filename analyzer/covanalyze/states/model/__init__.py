"""Running a machine that was drawn or tabled, with its guards, variables and event data."""
