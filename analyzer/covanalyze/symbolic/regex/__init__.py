"""Regular expressions in Python's syntax, on concrete and symbolic text."""
