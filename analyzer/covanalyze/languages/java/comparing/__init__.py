"""Functions in the form of `ir/uninterpreted.py`, with which `--diff` proves two versions equal."""
