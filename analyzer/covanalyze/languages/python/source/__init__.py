"""The project's files: where they are, what each may store, and what importing one does.

All of this is judged from text and syntax. Names are resolved in `program/`.
"""
