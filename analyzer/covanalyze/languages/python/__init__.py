"""Python: lowering, name resolution, and operator and library models."""
