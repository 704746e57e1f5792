"""From all the rows found to the fewest and simplest."""
