"""The steps from one function to its report, in order."""
