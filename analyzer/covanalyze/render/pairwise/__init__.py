"""The reports of `covanalyze pairwise`."""
