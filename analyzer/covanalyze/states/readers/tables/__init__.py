"""Reading state matrices and lists of transitions."""
