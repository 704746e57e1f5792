"""The reports of `covanalyze states`."""
