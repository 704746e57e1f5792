"""The user's tests, run with a part of the old code put back."""
