"""The only package that executes the user's code."""
