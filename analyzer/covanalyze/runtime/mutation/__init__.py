"""Running the user's own tests on each mutant, for `audit mutation`. Start at `trials.py`."""
