"""Covering arrays over plain numbers: columns 0..k-1, each with values 0..size-1.

Nothing here knows of model files or of the solver. `builder.build_array` is the way in.
"""
