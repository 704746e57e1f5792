"""From syntax to the intermediate form.

`bodies.py` is the way in. `statements.py` and `expressions.py` each hold the one `match` over their
forms, and call the other files, which lower their own parts through the `Frame`.
"""
