"""Extracting a machine from a class, by evaluating its methods and never by running them."""
