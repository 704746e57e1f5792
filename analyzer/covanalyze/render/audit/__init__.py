"""The reports of `covanalyze audit`."""
