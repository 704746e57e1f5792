"""One file's text as a tree, and the variable that each name in it is.

Nothing here looks at another file, or knows what the library does.
"""
