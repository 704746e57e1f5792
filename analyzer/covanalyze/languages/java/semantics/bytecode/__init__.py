"""Following a dependency's bytecode, so that its data classes and helpers are real in a row.

No proof rests on it. `entry.py` is the way in.
"""
