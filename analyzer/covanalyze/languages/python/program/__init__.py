"""The user's classes and functions, and what each name denotes before anything runs.

`names`, `classes`, `functions` and `data_classes` need one another, as a class has methods whose
decorators are names. Among themselves they import whole modules and quote their annotations.
"""
