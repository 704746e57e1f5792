"""Generated tests read back, to tell what regenerating them has changed."""
