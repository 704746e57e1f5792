"""What runs inside the user's interpreter.

The folder is copied there as the package `_covanalyze`, so it imports nothing but itself and the
standard library, and keeps to the syntax of Python 3.9.
"""
