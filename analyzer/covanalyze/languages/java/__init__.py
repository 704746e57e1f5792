"""Java: lowering, name resolution, and operator and library models."""
