"""State-transition design."""
