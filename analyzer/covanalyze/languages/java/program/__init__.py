"""Classes, methods and static types, resolved: what the compiler knows before it looks at a body.

`classes.py`, `functions.py`, `units.py` and `hooks.py` refer to one another. Every other file here
is below those four or above them.
"""
