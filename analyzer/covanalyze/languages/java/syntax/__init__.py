"""Java's syntax: the tree-sitter tree, and literals. Nothing here knows what a name means."""
