"""What calls, fields, arrays and operators do at run time. These are the models of `Op` nodes."""
