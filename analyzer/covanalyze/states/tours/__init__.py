"""The shortest set of walks that meets some goals in a graph. Knows nothing of machines."""
