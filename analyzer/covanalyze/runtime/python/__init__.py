"""Running Python on the user's interpreter."""
