"""What the user's values do at run time: calls, attributes, operators, and stubs.

The library's own values are in `library/`. `calls`, `objects`, `enums` and `data_objects` need one
another, as reading a property is a call. Among themselves they import whole modules.
"""
