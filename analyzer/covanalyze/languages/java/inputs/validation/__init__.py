"""Bean Validation: reading constraints, judging rows by them, and making rows valid."""
