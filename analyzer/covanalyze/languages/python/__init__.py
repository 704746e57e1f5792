"""The Python front end. Each room imports only from itself and from those above it in this list.

    syntax/      text to `ast` nodes, and the variable that each name is
    library/     what the built-ins and the standard library do
    source/      the project's files: found, read and indexed
    program/     classes, functions and names, resolved
    globals/     variables of modules and classes: what rows start from, what proofs may assume
    semantics/   calls, attributes and operators at run time
    lowering/    syntax to the intermediate form
    inputs/      entry points, and the types and factories of their arguments and stubs
    emit/        values and tests as source text

A room that must call a later one says so in its `hooks.py`, and `language.py` wires the two.
"""
